"""Taking a recalled message out of a log."""

from collections.abc import Iterator
from itertools import islice

from tabard.actions import Happening, on
from tabard.actions.engine import Engine
from tabard.store import Document, PartitionId, Transaction
from tabard_log import exports
from tabard_log.shelf import Log, Shelf

_RECALLABLE_LINES = 5_000
_RECALLABLE_LOGS = 3


@on("recalled")
async def strike_out(engine: Engine, happening: Happening) -> None:
    table, ids = happening.origin.chat.table, set(happening.details["ids"])

    def numbers(items: Iterator[Document]) -> list[int]:
        # Only the newest of each id, since a QQ client may use one again.
        found = {item["id"]: item["number"] for item in [*islice(items, _RECALLABLE_LINES)][::-1]}
        return [found[id] for id in ids if id in found]

    def mark(transaction: Transaction) -> tuple[Log, bool] | None:
        shelf = Shelf(transaction, table)
        for log in shelf.all()[:_RECALLABLE_LOGS]:
            if found := transaction.search(shelf.partition, log.stream, numbers):
                for number in found:
                    shelf.recall(shelf.get(log.id) or log, number)
                return log, bool(shelf.open and shelf.open.id == log.id)
        return None

    if struck := await engine.store.transact(mark):
        log, is_open = struck
        await exports.discard(engine.settings, log)
        if not is_open:
            await purge(engine, table, log)


async def purge(engine: Engine, table: str, log: Log) -> None:
    """Take recalled lines out of the store. It means rewriting the log, so it waits until that has ended."""
    if recalls := await engine.store.transact(lambda transaction: Shelf(transaction, table).recalls(log)):
        await engine.store.rewrite(
            PartitionId("tables", table), log.stream, lambda item: None if item["number"] in recalls else item
        )
