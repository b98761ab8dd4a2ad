"""A data folder as one zip file, with a manifest that holds the SHA-256 of every file in it."""

import hashlib
import json
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, NamedTuple

from tabard.store import disk, model
from tabard.store.errors import StoreError, as_unavailable
from tabard.store.migrations import refuse_newer
from tabard.store.model import Progress, unreported

BACKUPS = "backups"
SCRATCH = ".copying-"
"""Starts the name of a passing copy. The dot keeps it out of archives."""

_MANIFEST = "tabard-backup.json"
_LARGEST_MANIFEST = 500 << 20
_ABANDONED_SECONDS = 12 * 3600
STORE = ("format.json", "journal", "tables", "users")
# A restore's stages. Each begins with one rename, so the next start can tell where to go on.
_UNPACKING, _UNPACKED, _MOVING_IN = ".restore-unpacking", ".restore-unpacked", ".restore-moving-in"


class Manifest(NamedTuple):
    format: int
    sums: dict[str, str]


def new_path(folder: Path, kind: str) -> Path:
    """An unused name among a data folder's backups, which sorts by time.

    Whatever an interrupted backup left long ago is removed meanwhile.
    """
    disk.make_private(folder)
    disk.make_private(folder / BACKUPS)
    moment = time.time()
    for left in (*folder.glob(f"{BACKUPS}/*.zip.tmp"), *folder.glob(f"{SCRATCH}*")):
        with suppress(OSError):
            if moment - left.stat().st_mtime > _ABANDONED_SECONDS:
                _remove(left)
    while (
        path := folder / BACKUPS / time.strftime(f"{kind}-%Y%m%d-%H%M%S.zip", time.gmtime(moment))
    ).exists():
        moment += 1
    return path


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """In the data folder, since the system's temporary one may be small."""
    with as_unavailable():
        disk.make_private(folder)
        with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder) as made:
            yield Path(made)


def pack(folder: Path, target: Path, progress: Progress = unreported, store: Path | None = None) -> int:
    """Archive a folder whose files stand still, verify the archive, and count its files.

    With `store`, the store's files come from that folder instead.
    """
    sources = {folder: extras(folder), store: _contents(store)} if store else {folder: _contents(folder)}
    paths = {path: root for root, found in sources.items() for path in found if path != target}
    sums = {}
    with placing(target) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for done, path in enumerate(paths, 1):
                name = path.relative_to(paths[path]).as_posix()
                is_large = path.stat().st_size > 1 << 30
                with path.open("rb") as source, archive.open(name, "w", force_zip64=is_large) as copy:
                    sums[name] = _checksum(source, copy.write)
                progress("Archiving files", done, len(paths))
            archive.writestr(_MANIFEST, json.dumps({"format": model.FORMAT, "files": sums}))
        unpack(draft, None, progress)
    return len(paths)


@contextmanager
def placing(target: Path) -> Iterator[Path]:
    """Gives a file to write a backup in. The target keeps its old content until it has all of the new."""
    draft = disk.draft_of(target)
    try:
        draft.touch(0o600)  # It holds every keeper's secrets.
        yield draft
        disk.sync_files([draft])
        draft.replace(target)
        disk.sync_folder(target.parent)
    except OSError as error:
        raise StoreError(f"The backup {target} could not be written: {error}") from error
    finally:
        draft.unlink(missing_ok=True)


def restore(folder: Path, source: Path, progress: Progress = unreported) -> Path | None:
    """Put an archive's files in a folder that the caller has locked. Gives the backup of what was there."""
    unpack(source, None, progress)
    finish_restore(folder)
    kept = new_path(folder, "before-restore") if any(_contents(folder)) else None
    if kept:
        pack(folder, kept, progress)
    try:
        unpack(source, folder / _UNPACKING, progress)
        (folder / _UNPACKING).rename(folder / _UNPACKED)
        disk.sync_folder(folder)
    finally:
        finish_restore(folder)
    return kept


def is_backup(path: Path) -> bool:
    with suppress(StoreError), opened(path) as archive:
        return _MANIFEST in archive.namelist()
    return False


