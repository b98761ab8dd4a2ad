"""The commands `/story approve` and `deny`, and `retry` and `limit`, which may need approval."""

from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field, model_validator

from tabard.actions import (
    Args,
    Context,
    Instead,
    Key,
    Refusal,
    Result,
    Text,
    action,
    lines,
    listed,
    registry,
    say,
)
from tabard.fights import turn_order
from tabard.game import Table, Viewer
from tabard_gm.model.budget import require_budget
from tabard_gm.receipts import receipts
from tabard_gm.story import fighting
from tabard_gm.story.approval.gains import ALLOWANCES, allowance_named, describe_allowance, gains_by, limit_of
from tabard_gm.story.approval.interceptor import forget_rewound
from tabard_gm.story.approval.requests import (
    UNLISTED_PREFIX,
    action_of,
    describe_pending,
    describe_public,
    is_own,
    may_decide,
    pending,
    request_approval,
    run_approved,
    run_as_narrator,
    unlisted_action,
    who_decides,
)
from tabard_gm.story.memory.memory import Memory, forget_undone
from tabard_gm.story.players import require_player
from tabard_gm.story.state import ApprovalRequest, Story, TurnState, require_at_table
from tabard_gm.story.turn.turn import narrate_again, take_turn
from tabard_gm.story.turn.typed import note_typed, with_fight_played

_MAX_WITHDRAWN_ROLLS = 50


class RequestNumber(Args):
    """The number of a request. It may be left out when only one is waiting."""

    number: int | None = Field(None, ge=1, le=10**9)


