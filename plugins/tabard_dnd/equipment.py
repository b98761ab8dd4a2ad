"""Wearing and wielding: the AC and the attacks that follow from a sheet's `equipped` list."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tabard.actions import Context
from tabard.game import Bag, Json, Record
from tabard.game.records.formulas import as_formula, formula_of
from tabard_dnd.compendium.items import Item, Weapon, find_item
from tabard_dnd.scores import entries, modifier, number, put
from tabard_dnd.training import (
    class_level,
    classes_of,
    has_feature,
    is_proficient,
    martial_arts_die,
    names_in,
)

_MAX_ATTACK_NAME_CHARS = 40
_DEX_IN_ARMOR = {"light": ["dex"], "medium": ["min(dex,2)"], "heavy": []}
_BODY, _SHIELD = "body armour", "a shield"
_UNARMORED = ["10", "dex"]


def equipped(ctx: Context, sheet: Record) -> list[Item]:
    """Return the items in a sheet's `equipped` list that the compendium knows."""
    return [item for name in names_in(sheet, "equipped") if (item := find_item(ctx.compendium, name))]


def equip(ctx: Context, sheet: Record, *items: Item, two_handed: bool = False) -> None:
    """Wear or wield items: list them under `equipped`, and set the AC and the saved attacks that they give.

    Armour takes the place of other armour, and a shield of another shield. They needn't be in the bag. Set
    the scores, `class`, `race` and `features` first. Equipping an item again brings its numbers up to date.

    Args:
        two_handed: Whether a versatile weapon is held in both hands.
    """
    before = equipped(ctx, sheet)
    for item in items:
        replaced = [each for each in equipped(ctx, sheet) if _slot(each) == _slot(item)]
        _store_names(sheet, [*_names_without(ctx, sheet, replaced), item.label(sheet.lang)])
        if item.weapon:
            name = attack_name(ctx, sheet, item)
            sheet.set(f"attacks.{name}", _attack(sheet, item, item.weapon, two_handed))
    if any(item.armor or item.ac_bonus for item in items):
        _set_ac(ctx, sheet, before)


def unequip(ctx: Context, sheet: Record, *items: Item) -> None:
    """Take items off, with the AC and the saved attacks that they gave."""
    before = equipped(ctx, sheet)
    _store_names(sheet, _names_without(ctx, sheet, items))
    for item in items:
        if item.weapon:
            sheet.discard(f"attacks.{attack_name(ctx, sheet, item)}")
    if any(item.armor or item.ac_bonus for item in items):
        _set_ac(ctx, sheet, before)


def update_ac(ctx: Context, sheet: Record) -> None:
    """Set the AC that the equipment and `features` give, as after gaining Unarmored Defense."""
    _set_ac(ctx, sheet, equipped(ctx, sheet))


@contextmanager
def following_changes(ctx: Context, sheet: Record) -> Iterator[None]:
    """Let the AC and the weapons' attacks follow the scores, level and features that a `with` block changes.

    An attack or an AC's formula that was edited by hand stays as it is.
    """
    worn, unedited = equipped(ctx, sheet), []
    for item in worn:
        if weapon := item.weapon:
            key = f"attacks.{attack_name(ctx, sheet, item)}"
            grips = [both for both in (False, True) if sheet.read(key) == _attack(sheet, item, weapon, both)]
            unedited += [(key, item, weapon, both) for both in grips[:1]]
    old_terms = _ac_terms(sheet, worn)
    yield
    for key, item, weapon, both in unedited:
        if (attack := _attack(sheet, item, weapon, both)) != sheet.read(key):
            sheet.set(key, attack)
    if (terms := _ac_terms(sheet, worn)) == old_terms:
        return
    if not sheet.has("ac") or formula_of(sheet.read("ac")) == "+".join(old_terms):
        sheet.discard("ac")
        update_ac(ctx, sheet)
    elif not formula_of(sheet.read("ac")):
        put(sheet, "ac", number(sheet, "ac") + _total(sheet, terms) - _total(sheet, old_terms))


def attack_name(ctx: Context, sheet: Record, item: Item) -> str:
    """Return the name of a weapon's saved attack: the one in use, in either language, or else a new one."""
    for name in entries(sheet, "attacks"):
        if (known := find_item(ctx.compendium, name)) and known.name == item.name:
            return name
    return item.label(sheet.lang).replace(".", "")[:_MAX_ATTACK_NAME_CHARS].strip()


def _slot(item: Item) -> str:
    """Return what an item has in common with those that can't be equipped along with it."""
    return item.name if not item.armor else _SHIELD if item.armor.kind == "shield" else _BODY


def _names_without(ctx: Context, sheet: Record, items: Sequence[Item]) -> list[str]:
    gone = {item.name for item in items}
    found = ((name, find_item(ctx.compendium, name)) for name in names_in(sheet, "equipped"))
    return [name for name, item in found if not (item and item.name in gone)]


