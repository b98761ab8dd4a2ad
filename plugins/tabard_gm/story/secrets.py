"""Finds and removes verbatim copies of secrets. Spacing, punctuation, case and width make no difference."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tabard.game import Json, Table
from tabard.game.collections import SECRETS
from tabard.text import letters
from tabard_gm.claims import sentences, without
from tabard_gm.receipts import without_marks
from tabard_gm.story.outline import Outline
from tabard_gm.story.world import World

MIN_SECRET_CHARS = 8
"""Shorter texts are not guarded. A Chinese character counts as two."""
_MIN_EXCERPT_CHARS = 24
_MAX_SHORT_SCENARIO_CHARS = 8_000
_MIN_WORDS = 3
"""In a module, an English sentence of fewer is a label, such as `Mill Hook.` in a stat block."""

_READ_ALOUD = re.compile(
    r"^[ \t]*(?:>|[*【]*(?:read[ -]aloud|boxed text|朗读|[读念]给玩家听?)[*]*[:：】]).*",
    re.MULTILINE | re.IGNORECASE,
)


def without_read_aloud(section: str) -> str:
    """Return a scenario's section without the lines that are quoted, or labelled, for reading aloud."""
    return _READ_ALOUD.sub("", section)


class Secrets:
    """The texts that the model must not repeat to the players.

    Each text is guarded whole, and sentence by sentence. So is any long excerpt of one of the `secrets`.
    Excerpts of the `sections` are not, since their clues are there to be told.
    """

    def __init__(
        self, secrets: Iterable[str] = (), sections: Iterable[str] = (), told: Iterable[str] = ()
    ) -> None:
        secrets, sections = list(secrets), list(sections)
        self._secrets = " ".join(map(letters, secrets))
        # A long module has thousands of short sentences, such as "The door is locked", that anyone may write.
        is_long = sum(map(len, sections)) > _MAX_SHORT_SCENARIO_CHARS
        least = _MIN_EXCERPT_CHARS if is_long else MIN_SECRET_CHARS
        known = " ".join(map(letters, told))
        pieces = [
            *(_pieces(each, MIN_SECRET_CHARS) for each in secrets),
            *(_pieces(e, least, _MIN_WORDS) for e in sections),
        ]
        self._guarded = {each for some in pieces for each in some if each not in known}

    @classmethod
    def at(cls, table: Table, also: Iterable[Json] = ()) -> "Secrets":
        """Return a table's secrets and its module's text, with the texts in `also` as more secrets.

        The names in the module, and the clues that have been found, may be told.
        """
        outline, world = Outline.load(table), World(table)
        clues = [(world.knows("clue", each.name), each.about) for each in outline.of("clue")]
        hidden = [
            *map(without_read_aloud, outline.sections.values()),
            *(t for is_found, t in clues if not is_found),
        ]
        told = [*(each.name for each in outline.parts), *(text for is_found, text in clues if is_found)]
        return cls(texts_in([*table.record(SECRETS).peek_all().values(), *also]), hidden, told)

    def are_in(self, *values: Json) -> bool:
        """Whether some JSON values, with their keys, hold a copy of a secret."""
        return self._copied(letters("".join(texts_in(list(values), with_keys=True)))) is not None

    def copies_in(self, words: str) -> list[str]:
        """Return the sentences that `removed_from` would take out of a text."""
        kept = self.removed_from(words)
        return [text for each in sentences(words) if (text := each[0].strip()) not in kept]

    def screened(self, words: str) -> str:
        """Return a model's words without any copy of a secret, and without anything like a receipt's mark."""
        return self.removed_from(without_marks(words))

    def removed_from(self, text: str) -> str:
        """Return a text without the sentences that copy a secret.

        No gap is shown, since one would confirm a player's guess.
        """
        while True:
            parts = [(each, letters(each[0])) for each in sentences(text)]
            written = "".join(part for _, part in parts)
            if not (secret := self._copied(written)):
                return text
            start, position, touched = written.index(secret), 0, []
            for sentence, part in parts:
                if position < start + len(secret) and position + len(part) > start:
                    touched.append(sentence)
                position += len(part)
            text = without(text, touched)

    def _copied(self, written: str) -> str | None:
        """Return the first guarded text that is found in some `letters`, if any is."""
        if whole := next((each for each in self._guarded if each in written), None):
            return whole
        for start in range(len(written) if self._secrets else 0):
            size = _MIN_EXCERPT_CHARS if written[start].isascii() else _MIN_EXCERPT_CHARS // 2
            excerpt = written[start : start + size]
            if _length(excerpt) >= _MIN_EXCERPT_CHARS and excerpt in self._secrets:
                return excerpt
        return None


def texts_in(value: Json, with_keys: bool = False) -> Iterator[str]:
    """Yield every string and number within a JSON value, as text."""
    if isinstance(value, dict):
        value = [part for pair in value.items() for part in pair] if with_keys else list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from texts_in(part, with_keys)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


@lru_cache(maxsize=2_000)  # A turn asks several times, and a module may have 500,000 characters.
def _pieces(text: str, least: int, words: int = 1) -> frozenset[str]:
    """Return the letters of a text, and of each of its sentences, of those that are long enough to guard."""
    pieces = (piece.strip() for piece in (text, *(each[0] for each in sentences(text))))
    pieces = (piece for piece in pieces if not piece.isascii() or piece.split(maxsplit=words)[words - 1 :])
    return frozenset(letters(piece) for piece in pieces if _length(piece[: 2 * least]) >= least) - {""}


def _length(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) == "W" else 1 for each in text)
