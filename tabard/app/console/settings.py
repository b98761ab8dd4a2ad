"""The console's actions on the settings: showing them, trying them out and saving them."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from tabard.actions import Args, Refusal, Result, say
from tabard.app import env_file
from tabard.app.cli.doctor.connections import check_discord
from tabard.app.config import environment_variables, file_in_use, read_variables, settings_from
from tabard.app.server.launcher import host_warning, listen
from tabard.console import WrongField, console_action
from tabard.engine import Draft, Services
from tabard.settings import SettingError, Settings
from tabard.shell import Report, doctor_checks, keys_in, without_keys
from tabard.text import is_one_line, is_whole, one_line

MAX_VALUE_CHARS = 4_000

_FILE_ONLY = {"TABARD_DATA", "TABARD_DATABASE_URL", "TABARD_PLUGINS"}
"""They choose the data and the code, and a slip in one would leave no console to put it right in."""
_READ_AT_START = (
    "HOST",
    "PORT",
    "ONEBOT_",
    "TABARD_MILKY_",
    "TABARD_DISCORD_",
    "TABARD_BACKUPS",
    "TABARD_RATE_LIMIT",
)
_SENT_TO = {
    "TABARD_LLM_API_KEY": "TABARD_LLM_BASE_URL",
    "TABARD_MILKY_TOKEN": "TABARD_MILKY_URL",
    "TABARD_DISCORD_TOKEN": "TABARD_DISCORD_API",
}
"""Each key, and the setting with the address that it is sent to."""

_FIELDS = {
    str(field.alias): name for name, field in Settings.model_fields.items() if field.alias not in _FILE_ONLY
}


class Changes(Args):
    """New values by the settings' names. An empty one unsets its setting."""

    values: dict[str, Annotated[str, Field(max_length=MAX_VALUE_CHARS)]] = Field(max_length=len(_FIELDS))
    test: str = Field("", max_length=100)
    """A setting whose service is to be tried first. Nothing is saved unless that goes well."""


@console_action("settings show")
async def show(draft: Draft, args: Args) -> Result:
    """Describe every setting that the console can change. Of a key, only whether it is set is told."""
    variables, waiting, fault = environment_variables(), [], ""
    try:  # Somebody may have edited the file since the start.
        variables = await asyncio.to_thread(read_variables)
        waiting = unapplied(draft.engine.settings, settings_from(variables))
    except SettingError as error:
        fault = str(error)
    keys, overridden = keys_in(variables), environment_variables()
    in_addresses = keys_in({name: variables[name] for name in variables.keys() - Settings.secret_names()})

    def describe(name: str) -> dict[str, Any]:
        is_secret, default = name in Settings.secret_names(), Settings.model_fields[_FIELDS[name]].default
        return {
            "value": "" if is_secret else without_keys(variables.get(name, ""), in_addresses),
            "default": str(default).lower() if isinstance(default, str | int | float) else "",
            "is_set": name in variables,
            "is_secret": is_secret,
            "is_overridden": name in overridden,
            "needs_restart": name.startswith(_READ_AT_START),
            "is_waiting": name in waiting,
        }

    described = {name: describe(name) for name in _FIELDS}
    path = str(file_in_use().absolute())
    text = say("console.file_fault", cause=without_keys(fault, keys)) if fault else ""
    return Result(text, {"settings": described, "file": path})


@console_action("settings save")
async def save(draft: Draft, args: Changes) -> Result:
    """Write settings to the file, and put those that need no restart to use."""
    engine = draft.engine
    report = Report(draft.origin.chat.lang, is_printed=False)
    if args.test:
        changes, settings = _checked(engine.settings, before := await _read(), args.values)
        report.hide_keys(before | changes)
        await _try_out(engine, report, settings, args.test)
    findings: list[Any] = [finding._asdict() for finding in report.findings]
    if report.faults:
        return Result(say("console.not_saved"), {"is_saved": False, "findings": findings})
    async with engine.queues.turn("settings file"):
        changes, settings = _checked(engine.settings, await _read(), args.values)
        try:
            await asyncio.to_thread(env_file.save, changes)
        except OSError as error:
            raise Refusal(
                "console.unwritable", path=str(file_in_use().absolute()), cause=str(error.strerror)
            ) from None
        _apply(engine, settings)
    needs_restart = not changes.keys().isdisjoint(unapplied(engine.settings, settings))
    text = say("console.saved_for_restart" if needs_restart else "console.saved")
    cleared = say("console.key_cleared") if changes.keys() - args.values.keys() else ""
    return Result([text, cleared], {"is_saved": True, "findings": findings})


