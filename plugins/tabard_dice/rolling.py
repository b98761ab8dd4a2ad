"""`/roll` and `/gmroll`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from tabard import dice
from tabard.actions import Args, Button, Context, Named, Refusal, Result, Role, TypedOnly, action, lines, say
from tabard.game import TABLE, Json
from tabard.game.formulas import read_formula
from tabard_dice.replies import Series, describe_series

MAX_REASON_LENGTH = 500


class Dice(Args):
    expression: str = ""


class Roll(Dice):
    hidden: Annotated[bool, Named] = False
    brief: Annotated[bool, TypedOnly] = False
    """Leave out the working."""
    values_of: Annotated[str | None, TypedOnly] = None


@action("roll", tool="roll_dice", role=Role.ANYONE, rank=10)
def roll(ctx: Context, args: Roll) -> Result:
    """Roll dice, such as 3d6+2, 4d6kh3 or 1d20+str, where str is a stored value. Never make up a roll."""
    again = roll.call(**args.model_dump(exclude_unset=True))
    return replace(_roll(ctx, args), buttons=[Button(say("roll.again"), again)])


@action("gmroll", rank=11)
def roll_for_keeper(ctx: Context, args: Dice) -> Result:
    result = _roll(ctx, Roll(expression=args.expression, hidden=True))
    copies = [
        Result(result.text, audience=user) for user in ctx.table.roster.keepers if user != ctx.speaker.user
    ]
    return replace(
        result,
        text=lines(result.text, "" if copies or ctx.table.is_keeper else say("roll.no_keeper")),
        also=[*result.also, *copies],
        buttons=[Button(say("roll.again"), roll_for_keeper.call(expression=args.expression))],
    )


def _roll(ctx: Context, args: Roll) -> Result:
    if args.hidden or args.values_of:
        ctx.require(Role.PLAYER)
    character, die = ctx.record(player=args.values_of), ctx.table.die
    orders = dice.split_line(args.expression, die, partial(read_formula, character, die))
    if sum(len(order.reason) for order in orders) > MAX_REASON_LENGTH:
        raise Refusal("roll.reason_too_long", limit=MAX_REASON_LENGTH)
    audience = ctx.speaker.user if args.hidden else TABLE
    series = [
        Series([ctx.table.roll(expression, character, audience) for _ in range(times)], reason)
        for expression, times, reason in orders
    ]

    name = ctx.speaker.name
    roller = say("roll.for", name=name, owner=character.owner) if args.values_of else name
    data = [_data(rolled) for each in series for rolled in each.rolls]
    has_onlookers = args.hidden and not ctx.table.origin.chat.is_private
    return Result(
        describe_series(series, roller, is_hidden=args.hidden, is_brief=args.brief),
        data=data[0] if len(data) == 1 else {"rolls": data},
        audience=audience,
        also=[Result(say("roll.made_in_secret", name=name))] if has_onlookers else [],
    )


def _data(rolled: dice.Roll) -> Json:
    data = {"expression": rolled.expression.spelling, "dice": list(rolled.faces), "total": rolled.total}
    if rolled.tested is not None:
        data |= {"tested": rolled.tested, "success": bool(rolled.total)}
    if labels := rolled.labels:
        data |= {"labels": labels}
    return data
