"""The store that lives in the data folder: a journal for durability, and TinyDB files that catch up."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from tabard.store import model
from tabard.store.backup import archive, partial_restore
from tabard.store.errors import StoreError, Unavailable, as_unavailable
from tabard.store.folder import journal, layout, lock
from tabard.store.folder.files import PartitionFiles
from tabard.store.folder.journal import Writer
from tabard.store.migrations import upgraded_patch
from tabard.store.model import Edit, Owners, PartitionId, Patch, Progress, unreported
from tabard.store.partition import Partition, StreamView
from tabard.store.persistent import PersistentStore
from tabard.store.streams import Editor, Reader

log = logging.getLogger(__name__)

LONG_JOURNAL_BYTES = 8 << 20
UNSAVED_ITEM_BYTES = 1 << 20
CHECKPOINT_SECONDS = 30.0

_MANY_PARTITIONS = 100


class FolderStore(PersistentStore):
    """The store in a data folder.

    A commit is synced to the journal, and the files catch up at checkpoints.
    """

    def __init__(self, folder: Path, lock_wait: float = lock.LOCK_WAIT_SECONDS) -> None:
        """Take the folder for this process, and recover whatever a crash left in the journal."""
        super().__init__(folder)
        self._lock = lock.lock(folder, lock_wait)
        # Journalled changes to partitions whose files are out of use, kept until those are mended.
        self._held: dict[PartitionId, dict[int, Patch]] = {}
        self._one_checkpoint, self._one_check = asyncio.Lock(), asyncio.Lock()
        self._checkpoint_at = time.monotonic() + CHECKPOINT_SECONDS
        self._is_erasing = False
        self._unsaved_item_bytes = 0
        try:
            self._open()
        except BaseException:
            self._lock.release()
            raise

    async def rewrite(self, id: PartitionId, stream: str, edit: Edit) -> int:
        async def rewrite() -> int:
            async with self._one_checkpoint:
                if changed := await PersistentStore.rewrite(self, id, stream, edit):
                    await self._checkpoint()  # The journal may hold the old items too.
                return changed

        return await asyncio.shield(rewrite())

    async def check(self) -> None:
        async with self._one_check:  # However often it is asked for, it delays a commit by one sync at most.
            self._refuse_if_closed()
            with as_unavailable():
                await self._writer.between_groups(self._journal.probe)
                lock.require_writable(self.folder)

    def damage(self) -> dict[str, str]:
        return dict(self._files.damaged)

    async def owners(self, kind: Owners) -> list[str]:
        if self._pause:
            await self._pause.wait()
        return sorted({*await super().owners(kind), *await asyncio.to_thread(self._files.owners, kind)})

    async def back_up(self, target: Path, progress: Progress = unreported) -> int:
        """Write an archive, and count its files. Afterwards, `damage` is what the archive holds damaged."""
        await self.audit()
        async with self._one_checkpoint:  # So only the journal grows meanwhile.
            count = await asyncio.to_thread(archive.pack, self.folder, target, progress)
            self._files.damaged = await asyncio.to_thread(partial_restore.damage_in, target, progress)
        return count

    async def audit(self) -> None:
        """Do a checkpoint, and check the files of what is in memory, where damage would go unseen.

        A damaged document is written anew. A damaged stream is found at the partition's next use.
        """
        await self.checkpoint()  # Or a stream that was just emptied would seem to be missing.
        async with self._one_checkpoint:
            ids = [id for id, partition in self._partitions.items() if partition.saved_revision]
            for id in await asyncio.to_thread(lambda: list(filterfalse(self._files.is_whole, ids))):
                if partition := self._in_memory(id):
                    log.warning("The files of %s were changed while in use. It is saved anew.", id.owner)
                    partition.saved_revision = -1
                    self._files.damaged[layout.name_of(id)] = f"The files of {id.owner} changed while in use."
        if self._files.damaged:
            await self.checkpoint()

    async def put_back(
        self, ids: Sequence[PartitionId], source: Path, progress: Progress = unreported
    ) -> Path:
        """Replace partitions with those taken out of a backup, and return the backup of what was there."""

        async def put_back() -> Path:
            async with self._one_checkpoint:
                self._refuse_if_closed()
                await self._checkpoint()
                async with self._reserving(ids):
                    kept = await self._put_back(ids, source, progress)
                await self._checkpoint()  # The journal still holds what was replaced.
                return kept

        return await asyncio.shield(put_back())

    async def restore(self, source: Path) -> Path | None:
        def replace_files() -> Path | None:
            self._writer.close()
            try:
                with as_unavailable():
                    return archive.restore(self.folder, source)
            finally:
                self._open()

        async def restore() -> Path | None:
            async with self._one_checkpoint, self._one_check, self._paused():
                # What the files lack is in the journal, and so in the backup of what is replaced.
                self._forget([*self._partitions, *self._evicted])
                self._held.clear()
                return await asyncio.to_thread(replace_files)

        return await asyncio.shield(restore())

    async def checkpoint(self) -> None:
        """Let the files catch up with the journal. Commits go on meanwhile."""
        try:
            async with self._one_checkpoint:
                await self._checkpoint()
        except StoreError as error:
            log.error("%s", error)

    async def close(self) -> None:
        if not self._closing.is_set():
            await super().close()
            await self.checkpoint()
            self._writer.close()
            self._lock.release()

    # Opening

    def _open(self) -> None:
        with as_unavailable():
            archive.finish_restore(self.folder)
            version = lock.prepare(self.folder)
            self._files = PartitionFiles(self.folder)
            self._journal = journal.Journal(self.folder / "journal")
            self._recover(version)
        self._writer = Writer(self._journal)

    def _recover(self, version: int) -> None:
        for patch in self._journal.replay():
            self._held.setdefault(patch.partition, {})[patch.revision] = upgraded_patch(version, patch)
        for id in list(self._held):
            try:
                self._partitions[id] = self._read(id)
                del self._held[id]
            except StoreError as error:
                if version < model.FORMAT:
                    raise
                log.error("%s", error)
        if version < model.FORMAT:
            self._migrate()

    def _migrate(self) -> None:
        """Back up the folder and empty the journal.

        Each file states its format, and is upgraded when loaded.
        """
        archive.pack(self.folder, kept := archive.new_path(self.folder, "before-migration"))
        self._files.save([partition.snapshot() for partition in self._partitions.values()])
        self._journal.discard_before(self._journal.rotate())
        self._partitions.clear()
        lock.mark_current(self.folder)
        with suppress(StoreError):
            self._upgrade_tables()
        log.info("The data folder now has format %d. What it held before is in %s.", model.FORMAT, kept)

    def _upgrade_tables(self) -> None:
        """Upgrade the tables' files now, since a large one would hold up play when it is first loaded."""
        for owner in self._files.owners("tables"):
            try:
                if not (partition := self._read(PartitionId("tables", owner))).is_saved:
                    self._files.save([partition.snapshot()])
            except StoreError as error:
                log.error("%s", error)

    # Reading and writing

    def _read(self, id: PartitionId) -> Partition:
        return self._files.load(id, [patch for _, patch in sorted(self._held.get(id, {}).items())])

    async def _load(self, ids: list[PartitionId]) -> list[Partition]:
        loaded = await asyncio.to_thread(lambda: [self._read(id) for id in ids])
        for id in ids:
            self._held.pop(id, None)
        return loaded

    def _open_stream(self, view: StreamView) -> Reader:
        return self._files.open_stream(view)

    async def _persist(self, patches: list[Patch]) -> None:
        self._refuse_if_closed()
        self._start_upkeep()
        await self._writer.append(journal.encode(patches))
        for patch in patches:
            self._unsaved_item_bytes += sum(len(item) for _, item in patch.appended)
            self._is_erasing |= bool(patch.cleared)
        if self._needs_checkpoint or self._unsaved_item_bytes > UNSAVED_ITEM_BYTES:
            self._wake_upkeep.set()

    async def _rewrite(self, partition: Partition, stream: str, editor: Editor) -> None:
        self._refuse_if_closed()
        if stream in partition.streams():
            with as_unavailable():
                if not partition.is_saved:
                    await self._save([partition])
                self._forget([partition.id])  # However this ends, the files will have the truth.
                await asyncio.to_thread(self._files.rewrite, partition.snapshot(), stream, editor)

    async def _put_back(self, ids: Sequence[PartitionId], source: Path, progress: Progress) -> Path:
        revisions = {id: max(self._held.get(id, [0])) for id in ids}
        revisions |= {id: partition.revision for id in ids if (partition := self._in_memory(id))}
        with as_unavailable():
            await self._save([each for each in self._unsaved() if each.id in ids])
            self._forget(ids)  # However this ends, the files will have the truth.
            kept = await asyncio.to_thread(
                partial_restore.move_in, source, self.folder, self._files, revisions, progress
            )
        for id in ids:
            self._held.pop(id, None)
        return kept

    # Catching up

    @property
    def _needs_checkpoint(self) -> bool:
        return self._is_erasing or self._journal.size > LONG_JOURNAL_BYTES

    async def _tidy(self, surplus: list[Partition]) -> None:
        await super()._release(surplus)  # First those that need no disk, which may be full or busy.
        async with self._one_checkpoint:
            is_due = time.monotonic() > self._checkpoint_at and bool(self._unsaved())
            if self._needs_checkpoint or is_due or not all(each.is_saved for each in surplus):
                await self._checkpoint()
            elif self._unsaved_item_bytes > UNSAVED_ITEM_BYTES:
                await self._save_items()
        await super()._release(surplus)

    async def _release(self, partitions: list[Partition]) -> None:
        if sum(not partition.is_saved for partition in partitions) >= _MANY_PARTITIONS:
            await self.checkpoint()
        await super()._release(partitions)

    def _unsaved(self) -> list[Partition]:
        return [partition for partition in self._partitions.values() if not partition.is_saved]

    async def _checkpoint(self) -> None:
        held = [patch for patches in self._held.values() for patch in patches.values()]
        self._checkpoint_at, self._is_erasing = time.monotonic() + CHECKPOINT_SECONDS, False
        try:
            segment = await self._writer.between_groups(lambda: self._journal.rotate(carrying=held))
            # Whatever is in the old segments must be in memory before the snapshots are taken.
            if self._busy:
                await asyncio.wait(set(self._busy.values()))
            self._unsaved_item_bytes = 0
            await self._save(self._unsaved())
            await asyncio.to_thread(self._journal.discard_before, segment)
            if self._files.damaged:
                self._forget_damaged()
        except OSError as error:
            raise Unavailable(error, "Every answered change is safe in the journal.") from error

    def _forget_damaged(self) -> None:
        idle = [id for id, each in self._partitions.items() if each.is_saved and id not in self._busy]
        self._forget(id for id in idle if layout.name_of(id) in self._files.damaged)

    async def _save(self, partitions: list[Partition]) -> None:
        snapshots = [partition.snapshot() for partition in partitions]
        sizes = await asyncio.to_thread(self._files.save, snapshots)
        for partition, snapshot, stream_sizes in zip(partitions, snapshots, sizes, strict=True):
            partition.mark_items_saved(snapshot, stream_sizes)
            partition.saved_revision = snapshot.revision

    async def _save_items(self) -> None:
        """Free the memory of streams' new items, for much less work than a checkpoint."""
        partitions, self._unsaved_item_bytes = [each for each in self._unsaved() if each.has_items], 0
        snapshots = [partition.snapshot() for partition in partitions]
        with as_unavailable():
            sizes = await asyncio.to_thread(self._files.save_streams, snapshots)
        for partition, snapshot, stream_sizes in zip(partitions, snapshots, sizes, strict=True):
            partition.mark_items_saved(snapshot, stream_sizes)
