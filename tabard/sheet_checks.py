"""`/check` and its odds, for a game that only has to say which dice a sheet gives for what was asked."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from tabard import dice
from tabard.actions import (
    Check,
    Context,
    Cursor,
    Refusal,
    Result,
    Text,
    Verdict,
    as_reason,
    describe_changes,
    describe_judgement,
    describe_reason,
    describe_roll,
    lines,
    undo_button,
)
from tabard.actions.checks import describe_influences
from tabard.game import TABLE, Audience, Character, Json, Record, RuleSystem, Table, Viewer
from tabard.game.records.formulas import formula_of, parse_dice
from tabard.game.rules.effects import net_edge
from tabard.text import flatten, nearest, one_line
from tabard.wording import joined

DIFFICULTY = r"(?:difficulty|diff|threshold|target|d[cv]|tn|vs|难度|難度|目标值?|阈值|>=|≥)\s*[:=]?\s*(N)"
"""The pattern of a difficulty. In every option's pattern, `N` stands for a number."""
MORE_DICE = r"([-+]\s*N)\s*(?:dice|die|d|[个颗]?骰子?)(?![a-z0-9])"
"""The pattern of dice that are added to a pool or taken from it, as in `+2d`."""
TIMES = r"[*×x]\s*(N)"
"""The pattern of a multiplier, as in `dex*5`."""
EDGES = {"advantage": "adv|advantage|fortune|优势", "disadvantage": "dis|disadvantage|misfortune|劣势"}
"""The options of a game in which a roll can be made with the better or the worse of its dice."""

_NUMBER = r"[0-9]{1,4}(?![0-9]|[.,/][0-9])"
_GAP = re.compile(r"[\s,]*")
_SIGN = re.compile(r"([-+])\s*")
_AMOUNT = re.compile(rf"[0-9]*d[0-9]+(?![a-z0-9])|\([^()]*\)|{_NUMBER}")
_GIVEN = re.compile(_NUMBER)
_ALONE = re.compile(rf"{_NUMBER}(?![^\s,+-])")
_ASKS_FOR_CHECK = re.compile(r"\s*[./。]?(?:(?:check|r[ac])(?![a-z])|检定)")


@dataclass
class Asked:
    """What a line asks to have checked, such as `dex+stealth+1 difficulty 3 past the guard`."""

    system: "CheckedSystem"
    sheet: Record
    names: list[str] = field(default_factory=list)
    """The values that were named, as the system calls them."""
    given: int | None = None
    """A number that was typed for the first of them, as in `spot60`, or in place of any name."""
    modifier: int = 0
    """The sum of what was added, the character's effects included."""
    options: dict[str, int] = field(default_factory=dict)
    """Those of the system's `OPTIONS` that were typed. One that has no number is 1."""
    edge: int = 0
    """1 for advantage, -1 for disadvantage."""
    effects: list[str] = field(default_factory=list)
    """The names of the character's effects that bear on the roll."""
    reason: str = ""

    @property
    def first(self) -> str:
        """The first value that was named, or an empty text."""
        return self.names[0] if self.names else ""

    def number(self, key: str) -> int | None:
        """Return a value of the sheet, or None. At another game's table too, any of its names finds it."""
        if self.given is not None and key == self.first:
            return self.given
        if self.sheet.system is self.system:
            return self.sheet.calculator.number(key)
        if stored := self.system.by_name(self.sheet.peek_all()).get(key):
            return self.sheet.calculator.number(stored)
        attribute = self.system.attribute(key)
        return attribute.base if attribute and isinstance(attribute.base, int) else None

    def value(self, key: str) -> int:
        """Return what `number` does, or raise `Refusal` with the way to set the value."""
        if (number := self.number(key)) is not None:
            return number
        if not self.system.knows(key) and (likely := nearest(key, self.system.spellings(), 0.7)):
            raise Refusal("sheet_check.near", typed=one_line(key, 30), likely=likely)
        raise self.sheet.refusal("sheet_check.missing", key=self.label(key))

    def with_ability(self) -> list[str]:
        """Return the names. If there is only one, the best value that it is `rolled_with` goes first."""
        attribute = self.system.attribute(self.first) if len(self.names) == 1 else None
        if not (attribute and attribute.rolled_with):
            return self.names
        return [max(attribute.rolled_with, key=lambda key: self.number(key) or 0), self.first]

    def total(self, keys: list[str]) -> int:
        """Return the sum of some values and the modifier. A number that was typed alone counts too."""
        return sum(map(self.value, keys)) + self.modifier + (0 if self.names else self.given or 0)

    def label(self, *keys: str) -> str:
        """Return some values' names in the table's language, as in `Dexterity+Stealth`."""
        return "+".join(map(self._label, keys))

    def _label(self, key: str) -> str:
        if key not in self.system.rules.values and self.sheet.has(key):
            return self.sheet.spelling(key)
        skill, colon, branch = key.partition(":")
        return self.system.label(skill, self.sheet.lang) + colon + branch

    def test(self, comparison: str = ">=") -> str:
        """Return the difficulty as dice spell it, such as `>=15`, or nothing if none was given."""
        return f"{comparison}{self.options['difficulty']}" if "difficulty" in self.options else ""

    def refuse_extras(self) -> None:
        """Raise `Refusal` if a roll that takes no number, modifier or option was given one."""
        if self.names[1:] or self.given is not None or self.modifier or self.options:
            raise Refusal("sheet_check.takes_nothing")


