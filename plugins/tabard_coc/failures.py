"""What can be done about a failed check: pushing it, or spending Luck."""

import re
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Button,
    Call,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    Trait,
    TypedOnly,
    Whose,
    action,
    as_reason,
    describe_reason,
    fill,
    lines,
    registry,
    report,
    say,
    syntax,
    undo_button,
)
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.dice.syntax import Name
from tabard.game import Character
from tabard.text import narrow
from tabard_coc.attempt import Attempt, Level
from tabard_coc.combined import roll_combination
from tabard_coc.notes import Notes, never_pushed
from tabard_coc.parsing import require_skill

# The Chinese word also opens table talk, and whoever asks about pushing has not yet chosen to.
_QUESTION = re.compile(r"(?:[?？吗嗎呢][\s!！。.~～]*+$|[什甚][么麼]意思|啥意思)")


class PushArgs(Args):
    """How the character tries again, and who they are."""

    reason: str = Field("", max_length=MAX_REASON_CHARS)
    user_id: Player = None
    check: Annotated[str, TypedOnly] = ""
    """The id of the call that a button was drawn for. If a later check has failed, the push is refused."""


@action("push", system="coc", rank=53, traits=Trait.FOLLOWS_RULES | Trait.ACT)
def push(ctx: Context, args: PushArgs) -> Result:
    """Roll a character's last failed check again, just as it was asked. The second roll stands."""
    character = ctx.actor(args.user_id)
    notes, reason = Notes(ctx.table, character), describe_reason(args.reason)
    rolled = roll_combination(ctx, character, notes.take_push(args.check))
    notes.record_pushed(rolled)
    deciding, mark = rolled.deciding, say("push.mark")
    warning = "" if deciding.level.is_success else character.phrase("push.failed")
    return Result(
        lines(rolled.describe([mark, reason]), warning),
        {**deciding.data, "pushed": True},
        buttons=undo_button(ctx.table),
        receipt=lines(rolled.describe(mark), warning),
        checks=[deciding.verdict],
    )


@syntax(
    "push", "孤注一掷", "孤注一擲", glued=bool, only_if=lambda rest: not _QUESTION.search(rest), system="coc"
)
@syntax("push", system="coc")
def read_push(line: Line) -> Call:
    """Parse `/push`, which may say how the character tries again."""
    user = line.sole_mention()
    return push.call(reason=as_reason(line.rest()), user_id=user)


def push_button(ctx: Context, failed: Attempt) -> list[Button]:
    """Return a button that pushes a check, in a list. It is empty if the check can't be pushed."""
    if (
        failed.level is not Level.FAILURE
        or not failed.character.user
        or never_pushed(failed.character, failed.skill)
    ):
        return []
    return [Button(say("push.button"), push.call(check=ctx.table.mark.entry))]


class LuckArgs(Whose):
    """Whose Luck is spent, and how much."""

    points: int | None = Field(None, ge=1, le=999)


@action("luck show", default=True, system="coc", rank=53)
def show_luck(ctx: Context, args: Whose) -> Result:
    """Show a character's Luck, and what it would cost to turn their last failure into a success."""
    character = ctx.table.character(args.user_id)
    luck, failure = _luck(ctx, character), Notes(ctx.table, character).last_failure
    offer = (
        character.phrase("luck.offer", points=failure["roll"] - failure["target"], **failure)
        if failure
        else ""
    )
    return Result(lines(character.phrase("luck.shown", luck=luck), offer), {"luck": luck})


@action("luck spend", tool="spend_luck", system="coc", traits=Trait.FOLLOWS_RULES | Trait.ACT)
def spend_luck(ctx: Context, args: LuckArgs) -> Result:
    """Spend a character's Luck. With no points, spend just enough to make their last failed check succeed."""
    character = ctx.actor(args.user_id)
    notes, luck = Notes(ctx.table, character), _luck(ctx, character)
    failure = notes.last_failure
    needed = failure["roll"] - failure["target"] if failure else None
    if (points := args.points or needed) is None:
        raise Refusal("luck.pushed" if notes.has_just_pushed else "luck.nothing_failed")
    if failure and needed and points < needed:
        raise Refusal("luck.too_few", skill=failure["skill"], needed=needed)
    if points > luck:
        raise character.refusal("luck.not_enough", points=points, luck=luck)
    with ctx.table.ruling():
        character.add(character.system.label("luck", ctx.table.lang), -points)
    spent = character.phrase("luck.spent", before=luck, after=luck - points)
    if not failure:
        return report(ctx, {"luck": luck - points}, spent)
    notes.use_failure()
    saved = character.phrase("luck.saved", now=max(1, failure["roll"] - points), **failure)
    return report(ctx, {"luck": luck - points, "success": True}, lines(saved, spent))


@syntax("luck", system="coc")
def read_luck(line: Line) -> Call:
    """Parse `/luck`, where a bare number spends that much."""
    user = line.sole_mention()
    is_number = narrow(line.peek())[:1].isdecimal()
    return fill(spend_luck if is_number else registry.command("luck").choose(line), line, user_id=user)


def _luck(ctx: Context, character: Character) -> int:
    require_skill(character, character.system.label("luck", ctx.table.lang))
    return ctx.table.total(Name("luck"), character)
