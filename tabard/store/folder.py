"""The store that lives in the data folder: a journal for durability, and TinyDB files that catch up."""

import asyncio
import json
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from tabard.store import disk, journal
from tabard.store.base import Store
from tabard.store.errors import StoreError, Unavailable
from tabard.store.files import PartitionFiles, refuse_newer
from tabard.store.model import FORMAT, Document, PartitionId, Patch
from tabard.store.partition import Partition, Snapshot

log = logging.getLogger(__name__)

LOCK_WAIT_SECONDS = 5.0
LONG_JOURNAL_BYTES = 4 << 20
IDLE_SECONDS = 30.0


class FolderStore(Store):
    def __init__(self, folder: Path, lock_wait: float = LOCK_WAIT_SECONDS) -> None:
        """Take the folder for this process, and recover whatever a crash left in the journal."""
        super().__init__()
        self._folder = folder
        self._files = PartitionFiles(folder)
        self._lock = FileLock(folder / "lock", thread_local=False)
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
            self._claim(lock_wait)
            self._journal = journal.Journal(folder / "journal")
            self._recover()
        except BaseException as error:
            self._lock.release()
            if isinstance(error, OSError):
                raise Unavailable(error) from error
            raise

    def read_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Document]:
        return chain(super().read_stream(snapshot, stream), self._files.read_stream(snapshot, stream))

    async def checkpoint(self) -> None:
        """Let the files catch up with the journal. Commits go on meanwhile."""
        async with self._one_checkpoint:
            held = [patch for patches in self._held.values() for patch in patches.values()]
            try:
                segment = await asyncio.get_running_loop().run_in_executor(
                    self._journal_thread, self._rotate, held
                )
                # Whatever is in the old segments must be in memory before the snapshots are taken.
                if self._busy:
                    await asyncio.wait(set(self._busy.values()))
                snapshots = [p.snapshot() for p in self._partitions.values() if p.revision > p.saved_revision]
                sizes = await asyncio.to_thread(self._save, snapshots, segment)
            except OSError as error:
                log.error("%s. Every change is safe in the journal.", Unavailable(error))
                return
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

    def _claim(self, lock_wait: float) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(timeout=lock_wait)
        except Timeout:
            raise StoreError(
                f"Another Tabard process is using {self._folder}. Stop it, or set TABARD_DATA elsewhere."
            ) from None
        marker = self._folder / "format.json"
        if marker.exists():
            try:
                refuse_newer(marker, json.loads(marker.read_bytes())["format"])
            except (ValueError, LookupError, TypeError):
                raise StoreError(
                    f"{marker} is damaged. Put back a copy from a backup, or delete it."
                ) from None
        else:
            disk.replace(marker, json.dumps({"format": FORMAT}).encode())
        for name in ("journal", "users", "tables"):
            (self._folder / name).mkdir(exist_ok=True)
        disk.sync_folder(self._folder)

    def _recover(self) -> None:
        for patch in self._journal.replay():
            self._held.setdefault(patch.partition, {})[patch.revision] = patch
        for id in list(self._held):
            try:
                self._partitions[id] = self._catch_up(self._files.load(id))
            except StoreError as error:
                log.error("%s", error)

    def _catch_up(self, partition: Partition) -> Partition:
        for revision, patch in sorted(self._held.pop(partition.id, {}).items()):
            if revision > partition.revision:
                partition.apply(patch)
        return partition

    async def _load(self, id: PartitionId) -> Partition:
        return self._catch_up(await asyncio.to_thread(self._files.load, id))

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
        sizes = [self._files.save(snapshot) for snapshot in snapshots]
        for kind in {snapshot.id.kind for snapshot in snapshots}:
            disk.sync_folder(self._folder / kind)
        self._journal.discard_before(segment)
        return sizes
