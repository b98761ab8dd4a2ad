"""Double Cross, 3rd edition: pools of d10 that roll on while they reach the critical value."""

from bisect import bisect

from tabard.actions import Refusal, say
from tabard.dice import Hand, Judgement
from tabard.sheet_checks import DIFFICULTY, MORE_DICE, Asked, CheckedSystem, Plan, signed

_MORE_DICE_FROM = (60, 80, 100, 130, 160, 200, 240, 300)
"""Each rate of Encroachment that adds a die to every check."""


class DoubleCross(CheckedSystem):
    """The rules of Double Cross, 3rd edition."""

    OPTIONS = {
        "difficulty": DIFFICULTY,
        "dice": MORE_DICE,
        "critical": r"(?:@|critical|crit|c值?|暴击值)\s*(N)",
    }
    MOST_NAMES = 2

    def plan(self, asked: Asked) -> Plan:
        """Roll a stat's dice and those for Encroachment, and add the skill."""
        keys = sorted(asked.with_ability(), key=lambda key: key not in ("body", "sense", "mind", "social"))
        known = self.attribute(keys[0]) if keys else None
        if keys and not (known and known.group == "abilities"):
            asked.value(keys[0])
            raise Refusal("dx3.which_stat", name=asked.label(keys[0]))
        extra = bisect(_MORE_DICE_FROM, asked.number("encroachment") or 0) if keys else 0
        count = (asked.value(keys[0]) if keys else asked.given or 0) + extra + asked.options.get("dice", 0)
        bonus = sum(map(asked.value, keys[1:])) + asked.modifier
        critical = f"@{asked.options['critical']}" if "critical" in asked.options else ""
        dice = f"{max(0, count)}DX{signed(bonus)}{critical}{asked.test()}"
        return Plan(dice, asked.label(*keys), say("dx3.encroached", count=extra) if extra else "")

    def roll_check(
        self, hand: Hand, count: int, critical: int = 10, bonus: int = 0, target: int | None = None
    ) -> Judgement:
        """Roll `10DX+5@8>=20`. All ones are a fumble, which scores nothing."""
        if critical < 2:
            raise Refusal("dx3.low_critical")
        if count < 1:
            return Judgement(0, False, facts={"no_dice": True})
        if not (score := hand.total(f"{count}c{min(critical, 11)}")):
            return Judgement(0, None if target is None else False, fumble=True)
        total = score + hand.add(bonus)
        success, is_critical = None if target is None else total >= target, score > 10
        if success and is_critical:  # A critical only rolls on. It is no better kind of success.
            return Judgement(total, True, True, verdict="success", facts={"critical": True})
        return Judgement(total, success, is_critical)
