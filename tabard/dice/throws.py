"""Rolling one term's dice. All of them fall first; rerolls and explosions follow in rounds."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from tabard.dice.arithmetic import percentile
from tabard.dice.modifiers import Clamp, Explode, Reroll, Rule, Rules, Select, any_holds
from tabard.dice.results import Composite, Rolled, RolledDice
from tabard.dice.syntax import D66, Batch, Dice, Percentile, Pool

Throw: TypeAlias = Callable[[int, range], list[int]]

_NONE: frozenset[int] = frozenset()
_MARKS = {1: "✓", 0: "", -1: "✗"}


def throw_dice(node: Dice, count: int, faces: range, throw: Throw) -> RolledDice:
    """Roll a term's dice, and apply its modifiers in order."""
    values = throw(count, faces)
    if not node.modifiers and not node.tally:
        return RolledDice(node, sum(values), values, _NONE, {})
    hand = _Hand(values, faces, throw)
    for modifier in node.modifiers:
        if isinstance(modifier, Select):
            hand.kept = sorted(modifier.survivors(hand.kept, values))
        elif isinstance(modifier, Reroll):
            hand.reroll(modifier)
        elif isinstance(modifier, Clamp):
            hand.clamp(modifier)
        elif modifier.style == "!!":
            hand.compound(modifier)
        else:
            hand.explode(modifier)
    total = 0
    for position in hand.kept:
        score = node.tally.score(values[position]) if node.tally else values[position]
        total += score
        if node.tally and score:
            hand.note(position, _MARKS[score])
    return RolledDice(node, total, values, set(range(len(values))).difference(hand.kept), hand.notes)


class _Hand:
    def __init__(self, values: list[int], faces: range, throw: Throw) -> None:
        self.values = values
        self.faces = faces
        self.throw = throw
        self.kept = list(range(len(values)))
        self.notes: dict[int, str] = {}

    def note(self, position: int, mark: str) -> None:
        self.notes[position] = self.notes.get(position, str(self.values[position])) + mark

    def matching(self, positions: list[int], rules: Rules) -> list[int]:
        return [position for position in positions if any_holds(rules, self.values[position])]

    def add(self, count: int) -> list[int]:
        added = list(range(len(self.values), len(self.values) + count))
        self.values += self.throw(count, self.faces)
        self.kept += added
        return added

    def reroll(self, reroll: Reroll) -> None:
        fresh, replaced = self.kept, set()
        while matched := self.matching(fresh, reroll.rules):
            replaced.update(matched)
            fresh = self.add(len(matched))
            if reroll.style == "ro":
                break
        self.kept = [position for position in self.kept if position not in replaced]

    def clamp(self, clamp: Clamp) -> None:
        for position in self.kept:
            if (value := clamp.apply(self.values[position])) != self.values[position]:
                self.note(position, f"→{value}")
                self.values[position] = value

    def explode(self, explode: Explode) -> None:
        rules, first_added = explode.rules_for(self.faces), len(self.values)
        matched, exploded = self.matching(self.kept, rules), []
        if explode.style == "ra":
            exploded = matched[:1]
            self.add(len(exploded))
        else:
            while matched:
                exploded += matched
                matched = self.matching(self.add(len(matched)), rules)
        for position in exploded:
            self.note(position, "!")
        if explode.style == "!p":
            for position in range(first_added, len(self.values)):
                self.note(position, "-1")
                self.values[position] -= 1

    def compound(self, explode: Explode) -> None:
        rules = explode.rules_for(self.faces)
        matched = self.matching(self.kept, rules)
        while matched:
            extras = list(zip(matched, self.throw(len(matched), self.faces), strict=True))
            for position, face in extras:
                self.note(position, f"{face:+}")
                self.values[position] += face
            matched = [position for position, face in extras if any_holds(rules, face)]


def throw_percentile(node: Percentile, throw: Throw) -> RolledDice:
    """Roll a d100 with bonus or penalty dice, showing what it reads as with each tens die."""
    [first] = throw(1, range(1, 101))
    readings = [first, *(percentile(tens, first % 10) for tens in throw(node.extra, range(10)))]
    return _keeping(node, readings, min(readings) if node.is_bonus else max(readings))


def throw_pool(node: Pool, count: int, faces: range, throw: Throw) -> Composite:
    """Roll a pool, round by round, until no die goes on."""
    parts: list[Rolled | str] = []
    total = 0
    while True:
        values = throw(count, faces)
        count = sum(value >= node.again for value in values)
        successes = [bool(node.success and node.success.holds(value)) for value in values]
        notes = {
            position: f"{value}{'!' * (value >= node.again)}{_MARKS[successes[position]]}"
            for position, value in enumerate(values)
        }
        if node.success:
            rolled_dice = RolledDice(node, sum(successes), values, _NONE, notes)
        elif count:
            parts.append("10")
            rolled_dice = RolledDice(node, 10, values, _NONE, notes)
        elif total or max(values, default=0) > 1:
            rolled_dice = _keeping(node, values, max(values))
        else:
            rolled_dice = RolledDice(node, 0, values, _NONE, dict.fromkeys(range(len(values)), "1✗"))
        parts.append(rolled_dice)
        total += rolled_dice.total
        if not count:
            return Composite(node, total, parts)
        parts.append("+")


def throw_d66(node: D66, throw: Throw) -> RolledDice:
    """Roll the two dice of a d66."""
    faces = throw(2, range(1, 7))
    return RolledDice(node, node.read(faces), faces, _NONE, {})


def throw_batch(node: Batch, terms: list[Dice], throw: Throw) -> list[RolledDice]:
    """Roll a batch in BCDice's order, given as its ordinary terms, and return each handful as it fell."""
    waiting, handfuls = deque(terms), []
    while waiting:
        term = waiting.popleft()
        assert isinstance(term.count, int) and isinstance(term.sides, int)
        again = next((each.rules[0] for each in term.modifiers if isinstance(each, Explode)), None)
        faces = range(1, term.sides + 1)
        if again and node.letter == "u":
            runs = [_until_it_stops(again, faces, throw) for _ in range(term.count)]
            values, shown = list(map(sum, runs)), ["+".join(map(str, run)) for run in runs]
        else:
            values = throw(term.count, faces)
            goes_on = [bool(again and again.holds(value)) for value in values]
            shown = [f"{value}{'!' * each}" for value, each in zip(values, goes_on, strict=True)]
            if any(goes_on):
                waiting.append(replace(term, count=sum(goes_on)))
        scores = list(map(term.tally.score, values)) if term.tally else values
        marks = [_MARKS[score] if term.tally else "" for score in scores]
        notes = {position: text + marks[position] for position, text in enumerate(shown)}
        handfuls.append(RolledDice(node, sum(scores), values, _NONE, notes))
    return handfuls


def _until_it_stops(again: Rule, faces: range, throw: Throw) -> list[int]:
    run = throw(1, faces)
    while again.holds(run[-1]):
        run += throw(1, faces)
    return run


def _keeping(node: Percentile | Pool, values: list[int], kept: int) -> RolledDice:
    dropped = set(range(len(values))) - {values.index(kept)} if values else _NONE
    return RolledDice(node, kept, values, dropped, {})
