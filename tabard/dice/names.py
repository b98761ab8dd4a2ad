"""Looking up the names in an expression, and the names in their formulas."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_DEPTH, Budget
from tabard.dice.lines import parse
from tabard.dice.syntax import Expression, Name, Node

Meaning: TypeAlias = int | str | Expression
Values: TypeAlias = Mapping[str, Meaning] | Callable[[str], Meaning]
"""What each name stands for: a number, or a formula as text or as an expression."""

Definitions: TypeAlias = dict[str, int | Expression]

_MAX_LEVELS = 128  # Of nodes, through all formulas: more than any one expression has, and safe to recurse.


class _Size(NamedTuple):
    """How large an expression is with its formulas written out."""

    characters: int
    levels: int
    formulas_deep: int


def define(expression: Expression, values: Values | None, budget: Budget | None = None) -> Definitions:
    """Return every value that rolling an expression would read. Each formula is measured only once.

    Raises:
        DiceError: For an unknown name, a cycle, or formulas that are too large when written out.
    """
    definitions: Definitions = {}
    sizes: dict[str, _Size] = {}
    allowance = budget or Budget()

    def measure(node: Expression, path: tuple[str, ...]) -> _Size:
        if len(path) > MAX_DEPTH:
            raise DiceError("too_deep", limit=MAX_DEPTH)
        left, levels, deep = allowance.characters, 0, 0
        allowance.spend_text(len(node.spelling) if path else 0)
        for name in node.outline.names:
            if name in path:
                raise DiceError("cycle", path=" → ".join((*path[path.index(name) :], name)))
            if name not in definitions:
                definitions[name] = _look_up(name, values or {})
            if isinstance(formula := definitions[name], int):
                continue
            if name in sizes:
                allowance.spend_text(sizes[name].characters)
            else:
                sizes[name] = measure(formula, (*path, name))
            levels, deep = max(levels, sizes[name].levels), max(deep, sizes[name].formulas_deep + 1)
        return _Size(left - allowance.characters, node.outline.levels + levels, deep)

    size = measure(expression, ())
    if size.levels > _MAX_LEVELS or size.formulas_deep > MAX_DEPTH:
        raise DiceError("too_deep", limit=MAX_DEPTH)
    return definitions


def resolved(node: Expression, definitions: Definitions) -> Expression:
    """Return the formula that a name stands for, through any other names, or else the node itself."""
    while isinstance(node, Name) and not isinstance(formula := definitions[node.name], int):
        node = formula
    return node


def _look_up(name: str, values: Values) -> int | Expression:
    if (meaning := values(name) if callable(values) else values.get(name)) is None:
        raise DiceError("unknown_name", name=name)
    if isinstance(meaning, str):
        return parse(meaning)
    if not isinstance(meaning, int | Node):
        raise DiceError("bad_value", name=name)
    return meaning
