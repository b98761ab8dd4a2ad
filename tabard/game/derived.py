"""Working out values that follow from others, with no dice."""

from functools import lru_cache
from typing import TYPE_CHECKING

from tabard import dice
from tabard.game.formulas import formula_of
from tabard.game.values import is_number
from tabard.wording import Refusal

if TYPE_CHECKING:
    from tabard.game.record import Record

_MOST_LOOKUPS = 200
_MOST_NESTED = 16

_parse = lru_cache(maxsize=1024)(dice.parse)


class _NoAnswer(Exception):
    pass


def _no_dice(count: int, lowest: int, highest: int) -> list[int]:
    raise _NoAnswer


class Calculator:
    """A player's formula and a system's can lead to each other, so the work on one question is bounded."""

    def __init__(self, record: "Record") -> None:
        self._record = record
        self._depth = 0
        self._lookups = 0

    def number(self, key: str) -> int | None:
        """What a value comes to. None if it is missing, is no whole number, or needs dice."""
        self._lookups = self._lookups + 1 if self._depth else 0
        if self._depth > _MOST_NESTED or self._lookups > _MOST_LOOKUPS:
            return None
        self._depth += 1
        try:
            value = self._record.get(key)
            if formula := formula_of(value):
                return self.evaluate(formula)
            return int(value) if is_number(value) and value == int(value) else None
        finally:
            self._depth -= 1

    def evaluate(self, formula: str) -> int | None:
        try:
            return dice.roll(_parse(formula), self._required, _no_dice).total
        except (_NoAnswer, dice.DiceError, Refusal):
            return None

    def _required(self, key: str) -> int:
        number = self._record.system.in_rolls(self._record, key)
        if number is None and (number := self.number(key)) is None:
            raise _NoAnswer
        return number
