"""The operator's `compendium` folder, as a layer over what each rule system comes with."""

import time
from functools import lru_cache
from pathlib import Path

from tabard.content.compendium import Compendium
from tabard.content.compendium_files import MAX_COMPENDIUM_BYTES, EntryFile, read_entry_file, unreadable
from tabard.content.compendium_rules import CompendiumRules, compendiums
from tabard.content.files import CachedRead, Stamp, UnreadableFile, read_bytes
from tabard.content.kinds import ContentFile, ContentKind, log_fault
from tabard.content.listing import FolderListing
from tabard.text import first_lines, one_line
from tabard.wording import Refusal, say, worded

FOLDER = "compendium"
MAX_FOLDER_BYTES = 100_000_000
FRESH_SECONDS = 1.0

_MAX_LOGGED = 20
_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml")
_EMPTY = Compendium(())


class _Folder:
    """One rule system's share of the folder, with all that has been read from it."""

    def __init__(self, data: Path, rules: CompendiumRules) -> None:
        self._path = data / FOLDER
        self._rules = rules
        self._files: dict[tuple[Path, Stamp], EntryFile] = {}
        self._listing: FolderListing | None = None
        self._checked_at = 0.0
        self._cache = CachedRead(self._layered)

    def compendium(self) -> Compendium:
        """Return the entries to a handler, as the folder had them at most `FRESH_SECONDS` ago."""
        return self._cache.get(self._is_current)

    def read(self) -> list[EntryFile]:
        """Return what each file now holds. Only one that has changed is parsed again."""
        files: dict[tuple[Path, Stamp], EntryFile] = {}
        room = MAX_FOLDER_BYTES
        self._listing = listing = FolderListing(self._path, _SUFFIXES)
        for path in filter(self._is_for_system, listing.files):
            stamp = listing.files[path]
            size = stamp[-1] if stamp and stamp[-1] <= MAX_COMPENDIUM_BYTES else 0
            if size > room:
                full = say("compendium.fault.folder_full", limit=MAX_FOLDER_BYTES // 10**6)
                files[path, None] = self._in_file(path, EntryFile([], [full]))
            else:
                room -= size
                files[path, stamp] = self._files.get((path, stamp)) or self._read_file(path)
        self._files = files
        return list(files.values())

    def _is_current(self, _: Compendium) -> bool:
        if time.monotonic() - self._checked_at < FRESH_SECONDS:
            return True
        self._checked_at = time.monotonic()
        return self._listing is not None and self._listing.is_unchanged()

    def _layered(self) -> Compendium:
        known, files = list(self._files.values()), self.read()
        faults = [worded(fault) for file in files if file not in known for fault in file.faults]
        for fault in first_lines(faults, _MAX_LOGGED):
            log_fault(self._path, fault)
        entries = [entry for file in files for entry in file.entries]
        compendium = Compendium(entries, self._rules.shipped) if entries else self._rules.shipped
        self._checked_at = time.monotonic()
        return compendium

    def _is_for_system(self, path: Path) -> bool:
        top = next(iter(path.parent.relative_to(self._path).parts), "").lower()
        return top == self._rules.system or (top not in compendiums and self._rules.takes_loose_files)

    def _read_file(self, path: Path) -> EntryFile:
        try:
            file = read_entry_file(read_bytes(path, MAX_COMPENDIUM_BYTES), self._rules)
        except UnreadableFile as error:
            file = EntryFile([], [unreadable(error).phrase])
        except Refusal as refusal:
            file = EntryFile([], [refusal.phrase])
        return self._in_file(path, file)

    def _in_file(self, path: Path, file: EntryFile) -> EntryFile:
        """Return entries and faults that name their file."""
        name = one_line(path.relative_to(self._path).as_posix(), 100)
        return EntryFile(
            [each if each.source else each.model_copy(update={"source": name}) for each in file.entries],
            [say("compendium.fault.in_file", file=name, fault=fault) for fault in file.faults],
        )


_folder = lru_cache(_Folder)


def operators_compendium(data: Path, system: str) -> Compendium:
    """Return to a handler a rule system's own entries, with the operator's over them."""
    return _folder(data, compendiums[system]).compendium() if system in compendiums else _EMPTY


def _read_all(folder: ContentFile[list[EntryFile]]) -> list[EntryFile]:
    return [file for rules in compendiums.values() for file in _Folder(folder.path.parent, rules).read()]


ContentKind(
    FOLDER,
    _read_all,
    MAX_COMPENDIUM_BYTES,
    faults_in=lambda files: [fault for file in files for fault in file.faults],
    is_empty=lambda files: not any(file.entries for file in files),
    holds=_SUFFIXES,
    subfolders=compendiums.keys(),
)
