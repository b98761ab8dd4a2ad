"""Reading typed text: one expression, one with a reason, or a line with repeats and several rolls."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, NoReturn, TypeVar

from tabard.dice.dialect import PLAIN, Dialect
from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_EXPRESSION_CHARS, MAX_PARTS, MAX_ROLLS
from tabard.dice.notations import read_notation, read_whole
from tabard.dice.parser import DICE, MARKUP, Formulas, Parser, formula_name, no_formulas
from tabard.dice.reasons import option_in, outside_notes, read_reason, split_note, stray_part, unmarked
from tabard.dice.repairs import repairs
from tabard.dice.scanner import ambiguous, fold
from tabard.dice.suffixes import ADVANTAGE
from tabard.dice.syntax import Chain, Dice, Expression, Name, Number, Signed

T = TypeVar("T")

_CLEARLY_DICE = re.compile(rf"\s*(?:[0-9]+\s*#|(?:[0-9]+\s+)?(?:[a-z]+\()?[-+({{]*(?:{DICE}))")
_WORD = re.compile(r"\s*(\w+(?:\.\w+)*)")

_NO_EXPRESSION = re.compile(
    rf"""\s*+(?:
        $ | [#!] | {MARKUP} | (?:{ADVANTAGE})(?:\s|$)
      | [^\x00-\x7f][^\s!-/:-@\[-^`{{-~]*+ (?:\s*$|\s+(?![-+*/<>=≥≤\[]|x\s*[0-9])\S|[,?:]|!(?!=)|\.(?!\w))
    )""",
    re.VERBOSE,
)
_DICE_IN_TEXT = re.compile(r"(?<![a-z0-9])([0-9]*d[0-9]+[-+*/0-9a-z]*)")
_SIGNED_DIE = re.compile(r"\s*([-+])d([0-9]{1,7}|%)(?![0-9])")
_EDGES = {"20": ("1d20 adv", "1d20 dis"), "%": ("1d100b", "1d100p")}
_MAX_REMEMBERED_CHARS = 60
_REPEAT = re.compile(rf"\s*([0-9]{{1,20}})(?:#|\s+#(?=\s*(?:{DICE}))|(?P<space>\s+)(?![-+\s]))")
_BCDICE_REPEAT = re.compile(r"\s*(?:x|rep|repeat)([0-9]{1,20})\s+(?![-+\s])")
_PRIVATE = re.compile(rf"\s*p\s+(?=[({{]*(?:{DICE}))")
_SECRET = re.compile(r"\s*s(?=\S)")
_BCDICE_DICE = re.compile(r"[0-9]*d[0-9]|[0-9]+(?:d(?:k|d[hl]|max|min|(?![a-z_]))|[bru][0-9(])|\(")
_SUM_WITH_DICE = re.compile(r"[0-9][-+*/0-9]*+d[0-9]")  # Elsewhere, `s1+1d6` adds to a value.
_COUNT = re.compile(r"\s*[0-9]+\s*#\s*")
_BATCH_BEFORE_AT = re.compile(r"[0-9)][ru][0-9(]\S*$")
_BEFORE_A_ROLL = re.compile(r"[\s;=#]+|(?<![a-z_])s")  # A gap, or the `S` of a secret roll.
_MAX_BEFORE_AT = 100
_MAX_STARTS = 12
_MAX_NAME_CHARS = 64
_MAX_REPAIRED_CHARS = 80


class RollLine(NamedTuple):
    """One part of a line: what to roll, how many times, and why."""

    expression: Expression
    times: int
    reason: str

    @property
    def is_secret(self) -> bool:
        """Whether it was written with BCDice's leading `S`, which asks for a hidden roll."""
        return isinstance(self, _SecretLine)


class _SecretLine(RollLine):
    """A kind of its own, because programs unpack a line as three values."""


@lru_cache(maxsize=1024)
def _parse_plain(text: str, default_sides: int, dialect: Dialect) -> Expression:
    return _with_repairs(_alone, Parser(text, default_sides, no_formulas, dialect))


def parse(
    text: str, default_sides: int = 20, formulas: Formulas = no_formulas, dialect: Dialect = PLAIN
) -> Expression:
    """Return the expression in text that holds one and nothing else.

    Args:
        text: Dice as they are typed, such as `4d6kh3+str`.
        default_sides: The sides of a die that is written without any.
        formulas: Returns the formula that a name stands for, or None. `adv` looks for its d20 there too.
        dialect: The game's way of reading dice.

    Raises:
        DiceError: If the text can't be read.
    """
    if formulas is no_formulas and len(text) <= MAX_EXPRESSION_CHARS:
        return _parse_plain(text, default_sides, dialect)
    return _with_repairs(_alone, Parser(text, default_sides, formulas, dialect))


def split(
    text: str, default_sides: int = 20, formulas: Formulas = no_formulas, dialect: Dialect = PLAIN
) -> tuple[Expression, str]:
    """Return the expression that starts some text, and the reason that follows it.

    With no expression, it is one default die. It takes and raises what `parse` does.

    Example:
        `split("1d20+5 to hit")` gives the expression `1d20+5` and `"to hit"`.
    """
    known = _split_if_plain(text, default_sides, dialect) if len(text) <= _MAX_REMEMBERED_CHARS else None
    return known or _with_repairs(_with_reason, Parser(text, default_sides, formulas, dialect))


class _NeedsFormulas(Exception):
    pass


@lru_cache(maxsize=1024)
def _split_if_plain(text: str, default_sides: int, dialect: Dialect) -> tuple[Expression, str] | None:
    """Split and cache a roll that names no formula. Return None if its meaning depends on who typed it."""

    def formulas(name: str) -> NoReturn:
        raise _NeedsFormulas

    try:
        return _with_repairs(_with_reason, Parser(text, default_sides, formulas, dialect))
    except _NeedsFormulas:
        return None


def split_line(
    text: str, default_sides: int = 20, formulas: Formulas = no_formulas, dialect: Dialect = PLAIN
) -> list[RollLine]:
    """Return the rolls in a line such as `3#1d20+5 to hit; 2d6+3`. It takes and raises what `parse` does."""
    orders: list[RollLine] = []
    for part in _parts(text, formulas, dialect):
        times = 1
        repeat = _BCDICE_REPEAT.match(fold(part)) if dialect.is_bcdice else None
        if repeat and _is_a_roll(rest := part[repeat.end() :], formulas, dialect):
            times, part = int(repeat[1]), rest
        elif repeat := _REPEAT.match(fold(part)):
            rest = part[repeat.end() :]
            if repeat["space"] and re.match(r"d[0-9%]+", fold(rest)):
                count, dice = repeat[1], rest.split()[0][:20]
                raise ambiguous(f"{count} {dice}", f"{count}{dice}", f"{count}#{dice}")
            # In `3 SG`, the 3 is as likely to be the notation's own count.
            if not repeat["space"] or _is_a_roll(rest, formulas, dialect if rest[:1].isdecimal() else PLAIN):
                times, part = int(repeat[1]), rest
        if not 1 <= times <= MAX_ROLLS - sum(order.times for order in orders):
            raise DiceError("bad_repeat", limit=MAX_ROLLS)
        secret = _after_secret_mark(part, formulas, dialect)
        expression, reason = split(secret or part, default_sides, formulas, dialect)
        if isinstance(expression, Number) and reason and unmarked(part) == part:
            raise DiceError("no_die", number=expression.value, reason=reason[:20])
        orders.append((_SecretLine if secret else RollLine)(expression, times, reason))
    return orders


def notation_in(line: str, dialect: Dialect) -> str | None:
    """Return the first roll of a line that is in one of a dialect's own notations, as typed, or None."""
    for part in re.split("[;；]", line, maxsplit=MAX_PARTS)[:MAX_PARTS] if dialect.notations else ():
        repeat = _COUNT.match(fold(part))
        text = part[repeat.end() if repeat else 0 :].strip()
        if end := _notation_end(text, dialect):
            return text[:end]
        if _SECRET.match(fold(text)) and (end := _notation_end(text[1:], dialect)):
            return text[1 : 1 + end]
    return None


def is_in_roll(text: str, position: int, start: int, dialect: Dialect) -> bool:
    """Whether the `@` at a position is a part of a roll, as in `10DX@8`. No roll begins before `start`."""
    start = max(start, position - _MAX_BEFORE_AT)
    before = fold(text[start:position])
    if not before or before[-1].isspace():
        return False
    if _BATCH_BEFORE_AT.search(before) and not text[position + 1 : position + 2].isalpha():
        return True
    starts = [start, *(start + gap.end() for gap in _BEFORE_A_ROLL.finditer(before))][-_MAX_STARTS:]
    rolls = (text[at : at + MAX_EXPRESSION_CHARS] for at in starts)
    return any(at + _notation_end(roll, dialect) > position for at, roll in zip(starts, rolls, strict=True))


def _notation_end(text: str, dialect: Dialect) -> int:
    """Return where the game's own roll that starts a text ends, or 0 if there is none."""
    if dialect.notations:
        with suppress(DiceError):
            return read_notation(Parser(text[: 2 * MAX_EXPRESSION_CHARS], 20, no_formulas, dialect))[1]
    return 0


def _after_secret_mark(text: str, formulas: Formulas, dialect: Dialect) -> str | None:
    """Return the roll after BCDice's leading `S`, or None. A name or a notation keeps its own `S`."""
    if not (mark := _SECRET.match(fold(text))):
        return None
    rest = text[mark.end() :]
    is_dice = _BCDICE_DICE.match(fold(rest)) or (dialect.is_bcdice and _SUM_WITH_DICE.match(fold(rest)))
    if not is_dice and not _notation_end(rest, dialect):
        return None
    return None if _notation_end(text, dialect) or _starts_with_formula(text, formulas) else rest


def _parts(text: str, formulas: Formulas, dialect: Dialect) -> Iterator[str]:
    """Cut a line at its semicolons, except for those in a label or in the middle of a reason."""
    start = 0
    cuts = [cut.start() for cut in re.finditer(r"\[[^\[\]]*\]|;", fold(text)) if cut[0] == ";"]
    if len(cuts) >= MAX_PARTS:
        raise DiceError("too_many_parts", limit=MAX_PARTS)
    for cut in cuts:
        part, rest = text[start:cut], text[cut + 1 : cut + MAX_EXPRESSION_CHARS]
        if _is_a_roll(rest, formulas, dialect) or _is_expression(part, dialect):
            yield part
            start = cut + 1
    if start == 0 or text[start:].strip():
        yield text[start:]


def _is_a_roll(text: str, formulas: Formulas, dialect: Dialect) -> bool:
    if _CLEARLY_DICE.match(fold(text)) or _starts_with_formula(text, formulas):
        return True
    return bool(_notation_end(text, dialect) or _after_secret_mark(text, formulas, dialect))


def _starts_with_formula(text: str, formulas: Formulas) -> bool:
    word = _WORD.match(text)
    return word is not None and formula_name(word[1], formulas) is not None


def _is_expression(text: str, dialect: Dialect) -> bool:
    try:
        _alone(Parser(re.sub(r"^\s*\d+[#＃]", "", text), 20, no_formulas, dialect))
    except DiceError:
        return False
    return True


def _alone(parser: Parser) -> Expression:
    expression = read_whole(parser)
    if parser.rest:
        raise parser.unexpected()
    return expression


def _with_reason(parser: Parser) -> tuple[Expression, str]:
    roll, note = split_note(parser.text) if parser.dialect.is_bcdice else ("", "")
    if note:
        expression, reason = _with_reason(parser.again(roll)) if roll else (Dice(1, parser.default_sides), "")
        if part := stray_part(rest := outside_notes(note)) or option_in(rest, parser.dialect.options):
            raise DiceError("part_in_reason", part=part[:40], read=str(expression)[:40])
        return expression, f"{reason} {note}".strip()
    _refuse_dice_maidens_prefixes(parser)
    if parser.peek(_NO_EXPRESSION) and not _starts_with_formula(parser.text, parser.formulas):
        return _default_die(parser)
    if parser.rest and fold(parser.rest[0]) in "+-" and _adds_to_the_die(parser):
        parser = parser.again(f"1d{parser.default_sides}{parser.rest}")
    try:
        expression = read_whole(parser)
        if isinstance(expression, Number) and _formula_at_start(parser):
            count, rest = expression, parser.rest[:20]
            raise ambiguous(f"{count}{rest}", f"{count}#{rest}", f"{count}*{rest}")
        return read_reason(parser, expression)
    except DiceError as error:
        if error.code == "unexpected":
            # Here, unlike in `parse`, a `#` would make a reason of it.
            raise DiceError("not_a_reason", **error.details) from None
        raise


def _refuse_dice_maidens_prefixes(parser: Parser) -> None:
    """Refuse `+d20` and `p 2d6`, which to Dice Maiden's players mean advantage and a private roll."""
    if signed := parser.peek(_SIGNED_DIE):
        sign, sides = signed.groups()
        better, worse = _EDGES.get(sides) or (f"2d{sides}kh1", f"2d{sides}kl1")
        raise ambiguous(signed[0], better if sign == "+" else worse, f"{sign}1d{sides}")
    if private := parser.peek(_PRIVATE):
        raise DiceError("not_private", dice=parser.text[private.end() :][:40])


def _default_die(parser: Parser) -> tuple[Expression, str]:
    """Return the default die with all the text as its reason, unless the text names something to roll."""
    text = parser.rest
    if name := _formula_at_start(parser):
        raise DiceError("macro_in_reason", name=name, likely=f"{name} {text[len(name) :]}")
    if not fold(text).startswith(("#", "!")) and (dice := _DICE_IN_TEXT.search(fold(text))):
        raise DiceError("dice_in_reason", dice=dice[1][:40])
    return read_reason(parser, Dice(1, parser.default_sides))


def _formula_at_start(parser: Parser) -> str | None:
    """Return the longest formula name that the rest begins with. Chinese puts no space after one."""
    word = _WORD.match(parser.rest[:_MAX_NAME_CHARS])
    if not word or word[1].isascii():
        return None
    return next(filter(parser.formulas, (word[1][:end] for end in range(len(word[1]), 0, -1))), None)


def _adds_to_the_die(parser: Parser) -> bool:
    return not _notation_end(parser.text, parser.dialect) and _is_bonus(parser.again().sum(), parser.formulas)


def _is_bonus(node: Expression, formulas: Formulas) -> bool:
    """Whether an expression only adds and subtracts numbers, as `+5` and `-1+str` do."""
    match node:
        case Signed() | Chain(operators=("+" | "-", *_)):
            return all(_is_bonus(child, formulas) for child in node.children)
        case Name(name):
            return not formulas(name)
    return isinstance(node, Number)


def _with_repairs(read: Callable[[Parser], T], parser: Parser) -> T:
    """Read, and on a slip add the nearest text that does read to the error."""
    try:
        return read(parser)
    except DiceError as error:
        guesses = [str(error.details.pop("likely"))] if "likely" in error.details else []
        if error.code in ("unexpected", "not_a_reason", "unfinished", "unreadable"):
            guesses += repairs(parser.text[: parser.position].strip(), parser.rest)
        for guess in guesses if len(parser.text) <= _MAX_REPAIRED_CHARS else ():
            with suppress(DiceError):
                read(parser.again(guess))
                error.details["likely"] = guess
                break
        raise
