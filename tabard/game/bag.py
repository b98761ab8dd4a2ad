"""What a character carries: the lists and objects on a sheet that are read as one bag."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tabard.game.records.formulas import formula_of
from tabard.game.records.record import Record
from tabard.game.records.values import Json, Maybe, show_value
from tabard.text import cached_if_short, fold, narrow
from tabard.work import spend

BAG_KEYS = ("inventory", "bag", "items", "物品", "背包", "道具", "物品栏", "随身物品")
"""The keys whose contents are in the bag."""

_DIGITS = ("", *"一二三四五六七八九")
_TENS = ("", "十", *(f"{digit}十" for digit in _DIGITS[2:]))
_NUMERALS = {_TENS[number // 10] + _DIGITS[number % 10]: number for number in range(1, 100)} | {"两": 2}
_COUNT = r"(?P<count>[1-9][0-9]{0,8})"
_PIECES = "[个個把支根瓶件张張本块塊颗顆枚条條份只隻卷捆盒包袋发發套副顶頂面柄盏盞]"
_UNITS = r"(?:f(?:oo|ee)?t|inch(?:es)?|[cm]?m|met(?:er|re)s?|lbs?|pounds?|kg|oz|gauge|cal(?:iber|ibre)?)\b"
_COUNTED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<name>.*\S) ?(?:[×*]|(?<![a-z0-9])x) ?{_COUNT}",
        rf"(?P<name>.*\S) ?\({_COUNT}\)",
        rf"{_COUNT} ?(?:[×*]|x(?![a-z0-9])|{_PIECES}) ?(?P<name>\S.*)",
        rf"(?P<name>.*[^\s0-9+]) ?{_COUNT}{_PIECES}",
        rf"(?P<count>{'|'.join(_NUMERALS)}){_PIECES} ?(?P<name>\S.*)",
        # Not a size, as in `10 foot pole`, nor a year, as in `1926 diary`.
        rf"(?=[0-9]{{1,3}} |.*s$){_COUNT} (?!{_UNITS})(?P<name>[^\s0-9].*)",
    )
]
_MAX_COUNTED_CHARS = 200
_SEPARATOR = re.compile(r"\s*[,;，、；]\s*")
_PLURALS = [
    (re.compile(ending), plural)
    for ending, plural in (
        (r"(ss|us|x|z|ch|sh)$", r"\1es"),
        (r"(?<=[^aeiou])y$", "ies"),
        (r"(?<=[il])fe?$", "ves"),
        (r"(?<=[a-rt-z])$", "s"),
    )
]


class Stack(NamedTuple):
    """Some number of one thing. As text it is `torch`, or `torch ×3`."""

    name: str
    number: int = 1

    @classmethod
    def read(cls, text: str) -> "Stack":
        """Return what a text such as `torch ×3`, `3 torches`, `火把x3` or `3个火把` stands for."""
        text = text.strip()
        spend(5 + len(text) / 4)
        for pattern in _COUNTED if len(text) <= _MAX_COUNTED_CHARS else ():
            if found := pattern.fullmatch(narrow(text)):
                name = text[found.start("name") : found.end("name")]
                return cls(name, _NUMERALS.get(found["count"]) or int(found["count"]))
        return cls(text)

    def __str__(self) -> str:
        is_plain = self.number == 1 and Stack.read(self.name) == self
        return self.name if is_plain else f"{self.name} ×{self.number}"


@cached_if_short
def thing_key(name: str) -> str:
    """Return the form in which two names of one thing are equal, whatever their case, or if one is plural."""
    return " ".join(map(_plural, fold(name).split()))


def _plural(word: str) -> str:
    return next((ending.sub(plural, word) for ending, plural in _PLURALS if ending.search(word)), word)


_Slot: TypeAlias = int | str | None
"""A position in a list, a field of an object, or None for a thing that is not there yet."""


class _Place(NamedTuple):
    """Where a stack is stored."""

    key: str
    slot: _Slot
    stack: Stack


class Bag:
    """The things on a sheet. A change leaves every other entry as it was written.

    A list may repeat a name or give a count, an object holds counts by name, and a text lists with commas.
    Given `keys`, it reads only those.

    Example:
        Bag(sheet).add("torch", 3)
        Bag(sheet).take("torches", 2)
    """

    def __init__(self, sheet: Record, *keys: str) -> None:
        self.sheet = sheet
        self._allowed = keys or BAG_KEYS

    def stacks(self) -> list[Stack]:
        """Return each thing once, with how many there are in all."""
        return _merged(place.stack for place in self._places())

    def count(self, name: str) -> int:
        """Return how many there are of a thing."""
        return sum(
            place.stack.number for place in self._places() if thing_key(place.stack.name) == thing_key(name)
        )

    def add(self, name: str, count: int = 1) -> None:
        """Put things in, with any of that name that are there."""
        self.add_all([Stack(name, count)])

    def take(self, name: str, count: int = 1) -> None:
        """Take things out. It is refused if there are too few."""
        self.take_all([Stack(name, count)])

    def add_all(self, stacks: Sequence[Stack]) -> None:
        """Do what `add` does for many things, with one change to each key."""
        held, moves = self._by_thing() if stacks else {}, []
        main = self._main_key() if stacks else ""
        for name, number in _merged(stacks):
            places = held.get(thing_key(name)) or [_Place(main, None, Stack(name, 0))]
            moves.append((places[0], number))
        self._store(moves)

    def take_all(self, stacks: Sequence[Stack]) -> None:
        """Do what `take` does for many things, with one change to each key."""
        held, moves = self._by_thing() if stacks else {}, []
        for name, wanted in _merged(stacks):
            places = held.get(thing_key(name), [])
            if (count := sum(place.stack.number for place in places)) < wanted:
                raise self.sheet.refusal("bag.too_few", name=name, count=count)
            for place in reversed(places):
                if taken := min(wanted, place.stack.number):
                    moves.append((place, -taken))
                    wanted -= taken
        self._store(moves)

    def _keys(self) -> list[str]:
        stored = ((key, self.sheet.read(key)) for key in self._allowed if self.sheet.has(key))
        return [
            self.sheet.spelling(key)
            for key, value in stored
            if isinstance(value, list | dict | str) and not formula_of(value)
        ]

    def _main_key(self) -> str:
        """Return the key for new things: one that is in use, or else a free one in the table's language."""
        preferred = "物品" if self.sheet.lang == "zh" else "inventory"
        free = (key for key in (preferred, *BAG_KEYS) if not self.sheet.has(key))
        if key := next(iter(self._keys()), None) or next(free, None):
            return key
        value = show_value(self.sheet.require(preferred), 40)
        raise self.sheet.refusal("value.not_a_list", key=preferred, value=value)

    def _contents(self, key: str) -> list[Json] | dict[str, Json]:
        return _entries(self.sheet.get(key))

    def _places(self) -> Iterator[_Place]:
        return (_Place(key, *each) for key in self._keys() for each in _slots(self._contents(key)))

    def _by_thing(self) -> dict[str, list[_Place]]:
        held: dict[str, list[_Place]] = {}
        for place in self._places():
            held.setdefault(thing_key(place.stack.name), []).append(place)
        return held

    def _store(self, moves: Sequence[tuple[_Place, int]]) -> None:
        """Change the number at each of some places. They all rise, or all fall."""
        for key in dict.fromkeys(place.key for place, _ in moves):
            here = [(place, by) for place, by in moves if place.key == key]
            changed = [(slot, Stack(name, number + by)) for (_, slot, (name, number)), by in here]
            if isinstance(contents := self._contents(key), dict):
                self.sheet.set(key, self._changed_object(contents, changed))
                continue
            stored = dict(changed)
            entries = [stored.get(slot, entry) for slot, entry in enumerate(contents)]
            entries += [stack for slot, stack in changed if slot is None]
            kept = [each for each in entries if not isinstance(each, Stack) or each.number]
            moved = ", ".join(map(str, _merged(Stack(place.stack.name, abs(by)) for place, by in here)))
            items = [str(each) if isinstance(each, Stack) else each for each in kept]
            self.sheet.set_items(key, items, **{"added" if here[0][1] > 0 else "removed": moved})

    def _changed_object(self, counts: dict[str, Json], changed: Iterable[tuple[_Slot, Stack]]) -> Json:
        for slot, (name, number) in changed:
            if slot != name and counts.get(name, 0) != 0:  # It would overwrite a note or a debt.
                raise self.sheet.refusal("value.not_a_number", key=name, value=show_value(counts[name], 40))
            if isinstance(slot, str) and (slot != name or not number):
                del counts[slot]
            if number:
                counts[name] = number
        return counts


