"""Emoklore: as many d10 as a skill has levels, each of which succeeds at or under a target."""

from tabard.actions import Refusal
from tabard.dice import Hand, Judgement
from tabard.sheet_checks import MORE_DICE, TIMES, Asked, CheckedSystem, Plan

_LEVELS = {10: "catastrophe", 4: "miracle", 3: "triple", 2: "double", 1: "single", 0: "failure"}
"""By the fewest successes that give each."""
_HALVED = ("treat", "revive")
"""The skills that count half of their ability, rounded up."""


class Emoklore(CheckedSystem):
    """The rules of Emoklore."""

    OPTIONS = {"target": r"(?:<=|≤|target|strength|判定值|强度)\s*(N)", "dice": MORE_DICE, "times": TIMES}
    BARE_NUMBER = "target"
    ALSO_CHECKED = ("resonance",)
    MOST_NAMES = 2

    def plan(self, asked: Asked) -> Plan:
        """Roll a skill's level in dice, and at least one, under the level plus an ability."""
        keys = sorted(asked.with_ability(), key=lambda key: not self.is_ability(key))
        skills = [key for key in keys if not self.is_ability(key)]
        level = sum(map(asked.value, skills)) if keys else asked.given or 0
        count = max(1, level) if keys else level
        count = count * asked.options.get("times", 1) + asked.modifier + asked.options.get("dice", 0)
        if (target := asked.options.get("target")) is None:
            if len(keys) - len(skills) != 1 or skills[1:]:
                raise Refusal("emoklore.which_target", typed=asked.label(*asked.names) or level)
            ability = asked.value(keys[0])
            target = level + ((ability + 1) // 2 if keys[-1] in _HALVED else ability)
        else:
            keys = asked.names
        return Plan(f"{max(0, count)}DM<={target}", asked.label(*keys))

    def roll_check(self, hand: Hand, target: int, count: int = 1, extra: int = 0) -> Judgement:
        """Roll `3DM<=5`. A one adds a success, and a ten takes one away."""
        if (count := count + extra) < 1:
            return Judgement(0, False, fumble=True, facts={"no_dice": True})
        passes, ones, tens = hand.count(count, 10, f"<={max(0, target)}", "=1", "=10")
        successes = passes + ones - tens
        level = next((name for least, name in _LEVELS.items() if successes >= least), "fumble")
        return Judgement(successes, successes > 0, successes > 1, successes < 0, level)

    def roll_skill(
        self, hand: Hand, ability: int, level: int = 1, basic: str = "", bonus: int = 0
    ) -> Judgement:
        """Roll `2DA3+1`: a skill's level, its ability, and more dice. `bDA3` is for a basic skill."""
        return self.roll_check(hand, ability + (0 if basic else level), level + bonus)
