"""Keeps open pages up to date: each table's backlog of talk and replies, and the sockets that send it."""

import asyncio
import secrets
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count, filterfalse, takewhile
from typing import NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache
from pydantic import ValidationError
from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabard.actions import Happening, Message, Refusal, Reply, registry, spoken
from tabard.dice import DiceError
from tabard.engine import Engine, MembershipCheck
from tabard.game import NARRATOR, TABLE, Audience, Origin, UserId, Viewer
from tabard.store import JsonObject, PartitionId, StoreError, Transaction
from tabard.text import clip
from tabard_web import site
from tabard_web.auth import Authenticator
from tabard_web.dice_display import drawn
from tabard_web.errors import Problem
from tabard_web.keys import DOOR
from tabard_web.schemas import Subscription, shown_part

MAX_EVENTS = 300
MAX_BACKLOG_BYTES = 300_000
_MAX_EMPTY_ROOMS = 100
_MAX_TALK_CHARS = 4_000
_MAX_ROLLS = 30

MAX_PAGES_PER_USER = 20
MAX_PAGES = 2_000
MAX_WAIT_SECONDS = 20.0
"""How long a page has to send its token, or to take a frame."""
_POLL_SECONDS = 2.0
"""How often the store is read, for changes that no feed carries, such as an import."""
_POLLS_PER_HEARTBEAT = 10
_BATCH_SECONDS = 0.05
"""At a busy table, what happens within this long goes out together."""


class Piece(NamedTuple):
    """One encoded part or roll, and who may see it."""

    audience: Audience
    json: bytes


class Reader(NamedTuple):
    """The rights of whoever is at a page."""

    viewer: Viewer
    may_administer: bool


class Event(NamedTuple):
    """One message or reply. It is encoded once, in pieces, so that a page costs only a filter and a join."""

    parts: Sequence[Piece]
    user: UserId = ""
    source: str = ""
    """The id of its message or reply."""
    rolls: Sequence[Piece] = ()
    keepers: tuple[UserId, ...] = ()
    """Those for whom its keepers' parts were meant."""
    number: int = 0
    head: bytes = b""
    """The JSON object of the fields that everyone sees. A room fills in this and the number."""

    @property
    def size(self) -> int:
        """The encoded length in bytes."""
        return len(self.head) + sum(len(piece.json) for piece in (*self.parts, *self.rolls))

    def seen_by(self, reader: Reader) -> bytes | None:
        """Return the event's JSON with only what a reader may see, or None if that is nothing."""
        viewer = reader.viewer
        # Becoming the keeper must not open what earlier keepers were told.
        if not (reader.may_administer or viewer.user in self.keepers):
            viewer = Viewer(viewer.user)
        if not (parts := viewer.filter(self.parts)):
            return None
        shown = (b",".join(piece.json for piece in each) for each in (parts, viewer.filter(self.rolls)))
        return b'%s,"parts":[%s],"rolls":[%s]}' % (self.head[:-1], *shown)


