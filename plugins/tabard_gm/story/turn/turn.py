"""A story's turn: resolve it on a draft, commit it whole, and only then narrate it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tabard.actions import Context, Refusal, Reply, Result, Text, lines, say
from tabard.engine import Conflict, Draft, StepOutcome
from tabard.fights import FightTurn, turn_order
from tabard.game import Viewer
from tabard.wording import Phrase
from tabard_gm.claims import unfounded, without_unfounded
from tabard_gm.model.budget import require_budget, warn_if_low
from tabard_gm.model.client import ModelClient, connect, with_model
from tabard_gm.model.errors import CONTENT_FAILURES, ModelError, failure_of
from tabard_gm.model.loop import ToolLoop
from tabard_gm.model.queue import TurnCancelled, queue_name, while_wanted
from tabard_gm.model.response import shortened
from tabard_gm.receipts import marked, public_rolls
from tabard_gm.story import fighting, prompts
from tabard_gm.story.memory.memory import Memory, Turn
from tabard_gm.story.memory.summariser import start_workers
from tabard_gm.story.outline import Outline
from tabard_gm.story.players import party
from tabard_gm.story.state import (
    TURNS,
    PlayerLine,
    Story,
    TurnState,
    lines_except,
    narrator_for,
    place_of,
    turn_number,
)
from tabard_gm.story.tools.runner import StoryToolRunner
from tabard_gm.story.turn.briefing import build_briefing
from tabard_gm.story.turn.narration import (
    ResolvedTurn,
    as_resolved,
    facts_of,
    narrate,
    publish,
    without_spent_plans,
)
from tabard_gm.story.turn.sorting import can_sort, resolve_by_kind
from tabard_gm.story.world import World

RESOLVING_SHARE = 0.75
"""The share of a turn's time that resolving it may take. The rest is kept for the narration."""
_MAX_UNANSWERED_TURNS = 3
"""How many turns may pass before a line that failed is no longer offered for a retry."""


async def take_turn(draft: Draft) -> Reply:
    """Answer all the lines that are waiting. Those that an earlier turn answered get no second reply."""
    async with draft.engine.queues.turn(queue_name(draft)):
        session, player_lines = await draft.read(_waiting)
        if not player_lines:
            return await draft.answer(Result())
        await draft.read(require_budget)
        narrator = draft.restart(narrator_for(draft.origin, player_lines[-1].user))
        reply = await _Turn(narrator, session, player_lines).run()
    start_workers(draft)
    return for_player(reply, draft)


async def narrate_again(draft: Draft) -> Reply:
    """Narrate the last turn, if it was committed but never narrated."""

    def unnarrated(ctx: Context) -> ResolvedTurn | None:
        last = Memory.load(ctx.table).last
        if last is None or not last.is_untold:
            return None
        return as_resolved(ctx.table, last)

    async with draft.engine.queues.turn(queue_name(draft)):
        if (resolved := await draft.read(unnarrated)) is None:
            return await draft.answer(Result())
        words, cause, narrator = "", None, draft.restart(narrator_for(draft.origin))
        try:
            words = await with_model(narrator, lambda model: narrate(model, narrator, resolved))
        except ModelError as error:
            cause = failure_of(error)
        return for_player(await publish(narrator, resolved, words, cause), draft)


def for_player(reply: Reply, draft: Draft) -> Reply:
    """Return the narrator's reply as the answer to a player's line, showing only what that player may see."""
    user = draft.origin.speaker.user
    return replace(reply, origin=draft.origin, speaker=Viewer(user, is_keeper=user in reply.keepers))


def running_session(ctx: Context) -> tuple[str, str] | None:
    """Return the ids of the campaign and of the story's session, or None if no story is running."""
    story = Story.load(ctx.table)
    return (ctx.table.campaign_id, story.session_id) if story.id and not story.is_paused else None


