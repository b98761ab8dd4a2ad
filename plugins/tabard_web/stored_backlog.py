"""The part of each table's backlog that outlasts a restart. It is written in batches, after the replies.

A table's is in a partition apart, so that no call waits for its writes and no export holds its private parts.
"""

import asyncio
import logging
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from tabard import background
from tabard.engine import Engine
from tabard.game import UserId
from tabard.store import Address, JsonObject, PartitionId, StoreError, Transaction
from tabard_web.events import MAX_BACKLOG_BYTES, MAX_EVENTS, Event, Piece
from tabard_web.keys import DAY, LIFETIMES, Kind

log = logging.getLogger(__name__)

_OWNER_PREFIX = "bot:page:"
_EVENTS = "web_events"
_WRITE_SECONDS = 1.0
_RETRY_SECONDS = 30.0
_MAX_UNUSED_DAYS = LIFETIMES[Kind.TOKEN] // DAY
# A token or a link that someone has pasted into the chat. JSON's escapes are matched so that they stay whole.
_SECRET = re.compile(rb"(?P<escape>\\u.{4}|\\.)|[0-9a-f]{40}[g-z][a-z2-7]{4,}|(?<=#)[\w-]{22,}")

_Documents: TypeAlias = dict[str, JsonObject]
"""A table's stored events by number, oldest first."""
_Edit: TypeAlias = Callable[[JsonObject], JsonObject | None]


@dataclass
class _Batch:
    """What has yet to be written for one table."""

    events: deque[Event] = field(default_factory=partial(deque, maxlen=MAX_EVENTS))
    edits: deque[_Edit] = field(default_factory=partial(deque, maxlen=10 * MAX_EVENTS))

    def applied_to(self, stored: _Documents) -> _Documents:
        """Return the documents with this batch's changes, less the oldest beyond the limits."""
        documents = stored | {str(event.number): _as_document(event) for event in self.events}
        for edit in self.edits:
            documents = {key: kept for key, each in documents.items() if (kept := edit(each))}
        latest: list[str] = []
        size = 0
        for key in list(documents)[: -MAX_EVENTS - 1 : -1]:
            if (size := size + documents[key]["size"]) > MAX_BACKLOG_BYTES and latest:
                break
            latest.append(key)
        return {key: documents[key] for key in reversed(latest)}


