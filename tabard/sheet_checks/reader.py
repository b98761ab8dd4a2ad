"""Reading the line of a `CheckedSystem`'s check, in which each part is either used or refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabard import dice
from tabard.actions import Cursor, Refusal, as_reason
from tabard.actions.reasons import LIKE_A_UNIT, UNIT
from tabard.dice.reasons import option_in, outside_notes, split_note, stray_part, without_comment_mark
from tabard.dice.syntax import Notated
from tabard.game import Record, Vocabulary, read_formula
from tabard.game.records.formulas import formula_of
from tabard.text import flatten, one_line

_NUMBER = r"[0-9]{1,4}(?![0-9]|[.,/][0-9])"
_GAP = re.compile(r"[\s,]*")
_SIGN = re.compile(r"([-+])\s*")
_AMOUNT = re.compile(rf"[0-9]*d[0-9]+(?![a-z0-9])|\([^()]*\)|{_NUMBER}")
_GIVEN = re.compile(_NUMBER)
_ALONE = re.compile(rf"{_NUMBER}(?![^\s,+-])")
_WORD = re.compile(r"\w+")
_NO_FOE = r"(?!(?<=.)(?:target|目标)\s*[0-9])"  # Within prose, `target 2` says who.
_FRACTION = r"(?:[0-9]+/[0-9]+|[½⅓¼⅕])"  # `listen 1/2` asks for half.
_GLUED_TERM = re.compile(r"[-+][0-9]+")


class Grammar:
    """What one game's checks may hold. The arguments are as a `CheckedSystem` declares them."""

    def __init__(
        self,
        options: Mapping[str, str],
        remarks: str,
        bare_number: str | None,
        numbers_names: bool,
        most_names: int,
        other_rolls: Mapping[str, Sequence[str]],
    ) -> None:
        self.bare_number, self.numbers_names, self.most_names = bare_number, numbers_names, most_names
        self.other_rolls = {word: name for name, words in other_rolls.items() for word in words}
        # A plus joins a word to the check, and no option may start or end in the middle of a word.
        whole = r"(?:\+\s*(?=[^\W\d]))?(?:(?<![a-z])|(?![a-z]))(?:{})(?:(?<![a-z])|(?![a-z]))"
        self.options = {
            name: re.compile(whole.format(each.replace("N", _NUMBER))) for name, each in options.items()
        }
        # Chinese has no space between a name and an option.
        word = rf"[^\W\d](?:(?!{'|'.join(each.pattern for each in self.options.values())})[^\W\d])*"
        self.name = re.compile(rf"{word}(?::{word}|\({word}\))?")
        numbered = "|".join(each.pattern for each in self.options.values() if each.groups) or "(?!)"
        plain = "|".join(each.pattern for each in self.options.values() if not each.groups) or "(?!)"
        self.in_prose = re.compile(
            rf"{_NO_FOE}(?:{numbered})|(?<!\S)(?:{plain}|{_FRACTION})$|^{_FRACTION}(?!\S)"
        )
        """An option within a reason. One with no number is a mere word unless it comes last."""
        difficulty = self.options["difficulty"].pattern if "difficulty" in options else "(?!)"
        self.last_difficulty = re.compile(rf"{_NO_FOE}(?:{difficulty})(?=\)?[.。!]*$)")
        self.remark = re.compile(rf"(?:{remarks or '(?!)'})(?![^\s,+])")

    def is_option_at(self, folded: str, position: int) -> bool:
        """Whether an option starts at a position of a folded line."""
        return any(each.match(folded, position) for each in self.options.values())

    def reason(self, text: str) -> str:
        """Return a text as a reason, or raise `Refusal` if it holds what may be a part of the check."""
        before, note = split_note(f" {text}")
        for prose in (before, outside_notes(note)):
            if part := option_in(prose, self.in_prose):
                raise Refusal("line.part_in_reason", part=part)
        as_reason(outside_notes(note))
        return f"{as_reason(before)} {note}".strip()


class Piece(NamedTuple):
    """One part of a check: a value, a number, a modifier or an option."""

    meaning: tuple[str, int]
    """The same however it was spelled. For an option, it is its name and its number."""
    typed: str


@dataclass
class Parts:
    """What a line holds. `Asked` says what most of these mean."""

    names: list[str] = field(default_factory=list)
    given: int | None = None
    modifier: int = 0
    added: list[tuple[int, str]] = field(default_factory=list)
    """The values that are only added or taken away, each after its sign."""
    options: dict[str, int] = field(default_factory=dict)
    reason: str = ""
    formula: Notated | None = None
    pieces: list[Piece] = field(default_factory=list)
    end: int = 0
    """Where the last part before the reason ends."""


class _Loose(NamedTuple):
    """A part that only a space joins to the check, so that it could also be the first word of the reason."""

    start: int
    end: int
    joined: str
    """How it would be typed to belong to the check beyond doubt, with `{}` for itself."""


