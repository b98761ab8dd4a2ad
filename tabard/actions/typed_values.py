"""Parsing a value that is typed for a key: after its name in `/sheet`, or in its box on the page."""

import json
import re
from contextlib import suppress
from typing import Literal, NamedTuple

from tabard.actions.context import Context
from tabard.actions.parsing import Cursor
from tabard.dice import DiceError
from tabard.dice.limits import MAX_EXPRESSION_CHARS
from tabard.dice.reasons import stray_part
from tabard.game import MISSING, Character, Record, Vocabulary, read_value, systems
from tabard.game.records.formulas import formula_of, parse_dice
from tabard.game.records.values import MAX_VALUE_CHARS, is_number
from tabard.game.rolls import set_formula
from tabard.text import is_one_line, narrow, one_line
from tabard.wording import Refusal
from tabard.work import spend

LETTERS = r"""[^\s0-9,|;、。:=+\-"“()&\[{]+"""
"""The pattern of a name's run of letters."""
QUOTED = r""""(?:[^"\\]|\\.)*"|“[^”]*”"""
"""The pattern of a text in quotation marks."""

_WORDS = rf"{LETTERS}(?: {LETTERS}){{0,3}}"
_OPERATOR = re.compile(r"\s*(?:(?P<whole>[-+])=|(?P<set>[:=])|(?=(?P<sign>[-+])))?\s*")
# Only where an amount ends is decided here; the dice parser has the last word on what it means.
_NUMBER = re.compile(r"[0-9]+(?:[.。][0-9]+)?")
_DICE = re.compile(r"[0-9]*d[0-9]+")
_MODIFIER = re.compile(r"[a-z]+|[0-9!<>=%]+")
_NAME = re.compile(r"[^\W0-9][\w.]*|\[[^\W0-9]\w*\]")
_WORD = re.compile(r"[^\W0-9]+")
_SIGNED = re.compile(r"[-+][0-9]+")
_SIGNS = re.compile(r"[-+\s]*")
_PERCENT = re.compile(r"(?:%(?!\s*[0-9(]))?")
_ARITHMETIC = re.compile(rf"\s*(?://|[-+*×]|/(?!\s*(?!d[0-9]){_WORDS}[:=\s]*[0-9])|x(?=[0-9(]))")
_FRACTION = re.compile(r"([0-9]{1,9})\s*/\s*([0-9]{1,9})(?:\s*/\s*([0-9]{1,9}))?")
_DASHES = str.maketrans("—–−➖➕", "----+")
_CODE = re.compile(r"(?<![0-9.])0[0-9]|^[0-9]+(?:-[0-9]+)+$")  # 0042, 1920-11-25, 555-1234
_TEXT = re.compile(rf"{QUOTED}|(?:[^\s,|;&]|&(?![^\s,|;&=]{{1,64}}=))+")  # It stops short of `&db=`.
_CITED_NAME = re.compile(r"(?:^|(?<=[-+*/(]))\[([^\W0-9]\w*)\]")  # An Excel card's `1D8+[DB]`.
_OPENS_AMOUNT = re.compile(r"[-+=(]|d?[0-9]")


class Edit(NamedTuple):
    """One parsed change to a key, whose dice are not rolled yet."""

    key: str
    kind: Literal["value", "formula", "set", "add"]
    text: str
    """A value as `/kv set` would read it, a formula, or an amount: a number or dice."""


