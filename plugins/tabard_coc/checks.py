"""Skill checks, opposed checks, and the house rule that judges them."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    action,
    describe_reason,
    lines,
    report,
    say,
    syntax,
)
from tabard.actions.checks import Check, Skill, check_for
from tabard.game import TABLE
from tabard.text import fold, one_line
from tabard_coc.attempt import Attempt, attempt
from tabard_coc.levels import house_rule
from tabard_coc.notes import Notes
from tabard_coc.request import Reader

_Rule = Literal["0", "1", "2", "3", "4", "5", "dg"]


class Opposed(Args):
    skill: Skill
    opponent: Player = None
    user_id: Player = None


class Rule(Args):
    rule: Annotated[_Rule, BeforeValidator(lambda typed: fold(str(typed)))] | None = None


@check_for("coc")
def check(ctx: Context, args: Check) -> Result:
    character = ctx.actor(args.user_id)
    request = Reader(args.skill).check(character)
    audience = ctx.speaker.user if args.hidden else TABLE
    attempts = [attempt(ctx, character, request, audience) for _ in range(request.repeats)]
    if not args.hidden and not ctx.table.origin.chat.is_aside:  # A note would give the result away.
        for each in attempts:
            Notes(ctx.table, character).record(each)

    first, reason = attempts[0], describe_reason(request.rest)
    if len(attempts) == 1:
        return Result(
            lines([first.line, reason], first.working), first.data, receipt=first.receipt, discloses=True
        )
    rows = (lines(each.verdict, each.working) for each in attempts)
    text = lines([first.subject, reason], *rows)
    return Result(
        text,
        [each.data for each in attempts],
        receipt=lines(*(each.receipt for each in attempts)),
        discloses=True,
    )


@action("opposed", tool="opposed_check", system="coc", rank=51)
def opposed(ctx: Context, args: Opposed) -> Result:
    """Roll two characters against each other. Give one skill for both, or one for each in turn."""
    first = ctx.actor(args.user_id)
    ours = theirs = Reader(args.skill).check(first)
    second = ctx.table.character(args.opponent)
    if ours.rest:
        theirs = Reader(ours.rest).check(second)
    if theirs.rest and theirs is not ours:
        raise Refusal("coc.unreadable", rest=one_line(theirs.rest, 20))
    if second is first and not (ours.rest and theirs.target):
        raise opposed.missing("opponent")
    attempts = [attempt(ctx, first, ours), attempt(ctx, second, theirs)]
    winner = _winner(attempts)
    if winner and (winner is attempts[0] or second is not first):
        Notes(ctx.table, winner.character).record(winner)

    outcome: Text = say("opposed.neither")
    if winner:
        outcome = say("opposed.won", subject=winner.skill if second is first else winner.character.owner)
    elif attempts[0].level.is_success:
        outcome = say("opposed.tie", first=attempts[0].target, second=attempts[1].target)
    text = lines(outcome, *(lines(each.line, each.working) for each in attempts))
    data = {"winner": winner.character.owner if winner else None, "checks": [each.data for each in attempts]}
    return Result(
        text,
        data,
        receipt=lines(*(each.receipt for each in attempts), outcome if winner else ""),
        discloses=True,
    )


@syntax("opposed", "opposed", "rav", "rcv")
def read_opposed(line: Line) -> Call:
    opponent = line.last_mention()
    user = line.last_mention()
    if line.copy().sole_mention():
        raise opposed.invalid("opponent")
    return opposed.call(skill=line.rest(), opponent=opponent, user_id=user) if line else opposed.call()


@action("houserule", aliases=["setcoc"], system="coc", rank=58)
def choose_house_rule(ctx: Context, args: Rule) -> Result:
    if args.rule is not None:
        ctx.require(Role.MANAGER)
        ctx.table.options.set("house_rule", args.rule)
    rule = house_rule(ctx.table)
    return report(
        ctx, {"rule": rule}, say("houserule.shown", rule=rule, meaning=say(f"houserule.rule_{rule}"))
    )


def _winner(attempts: list[Attempt]) -> Attempt | None:
    best, other = sorted(attempts, key=lambda each: each.level, reverse=True)
    return best if best.level.is_success and best.level > other.level else None
