"""The operator's word lists in `censor/`, in SealDice's two formats."""

import time
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tabard.actions import say
from tabard.content import (
    CachedRead,
    ContentKind,
    FolderListing,
    UnreadableFile,
    log_fault,
    read_bytes,
    stamp_of,
    to_text,
)
from tabard.text import first_lines, fold, nearest, one_line
from tabard.wording import Phrase, Text, worded
from tabard_filter.matching import LEVELS, Level, Matcher, Word

FOLDER = "censor"
MAX_FILES = 200
MAX_FILE_BYTES = 5_000_000
MAX_WORDS = 200_000
MAX_WORD_CHARS = 100
MIN_DIGITS = 4
FRESH_SECONDS = 1.0

LEVEL_NAMES: dict[str, Level] = {
    **{level: level for level in LEVELS},
    **dict(zip(("提醒", "注意", "警告", "危险"), LEVELS, strict=True)),
}

_HEADINGS: dict[str, Level | None] = {"ignore": None, "忽略": None, **LEVEL_NAMES}
_SUFFIXES = (".txt", ".toml")
_MAX_FAULTS = 100
_MAX_LOGGED = 20


class Lists:
    """The words in all the files of a folder, and what is wrong with those."""

    def __init__(self, folder: Path) -> None:
        self.words: list[Word] = []
        self.faults: list[Phrase] = []
        self.listing = FolderListing(folder, _SUFFIXES)
        for count, path in enumerate(self.listing.files):
            self._file = self.listing.name_of(path)
            if count == MAX_FILES or len(self.words) >= MAX_WORDS:
                self._fault(say("filter.fault.full", files=MAX_FILES, words=MAX_WORDS))
                break
            self._read(path)

    def _read(self, path: Path) -> None:
        try:
            text = to_text(read_bytes(path, MAX_FILE_BYTES), MAX_FILE_BYTES)
            # Notepad saves `a.toml` as `a.toml.txt`.
            is_toml = path.name.lower().removesuffix(".txt").endswith(".toml")
            for entry, level, number in self._toml_entries(text) if is_toml else self._text_entries(text):
                if len(self.words) >= MAX_WORDS:
                    self._fault(say("filter.fault.full", files=MAX_FILES, words=MAX_WORDS))
                    break
                self._add(entry, level, number)
        except UnreadableFile as error:
            self._fault(say(f"filter.fault.{error.reason}", limit=MAX_FILE_BYTES // 10**6, cause=str(error)))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            self._fault(say("filter.fault.toml", cause=one_line(str(error), 100)))

    def _text_entries(self, text: str) -> Iterator[tuple[str, Level, int]]:
        level: Level | None = None
        is_explained = False
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if line.startswith(("#", "＃")):
                if (heading := fold(line[1:]).strip()) in _HEADINGS:
                    level, is_explained = _HEADINGS[heading], True
                elif likely := nearest(heading, LEVELS, 0.8):
                    self._fault(say("filter.fault.heading", number=number, likely=likely))
            elif line and level:
                yield line, level, number
            elif line and not is_explained:
                self._fault(say("filter.fault.no_level", number=number))
                is_explained = True

    def _toml_entries(self, text: str) -> Iterator[tuple[str, Level, int]]:
        tables = {fold(name): table for name, table in tomllib.loads(text).items()}
        if not isinstance(arrays := tables.get("words"), dict):
            self._fault(say("filter.fault.no_words"))
            return
        for name, entries in arrays.items():
            if fold(name) not in _HEADINGS or not isinstance(entries, list):
                self._fault(say("filter.fault.array", name=one_line(name, 40)))
            elif level := _HEADINGS[fold(name)]:
                for number, entry in enumerate(entries, 1):
                    if type(entry) not in (str, int):
                        self._fault(say("filter.fault.no_text", number=number))
                    elif entry != "":
                        yield str(entry), level, number

    def _add(self, entry: str, level: Level, number: int) -> None:
        if len(entry) > MAX_WORD_CHARS:
            self._fault(say("filter.fault.long", number=number, limit=MAX_WORD_CHARS))
        elif _is_in_rolls((word := Word.listed(entry, level, self._file, number)).letters):
            self._fault(say("filter.fault.short", number=number, digits=MIN_DIGITS))
        else:
            self.words.append(word)

    def _fault(self, fault: Text) -> None:
        if len(self.faults) < _MAX_FAULTS:
            self.faults.append(say("filter.fault.in_file", file=self._file, fault=fault))


def _is_in_rolls(letters: str) -> bool:
    """Whether a word is so short that it would hide dice and their results."""
    return len(letters) < (MIN_DIGITS if letters.isdigit() else 2 if letters.isascii() else 1)


ContentKind(
    FOLDER,
    lambda folder: Lists(folder.path),
    MAX_FILE_BYTES,
    faults_in=lambda lists: lists.faults,
    is_empty=lambda lists: not lists.words,
    holds=_SUFFIXES,
)


class Loaded(NamedTuple):
    """What play uses of the lists."""

    matcher: Matcher | None = None
    """None if they have no word."""
    faults: tuple[Phrase, ...] = ()


class _Folder:
    """The folder of lists, which is read again when anything in it has changed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._cache = CachedRead(self._read)
        self._listing: FolderListing | None = None
        self._loaded = Loaded()
        self._fresh_until = 0.0

    def get(self) -> Loaded:
        if (now := time.monotonic()) >= self._fresh_until:
            if not self._is_unchanged():
                self._cache.get(lambda _: self._is_unchanged())
            self._fresh_until = now + FRESH_SECONDS
        return self._loaded

    def _is_unchanged(self) -> bool:
        return self._listing.is_unchanged() if self._listing else stamp_of(self._path) is None

    def _read(self) -> None:
        lists = Lists(self._path)
        for fault in first_lines(list(map(worded, lists.faults)), _MAX_LOGGED):
            log_fault(self._path, fault)
        self._loaded = Loaded(Matcher(lists.words) if lists.words else None, tuple(lists.faults))
        self._listing = lists.listing


@lru_cache(maxsize=4)
def _folder_in(data: Path) -> _Folder:
    return _Folder(data / FOLDER)


def lists_in(data: Path) -> Loaded:
    """Return the lists as they were at most `FRESH_SECONDS` ago. Call it in a transaction, which may wait."""
    return _folder_in(data).get()