def unapplied(running: Settings, saved: Settings) -> list[str]:
    """Return the names of the saved settings that the bot is not using yet."""
    return [name for name, field in _FIELDS.items() if getattr(running, field) != getattr(saved, field)]


def require_startable(running: Settings, saved: Settings) -> None:
    """Refuse settings with which the bot could not listen where they say."""
    try:
        if host_warning(saved) and saved.host != running.host:
            raise WrongField("ONEBOT_ACCESS_TOKEN", "console.host_needs_token")
    except SettingError:
        raise WrongField("HOST", "console.wrong.HOST") from None
    if (saved.host, saved.port) != (running.host, running.port):
        try:
            # The bot holds its own port, so with that one only the address can be tried.
            listen(saved.model_copy(update={"port": 0}) if saved.port == running.port else saved).close()
        except SettingError:
            name = "HOST" if saved.port == running.port else "PORT"
            raise WrongField(name, "console.cannot_listen", host=saved.host, port=saved.port) from None


async def _read() -> dict[str, str]:
    try:
        return await asyncio.to_thread(read_variables)
    except SettingError as error:
        raise Refusal("console.file_fault", cause=str(error)) from None


def _checked(
    running: Settings, before: Mapping[str, str], typed: Mapping[str, str]
) -> tuple[dict[str, str], Settings]:
    """Return what to write for some typed values, and the settings that the file will then give."""
    changes, overridden = {name: text.strip() for name, text in typed.items()}, environment_variables()
    for name, text in changes.items():
        if name not in _FIELDS:
            raise Refusal("console.no_setting", name=one_line(name.encode(errors="replace").decode(), 40))
        if name in overridden:
            raise WrongField(name, "console.overridden", name=name)
        if not (is_whole(text) and is_one_line(text)):
            raise WrongField(name, "console.not_one_line")
    for key, address in _SENT_TO.items():
        # Or whoever got into the console could have the key sent to a server of their own.
        if key in before and key not in changes and _moves(address, before, changes):
            if key in overridden:
                raise WrongField(address, "console.key_in_environment", name=key)
            changes[key] = ""
    settings = _settings_with(running, {**before, **changes}, changes)
    require_startable(running, settings)
    if "TABARD_PUBLIC_URL" in changes and _is_unheard(settings):
        raise WrongField("HOST", "console.not_listened")
    return changes, settings


def _settings_with(running: Settings, variables: dict[str, str], changed: Collection[str]) -> Settings:
    """Return the settings that some variables give. One that was wrong before keeps its running value."""
    kept: dict[str, Any] = {}
    while True:
        try:
            return settings_from(variables).model_copy(update=kept)
        except SettingError as error:
            if error.name not in _FIELDS:
                raise Refusal("console.file_fault", cause=str(error)) from None
            if error.name in changed or not variables.pop(error.name, None):
                raise WrongField(error.name, f"console.wrong.{error.name}") from None
            kept[_FIELDS[error.name]] = getattr(running, _FIELDS[error.name])


def _is_unheard(settings: Settings) -> bool:
    """Whether the public address is the bot's own port at an IP address that it doesn't listen on."""
    public = urlsplit(settings.public_url or "")
    with suppress(ValueError):
        is_own_port = public.port == settings.port and not ip_address(public.hostname or "").is_loopback
        return is_own_port and ip_address(settings.host).is_loopback
    return False


def _moves(address: str, before: Mapping[str, str], changes: Mapping[str, str]) -> bool:
    return address in changes and changes[address].rstrip("/") != before.get(address, "").strip().rstrip("/")


async def _try_out(engine: Services, report: Report, settings: Settings, name: str) -> None:
    """Run the checks of one setting. A stop or a restore calls them off, as it does other slow work."""
    if not (name in _FIELDS and getattr(settings, _FIELDS[name])):
        raise WrongField(name, "console.nothing_to_test")

    async def run_checks() -> None:
        if name == "TABARD_DISCORD_TOKEN":
            await check_discord(report, settings)
        for check, declared in doctor_checks.items():
            if name in declared.tests:
                await check(report, settings)

    await asyncio.wait([checking := engine.in_background(run_checks())])
    if checking.cancelled() or checking.exception():
        raise Refusal("console.test_ended")


def _apply(engine: Services, saved: Settings) -> None:
    live = (field for name, field in _FIELDS.items() if not name.startswith(_READ_AT_START))
    engine.settings = engine.settings.model_copy(update={field: getattr(saved, field) for field in live})
