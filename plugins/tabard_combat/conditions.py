"""The actions that change someone in a fight: their health, effects and note."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tabard import dice
from tabard.actions import (
    NOT_IN_STORIES,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Suggest,
    Text,
    TypedOnly,
    action,
    lines,
    listed,
    report,
    say,
)
from tabard.actions.health import report_health, signed_amount, vitals, whole_amount
from tabard.actions.typed_values import ValueReader
from tabard.fights import fight_rules
from tabard.game import MISSING, Audience, Character, Json, RuleSystem, Table, UserId
from tabard.game.rules.effects import Effect, Effects, as_term, net_edge
from tabard.game.targets import edit_openly, find_targets, pick
from tabard.text import fold, narrow, one_line
from tabard_combat.fight import Fight, Fighter, Id
from tabard_combat.joining import Edge, Formula
from tabard_combat.tracker import describe_effect, first_countdown, for_keepers
from tabard_combat.turns import FighterName

EffectName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]
RollKind = Literal["check", "save", "attack", "damage"] | Annotated[str, Field(max_length=60)]
"""A kind of roll. Tools list the usual four, but the table's rule system decides which there are."""


class FighterHpArgs(FighterName):
    """A fighter, and a change to their health."""

    amount: Formula = ""
    fighter_id: Id = ""
    kind: Annotated[Literal["damage", "healing"] | None, TypedOnly] = None
    """Set by a page's buttons. The amount is then a number or dice with no sign."""


class NoteArgs(FighterName):
    """A fighter, and the note to show beside them."""

    note: str = Field("", max_length=200)


class DispelArgs(FighterName):
    """A fighter, and the effect to end."""

    effect: EffectName = ""


def _roll_kinds(ctx: Context, given: object = None) -> list[str]:
    return [*ctx.table.system.rules.rolls.tests, *ctx.table.system.rules.rolls.amounts]


class EffectArgs(FighterName):
    """A fighter, and the effect to put on them."""

    effect: EffectName
    rounds: Annotated[int | None, Named] = Field(None, ge=1, le=100_000)
    bonus: Annotated[Formula, Named] = ""
    edge: Edge = None
    rolls: Annotated[RollKind | None, Named, Suggest(_roll_kinds)] = None
    more_rolls: Annotated[Sequence[RollKind], TypedOnly] = ()
    ac: Annotated[int, Named] = Field(0, ge=-100, le=100)
    at_end: Annotated[bool, Named] = False
    concentration: Annotated[bool, Named] = False


@action("init hp", tool="combat_hp", toolset=NOT_IN_STORIES)
def change_points(ctx: Context, args: FighterHpArgs) -> Result:
    """Change a fighter's hit points: -5 is damage, 5 heals, and "set 12" or "max" replaces them."""
    fight = Fight.running(ctx.table)
    fighter = fight.find(args.name, args.fighter_id)
    if not (sheet := fight.sheet_of(fighter)):
        raise Refusal("fight.no_sheet", name=fighter.name)
    require_part(ctx.table.system, "health")
    line = Line(args.amount)
    if args.kind:
        points = _unsigned(ctx, args.amount)
        _add_points(ctx, sheet, -points if args.kind == "damage" else points)
    elif word := line.keyword("set", "max", "temp"):
        if word == "set" and not line:
            raise change_points.missing("amount")
        with edit_openly(ctx.table, sheet):
            for key, number in _replacements(ctx, sheet, word, line.rest()).items():
                sheet.set(key, number)
    elif line:
        _add_points(ctx, sheet, signed_amount(ctx, args.amount))
    else:
        numbers = "" if sheet.is_secret else f"{sheet.owner} {vitals(ctx.table, sheet)}"
        shown = report_health(ctx, sheet, numbers)
        return replace(shown, text=shown.text or sheet.owner, also=for_keepers(fight, [fighter]))
    return report_health(ctx, sheet)


def _replacements(ctx: Context, sheet: Character, word: str, text: str) -> Mapping[str, Json]:
    """Return the values that `set 12`, `max` or `temp 5` stores, by key."""
    parts = sheet.system.parts
    if word == "max" and parts.maximum and not text:
        return {parts.health: sheet.require(parts.maximum)}
    if word == "temp" and text and sheet.system.knows(parts.temporary):
        amount = signed_amount(ctx, text)
        held = (sheet.calculator.number(parts.temporary) or 0) if amount < 0 else 0
        return {parts.temporary: held + amount}
    if word != "set":
        raise change_points.invalid("amount")
    numbers = read_numbers(ctx.table, sheet, parts.health, text, sheet.collection.audience)
    lacks_maximum = parts.maximum and sheet.is_secret and sheet.get(parts.maximum) is MISSING
    if lacks_maximum and numbers[parts.health] > 0:
        numbers.setdefault(parts.maximum, numbers[parts.health])
    return numbers


def _unsigned(ctx: Context, text: str) -> float:
    if not text.strip() or narrow(text).lstrip().startswith(("-", "+")):
        raise Refusal("fight.unsigned")
    return max(0, whole_amount(ctx, text))


def _add_points(ctx: Context, sheet: Character, amount: float) -> None:
    with edit_openly(ctx.table, sheet):
        if sheet.read(sheet.system.parts.health) is not MISSING:
            sheet.add(sheet.system.parts.health, amount)
            return
    raise Refusal("fight.no_points", name=sheet.owner)


@action("init note", aliases=["备注"])
def annotate(ctx: Context, args: NoteArgs) -> Result:
    """Set or clear the note beside a fighter."""
    fight = Fight.running(ctx.table)
    fighter, note = fight.find(args.name), one_line(args.note, 200)
    fight.put(fighter._replace(note=note))
    wording = "fight.noted" if note else "fight.unnoted"
    return report(ctx, {"note": note}, say(wording, name=fight.name_of(fighter), note=note))


