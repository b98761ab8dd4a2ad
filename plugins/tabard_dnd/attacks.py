"""Saved attacks: to hit, for damage, and onto a target."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from tabard import dice
from tabard.actions import (
    NOT_IN_STORIES,
    Context,
    Named,
    Refusal,
    Result,
    Role,
    Suggest,
    Text,
    Trait,
    TypedOnly,
    Whose,
    action,
    as_reason,
    lines,
    report,
    say,
)
from tabard.actions.health import TargetNames, health, report_health
from tabard.dice import define
from tabard.game import Character, Json, Record, Table, read_formula
from tabard.game.rules.effects import as_term
from tabard.game.targets import Target, find_targets, matching, pick
from tabard.game.targets import targets as everyone
from tabard.text import one_line
from tabard_dnd import conditions, wounds
from tabard_dnd.arguments import DamageType, Edge, EntryName, Formula
from tabard_dnd.compendium.items import Item
from tabard_dnd.compendium.moves import Move
from tabard_dnd.compendium.spells import Spell
from tabard_dnd.resolving import Resolution
from tabard_dnd.scores import entries, number

MAX_ATTACKS = 20


def saved_attacks(sheet: Record) -> dict[str, dict[str, str]]:
    """Return the bonus, damage and type of each attack on a sheet, by name."""
    stored = {name: each for name, each in entries(sheet, "attacks").items() if isinstance(each, dict)}
    parts = ("bonus", "damage", "type")
    return {name: {part: str(each.get(part, "")) for part in parts} for name, each in stored.items()}


def saved_moves(sheet: Record) -> dict[str, Move]:
    """Return all that each attack on a sheet does, by name."""
    moves = {}
    for name, parts in saved_attacks(sheet).items():
        try:
            moves[name] = Move.model_validate(entries(sheet, "attacks")[name])
        except ValidationError:  # It was edited by hand. Rolling it says what is wrong with its dice.
            moves[name] = Move().model_copy(update=parts)
    return moves


def is_ready(sheet: Record, name: str, move: Move) -> bool:
    """Whether a monster's action has a use left, or has recharged."""
    if not (move.recharge or move.uses):
        return True
    spent = entries(sheet, "spent actions").get(name, 0)
    return isinstance(spent, int) and spent < (move.uses or 1)


def note_use(sheet: Record, name: str, move: Move) -> None:
    """Count a use of an action that has a limit."""
    if move.recharge or move.uses:
        sheet.add(f"{sheet.label('spent actions')}.{name}", 1)


class AttackName(Whose):
    """The name of one of a character's attacks."""

    name: Annotated[EntryName, Suggest(lambda ctx, _: saved_attacks(ctx.record()))]


class NewAttack(AttackName):
    """An attack to save."""

    bonus: Formula
    damage: Formula
    type: DamageType = ""


class AttackArgs(AttackName):
    """An attack to roll, its target, and what is added to it this once."""

    target: TargetNames | None = None
    edge: Edge = None
    bonus: Annotated[Formula, Named] = ""
    damage: Annotated[Formula, Named] = ""
    ac: Annotated[int | None, Named] = None
    repeats: Annotated[int | None, Named] = Field(None, ge=1, le=MAX_ATTACKS)
    reach: Annotated[Literal["melee", "ranged"] | None, TypedOnly] = None
    first_damage: Annotated[Formula, TypedOnly] = ""
    magical: Annotated[bool, TypedOnly] = False


