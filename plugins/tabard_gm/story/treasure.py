"""Handing out goods and points, and a module's treasure, which needs no approval and pays once."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tabard import dice
from tabard.actions import Context, Refusal, Text, lines
from tabard.actions.belongings import Goods, belongings, read_goods
from tabard.fights import fight_rules
from tabard.game import Character, Record, Table, thing_key
from tabard.text import flatten, fold
from tabard_gm.story.modules.parts import goods_in, without_each
from tabard_gm.story.outline import Outline, Part
from tabard_gm.story.world import World

MONEY = "$"
"""What stands for money among the names of things and values."""

_DICE = re.compile(r"[0-9]{1,3}d[0-9]{1,3}(?:[+*][0-9]{1,4})*")
_AMOUNT = rf"{_DICE.pattern}|[0-9]{{1,7}}"
_POINTS = re.compile(
    rf"\+?(?P<amount>{_AMOUNT}) ?点? ?(?P<key>\D+)|(?P<first>[^\d+]+?) ?\+?(?P<last>{_AMOUNT})"
)
_MAX_FORMULA_CHARS = 200
_LEVEL = "level"
_NO_BEST = 10**6


class Treasure(NamedTuple):
    """One listed treasure, as the most that it can come to."""

    position: int
    part: Part
    name: str
    """`MONEY`, a thing as `thing_name` gives it, or a value as `value_name` does."""
    amount: float
    is_for_each: bool
    """Whether each character gets the whole amount, as with experience."""

    def left(self, world: World, sheet: Character) -> float:
        """Return how much of it a character can still be given."""
        return self.amount - world.paid(self.position, sheet.id if self.is_for_each else "")


def thing_name(ctx: Context, name: str) -> str:
    """Return the form in which all of a thing's names are equal."""
    return thing_key(belongings(ctx.table).known_name(ctx, name) or name)


def value_name(table: Table, key: str) -> str:
    """Return the form in which all of a value's names are equal, those of experience too."""
    keys = fight_rules(table).experience_keys
    return keys[0] if fold(key) in keys else table.system.canonical(key)


def at_best(record: Record, text: str) -> int:
    """Return the highest total that a text can roll with a record's values, or 0 if it is no expression."""

    def meaning(name: str) -> int:
        number = record.in_rolls(name)
        return (record.calculator.number(name) or 0) if number is None else number

    with suppress(dice.DiceError, Refusal):
        expression = dice.parse(text[:_MAX_FORMULA_CHARS])
        with suppress(dice.DiceError):
            return dice.roll(expression, meaning, lambda count, lowest, highest: [highest] * count).total
        return _NO_BEST  # Dice that explode have none.
    return 0


def hand_out(ctx: Context, text: str, sheets: Sequence[Character]) -> Text:
    """Give characters what a text such as `30 gp, rope, 100 xp` lists, and return what the rules say of it.

    Each gets all of the points, and what is marked `each`. The rest is shared, and the first gets what is
    left over. A level is given as the experience that it takes, since its player has choices to make.
    `level 3` gives one only to those who are below that.
    """
    table, rules, told = ctx.table, fight_rules(ctx.table), []
    points, for_each, shared = _split(table, sheets[0], text)
    for key, formula in sorted(points, key=lambda each: each[0] == _LEVEL):
        amount = max(0, table.total(formula, sheets[0]))
        if key == _LEVEL:
            below = (each for each in sheets if amount == 1 or (each.calculator.number(_LEVEL) or 0) < amount)
            lacks = {sheet: rules.to_next_level(sheet) for sheet in below}
            for lack in filter(None, dict.fromkeys(lacks.values())):
                alike = [sheet for sheet in lacks if lacks[sheet] == lack]
                told.append(rules.award(ctx, lack * len(alike), alike))
        elif key in rules.experience_keys:
            told.append(rules.award(ctx, amount * len(sheets), sheets))
        else:
            for sheet in sheets:
                sheet.add(sheet.label(key), amount)
    own, goods = (read_goods(ctx, sheets[0], each) if each else Goods() for each in (for_each, shared))
    share, left = goods.split(ctx, len(sheets)) if sheets[1:] else (goods, Goods())
    for sheet in sheets:
        own.put_on(ctx, sheet)
        share.put_on(ctx, sheet)
    left.put_on(ctx, sheets[0])
    return lines(*told)


