"""A data folder as one zip file, with a manifest that holds the SHA-256 of every file in it."""

import calendar
import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple

from tabard.store import model
from tabard.store.backup import contents
from tabard.store.backup.contents import BACKUPS, MANIFEST, STORE, data_files
from tabard.store.errors import StoreError, as_unavailable
from tabard.store.folder import disk
from tabard.store.migrations import refuse_newer
from tabard.store.model import Progress, unreported

SCRATCH = ".copying-"
"""The start of a temporary copy's name. The dot keeps it out of archives."""

_MAX_MANIFEST_BYTES = 500 << 20
_ABANDONED_SECONDS = 12 * 3600
_MAX_LIVE_TRIES = 3
_TIME_FORMAT = "%Y%m%d-%H%M%S"
_TIME_AND_NUMBER = re.compile(r"-(\d{8}-\d{6})(?:-(\d+))?\.zip$")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError)
"""What reading a damaged archive may raise."""
# A restore's stages. Each begins with one rename, so the next start can tell where to go on.
_UNPACKING, _UNPACKED, _MOVING_IN = ".restore-unpacking", ".restore-unpacked", ".restore-moving-in"


class Manifest(NamedTuple):
    """A backup's list of its files."""

    format: int
    sums: dict[str, str]
    """Each file's checksum, by its name in the archive."""
    paths: dict[str, str]
    """For each of those names, the file's path in the data folder."""


def new_path(folder: Path, kind: str) -> Path:
    """Return an unused name among a data folder's backups: the kind, the time in UTC and a running number.

    Whatever an interrupted backup left long ago is removed meanwhile.
    """
    disk.make_private(folder)
    disk.make_private(folder / BACKUPS)
    moment = time.time()
    for left in (*folder.glob(f"{BACKUPS}/*.zip.tmp"), *folder.glob(f"{SCRATCH}*")):
        with suppress(OSError):
            if moment - left.stat().st_mtime > _ABANDONED_SECONDS:
                _remove(left)
    number = max(map(_number, folder.glob(f"{BACKUPS}/*.zip")), default=0) + 1
    return folder / BACKUPS / f"{kind}-{time.strftime(_TIME_FORMAT, time.gmtime(moment))}-{number}.zip"


def oldest_first(backups: Iterable[Path]) -> list[Path]:
    """Sort backups by their numbers, which a wrong clock can't upset. Those without a number come first."""
    return sorted(backups, key=lambda path: (_number(path), made_at(path), path))


def made_at(backup: Path) -> float:
    """Return when a backup was made. Its name is asked first, since copying changes its date."""
    if named := _TIME_AND_NUMBER.search(backup.name):
        with suppress(ValueError):
            return calendar.timegm(time.strptime(named[1], _TIME_FORMAT))
    return backup.stat().st_mtime


def _number(backup: Path) -> int:
    named = _TIME_AND_NUMBER.search(backup.name)
    return int(named[2] or 0) if named else 0


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder inside the data folder, since the system's own may be small."""
    with as_unavailable():
        disk.make_private(folder)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder) as made:
            yield Path(made)


def pack(folder: Path, target: Path, progress: Progress = unreported, store: Path | None = None) -> int:
    """Archive a folder whose files stand still, verify the archive, and count its files.

    With `store`, the store's files come from that folder instead.
    """
    with placing(target) as temporary:
        return len(_write(temporary, _files(folder, store, target), progress))


def pack_unlocked(folder: Path, target: Path, progress: Progress = unreported) -> int:
    """Like `pack`, for a folder that can't be locked. Nothing is written there, and a bot may be using it.

    Whatever part of the journal is read, the copy is of one moment if no other file has changed meanwhile.
    """
    if (folder / _UNPACKED).exists() or (folder / _MOVING_IN).exists():
        raise StoreError(f"{folder} is in the middle of a restore, which Tabard must write there to finish.")
    refuse_newer(marker := folder / "format.json", _format_in(marker))
    with placing(target) as temporary:
        for _ in range(_MAX_LIVE_TRIES):
            with suppress(FileNotFoundError):
                before = {name: _sum(path) for name, path in _files(folder, None, target).items()}
                packed = _write(temporary, _files(folder, None, target), progress)
                if all(name.startswith("journal/") for name, _ in before.items() ^ packed.items()):
                    return len(packed)
        raise StoreError(f"The files in {folder} keep changing while they are copied. Stop the bot first.")


