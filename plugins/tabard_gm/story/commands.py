"""`/story`, but for its start and end."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Instead,
    Key,
    Refusal,
    Result,
    Suggest,
    Text,
    action,
    describe_value,
    lines,
    listed,
    registry,
    say,
)
from tabard.game import Json, Viewer
from tabard.game.collections import SECRETS
from tabard.game.targets import pick
from tabard_gm.budget import accounts, describe_account, require_budget
from tabard_gm.receipts import receipts
from tabard_gm.story.approvals import (
    ask,
    carry_out,
    decision_buttons,
    deed,
    may_decide,
    pending,
    refusal_to_decide,
)
from tabard_gm.story.cast import admission, require_player
from tabard_gm.story.checks import describe_asked, open_checks
from tabard_gm.story.gains import gains_by, limit_of
from tabard_gm.story.memory import Memory, forget_undone
from tabard_gm.story.recap import recap
from tabard_gm.story.rules import describe_public, note_typed, settle, try_unseen
from tabard_gm.story.state import Floor, Outline, Request, Story, turn_number
from tabard_gm.story.turn import take_turn, tell_again
from tabard_gm.story.workers import FAILURES_TO_TRIP, Workers
from tabard_gm.story.workers import status as workers_status


def _ready(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (sheet.name for sheet in Story.at(ctx.table).ready)


class Which(Args):
    number: int | None = Field(None, ge=1, le=10**9)


class Role(Args):
    name: Annotated[str, Field(max_length=100), Suggest(_ready)] = ""


class Limit(Args):
    key: Key
    most: int | None = Field(None, ge=0, le=10**12)


class Retrying(Args):
    entry: str


class Switch(Args):
    reset: Literal["reset"] | None = None


@action("story status", aliases=["状态"], default=True)
def show_status(ctx: Context, args: Args) -> Result:
    table, (here, total) = ctx.table, accounts(ctx)
    story, floor = Story.at(table), Floor.at(table)
    state = "none" if not story.id else "paused" if story.is_paused else "running"
    requests, names = pending(table, floor), [table.cast.active(user).owner for user in story.in_play]
    heading = say(f"story_status.{state}", title=story.title, turn=turn_number(table))
    text = lines(
        [heading, say("story_status.assisted") if story.is_assisted else ""],
        say("story_status.in_play", names=listed(names)) if names else "",
        describe_asked(table, open_checks(table, floor)),
        *(say("story_status.request", number=each.number, what=each.text) for each in requests),
        say("story_status.spoiled", names=listed(story.spoiled_by)) if story.spoiled_by else "",
        *(map(describe_account, (here, total)) if ctx.settings.llm_model else ()),
    )
    data: dict[str, Json] = {
        "state": state,
        "title": story.title,
        "turn": turn_number(table),
        "assisted": story.is_assisted,
        "in_play": list(names),
        "requests": [
            {"id": r.number, "text": r.text, "may_decide": may_decide(table, story, r)} for r in requests
        ],
        "usage": {"tokens": here.tokens, "cached": here.cached, "calls": here.requests, "budget": here.limit},
    }
    return Result(text, data, buttons=decision_buttons(each.number for each in requests[:5]))


@action("story join", aliases=["加入"])
def join(ctx: Context, args: Role) -> Result:
    story, table = Story.required(ctx.table), ctx.table
    if table.origin.chat.is_aside:
        raise Refusal("story.at_the_table")
    if args.name and (table.character().peek_all() or ctx.speaker.user in story.in_play or not story.ready):
        raise Refusal(
            "story_cast.has_one" if story.ready else "story_cast.none_ready", name=table.character().owner
        )
    wanted = pick(args.name, [(sheet.name, sheet) for sheet in story.ready]) if args.name else None
    return admission(ctx, wanted) or Result(
        "" if table.notices else say("story_cast.in_play", name=table.character().owner)
    )


@action("story stop", aliases=["pause", "暂停"])
def stop(ctx: Context, args: Args) -> Result:
    require_player(ctx)
    story = Story.running(ctx.table)
    story.is_paused, story.sitting = True, ctx.table.mark.entry
    story.save(ctx.table)
    with Floor.edit(ctx.table) as floor:
        floor.unanswered = [line for line in floor.waiting if not line.is_typed] or floor.unanswered
        floor.waiting = [line for line in floor.waiting if line.is_typed]
    return Result(say("story.stopped", title=story.title))


@action("story recap", aliases=["回顾"])
def show_recap(ctx: Context, args: Args) -> Result:
    return recap(ctx, say("story.title", title=Story.required(ctx.table).title))


@action("story retry", aliases=["重试"])
def retry(ctx: Context, args: Args) -> Result:
    """What failed is simply tried again. A turn that landed has to be taken back, which takes approval."""
    table, story = ctx.table, require_player(ctx)
    Story.running(table)
    require_budget(ctx)
    if table.origin.chat.is_aside:
        raise Refusal("story.at_the_table")
    with Floor.edit(table) as floor:
        floor.waiting, floor.unanswered = [*floor.unanswered, *floor.waiting], []
    if floor.waiting:
        return Result(job=take_turn)
    if (last := Memory.at(table).last) is None:
        raise Refusal("story.nothing_to_retry")
    if not last.narration:
        return Result(job=tell_again)
    if table.is_keeper:
        return take_back.handler(ctx, Retrying(entry=last.entry))
    try_unseen(ctx, registry["undo"].call(entry=last.entry))
    what, gains = say("approval.retry", name=ctx.speaker.name), gains_by(table, story, table.changes)
    raise Instead(partial(ask, call=take_back.call(entry=last.entry), what=what, gains=gains))


@deed("retry")
def take_back(ctx: Context, args: Retrying) -> Result:
    """The new turn meets the old one's dice, so a retry changes the ruling and never the luck."""
    table, memory = ctx.table, Memory.at(ctx.table)
    Story.running(table)
    if memory.last is None or memory.last.entry != args.entry:
        raise Refusal("approval.moved_on")
    try_unseen(ctx, registry["undo"].call(entry=args.entry))
    forget_undone(table)
    with Floor.edit(table) as floor:
        floor.waiting, floor.dice = [*memory.last.lines, *floor.waiting], memory.dice
    return Result(lines(say("story.retrying"), describe_public(table.changes)), job=take_turn)


