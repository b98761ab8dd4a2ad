"""`/sanity` and `.sc`."""

import re
from typing import NamedTuple

from pydantic import Field

from tabard import dice
from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    Text,
    action,
    describe_reason,
    describe_roll,
    lines,
    say,
    syntax,
    undo_button,
)
from tabard.game import Character
from tabard.text import flatten, narrow, one_line
from tabard_coc.attempt import attempt
from tabard_coc.levels import Level
from tabard_coc.request import Reader, Request
from tabard_coc.system import insanity

_SIDE = r"(?!-)(?:[0-9d+\-*]|\([^()]*\))+"
_LOSSES = re.compile(rf"\s*(?:({_SIDE})\s*/\s*)?({_SIDE})(?![a-z/\\、|,;])(?:\s+([0-9]{{1,3}})(?!\S))?")
_OPTION = re.compile(r"\s*--(?:(half)|cap=([0-9]{1,3}))(?!\S)")
_GLUED = re.compile(r"[bp][0-9]*\s|d[0-9]")


class Sanity(Args):
    loss: str = Field(max_length=500)
    user_id: Player = None


class Stakes(NamedTuple):
    request: Request
    on_success: dice.Expression
    on_failure: dice.Expression
    is_halved: bool
    cap: int | None


@action("sanity", tool="sanity_check", system="coc", rank=50)
def sanity(ctx: Context, args: Sanity) -> Result:
    """Roll a sanity check and store the loss. Give the loss on success and on failure, such as 1/1d6."""
    table, character = ctx.table, ctx.actor(args.user_id)
    stakes = _read(args.loss, character.system.label("san", table.lang))
    _, most = map(
        _maximum, (stakes.on_success, stakes.on_failure)
    )  # A side that can't be rolled stops it here.
    rolled = attempt(ctx, character, stakes.request)
    loss, how = _loss(ctx, character, stakes, rolled.level, most)

    before = rolled.target
    if stakes.request.target:  # A sanity that was typed in is nobody's to store.
        for notice in [say("sanity.unstored"), *insanity(character.owner, before, loss)]:
            table.announce(notice)
    elif loss:
        with table.ruling():
            character.add(stakes.request.skill, -loss)
    after = max(0, before - loss)
    outcome = say("sanity.lost" if loss else "sanity.kept", loss=loss, before=before, after=after)
    reason = describe_reason(stakes.request.rest)
    return Result(
        lines([rolled.line, reason], rolled.working, outcome, how),
        {**rolled.data, "loss": loss, "sanity": after},
        receipt=lines(rolled.receipt, "" if character.is_secret else how),
        buttons=undo_button(table) if table.changes else (),
    )


@syntax("sanity", "sanity", "sc", glued=lambda rest: _GLUED.match(flatten(rest[:8])) is not None)
def read_sanity(line: Line) -> Call:
    user = line.sole_mention()
    return sanity.call(loss=line.rest(), user_id=user) if line else sanity.call()


def _read(text: str, name: str) -> Stakes:
    reader = Reader(text)
    reader.flags()
    losses, request = reader.take(_LOSSES), reader.request
    options = list(iter(lambda: reader.take(_OPTION), None))
    reader.flags(only_after_space=True)
    if (
        not losses
        or request.repeats > 1
        or request.divisor > 1
        or re.match(r"[!-/:-@]|[0-9]++(?![^\x00-\x7f])", narrow(reader.rest))
    ):
        raise Refusal("sanity.unreadable", text=one_line(text, 20))
    request.skill, request.target, request.rest = name, losses[3] or "", reader.rest
    cap = next((int(option[2]) for option in options if option[2]), None)
    return Stakes(
        request,
        dice.parse(losses[1] or "0", 100),
        dice.parse(losses[2], 100),
        any(o[1] for o in options),
        cap,
    )


def _loss(ctx: Context, character: Character, stakes: Stakes, level: Level, most: int) -> tuple[int, Text]:
    """Only the side that applies is rolled. A fumble loses the most that the failure side can."""
    how: Text = ""
    if level is Level.FUMBLE:
        loss = most
        how = (
            "" if str(most) == str(stakes.on_failure) else say("sanity.maximum", dice=str(stakes.on_failure))
        )
    else:
        rolls = len(ctx.table.rolls)
        loss = ctx.table.total(stakes.on_success if level.is_success else stakes.on_failure, character)
        how = [describe_roll(roll) for roll, _ in ctx.table.rolls[rolls:]]
    loss = max(0, loss) // (2 if stakes.is_halved else 1)
    return loss if stakes.cap is None else min(loss, stakes.cap), how


def _maximum(loss: dice.Expression) -> int:
    return dice.roll(loss, source=lambda count, lowest, highest: [highest] * count).total
