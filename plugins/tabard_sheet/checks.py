"""`/check`, `.ra` and `.rc`, which the table's rule system answers."""

import re

from tabard import dice
from tabard.actions import (
    Call,
    Context,
    Line,
    Result,
    action,
    confided,
    describe_reason,
    describe_roll,
    lines,
    say,
    syntax,
)
from tabard.actions.checks import Check, check_for, check_handlers
from tabard.game import TABLE, systems
from tabard.text import flatten

_GLUED = re.compile(r"[bp][0-9]*(?![a-z])|(?P<name>[a-z]+)")


@action("check", tool="check", rank=15)
def check(ctx: Context, args: Check) -> Result:
    """Roll a character's skill or ability by the table's rules, using the stored value, and judge the result.

    In Call of Cthulhu the name may be followed by hard or extreme, bonus or penalty, and +10 or -10.
    In D&D it may be followed by adv or dis, extra dice such as +1d4, and dc 15.
    """
    if not args.skill.strip():
        raise check.missing("skill")
    result = check_handlers.get(ctx.table.system.name, generic_check)(ctx, args)
    if args.hidden:
        return confided(result, ctx.table.origin, say("check.hidden", name=ctx.table.cast.active().owner))
    return result


@check_for("generic")
def generic_check(ctx: Context, args: Check) -> Result:
    """The table's die plus the value."""
    character = ctx.actor(args.user_id)
    start = f"1d{ctx.table.die}{character.effects.bonus('check')}"
    expression, reason = dice.split(f"{start}+{args.skill}", ctx.table.die)
    roll = ctx.table.roll(expression, character, ctx.speaker.user if args.hidden else TABLE)
    headline = character.phrase("check.total", total=roll.total)
    text = lines([headline, describe_reason(reason)], describe_roll(roll))
    return Result(text, {"skill": args.skill.split()[0], "total": roll.total}, discloses=True)


def _is_glued_argument(rest: str) -> bool:
    """True for `.rab2侦查` and `.rapow`, false for `.random`."""
    match = _GLUED.match(flatten(rest[:40]))
    return match is not None and (
        not match["name"] or any(each.knows(match["name"]) for each in systems.values())
    )


@syntax("check", "check", "ra", "rc", glued=_is_glued_argument)
def read_check(line: Line) -> Call:
    user = line.sole_mention()
    return check.call(skill=line.rest(), user_id=user)


@syntax("check", "rah", "rch", glued=_is_glued_argument)
def read_hidden_check(line: Line) -> Call:
    return check.call(**read_check(line).arguments, hidden=True)
