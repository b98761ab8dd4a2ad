"""The list of saved attacks, and the forms that roll, add, change and remove one."""

from collections.abc import Iterator

from tabard.actions import Button, Context, Text, say
from tabard.actions.belongings import ThingNames
from tabard.controls import (
    THING,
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
)
from tabard.game import Character
from tabard.text import one_line
from tabard.wording import joined
from tabard_dnd.attacks import add, attack, delete, saved_attacks, saved_moves
from tabard_dnd.building.writing import type_label
from tabard_dnd.compendium.items import find_item
from tabard_dnd.compendium.moves import Move
from tabard_dnd.equipping import put_on
from tabard_dnd.training import names_in
from tabard_dnd.wounds import DAMAGE_TYPES

_MAX_NAME_CHARS = 40
_MAX_FORMULA_CHARS = 200


@lists.declare("dnd")
def attack_list(ctx: Context, sheet: Character) -> Listing:
    """List each attack with its numbers. One that only calls for a save needs its form's target."""
    roll = say("controls.roll")
    items = [
        Item(
            name,
            _detail(sheet, move),
            [] if _is_save(move) else [Button(roll, attack.call(name=name))],
            "attack",
        )
        for name, move in saved_moves(sheet).items()
    ]
    new = Link(say("dnd_controls.add_attack"), "new attack")
    # The bag marks what is equipped, but an import may have equipped what it didn't put there.
    is_in_bag = all(map(ThingNames(ctx, sheet).get, names_in(sheet, "equipped")))
    keys = ["attacks", "equipped"] if is_in_bag else ["attacks"]
    return Listing("attacks", say("dnd_controls.attacks"), items, [new], keys, after="abilities")


def _is_save(move: Move) -> bool:
    return bool(move.save and not move.bonus)


def _detail(sheet: Character, move: Move) -> Text:
    if move.save and not move.bonus:
        test = f"DC {move.save.dc} {sheet.system.label(move.save.ability, sheet.lang)}"
        damage, type = move.save.damage, move.save.type
    else:
        bonus = sheet.calculator.evaluate(f"0{move.bonus}" if move.bonus[:1] in "+-" else move.bonus)
        test, damage, type = move.bonus if bonus is None else f"{bonus:+}", move.damage, move.type
    die, plus, rest = damage.partition("+")
    if plus and (added := sheet.calculator.evaluate(rest)) is not None:
        damage = f"{die}{added:+}" if added else die
    type = type_label(DAMAGE_TYPES[type], sheet.lang) if type in DAMAGE_TYPES else type
    return joined([one_line(test, 40), one_line(f"{damage} {type}", 60)], " · ")


def edge_input() -> Input:
    """Return the input for advantage or disadvantage."""
    edges = [
        Option(each, say(f"dnd_controls.edge.{each or 'none'}")) for each in ("", "advantage", "disadvantage")
    ]
    return Input("edge", say("dnd_controls.attack_roll"), "one", options=edges)


@forms("attack", "dnd")
def attack_forms(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Roll an attack in another way, change it or remove it."""
    if not (move := saved_moves(sheet).get(name)):
        return
    inputs = [*([] if _is_save(move) else [edge_input()]), *target_inputs(ctx, sheet)]
    remove = Button(say("controls.remove"), delete.call(name=name))
    detail = _detail(sheet, move)
    yield Form("roll", say("controls.roll"), attack.call(name=name), inputs, about=detail, buttons=[remove])
    if not _is_save(move):
        inputs = _numbers(sheet, **saved_attacks(sheet)[name])
        yield Form(
            "change", say("controls.save"), add.call(name=name), inputs, say("controls.change"), folded=detail
        )


@forms("new attack", "dnd")
def new_attack(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Save an attack by its numbers."""
    name = Input("name", say("dnd_controls.name"), most=_MAX_NAME_CHARS, is_required=True)
    inputs = [name, *_numbers(sheet, "str+prof", "1d6+str", "")]
    yield Form("add", say("controls.add"), add.call(), inputs, about=say("dnd_controls.attack_about"))


def _numbers(sheet: Character, bonus: str, damage: str, type: str) -> list[Input]:
    types = options(type_label(each, sheet.lang) for each in DAMAGE_TYPES.values())
    return [
        Input("bonus", say("dnd_controls.bonus"), value=bonus, most=_MAX_FORMULA_CHARS, is_required=True),
        Input("damage", say("dnd_controls.damage"), value=damage, most=_MAX_FORMULA_CHARS, is_required=True),
        Input("type", say("dnd_controls.type"), value=type, options=types, most=_MAX_NAME_CHARS),
    ]


@forms(THING, "dnd")
def grip_form(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Wield a versatile weapon in one hand or in both."""
    if (item := find_item(ctx.compendium, name)) and item.weapon and "versatile" in item.weapon.properties:
        both = Input("two_handed", say("dnd_controls.two_handed"), "flag")
        yield Form("equip", say("dnd_controls.equip"), put_on.call(what=name), [both])
