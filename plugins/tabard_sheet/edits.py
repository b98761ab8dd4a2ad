"""Reading the edits in a line such as `力量50敏捷60 hp:12 san-1d6`."""

import re
from typing import Literal, NamedTuple

from tabard.actions import Refusal
from tabard.text import narrow, one_line

_LETTERS = r"""[^\s0-9,|;、:=+\-"“()]+"""
_GAP = re.compile(r"[\s,|;、]*")
_KEY = re.compile(
    rf"""
      ["“](?P<quoted>[^"”]+)["”]
    | {_LETTERS}[0-9]+(?=\s*[:=])                      # slot1:5
    | {_LETTERS}(?:\({_LETTERS}\))?                    # 格斗(斗殴)
      (?::(?!d[0-9]){_LETTERS}(?=[:=\s]*[0-9]))?       # 射击:手枪45
    """,
    re.VERBOSE,
)
_OPERATOR = re.compile(r"\s*(?:(?P<whole>[-+])=|(?P<set>[:=])|(?=(?P<sign>[-+])))?\s*")
# Only where an amount ends is decided here; the dice parser has the last word on what it means.
# After a plain number a letter starts the next key. After dice it is a modifier, valid or not.
_TERM = r"[0-9]*d[0-9][a-z0-9!<>=%]*|[0-9]+(?:\.[0-9]+)?"
_FIRST_TERM = re.compile(_TERM)
_LATER_TERM = re.compile(rf"{_TERM}|[^\W0-9][\w.]*")
_SIGNS = re.compile(r"[-+\s]*")
_ARITHMETIC = re.compile(r"\s*(?://|[-+*/×]|x(?=[0-9(]))")
_TEXT = re.compile(r"""["“](?P<quoted>[^"”]*)["”]|[^\s,|;]+""")


class Edit(NamedTuple):
    key: str
    kind: Literal["text", "set", "add"]
    value: str
    """Text to store, or an amount: a number or dice."""


def first_key(text: str) -> str:
    match = _KEY.match(narrow(text[:100]))
    return match[0] if match else ""


def read_edits(text: str) -> list[Edit]:
    """Every edit in the line. A part that cannot be read refuses all of it."""
    return _Reader(text).edits()


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        # Not `lower()`, which can change a text's length.
        self.folded = re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), narrow(text))
        self.position = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.folded, self.position):
            self.position = match.end()
        return match

    def as_typed(self, match: re.Match[str]) -> str:
        return self.text[slice(*match.span("quoted" if match["quoted"] is not None else 0))]

    def edits(self) -> list[Edit]:
        edits = []
        while self.take(_GAP) and self.position < len(self.text):
            start = self.position
            if (edit := self.edit()) is None:
                raise Refusal("sheet.unreadable", part=one_line(self.text[start:], 20))
            edits.append(edit)
        return edits

    def edit(self) -> Edit | None:
        if not (name := self.take(_KEY)) or not (operator := self.take(_OPERATOR)):
            return None
        key, start = self.as_typed(name), self.position
        if self.amount(names_allowed=bool(operator["whole"])):
            amount = self.text[start : self.position]
            if operator["whole"]:
                return Edit(key, "add", amount if operator["whole"] == "+" else _negated(amount))
            return Edit(key, "add" if operator["sign"] else "set", amount)
        self.position = start
        if operator["set"] and (text := self.take(_TEXT)):
            return Edit(key, "text", self.as_typed(text))
        return None

    def amount(self, names_allowed: bool) -> bool:
        while True:
            signs = self.take(_SIGNS)
            names_allowed = names_allowed or bool(signs and signs[0])
            if not self.brackets() and not self.take(_LATER_TERM if names_allowed else _FIRST_TERM):
                return False
            if not self.take(_ARITHMETIC):
                return True
            names_allowed = True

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
    return f"-{amount}" if amount.replace(".", "", 1).isdecimal() else f"-({amount})"
