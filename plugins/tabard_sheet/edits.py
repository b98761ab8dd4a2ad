"""Reading the edits in a line such as `力量50敏捷60 hp:12 san-1d6 &伤害=1d8+db`."""

import re

from tabard.actions import Refusal
from tabard.actions.typed_values import LETTERS, QUOTED, Edit, ValueReader, negated, unquoted
from tabard.game import RuleSystem
from tabard.game.values import MAX_KEYS
from tabard.text import flatten, narrow, one_line

MOST_EDITS = MAX_KEYS + 500
"""A full sheet, and the synonyms that a paste repeats."""

_GAP = re.compile(r"[\s,|;、。/]*")
_KEY = re.compile(
    rf"""
      {QUOTED}
    | {LETTERS}(?:(?<=\.)[0-9]+(?:\.{LETTERS})?)+(?=\s*[-+:=\s])   # spells.1
    | {LETTERS}[0-9]+(?=\s*[:=])                                    # slot1:5
    | {LETTERS}(?:\({LETTERS}\))?                                  # 格斗(斗殴)
      (?::(?!d[0-9]){LETTERS}(?=[:=\s]*[0-9]))?                     # 射击:手枪45
    """,
    re.VERBOSE,
)
# Nearly all of a pasted sheet, read at a stroke: a name, a number, and plainly the next name or the end.
_PLAIN_PAIR = re.compile(r"([^\W\d]+)(?<![加减扣])(0|[1-9][0-9]{0,8})(?=(?!d[0-9]|x[0-9(])[^\W\d]|\Z)")
_MARK = re.compile(r"(?:(?<=\*)|\*)(?:[0-9]*\.?[0-9]+(?=\s*[:=]))?")  # stealth*:0, stealth*0.5:0
_FORMULA = re.compile(rf"&\s*({QUOTED}|[^\s:=&]+)\s*[:=]\s*({QUOTED}|\S+(?:\s+[-+*/]\s*\S+)*)")
_VERBS = {"加": "", "减": "-", "扣": "-"}
_NAMING = re.compile(rf"([^:=+\n]{{1,64}}?)\s*-+\s*(?!d[0-9])(?=({LETTERS})[:=\s]?[0-9])")


def first_key(text: str) -> str:
    match = _KEY.match(narrow(text[:100]))
    return match[0] if match else ""


def split_name(text: str, system: RuleSystem) -> tuple[str | None, str]:
    """`侦探-力量50` names the character. It takes a key and a value after the dash: `hp-d6` is a change."""
    match = _NAMING.match(flatten(text[:200]))
    if (
        not match
        or system.knows(match[1])
        or (re.search("[0-9]", match[1]) and (system.knows(first_key(text)) or not system.knows(match[2])))
    ):
        return None, text
    return text[: match.end(1)].strip(), text[match.end() :]


def read_edits(text: str, system: RuleSystem) -> list[Edit]:
    """Every edit in the line. A part that cannot be read refuses all of it."""
    return _Reader(text, system).edits()


class _Reader(ValueReader):
    def edits(self) -> list[Edit]:
        edits: list[Edit] = []
        while self.take(_GAP) and (start := self.position) < len(self.text):
            if not (found := self.plain_pairs() or self.edit()):
                raise Refusal("sheet.unreadable", part=one_line(self.text[start:], 20))
            edits += found
            if len(edits) > MOST_EDITS:
                raise Refusal("sheet.too_many_keys", limit=MOST_EDITS)
        return edits

    def plain_pairs(self) -> list[Edit]:
        pairs = iter(lambda: self.take(_PLAIN_PAIR), None)
        return [Edit(self.as_typed(pair, 1), "set", pair[2]) for pair in pairs]

    def edit(self) -> list[Edit]:
        if formula := self.take(_FORMULA):
            key, text = (unquoted(self.as_typed(formula, group)) for group in (1, 2))
            return [Edit(key, "formula", text.rstrip(",，|;；"))]
        if not (key := self.key()):
            return []
        edits = self.edits_of(key)
        if (sign := _VERBS.get(key[-1])) is None or not self.system.knows(key[:-1]):
            return edits
        amounts = (each.text for each in edits if each.kind != "value")
        return [Edit(key[:-1], "add", negated(amount) if sign else amount) for amount in amounts]  # hp减1

    def key(self) -> str:
        start = self.position
        if not self.take(_KEY):
            return ""
        if self.folded[self.position : self.position + 1] == " ":  # spot hidden 60, Fighting (Brawl) 50
            known = self.system.known_prefix(self.folded[start : start + 80])
            self.position = max(self.position, start + len(known))
        self.take(_MARK)
        key = self.text[start : self.position]
        return "" if self.runs_into_next(key) else unquoted(key)

    def runs_into_next(self, key: str) -> bool:
        """`护甲:无力量50` is text and then a value, with no telling where the one ends."""
        branch = narrow(key).partition(":")[2]
        if not branch or self.system.knows(key) or key != unquoted(key):
            return False
        return any(self.system.knows(branch[cut:]) for cut in range(1, len(branch) - 1))
