"""The syntax tree. `str()` of a node is its standard spelling, which parses back to the same tree."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from tabard.dice.judging import Judge, Resolver
from tabard.dice.modifiers import Modifier, Rule, Select, Tally

FATE: Literal["F"] = "F"
MARKS = {"/u": "u", "/r": "r"}
"""The divisions with a letter after the divisor: `/2u` rounds up, and `/2r` to the nearest."""


class Outline(NamedTuple):
    """The names in an expression from left to right, repeats included, and how deep its tree is."""

    names: tuple[str, ...]
    levels: int


class Node:
    """The base of every part of an expression."""

    @property
    def children(self) -> tuple[Expression, ...]:
        """The expressions directly inside this one."""
        return ()

    # Parsed trees are cached, so these are worked out once for an expression however often it is rolled.

    @cached_property
    def spelling(self) -> str:
        """The standard spelling."""
        return str(self)

    @cached_property
    def has_names(self) -> bool:
        """Whether there is a name anywhere in it."""
        nodes: list[Node] = [self]
        for node in nodes:
            nodes += node.children
        return Name in map(type, nodes)

    @cached_property
    def outline(self) -> Outline:
        """Its names and its depth."""
        names: list[str] = []
        waiting: list[tuple[Node, int]] = [(self, 1)]
        levels = 0
        while waiting:
            node, level = waiting.pop()
            levels = max(levels, level)
            waiting += [(child, level + 1) for child in reversed(node.children)]
            if isinstance(node, Name):
                names.append(node.name)
        return Outline(tuple(names), levels)


@dataclass(frozen=True)
class Number(Node):
    """A whole number."""

    value: int

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class Name(Node):
    """A number or formula that the caller supplies, such as `str`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Dice(Node):
    """A term such as `4d6kh3`: a count, sides, modifiers, and perhaps a count of successes."""

    count: Size
    sides: Size | Literal["F"]
    modifiers: tuple[Modifier, ...] = ()
    tally: Tally | None = None

    @property
    def children(self) -> tuple[Expression, ...]:
        return _computed(self.count, self.sides)

    def __str__(self) -> str:
        return f"{self.count}d{self.sides}{''.join(map(str, self.modifiers))}{self.tally or ''}"


@dataclass(frozen=True)
class Percentile(Node):
    """A d100 with bonus or penalty dice: more tens dice, which share its units digit."""

    is_bonus: bool
    extra: int

    def __str__(self) -> str:
        return f"1d100{'b' if self.is_bonus else 'p'}{self.extra}"


@dataclass(frozen=True)
class Pool(Node):
    """Dice rolled in rounds, where those at `again` or more go on to the next.

    World of Darkness counts the dice that meet `success`. Double Cross, with none, scores the rounds, and
    scores 0 for a fumble: a first round of nothing but ones.
    """

    count: Size
    again: int
    sides: int
    success: Rule | None

    @property
    def children(self) -> tuple[Expression, ...]:
        return _computed(self.count)

    def __str__(self) -> str:
        sides = "" if self.sides == 10 else f"m{self.sides}"
        if self.success is None:
            return f"{self.count}c{self.again}{sides}"
        letter = "k" if self.success.comparison == ">=" else "q"
        line = "" if self.success == (">=", 8) else f"{letter}{self.success.value}"
        return f"{self.count}a{self.again}{line}{sides}"


@dataclass(frozen=True)
class D66(Node):
    """Two d6 that are read as tens and units: as they fell (`n`), ascending or descending."""

    order: str

    def __str__(self) -> str:
        return f"d66{self.order}"

    def read(self, faces: list[int]) -> int:
        """Return what two faces read as."""
        tens, units = faces if self.order == "n" else sorted(faces, reverse=self.order == "d")
        return 10 * tens + units


class Test(NamedTuple):
    """A test of each die, against something to work out first."""

    comparison: str
    value: Expression

    def __str__(self) -> str:
        return f"{self.comparison}{self.value}"


@dataclass(frozen=True)
class Batch(Node):
    """BCDice's dice that are tested one by one. The total is how many pass, or with no test their sum.

    With `b` they are only rolled. With `r`, each that meets `again` adds a die. With `u`, it is rolled again
    and added to itself.
    """

    letter: str
    dice: tuple[tuple[Size, Size], ...]
    """The count and the sides of each kind of dice."""
    again: Test | None
    bonus: Expression | None
    """What is added to each die before its test, or with no test once to the sum."""
    test: Test | None

    @property
    def children(self) -> tuple[Expression, ...]:
        tests = [each.value for each in (self.again, None if self.test is self.again else self.test) if each]
        sizes = _computed(*(size for kind in self.dice for size in kind))
        return (*sizes, *tests, *filter(None, [self.bonus]))

    def __str__(self) -> str:
        again = ""
        if self.again and not (self.letter == "r" and self.again == self.test):
            implied = self.test.comparison if self.test and self.letter == "r" else ">="
            again = f"[{self.again.value if self.again.comparison == implied else self.again}]"
        dice = "+".join(f"{count}{self.letter}{sides}" for count, sides in self.dice)
        return f"{dice}{again}{self.bonus or ''}{self.test or ''}"