def _files(folder: Path, store: Path | None, target: Path) -> dict[str, Path]:
    """The files to archive, by their paths in a data folder. The archive itself is left out."""
    files = {name: folder / name for name in data_files(folder) if not (store and _is_store(name))}
    files |= {name: store / name for name in data_files(store)} if store else {}
    own = {target.absolute(), disk.temporary_path(target).absolute()}
    return {name: path for name, path in files.items() if path.absolute() not in own}


def _write(target: Path, files: dict[str, Path], progress: Progress) -> dict[str, str]:
    """Write and verify an archive, and return each file's checksum."""
    names, sums = contents.portable_names(files), {}
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for done, (name, path) in enumerate(files.items(), 1):
            is_large = path.stat().st_size > 1 << 30
            with path.open("rb") as source, archive.open(names[name], "w", force_zip64=is_large) as copy:
                sums[name] = _checksum(source, copy.write)
            progress("Archiving files", done, len(files))
        listing = {
            "format": min(_format_in(files.get("format.json")), model.FORMAT),
            "files": {names[name]: sums[name] for name in files},
            "paths": {names[name]: name for name in files if names[name] != name},
        }
        archive.writestr(MANIFEST, json.dumps(listing))
    unpack(target, None, progress)
    return sums


def _format_in(marker: Path | None) -> int:
    """The format that a folder states. One whose marker is lost or damaged is archived all the same."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if marker:
            return max(1, int(json.loads(marker.read_bytes())["format"]))
    return model.FORMAT


@contextmanager
def placing(target: Path) -> Iterator[Path]:
    """Yield a file to write a backup in. The target keeps its old content until it has all of the new."""
    temporary = disk.temporary_path(target)
    try:
        temporary.touch(0o600)  # It holds every keeper's secrets.
        yield temporary
        disk.sync_files([temporary])
        disk.retry_while_open(temporary.replace, target)
        disk.sync_folder(target.parent)
    except OSError as error:
        raise StoreError(f"The backup {target} could not be written: {error}") from error
    finally:
        temporary.unlink(missing_ok=True)


def restore(folder: Path, source: Path, progress: Progress = unreported) -> Path | None:
    """Put an archive's files in a folder that the caller has locked. Return the backup of what was there."""
    unpack(source, None, progress)
    finish_restore(folder)
    foreign = contents.foreign_names(folder)
    try:
        unpack(source, folder / _UNPACKING, progress, lambda name: name.partition("/")[0] not in foreign)
        # Last of all, so that it holds whatever is about to be replaced.
        if kept := new_path(folder, "before-restore") if any(data_files(folder)) else None:
            pack(folder, kept, progress)
        disk.retry_while_open((folder / _UNPACKING).rename, folder / _UNPACKED)
        disk.sync_folder(folder)
    finally:
        finish_restore(folder)
    return kept