def _waiting(ctx: Context) -> tuple[tuple[str, str] | None, list[PlayerLine]]:
    session = running_session(ctx)
    waiting = TurnState.load(ctx.table).waiting if session else []
    return session, [line for line in waiting if line.place in ("", place_of(ctx.table.origin))]


def _difference(after: dict[str, float], before: dict[str, float]) -> dict[str, float]:
    return {id: moved for id in after | before if (moved := after.get(id, 0) - before.get(id, 0))}


class _Turn:
    """One turn, from the first request to the reply."""

    def __init__(self, draft: Draft, session: tuple[str, str] | None, player_lines: list[PlayerLine]) -> None:
        self._draft = draft
        self._session = session
        self._lines = player_lines
        self._is_settled = all(line.is_settled for line in player_lines)
        self._spoken = [line for line in player_lines if not line.is_typed]
        self._rolls: list[Text] = []
        self._start = asyncio.get_running_loop().time()
        self._seconds = draft.engine.settings.llm_timeout
        self._resolved: ResolvedTurn | None = None

    async def run(self) -> Reply:
        words, cause, commit = "", None, None
        try:
            async with connect(self._draft) as model:
                commit = await self._resolve(model)
                assert self._resolved
                if not self._resolved.turn.is_deferred:
                    async with asyncio.timeout_at(self._start + self._seconds):
                        words = await narrate(model, self._draft, self._resolved)
        except (ModelError, TimeoutError) as error:
            cause = failure_of(error)
        except Conflict:
            cause = say("gm.failed.conflict")
        except Refusal as refusal:  # As when the table has no room left for the turn.
            cause = refusal.phrase
        except TurnCancelled:
            cause = say("gm.called_off")
        except asyncio.CancelledError:
            if commit is None and not self._rolls:
                raise
            cause = say("gm.failed.stopping")  # What was stored or rolled must still be shown.
        if commit is None or self._resolved is None:
            assert cause
            return replace(await self._draft.commit_one(partial(self._give_up, cause)), ok=False)
        reply = await publish(self._draft, self._resolved, words, cause)
        return replace(reply, rolls=commit.rolls, entry=commit.entry, requests=commit.requests)

    async def _resolve(self, model: ModelClient) -> Reply:
        """Resolve and commit the turn, a second time if the table has changed under the first."""
        with suppress(Conflict):
            return await self._attempt(model)
        return await self._attempt(model)

    async def _attempt(self, model: ModelClient) -> Reply:
        draft = self._draft.restart()
        if not await draft.read(self._is_wanted):
            raise TurnCancelled
        await draft.run(self._open)
        briefing, table = await draft.run(partial(build_briefing, lines=self._lines))
        draft.kept_dice.take_back(briefing.state.dice)
        runner = StoryToolRunner(draft, table, briefing)

        earlier = [*self._lines, *briefing.state.typed]

        def objection(words: str) -> str | None:
            if copied := runner.secrets(table).copies_in(words):
                return prompts.COPIED + " ".join(copied)
            return prompts.NOT_STORED if unfounded(words, facts_of(draft.steps, earlier).numbers) else None

        words, before = "", turn_order().turn(table)
        try:
            if not self._is_settled:
                async with asyncio.timeout_at(self._start + self._seconds * RESOLVING_SHARE):
                    if model.settings.llm_mode == "json" and can_sort(table, self._lines):
                        resolving = resolve_by_kind(model, runner, briefing)
                    else:
                        resolving = ToolLoop(model, runner, briefing.prompt, spare=1).run(objection)
                    words = await while_wanted(draft, self._is_wanted, resolving)
        finally:
            self._rolls = public_rolls(draft.steps) or self._rolls
        words = words if words == runner.told else f"{runner.told} {words}".strip()
        await runner.give_missing_characters()
        await draft.run(partial(self._play_fight, before if runner.has_improvised else None))
        await draft.run(partial(self._close, briefing.state.typed, words))
        # What was typed in a fight is narrated with its round.
        typed = (
            [line.text for line in briefing.state.typed if not line.is_hidden]
            if before or self._is_settled
            else []
        )
        typed += [line.text for line in self._lines if line.is_settled]

        def summarise(steps: list[StepOutcome[Any]]) -> Result:
            now, facts = steps[-1].table, facts_of(without_spent_plans(steps), earlier)
            secrets = runner.secrets(now)
            perceived = shortened(without_unfounded(secrets.screened(words), facts.numbers))
            is_mid_round = before is not None and not fighting.has_moved_on(before, turn_order().turn(now))
            turn = Turn(
                number=turn_number(now),
                entry=now.mark.entry,
                lines=self._lines,
                receipts=[*typed, *facts.worded],
                perceived=perceived,
                is_deferred=is_mid_round and runner.has_acted and bool(self._spoken),
                gained=_difference(TurnState.load(now).gained, steps[0].value.gained),
                planned=steps[0].value.planned,
            )
            with Memory.edit(now) as memory:
                memory.add(turn)
                memory.dice = draft.kept_dice.saved()
            self._resolved = ResolvedTurn(now.campaign_id, turn, facts, secrets)
            return Result()

        return await draft.commit(summarise)

    def _is_wanted(self, ctx: Context) -> bool:
        return running_session(ctx) == self._session

    def _open(self, ctx: Context) -> TurnState:
        """Count the turn, and return the state that it starts from.

        At the commit this runs again, and so checks that the turn is still wanted.
        """
        if not self._is_wanted(ctx):
            raise Refusal("gm.called_off")
        ctx.table.record(TURNS).set("turn", turn_number(ctx.table) + 1)
        return TurnState.load(ctx.table)

    def _play_fight(self, improvised_in: FightTurn | None, ctx: Context) -> Result:
        """Play on to the next player. One who has spoken in `improvised_in` has had that turn."""
        one_each = ctx.table.characters.one_each
        for sheet in party(ctx.table) if turn_order().turn(ctx.table) else ():
            if sheet.user in one_each(line.user for line in self._lines):  # They may have come late.
                turn_order().join(ctx, sheet)
        for user in one_each(
            line.user for line in self._spoken
        ):  # What answers a typed line is the monsters' doing.
            if fighting.is_up(improvised_in, user) and turn_order().turn(ctx.table) == improvised_in:
                fighting.mark_acted(ctx.table, user)
        return fighting.play_on(ctx)

    def _close(self, typed: list[PlayerLine], perceived: str, ctx: Context) -> None:
        """Clear the lines that the turn has answered, and put the people that it names in the journal."""
        World(ctx.table).note_people(Outline.load(ctx.table), perceived)
        with TurnState.edit(ctx.table) as state:
            state.waiting = lines_except(state.waiting, self._lines)
            state.typed, state.dice = lines_except(state.typed, typed), []
            oldest = turn_number(ctx.table) - _MAX_UNANSWERED_TURNS
            state.unanswered = [line for line in state.unanswered if line.turn > oldest]

    def _give_up(self, cause: Phrase, ctx: Context) -> Result:
        """Report a failed turn. Only its dice are kept: they are shown, and the next turn gets them."""
        warning, rolls = warn_if_low(ctx), marked(self._rolls, ctx.table.lang)
        if not self._is_wanted(ctx):
            return Result(lines(say("gm.called_off"), rolls, warning))
        is_filtered = cause.key in CONTENT_FAILURES
        with TurnState.edit(ctx.table) as state:
            spoken = self._spoken  # A check's result is never dropped.
            state.set_aside([] if is_filtered else spoken, turn_number(ctx.table))
            state.waiting, state.dice = lines_except(state.waiting, spoken), self._draft.kept_dice.saved()
        failed = cause if is_filtered else say("story.failed", cause=cause)
        return Result(lines(failed, say("story.dice_kept") if rolls else "", rolls, warning))