def finish_restore(folder: Path) -> None:
    """Complete a restore whose files are all unpacked, and forget one that did not get so far."""
    _remove(folder / _UNPACKING)
    unpacked, moving = folder / _UNPACKED, folder / _MOVING_IN
    if unpacked.exists():
        for name in {*STORE, *(entry.name for entry in unpacked.iterdir())}:
            _remove(folder / name)
        disk.sync_folder(folder)
        unpacked.rename(moving)
    if moving.exists():
        for entry in list(moving.iterdir()):
            if not os.path.lexists(folder / entry.name):  # After a power cut it may be in both places.
                entry.rename(folder / entry.name)
        disk.sync_folder(folder)
        _remove(moving)


def extras(folder: Path) -> Iterator[Path]:
    """The files that belong in a backup but not to the store, such as templates."""
    return (path for path in _contents(folder) if path.relative_to(folder).parts[0] not in STORE)


def _contents(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        for path in sorted(entry.rglob("*")) if entry.is_dir() and _belongs(entry.name) else [entry]:
            if path.is_file() and _belongs(path.relative_to(folder).as_posix()):
                yield path


def _belongs(name: str) -> bool:
    """Whether an archive may hold a file of this name: one that is data, and lies inside the folder."""
    parts = name.split("/")
    is_inside = all(part.strip(". ") for part in parts) and not {"\\", ":"} & set(name)
    is_data = parts[0].lower() not in ("lock", BACKUPS, _MANIFEST) and not name.endswith(".tmp")
    return is_inside and is_data and not name.startswith(".")


def unpack(
    source: Path, into: Path | None, progress: Progress = unreported, wanted: Callable[[str], bool] = bool
) -> None:
    """Read every file against the manifest, and write it too if told where."""
    with opened(source) as archive:
        sums = {name: each for name, each in manifest(source, archive).sums.items() if wanted(name)}
        if (
            into
            and sum(archive.getinfo(name).file_size for name in sums) > shutil.disk_usage(into.parent).free
        ):
            raise StoreError(f"{source} unpacks to more than the disk has free.")
        for done, (name, expected) in enumerate(sums.items(), 1):
            if into:
                disk.make_private((into / name).parent)
            with archive.open(name) as file, (into / name).open("wb") if into else nullcontext() as copy:
                if _checksum(file, copy.write if copy else len) != expected:
                    raise StoreError(f"{source} is damaged: {name} does not match its checksum.")
            progress("Unpacking files" if into else "Verifying files", done, len(sums))
    if into:
        disk.sync_files([into / name for name in sums])
        for inner in {(into / name).parent for name in sums}:
            disk.sync_folder(inner)


@contextmanager
def opened(source: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with source.open("rb") as file:
            if file.read(2) != b"PK":
                raise StoreError(f"{source} is not a Tabard backup. For a JSON file, use `tabard import`.")
    except OSError as error:
        raise StoreError(f"{source} can't be read: {error.strerror}.") from None
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        LookupError,
        TypeError,
        RuntimeError,
    ) as error:
        raise StoreError(f"{source} is cut short or damaged ({error}).") from error


def manifest(source: Path, archive: zipfile.ZipFile) -> Manifest:
    names = set(archive.namelist())
    if _MANIFEST not in names or archive.getinfo(_MANIFEST).file_size > _LARGEST_MANIFEST:
        raise StoreError(f"{source} is not a Tabard backup: it has no usable {_MANIFEST}.")
    stored = json.loads(archive.read(_MANIFEST))
    refuse_newer(source, stored["format"])
    sums = dict(stored["files"])
    if strays := [name for name in names - {_MANIFEST} if not _belongs(name)]:
        raise StoreError(f"{source} holds {min(strays)!r}, which is no file of a data folder.")
    if odd := (names - {_MANIFEST}) ^ sums.keys():
        raise StoreError(f"{source} is damaged: its files and its manifest differ over {min(odd)!r}.")
    return Manifest(stored["format"], sums)


def _checksum(source: IO[bytes], write: Callable[[bytes], object]) -> str:
    digest = hashlib.sha256()
    while block := source.read(1 << 16):
        digest.update(block)
        write(block)
    return digest.hexdigest()


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()
