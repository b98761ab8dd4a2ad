"""`/gm` outside a story: the model works on a draft with the speaker's rights, and answers with receipts."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from tabard.actions import Refusal, Result, Text, confided, lines, say, undo_button
from tabard.actions.draft import Conflict, Draft
from tabard.actions.play import Outcome
from tabard.actions.reply import Reply
from tabard.actions.tools import tools
from tabard.game import TABLE, Viewer
from tabard_gm.answer import shortened
from tabard_gm.budget import require_budget, warn_if_low
from tabard_gm.endpoint import Endpoint, connect
from tabard_gm.errors import ModelError, failure_of
from tabard_gm.loop import Loop
from tabard_gm.prompt import opening, remember
from tabard_gm.receipts import marked, public_rolls, receipts, without_marks
from tabard_gm.toolbox import Toolbox

MOST_IN_LINE = 4
LONGEST_ANSWER = 3_000


def lane_of(draft: Draft) -> str:
    """A lane of the model's own: its turns follow one another, while typed commands pass them by."""
    return f"gm {draft.origin.chat.table}"


async def assist(draft: Draft, text: str) -> Reply:
    lanes = draft.engine.lanes
    if lanes.length(lane_of(draft)) >= MOST_IN_LINE:
        raise Refusal("gm.queue_full")
    async with lanes.turn(lane_of(draft)):
        await draft.look(require_budget)
        attempts = [draft.restart(replace(draft.origin, door="gm")) for _ in range(2)]
        cause = say("gm.conflict")
        try:
            async with connect(draft) as endpoint:
                deadline = asyncio.get_running_loop().time() + endpoint.settings.llm_timeout
                for attempt in attempts:
                    with suppress(Conflict):
                        return await _attempt(endpoint, attempt, text, deadline)
        except (ModelError, TimeoutError) as error:
            cause = failure_of(error)
        except asyncio.CancelledError:
            if not any(public_rolls(attempt.steps) for attempt in attempts):
                raise
            cause = say("failure.stopping")
        rolls = max((public_rolls(attempt.steps) for attempt in attempts), key=len)
        failed = await draft.land(lambda ctx: Result(lines(cause, marked(rolls, ctx.table.lang))))
        return replace(failed, ok=False)


async def _attempt(endpoint: Endpoint, draft: Draft, text: str, deadline: float) -> Reply:
    """Play the turn and commit it. If the model fails before it has done anything, that is raised."""
    start, table = await draft.run(partial(opening, text=text))
    words: Text
    try:
        async with asyncio.timeout_at(deadline):
            answer = await Loop(endpoint, Toolbox(draft, tools(table)), start).run()
    except (ModelError, TimeoutError) as error:
        if not any(table.rolls or table.changes for _, table in draft.steps):
            raise
        # Dice that were rolled stay rolled, or a failure would be a way to roll again.
        words = say("gm.unfinished", cause=failure_of(error))
    else:
        words = answer = shortened(without_marks(answer), LONGEST_ANSWER)
        if not _has_secrets(draft) and not draft.origin.chat.is_aside:
            await draft.run(partial(remember, text=text, answer=answer))
    await draft.run(warn_if_low)
    return await draft.commit(partial(_summarise, words, _has_secrets(draft)))


def _summarise(words: Text, has_secrets: bool, steps: list[Outcome[Any]]) -> Result:
    table, warning = steps[0].table, steps[-1].value

    def shown(viewer: Viewer) -> Text:
        return marked(
            (row for step in steps for row in receipts(*step, viewer, say("gm.hidden_roll"))), table.lang
        )

    buttons = undo_button(table) if any(step.table.changes for step in steps) else []
    if not has_secrets:
        return Result(lines(words, shown(Viewer()), warning), buttons=buttons)
    # Any of the model's words could give away what it has seen.
    cover = lines(say("gm.answered_privately", name=table.origin.speaker.name), shown(Viewer()))
    return confided(Result(lines(words, shown(table.viewer), warning), buttons=buttons), table.origin, cover)


def _has_secrets(draft: Draft) -> bool:
    return draft.has_read_secret or any(who != TABLE for _, table in draft.steps for _, who in table.rolls)