class ValueReader(Cursor):
    """A parser for what follows a key, such as ` 24/24`, `-1d6` or `:thief`."""

    def __init__(self, text: str, system: Vocabulary) -> None:
        super().__init__(text)
        self.folded = self.folded.translate(_DASHES)
        self.system = system

    def edits_of(self, key: str) -> list[Edit]:
        """Return the edits that the text at the cursor makes to a key, or none if it can't be read."""
        operator = self.take(_OPERATOR)
        assert operator  # Every part of it is optional.
        start = self.position
        word = None if operator["whole"] else _WORD.match(self.folded, start)
        if word and (choice := self.system.choice(key, word[0])):
            self.position = word.end()
            return [Edit(choice[0], "set", str(choice[1]))]
        if self._amount(names_allowed=bool(operator["whole"])):
            amount = self.folded[start : self.position].replace("。", ".")
            self.take(_PERCENT)
            is_modifier = operator["sign"] and _SIGNED.fullmatch(amount) and self.system.is_signed(key)
            if is_modifier and self.is_whole_modifier(key, amount, is_spaced=bool(operator[0])):
                return [Edit(key, "set", amount)]
            if operator["whole"] or operator["sign"]:
                return [Edit(key, "add", negated(amount) if operator["whole"] == "-" else amount)]
            if not operator["set"] or _takes_number(self.system, key):
                return self._settings(key, amount)
            if not _CODE.search(amount) and self.is_amount_whole() and (edits := self._settings(key, amount)):
                return edits
        self.position = start
        is_bad_amount = _OPENS_AMOUNT.match(self.folded, start) and _takes_number(self.system, key)
        if not operator["set"] or is_bad_amount:
            return []
        return [Edit(key, "value", text)] if (text := self._value()) else []

    def is_whole_modifier(self, key: str, amount: str, is_spaced: bool) -> bool:
        """Whether a number with a sign, such as `+7`, is all of a modifier and no change to it."""
        return True

    def is_amount_whole(self) -> bool:
        """Whether the amount just read after a colon is all of the value. In `1920s` it is not."""
        return not self.rest

    def is_text_whole(self, text: str) -> bool:
        """Whether a text with no quotation marks stops short of whatever follows it."""
        return True

    def _settings(self, key: str, amount: str) -> list[Edit]:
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

    def _value(self) -> str:
        start = self.position
        if self.text.startswith(("[", "{"), start):
            try:
                self.position = json.JSONDecoder().raw_decode(self.text, start)[1]
            except (ValueError, RecursionError):
                return ""
            return self.text[start : self.position]
        text = self.as_typed(match) if (match := self.take(_TEXT)) else ""
        if unquoted(text) != text:
            return json.dumps(unquoted(text), ensure_ascii=False)
        return text if self.is_text_whole(text) else ""

    def _amount(self, names_allowed: bool) -> bool:
        while True:
            signs = self.take(_SIGNS)
            names_allowed = names_allowed or bool(signs and signs[0])
            term = self._brackets() or self._dice() or self.take(_NUMBER)
            if not (term or (names_allowed and self.take(_NAME))):
                return False
            if not self.take(_ARITHMETIC):
                return True
            names_allowed = True

    def _dice(self) -> bool:
        """Take dice. Letters after them are modifiers, valid or not, unless they are a known name."""
        if not self.take(_DICE):
            return False
        while (match := _MODIFIER.match(self.folded, self.position)) and not self.system.knows(match[0]):
            self.position = match.end()
        return True

    def _brackets(self) -> bool:
        depth = 0
        for end in range(self.position, min(len(self.folded), self.position + MAX_EXPRESSION_CHARS)):
            spend(0.2)
            depth += {"(": 1, ")": -1}.get(self.folded[end], 0)
            if depth <= 0:
                if end == self.position:
                    return False
                self.position = end + 1
                return True
        return False


def apply_edit(ctx: Context, record: Record, edit: Edit) -> None:
    """Make an edit to a record, rolling any dice in its amount."""
    key, kind, text = edit
    if kind == "set" and text.isascii() and text.isdecimal() and len(text) < 100:
        record.set(key, int(text))
        return
    if kind == "value":
        record.set(key, read_value(text))
        return
    is_on_sheet = kind == "formula" and isinstance(record, Character)
    if is_on_sheet and ctx.table.system.take_formula(ctx.table, record, key, text):
        return
    attribute, text = record.system.attribute(key), _CITED_NAME.sub(r"\1", text)
    if attribute and attribute.is_dice and is_number(number := read_value(text.lstrip("+"))):
        record.set(key, number)  # `db-1` and `db+1d4` are how such a value is written, not changes to it.
    elif kind == "formula" or (attribute and attribute.is_dice):
        set_formula(record, ctx.table.die, key, text.lstrip("+"), must_be_a_name=False)
    elif kind == "add":
        record.add(key, ctx.amount(text, _roller(ctx, record)))
    else:
        record.set(key, ctx.amount(text, _roller(ctx, record)))


