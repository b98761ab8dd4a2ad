"""A draft: one or many calls that land as one ledger entry, or not at all."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from tabard.actions.context import Context
from tabard.actions.failures import explain_failure
from tabard.actions.line import Message
from tabard.actions.play import Outcome, Play
from tabard.actions.ranks import Inquiry
from tabard.actions.registry import registry
from tabard.actions.reply import Part, Reply
from tabard.actions.result import Job, Result, confided
from tabard.dice import DiceError
from tabard.game import KEEPERS, Change, Entry, Kind, Origin, Viewer
from tabard.game.tray import Tray
from tabard.store import StoreError, Transaction
from tabard.wording import Lang, Refusal

if TYPE_CHECKING:
    from tabard.actions.engine import Engine

T = TypeVar("T")


class Conflict(Exception):
    """The table has moved on in a way that a draft cannot be replayed over. Nothing landed."""


class Draft:
    """It holds no lock: its steps see the table as it was, while typed commands go on changing it."""

    def __init__(self, engine: "Engine", origin: Origin, tray: Tray) -> None:
        self.engine = engine
        self.origin = origin
        self.tray = tray
        self._entry = secrets.token_hex(6)
        self._work: list[Callable[[Context], Any]] = []
        self._play = self._new_play(Transaction(engine.store))

    @property
    def steps(self) -> list[Outcome[Any]]:
        """What each step so far has given, rolled and changed."""
        return self._play.outcomes

    @property
    def has_read_secret(self) -> bool:
        return self._play.has_read_secret

    def restart(self, origin: Origin | None = None) -> "Draft":
        """An empty draft with the same dice, from another origin if one is given."""
        return Draft(self.engine, origin or self.origin, self.tray)

    async def look(self, step: Callable[[Context], T]) -> T:
        """What a function makes of the table as it is now. Nothing that it writes is kept."""
        return (await self.restart().run(step)).value

    async def land(self, step: Callable[[Context], Result]) -> Reply:
        """Wait for the table's turn, and commit a single step apart from this draft's own."""
        async with self.engine.lanes.turn(self.origin.chat.table):
            reply, _ = await self.restart().perform(step)
            await self.engine.backlog.settled(self.origin.chat.table)
        return reply

    async def answer(self, result: Result) -> Reply:
        """End a job that has nothing to store."""
        return await self.land(lambda ctx: result)

    async def run(self, step: Callable[[Context], T]) -> Outcome[T]:
        """Try a call, or any function of a context. If it is refused, the draft stays as it was."""
        try:
            outcome = await self._play.transaction.run(lambda: self._play.step(step))
        except (Refusal, DiceError):
            await asyncio.sleep(0)  # Its work goes back to the budget, so other tables go before the next.
            raise
        self._work.append(step)
        return outcome

    async def commit(self, summarise: Callable[[list[Outcome[Any]]], Result]) -> Reply:
        """Replay the steps on the table as it is now, and reply with a summary of what they really did."""

        def replay(play: Play) -> Result:
            if self._play.tables and self._play.tables[0].campaign_id != play.view().campaign_id:
                raise Conflict
            try:
                for step in self._work:
                    play.step(step)
            except (Refusal, DiceError) as refusal:
                raise Conflict from refusal
            if _overwritten(play.changes) != _overwritten(self._play.changes):
                raise Conflict
            return summarise(play.outcomes)

        async with self.engine.lanes.turn(self.origin.chat.table):
            reply, _ = await self._land(replay)
        return reply

    async def perform(
        self, step: Callable[[Context], Result], message: Message | None = None
    ) -> tuple[Reply, Job | None]:
        """Run a single step, perhaps typed as `message`, and commit it. The caller holds the table's turn."""

        def once(play: Play) -> Result:
            self._play = play
            result, table = play.step(step)
            notices = [Result(text, audience=audience) for text, audience in table.notices]
            result = replace(result, also=[*result.also, *notices]) if notices else result
            return confided(result, self.origin) if table.has_read_secret and not result.discloses else result

        try:
            return await self._land(once, message)
        except Exception as error:
            return await self.refuse(error), None

    async def refuse(self, error: Exception) -> Reply:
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
        """The table's, or where even that can't be read, the one that it started in."""
        try:
            return await self.engine.store.transact(
                lambda transaction: self._new_play(transaction).view().lang
            )
        except StoreError:
            return self.origin.chat.lang

    async def _land(
        self, work: Callable[[Play], Result], message: Message | None = None
    ) -> tuple[Reply, Job | None]:
        inquiry = Inquiry(self.engine)
        plays: list[Play] = []

        def attempt(transaction: Transaction) -> tuple[Reply, Job | None]:
            plays.append(play := self._new_play(transaction))
            try:
                result = work(play)
            except Refusal:
                inquiry.ask_after(play.views)  # The keeper who is in the way may have left.
                raise
            inquiry.ask_after(play.views)
            # Worded before the commit, so that a change never lands without its reply.
            reply = self._reply(play, result, play.enter_in_ledger(), inquiry)
            if result.job:
                plays.pop()  # The job may have kept hold of the table.
            return reply, result.job

        try:
            reply, job = await inquiry.transact(attempt)
        finally:
            for play in plays:  # Those that were interrupted too, or they would keep all that was read.
                play.release()
        # Only now is it known that the line was no `/secret set …`. A refused one might have been.
        if message and self.engine.feed and not self.has_read_secret:
            self.engine.feed.publish(replace(message, origin=self.origin))
        if reply.parts or reply.entry:
            self.engine.feed.publish(reply)
        return reply, job

    def _reply(self, play: Play, result: Result, entry: Entry | None, inquiry: Inquiry) -> Reply:
        table = play.tables[-1] if play.tables else play.view()
        lang = table.lang
        parts = [Part.worded(each, lang) for each in result]
        following = registry.requests_after(table, entry.changes) if entry else []
        reply = Reply(
            self.origin,
            lang,
            tuple(part for part in parts if part.text or part.fields or part.files),
            data=result.data,
            rolls=tuple(play.rolls),
            entry=entry,
            requests=(*(request for each in result for request in each.requests), *following),
            speaker=table.viewer,
            keepers=tuple(table.roster.keepers) if any(part.audience == KEEPERS for part in parts) else (),
        )
        return inquiry.screen(table, reply)

    def _new_play(self, transaction: Transaction) -> Play:
        return Play(self.engine, transaction, self.origin, self._entry, self.tray)


def _overwritten(changes: list[Change]) -> list[object]:
    """What each set or deletion replaced. An add or a push is as right on a newer value; these are not."""
    return [(c.record, c.path, c.before) for c in changes if c.kind in (Kind.SET, Kind.DELETE)]
