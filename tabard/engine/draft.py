"""A draft: one or many calls that are committed as one ledger entry, or not at all."""

import asyncio
import logging
import random
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from tabard.actions.calls import Call, Job, Result, Step, confided
from tabard.actions.commands import registry
from tabard.actions.context import Context
from tabard.actions.describe import describe_dice_error
from tabard.actions.parsing import Message
from tabard.actions.reply import Part, Reply
from tabard.dice import DiceError
from tabard.engine.admission import Admission, NeedsFullCheck
from tabard.engine.draft_run import DraftRun, StepOutcome
from tabard.engine.ranks import MembershipCheck
from tabard.engine.services import Services
from tabard.game import KEEPERS, Change, Entry, Kind, Origin, Viewer
from tabard.game.rolls import KeptDice
from tabard.store import Damaged, StoreError, TableHeld, Transaction, Unavailable, Uncertain
from tabard.wording import Lang, Phrase, Refusal, say

T = TypeVar("T")


log = logging.getLogger(__name__)

_ENTRY_IDS = random.Random()  # They are no secret, and this makes no system call.
_CAUSES: dict[type[StoreError], str] = {Damaged: "damaged", TableHeld: "held", Uncertain: "uncertain"}


def explain_failure(error: Exception) -> Phrase:
    """Return the one sentence that a table is told about an error. Paths and tracebacks go to the log."""
    if isinstance(error, Refusal):
        return error.phrase
    if isinstance(error, Conflict):
        return say("failure.conflict")
    if isinstance(error, DiceError):
        return describe_dice_error(error)
    if isinstance(error, StoreError):
        log.error("%s", error)
        if isinstance(error, Unavailable) and error.disk_full:
            return say("failure.disk_full")
        return say(f"failure.{_CAUSES.get(type(error), 'store')}")
    log.error("An action failed.", exc_info=error)
    return say("failure.bug")


class Conflict(Exception):
    """Raised when a table has changed so that a draft can't be replayed on it. Nothing was stored."""


