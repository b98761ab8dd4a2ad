"""What a plugin can add to the `tabard` command: commands of its own, and checks for `tabard doctor`."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import unquote, urlsplit

from tabard.settings import Settings
from tabard.text import one_line
from tabard.wording import Lang, Style, Text, render

__all__ = ["Report", "doctor_check", "host_of", "register_shell_command"]

_IN_ADDRESS = re.compile(r"://[^:/@]*:(.+)@|(?:password|key|token)=([^&]+)", re.IGNORECASE)
_MIN_KEY_CHARS = 8
_MAX_LINE_CHARS = 600

Level = Literal["ok", "note", "FIX"]


class Finding(NamedTuple):
    """One thing that the doctor has found, worded and with no key in it."""

    part: str
    level: Level
    text: str
    advice: str
    setting: str
    """The setting that is to blame, if one is."""


class Report:
    """Takes the doctor's findings, and prints each at once, since a connection or a model may take a while.

    People paste the report into chats to ask for help, so no key may be in it. A finding is plain text, or a
    phrase, which the console then shows in its reader's language.
    """

    def __init__(self, lang: Lang = "en", is_printed: bool = True) -> None:
        self.findings: list[Finding] = []
        self._lang = lang
        self._is_printed = is_printed
        self._part = ""
        self._keys: list[str] = []

    @property
    def faults(self) -> int:
        """How many things must be fixed."""
        return sum(finding.level == "FIX" for finding in self.findings)

    def hide_keys(self, variables: Mapping[str, str]) -> None:
        """Remember the keys and passwords among some settings, to print `***` in their place."""
        self._keys = keys_in(variables)

    def begin(self, part: Text) -> None:
        """Print a heading."""
        self._part = self._worded(part)
        self._print(self._part)

    def ok(self, finding: Text) -> None:
        """Report that something is well."""
        self._add("ok", finding)

    def note(self, finding: Text, advice: Text = "") -> None:
        """Report something that works, though perhaps not as the operator means it to."""
        self._add("note", finding, advice)

    def fault(self, finding: Text, fix: Text = "", setting: str = "") -> None:
        """Report something that must be fixed, how, and in which setting. The doctor then exits with 1."""
        self._add("FIX", finding, fix, setting)

    def _add(self, level: Level, text: Text, advice: Text = "", setting: str = "") -> None:
        finding = Finding(self._part, level, self._worded(text), self._worded(advice), setting)
        self.findings.append(finding)
        for label, line in ((level, finding.text), ("", finding.advice)):
            if line:
                self._print(f"  {label:<5} {line}")

    def _worded(self, text: Text) -> str:
        runs = (
            f"`{span.text}`" if span.style is Style.CODE else span.text for span in render(text, self._lang)
        )
        return one_line(without_keys("".join(runs), self._keys), _MAX_LINE_CHARS)

    def _print(self, line: str) -> None:
        if self._is_printed:
            print(line, flush=True)


def keys_in(variables: Mapping[str, str]) -> list[str]:
    """Return the keys and passwords among some settings, longest first."""
    keys = []
    for name in Settings.names():
        text = variables.get(name, "").strip()
        keys += [part for match in _IN_ADDRESS.findall(text) for part in match]
        if name in Settings.secret_names():
            keys += [text, text.removeprefix("Bot").removeprefix("Bearer").strip()]
    return sorted({*keys, *map(unquote, keys)} - {""}, key=len, reverse=True)


def without_keys(text: str, keys: list[str]) -> str:
    """Return text with `***` in place of each of the keys."""
    for key in keys:
        # A local server's placeholder, such as `x`, is not to be cut out of every word.
        pattern = re.escape(key) if len(key) >= _MIN_KEY_CHARS else rf"(?<![\w.]){re.escape(key)}(?!\w)"
        text = re.sub(pattern, "***", text)
    return text


def host_of(url: str) -> str:
    """Return an address's host and port. The rest of it may hold a key."""
    return urlsplit(url).netloc.rpartition("@")[2]


Run: TypeAlias = Callable[[Settings, Namespace], int | None]
AddOptions: TypeAlias = Callable[[ArgumentParser], object]
Check: TypeAlias = Callable[[Report, Settings], Awaitable[None]]


class DeclaredCheck(NamedTuple):
    """What `doctor_check` was told of a check."""

    heading: Text
    tests: Collection[str]
    costs_money: bool


shell_commands: dict[str, tuple[str, AddOptions, Run]] = {}
doctor_checks: dict[Check, DeclaredCheck] = {}


def register_shell_command(name: str, about: str, add_options: AddOptions, run: Run) -> None:
    """Add the command `tabard NAME`.

    Args:
        name: The word that follows `tabard`.
        about: Its line in `tabard help`.
        add_options: Takes the command's parser, and adds the arguments.
        run: Takes the settings and the parsed arguments, and returns the exit code or None. If it raises
            `SettingError`, the message is printed and the exit code is 1.
    """
    shell_commands[name] = about, add_options, run


def doctor_check(
    heading: Text, *, tests: Collection[str] = (), costs_money: bool = False
) -> Callable[[Check], Check]:
    """Declare an async function that `tabard doctor` runs after its own checks, under a heading.

    The function takes a `Report` and the settings. The doctor runs it in a process of its own.

    Args:
        heading: The name of its part of the report.
        tests: Settings that it tries out. The console runs it in the bot, before it saves one of those.
        costs_money: Whether `tabard doctor --quick` leaves it out.
    """

    def declare(check: Check) -> Check:
        doctor_checks[check] = DeclaredCheck(heading, tests, costs_money)
        return check

    return declare
