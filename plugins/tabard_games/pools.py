"""SealDice's `.rsr` and `.ek`, which roll by Shadowrun's and Emoklore's rules at a table of any game."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Context, Result, action, as_reason, fill, say, syntax
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.game import system_called
from tabard.sheet_checks import Asked, CheckedSystem, Plan, roll_plan

Number = Annotated[str, Field(max_length=100)]
Reason = Annotated[str, Field(max_length=MAX_REASON_CHARS)]


class ShadowrunPool(Args):
    """How many dice to roll, as a number or a sum of the sheet's values, and what for."""

    dice: Number
    reason: Reason = ""


class EmoklorePool(Args):
    """A skill or a number of dice, the highest face that is a success, and what they are rolled for."""

    dice: Number
    target: Number = ""
    reason: Reason = ""


@action("fun shadowrun")
def roll_shadowrun(ctx: Context, args: ShadowrunPool) -> Result:
    """Count the fives and sixes of a pool of d6. More than half ones is a glitch."""
    sheet = ctx.table.character()
    asked = Asked(_rules("shadowrun"), sheet, reason=as_reason(args.reason))
    count = max(0, ctx.table.total(args.dice, sheet))
    result = roll_plan(ctx, asked, Plan(f"{count}SR", say("pool.hits")))
    judged = ctx.table.rolls[-1][0].judgement
    assert judged
    return replace(
        result, data={"hits": judged.tested, "glitch": judged.fumble or bool(judged.facts["glitch"])}
    )


@action("fun emoklore")
def roll_emoklore(ctx: Context, args: EmoklorePool) -> Result:
    """Count the d10 that are at most a target. With no target, the sheet gives it."""
    rules, sheet = _rules("emoklore"), ctx.table.character()
    read = partial(rules.read_line, sheet, total=lambda amount: ctx.table.total(amount, sheet))
    if args.target.startswith(("#", "＃")):
        asked = read(f"{args.dice} {args.target} {args.reason}")
    else:
        asked = replace(read(args.dice), reason=as_reason(args.reason))
        if args.target:
            target = read(args.target)
            asked.options["target"] = target.total(target.names)
    plan = rules.plan(asked)
    result = roll_plan(ctx, asked, plan._replace(title=plan.title or say("pool.successes")))
    judged = ctx.table.rolls[-1][0].judgement
    assert judged
    return replace(result, data={"successes": judged.tested, "level": judged.verdict or "fumble"})


def _rules(name: str) -> CheckedSystem:
    rules = system_called(name)
    assert isinstance(rules, CheckedSystem)
    return rules


syntax("fun", "rsr", glued=str.isdecimal)(partial(fill, roll_shadowrun))
syntax("fun", "ek")(partial(fill, roll_emoklore))
