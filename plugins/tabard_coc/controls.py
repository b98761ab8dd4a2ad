"""An investigator's list of weapons, and the forms for those and for growth."""

from collections.abc import Iterator
from dataclasses import replace

from tabard.actions import Button, Context, Text, listed, say
from tabard.building import is_filled
from tabard.controls import (
    Form,
    Input,
    Item,
    Link,
    Listing,
    Option,
    forms,
    lists,
    options,
    target_inputs,
    tools,
)
from tabard.game import Character
from tabard_coc.fighting import weapons
from tabard_coc.fighting.attacks import attack
from tabard_coc.fighting.entries import WeaponEntry
from tabard_coc.fighting.equipment import add, delete, describe_held, is_weapon_skill, reload
from tabard_coc.fighting.weapons import MAX_NAME_CHARS, MAX_SHOTS, Weapon
from tabard_coc.growth import grow
from tabard_coc.notes import Notes, can_grow
from tabard_coc.skills import known_skills, skill_label

_UNARMED = "unarmed"
_DICE = {2: "two_bonus", 1: "bonus", 0: "none", -1: "penalty", -2: "two_penalty"}
_BANDS = ("point-blank", "base", "long", "extreme")


@lists.declare("coc")
def weapon_list(ctx: Context, sheet: Character) -> Listing:
    """List each weapon with its numbers, and bare hands."""
    items = [
        Item(
            name or say("weapon.unarmed"),
            describe_held(sheet, name, weapon),
            [
                *_reloading(sheet, name, weapon),
                Button(say("controls.roll"), attack.call(name=name or _UNARMED)),
            ],
            "weapon",
            name or _UNARMED,
        )
        for name, weapon in _held(sheet).items()
    ]
    new, keys = Link(say("coc_form.add_weapon"), "new weapon"), ["weapons", "rounds loaded", "jammed"]
    return Listing("weapons", say("coc_form.weapons"), items, [new], keys, after="characteristics")


def _held(sheet: Character) -> dict[str, Weapon]:
    unarmed = weapons.weapon_named(sheet, "")
    return weapons.saved_weapons(sheet) | ({"": unarmed} if unarmed and is_filled(sheet) else {})


def _reloading(sheet: Character, name: str, weapon: Weapon) -> Iterator[Button]:
    if weapons.is_jammed(sheet, name):
        yield Button(say("coc_form.clear"), reload.call(name=name))
    elif weapons.rounds_left(sheet, name, weapon) not in (None, weapon.capacity):
        yield Button(say("coc_form.reload"), reload.call(name=name))


@forms("weapon", "coc")
def weapon_form(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Attack with a weapon in another way, or remove it."""
    held = _held(sheet)
    if not (weapon := held.get(name := "" if subject == _UNARMED and subject not in held else subject)):
        return
    dice = [Option(str(count), say(f"coc_form.dice.{word}")) for count, word in _DICE.items()]
    inputs = [*target_inputs(ctx, sheet), Input("bonus_dice", say("coc_form.extra_dice"), "one", "0", dice)]
    if weapon.range:
        bands = [Option(each, say(f"coc_form.band.{each}")) for each in _BANDS]
        inputs.append(Input("distance", say("coc_form.distance"), "one", "base", bands))
    if weapon.shots > 1:
        inputs.append(Input("shots", say("coc_form.shots"), "number", 1, least=1, most=weapon.shots))
    remove = [Button(say("controls.remove"), delete.call(name=name))] if name else []
    about = describe_held(sheet, name, weapon)
    yield Form("roll", say("controls.roll"), attack.call(name=subject), inputs, about=about, buttons=remove)


@forms("new weapon", "coc")
def new_weapon(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Save a weapon from the compendium, or one with numbers of its own."""
    verb, label = say("controls.add"), say("coc_form.weapon")
    if known := options(each.label(sheet.lang) for each in ctx.compendium.all(WeaponEntry)):
        yield Form("known", verb, add.call(), [Input("name", label, "one", options=known)])
    skills = [Option(key, skill_label(key, sheet.lang)) for key in known_skills() if is_weapon_skill(key)]
    inputs = [
        Input("name", label, most=MAX_NAME_CHARS, is_required=True),
        Input("skill", say("coc_form.skill"), "one", "brawl", skills),
        Input("damage", say("coc_form.damage"), most=100, is_required=True, hint="1d6+1"),
        Input("range", say("coc_form.range"), "number", least=1, most=9_999),
        Input("shots", say("coc_form.shots"), "number", least=1, most=MAX_SHOTS),
        Input("capacity", say("coc_form.capacity"), "number", most=1_000),
        Input("malfunction", say("coc_form.malfunction"), "number", least=1, most=100),
        Input("impales", say("coc_form.impales"), "flag"),
    ]
    own = Form("own", verb, add.call(), inputs)
    yield replace(own, title=say("coc_form.own_weapon"), folded=say("coc_form.own_numbers")) if known else own


@tools.declare("coc")
def growth_tool(ctx: Context, sheet: Character) -> Iterator[Link]:
    """Offer growth."""
    if is_filled(sheet):
        yield Link(say("coc_form.growth"), "growth")


@forms("growth", "coc")
def growth_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Roll for all the skills that have succeeded, or for any one."""
    about: Text = say("coc_form.none_earned")
    if earned := Notes(ctx.table, sheet).successes:
        about = say("coc_form.earned", skills=listed(earned))
        yield Form("earned", say("coc_form.grow_all"), grow.call(skills="all"), about=about, stays=True)
        about = ""
    skills = options(skill_label(key, sheet.lang) for key in known_skills() if can_grow(sheet, key))
    one = Input("skills", say("coc_form.one_skill"), "one", options=skills)
    yield Form("one", say("coc_form.grow_one"), grow.call(), [one], about=about, stays=True)