def listed_treasure(ctx: Context, outline: Outline, sheet: Character, *sections: str) -> Iterator[Treasure]:
    """Yield the treasure of some sections, or of all. What can't be read as goods or points is left out."""
    for position, part in enumerate(outline.parts):
        if part.kind == "treasure" and (not sections or part.section in sections):
            with suppress(Refusal):
                if found := _read(ctx, sheet, part.name):
                    yield Treasure(position, part, *found)


def pay_from_treasure(ctx: Context, sheet: Character, gained: dict[str, float]) -> dict[str, float]:
    """Count what a character has gained as listed treasure where it can be, and return the rest.

    Money and points come only from the scenes that have been reached, or a compliant model could spend the
    last hoard in the first turn. A thing is known by its name, wherever it lies.
    """
    outline, world, rest = Outline.load(ctx.table), World(ctx.table), dict(gained)
    if not (rest and outline.of("treasure")):
        return rest
    ahead = {each.section for each in outline.parts if each.kind in ("scene", "ending")} - world.visited(
        outline
    )
    here = world.section(outline)
    for each in sorted(listed_treasure(ctx, outline, sheet), key=lambda each: each.part.section != here):
        is_within_reach = each.part.section not in ahead or not (each.is_for_each or each.name == MONEY)
        if is_within_reach and (paid := min(rest.get(each.name, 0), each.left(world, sheet))) > 0:
            world.pay(each.position, paid, sheet.id if each.is_for_each else "")
            rest[each.name] -= paid
    return rest


def refuse_taken(ctx: Context, text: str, sheet: Character) -> None:
    """Refuse to give again exactly what the present scene lists, once all of it has been given."""
    outline, world = Outline.load(ctx.table), World(ctx.table)
    here = list(listed_treasure(ctx, outline, sheet, world.section(outline)))
    for part in goods_in(text) if here else ():
        same = [each for each in here if each[2:] == _read(ctx, sheet, part)]
        if same and not any(each.left(world, sheet) > 0 for each in same):
            raise Refusal("story.treasure_taken", what=part)


def _read(ctx: Context, sheet: Character, text: str) -> tuple[str, float, bool] | None:
    """Return the name, the amount and `is_for_each` of one kind of goods or points."""
    most = _DICE.sub(lambda found: str(at_best(sheet, found[0])), text)
    points, for_each, shared = _split(ctx.table, sheet, most)
    if points:
        return points[0][0], at_best(sheet, points[0][1]), True
    goods = read_goods(ctx, sheet, for_each or shared) if for_each or shared else Goods()
    if goods.things:
        return thing_name(ctx, goods.things[0].name), goods.things[0].number, bool(for_each)
    rules = belongings(ctx.table)
    worth = sum(float(amount) * rules.rate(sheet, name) for name, amount in goods.money.items())
    return (MONEY, worth, bool(for_each)) if worth else None


def _split(table: Table, sheet: Character, text: str) -> tuple[list[tuple[str, str]], str, str]:
    """Return a list's points, each as a key and its dice, its goods for each character, and its others."""
    points, goods = [], {True: list[str](), False: list[str]()}
    for part, is_for_each in map(without_each, goods_in(text)):
        typed = _POINTS.fullmatch(flatten(part))
        key = value_name(table, typed["key"] or typed["first"]) if typed else ""
        known = table.system.attribute(key)
        is_number = known is not None and not (known.is_money or known.is_text)
        if typed and (is_number or key in (_LEVEL, *fight_rules(table).experience_keys)):
            points.append((key, typed["amount"] or typed["last"]))
        else:
            goods[is_for_each].append(part)
    return points, ", ".join(goods[True]), ", ".join(goods[False])
