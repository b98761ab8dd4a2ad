"""SealDice's fuzzy match: the mean of two texts' Jaro and Hamming similarities must be over 0.7."""

from operator import eq, ne

_THRESHOLD = 0.7

MIN_HAMMING = 0.4
"""Jaro's similarity is at most 1, so similar texts agree at more than this share of their positions."""


def is_similar(first: str, second: str) -> bool:
    """Whether two texts, neither of them empty, are alike enough."""
    hamming = sum(map(eq, first, second)) / max(len(first), len(second))
    return hamming > MIN_HAMMING and (hamming + _jaro(first, second)) / 2 > _THRESHOLD


def _jaro(first: str, second: str) -> float:
    reach = max(max(len(first), len(second)) // 2 - 1, 0)
    paired: dict[int, str] = {}
    search_from: dict[str, int] = {}
    for position, character in enumerate(second):
        start = max(position - reach, search_from.get(character, 0))
        if (found := first.find(character, start, position + reach + 1)) >= 0:
            paired[found], search_from[character] = character, found + 1
    if not (count := len(paired)):
        return 0
    misplaced = sum(map(ne, paired.values(), map(paired.get, sorted(paired))))
    return (count / len(first) + count / len(second) + 1 - misplaced / 2 / count) / 3
