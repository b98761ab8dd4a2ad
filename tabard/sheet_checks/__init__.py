"""`/check` and its odds, for a game that only has to say which dice a sheet gives for what was asked."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

from tabard import dice
from tabard.actions import (
    Check,
    Context,
    Refusal,
    Result,
    Text,
    Verdict,
    describe_changes,
    describe_judgement,
    describe_reason,
    describe_roll,
    lines,
    undo_button,
)
from tabard.actions.checks import (
    GroupCheck,
    actors,
    describe_influences,
    refuse_team_as_reason,
    roll_for_each,
)
from tabard.dice.reasons import option_in, outside_notes
from tabard.dice.syntax import Notated
from tabard.game import TABLE, Audience, Character, Json, Record, RuleSystem, Table, TypedCall, Viewer
from tabard.game.records.formulas import formula_of, parse_dice
from tabard.game.rules.effects import net_edge
from tabard.sheet_checks.reader import CheckReader, Grammar, own_notation
from tabard.text import flatten, nearest, one_line
from tabard.wording import joined

DIFFICULTY = (
    r"(?:difficulty|diff|threshold|target|d[cv]|tn|vs|[难難]易?度[为是]?|目标值?|阈值|>=|≥)\s*[:=]?\s*(N)"
)
"""The pattern of a difficulty. In every option's pattern, `N` stands for a number."""
MORE_DICE = r"([-+]\s*N)\s*(?:dice|die|d|[个颗]?骰子?)(?![a-z0-9])"
"""The pattern of dice that are added to a pool or taken from it, as in `+2d`."""
TIMES = r"[*×x]\s*(N)"
"""The pattern of a multiplier, as in `dex*5`."""
EDGES = {"advantage": "adv|advantage|fortune|优势", "disadvantage": "dis|disadvantage|misfortune|劣势"}
"""The options of a game in which a roll can be made with the better or the worse of its dice."""

_FIRST_KEY = re.compile(r"\s*([^\s+*/<>=≥≤-]*)")
_REPEAT = re.compile(r"\s*([0-9]{1,9})#(?=\s*\S)")
_MAX_REPEATS = 10
_LACKS_VALUE = ("sheet_check.missing", "sheet_check.near")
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
    formula: Notated | None = None
    """The roll in the game's own notation that the first name stands for, such as a stored attack."""
    amounts: dict[str, int] = field(default_factory=dict)
    """With `PLANS_FORMULAS`, what each number of the formula comes to, by its name in the notation."""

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

    def refuse_extras(self, *allowed: str) -> None:
        """Raise `Refusal` if a roll that takes no number, modifier or other option was given one."""
        if self.names[1:] or self.given is not None or self.modifier or self.options.keys() - allowed:
            wording = "sheet_check.stored" if self.formula else "sheet_check.takes_nothing"
            raise Refusal(wording, name=self.label(self.first))


def signed(number: int) -> str:
    """Return a bonus as it follows dice, such as `+2`, or nothing for 0."""
    return f"{number:+}" if number else ""


def remarked(judgement: dice.Judgement, remark: str) -> dice.Judgement:
    """Return a judgement whose critical or fumble is told as a remark, since it only changes the total."""
    if judgement.success is None:
        return judgement._replace(verdict=remark)
    return judgement._replace(verdict="success" if judgement.success else "failure", facts={remark: True})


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
    is_counted: bool = True
    """Whether a log counts it among the checks of play."""


