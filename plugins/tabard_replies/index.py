"""Finding the first item that answers a line, without trying each one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import add

from tabard_replies.items import Condition, Item, Talk
from tabard_replies.patterns import PatternSet
from tabard_replies.similarity import MIN_HAMMING

_BEST_FIRST = (
    "matchExact",
    "matchMulti",
    "matchRegex",
    "matchPrefix",
    "matchSuffix",
    "matchContains",
    "matchFuzzy",
)
_STEPS_FOR_A_FUZZY_VALUE = 25


class Index:
    """Items in order. Each is filed under one of its conditions, and tried only on lines that may pass it."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self._by_line: dict[str, list[int]] = defaultdict(list)
        self._by_pattern: dict[str, list[int]] = defaultdict(list)
        self._by_character: dict[str, list[int]] = defaultdict(list)
        self._by_pair: dict[str, list[int]] = defaultdict(list)
        """By the first two characters of a value that the line must hold."""
        self._by_position: list[dict[str, list[int]]] = []
        """For each position, the fuzzy values by the character that they have there."""
        self._unfiled: list[int] = []
        self._unfiled_for = cache(lambda length: [n for n in self._unfiled if length in items[n].lengths])
        for number, item in enumerate(items):
            usable = (each for each in item.conditions if each.value and each.type in _BEST_FIRST)
            if best := min(usable, key=lambda each: _BEST_FIRST.index(each.type), default=None):
                self._file(number, best)
            else:
                self._unfiled.append(number)
        sizes = {pattern.written: pattern.size for item in items for pattern in item.patterns}
        # A search can lock its set until it ends, so the thread for slow lines has one of its own.
        self._patterns = {is_slow: PatternSet(list(sizes)) for is_slow in (False, True) if sizes}
        fuzzy = sum(each.type == "matchFuzzy" for item in items for each in item.conditions)
        self.steps = sum(sizes.values()) + fuzzy * _STEPS_FOR_A_FUZZY_VALUE + len(items)
        """Roughly the most work that each character of a line can take."""

    def find(self, text: str, is_slow: bool = False) -> Item | None:
        """Return the first item that answers a line, if any does. Only one thread may pass `is_slow`."""
        lowered = text.lower()
        patterns = self._patterns[is_slow].found_in(text) if self._patterns else ()
        numbers = [*self._by_line.get(lowered, ()), *self._unfiled_for(len(text)), *self._near(lowered)]
        for pattern in patterns:
            numbers += self._by_pattern.get(pattern, ())
        for pair in self._by_pair.keys() & map(add, lowered, lowered[1:]):
            numbers += self._by_pair[pair]
        for character in self._by_character.keys() & lowered if self._by_character else ():
            numbers += self._by_character[character]
        if not numbers:
            return None
        talk = Talk(text, lowered, patterns)
        return next((self.items[number] for number in sorted(numbers) if self.items[number].fits(talk)), None)

    def _file(self, number: int, condition: Condition) -> None:
        value = condition.value
        match condition.type:
            case "matchExact":
                self._by_line[value].append(number)
            case "matchMulti":
                for choice in set(value.lower().split("|")):
                    self._by_line[choice].append(number)
            case "matchRegex":
                self._by_pattern[value].append(number)
            case "matchFuzzy":
                self._by_position += [defaultdict(list) for _ in value[len(self._by_position) :]]
                for by_character, character in zip(self._by_position, value, strict=False):
                    by_character[character].append(number)
            case _:
                (self._by_pair if value[1:] else self._by_character)[value[:2]].append(number)

    def _near(self, lowered: str) -> list[int]:
        """Return the items whose fuzzy value agrees with a line at enough positions to be like it."""
        needed = MIN_HAMMING * len(lowered)
        if len(self._by_position) <= needed:
            return []
        agreeing = list(filter(None, map(dict.get, self._by_position, lowered)))
        if len(agreeing) <= needed:
            return []
        return [number for number, count in Counter(chain(*agreeing)).items() if count > needed]
