"""Takes what a player says in a story, and starts the turn that answers it."""

import asyncio
from functools import partial

from tabard.actions import Context, Refusal, Reply, Result
from tabard.engine import Draft
from tabard.game import Table
from tabard.text import letters
from tabard_gm.model.budget import require_budget
from tabard_gm.story.memory.memory import Memory
from tabard_gm.story.new_characters import welcome
from tabard_gm.story.private_chat import note_table
from tabard_gm.story.state import (
    MAX_WAITING_LINES,
    PlayerLine,
    Story,
    TurnState,
    place_of,
    require_at_table,
    turn_number,
)
from tabard_gm.story.turn.checks import owed_checks
from tabard_gm.story.turn.turn import take_turn

_MATCHED_LETTERS = 24
"""How many letters of a quoted message must match a narration."""


def is_running(table: Table) -> bool:
    """Whether the table has a story that is not paused."""
    return Story.exists(table) and not Story.load(table).is_paused


def is_narration(table: Table, quoted: str) -> bool:
    """Whether a quoted message is the story's opening, its recap or one of its latest narrations.

    A door may give only a message's start, with a player's words or markup ahead of the narration.
    """
    story, memory, seen = Story.load(table), Memory.load(table), letters(quoted)
    told = (turn.narration or " ".join(turn.receipts[-5:]) * turn.is_deferred for turn in memory.turns)
    narrations = [story.title + story.opening, memory.recap[1], *told]
    return any(
        text[:_MATCHED_LETTERS] in seen or (len(seen) >= _MATCHED_LETTERS and seen[:_MATCHED_LETTERS] in text)
        for text in map(letters, narrations)
        if text
    )


def speak(ctx: Context, text: str, is_hint: bool = False) -> Result:
    """Store a player's line, and return a result whose job is the turn that answers it."""
    table = ctx.table
    require_at_table(table)
    require_budget(ctx)
    note_table(ctx)
    if owed := owed_checks(table):
        raise Refusal("asked.first", wording=owed[0].shown)
    is_keeper = table.is_keeper  # The keeper of an assisted story directs it, and plays no character.
    if not (is_keeper and not table.origin.chat.is_solo) and (request := welcome(ctx, text)):
        return request
    name, place = table.apart().characters.active().owner, place_of(table.origin)
    new_line = PlayerLine(
        id=table.mark.entry,
        user=ctx.speaker.user,
        name=name,
        text=text,
        place=place,
        is_keeper=is_keeper,
        is_hint=is_hint,
    )
    with TurnState.edit(table) as state:
        # A line that was under way when the bot was killed is still waiting, and its player sends it again.
        state.waiting, state.unanswered = (
            [line for line in each if (line.user, line.text) != (new_line.user, text)]
            for each in (state.waiting, state.unanswered)
        )
        if len(state.waiting) >= MAX_WAITING_LINES:
            raise Refusal("gm.queue_full")
        if state.dice:
            # The table has seen a failed turn's dice, so what they were rolled for can't just be dropped.
            # A line that has been retried has no place. It is dropped, or it might fail every later turn.
            state.put_back([line for line in state.unanswered if line.place])
        state.unanswered = [line for line in state.unanswered if line.user != new_line.user]
        state.waiting.append(new_line)
    return Result(job=partial(_take_turn_or_set_aside, table.campaign_id, new_line))


async def _take_turn_or_set_aside(campaign: str, new_line: PlayerLine, draft: Draft) -> Reply:
    """Take a turn, and if it fails, set the line aside for a retry.

    A player who is told that nothing happened must not find their line in some later turn.
    """

    def set_aside(ctx: Context) -> Result:
        table = ctx.table.in_campaign(campaign)
        if new_line in (state := TurnState.load(table)).waiting:
            # With no place, only a retry brings it back.
            state.set_aside([new_line.model_copy(update={"place": ""})], turn_number(table))
            state.save(table)
        return Result()

    try:
        reply = await take_turn(draft)
    except (asyncio.CancelledError, Refusal):
        await draft.commit_one(set_aside)
        raise
    if not reply.ok:
        await draft.commit_one(set_aside)
    return reply
