"""Each table's backlog of talk and replies, which its open pages follow."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import filterfalse, takewhile
from weakref import WeakValueDictionary

from cachetools import LRUCache

from tabard.actions import Happening, Message, Refusal, Reply, on, registry, spoken
from tabard.dice import DiceError
from tabard.engine import Engine
from tabard.game import NARRATOR, Origin
from tabard.store import StoreError, Transaction
from tabard_web.events import MAX_BACKLOG_BYTES, MAX_EVENTS, Event, recall_event, reply_event, talk_event
from tabard_web.keys import DOOR
from tabard_web.stored_backlog import StoredBacklogs

_MAX_EMPTY_ROOMS = 100


class Room:
    """One table's backlog. All its pages read it at their own pace, so nothing is queued for any of them."""

    def __init__(self) -> None:
        self.pages: set[asyncio.Event] = set()
        self.restored_at = 0
        """The number of the first event since a restore. A page that has not had it must start afresh."""
        self._events: deque[Event] = deque()
        self._size = 0

    def after(self, number: int) -> list[Event]:
        """Return the events that came after a numbered one, oldest first."""
        return list(takewhile(lambda event: event.number > number, reversed(self._events)))[::-1]

    def id_of(self, source: str) -> str | None:
        """Return the id of the event for a message or a reply, if it is in the backlog."""
        return next((str(event.number) for event in reversed(self._events) if source in event.sources), None)

    def fill(self, events: Iterable[Event]) -> None:
        """Replace the backlog."""
        self._events = deque(events)
        self._size = sum(event.size for event in self._events)

    def add(self, event: Event) -> None:
        """Add an event, drop the oldest beyond the limits, and wake the pages."""
        self._events.append(event)
        self._size += event.size
        while len(self._events) > MAX_EVENTS or (self._size > MAX_BACKLOG_BYTES and len(self._events) > 1):
            self._size -= self._events.popleft().size
        self.wake()

    def wake(self) -> None:
        """Have every page look for news."""
        for page in self.pages:
            page.set()


