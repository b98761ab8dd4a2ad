"""How a d100 roll compares with its target, under each house rule."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from tabard.actions import Text, say
from tabard.game import Table


class Level(IntEnum):
    FUMBLE = 0
    FAILURE = 1
    SUCCESS = 2
    HARD = 3
    EXTREME = 4
    CRITICAL = 5

    @property
    def is_success(self) -> bool:
        return self >= Level.SUCCESS

    @property
    def phrase(self) -> Text:
        return say(f"level.{self.name.lower()}")


class HouseRule(NamedTuple):
    is_critical: Callable[[int, int], bool]
    is_fumble: Callable[[int, int], bool]
    has_degrees: bool = True


def _by_the_book(roll: int, target: int) -> bool:
    return target < 50 and roll >= 96


HOUSE_RULES = {
    "0": HouseRule(lambda roll, target: roll == 1, _by_the_book),
    "1": HouseRule(lambda roll, target: roll <= (1 if target < 50 else 5), _by_the_book),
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
    chosen = table.options.peek("house_rule")
    return chosen if isinstance(chosen, str) and chosen in HOUSE_RULES else "0"


def judge(roll: int, target: int, rule: str, with_degrees: bool = True) -> Level:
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
    """The highest roll that is critical against a target, or 0 if none is."""
    return next((roll for roll in range(99, 0, -1) if judge(roll, target, rule) is Level.CRITICAL), 0)
