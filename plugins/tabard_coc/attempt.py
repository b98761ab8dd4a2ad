"""One d100 against one target, judged by a house rule: what all checks share."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from tabard import dice
from tabard.actions import Context, Refusal, Text, Verdict, describe_roll, lines, say
from tabard.dice.syntax import Name
from tabard.game import NARRATOR, TABLE, Audience, Character, Json, Table
from tabard.game.rules.effects import net_edge
from tabard.text import one_line
from tabard_coc.parsing import MAX_EXTRA_DICE, CheckRequest, require_skill


class Level(IntEnum):
    """A level of success. A better one is greater."""

    FUMBLE = 0
    FAILURE = 1
    SUCCESS = 2
    HARD = 3
    EXTREME = 4
    CRITICAL = 5

    @property
    def is_success(self) -> bool:
        """Whether it is a success of any degree."""
        return self >= Level.SUCCESS

    @property
    def phrase(self) -> Text:
        """The level's name, for a reply."""
        return say(f"level.{self.name.lower()}")


class HouseRule(NamedTuple):
    """The tests for a critical and for a fumble, which each take the roll and the target."""

    is_critical: Callable[[int, int], bool]
    is_fumble: Callable[[int, int], bool]
    has_degrees: bool = True


def _is_standard_fumble(roll: int, target: int) -> bool:
    return target < 50 and roll >= 96


HOUSE_RULES = {
    "0": HouseRule(lambda roll, target: roll == 1, _is_standard_fumble),
    "1": HouseRule(lambda roll, target: roll <= (1 if target < 50 else 5), _is_standard_fumble),
    "2": HouseRule(
        lambda roll, target: roll <= min(5, target), lambda roll, target: roll >= 96 and roll > target
    ),
    "3": HouseRule(lambda roll, target: roll <= 5, lambda roll, target: roll >= 96),
    "4": HouseRule(
        lambda roll, target: roll <= min(5, target // 10),
        lambda roll, target: target < 50 and roll >= 96 + target // 10,
    ),
    "5": HouseRule(
        lambda roll, target: roll <= min(2, target // 5),
        lambda roll, target: roll >= (96 if target < 50 else 99),
    ),
    "dg": HouseRule(
        lambda roll, target: roll == 1 or (roll % 11 == 0 and roll <= target),
        lambda roll, target: roll % 11 == 0 and roll > target,
        has_degrees=False,
    ),
}


def house_rule(table: Table) -> str:
    """Return the key in `HOUSE_RULES` that a table plays by."""
    chosen = table.options.peek("house_rule")
    return chosen if isinstance(chosen, str) and chosen in HOUSE_RULES else "0"


def judge(roll: int, target: int, rule: str, with_degrees: bool = True) -> Level:
    """Return the level of a roll against a target. Without degrees, hard and extreme are plain successes."""
    is_critical, is_fumble, has_degrees = HOUSE_RULES[rule]
    if roll == 100 or is_fumble(roll, target):
        return Level.FUMBLE
    if is_critical(roll, target):
        return Level.CRITICAL
    if roll > target:
        return Level.FAILURE
    if has_degrees and with_degrees and roll <= target // 2:
        return Level.EXTREME if roll <= target // 5 else Level.HARD
    return Level.SUCCESS


def highest_critical(target: int, rule: str) -> int:
    """Return the highest roll that is critical against a target, or 0 if none is."""
    return next((roll for roll in range(99, 0, -1) if judge(roll, target, rule) is Level.CRITICAL), 0)


class Attempt(NamedTuple):
    """One rolled d100, its target, and the level of success."""

    character: Character
    skill: str
    request: CheckRequest
    value: int
    """The skill's value from the sheet or as typed, before any modifier."""
    target: int
    roll: dice.Roll
    level: Level
    has_bonus_die: bool = False
    """Whether it was rolled with one, be it typed or from an effect."""

    def settled(self, level: Level | None = None) -> "Attempt":
        """Note the outcome on the roll, and return the attempt. `level` replaces the rolled one."""
        level = self.level if level is None else level
        self.roll.judge(level.is_success, critical=level is Level.CRITICAL, fumble=level is Level.FUMBLE)
        return self._replace(level=level)

    @property
    def label(self) -> Text:
        """What was rolled, such as `Listen at half`."""
        if self.request.difficulty in (None, "regular"):
            return self.skill
        return say(
            f"coc.{self.request.difficulty}", owner=self.character.owner, skill=self.skill or self.value
        )

    @property
    def subject(self) -> Text:
        """Who rolled what, such as `Ann · Listen at half`."""
        skill = self.label
        return say("coc.subject", owner=self.character.owner, skill=skill) if skill else self.character.owner

    @property
    def outcome(self) -> Text:
        """The level and the numbers, such as `Success (37/60)`."""
        return say(
            "coc.verdict",
            owner=self.character.owner,
            level=self.level.phrase,
            roll=self.roll.total,
            target=self.target,
        )

    @property
    def line(self) -> Text:
        """The subject and the outcome."""
        return say("coc.line", owner=self.character.owner, subject=self.subject, verdict=self.outcome)

    @property
    def receipt(self) -> Text:
        """The receipt for a story. It leaves out an NPC's numbers, since its target is a secret."""
        if self.character.is_secret:
            return say(
                "coc.line", owner=self.character.owner, subject=self.subject, verdict=self.level.phrase
            )
        return lines(self.line, self.working)

    @property
    def working(self) -> Text:
        """The dice, where there were more than one."""
        return describe_roll(self.roll) if len(self.roll.faces) > 1 else ""

    @property
    def verdict(self) -> Verdict:
        """The attempt as an entry of `Result.checks`."""
        return Verdict(self.character.user, self.level.name.lower(), self.level.is_success)

    @property
    def data(self) -> dict[str, Json]:
        """The attempt as data for programs and models."""
        return {
            "skill": self.skill,
            "roll": self.roll.total,
            "target": self.target,
            "level": self.level.name.lower(),
            "success": self.level.is_success,
        }


def attempt(
    ctx: Context,
    character: Character,
    request: CheckRequest,
    audience: Audience = TABLE,
    shared: dice.Roll | None = None,
) -> Attempt:
    """Roll one check for a character, with their effects, and judge it by the table's house rule.

    A `shared` roll, which was made for another skill, is judged in place of a new one.
    """
    table, skill = ctx.table, request.skill
    if request.target and character.user and ctx.speaker.user == NARRATOR:
        raise Refusal("coc.stored_only")
    if request.target:
        start = table.total(request.target, character, audience)
    else:
        require_skill(character, skill, request.rest)
        start = table.total(Name(skill), character, audience)
    effects = character.effects.on("check")
    arithmetic = request.arithmetic + "".join([effect.bonus for effect in effects])
    whole = table.total(f"({start}){arithmetic}", character, audience) if arithmetic else start
    target = max(0, whole) // request.divisor
    extra = request.extra_dice + net_edge(effects)
    more = f"{'b' if extra > 0 else 'p'}{min(abs(extra), MAX_EXTRA_DICE)}" if extra else ""
    roll, rule = shared or table.roll(f"1d100{more}", character, audience), house_rule(table)
    level = judge(roll.total, target, rule, with_degrees=request.divisor == 1)
    if request.difficulty == "critical":
        target = highest_critical(target, rule)
        level = level if level in (Level.CRITICAL, Level.FUMBLE) else Level.FAILURE
    return Attempt(character, one_line(skill, 64), request, start, target, roll, level, extra > 0).settled()
