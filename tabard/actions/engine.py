"""The engine: what a door hands a message or a call to, and gets a reply from."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

from tabard.actions.action import Call
from tabard.actions.context import Context
from tabard.actions.draft import Draft
from tabard.actions.feed import Feed
from tabard.actions.lanes import Lanes
from tabard.actions.line import Message
from tabard.actions.presence import Presence
from tabard.actions.registry import registry
from tabard.actions.reply import Reply
from tabard.actions.result import Job, Result
from tabard.dice import Source, system_dice
from tabard.game import Origin, links
from tabard.game.tray import Tray
from tabard.settings import Settings
from tabard.store import Store, StoreError
from tabard.text import fold
from tabard.wording import Refusal


class Engine:
    """Calls at one table run in the order that `hear` and `run` were entered. Neither ever raises."""

    def __init__(self, store: Store, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.store = store
        self.settings = settings
        self.clock = clock
        self.feed = Feed()
        self.lanes = Lanes()
        self.present = Presence()
        self._jobs: dict[asyncio.Future[Reply], str] = {}
        self.chores: set[asyncio.Task[None]] = set()
        """Work that nobody waits for. It is called off when the bot stops, so it must bear being redone."""
        self._in_hand = 0
        self._is_stopping = False

    async def hear(self, message: Message, dice: Source = system_dice) -> Reply | None:
        """Answer a typed line, or with None stay silent."""
        if read := registry.recognise(message):
            reply = await self._answer(message.origin, lambda ctx: read()(ctx), dice, message)
            # A call may find that the line was only talk, and have nothing to say.
            return reply if reply.parts or reply.entry or reply.requests else None
        self.present.refresh(message.origin)
        if self.feed:
            async with self._turn(message.origin) as origin:
                self.feed.publish(replace(message, origin=origin))
        return None

    async def run(self, origin: Origin, call: Call, dice: Source = system_dice) -> Reply:
        return await self._answer(origin, call, dice, None)

    async def suggest(self, origin: Origin, call: Call, argument: str) -> list[str]:
        """Names that would complete one argument of an unfinished call, likeliest first."""
        suggester, typed = call.action.suggester(argument), fold(str(call.arguments.get(argument, "")))

        def names(ctx: Context) -> list[str]:
            ctx.require(call.action.role)
            offered = suggester.names(ctx, call.arguments) if suggester else ()
            matches = [name for name in offered if typed in fold(name) and not ctx.table.has_read_secret]
            return sorted(matches, key=lambda name: not fold(name).startswith(typed))

        try:
            return (await self.draft(await self._follow_link(origin)).run(names)).value
        except (Refusal, StoreError):
            return []

    def draft(self, origin: Origin, dice: Source = system_dice) -> Draft:
        return Draft(self, origin, Tray(dice))

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self.chores.add(task := asyncio.create_task(work))
        task.add_done_callback(self.chores.discard)

    @contextmanager
    def in_hand(self) -> Iterator[None]:
        """A door holds this from an event's arrival until its reply is sent, so stopping waits for it."""
        self._in_hand += 1
        try:
            yield
        finally:
            self._in_hand -= 1

    async def wind_down(self, seconds: float) -> None:
        """Refuse new calls, call off slow work, and let the replies go out while the doors are still open."""
        self._is_stopping = True
        for chore in self.chores:
            chore.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._in_hand or self._jobs:
                    # A commit holds its table's lane, and is not to be cut off from its reply.
                    for job, table in self._jobs.items():
                        if not self.lanes.length(table):
                            job.cancel()
                    await asyncio.sleep(0.02)

    async def _answer(
        self, origin: Origin, step: Callable[[Context], Result], dice: Source, message: Message | None
    ) -> Reply:
        async with self._turn(origin) as origin:
            self.present.note(origin)
            draft = self.draft(origin, dice)
            if self._is_stopping:
                return await draft.refuse(Refusal("failure.stopping"))
            reply, job = await draft.perform(step, message)
        if job is None:
            return reply
        if reply.parts:
            return replace(reply, sequel=asyncio.ensure_future(self._work(job, draft.restart())))
        return await self._work(job, draft.restart())

    async def _work(self, job: Job, draft: Draft) -> Reply:
        working = asyncio.ensure_future(job(draft))
        self._jobs[working] = draft.origin.chat.table
        try:
            return await working
        except asyncio.CancelledError:
            if not self._is_stopping:
                raise
            return await draft.refuse(Refusal("failure.stopping"))
        except Exception as error:
            return await draft.refuse(error)
        finally:
            del self._jobs[working]

    @asynccontextmanager
    async def _turn(self, origin: Origin) -> AsyncIterator[Origin]:
        """Wait in the chat's own lane, then in that of the table it is linked to, if any."""
        async with self.lanes.turn(origin.chat.table):
            origin = await self._follow_link(origin)
            async with self.lanes.turn(origin.chat.table) if origin.chat.linked_from else nullcontext():
                yield origin

    async def _follow_link(self, origin: Origin) -> Origin:
        try:
            return await self.store.transact(lambda transaction: links.follow(transaction, origin))
        except StoreError:
            return origin  # The call meets the same fault, and reports it.