@action("story approve", aliases=["同意", "确认", "confirm"])
def approve(ctx: Context, args: Which) -> Result:
    table, (story, request) = ctx.table, _take(ctx, args.number, is_denial=False)
    result, heading = carry_out(ctx, story, request), say("approval.approved", name=ctx.speaker.name)
    settle(table, request.action)
    if request.action.startswith("deed "):
        return replace(
            result,
            text=lines("" if request.user == ctx.speaker.user else heading, result.text),
            discloses=True,
        )
    note_typed(ctx, result)
    if request.as_narrator:  # Its own reply was written for a keeper's eyes.
        rows = [describe_public(table.changes)] if table.undone else receipts(result, table, Viewer())
        table.notices[:] = [notice for notice in table.notices if not Viewer().sees(notice.audience)]
        return Result(
            lines(say("approval.undone", name=ctx.speaker.name) if table.undone else heading, *rows)
        )
    if not Viewer().sees(result.audience):
        return Result(heading, also=[result])
    return replace(result, text=lines(heading, result.text))


@action("story deny", aliases=["拒绝", "cancel", "取消"])
def deny(ctx: Context, args: Which) -> Result:
    _, request = _take(ctx, args.number, is_denial=True)
    return Result(say("approval.denied", what=request.text), {"denied": request.number})


