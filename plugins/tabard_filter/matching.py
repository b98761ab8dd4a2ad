"""Finding listed words in a text, however they are spaced, but not across unrelated words or numbers."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from tabard_filter.letters import is_spaced, letters_of, positions_in

Level = Literal["notice", "caution", "warning", "danger"]
LEVELS: tuple[Level, ...] = get_args(Level)

_APOSTROPHES = "'’"
_BETWEEN_WORDS = re.compile(rf"[\s{_APOSTROPHES},;:!?|，。；：！？、]")
_BETWEEN_CLAUSES = re.compile(r"[\n,;:!?|，。；：！？、…—「」“”（）《》]")
_SPACES = re.compile(r"[ \u00a0\u3000\u200b-\u200f\u2060\ufeff]+")


class Word(NamedTuple):
    """A listed word, and where it is listed."""

    letters: str
    breaks: frozenset[int]
    """The letters before which the list itself has a space or a sign."""
    level: Level
    file: str
    number: int
    """Its line in a text file, or its place in a TOML file's array."""

    @classmethod
    def listed(cls, text: str, level: Level, file: str, number: int) -> "Word":
        """Return the word for an entry of a list."""
        letters = letters_of(text)
        breaks = _NO_BREAKS if letters == text else frozenset(_gaps(text, positions_in(text)))
        return cls(letters, breaks, level, file, number)

    @property
    def severity(self) -> int:
        """A number that is higher for a higher level."""
        return LEVELS.index(self.level)


_NO_BREAKS: frozenset[int] = frozenset()


class Match(NamedTuple):
    """A word in a text, with the positions of its letters there."""

    word: Word
    positions: list[int]
    is_certain: bool
    """False if its letters also make words of their own, as those of `pen is` do."""


class Matcher:
    """Finds any of some words in one pass. A word that is listed twice has the higher of its levels."""

    def __init__(self, words: Iterable[Word]) -> None:
        from ahocorasick_rs import AhoCorasick  # A bot with no list never loads it.

        by_letters = {word.letters: word for word in sorted(words, key=lambda word: word.severity)}
        self.words = list(by_letters.values())
        self._automaton = AhoCorasick(list(by_letters), store_patterns=False)

    def find(self, text: str) -> list[Match]:
        """Return the listed words that a reader would see in a text."""
        if not (found := self._automaton.find_matches_as_indexes(letters := letters_of(text), True)):
            return []
        reading = _Reading(text, letters, positions_in(text))
        return list(
            filter(None, (reading.match(self.words[index], start, end) for index, start, end in found))
        )

    def words_in(self, text: str) -> set[Word]:
        """Return the words that are certainly in a text, so that its writer can be blamed for them."""
        return {match.word for match in self.find(text) if match.is_certain}


class _Reading(NamedTuple):
    """A text beside its letters, to tell a word from letters that only happen to follow one another."""

    text: str
    letters: str
    positions: list[int]

    def match(self, word: Word, start: int, end: int) -> Match | None:
        """Return the letters from `start` to `end`, which are the word's, if they can read as that word."""
        neighbours = list(self._neighbours(start, end))
        if any(_continues(word, edge, neighbour) for edge, neighbour in neighbours):
            return None
        spaces = between_words = between_clauses = 0
        for index, gap in _gaps(self.text, self.positions[start:end]).items():
            before, after = word.letters[index - 1], word.letters[index]
            if before.isdigit() and after.isdigit():  # A roll has commas and signs between its numbers.
                if not (_SPACES.fullmatch(gap) or (index in word.breaks and gap in ".-")):
                    return None
            elif index in word.breaks:
                continue
            elif before.isdigit() or after.isdigit():
                if not _SPACES.fullmatch(gap):
                    return None
            elif is_spaced(before) and is_spaced(after):
                between_words += (divides := bool(_BETWEEN_WORDS.search(gap)))
                spaces += divides and bool(_SPACES.fullmatch(gap))
            else:
                between_clauses += bool(_BETWEEN_CLAUSES.search(gap))
        # `b a d` is spelt out, but `pen is` may be two words.
        # `坏，词` stands alone, but `损坏。词典` does not.
        is_certain = 2 * between_words >= len(word.letters) or not between_words
        if (between_clauses == 1 and neighbours) or not (is_certain or spaces == between_words):
            return None
        return Match(word, self.positions[start:end], is_certain)

    def _neighbours(self, start: int, end: int) -> Iterator[tuple[str, str]]:
        """Yield each end letter of a match that touches another letter, and that letter."""
        letters, positions = self.letters, self.positions
        if start:
            gap = positions[start] - positions[start - 1] - 1
            if gap < 1 or (gap == 1 and self.text[positions[start] - 1] in _APOSTROPHES):
                yield letters[start], letters[start - 1]
        if end < len(letters) and positions[end] - positions[end - 1] <= 1:
            yield letters[end - 1], letters[end]


def _continues(word: Word, edge: str, neighbour: str) -> bool:
    """Whether a neighbour makes a match a part of a longer word or number, as in `class` and `1d100`."""
    if not (is_spaced(edge) and is_spaced(neighbour)):
        return False
    return any(is_spaced(each) and each.isdigit() == neighbour.isdigit() for each in word.letters)


def _gaps(text: str, positions: list[int]) -> dict[int, str]:
    """Return what stands between some letters of a text, by the index of the letter that follows it."""
    pairs = enumerate(pairwise(positions), 1)
    return {index: text[before + 1 : after] for index, (before, after) in pairs if after > before + 1}
