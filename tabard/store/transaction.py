"""A private view of the store, whose writes are committed together or not at all."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar

from pydantic_core import to_json

from tabard.store.index import Wanted
from tabard.store.model import Address, JsonObject, PartitionId, Patch
from tabard.store.partition import Partition, StreamView, growth

T = TypeVar("T")

Pick: TypeAlias = Callable[[Iterator[JsonObject]], T]
"""A function that is given a stream's items, and returns what is wanted of them."""

_WAITS_BEFORE_READING_AHEAD = 3


class NotReady(BaseException):
    """Interrupts synchronous work that needs the disk. It is run again once `wait` is over.

    It is no `Exception`, so that the work cannot catch it by accident.
    """

    def __init__(self, wait: Callable[[], Awaitable[object]]) -> None:
        self.wait = wait


class Partitions(Protocol):
    """What a transaction needs of its store."""

    def partition(self, id: PartitionId, reader: "Transaction") -> Partition: ...

    async def read_ahead(self, ids: list[PartitionId], reader: "Transaction") -> list[Partition]: ...

    def search(self, view: StreamView, pick: Pick[T], wanted: Wanted | None) -> T: ...


class Transaction:
    """Reads and writes that are committed together. Get one from `Store.transact`.

    It holds no lock. It records the revisions that it read, and the store checks them when it commits.
    """

    def __init__(self, store: Partitions) -> None:
        self._store = store
        self.revisions: dict[PartitionId, int] = {}
        self._kept_in_memory: list[Partition] = []
        self._read: dict[Address, JsonObject | None] = {}
        self._written: dict[Address, JsonObject | None] = {}
        self._growth: dict[Address, tuple[JsonObject | None, int]] = {}
        # An item of None empties its stream.
        self._appended: list[tuple[PartitionId, str, bytes | None]] = []
        self._searches: list[Any] = []
        self._next_search = 0
        self._waits_for_users = 0
        self.likely_users: Callable[[Transaction], Iterable[str]] = lambda transaction: ()
        """Whom work that needs many users is likely to need, in the order in which to load them."""

    async def run(self, work: Callable[[], T]) -> T:
        """Run synchronous work, starting it over whenever it has to wait. If it fails, its writes go."""
        written, appended = self._written, self._appended
        self._searches = []
        while True:
            self._written, self._appended, self._next_search = dict(written), list(appended), 0
            try:
                return work()
            except BaseException as interruption:
                self._written, self._appended = written, appended
                if not isinstance(interruption, NotReady):
                    raise
                wait = interruption.wait
            await wait()

    def savepoint(self) -> Callable[[], None]:
        """Return the function that takes back whatever is written from now on."""
        written, appended = dict(self._written), list(self._appended)

        def rewind() -> None:
            self._written, self._appended = written, appended

        return rewind

    def get(self, address: Address) -> JsonObject | None:
        """Return the document at an address, or None. It is shared, so it must not be changed in place."""
        if self._written and address in self._written:
            return self._written[address]
        if address in self._read:
            return self._read[address]
        document = self._read[address] = self._open(address.partition).get(address.collection, address.key)
        return document

    def put(self, address: Address, document: JsonObject | None) -> None:
        """Replace a document, or with None delete it."""
        self.get(address)
        self._written[address] = document

    def addresses(self, partition: PartitionId, collection: str | None = None) -> list[Address]:
        """Return the addresses of a partition's documents, uncommitted ones included, oldest first."""
        stored = (Address(partition, *each) for each in self._open(partition).keys())  # noqa: SIM118
        return [
            address
            for address in dict.fromkeys([*stored, *self._written])
            if address.partition == partition
            and collection in (None, address.collection)
            and self._written.get(address, True) is not None
        ]

    def streams(self, partition: PartitionId) -> list[str]:
        """Return the names of a partition's committed streams."""
        return self._open(partition).streams()

    def append(self, partition: PartitionId, stream: str, item: JsonObject) -> None:
        """Add an item to the end of a stream."""
        if partition not in self.revisions:
            self._open(partition)
        self._appended.append((partition, stream, to_json(item)))

    def clear(self, partition: PartitionId, stream: str) -> None:
        """Empty a stream, of this transaction's items too. Those appended afterwards stay."""
        self._open(partition)
        self._appended = [each for each in self._appended if each[:2] != (partition, stream)]
        self._appended.append((partition, stream, None))

    def search(self, partition: PartitionId, stream: str, pick: Pick[T], wanted: Wanted | None = None) -> T:
        """Return what `pick` makes of a stream's committed items, newest first.

        A stream may be years long, so `pick` runs in another thread and must not use the transaction. If the
        stream has an index, items with no `wanted` tag may be left out.
        """
        return self.search_each(partition, [stream], pick, wanted)[0]

    def search_each(
        self, partition: PartitionId, streams: Sequence[str], pick: Pick[T], wanted: Wanted | None = None
    ) -> list[T]:
        """Do a `search` of several streams, interrupting the work only once."""
        if self._next_search == len(self._searches):
            views = list(map(self._open(partition).stream, streams))

            async def search() -> None:
                each = (self._store.search(view, pick, wanted) for view in views)
                self._searches.append(await asyncio.to_thread(lambda: [*each]))

            raise NotReady(search)
        found: list[T] = self._searches[self._next_search]
        self._next_search += 1
        return found

    def collection_sizes(self, partition: PartitionId) -> Mapping[str, int]:
        """Return the `size_of` a partition's committed documents, summed by collection."""
        return self._open(partition).collection_sizes()

    def stream_sizes(self, partition: PartitionId) -> dict[str, int]:
        """Return the committed bytes of each of a partition's streams."""
        opened = self._open(partition)
        return {name: opened.stream_size(name) for name in opened.streams()}

    def document_growth(self) -> dict[Address, int]:
        """Return by how much this transaction changes the `size_of` each document that it writes."""
        return {address: self.growth_at(address) for address in self._written}

    def growth_at(self, address: Address) -> int:
        """Return by how much one document grows. It is measured once, for the quota and the commit."""
        document, known = self._written[address], self._growth.get(address)
        if known is None or known[0] is not document:
            known = self._growth[address] = document, growth(self._read[address], document)
        return known[1]

    def stream_growth(self, partition: PartitionId) -> Mapping[str, int]:
        """Return by how many bytes this transaction changes each of a partition's streams."""
        grown = Counter[str]()
        for id, stream, item in self._appended:
            if id == partition:
                grown[stream] += -self._open(id).stream_size(stream) if item is None else len(item) + 1
        return grown

    def is_new(self, address: Address) -> bool:
        """Whether this transaction writes a document where there was none."""
        return self._written.get(address) is not None and self._read.get(address) is None

    @property
    def has_writes(self) -> bool:
        """Whether there is anything to commit."""
        return bool(self._written or self._appended)

    def patches(self) -> list[Patch]:
        """Return what a commit would do to each partition."""
        patches: dict[PartitionId, Patch] = {}

        def patch(id: PartitionId) -> Patch:
            return patches.setdefault(id, Patch(id, self.revisions[id] + 1, [], []))

        for address, document in self._written.items():
            patch(address.partition).documents.append((address.collection, address.key, document))
        for partition, stream, item in self._appended:
            if item is None:
                patches[partition] = patch(partition)._replace(cleared=(*patch(partition).cleared, stream))
            else:
                patch(partition).appended.append((stream, item))
        return list(patches.values())

    def free_memory(self) -> None:
        """Free what was searched and replaced, once committed.

        The transaction may wait long to be collected.
        """
        self._appended.clear()
        self._searches.clear()
        self._growth.clear()
        for address in self._written:
            self._read.pop(address, None)

    def _open(self, id: PartitionId) -> Partition:
        try:
            partition = self._store.partition(id, self)
        except NotReady as interruption:
            self._waits_for_users += id.kind == "users"
            if id.kind == "users" and self._waits_for_users > _WAITS_BEFORE_READING_AHEAD:
                raise NotReady(partial(self._read_ahead, self._next_users(), interruption)) from None
            raise
        if id not in self.revisions:
            self.revisions[id] = partition.revision
            self._kept_in_memory.append(partition)
        return partition

    def _next_users(self) -> list[PartitionId]:
        """Return the users to load now: eight times as many at each wait, so that work seldom restarts."""
        known = {partition.id for partition in self._kept_in_memory}
        ids = (PartitionId("users", user) for user in self.likely_users(self))
        count = 8 ** (self._waits_for_users - _WAITS_BEFORE_READING_AHEAD)
        return [id for id in ids if id not in known][:count]

    async def _read_ahead(self, ids: list[PartitionId], interruption: NotReady) -> None:
        self._kept_in_memory += await self._store.read_ahead(ids, self)
        await interruption.wait()