class Rooms:
    """The rooms of all tables. The latest that have no page open are kept too, for a page that comes back."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._rooms: WeakValueDictionary[str, Room] = WeakValueDictionary()
        self._kept: LRUCache[str, Room] = LRUCache(_MAX_EMPTY_ROOMS)
        self._stored = StoredBacklogs(engine)
        self._last_number = 0

    async def start(self) -> None:
        """Begin to follow the engine."""
        await self._stored.start()
        self._engine.feed.subscribe(self._record)
        self._engine.slow_work.watch(self._wake)
        on("sent")(self._note_sent)
        on("recalled")(self._recall)
        on("forgetting")(lambda engine, happening: self.flush())
        on("forgotten")(self._forget)
        on("restored")(self._reload)

    async def flush(self) -> None:
        """Store now what would be stored soon."""
        await self._stored.flush()

    async def open(self, table: str) -> Room:
        """Return a table's room, which starts with the stored backlog."""
        self._stored.note_visit(table)
        if (room := self._rooms.get(table)) is None:
            events = await self._read(table)
            if (room := self._rooms.get(table)) is None:  # Another page may have opened it meanwhile.
                room = self._rooms[table] = Room()
                room.fill(events)
        if not room.pages:
            self._kept[table] = room
        return room

    @asynccontextmanager
    async def enter(self, table: str, page: asyncio.Event) -> AsyncIterator[Room]:
        """Keep a table's room open for a page. The event `page` is set whenever there is something new."""
        (room := await self.open(table)).pages.add(page)
        self._kept.pop(table, None)
        try:
            yield room
        finally:
            room.pages.remove(page)
            if not room.pages:
                self._kept[table] = room

    def number_of(self, id: str) -> int:
        """Return the number of the event with an id, or 0 for what is no id."""
        return min(int(id), self._next_number()) if id.isdecimal() else 0

    def id_of(self, reply: Reply) -> str | None:
        """Return the id under which pages have just been sent a reply, if they have."""
        room = self._rooms.get(reply.origin.chat.table)
        return room.id_of(reply.id) if room else None

    def _next_number(self) -> int:
        # Taken from the clock, since pages have had numbers that were never stored.
        self._last_number = max(self._last_number + 1, time.time_ns() // 1000)
        return self._last_number

    async def _read(self, table: str) -> list[Event]:
        events = sorted(await self._stored.read(table), key=lambda event: event.number)
        if events:  # The clock may have been set back.
            self._last_number = max(self._last_number, events[-1].number)
        return events

    def _wake(self, table: str) -> None:
        if room := self._rooms.get(table):
            room.wake()

    def _record(self, heard: Message | Reply) -> None:
        """Add a message or a reply from the engine's feed to its table's backlog, if it has one."""
        table, is_from_page = heard.origin.chat.table, heard.origin.door == DOOR
        if (room := self._rooms.get(table)) is None and table not in self._stored:
            return
        if isinstance(heard, Message):
            if is_from_page and not self._is_aloud(heard):
                return
            only_for = "" if is_from_page else self._kept_to(heard.origin)
            event = talk_event(self._next_number(), self._engine.clock(), heard, only_for)
        # A refusal can repeat what was typed, and some doors show it to the speaker alone.
        elif heard.parts and (heard.ok or heard.origin.speaker.user == NARRATOR):
            event = reply_event(self._next_number(), self._engine.clock(), heard)
            self._engine.feed.recorded_ids[heard.id] = None  # So that doors say which messages carry it.
        else:
            return
        if room:
            room.add(event)
        if is_from_page or isinstance(heard, Reply):  # What a group types is stored only in a log.
            self._stored.add(table, event)

    def _kept_to(self, origin: Origin) -> str:
        """Return the chat whose players alone are shown a line from a group, or nothing if everyone is."""
        chat = origin.chat
        bridges = self._engine.store.glance(lambda view: self._engine.view(view, origin).links.bridges)
        if bridges and chat.id in bridges.talking:
            return ""
        return chat.linked_from if chat.is_bridged and chat.linked_from else chat.table

    def _is_aloud(self, message: Message) -> bool:
        """Whether to show a line from a page. Most commands are not shown, since one may ask for a secret."""
        if not (typed := registry.recognise(message)):
            return True

        def words(transaction: Transaction) -> str:
            return spoken(typed.parse(self._engine.view(transaction, message.origin).system.name))

        with suppress(Refusal, DiceError, StoreError):
            return bool(self._engine.store.glance(words))
        return False

    def _withdraw(self, table: str, is_withdrawn: Callable[[Event], bool]) -> None:
        """Take events out of a table's room, and off the pages that have them."""
        if (room := self._rooms.get(table)) and (withdrawn := list(filter(is_withdrawn, room.after(0)))):
            room.fill(filterfalse(is_withdrawn, room.after(0)))
            room.add(recall := recall_event(self._next_number(), withdrawn))
            self._stored.add(table, recall)

    async def _note_sent(self, engine: Engine, sent: Happening) -> None:
        self._stored.note_sent(sent.origin.chat.table, sent.details["reply"], sent.details["id"])

    async def _recall(self, engine: Engine, recall: Happening) -> None:
        table, ids = recall.origin.chat.table, set(recall.details["ids"])
        self._stored.recall(table, ids)
        self._withdraw(table, lambda event: not ids.isdisjoint(event.sources))

    async def _forget(self, engine: Engine, forgotten: Happening) -> None:
        user = forgotten.origin.speaker.user
        self._stored.forget(user)
        self._withdraw(forgotten.details["private_table"], lambda event: True)
        for table in list(self._rooms):
            self._withdraw(table, lambda event: event.user == user)

    async def _reload(self, engine: Engine, restored: Happening) -> None:
        """Give every room the backlog of a store that has been restored."""
        await self._stored.start()
        for table, room in list(self._rooms.items()):
            self._stored.note_visit(table)
            room.fill(await self._read(table))
            room.restored_at = self._next_number()
            room.add(recall_event(room.restored_at, []))
