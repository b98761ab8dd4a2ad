"""Formulas: dice kept under a name, and rolled afresh with that day's values at each use."""

from typing import TYPE_CHECKING

from tabard import dice
from tabard.dice.syntax import names
from tabard.game.changes import Change
from tabard.game.record import Record
from tabard.game.values import Json, Maybe

if TYPE_CHECKING:
    from tabard.game.table import Table


def formula_of(value: Maybe) -> str | None:
    """The text of a formula, or None for any other value."""
    text = value.get("formula") if isinstance(value, dict) and len(value) == 1 else None
    return text if isinstance(text, str) else None


def as_formula(text: str) -> Json:
    """The value under which a formula is stored."""
    return {"formula": text}


def set_formula(table: "Table", record: Record, key: str, text: str) -> Change:
    """Store a formula, unless it can't be read or leads back to itself. Its names may be set later."""
    paths: list[tuple[str, ...]] = [(key, name) for name in names(dice.parse(text, table.die))]
    seen = set()
    while paths:
        path = paths.pop()
        name = record.system.canonical(path[-1])
        if name == record.system.canonical(key):
            raise dice.DiceError("cycle", path=" → ".join(path))
        if name not in seen and (inner := formula_of(record.get(path[-1]))):
            seen.add(name)
            paths += [(*path, each) for each in names(dice.parse(inner, table.die))]
    return record.set(key, as_formula(text.strip()))
