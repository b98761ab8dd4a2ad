"""Text → syntax tree, by recursive descent.

    sum     = product (("+" | "-") product)*
    product = signed (("*" | "/" | "//") signed)*
    signed  = ("+" | "-") signed | dice | number | name | "(" sum ")"
    dice    = [number] "d" [number | "%"] modifier*

Whatever is not understood is an error. It is never taken for a comment and left unrolled.
"""

import re

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_DEPTH, MAX_LENGTH
from tabard.dice.syntax import Brackets, Dice, Expression, Modifier, Name, Number, Operation, Select, Signed

# One character for one, so that a position in the folded text is a position in what was typed.
_FOLD = str.maketrans(
    {chr(code): chr(code).lower() for code in range(0x21, 0x7F)}
    | {chr(code + 0xFEE0): chr(code).lower() for code in range(0x21, 0x7F)}
    | {"\u3000": " ", "×": "*", "÷": "/", "−": "-"}
)

_ADD = re.compile(r"\s*([-+])")
_MULTIPLY = re.compile(r"\s*(//|[*/]|x(?=\s*[0-9(]))")
_OPEN = re.compile(r"\s*\(")
_CLOSE = re.compile(r"\s*\)")
_DICE = re.compile(r"\s*([0-9]*)d(?:([0-9]+|%)|(?![a-z_]))")
_SELECT = re.compile(r"\s*(kh|kl|dh|dl|k|q)([0-9]+|(?![a-z]))|(d)([0-9]+)")
_NUMBER = re.compile(r"\s*([0-9]+)")
_NAME = re.compile(r"\s*([^\W0-9]\w*(?:\.\w+)*)")
_SELECTIONS = {
    "k": (True, True),
    "kh": (True, True),
    "kl": (True, False),
    "q": (True, False),
    "dh": (False, True),
    "dl": (False, False),
    "d": (False, False),
}

# Text after an expression that is more likely a part of it than a reason for it.
_MORE_DICE = re.compile(
    r"[!-~]|\s*(?:优势|劣势|[<>=^%;)]|![<>=!0-9]|!\s*$|[0-9]*d[0-9]|[a-z]{1,2}[<>=]*[0-9]|(?:adv|dis)\b)"
)
_REASON_MARK = re.compile(r"\s+[#!]|[,:](?!\s*[0-9d])")
_BARE_REASON = re.compile(r"\s*[^\x00-\x7f]+(?:\s*$|\s+[^-+*/\s]|[,.?!:])")


def parse(text: str, default_sides: int = 20) -> Expression:
    """Read text that is one expression and nothing else."""
    parser = _Parser(text, default_sides)
    expression = parser.sum()
    if text[parser.position :].strip():
        raise parser.unexpected()
    return expression


def split(text: str, default_sides: int = 20) -> tuple[Expression, str]:
    """Read an expression and the reason that follows it. With no expression, it is one default die."""
    parser = _Parser(text, default_sides)
    if not text.strip() or _BARE_REASON.match(parser.folded):
        return Dice(1, default_sides), text.strip()
    expression = parser.sum()
    if not parser.take(_REASON_MARK) and _MORE_DICE.match(parser.folded, parser.position):
        raise parser.unexpected()
    return expression, text[parser.position :].strip()


def starts_with_dice(text: str) -> bool:
    """True for `d100` and `d+5`, false for `dice`."""
    return _DICE.match(text[:MAX_LENGTH].translate(_FOLD)) is not None


class _Parser:
    def __init__(self, text: str, default_sides: int) -> None:
        self.text = text
        self.folded = text.translate(_FOLD)
        self.default_sides = default_sides
        self.position = 0
        self.depth = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.folded, self.position)
        if match:
            self.position = match.end()
            if self.position > MAX_LENGTH:
                raise DiceError("too_long", limit=MAX_LENGTH)
        return match

    def unexpected(self) -> DiceError:
        read, rest = self.text[: self.position].strip(), self.text[self.position :].strip()
        if not rest:
            return DiceError("unfinished", read=read[-40:]) if read else DiceError("empty")
        if not read:
            return DiceError("unreadable", rest=rest[:20])
        return DiceError("unexpected", read=read[-40:], rest=rest[:20])

    def sum(self) -> Expression:
        node = self.product()
        while operator := self.take(_ADD):
            node = Operation(node, operator[1], self.product())
        return node

    def product(self) -> Expression:
        node = self.signed()
        while operator := self.take(_MULTIPLY):
            node = Operation(node, operator[1].replace("x", "*"), self.signed())
        return node

    def signed(self) -> Expression:
        if match := self.take(_DICE):
            return self.dice(match[1], match[2])
        if match := self.take(_NUMBER):
            return Number(int(match[1]))
        if match := self.take(_NAME):
            return Name(self.text[match.start(1) : match.end(1)])
        self.depth += 1
        node = self.nested()
        self.depth -= 1
        return node

    def nested(self) -> Expression:
        sign = self.take(_ADD)
        if not sign and not self.take(_OPEN):
            raise self.unexpected()
        if self.depth > MAX_DEPTH:
            raise DiceError("too_deep", limit=MAX_DEPTH)
        if sign:
            return Signed(sign[1], self.signed())
        inner = self.sum()
        if not self.take(_CLOSE):
            raise self.unexpected()
        return Brackets(inner)

    def dice(self, count: str, sides: str | None) -> Dice:
        modifiers: list[Modifier] = []
        while match := self.take(_SELECT):
            keep, highest = _SELECTIONS[match[1] or match[3]]
            modifiers.append(Select(keep, highest, int(match[2] or match[4] or 1)))
        faces = self.default_sides if sides is None else 100 if sides == "%" else int(sides)
        return Dice(int(count or 1), faces, tuple(modifiers))
