"""Finding rolls and changes that a model's words state, but that no receipt bears out."""

import re
from typing import NamedTuple

from tabard.text import flatten
from tabard.wording import LANGUAGES, catalog
from tabard_gm.story.secrecy import sentences, without

_ROLLS = re.compile(
    r"""
    \d*d\d+[^.。]{0,20}?(?:=|:|->|→|for|得|为)\s*(\d+)
  | \broll(?:ed|s)?\b(?:\s+(?:a|an|of|is|was|the|natural|nat|total))*[\s:]+(\d+)
  | (?:[掷投骰][出了得]+|点数[是为]|结果[是为]):?\s*(\d+)
    """,
    re.VERBOSE,
)
_CHANGES = re.compile(
    r"""
    \d+\s*(?:→|->)\s*(\d+)
  | \b(?:tak(?:es?|ing)|took|deal[st]?|dealing|suffer(?:s|ed|ing)?|los(?:es?|t|ing)|(?:re)?gain(?:s|ed|ing)?
        |heal(?:s|ed|ing)?|recover(?:s|ed|ing)?|receiv(?:es?|ed|ing)|for)\s+(\d+)\s+(?:points?\s+of\s+)?(?:[a-z]+\s+)?
    (?:damage|hp|hit\s+points?|health|sanity|san|gold|gp)\b
  | (?:受到|造成|失去|损失|扣除|减少|恢复|回复|获得|得到)了?\s*(\d+)\s*[点枚个]?
    [^\d,。]{0,3}(?:伤害|生命|体力|理智|金币|hp|san)
  | \b(?:f(?:i|ou)nds?|pocket(?:s|ed)?|loot(?:s|ed)?|earn(?:s|ed)?|w[io]ns?|g[eo]ts?|pick(?:s|ed)?\s+up
        |(?:g[ai]ves?|hand(?:s|ed)|pays|paid)\s+you|you\s+(?:pay|spend|now\s+have))\s+
    (?:[$£](\d+)|(\d+)\s+(?:gold|gp|silver|platinum|coins?|dollars?|pounds?)\b)
  | (?:获得|得到|捡到|找到|拿到|赢得|收到|给了?你们?|花费?|付)了?\s*(\d+)
    \s*[枚个]?(?:美?元|块|大洋|英镑|[金银]币)
  | (?:现金|金币|生命值?|理智值?|hp|san)值?(?:增加|减少|上升|下降|[+-])了?\s*(\d+)
    """,
    re.VERBOSE,
)
_NOTICES = ("approval.approved", "approval.held", "approval.undone", "approval.denied", "spoil.announced")
_NUMBER = re.compile(r"\d+")
_GROUPED = re.compile(r"(?<=\d),(?=\d{3})")


class Numbers(NamedTuple):
    """Those that the words may give. The 3 in a check's `1d20+3` bears out no 3 damage."""

    rolled: set[int]
    changed: set[int]


def unfounded(words: str, numbers: Numbers) -> list[re.Match[str]]:
    """The sentences that give a roll or a change some other number than the turn's own."""
    return [
        sentence
        for sentence in sentences(words)
        for pattern, known in ((_ROLLS, numbers.rolled), (_CHANGES, numbers.changed))
        for claim in pattern.finditer(_GROUPED.sub("", flatten(sentence[0])))
        if claim[claim.lastindex or 0].lstrip("0") not in {str(number).lstrip("0") for number in known}
    ]


def without_unfounded(words: str, numbers: Numbers) -> str:
    return without(words, set(unfounded(words, numbers)))


def without_notices(words: str) -> str:
    """With no line that reads like one of the story's own announcements."""
    shapes = "|".join(
        "".join(
            ".+" if piece.is_placeholder else re.escape(piece.text) for piece in catalog.template(key, lang)
        )
        for key in _NOTICES
        for lang in LANGUAGES
    )
    rows = words.replace("**", "").splitlines()
    return "\n".join(row for row in rows if not re.fullmatch(shapes, row.strip("- \t"))).strip()


def numbers_in(text: str) -> set[int]:
    return {int(digits) for digits in _NUMBER.findall(text) if len(digits) < 20}
