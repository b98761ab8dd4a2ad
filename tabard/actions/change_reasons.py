"""The reason that follows a change to a value, as in `hp-3 bitten`."""

import re

from tabard.actions.line import Line
from tabard.actions.reasons import as_reason
from tabard.actions.typed_values import Edit
from tabard.dice.reasons import unmarked, without_comment_mark
from tabard.game import Record
from tabard.text import flatten, fold, is_one_line, one_line
from tabard.wording import Refusal

MAX_REASON_LENGTH = 500

_MAGNITUDE = re.compile(r"(?:[kwm]|dozen|hundred|thousand|million|[十百][元块金]?)\b|[千万萬亿億]")
_COIN = re.compile(
    r"(?:[pgesc]p|(?:platinum|gold|electrum|silver|copper|cent)s?|[个枚]?[铂白]?[金银銀铜銅][币幣]?|美?分|角|毛)\b"
)
_DEFENCES = ("resist", "immune", "vulnerable")
_ENDS_IN_PROSE = re.compile(r"[\s,](?:#|[^\s:=,]*[^\W\d])\s*\Z")
_ENDS_IN_PREPOSITION = re.compile(r"\b(?:by|from|to|at|with|of)\s+\Z")


def change_reason(record: Record, change: Edit, text: str) -> str:
    """The text as a reason, unless it says how much the change is: `2 thousand`, `5 silver`, `8 fire`."""
    if len(text) > MAX_REASON_LENGTH:
        raise Refusal("change.reason_too_long", limit=MAX_REASON_LENGTH)
    if not is_one_line(text):
        raise after_amount(text)
    if text and without_comment_mark(text) is None:
        prose, attribute = flatten(unmarked(text)), record.system.attribute(change.key)
        if _MAGNITUDE.match(prose) or ((not attribute or attribute.is_money) and _COIN.match(prose)):
            raise after_amount(text)
        is_damage = record.system.canonical(change.key) == "hp" and change.text.startswith("-")
        if is_damage and _may_name_a_defence(record, prose):
            raise record.refusal("change.defended")
    return as_reason(text)


def after_amount(text: str) -> Refusal:
    return Refusal("change.after_amount", part=one_line(text, 20))


def with_subjects_only(line: Line) -> Line:
    """The line, with any mention inside its reason, as in `hp-3 bitten by @B`, left as mere text."""
    text = line.peek()

    def is_in_reason(start: int, end: int) -> bool:
        if start > len(unmarked(text)):
            return True
        before = flatten(text[max(0, start - MAX_REASON_LENGTH) : start])
        ending = _ENDS_IN_PROSE if text[end : end + 1] else _ENDS_IN_PREPOSITION
        return bool(re.search("[0-9]", before) and ending.search(before[-80:]))

    return Line(text, 0, tuple(each for each in line.mentions() if not is_in_reason(each.start, each.end)))


def _may_name_a_defence(record: Record, prose: str) -> bool:
    """A defence that is stored in the other language can't be compared, so it may be the one named."""
    stored = (record.get(key) for key in _DEFENCES if record.system.knows(key))
    kinds = re.findall(r"\w+", fold(" ".join(str(each) for each in stored if isinstance(each, str | list))))
    return any(
        kind in prose or prose in kind or kind == "all" or _is_chinese(kind) != _is_chinese(prose)
        for kind in kinds
    )


def _is_chinese(text: str) -> bool:
    return bool(re.search("[\u3400-\u9fff]", text))
