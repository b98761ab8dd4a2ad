"""A cursor over typed text, which reads every case, width and script's digits alike."""

import re

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_EXPRESSION_CHARS

# One character for one, so that a position in the folded text is a position in what was typed.
_FOLD = str.maketrans(
    {chr(code): chr(code).lower() for code in range(0x21, 0x7F)}
    | {chr(code + 0xFEE0): chr(code).lower() for code in range(0x21, 0x7F)}
    | {digit: str(int(digit)) for digit in filter(str.isdecimal, map(chr, range(0x80, 0x10000)))}
    | dict(zip("\u3000×✕✖÷➗−–➖➕【】", " ***//---+[]", strict=True))
)
_OTHER_SPELLINGS = {"==": "=", "≥": ">=", "≤": "<=", "≠": "!=", "<>": "!=", "x": "*"}


def fold(text: str) -> str:
    """Return text in narrow lower case with ASCII digits, keeping every character's position."""
    return text.lower() if text.isascii() else text.translate(_FOLD)


def standard(operator: str) -> str:
    """Return an operator's standard spelling."""
    return _OTHER_SPELLINGS.get(operator, operator)


class Scanner:
    """A position in typed text, moved by matching patterns against its folded form."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.position = 0

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the position, without moving."""
        return pattern.match(self.folded, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the position, and move past it."""
        if match := pattern.match(self.folded, self.position):
            self.position = match.end()
            if self.position > MAX_EXPRESSION_CHARS:
                raise DiceError("too_long", limit=MAX_EXPRESSION_CHARS)
        return match

    def as_typed(self, match: re.Match[str], group: int | str) -> str:
        """Return a group of a match as it was typed."""
        return self.text[match.start(group) : match.end(group)]

    @property
    def rest(self) -> str:
        """The text after the position."""
        return self.text[self.position :].strip()

    def unexpected(self, position: int | None = None) -> DiceError:
        """Return the error for what stands at a position, by default the present one, and move there."""
        self.position = self.position if position is None else position
        read, rest = self.text[: self.position].strip(), self.rest
        if not rest:
            return DiceError("unfinished", read=read[-40:]) if read else DiceError("empty")
        if not read:
            return DiceError("unreadable", rest=rest[:20])
        return DiceError("unexpected", read=read[-40:], rest=rest[:20])


def ambiguous(typed: str, *choices: str) -> DiceError:
    """Return the error for text with several meanings, which offers a spelling for each."""
    return DiceError("ambiguous", typed=typed.strip(), choices=" | ".join(choices))