def enter_value(ctx: Context, record: Record, key: str, text: str) -> str:
    """Store all of a box's text, as `/sheet KEY TEXT` would, and return the key as it is spelled.

    What the key holds says what the box is for. A number's box refuses what is no amount, a note's box works
    nothing out, and a new key's box takes an amount or else text.
    """
    if isinstance(record, Character):
        key = record.system.take_marks(record, key)
    for edit in _box_edits(ctx, record, key, text.strip()):
        apply_edit(ctx, record, edit)
    return record.spelling(key)


def is_familiar(record: Record, key: str) -> bool:
    """Whether the record holds a name, or some rule system knows it."""
    with suppress(Refusal):
        if record.system.knows(key) or record.has(key):
            return True
    return any(system.knows(key) for system in systems.values())


def is_notation(word: str) -> bool:
    """Whether a word that looks like a name and a value is dice notation: `d6`, `kh3` or `adv1`."""
    # Short names such as `xp` are mistyped modifiers only at the start of a reason.
    return word.isascii() and bool(_DICE.fullmatch(word.lower()) or stray_part(f"and {word}"))


def unquoted(text: str) -> str:
    """Return a text without the quotation marks around it."""
    if text.startswith(('"', "“", "＂")) and len(text) > 1:
        value = read_value(text)
        return value if isinstance(value, str) and value != text else text[1:-1]
    return text


def negated(amount: str) -> str:
    """Return an amount with a minus sign that covers all of it: `-3` or `-(1d6+1)`."""
    return f"-{amount}" if _NUMBER.fullmatch(amount) else f"-({amount})"


def _takes_number(system: Vocabulary, key: str) -> bool:
    attribute = system.attribute(key)
    return attribute is not None and not attribute.is_text


def _box_edits(ctx: Context, record: Record, key: str, text: str) -> list[Edit]:
    held, as_it_is = record.read(key), [Edit(key, "value", text)]
    if len(text) > MAX_VALUE_CHARS or re.fullmatch(QUOTED, text):
        return as_it_is
    if formula_of(held) is not None and not is_number(read_value(text)):
        return [Edit(key, "formula", text[1:] if narrow(text[:1]) == "&" else text)]
    start = ValueReader(text[:2], record.system).folded
    is_for_number = _takes_number(record.system, key) if record.system.knows(key) else is_number(held)
    if not (is_for_number or is_number(held) or held is MISSING or held is None):
        if isinstance(held, list | dict) and start.startswith(("[", "{")) and read_value(text) == text:
            raise Refusal("box.not_json", key=record.spelling(key))
        return as_it_is

    if start.startswith("&"):
        edits = [Edit(key, "formula", text[1:])]
    else:
        is_bare = is_for_number or start.startswith(("+", "-", "="))
        reader = ValueReader(text if is_bare else f":{text}", record.system)
        edits = reader.edits_of(key) if is_one_line(text) else []
        edits = [] if reader.rest or any(each.kind == "value" for each in edits) else edits
    if not is_for_number:
        return edits if edits and all(_can_work_out(ctx, record, each) for each in edits) else as_it_is
    if not edits:
        raise Refusal("box.not_a_number", key=record.spelling(key), text=one_line(text, 40))
    attribute = record.system.attribute(key)
    is_below_zero = is_number(held) and held < 0 and not (attribute and attribute.is_dice)
    if is_below_zero and re.match("-[0-9]", start):  # The box showed a minus sign, which may have been kept.
        raise Refusal("box.set_or_subtract", key=record.spelling(key), amount=one_line(text[1:], 20))
    return edits


def _can_work_out(ctx: Context, record: Record, edit: Edit) -> bool:
    """Whether an edit is an amount, and not prose that opens like one: `- rope` or `(see below)`."""
    if _NUMBER.fullmatch(edit.text.lstrip("+-")):
        return True
    try:
        names = parse_dice(_CITED_NAME.sub(r"\1", edit.text), ctx.table.die).outline.names
    except DiceError:
        return False
    sheet = _roller(ctx, record)
    return edit.kind == "formula" or all(len(name) < 64 and sheet.read(name) is not MISSING for name in names)


def _roller(ctx: Context, record: Record) -> Record:
    """Return the record whose values the names in an amount stand for."""
    return record if isinstance(record, Character) else ctx.table.character()
