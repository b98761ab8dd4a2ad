"""`/limits`: setting a campaign's limits on new investigators, and checking a sheet against them."""

import re
from collections.abc import Iterator

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Role,
    Text,
    Whose,
    action,
    fill,
    lines,
    listed,
    registry,
    report,
    say,
    syntax,
)
from tabard.game import Character
from tabard.game.teams import characters_named
from tabard.text import fold
from tabard.work import spend
from tabard_coc.building.characteristics import CHARACTERISTICS, HIGHEST, Ageing
from tabard_coc.building.investigator import Investigator, unknown_occupation
from tabard_coc.building.limits import LIMITS, RANGES, Limits, limit_name, over, skill_faults, too_high
from tabard_coc.building.occupations import Occupation
from tabard_coc.building.points import MYTHOS, Budget
from tabard_coc.building.reading import read_pairs
from tabard_coc.skills import is_skill, skill_key, skill_label

_WORDS = {
    "points": ("points", "total", "属性总和", "总点数", "点数", "购点"),
    "characteristic": ("characteristic", "单项属性", "属性上限"),
    "luck": ("luck", "幸运"),
    "skill_points": ("skillpoints", "技能点", "技能点数"),
    "skill": ("skill", "技能", "技能上限", "本职", "本职技能"),
    "interest": ("interest", "兴趣", "兴趣技能", "非本职"),
    "mythos": ("mythos", "克苏鲁神话", "克苏鲁"),
}
_LIMIT_OF = {word: name for name, words in _WORDS.items() for word in words}
_MOST_PER_EDUCATION_CHECK = 10
_MAX_NAMED = 10


class SetArgs(Args):
    """Limits and their numbers, as in `points 480 skill 80`."""

    limits: str = Field(max_length=300)


class ClearArgs(Args):
    """The limit to remove. With none, all are removed."""

    limit: str = Field("", max_length=100)


@action("limits show", default=True, system="coc", rank=59, only_reads=True)
def show(ctx: Context, args: Args) -> Result:
    """Show the campaign's limits on new investigators."""
    limits = Limits.of(ctx.table)
    return Result(lines(_describe(limits), say("coc_limits.how")), limits._asdict())


@action("limits set", aliases=["设置"], system="coc", role=Role.MANAGER)
def set_limits(ctx: Context, args: SetArgs) -> Result:
    """Set some of the campaign's limits on new investigators."""
    if not (pairs := read_pairs(args.limits)) or any(pair.sign for pair in pairs):
        raise Refusal("coc_limits.unreadable")
    for pair in pairs:
        if pair.number not in (allowed := RANGES[name := _limit_named(pair.name)]):
            raise Refusal("coc_limits.range", limit=limit_name(name), lowest=allowed[0], highest=allowed[-1])
        ctx.table.record(LIMITS).set(name, pair.number)
    limits = Limits.of(ctx.table)
    return report(ctx, limits._asdict(), _describe(limits))


@action("limits clear", aliases=["clr", "清除", "清空"], system="coc", role=Role.MANAGER)
def clear(ctx: Context, args: ClearArgs) -> Result:
    """Remove one of the campaign's limits, or all of them."""
    ctx.table.record(LIMITS).discard(*([_limit_named(args.limit)] if args.limit else RANGES))
    limits = Limits.of(ctx.table)
    return report(ctx, limits._asdict(), _describe(limits))


@action("limits check", aliases=["检查", "审卡"], system="coc", only_reads=True)
def check(ctx: Context, args: Whose) -> Result:
    """Check a new investigator, or a whole team, against the rules and the campaign's limits."""
    sheets = characters_named(ctx.table, args.user_id) if args.user_id else [ctx.table.character()]
    if len(sheets) == 1:
        return _review(ctx, sheets[0])
    results = {sheet: _review_among_others(ctx, sheet) for sheet in sheets}
    data = [{"name": sheet.owner, "result": each.data} for sheet, each in results.items()]
    return Result(lines(*(each.text for each in results.values())), data)


def _review_among_others(ctx: Context, sheet: Character) -> Result:
    """Return a short review. An unfinished sheet is named, and doesn't stop the others'."""
    try:
        return _review(ctx, sheet, is_brief=True)
    except Refusal as refusal:
        if refusal.phrase.key != "coc_limits.unfinished":
            raise
        return Result(refusal.phrase, {"passes": False})


