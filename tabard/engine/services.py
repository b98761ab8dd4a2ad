"""What every call, job and hook in a process shares: the store, the settings, the queues and the feed."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from typing import Any

from tabard import background
from tabard.actions import Happening, Message, Reply, hooks
from tabard.dice import system_dice
from tabard.engine.feed import Feed
from tabard.engine.platforms import Doors
from tabard.engine.presence import Presence
from tabard.engine.queues import Queues
from tabard.engine.ranks import Ranks
from tabard.engine.rate_limit import RateLimiter
from tabard.game import Origin, Table, follow_link
from tabard.game.records.stored_value import Mark
from tabard.game.rolls import KeptDice, StepDice
from tabard.settings import Settings
from tabard.store import Store, StoreError, Transaction
from tabard.wording import Text, plain, render

log = logging.getLogger(__name__)


class Services:
    """The part of the `Engine` that running work may use. A job finds it as `draft.engine`.

    Args:
        store: Where the tables are kept.
        settings: The operator's settings.
        clock: Returns the time in seconds. Tests pass their own.
    """

    def __init__(self, store: Store, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        self.store = store
        self.settings = settings
        self.clock = clock
        self.feed = Feed(self._record, self._is_recorded)
        self.queues = Queues()
        self.present = Presence()
        self.platforms: dict[str, Doors] = {}
        """The doors of each platform, by the platform's name. A `ChatDoor` adds itself."""
        self.ranks = Ranks(self.platforms, store, self.view, lambda: self.clock())
        self.rate_limiter = RateLimiter(settings.rate_limit)
        self.started = clock()
        self.commands_run = 0
        self.background_tasks: set[asyncio.Task[None]] = set()

    def view(self, transaction: Transaction, origin: Origin) -> Table:
        """Return the table as a speaker finds it, for work that is no call and enters no ledger."""
        return self.table(transaction, origin, self.mark(""), StepDice(KeptDice(system_dice)))

    def table(self, transaction: Transaction, origin: Origin, mark: Mark, step_dice: StepDice) -> Table:
        """Return the table for one step of a draft."""
        return Table(
            transaction, origin, mark, step_dice, self.present.at(origin.chat.table), self.ranks.last
        )

    def mark(self, entry: str) -> Mark:
        """Return the mark for values that a ledger entry writes now."""
        return Mark(entry, round(self.clock(), 3))

    def in_background(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Start work that nobody waits for. Stopping the bot cancels it, so it must be safe to redo."""
        self.background_tasks.add(task := background.start(work))
        task.add_done_callback(self.background_tasks.discard)
        return task

    async def notify(self, happening: Happening) -> None:
        """Let the plugins react to what a platform reports, in its table's turn."""
        async with (
            self.queues.turn(happening.origin.chat.table),
            self._linked_turn(happening.origin) as origin,
        ):
            if happening.kind == "membership":
                question = happening.origin.chat.table, origin.speaker.user
                await self.ranks.learn(origin, question, happening.details["membership"])
            await self.react(Happening("reported", origin))
            await self.react(happening._replace(origin=origin))

    async def note_answered(self, message: Message, reply: Reply) -> None:
        """Let the plugins see a command that its speaker has typed, and its reply, before that is sent.

        A button's call is never noted, since its words may be someone else's.
        """
        await self.react(Happening("answered", reply.origin, {"message": message, "reply": reply}))

    async def react(self, happening: Happening) -> None:
        """Run the plugins' reactions to a happening at once, without waiting for its table's turn."""
        for reaction in hooks.reactions.get(happening.kind, ()):
            await _isolated(reaction(self, happening))

    async def tell_operators(self, text: Text) -> None:
        """Write to each operator on their own platform, and to the log in case none can be reached."""
        log.info("%s", plain(render(text, "en")).replace("\n", ". "))
        for operator in sorted(self.settings.operators):
            if platform := self.platforms.get(operator.partition(":")[0]):
                await platform.tell(operator, text)

    def _is_recorded(self, table: str) -> bool:
        """Whether a scribe is at work at a table. True also if only the disk could tell."""
        tests = hooks.scribes.values()
        return self.store.glance(lambda view: any(test(view, table) for test in tests)) is not False

    async def _record(self, events: Sequence[Message | Reply]) -> None:
        for write in hooks.scribes:
            await _isolated(write(self, events))

    async def _follow_link(self, origin: Origin) -> Origin:
        with suppress(StoreError):  # The call meets the same fault, and reports it.
            return await self.store.transact(lambda transaction: follow_link(transaction, origin))
        return origin

    @asynccontextmanager
    async def _linked_turn(self, origin: Origin) -> AsyncIterator[Origin]:
        """Within a chat's own turn, wait for the table that it is linked to, and yield the origin there."""
        origin = await self._follow_link(origin)
        async with self.queues.turn(origin.chat.table) if origin.chat.linked_from else nullcontext():
            await self.feed.recorded(origin.chat.table)
            yield origin
            await self.feed.recorded(origin.chat.table)


async def _isolated(hook: Awaitable[None]) -> None:
    """Await a plugin's hook, so that its failure stops neither the other hooks nor the table."""
    try:
        await hook
    except StoreError as error:
        log.error("%s", error)
    except Exception as error:
        background.report("plugin-hook", error)
