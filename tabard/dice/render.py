"""Showing a roll as text, plain or in pieces that a caller can style."""

import re
from typing import Literal, TypeAlias

from tabard.dice.limits import MAX_DICE
from tabard.dice.results import Composite, Constant, Formula, Resolved, Rolled, RolledDice
from tabard.dice.syntax import FATE, Batch, Comparison, Dice, Name, Notated, Undecided

Role: TypeAlias = Literal["text", "dropped", "stressed"]

# The working is built as one string, with roles between control characters, which no name or label can hold.
_DROPPED, _STRESSED = "\x01", "\x02"
_PIECE = re.compile(
    f"{_DROPPED}([^{_DROPPED}]*){_DROPPED}|{_STRESSED}([^{_STRESSED}]*){_STRESSED}|([^\x01\x02]+)"
)
_ROLES: tuple[Role, ...] = ("dropped", "stressed", "text")
_WITH_TARGETS = frozenset((Notated, Batch, Undecided))
_FATE_FACES = {-1: "-", 0: "0", 1: "+"}


def as_text(rolled: Rolled) -> str:
    """Return a roll's working as plain text, with dropped dice between tildes."""
    return _explain(rolled, MAX_DICE, _STRESSED).replace(_STRESSED, "").replace(_DROPPED, "~")


def as_pieces(rolled: Rolled, most_dice: int = MAX_DICE) -> list[tuple[str, Role]]:
    """Return a roll's working in pieces, with up to `most_dice` of each term's dice, or with 0 none."""
    pieces = _PIECE.finditer(_explain(rolled, most_dice, _STRESSED))
    return [(piece[piece.lastindex], _ROLES[piece.lastindex - 1]) for piece in pieces if piece.lastindex]


def compared(rolled: Rolled) -> tuple[Rolled, str, Rolled] | None:
    """Return the sides and operator of a roll that is a comparison, or None."""
    while isinstance(rolled, Formula):
        rolled = rolled.inner
    if isinstance(rolled, Composite) and isinstance(rolled.node, Comparison):
        return rolled.members[0], rolled.node.operator, rolled.members[1]
    return None


def _explain(rolled: Rolled, most: int, stress: str = "") -> str:
    """Return `4d6kh3+str = [6, 5, 3, 1]+str(2) = 16`, leaving out a step that adds nothing."""
    spelling = rolled.node.spelling
    if type(rolled) is Formula:
        return f"{spelling} = {_explain(rolled.inner, most, stress)}"
    if type(rolled.node) is Comparison and (sides := compared(rolled)):
        left, operator, right = sides
        target = _working(right, most) if isinstance(right, Constant) else f"({_explain(right, most)})"
        return f"{_explain(left, most, stress)} {operator} {target} {'✓' if rolled.total else '✗'}"
    if type(rolled) is Resolved and most:
        spelling = _working(Composite(rolled.node, rolled.total, rolled.typed), most)
    # After a target, `=` would read as `60 = 12`.
    link = "→" if type(rolled.node) in _WITH_TARGETS else "="
    working, total = _working(rolled, most) if most else spelling, str(rolled.total)
    if working in (spelling, "") or working.replace(_STRESSED, "") == f"[{total}]":
        return f"{spelling} {link} {stress}{total}{stress}"
    return f"{spelling} {link} {working} = {stress}{total}{stress}"


def _working(rolled: Rolled, most: int) -> str:
    if isinstance(rolled, Composite):
        text = ""
        for part in rolled.parts:
            text += part if isinstance(part, str) else _working(part, most)
        if rolled.is_dropped:
            return _DROPPED + text.replace(_DROPPED, "").replace(_STRESSED, "") + _DROPPED
        return text
    if isinstance(rolled, RolledDice):
        return _dice(rolled, most)
    if isinstance(rolled, Constant):
        return f"{rolled.node}({rolled.total})" if type(rolled.node) is Name else str(rolled.total)
    return f"{rolled.node}({_explain(rolled.inner, most)})"


def _dice(rolled_dice: RolledDice, most: int) -> str:
    sides = rolled_dice.node.sides if isinstance(rolled_dice.node, Dice) else None
    values = rolled_dice.values
    shown = list(map(str, values))
    if sides == FATE:
        shown = [_FATE_FACES.get(value, str(value)) for value in values]
    for position in rolled_dice.notes:
        shown[position] = rolled_dice.notes[position]
    if sides == 20 and (1 in values or 20 in values):
        for position, text in enumerate(shown):
            if text in ("1", "20") and position not in rolled_dice.dropped:
                shown[position] = f"{_STRESSED}{text}{_STRESSED}"
    for position in rolled_dice.dropped:
        shown[position] = f"{_DROPPED}{shown[position]}{_DROPPED}"
    if len(shown) > most:
        shown[most:] = ["…"]
    return f"[{', '.join(shown)}]"