def signed(number: int) -> str:
    """Return a bonus as it follows dice, such as `+2`, or nothing for 0."""
    return f"{number:+}" if number else ""


class Plan(NamedTuple):
    """The roll that a check comes to."""

    dice: str
    """As `/roll` reads them at the game's tables."""
    title: Text = ""
    """What is being checked."""
    note: Text = ""
    """What the rules have done to the roll, such as a penalty for wounds."""
    then: Callable[[Context, dice.Judgement], Text] | None = None
    """Applies what follows from the roll, and returns anything that is to be said besides the changes."""


class CheckedSystem(RuleSystem):
    """A rule system whose `/check` is one roll.

    Override `plan`, and declare `check_for(NAME)(check_sheet)`.
    """

    OPTIONS: ClassVar[Mapping[str, str]] = {"difficulty": DIFFICULTY}
    """By name, the patterns of what may follow the values, in lower case."""
    BARE_NUMBER: ClassVar[str | None] = "difficulty"
    """The option that a number with no word or sign stands for. With None, such a number is refused."""
    MOST_NAMES: ClassVar[int] = 1
    """How many values one check may name."""

    ALSO_CHECKED: ClassVar[Sequence[str]] = ()
    """The values outside `checked_sections` of which a check can be typed."""
    OTHER_ROLLS: ClassVar[Mapping[str, Sequence[str]]] = {}
    """By name, the spellings of the rolls that are of no value, such as a death save. They take no effect."""

    def plan(self, asked: Asked) -> Plan:
        """Return the roll for a check, or raise `Refusal`. It must change and roll nothing."""
        raise NotImplementedError

    def read_line(self, sheet: Record, line: str, total: Callable[[str], int]) -> Asked:
        """Return what a line asks for. `total` works out an amount that is added, such as `1d4`."""
        return _Reader(line, Asked(self, sheet), total).read()

    def read_check(self, sheet: Record, line: str, total: Callable[[str], int]) -> Asked:
        """Return what `read_line` does, with what the character's effects add to a check."""
        asked = self.read_line(sheet, line, total)
        effects = sheet.effects.on("check") if isinstance(sheet, Character) else []
        known = self.attribute(asked.first)
        is_checked = not known or (known.is_rolled and known.group in self.rules.checked_sections)
        if not (is_checked or asked.first in self.ALSO_CHECKED):
            raise Refusal("sheet_check.not_rolled", name=asked.label(asked.first))
        if asked.first not in self.OTHER_ROLLS:
            asked.modifier += sum(total(f"0{each.bonus}") for each in effects if each.bonus)
            asked.effects = [each.name for each in effects if each.bonus or "advantage" in self.OPTIONS]
        asked.edge = net_edge(effects, asked.options.keys() & EDGES.keys())
        return asked

    def check_dice(self, record: Record, line: str) -> str | None:
        """Return the dice for `check stealth`, and for `stealth` alone if that makes a check."""

        def total(amount: str) -> int:
            if (number := record.calculator.evaluate(amount)) is None:
                raise Refusal("sheet_check.no_odds", amount=one_line(amount.removeprefix("0"), 30))
            return number

        if word := _ASKS_FOR_CHECK.match(flatten(line)):
            return self.plan(self.read_check(record, line[word.end() :], total)).dice
        with suppress(Refusal):
            if (asked := self.read_check(record, line, total)).names and (
                asked.given is None or self.knows(asked.first)
            ):
                return self.plan(asked).dice
        return None

    def lacks_difficulty(self, record: Record, line: str) -> bool:
        """Whether a check takes a difficulty and has none, whatever other numbers it has."""
        if dice.notation_in(line, self.dialect(self.die)):
            return False
        asked = self.read_line(record, line, lambda amount: 0)
        return asked.first not in self.OTHER_ROLLS and "difficulty" not in asked.options

    @cached_property
    def _options(self) -> dict[str, re.Pattern[str]]:
        # No pattern may start or end in the middle of a word.
        whole = r"(?:(?<![a-z])|(?![a-z]))(?:{})(?:(?<![a-z])|(?![a-z]))"
        return {
            name: re.compile(whole.format(each.replace("N", _NUMBER))) for name, each in self.OPTIONS.items()
        }

    @cached_property
    def _name(self) -> re.Pattern[str]:
        # Chinese has no space between a name and an option.
        word = rf"[^\W\d](?:(?!{'|'.join(each.pattern for each in self._options.values())})[^\W\d])*"
        return re.compile(rf"{word}(?::{word}|\({word}\))?")


