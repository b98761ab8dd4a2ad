"""SealDice's `.rsr` and `.ek`, which roll by Shadowrun's and Emoklore's rules at a table of any game."""

import re
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, action, fill, say, syntax
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.game import system_called
from tabard.sheet_checks import Asked, CheckedSystem, roll_plan
from tabard.text import flatten

_FIRST_NAME = re.compile(r"[^-+(0-9]+")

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
    rules, sheet = _rules("shadowrun"), ctx.table.character()
    count = max(0, ctx.table.total(args.dice, sheet))
    try:
        asked = Asked(rules, sheet, given=count, reason=rules.read_reason(args.reason))
    except Refusal:  # It opens with a limit or a threshold, or else is refused again.
        asked = rules.read_line(
            sheet, f"{count} {args.reason}", lambda amount: ctx.table.total(amount, sheet)
        )
    result = roll_plan(ctx, asked, rules.plan(asked)._replace(title=say("pool.hits")))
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
    first = _FIRST_NAME.match(flatten(args.target))
    if first and not rules.knows(first[0]) and Asked(rules, sheet).number(rules.canonical(first[0])) is None:
        # What stands in the target's place is no number or value, so it is an option or opens the reason.
        asked = read(f"{args.dice} {args.target} {args.reason}")
    else:
        asked = replace(read(args.dice), reason=rules.read_reason(args.reason))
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
