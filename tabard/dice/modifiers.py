"""What may follow `XdY`. As in `syntax`, `str()` gives the standard spelling."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from tabard.dice.scanner import standard

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Rule(NamedTuple):
    """A test of one face, such as `>=5`."""

    comparison: str
    value: int

    @classmethod
    def read(cls, text: str, implied: str = "=") -> "Rule":
        """Return the test that a text such as `>=5` spells. A bare number has the implied comparison."""
        comparison = text.rstrip("-0123456789")
        return cls(standard(comparison) or implied, int(text[len(comparison) :]))

    def holds(self, face: int) -> bool:
        """Whether a face passes the test."""
        return COMPARISONS[self.comparison](face, self.value)

    def after(self, letters: str, implied: str = "=") -> str:
        """Return its spelling after a modifier's letters, which imply one comparison."""
        return f"{letters}{'' if self.comparison == implied else self.comparison}{self.value}"


Rules: TypeAlias = tuple[Rule, ...]


def any_holds(rules: Rules, face: int) -> bool:
    """Whether a face passes any of the tests."""
    return any(rule.holds(face) for rule in rules)


def always_holds(rules: Rules, faces: range) -> bool:
    """Whether every face passes one of the tests."""
    # The answer can change only beside a rule's value, so a die of any size takes a few trials.
    trials = [faces[0], *(rule.value + step for rule in rules for step in (0, 1))]
    return all(any_holds(rules, face) for face in trials if face in faces)


@dataclass(frozen=True, slots=True)
class Select:
    """Keep or drop the highest or lowest dice."""

    keep: bool
    highest: bool
    count: int

    def __str__(self) -> str:
        return f"{'k' if self.keep else 'd'}{'h' if self.highest else 'l'}{self.count}"

    def survivors(self, positions: Iterable[int], values: Sequence[Any]) -> list[int]:
        """Return the positions of the dice that are kept."""
        ranked = sorted(positions, key=values.__getitem__, reverse=self.highest)
        return ranked[: self.count] if self.keep else ranked[self.count :]


def kept_ranks(count: int, selects: Iterable[Select]) -> range:
    """Return which of `count` dice are kept, ranked from the lowest. Keeps and drops always leave one run."""
    ranks = range(count)
    for select in selects:
        cut = max(len(ranks) - select.count, 0) if select.highest else select.count
        ranks = ranks[cut:] if select.keep == select.highest else ranks[:cut]
    return ranks


@dataclass(frozen=True, slots=True)
class Reroll:
    """Reroll the dice that match: `ro` once, and `rr` until the die no longer matches."""

    style: Literal["ro", "rr"]
    rules: Rules

    def __str__(self) -> str:
        return "".join(rule.after(self.style) for rule in self.rules)


@dataclass(frozen=True, slots=True)
class Explode:
    """Roll more for the dice that match. With no rules, the top face matches.

    `!` adds a die for each match, `!!` adds it into the same die, `!p` takes 1 off what it adds, and `ra`
    adds one die at most.
    """

    style: Literal["!", "!!", "!p", "ra"]
    rules: Rules

    def __str__(self) -> str:
        return "".join(rule.after(self.style) for rule in self.rules) or self.style

    def rules_for(self, faces: range) -> Rules:
        """Return the tests for a die with these faces."""
        return self.rules or (Rule("=", faces[-1]),)


@dataclass(frozen=True, slots=True)
class Clamp:
    """Bound each die: `mi` raises it to a minimum, and `ma` lowers it to a maximum."""

    style: Literal["mi", "ma"]
    bound: int

    def __str__(self) -> str:
        return f"{self.style}{self.bound}"

    def apply(self, value: int) -> int:
        """Return a die's value within the bound."""
        return max(value, self.bound) if self.style == "mi" else min(value, self.bound)


Modifier: TypeAlias = Select | Reroll | Explode | Clamp


@dataclass(frozen=True, slots=True)
class Tally:
    """Count successes, less failures, instead of adding faces."""

    success: Rule
    failure: Rule | None = None

    def __str__(self) -> str:
        rule = self.success
        success = rule.after("t", ">=") if rule.comparison == ">=" else rule.after("cs")
        return success + (self.failure.after("f", "<=") if self.failure else "")

    def score(self, value: int) -> int:
        """Return 1 for a success, -1 for a failure, and 0 for both or neither."""
        return self.success.holds(value) - bool(self.failure and self.failure.holds(value))
