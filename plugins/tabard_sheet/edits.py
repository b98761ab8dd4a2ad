"""Reading the edits in a line such as `力量50敏捷60 hp:12 san-1d6 &伤害=1d8+db`."""

import json
import re
from typing import Literal, NamedTuple

from tabard.actions import Cursor, Refusal
from tabard.game import RuleSystem, read_value
from tabard.game.values import MAX_KEYS
from tabard.text import flatten, narrow, one_line

MOST_EDITS = MAX_KEYS + 500
"""A full sheet, and the synonyms that a paste repeats."""

_LETTERS = r"""[^\s0-9,|;、。:=+\-"“()&\[{]+"""
_WORDS = rf"{_LETTERS}(?: {_LETTERS}){{0,3}}"
_QUOTED = r""""(?:[^"\\]|\\.)*"|“[^”]*”"""
_GAP = re.compile(r"[\s,|;、。/]*")
_KEY = re.compile(
    rf"""
      {_QUOTED}
    | {_LETTERS}(?:(?<=\.)[0-9]+(?:\.{_LETTERS})?)+(?=\s*[-+:=\s])   # spells.1
    | {_LETTERS}[0-9]+(?=\s*[:=])                                    # slot1:5
    | {_LETTERS}(?:\({_LETTERS}\))?                                  # 格斗(斗殴)
      (?::(?!d[0-9]){_LETTERS}(?=[:=\s]*[0-9]))?                     # 射击:手枪45
    """,
    re.VERBOSE,
)
# Nearly all of a pasted sheet, read at a stroke: a name, a number, and plainly the next name or the end.
_PLAIN_PAIR = re.compile(r"([^\W\d]+)(?<![加减扣])(0|[1-9][0-9]{0,8})(?=(?!d[0-9]|x[0-9(])[^\W\d]|\Z)")
_MARK = re.compile(r"(?:(?<=\*)|\*)(?:[0-9]*\.?[0-9]+(?=\s*[:=]))?")  # stealth*:0, stealth*0.5:0
_FORMULA = re.compile(rf"&\s*({_QUOTED}|[^\s:=&]+)\s*[:=]\s*({_QUOTED}|\S+(?:\s+[-+*/]\s*\S+)*)")
_OPERATOR = re.compile(r"\s*(?:(?P<whole>[-+])=|(?P<set>[:=])|(?=(?P<sign>[-+])))?\s*")
# Only where an amount ends is decided here; the dice parser has the last word on what it means.
_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_DICE = re.compile(r"[0-9]*d[0-9]+")
_MODIFIER = re.compile(r"[a-z]+|[0-9!<>=%]+")
_NAME = re.compile(r"[^\W0-9][\w.]*")
_SIGNS = re.compile(r"[-+\s]*")
_ARITHMETIC = re.compile(rf"\s*(?://|[-+*×]|/(?!\s*(?!d[0-9]){_WORDS}[:=\s]*[0-9])|x(?=[0-9(]))")
_FRACTION = re.compile(r"([0-9]{1,9})\s*/\s*([0-9]{1,9})(?:\s*/\s*([0-9]{1,9}))?")
_DASHES = str.maketrans("—–−➖➕", "----+")
_VERBS = {"加": "", "减": "-", "扣": "-"}
_PADDED = re.compile(r"(?<![0-9.])0[0-9]")
_TEXT = re.compile(rf"{_QUOTED}|[^\s,|;]+")
_NAMING = re.compile(rf"([^:=+\n]{{1,64}}?)\s*-+\s*(?!d[0-9])(?=({_LETTERS})[:=\s]?[0-9])")


class Edit(NamedTuple):
    key: str
    kind: Literal["value", "formula", "set", "add"]
    text: str
    """A value as `/kv set` would read it, a formula, or an amount: a number or dice."""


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


def unquoted(text: str) -> str:
    if text.startswith(('"', "“", "＂")) and len(text) > 1:
        value = read_value(text)
        return value if isinstance(value, str) and value != text else text[1:-1]
    return text


class _Reader(Cursor):
    def __init__(self, text: str, system: RuleSystem) -> None:
        super().__init__(text)
        self.folded = self.folded.translate(_DASHES)
        self.system = system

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
        if not (key := self.key()) or not (operator := self.take(_OPERATOR)):
            return []
        start = self.position
        if self.amount(names_allowed=bool(operator["whole"])):
            amount = self.folded[start : self.position]
            if (sign := _VERBS.get(key[-1])) is not None and self.system.knows(key[:-1]):  # hp减1
                return [Edit(key[:-1], "add", _negated(amount) if sign else amount)]
            if operator["whole"] or operator["sign"]:
                return [Edit(key, "add", _negated(amount) if operator["whole"] == "-" else amount)]
            if not (operator["set"] and _PADDED.search(amount)):  # 0042 and 1920-01-05 are text.
                return self.settings(key, amount)
        self.position = start
        return [Edit(key, "value", text)] if operator["set"] and (text := self.value()) else []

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

    def settings(self, key: str, amount: str) -> list[Edit]:
        if not (fraction := _FRACTION.fullmatch(amount)):
            return [Edit(key, "set", amount)]
        whole, second, third = fraction.groups()
        attribute = self.system.attribute(key)
        if third:  # 70/35/14: a value with its half and its fifth.
            is_sound = (int(second), int(third)) == (int(whole) // 2, int(whole) // 5)
            return [Edit(key, "set", whole)] if is_sound else []
        if attribute and attribute.maximum:  # hp 9/12
            return [Edit(key, "set", whole), Edit(attribute.maximum, "set", second)]
        return [Edit(key, "set", amount)] if int(second) < int(whole) else []

    def value(self) -> str:
        start = self.position
        if self.text.startswith(("[", "{"), start):
            try:
                self.position = json.JSONDecoder().raw_decode(self.text, start)[1]
            except (ValueError, RecursionError):
                return ""
            return self.text[start : self.position]
        text = self.as_typed(match) if (match := self.take(_TEXT)) else ""
        return text if unquoted(text) == text else json.dumps(unquoted(text), ensure_ascii=False)

    def amount(self, names_allowed: bool) -> bool:
        while True:
            signs = self.take(_SIGNS)
            names_allowed = names_allowed or bool(signs and signs[0])
            if not (
                self.brackets() or self.dice() or self.take(_NUMBER) or (names_allowed and self.take(_NAME))
            ):
                return False
            if not self.take(_ARITHMETIC):
                return True
            names_allowed = True

    def dice(self) -> bool:
        """Letters after dice are modifiers, valid or not, unless they are a name that the system knows."""
        if not self.take(_DICE):
            return False
        while (match := _MODIFIER.match(self.folded, self.position)) and not self.system.knows(match[0]):
            self.position = match.end()
        return True

    def brackets(self) -> bool:
        depth = 0
        for end in range(self.position, len(self.folded)):
            depth += {"(": 1, ")": -1}.get(self.folded[end], 0)
            if depth <= 0:
                if end == self.position:
                    return False
                self.position = end + 1
                return True
        return False


def _negated(amount: str) -> str:
    return f"-{amount}" if _NUMBER.fullmatch(amount) else f"-({amount})"