@action(
    "attack roll", tool="attack", system="dnd", rank=41, traits=Trait.ATTACK | Trait.FOLLOWS_RULES | Trait.ACT
)
def attack(ctx: Context, args: AttackArgs) -> Result:
    """Roll a saved attack to hit and for damage, and apply it to a target. For one that isn't saved, give
    both bonus and damage. user_id is the attacker, such as a monster."""
    table, sheet = ctx.table, ctx.actor(args.user_id)
    name, move = _chosen(sheet, args)
    targets = find_targets(table, args.target, actor=sheet) if args.target else []
    if args.ac is not None:  # The reply would not show what it had to beat.
        ctx.require(Role.KEEPER if any(each.sheet for each in targets) else Role.PLAYER)
    if targets:
        conditions.require_able(sheet)
    if move.is_ranged is None:
        move = move.model_copy(update={"is_ranged": _is_ranged(ctx, name, targets)})
    spent = "" if is_ready(sheet, name, move) else say("attack.spent", name=name)
    note_use(sheet, name, move)
    resolution = Resolution(ctx, sheet, name, move)
    resolution.first_damage = args.first_damage
    data: list[dict[str, Json]] = []
    if move.save and not move.bonus:
        told = _call_for_saves(resolution, targets)
    else:
        told, data = _roll_attacks(resolution, targets, args)
    by_hand = say("attack.has_more", name=name) if move.has_more else ""
    headline, summary = lines(*told, spent, by_hand), data[0] if len(data) == 1 else {"attacks": data}
    result = report_health(ctx, resolution.harmed, headline, summary)
    return replace(result, receipt=lines(headline, result.receipt or ""), checks=resolution.verdicts)


def _chosen(sheet: Character, args: AttackArgs) -> tuple[str, Move]:
    """Return the attack that is meant, with what was typed for this once."""
    choices = [(name, (name, each)) for name, each in saved_moves(sheet).items()]
    if args.bonus and args.damage and not matching(args.name, choices):
        name, move = as_reason(args.name), Move()
    elif choices:
        name, move = pick(args.name, choices)
    else:
        raise sheet.refusal("attack.none")
    is_changed = (
        args.bonus or args.damage or args.first_damage or args.edge or args.repeats or args.ac is not None
    )
    if is_changed and move.save and not move.bonus:
        raise Refusal("attack.no_roll", name=name)
    typed = {
        "bonus": as_term(move.bonus) + as_term(args.bonus),
        "damage": as_term(move.damage) + as_term(args.damage),
        "weakened_damage": move.weakened_damage and move.weakened_damage + as_term(args.damage),
        "is_magical": move.is_magical or args.magical,
        "is_ranged": args.reach == "ranged" if args.reach else move.is_ranged,
    }
    return name, move.model_copy(update=typed)


def _is_ranged(ctx: Context, name: str, targets: list[Target]) -> bool:
    """Whether an attack that was saved by hand is ranged. The compendium is asked only where that matters."""
    held = {condition for each in targets if each.sheet for condition in conditions.conditions_of(each.sheet)}
    if not held & {"prone", *conditions.HELPLESS}:
        return False
    if spell := ctx.compendium.get(Spell, name):
        return bool(spell.casting and spell.casting.attack == "ranged")
    weapons = [each.weapon for each in ctx.compendium.matching(Item, name) if each.weapon]
    return bool(weapons) and all(each.is_ranged for each in weapons)


