"""Rolling skills: checks and opposed checks, and the house rule that judges them."""

from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tabard.actions import (
    NOT_IN_STORIES,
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
    check_for,
    describe_reason,
    lines,
    registry,
    report,
    say,
    syntax,
)
from tabard.actions.checks import GroupCheck, Skill, actors, refuse_team_as_reason, roll_for_each
from tabard.game import TABLE, Character
from tabard.text import fold
from tabard.wording import about
from tabard_coc.attempt import HOUSE_RULES, Attempt, attempt, house_rule
from tabard_coc.combined import JOINER, read_combination, roll_combination
from tabard_coc.failures import push_button
from tabard_coc.notes import Notes
from tabard_coc.parsing import CheckReader, require_skill
from tabard_coc.skills import LACKS_VALUE

MAX_GROUP_ROLLS = 100

_Rule = Literal["0", "1", "2", "3", "4", "5", "dg", "details"]


class OpposedArgs(Args):
    """The skills of an opposed check, and its two characters."""

    skill: Skill
    opponent: Player = None
    user_id: Player = None


class HouseRuleArgs(Args):
    """The house rule to choose, or `details` to list them all."""

    rule: Annotated[_Rule, BeforeValidator(lambda typed: fold(str(typed)))] | None = None


@check_for("coc")
def check(ctx: Context, args: GroupCheck) -> Result:
    """The name may be followed by hard or extreme, bonus or penalty, and +10 or -10.

    For one roll against several skills, join them with "or" or "and".
    """
    characters = actors(ctx, args.user_id, args.group)
    if not characters[1:]:
        return _check(ctx, args, characters[0])
    result = roll_for_each(ctx, characters, partial(_check, ctx, args), LACKS_VALUE)
    if len(result.checks) > MAX_GROUP_ROLLS:
        raise Refusal("group.too_many", limit=MAX_GROUP_ROLLS)
    return result


def _check(ctx: Context, args: GroupCheck, character: Character, with_reason: bool = True) -> Result:
    audience = ctx.speaker.user if args.hidden else TABLE
    is_noted = not args.hidden and not ctx.table.origin.chat.is_aside  # A note would give the result away.
    offers_push = is_noted
    if JOINER.search(args.skill) and (combined := read_combination(args.skill, character)):
        refuse_team_as_reason(ctx, character, args.skill, combined[1])
        rolled = roll_combination(ctx, character, combined[0], audience)
        if is_noted:
            offers_push = not Notes(ctx.table, character).record(rolled.deciding, whole=rolled)
        text = rolled.describe(describe_reason(combined[1]) if with_reason else "")
        return Result(
            text,
            rolled.data,
            buttons=push_button(ctx, rolled.deciding) if offers_push else (),
            receipt=rolled.receipt,
            discloses=True,
            checks=[rolled.deciding.verdict],
        )

    reader = CheckReader(args.skill)
    requests = reader.checks(character)
    for request in requests:  # An unknown skill explains a line better than its odd end does.
        if not request.target:
            require_skill(character, request.skill, request.rest)
    if typed_reason := reader.check_reason(character, requests[-1]):
        refuse_team_as_reason(ctx, character, args.skill, typed_reason)
    reason = describe_reason(typed_reason) if with_reason else ""
    series = [
        [attempt(ctx, character, each, audience) for _ in range(each.repeats or 1)] for each in requests
    ]
    attempts = [each for repeats in series for each in repeats]
    for each in attempts if is_noted else ():
        offers_push = not Notes(ctx.table, character).record(each)
    return Result(
        lines(*(_describe_series(repeats, reason if repeats is series[0] else "") for repeats in series)),
        attempts[0].data if len(attempts) == 1 else [each.data for each in attempts],
        buttons=push_button(ctx, attempts[-1]) if offers_push else (),
        receipt=lines(*(each.receipt for each in attempts)),
        discloses=True,
        checks=[each.verdict for each in attempts],
    )


