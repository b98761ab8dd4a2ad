"""One turn of the game master: let the model work on a draft, commit it, and answer with receipts."""

import asyncio
import logging
from functools import partial

from tabard.actions import Refusal, Result, Text, lines, say
from tabard.actions.draft import Conflict, Draft
from tabard.actions.reply import Reply
from tabard.actions.report import undo_button
from tabard.game import TABLE, Table, Viewer
from tabard.text import clip
from tabard_gm.answer import ModelError
from tabard_gm.endpoint import Endpoint, connect
from tabard_gm.loop import Loop
from tabard_gm.prompt import opening, remember
from tabard_gm.receipts import MARK, receipts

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
    messages = (await draft.run(partial(opening, text=text))).value
    words: Text
    try:
        async with asyncio.timeout_at(deadline):
            answer = await Loop(endpoint, draft, messages).run()
    except (ModelError, TimeoutError) as error:
        failure = error if isinstance(error, ModelError) else ModelError("timeout")
        log.warning("The model at TABARD_LLM_BASE_URL gave no answer (%s).", failure)
        if not any(step.rolls or step.changes for step in draft.steps):
            raise Refusal(f"gm.failed.{failure.kind}") from None
        # Dice that were rolled stay rolled, or a failure would be a way to roll again.
        words = say("gm.unfinished", cause=say(f"gm.failed.{failure.kind}"))
    else:
        words = answer = clip(answer.replace(MARK, "-"), _LONGEST_ANSWER)
        if not _has_secrets(draft.steps):
            await draft.run(partial(remember, text=text, answer=answer))
    return await draft.commit(partial(_summarise, words))


def _summarise(words: Text, steps: list[Table]) -> Result:
    public = receipts(steps, Viewer())
    if not _has_secrets(steps):
        has_changes = any(step.changes for step in steps)
        return Result(lines(words, public), buttons=undo_button(steps[0]) if has_changes else ())
    # The model has seen a hidden roll, and any of its words could give it away.
    speaker, chat = steps[0].viewer, steps[0].origin.chat
    cover = Result(lines(say("gm.answered_privately", name=steps[0].origin.speaker.name), public))
    return Result(
        lines(words, receipts(steps, speaker)),
        audience=steps[0].origin.speaker.user,
        also=[] if chat.is_private else [cover],
    )


def _has_secrets(steps: list[Table]) -> bool:
    return any(audience != TABLE for step in steps for _, audience in step.rolls)
