"""`/roll` and `.rh`."""

from dataclasses import replace
from typing import Annotated

from tabard import dice
from tabard.actions import (
    Args,
    Button,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Role,
    action,
    describe_roll,
    lines,
    say,
    syntax,
)
from tabard.game import TABLE
from tabard.text import one_line

MAX_REASON_LENGTH = 500


class Dice(Args):
    expression: str = ""


class Roll(Dice):
    hidden: Annotated[bool, Named] = False


@action("roll", tool="roll_dice", role=Role.ANYONE, rank=10)
def roll(ctx: Context, args: Roll) -> Result:
    """Roll dice, such as 3d6+2, 4d6kh3 or 1d20+str, where str is a stored value. Never make up a roll."""
    result = _roll(ctx, args.expression, args.hidden)
    return replace(result, buttons=[Button(say("roll.again"), roll.call(**args.model_dump()))])


@action("gmroll", rank=11)
def roll_for_keeper(ctx: Context, args: Dice) -> Result:
    result = _roll(ctx, args.expression, hidden=True)
    copies = [
        Result(result.text, audience=user) for user in ctx.table.roster.keepers if user != ctx.speaker.user
    ]
    return replace(
        result,
        text=lines(result.text, "" if copies or ctx.table.is_keeper else say("roll.no_keeper")),
        also=[*result.also, *copies],
        buttons=[Button(say("roll.again"), roll_for_keeper.call(expression=args.expression))],
    )


def _roll(ctx: Context, typed: str, hidden: bool) -> Result:
    if hidden:
        ctx.require(Role.PLAYER)
    expression, reason = dice.split(typed, ctx.table.die)
    if len(reason) > MAX_REASON_LENGTH:
        raise Refusal("roll.reason_too_long", limit=MAX_REASON_LENGTH)
    audience = ctx.speaker.user if hidden else TABLE
    rolled = ctx.roll(expression, audience=audience)

    name = ctx.speaker.name
    headline = say("roll.secretly" if hidden else "roll.openly", name=name, total=rolled.total)
    if reason:
        headline = say("roll.with_reason", headline=headline, reason=one_line(reason, MAX_REASON_LENGTH))
    has_onlookers = hidden and not ctx.table.origin.chat.is_private
    return Result(
        lines(headline, describe_roll(rolled)),
        data={"expression": str(expression), "dice": list(rolled.faces), "total": rolled.total},
        audience=audience,
        also=[Result(say("roll.made_in_secret", name=name))] if has_onlookers else [],
    )


@syntax("roll", "roll", "r", glued=dice.starts_with_dice)
def read_roll(line: Line) -> Call:
    return roll.call(expression=line.rest())


@syntax("roll", "rh", glued=dice.starts_with_dice)
def read_hidden_roll(line: Line) -> Call:
    return roll.call(expression=line.rest(), hidden=True)
