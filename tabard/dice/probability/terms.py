"""The odds of one term's dice, without listing every way that they can fall."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import takewhile
from math import comb

from tabard.dice.arithmetic import percentile
from tabard.dice.modifiers import (
    Clamp,
    Explode,
    Modifier,
    Reroll,
    Rule,
    Rules,
    Select,
    Tally,
    any_holds,
    kept_ranks,
)
from tabard.dice.probability.spread import BITS, FAR, NEGLIGIBLE, Effort, Spread, TooHard, Weights, mix
from tabard.dice.syntax import Dice, Percentile, Pool


def _fair_sum(n: int, faces: range, effort: Effort) -> Spread:
    """Return the spread of `n` fair dice.

    With P = (1 - xˢ)/(1 - x), Miller's recurrence needs three terms.
    """
    s = len(faces)
    width, bits = n * (s - 1), n * s.bit_length()
    effort.foresee(2 * width, bits, width)
    a = [0] * s + [1]  # The weight of the lowest sum plus m is a[m + s].
    for m in range(width // 2):
        effort.spend(4, bits)
        a.append(((m + n) * a[-1] + (m + 1 - s - n * s) * a[m + 1] + (width + s - m) * a[m]) // (m + 1))
    half = a[s:]
    return Spread(dict(enumerate(half + half[: (width + 1) // 2][::-1], n * faces.start)))


def ranked_sum(die: Spread, count: int, ranks: range, score: Callable[[int], int], effort: Effort) -> Spread:
    """Return the spread of the summed scores of the dice at these ranks.

    It goes through the faces in order, deciding how many dice show each, until the last kept rank is filled.
    """
    if not ranks:
        return Spread.even([0])
    from_top = count - ranks.start < ranks.stop
    start, stop = (count - ranks.stop, count - ranks.start) if from_top else (ranks.start, ranks.stop)
    bits, later = count * die.bits, die.total
    done: Weights = defaultdict(int)
    by_placed: dict[int, Weights] = {0: {0: 1}}
    for face in sorted(die.weights, reverse=from_top):
        weight, points = die.weights[face], score(face)
        later -= weight
        following: dict[int, Weights] = defaultdict(lambda: defaultdict(int))
        for placed, sums in by_placed.items():
            left = count - placed
            ways_to_finish = (weight + later) ** left
            for showing in range(stop - placed + 1):
                effort.spend(len(sums) + 8, bits, len(done))
                if placed + showing < stop:
                    target, ways = following[placed + showing], comb(left, showing) * weight**showing
                    ways_to_finish -= ways * later ** (left - showing)
                else:
                    target, ways = done, ways_to_finish
                gain = points * max(placed + showing - max(placed, start), 0)
                if later or target is done:
                    for total, so_far in sums.items():
                        target[total + gain] += so_far * ways
        by_placed = following
    return Spread(done, die.is_exact)


def dice_odds(node: Dice, count: int, faces: range, effort: Effort) -> Spread:
    """Return the spread of a term's dice, with its modifiers."""
    if not node.modifiers and not node.tally:
        return _fair_sum(count, faces, effort)
    effort.spend(10 * len(faces) * (1 + len(node.modifiers)), outcomes=len(faces))
    term = _Term(faces, node.tally, effort)
    return term.total(term.fresh, count, node.modifiers)


def _is_per_die(modifier: Modifier) -> bool:
    return isinstance(modifier, Reroll | Clamp) or (isinstance(modifier, Explode) and modifier.style == "!!")


def _leading_selects(modifiers: Sequence[Modifier]) -> list[Select]:
    leading = takewhile(lambda each: isinstance(each, Select), modifiers)
    return [each for each in leading if isinstance(each, Select)]


def _split(die: Spread, rules: Rules) -> tuple[Spread, Spread]:
    """Return the faces that pass none of the tests, and those that pass one."""
    return die.where(lambda face: not any_holds(rules, face)), die.where(lambda face: any_holds(rules, face))