def _roll_attacks(
    resolution: Resolution, targets: list[Target], args: AttackArgs
) -> tuple[list[Text], list[dict[str, Json]]]:
    """Make each attack of the command, and return a line and the data for each."""
    table, sheet, told, data = resolution.table, resolution.maker, list[Text](), list[dict[str, Json]]()
    if args.repeats:
        count = args.repeats * max(1, len(targets))
    else:
        count = max(1, len(targets), 1 + min(9, number(sheet, "extra attacks")) if targets else 1)
    if count > MAX_ATTACKS:
        raise Refusal("attack.too_many", limit=MAX_ATTACKS)
    aimed = (
        [targets[place * len(targets) // count] for place in range(count)]
        if targets
        else [("", None)] * count
    )
    for target, victim in aimed:
        if victim in resolution.harmed and victim and health(table, victim) == "down":
            if sheet.is_secret or not (following := _next_enemy(table)):
                continue
            target, victim = following
        rolled = resolution.roll_to_hit(victim, args.edge)
        outcome = resolution.judge(rolled, victim, args.ac)
        subject = sheet.phrase("attack.on" if target else "attack.with", name=resolution.name, target=target)
        told.append(
            sheet.phrase("dnd.result", subject=subject, outcome=resolution.land(rolled, outcome, victim))
        )
        told.append(say("attack.no_ac", target=target) if target and outcome == "open" else "")
        damage = {} if resolution.damage is None else {"damage": resolution.damage}
        data.append({"total": rolled.total, "outcome": outcome, **damage})
    if left := count - len(data):
        told.append(say("attack.left", count=left, name=resolution.name))
    return told, data


def _next_enemy(table: Table) -> Target | None:
    """Return who takes the attacks that are left in a story, where the turn ends with the command."""
    for name, sheet in everyone(table) if table.is_sealed else ():
        if sheet and sheet.is_secret and sheet.peek("ally") != 1 and health(table, sheet) != "down":
            return Target(name, sheet)
    return None


def _call_for_saves(resolution: Resolution, targets: list[Target]) -> list[Text]:
    """Apply an action that has no attack roll, such as a breath."""
    if not targets:
        raise attack.missing("target")
    sheets = wounds.sheets_of(targets)
    outcomes = (
        each.phrase("dnd.result", subject=each.owner, outcome=resolution.affect(each)) for each in sheets
    )
    return [resolution.maker.phrase("attack.with", name=resolution.name), *outcomes]


@action(
    "attack add",
    aliases=["create", "添加"],
    tool="save_attack",
    system="dnd",
    traits=Trait.EDITS_SHEET,
    toolset=NOT_IN_STORIES,
)
def add(ctx: Context, args: NewAttack) -> Result:
    """Save an attack on a sheet: its bonus to hit, such as 5 or str+prof, and its damage, such as 1d8+str."""
    sheet = ctx.table.character(args.user_id)
    for formula in (args.bonus, args.damage):
        _require_known(sheet, ctx.table.die, formula.strip())
    known = sheet.system.attribute(args.type)
    if args.type and (not args.type.replace(" ", "").isalpha() or (known and not known.is_money)):
        raise add.invalid("type")
    bonus, damage = as_term(args.bonus), as_term(args.damage).removeprefix("+")
    weapon = {"bonus": bonus, "damage": damage, "type": as_reason(args.type)}
    sheet.set(f"attacks.{args.name}", weapon)
    return report(ctx, weapon, sheet.phrase("attack.saved", attack=_describe(args.name, weapon)))


@action("attack list", aliases=["ls", "列表"], system="dnd", default=True, only_reads=True)
def list_attacks(ctx: Context, args: Whose) -> Result:
    """List a character's saved attacks."""
    sheet = ctx.table.character(args.user_id)
    saved = saved_attacks(sheet)
    heading = sheet.phrase("attack.heading" if saved else "attack.none")
    moves = saved_moves(sheet)
    shown = {name: _parts_shown(parts, moves[name]) for name, parts in saved.items()}
    return Result(lines(heading, *(_describe(*each) for each in shown.items())), saved)


@action("attack del", aliases=["delete", "rm", "remove", "删除"], system="dnd")
def delete(ctx: Context, args: AttackName) -> Result:
    """Delete a saved attack."""
    sheet = ctx.table.character(args.user_id)
    if not (saved := saved_attacks(sheet)):
        raise sheet.refusal("attack.none")
    sheet.delete(f"attacks.{(name := pick(args.name, [(each, each) for each in saved]))}")
    return report(ctx, {"deleted": name}, sheet.phrase("dnd.deleted", name=name))


def _parts_shown(parts: dict[str, str], move: Move) -> dict[str, str]:
    """Return an attack's parts, or for an action with no attack roll, those of its save."""
    if move.bonus or not (save := move.save):
        return parts
    return {"bonus": f"DC {save.dc} {save.ability.upper()}", "damage": save.damage, "type": save.type}


def _describe(name: str, weapon: Mapping[str, str]) -> str:
    return one_line(f"{name} {weapon['bonus']}, {weapon['damage']} {weapon['type']}", 120)


def _require_known(sheet: Character, die: int, formula: str) -> None:
    """Refuse a formula with a word that the sheet lacks, which is a stray part of a name or a type."""

    def meaning(name: str) -> int:
        if not (sheet.system.knows(name) or sheet.has(name) or read_formula(sheet, die, name)):
            raise sheet.refusal("attack.unknown_value", name=one_line(name, 40))
        return 0

    if formula:
        define(dice.parse(formula), meaning)
