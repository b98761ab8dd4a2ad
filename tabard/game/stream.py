"""Something a campaign only adds to, such as its ledger, however long that grows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from tabard.store import Document, PartitionId, Tag, Transaction

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Stream:
    transaction: Transaction
    partition: PartitionId
    name: str
    campaign: str

    def append(self, item: Document) -> None:
        self.transaction.append(self.partition, self.name, {**item, "campaign": self.campaign})

    def search(self, pick: Callable[[Iterator[Document]], T], wanted: Callable[[Tag], bool] = bool) -> T:
        """What `pick` makes of the committed items, newest first. It runs in another thread.

        If the stream has an index, whose tags each start with a campaign's id, items may be left out
        when none of their tags, less that id, is `wanted`.
        """
        return self.transaction.search(
            self.partition,
            self.name,
            lambda items: pick(item for item in items if item["campaign"] == self.campaign),
            lambda tag: tag[0] == self.campaign and wanted(tag[1:]),
        )

    def latest(self, count: int) -> list[Document]:
        return self.search(lambda items: list(islice(items, count)))