class _Term:
    def __init__(self, faces: range, tally: Tally | None, effort: Effort) -> None:
        self.faces = faces
        self.fresh = Spread.even(faces)
        self.score = tally.score if tally else int
        self.effort = effort

    def total(self, die: Spread, count: int, modifiers: Sequence[Modifier]) -> Spread:
        """The total of `count` independent dice like `die`, once the modifiers have had their turns."""
        if not modifiers:
            return die.map(self.score, self.effort).times(count, self.effort)
        first, rest = modifiers[0], modifiers[1:]
        if _is_per_die(first):
            return self.total(self.modified(die, first), count, rest)
        if not isinstance(first, Explode):
            return self.selected(die, count, modifiers)
        if first.style == "ra":
            return self.with_one_more([(die, count)], first, rest)
        if any(isinstance(each, Select) for each in rest):
            return self.exploded_and_selected(die, count, first, rest)
        return self.chain(die, first, rest).times(count, self.effort)

    def modified(self, die: Spread, modifier: Modifier) -> Spread:
        if isinstance(modifier, Clamp):
            return die.map(modifier.apply, self.effort)
        if isinstance(modifier, Explode):
            return _Term(self.faces, None, self.effort).chain(die, Explode("!", modifier.rules), ())
        assert isinstance(modifier, Reroll)
        stays = die.where(lambda value: not any_holds(modifier.rules, value))
        again = self.fresh
        if modifier.style == "rr":
            again = again.where(lambda value: not any_holds(modifier.rules, value))
        return mix([(stays.total, stays), (die.total - stays.total, again)], self.effort, die.is_exact)

    def chain(self, die: Spread, explode: Explode, rest: Sequence[Modifier]) -> Spread:
        """The total of one die and all that it explodes into, followed until what is left is negligible."""
        rules = explode.rules_for(self.faces)

        def halves(spread: Spread, less: int) -> list[tuple[int, Spread]]:
            """The weights and scores of the faces that stop, and of those that explode."""
            lowered = [part.map(lambda value: value - less, self.effort) for part in _split(spread, rules)]
            return [(part.total, self.total(part, 1, rest) if part.total else part) for part in lowered]

        (stops, stopped), (goes, going) = halves(die, 0)
        if not goes:
            return stopped
        (ends, last), (continues, middle) = halves(self.fresh, explode.style == "!p")
        weight = (goes << BITS) // die.total
        cases = [((stops << BITS) // die.total, stopped)]
        if not continues:
            return mix([(stops, stopped), (goes, going.plus(last, self.effort))], self.effort)
        while weight > NEGLIGIBLE:
            cases.append((weight * ends // self.fresh.total, going.plus(last, self.effort)))
            going = Spread(going.plus(middle, self.effort).weights, is_exact=False)
            weight = weight * continues // self.fresh.total
        tails = [FAR * sign for sign in (-1, 1) if any(sign * score > 0 for score in middle.weights)]
        return mix([*cases, *((1, Spread.even([tail])) for tail in tails)], self.effort, is_exact=False)

    def added(self, spreads: Iterable[Spread]) -> Spread:
        return reduce(lambda a, b: a.plus(b, self.effort), spreads)

    def with_one_more(
        self, hand: list[tuple[Spread, int]], explode: Explode, rest: Sequence[Modifier]
    ) -> Spread:
        """Return the spread under `ra`, which adds one die to every throw that has a match."""
        if rest or not all(die.is_exact for die, _ in hand):
            raise TooHard
        misses = [(die.where(lambda v: not any_holds(explode.rules, v)), n) for die, n in hand]
        every = self.added(self.total(die, n, ()) for die, n in hand)
        none = self.added(self.total(die, n, ()) if die.total or not n else die for die, n in misses)
        some = Spread({total: ways - none.weights.get(total, 0) for total, ways in every.weights.items()})
        some = some.where(lambda total: some.weights[total] > 0)
        longer = some.plus(self.total(self.fresh, 1, ()), self.effort)
        return mix([(none.total, none), (some.total, longer)], self.effort)

    def selected(self, die: Spread, count: int, modifiers: Sequence[Modifier]) -> Spread:
        selects = _leading_selects(modifiers)
        ranks, rest = kept_ranks(count, selects), modifiers[len(selects) :]
        if not rest:
            return ranked_sum(die, count, ranks, self.score, self.effort)
        if len(ranks) <= 1:
            return self.total(ranked_sum(die, count, ranks, int, self.effort), len(ranks), rest)
        if any(isinstance(each, Select) for each in rest) or len(die.weights) > 100:
            raise TooHard
        # More happens to each kept die, so score a face as a digit of its own: the sum then counts each face.
        base = len(ranks) + 1
        digits = {face: base**place for place, face in enumerate(die.weights)}
        per_die = list(takewhile(_is_per_die, rest))
        changed = {face: reduce(self.modified, per_die, Spread.even([face])) for face in digits}
        later = rest[len(per_die) :]
        one_more = later[0] if later and isinstance(later[0], Explode) and later[0].style == "ra" else None
        afterwards = {} if one_more else {face: self.total(changed[face], 1, later) for face in digits}

        def finish(counts: int) -> Spread:
            self.effort.spend(2 * len(digits))
            kept = [face for face, digit in digits.items() for _ in range(counts // digit % base)]
            if one_more:
                return self.with_one_more([(changed[face], 1) for face in kept], one_more, later[1:])
            return self.added(afterwards[face] for face in kept)

        return ranked_sum(die, count, ranks, digits.__getitem__, self.effort).then(finish, self.effort)

    def exploded_and_selected(
        self, die: Spread, count: int, explode: Explode, rest: Sequence[Modifier]
    ) -> Spread:
        """Return the spread of dice such as `4d6!kh3`: four that did not explode, below some that did."""
        rules, selects = explode.rules_for(self.faces), _leading_selects(rest)
        low, high = _split(die, rules)
        is_usual = explode.style == "!" and die is self.fresh and len(selects) == len(rest)
        if not is_usual or not count or not high.total or max(low.weights) > min(high.weights):
            raise TooHard

        def with_extra(extra: int) -> Spread:
            ranks = kept_ranks(count + extra, selects)
            lower = range(min(ranks.start, count), min(ranks.stop, count))
            upper = range(max(ranks.start - count, 0), max(ranks.stop - count, 0))
            below = ranked_sum(low, count, lower, self.score, self.effort)
            return below.plus(ranked_sum(high, extra, upper, self.score, self.effort), self.effort)

        cases: list[tuple[int, Spread]] = []
        left = 1 << BITS
        while left > NEGLIGIBLE or len(cases) <= count:
            extra = len(cases)
            ways = comb(count + extra - 1, extra) * low.total**count * high.total**extra
            cases.append((max((ways << BITS) // die.total ** (count + extra), 1), with_extra(extra)))
            left -= cases[-1][0]
        if not any(select.keep for select in selects) and any(self.score(face) > 0 for face in high.weights):
            cases.append((1, Spread.even([FAR])))
        return mix(cases, self.effort, is_exact=False)


def percentile_odds(node: Percentile, effort: Effort) -> Spread:
    """Return the spread of a d100 with bonus or penalty dice."""
    count = 1 + node.extra
    ranks = range(1) if node.is_bonus else range(count - 1, count)

    def with_units(units: int) -> Spread:
        die = Spread.even(percentile(tens, units) for tens in range(10))
        return ranked_sum(die, count, ranks, int, effort)

    return Spread.even(range(10)).then(with_units, effort)


def pool_odds(node: Pool, count: int, faces: range, effort: Effort) -> Spread:
    """Return the spread of a pool that is rolled in rounds."""
    if node.success:
        modifiers = (Explode("!", (Rule(">=", node.again),)),)
        return dice_odds(Dice(count, node.sides, modifiers, Tally(node.success)), count, faces, effort)
    if node.again > node.sides or not count:
        scores = dice_odds(Dice(count, node.sides, (Select(True, True, 1),)), count, faces, effort)
    else:
        scores = _double_cross(count, node.again, node.sides, effort)
    return scores.map(lambda score: 0 if score == 1 else score, effort)  # Only a fumble comes to 1.


def _double_cross(count: int, again: int, sides: int, effort: Effort) -> Spread:
    """Return a Double Cross pool's spread, from the weight of each number of dice left in each round."""
    misses, hits = again - 1, sides - again + 1
    totals: Weights = defaultdict(int, {1: 1, FAR: 1})
    rolling, score = {count: 1 << BITS}, 0
    while sum(rolling.values()) > NEGLIGIBLE:
        following: Weights = defaultdict(int)
        for dice, weight in rolling.items():
            effort.spend(8 * (dice + misses), 4 * dice * sides.bit_length(), len(totals))
            ways = sides**dice
            for top in range(1, again):
                if share := weight * (top**dice - (top - 1) ** dice) // ways:
                    totals[score + top] += share
            for going in range(1, dice + 1):
                if share := weight * comb(dice, going) * hits**going * misses ** (dice - going) // ways:
                    following[going] += share
        rolling, score = following, score + 10
    return Spread(totals, is_exact=False)
