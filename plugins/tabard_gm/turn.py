"""One turn of the game master: let the model work on a draft, commit it, and answer with receipts."""

import asyncio
import logging
from functools import partial
from typing import Any

from tabard.actions import Refusal, Result, Text, confided, lines, say, undo_button
from tabard.actions.draft import Conflict, Draft
from tabard.actions.play import Outcome
from tabard.actions.reply import Reply
from tabard.actions.tools import tools
from tabard.game import TABLE, Viewer
from tabard.text import clip
from tabard_gm.answer import ModelError
from tabard_gm.endpoint import Endpoint, connect
from tabard_gm.loop import Loop
from tabard_gm.prompt import opening, remember
from tabard_gm.receipts import receipts, without_marks

log = logging.getLogger(__name__)

TURN_SECONDS = 120.0
MOST_IN_LINE = 4
_LONGEST_ANSWER = 3_000


async def take_turn(draft: Draft, text: str) -> Reply:
    # A lane of its own: turns follow one another, while typed commands pass them by.
    lanes, lane = draft.engine.lanes, f"gm {draft.origin.chat.table}"
    if lanes.length(lane) >= MOST_IN_LINE:
        raise Refusal("gm.queue_full")
    async with lanes.turn(lane), connect(draft.engine.settings) as endpoint:
        deadline = asyncio.get_running_loop().time() + TURN_SECONDS
        for _ in range(2):
            try:
                return await _attempt(endpoint, draft.restart(door="gm"), text, deadline)
            except Conflict:
                continue
    raise Refusal("gm.conflict")


async def _attempt(endpoint: Endpoint, draft: Draft, text: str, deadline: float) -> Reply:
    messages, table = await draft.run(partial(opening, text=text))
    words: Text
    try:
        async with asyncio.timeout_at(deadline):
            answer = await Loop(endpoint, draft, messages, tools(table)).run()
    except (ModelError, TimeoutError) as error:
        failure = error if isinstance(error, ModelError) else ModelError("timeout")
        log.warning("The model at TABARD_LLM_BASE_URL gave no answer (%s).", failure)
        if not any(table.rolls or table.changes for _, table in draft.steps):
            raise Refusal(f"gm.failed.{failure.kind}") from None
        # Dice that were rolled stay rolled, or a failure would be a way to roll again.
        words = say("gm.unfinished", cause=say(f"gm.failed.{failure.kind}"))
    else:
        words = answer = clip(without_marks(answer), _LONGEST_ANSWER)
        if not _has_secrets(draft) and not draft.origin.chat.is_aside:
            await draft.run(partial(remember, text=text, answer=answer))
    return await draft.commit(partial(_summarise, words, _has_secrets(draft)))


def _summarise(words: Text, has_secrets: bool, steps: list[Outcome[Any]]) -> Result:
    table, public = steps[0].table, receipts(steps, Viewer())
    buttons = undo_button(table) if any(step.table.changes for step in steps) else []
    if not has_secrets:
        return Result(lines(words, public), buttons=buttons)
    # Any of the model's words could give away what it has seen.
    cover = lines(say("gm.answered_privately", name=table.origin.speaker.name), public)
    return confided(Result(lines(words, receipts(steps, table.viewer)), buttons=buttons), table.origin, cover)


def _has_secrets(draft: Draft) -> bool:
    return draft.has_read_secret or any(who != TABLE for _, table in draft.steps for _, who in table.rolls)
