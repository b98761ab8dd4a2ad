"""Working out values that follow from others, with no dice."""

from typing import TYPE_CHECKING

from tabard import dice
from tabard.game.formulas import formula_of, parse_dice, refuse_same_coin
from tabard.game.values import is_number
from tabard.wording import Refusal
from tabard.work import spend

if TYPE_CHECKING:
    from tabard.game.record import Record

_MOST_LOOKUPS = 200
_MOST_NESTED = 32  # A value and its formula are a level each.
MAX_QUESTION_CHARACTERS = 2_000


class _NoAnswer(Exception):
    pass


def _no_dice(count: int, lowest: int, highest: int) -> list[int]:
    raise _NoAnswer


class Calculator:
    """Answers questions about one record's numbers.

    A player's formula and a system's can lead to each other. One question gets a small part of a command's
    work, so that one sheet can't use up a command that reads everyone's.
    """

    def __init__(self, record: "Record") -> None:
        self._record = record
        self._depth = 0
        self._numbers: dict[str, int | None] = {}
        self._characters = 0

    def number(self, key: str) -> int | None:
        """What a value comes to. None if it is missing, is no whole number, or needs dice."""
        if not self._depth:
            self._numbers, self._characters = {}, 0
        if key not in self._numbers and self._depth <= _MOST_NESTED and len(self._numbers) <= _MOST_LOOKUPS:
            self._numbers[key] = None  # What a formula finds if it leads back to itself.
            self._numbers[key] = self._work_out(key)
        return self._numbers.get(key)

    def evaluate(self, formula: str) -> int | None:
        if not self._depth:
            self._numbers, self._characters = {}, 0
        self._characters += len(formula)
        if self._characters > MAX_QUESTION_CHARACTERS:
            return None
        spend(20 + len(formula))
        self._depth += 1
        try:
            return dice.roll(parse_dice(formula), self._required, _no_dice).total
        except (_NoAnswer, dice.DiceError, Refusal):
            return None
        finally:
            self._depth -= 1

    def _work_out(self, key: str) -> int | None:
        self._depth += 1
        try:
            value = self._record.read(key)
            if formula := formula_of(value):
                return self.evaluate(formula)
            return int(value) if is_number(value) and value == int(value) else None
        finally:
            self._depth -= 1

    def _required(self, key: str) -> int:
        refuse_same_coin(self._record, key, self._numbers)
        number = self._record.system.in_rolls(self._record, key)
        if number is None and (number := self.number(key)) is None:
            raise _NoAnswer
        return number
