"""The files of a SealDice backup or folder, by their paths under its `data`."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from tabard.transfer import TransferError
from tabard.wording import Lang, Text, say, worded

MAX_FILES = 100_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
"""What reading a damaged, locked or unreadable file may raise."""

_MAIN_FILE = re.compile(r"((?:[^/]+/){0,3})default/(?:serve\.yaml|data\.db)")
_FIRST_ENTRY = re.compile(rb"PK\x03\x04.{26}(?:data[/\\]|backup_info\.json)", re.DOTALL)
_UTF8_FLAG = 0x800


class Member(NamedTuple):
    """One file."""

    size: int
    open: Callable[[], IO[bytes]]


def failure(lang: Lang, key: str, /, **values: Text) -> TransferError:
    """Return the error that stops an import, in the operator's language."""
    return TransferError(worded(say(f"sealdice.failure.{key}", **values), lang))


def is_sealdice(path: Path, lang: Lang) -> bool:
    """Whether a path is a SealDice backup or folder. Raise `TransferError` for a backup that is cut short."""
    with suppress(OSError):
        if path.is_dir():
            return data_folder(path) is not None
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(64)
                with suppress(*DAMAGE), zipfile.ZipFile(file) as archive:
                    return _prefix(archive) is not None
            if _FIRST_ENTRY.match(start):
                raise failure(lang, "cut_short", path=str(path))
    return False


def data_folder(path: Path) -> Path | None:
    """Return SealDice's `data`, given that folder, the one above it or the `default` in it."""
    for folder in (
        path / "data",
        path,
        *([path.resolve().parent] if path.resolve().name == "default" else []),
    ):
        if (folder / "default/serve.yaml").is_file() or (folder / "default/data.db").is_file():
            return folder
    return None


@contextmanager
def members_of(path: Path, lang: Lang) -> Iterator[dict[str, Member]]:
    """Yield the files. Their names are as the source has them, and so not yet safe as paths."""

    def limited(found: Iterator[tuple[str, Member]]) -> dict[str, Member]:
        if len(members := sorted(islice(found, MAX_FILES + 1), key=lambda each: each[0])) > MAX_FILES:
            raise failure(lang, "too_many", path=str(path), limit=f"{MAX_FILES:,}")
        return dict(members)

    if folder := data_folder(path):
        yield limited(_in_folder(folder))
    else:
        with zipfile.ZipFile(path) as archive:
            yield limited(_in_archive(archive))


def _in_folder(folder: Path) -> Iterator[tuple[str, Member]]:
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        if Path(parent) == folder / "default":  # The others hold caches, exports and QQ clients.
            folders[:] = {"configs", "extensions", "scripts"}.intersection(folders)
        for path in (Path(parent, name) for name in [*names, *folders]):
            if path.is_symlink():  # It could lead to any file, such as one with a token.
                yield path.relative_to(folder).as_posix(), Member(0, _refuse)
            elif path.is_file():
                yield path.relative_to(folder).as_posix(), Member(path.stat().st_size, partial(_open, path))
    for error in errors:
        yield Path(error.filename).relative_to(folder).as_posix(), Member(0, _refuse)


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _refuse() -> IO[bytes]:
    raise PermissionError


def _in_archive(archive: zipfile.ZipFile) -> Iterator[tuple[str, Member]]:
    prefix = _prefix(archive) or ""
    for entry in archive.infolist():
        if (name := _name_of(entry)).startswith(prefix) and not name.endswith("/"):
            yield name.removeprefix(prefix), Member(entry.file_size, partial(archive.open, entry))


def _prefix(archive: zipfile.ZipFile) -> str | None:
    """Return the path of `data` in an archive, which may also be a SealDice folder that was zipped."""
    found = (_MAIN_FILE.fullmatch(_name_of(entry)) for entry in archive.infolist())
    return min((match[1] for match in found if match), key=len, default=None)


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:  # Windows zips a folder with names in its own encoding.
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                return name.encode("cp437").decode(encoding).replace("\\", "/")
    return name.replace("\\", "/")
