"""What the commands that work on the store and then end have in common."""

import argparse
import asyncio
import re
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from operator import length_hint
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from tabard.app.ipc.client import StoreClient
from tabard.app.ipc.server import StoreTask
from tabard.app.plugins import import_platforms
from tabard.app.terminal import FIRST_TABLE
from tabard.settings import Settings
from tabard.store.backup import archive
from tabard.store.backup.contents import STORE
from tabard.store.errors import Unavailable, as_unavailable
from tabard.text import is_one_line
from tabard.transfer import TransferError

T = TypeVar("T")

Commands: TypeAlias = "argparse._SubParsersAction[CommandParser]"

DEFAULT_TABLE = f"terminal:{FIRST_TABLE}"


class CommandParser(argparse.ArgumentParser):
    """A parser that takes options anywhere, as in `kv set --table qq:1 hp 3`. argparse would drop `hp 3`."""

    wants_value: Callable[[list[str]], bool] = staticmethod(lambda words: False)
    """Whether these words are to be followed by free text, which may look like an option."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Move the options in front of the other words, and then parse as usual."""
        options: list[str] = []
        words: list[str] = []
        remaining = iter(args)
        for word in remaining:
            action = self._option_string_actions.get(word.partition("=")[0])
            if word == "--":
                words += remaining
            elif self.wants_value(words) and not (action and length_hint(remaining)):
                words.append(word)
            elif action:
                options += [word, *islice(remaining, action.nargs != 0 and "=" not in word)]
            else:
                (options if word.startswith("--") and word[2:3].isalpha() else words).append(word)
        return super().parse_known_args([*options, "--", *words] if words else options, namespace)


def full_id(text: str) -> str:
    """Return an argument that is a platform and an id, such as `qq:30001`, or refuse it."""
    if not re.fullmatch(r"[a-z]{1,20}:.{1,100}", text) or not is_one_line(text):
        raise argparse.ArgumentTypeError(f"write a platform and an id, as in qq:30001 or {DEFAULT_TABLE}")
    return text


def add_table_option(parser: argparse.ArgumentParser) -> None:
    """Add `--table` to a command."""
    parser.add_argument("--table", type=full_id, help=f"such as qq:30001 (default: {DEFAULT_TABLE})")


def run_task(
    settings: Settings, task: StoreTask[T], only_reads: bool = False, needs_features: bool = False
) -> T:
    """Run one task on the store, print its progress meanwhile, and return its answer."""
    import_platforms()
    progress = ProgressLine()

    async def run() -> T:
        async with StoreClient(settings, needs_features=needs_features) as client:
            return await client.run(task, lambda update: progress(*update), only_reads)

    return asyncio.run(run())


def run_reading(settings: Settings, task: StoreTask[T], needs_features: bool = False) -> T:
    """Run a task that changes nothing. A data folder on a read-only or full disk is read from a copy."""
    try:
        return run_task(settings, task, True, needs_features)
    except Unavailable:
        if settings.database_url or not settings.data.is_dir():
            raise
    with as_unavailable(), tempfile.TemporaryDirectory() as temporary:
        packed, copy = Path(temporary, "data.zip"), Path(temporary, "data")
        archive.pack_unlocked(settings.data, packed, ProgressLine())
        archive.unpack(packed, copy, ProgressLine())
        return run_task(settings.model_copy(update={"data": copy}), task, True, needs_features)


def check_target(path: Path, settings: Settings, kind: str, is_ours: Callable[[Path], bool]) -> str:
    """Return words for what writing to a path replaces. Raise `TransferError` if it must not be written."""
    if path.exists() and not path.is_file():
        raise TransferError(f"{path} is a folder or a device. Name a file.")
    if any(path.resolve().is_relative_to(settings.data.resolve() / name) for name in STORE):
        raise TransferError(f"{path} is part of the store itself. Name a file elsewhere.")
    if not path.exists() or not path.stat().st_size:
        return ""
    if not is_ours(path):
        raise TransferError(
            f"{path} exists and is no {kind} that Tabard reads. Name another file, or remove it."
        )
    return ", replacing the file that was there"


class ProgressLine:
    """Prints a count on standard error, once a second from the first second on."""

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._is_open = False

    def __call__(self, doing: str, done: int, total: int) -> None:
        if time.monotonic() - self._last >= 1 or (self._is_open and done == total):
            self._last, self._is_open = time.monotonic(), done < total
            end = "\r" if self._is_open and sys.stderr.isatty() else "\n"
            count = f": {done:,} of {total:,}" if doing.isascii() else f"：{done:,} / {total:,}"
            print(doing + count, end=end, file=sys.stderr, flush=True)
