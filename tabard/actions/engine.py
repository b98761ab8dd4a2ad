"""The engine: what a door hands a message or a call to, and gets a reply from."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tabard import background
from tabard.actions import hooks
from tabard.actions.action import Call
from tabard.actions.context import Context
from tabard.actions.draft import Draft
from tabard.actions.feed import Backlog, Feed
from tabard.actions.floods import Floods
from tabard.actions.hooks import Gate, Happening, Knock, Platform, Silence, Step
from tabard.actions.lanes import Lanes
from tabard.actions.line import Message
from tabard.actions.play import Play
from tabard.actions.presence import Presence
from tabard.actions.ranks import Inquiry, Ranks
from tabard.actions.registry import registry
from tabard.actions.reply import Part, Reply, spoken
from tabard.actions.result import Job, Result
from tabard.dice import Source, system_dice
from tabard.game import Origin, Table, Viewer, links
from tabard.game.tray import Tray
from tabard.settings import Settings
from tabard.store import Damaged, Store, StoreError, Transaction
from tabard.text import fold
from tabard.wording import Refusal, Text, plain, render

log = logging.getLogger(__name__)

_LOCAL_DOORS = ("terminal", "shell", "mcp")
"""Whoever comes by these is at the operator's own machine, and is never limited."""


class Engine:
    """Calls at one table run in the order that `hear` and `run` were entered. Neither ever raises."""

    def __init__(self, store: Store, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.store = store
        self.settings = settings
        self.clock = clock
        self.feed = Feed()
        self.lanes = Lanes()
        self.present = Presence()
        self.ranks = Ranks(self)
        self.floods = Floods(settings.rate_limit)
        self.platforms: dict[str, Platform] = {}
        """By the start of their users' ids. Each door that can speak unasked adds itself."""
        self.started = clock()
        self.commands_run = 0
        self.backlog = Backlog(partial(hooks.transcribe, self), partial(hooks.is_transcribed, self))
        self.feed.subscribe(self.backlog)
        self._jobs: dict[asyncio.Future[Reply], str] = {}
        self.chores: set[asyncio.Task[None]] = set()
        """Work that nobody waits for. It is called off when the bot stops, so it must bear being redone."""
        self._in_hand = 0
        self._is_stopping = False

    async def hear(self, message: Message, dice: Source = system_dice) -> Reply | None:
        """Answer a typed line, or with None stay silent."""
        if read := registry.recognise(message):
            knock = Knock(message.origin, registry.command_in(message), message)
            reply = await self._answer(knock, lambda ctx: read()(ctx), dice, message)
            # A call may find that the line was only talk, and have nothing to say.
            return reply if (reply.parts or reply.entry or reply.requests) and not reply.is_silent else None
        self.present.refresh(message.origin)
        async with self._turn(message.origin) as origin:
            self.ranks.note_speaker(origin)
            if await self.admits(Knock(origin, None, message)) and await self._is_link_in_force(origin):
                self.feed.publish(replace(message, origin=origin))
        return None

    async def run(self, origin: Origin, call: Step, dice: Source = system_dice, *, typed: str = "") -> Reply:
        """`typed` is the line that a door has read the call from, which then reaches the feed."""
        if not isinstance(call, Call):
            return await self._answer(Knock(origin, ""), call, dice, None)
        # What a call says aloud reaches the feed as if it had been typed.
        if not typed and (words := spoken(call)):
            typed = f"/{call.action.name} {words}"
        said = Message(origin, typed) if typed else None
        return await self._answer(Knock(origin, call.action.name.partition(" ")[0]), call, dice, said)

    async def notify(self, happening: Happening) -> None:
        """Let the features react to what a platform reports, in its table's turn."""
        async with self._turn(happening.origin) as origin:
            if happening.kind == "membership":
                question = happening.origin.chat.table, origin.speaker.user
                await self.ranks.learn(origin, question, happening.details["membership"])
            await hooks.react(self, happening._replace(origin=origin))

    async def tell_operators(self, text: Text) -> None:
        """Write to each operator on their own platform, and to the log in case none can be reached."""
        log.info("%s", plain(render(text, "en")).replace("\n", ". "))
        for operator in sorted(self.settings.operators):
            if platform := self.platforms.get(operator.partition(":")[0]):
                await platform.tell(operator, text)

    async def admits(self, knock: Knock) -> bool:
        """False for someone who is banned or ignored, and at a table where the bot is off."""
        try:
            await self._pass_gates(knock)
        except Refusal:
            return False
        return True

    async def suggest(self, origin: Origin, call: Call, argument: str) -> list[str]:
        """Names that would complete one argument of an unfinished call, likeliest first."""
        suggester, typed = call.action.suggester(argument), fold(str(call.arguments.get(argument, "")))

        def names(ctx: Context) -> list[str]:
            ctx.require(call.action.role)
            offered = suggester.names(ctx, call.arguments) if suggester else ()
            matches = [name for name in offered if typed in fold(name) and not ctx.table.has_read_secret]
            return sorted(matches, key=lambda name: not fold(name).startswith(typed))

        try:
            origin = await self._follow_link(origin)
            self.ranks.note_speaker(origin)
            await self._pass_gates(Knock(origin, call.action.name.partition(" ")[0]))
            await Inquiry(self).admit(origin)
            return (await self.draft(origin).run(names)).value
        except (Refusal, StoreError):
            return []

    def draft(self, origin: Origin, dice: Source = system_dice) -> Draft:
        return Draft(self, origin, Tray(dice))

    def view(self, transaction: Transaction, origin: Origin) -> Table:
        """The table as a speaker finds it, for work that is no call and enters no ledger."""
        return Play(self, transaction, origin, "", Tray(system_dice)).view()

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self.chores.add(task := background.start(work))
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

    async def _answer(self, knock: Knock, step: Step, dice: Source, message: Message | None) -> Reply:
        async with self._turn(knock.origin) as origin:
            self.ranks.note_speaker(origin)
            try:
                is_trusted = await self._pass_gates(knock._replace(origin=origin))
                if not (is_trusted or origin.door in _LOCAL_DOORS):
                    self.floods.count(origin)
                await Inquiry(self).admit(origin, knock.command)
            except Refusal as refusal:
                return await self._turn_away(origin, refusal)
            except StoreError as error:
                return await self.draft(origin).refuse(error)
            self.commands_run += 1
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

    async def _pass_gates(self, knock: Knock) -> bool:
        """Raises a gate's refusal. True for a speaker who is not to be limited."""
        try:
            return any(await self.store.transact(lambda view: [g(self, view, knock) for g in hooks.gates]))
        except StoreError:
            # One gate's damaged file must open no other gate.
            return any([await self._pass_alone(gate, knock) for gate in hooks.gates])

    async def _pass_alone(self, gate: Gate, knock: Knock) -> bool:
        """A gate that can't read the store stays open, or the bot could not even report the fault."""
        with suppress(StoreError):
            return await self.store.transact(lambda view: gate(self, view, knock))
        if (fallback := hooks.fallbacks.get(gate)) is None:
            return False
        try:
            return await self.store.transact(lambda view: fallback(self, view, knock))
        except Damaged as error:
            log.error("%s", error)
            raise Refusal("failure.damaged") from None
        except StoreError:
            return False

    async def _is_link_in_force(self, origin: Origin) -> bool:
        """For talk, which is not worth a question to the platform and can't be told that a link has ended."""

        def check(transaction: Transaction) -> bool:
            table = self.view(transaction, origin)
            return table.members.lasts(table.links.relied_on)

        try:
            return not origin.chat.linked_from or await self.store.transact(check)
        except StoreError:
            return True  # A log keeps its lines until the store is back.

    async def _turn_away(self, origin: Origin, refusal: Refusal) -> Reply:
        """Unlike other refusals, it stays off the feed, which a flood would fill."""
        lang, viewer = await self.draft(origin).language(), Viewer(origin.speaker.user)
        part = Part.worded(Result(refusal.phrase), lang)
        return Reply(origin, lang, (part,), ok=False, speaker=viewer, is_silent=isinstance(refusal, Silence))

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
            await self.backlog.settled(self._jobs.pop(working))

    @asynccontextmanager
    async def _turn(self, origin: Origin) -> AsyncIterator[Origin]:
        """Wait in the chat's own lane, then in that of the table it is linked to, if any."""
        async with self.lanes.turn(origin.chat.table):
            origin = await self._follow_link(origin)
            async with self.lanes.turn(origin.chat.table) if origin.chat.linked_from else nullcontext():
                await self.backlog.settled(origin.chat.table)
                yield origin
                await self.backlog.settled(origin.chat.table)

    async def _follow_link(self, origin: Origin) -> Origin:
        try:
            return await self.store.transact(lambda transaction: links.follow(transaction, origin))
        except StoreError:
            return origin  # The call meets the same fault, and reports it.