class LimitArgs(Args):
    """An allowance or a value's key, and its size for a scene. With no number, it is only shown."""

    key: Key | None = None
    most: int | None = Field(None, ge=0, le=10**12)

    @model_validator(mode="before")
    @classmethod
    def _join_words(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Read a name of several words, such as `magic items`, whose last are typed where the number is."""
        if not (given.get("key") and isinstance(given.get("most"), str)):
            return given
        *words, last = f"{given['key']} {given['most']}".split()
        if last.isalpha():
            return {**given, "key": " ".join([*words, last]), "most": None}
        return {**given, "key": " ".join(words), "most": last.removesuffix("%")}


class RetryArgs(Args):
    """The ledger entry of the turn to take back."""

    entry: str


@action("story retry", aliases=["重试"])
def retry(ctx: Context, args: Args) -> Result:
    """Run a failed turn or narration again, or ask for approval to take back a turn that was committed."""
    table, story = ctx.table, require_player(ctx)
    Story.running(table)
    require_budget(ctx)
    require_at_table(table)
    with TurnState.edit(table) as state:
        state.put_back(state.unanswered)
    if state.waiting:
        return Result(job=take_turn)
    if (last := Memory.load(table).last) is None:
        raise Refusal("story.nothing_to_retry")
    if last.is_untold:
        return Result(job=narrate_again)
    if table.is_keeper:
        return take_back.handler(ctx, RetryArgs(entry=last.entry))
    run_as_narrator(ctx, registry["undo"].call(entry=last.entry))
    what, gains = say("approval.retry", name=ctx.speaker.name), gains_by(ctx, story, table.changes)
    raise Instead(partial(request_approval, call=take_back.call(entry=last.entry), what=what, gains=gains))


@unlisted_action("retry")
def take_back(ctx: Context, args: RetryArgs) -> Result:
    """Undo the last turn and run it again, with the same dice, so that a retry never changes the luck."""
    table, memory = ctx.table, Memory.load(ctx.table)
    Story.running(table)
    if memory.last is None or memory.last.entry != args.entry:
        raise Refusal("approval.moved_on")
    run_as_narrator(ctx, registry["undo"].call(entry=args.entry))
    forget_undone(table)
    with TurnState.edit(table) as state:
        state.put_back(memory.last.lines)
        state.dice = memory.dice
    return Result(lines(say("story.retrying"), describe_public(table.changes)), job=take_turn)


@action("story approve", aliases=["同意", "确认", "confirm"])
def approve(ctx: Context, args: RequestNumber) -> Result:
    """Approve a request, and run its call."""
    table, (story, request) = ctx.table, _take(ctx, args.number, is_denial=False)
    turn = turn_order().turn(table)
    result, heading = run_approved(ctx, story, request), say("approval.approved", name=ctx.speaker.name)
    forget_rewound(table, action_of(request).for_system(table.system.name))
    if request.action.startswith(UNLISTED_PREFIX) and not action_of(request).tool:
        text = lines("" if request.user == ctx.speaker.user else heading, result.text)
        return replace(result, text=text, discloses=True)
    reply = _approved(table, request, result, heading)
    if not (turn and action_of(request).traits & fighting.TAKES_TURN):
        note_typed(ctx, result)
        return reply
    fighting.mark_acted(table, table.characters.account_for(request.user))
    return with_fight_played(ctx, reply, turn)


def _approved(table: Table, request: ApprovalRequest, result: Result, heading: Text) -> Result:
    """Return what the table is told of an approved call's result."""
    if request.as_narrator:  # Its own reply was written for a keeper's eyes.
        if table.undone:
            heading = say("approval.undone", name=table.origin.speaker.name)
            return Result(lines(heading, describe_public(table.changes)))
        rows = receipts(result, table, Viewer())
        # The receipts have the public notices.
        table.notices[:] = [notice for notice in table.notices if not Viewer().sees(notice.audience)]
        return Result(lines(heading, *rows))
    if not Viewer().sees(result.audience):
        return Result(heading, also=[result])
    return replace(result, text=lines(heading, result.text))


@action("story deny", aliases=["拒绝", "cancel", "取消"])
def deny(ctx: Context, args: RequestNumber) -> Result:
    """Deny a request, or withdraw one's own."""
    _, request = _take(ctx, args.number, is_denial=True)
    with TurnState.edit(ctx.table) as state:
        seen = [(key, faces) for key, faces in request.dice.dice if key[1] in request.rolled]
        state.withdrawn = [*state.withdrawn, *seen][-_MAX_WITHDRAWN_ROLLS:]
    return Result(say("approval.denied", what=request.text), {"denied": request.number})


@action("story limit", aliases=["上限"])
def limit(ctx: Context, args: LimitArgs) -> Result:
    """Show what a scene allows with no source, or change that. A player's change needs approval."""
    table, story = ctx.table, require_player(ctx)
    name = allowance_named(table, args.key) if args.key else ""
    if args.most is None:
        names = [name] if name else [*ALLOWANCES, *filter(None, [table.system.parts.health]), *story.limits]
        limits = {each: limit_of(table, story, each.split(".")) for each in names}
        shown = listed(describe_allowance(table, *each) for each in limits.items())
        text = lines(say("allowance.shown", allowances=shown), "" if name else say("allowance.how"))
        return Result(text, {"limit": limits[name]} if name else {"limits": dict(limits)})
    if table.is_keeper:
        return set_limit.handler(ctx, args)
    what = say("approval.limit", name=ctx.speaker.name, allowance=describe_allowance(table, name, args.most))
    return request_approval(ctx, set_limit.call(**args.model_dump()), what)


@unlisted_action("limit")
def set_limit(ctx: Context, args: LimitArgs) -> Result:
    """Store one of a story's own allowances."""
    name, most = allowance_named(ctx.table, args.key or ""), args.most or 0
    with Story.edit(ctx.table) as story:
        others = {key: n for key, n in story.limits.items() if allowance_named(ctx.table, key) != name}
        story.limits = others | {name: most}
    return Result(
        say("allowance.shown", allowances=describe_allowance(ctx.table, name, most)), {"limit": most}
    )


def _take(ctx: Context, number: int | None, is_denial: bool) -> tuple[Story, ApprovalRequest]:
    """Take a request off the list, for someone who may decide it. Anyone may withdraw their own."""
    table = ctx.table
    # Where sheets are locked, the assistant's calls wait for the keeper with no story.
    story = Story.load(table) if TurnState.load(table).requests else Story.required(table)
    with TurnState.edit(table) as state:
        state.requests = pending(table, state)
        if not (named := [each for each in state.requests if number in (None, each.number)]):
            raise Refusal("approval.none")
        open_to = [r for r in named if may_decide(table, story, r) or (is_denial and is_own(table, r))]
        if not open_to:
            if story.id:
                require_player(ctx)
            raise Refusal(f"approval.only_{who_decides(table, story, named[-1])}", name=named[-1].name)
        if len(named) > 1:  # Even if only one is the speaker's to decide, they may mean another.
            word, rows = "deny" if is_denial else "approve", lines(*map(describe_pending, named))
            raise Refusal("approval.which", word=word, number=open_to[0].number, rows=rows)
        state.requests.remove(open_to[0])
    return story, open_to[0]
