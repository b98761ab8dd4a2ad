"""Syntax tree → rolled tree. Dice fall left to right."""

import operator
from collections.abc import Callable

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_DICE, MAX_NUMBER, MAX_SIDES
from tabard.dice.parser import parse
from tabard.dice.results import Arithmetic, Constant, Pool, Roll, Rolled
from tabard.dice.sources import Source, system_dice
from tabard.dice.syntax import Brackets, Dice, Expression, Name, Number, Operation, Signed


def _no_values(name: str) -> int:
    raise DiceError("unknown_name", name=name)


def roll(
    expression: Expression | str, values: Callable[[str], int] = _no_values, source: Source = system_dice
) -> Roll:
    """Roll an expression. `values` gives the number that a name stands for."""
    if isinstance(expression, str):
        expression = parse(expression)
    roller = _Roller(values, source)
    return Roll(expression, roller.roll(expression), tuple(roller.faces))


def _divide(left: int, right: int) -> int:
    """Truncates toward zero, where `//` floors."""
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "//": operator.floordiv,
}


class _Roller:
    def __init__(self, values: Callable[[str], int], source: Source) -> None:
        self.values = values
        self.source = source
        self.faces: list[int] = []

    def roll(self, node: Expression) -> Rolled:
        rolled: Rolled
        match node:
            case Dice():
                rolled = self.pool(node)
            case Number():
                rolled = Constant(node, node.value)
            case Name():
                rolled = Constant(node, self.values(node.name))
            case Brackets():
                inner = self.roll(node.inner)
                rolled = Arithmetic(("(", inner, ")"), inner.total)
            case Signed():
                operand = self.roll(node.operand)
                rolled = Arithmetic((node.sign, operand), _OPERATORS[node.sign](0, operand.total))
            case Operation():
                left, right = self.roll(node.left), self.roll(node.right)
                if node.operator in ("/", "//") and right.total == 0:
                    raise DiceError("division_by_zero", divisor=str(node.right))
                total = _OPERATORS[node.operator](left.total, right.total)
                rolled = Arithmetic((left, node.operator, right), total)
        if abs(rolled.total) > MAX_NUMBER:
            raise DiceError("too_large", limit=MAX_NUMBER)
        return rolled

    def pool(self, node: Dice) -> Pool:
        if len(self.faces) + node.count > MAX_DICE:
            raise DiceError("too_many_dice", limit=MAX_DICE)
        if not 1 <= node.sides <= MAX_SIDES:
            raise DiceError("bad_sides", limit=MAX_SIDES)
        faces = self.source(node.count, 1, node.sides)
        self.faces += faces
        kept = list(range(len(faces)))
        for select in node.modifiers:
            ranked = sorted(kept, key=faces.__getitem__, reverse=select.highest)
            kept = ranked[: select.count] if select.keep else ranked[select.count :]
        dropped = frozenset(range(len(faces))).difference(kept)
        return Pool(node, faces, dropped, sum(faces[position] for position in kept))
