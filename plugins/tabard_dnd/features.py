"""Using a feature that a counter limits, such as Second Wind. A few of them are also applied."""

import re
from typing import NamedTuple

from tabard.actions import Context, Result, Text, describe_roll, lines, say
from tabard.actions.health import report_health
from tabard.game import Character, Json, Record
from tabard.game.rules.effects import Effect
from tabard.game.targets import reach
from tabard.text import fold, narrow
from tabard_dnd import conditions
from tabard_dnd.resources import counter_rules
from tabard_dnd.scores import number
from tabard_dnd.training import class_level

_SECOND_WIND, _LAY_ON_HANDS = ("second wind", "回气"), ("lay on hands", "圣疗")
_ACTION_SURGE = ("action surge", "动作如潮")
_ONE_MORE_ACTION: dict[str, Json] = {"is_extra_action": True}
_ACTIONS = (
    *_LAY_ON_HANDS,
    "breath weapon",
    "吐息武器",
    "channel divinity",
    "引导神力",
    "wild shape",
    "荒野形态",
)
_POOL_FOR_A_LEVEL = 5
_COUNTED = re.compile(r"(\D+)([1-9][0-9]{0,3})")


class FeatureUse(NamedTuple):
    """A counter's name, its maximum, and how much of it is to be spent."""

    name: str
    most: int
    amount: int

    @property
    def takes_action(self) -> bool:
        """Whether it uses up a turn in a fight. Most are bonus actions, or take none."""
        return fold(self.name) in _ACTIONS


def feature_named(sheet: Record, typed: str) -> FeatureUse | None:
    """Read `ki` or `lay on hands 5`, if that is one of a sheet's counters which a rest refills."""
    counted = _COUNTED.fullmatch(narrow(typed).strip())
    name, amount = (counted[1].rstrip(" ×"), int(counted[2])) if counted else (typed, 1)
    for known, rule in counter_rules(sheet).items():
        if fold(known) == fold(name) and rule.uses:
            return FeatureUse(known, rule.uses, amount)
    return None


def use_feature(ctx: Context, sheet: Character, use: FeatureUse, target: Character) -> Result:
    """Spend a feature's uses. One works only at its usual size, since a player can make any counter."""
    conditions.require_able(sheet)
    fighter, paladin, name = class_level(sheet, "fighter"), class_level(sheet, "paladin"), fold(use.name)
    sheet.add(use.name, -use.amount)
    left = say("dnd.gauge", name=use.name, left=number(sheet, use.name), most=use.most)
    used = sheet.phrase("use.feature", counter=left)
    if name in _SECOND_WIND and fighter and use.most == 1:
        roll = ctx.table.roll(f"1d10+{fighter}", sheet)
        return _heal(ctx, sheet, roll.total, lines(used, describe_roll(roll)))
    if name in _LAY_ON_HANDS and use.most <= _POOL_FOR_A_LEVEL * paladin:
        return _heal(ctx, target, use.amount, used)
    if name in _ACTION_SURGE and use.most <= (fighter >= 2) + (fighter >= 17):
        sheet.effects.add(Effect(use.name, rounds=1, details=_ONE_MORE_ACTION))
    return Result(used, {use.name: number(sheet, use.name)})


def spend_extra_action(sheet: Character) -> bool:
    """Use up the action that Action Surge has given, and return whether there was one."""
    return bool(sheet.effects.end(lambda each: each.details == _ONE_MORE_ACTION))


def _heal(ctx: Context, target: Character, points: int, headline: Text) -> Result:
    with reach(ctx.table, target):
        if 0 < number(target, "hpmax") <= number(target, "hp"):
            raise target.refusal("use.feature_kept")
        target.add("hp", points)
    return report_health(ctx, target, headline)
