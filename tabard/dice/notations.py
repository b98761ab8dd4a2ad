"""Reading the rolls that are no term of a sum: a game's own notation, and BCDice's `B`, `R` and `U` dice."""

import re
from collections.abc import Iterator

from tabard.dice.dialect import Option, Slot, Steps, Word, form_of, steps_of
from tabard.dice.errors import DiceError
from tabard.dice.parser import ADD, COMPARE, MARKUP, NAME, Parser
from tabard.dice.scanner import standard
from tabard.dice.syntax import (
    Batch,
    Brackets,
    Expression,
    Name,
    Notated,
    Number,
    Piece,
    Signed,
    Size,
    Test,
)

_STARTS = {
    "": re.compile(r"[0-9(]|(?<!\w)[^\W0-9]"),
    "sum": re.compile(r"[0-9(]|(?<!\w)[^\W0-9]|\s*[-+]"),
    "signed": re.compile(r"\s*[-+]"),
}
_NUMBER = re.compile(r"[0-9]+")
_NAME = re.compile(rf"\s*(?!d[0-9])({NAME})(?![\w(])")
_DICE = re.compile(r"d[0-9]")
_SPACE = re.compile(r"\s*")
_IN_A_WORD = re.compile(r"[a-z0-9_]|\.\w")
_GOES_ON = re.compile(rf"[(@#]|\[(?!\s*[^\W0-9])|\s*(?!{MARKUP})[-+*/<>=≥≤≠]")
_SPACED_MARK = re.compile(r"\s+#[0-9]")
_OPEN, _CLOSE, _AT = re.compile(r"\["), re.compile(r"\s*\]"), re.compile("@")
_BRACKET = re.compile(r"\(")
_BATCH_LETTER = re.compile(r"[bru](?=[0-9(])")
_NEXT_BATCH = re.compile(r"\s*\+\s*(?=(?:[0-9]+|\([^\s]*?\))[bru][0-9(])")
_LIMITS = ("too_long", "too_deep")


def read_whole(parser: Parser) -> Expression:
    """Read a whole roll in any notation that the table knows."""
    if not parser.dialect.notations:
        return _ordinary(parser)
    node, end = read_notation(parser)
    # Where `#4` is a part of the notation, a space before it doesn't make it a comment.
    is_cut = node and "#" in node.template and _SPACED_MARK.match(parser.folded, end)
    if node and not (is_cut or _GOES_ON.match(parser.folded, end)):
        parser.position = end
        return node
    try:
        ordinary = _ordinary(parser)
    except DiceError:
        if not node:
            raise
    else:
        # In `CC>=60`, the notation is mistyped. It is no value that is named `CC`.
        if not node:
            return _as_spelled(parser, ordinary)
        if parser.position >= end and not (is_cut or starts_with_name(ordinary)):
            return ordinary
    read, rest = parser.text[:end].strip(), parser.text[end:].strip()
    raise DiceError("bad_notation", read=read[-40:], rest=rest[:20], form=form_of(node.template))


def _as_spelled(parser: Parser, ordinary: Expression) -> Expression:
    """Return an ordinary roll, or the notation that it is once spelled out, as `CP+10d` is `CP+10d6`."""
    if not starts_with_name(ordinary):
        return ordinary
    node, end = read_notation(parser.again(ordinary.spelling))
    return node if node and end == len(ordinary.spelling) else ordinary


def read_notation(parser: Parser) -> tuple[Notated | None, int]:
    """Return the game's own roll that starts the text, and where it ends. The parser is not moved.

    If more of an expression follows every such roll, the longest is returned.
    """
    reader, best, furthest = _Parameters.at(parser), None, 0
    reader.take(_SPACE)
    start = reader.position
    for template, resolve in parser.dialect.notations:
        for pieces, end in reader.readings(steps_of(template), start):
            if end > furthest and not _IN_A_WORD.match(parser.folded, end):
                best, furthest = Notated(pieces, resolve, template), end
                if not _GOES_ON.match(parser.folded, end):
                    return best, end
    return best, furthest


def starts_with_name(node: Expression) -> bool:
    """Whether an expression's spelling starts with a value's name."""
    return node.has_names and node.spelling.startswith(node.outline.names[0])


def _ordinary(parser: Parser) -> Expression:
    node = parser.whole()
    if not isinstance(node, (Number, Brackets)) or not parser.peek(_BATCH_LETTER):
        return node
    reader = _Parameters.at(parser)
    batch = reader.batch(node.value if isinstance(node, Number) else node)
    parser.position = reader.position
    return batch