class Room:
    """One table's backlog. All its pages read it at their own pace, so nothing is queued for any of them."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(4)
        """Tells this room's numbers from those of one before a restart."""
        self.pages: set[asyncio.Event] = set()
        self._events: deque[Event] = deque()
        self._numbers = count(1)
        self._size = 0

    def after(self, number: int) -> list[Event]:
        """Return the events that came after a numbered one, oldest first."""
        return list(takewhile(lambda event: event.number > number, reversed(self._events)))[::-1]

    def id_of(self, source: str) -> str | None:
        """Return the id of the event for a message or a reply, if it is in the backlog."""
        return next((f"{self.name}-{e.number}" for e in reversed(self._events) if e.source == source), None)

    def withdraw(self, is_withdrawn: Callable[[Event], bool]) -> None:
        """Take events out of the backlog, and off the pages that have them."""
        if ids := [f"{self.name}-{event.number}" for event in self._events if is_withdrawn(event)]:
            self._events = deque(filterfalse(is_withdrawn, self._events))
            self._size = sum(event.size for event in self._events)
            self.add({"kind": "recall", "ids": ids}, Event([Piece(TABLE, b"")]))

    def add(self, head: JsonObject, event: Event) -> None:
        """Add an event, drop the oldest beyond the limits, and wake the pages."""
        id = f"{self.name}-{(number := next(self._numbers))}"
        self._events.append(event := event._replace(number=number, head=to_json({"id": id, **head})))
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

    def open(self, table: str) -> Room:
        """Return a table's room. After a restart, a page's lines may come before any socket is back."""
        room = self._rooms[table] = self._rooms.get(table) or Room()
        if not room.pages:
            self._kept[table] = room
        return room

    @contextmanager
    def enter(self, table: str, page: asyncio.Event) -> Iterator[Room]:
        """Keep a table's room open for a page. The event `page` is set whenever there is something new."""
        (room := self.open(table)).pages.add(page)
        self._kept.pop(table, None)
        try:
            yield room
        finally:
            room.pages.remove(page)
            self.open(table)

    def id_of(self, reply: Reply) -> str | None:
        """Return the id under which pages have just been sent a reply, if they have."""
        room = self._rooms.get(reply.origin.chat.table)
        return room.id_of(reply.id) if room else None

    def wake(self, table: str) -> None:
        """Have a table's pages look for news."""
        if room := self._rooms.get(table):
            room.wake()

    async def recall(self, engine: Engine, recall: Happening) -> None:
        """Withdraw the messages that were recalled in a chat."""
        if room := self._rooms.get(recall.origin.chat.table):
            room.withdraw(lambda event: bool(event.source) and event.source in recall.details["ids"])

    async def forget(self, engine: Engine, forgetting: Happening) -> None:
        """Withdraw everything of a user who has asked to be forgotten."""
        for room in self._rooms.values():
            room.withdraw(lambda event: event.user == forgetting.origin.speaker.user)

    def record(self, event: Message | Reply) -> None:
        """Add a message or a reply from the engine's feed to its table's room, if it has one."""
        origin = event.origin
        if (room := self._rooms.get(origin.chat.table)) is None:
            return
        who = {"user": origin.speaker.user, "name": origin.speaker.name, "door": origin.door}
        head = {"at": self._engine.clock(), **who}
        if isinstance(event, Message):
            if origin.door == DOOR and not self._is_aloud(event):
                return
            text = clip(event.text, _MAX_TALK_CHARS).encode(errors="replace").decode()
            said = to_json({"audience": TABLE, "text": [(text, "plain")]})
            parts = [Piece(TABLE, said)] if text.strip() else []
            room.add({"kind": "talk", **head}, Event(parts, origin.speaker.user, event.id))
        # A refusal can repeat what was typed, and some doors show it to the speaker alone.
        elif event.parts and (event.ok or origin.speaker.user == NARRATOR):
            parts = [Piece(p.audience, to_json(shown_part(p, with_files=False))) for p in event.parts]
            rolls = [
                Piece(r.audience, to_json({"expression": r.expression, "total": r.total, "dice": drawn(r)}))
                for r in event.rolls[:_MAX_ROLLS]
            ]
            keepers = (*event.keepers, origin.speaker.user) if event.speaker.is_keeper else event.keepers
            room.add({"kind": "reply", **head}, Event(parts, origin.speaker.user, event.id, rolls, keepers))

    def _is_aloud(self, message: Message) -> bool:
        """Whether to show a line from a page. Most commands are not shown, since one may ask for a secret."""
        if not (typed := registry.recognise(message)):
            return True

        def words(transaction: Transaction) -> str:
            return spoken(typed.parse(self._engine.view(transaction, message.origin).system.name))

        with suppress(Refusal, DiceError, StoreError):
            return bool(self._engine.store.glance(words))
        return False


