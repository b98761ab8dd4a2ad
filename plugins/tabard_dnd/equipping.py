"""`/equip` and `/unequip`, and the words for what they change."""

import re
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import StringConstraints

from tabard.actions import (
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Suggest,
    Text,
    Trait,
    Whose,
    action,
    fill,
    lines,
    listed,
    report,
    say,
    syntax,
)
from tabard.actions.belongings import IN_BAG, ThingNames, describe_things, in_play
from tabard.game import Character
from tabard.text import flatten, one_line
from tabard_dnd.compendium.items import Item, find_item
from tabard_dnd.equipment import attack_name, equip, equipped, unequip
from tabard_dnd.scores import entries, number
from tabard_dnd.training import is_proficient, names_in

_MAX_SHOWN = 40
_Names = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
_TWO_HANDED = re.compile(r"\s(?:-?2h|two[- ]?handed|双手)$")
_SEPARATOR = re.compile(r"\s*[,，、]\s*")


class EquipArgs(Whose):
    """Things in a character's bag to wear or wield. With none, what is equipped is shown."""

    what: Annotated[_Names, IN_BAG] = ""
    two_handed: Annotated[bool, Named] = False


class UnequipArgs(Whose):
    """Equipped things to take off."""

    what: Annotated[
        _Names, StringConstraints(min_length=1), Suggest(lambda ctx, _: names_in(ctx.record(), "equipped"))
    ]


@action(
    "equip",
    aliases=["装备"],
    system="dnd",
    rank=46,
    traits=Trait.EDITS_SHEET | Trait.FOLLOWS_RULES | Trait.ACT,
)
def put_on(ctx: Context, args: EquipArgs) -> Result:
    """Wear armour or wield a weapon from a character's bag, which sets their AC or saves its attack."""
    sheet = ctx.table.character(args.user_id)
    if not args.what:
        return Result(
            describe_equipped(sheet) or sheet.phrase("equip.none"), list(names_in(sheet, "equipped"))
        )
    with in_play(ctx.table, sheet):
        held = ThingNames(ctx, sheet)
        # An import may have equipped what it didn't put in the bag.
        worn = [name for name in names_in(sheet, "equipped") if not held.get(name)]
        items = _pick(ctx, sheet, args.what, [*held.all, *worn], "equip.not_in_bag")
        before = equipped(ctx, sheet)
        changes = _describe_effects(
            ctx, sheet, items, lambda: equip(ctx, sheet, *items, two_handed=args.two_handed)
        )
    after = {item.name for item in equipped(ctx, sheet)}
    replaced = _labels(ctx, [item for item in before if item.name not in after])
    items = [item for item in items if item.name in after]
    headline = sheet.phrase(
        "equip.instead" if replaced else "equip.done", items=listed(_labels(ctx, items)), old=listed(replaced)
    )
    notes = (note for item in items for note in _notes(sheet, item))
    return report(ctx, _data(sheet), lines(headline, changes, *notes))


@action("unequip", aliases=["卸下"], system="dnd", rank=46, traits=Trait.FOLLOWS_RULES)
def put_away(ctx: Context, args: UnequipArgs) -> Result:
    """Take off armour or put a weapon away. It stays in the bag."""
    sheet = ctx.table.character(args.user_id)
    with in_play(ctx.table, sheet):
        text = take_off(ctx, sheet, _pick(ctx, sheet, args.what, names_in(sheet, "equipped"), "equip.not_on"))
    return report(ctx, _data(sheet), text)


@syntax("equip", system="dnd")
@syntax("equip", "装备", glued=bool, system="dnd")
def read_equip(line: Line) -> Call:
    """Parse `/equip longsword 2h`."""
    user, text = line.sole_mention(), line.rest()
    grip = _TWO_HANDED.search(flatten(text))
    return fill(put_on, Line(text[: grip.start()] if grip else text), user_id=user, two_handed=bool(grip))


def take_off(ctx: Context, sheet: Character, items: Sequence[Item]) -> Text:
    """Unequip items, and return the words for that."""
    changes = _describe_effects(ctx, sheet, items, lambda: unequip(ctx, sheet, *items))
    return lines(sheet.phrase("equip.off", items=listed(_labels(ctx, items))), changes)


def describe_equipped(sheet: Character) -> Text:
    """Return a line that lists what is equipped, or nothing."""
    names = [one_line(name, 80) for name in names_in(sheet, "equipped")]
    return say("equip.list", items=describe_things(names[:_MAX_SHOWN])) if names else ""


def _pick(ctx: Context, sheet: Character, text: str, among: Sequence[str], if_absent: str) -> list[Item]:
    """Return the items that a typed list means. `if_absent` words the refusal for one that is not `among`."""
    names, items = ThingNames(ctx, sheet, among), []
    for part in [text] if names.get(text) else list(filter(None, _SEPARATOR.split(text))) or [text]:
        if not names.matching(part):
            raise sheet.refusal(if_absent, name=one_line(part, 80))
        if not (item := find_item(ctx.compendium, name := names.pick(part))) or not item.is_equippable:
            needs_base = item and item.category in ("Weapon", "Armor")
            raise Refusal("equip.needs_base" if needs_base else "equip.no_effect", name=one_line(name, 80))
        items.append(item)
    return items


def _describe_effects(
    ctx: Context, sheet: Character, items: Sequence[Item], change: Callable[[], None]
) -> Text:
    """Make a change of equipment, and return the words for what it did to AC and to attacks."""
    names = [attack_name(ctx, sheet, item) for item in items if item.weapon]
    old_ac, old_attacks = sheet.calculator.number("ac"), [_attack(sheet, name) for name in names]
    change()
    rows: list[Text] = []
    if any(item.armor or item.ac_bonus for item in items) and (ac := sheet.calculator.number("ac")):
        rows.append(say("equip.ac" if old_ac in (None, ac) else "equip.ac_changed", old=old_ac or 0, ac=ac))
        if extra := number(sheet, "ac bonus"):
            rows.append(sheet.phrase("equip.extra", extra=f"{extra:+}"))
    for name, old in zip(names, old_attacks, strict=True):
        if new := _attack(sheet, name):
            rows.append(
                say(
                    "equip.attack_changed" if old not in ("", new) else "equip.attack",
                    name=name,
                    new=new,
                    old=old,
                )
            )
    return lines(*rows)


def _attack(sheet: Character, name: str) -> str:
    if not isinstance(saved := entries(sheet, "attacks").get(name), dict):
        return ""
    return one_line(
        f"{saved.get('bonus', '')}, {saved.get('damage', '')} {saved.get('type', '')}".strip(", "), 120
    )


def _notes(sheet: Character, item: Item) -> list[Text]:
    """Return what an item does that no number on the sheet shows."""
    armor, name = item.armor, item.label(sheet.lang)
    is_weak = armor and sheet.has("str") and number(sheet, "str") < armor.strength
    return [
        say("equip.untrained", name=name) if not is_proficient(sheet, item) else "",
        say("equip.noisy") if armor and armor.hinders_stealth and not item.rarity else "",
        say("equip.heavy", strength=armor.strength) if armor and is_weak and not item.rarity else "",
        say("equip.powers", name=name) if item.rarity else "",
    ]


def _labels(ctx: Context, items: Sequence[Item]) -> list[str]:
    return [item.label(ctx.table.lang) for item in items]


def _data(sheet: Character) -> dict[str, object]:
    return {"equipped": names_in(sheet, "equipped"), "ac": sheet.calculator.number("ac")}