class CheckReader(Cursor):
    """A parser for a check: values and modifiers, options in any order among them, and then a reason."""

    def __init__(
        self, line: str, sheet: Record, system: Vocabulary, grammar: Grammar, total: Callable[[str], int]
    ) -> None:
        super().__init__(line)
        self.sheet, self.system, self.grammar, self.total = sheet, system, grammar, total
        self.parts = Parts()
        self.stored = sheet.system.by_name(sheet.peek_all())
        self.remarks: list[str] = []
        self.loose: _Loose | None = None

    def read(self) -> Parts:
        self.subject()
        while True:
            end = self.parts.end = self.position
            self.take(_GAP)
            is_spaced = self.position > end
            if not (self.option(is_spaced) or self.term() or (is_spaced and self.loose_part())):
                break
        if self.loose and self.loose.end == end and self.may_open_reason(self.loose):
            raise self.two_ways(self.loose)
        if self.position == end and self.rest:  # It is glued to the last part, as in `dex/2`.
            raise Refusal("line.part_in_reason", part=one_line(self.rest, 20))
        reason = self.rest
        if last := self.last_difficulty():
            self.set_option("difficulty", _number_in(last), reason[last.start() : last.end()])
            before, after = reason[: last.start()], reason[last.end() :]
            if before.endswith(("(", "（")):
                before, after = before[:-1], after.lstrip(")）")
            reason = before.rstrip(" ,，") + after.lstrip(".。!！")
        self.parts.reason = " ".join([*self.remarks, self.grammar.reason(reason)]).strip()
        return self.parts

    def last_difficulty(self) -> re.Match[str] | None:
        """Find a difficulty in `rest` that ends the reason's prose, as in `treat wounds dc 15`."""
        prose = dice.unmarked(split_note(f" {self.rest}")[0])[1:]
        return self.grammar.last_difficulty.search(flatten(prose).rstrip())

    def subject(self) -> None:
        """Take what is checked: a value, a number, or a value with a number in place of the sheet's."""
        parts = self.parts
        self.take(_GAP)
        start = self.position
        if amount := self.take(_AMOUNT):
            parts.given = self.total(amount[0])
        elif self.folded.startswith(("+", "-"), self.position):
            parts.given = 0
        elif name := self.name():
            self.add_name(name, start)
            if given := self.take(_GIVEN):
                parts.given = int(given[0])
                parts.pieces.append(Piece(("given", parts.given), given[0]))
            parts.formula = own_notation(self.sheet, name)
        else:
            raise Refusal("sheet_check.unreadable", part=one_line(self.rest, 20))

    def may_open_reason(self, part: _Loose) -> bool:
        """Whether a part and the plain words after it read as one phrase, as `push the door` does."""
        gap, phrase = self.folded[part.end : self.position], self.text[part.start :]
        if not self.rest or "," in gap or without_comment_mark(self.rest) is not None or stray_part(phrase):
            return False
        is_english = self.folded[part.start : part.end].isascii() and self.rest[0].isascii()
        # A Chinese phrase has no spaces, unless before a measure word.
        is_count = self.folded[part.start].isdecimal() and LIKE_A_UNIT.match(self.folded, part.end)
        return not gap or is_english or bool(is_count)

    def two_ways(self, part: _Loose) -> Refusal:
        before, word = self.text[: part.start].rstrip(" ,，").strip()[-60:], self.text[part.start : part.end]
        used = f"{before}{part.joined.format(word)} {one_line(self.text[part.end :], 40)}".strip()
        reason = f"{before} # {one_line(self.text[part.start :], 40)}"
        return Refusal("sheet_check.two_ways", part=word, used=used, reason=reason)

    def add_name(self, name: str, start: int) -> None:
        self.parts.names.append(name)
        self.parts.pieces.append(Piece((name, 0), self.text[start : self.position]))

    def name(self) -> str:
        start = self.position
        others = self.grammar.other_rolls
        known = self.system.known_prefix(self.folded[start : start + 80], self.stored | others)
        if (word := _WORD.match(self.folded, start)) and self.system.canonical(word[0]) in self.stored:
            known = max(known, word[0], key=len)  # It may end in a digit.
        self.take(self.grammar.name)
        self.position = max(self.position, start + len(known))
        name = self.system.canonical(self.text[start : self.position])
        return others.get(name, name)

    def option(self, is_spaced: bool) -> bool:
        for name, pattern in self.grammar.options.items():
            if not (match := self.take(pattern)):
                continue
            self.set_option(name, _number_in(match), self.as_typed(match))
            if is_spaced and (match[0][0] == "#" or not (pattern.groups or match[0][0] == "+")):
                self.loose = _Loose(*match.span(), "{}" if pattern.groups else "+{}")
            elif name == "difficulty" and match[0].startswith("vs"):  # As in `vs 2 guards`.
                self.loose = _Loose(*match.span(), " {},")
            if match[0][-1].isdecimal() and match[0][0] not in "*×x":  # A product is worked out first.
                self.refuse_sum(match[0])
            return True
        return False

    def refuse_sum(self, option: str) -> None:
        """Refuse a number that is glued to an option's own, as in `@10-2`."""
        is_option = self.grammar.is_option_at(self.folded, self.position)
        if not is_option and (term := _GLUED_TERM.match(self.folded, self.position)):
            raise Refusal("sheet_check.after_option", option=option, term=term[0][:20])

    def set_option(self, name: str, number: int, typed: str) -> None:
        if name in self.parts.options:
            raise Refusal("sheet_check.twice", part=typed)
        self.parts.options[name] = number
        self.parts.pieces.append(Piece((name, number), typed.strip()))

    def term(self) -> bool:
        start = self.position
        if not (sign := self.take(_SIGN)):
            return False
        if amount := self.take(_AMOUNT):
            self.parts.modifier += self.total(f"0{sign[1]}{amount[0]}")
        elif not (name := self.name()):
            raise Refusal("sheet_check.unreadable", part=one_line(self.text[start:], 20))
        elif sign[1] == "+" and self.takes_another_name():
            self.add_name(name, start)
            return True
        else:
            self.parts.added.append((int(f"{sign[1]}1"), name))
        spelling = self.folded[start : self.position].replace(" ", "")
        self.parts.pieces.append(Piece((spelling, 0), self.text[start : self.position]))
        return True

    def takes_another_name(self) -> bool:
        return not self.parts.formula and 0 < len(self.parts.names) < self.grammar.most_names

    def loose_part(self) -> bool:
        """Take a number, a remark, a branch or a second value that follows with no sign."""
        start, parts = self.position, self.parts
        if self.bare_number():
            return True
        if remark := self.take(self.grammar.remark):
            self.remarks.append(self.as_typed(remark))
            return True
        is_of_values = parts.names and parts.names[0] not in self.grammar.other_rolls.values()
        if is_of_values and self.second_value():
            return True
        self.position = start
        return False

    def bare_number(self) -> bool:
        """Take a number that stands for an option, unless it opens the reason."""
        parts, option = self.parts, self.grammar.bare_number
        if not (option and (number := _GIVEN.match(self.folded, self.position))):
            return False
        loose = _Loose(*number.span(), " {},")
        is_given = option in parts.options or self.last_difficulty()
        has_words = self.folded[number.end() :].lstrip()[:1].isalpha()
        is_prose = not _ALONE.match(self.folded, self.position) or UNIT.match(self.folded, number.end())
        if self.grammar.numbers_names and parts.names and has_words and not is_given:
            known, _, branch = parts.names[0].partition(":")
            # Only a name of the game's needs a number: a player's own has one on the sheet.
            is_own = not self.system.knows(known) or (branch and parts.names[0] in self.stored)
            if is_own or parts.given is not None:
                return False
            if is_prose:
                raise self.two_ways(loose)
        if is_prose or (is_given and has_words):
            return False
        self.position, self.loose = number.end(), None if self.grammar.numbers_names else loose
        self.set_option(option, int(number[0]), number[0])
        return True

    def second_value(self) -> bool:
        """Take a branch of the last value, or a value that the check can use with it."""
        start, names, name = self.position, self.parts.names, self.name()
        attribute, word = self.system.attribute(name), self.text[start : self.position]
        is_numbered = self.grammar.numbers_names and self.grammar.bare_number in self.parts.options
        if not is_numbered and (branch := self.system.canonical(f"{names[-1]}:{word}")) in self.stored:
            names[-1], self.loose = branch, _Loose(start, self.position, ":{}")
            return True
        if not (attribute and attribute.group in self.system.rules.checked_sections):
            return False
        earlier = list(filter(None, map(self.system.attribute, names)))
        are_two_skills = attribute.rolled_with and any(each.rolled_with for each in earlier)
        if are_two_skills or not self.takes_another_name():
            if earlier and not self.rest:  # A name alone is no prose.
                raise Refusal("line.part_in_reason", part=word)
            return False
        # An attribute and then a skill is how a check is usually said.
        if attribute.group == "abilities" or [each.group for each in earlier] != ["abilities"]:
            self.loose = _Loose(start, self.position, "+{}")
        self.add_name(name, start)
        return True


def _number_in(option: re.Match[str]) -> int:
    """Return an option's number, or 1 if it has none."""
    return int(next((each.replace(" ", "") for each in option.groups() if each), 1))


def own_notation(sheet: Record, name: str) -> Notated | None:
    """Return the roll that is stored under a name, if it is in the game's own notation."""
    is_stored = sheet.has(name) and formula_of(sheet.read(name))
    formula = read_formula(sheet, sheet.system.die, name) if is_stored else None
    return formula if isinstance(formula, Notated) else None
