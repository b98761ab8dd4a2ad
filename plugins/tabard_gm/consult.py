"""A use of the model that is no turn, such as a recap: one request or two, then one commit."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from tabard.actions import Context, Refusal, Result, lines
from tabard.actions.draft import Draft
from tabard.actions.reply import Reply
from tabard_gm.assistant import MOST_IN_LINE, lane_of
from tabard_gm.budget import require_budget
from tabard_gm.endpoint import Endpoint, in_time
from tabard_gm.errors import ModelError, failure_of

T = TypeVar("T")


async def consult(
    draft: Draft,
    work: Callable[[Endpoint], Awaitable[T]],
    then: Callable[[Context, T], Result],
    otherwise: Result | None = None,
) -> Reply:
    """If the model fails, the reply gives the cause: after `otherwise`, or else as a refusal."""
    lanes = draft.engine.lanes
    if lanes.length(lane_of(draft)) >= MOST_IN_LINE:
        raise Refusal("gm.queue_full")
    async with lanes.turn(lane_of(draft)):
        await draft.look(require_budget)
        try:
            written = await in_time(draft, work)
        except ModelError as error:
            cause = failure_of(error)
            if otherwise is None:
                raise Refusal(cause.key) from None
            return await draft.answer(replace(otherwise, text=lines(otherwise.text, cause)))
        return await draft.land(lambda ctx: then(ctx, written))
