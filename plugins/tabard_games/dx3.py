"""Double Cross, 3rd edition: pools of d10 that roll on while they reach the critical value."""

from bisect import bisect

from tabard.actions import Refusal, say
from tabard.dice import Hand, Judgement
from tabard.sheet_checks import DIFFICULTY, MORE_DICE, Asked, CheckedSystem, Plan, remarked, signed

_MORE_DICE_FROM = (60, 80, 100, 130, 160, 200, 240, 300)
"""Each rate of Encroachment that adds a die to every check."""


class DoubleCross(CheckedSystem):
    """The rules of Double Cross, 3rd edition."""

    OPTIONS = {
        "difficulty": DIFFICULTY,
        "dice": MORE_DICE,
        "critical": r"(?:@|critical|crit|c值?|暴击值|临界值?|臨界值?|クリティカル値)\s*(N)",
    }
    MOST_NAMES = 2
    PLANS_FORMULAS = True

    def plan(self, asked: Asked) -> Plan:
        """Roll a stat's or a combo's dice and those for Encroachment, and add the skill."""
        keys, parts = (asked.names, asked.amounts) if asked.formula else self._of_values(asked)
        extra = bisect(_MORE_DICE_FROM, asked.number("encroachment") or 0) if keys else 0
        count = parts["count"] + extra + asked.options.get("dice", 0)
        bonus, parts = parts.get("bonus", 0) + asked.modifier, parts | asked.options
        critical = f"@{parts['critical']}" if "critical" in parts else ""
        test = asked.test() or (f">={parts['target']}" if "target" in parts else "")
        note = say("dx3.encroached", count=extra) if extra else ""
        return Plan(f"{max(0, count)}DX{signed(bonus)}{critical}{test}", asked.label(*keys), note)

    def _of_values(self, asked: Asked) -> tuple[list[str], dict[str, int]]:
        """Return a check's values with the stat first, and the count and the bonus that they give."""
        keys = sorted(asked.with_ability(), key=lambda key: not self.is_ability(key))
        count = asked.value(keys[0]) if keys else asked.given or 0
        if keys and not self.is_ability(keys[0]):
            raise Refusal("dx3.which_stat", name=asked.label(keys[0]))
        return keys, {"count": count, "bonus": sum(map(asked.value, keys[1:]))}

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
        judgement = Judgement(total, None if target is None else total >= target, critical=score > 10)
        return remarked(judgement, "rolled_on") if judgement.critical else judgement
