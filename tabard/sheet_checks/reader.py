"""Reading the line of a `CheckedSystem`'s check, in which each part is either used or refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tabard import dice
from tabard.actions import Cursor, Refusal, as_reason
from tabard.dice.reasons import numbered_term, stray_part, without_comment_mark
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
_GLUED_TERM = re.compile(r"[-+][0-9]+")


class Grammar:
    """What one game's checks may hold. The arguments are as a `CheckedSystem` declares them."""

    def __init__(
        self,
        options: Mapping[str, str],
        remarks: str,
        bare_number: str | None,
        most_names: int,
        other_rolls: Mapping[str, Sequence[str]],
    ) -> None:
        self.bare_number, self.most_names = bare_number, most_names
        self.other_rolls = {word: name for name, words in other_rolls.items() for word in words}
        # A plus joins a word to the check, and no option may start or end in the middle of a word.
        whole = r"(?:\+\s*(?=[^\W\d]))?(?:(?<![a-z])|(?![a-z]))(?:{})(?:(?<![a-z])|(?![a-z]))"
        self.options = {
            name: re.compile(whole.format(each.replace("N", _NUMBER))) for name, each in options.items()
        }
        # Chinese has no space between a name and an option.
        word = rf"[^\W\d](?:(?!{'|'.join(each.pattern for each in self.options.values())})[^\W\d])*"
        self.name = re.compile(rf"{word}(?::{word}|\({word}\))?")
        self.remark = re.compile(rf"(?:{remarks or '(?!)'})(?![^\s,+])")

    def is_option_at(self, folded: str, position: int) -> bool:
        """Whether an option starts at a position of a folded line."""
        return any(each.match(folded, position) for each in self.options.values())

    def reason(self, text: str) -> str:
        """Return a text as a reason, or raise `Refusal` if it holds what may be a part of the check."""
        prose = dice.unmarked(f" {flatten(text)}")
        found = ((each, match) for each in self.options.values() for match in each.finditer(prose))
        # One with no number counts only as a whole word, since Chinese prose may have it inside another.
        options = (match[0] for each, match in found if each.groups or _is_whole_word(match))
        if part := next(options, None):
            raise Refusal("line.part_in_reason", part=part.strip())
        reason = as_reason(text)
        if part := numbered_term(text):
            raise Refusal("line.part_in_reason", part=part)
        return reason


def _is_whole_word(match: re.Match[str]) -> bool:
    around = match.string[match.start() - 1 : match.start()] + match.string[match.end() : match.end() + 1]
    return not _WORD.search(around)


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


class _Loose(NamedTuple):
    """A part that only a space joins to the check, so that it could also be the first word of the reason."""

    start: int
    end: int
    joiner: str
    """What would join it beyond doubt."""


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
            end = self.position
            self.take(_GAP)
            is_spaced = self.position > end
            if not (self.option(is_spaced) or self.term() or (is_spaced and self.loose_part())):
                break
        if self.loose and self.loose.end == end and self.may_open_reason(self.loose):
            raise self.two_ways(self.loose)
        if self.position == end and self.rest:  # It is glued to the last part, as in `dex/2`.
            raise Refusal("line.part_in_reason", part=one_line(self.rest, 20))
        self.parts.reason = " ".join([*self.remarks, self.grammar.reason(self.rest)]).strip()
        return self.parts

    def subject(self) -> None:
        """Take what is checked: a value, a number, or a value with a number in place of the sheet's."""
        parts = self.parts
        self.take(_GAP)
        if amount := self.take(_AMOUNT):
            parts.given = self.total(amount[0])
        elif self.folded.startswith(("+", "-"), self.position):
            parts.given = 0
        elif name := self.name():
            parts.names.append(name)
            parts.given = int(given[0]) if (given := self.take(_GIVEN)) else None
            parts.formula = own_notation(self.sheet, name)
        else:
            raise Refusal("sheet_check.unreadable", part=one_line(self.rest, 20))

    def may_open_reason(self, part: _Loose) -> bool:
        """Whether a part and the plain words after it read as one phrase, as `push the door` does."""
        gap, phrase = self.folded[part.end : self.position], self.text[part.start :]
        if not self.rest or "," in gap or without_comment_mark(self.rest) is not None or stray_part(phrase):
            return False
        return not gap or self.folded[part.start : part.end].isascii()  # A Chinese phrase has no spaces.

    def two_ways(self, part: _Loose) -> Refusal:
        before, word = self.text[: part.start].rstrip(" ,，").strip()[-60:], self.text[part.start : part.end]
        used = f"{before}{part.joiner}{word} {one_line(self.text[part.end :], 40)}".strip()
        reason = f"{before} # {one_line(self.text[part.start :], 40)}"
        return Refusal("sheet_check.two_ways", part=word, used=used, reason=reason)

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
            number = next((each.replace(" ", "") for each in match.groups() if each), "")
            self.set_option(name, int(number or 1), match[0])
            if is_spaced and (match[0][0] == "#" or not (number or match[0][0] == "+")):
                self.loose = _Loose(*match.span(), "" if number else "+")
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

    def term(self) -> bool:
        start = self.position
        if not (sign := self.take(_SIGN)):
            return False
        if amount := self.take(_AMOUNT):
            self.parts.modifier += self.total(f"0{sign[1]}{amount[0]}")
        elif not (name := self.name()):
            raise Refusal("sheet_check.unreadable", part=one_line(self.text[start:], 20))
        elif sign[1] == "+" and self.takes_another_name():
            self.parts.names.append(name)
        else:
            self.parts.added.append((int(f"{sign[1]}1"), name))
        return True

    def takes_another_name(self) -> bool:
        return not self.parts.formula and 0 < len(self.parts.names) < self.grammar.most_names

    def loose_part(self) -> bool:
        """Take a number, a remark, a branch or a second value that follows with no sign."""
        start, parts = self.position, self.parts
        if self.grammar.bare_number and (number := self.take(_ALONE)):
            self.set_option(self.grammar.bare_number, int(number[0]), number[0])
            return True
        if remark := self.take(self.grammar.remark):
            self.remarks.append(self.as_typed(remark))
            return True
        name = "" if {*parts.names} & {*self.grammar.other_rolls.values()} else self.name()
        attribute, word = self.system.attribute(name), self.text[start : self.position]
        if parts.names and (branch := self.system.canonical(f"{parts.names[-1]}:{word}")) in self.stored:
            parts.names[-1], self.loose = branch, _Loose(start, self.position, ":")
            return True
        if not (attribute and attribute.group in self.system.rules.checked_sections):
            self.position = start
            return False
        if not self.takes_another_name():
            raise Refusal("line.part_in_reason", part=word)
        self.loose = _Loose(start, self.position, "+")
        others = filter(None, map(self.system.attribute, parts.names))
        if attribute.rolled_with and any(each.rolled_with for each in others):  # Two skills make no check.
            raise self.two_ways(self.loose)
        parts.names.append(name)
        return True


def own_notation(sheet: Record, name: str) -> Notated | None:
    """Return the roll that is stored under a name, if it is in the game's own notation."""
    is_stored = sheet.has(name) and formula_of(sheet.read(name))
    formula = read_formula(sheet, sheet.system.die, name) if is_stored else None
    return formula if isinstance(formula, Notated) else None