class CheckedSystem(RuleSystem):
    """A rule system whose `/check` is one roll.

    Override `plan`, and declare `check_for(NAME)(check_sheet)`.
    """

    OPTIONS: ClassVar[Mapping[str, str]] = {"difficulty": DIFFICULTY}
    """By name, the patterns of what may follow the values, in lower case."""
    BARE_NUMBER: ClassVar[str | None] = "difficulty"
    """The option that a number with no word or sign stands for. With None, such a number is refused."""
    NUMBERS_NAMES: ClassVar[bool] = False
    """Whether that number says what is checked, as in `Ninjutsu 9`, and so can't open the reason."""
    MOST_NAMES: ClassVar[int] = 1
    """How many values one check may name."""
    PAID_OPTIONS: ClassVar[Sequence[str]] = ()
    """The options that the sheet pays for, which a player may add to a check that a story asks for."""

    ALSO_CHECKED: ClassVar[Sequence[str]] = ()
    """The values outside `checked_sections` of which a check can be typed."""
    OTHER_ROLLS: ClassVar[Mapping[str, Sequence[str]]] = {}
    """By name, the spellings of the rolls that are of no value, such as a death save. They take no effect."""
    REMARKS: ClassVar[str] = ""
    """The pattern of the game's words that change no dice. They stand among the options, and are shown."""
    PLANS_FORMULAS: ClassVar[bool] = False
    """Whether `plan` is given a check that has a `formula`. Otherwise that is rolled as it was stored."""

    def plan(self, asked: Asked) -> Plan:
        """Return the roll for a check, or raise `Refusal`. It must change and roll nothing."""
        raise NotImplementedError

    def penalty(self, asked: Asked) -> int:
        """Return what a character's state, such as their wounds, takes off checks and initiative alike."""
        return 0

    def is_ability(self, key: str) -> bool:
        """Whether a value is in the section `abilities`."""
        known = self.attribute(key)
        return known is not None and known.group == "abilities"

    def check_bonus(self, record: Record, name: str) -> int | None:
        """Take the `penalty` off a value."""
        bonus, penalty = super().check_bonus(record, name), self.penalty(Asked(self, record))
        return (bonus or 0) - penalty if penalty else bonus

    def read_reason(self, text: str) -> str:
        """Return a text as a check's reason.

        Raises:
            Refusal: If, before any `#`, it has an option or a modifier.
        """
        return self._grammar.reason(text)

    def read_line(self, sheet: Record, line: str, total: Callable[[str], int]) -> Asked:
        """Return what a line asks for. `total` works out an amount that is added, such as `1d4`."""
        parts = CheckReader(line, sheet, self, self._grammar, total).read()
        asked = Asked(self, sheet, parts.names, parts.given, parts.modifier, parts.options)
        asked.reason, asked.formula = parts.reason, parts.formula
        asked.modifier += sum(sign * asked.value(name) for sign, name in parts.added)
        return asked

    def read_check(self, sheet: Record, line: str, total: Callable[[str], int]) -> Asked:
        """Return what `read_line` does, with what the character's effects add to a check."""
        asked = self.read_line(sheet, line, total)
        if asked.formula and asked.given is not None:
            raise Refusal("line.part_in_reason", part=asked.given)
        if asked.formula and not self.PLANS_FORMULAS:
            asked.refuse_extras()
            return asked
        for name, part in asked.formula.pieces if asked.formula else ():
            if not isinstance(part, str):
                asked.amounts[name] = total(part.spelling)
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
            return self._planned(self.read_check(record, line[word.end() :], total)).dice
        with suppress(Refusal):
            if (asked := self.read_check(record, line, total)).names and (
                asked.given is None or self.knows(asked.first)
            ):
                return self._planned(asked).dice
        return None

    def lacks_difficulty(self, record: Record, line: str) -> bool:
        """Whether a check takes a difficulty and has none, whatever other numbers it has."""
        if dice.notation_in(line, self.dialect(self.die)):
            return False
        asked = self.read_line(record, line, lambda amount: 0)
        return asked.first not in self.OTHER_ROLLS and "difficulty" not in asked.options

    def as_asked(self, record: Record, asked: str, typed: str) -> tuple[str, str] | None:
        """Add a player's `PAID_OPTIONS` to an asked check, and name their other parts that it lacks."""
        repeat = _REPEAT.match(flatten(typed))
        try:
            theirs, own = (
                CheckReader(line, record, self, self._grammar, lambda amount: 0).read()
                for line in (asked, typed[repeat.end() if repeat else 0 :])
            )
        except Refusal:
            return None
        known = {each.meaning for each in theirs.pieces}
        known |= {(name, 0) for name in Asked(self, record, theirs.names).with_ability()}
        allowed = {*self.PAID_OPTIONS} & own.options.keys() - theirs.options.keys()
        extras = [each for each in own.pieces if each.meaning not in known]
        paid = "".join(f", {each.typed}," for each in extras if each.meaning[0] in allowed)
        left_out = [repeat[0] if repeat else "", *(e.typed for e in extras if e.meaning[0] not in allowed)]
        return f"{asked[: theirs.end]}{paid}{asked[theirs.end :]}", " ".join(left_out).strip()

    def needs_approval(self, call: TypedCall) -> Text | Literal[False] | None:
        """Let a check do to the sheet whatever its plan says, since that is the rules' doing."""
        return False if call.action == "check" else None

    def option_pattern(self) -> re.Pattern[str]:
        """Return what finds one of the `OPTIONS` within a reason."""
        return self._grammar.in_prose

    def _planned(self, asked: Asked) -> Plan:
        if asked.formula and not self.PLANS_FORMULAS:
            return Plan(asked.formula.spelling, asked.label(asked.first))
        return self.plan(asked)

    @cached_property
    def _grammar(self) -> Grammar:
        return Grammar(
            self.OPTIONS,
            self.REMARKS,
            self.BARE_NUMBER,
            self.NUMBERS_NAMES,
            self.MOST_NAMES,
            self.OTHER_ROLLS,
        )


