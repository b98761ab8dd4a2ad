"""A deck, and the file that it came in, whichever format that had."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import accumulate
from pathlib import Path

from tabard.content import Picture
from tabard.wording import Lang

MAX_NAME_CHARS = 100

REFERENCE = rf"\{{(?P<sign>[%$]?)(?P<deck>[^{{}}\n]{{1,{MAX_NAME_CHARS}}})\}}"
"""How a card draws from another deck."""
ESCAPE = r"\\(?P<escaped>[{}\[\]])"

_REFERENCES = re.compile(f"{ESCAPE}|{REFERENCE}")
_WEIGHT = re.compile(r"::(?:([0-9]{1,9})|(\[[^\n]{1,100}?\]|\{[^\n]{1,100}?\}))::")


class Reach(Enum):
    """How players can get at a deck."""

    LISTED = "listed"
    UNLISTED = "unlisted"  # By its name only.
    INNER = "inner"  # Through other decks only.


class Deck:
    """A named list of cards with weights.

    Cards stay as they were written until they are drawn, so a deck costs little more than its text.
    """

    def __init__(self, name: str, cards: Iterable[str], file: "DeckFile", reach: Reach) -> None:
        self.name = name
        self.file = file
        self.reach = reach
        self.cards: list[str] = []
        self.weights = array("q")
        self.rolled_weights: dict[int, str] = {}
        """By position, the weights that are dice or draws, to be worked out for each command."""
        for card in cards:
            weight = _WEIGHT.match(card)
            if weight and weight[1] and not int(weight[1]):
                continue
            if weight and weight[2]:
                self.rolled_weights[len(self.cards)] = weight[2]
            self.cards.append(card[weight.end() :] if weight else card)
            self.weights.append(int(weight[1]) if weight and weight[1] else 1)
        self.ends = array("q", accumulate(self.weights))
        self.needs = {frozenset(_references(card)) for card in self.cards}
        """For each kind of card, the names that it draws from."""


@dataclass(eq=False)
class DeckFile:
    """One file's decks, and what the file says of itself."""

    name: str
    """Its path inside the decks folder."""
    title: str = ""
    author: str = ""
    version: str = ""
    plain_braces_replace: bool = False
    """In YAML, `{deck}` puts the card back and `{%deck}` does not. Elsewhere it is the other way round."""
    lang: Lang | None = None
    """A shipped file is listed only at tables of its language."""
    decks: dict[str, Deck] = field(default_factory=dict)
    path: Path | None = None
    """Where it is on disk, or the archive that holds it. A shipped file has none."""
    member: str | None = None
    """Its name in that archive."""

    def picture(self, code: str, data: Path) -> Picture:
        """Return the picture that one of its cards names."""
        return Picture(code, data, self.path, self.member)

    def add(self, name: str, cards: Iterable[str], reach: Reach) -> None:
        """Add a deck, unless it has no cards or its name can't be used."""
        if (deck := Deck(name, cards, self, reach)).cards and 0 < len(name) <= MAX_NAME_CHARS:
            self.decks[name] = deck


def _references(card: str) -> Iterator[str]:
    return (match["deck"] for match in _REFERENCES.finditer(card) if match["deck"])
