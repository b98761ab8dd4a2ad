"""What a power cut could leave of a folder: anything that was not synced may be gone."""

import os
import random
from pathlib import Path


class Disk:
    """Remembers each file's content and each folder's names as they were when last synced."""

    def __init__(self, root):
        self._root = root
        self._synced = {}
        self._pins = []
        self._random = random.Random(1)

    def sync(self, descriptor):
        inode = os.fstat(descriptor).st_ino
        if inode in (now := self._survey()):
            self._synced[inode] = now[inode]

    def close(self):
        for descriptor in self._pins:
            os.close(descriptor)

    def outcomes(self, mixed):
        """Each maps paths to contents, or for a folder to None."""
        now, coin = self._survey(), lambda: self._random.random() < 0.5
        # Whether a name's change reached the disk, and whether a file's did.
        luck = [(lambda: False, lambda: False), (lambda: True, lambda: False), *[(coin, coin)] * mixed]
        return [dict(self._left(self._root.stat().st_ino, Path(), now, *each)) for each in luck]

    def _left(self, inode, path, now, has_name, has_content):
        synced = self._synced.get(inode, {})
        present = now.get(inode, synced)
        for name in sorted({*synced, *present}):
            if entry := (present if has_name() else synced).get(name):
                child, is_folder = entry
                if is_folder:
                    yield path / name, None
                    yield from self._left(child, path / name, now, has_name, has_content)
                else:
                    old = self._synced.get(child, b"")
                    yield path / name, self._torn(old, now.get(child, old)) if has_content() else old

    def _torn(self, old, new):
        cut = self._random.randint(0, 2 * len(new))
        return new if cut >= len(new) else new[:cut] + old[cut:]

    def _survey(self):
        found = {}
        for path in [self._root, *self._root.rglob("*")]:
            if path.is_dir():
                content = {each.name: (each.stat().st_ino, each.is_dir()) for each in path.iterdir()}
            else:
                content = path.read_bytes()
            found[inode := path.stat().st_ino] = content
            if inode not in self._synced:
                self._synced[inode] = type(content)()
                self._pins.append(os.open(path, os.O_RDONLY))  # An open inode's number is never reused.
        return found
