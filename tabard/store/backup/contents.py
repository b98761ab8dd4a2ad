"""Which files of a data folder a backup holds, and what they are called in it.

Linux takes any bytes as a name, while a zip file and Windows do not. So each file has a portable name in the
archive, and the manifest keeps its own name where that differs.
"""

import os
import re
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path, PurePosixPath

BACKUPS = "backups"
MANIFEST = "tabard-backup.json"
STORE = ("format.json", "journal", "tables", "users")
OPERATORS_FILES = (
    "censor",
    "compendium",
    "decks",
    "helpdoc",
    "images",
    "persona.toml",
    "replies",
    "scenarios",
    "templates",
)

_OURS = (*STORE, *OPERATORS_FILES, "README.md", "chat-history")
_NOT_DATA = ("lock", "lost+found", BACKUPS, MANIFEST)
_NOT_PORTABLE = re.compile(
    r'[\x00-\x1f\\:*?"<>|\ud800-\udfff]'
    r"|[. ](?=/|\Z)"  # Windows drops a last dot or space.
    r"|(?<![^/])(?=(?:con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(?:[./]|\Z))",  # Devices.
    re.IGNORECASE,
)


def is_data(name: str) -> bool:
    """Whether a path, relative to the data folder, stays inside it and belongs in a backup."""
    parts = name.split("/")
    is_inside = not {"", ".", ".."} & set(parts) and "\0" not in name
    is_temporary = name.endswith(".tmp") and parts[0].removesuffix(".tmp") in STORE
    return is_inside and not (is_temporary or name.startswith(".") or parts[0].lower() in _NOT_DATA)


def foreign_names(folder: Path) -> set[str]:
    """Return what lies at the top of a data folder and is not Tabard's. Other plugins use `data` too."""
    return {entry.name for entry in folder.glob("*") if is_data(entry.name) and entry.name not in _OURS}


def data_files(folder: Path) -> Iterator[str]:
    """Yield the path of every file that belongs in a backup. Raises `OSError` for an unreadable folder."""
    return _walk(folder, "", set(folder.resolve().parents))


def _walk(folder: Path, prefix: str, above: set[Path]) -> Iterator[str]:
    if (real := folder.resolve()) in above:  # A link that leads back up would never end.
        return
    # Not `rglob`, which passes over unreadable folders and linked ones in silence.
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not is_data(name := prefix + entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry), f"{name}/", above | {real})
        elif entry.is_file():
            yield name


def portable_names(names: Collection[str]) -> dict[str, str]:
    """Return for each path one that every system takes. They are distinct, even where case is ignored."""
    portable: dict[str, str] = {}
    taken: set[str] = set()
    # Those that are portable already choose first, and so stay as they are.
    for name in sorted(names, key=lambda name: (bool(_NOT_PORTABLE.search(name)), name)):
        portable[name] = next(each for each in _candidates(name) if each.lower() not in taken)
        taken.add(portable[name].lower())
    return portable


def _candidates(name: str) -> Iterator[str]:
    yield (plain := _NOT_PORTABLE.sub("_", name))
    path = PurePosixPath(plain)
    for number in count(2):
        yield str(path.with_stem(f"{path.stem}~{number}"))