class _Reader(Cursor):
    """A parser for a check: values and modifiers, options in any order among them, and then a reason."""

    def __init__(self, line: str, asked: Asked, total: Callable[[str], int]) -> None:
        super().__init__(line)
        self.asked, self.system, self.total = asked, asked.system, total

    def read(self) -> Asked:
        asked = self.asked
        self.take(_GAP)
        if amount := self.take(_AMOUNT):
            asked.given = self.total(amount[0])
        elif self.folded.startswith(("+", "-"), self.position):
            asked.given = 0
        elif name := self.name():
            asked.names.append(name)
            asked.given = int(given[0]) if (given := self.take(_GIVEN)) else None
        else:
            raise Refusal("sheet_check.unreadable", part=one_line(self.rest, 20))
        while True:
            end = self.position
            self.take(_GAP)
            if not (self.option() or self.term() or (self.position > end and self.loose_part())):
                break
        if self.position == end and self.rest:  # It is glued to the last part, as in `dex/2`.
            raise Refusal("line.part_in_reason", part=one_line(self.rest, 20))
        prose = dice.unmarked(f" {self.folded[self.position :]}")
        for pattern in self.system._options.values():
            if pattern.groups and (stray := pattern.search(prose)):
                raise Refusal("line.part_in_reason", part=stray[0])
        asked.reason = as_reason(self.rest)
        return asked

    def name(self) -> str:
        start = self.position
        stored = self.asked.sheet.system.by_name(self.asked.sheet.peek_all())
        others = {word: name for name, words in self.system.OTHER_ROLLS.items() for word in words}
        known = self.system.known_prefix(self.folded[start : start + 80], stored | others)
        self.take(self.system._name)
        self.position = max(self.position, start + len(known))
        name = self.system.canonical(self.text[start : self.position])
        return others.get(name, name)

    def option(self) -> bool:
        for name, pattern in self.system._options.items():
            if match := self.take(pattern):
                self.set_option(name, int(match[1].replace(" ", "")) if pattern.groups else 1, match[0])
                return True
        return False

    def set_option(self, name: str, number: int, typed: str) -> None:
        if name in self.asked.options:
            raise Refusal("sheet_check.twice", part=typed)
        self.asked.options[name] = number

    def term(self) -> bool:
        start = self.position
        if not (sign := self.take(_SIGN)):
            return False
        if amount := self.take(_AMOUNT):
            self.asked.modifier += self.total(f"0{sign[1]}{amount[0]}")
        elif not (name := self.name()):
            raise Refusal("sheet_check.unreadable", part=one_line(self.text[start:], 20))
        elif sign[1] == "+" and 0 < len(self.asked.names) < self.system.MOST_NAMES:
            self.asked.names.append(name)
        else:
            self.asked.modifier += int(f"{sign[1]}1") * self.asked.value(name)
        return True

    def loose_part(self) -> bool:
        """Take a number or a second value that follows with no sign, so that neither becomes a reason."""
        start = self.position
        if self.system.BARE_NUMBER and (number := self.take(_ALONE)):
            self.set_option(self.system.BARE_NUMBER, int(number[0]), number[0])
            return True
        name = self.name()
        attribute = self.system.attribute(name)
        if attribute and attribute.group in self.system.rules.checked_sections:
            if not 0 < len(self.asked.names) < self.system.MOST_NAMES:
                raise Refusal("line.part_in_reason", part=self.text[start : self.position])
            self.asked.names.append(name)
            return True
        self.position = start
        return False


