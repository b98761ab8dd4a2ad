"""What the operators, functions and sizes mean. Rolls and odds both work by these."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_SIDES
from tabard.dice.modifiers import Explode, Reroll, Rule, Tally, always_holds
from tabard.dice.syntax import FATE, Batch, Dice, Pool

Value: TypeAlias = Any
"""An `int`, except inside `floor`, `ceil` and `round`, where it may be a `Fraction`."""

Operators: TypeAlias = dict[str, Callable[[Value, Value], Value]]


def _truncate(left: int, right: int) -> int:
    """Divide toward zero, where `//` would floor."""
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _nearest(left: Value, right: Value) -> int:
    """Divide to the nearest whole number. Halves go away from zero."""
    return _truncate(2 * left + (right if (left < 0) == (right < 0) else -right), 2 * right)


WHOLE: Operators = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _truncate,
    "//": operator.floordiv,
    "/u": lambda left, right: -(-left // right),
    "/r": _nearest,
}
EXACT: Operators = WHOLE | {"/": Fraction}

ROUNDINGS: dict[str, Callable[..., Value]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda value: math.floor(value + Fraction(1, 2)),
}
FUNCTIONS: dict[str, Callable[..., Value]] = ROUNDINGS | {
    "abs": abs,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
}


def faces_of(node: Dice | Pool, count: int, sides: int | Literal["F"]) -> range:
    """Return the faces of a term's dice, once its sizes are known.

    Refuse dice that would never stop rolling.
    """
    if count < 0:
        raise DiceError("bad_count", count=count)
    if sides == FATE:
        faces = range(-1, 2)
    elif 1 <= sides <= MAX_SIDES:
        faces = range(1, sides + 1)
    else:
        raise DiceError("bad_sides", limit=MAX_SIDES)
    if node.again <= 1 if isinstance(node, Pool) else node.modifiers and _is_endless(node, faces):
        raise DiceError("endless", dice=str(node))
    return faces


def _is_endless(node: Dice, faces: range) -> bool:
    for each in node.modifiers:
        if isinstance(each, Reroll) and each.style == "rr" and always_holds(each.rules, faces):
            return True
        if isinstance(each, Explode) and each.style != "ra" and always_holds(each.rules_for(faces), faces):
            return True
    return False


def batch_terms(node: Batch, numbers: Mapping[int, int]) -> tuple[list[Dice], int]:
    """Return the ordinary dice that a batch amounts to, and what is added to their total.

    `numbers` has what each of its children came to, by its `id`: two equal ones may roll different numbers.
    """
    bonus = numbers[id(node.bonus)] if node.bonus else 0
    tally = Tally(Rule(node.test.comparison, numbers[id(node.test.value)] - bonus)) if node.test else None
    rules = (Rule(node.again.comparison, numbers[id(node.again.value)]),) if node.again else ()
    modifiers = (Explode("!!" if node.letter == "u" else "!", rules),) if rules else ()
    terms = []
    for kind in node.dice:
        count, sides = (size if isinstance(size, int) else numbers[id(size)] for size in kind)
        if rules and always_holds(rules, faces_of(Dice(count, sides), count, sides)):
            raise DiceError("endless", dice=str(node))
        terms.append(term := Dice(count, sides, modifiers, tally))
        faces_of(term, count, sides)
    return terms, 0 if tally else bonus


def percentile(tens: int, units: int) -> int:
    """Return what a tens die and a units die read as, from 1 to 100."""
    return tens * 10 + units or 100
