"""Listing a folder of the operator's files, and noticing when it changes."""

import os
from pathlib import Path

from tabard.content.files import Stamp, stamp_of


class FolderListing:
    """The files of some types in a folder and its subfolders, in order. Making one blocks."""

    def __init__(self, folder: Path, suffixes: tuple[str, ...]) -> None:
        self._folder = folder
        self.files: dict[Path, Stamp] = {}
        # A folder's stamp changes when a file is added to it. Each is taken before the folder is read.
        self._folders = {folder: stamp_of(folder)}
        for parent, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if _is_own(name) and not name.startswith("__"))
            self._folders |= {Path(parent, name): stamp_of(Path(parent, name)) for name in folders}
            paths = (Path(parent, name) for name in sorted(names) if _is_wanted(name, suffixes))
            self.files |= {path: stamp_of(path) for path in paths}

    def name_of(self, path: Path) -> str:
        """Return a file's path in the folder, as text. A zip from Windows can leave names that are none."""
        return path.relative_to(self._folder).as_posix().encode(errors="replace").decode()

    def is_unchanged(self) -> bool:
        """Whether no file has been added, changed or removed since."""
        return all(
            stamp_of(path) == stamp for each in (self._folders, self.files) for path, stamp in each.items()
        )


def _is_own(name: str) -> bool:
    """Whether a name is one that a person gave. Excel keeps `~$a.xlsx` beside an open file."""
    return not name.startswith((".", "~"))


def _is_wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    # Notepad saves `a.yaml` as `a.yaml.txt`, and Windows hides that.
    return _is_own(name) and name.lower().endswith((*suffixes, *(f"{each}.txt" for each in suffixes)))