def _describe_series(repeats: list[Attempt], reason: Text) -> Text:
    first = repeats[0]
    if len(repeats) == 1:
        return lines([first.line, reason], first.working)
    return lines([first.subject, reason], *(lines(each.outcome, each.working) for each in repeats))


syntax("check", "cra", "crc", system="coc")(partial(registry.read, "rc"))


@action("opposed", tool="opposed_check", system="coc", rank=51, toolset=NOT_IN_STORIES)
def opposed(ctx: Context, args: OpposedArgs) -> Result:
    """Roll two characters against each other. Give one skill for both, or one for each in turn."""
    first = ctx.actor(args.user_id)
    reader = CheckReader(args.skill)
    ours = theirs = reader.check(first)
    second = ctx.table.character(args.opponent)
    if ours.rest:
        theirs = reader.check(second)
    if reader.rest:
        raise reader.unreadable()
    if ours.repeats is not None or theirs.repeats is not None:
        raise Refusal("opposed.no_repeats")
    if second is first and not (ours.rest and theirs.target):
        raise opposed.missing("opponent")
    attempts = [attempt(ctx, first, ours), attempt(ctx, second, theirs)]
    winner = _winner(attempts)
    if winner and (winner is attempts[0] or second is not first):
        Notes(ctx.table, winner.character).record(winner)
    for each in attempts if ctx.table.is_keeper and second is not first else attempts[:1]:
        if each is not winner:
            Notes(ctx.table, each.character).forbid_push("opposed")

    outcome: Text = say("opposed.neither")
    if winner:
        name = (winner.skill or winner.value) if second is first else winner.character.owner
        outcome = say("opposed.won", subject=name)
    elif attempts[0].level.is_success:
        outcome = say("opposed.tie", first=attempts[0].target, second=attempts[1].target)
    outcome = about((winner or attempts[0]).character.owner, outcome)
    text = lines(outcome, *(lines(each.line, each.working) for each in attempts))
    data = {"winner": winner.character.owner if winner else None, "checks": [each.data for each in attempts]}
    receipt = lines(*(each.receipt for each in attempts), outcome if winner else "")
    return Result(text, data, receipt=receipt, discloses=True, checks=[each.verdict for each in attempts])


@syntax("opposed", "opposed", "rav", "rcv", system="coc")
def read_opposed(line: Line) -> Call:
    """Parse `/opposed` and `.rav`. One mention is the opponent, and of two the first is the roller."""
    opening, closing = list(iter(line.mention, None)), list(iter(line.last_mention, None))
    mentioned = [*opening, *reversed(closing)]
    if len(mentioned) > 2 or line.copy().sole_mention():
        raise opposed.invalid("opponent")
    user, opponent = [None, None, *mentioned][-2:]
    return opposed.call(skill=line.rest(), opponent=opponent, user_id=user) if line else opposed.call()


@action("houserule", aliases=["setcoc"], system="coc", rank=58)
def choose_house_rule(ctx: Context, args: HouseRuleArgs) -> Result:
    """Show or choose the rule for criticals and fumbles."""
    if args.rule == "details":
        return _list_house_rules(house_rule(ctx.table))
    if args.rule is not None:
        ctx.require(Role.MANAGER)
        ctx.table.options.set("house_rule", args.rule)
    rule = house_rule(ctx.table)
    return report(ctx, {"rule": rule}, _describe_rule("houserule.shown", rule))


def _list_house_rules(chosen: str) -> Result:
    wordings = {rule: "houserule.row_chosen" if rule == chosen else "houserule.row" for rule in HOUSE_RULES}
    rows = (_describe_rule(wording, rule) for rule, wording in wordings.items())
    return Result(lines(*rows, say("houserule.choose")), {"rule": chosen})


def _describe_rule(wording: str, rule: str) -> Text:
    return say(wording, rule=rule, meaning=say(f"houserule.rule_{rule}"))


def _winner(attempts: list[Attempt]) -> Attempt | None:
    best, other = sorted(attempts, key=lambda each: each.level, reverse=True)
    return best if best.level.is_success and best.level > other.level else None
