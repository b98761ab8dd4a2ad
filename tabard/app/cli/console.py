"""The command `tabard console`, which prints a link to the running bot's console."""

import argparse
import asyncio

from tabard.app.cli.common import Commands, run_task
from tabard.app.console import LINK_SECONDS, ConsoleKeys, console_link
from tabard.app.ipc.server import TaskContext, store_task
from tabard.app.terminal import system_language
from tabard.settings import SettingError, Settings
from tabard.store.errors import as_unavailable
from tabard.wording import say, worded


def declare(commands: Commands) -> None:
    """Add the command and its option."""
    command = commands.add_parser("console", help="print a link to the running bot's console")
    command.add_argument("--revoke", action="store_true", help="first end all its links and sessions")
    command.set_defaults(run=_print_link)


def _print_link(settings: Settings, options: argparse.Namespace) -> None:
    lang = settings.lang or system_language()
    if options.revoke:
        with as_unavailable():
            ConsoleKeys(settings, 0).end_all()
    if not (links := run_task(settings, _new_link(), only_reads=True)):
        raise SettingError(worded(say("terminal.no_bot"), lang))
    print(links[0], worded(say("terminal.console_link", minutes=LINK_SECONDS // 60), lang), sep="\n")
    for local in links[1:]:
        print(worded(say("terminal.console_here", link=local), lang))


@store_task
async def _new_link(context: TaskContext) -> list[str]:
    """Return a new link, and then its form for this machine if that differs. With no bot, return none."""
    if not context.is_at_bot:
        return []
    settings = context.engine.settings
    with as_unavailable():
        secret = await asyncio.to_thread(ConsoleKeys(settings, context.engine.clock()).new_link)
    return list(dict.fromkeys(console_link(settings, secret, is_local) for is_local in (False, True)))
