"""A store whose data outlasts the process, so that a partition can leave memory and come back."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from tabard import background
from tabard.store.errors import StoreError
from tabard.store.model import PartitionId, Progress, unreported
from tabard.store.partition import Partition
from tabard.store.store import Store

log = logging.getLogger(__name__)

MAX_PARTITIONS = 600
UNUSED_SECONDS = 600.0
RETRY_SECONDS = 5.0


class PersistentStore(Store, ABC):
    """A store that loads partitions when they are needed, and evicts those that are idle."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        # A transaction keeps alive what it has opened, so however much it needs, none is taken from it.
        self._evicted: WeakValueDictionary[PartitionId, Partition] = WeakValueDictionary()
        self._upkeep: asyncio.Task[None] | None = None
        self._wake_upkeep = asyncio.Event()
        self._closing = asyncio.Event()

    @abstractmethod
    async def back_up(self, target: Path, progress: Progress = unreported) -> int:
        """Write an archive of one moment's data, and count its files. Commits go on meanwhile."""

    @abstractmethod
    async def restore(self, source: Path) -> Path | None:
        """Put a backup in place of all the data, and return the backup of that. Transactions wait."""

    @asynccontextmanager
    async def batch(self, ids: Sequence[PartitionId]) -> AsyncIterator[None]:
        # Held from the very start. Each that was evicted would make the batch's work begin again.
        kept_alive = {id: self._in_memory(id) for id in ids}
        absent = [id for id, partition in kept_alive.items() if partition is None and id not in self._busy]
        loaded = await self._load_exclusively(absent) if absent else []
        yield
        await self._release(loaded)

    async def close(self) -> None:
        self._closing.set()
        await super().close()
        if self._upkeep:
            self._wake_upkeep.set()
            await self._upkeep

    async def _tidy(self, surplus: list[Partition]) -> None:
        """Do the upkeep of every second. `surplus` are the partitions that should leave memory."""
        await self._release(surplus)

    async def _release(self, partitions: list[Partition]) -> None:
        for partition in partitions:
            id = partition.id
            if partition.is_saved and id not in self._busy and self._partitions.get(id) is partition:
                self._evicted[id] = self._partitions.pop(id)

    @asynccontextmanager
    async def _reserving(self, ids: Iterable[PartitionId]) -> AsyncIterator[None]:
        """Keep everyone else from these partitions, taking each as it comes free."""
        done, holds = asyncio.Event(), []
        try:
            for id in ids:
                while id in self._busy:
                    with suppress(Exception):
                        await self._busy[id]  # Directly, to resume before the next command in line does.
                holds.append(self._run_exclusively([id], done.wait()))
            yield
        finally:
            done.set()
            await asyncio.gather(*holds)

    @asynccontextmanager
    async def _paused(self) -> AsyncIterator[None]:
        """Keep every transaction waiting, from when no load or commit is under way."""
        self._refuse_if_closed()
        self._pause = ended = asyncio.Event()
        try:
            while self._busy:
                await asyncio.wait(set(self._busy.values()))
            yield
        finally:
            self._pause = None
            self._pauses += 1
            ended.set()

    def _forget(self, ids: Iterable[PartitionId]) -> None:
        """Have these loaded anew when they are next used."""
        for id in ids:
            self._partitions.pop(id, None)
            self._evicted.pop(id, None)

    def _in_memory(self, id: PartitionId) -> Partition | None:
        partition = self._partitions.get(id)
        if partition is None and (partition := self._evicted.pop(id, None)):
            self._partitions[id] = partition
        return partition

    async def _load_into_memory(self, ids: list[PartitionId]) -> list[Partition]:
        loaded = await super()._load_into_memory(ids)
        self._start_upkeep()
        if len(self._partitions) > MAX_PARTITIONS:
            self._wake_upkeep.set()
        return loaded

    def _start_upkeep(self) -> None:
        if self._upkeep is None:
            self._upkeep = background.keep_running("store-upkeep", self._run_upkeep, self._closing)

    async def _run_upkeep(self) -> None:
        while True:
            await background.wait(self._wake_upkeep, 1)
            self._wake_upkeep.clear()
            if self._closing.is_set():
                return
            if self._pause:
                continue
            try:
                await self._tidy(self._surplus())
            except StoreError as error:
                log.error("%s", error)
                background.note_failure("store-upkeep", str(error))
                await background.wait(self._closing, RETRY_SECONDS)

    def _surplus(self) -> list[Partition]:
        if len(self._partitions) > MAX_PARTITIONS:
            # Half at once, so that one checkpoint serves for many.
            return sorted(self._partitions.values(), key=lambda each: each.used_at)[: -(MAX_PARTITIONS // 2)]
        long_ago = time.monotonic() - UNUSED_SECONDS
        return [partition for partition in self._partitions.values() if partition.used_at < long_ago]

    def _refuse_if_closed(self) -> None:
        if self._closing.is_set():
            raise StoreError("The store is closed.")
