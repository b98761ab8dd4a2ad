"""`/roll` and `/gmroll`: rolling a line of dice, openly or in secret, and wording the reply."""

from dataclasses import replace
from functools import partial
from typing import Annotated, NamedTuple

from tabard import dice
from tabard.actions import (
    Args,
    Button,
    Call,
    Context,
    Named,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    Trait,
    TypedOnly,
    action,
    confided,
    describe_judgement,
    describe_roll,
    lines,
    listed,
    say,
)
from tabard.actions.reasons import MAX_REASON_CHARS
from tabard.dice import RollLine
from tabard.game import TABLE, Character, Json, Table, read_formula, refuse_another_games
from tabard.text import one_line

_MAX_WORKING_CHARS = 1_000  # With headlines and reasons, a reply fits Discord's 2,000 characters.
_MAX_ROLLS_WITH_WORKING = 20
_VERDICT_CHARS = 20


class DiceArgs(Args):
    """A line of dice, and the player whose values it uses."""

    expression: str = ""
    user_id: Player = None


class RollArgs(DiceArgs):
    """The arguments of `/roll`."""

    hidden: Annotated[bool, Named] = False
    brief: Annotated[bool, TypedOnly] = False
    """Whether to leave out the working."""
    mention: Annotated[str, TypedOnly] = ""
    """The mention behind `user_id` as it was typed, in case it is only a part of the reason."""


@action("roll", tool="roll_dice", role=Role.ANYONE, rank=10, traits=Trait.PLAIN_ROLL)
def roll(ctx: Context, args: RollArgs) -> Result:
    """Roll dice, such as 3d6+2, 4d6kh3 or 1d20+str, where str is a stored value. Never make up a roll."""
    return _roll(ctx, args, again=roll.call(**args.model_dump(exclude_unset=True)))


@action("gmroll", rank=11)
def roll_for_keeper(ctx: Context, args: DiceArgs) -> Result:
    """Roll so that only the speaker and the keepers see the result."""
    again = roll_for_keeper.call(**args.model_dump(exclude_unset=True))
    result = _roll(ctx, RollArgs(**args.model_dump(), hidden=True), again)
    keepers = [user for user in ctx.table.roster.keepers if user != ctx.speaker.user]
    copies = [Result(result.text, audience=user) for user in keepers]
    note = "" if copies or ctx.table.is_keeper else say("roll.no_keeper")
    return replace(result, text=lines(result.text, note), also=[*result.also, *copies])


def _roll(ctx: Context, args: RollArgs, again: Call) -> Result:
    try:
        return _rolled(ctx, args, again)
    except (dice.DiceError, Refusal):
        refuse_another_games(args.expression, ctx.record(), ctx.table.die)
        raise


def _rolled(ctx: Context, args: RollArgs, again: Call) -> Result:
    table = ctx.table
    die = table.die
    dialect = table.system.dialect(die)
    character, roll_lines = _read(ctx, args, die, dialect)
    if is_hidden := args.hidden or any(roll_line.is_secret for roll_line in roll_lines):
        ctx.require(Role.PLAYER)
    if sum(len(roll_line.reason) for roll_line in roll_lines) > MAX_REASON_CHARS:
        raise Refusal("roll.reason_too_long", limit=MAX_REASON_CHARS)
    audience = ctx.speaker.user if is_hidden else TABLE
    judging = dialect.judging
    series = [
        Series(
            [_judged(table, table.roll(judging(expression), character, audience)) for _ in range(times)],
            reason,
        )
        for expression, times, reason in roll_lines
    ]

    name = ctx.table.characters.active().owner
    roller = (
        name if ctx.table.speaks_for(character.user) else say("roll.for", name=name, owner=character.owner)
    )
    data = [_data(rolled) for each in series for rolled in each.rolls]
    result = Result(
        _describe_series(series, roller, is_hidden=is_hidden, is_brief=args.brief),
        data=data[0] if len(data) == 1 else {"rolls": data},
        buttons=[Button(say("roll.again"), again)],
        discloses=True,
    )
    cover = say("roll.made_in_secret", name=name)
    return confided(result, ctx.table.origin, cover) if is_hidden else result


