"""Typed text → expressions: one alone, one with a reason, or a line with repeats and several rolls."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from tabard.dice.errors import DiceError
from tabard.dice.limits import MAX_LENGTH, MAX_PARTS, MAX_ROLLS
from tabard.dice.parser import BONUS, UNCOUNTED_DICE, Formulas, Parser, formula_name, no_formulas
from tabard.dice.repairs import INLINE_ROLL, repairs
from tabard.dice.scanner import ambiguous, fold
from tabard.dice.suffixes import ADVANTAGE
from tabard.dice.syntax import Dice, Expression

T = TypeVar("T")

_DICE = r"[0-9]*d[0-9%]|[0-9]+(?:d(?![a-z])|d?f(?![a-z])|[ac][0-9])"
_STARTS_WITH_DICE = re.compile(rf"\s*(?:{UNCOUNTED_DICE}|{_DICE}|{BONUS.pattern})")
_CLEARLY_DICE = re.compile(rf"\s*(?:[0-9]+\s*#|(?:[0-9]+\s+)?(?:[a-z]+\()?[-+({{]*(?:{_DICE}))")
_WORD = re.compile(r"\s*(\w+(?:\.\w+)*)")

# Text after an expression that is more likely a part of it than a reason for it.
_MORE_DICE = re.compile(
    rf"""
      [!-~²³]
    | \s*+(?:
        [<>=≥≤≠^%;)\[\]}}!] | [?&|$@]\s*[0-9(] | \$t | {ADVANTAGE} | [({{]*(?:{_DICE})
      | (?:[a-z]{{1,2}}|min|max|k[hlk]+)(?:[0-9]|[<>=]) | (?:r[ora]?|m[ia]|cs|[dft])\s+[<>=0-9]
      | (?:k[hlk]*|[dp][hl]|r[or]?|cs|[ls]p)\s*$
      | (?:[^\w\s\x00-\x7f]|[加减乘除])\s*(?:[0-9]+\s*$|{_DICE})
    )""",
    re.VERBOSE,
)
# In `4d6 kh 3` and `1d 20`, the number has strayed from letters that can do without one.
_STRAY_NUMBER = re.compile(r"(?<![a-z_])(?:k[hl]?|[dp][hl]|i?e|[bdpq])(\s+)[0-9]+(?![0-9]|[^\x00-\x7f])")
_COMMENT_MARK = re.compile(r"(?:^|\s)\s*+(?:#|!(?![<>=!0-9]|p\b|\s*$))")
_PAUSE = re.compile(r"[,:](?!\s*(?:[0-9]|d[0-9%]))")
_NO_EXPRESSION = re.compile(
    rf"""\s*+(?:
        $ | [#!] | (?:{ADVANTAGE})(?:\s|$)
      | [^\x00-\x7f][^\s!-/:-@\[-^`{{-~]*+ (?:\s*$|\s+(?![-+*/<>=≥≤\[]|x\s*[0-9])\S|[,?:]|!(?!=)|\.(?!\w))
    )""",
    re.VERBOSE,
)
_LOOSE_ADVANTAGE = re.compile(
    r"(?<!\S)(?:with )?(adv|dis|(?:^|(?<=with ))(?:dis)?advantage|[优劣優][势勢])(?!\S)"
)
_DICE_IN_TEXT = re.compile(r"(?<![a-z0-9])([0-9]*d[0-9]+[-+*/0-9a-z]*)")
_SIGNED_D20 = re.compile(r"\s*([-+])d20(?![0-9])")
_REPEAT = re.compile(rf"\s*([0-9]{{1,20}})(?:#|\s+#(?=\s*(?:{_DICE}))|(?P<space>\s+)(?![-+\s]))")
_LONGEST_REPAIRED = 80


class Order(NamedTuple):
    """One part of a line: what to roll, how many times, and why."""

    expression: Expression
    times: int
    reason: str


@lru_cache(maxsize=1024)
def _parse_plain(text: str, default_sides: int) -> Expression:
    return _with_repairs(_alone, Parser(text, default_sides, no_formulas))


def parse(text: str, default_sides: int = 20, formulas: Formulas = no_formulas) -> Expression:
    """Read text that is one expression and nothing else. `adv` looks for its d20 in `formulas` too."""
    if formulas is no_formulas and len(text) <= MAX_LENGTH:
        return _parse_plain(text, default_sides)
    return _with_repairs(_alone, Parser(text, default_sides, formulas))


def split(text: str, default_sides: int = 20, formulas: Formulas = no_formulas) -> tuple[Expression, str]:
    """Read an expression and the reason that follows it. With no expression, it is one default die."""
    return _with_repairs(_with_reason, Parser(text, default_sides, formulas))


def split_line(text: str, default_sides: int = 20, formulas: Formulas = no_formulas) -> list[Order]:
    """Read all that may follow `/roll`, such as `3#1d20+5 to hit; 2d6+3`."""
    orders: list[Order] = []
    for part in _parts(text, formulas):
        times = 1
        if repeat := _REPEAT.match(fold(part)):
            rest = part[repeat.end() :]
            if repeat["space"] and re.match(r"d[0-9%]+", fold(rest)):
                count, dice = repeat[1], rest.split()[0][:20]
                raise ambiguous(f"{count} {dice}", f"{count}{dice}", f"{count}#{dice}")
            if not repeat["space"] or _is_a_roll(rest, formulas):
                times, part = int(repeat[1]), rest
        if not 1 <= times <= MAX_ROLLS - sum(order.times for order in orders):
            raise DiceError("bad_repeat", limit=MAX_ROLLS)
        expression, reason = split(part, default_sides, formulas)
        orders.append(Order(expression, times, reason))
    return orders


def starts_with_dice(text: str) -> bool:
    """True for `d100`, `d+5` and `b2`, false for `dice`."""
    return _STARTS_WITH_DICE.match(fold(text[:MAX_LENGTH])) is not None


def _parts(text: str, formulas: Formulas) -> Iterator[str]:
    """A line cut at its semicolons, but for those in a label, or in the middle of a reason."""
    start = 0
    cuts = [cut.start() for cut in re.finditer(r"\[[^\[\]]*\]|;", fold(text)) if cut[0] == ";"]
    if len(cuts) >= MAX_PARTS:
        raise DiceError("too_many_parts", limit=MAX_PARTS)
    for cut in cuts:
        part, rest = text[start:cut], text[cut + 1 : cut + MAX_LENGTH]
        if _is_a_roll(rest, formulas) or _is_expression(part):
            yield part
            start = cut + 1
    if start == 0 or text[start:].strip():
        yield text[start:]


def _is_a_roll(text: str, formulas: Formulas) -> bool:
    return bool(_CLEARLY_DICE.match(fold(text))) or _starts_with_formula(text, formulas)


def _starts_with_formula(text: str, formulas: Formulas) -> bool:
    word = _WORD.match(text)
    return word is not None and formula_name(word[1], formulas) is not None


def _is_expression(text: str) -> bool:
    try:
        _alone(Parser(re.sub(r"^\s*\d+[#＃]", "", text), 20, no_formulas))
    except DiceError:
        return False
    return True


def _alone(parser: Parser) -> Expression:
    expression = parser.whole()
    if parser.rest:
        raise parser.unexpected()
    return expression


def _with_reason(parser: Parser) -> tuple[Expression, str]:
    expression: Expression
    if signed := parser.peek(_SIGNED_D20):
        # To Dice Maiden's players, the sign is advantage or disadvantage.
        raise ambiguous(signed[0], "1d20 adv" if signed[1] == "+" else "1d20 dis", f"{signed[1]}1d20")
    is_default = parser.peek(_NO_EXPRESSION) and not _starts_with_formula(parser.text, parser.formulas)
    expression = Dice(1, parser.default_sides) if is_default else parser.whole()
    if parser.take(_COMMENT_MARK):
        return expression, parser.rest
    if not is_default and not parser.take(_PAUSE) and _goes_on(parser):
        raise parser.unexpected()
    reason = parser.rest
    if dice := INLINE_ROLL.search(reason) or (is_default and _DICE_IN_TEXT.search(fold(reason))):
        raise DiceError("dice_in_reason", dice=dice[1][:40])
    if word := _LOOSE_ADVANTAGE.search(fold(reason)):
        reason = f"{reason[: word.start()].rstrip()} {reason[word.end() :].lstrip()}".strip()
        expression = parser.advantaged(expression, word[1])
    return expression, reason


def _goes_on(parser: Parser) -> bool:
    stray = _STRAY_NUMBER.search(parser.folded, max(parser.position - 2, 0), parser.position + MAX_LENGTH)
    return bool(parser.peek(_MORE_DICE) or (stray and stray.start(1) == parser.position))


def _with_repairs(read: Callable[[Parser], T], parser: Parser) -> T:
    """Read, and on a slip add the nearest text that does read to the error."""
    try:
        return read(parser)
    except DiceError as error:
        if error.code in ("unexpected", "unfinished", "unreadable") and len(parser.text) <= _LONGEST_REPAIRED:
            for repair in repairs(parser.text[: parser.position].strip(), parser.rest):
                try:
                    read(Parser(repair, parser.default_sides, parser.formulas))
                except DiceError:
                    continue
                error.details["likely"] = repair
                break
        raise
