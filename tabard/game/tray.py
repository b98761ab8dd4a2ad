"""The dice of one command or turn, kept so that doing its work again cannot reroll them."""

from collections import Counter, defaultdict
from typing import Any, TypeAlias

from tabard.dice import Source

SavedDice: TypeAlias = list[tuple[list[Any], list[int]]]


class Tray:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._faces: dict[tuple[object, ...], list[int]] = defaultdict(list)

    def saved(self) -> SavedDice:
        """For work that is put off, perhaps past a restart."""
        return [(list(key), list(faces)) for key, faces in self._faces.items()]

    def take_back(self, saved: SavedDice) -> None:
        self._faces.update({tuple(key): list(faces) for key, faces in saved})

    def dice_for(self, character: str, expression: str, occurrence: int) -> Source:
        """The dice of a character's first, second… roll of an expression: the same every time."""
        used: Counter[tuple[int, int]] = Counter()

        def throw(count: int, lowest: int, highest: int) -> list[int]:
            faces = self._faces[character, expression, occurrence, lowest, highest]
            start = used[lowest, highest]
            end = used[lowest, highest] = start + count
            if end > len(faces):
                faces += self._source(end - len(faces), lowest, highest)
            return faces[start:end]

        return throw
