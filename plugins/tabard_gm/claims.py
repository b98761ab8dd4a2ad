"""Finds and removes a model's sentences that state a roll or a change which no receipt shows."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tabard.actions import Result
from tabard.engine import StepOutcome
from tabard.game import Viewer
from tabard.game.records.values import is_number
from tabard.text import flatten
from tabard.wording import plain, render
from tabard_gm.receipts import receipts

_SENTENCE = re.compile(r".+?(?:[.!?;]+[\"'”’)]*(?=\s|$)|[。！？；]+[”’」）]*|$)[ \t]*", re.MULTILINE)


def sentences(text: str) -> list[re.Match[str]]:
    """Return the sentences of an English or Chinese text, each with its place in the text."""
    return list(_SENTENCE.finditer(text))


def without(text: str, unwanted: Iterable[re.Match[str]]) -> str:
    """Return a text without some of its `sentences`, leaving no empty line where one stood alone."""
    for sentence in sorted(unwanted, key=lambda match: match.start(), reverse=True):
        before, after = text[: sentence.start()], text[sentence.end() :]
        is_whole_line = before.endswith("\n") and after.startswith("\n")
        text = before + after[is_whole_line:]
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).strip()


_ROLLS = re.compile(
    r"""
    \d*d\d+[^.。]{0,20}?(?:=|:|->|→|for|得|为)\s*(\d+)
  | \broll(?:ed|s)?\b(?:\s+(?:a|an|of|is|was|the|natural|nat|total|for|you))*[\s:]+(\d++)(?!d\d)
  | \b(?:got|gets?|it'?s|that'?s)\s+a\s+nat(?:ural)?\s+(\d+)
  | (?:成功|失败|success|failure|fumble)!?\s*\((\d+)\s*/\s*\d+\)
  | (?:[掷投骰][出了得]+|点数[是为]|结果[是为]):?\s*(\d++)(?!d\d)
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
_SUPPOSING = re.compile(
    r"\b(?:(?<!as )if|unless|whenever|would|on a roll|on average|for example)\b"
    r"|如果|假如|只要|每当|若|平均|[例比]如"
)
_DAMAGE = re.compile(r"(\d{1,6}) ?(?:damage|点伤害)")
_MAX_SUMMED = 10
_NUMBER = re.compile(r"\d+")
_GROUPED = re.compile(r"(?<=\d),(?=\d{3})")


class Numbers(NamedTuple):
    """The numbers that a model may state as rolled, and as changed.

    They are kept apart because the 3 in a check's `1d20+3` is no ground for 3 damage.
    """

    rolled: set[int]
    changed: set[int]
    may_suppose: bool = False
    """Whether a sentence such as "If you roll a 20, …" may give any. It must, where rules are explained."""


def numbers_of(calls: Sequence[StepOutcome[Result]], viewer: Viewer, typed: Sequence[str] = ()) -> Numbers:
    """Return the numbers in the receipts that `viewer` gets for some calls, and in the `typed` receipts.

    Any sum of their changes, or of their blows, may be stated too.
    """

    def in_receipts(steps: Iterable[StepOutcome[Result]]) -> set[int]:
        rows = (plain(render(row, step.table.lang)) for step in steps for row in receipts(*step, viewer))
        return numbers_in(" ".join(rows))

    changed = ((c.before, c.after) for step in calls for c in viewer.filter(step.table.changes))
    moves = [int(abs(new - old)) for old, new in changed if is_number(old) and is_number(new)]
    stated = [*typed, *(plain(render(row, s.table.lang)) for s in calls for row in receipts(*s, viewer))]
    blows = [int(each) for text in stated for each in _DAMAGE.findall(text)]
    known = _sums(moves) | _sums(blows) | _sums(_damage_in(calls)) | numbers_in(" ".join(typed))
    return Numbers(in_receipts(calls) | known, in_receipts(filter(_has_effect, calls)) | known)


def unfounded(words: str, numbers: Numbers) -> list[re.Match[str]]:
    """Return the sentences that give a roll or a change a number which is not among `numbers`."""
    return [
        sentence
        for sentence in sentences(words)
        if not (numbers.may_suppose and _SUPPOSING.search(flatten(sentence[0])))
        for pattern, known in ((_ROLLS, numbers.rolled), (_CHANGES, numbers.changed))
        for claim in pattern.finditer(_GROUPED.sub("", flatten(sentence[0])))
        if claim[claim.lastindex or 0].lstrip("0") not in {str(number).lstrip("0") for number in known}
    ]


def without_unfounded(words: str, numbers: Numbers) -> str:
    """Return a model's words without their `unfounded` sentences."""
    return without(words, set(unfounded(words, numbers)))


def numbers_in(text: str) -> set[int]:
    """Return every whole number that is written in a text."""
    return {int(digits) for digits in _NUMBER.findall(text) if len(digits) < 20}


def _sums(amounts: Sequence[int]) -> set[int]:
    """Return each amount, their total, and the sum of any of the first few."""
    sums = {0}
    for amount in amounts[:_MAX_SUMMED]:
        sums |= {each + amount for each in sums}
    return {*sums, *amounts, sum(amounts)} - {0} | {*amounts}


def _damage_in(calls: Sequence[StepOutcome[Result]]) -> list[int]:
    """Return the `damage` that each call's data reports, as for a monster, whose changes are secret."""
    data: list[Any] = [step.value.data for step in calls if isinstance(step.value.data, dict)]
    return [each["damage"] for each in data if isinstance(each.get("damage"), int)]


def _has_effect(step: StepOutcome[Result]) -> bool:
    """Whether a call changed anything, or reports `damage` to a foe who has no sheet to store it on."""
    return bool(step.table.changes) or (isinstance(step.value.data, dict) and "damage" in step.value.data)
