"""Something a campaign only adds to, such as its ledger. It is never rewritten, however long it grows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from tabard.store import Document, PartitionId, Transaction

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Stream:
    transaction: Transaction
    partition: PartitionId
    name: str
    campaign: str

    def append(self, item: Document) -> None:
        self.transaction.append(self.partition, self.name, {**item, "campaign": self.campaign})

    def search(self, pick: Callable[[Iterator[Document]], T]) -> T:
        """What `pick` makes of the committed items, newest first. It runs in another thread."""
        return self.transaction.search(
            self.partition, self.name, lambda items: pick(i for i in items if i["campaign"] == self.campaign)
        )

    def latest(self, count: int) -> list[Document]:
        return self.search(lambda items: list(islice(items, count)))
