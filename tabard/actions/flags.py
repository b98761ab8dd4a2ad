"""Options typed among a command's words: `sword -t goblin adv`."""

import re
from collections.abc import Mapping
from typing import Any

from tabard.actions.line import Line
from tabard.text import flatten, narrow, one_line
from tabard.wording import Refusal

_LONGEST_LINE = 5_000
_FLAG = re.compile(r"-[a-z]+")
_SUMMED = ("-b", "-d", "-sb", "-cb")
_OPERATORS = ("+", "-", "*", "/")
_LOOSE_OPERATOR = re.compile(r"[-+*/](?!\S)")
_NEXT_TERM = re.compile(r"\+|-d?[0-9(]")
_DIGITS = "零一二三四五六七八九"
_SMALL_TALK = re.compile(
    r"\b(?:is|are|was|me|you|us|it|this|that|to|my|your|nothing|something|anything|everyone|please|so)\b"
)

COUNT = r"[0-9]{1,9}|[二三四五六七八九]?十[一二三四五六七八九]?|[零一二两三四五六七八九]"
"""The pattern of what `read_count` reads."""

Switches = Mapping[str, tuple[str, Any]]
"""A word that stands alone, and the argument and value that it gives."""

EDGES: Switches = {
    **dict.fromkeys(["adv", "advantage", "优势", "優勢"], ("edge", "advantage")),
    **dict.fromkeys(["dis", "disadvantage", "劣势", "劣勢"], ("edge", "disadvantage")),
}


def read_flags(
    line: Line, valued: Mapping[str, str], switches: Switches | None = None
) -> tuple[list[str], dict[str, Any]]:
    """The plain words, and the arguments that options give. An unknown option is never taken for a word."""
    if len(line.peek()) > _LONGEST_LINE:
        raise Refusal("line.too_long", limit=_LONGEST_LINE)
    switches = switches or {}
    words: list[str] = []
    given: dict[str, Any] = {}
    while line:
        word = _read_sum(line)
        if (flag := flatten(word)) in switches:
            name, value = switches[flag]
        elif flag in valued:
            if not line:
                raise Refusal("flags.no_value", flag=flag)
            name, value = valued[flag], line.mention() or _read_sum(line, flag in _SUMMED)
            value = narrow(value) if value.isdecimal() else value
            if flag in _SUMMED and name in given:
                value = given.pop(name) + (value if narrow(value).startswith(("+", "-")) else f"+{value}")
        elif _FLAG.fullmatch(flag):
            raise Refusal("flags.unknown", flag=one_line(word, 20), flags=" ".join(valued))
        else:
            words.append(word)
            continue
        if name in given:
            raise Refusal("flags.twice", flag=flag)
        given[name] = value
    return words, given


def read_count(text: str) -> int:
    """`3`, `三` or `二十`."""
    if text.isdecimal():
        return int(text)
    tens, ten, units = text.replace("两", "二").rpartition("十")
    return (10 * _DIGITS.index(tens or "一") if ten else 0) + _DIGITS.index(units or "零")


def is_talk(text: str) -> bool:
    """True for the `me on that` of `.cc me on that`: plain words, with one that names seldom have."""
    return bool(re.fullmatch(r"[a-zI\s',.!?]+", text) and _SMALL_TALK.search(text))


def _read_sum(line: Line, takes_signed: bool = False) -> str:
    """A word, or a sum typed with spaces: `1d8 + 3`. Where nothing else could be meant, `1d8 +3` too."""
    parts = [line.word()]
    while ahead := narrow(line.peek()[:3]):
        is_open = narrow(parts[-1]).endswith(_OPERATORS)
        if not (is_open or _LOOSE_OPERATOR.match(ahead) or (takes_signed and _NEXT_TERM.match(ahead))):
            break
        parts.append(line.word())
    return "".join(parts)
