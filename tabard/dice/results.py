"""The rolled tree: what each part of an expression came to.

Its nodes are not frozen, since freezing would take a third of a small roll's time.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import TypeAlias

from tabard.dice.arithmetic import Value
from tabard.dice.syntax import Expression


@dataclass(slots=True)
class Constant:
    """A number, or a name that stands for one."""

    node: Expression
    total: Value


@dataclass(slots=True)
class RolledDice:
    """The dice of one term or round, in the order they fell. `dropped` and `notes` go by position."""

    node: Expression
    total: Value
    values: list[int]
    dropped: Set[int]
    notes: Mapping[int, str]
    """How to show a die that is more than its value: `6!`, `6+3`, `1→2`."""

    @property
    def kept(self) -> list[int]:
        """The values of the dice that were not dropped."""
        return [value for position, value in enumerate(self.values) if position not in self.dropped]


@dataclass(slots=True)
class Composite:
    """Rolled parts, with the operators and brackets that stand between them."""

    node: Expression
    total: Value
    parts: Sequence[Rolled | str]
    is_dropped: bool = False

    @property
    def members(self) -> list[Rolled]:
        """The rolled parts, without what stands between them."""
        return [part for part in self.parts if not isinstance(part, str)]


@dataclass(slots=True)
class Resolved(Composite):
    """A roll in a game's notation. Its parts are the dice that the game's rule threw."""

    typed: Sequence[Rolled | str] = ()
    """The notation itself, with what its parameters came to."""


@dataclass(slots=True)
class Formula:
    """A name, and the roll of the formula that it stands for."""

    node: Expression
    total: Value
    inner: Rolled


Rolled: TypeAlias = Constant | RolledDice | Composite | Formula


def counted_dice(rolled: Rolled) -> Iterator[RolledDice]:
    """Yield the dice that count, left to right."""
    if isinstance(rolled, RolledDice):
        yield rolled
    elif isinstance(rolled, Formula):
        yield from counted_dice(rolled.inner)
    elif isinstance(rolled, Composite) and not rolled.is_dropped:
        for part in (*rolled.typed, *rolled.parts) if isinstance(rolled, Resolved) else rolled.parts:
            if not isinstance(part, str):
                yield from counted_dice(part)
