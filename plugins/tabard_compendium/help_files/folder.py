"""The operator's `helpdoc` folder: reading it into an index, and noticing when it changes."""

import sqlite3
import time
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar, cast

from tabard.actions import Context
from tabard.content import CachedRead, ContentKind, FolderListing, log_fault
from tabard.text import first_lines, fold, one_line
from tabard.wording import Phrase, say, worded
from tabard_compendium.help_files.formats import MAX_FILE_BYTES, SUFFIXES, HelpEntry, read_help_file
from tabard_compendium.help_files.index import HelpIndex

T = TypeVar("T")

MAX_FILES = 2_000
MAX_ENTRIES = 1_000_000
MAX_FOLDER_CHARS = 300_000_000
FRESH_SECONDS = 1.0

_MAX_FAULTS_IN_FILE = 20
_MAX_LOGGED = 20
_REMEMBERED_SEARCHES = 256


class HelpLibrary:
    """The folder as it was read once. Making one blocks."""

    def __init__(self, folder: Path) -> None:
        self.index = HelpIndex()
        self.groups: dict[str, str] = {}
        """The name of each subfolder that has entries, by its folded name."""
        self.faults: list[Phrase] = []
        self._listing = FolderListing(folder, SUFFIXES)
        self._checked_at = time.monotonic()
        self._room = MAX_FOLDER_CHARS
        self._searches = lru_cache(_REMEMBERED_SEARCHES)(_cached_search)
        try:
            self._read()
        except sqlite3.OperationalError as error:  # The compendium is still to be searched.
            self.index, self.groups = HelpIndex(), {}
            self.faults.append(say("helpdoc.fault.no_index", cause=str(error)))
        for fault in first_lines([worded(each) for each in self.faults], _MAX_LOGGED):
            log_fault(folder, fault)

    def ask(self, method: Callable[..., T], *arguments: Hashable) -> T:
        """Return to a handler what a method of the index gives. It runs in a thread."""
        return cast(T, self._searches(method, *arguments).get(lambda _: True))

    def is_current(self) -> bool:
        """Whether the folder was unchanged at most `FRESH_SECONDS` ago."""
        if time.monotonic() - self._checked_at < FRESH_SECONDS:
            return True
        self._checked_at = time.monotonic()
        return self._listing.is_unchanged()

    def _read(self) -> None:
        for count, path in enumerate(self._listing.files, 1):
            place = Path(self._listing.name_of(path))
            group = place.parts[0] if place.parts[1:] else ""
            faults = self._add(path, group) if count <= MAX_FILES else [_full()]
            name = one_line(place.as_posix(), 200)
            self.faults += [say("compendium.fault.in_file", file=name, fault=fault) for fault in faults]

    def _add(self, path: Path, group: str) -> list[Phrase]:
        """Add a file's entries, and return its first faults."""
        faults: list[Phrase] = []
        for each in read_help_file(path):
            if not isinstance(each, HelpEntry):
                faults += [each] if len(faults) < _MAX_FAULTS_IN_FILE else []
                continue
            self._room -= len(each.text) + sum(map(len, each.synonyms))
            if self._room < 0 or self.index.count >= MAX_ENTRIES:
                return [*faults, _full()]
            self.index.add(fold(group), each)
            if group:
                self.groups.setdefault(fold(group), group)
        return faults


def _cached_search(method: Callable[..., Any], *arguments: Hashable) -> CachedRead[Any]:
    return CachedRead(partial(method, *arguments))


def _full() -> Phrase:
    return say("helpdoc.fault.full", files=MAX_FILES, entries=MAX_ENTRIES, size=MAX_FOLDER_CHARS // 10**6)


HELP_FILES: ContentKind[HelpLibrary] = ContentKind(
    "helpdoc",
    lambda folder: HelpLibrary(folder.path),
    MAX_FILE_BYTES,
    faults_in=attrgetter("faults"),
    is_empty=lambda library: not library.index.count,
    holds=SUFFIXES,
)


@lru_cache
def _latest(data: Path) -> CachedRead[HelpLibrary]:
    return CachedRead(partial(HelpLibrary, data / HELP_FILES.name))


def help_library(ctx: Context) -> HelpLibrary:
    """Return the help files to a handler."""
    return _latest(ctx.settings.data).get(HelpLibrary.is_current)