def is_backup(path: Path) -> bool:
    """Whether a file is one of Tabard's backups."""
    with suppress(StoreError), opened(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def finish_restore(folder: Path) -> None:
    """Complete a restore whose files are all unpacked, and forget one that did not get so far."""
    _remove(folder / _UNPACKING)
    unpacked, moving = folder / _UNPACKED, folder / _MOVING_IN
    if unpacked.exists():
        remove_operators_files(folder)
        for name in {*STORE, *(entry.name for entry in unpacked.iterdir())}:
            _remove(folder / name)
        disk.sync_folder(folder)
        disk.retry_while_open(unpacked.rename, moving)
    if moving.exists():
        for entry in list(moving.iterdir()):
            if not os.path.lexists(folder / entry.name):  # After a power cut it may be in both places.
                disk.retry_while_open(entry.rename, folder / entry.name)
        disk.sync_folder(folder)
        _remove(moving)


def remove_operators_files(folder: Path) -> None:
    """Remove the decks and the like, so that none is left that a restored backup did not have."""
    for name in contents.OPERATORS_FILES:
        _remove(folder / name)


def extras(folder: Path) -> Iterator[Path]:
    """Yield the files that belong in a backup but not to the store, such as templates."""
    return (folder / name for name in data_files(folder) if not _is_store(name))


def _is_store(name: str) -> bool:
    return name.partition("/")[0] in STORE


def unpack(
    source: Path, into: Path | None, progress: Progress = unreported, wanted: Callable[[str], bool] = bool
) -> None:
    """Read every file against the manifest, and write it too if told where."""
    with opened(source) as archive:
        _, sums, paths = manifest(source, archive)
        sums = {name: each for name, each in sums.items() if wanted(paths[name])}
        if sys.platform == "win32":
            portable = contents.portable_names(paths.values())
            paths = {name: portable[path] for name, path in paths.items()}
        size = sum(archive.getinfo(name).file_size for name in sums)
        if into and size > shutil.disk_usage(into.parent).free:
            raise StoreError(f"{source} unpacks to more than the disk has free.")
        for done, (name, expected) in enumerate(sums.items(), 1):
            if path := into and into / paths[name]:
                disk.make_private(path.parent)
            # Only as a new file, or where case is ignored one could take another's place.
            with archive.open(name) as file, path.open("xb") if path else nullcontext() as copy:
                if _checksum(file, copy.write if copy else len) != expected:
                    raise StoreError(f"{source} is damaged: {name} does not match its checksum.")
            progress("Unpacking files" if into else "Verifying files", done, len(sums))
    if into:
        disk.make_private(into)  # Even if nothing was wanted.
        disk.sync_files([into / paths[name] for name in sums])
        for inner in {(into / paths[name]).parent for name in sums}:
            disk.sync_folder(inner)


@contextmanager
def opened(source: Path) -> Iterator[zipfile.ZipFile]:
    """Open a backup, turning every fault in it into a `StoreError` that names the cause."""
    try:
        with source.open("rb") as file:
            if file.read(2) != b"PK":
                raise StoreError(f"{source} is not a Tabard backup. For a JSON file, use `tabard import`.")
    except OSError as error:
        raise StoreError(f"{source} can't be read: {error.strerror}.") from None
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except _DAMAGE as error:
        raise StoreError(f"{source} is cut short or damaged ({error}).") from error


def manifest(source: Path, archive: zipfile.ZipFile) -> Manifest:
    """Return a backup's manifest, or raise `StoreError` if it doesn't match the files."""
    names = set(archive.namelist())
    if MANIFEST not in names or archive.getinfo(MANIFEST).file_size > _MAX_MANIFEST_BYTES:
        raise StoreError(f"{source} is not a Tabard backup: it has no usable {MANIFEST}.")
    stored = json.loads(archive.read(MANIFEST))
    refuse_newer(source, stored["format"])
    sums = dict(stored["files"])
    if odd := (names - {MANIFEST}) ^ sums.keys():
        raise StoreError(f"{source} is damaged: its files and its manifest differ over {min(odd)!r}.")
    renamed = dict(stored.get("paths", {}))
    paths = {name: str(renamed.get(name, name)) for name in sums}
    if strays := [name for name in (*paths, *paths.values()) if not contents.is_data(name)]:
        raise StoreError(f"{source} holds {min(strays)!r}, which is no file of a data folder.")
    return Manifest(stored["format"], sums, paths)


def _sum(path: Path) -> str:
    with path.open("rb") as file:
        return _checksum(file, len)


def _checksum(source: IO[bytes], write: Callable[[bytes], object]) -> str:
    digest = hashlib.sha256()
    while block := source.read(1 << 16):
        digest.update(block)
        write(block)
    return digest.hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        disk.retry_while_open(shutil.rmtree, path)
    elif os.path.lexists(path):
        disk.retry_while_open(path.unlink)
