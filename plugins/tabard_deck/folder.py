"""The decks folder, kept in step with the disk. Reading it blocks, so that runs in a thread."""

import os
import time
import zipfile
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tabard.actions import Context, Refusal, say
from tabard.content import CachedRead, ContentKind, UnreadableFile, log_fault, read_bytes, stamp_of, to_text
from tabard.text import one_line
from tabard.wording import LANGUAGES, Phrase, worded
from tabard_deck.deck import DeckFile
from tabard_deck.formats import read_file
from tabard_deck.library import Library

MAX_FILE_BYTES = 20_000_000
MAX_FOLDER_BYTES = 200_000_000
FRESH_SECONDS = 1.0

_TEXTS = (".json", ".jsonc", ".toml", ".yaml", ".yml", "")
_ARCHIVES = (".deck", ".zip")
_NOT_DECKS = {"assets", "images", "info.yaml", "readme", "license", "__macosx"}


class Loaded(NamedTuple):
    """What came of one file or archive."""

    files: list[DeckFile]
    faults: list[Phrase]
    size: int
    wanted: int = 0
    """The room that it would have taken to go on, if it ran out."""


class Folder:
    """A decks folder, with all that has been loaded from it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._loaded: dict[tuple[Path, object], Loaded] = {}
        self._library: Library | None = None
        self._read_at = 0.0
        self.cache = CachedRead(self.read)

    def library(self) -> Library:
        """Return the decks to a handler, as the folder had them at most `FRESH_SECONDS` ago."""
        return self.cache.get(lambda _: time.monotonic() - self._read_at < FRESH_SECONDS)

    def read(self) -> Library:
        """Return the decks as they are now. Only a file that has changed is parsed again."""
        loaded: dict[tuple[Path, object], Loaded] = {}
        room = MAX_FOLDER_BYTES
        for path in self._paths():
            name = one_line(path.relative_to(self._path).as_posix(), 100)
            known = self._loaded.get(key := (path, stamp_of(path)))
            # One that was turned away for want of room gets another try once there is some.
            loaded[key] = known if known and not 0 < known.wanted <= room else _load(path, name, room)
            room -= loaded[key].size
        if self._library is None or loaded != self._loaded:
            reported = self._library.faults if self._library else []
            files = [file for each in loaded.values() for file in each.files]
            faults = [fault for each in loaded.values() for fault in each.faults]
            self._library = Library([*files, *_shipped()], faults, self._path.parent)
            for fault in self._library.faults:
                if fault not in reported:
                    log_fault(self._path, worded(fault))
        self._loaded, self._read_at = loaded, time.monotonic()
        return self._library

    def _paths(self) -> Iterator[Path]:
        for parent, folders, names in os.walk(self._path):
            folders[:] = sorted(filter(_may_hold_decks, folders))
            paths = (Path(parent, name) for name in sorted(names) if _is_deck(name, (*_TEXTS, *_ARCHIVES)))
            yield from filter(Path.is_file, paths)


_folder = lru_cache(Folder)

# Decks draw from each other and share one limit, so the content of this kind is the whole folder.
DECKS: ContentKind[Library] = ContentKind(
    "decks",
    lambda file: Folder(file.path).read(),
    MAX_FILE_BYTES,
    faults_in=Library.all_faults,
    is_empty=lambda library: all(
        file.lang or not file.decks for file in library.files
    ),  # Shipped ones have one.
    holds=(*filter(None, _TEXTS), *_ARCHIVES),
)


def folder_of(ctx: Context) -> Folder:
    """Return the decks folder of the bot that runs a call."""
    return _folder(ctx.settings.data / DECKS.name)


@cache
def _shipped() -> list[DeckFile]:
    paths = [Path(__file__).with_name("shipped") / f"{lang}.json" for lang in LANGUAGES]
    files = [read_file(path.name, path.read_text("utf-8")) for path in paths]
    for file, lang in zip(files, LANGUAGES, strict=True):
        file.lang = lang
    return files


def _may_hold_decks(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _NOT_DECKS


def _is_deck(name: str, suffixes: tuple[str, ...]) -> bool:
    """Whether a name is that of a deck file.

    Notepad saves `a.json` as `a.json.txt`, and Windows hides that.
    """
    path = PurePosixPath(name.lower())
    if path.suffix == ".txt" and len(path.suffixes) > 1:
        path = path.with_suffix("")
    return path.suffix in suffixes and all(map(_may_hold_decks, path.parts))


def _load(path: Path, name: str, room: int) -> Loaded:
    """Parse a file, or each deck in an archive, for as long as they fit in `room` bytes."""
    files: list[DeckFile] = []
    faults, size = list[Phrase](), 0
    try:
        for member, data in _contents(path):
            inner_name = name if member is None else one_line(f"{name}/{member}", 100)
            if size + len(data) > room:
                full = Refusal("deck.fault.folder_full", limit=MAX_FOLDER_BYTES // 10**6)
                return Loaded(files, [*faults, _fault(inner_name, full)], size, size + len(data))
            size += len(data)
            try:
                files.append(file := read_file(inner_name, to_text(data, MAX_FILE_BYTES)))
                file.path, file.member = path, member
            except (Refusal, UnreadableFile) as error:
                faults.append(_fault(inner_name, error))
    except (Refusal, UnreadableFile) as error:
        faults.append(_fault(name, error))
    return Loaded(files, faults, size)


def _fault(name: str, error: Refusal | UnreadableFile) -> Phrase:
    if isinstance(error, UnreadableFile):
        error = Refusal(f"deck.fault.{error.reason}", limit=MAX_FILE_BYTES // 10**6, cause=str(error))
    return say("deck.fault.in_file", file=name, fault=error.phrase)


def _contents(path: Path) -> Iterator[tuple[str | None, bytes]]:
    """Yield a file's bytes, or the name and bytes of each deck in an archive, which is never unpacked."""
    if path.suffix.lower() not in _ARCHIVES:
        yield None, read_bytes(path, MAX_FILE_BYTES)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                is_bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if not member.is_dir() and _is_deck(member.filename, _TEXTS):
                    if not is_bounded:  # Python unpacks the other kinds whole, however little is asked for.
                        raise NotImplementedError
                    with archive.open(member) as packed:
                        yield member.filename, packed.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UnreadableFile("unreadable", error.strerror or "?") from None
    except Exception:  # `zipfile` raises half a dozen unrelated errors for a damaged or locked archive.
        raise Refusal("deck.fault.archive") from None
