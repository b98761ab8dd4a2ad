"""Formulas: dice that are stored under a name, and rolled with the present values at each use."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from tabard import dice
from tabard.dice.dialect import PLAIN
from tabard.dice.limits import MAX_EXPRESSION_CHARS
from tabard.dice.syntax import Name
from tabard.game.records.values import Json, Maybe, is_number
from tabard.wording import Refusal
from tabard.work import spend, spend_once


def formula_of(value: Maybe) -> str | None:
    """Return the text of a stored formula, or None for any other value."""
    text = value.get("formula") if isinstance(value, dict) and len(value) == 1 else None
    return text if isinstance(text, str) else None


def as_formula(text: str) -> Json:
    """Return the value that a formula is stored as."""
    return {"formula": text}


def parse_dice(text: str, die: int = 20, dialect: dice.Dialect = PLAIN) -> dice.Expression:
    """Return what `dice.parse` does, and count it as work. Use it where a command may parse many texts."""
    steps = 10 + 4 * min(len(text), MAX_EXPRESSION_CHARS)
    spend_once(text, steps)
    try:
        return dice.parse(text, die, dialect=dialect)
    except dice.DiceError:
        spend(5 * steps)  # A failure is not cached, and repairs were tried.
        raise


def reads_as_name(key: str, dialect: dice.Dialect = PLAIN) -> bool:
    """Whether a roll takes the key for a name, and not for dice or several words."""
    with suppress(dice.DiceError):
        return parse_dice(key, dialect=dialect) == Name(key)
    return False


_MAX_LOOKUPS = 200
_MAX_DEPTH = 32  # A value and its formula are a level each.
_MAX_FORMULA_CHARS = 2_000


class _NoAnswer(Exception):
    """A formula needs dice, or a value that is no whole number."""


def _no_dice(count: int, lowest: int, highest: int) -> list[int]:
    raise _NoAnswer


class Calculator:
    """Works out one record's numbers. A record has it as `record.calculator`.

    A player's formula and a system's can lead to each other. Each number gets a small part of a command's
    work, so that one sheet can't use up a command that reads everyone's.

    Args:
        read: The record's `read`.
        in_rolls: The record's `in_rolls`.
    """

    def __init__(
        self, read: Callable[[str], Maybe], in_rolls: Callable[[str, Iterable[str]], int | None]
    ) -> None:
        self._read = read
        self._in_rolls = in_rolls
        self._depth = 0
        self._numbers: dict[str, int | None] = {}
        self._characters = 0

    def number(self, key: str) -> int | None:
        """Return what a key's value comes to. None if it is missing, is no whole number, or needs dice."""
        if not self._depth:
            self._numbers, self._characters = {}, 0
        is_new = key and key not in self._numbers  # A system gives an empty key for a value that it lacks.
        if is_new and self._depth <= _MAX_DEPTH and len(self._numbers) <= _MAX_LOOKUPS:
            self._numbers[key] = None  # What a formula finds if it leads back to itself.
            self._numbers[key] = self._work_out(key)
        return self._numbers.get(key)

    def evaluate(self, formula: str) -> int | None:
        """Return what a formula such as `(con+siz)/10` comes to, or None where `number` would be None."""
        if not self._depth:
            self._numbers, self._characters = {}, 0
        self._characters += len(formula)
        if self._characters > _MAX_FORMULA_CHARS:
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
            value = self._read(key)
            if formula := formula_of(value):
                return self.evaluate(formula)
            return int(value) if is_number(value) and value == int(value) else None
        finally:
            self._depth -= 1

    def _required(self, key: str) -> int:
        number = self._in_rolls(key, self._numbers)
        if number is None and (number := self.number(key)) is None:
            raise _NoAnswer
        return number