class LiveSockets:
    """Serves the sockets of all open pages. They only send, since a page reads and acts over HTTP."""

    def __init__(self, engine: Engine, auth: Authenticator, rooms: Rooms) -> None:
        self._engine = engine
        self._auth = auth
        self._rooms = rooms
        self._pages: Counter[UserId] = Counter()

    async def serve(self, socket: WebSocket) -> None:
        """Serve one socket until it closes. A failure closes it with 4000 plus an HTTP status."""
        if not site.is_ours(socket, self._engine.settings):
            await socket.close()
            return
        await socket.accept()
        # A `RuntimeError` is what a socket raises once its other end has closed it.
        with suppress(WebSocketDisconnect, TimeoutError, RuntimeError):
            try:
                await self._subscribe(socket)
                return
            except Problem as problem:
                status, reason = problem.status, problem.code
            except TimeoutError:
                status, reason = 408, "too_slow"
            except StoreError:
                status, reason = 503, "store"
            async with asyncio.timeout(MAX_WAIT_SECONDS):
                await socket.close(4000 + status, reason)

    async def _subscribe(self, socket: WebSocket) -> None:
        async with asyncio.timeout(MAX_WAIT_SECONDS):
            first = await socket.receive()
        try:
            subscription = Subscription.model_validate_json(first.get("text") or "")
        except ValidationError:
            raise Problem(401, "no_access") from None
        check = MembershipCheck(self._engine.ranks)
        key, origin, _ = await check.transact(partial(self._auth.identify, check, subscription.token))
        if self._pages[key.user] >= MAX_PAGES_PER_USER or self._pages.total() >= MAX_PAGES:
            raise Problem(429, "too_many_pages", limit=MAX_PAGES_PER_USER)
        self._pages[key.user] += 1
        news, leaving = asyncio.Event(), asyncio.create_task(socket.receive())
        leaving.add_done_callback(lambda _: news.set())
        try:
            with self._rooms.enter(origin.chat.table, news) as room:
                await self._send_events(socket, subscription, room, news, leaving.done)
        finally:
            leaving.cancel()
            self._pages -= Counter([key.user])

    async def _send_events(
        self,
        socket: WebSocket,
        first: Subscription,
        room: Room,
        news: asyncio.Event,
        gone: Callable[[], bool],
    ) -> None:
        """Send a page what it may see, whenever `news` is set, until it has gone."""
        known: object = None
        was_working = False
        name, _, number = first.after.partition("-")
        seen, quiet_polls = int(number) if name == room.name else 0, 0
        while not gone():
            news.clear()
            # Taken first, so that the reader's rights are newer than all that they are shown.
            events, check = room.after(seen), MembershipCheck(self._engine.ranks)
            origin, reader, state = await check.transact(partial(self._read_state, check, first.token))
            await self._auth.refuse_barred(origin)
            shown = list(filter(None, (event.seen_by(reader) for event in events)))
            seen, quiet_polls = events[-1].number if events else seen, quiet_polls + 1
            is_working = self._engine.slow_work.is_at(origin.chat.table)
            # An empty frame now and then tells the page that its connection still works.
            if shown or state != known or is_working != was_working or quiet_polls > _POLLS_PER_HEARTBEAT:
                flags = to_json({"changed": state != known, "working": is_working})
                frame = b'%s,"events":[%s]}' % (flags[:-1], b",".join(shown))
                del events, shown  # A stalled page is not to keep the backlog's old events alive.
                async with asyncio.timeout(MAX_WAIT_SECONDS):
                    await socket.send_text(frame.decode())
                known, was_working, quiet_polls = state, is_working, 0
                await asyncio.sleep(_BATCH_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await news.wait()

    def _read_state(
        self, check: MembershipCheck, token: str, view: Transaction
    ) -> tuple[Origin, Reader, object]:
        """Return who is at the page, and a value that changes whenever what they can read may have."""
        key, origin, _ = self._auth.identify(check, token, view)
        table = self._engine.view(view, origin)
        reader, revisions = Reader(table.viewer, table.may_administer), view.revisions
        return origin, reader, (reader, revisions[table.partition], revisions[PartitionId("users", key.user)])
