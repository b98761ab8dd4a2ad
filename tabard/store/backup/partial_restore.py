"""What is whole in a backup, and taking single partitions out of one.

An archive's checksums show only that it holds what the folder held, which may have been damaged already.
"""

import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tabard.store.backup import archive
from tabard.store.errors import StoreError, as_unavailable
from tabard.store.folder import journal, layout, lock, orphan_lines, stream_files
from tabard.store.folder.files import PartitionFiles
from tabard.store.migrations import upgraded_patch
from tabard.store.model import PartitionId, Patch, Progress, unreported

_ANY = PartitionId("tables", "")


class NotInBackup(StoreError):
    """A backup has no data of a table or a user that is to be restored."""


def damage_in(backup: Path, progress: Progress = unreported) -> dict[str, str]:
    """Return what is wrong with each partition of a backup that would not open, by its `layout.name_of`."""
    damage = {}
    with archive.opened(backup) as file:
        contents = _Contents(file)
        for done, name in enumerate(sorted(contents.names), 1):
            if fault := contents.fault(name):
                damage[name] = fault
            progress("Checking tables and users", done, len(contents.names))
    return damage


def newest_whole(backups: Iterable[Path], names: Collection[str]) -> dict[str, Path]:
    """Return for each of these partitions the newest backup that holds it whole, if any does."""
    found: dict[str, Path] = {}
    for backup in reversed(archive.oldest_first(backups)):
        if wanted := set(names) - found.keys():
            with suppress(StoreError), archive.opened(backup) as file:
                contents = _Contents(file)
                found |= {name: backup for name in wanted if contents.has(name) and not contents.fault(name)}
    return found


@contextmanager
def taken_out(backup: Path, ids: Sequence[PartitionId], folder: Path) -> Iterator[Path]:
    """Yield a temporary folder inside the data folder, with these partitions as the backup has them."""
    names = {layout.name_of(id): id for id in ids}
    with archive.opened(backup) as file:
        version, contents = archive.manifest(backup, file).format, _Contents(file)
        for name, id in names.items():
            if not contents.has(name):
                raise NotInBackup(f"{backup} holds no {id.kind.removesuffix('s')} {id.owner}.")
            if fault := contents.fault(name):
                raise StoreError(f"In {backup} too, {fault} Use an earlier backup.")
    with archive.scratch(folder) as copy:
        with as_unavailable():
            lock.prepare(copy)
            archive.unpack(backup, copy, wanted=lambda path: path.partition(".")[0] in names)
            files = PartitionFiles(copy)
            for name, id in names.items():
                patches = [upgraded_patch(version, patch) for patch in contents.patches[name]]
                files.save([files.load(id, patches).snapshot()])
        yield copy


def move_in(
    source: Path, folder: Path, files: PartitionFiles, revisions: dict[PartitionId, int], progress: Progress
) -> Path:
    """Move partitions in from the folder that `taken_out` gave, and return the backup of what was there."""
    archive.pack(folder, kept := archive.new_path(folder, "before-restore"), progress)
    copies = PartitionFiles(source)
    for id, known in revisions.items():
        # Past every revision that the journal or a transaction may know, so that neither applies to it.
        snapshot = copies.load(id, []).snapshot()
        files.put_back(copies, replace(snapshot, revision=max(snapshot.revision, known) + 1))
    return kept


class _Contents:
    """An archive's partitions."""

    def __init__(self, file: zipfile.ZipFile) -> None:
        self._file = file
        self._sizes: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self.patches: defaultdict[str, list[Patch]] = defaultdict(list)
        journalled: dict[tuple[str, int], Patch] = {}
        for info in file.infolist():
            name, _, suffix = info.filename.partition(".")
            if name.startswith(("users/", "tables/")):
                if suffix in ("json", "json.damaged") or layout.stream_in(suffix):
                    self._sizes[name][suffix] = info.file_size
            elif name.startswith("journal/") and suffix == "log":
                for line in file.read(info).split(b"\n"):
                    for patch in journal.decode(line) or ():
                        journalled[layout.name_of(patch.partition), patch.revision] = patch
        for (name, _), patch in sorted(journalled.items()):
            self.patches[name].append(patch)
        self.names = {*self._sizes, *self.patches}

    def has(self, name: str) -> bool:
        """Whether the archive has more of a partition than lines that were set aside."""
        return bool(self.patches[name]) or not all(map(orphan_lines.is_aside, self._sizes[name]))

    def fault(self, name: str) -> str | None:
        """Return what is wrong with a partition, or None."""
        sizes, patches = self._sizes[name], self.patches[name]
        if "json" not in sizes:
            if "json.damaged" in sizes:
                return f"{name}.json is damaged."
            is_new = bool(patches) and patches[0].revision == 1
            return f"{name}.json is missing." if sizes and self.has(name) and not is_new else None
        try:
            snapshot, rewriting = layout.decode(_ANY, name, self._file.read(f"{name}.json"))
        except (StoreError, *layout.UNREADABLE):
            return f"{name}.json is damaged."
        emptied = {stream for each in patches if each.revision > snapshot.revision for stream in each.cleared}
        for stream, size in snapshot.stream_sizes.items():
            suffix = layout.stream_suffix(stream)
            is_counted = stream != rewriting and stream not in emptied and not orphan_lines.is_aside(stream)
            if is_counted and not self._holds(name, suffix, size):
                return f"{name}.{suffix} is missing or cut short."
        return None

    def _holds(self, name: str, suffix: str, size: int) -> bool:
        if (found := self._sizes[name].get(suffix, 0)) <= size:
            return found == size
        with self._file.open(f"{name}.{suffix}") as stream:
            return stream_files.ends_a_line(stream, size)
