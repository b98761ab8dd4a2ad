"""Nechronica: the best of some d10, where 6 succeeds, and an attack's number says what it hits."""

from functools import partial

from tabard.actions import Context, Text, say
from tabard.dice import Hand, Judgement, PlainRoll
from tabard.sheet_checks import MORE_DICE, Asked, CheckedSystem, Plan, signed

_SUCCESS, _CRITICAL = 6, 11
_PLACES = ("hit_any", "hit_legs", "hit_torso", "hit_arms", "hit_head")
"""Where an attack lands, from the lowest number that succeeds."""


class Nechronica(CheckedSystem):
    """The rules of Nechronica."""

    OPTIONS = {"dice": MORE_DICE}
    BARE_NUMBER = None

    def plan(self, asked: Asked) -> Plan:
        """Roll one die and one for each part that is risked, with the sheet's modifier for that check."""
        count = (1 if asked.names else asked.given or 1) + asked.options.get("dice", 0)
        bonus = sum(map(asked.value, asked.names)) + asked.modifier
        dice = f"{max(1, count)}{'NA' if asked.first == 'attack' else 'NC'}{signed(bonus)}"
        return Plan(dice, asked.label(*asked.names), then=partial(_follow, asked, count))

    def roll_check(self, hand: Hand, kind: str, count: int = 1, bonus: int = 0) -> Judgement:
        """Roll `2NC+1`, or `2NA+1` for an attack. A failure in which any die comes to 1 or less fumbles."""
        if count < 1:
            return Judgement(0, False, facts={"no_dice": True})
        faces = hand.faces(count, 10, highest=1)
        best, worst = faces[-1] + hand.add(bonus), faces[0] + bonus
        facts: dict[str, int] = {}
        if kind == "NA" and best >= _SUCCESS:
            facts = {"hit_chosen": best - 10} if best >= _CRITICAL else {_PLACES[best - _SUCCESS]: True}
        return Judgement(
            best, best >= _SUCCESS, best >= _CRITICAL, best < _SUCCESS and worst <= 1, facts=facts
        )

    def roll_old(self, hand: Hand, count: int, bonus: int = 0, attack: int = 0) -> Judgement:
        """Roll BCDice's older spelling, `2R10+1`, with `[1]` after it for an attack."""
        return self.roll_check(hand, "NA" if attack == 1 else "NC", count, bonus)

    def judge(self, roll: PlainRoll) -> Judgement | None:
        """Judge `1D10+2>=6`."""
        if roll.comparison != ">=" or roll.target is None:
            return None
        is_critical = roll.total >= _CRITICAL
        return Judgement(
            roll.total, is_critical or roll.passes, is_critical, not roll.passes and roll.total <= 1
        )


def _follow(asked: Asked, count: int, ctx: Context, judgement: Judgement) -> Text:
    """Add the point for a failed Madness check, and say when a fumble breaks the parts that were risked."""
    if asked.first == "madness" and not judgement.success:
        asked.sheet.add(asked.label("madness points"), 1)
    return say("nechronica.broken") if judgement.fumble and count > 1 else ""
