"""Exact odds of a syntax tree. Its terms are independent, so their spreads combine freely.

A plain sum with too many totals to list has formulas instead, for its mean, its range and any one chance.
"""

import operator
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import accumulate, pairwise, product
from math import comb, factorial, isqrt, perm, prod

from tabard.dice.arithmetic import EXACT, FUNCTIONS, ROUNDINGS, WHOLE, Operators, Value, batch_terms, faces_of
from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_NUMBER, Budget
from tabard.dice.modifiers import COMPARISONS, kept_ranks
from tabard.dice.names import Definitions
from tabard.dice.probability.spread import Effort, Spread, TooHard, Weights
from tabard.dice.probability.terms import dice_odds, percentile_odds, pool_odds
from tabard.dice.syntax import (
    D66,
    Batch,
    Brackets,
    Chain,
    Comparison,
    Dice,
    Expression,
    Function,
    Group,
    Judged,
    Labelled,
    Name,
    Notated,
    Number,
    Percentile,
    Pool,
    Signed,
    Size,
    Undecided,
)

_BANDS = 10


class Calculator:
    """Works out spreads, with a method for each kind of node."""

    def __init__(self, definitions: Definitions, effort: Effort) -> None:
        self.definitions = definitions
        self.effort = effort
        self.budget = Budget()

    def spread(self, node: Expression, operators: Operators = WHOLE) -> Spread:
        """Return an expression's spread, or raise `TooHard`."""
        spread = self._spread(node, operators)
        # Of a rounded spread, only the stand-ins for its endless tails may be this far out.
        beyond = spread.where(lambda value: abs(value) > MAX_NUMBER).total
        if beyond and (spread.is_exact or beyond << 50 > spread.total):
            raise DiceError("too_large", limit=MAX_NUMBER)
        return spread

    def _spread(self, node: Expression, operators: Operators) -> Spread:
        match node:
            case Number():
                return Spread.even([node.value])
            case Name():
                meaning = self.definitions[node.name]
                return Spread.even([meaning]) if isinstance(meaning, int) else self.spread(meaning)
            case Brackets() | Labelled() | Undecided():
                return self.spread(node.inner, operators)
            case Signed():
                return self.spread(node.inner, operators).map(partial(operators[node.sign], 0), self.effort)
            case Chain():
                return self.chain(node, operators)
            case Comparison():
                left, right = (self.spread(member, operators) for member in node.members)
                return self.compare(left, node.operator, right)
            case Function():
                function = FUNCTIONS[node.name]
                inside = EXACT if node.name in ROUNDINGS else operators
                inner = [self.spread(each, inside) for each in node.members]
                combined = reduce(lambda a, b: a.combine(b, function, self.effort), inner)
                return combined.map(function, self.effort)
            case Group():
                return self.group(node, operators)
            case Percentile():
                self.budget.spend_dice(1 + node.extra)
                return percentile_odds(node, self.effort)
            case Dice() | Pool():
                return self.dice(node)
            case D66():
                self.budget.spend_dice(2)
                return Spread(Counter(node.read([*faces]) for faces in product(range(1, 7), repeat=2)))
            case Batch():
                return self.batch(node, {})
            case Notated() | Judged():
                raise DiceError("stands_alone", dice=str(node))

    def batch(self, node: Batch, numbers: dict[int, int]) -> Spread:
        """Return a batch's spread, given what some of its children came to."""
        if child := next((each for each in node.children if id(each) not in numbers), None):
            if not (spread := Calculator(self.definitions, self.effort).spread(child)).is_exact:
                raise TooHard
            return spread.then(lambda value: self.batch(node, {**numbers, id(child): value}), self.effort)
        terms, bonus = batch_terms(node, numbers)
        spreads = map(Calculator(self.definitions, self.effort).dice, terms)
        return reduce(lambda a, b: a.plus(b, self.effort), spreads, Spread.even([bonus]))

    def chain(self, node: Chain, operators: Operators) -> Spread:
        total = self.spread(node.members[0], operators)
        if node.can_fumble:
            bonus = self.chain(Chain((Number(0), *node.members[1:]), node.operators), operators)
            fumble = Spread.even([0])
            return total.then(
                lambda score: bonus.map(partial(operator.add, score), self.effort) if score else fumble,
                self.effort,
            )
        for symbol, member in zip(node.operators, node.members[1:], strict=True):
            if symbol in "+-" and operators is WHOLE and (plain := _plain_dice(member)) and _is_dense(total):
                count, faces = plain
                self.budget.spend_dice(count)
                signed = faces if symbol == "+" else range(-faces[-1], 1 - faces[0])
                total = total.plus_dice(count, signed, self.effort)
                continue
            other = self.spread(member, operators)
            if symbol[0] == "/" and 0 in other.weights:
                raise DiceError("division_by_zero", divisor=str(member))
            # Fractions are some twenty times slower than whole numbers.
            self.effort.spend(0 if operators is WHOLE else 20 * len(total.weights) * len(other.weights))
            total = total.combine(other, operators[symbol], self.effort)
        return total

    def compare(self, left: Spread, symbol: str, right: Spread) -> Spread:
        """Return the spread of a comparison, from running totals, since trying every pair is too slow."""
        self.effort.spend(8 * (len(left.weights) + len(right.weights)), left.bits + right.bits)
        values = sorted(left.weights)
        below = [0, *accumulate(left.weights[value] for value in values)]
        counts_less, counts_equal, counts_more = (COMPARISONS[symbol](side, 0) for side in (-1, 0, 1))
        passes = 0
        for target, weight in right.weights.items():
            less, at_most = below[bisect_left(values, target)], below[bisect_right(values, target)]
            ways = counts_less * less + counts_equal * (at_most - less) + counts_more * (left.total - at_most)
            passes += weight * ways
        weights = {0: left.total * right.total - passes, 1: passes}
        return Spread(weights, left.is_exact and right.is_exact).where(lambda outcome: weights[outcome] > 0)

    def group(self, node: Group, operators: Operators) -> Spread:
        members = [self.spread(member, operators) for member in node.members]
        if not node.selects:
            return reduce(lambda a, b: a.plus(b, self.effort), members)
        if not (ranks := kept_ranks(len(members), node.selects)):
            return Spread.even([0])
        # Only the totals from the nearer end to the last kept rank need remembering.
        from_top = len(members) - ranks.start < ranks.stop
        needed = len(members) - ranks.start if from_top else ranks.stop

        def insert(hand: tuple[Value, ...], value: Value) -> tuple[Value, ...]:
            self.effort.spend(4 + needed)
            return tuple(sorted((*hand, value), reverse=from_top)[:needed])

        hands = reduce(lambda a, b: a.combine(b, insert, self.effort), members, Spread.even([()]))
        return hands.map(lambda hand: sum(hand[-len(ranks) :]), self.effort)

    def dice(self, node: Dice | Pool) -> Spread:
        counts, sizes = self.size(node.count), self.size(node.sides)
        if not counts.is_exact or not sizes.is_exact:
            raise TooHard
        self.budget.spend_dice(max(*counts.weights, 0))

        def term(count: int, sides: Value) -> Spread:
            faces = faces_of(node, count, sides)
            if isinstance(node, Pool):
                return pool_odds(node, count, faces, self.effort)
            return dice_odds(node, count, faces, self.effort)

        if not node.children:
            return term(*counts.weights, *sizes.weights)
        return counts.then(lambda count: sizes.then(partial(term, count), self.effort), self.effort)

    def size(self, size: Size | str) -> Spread:
        return self.spread(size) if isinstance(size, Brackets) else Spread.even([size])