def rules_at(table: Table) -> CheckedSystem:
    """Return a table's rule system, for an action that only a `CheckedSystem` has."""
    system = table.system
    assert isinstance(system, CheckedSystem)
    return system


def check_sheet(ctx: Context, args: Check) -> Result:
    """Roll a check at a `CheckedSystem`'s table. Its own dice, typed or stored, are rolled as they are."""
    table, sheet = ctx.table, ctx.actor(args.user_id)
    system, audience = rules_at(table), ctx.speaker.user if args.hidden else TABLE
    if dice.notation_in(args.skill, table.dialect) or _is_stored_roll(sheet, args.skill):
        expression, reason = table.read_roll(args.skill, sheet)
        return roll_plan(ctx, Asked(system, sheet, reason=reason), Plan(expression.spelling), audience)
    asked = system.read_check(sheet, args.skill, lambda amount: table.total(amount, sheet, audience))
    return roll_plan(ctx, asked, system.plan(asked), audience)


def _is_stored_roll(sheet: Character, line: str) -> bool:
    """Whether a line's first word names a formula that has dice, such as an attack."""
    key = sheet.system.by_name(sheet.peek_all()).get(sheet.system.canonical("".join(line.split()[:1])))
    return bool(key and formula_of(sheet.peek(key)) and sheet.calculator.number(key) is None)


def roll_plan(ctx: Context, asked: Asked, plan: Plan, audience: Audience = TABLE) -> Result:
    """Roll a planned check by the rules that it was asked of, apply what follows, and return the reply."""
    table, sheet, dialect = ctx.table, asked.sheet, asked.system.dialect(ctx.table.die)
    roll = table.roll(dialect.judging(parse_dice(plan.dice, table.die, dialect)), sheet, audience)
    judgement = roll.judgement or dice.Judgement(roll.total)
    with table.ruling():
        sequel = plan.then(ctx, judgement) if plan.then else ""
    headline = sheet.phrase(
        "sheet_check.rolled" if plan.title else "sheet_check.untitled",
        title=plan.title,
        tested=judgement.tested,
    )
    outcome = joined([headline, describe_judgement(roll), plan.note], " · ")
    text = lines(
        [outcome, describe_influences(asked.effects), describe_reason(asked.reason)],
        *(describe_roll(each) for each, _ in table.rolls if each.faces),
        describe_changes(Viewer().filter(table.changes)) if plan.then else "",
        sequel,
    )
    data: dict[str, Json] = {"skill": asked.label(asked.names[-1]) if asked.names else plan.dice}
    return Result(
        text,
        data | judgement.as_data(),
        buttons=undo_button(table),
        receipt=lines(outcome, describe_roll(roll), sequel),
        discloses=True,
        checks=[Verdict.of(sheet.user, roll)],
    )
