"""Rolled tree → text, in pieces that a caller can style."""

from collections.abc import Iterator
from typing import Literal

from tabard.dice.results import Arithmetic, Constant, Pool, Roll, Rolled
from tabard.dice.syntax import Name

Role = Literal["text", "dropped", "total"]
Piece = tuple[str, Role]


def explain(roll: Roll) -> Iterator[Piece]:
    """`4d6kh3+str = [6, 5, 3, 1]+str(2) = 16`, leaving out a step that adds nothing."""
    yield f"{roll.expression} = ", "text"
    steps = list(_pieces(roll.tree))
    if "".join(text for text, _ in steps) not in (str(roll.expression), f"[{roll.total}]"):
        yield from steps
        yield " = ", "text"
    yield str(roll.total), "total"


def _pieces(rolled: Rolled | str) -> Iterator[Piece]:
    match rolled:
        case str():
            yield rolled, "text"
        case Constant(node=Name(name=name)):
            yield f"{name}({rolled.total})", "text"
        case Constant():
            yield str(rolled.total), "text"
        case Arithmetic():
            for part in rolled.parts:
                yield from _pieces(part)
        case Pool():
            yield "[", "text"
            for position, face in enumerate(rolled.faces):
                if position:
                    yield ", ", "text"
                yield str(face), "dropped" if position in rolled.dropped else "text"
            yield "]", "text"