def _read(ctx: Context, args: RollArgs, die: int, dialect: dice.Dialect) -> tuple[Character, list[RollLine]]:
    """Return the character whose values are used, and the rolls that the line asks for."""

    def read(character: Character, text: str) -> tuple[Character, list[RollLine]]:
        return character, dice.split_line(text, die, partial(read_formula, character, die), dialect)

    is_in_reason = bool(args.mention) and args.mention in args.expression
    try:
        actor = ctx.actor(args.user_id)
    except Refusal:
        # In `.r 1d6 hug @Bob`, nobody's values are needed, so Bob is a part of the reason.
        own, roll_lines = read(ctx.actor(), args.expression)
        if not args.mention or _use_values(roll_lines):
            raise
        if not is_in_reason:
            roll_lines[-1] = roll_lines[-1]._replace(reason=f"{roll_lines[-1].reason} {args.mention}".strip())
        return own, roll_lines
    actor, roll_lines = read(actor, args.expression)
    return ctx.actor() if is_in_reason and not _use_values(roll_lines) else actor, roll_lines


def _use_values(roll_lines: list[RollLine]) -> bool:
    return any(roll_line.expression.has_names for roll_line in roll_lines)


def _judged(table: Table, rolled: dice.Roll) -> dice.Roll:
    """Return a roll. Where checks are a d20, a natural 20 or 1 towards a target is a critical or a fumble."""
    if rolled.judgement and rolled.comparison in (">", ">=") and table.has_d20_checks:
        rolled.judge(
            bool(rolled.total), critical=rolled.natural == 20, fumble=rolled.natural == 1 or rolled.is_fumble
        )
    elif not (rolled.total or rolled.judgement) and rolled.is_fumble:
        rolled.judge(None, fumble=True)
    return rolled


def _data(rolled: dice.Roll) -> Json:
    data = {"expression": rolled.expression.spelling, "dice": list(rolled.faces), "total": rolled.total}
    if rolled.judgement:
        data |= rolled.judgement.as_data()
    if labels := rolled.labels:
        data |= {"labels": labels}
    return data


class Series(NamedTuple):
    """The rolls of one expression."""

    rolls: list[dice.Roll]
    reason: str


def _describe_series(series: list[Series], roller: Text, *, is_hidden: bool, is_brief: bool) -> Text:
    """Return the reply to a line of rolls. With many rolls or `is_brief`, the working is left out."""
    count = sum(len(each.rolls) for each in series)
    room, rows = _MAX_WORKING_CHARS // count, []
    for rolls, reason in series:
        headline = _headline(rolls, roller, is_hidden)
        if reason:
            headline = say("roll.with_reason", headline=headline, reason=one_line(reason, len(reason)))
        if is_brief or count > _MAX_ROLLS_WITH_WORKING:
            repeat = f"{len(rolls)}#" if len(rolls) > 1 else ""
            rows.append(lines(headline, repeat + one_line(rolls[0].expression.spelling, 40)))
        else:
            workings = (_working(rolled, room, is_one_of_several=len(rolls) > 1) for rolled in rolls)
            rows.append(lines(headline, *workings))
    return lines(*rows)


def _working(rolled: dice.Roll, room: int, *, is_one_of_several: bool) -> Text:
    """Return a roll's working, with the game's verdict if the headline can't give it."""
    verdict = is_one_of_several and rolled.has_own_verdict and describe_judgement(rolled)
    if not verdict:
        return describe_roll(rolled, room)
    return say("roll.judged", headline=describe_roll(rolled, room - _VERDICT_CHARS), verdict=verdict)


def _headline(rolls: list[dice.Roll], roller: Text, is_hidden: bool) -> Text:
    totals = [rolled.total if rolled.tested is None else rolled.tested for rolled in rolls]
    headline = say("roll.secretly" if is_hidden else "roll.openly", name=roller, total=listed(totals))
    first = rolls[0]
    if len(rolls) > 1:
        successes = [rolled.judgement and rolled.judgement.success for rolled in rolls]
        if None in successes:
            return say("roll.sum", headline=headline, total=sum(totals))
        return say("roll.successes", headline=headline, total=sum(map(bool, successes)), count=len(rolls))
    if first.natural in (1, 20):
        headline = say("roll.natural", headline=headline, face=first.natural)
    elif not totals[0] and first.is_fumble and not first.has_own_verdict:
        headline = say("roll.fumble", headline=headline)
    if not first.judgement:
        return headline
    if not first.has_own_verdict:
        return say("roll.success" if first.total else "roll.failure", headline=headline)
    verdict = describe_judgement(first)
    return say("roll.judged", headline=headline, verdict=verdict) if verdict else headline