def _store_names(sheet: Record, names: list[str]) -> None:
    if not names:
        sheet.discard("equipped")
    elif sorted(names) != sorted(names_in(sheet, "equipped")):
        sheet.set(sheet.label("equipped").lower(), list(names))


def _attack(sheet: Record, item: Item, weapon: Weapon, two_handed: bool) -> Json:
    is_monks = "monk" in weapon.properties and has_feature(sheet, "martial arts")
    choices = ("str", "dex") if "finesse" in weapon.properties or is_monks else ()
    usual = "dex" if weapon.is_ranged else "str"
    ability = max((usual, *choices), key=lambda each: modifier(sheet, each) or 0)
    in_both_hands = "two-handed" in weapon.properties or (two_handed and weapon.versatile)
    archery = 2 if weapon.is_ranged and has_feature(sheet, "archery") else 0
    dueling = 2 if not (weapon.is_ranged or in_both_hands) and has_feature(sheet, "dueling") else 0
    dice = (two_handed and weapon.versatile) or weapon.damage
    if is_monks and dice in ("1d4", "1d6", "1d8"):
        level = class_level(sheet, "monk") or number(sheet, "level")
        dice = f"1d{max(int(dice[2:]), martial_arts_die(level))}"
    attack: dict[str, Json] = {
        "bonus": f"+{ability}{'+prof' * is_proficient(sheet, item)}{_term(item.attack_bonus + archery)}",
        "damage": dice and f"{dice}+{ability}{_term(item.attack_bonus + dueling)}",
        "type": weapon.type,
    }
    flags = {"is_ranged": weapon.is_ranged, "is_magical": bool(item.rarity or item.attack_bonus)}
    return attack | {flag: True for flag, is_set in flags.items() if is_set}


def _term(amount: int) -> str:
    return f"{amount:+}" if amount else ""


def _set_ac(ctx: Context, sheet: Record, before: Sequence[Item]) -> None:
    """Store the AC that the equipment now gives, with whatever the old AC had beyond that of `before`."""
    after = equipped(ctx, sheet)
    was_armored, is_armored = (_BODY in map(_slot, items) for items in (before, after))
    stored = number(sheet, "ac") if sheet.has("ac") else 0
    extra = max(0, stored - _total(sheet, _ac_terms(sheet, before)))
    if extra and is_armored and not was_armored:
        # An AC that was typed before any armour was equipped most likely counts it, and a shield in the bag.
        carried = filter(None, (find_item(ctx.compendium, name) for name, _ in Bag(sheet).stacks()))
        shields = [] if _SHIELD in map(_slot, after) else [item for item in carried if _slot(item) == _SHIELD]
        rests = (stored - _total(sheet, _ac_terms(sheet, worn)) for worn in ([*after, *shields[:1]], after))
        extra = min(extra, next((rest for rest in rests if rest >= 0), 0))
    if extra and (was_armored or is_armored):
        put(sheet, "ac bonus", number(sheet, "ac bonus") + extra)
        extra = 0
    # With no armour, the extra may be Mage Armor or a thick hide, which armour would replace, and not add to.
    base, *others = _ac_terms(sheet, after)
    terms = [str(int(base) + extra), *others]
    value = _total(sheet, terms) if all(map(str.isdecimal, terms)) else as_formula("+".join(terms))
    if terms in (_UNARMORED, _UNARMORED[:1]):
        sheet.discard("ac")
    elif sheet.read("ac") != value:
        sheet.set(sheet.spelling("ac"), value)


def _ac_terms(sheet: Record, items: Sequence[Item]) -> list[str]:
    """Return the terms of the AC that some items give. An ability that the sheet lacks is left out."""
    body = next((item.armor for item in items if item.armor and item.armor.kind != "shield"), None)
    shield = next((item.armor for item in items if item.armor and item.armor.kind == "shield"), None)
    ways = [[str(body.ac), *_DEX_IN_ARMOR[body.kind]]] if body else _unarmored_ways(sheet, bool(shield))
    usable = ([term for term in way if sheet.calculator.evaluate(term) is not None] for way in ways)
    base, *abilities = max(usable, key=lambda way: _total(sheet, way))
    added = sum(item.ac_bonus for item in items) + (shield.ac if shield else 0)
    added += 1 if body and has_feature(sheet, "defense") else 0
    return [str(int(base) + added), *abilities, *(["ac_bonus"] if number(sheet, "ac bonus") else [])]


def _unarmored_ways(sheet: Record, has_shield: bool) -> list[list[str]]:
    ways = [_UNARMORED]
    if has_feature(sheet, "draconic resilience"):
        ways.append(["13", "dex"])
    if has_feature(sheet, "unarmored defense"):
        # Only the first class that gives the feature counts.
        giver = next((name for name in classes_of(sheet) if name in ("barbarian", "monk")), "barbarian")
        if giver == "barbarian" or not has_shield:
            ways.append([*_UNARMORED, "con" if giver == "barbarian" else "wis"])
    return ways


def _total(sheet: Record, terms: Sequence[str]) -> int:
    return sheet.calculator.evaluate("+".join(terms)) or 0
