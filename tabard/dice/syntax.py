"""The syntax tree. `str()` of a node is its standard spelling, which parses back to the same tree."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Number:
    value: int

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, slots=True)
class Name:
    """A value that the caller supplies, such as `str`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Select:
    """Keep or drop the highest or lowest dice."""

    keep: bool
    highest: bool
    count: int

    def __str__(self) -> str:
        return f"{'k' if self.keep else 'd'}{'h' if self.highest else 'l'}{self.count}"


Modifier: TypeAlias = Select


@dataclass(frozen=True, slots=True)
class Dice:
    count: int
    sides: int
    modifiers: tuple[Modifier, ...] = ()

    def __str__(self) -> str:
        return f"{self.count}d{self.sides}{''.join(map(str, self.modifiers))}"


@dataclass(frozen=True, slots=True)
class Signed:
    sign: str
    operand: Expression

    def __str__(self) -> str:
        return f"{self.sign}{self.operand}"


@dataclass(frozen=True, slots=True)
class Operation:
    left: Expression
    operator: str
    right: Expression

    def __str__(self) -> str:
        return f"{self.left}{self.operator}{self.right}"


@dataclass(frozen=True, slots=True)
class Brackets:
    inner: Expression

    def __str__(self) -> str:
        return f"({self.inner})"


Expression: TypeAlias = Number | Name | Dice | Signed | Operation | Brackets


def names(node: Expression) -> list[str]:
    """The names that an expression reads."""
    match node:
        case Name():
            return [node.name]
        case Signed(operand=inner) | Brackets(inner=inner):
            return names(inner)
        case Operation():
            return names(node.left) + names(node.right)
    return []
