"""Looking up the names in an expression, and the names in their formulas."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_DEPTH, Budget
from tabard.dice.reading import parse
from tabard.dice.syntax import Expression, Name, Node

Meaning: TypeAlias = int | str | Expression
Values: TypeAlias = Mapping[str, Meaning] | Callable[[str], Meaning]
"""What each name stands for: a number, or a formula as text or as an expression."""

Definitions: TypeAlias = dict[str, int | Expression]

_MOST_LEVELS = 128  # Of nodes, through all formulas: more than any one expression has, and safe to recurse.


def define(expression: Expression, values: Values | None, budget: Budget | None = None) -> Definitions:
    """Every value that rolling the expression would read. Refuses a cycle, and formulas that balloon."""
    definitions: Definitions = {}
    allowance = budget or Budget()

    def visit(node: Expression, path: tuple[str, ...], level: int) -> None:
        if level > _MOST_LEVELS or len(path) > MAX_DEPTH:
            raise DiceError("too_deep", limit=MAX_DEPTH)
        for child in node.children:
            visit(child, path, level + 1)
        if not isinstance(node, Name):
            return
        if (name := node.name) in path:
            raise DiceError("cycle", path=" → ".join((*path[path.index(name) :], name)))
        if name not in definitions:
            definitions[name] = _look_up(name, values or {})
        if not isinstance(formula := definitions[name], int):
            allowance.spend_text(formula.spelling)
            visit(formula, (*path, name), level + 1)

    visit(expression, (), 0)
    return definitions


def _look_up(name: str, values: Values) -> int | Expression:
    if (meaning := values(name) if callable(values) else values.get(name)) is None:
        raise DiceError("unknown_name", name=name)
    if isinstance(meaning, str):
        return parse(meaning)
    if not isinstance(meaning, int | Node):
        raise DiceError("bad_value", name=name)
    return meaning
