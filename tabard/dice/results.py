"""The rolled tree: what each part of an expression came to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from tabard.dice.syntax import Dice, Expression, Name, Number


@dataclass(frozen=True, slots=True)
class Constant:
    node: Number | Name
    total: int


@dataclass(frozen=True, slots=True)
class Pool:
    """The dice of one term, in the order they fell. `dropped` holds positions in `faces`."""

    node: Dice
    faces: list[int]
    dropped: frozenset[int]
    total: int


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """Rolled parts with the operators and brackets that stand between them."""

    parts: tuple[Rolled | str, ...]
    total: int


Rolled: TypeAlias = Constant | Pool | Arithmetic


@dataclass(frozen=True, slots=True)
class Roll:
    expression: Expression
    tree: Rolled
    faces: tuple[int, ...]

    @property
    def total(self) -> int:
        return self.tree.total
