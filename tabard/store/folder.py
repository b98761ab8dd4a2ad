"""The store that lives in the data folder: a journal for durability, and TinyDB files that catch up."""

import asyncio
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from tabard.store import archive, claim, disk, journal, model
from tabard.store.base import Store
from tabard.store.errors import StoreError, Unavailable
from tabard.store.files import PartitionFiles
from tabard.store.items import Editor
from tabard.store.migrations import upgraded_patch
from tabard.store.model import Document, Edit, Owners, PartitionId, Patch, Progress, unreported
from tabard.store.partition import Partition, Snapshot

log = logging.getLogger(__name__)

LONG_JOURNAL_BYTES = 8 << 20
IDLE_SECONDS = 30.0


@contextmanager
def _as_unavailable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(error) from error


class FolderStore(Store):
    def __init__(self, folder: Path, lock_wait: float = claim.LOCK_WAIT_SECONDS) -> None:
        """Take the folder for this process, and recover whatever a crash left in the journal."""
        super().__init__()
        self.folder = folder
        self._files = PartitionFiles(folder)
        self._lock = claim.lock(folder, lock_wait)
        # Journalled changes to partitions whose files are out of use, kept until those are mended.
        self._held: dict[PartitionId, dict[int, Patch]] = {}
        self._queue: list[tuple[bytes, asyncio.Future[None]]] = []
        # A thread of its own, so that no amount of other slow work can delay a commit.
        self._journal_thread = ThreadPoolExecutor(1, "journal")
        self._writer: asyncio.Task[None] | None = None
        self._caretaker: asyncio.Task[None] | None = None
        self._wake_caretaker = asyncio.Event()
        self._one_checkpoint = asyncio.Lock()
        self._last_commit = time.monotonic()
        self._closed = False
        try:
            archive.finish_restore(folder)
            version = claim.prepare(folder)
            self._journal = journal.Journal(folder / "journal")
            self._recover(version)
        except BaseException as error:
            self._lock.release()
            if isinstance(error, OSError):
                raise Unavailable(error) from error
            raise

    def read_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Document]:
        return chain(super().read_stream(snapshot, stream), self._files.read_stream(snapshot, stream))

    async def rewrite(self, id: PartitionId, stream: str, edit: Edit) -> int:
        async with self._one_checkpoint:
            if changed := await super().rewrite(id, stream, edit):
                with _as_unavailable():
                    await self._checkpoint()  # The journal may hold the old items too.
            return changed

    async def check(self) -> None:
        if self._closed:
            raise StoreError("The store is closed.")
        with _as_unavailable():
            await asyncio.get_running_loop().run_in_executor(self._journal_thread, self._probe)

    async def owners(self, kind: Owners) -> list[str]:
        return sorted({*await super().owners(kind), *await asyncio.to_thread(self._files.owners, kind)})

    async def back_up(self, target: Path, progress: Progress = unreported) -> int:
        """Archive the folder, and count its files. Commits go on meanwhile, since only the journal grows."""
        await self.checkpoint()
        async with self._one_checkpoint:
            return await asyncio.to_thread(archive.pack, self.folder, target, progress)

    async def checkpoint(self) -> None:
        """Let the files catch up with the journal. Commits go on meanwhile."""
        async with self._one_checkpoint:
            try:
                await self._checkpoint()
            except OSError as error:
                log.error("%s. Every change is safe in the journal.", Unavailable(error))

    async def _checkpoint(self) -> None:
        held = [patch for patches in self._held.values() for patch in patches.values()]
        segment = await asyncio.get_running_loop().run_in_executor(self._journal_thread, self._rotate, held)
        # Whatever is in the old segments must be in memory before the snapshots are taken.
        if self._busy:
            await asyncio.wait(set(self._busy.values()))
        snapshots = [p.snapshot() for p in self._partitions.values() if p.revision > p.saved_revision]
        sizes = await asyncio.to_thread(self._save, snapshots, segment)
        for snapshot, stream_sizes in zip(snapshots, sizes, strict=True):
            self._partitions[snapshot.id].mark_saved(snapshot, stream_sizes)

    async def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        await super().close()
        if self._caretaker:
            self._wake_caretaker.set()
            await self._caretaker
        await self.checkpoint()
        self._journal.rotate()
        self._journal_thread.shutdown()
        self._lock.release()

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
        """Only the journal must be emptied. Each file states its format, and is upgraded as it is loaded."""
        archive.pack(self.folder, kept := archive.new_path(self.folder, "before-migration"))
        snapshots = [partition.snapshot() for partition in self._partitions.values()]
        self._save(snapshots, self._journal.rotate())
        self._partitions.clear()
        claim.mark_current(self.folder)
        log.info("The data folder now has format %d. What it held before is in %s.", model.FORMAT, kept)

    def _read(self, id: PartitionId) -> Partition:
        return self._files.load(id, [patch for _, patch in sorted(self._held.get(id, {}).items())])

    @contextmanager
    def _open_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Iterator[Document]]:
        with (
            self._files.open_stream(snapshot, stream) as saved,
            super()._open_stream(snapshot, stream) as rest,
        ):
            yield chain(saved, rest)

    async def _rewrite(self, partition: Partition, stream: str, editor: Editor) -> None:
        if stream not in partition.streams():
            return
        with _as_unavailable():
            if partition.revision > partition.saved_revision:
                [sizes] = await asyncio.to_thread(self._files.save, [snapshot := partition.snapshot()])
                partition.mark_saved(snapshot, sizes)
            del self._partitions[partition.id]  # However this ends, the files will have the truth.
            await asyncio.to_thread(self._files.rewrite, partition.snapshot(), stream, editor)

    def _probe(self) -> None:
        for name in ("journal", "tables", "users"):
            disk.write_from(probe := self.folder / name / "probe.tmp", 0, bytes(4096))
            probe.unlink()

    async def _load(self, ids: list[PartitionId]) -> list[Partition]:
        loaded = await asyncio.to_thread(lambda: [self._read(id) for id in ids])
        for id in ids:
            self._held.pop(id, None)
        return loaded

    async def _release(self, ids: list[PartitionId]) -> None:
        if self._has_unsaved():
            await self.checkpoint()
        for id in ids:
            partition = self._partitions.get(id)
            if partition and partition.revision == partition.saved_revision and id not in self._busy:
                del self._partitions[id]

    async def _persist(self, patches: list[Patch]) -> None:
        if self._closed:
            raise StoreError("The store is closed.")
        durable = asyncio.get_running_loop().create_future()
        self._queue.append((journal.encode(patches), durable))
        if self._writer is None:
            self._writer = asyncio.create_task(self._write())
        if self._caretaker is None:
            self._caretaker = asyncio.create_task(self._take_care())
        await durable

    async def _write(self) -> None:
        """Sync in groups: the commits that arrive during one sync share the next."""
        loop = asyncio.get_running_loop()
        while self._queue:
            group, self._queue = self._queue, []
            lines = b"".join(line for line, _ in group)
            try:
                await loop.run_in_executor(self._journal_thread, self._journal.append, lines)
            except OSError as error:
                for _, durable in group:
                    durable.set_exception(Unavailable(error))
            else:
                for _, durable in group:
                    durable.set_result(None)
            if self._journal.size > LONG_JOURNAL_BYTES:
                self._wake_caretaker.set()
        self._writer = None
        self._last_commit = time.monotonic()

    async def _take_care(self) -> None:
        """Checkpoint when the journal is long or the bot is idle."""
        while not self._closed:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake_caretaker.wait(), 1)
            self._wake_caretaker.clear()
            is_idle = time.monotonic() - self._last_commit > IDLE_SECONDS
            if self._journal.size > LONG_JOURNAL_BYTES or (is_idle and self._has_unsaved()):
                await self.checkpoint()
                self._last_commit = time.monotonic()

    def _has_unsaved(self) -> bool:
        return any(partition.revision > partition.saved_revision for partition in self._partitions.values())

    def _rotate(self, held: list[Patch]) -> int:
        segment = self._journal.rotate()
        if held:
            self._journal.append(journal.encode(held))
        return segment

    def _save(self, snapshots: list[Snapshot], segment: int) -> list[dict[str, int]]:
        sizes = self._files.save(snapshots)
        self._journal.discard_before(segment)
        return sizes