def _review(ctx: Context, sheet: Character, is_brief: bool = False) -> Result:
    scores, limits = _numbers(sheet, [*CHARACTERISTICS, "luck"]), Limits.of(ctx.table)
    if lacking := [skill_label(key, sheet.lang) for key in CHARACTERISTICS if key not in scores]:
        raise sheet.refusal("coc_limits.unfinished", lacking=listed(lacking))
    made, keys = Investigator.on(ctx, sheet), list(sheet.read_all())
    spend(30 * len(keys))
    occupation = made.occupation if made else _operators_occupation(ctx, sheet)
    budget = Budget(occupation or unknown_occupation(), scores, limits.skill_points)
    skills = _numbers(sheet, [skill_key(key) for key in keys if is_skill(key)])
    total, doubt = _points_before_age(sheet, scores, made)
    excess = total - limits.points if limits.points else 0
    faults = [over(limit_name("points"), total, total - excess)] if excess > doubt else []
    faults += [*_score_faults(sheet, scores, made, limits), *skill_faults(budget, skills, limits, sheet.lang)]
    spent = budget.spending({key: value for key, value in skills.items() if key != MYTHOS})
    unknown = (key for key in keys if not sheet.system.knows(key) and not key.startswith("$"))
    uncounted = [key for key in unknown if isinstance(sheet.read(key), int)]
    text = lines(
        sheet.phrase("coc_limits.fails" if faults else "coc_limits.passes"),
        *faults,
        say("coc_limits.totals", points=total, spent=spent.total, budget=budget.total),
        say("coc_limits.if_educated", excess=excess) if 0 < excess <= doubt else "",
        "" if occupation or is_brief else say("coc_limits.any_occupation"),
        say("coc_limits.uncounted", names=listed(uncounted[:_MAX_NAMED])) if uncounted else "",
    )
    data = {"passes": not faults, "points": total, "skill_points": spent.total}
    return Result(text, {**data, "faults": [ctx.worded(fault) for fault in faults]})


@syntax("limits", "limits", system="coc")
@syntax("limits", "车卡限制", "車卡限制", glued=bool, system="coc")
def read_limits(line: Line) -> Call:
    """Parse `/limits`, which needs no `set` before limits and their numbers."""
    command = registry.command("limits")
    if (chosen := command.subcommand(rest := line.copy())) is check:
        return read_check(rest)
    if not chosen and re.search(r"\d", line.peek()):
        return fill(set_limits, line)
    return command.read(line)


@syntax("limits", "审卡", "審卡", glued=bool, system="coc")
def read_check(line: Line) -> Call:
    """Parse `.审卡`, with any players and teams as names or mentions."""
    return check.call(user_id=",".join(filter(None, [*line.every_mention(), line.phrase()])) or None)


def _limit_named(word: str) -> str:
    if name := _LIMIT_OF.get(re.sub(r"[\s_]", "", fold(word))):
        return name
    raise Refusal("coc_limits.unreadable")


def _describe(limits: Limits) -> Text:
    rows = [
        say("coc_limits.changed", limit=limit_name(name), value=most)
        for name, most in limits._asdict().items()
        if most is not None
    ]
    return say("coc_limits.list", limits=listed(rows)) if rows else say("coc_limits.none")


def _numbers(sheet: Character, keys: list[str]) -> dict[str, int]:
    numbers = {key: sheet.calculator.number(key) for key in keys}
    return {key: number for key, number in numbers.items() if number is not None}


def _operators_occupation(ctx: Context, sheet: Character) -> Occupation | None:
    """Return the occupation of a typed or imported sheet, which is a book's and never one of Tabard's own."""
    name = sheet.read("occupation")
    entry = ctx.compendium.get(Occupation, name) if isinstance(name, str) else None
    return entry if entry and entry.source else None


def _points_before_age(
    sheet: Character, scores: dict[str, int], made: Investigator | None
) -> tuple[int, int]:
    """Return the sum of the characteristics before age, and how much of it may be EDU that age gave."""
    total = sum(scores[key] for key in CHARACTERISTICS)
    if made:
        aged = made.plan.scores
        return total + sum(score - aged[key] for key, score in made.plan.base.items()), 0
    if not (age := sheet.calculator.number("age")):
        return total, 0
    ageing = Ageing.at(age)
    losses = ageing.shared_loss + sum(ageing.fixed_losses.values())
    return total + losses, _MOST_PER_EDUCATION_CHECK * ageing.education_checks


def _score_faults(
    sheet: Character, scores: dict[str, int], made: Investigator | None, limits: Limits
) -> Iterator[Text]:
    if limits.luck and scores.get("luck", 0) > limits.luck:
        yield over(limit_name("luck"), scores["luck"], limits.luck)
    eight = {key: scores[key] for key in CHARACTERISTICS}
    if made:  # What age has added to EDU was not the player's choice.
        eight["edu"] -= made.plan.education_steps[-1] - made.plan.base["edu"]
    yield from too_high("characteristic", eight, limits.characteristic or HIGHEST, sheet.lang)
