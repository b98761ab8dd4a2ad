"""Checks what the operator has set up: the settings, the plugins and files such as decks."""

import os
import stat
from pathlib import Path

from tabard.app.cli.doctor.counts import count_of
from tabard.app.config import file_in_use, ignored_settings, read_variables, settings_from
from tabard.app.plugins import find_extra, import_features, offered_system_faults, plugin_faults
from tabard.content.kinds import content_kinds
from tabard.settings import SettingError, Settings
from tabard.shell import Report
from tabard.wording import listed, say, worded

# With one of these dropped, the checks that follow would be of some other store.
_STORE = ("TABARD_DATA", "TABARD_DATABASE_URL")
_MODEL = ("TABARD_LLM_BASE_URL", "TABARD_LLM_MODEL")

_MAX_LISTED = 10


def check_settings(report: Report) -> Settings | None:
    """Report on the settings and return those that are right, or None if nothing more can be checked."""
    try:
        variables = read_variables()
    except SettingError as error:
        report.fault(str(error))
        return None
    report.hide_keys(variables)
    given = variables.keys() & Settings.names().keys()
    path = file_in_use()
    source = "doctor.from_file" if path.exists() else "doctor.no_file"
    report.ok(say(source, settings=count_of(len(given), "setting"), path=str(path.absolute())))
    for warning in ignored_settings():
        report.note(warning)
    if settings := _without_wrong_ones(report, variables):
        _check_privacy(report, settings)
        _check_plugins(report, settings)
    return settings


def _without_wrong_ones(report: Report, variables: dict[str, str]) -> Settings | None:
    """Report each wrong setting, and return the settings without them."""
    while True:
        try:
            return settings_from(variables)
        except SettingError as error:
            name = error.name
            report.fault(str(error), say("doctor.correct_setting"))
        wrong = variables.keys() & (_MODEL if name in _MODEL else [name])
        if name in _STORE or not wrong:
            return None
        variables = {name: text for name, text in variables.items() if name not in wrong}


def _check_privacy(report: Report, settings: Settings) -> None:
    has_keys = any(map(settings.model_dump(by_alias=True).get, Settings.secret_names()))
    path = file_in_use()
    if has_keys and os.name == "posix" and path.exists() and path.stat().st_mode & stat.S_IROTH:
        report.note(say("doctor.open_file", path=str(path)), say("doctor.run", command=f"chmod 600 {path}"))
    if not settings.operators:
        report.note(say("doctor.no_operator"), say("doctor.name_operator"))


def _check_plugins(report: Report, settings: Settings) -> None:
    try:
        import_features()  # First, so that their checks are made even if another plugin is missing.
        import_features(find_extra(settings))
    except SettingError as error:
        report.fault(str(error), say("doctor.install_plugin"))
    except Exception as error:  # Somebody else's code, which may raise anything.
        report.fault(
            say("doctor.plugin_fails", cause=f"{type(error).__name__}: {error}"),
            say("doctor.mend_plugin"),
        )
    else:
        if settings.plugins:
            report.ok(say("doctor.plugins_load", names=listed(settings.plugins)))
    for fault in (*plugin_faults(), *offered_system_faults()):
        report.note(fault, say("doctor.correct_plugin"))


def check_own_files(report: Report, data: Path) -> None:
    """Report the faults in every kind of content that the data folder has: single files, then folders.

    Each file is read by the code that reads it in play.
    """
    for kind in sorted(content_kinds, key=lambda kind: ("." not in kind.name, kind.name)):
        path = data / kind.name
        if broken := [each for each in (path, *path.glob("*")) if each.is_symlink() and not each.exists()]:
            for link in broken[:_MAX_LISTED]:
                report.fault(say("doctor.broken_link", path=str(link)))
            continue
        try:
            if not path.exists():
                continue
            faults = list({worded(fault): fault for fault in kind.faults(data)}.values())
        except OSError as error:
            faults = [say("doctor.unreadable", cause=str(error.strerror))]
        for fault in faults[:_MAX_LISTED]:
            report.fault(say("doctor.in_file", path=str(path), fault=fault))
        if unlisted := len(faults[_MAX_LISTED:]):
            report.fault(say("doctor.more_faults", path=str(path), faults=count_of(unlisted, "more fault")))
        if not faults:
            report.ok(say("doctor.sound_file", path=str(path)))
