"""The dice pools of two games that have no rule system here: Shadowrun's `.rsr` and Emoklore's `.ek`."""

from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Refusal,
    Result,
    Text,
    action,
    as_reason,
    describe_reason,
    fill,
    lines,
    say,
    syntax,
)
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.dice import Roll
from tabard.text import one_line

MAX_POOL = 100

_EMOKLORE_LEVELS = {10: "catastrophe", 4: "miracle", 3: "triple", 2: "double", 1: "single", 0: "failure"}
"""By the fewest successes that give each."""

Number = Annotated[str, Field(max_length=100)]
Reason = Annotated[str, Field(max_length=MAX_REASON_CHARS)]


class Pool(Args):
    """How many dice to roll: a number, or a sum with values from the sheet."""

    dice: Number


class ShadowrunPool(Pool):
    """A pool, and what it is rolled for."""

    reason: Reason = ""


class EmoklorePool(Pool):
    """A pool, the highest face that is a success, and what it is rolled for."""

    target: Number
    reason: Reason = ""


@action("fun shadowrun")
def roll_shadowrun(ctx: Context, args: ShadowrunPool) -> Result:
    """Count the fives and sixes of a pool of d6. More than half ones is a glitch."""
    faces = _roll_pool(ctx, args, 6).faces
    hits, is_glitch = sum(face >= 5 for face in faces), 2 * faces.count(1) > len(faces)
    glitch = say("pool.glitch" if hits else "pool.critical_glitch") if is_glitch else ""
    outcome = ctx.table.character().phrase("pool.hits", hits=hits, glitch=glitch)
    return Result(_describe(outcome, args.reason, faces), {"hits": hits, "glitch": is_glitch})


@action("fun emoklore")
def roll_emoklore(ctx: Context, args: EmoklorePool) -> Result:
    """Count the d10 that are at most a target. A one adds a success, and a ten takes one away."""
    sheet = ctx.table.character()
    target, faces = ctx.table.total(args.target, sheet), _roll_pool(ctx, args, 10).faces
    count = sum(face <= target for face in faces) + faces.count(1) - faces.count(10)
    level = next((name for least, name in _EMOKLORE_LEVELS.items() if count >= least), "fumble")
    outcome = sheet.phrase("pool.successes", level=say(f"pool.{level}"), count=count, target=target)
    return Result(_describe(outcome, args.reason, faces), {"successes": count, "level": level})


def _describe(outcome: Text, reason: str, faces: tuple[int, ...]) -> Text:
    return lines([outcome, describe_reason(as_reason(reason))], str(list(faces)))


def _roll_pool(ctx: Context, args: Pool, sides: int) -> Roll:
    if not 1 <= (count := ctx.table.total(args.dice, ctx.table.character())) <= MAX_POOL:
        raise Refusal("pool.bad_size", typed=one_line(args.dice, 30), count=count, limit=MAX_POOL)
    return ctx.table.roll(f"{count}d{sides}")


syntax("fun", "rsr", glued=str.isdecimal)(partial(fill, roll_shadowrun))
syntax("fun", "ek")(partial(fill, roll_emoklore))