def rules_at(table: Table) -> CheckedSystem:
    """Return a table's rule system, for an action that only a `CheckedSystem` has."""
    system = table.system
    assert isinstance(system, CheckedSystem)
    return system


def check_sheet(ctx: Context, args: Check) -> Result:
    """Roll a check at a `CheckedSystem`'s table: for a `GroupCheck`'s group too, and again for `3#listen`."""
    table, line, times = ctx.table, args.skill, 1
    system, audience = rules_at(table), ctx.speaker.user if args.hidden else TABLE
    repeat = _REPEAT.match(folded := flatten(line))
    if repeat and not system._grammar.is_option_at(folded, repeat.end() - 1):
        times, line = int(repeat[1]), line[repeat.end() :]
        if not 1 <= times <= _MAX_REPEATS:
            raise dice.DiceError("bad_repeat", limit=_MAX_REPEATS)

    def once(sheet: Character, with_reason: bool) -> Result:
        earlier = len(table.rolls)
        asked, plan = _read_and_plan(table, sheet, line, audience)
        refuse_team_as_reason(ctx, sheet, line, asked.reason)
        return roll_plan(ctx, asked if with_reason else replace(asked, reason=""), plan, audience, earlier)

    def series(sheet: Character, with_reason: bool) -> Result:
        results = [once(sheet, with_reason and not count) for count in range(times)]
        return results[0] if times == 1 else _in_one_reply(results)

    return check_each(ctx, args.user_id, args.group if isinstance(args, GroupCheck) else "", series)


def check_each(
    ctx: Context, user_id: str | None, group: str, roll: Callable[[Character, bool], Result]
) -> Result:
    """Return the check of one character, or of each in a group. `roll` is as for `roll_for_each`."""
    sheets = actors(ctx, user_id, group)
    return roll_for_each(ctx, sheets, roll, _LACKS_VALUE) if sheets[1:] else roll(sheets[0], True)


def _in_one_reply(results: Sequence[Result]) -> Result:
    return replace(
        results[-1],
        text=lines(*(each.text for each in results)),
        data=[each.data for each in results],
        receipt=lines(*(each.receipt or "" for each in results)),
        checks=[verdict for each in results for verdict in each.checks],
    )


def _read_and_plan(table: Table, sheet: Character, line: str, audience: Audience) -> tuple[Asked, Plan]:
    """Return what a line asks for, and its roll. Typed or ordinary stored dice are rolled as they are."""
    system = rules_at(table)
    if dice.notation_in(line, table.dialect) or _is_stored_roll(sheet, line):
        expression, reason = table.read_roll(line, sheet)
        if dice.unmarked(line) == line and (term := option_in(outside_notes(reason), table.dialect.options)):
            raise Refusal("line.part_in_reason", part=term)
        return Asked(system, sheet, reason=reason), Plan(expression.spelling)
    asked = system.read_check(sheet, line, lambda amount: table.total(amount, sheet, audience))
    return asked, system._planned(asked)


def _is_stored_roll(sheet: Character, line: str) -> bool:
    """Whether a line opens with the name of a formula that has ordinary dice, such as an attack."""
    first = _FIRST_KEY.match(flatten(line))
    key = first and sheet.system.by_name(sheet.peek_all()).get(sheet.system.canonical(first[1]))
    if not (key and formula_of(sheet.peek(key))):
        return False
    return sheet.calculator.number(key) is None and not own_notation(sheet, key)


def roll_plan(
    ctx: Context, asked: Asked, plan: Plan, audience: Audience = TABLE, earlier_rolls: int = 0
) -> Result:
    """Roll a planned check by the rules that it was asked of, apply what follows, and return the reply.

    `earlier_rolls` is how many of the call's rolls belong to other checks, and are left out of this reply.
    """
    table, sheet, dialect = ctx.table, asked.sheet, asked.system.dialect(ctx.table.die)
    earlier_changes = len(table.changes)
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
        *(describe_roll(each) for each, _ in table.rolls[earlier_rolls:] if each.faces),
        describe_changes(Viewer().filter(table.changes[earlier_changes:])) if plan.then else "",
        sequel,
    )
    data: dict[str, Json] = {"skill": asked.label(asked.names[-1]) if asked.names else plan.dice}
    return Result(
        text,
        data | judgement.as_data(),
        buttons=undo_button(table),
        receipt=lines(outcome, describe_roll(roll), sequel),
        discloses=True,
        checks=[Verdict.of(sheet.user, roll)] if plan.is_counted else [],
    )
