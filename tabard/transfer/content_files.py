"""Bringing another program's files, such as its decks, into the data folder."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from tabard.content.kinds import content_kinds
from tabard.store.backup import contents
from tabard.store.folder import disk
from tabard.text import is_whole
from tabard.wording import Phrase

_MAX_STEP_BYTES = 240


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """Return for each relative path one that every system takes.

    A path that could lead out of a folder is left out, and so is one with a step of over 240 bytes.
    """
    inside = [name for name in names if contents.is_data(name) and is_whole(name)]
    short = [name for name in inside if max(map(len, name.encode().split(b"/"))) <= _MAX_STEP_BYTES]
    return contents.portable_names(short)


def content_faults(folder: Path, names: Collection[str]) -> list[Phrase]:
    """Return the faults that plugins find in a folder that is laid out like the data folder.

    `names` are those of the kinds of content to check, such as `decks`.
    """
    return [fault for kind in content_kinds if kind.name in names for fault in kind.faults(folder)]


def place_files(folder: Path, data: Path, names: Collection[str]) -> None:
    """Move files to the same paths in the data folder, each whole and durably, or raise `OSError`."""
    # Moved twice, since the target may be a link to another disk.
    drafts = {(data / name).with_name(f".{Path(name).name}.new"): name for name in names}
    for draft, name in drafts.items():
        disk.make_private(draft.parent)
        shutil.move(folder / name, draft)
    disk.sync_files(drafts)
    for draft, name in drafts.items():
        disk.retry_while_open(draft.replace, data / name)
    for parent in {draft.parent for draft in drafts}:
        disk.sync_folder(parent)
