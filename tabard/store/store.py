"""The store's interface, and the store that keeps everything in memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from tabard.store.errors import Stale, StoreError
from tabard.store.index import Wanted
from tabard.store.model import Edit, Owners, PartitionId, Patch
from tabard.store.partition import Partition, PartitionData, StreamView
from tabard.store.streams import Editor, Reader
from tabard.store.transaction import NotReady, Pick, Transaction

T = TypeVar("T")

_LOADED_AT_ONCE = 64


class Store:
    """Holds documents and streams, and commits transactions on them.

    On its own it keeps everything in memory, and subclasses make it last. A commit becomes visible only once
    it is durable, so nobody can read what a crash would take back.

    Example:
        await store.transact(lambda transaction: transaction.put(address, {"gold": 3}))
    """

    def __init__(self) -> None:
        self._partitions: dict[PartitionId, Partition] = {}
        self._busy: dict[PartitionId, asyncio.Task[Any]] = {}
        self._pause: asyncio.Event | None = None
        """While all the data is being replaced, the event that will be set afterwards."""
        self._pauses = 0

    async def transact(self, work: Callable[[Transaction], T]) -> T:
        """Run `work`, commit what it wrote, and return what it gave.

        The work is run again whenever it has to wait for the disk or what it read has changed, so it must
        have no other effects.

        Raises:
            StoreError: If the store can't be read or written. Nothing was changed.
        """
        while True:
            with suppress(Stale):
                result = await self._attempt(transaction := Transaction(self), work)
                transaction.free_memory()
                return result

    def glance(self, read: Callable[[Transaction], T]) -> T | None:
        """Return what `read` makes of the store without any wait, or None if it would have to wait."""
        try:
            return read(Transaction(self))
        except NotReady:
            return None

    async def commit(self, transaction: Transaction) -> None:
        """Store a transaction's writes durably, or raise `Stale` if something that it read has changed."""
        if self._pause:
            await self._pause.wait()
            raise Stale
        if any(id in self._busy for id in transaction.revisions) or self._has_changed(transaction):
            raise Stale
        if patches := transaction.patches():
            storing = self._store_patches(transaction, [(self._partitions[p.partition], p) for p in patches])
            # Shielded: a commit that may be on disk must reach memory, even if its caller gives up.
            await asyncio.shield(self._run_exclusively([patch.partition for patch in patches], storing))

    async def scan(
        self, id: PartitionId, stream: str, consume: Pick[T], containing: Collection[bytes] = ()
    ) -> T:
        """Return what `consume` makes, in another thread, of the items that a stream has now, oldest first.

        With `containing`, only items whose JSON holds one of those are parsed, which is far quicker.
        """
        view = (await self._ready(id)).stream(stream)
        opening = self._run_exclusively([id], asyncio.to_thread(self._open_stream, view))

        def read(reader: Reader) -> T:
            with reader:
                lines = reader.containing(containing) if containing else reader.forwards()
                return consume(reader.items(lines))

        async def scan() -> T:
            return await asyncio.to_thread(read, await opening)

        return await asyncio.shield(scan())

    async def rewrite(self, id: PartitionId, stream: str, edit: Edit) -> int:
        """Put a stream's items through `edit`, all or none, and count those changed or removed.

        `edit` runs in another thread, while the partition's other users wait.
        """
        partition, editor = await self._ready(id), Editor(edit)
        await asyncio.shield(self._run_exclusively([id], self._rewrite(partition, stream, editor)))
        return editor.changed

    async def checkpoint(self) -> None:
        """Bring the files, if there are any, up to date. Until then they still hold what was deleted."""

    async def check(self) -> None:
        """Raise `StoreError` if a commit could not be made now."""

    def damage(self) -> dict[str, str]:
        """Return what is known to be wrong with partitions, by names such as `tables/qq_30001`."""
        return {}

    async def owners(self, kind: Owners) -> list[str]:
        """Return every user, or every table, for which something has been written."""
        return sorted(id.owner for id, each in self._partitions.items() if id.kind == kind and each.revision)

    @asynccontextmanager
    async def batch(self, ids: Sequence[PartitionId]) -> AsyncIterator[None]:
        """Load these partitions together, and let them go afterwards. It is for work on very many."""
        yield

    async def close(self) -> None:
        """Finish the commits that are under way."""
        while self._busy:
            await asyncio.wait(set(self._busy.values()))

    # What a transaction calls

    def partition(self, id: PartitionId, reader: Transaction) -> Partition:
        """Return a partition that is in memory and free, or raise `NotReady`."""
        if self._pause or id in self._busy or (partition := self._in_memory(id)) is None:
            raise NotReady(lambda: self._ready(id))
        partition.used_at = time.monotonic()
        return partition

    async def read_ahead(self, ids: list[PartitionId], reader: Transaction) -> list[Partition]:
        """Load what `reader` may soon need. What can't be loaded is left for whoever does need it."""
        found: list[Partition] = []
        for start in range(0, len(ids), _LOADED_AT_ONCE):
            some = {id: self._in_memory(id) for id in ids[start : start + _LOADED_AT_ONCE]}
            found += filter(None, some.values())
            if absent := [id for id, partition in some.items() if partition is None and id not in self._busy]:
                with suppress(StoreError):
                    found += await self._load_exclusively(absent)
        return found

    def search(self, view: StreamView, pick: Pick[T], wanted: Wanted | None) -> T:
        """Return what `pick` makes of a stream's items, newest first. It runs in another thread."""
        with self._open_stream(view) as reader:
            return pick(reader.items(view.index.search(reader, wanted)))

    # What a store that keeps its data somewhere overrides

    async def _load(self, ids: list[PartitionId]) -> list[Partition]:
        return [Partition(PartitionData(id)) for id in ids]

    async def _persist(self, patches: list[Patch]) -> None:
        """Return once the patches would survive a crash, or raise having kept none of them."""

    def _open_stream(self, view: StreamView) -> Reader:
        """Open a stream for reading. It runs in another thread."""
        return Reader(view.name, 0, view.unsaved)

    async def _rewrite(self, partition: Partition, stream: str, editor: Editor) -> None:
        lines = editor.lines(self._open_stream(partition.stream(stream)))
        kept = await asyncio.to_thread(lambda: [(stream, line) for line in lines])
        if editor.changed:
            partition.apply(Patch(partition.id, partition.revision + 1, [], kept, (stream,)))

    def _in_memory(self, id: PartitionId) -> Partition | None:
        return self._partitions.get(id)

    # Committing and loading

    async def _attempt(self, transaction: Transaction, work: Callable[[Transaction], T]) -> T:
        pauses = self._pauses
        try:
            result = await transaction.run(lambda: work(transaction))
        except Exception as error:
            if self._has_changed(transaction):  # It may have failed only because of what it read.
                raise Stale from error
            raise
        if pauses != self._pauses:  # Restored data may have the very revisions that were read.
            raise Stale
        await self.commit(transaction)
        return result

    def _has_changed(self, transaction: Transaction) -> bool:
        for id, revision in transaction.revisions.items():
            if (partition := self._in_memory(id)) is None or partition.revision != revision:
                return True
        return False

    async def _ready(self, id: PartitionId) -> Partition:
        while True:
            if self._pause:
                await self._pause.wait()
            elif id in self._busy:
                await asyncio.wait([self._busy[id]])
            elif partition := self._in_memory(id):
                return partition
            else:
                await self._load_exclusively([id])

    async def _load_exclusively(self, ids: list[PartitionId]) -> list[Partition]:
        if self._pause:  # Nothing is read ahead meanwhile.
            return []
        return await asyncio.shield(self._run_exclusively(ids, self._load_into_memory(ids)))

    async def _load_into_memory(self, ids: list[PartitionId]) -> list[Partition]:
        loaded = await self._load(ids)
        self._partitions.update((partition.id, partition) for partition in loaded)
        return loaded

    async def _store_patches(self, transaction: Transaction, changes: list[tuple[Partition, Patch]]) -> None:
        await self._persist([patch for _, patch in changes])
        for partition, patch in changes:
            partition.apply(patch, transaction.growth_at)

    def _run_exclusively(self, ids: list[PartitionId], work: Awaitable[T]) -> asyncio.Task[T]:
        """Start work during which nobody else may use these partitions."""

        async def run() -> T:
            try:
                return await work
            finally:
                for id in ids:
                    del self._busy[id]

        task = asyncio.create_task(run())
        self._busy.update(dict.fromkeys(ids, task))
        return task