class Piece(NamedTuple):
    """A part of a roll in a game's notation. One with a name is an argument of the game's rule."""

    name: str
    value: Expression | str


@dataclass(frozen=True)
class Notated(Node):
    """A roll in a game's own notation, which only that game's dialect parses back."""

    pieces: tuple[Piece, ...]
    resolve: Resolver = field(compare=False)
    template: str = field(compare=False)

    @property
    def children(self) -> tuple[Expression, ...]:
        return tuple([value for _, value in self.pieces if not isinstance(value, str)])

    def __str__(self) -> str:
        return "".join(str(value) for _, value in self.pieces)


@dataclass(frozen=True)
class _Wrapper(Node):
    inner: Expression

    @property
    def children(self) -> tuple[Expression, ...]:
        return (self.inner,)


@dataclass(frozen=True)
class Signed(_Wrapper):
    """An expression with a sign in front."""

    sign: str

    def __str__(self) -> str:
        return f"{self.sign}{self.inner}"


@dataclass(frozen=True)
class Brackets(_Wrapper):
    """An expression in brackets."""

    def __str__(self) -> str:
        return f"({self.inner})"


@dataclass(frozen=True)
class Labelled(_Wrapper):
    """An expression with a label, such as `2d6[fire]`."""

    label: str

    def __str__(self) -> str:
        return f"{self.inner}[{self.label}]"


@dataclass(frozen=True)
class Undecided(_Wrapper):
    """A total whose target the keeper has not told, as in `2d6>=?`."""

    operator: str

    def __str__(self) -> str:
        return _compared(self.inner, self.operator, "?")


@dataclass(frozen=True)
class Judged(_Wrapper):
    """A plain roll that a game judges if it adds `count` dice of `sides`. It is spelt as the roll itself."""

    count: int
    sides: int
    judge: Judge = field(compare=False)

    def __str__(self) -> str:
        return str(self.inner)


@dataclass(frozen=True)
class _Several(Node):
    members: tuple[Expression, ...]

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.members


@dataclass(frozen=True)
class Chain(_Several):
    """A sum or a product, worked left to right. It is flat, so that a long one needs no deep recursion."""

    operators: tuple[str, ...]

    @cached_property
    def can_fumble(self) -> bool:
        """Whether it adds to a Double Cross pool, whose fumble makes the whole sum 0."""
        first = self.members[0]
        return isinstance(first, Pool) and first.success is None and self.operators[0] in "+-"

    def __str__(self) -> str:
        text = str(self.members[0])
        for position, operator in enumerate(self.operators, 1):
            member = self.members[position]
            text += f"/{member}{MARKS[operator]}" if operator in MARKS else f"{operator}{member}"
        return text


@dataclass(frozen=True)
class Comparison(_Several):
    """A comparison of two totals, which comes to 1 if it holds and otherwise 0."""

    operator: str

    def __str__(self) -> str:
        return _compared(self.members[0], self.operator, self.members[1])


@dataclass(frozen=True)
class Group(_Several):
    """A set: the sum of the members that are kept."""

    selects: tuple[Select, ...]

    def __str__(self) -> str:
        # `1,500` would be read back as one number.
        members = re.sub(r",(?=[0-9]{3})", ", ", ",".join(map(str, self.members)))
        return f"({members}){''.join(map(str, self.selects))}"


@dataclass(frozen=True)
class Function(_Several):
    """A call of `floor`, `ceil`, `round`, `abs`, `min` or `max`."""

    name: str

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.members))})"


Size: TypeAlias = int | Brackets
"""How many dice or sides: a number, or something to work out first."""

Expression: TypeAlias = (Number | Name | Dice | Percentile | Pool | D66 | Batch | Notated) | (
    Signed | Brackets | Labelled | Undecided | Judged | Chain | Comparison | Group | Function
)
"""Any node of the syntax tree. `parse` returns one."""


def _compared(tested: Expression, operator: str, target: Expression | str) -> str:
    left = str(tested)
    # Glued to dice, `!` explodes them, and a comparison glued to that picks the faces.
    gap = " " if operator == "!=" or left.endswith(("!", "!p")) else ""
    return f"{left}{gap}{operator}{target}"


def _computed(*sizes: object) -> tuple[Brackets, ...]:
    return tuple([size for size in sizes if type(size) is Brackets])
