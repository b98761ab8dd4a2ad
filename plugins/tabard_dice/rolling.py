"""`/roll` and `.rh`."""

from typing import Annotated

from tabard import dice
from tabard.actions import (
    Args,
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


class Roll(Args):
    expression: str = ""
    hidden: Annotated[bool, Named] = False


@action("roll", tool="roll_dice", role=Role.ANYONE, rank=10)
def roll(ctx: Context, args: Roll) -> Result:
    """Roll dice, such as 3d6+2, 4d6kh3 or 1d20+str, where str is a stored value. Never make up a roll."""
    if args.hidden:
        ctx.require(Role.PLAYER)
    expression, reason = dice.split(args.expression, ctx.table.system.die)
    if len(reason) > MAX_REASON_LENGTH:
        raise Refusal("roll.reason_too_long", limit=MAX_REASON_LENGTH)
    audience = ctx.speaker.user if args.hidden else TABLE
    rolled = ctx.roll(expression, audience=audience)

    name = ctx.speaker.name
    headline = say("roll.secretly" if args.hidden else "roll.openly", name=name, total=rolled.total)
    if reason:
        headline = say("roll.with_reason", headline=headline, reason=one_line(reason, MAX_REASON_LENGTH))
    has_onlookers = args.hidden and not ctx.table.origin.chat.is_private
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
