"""Ability checks, saving throws and death saves."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Check,
    Context,
    Line,
    Named,
    Player,
    Refusal,
    Result,
    Suggest,
    Text,
    Trait,
    TypedOnly,
    Verdict,
    action,
    check_for,
    describe_reason,
    describe_roll,
    lines,
    report,
    say,
    undo_button,
)
from tabard.actions.checks import roll_check
from tabard.game import KEEPERS, Character, Json
from tabard.game.rules.effects import as_term
from tabard.text import flatten
from tabard.wording import joined
from tabard_dnd import conditions, wounds
from tabard_dnd.arguments import Edge, Formula
from tabard_dnd.parsing.checks import MAX_REPEATS, CheckRequest, read_request
from tabard_dnd.resolving import save_effects
from tabard_dnd.scores import ABILITIES, SAVES, TRAINED, checked_bonus, put

_COUNT_CHANGE = re.compile(
    r"(?:(success(?:es)?|s|成功)|fail(?:ures?|s)?|f|失败|失敗)(?![a-z])\s*(.*)", re.DOTALL
)


def _saves(ctx: Context, given: object) -> Iterable[str]:
    return [*(ctx.table.system.label(key, ctx.table.lang) for key in ABILITIES), "concentration", "death"]


class SaveArgs(Args):
    """A saving throw, and who makes it."""

    ability: Annotated[str, Field(max_length=500), Suggest(_saves)]
    dc: Annotated[int | None, Named] = Field(None, ge=0, le=9999)
    edge: Edge = None
    bonus: Annotated[Formula, Named] = ""
    user_id: Player = None
    others: Annotated[Sequence[str], TypedOnly] = ()
    """Those who were mentioned after the first, and make the same save."""


class DeathSaveArgs(Args):
    """What follows `/deathsave`: a bonus, a change to the count, `stat` or `reset`."""

    how: Formula = ""
    user_id: Player = None


@check_for("dnd")
def check(ctx: Context, args: Check) -> Result:
    """The name may be followed by adv or dis, extra dice such as +1d4, and dc 15."""
    sheet = ctx.actor(args.user_id)
    return _roll_request(ctx, sheet, read_request(args.skill, sheet, is_save=False), args.hidden)


@action("save", tool="saving_throw", system="dnd", rank=40, traits=Trait.SAVING_ROLL, toolset=NOT_IN_STORIES)
def save(ctx: Context, args: SaveArgs) -> Result:
    """Roll a saving throw from the sheet: an ability, or concentration, which ends the spell on a failure."""
    sheet = ctx.actor(args.user_id)
    request = read_request(args.ability, sheet, is_save=True)
    if not request.key:
        raise save.missing("ability")
    request.terms += as_term(args.bonus)
    request.edges.append(args.edge)
    if args.dc is not None:
        if request.dc not in (None, args.dc):
            raise Refusal("flags.twice", flag="dc")
        request.dc = args.dc
    if not args.others:
        return _roll_request(ctx, sheet, request)
    if request.key == "death":
        raise Refusal("line.two_mentions")
    if request.repeats * (1 + len(args.others)) > MAX_REPEATS:
        raise Refusal("dnd.many_saves", limit=MAX_REPEATS)
    sheets = [sheet, *map(ctx.actor, args.others)]
    return _merge_saves(sheets, [_roll_request(ctx, each, request) for each in sheets])


@action(
    "deathsave",
    aliases=["ds", "死亡豁免"],
    tool="death_save",
    system="dnd",
    rank=44,
    traits=Trait.SAVING_ROLL | Trait.TAKES_TURN | Trait.ACT,
)
def death_save(ctx: Context, args: DeathSaveArgs) -> Result:
    """Roll a death saving throw for a character at 0 HP, and keep the count."""
    sheet, line = ctx.actor(args.user_id), Line(args.how)
    word = line.keyword("stat", "status", "reset", "状态", "重置")
    if word and line:
        raise death_save.invalid("how")
    if word in ("reset", "重置"):
        sheet.discard(*wounds.DEATH_KEYS)
    elif change := _COUNT_CHANGE.fullmatch(flatten(line.peek())):
        if not re.fullmatch(r"(?:[-+] ?[1-3])?", change[2]):
            raise death_save.invalid("how")
        _require_dying(sheet)
        count = int(change[2].replace(" ", "") or 1)
        wounds.count_save(sheet, *((count, 0) if change[1] else (0, count)))
    elif word is None:
        return _roll_death_save(ctx, sheet, read_request(f"death {args.how}", sheet, is_save=True))
    text = wounds.describe_dying(sheet)
    return report(ctx, ctx.worded(text), text)


def _merge_saves(sheets: list[Character], results: list[Result]) -> Result:
    """Return one reply for several saves, with one for the keepers that has each monster's dice."""
    data: list[Json] = [
        {"name": sheet.owner, **rolled}
        for sheet, result in zip(sheets, results, strict=True)
        for rolled in (result.data if isinstance(result.data, list) else [result.data])
        if isinstance(rolled, dict)
    ]
    secret_rolls = [
        sheet.phrase("dnd.result", subject=sheet.owner, outcome=working.text)
        for sheet, result in zip(sheets, results, strict=True)
        for working in result.also
    ]
    return replace(
        results[-1],
        text=lines(*(result.text for result in results)),
        data=data,
        also=[Result(lines(*secret_rolls), audience=KEEPERS)] if secret_rolls else [],
        receipt=lines(*(result.receipt or "" for result in results)),
        checks=[verdict for result in results for verdict in result.checks],
    )


