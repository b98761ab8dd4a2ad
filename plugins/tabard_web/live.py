"""The sockets that keep open pages up to date."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.websockets import WebSocket, WebSocketDisconnect

from tabard.engine import Engine, MembershipCheck
from tabard.game import Origin, UserId, accounts_of
from tabard.store import PartitionId, StoreError, Transaction
from tabard_web import site
from tabard_web.auth import Authenticator
from tabard_web.errors import Problem
from tabard_web.events import Reader
from tabard_web.rooms import Room, Rooms
from tabard_web.schemas import Subscription

MAX_PAGES_PER_USER = 20
MAX_PAGES = 2_000
MAX_WAIT_SECONDS = 20.0
"""How long a page has to send its token, or to take a frame."""
_POLL_SECONDS = 2.0
"""How often the store is read, for changes that no feed carries, such as an import."""
_POLLS_PER_HEARTBEAT = 10
_BATCH_SECONDS = 0.05
"""At a busy table, what happens within this long goes out together."""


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
        accounts = await self._engine.store.transact(partial(accounts_of, user=key.user))
        if (
            sum(self._pages[each] for each in accounts) >= MAX_PAGES_PER_USER
            or self._pages.total() >= MAX_PAGES
        ):
            raise Problem(429, "too_many_pages", limit=MAX_PAGES_PER_USER)
        self._pages[key.user] += 1
        news, leaving = asyncio.Event(), asyncio.create_task(socket.receive())
        leaving.add_done_callback(lambda _: news.set())
        try:
            async with self._rooms.enter(origin.chat.table, news) as room:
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
        seen, quiet_polls = self._rooms.number_of(first.after), 0
        while not gone():
            news.clear()
            if is_reset := 0 < seen < room.restored_at:
                seen = 0
            # Taken first, so that the reader's rights are newer than all that they are shown.
            events, check = room.after(seen), MembershipCheck(self._engine.ranks)
            origin, reader, state = await check.transact(partial(self._read_state, check, first.token))
            await self._auth.refuse_barred(origin)
            shown = list(filter(None, (event.seen_by(reader) for event in events)))
            seen, quiet_polls = events[-1].number if events else seen, quiet_polls + 1
            is_working = self._engine.slow_work.is_at(origin.chat.table)
            # An empty frame now and then tells the page that its connection still works.
            is_news = shown or is_reset or state != known or is_working != was_working
            if is_news or quiet_polls > _POLLS_PER_HEARTBEAT:
                flags = to_json({"changed": state != known, "working": is_working, "reset": is_reset})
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
        chat = bridge.chat if (bridge := table.members.bridge_of(key.user)) else origin.chat.table
        reader, revisions = Reader(table.viewer, table.may_administer, chat), view.revisions
        return origin, reader, (reader, revisions[table.partition], revisions[PartitionId("users", key.user)])
