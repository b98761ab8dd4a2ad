"""What a game's rules are given to judge a roll, and what they answer."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from tabard.dice.modifiers import COMPARISONS


class Judgement(NamedTuple):
    """How a roll came out.

    Example:
        `Judgement(total, total >= target, critical=face == 10, facts={"glitch": ones > 2})`
    """

    tested: int
    """The number that was judged: a sum, a count of successes or the face of a d100."""
    success: bool | None = None
    """None where there was nothing to beat."""
    critical: bool = False
    fumble: bool = False
    verdict: str = ""
    """The game's own name for the outcome, such as `weak_hit`, where the three flags don't say enough."""
    facts: Mapping[str, int] = {}
    """What else is so, by name, such as `glitch`. One that is false or 0 is left out."""

    def as_data(self) -> dict[str, Any]:
        """Return it as JSON, without an empty `verdict` or `facts`."""
        facts = {name: value for name, value in self.facts.items() if value}
        extras = {name: value for name, value in (("verdict", self.verdict), ("facts", facts)) if value}
        success = None if self.success is None else bool(self.success)
        flags = {"success": success, "critical": bool(self.critical), "fumble": bool(self.fumble)}
        return {"tested": self.tested, **flags, **extras}


class PlainRoll(NamedTuple):
    """A roll in ordinary notation that adds the dice which a game judges, such as `2d6+1>=7`."""

    natural: int
    """What those dice came to."""
    total: int
    comparison: str | None = None
    """Such as `>=`, or None if the total is compared with nothing."""
    target: int | None = None
    """None without a comparison, and for `>=?`."""

    @property
    def passes(self) -> bool | None:
        """Whether the total meets the target, or None if there is no target."""
        if self.comparison is None or self.target is None:
            return None
        return COMPARISONS[self.comparison](self.total, self.target)


class Hand(Protocol):
    """The dice of one roll in a game's own notation. The working shows each call, in order.

    For the odds, the same rule is run once for every way that these calls can come out. So it must depend on
    nothing else, and it should ask for no more than it needs: `total` and `count` have the fewest outcomes.
    """

    def total(self, expression: str) -> int:
        """Roll an expression without names, such as `3d6kh2` or `-1d10`, and return its total."""

    def count(self, count: int, sides: int, *tests: str) -> list[int]:
        """Roll dice, and return how many pass each test, such as `>=6` or `=1`. The first marks a success."""

    def faces(self, count: int, sides: int, *, highest: int = 0, lowest: int = 0) -> list[int]:
        """Roll dice, and return all their faces, lowest first.

        With `highest` or `lowest`, the working strikes out all but so many.
        """

    def add(self, number: int) -> int:
        """Show a number as added to the dice, and return it."""


Resolver: TypeAlias = Callable[..., Judgement]
"""A notation's rule. It takes a `Hand`, and the parameters that were typed as keywords."""

Judge: TypeAlias = Callable[[PlainRoll], Judgement | None]
"""A game's rule for plain rolls. None leaves a roll as it is."""
