"""Work on many groups: `/admin confirm` starts it, it goes one group at a time, and `/admin stop` ends it."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tabard import background
from tabard.actions import (
    Args,
    Context,
    Happening,
    Refusal,
    Reply,
    Result,
    Role,
    Text,
    action,
    confided,
    lines,
    listed,
    on,
    say,
)
from tabard.engine import Draft, Engine, Services
from tabard.game import UserId
from tabard.store import StoreError

log = logging.getLogger(__name__)

MINUTES_TO_CONFIRM = 10
MAX_FAILURES_IN_A_ROW = 5
"""QQ refuses everything once it has restricted an account, and going on would make that worse."""
_MAX_NAMED = 10


class Plan(NamedTuple):
    """What is to be done to some groups."""

    title: Text
    groups: list[str]
    act: Callable[[str], Awaitable[bool | None]]
    """Does it to one group, and returns whether that worked, or None if the group is to be skipped by now."""
    seconds: float
    """The mean pause between two groups."""

    @property
    def minutes(self) -> int:
        """About how long it takes."""
        return ceil(len(self.groups) * self.seconds / 60)


@dataclass
class _Run:
    """A plan under way."""

    plan: Plan
    outcomes: dict[str, bool | None] = field(default_factory=dict)
    stop: asyncio.Event = field(default_factory=asyncio.Event)

    async def carry_out(self, engine: Services) -> None:
        ending = "interrupted"
        try:
            ending = await self._go_through()
        finally:
            await engine.tell_operators(self.describe(ending))

    async def _go_through(self) -> str:
        failures, pause = 0, 0.0
        for group in self.plan.groups:
            await background.wait(self.stop, pause)
            if self.stop.is_set():
                return "stopped"
            outcome = self.outcomes[group] = await self._try(group)
            # Even pauses are what gives a bot away.
            pause = 0 if outcome is None else self.plan.seconds * random.uniform(0.7, 1.3)
            failures = 0 if outcome else failures + (outcome is False)
            if failures == MAX_FAILURES_IN_A_ROW:
                return "failing"
        return "finished"

    async def _try(self, group: str) -> bool | None:
        try:
            return await self.plan.act(group)
        except StoreError as error:
            log.error("%s", error)
            return False

    def describe(self, state: str) -> Text:
        outcomes, failed = [*self.outcomes.values()], [id for id, ok in self.outcomes.items() if ok is False]
        return lines(
            say(f"paced.{state}", title=self.plan.title, limit=MAX_FAILURES_IN_A_ROW),
            say(
                "paced.counts",
                done=outcomes.count(True),
                failed=len(failed),
                skipped=outcomes.count(None),
                left=len(self.plan.groups) - len(outcomes),
            ),
            say("paced.failed_in", groups=first_named(failed)) if failed else "",
        )


@dataclass
class _Memory:
    """One engine's plans. A restart forgets them, so nothing is ever sent twice."""

    offered: dict[UserId, tuple[Plan, float]] = field(default_factory=dict)
    """What each operator was last shown, and when."""
    run: _Run | None = None
    task: asyncio.Task[None] | None = None

    @property
    def running(self) -> _Run | None:
        return self.run if self.task and not self.task.done() else None


_memories: WeakKeyDictionary[Services, _Memory] = WeakKeyDictionary()


def first_named(groups: list[str]) -> Text:
    """Return the first few of some groups."""
    return listed([*groups[:_MAX_NAMED], "…" if groups[_MAX_NAMED:] else ""])


async def offer(draft: Draft, plan: Plan, preview: Text) -> Reply:
    """Show the operator a plan in private, and keep it for their confirmation if it has any groups."""
    offered, user = _memory(draft.engine).offered, draft.origin.speaker.user
    offered.pop(user, None)
    if plan.groups:
        offered[user] = plan, draft.engine.clock()
        preview = lines(preview, say("paced.how", minutes=plan.minutes, limit=MINUTES_TO_CONFIRM))
    result = Result(preview, {"groups": list(plan.groups)}, off_record=True)
    return await draft.answer(confided(result, draft.origin))


def start(engine: Services, plan: Plan) -> bool:
    """Start a plan, whose outcome the operators are told. Return False if another is under way."""
    if (memory := _memory(engine)).running:
        return False
    memory.run = _Run(plan)
    memory.task = engine.in_background(memory.run.carry_out(engine))
    return True


def describe_progress(engine: Services) -> Text:
    """Return how far the plan under way has come, or nothing if there is none."""
    return run.describe("running") if (run := _memory(engine).running) else ""


@action("admin confirm", aliases=["确认"], role=Role.OPERATOR)
def confirm(ctx: Context, args: Args) -> Result:
    """Start the broadcast or the leaving that the operator was last shown."""
    return Result(job=_confirm)


@action("admin stop", aliases=["cancel", "停止", "取消"], role=Role.OPERATOR)
def stop(ctx: Context, args: Args) -> Result:
    """Stop the broadcast or the leaving that is under way, and drop one that waits for confirmation."""
    return Result(job=_stop)


@on("stopping")
async def report_before_stopping(engine: Engine, happening: Happening) -> None:
    """Wait for the report on a plan that the stop has cancelled."""
    if task := _memory(engine).task:
        await asyncio.wait([task])


async def _confirm(draft: Draft) -> Reply:
    engine, user = draft.engine, draft.origin.speaker.user
    plan, shown_at = _memory(engine).offered.get(user, (None, 0))
    if plan is None or engine.clock() - shown_at > 60 * MINUTES_TO_CONFIRM:
        raise Refusal("paced.nothing_offered")
    if not start(engine, plan):
        raise Refusal("paced.busy")
    del _memory(engine).offered[user]
    text = say("paced.started", title=plan.title, count=len(plan.groups), minutes=plan.minutes)
    return await draft.answer(Result(text, {"groups": len(plan.groups)}, off_record=True))


async def _stop(draft: Draft) -> Reply:
    memory = _memory(draft.engine)
    offered = memory.offered.pop(draft.origin.speaker.user, None)
    if (run := memory.running) and memory.task:
        run.stop.set()
        await asyncio.wait([memory.task])
    elif not offered:
        raise Refusal("paced.nothing_running")
    return await draft.answer(Result(say("paced.has_stopped" if run else "paced.dropped"), off_record=True))


def _memory(engine: Services) -> _Memory:
    return _memories.get(engine) or _memories.setdefault(engine, _Memory())
