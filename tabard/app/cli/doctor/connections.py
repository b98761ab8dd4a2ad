"""Checks the running bot, its port, the QQ client, Discord and the public address."""

import hashlib
import json
from collections.abc import Set
from contextlib import suppress
from typing import Any, TypedDict

from tabard import __version__, background
from tabard.app.cli.doctor.counts import count_of
from tabard.app.health import accounts
from tabard.app.ipc.server import TaskContext, store_task
from tabard.app.server.launcher import host_warning, listen
from tabard.settings import SettingError, Settings
from tabard.shell import Report, host_of
from tabard.wording import listed, say

_TIMEOUT_SECONDS = 10
_MAX_ANSWER_BYTES = 1 << 20
_CONTENT_IS_ON = 1 << 18 | 1 << 19


class RunningBot(TypedDict):
    """The state of a running bot."""

    accounts: dict[str, int]
    logged_out: list[str]
    port: int
    settings: dict[str, str]
    """A digest of each, to tell which have changed since it started."""
    failures: dict[str, str]
    """The latest cause, for each background task that has failed within the last hour."""


@store_task
async def find_bot(context: TaskContext) -> RunningBot | None:
    """Return the bot's state, or None if the process that has the store open is no bot."""
    if not context.is_at_bot:
        return None
    settings = context.engine.settings
    return RunningBot(
        accounts=accounts(context.engine),
        logged_out=[account for door in context.engine.platforms.values() for account in door.logged_out],
        port=settings.port,
        settings=_digests(settings),
        failures={name: failure.cause for name, failure in background.failures().items()},
    )


def _digests(settings: Settings) -> dict[str, str]:
    """Return a digest of each setting, so that two processes can compare them without sending any key."""
    # The data folder is the same one, however each process spells it.
    values = settings.model_dump(by_alias=True, exclude={"data"})
    return {
        name: hashlib.sha256(ascii(sorted(value) if isinstance(value, Set) else value).encode()).hexdigest()
        for name, value in values.items()
    }


class _Unreachable(Exception):
    """An address gave no answer. The message is the kind of failure, without the address."""


async def check_connections(report: Report, settings: Settings, bot: RunningBot | None) -> None:
    """Report whether the bot runs or could, and whether its platforms and its address can be reached."""
    try:
        if warning := host_warning(settings):
            report.fault(warning, say("doctor.set_token"))
        if not bot:
            listen(settings).close()
            report.note(say("doctor.not_running", port=settings.port), say("doctor.start_it"))
    except SettingError as error:
        report.fault(str(error))
    if bot:
        _check_bot(report, settings, bot)
    if not settings.discord_token:
        report.ok(say("doctor.discord_off"))
    elif await check_discord(report, settings) and bot and not bot["accounts"].get("discord"):
        report.fault(say("doctor.discord_disconnected"), say("doctor.log_says_why"))
    if settings.public_url and bot:
        await _check_public_url(report, settings.public_url, bot)


def _check_bot(report: Report, settings: Settings, bot: RunningBot) -> None:
    report.ok(say("doctor.running", port=bot["port"]))
    if changed := [
        name for name, digest in _digests(settings).items() if bot["settings"].get(name) != digest
    ]:
        report.note(say("doctor.changed", names=listed(changed)), say("doctor.restart"))
    for name, cause in bot["failures"].items():
        report.fault(say("doctor.task_failed", name=name, cause=cause), say("doctor.see_log"))
    for account in bot["logged_out"]:
        report.fault(
            say("doctor.logged_out", account=account),
            say("doctor.log_in"),
        )
    if count := bot["accounts"].get("qq"):
        report.ok(say("doctor.qq_connected", accounts=count_of(count, "QQ account")))
    elif not (bot["logged_out"] or settings.milky_url):
        token = say("doctor.with_token") if settings.onebot_token else ""
        report.note(
            say("doctor.no_qq"),
            say("doctor.connect_qq", port=bot["port"], token=token),
        )


async def check_discord(report: Report, settings: Settings) -> bool:
    """Report whether Discord takes the token and gives the intent. Return whether it takes the token."""
    headers = {
        "Authorization": f"Bot {settings.discord_token}",
        "User-Agent": f"DiscordBot (tabard, {__version__})",
    }
    try:
        status, app = await _get(f"{settings.discord_api}/applications/@me", headers, settings.discord_proxy)
    except _Unreachable as error:
        finding = say("doctor.discord_unreachable", host=host_of(settings.discord_api), cause=str(error))
        fix = say("doctor.check_proxy" if settings.discord_proxy else "doctor.name_proxy")
        report.fault(finding, fix, "TABARD_DISCORD_PROXY")
        return False
    if status == 401:
        report.fault(say("doctor.discord_refuses"), say("doctor.reset_token"), "TABARD_DISCORD_TOKEN")
        return False
    if status != 200 or not app:
        report.fault(say("doctor.discord_status", status=status), say("doctor.check_api"))
        return False
    report.ok(say("doctor.discord_accepts"))
    if not (isinstance(flags := app.get("flags"), int) and flags & _CONTENT_IS_ON):
        if settings.discord_message_content:
            report.fault(say("doctor.no_intent"), say("doctor.intent_or_unset"))
        elif settings.discord_message_content is None:
            report.note(say("doctor.needs_mention"), say("doctor.intent_if_wanted"))
    return True


async def _check_public_url(report: Report, url: str, bot: RunningBot) -> None:
    try:
        status, health = await _get(f"{url}/healthz")
    except _Unreachable as error:
        cause = str(error)
    else:
        if "accounts" in health:
            report.ok(say("doctor.public_ok"))
            return
        cause = f"HTTP {status}"
    # Only a note: some routers don't let a host reach its own public address.
    report.note(
        say("doctor.public_fails", cause=cause),
        say("doctor.try_outside", port=bot["port"]),
    )


async def _get(
    url: str, headers: dict[str, str] | None = None, proxy: str | None = None
) -> tuple[int, dict[str, Any]]:
    """Return an address's HTTP status and its JSON object, which is empty if it sent none."""
    import aiohttp  # It is slow to load, and every other command would pay for that.

    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT_SECONDS), trust_env=True) as session,
            session.get(url, headers=headers, proxy=proxy, allow_redirects=False) as response,
        ):
            body = b""
            while len(body) < _MAX_ANSWER_BYTES and (block := await response.content.readany()):
                body += block
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise _Unreachable(type(error).__name__) from None
    with suppress(ValueError, RecursionError):
        if isinstance(content := json.loads(body), dict):
            return response.status, content
    return response.status, {}
