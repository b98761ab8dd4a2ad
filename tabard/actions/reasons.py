"""Reasons: the text at the end of a command, which may say why but must not try to change the outcome."""

import re

from tabard.actions.parsing import TYPED_MENTION, Line
from tabard.actions.typed_values import Edit, is_familiar
from tabard.dice.reasons import stray_part, unmarked, without_comment_mark
from tabard.game import Record
from tabard.text import flatten, fold, is_one_line, one_line
from tabard.wording import Refusal

MAX_REASON_CHARS = 500
SCALING = r"(?:hal(?:f|ved)|doubled?|[减減一]半|[翻加双雙]倍)(?: damage|伤害)?"
"""The pattern of a word that would halve or double a result."""

_MEASURE = "yard|mile|meter|metre|pound|round|turn|second|minute|hour|day|time"
_CHINESE_MEASURE = "[米磅]|分钟|小时|回合"
UNIT = re.compile(rf"\s+(?:(?:ft|feet|m|lbs?|[cegps]p|hp|(?:{_MEASURE})s|{_CHINESE_MEASURE})\b|英?尺)")
"""What makes a measure of the number before it, as in `30 ft`."""
LIKE_A_UNIT = re.compile(rf"\s+(?:(?:foot|gold|min|{_MEASURE})\b|英?里|[个只扇次轮秒天]|{_CHINESE_MEASURE})")
"""What may count something, as in `10 天的旅程`, or open a phrase: `15 second attempt`."""

# A last word, or one set apart in brackets, is likelier an instruction than prose.
_INSTRUCTION = re.compile(
    rf"(?<!\S){SCALING}$|(?<=[(（])(?:{SCALING}|hidden|secret(?:ly)?|暗骰)(?=[,，)）])", re.IGNORECASE
)


def as_reason(text: str) -> str:
    """Return a text as a reason. After a `#` it is taken as it is.

    Raises:
        Refusal: If it holds a modifier, an operator, a count or a mention, which would be ignored.
    """
    if not (text := text.strip()):
        return text
    if (comment := without_comment_mark(text)) is not None:
        return comment
    found = TYPED_MENTION.search(prose := unmarked(text)) or _INSTRUCTION.search(prose)
    if part := found[0] if found else stray_part(text):
        raise Refusal("line.part_in_reason", part=one_line(part, 30))
    return text


_NUMERAL = re.compile("[十百千万萬亿億]+")
_MAGNITUDE = re.compile(rf"(?:[kwm]|dozen|hundred|thousand|million|{_NUMERAL.pattern}[点點]?)\b")
_SCALED = re.compile(rf"(?<![a-z])(?:{SCALING}|resisted)(?!(?:\s*|-)\w)")
_NAME_THEN_NUMBER = re.compile(r"([^\W\d]++)[:=\s]*+[-+]?[0-9]")
_IN_COINS = re.compile(
    r"(?:^|[0-9]\s*)(?:[pgesc]p|(?:platinum|gold|electrum|silver|copper|cent)s?"
    r"|[个枚]?[铂白]?[金银銀铜銅][币幣]?|美?分|角|毛)\b"
)
_ENDS_IN_PROSE = re.compile(r"[\s,](?:#|[^\s:=,]*[^\W\d])\s*\Z")
_ENDS_IN_PREPOSITION = re.compile(r"\b(?:by|from|to|at|with|of)\s+\Z")


def change_reason(record: Record, change: Edit, text: str) -> str:
    """Return the text after a change to a record as its reason.

    Raises:
        Refusal: If the text may say how much the change is, as in `2 thousand`, `5 silver` or `8 fire`.
    """
    if len(text) > MAX_REASON_CHARS:
        raise Refusal("change.reason_too_long", limit=MAX_REASON_CHARS)
    if not is_one_line(text):
        raise after_amount(text)
    if text and without_comment_mark(text) is None:
        prose, attribute = flatten(unmarked(text)), record.system.attribute(change.key)
        if _MAGNITUDE.match(prose) or ((not attribute or attribute.is_money) and _IN_COINS.search(prose)):
            raise after_amount(text)
        # `百英镑` can't be told from `百货商店`. HP and the like are never counted so, and may have `万幸`.
        if _NUMERAL.match(prose) and not (attribute and attribute.maximum):
            raise after_amount(text)
        refuse_scaled(text)
        is_health = record.system.canonical(change.key) == record.system.parts.health
        if is_health and change.text.startswith("-") and _may_name_a_defence(record, prose):
            raise record.refusal("change.defended")
    return as_reason(text)


def refuse_scaled(text: str) -> None:
    """Refuse a number's reason in which a clause ends by halving or doubling, as `损失减半` does."""
    if without_comment_mark(text) is None and (word := _SCALED.search(flatten(unmarked(text)))):
        raise Refusal("line.part_in_reason", part=word[0])


def holds_a_pair(record: Record, text: str) -> bool:
    """Whether a text has a familiar name and a number in it. Chinese puts no space before a name."""
    names = (match[1][-8:] for match in _NAME_THEN_NUMBER.finditer(flatten(text[:MAX_REASON_CHARS])))
    ends = (
        name[cut:]
        for name in names
        for cut in range(max(1, len(name) - 1))
        if not (cut and name[cut - 1 : cut + 1].isascii())
    )
    return any(is_familiar(record, end) for end in ends)


def after_amount(text: str) -> Refusal:
    """Return the refusal for text that follows an amount and may be a part of it."""
    return Refusal("change.after_amount", part=one_line(text, 20))


def with_subjects_only(line: Line) -> Line:
    """Return the line with any mention in its reason, as in `hp-3 bitten by @B`, as plain text."""
    if not (mentions := line.mentions()):
        return line
    text = line.peek()
    comment = len(unmarked(text))

    closing = len(text)  # Where the mentions that end the line start.
    for each in sorted(mentions, key=lambda each: -each.start):
        closing = closing if text[each.end : closing].strip() else each.start

    def is_in_reason(start: int) -> bool:
        if start > comment:
            return True
        before = flatten(text[max(0, start - MAX_REASON_CHARS) : start])
        ending = _ENDS_IN_PROSE if start < closing else _ENDS_IN_PREPOSITION
        return bool(re.search("[0-9]", before) and ending.search(before[-80:]))

    subjects = tuple(each for each in mentions if not is_in_reason(each.start))
    return Line(text, 0, subjects, system=line.system)


def _may_name_a_defence(record: Record, prose: str) -> bool:
    """Whether a reason may name a type of damage that the record resists or is weak to.

    A type that is stored in the other language can't be compared, so it may be the one named.
    """
    stored = (record.get(key) for key in record.system.parts.damage_types if record.system.knows(key))
    kinds = re.findall(r"\w+", fold(" ".join(str(each) for each in stored if isinstance(each, str | list))))
    return any(
        kind in prose or prose in kind or kind == "all" or _is_chinese(kind) != _is_chinese(prose)
        for kind in kinds
    )


def _is_chinese(text: str) -> bool:
    return bool(re.search("[\u3400-\u9fff]", text))