class StoredBacklogs:
    """Stores the backlogs of the tables that use the page. `table in backlogs` says whether one does."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._visit_days: dict[str, int] = {}
        """The day of each such table's last visit, or 0 if only the store has it."""
        self._batches: dict[str, _Batch] = {}
        self._writing: set[str] = set()

    def __contains__(self, table: str) -> bool:
        return table in self._visit_days

    async def start(self) -> None:
        """Learn from the store which tables use the page, and drop whatever has not been written."""
        self._batches.clear()
        owners = await self._engine.store.owners("users")
        self._visit_days = {o.removeprefix(_OWNER_PREFIX): 0 for o in owners if o.startswith(_OWNER_PREFIX)}

    def note_visit(self, table: str) -> None:
        """Store a table's backlog for as long as a token lasts from now."""
        if self._visit_days.get(table) != self._today:
            self._visit_days[table] = self._today
            self._batch(table)

    def add(self, table: str, event: Event) -> None:
        """Store an event soon, without what is off the record."""
        if table in self and (parts := [part for part in event.parts if not part.is_off_record]):
            self._batch(table).events.append(event._replace(parts=parts))

    def note_sent(self, table: str, reply: str, message: str) -> None:
        """Store the id of a message that carried a reply, since a recall after a restart gives only that."""
        self._edit(
            table, lambda e: {**e, "sources": [*e["sources"], message]} if reply in e["sources"] else e
        )

    def recall(self, table: str, ids: Collection[str]) -> None:
        """Delete the events that a recall names."""
        self._edit(table, lambda event: None if any(id in ids for id in event["sources"]) else event)

    def forget(self, user: UserId) -> None:
        """Drop a user's unwritten events. `/forget me` finds the stored ones by their `user`."""
        for batch in self._batches.values():
            batch.events = deque((event for event in batch.events if event.user != user), MAX_EVENTS)

    async def read(self, table: str) -> list[Event]:
        """Return a table's events, unwritten ones included. If the store fails, those are all."""
        async with self._engine.queues.turn(_partition(table).owner):
            try:
                stored = await self._engine.store.transact(partial(_stored, table))
            except StoreError as error:
                log.error("%s", error)
                stored = {}
        documents = self._batches.get(table, _Batch()).applied_to(stored)
        return [_as_event(int(key), document) for key, document in documents.items()]

    async def flush(self) -> None:
        """Write every batch now."""
        await asyncio.gather(*map(self._write, self._writing))

    @property
    def _today(self) -> int:
        return int(self._engine.clock() // DAY)

    def _edit(self, table: str, edit: _Edit) -> None:
        if table in self:
            self._batch(table).edits.append(edit)

    def _batch(self, table: str) -> _Batch:
        """Return a table's next batch, which will soon be written."""
        if table not in self._batches:
            self._batches[table] = _Batch()
        if table not in self._writing:
            self._writing.add(table)
            background.start(self._keep_writing(table))
        return self._batches[table]

    async def _keep_writing(self, table: str) -> None:
        try:
            while table in self._batches:
                await asyncio.sleep(_WRITE_SECONDS)
                if not await self._write(table):
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._writing.remove(table)

    async def _write(self, table: str) -> bool:
        """Write a table's batch, or keep it for another try and return False."""
        async with self._engine.queues.turn(_partition(table).owner):
            if (batch := self._batches.pop(table, None)) is None:
                return True
            try:
                is_used = await self._engine.store.transact(partial(self._store, table, batch))
            except StoreError as error:
                log.error("%s", error)
                newer, self._batches[table] = self._batches.get(table, _Batch()), batch
                batch.events += newer.events
                batch.edits += newer.edits
                return False
            if not is_used and table not in self._batches:
                self._visit_days.pop(table, None)
            return True

    def _store(self, table: str, batch: _Batch, transaction: Transaction) -> bool:
        """Apply a batch, or delete the backlog and return False if the table no longer uses the page."""
        visit = Address(_partition(table), "web_visit", "last")
        stored_day = (transaction.get(visit) or {}).get("day", 0)
        day = max(stored_day, self._visit_days.get(table, 0))
        is_used = self._today - day <= _MAX_UNUSED_DAYS
        if day != stored_day:
            transaction.put(visit, {"day": day})
        before = _stored(table, transaction)
        after = batch.applied_to(before) if is_used else {}
        for key in before | after:
            if after.get(key) is not before.get(key):
                transaction.put(Address(visit.partition, _EVENTS, key), after.get(key))
        return is_used


def _partition(table: str) -> PartitionId:
    return PartitionId("users", _OWNER_PREFIX + table)


def _stored(table: str, transaction: Transaction) -> _Documents:
    addresses = transaction.addresses(_partition(table), _EVENTS)
    return {address.key: transaction.get(address) or {} for address in addresses}


def _as_document(event: Event) -> JsonObject:
    def pieces(some: Sequence[Piece]) -> list[JsonObject]:
        # Under these two names, `/forget me` finds a part that was for the user alone.
        return [{"user": each.audience, "text": _without_secrets(each.json)} for each in some]

    return {
        "user": event.user,
        "head": event.head.decode(),
        "parts": pieces(event.parts),
        "rolls": pieces(event.rolls),
        "keepers": list(event.keepers),
        "sources": list(event.sources),
        "size": event.size,
    }


def _without_secrets(json: bytes) -> str:
    return _SECRET.sub(lambda found: found["escape"] or b"***", json).decode()


def _as_event(number: int, document: JsonObject) -> Event:
    def pieces(stored: Iterable[JsonObject]) -> list[Piece]:
        return [Piece(each["user"], each["text"].encode()) for each in stored]

    head, parts, rolls = document["head"].encode(), pieces(document["parts"]), pieces(document["rolls"])
    return Event(number, head, parts, document["user"], document["sources"], rolls, document["keepers"])