def stacks_in(value: Maybe) -> list[Stack]:
    """Return the things that a value would stand for if it were stored as a bag."""
    return _merged(stack for _, stack in _slots(_entries(value)))


def _entries(value: Maybe) -> list[Json] | dict[str, Json]:
    if isinstance(value, str):
        return [part for part in _SEPARATOR.split(value) if part]
    return value if isinstance(value, list | dict) else []


def _slots(entries: list[Json] | dict[str, Json]) -> Iterator[tuple[_Slot, Stack]]:
    for slot, value in entries.items() if isinstance(entries, dict) else enumerate(entries):
        if (stack := _stack_at(slot, value)).name and stack.number > 0:
            yield slot, stack


def _merged(stacks: Iterable[Stack]) -> list[Stack]:
    """Return each thing once, under the first of its names."""
    totals: dict[str, Stack] = {}
    for name, number in stacks:
        first = totals.get(key := thing_key(name), Stack(name, 0))
        totals[key] = Stack(first.name, first.number + number)
    return list(totals.values())


def _stack_at(slot: int | str, value: Json) -> Stack:
    """Return what an entry stands for. One that is neither a name nor a count is one thing, named in full."""
    if isinstance(slot, int):
        return Stack.read(value) if isinstance(value, str) else Stack(show_value(value))
    return Stack(slot, value) if type(value) is int else Stack(f"{slot}: {show_value(value)}")