def _plain_dice(node: Expression) -> tuple[int, range] | None:
    match node:
        case Labelled():
            return _plain_dice(node.inner)
        case Dice(int(count), int(sides), (), None):
            return count, faces_of(node, count, sides)
    return None


def _is_dense(spread: Spread) -> bool:
    return bool(1 < len(spread.weights) > (max(spread.weights) - min(spread.weights)) // 4)


@dataclass(frozen=True)
class PlainSum:
    """A sum of `lowest` and some fair dice that are numbered from 0."""

    lowest: int
    dice: Counter[int]
    """How many dice have each number of sides."""

    def __add__(self, other: "PlainSum") -> "PlainSum":
        return PlainSum(self.lowest + other.lowest, self.dice + other.dice)

    def __neg__(self) -> "PlainSum":
        return PlainSum(-self.highest, self.dice)

    @property
    def highest(self) -> int:
        return self.lowest + sum(count * (sides - 1) for sides, count in self.dice.items())

    @property
    def mean(self) -> Fraction:
        return Fraction(self.lowest + self.highest, 2)

    @property
    def ways(self) -> int:
        return prod(sides**count for sides, count in self.dice.items())

    def ways_below(self, total: int, effort: Effort) -> int:
        """Count the ways to fall below a total, by inclusion and exclusion of dice that pass their top."""
        if total > self.mean + 1:  # The sum is symmetric, and its lower half has fewer terms.
            return self.ways - self.ways_below(self.lowest + self.highest + 1 - total, effort)
        room, count = total - 1 - self.lowest, self.dice.total()
        terms = {0: 1} if room >= 0 else {}
        for sides, alike in self.dice.items():
            following: Weights = defaultdict(int)
            for passing in range(min(alike, room // sides) + 1):
                effort.spend(4 * len(terms), count, len(following))
                choices = (-1) ** passing * comb(alike, passing)
                for used, factor in terms.items():
                    if used + passing * sides <= room:
                        following[used + passing * sides] += factor * choices
            terms = following
        effort.foresee(count * len(terms))
        ways = 0
        for used, factor in terms.items():
            effort.spend(count)
            ways += factor * perm(room - used + count, count)
        return ways // factorial(count)

    def bands(self, effort: Effort) -> dict[int, int]:
        """Return the ways to fall in each of a few bands, by its lowest total.

        The outer two hold the tails.
        """
        deviation = isqrt(sum(count * (sides**2 - 1) for sides, count in self.dice.items()) // 12)
        width = max(min(6 * deviation, self.highest - self.lowest + 1) // _BANDS, 1)
        middle = (self.lowest + self.highest + 1) // 2
        cuts = [middle + step * width for step in range(1 - _BANDS // 2, _BANDS // 2)]
        starts = [self.lowest, *(cut for cut in cuts if self.lowest < cut <= self.highest)]
        below = [*(self.ways_below(start, effort) for start in starts), self.ways]
        return {start: more - less for start, (less, more) in zip(starts, pairwise(below), strict=True)}


def plain_sum(node: Expression, definitions: Definitions) -> PlainSum | None:
    """Return the expression as a plain sum, if it only adds and subtracts numbers and unmodified dice."""
    match node:
        case Number(value):
            return PlainSum(value, Counter())
        case Name(name):
            meaning = definitions[name]
            return plain_sum(Number(meaning) if isinstance(meaning, int) else meaning, definitions)
        case Dice(int(count), int() | "F" as sides, (), None):
            faces = faces_of(node, count, sides)
            return PlainSum(count * faces.start, Counter({len(faces): count}))
        case Brackets(inner) | Labelled(inner) | Signed(inner, "+"):
            return plain_sum(inner, definitions)
        case Signed(inner):
            positive = plain_sum(inner, definitions)
            return positive and -positive
        case Chain(members, operators) if operators[0] in "+-":
            total = PlainSum(0, Counter())
            for sign, member in zip(("+", *operators), members, strict=True):
                if not (term := plain_sum(Signed(member, sign), definitions)):
                    return None
                total += term
            return total
    return None
