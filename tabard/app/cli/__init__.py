"""The `tabard` command."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from contextlib import suppress

from tabard import __version__
from tabard.app import event_loop, streams
from tabard.app.cli import backup, console, kv, mcp, transfer
from tabard.app.cli.chat import Input, chat, chat_beside_bot
from tabard.app.cli.common import CommandParser
from tabard.app.config import load_settings
from tabard.app.ipc.client import StoreClient, take_store
from tabard.app.plugins import find_extra, import_features
from tabard.engine import Engine
from tabard.settings import SettingError, Settings
from tabard.shell import shell_commands
from tabard.store import StoreError
from tabard.transfer import TransferError
from tabard.wording import LANGUAGES

_NEED_NO_PLUGINS = (
    "serve",
    "chat",
    "mcp",
    "kv",
    "backup",
    "restore",
    "doctor",
    "console",
    "-h",
    "--help",
    "--version",
)
"""First words that are parsed at once. Plugins load slowly, and the bot must load them through NoneBot."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit code."""
    words, settings = sys.argv[1:] if arguments is None else arguments, None
    streams.set_up()
    atexit.register(gc.freeze)  # Collecting all that is loaded, only to exit, is a fourth of a short command.
    try:
        if words and words[0] not in _NEED_NO_PLUGINS:
            import_features(find_extra(settings := load_settings()))
        options = _parser().parse_args(words)
        if options.command == "doctor":  # It reads the settings itself, to report every wrong one.
            from tabard.app.cli import doctor  # It loads the web server, which is slow.

            return doctor.run(options.lang, options.quick, options.json)
        return options.run(settings or load_settings(), options) or 0
    except (SettingError, StoreError, TransferError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tabard", description="A tabletop role-playing bot.")
    parser.add_argument("--version", action="version", version=f"Tabard {__version__}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", parser_class=CommandParser
    )

    serve = commands.add_parser("serve", help="run the bot")
    serve.add_argument("--chat", action="store_true", help="also open a table in this terminal")
    serve.set_defaults(run=_serve)

    table = commands.add_parser("chat", help="play at a table in the terminal")
    table.add_argument("--json", action="store_true", help="answer each line with one JSON object")
    table.set_defaults(run=_chat)

    mcp.declare(commands)
    kv.declare(commands)
    transfer.declare(commands)
    backup.declare(commands)
    doctor = commands.add_parser(
        "doctor", help="check the settings, the store, the connections and the model"
    )
    doctor.add_argument("--quick", action="store_true", help="leave out the model's test, which costs tokens")
    doctor.add_argument("--lang", choices=LANGUAGES, default="en", help="the report's language")
    doctor.add_argument("--json", action="store_true", help="print the findings as one JSON list")
    console.declare(commands)
    listing = commands.add_parser("help", help="list these commands, and those that plugins add")
    listing.set_defaults(run=lambda settings, options: parser.print_help())
    for name, (about, add_options, run) in shell_commands.items():
        add_options(command := commands.add_parser(name, help=about))
        command.set_defaults(run=run)
    return parser


def _serve(settings: Settings, options: argparse.Namespace) -> None:
    from tabard.app import runtime  # The other commands need no web server.
    from tabard.app.server.launcher import serve, share_one_heap

    # Plugins load with another working folder, where a relative path would lead astray.
    settings = settings.model_copy(update={"data": settings.data.absolute()})
    companion = (lambda: chat_beside_bot(runtime.store_server(), settings)) if options.chat else None
    share_one_heap()
    with streams.logging_from_a_thread():
        serve(Engine(take_store(settings), settings), companion)


def _chat(settings: Settings, options: argparse.Namespace) -> int:
    async def play() -> Input:
        async with StoreClient(settings, is_long_running=True) as client:
            with suppress(BrokenPipeError):
                return await chat(client, settings, options.json)
        return Input.PLAYED

    return 1 if event_loop.run(play()) is Input.UNREADABLE else 0
