"""Growth: rolling to improve the skills that have succeeded."""

import re
from typing import NamedTuple

from pydantic import Field

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Call,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    Text,
    action,
    lines,
    listed,
    say,
    syntax,
    undo_button,
)
from tabard.actions.typed_values import is_notation
from tabard.dice.syntax import Name
from tabard.game import MISSING, Character, require_rollable, systems
from tabard.game.records.formulas import parse_dice
from tabard.text import fold, one_line
from tabard.wording import about
from tabard_coc.notes import Notes, can_grow
from tabard_coc.parsing import CheckReader, require_skill

MAX_SKILLS = 40

_MASTERY = 90

_GAP = re.compile(r"[\s,|;、]*")
_GIVEN = re.compile(r"\s*([0-9]{1,3})(?![0-9d])")
_GAINS = re.compile(r"\s*\+\s*(?:([0-9d+*-]+)\s*/\s*)?([0-9d+*-]+)")


class GrowArgs(Args):
    """The skills to improve, as they were typed."""

    skills: str = Field("", max_length=500)
    user_id: Player = None


class GrowthRoll(NamedTuple):
    """One skill to roll for, any value that was typed for it, and what it gains either way."""

    skill: str
    given: int | None = None
    on_failure: str = "0"
    on_success: str = "1d10"


class Growth(NamedTuple):
    """What came of one roll for growth."""

    skill: str
    roll: int
    has_passed: bool
    before: int
    dice: str
    gain: int
    sanity: int
    """The SAN that was rolled for mastering the skill."""

    @property
    def text(self) -> Text:
        """The roll and its gains in words."""
        wording = "growth.grown" if self.has_passed else "growth.consoled" if self.gain else "growth.same"
        mastery = say("growth.mastered", skill=self.skill, gain=self.sanity) if self.sanity else ""
        return lines(say(wording, **self._asdict(), after=self.before + self.gain), mastery)


@action("grow", tool="grow_skills", system="coc", rank=52, toolset=NOT_IN_STORIES)
def grow(ctx: Context, args: GrowArgs) -> Result:
    """Roll to improve the named skills, or "all" that have succeeded. With no skills, list those."""
    character = ctx.actor(args.user_id)
    notes = Notes(ctx.table, character)
    is_all = _is_all(args.skills)
    growths = (
        [GrowthRoll(skill) for skill in notes.successes] if is_all else _read_growths(args.skills, character)
    )
    if not growths:
        wording = "growth.ready" if notes.successes else "growth.none"
        return Result(character.phrase(wording, skills=listed(notes.successes)), notes.successes)
    if len(growths) > MAX_SKILLS and not is_all:
        raise Refusal("growth.too_many", limit=MAX_SKILLS)
    rows = [roll_growth(ctx, character, notes, growth).text for growth in growths]
    return Result(
        about(character.owner, lines(character.phrase("growth.heading"), *rows)),
        {change.key: change.after for change in ctx.table.changes if change.record == character.address},
        buttons=undo_button(ctx.table),
    )


@syntax("grow", "grow", "en", glued=lambda rest: systems["coc"].knows(rest.split()[0]), system="coc")
def read_grow(line: Line) -> Call:
    """Parse `/grow` and `.en`."""
    user = line.sole_mention()
    return grow.call(skills=line.rest(), user_id=user)


def _read_growths(text: str, character: Character) -> list[GrowthRoll]:
    reader, growths = CheckReader(re.sub("[,，|｜;；、]", " ", text)), dict[str, GrowthRoll]()
    while reader.take(_GAP) and (rest := reader.rest):
        unreadable = Refusal("growth.unreadable", rest=one_line(rest, 20))
        if not (skill := reader.skill(character)):
            raise unreadable
        given, gains = reader.take(_GIVEN), reader.take(_GAINS)
        growth = GrowthRoll(skill, int(given[1]) if given else None)
        if gains:
            growth = growth._replace(on_failure=gains[1] or "0", on_success=gains[2])
            for side in (growth.on_failure, growth.on_success):
                require_rollable(parse_dice(side), {})
        if given and character.get(skill) is MISSING and (is_notation(skill + given[1]) or _is_all(skill)):
            raise unreadable
        name = character.system.canonical(skill)
        if name in growths and growths[name][1:] != growth[1:]:
            raise Refusal("growth.twice", skill=skill)
        growths[name] = growth
    return list(growths.values())


def _is_all(text: str) -> bool:
    return fold(text.strip()) in ("all", "全部")


def roll_growth(ctx: Context, character: Character, notes: Notes, growth: GrowthRoll) -> Growth:
    """Roll to improve one skill, and store what it gains. One that reaches 90 restores 2d6 SAN."""
    table, skill = ctx.table, growth.skill
    is_earned = character.system.canonical(skill) in map(character.system.canonical, notes.successes)
    if growth != GrowthRoll(skill) or not is_earned:  # On a locked sheet, only what was earned, by the book.
        table.require_unlocked()
    if growth.given is None:
        require_skill(character, skill)
    given = None if character.has(skill) else growth.given
    before = table.total(Name(skill), character) if given is None else given
    rolled = table.roll("1d100", character)
    roll = rolled.total
    has_grown = roll > min(before if growth.given is None else growth.given, 95)
    rolled.judge(has_grown)
    dice = growth.on_success if has_grown else growth.on_failure
    gain = table.total(dice, character)
    notes.use_success(skill)
    if gain:
        with table.ruling():
            character.set(skill, before + gain)
    is_mastered = before < _MASTERY <= before + gain and can_grow(
        character, character.system.canonical(skill)
    )
    sanity = table.total("2d6", character) if is_mastered and character.calculator.number("san") else 0
    add_sanity(ctx, character, sanity)
    return Growth(skill, roll, has_grown, before, dice, gain, sanity)


def add_sanity(ctx: Context, character: Character, points: int) -> None:
    """Give a character SAN that the rules award, up to their maximum."""
    if points:
        with ctx.table.ruling():
            character.add(character.label("san"), points)