class _Parameters(Parser):
    """Reads arithmetic in which letters and square brackets after a number belong to the notation."""

    is_in_brackets = False
    d66_order = re.compile(r"[nas]|d(?![a-ce-z0-9_])")  # The notation's letters may follow: `d66nDM`.

    @classmethod
    def at(cls, parser: Parser) -> "_Parameters":
        reader = cls(parser.text, parser.default_sides, parser.formulas, parser.dialect)
        reader.position = parser.position
        return reader

    def signed(self) -> Expression:
        if self.is_in_brackets:
            return super().signed()
        name = self.take(_NAME)
        return Name(self.as_typed(name, 1)) if name else self.term()

    def dice(self, count: Size | None) -> Expression | None:
        return super().dice(count) if self.is_in_brackets or self.peek(_DICE) else None

    def members(self, bracket: str, several: bool = True) -> tuple[Expression, ...]:
        was_in_brackets, self.is_in_brackets = self.is_in_brackets, True
        try:
            return super().members(bracket, several)
        finally:
            self.is_in_brackets = was_in_brackets

    def size(self) -> Size:
        if number := self.take(_NUMBER):
            return int(number[0])
        if not self.take(_BRACKET):
            raise self.unexpected()
        return Brackets(self.members("(", several=False)[0])

    def bonus(self) -> Expression:
        """Read terms that are added to something, so that `-3/2` takes away half of 3."""
        sign = self.take(ADD)
        assert sign
        return self.chain(ADD, self.product, Signed(self.product(), sign[1]))

    def readings(self, steps: Steps, position: int) -> Iterator[tuple[tuple[Piece, ...], int]]:
        """Yield each way to read the steps from a position, with its end. The fullest comes first."""
        if not steps:
            yield (), position
            return
        step, rest = steps[0], steps[1:]
        if isinstance(step, Option):
            yield from self.readings(step.steps + rest, position)
            yield from self.readings(rest, position)
            return
        for piece, end in self.word(step, position) if isinstance(step, Word) else self.slot(step, position):
            for pieces, last in self.readings(rest, end):
                # `10DX7@8` gives the critical value twice.
                if not piece.name or all(each.name != piece.name for each in pieces):
                    yield (piece, *pieces), last

    def word(self, word: Word, position: int) -> list[tuple[Piece, int]]:
        matches = ((text, pattern.match(self.folded, position)) for text, pattern in word.spellings.items())
        return [(Piece(word.name, text), match.end()) for text, match in matches if match]

    def slot(self, slot: Slot, position: int) -> list[tuple[Piece, int]]:
        self.position, self.depth = position, 0
        if not self.peek(_STARTS[slot.kind]):
            return []
        try:
            if slot.kind:
                value = self.bonus() if slot.kind == "signed" else self.sum()
            elif self.peek(_NAME):
                value = self.signed()
            else:
                value = Number(size) if isinstance(size := self.size(), int) else size
        except DiceError as error:
            if error.code in _LIMITS:
                raise
            return []
        return [(Piece(slot.name, value), self.position)]

    def batch(self, count: Size) -> Batch:
        """Read `B`, `R` or `U` dice from their first letter on."""
        letter = self.folded[self.position]
        dice = [(count, self.batch_sides(letter))]
        while self.take(_NEXT_BATCH):
            dice.append((self.size(), self.batch_sides(letter)))
        again = None
        if letter != "b" and self.take(_OPEN):
            again = self.threshold(letter)
            if not self.take(_CLOSE):
                raise self.unexpected()
        bonus = self.bonus() if letter == "u" and self.peek(ADD) else None
        operator = self.take(COMPARE)
        test = Test(standard(operator[1]), self.sum()) if operator else None
        if letter != "b" and not again and self.take(_AT):
            again = self.threshold(letter)
        if again and not again.comparison:
            again = again._replace(comparison=test.comparison if test and letter == "r" else ">=")
        batch = Batch(letter, tuple(dice), again or (test if letter == "r" else None), bonus, test)
        if letter == "r" and not test:
            raise DiceError("needs_target", dice=str(batch))
        if letter == "u" and not again:
            raise DiceError("needs_threshold", dice=f"{count}u{dice[0][1]}", sides=str(dice[0][1]))
        return batch

    def batch_sides(self, letter: str) -> Size:
        if not self.folded.startswith(letter, self.position):
            raise self.unexpected()
        self.position += 1
        return self.size()

    def threshold(self, letter: str) -> Test:
        operator = self.take(COMPARE) if letter == "r" else None
        return Test(standard(operator[1]) if operator else "", self.sum())