@action("story limit", aliases=["上限"])
def limit(ctx: Context, args: Limit) -> Result:
    story = require_player(ctx)
    if args.most is None:
        most = limit_of(ctx.table, story, [ctx.table.system.canonical(step) for step in args.key.split(".")])
        return Result(say("gain.limit", key=args.key, limit=most), {"limit": most})
    if ctx.table.is_keeper:
        return set_limit.handler(ctx, args)
    what = say("approval.limit", name=ctx.speaker.name, key=args.key, limit=args.most)
    return ask(ctx, set_limit.call(**args.model_dump()), what)


@deed("limit")
def set_limit(ctx: Context, args: Limit) -> Result:
    with Story.edit(ctx.table) as story:
        story.limits[".".join(map(ctx.table.system.canonical, args.key.split(".")))] = args.most or 0
    return Result(say("gain.limit", key=args.key, limit=args.most or 0), {"limit": args.most})


@action("story spoil", aliases=["剧透"])
def spoil(ctx: Context, args: Args) -> Result:
    table, story = ctx.table, require_player(ctx)
    if story.is_assisted:
        table.require_keeper()
    elif table.origin.chat.linked_from:  # The announcement would reach only the linked chat.
        raise Refusal("story.at_the_table")
    else:
        story.spoiled_by = list(dict.fromkeys([*story.spoiled_by, ctx.speaker.name]))
        story.save(table)
    rows: list[Text] = [
        say("spoil.row", name=name, text=text) for name, text in Outline.at(table).sections.items()
    ]
    secrets = {
        **table.record(SECRETS).peek_all(),
        **{str(name): table.cast.npc(id).peek_all() for id, name in table.cast.npcs.peek_all().items()},
    }
    rows += [say("spoil.row", name=name, text=describe_value(value)) for name, value in secrets.items()]
    told = Result(lines(*rows) or say("spoil.nothing"), audience=ctx.speaker.user)
    return Result(say("spoil.announced", name=ctx.speaker.name), also=[told])


@action("story workers", aliases=["后台"])
def workers(ctx: Context, args: Switch) -> Result:
    Story.required(ctx.table)
    if args.reset:
        require_player(ctx)
        with Workers.edit(ctx.table) as stored:
            stored.breaker.disabled, stored.breaker.failures = False, 0
    data: Any = workers_status(ctx)
    breaker = data["parallelProcessing"]
    mode = "off" if not breaker["enabled"] else "tripped" if breaker["disabled"] else "parallel"

    def shown(value: str | None) -> Text:
        return value or say("workers.never")

    text = lines(
        say(f"workers.{mode}", count=FAILURES_TO_TRIP),
        *(
            say(
                "workers.row",
                name=say(f"workers.{name}"),
                state=say("workers.running" if each["running"] else "workers.idle"),
                updated=shown(each["lastUpdate"]),
            )
            for name, each in data["agents"].items()
        ),
        say(
            "workers.counts",
            failures=breaker["failures"],
            fallbacks=breaker["fallbackCount"],
            success=shown(breaker["lastUsed"]),
        ),
        say("workers.reasons", failure=breaker["lastFailure"], fallback=breaker["lastFallback"])
        if breaker["lastFailure"]
        else "",
    )
    return Result(text, data)


def _take(ctx: Context, number: int | None, is_denial: bool) -> tuple[Story, Request]:
    """Take a request off the list, for someone who may decide it. Anyone may withdraw their own."""
    table, story = ctx.table, Story.required(ctx.table)
    with Floor.edit(table) as floor:
        floor.requests = pending(table, floor)
        if not (named := [each for each in floor.requests if number in (None, each.number)]):
            raise Refusal("approval.none")
        open_to = [
            r for r in named if may_decide(table, story, r) or (is_denial and r.user == ctx.speaker.user)
        ]
        if not open_to:
            raise refusal_to_decide(story, named[-1])
        if len(open_to) > 1:
            rows = lines(
                *(say("story_status.request", number=each.number, what=each.text) for each in open_to)
            )
            raise Refusal(
                "approval.which", word="deny" if is_denial else "approve", number=open_to[0].number, rows=rows
            )
        floor.requests.remove(open_to[0])
    return story, open_to[0]
