"""Saving, listing, deleting and reloading weapons."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from tabard.actions import (
    Context,
    Named,
    Refusal,
    Result,
    Text,
    Trait,
    TypedOnly,
    Whose,
    action,
    lines,
    listed,
    report,
    say,
    suggest_entries,
    undo_button,
)
from tabard.fights import FIGHT_TOOLS
from tabard.game import Character, systems
from tabard.game.targets import some_of
from tabard_coc.fighting import weapons
from tabard_coc.fighting.attacks import WeaponName, require_conscious
from tabard_coc.fighting.entries import WeaponEntry
from tabard_coc.fighting.weapons import MAX_NAME_CHARS, MAX_SHOTS, Weapon
from tabard_coc.parsing import require_skill
from tabard_coc.percentile import roll_skill

_MAX_OWNERS = 50
_MOST_FOR_BRAWL = 8
"""A weapon with more damage than this is seldom used with Brawl."""
_NUMBERS = {
    "damage",
    "skill",
    "impales",
    "range",
    "shots",
    "capacity",
    "malfunction",
    "is_automatic",
    "damage_bonus",
}


class NewWeapon(Whose):
    """A weapon to save. With no damage, its numbers come from the compendium."""

    name: Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS), suggest_entries("weapon")]
    damage: str = Field("", max_length=100)
    skill: Annotated[str, Named] = Field("", max_length=64)
    chance: Annotated[int | None, Named] = Field(None, ge=1, le=999)
    impales: Annotated[bool | None, Named] = None
    range: Annotated[str, Named] = Field("", pattern=r"^([0-9]{1,4}(/[0-9]{1,4}){0,2})?$")
    shots: Annotated[int | None, Named] = Field(None, ge=1, le=MAX_SHOTS)
    capacity: Annotated[int | None, Named] = Field(None, ge=0, le=1000)
    malfunction: Annotated[int | None, Named] = Field(None, ge=1, le=100)
    is_automatic: Annotated[bool | None, TypedOnly] = None
    damage_bonus: Annotated[Literal["none", "half", "full"] | None, TypedOnly] = None
    others: Annotated[Sequence[str], TypedOnly] = Field((), max_length=_MAX_OWNERS)
    """More characters who get the same weapon."""


class OneWeapon(Whose):
    """One of a character's weapons."""

    name: WeaponName


class ReloadArgs(Whose):
    """The weapon to reload, if several need it, and the rounds to put in, if not all."""

    name: WeaponName = ""
    rounds: Annotated[int | None, Named] = Field(None, ge=1, le=1000)


@action(
    "attack add",
    aliases=["create", "添加"],
    tool="save_weapon",
    system="coc",
    traits=Trait.EDITS_SHEET,
    toolset=FIGHT_TOOLS,
)
def add(ctx: Context, args: NewWeapon) -> Result:
    """Save a weapon on a sheet: its damage, such as 1d4, and its skill, such as brawl or handgun. chance
    also sets that skill, as an NPC needs."""
    name, weapon = _new_weapon(ctx, args)
    sheets = list(dict.fromkeys(ctx.table.character(each) for each in (args.user_id, *args.others)))
    for sheet in sheets:
        if args.chance:
            sheet.set(sheet.label(weapon.skill), args.chance)
        require_skill(sheet, sheet.label(weapon.skill))
        name = weapons.save_weapon(sheet, name, weapon)
    owners = some_of([each.owner for each in sheets])
    saved = say("weapon.saved", owner=owners, weapon=_row(sheets[0], name, weapon))
    is_assumed = args.damage and not args.skill and weapon.skill == "brawl"
    may_be_gun = is_assumed and weapons.at_most(weapon.damages[0]) > _MOST_FOR_BRAWL
    hint = say("weapon.if_gun", name=name, damage=weapon.damage) if may_be_gun else ""
    return replace(report(ctx, weapon.numbers, lines(saved, hint)), receipt=saved)


def _new_weapon(ctx: Context, args: NewWeapon) -> tuple[str, Weapon]:
    """Return the name and the numbers of a weapon: what was typed, over any entry of the compendium."""
    name, system = weapons.weapon_key(args.name), ctx.table.system
    given: dict[str, Any] = {
        part: value for part, value in args.model_dump(include=_NUMBERS).items() if value not in (None, "")
    }
    if not args.damage:
        if not ctx.compendium.matching(WeaponEntry, args.name):
            raise Refusal("weapon.no_entry", name=name)
        entry = ctx.compendium.pick(WeaponEntry, args.name, ctx.table.lang)
        name, given = entry.label(ctx.table.lang), entry.numbers | given
    elif not args.skill and (args.chance or is_weapon_skill(name)):
        given["skill"] = name
    elif not args.skill and (gun_skill := weapons.gun_skill_in(name)):
        given["skill"] = gun_skill
    elif not args.skill and (args.range or args.capacity or args.is_automatic):
        raise add.missing("skill")
    if system.knows(skill := given.get("skill", "brawl")) and not is_weapon_skill(skill, or_other=True):
        raise add.invalid("skill")
    try:
        return name, Weapon.model_validate(given)
    except ValidationError as invalid:
        place = invalid.errors()[0]["loc"]
        raise add.invalid(str(place[0]) if place else "damage") from None


