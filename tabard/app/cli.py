"""The `tabard` command."""

import argparse
import asyncio
import io
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from tabard import __version__
from tabard.actions.engine import Engine
from tabard.app import eval_command, file_commands, kv_command
from tabard.app.chat import chat
from tabard.app.config import load_settings
from tabard.app.plugins import FEATURES, PLATFORMS, find_extra, import_features
from tabard.app.shell import CommandParser
from tabard.app.terminal import Terminal
from tabard.settings import SettingError, Settings
from tabard.store import FolderStore, StoreError
from tabard.transfer import TransferError


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    _set_up_logging()
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return options.run(load_settings(), options) or 0
    except (SettingError, StoreError, TransferError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tabard", description="A tabletop role-playing bot.")
    parser.add_argument("--version", action="version", version=f"Tabard {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=CommandParser)

    serve = commands.add_parser("serve", help="run the bot")
    serve.add_argument("--chat", action="store_true", help="also open a table in this terminal")
    serve.set_defaults(run=_serve)

    table = commands.add_parser("chat", help="play at a table in the terminal")
    table.add_argument("--json", action="store_true", help="answer each line with one JSON object")
    table.set_defaults(run=_chat)

    kv_command.declare(commands)
    file_commands.declare(commands)
    eval_command.declare(commands)
    return parser


def _serve(settings: Settings, options: argparse.Namespace) -> None:
    from tabard.app.launcher import serve  # The other commands have no use for a web server.

    engine = Engine(FolderStore(settings.data.absolute()), settings)
    serve(engine, partial(chat, Terminal(engine)) if options.chat else None)


def _chat(settings: Settings, options: argparse.Namespace) -> None:
    engine = Engine(FolderStore(settings.data.absolute()), settings)

    async def play() -> None:
        try:
            with suppress(BrokenPipeError):
                await chat(Terminal(engine), options.json)
        finally:
            await engine.store.close()

    import_features(find_extra(engine.settings))
    asyncio.run(play())


class _Stderr(logging.Handler):
    """Looks `sys.stderr` up each time, since the prompt replaces it to keep its line intact."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # The log may be on the very disk that is full.
            print(self.format(record), file=sys.stderr, flush=True)


def _set_up_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=[_Stderr()])
    for name in ("tabard", *FEATURES, *PLATFORMS):
        logging.getLogger(name).setLevel(logging.INFO)
