"""The odds of a roll that a game judges, found by running the game's rule on every outcome."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb, factorial, lcm, prod
from typing import Any, NamedTuple

from tabard.dice.arithmetic import faces_of
from tabard.dice.judged_terms import JudgedTerms
from tabard.dice.judging import Judge, Judgement, PlainRoll
from tabard.dice.limits import Budget
from tabard.dice.lines import parse
from tabard.dice.modifiers import Rule
from tabard.dice.names import Definitions, define
from tabard.dice.probability.exact import Calculator
from tabard.dice.probability.spread import Effort, TooHard
from tabard.dice.syntax import Dice, Expression, Notated

_STEPS_A_RUN = 80
_MAX_THROWS = 30  # A rule that throws more often than this may never stop.


class Outcome(NamedTuple):
    """What the odds keep of a judgement."""

    tested: int
    names: frozenset[str]
    """`success` or `failure`, its facts, and its verdict or else `critical` or `fumble`."""

    @classmethod
    def of(cls, judgement: Judgement) -> "Outcome":
        tested, success, critical, fumble, verdict, facts = judgement
        flags = {"success": success, "failure": success is False}
        flags |= {verdict: True} if verdict else {"critical": critical, "fumble": fumble}
        names = [name for name, is_so in (*flags.items(), *facts.items()) if is_so]
        return cls(tested, frozenset(names))


class _Choices(NamedTuple):
    """Each way that one throw can come out, with its weight."""

    ways: list[tuple[Any, int]]
    weight: int


class Enumerator:
    """A `Hand` that gives a rule each outcome of its throws in turn, one run of the rule for each."""

    def __init__(self, definitions: Definitions, effort: Effort) -> None:
        self.definitions = definitions
        self.effort = effort
        self.is_exact = True
        self._known: dict[Hashable, _Choices] = {}
        self._path: list[int] = []
        """Which way each throw of this run comes out."""
        self._thrown: list[_Choices] = []

    def notated(self, node: Notated) -> Counter[Outcome]:
        """Return the weight of each outcome of a roll in a game's notation."""

        def run() -> Judgement:
            named = ((name, value) for name, value in node.pieces if name)
            arguments = {
                name: value if isinstance(value, str) else self._value(value) for name, value in named
            }
            return node.resolve(self, **arguments)

        return self._outcomes(run)

    def plain(self, terms: JudgedTerms, judge: Judge) -> Counter[Outcome]:
        """Return the weight of each outcome of a plain roll that a game judges."""

        def run() -> Judgement:
            natural, target = self._value(terms.natural), self._value(terms.target) if terms.target else None
            roll = PlainRoll(natural, natural + self._value(terms.rest), terms.comparison, target)
            return judge(roll) or Judgement(roll.total, roll.passes)

        return self._outcomes(run)

    def total(self, expression: str) -> int:
        if expression not in self._known:
            define(parse(expression), None)
        return int(self._choose(expression, lambda: self._totals(parse(expression))))

    def count(self, count: int, sides: int, *tests: str) -> list[int]:
        return list(self._choose((count, sides, tests), lambda: self._counts(count, sides, tests)))

    def faces(self, count: int, sides: int, *, highest: int = 0, lowest: int = 0) -> list[int]:
        def hands() -> Iterator[tuple[Sequence[int], int]]:
            return self._hands(count, Counter(self._faces(count, sides)))

        return list(self._choose((count, sides), hands))

    def add(self, number: int) -> int:
        return number

    def _outcomes(self, run: Callable[[], Judgement]) -> Counter[Outcome]:
        by_denominator: defaultdict[int, Counter[Outcome]] = defaultdict(Counter)
        path = self._path
        while True:
            self.effort.spend(_STEPS_A_RUN)
            thrown = self._thrown = []
            outcome = Outcome.of(run())
            ways = prod([choices.ways[at][1] for choices, at in zip(thrown, path, strict=True)])
            by_denominator[prod([choices.weight for choices in thrown])][outcome] += ways
            while path and path[-1] == len(thrown[len(path) - 1].ways) - 1:
                path.pop()
            if not path:
                break
            path[-1] += 1
        outcomes: Counter[Outcome] = Counter()
        scale = lcm(*by_denominator)
        for denominator, weights in by_denominator.items():
            self.effort.spend(len(weights), scale.bit_length())
            outcomes.update({outcome: ways * (scale // denominator) for outcome, ways in weights.items()})
        return outcomes

    def _choose(self, key: Hashable, listing: Callable[[], Iterable[tuple[Any, int]]]) -> Any:
        if not (choices := self._known.get(key)):
            ways = list(listing())
            choices = self._known[key] = _Choices(ways, sum(weight for _, weight in ways))
        if len(choices.ways) == 1:
            return choices.ways[0][0]
        if (position := len(self._thrown)) == _MAX_THROWS:
            raise TooHard
        if position == len(self._path):
            self._path.append(0)
        self._thrown.append(choices)
        return choices.ways[self._path[position]][0]

    def _value(self, node: Expression) -> int:
        return int(self._choose(id(node), lambda: self._totals(node)))

    def _totals(self, node: Expression) -> Iterable[tuple[int, int]]:
        spread = Calculator(self.definitions, self.effort).spread(node)
        self.is_exact &= spread.is_exact
        return spread.weights.items()

    def _faces(self, count: int, sides: int) -> range:
        faces = faces_of(Dice(count, sides), count, sides)
        Budget().spend_dice(count)
        self.effort.spend(10 * sides)
        return faces

    def _counts(self, count: int, sides: int, tests: Sequence[str]) -> Iterable[tuple[Sequence[int], int]]:
        rules = list(map(Rule.read, tests))
        kinds = Counter(tuple(rule.holds(face) for rule in rules) for face in self._faces(count, sides))
        counts: Counter[tuple[int, ...]] = Counter()
        for hand, ways in self._hands(count, kinds):
            counts[tuple(map(sum, zip([0] * len(rules), *hand, strict=True)))] += ways
        return counts.items()

    def _hands(self, count: int, kinds: Counter[Any]) -> Iterator[tuple[Sequence[Any], int]]:
        """Yield each unordered hand and the ways to throw it. `kinds` counts the faces that are alike."""
        self.effort.spend(comb(count + len(kinds) - 1, count) * (10 + count))
        for hand in combinations_with_replacement(kinds, count):
            alike = Counter(hand)
            orders = factorial(count) // prod(map(factorial, alike.values()))
            yield hand, orders * prod([kinds[kind] ** number for kind, number in alike.items()])
