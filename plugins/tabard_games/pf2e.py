"""Pathfinder, 2nd edition: a d20 with four degrees of success, and modifiers from proficiency."""

from tabard.actions import say
from tabard.dice import Judgement, PlainRoll
from tabard.game import MISSING, Record
from tabard.game.records.values import Maybe
from tabard.sheet_checks import DIFFICULTY, EDGES, Asked, CheckedSystem, Plan, signed

_DEGREES = ("critical_failure", "failure", "success", "critical_success")
_LOWEST_SCORE = 8
"""An attribute that is this high is an old score, since no character's modifier is."""


class Pathfinder(CheckedSystem):
    """The rules of Pathfinder, 2nd edition."""

    OPTIONS = {"difficulty": DIFFICULTY.replace("d[cv]", "dc|ac"), **EDGES}

    def plan(self, asked: Asked) -> Plan:
        """Add the whole modifier, less the penalty."""
        key = asked.first
        known = self.attribute(key)
        if known and known.rolled_with and asked.number(key) is None:
            asked.value(known.rolled_with[0])
        own = self.in_rolls(asked.sheet, key) if asked.given is None else asked.given
        penalty = self.penalty(asked) if key else 0
        bonus = (asked.value(key) if own is None else own) + asked.modifier - penalty
        die = {0: "1d20", 1: "2d20kh1", -1: "2d20kl1"}[asked.edge]
        note = say("pf2e.status", penalty=penalty) if penalty else ""
        return Plan(f"{die}{signed(bonus)}{asked.test()}", asked.label(*asked.names), note)

    def penalty(self, asked: Asked) -> int:
        """Return the worse of Frightened and Sickened."""
        return max(asked.number("frightened") or 0, asked.number("sickened") or 0)

    def judge(self, roll: PlainRoll) -> Judgement | None:
        """Judge `1d20+7>=20`. Ten over or under is critical, and a natural 20 or 1 moves it one degree."""
        if roll.comparison != ">=" or roll.target is None:
            return None
        margin = roll.total - roll.target
        degree = (margin > -10) + (margin >= 0) + (margin >= 10)
        degree = max(0, min(3, degree + (roll.natural == 20) - (roll.natural == 1)))
        return Judgement(roll.total, degree >= 2, degree == 3, degree == 0, _DEGREES[degree])

    def choice(self, key: str, word: str) -> tuple[str, int | float] | None:
        """Read `thievery trained` as `thievery rank trained`."""
        rank = f"{self.canonical(key)} rank"
        if self.knows(rank):
            key = rank if key.isascii() else self.label(rank, "zh")
        return super().choice(key, word)

    def in_rolls(self, record: Record, name: str) -> int | None:
        """Let an attribute stand for its modifier."""
        number = record.calculator.number(name) if self.is_ability(name) else None
        return number if number is None or number < _LOWEST_SCORE else (number - 10) // 2

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive a modifier: the attribute, and if trained, the level and 2 for each rank."""
        known = self.attribute(key)
        if not (known and known.rolled_with):
            return super().base_value(record, key)
        modifiers = [each for name in known.rolled_with if (each := self.in_rolls(record, name)) is not None]
        rank = record.calculator.number(f"{key.partition(':')[0]} rank") or 0
        proficiency = rank and 2 * rank + (record.calculator.number("level") or 0)
        return max(modifiers) + proficiency if modifiers else MISSING
