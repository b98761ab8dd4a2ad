"""`/check`, `.ra` and `.rc`, which the table's rule system answers."""

import re

from tabard import dice
from tabard.actions import (
    Call,
    Check,
    Context,
    Line,
    Refusal,
    Result,
    Verdict,
    check_for,
    describe_judgement,
    describe_reason,
    describe_roll,
    lines,
    registry,
    syntax,
)
from tabard.actions.checks import roll_check, whom
from tabard.actions.parsing import CRITICAL_VALUE
from tabard.dice import unmarked
from tabard.dice.modifiers import COMPARISONS
from tabard.dice.syntax import Comparison
from tabard.game import TABLE, Audience, Character, Json, systems
from tabard.sheet_checks import CheckedSystem
from tabard.text import flatten

_GLUED = re.compile(r"[bp][0-9]*(?![a-z])|(?P<name>[a-z]+)")
_DIFFICULTY_CLASS = re.compile(r"^(\S+(?:\s+[-+]\S+)*)\s+dc\s*(?=[0-9])", re.IGNORECASE)


@check_for(None)
def generic_check(ctx: Context, args: Check) -> Result:
    """The value is added to the table's die, and may be followed by a target such as dc 15."""
    table, character = ctx.table, ctx.actor(args.user_id)
    audience = ctx.speaker.user if args.hidden else TABLE
    if dice.notation_in(args.skill, table.dialect):
        return _in_own_notation(ctx, args.skill, character, audience)
    skill = _DIFFICULTY_CLASS.sub(r"\1>=", args.skill.strip().removeprefix("+"))
    expression, reason = dice.split(f"1d{table.die}+{skill}", table.die)
    if re.search(r"\bdc\s*[0-9]", flatten(unmarked(args.skill))) and not isinstance(expression, Comparison):
        raise Refusal("line.part_in_reason", part="dc")
    tested = expression.members[0] if isinstance(expression, Comparison) else expression
    die, _, terms = tested.spelling.partition("+")
    edge = "advantage" if "kh" in die else "disadvantage" if "kl" in die else None
    effects = character.effects.on("check")
    throw = roll_check(ctx, character, effects, f"+{terms}", [edge], sides=table.die, audience=audience)

    total, success = throw.roll.total, None
    data: dict[str, Json] = {"skill": args.skill.split()[0], "total": total}
    headline = character.phrase("check.total", total=total)
    if isinstance(expression, Comparison):
        target = table.total(expression.members[1], character, audience)
        success = data["success"] = COMPARISONS[expression.operator](total, target)
        test = f"{total} {expression.operator} {target}"
        headline = character.phrase("check.passed" if success else "check.failed", test=test)
    text = lines([headline, throw.influences, describe_reason(reason)], describe_roll(throw.roll))
    return Result(text, data, discloses=True, checks=[Verdict.of_d20(character.user, throw.roll, success)])


def _in_own_notation(ctx: Context, text: str, character: Character, audience: Audience) -> Result:
    expression, reason = ctx.table.read_roll(text, character)
    roll = ctx.table.roll(expression, character, audience)
    verdict = describe_judgement(roll)
    headline = [character.phrase("check.total", total=roll.total), verdict and [" · ", verdict]]
    data = {
        "skill": text.split()[0],
        "total": roll.total,
        **(roll.judgement.as_data() if roll.judgement else {}),
    }
    told = lines([*headline, describe_reason(reason)], describe_roll(roll))
    return Result(told, data, discloses=True, checks=[Verdict.of(character.user, roll)])


def _is_glued_argument(rest: str) -> bool:
    """Whether letters glued to `.ra` are its argument, as in `.rapow`, and not `.random`."""
    match = _GLUED.match(flatten(rest[:40]))
    return bool(match and (not match["name"] or any(each.knows(match["name"]) for each in systems.values())))


@syntax("check", "check", "ra", "rc", glued=_is_glued_argument)
def read_check(line: Line) -> Call:
    """Parse `/check`, `.ra` and `.rc`. The rule system reads the skill."""
    check = registry["check"]
    if line.table and isinstance(line.table.system, CheckedSystem):  # Its options may include `@8`.
        text = line.peek()
        people = tuple(each for each in line.mentions() if not CRITICAL_VALUE.match(text, each.start))
        line = Line(text, 0, people, system=line.system)
    rolls_for_several = "group" in check.for_system(line.system).options
    who = whom(line) if rolls_for_several else {"user_id": line.sole_mention()}
    return check.call(skill=line.rest(), **who)


@syntax("check", "rah", "rch", glued=_is_glued_argument)
def read_hidden_check(line: Line) -> Call:
    """Parse `.rah` and `.rch`, whose result only the speaker sees."""
    return registry["check"].call(**read_check(line).arguments, hidden=True)