class Draft:
    """Steps that are tried one by one, and then committed together or not at all.

    A draft holds no lock. Its steps see the table as it was, while typed commands go on changing it. Only
    `commit`, `commit_one` and `run_and_commit` store anything. A job is given a draft, and
    `Engine.draft` makes one.

    Example:
        await draft.run(registry["roll"].call(expression="1d20"))
        return await draft.commit(lambda steps: steps[0].value)
    """

    def __init__(self, engine: Services, origin: Origin, kept_dice: KeptDice) -> None:
        self.engine = engine
        self.origin = origin
        self.kept_dice = kept_dice
        self._entry = _ENTRY_IDS.randbytes(6).hex()
        self._steps: list[Callable[[Context], Any]] = []

    @cached_property
    def _current(self) -> DraftRun:
        return self._new_run(Transaction(self.engine.store))

    @property
    def steps(self) -> list[StepOutcome[Any]]:
        """What each step so far has given, rolled and changed."""
        return self._current.outcomes

    @property
    def has_read_secret(self) -> bool:
        """Whether any step, even a refused one, has used a record that the table may not see."""
        return self._current.has_read_secret

    @property
    def first_call(self) -> Call | None:
        """The first call that a step has made, if any has."""
        return next(iter(self._current.calls), None)

    @property
    def has_writes(self) -> bool:
        """Whether any step has stored something, in the ledger or outside it."""
        return self._current.transaction.has_writes

    def restart(self, origin: Origin | None = None) -> "Draft":
        """Return an empty draft with the same dice, from another origin if one is given."""
        return Draft(self.engine, origin or self.origin, self.kept_dice)

    async def read(self, step: Callable[[Context], T]) -> T:
        """Return what a function makes of the table as it is now. Nothing that it writes is kept."""
        return (await self.restart().run(step)).value

    async def commit_one(self, step: Callable[[Context], Result]) -> Reply:
        """Wait for the table's turn, and commit a single step apart from this draft's own."""
        async with self.engine.queues.turn(self.origin.chat.table):
            reply, _ = await self.restart().run_and_commit(step)
            await self.engine.feed.recorded(self.origin.chat.table)
        return reply

    async def answer(self, result: Result) -> Reply:
        """Return the reply for a result, to end a job that has nothing to store."""
        return await self.commit_one(lambda ctx: result)

    async def run(self, step: Callable[[Context], T]) -> StepOutcome[T]:
        """Add a call, or any function of a context, to the draft, and return its outcome.

        Raises:
            Refusal: If the step is refused. The draft then stays as it was, as it does after a `DiceError`.
        """
        try:
            outcome = await self._current.transaction.run(lambda: self._current.step(step))
        except (Refusal, DiceError):
            await asyncio.sleep(0)  # A refused step uses no budget, so other tables must get a turn.
            raise
        self._steps.append(step)
        return outcome

    async def commit(self, summarise: Callable[[list[StepOutcome[Any]]], Result]) -> Reply:
        """Replay the steps on the table as it is now, store them as one ledger entry, and return the reply.

        Args:
            summarise: Makes the result from what the steps really did in the replay.

        Raises:
            Conflict: If a step is now refused, or would overwrite a value that has changed meanwhile.
        """

        def replay(run: DraftRun) -> Result:
            if self._current.tables and self._current.tables[0].campaign_id != run.view().campaign_id:
                raise Conflict
            try:
                for step in self._steps:
                    run.step(step)
            except (Refusal, DiceError) as refusal:
                raise Conflict from refusal
            if _overwritten(run.changes) != _overwritten(self._current.changes):
                raise Conflict
            return summarise(run.outcomes)

        async with self.engine.queues.turn(self.origin.chat.table):
            reply, _ = await self._commit(replay)
        return reply

    async def run_and_commit(
        self, step: Step, message: Message | None = None, admission: Admission | None = None
    ) -> tuple[Reply, Job | None]:
        """Run a single step and commit it, within a turn of the table that the caller holds.

        Args:
            step: The work. If it fails, the reply is its refusal.
            message: What was typed, which then reaches the feed.
            admission: Checks to make first, in the same transaction.

        Returns:
            The reply, and the job that the result names, if any.

        Raises:
            NeedsFullCheck: If the admission did not pass. Nothing was stored.
        """

        def once(run: DraftRun) -> Result:
            if admission:
                admission.check_within(run.transaction)
            self._current = run
            result, table = run.step(step)
            notices = [Result(text, audience=audience) for text, audience in table.notices]
            result = replace(result, also=[*result.also, *notices]) if notices else result
            return confided(result, self.origin) if table.has_read_secret and not result.discloses else result

        try:
            reply, job = await self._commit(once, message)
        except Exception as error:
            if admission and not admission.has_passed:
                raise NeedsFullCheck from error
            reply, job = await self.refuse(error), None
        if message:
            await self.engine.note_answered(message, reply)
        return reply, job

    async def refuse(self, error: Exception) -> Reply:
        """Return the reply that explains an error, and publish it."""
        result = Result(explain_failure(error))
        if self.has_read_secret:
            result = confided(result, self.origin)
        lang = await self.language()
        reply = Reply(
            self.origin,
            lang,
            tuple(Part.worded(each, lang) for each in result),
            ok=False,
            speaker=Viewer(self.origin.speaker.user),
        )
        self.engine.feed.publish(reply)
        return reply

    async def language(self) -> Lang:
        """Return the table's language, or the one that it started in if the store can't be read."""
        try:
            return await self.engine.store.transact(
                lambda transaction: self._new_run(transaction).view().lang
            )
        except StoreError:
            return self.origin.chat.lang

    async def _commit(
        self, work: Callable[[DraftRun], Result], message: Message | None = None
    ) -> tuple[Reply, Job | None]:
        membership_check = MembershipCheck(self.engine.ranks)
        runs: list[DraftRun] = []

        def attempt(transaction: Transaction) -> tuple[Reply, Job | None]:
            runs.append(run := self._new_run(transaction))
            try:
                result = work(run)
            except Refusal:
                membership_check.ask_after(run.views)  # The keeper who is in the way may have left.
                raise
            membership_check.ask_after(run.views)
            # Worded before the commit, so that a change is never stored without its reply.
            reply = self._reply(run, result, run.enter_in_ledger(), membership_check)
            if result.job:
                runs.pop()  # The job may have kept hold of the table.
            return reply, result.job

        try:
            reply, job = await membership_check.transact(attempt)
        finally:
            for run in runs:  # Those that were interrupted too, or they would keep all that was read.
                run.release()
        # Only now is it known that the line was no `/secret set …`. A refused one might have been.
        events: list[Message | Reply] = []
        if message and not self.has_read_secret:
            events.append(message if message.origin is self.origin else replace(message, origin=self.origin))
        if reply.parts or reply.entry:
            events.append(reply)
        self.engine.feed.publish(*events)
        return reply, job

    def _reply(
        self, run: DraftRun, result: Result, entry: Entry | None, membership_check: MembershipCheck
    ) -> Reply:
        table = run.tables[-1] if run.tables else run.view()
        lang = table.lang
        parts = [Part.worded(each, lang) for each in result]
        following = registry.requests_after(table, entry.changes) if entry else []
        requests = (*(request for each in result for request in each.requests), *following)
        reply = Reply(
            self.origin,
            lang,
            tuple(part for part in parts if part.text or part.fields or part.files),
            data=result.data,
            rolls=tuple(run.rolls),
            entry=entry,
            requests=tuple(request.filtered() for request in requests),
            speaker=table.viewer,
            keepers=tuple(table.roster.keepers) if any(part.audience == KEEPERS for part in parts) else (),
        )
        return membership_check.screen(table, reply)

    def _new_run(self, transaction: Transaction) -> DraftRun:
        return DraftRun(self.engine, transaction, self.origin, self._entry, self.kept_dice)


def _overwritten(changes: list[Change]) -> list[object]:
    """Return what each set or deletion replaced. An add or a push is just as right on a newer value.

    Only the first at each place counts. A later one replaces the draft's own value, which may hold the time.
    """
    replaced: dict[object, object] = {}
    for change in changes:
        if change.kind in (Kind.SET, Kind.DELETE):
            replaced.setdefault((change.record, change.path), change.before)
    return list(replaced.items())