@action("init effect", aliases=["效果"], tool="combat_effect", toolset=NOT_IN_STORIES)
def add_effect(ctx: Context, args: EffectArgs) -> Result:
    """Put a condition or effect on someone. It ends by itself after its rounds, and can change rolls."""
    fight, effect = Fight(ctx.table), _effect(ctx, args)
    effects, sheet, fighter, user = _holder(fight, args.name)
    is_own = ctx.table.speaks_for(user)
    is_custom = args.bonus or args.edge or args.rolls or args.ac or args.concentration
    if is_custom and not is_own and not fight.may_manage:
        raise Refusal("effect.not_yours", name=effects.name)
    for replaced in effects.all:
        if fold(replaced.name) == fold(effect.name):
            _require_may_end(fight, replaced, is_own)
    note: Text = ""
    if sheet:
        with ctx.table.ruling(sheet):
            note = fight_rules(ctx.table).check_effect(ctx, sheet, effect.name)
    if args.rounds and fighter:
        effect = effect._replace(until=first_countdown(fight, fighter, args.at_end) + args.rounds - 1)
    effects.add(effect if fighter else effect._replace(rounds=args.rounds))
    described = describe_effect(fight, fighter, effects.all[-1])
    headline = say("effect.added", name=effects.name, effect=described)
    return report(ctx, {"effect": effect.name, "rounds": args.rounds}, lines(headline, note))


@action("init dispel", aliases=["re", "解除"], tool="combat_dispel", toolset=NOT_IN_STORIES)
def end_effect(ctx: Context, args: DispelArgs) -> Result:
    """End one effect on someone, or with none named, all of them."""
    fight = Fight(ctx.table)
    effects, _, _, user = _holder(fight, args.name)
    name, is_own = effects.name, ctx.table.speaks_for(user)
    if not effects.all:
        raise Refusal("effect.none", name=name)
    chosen = pick(args.effect, [(each.name, each) for each in effects.all]) if args.effect else None
    for each in [chosen] if chosen else effects.all:
        _require_may_end(fight, each, is_own)
    ended = [each.name for each in effects.end(lambda each: chosen in (None, each))]
    return report(ctx, {"ended": ended}, say("effect.ended", effect=listed(ended), name=name))


def _holder(fight: Fight, reference: str) -> tuple[Effects, Character | None, Fighter | None, UserId | None]:
    """Return someone's effects, any sheet and place in the fight that they have, and who plays them."""
    [(name, sheet), *others] = find_targets(fight.table, reference, any_player=True)
    if others:
        raise Refusal("effect.one_holder")
    fighter = fight.fighter_of(sheet) if sheet else fight.find(name)
    if fighter:
        return fight.effects_on(fighter), sheet, fighter, fighter.by
    assert sheet
    return sheet.effects, sheet, None, sheet.user


def _require_may_end(fight: Fight, effect: Effect, is_on_own: bool) -> None:
    """Refuse to end an effect, unless the speaker set it or manages the fight.

    Anyone may stop concentrating.
    """
    is_free = is_on_own and (effect.is_concentration or effect.by is None)
    if not (is_free or fight.table.speaks_for(effect.by) or fight.may_manage):
        raise Refusal("effect.set_by_other", effect=effect.name)


def _effect(ctx: Context, args: EffectArgs) -> Effect:
    """Return the effect that the arguments describe. What is typed wins over a known condition."""
    if not (name := one_line(args.effect, 60)):
        raise add_effect.missing("effect")
    effect = Effect(name, armour=args.ac, at_end=args.at_end, is_concentration=args.concentration)
    rules, kinds = ctx.table.system.rules, _roll_kinds(ctx)
    known = ctx.table.system.condition_named(name)
    rolls = [args.rolls, *args.more_rolls] if args.rolls else known.rolls if known else rules.rolls.tests
    if args.rolls and not set(rolls) <= set(kinds):
        raise add_effect.invalid("rolls", "arguments.not_a_choice", choices=", ".join(kinds))
    if args.ac:
        require_part(ctx.table.system, "defence")
    # A name would be read off the holder's sheet, which may be a secret.
    if args.bonus and dice.parse(args.bonus).has_names:
        raise add_effect.invalid("bonus")
    bonus = as_term(args.bonus) or (known.bonus if known else "")
    edge = net_edge([], [args.edge]) or (known.edge if known else 0)
    if args.edge and set(rolls) <= set(rules.rolls.amounts):
        raise Refusal("effect.edge_on_damage")
    if args.rolls and not (bonus or edge):
        raise Refusal("effect.nothing_on")
    return effect._replace(bonus=bonus, edge=edge, rolls=rolls) if bonus or edge else effect


# Numbers typed for a fighter's sheet, which are read as `/sheet` reads them but may be secret


def require_part(system: RuleSystem, part: Literal["health", "defence"]) -> str:
    """Return the key of the value that plays a part, or refuse if the rule system has none."""
    if key := getattr(system.parts, part):
        return str(key)
    raise Refusal(f"fight.no_{part}", system=system.title)


def read_numbers(table: Table, sheet: Character, key: str, text: str, audience: Audience) -> dict[str, int]:
    """Return the numbers that a text sets, by key. `9/12` gives health and its maximum."""
    text = text.strip()
    text = text[1:] if narrow(text[:1]) == "+" else text
    reader = ValueReader(f"={text}", sheet.system)
    edits = reader.edits_of(key)
    if reader.rest or not edits:
        raise Refusal("fight.no_number", key=sheet.system.label(key, table.lang), typed=one_line(text, 30))
    return {edit.key: table.total(edit.text, sheet, audience) for edit in edits}