def is_weapon_skill(name: str, or_other: bool = False) -> bool:
    """Whether a name is that of a skill which weapons use, or with `or_other`, of any skill."""
    system = systems["coc"]
    key = system.canonical(name).partition(":")[0]
    if not (attribute := system.attribute(key)) or attribute.is_text or key == "dodge":
        return False
    return attribute.group == "combat" or key == "throw" or (or_other and attribute.group == "skills")


@action("attack list", aliases=["ls", "列表"], system="coc", default=True, only_reads=True)
def list_weapons(ctx: Context, args: Whose) -> Result:
    """List a character's weapons."""
    sheet = ctx.table.character(args.user_id)
    saved, unarmed = weapons.saved_weapons(sheet), weapons.weapon_named(sheet, "")
    assert unarmed
    rows = [_row(sheet, name, weapon) for name, weapon in (*saved.items(), ("", unarmed))]
    text = lines(sheet.phrase("weapon.heading"), *rows, "" if saved else say("weapon.none"))
    return Result(text, {name: weapon.numbers for name, weapon in saved.items()})


@action("attack del", aliases=["delete", "rm", "remove", "删除"], system="coc")
def delete(ctx: Context, args: OneWeapon) -> Result:
    """Delete a saved weapon."""
    sheet = ctx.table.character(args.user_id)
    if not (name := weapons.pick_weapon(sheet, args.name)):
        raise delete.invalid("name")
    weapons.note_weapon(sheet, "weapons", name, None)
    weapons.note_weapon(sheet, "rounds loaded", name, None)
    weapons.note_weapon(sheet, "jammed", name, None)
    return report(ctx, {"deleted": name}, sheet.phrase("weapon.deleted", name=name))


@action(
    "reload", system="coc", rank=44, tool="reload", traits=Trait.FOLLOWS_RULES | Trait.ACT | Trait.TAKES_TURN
)
def reload(ctx: Context, args: ReloadArgs) -> Result:
    """Reload a character's gun, or roll to clear it if it has jammed."""
    sheet = ctx.actor(args.user_id)
    require_conscious(sheet)
    saved = weapons.saved_weapons(sheet)
    needy = [
        name
        for name, weapon in saved.items()
        if weapons.is_jammed(sheet, name)
        or weapons.rounds_left(sheet, name, weapon) not in (None, weapon.capacity)
    ]
    named = [weapons.pick_weapon(sheet, args.name)] if args.name else needy
    if named[1:]:
        raise Refusal("weapon.reload_which", names=listed(named), name=named[0])
    if not named or (name := named[0]) not in needy:
        raise sheet.refusal("weapon.nothing_to_load")
    weapon = saved[name]
    with ctx.table.ruling():
        if weapons.is_jammed(sheet, name):
            return _clear(ctx, sheet, name, weapon)
        left = min(
            weapon.capacity,
            (weapons.rounds_left(sheet, name, weapon) or 0) + (args.rounds or weapon.capacity),
        )
        weapons.note_weapon(sheet, "rounds loaded", name, left)
    told = sheet.phrase("weapon.loaded", name=name, rounds=f"{left}/{weapon.capacity}")
    return report(ctx, {"rounds": left}, told)


def _clear(ctx: Context, sheet: Character, name: str, weapon: Weapon) -> Result:
    """Roll the better of Mechanical Repair and the weapon's own skill to clear a jam."""
    skill = max((weapon.skill, "mechanical repair"), key=lambda each: sheet.calculator.number(each) or 0)
    rolled = roll_skill(ctx, sheet, sheet.label(skill))
    if is_cleared := rolled.level.is_success:
        weapons.note_weapon(sheet, "jammed", name, None)
    text = lines(say("weapon.cleared" if is_cleared else "weapon.still_jammed", name=name), rolled.receipt)
    buttons = undo_button(ctx.table)
    return Result(
        text, {"cleared": is_cleared}, buttons=buttons, receipt=text, discloses=True, checks=[rolled.verdict]
    )


def _row(sheet: Character, name: str, weapon: Weapon) -> Text:
    return say("weapon.row", name=name or say("weapon.unarmed"), numbers=describe_held(sheet, name, weapon))


def describe_held(sheet: Character, name: str, weapon: Weapon) -> Text:
    """Return a weapon's numbers as a character has it: with their skill, its rounds and any jam."""
    skill = f"{sheet.label(weapon.skill)} {sheet.calculator.number(weapon.skill) or 0}%"
    numbers = weapons.describe_weapon(weapon, skill, weapons.rounds_left(sheet, name, weapon))
    jam = say("weapon.jammed") if weapons.is_jammed(sheet, name) else ""
    return listed([numbers, jam])
