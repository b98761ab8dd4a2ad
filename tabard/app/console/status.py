"""The console's actions on the running process: its accounts, its log, the doctor and a restart."""

import asyncio
import json
import subprocess
import sys
from typing import Any

from tabard import __version__
from tabard.actions import Args, Refusal, Result, say
from tabard.app import runtime
from tabard.app.config import read_variables, settings_from
from tabard.app.console.address import own_address
from tabard.app.console.settings import require_startable
from tabard.app.recent_log import recent_log
from tabard.console import console_action
from tabard.engine import Draft, known_platforms
from tabard.settings import SettingError
from tabard.shell import keys_in, without_keys

MAX_COMMAND_SECONDS = 600


@console_action("status show")
async def show(draft: Draft, args: Args) -> Result:
    """Describe the process and each platform's accounts. It reads nothing, so a page may ask often."""
    engine, platforms = draft.engine, {}
    for name in (name for name, platform in known_platforms.items() if platform.has_groups):
        doors = engine.platforms.get(name)
        platforms[name] = {
            "accounts": doors.accounts if doors else [],
            "logged_out": doors.logged_out if doors else [],
            "invitation": doors.invitation if doors else None,
        }
    data: dict[str, Any] = {
        "version": __version__,
        "started": engine.started,
        "commands": engine.commands_run,
        "address": own_address(engine.settings),
        "model": engine.settings.llm_model,
        "platforms": platforms,
        "can_restart": runtime.restart is not None,
    }
    return Result(data=data)


@console_action("status log")
async def show_log(draft: Draft, args: Args) -> Result:
    """List the latest lines of the process's log, oldest first, with no key in them."""
    keys = _keys_in_use(draft)
    lines: list[Any] = [
        line._replace(text=without_keys(line.text, keys))._asdict() for line in recent_log.lines()
    ]
    return Result(data=lines)


@console_action("status doctor")
async def run_doctor(draft: Draft, args: Args) -> Result:
    """List the doctor's findings, less those that cost money. It runs in a process of its own."""
    try:
        async with draft.engine.queues.turn("doctor"):
            ended = await _run_tabard("doctor", "--quick", "--json", "--lang", draft.origin.chat.lang)
        return Result(data=json.loads(ended.stdout.splitlines()[-1]))  # A plugin may print too.
    except (ValueError, IndexError):
        raise Refusal("console.no_doctor") from None


@console_action("status restart")
async def restart(draft: Draft, args: Args) -> Result:
    """Stop the bot and start it again, unless its settings would keep it from starting."""
    if runtime.restart is None:
        raise Refusal("console.no_restart")
    try:
        saved = settings_from(await asyncio.to_thread(read_variables))
    except SettingError as error:
        raise Refusal("console.file_fault", cause=str(error)) from None
    require_startable(draft.engine.settings, saved)
    if (trial := await _run_tabard("help")).returncode:  # It loads every plugin, as a start does.
        cause = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Refusal("console.would_not_start", cause=without_keys(cause, _keys_in_use(draft)))
    runtime.restart()
    return Result(say("console.restarting"), {"address": own_address(saved)})


def _keys_in_use(draft: Draft) -> list[str]:
    in_use = draft.engine.settings.model_dump(by_alias=True)
    return keys_in({name: value for name, value in in_use.items() if isinstance(value, str)})


async def _run_tabard(*words: str) -> subprocess.CompletedProcess[bytes]:
    """Run a `tabard` command to its end, in a process of its own."""
    command = [sys.executable, "-m", "tabard", *words]
    try:
        return await asyncio.to_thread(
            subprocess.run, command, input=b"", capture_output=True, timeout=MAX_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Refusal("console.no_doctor") from None