def _roll_request(ctx: Context, sheet: Character, request: CheckRequest, is_hidden: bool = False) -> Result:
    if request.key == "death":
        if is_hidden:
            raise death_save.invalid("how")
        return _roll_death_save(ctx, sheet, request)
    is_concentration = request.key == "concentration"
    key = "con save" if is_concentration else request.key
    dc = 10 if is_concentration and request.dc is None else request.dc
    kind = "save" if key in SAVES else "check"
    effects = save_effects(sheet, SAVES[key]) if key in SAVES else sheet.effects.on(kind)
    ability = request.ability or TRAINED.get(key, key)
    own = f"{checked_bonus(sheet, key, ability):+}" if ability in ABILITIES else _own_term(sheet, key)
    terms, audience = ("" if own == "+0" else own) + request.terms, ctx.speaker.user if is_hidden else None
    attempts = [
        roll_check(ctx, sheet, effects, terms, request.edges, lowest=request.lowest, audience=audience)
        for _ in range(request.repeats)
    ]

    if effects:
        conditions.use_up(sheet, kind)
    rolls = [each.roll for each in attempts]
    totals = [roll.total for roll in rolls]
    label = sheet.system.label(key, ctx.table.lang)
    subject = joined([sheet.owner, say("dnd.concentration") if is_concentration else label], " · ")
    outcomes = joined([_outcome(total, dc) for total in totals], " | ")
    headline = [sheet.phrase("dnd.result", subject=subject, outcome=outcomes), attempts[0].influences]
    reason = describe_reason(request.reason)
    working = lines(*map(describe_roll, rolls))
    if ability in ABILITIES and not sheet.has(ability):
        working = lines(
            working, sheet.phrase("dnd.no_score", ability=sheet.system.label(ability, ctx.table.lang))
        )
    has_failed = dc is not None and min(totals) < dc
    if is_concentration and has_failed:
        sheet.effects.break_concentration()
    elif key == "con save" and has_failed and (spell := sheet.effects.concentration):
        working = lines(working, sheet.phrase("dnd.still_concentrating", effect=spell.name))
    data: list[Json] = [
        {"skill": label, "total": total, **({} if dc is None else {"dc": dc, "success": total >= dc})}
        for total in totals
    ]
    is_secret = sheet.is_secret and not is_hidden
    return Result(
        lines([headline, reason], "" if is_secret else working),
        data[0] if len(data) == 1 else data,
        buttons=undo_button(ctx.table),
        also=[Result(working, audience=KEEPERS)] if is_secret else [],
        receipt=lines(headline, "" if is_secret else working),
        discloses=True,
        checks=[Verdict.of_d20(sheet.user, roll, None if dc is None else roll.total >= dc) for roll in rolls],
    )


def _own_term(sheet: Character, key: str) -> str:
    """Return the term for a value that is no skill, such as a tool's. The value is the whole bonus."""
    whole = sheet.calculator.number(key)
    return "" if not key else f"+{key}" if whole is None else f"{whole:+}"


def _outcome(total: int, dc: int | None) -> Text:
    wording = "dnd.total" if dc is None else "dnd.success" if total >= dc else "dnd.failure"
    return say(wording, total=total, dc=dc or 0)


def _roll_death_save(ctx: Context, sheet: Character, request: CheckRequest) -> Result:
    if request.repeats > 1 or request.dc is not None:
        raise death_save.invalid("how")
    _require_dying(sheet)
    effects = sheet.effects.on("save")
    rolled = roll_check(ctx, sheet, effects, request.terms, request.edges, lowest=request.lowest)
    is_success = rolled.face == 20 or (rolled.face > 1 and rolled.roll.total >= 10)
    with ctx.table.ruling():
        if rolled.face == 20:
            put(sheet, "hp", 1)
            standing: Text = sheet.phrase("death.natural")
        else:
            failures = 0 if is_success else 2 if rolled.face == 1 else 1
            standing = wounds.count_save(sheet, int(is_success), failures)
    outcome = say("death.success" if is_success else "death.failure", total=rolled.roll.total)
    data = {"total": rolled.roll.total, "success": is_success, "standing": ctx.worded(standing)}
    headline = [sheet.phrase("death.rolled", outcome=outcome), rolled.influences]
    result = report(ctx, data, lines([headline, describe_reason(request.reason)], standing))
    return replace(result, checks=[Verdict.of_d20(sheet.user, rolled.roll, is_success)])


def _require_dying(sheet: Character) -> None:
    if not sheet.system.is_down(sheet):
        raise sheet.refusal("death.not_down")
    if not wounds.is_dying(sheet):
        raise sheet.refusal("death.settled", standing=wounds.describe_dying(sheet))
