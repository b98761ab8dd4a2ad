"""What every store does. On its own it keeps everything in memory."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

from tabard.store.errors import Stale
from tabard.store.items import Editor
from tabard.store.model import Document, Edit, Owners, PartitionId, Patch
from tabard.store.partition import Partition, Snapshot
from tabard.store.transaction import NotReady, Transaction

T = TypeVar("T")


class Store:
    """A commit becomes visible only once it is durable, so nobody can read what a crash would take back.

    A store that keeps its data somewhere overrides `_load`, `_persist`, `_release`, `owners` and
    `read_stream`.
    """

    def __init__(self) -> None:
        self._partitions: dict[PartitionId, Partition] = {}
        self._busy: dict[PartitionId, asyncio.Task[None]] = {}

    async def transact(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit what it wrote, doing it again for as long as it goes stale."""
        while True:
            transaction = Transaction(self)
            result = await transaction.run(lambda: work(transaction))  # noqa: B023 - used before the next
            with suppress(Stale):
                await self.commit(transaction)
                return result

    async def commit(self, transaction: Transaction) -> None:
        for id, revision in transaction.revisions.items():
            if id in self._busy or id not in self._partitions or self._partitions[id].revision != revision:
                raise Stale
        if patches := transaction.patches():
            # Shielded: a commit that may be on disk must reach memory, even if its caller gives up.
            await asyncio.shield(self._occupy([patch.partition for patch in patches], self._land(patches)))

    def partition(self, id: PartitionId) -> Partition:
        if id in self._busy or id not in self._partitions:
            raise NotReady(lambda: self._ready(id))
        return self._partitions[id]

    def read_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Document]:
        """A stream's items, newest first."""
        return map(json.loads, reversed(snapshot.unsaved.get(stream, [])))

    async def scan(self, id: PartitionId, stream: str, consume: Callable[[Iterator[Document]], T]) -> T:
        """What `consume` makes, in another thread, of the items that a stream has now, oldest first."""
        await self._ready(id)
        with self._open_stream(self._partitions[id].snapshot(), stream) as items:
            return await asyncio.to_thread(consume, items)

    async def rewrite(self, id: PartitionId, stream: str, edit: Edit) -> int:
        """Put a stream's items through `edit`, all or none, and count those changed or removed.

        `edit` runs in another thread, while the partition's other users wait.
        """
        await self._ready(id)
        editor = Editor(edit)
        await asyncio.shield(self._occupy([id], self._rewrite(self._partitions[id], stream, editor)))
        return editor.changed

    async def check(self) -> None:
        """Raise `StoreError` if a commit could not be made now."""

    async def owners(self, kind: Owners) -> list[str]:
        """Every user, or every table, for which something has been written."""
        return sorted(id.owner for id, each in self._partitions.items() if id.kind == kind and each.revision)

    @asynccontextmanager
    async def batch(self, ids: Sequence[PartitionId]) -> AsyncIterator[None]:
        """For work on very many partitions, some at a time: these are loaded together, and let go after."""
        absent = [id for id in ids if id not in self._partitions and id not in self._busy]
        await asyncio.shield(self._occupy(absent, self._bring_in(absent)))
        yield
        await self._release(absent)

    async def close(self) -> None:
        """Finish the commits in hand."""
        while self._busy:
            await asyncio.wait(set(self._busy.values()))

    @contextmanager
    def _open_stream(self, snapshot: Snapshot, stream: str) -> Iterator[Iterator[Document]]:
        yield map(json.loads, snapshot.unsaved.get(stream, []))

    async def _rewrite(self, partition: Partition, stream: str, editor: Editor) -> None:
        with self._open_stream(partition.snapshot(), stream) as items:
            kept = await asyncio.to_thread(lambda: [(stream, line) for line in editor.lines(items)])
        if editor.changed:
            partition.apply(Patch(partition.id, partition.revision + 1, [], kept, (stream,)))

    async def _load(self, ids: list[PartitionId]) -> list[Partition]:
        return [Partition.empty(id) for id in ids]

    async def _release(self, ids: list[PartitionId]) -> None:
        """Take partitions out of memory, if they can be loaded again."""

    async def _bring_in(self, ids: list[PartitionId]) -> None:
        self._partitions.update(zip(ids, await self._load(ids), strict=True))

    async def _persist(self, patches: list[Patch]) -> None:
        """Return once the patches would survive a crash, or raise having kept none of them."""

    async def _ready(self, id: PartitionId) -> None:
        while id in self._busy or id not in self._partitions:
            if id in self._busy:
                await asyncio.wait([self._busy[id]])
            else:
                await asyncio.shield(self._occupy([id], self._bring_in([id])))

    async def _land(self, patches: list[Patch]) -> None:
        await self._persist(patches)
        for patch in patches:
            self._partitions[patch.partition].apply(patch)

    def _occupy(self, ids: list[PartitionId], work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start work during which nobody else may use these partitions."""

        async def occupy() -> None:
            try:
                await work
            finally:
                for id in ids:
                    del self._busy[id]

        task = asyncio.create_task(occupy())
        self._busy.update(dict.fromkeys(ids, task))
        return task
