"""The odds of an expression: calculated where that can be done, and otherwise sampled."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Literal

from tabard.dice.errors import DiceError
from tabard.dice.judged_terms import judged_terms
from tabard.dice.judging import Judgement
from tabard.dice.limits import MAX_NUMBER, Budget
from tabard.dice.lines import parse
from tabard.dice.modifiers import COMPARISONS
from tabard.dice.names import Definitions, Values, define, resolved
from tabard.dice.probability.exact import Calculator, PlainSum, plain_sum
from tabard.dice.probability.judged import Enumerator, Outcome
from tabard.dice.probability.spread import Effort, Spread, TooHard
from tabard.dice.roller import Roll, roll
from tabard.dice.sources import Source, system_dice
from tabard.dice.syntax import Comparison, Expression, Judged, Notated

_MAX_SAMPLES = 20_000
_SHARE_FOR_SAMPLING = 0.25


@dataclass(frozen=True)
class Odds:
    """How likely each total of an expression is."""

    method: Literal["exact", "rounded", "sampled"]
    """`rounded` is for dice with no highest total: its chances are right to ten decimal places."""
    weights: dict[int, int] = field(repr=False)
    """How often each total comes up, lowest first. When sampled, these are counts of rolls.

    When `is_banded`, each key stands for all the totals from it up to the next.
    """
    lowest: int | None
    highest: int | None
    """None where there is no end. When sampled, they are the ends that were seen."""
    tested: "Odds | None" = None
    """The odds of the left side of a comparison, whose own totals are 1 and 0."""
    wide_sum: PlainSum | None = field(default=None, repr=False)
    """A plain sum with too many totals to list. Its mean and range are exact, whatever the method."""
    verdicts: dict[str, Fraction] = field(default_factory=dict)
    """For a roll that a game judges, the chance of `success`, `failure`, `critical` and `fumble`, and of each
    of the game's verdicts and facts. A verdict stands in for `critical` and `fumble`. What can't happen
    is left out. They are in the order of the totals that bring them, lowest first."""

    @property
    def success(self) -> Fraction | None:
        """The chance of success, or None for a roll that need neither succeed nor fail."""
        if not self.verdicts:
            return self.chance(1) if self.tested else None
        passes, fails = (self.verdicts.get(name, Fraction(0)) for name in ("success", "failure"))
        return passes if passes + fails == 1 else None

    @property
    def is_banded(self) -> bool:
        """Whether each key of `weights` stands for a band of totals."""
        return self.wide_sum is not None and self.method == "exact"

    @cached_property
    def weight(self) -> int:
        """The sum of all the weights."""
        return sum(self.weights.values())

    @property
    def mean(self) -> Fraction:
        """The average total."""
        if self.wide_sum:
            return self.wide_sum.mean
        return Fraction(sum(total * weight for total, weight in self.weights.items()), self.weight)

    def chance(self, total: int) -> Fraction:
        """Return the chance of one total."""
        if self.wide_sum and self.is_banded:
            below, through = (self.wide_sum.ways_below(end, Effort(inf)) for end in (total, total + 1))
            return Fraction(through - below, self.weight)
        return Fraction(self.weights.get(total, 0), self.weight)


def odds(
    expression: Expression | str,
    values: Values | None = None,
    source: Source = system_dice,
    seconds: float = 6,
) -> Odds:
    """Return how likely each total of an expression is.

    Args:
        expression: Dice as they are typed, or already parsed.
        values: The number or formula that each name stands for.
        source: Where the faces come from, if the odds have to be sampled.
        seconds: About how long it may take at most.

    Raises:
        DiceError: Where `roll` would.

    Example:
        `odds("2d6").chance(7)` is `Fraction(1, 6)`.
    """
    if isinstance(expression, str):
        expression = parse(expression)
    definitions = define(expression, values)
    if isinstance(expression, Judged) and not judged_terms(expression, definitions):
        expression = expression.inner
    expression = resolved(expression, definitions)
    if isinstance(expression, Judged | Notated):
        return _judged(expression, definitions, source, seconds)
    # Two allowances of work, which end at the same moment.
    listing, counting = (Effort(seconds * (1 - _SHARE_FOR_SAMPLING)) for _ in range(2))
    with suppress(TooHard):
        return _calculate(expression, Calculator(definitions, listing))
    sides = expression.members if isinstance(expression, Comparison) else (expression,)
    sums = [plain_sum(side, definitions) for side in sides]
    with suppress(TooHard):
        if all(sums):
            return _count(expression, list(filter(None, sums)), counting)
    sampled = _sample(expression, definitions, source, Effort(seconds * _SHARE_FOR_SAMPLING))
    if not (left := sums[0]):
        return sampled
    totals = replace(sampled.tested or sampled, lowest=left.lowest, highest=left.highest, wide_sum=left)
    return replace(sampled, tested=totals) if sampled.tested else totals


def _judged(node: Judged | Notated, definitions: Definitions, source: Source, seconds: float) -> Odds:
    enumerator = Enumerator(definitions, Effort(seconds * (1 - _SHARE_FOR_SAMPLING)))
    terms = judged_terms(node, definitions) if isinstance(node, Judged) else None
    try:
        if isinstance(node, Notated):
            outcomes = enumerator.notated(node)
        else:
            assert terms
            outcomes = enumerator.plain(terms, node.judge)
        totals = _from_spread(Spread(_by_total(outcomes), enumerator.is_exact))
    except TooHard:
        rolls = _rolls(node, definitions, source, Effort(seconds * _SHARE_FOR_SAMPLING))
        outcomes = Counter(Outcome.of(each.judgement or Judgement(each.total)) for each in rolls)
        totals = _from_counts(_by_total(outcomes))
    named: Counter[str] = Counter()
    sums: Counter[str] = Counter()
    for outcome, weight in outcomes.items():
        named.update(dict.fromkeys(outcome.names, weight))
        sums.update(dict.fromkeys(outcome.names, weight * outcome.tested))
    weight = outcomes.total()
    in_order = sorted(+named, key=lambda name: (Fraction(sums[name], named[name]), name))
    verdicts = {name: Fraction(named[name], weight) for name in in_order}
    if not (terms and terms.target):
        return replace(totals, verdicts=verdicts)
    weights = dict(+Counter({0: weight - named["success"], 1: named["success"]}))
    return Odds(totals.method, weights, min(weights), max(weights), totals, verdicts=verdicts)


def _by_total(outcomes: Counter[Outcome]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for outcome, weight in outcomes.items():
        totals[outcome.tested] += weight
    return totals


def _calculate(expression: Expression, calculator: Calculator) -> Odds:
    if not isinstance(expression, Comparison):
        return _from_spread(calculator.spread(expression))
    left, right = map(calculator.spread, expression.members)
    verdicts = calculator.compare(left, expression.operator, right)
    return replace(_from_spread(verdicts), tested=_from_spread(left))


def _count(expression: Expression, sums: list[PlainSum], effort: Effort) -> Odds:
    """Return the odds of a plain sum, or of a comparison between two."""
    Budget().spend_dice(sum(each.dice.total() for each in sums))
    if any(max(-each.lowest, each.highest) > MAX_NUMBER for each in sums):
        raise DiceError("too_large", limit=MAX_NUMBER)
    left = sums[0]
    totals = Odds("exact", left.bands(effort), left.lowest, left.highest, wide_sum=left)
    if not isinstance(expression, Comparison):
        return totals
    lead = left + -sums[1]
    less, at_most = lead.ways_below(0, effort), lead.ways_below(1, effort)
    verdicts: Counter[int] = Counter()
    for sign, ways in ((-1, less), (0, at_most - less), (1, lead.ways - at_most)):
        verdicts[int(COMPARISONS[expression.operator](sign, 0))] += ways
    return replace(_from_spread(Spread(+verdicts)), tested=totals)


def _from_spread(spread: Spread) -> Odds:
    totals = sorted(spread.weights)
    weights = {total: spread.weights[total] for total in totals if abs(total) <= MAX_NUMBER}
    lowest, highest = (end if end in weights else None for end in (totals[0], totals[-1]))
    return Odds("exact" if spread.is_exact else "rounded", weights, lowest, highest)


def _sample(expression: Expression, definitions: Definitions, source: Source, effort: Effort) -> Odds:
    totals: Counter[int] = Counter()
    tested: Counter[int] = Counter()
    for rolled in _rolls(expression, definitions, source, effort):
        totals[rolled.total] += 1
        if isinstance(expression, Comparison) and rolled.tested is not None:
            tested[rolled.tested] += 1
    return replace(_from_counts(totals), tested=_from_counts(tested) if tested else None)


def _rolls(
    expression: Expression, definitions: Definitions, source: Source, effort: Effort
) -> Iterator[Roll]:
    work = 0
    for _ in range(_MAX_SAMPLES):
        rolled = roll(expression, definitions, source)
        yield rolled
        work += 10 + len(rolled.faces) + 50 * len(definitions)
        if work > 200:
            work = 0
            if effort.is_over():
                break


def _from_counts(counts: Counter[int]) -> Odds:
    return Odds("sampled", dict(sorted(counts.items())), min(counts), max(counts))
