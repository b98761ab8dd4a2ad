"""The commands `/story status` and `/story workers`."""

from typing import Any, Literal

from tabard.actions import Args, Context, Result, action, lines, listed, say
from tabard.fights import fight_rules, turn_order
from tabard.game import GUEST, Json, Table
from tabard_gm.model.budget import accounts, describe_account
from tabard_gm.story.approval.requests import (
    decision_buttons,
    describe_pending,
    is_own,
    may_decide,
    pending,
    who_decides,
)
from tabard_gm.story.memory.memory import Memory
from tabard_gm.story.memory.summariser import FAILURES_TO_TRIP, Workers
from tabard_gm.story.memory.summariser import status as workers_status
from tabard_gm.story.modules.files import MAX_BYTES
from tabard_gm.story.modules.progress import reading_status
from tabard_gm.story.players import require_player
from tabard_gm.story.state import ApprovalRequest, AskedCheck, Story, TurnState, turn_number
from tabard_gm.story.turn.checks import describe_asked, open_checks


class WorkersArgs(Args):
    """Whether to let the workers run in parallel again."""

    reset: Literal["reset"] | None = None


@action("story status", aliases=["状态"], default=True, only_reads=True)
def show_status(ctx: Context, args: Args) -> Result:
    """Show the story's state, its players, what it waits for and the tokens used."""
    table, budgets = ctx.table, accounts(ctx)
    _, limit, used, elsewhere = budgets[0]
    story, state = Story.load(table), TurnState.load(table)
    phase = "none" if not story.id else "paused" if story.is_paused else "running"
    requests, names = (
        pending(table, state),
        [table.characters.active(user).owner for user in table.characters.one_each(story.in_play)],
    )
    asked = [] if story.is_paused else open_checks(table, state)  # Until it resumes, a roll answers none.
    heading = say(f"story_status.{phase}", title=story.title, turn=turn_number(table))
    reading = reading_status(table)
    text = lines(
        [heading, say("story_status.assisted") if story.is_assisted else ""]
        if story.id or not reading.data
        else "",
        reading.text,
        say("story_status.in_play", names=listed(names)) if names else "",
        describe_asked(table, asked),
        *map(describe_pending, requests),
        say("story_status.spoiled", names=listed(story.spoiled_by)) if story.spoiled_by else "",
        *(map(describe_account, budgets) if ctx.settings.llm_model else ()),
    )
    data: dict[str, Json] = {
        "state": phase,
        "title": story.title,
        "turn": turn_number(table),
        "assisted": story.is_assisted,
        "in_play": list(names),
        "requests": [_request(table, story, each) for each in requests],
        "checks": [_check(table, each) for each in asked],
        "awaited": _awaited(ctx) if phase == "running" else None,
        "has_failed": phase == "running" and _has_failed(table, state),
        "reading": reading.data,
        "max_module_bytes": MAX_BYTES,
        "is_player": ctx.speaker.user in story.players or table.may_manage,
        "is_in_play": ctx.speaker.user in story.in_play,
        "has_character": bool(table.characters.active().peek_all()),
        "ready": [each.name for each in story.ready],
        "may_start": _may_start(ctx, story),
        "usage": {
            "tokens": used.tokens + elsewhere,
            "cached": used.cached,
            "calls": used.requests,
            "budget": limit,
        },
    }
    return Result(text, data, buttons=decision_buttons(each.number for each in requests[:5]))


def may_begin(ctx: Context) -> bool:
    """Whether the speaker may start a story. As the model becomes keeper, the rule is that for a keeper.

    It reads no snapshot, so the secrets of a story that has ended don't stand in the way.
    """
    table = ctx.table
    is_taken = table.roster.seated or table.has_secrets_in_play
    return table.may_manage or not (is_taken or ctx.speaker.user.startswith(GUEST))


def _may_start(ctx: Context, story: Story) -> bool:
    """Whether `/story start` would begin a story, or resume this one."""
    if not ctx.settings.has_model_at(ctx.table.origin.chat.table):
        return False
    if not story.id:
        return may_begin(ctx)
    return story.is_paused and (ctx.speaker.user in story.players or ctx.table.may_manage)


def _awaited(ctx: Context) -> Json:
    """Return the player whom a fight is waiting for, if any, and whether the speaker has a question open."""
    table = ctx.table
    if not ((turn := turn_order().turn(table)) and turn.user):
        return None
    sheet, is_up = table.characters.active(turn.user), table.speaks_for(turn.user)
    is_asked = is_up and (turn.is_reaction or fight_rules(table).question(ctx, sheet, True) is not None)
    return {"name": sheet.owner, "is_own": is_up, "is_asked": is_asked}


def _has_failed(table: Table, state: TurnState) -> bool:
    """Whether the latest turn lacks its answer or its narration, which `/story retry` would give."""
    last = Memory.load(table).last
    return any(line.turn == turn_number(table) for line in state.unanswered) or bool(last and last.is_untold)


def _request(table: Table, story: Story, request: ApprovalRequest) -> Json:
    return {
        "id": request.number,
        "text": request.text,
        "may_decide": may_decide(table, story, request),
        "is_own": is_own(table, request),
        "waits_for": who_decides(table, story, request),
    }


def _check(table: Table, asked: AskedCheck) -> Json:
    return {
        "name": table.characters.active(asked.user).owner,
        "is_own": table.speaks_for(asked.user),
        "skill": asked.skill,
        "wording": asked.wording,
    }


@action("story workers", aliases=["后台"])
def workers(ctx: Context, args: WorkersArgs) -> Result:
    """Show how the background summary and notes are doing, or reset their count of failures."""
    Story.required(ctx.table)
    if args.reset:
        require_player(ctx)
        with Workers.edit(ctx.table) as stored:
            stored.breaker.disabled, stored.breaker.failures = False, 0
    data: Any = workers_status(ctx)
    breaker = data["parallelProcessing"]
    mode = "off" if not breaker["enabled"] else "tripped" if breaker["disabled"] else "parallel"

    rows, never = [say(f"workers.{mode}", count=FAILURES_TO_TRIP)], say("workers.never")
    for name, each in data["agents"].items():
        activity = say("workers.running" if each["running"] else "workers.idle")
        updated = each["lastUpdate"] or never
        rows.append(say("workers.row", name=say(f"workers.{name}"), state=activity, updated=updated))
    counts = {"failures": breaker["failures"], "fallbacks": breaker["fallbackCount"]}
    rows.append(say("workers.counts", **counts, success=breaker["lastUsed"] or never))
    if breaker["lastFailure"]:
        rows.append(say("workers.reasons", failure=breaker["lastFailure"], fallback=breaker["lastFallback"]))
    return Result(lines(*rows), data)
