"""Call of Cthulhu, 6th edition: percentile checks, resistance, and what losses bring."""

import re

from tabard.actions import Refusal, say
from tabard.dice import Hand, Judgement
from tabard.game import MISSING, Character, Kind, Record, Table, Write
from tabard.game.records.formulas import as_formula
from tabard.game.records.values import Maybe, is_number
from tabard.sheet_checks import TIMES, Asked, CheckedSystem, Plan
from tabard.text import flatten

_SEVENTH = "hard|extreme|(?:bonus|penalty)(?: die)?|困难|极难|(?:奖励|惩罚)骰?"
_SEVENTH_BEFORE = re.compile(_SEVENTH)
_SEVENTH_AFTER = re.compile(rf"(?:{_SEVENTH})(?![\w-]|\s+[a-z])")  # Not `hard to hear`.
_SMALL_BONUSES = {12: "-1d6", 16: "-1d4", 24: "0", 32: "1d4", 40: "1d6"}
"""The damage bonus, by the most that STR and SIZ add up to. Each further 16 adds a d6."""
_MOST_HUMAN = 30


class Cthulhu(CheckedSystem):
    """The rules of Call of Cthulhu, 6th edition."""

    OPTIONS = {"value": r"(?:<=|≤)\s*(N)", "times": TIMES, "against": r"(?:vs\.?|against|对抗)\s*(N)"}
    ALSO_CHECKED = ("san",)
    BARE_NUMBER = "value"

    def plan(self, asked: Asked) -> Plan:
        """Roll under a skill, under a multiple of a characteristic, or against an opposing number."""
        is_unknown = not (self.knows(asked.first) or (asked.first and asked.sheet.has(asked.first)))
        before = _SEVENTH_BEFORE.match(asked.first) if is_unknown and asked.given is None else None
        if later := before or _SEVENTH_AFTER.match(flatten(asked.reason)):
            raise Refusal("coc6.seventh", word=later[0])
        options, title = asked.options, asked.label(*asked.names)
        if "value" in options and asked.given is not None:
            raise Refusal("sheet_check.twice", part=options["value"])
        value = options.get("value", asked.given)
        value = asked.value(asked.first) if value is None else value
        if (opposing := options.get("against")) is not None:
            if "times" in options:
                raise Refusal("line.part_in_reason", part=f"*{options['times']}")
            own = value + asked.modifier
            return Plan(
                f"RESB({own}-{opposing})",
                say("coc6.resisting", own=f"{title} {own}".strip(), opposing=opposing),
            )
        is_multiplied = self.is_ability(asked.first) and "times" not in options
        if is_multiplied and value > _MOST_HUMAN and asked.sheet.user:
            raise Refusal("coc6.seventh_score", name=title, value=value)
        times = options.get("times", 5 if is_multiplied else 1)
        title += f"×{times}" if times != 1 else ""
        return Plan(f"CCB<={max(0, value * times + asked.modifier)}", title)

    def roll_check(self, hand: Hand, wide: str = "", jam: int = 0, target: int | None = None) -> Judgement:
        """Roll `CC<=60`. `CCB` has the wide criticals and fumbles, and `CC(94)` jams on 94 or more."""
        face = hand.total("1d100")
        judged = Judgement(face) if target is None else _judged(face, target, wide)
        if 0 < jam <= face:
            return Judgement(face, False, fumble=judged.fumble, facts={"malfunction": True})
        return judged

    def roll_resistance(self, hand: Hand, difference: int, wide: str = "") -> Judgement:
        """Roll `RES(12-10)`. Ten points apart, the die makes no difference."""
        face = hand.total("1d100")
        if abs(difference) >= 10:
            return Judgement(face, difference > 0, facts={"automatic": True})
        return _judged(face, 50 + 5 * difference, wide)

    def roll_combined(self, hand: Hand, first: int, second: int, wide: str = "") -> Judgement:
        """Roll `CBR(70,30)`: one roll against two skills."""
        face = hand.total("1d100")
        easier, harder = (_judged(face, target, wide) for target in sorted((first, second), reverse=True))
        facts = {"partial": easier.success != harder.success}
        return Judgement(face, easier.success, easier.critical, harder.fumble, facts=facts)

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive the damage bonus."""
        if key != "db":
            return super().base_value(record, key)
        if (bulk := record.calculator.evaluate("str+siz")) is None:
            return MISSING
        larger = f"{2 + (bulk - 41) // 16}d6"
        bonus = next((each for most, each in _SMALL_BONUSES.items() if bulk <= most), larger)
        return 0 if bonus == "0" else as_formula(bonus)

    def on_write(self, table: Table, write: Write) -> None:
        """Refuse a player's score of the 7th edition, and announce what a loss of HP or sanity brings."""
        super().on_write(table, write)
        sheet, before, after = write.record, write.before, write.after
        is_score = write.kind is Kind.SET and self.is_ability(write.key)
        if (
            is_score
            and is_number(after)
            and after > _MOST_HUMAN
            and isinstance(sheet, Character)
            and sheet.user
        ):
            raise Refusal(
                "coc6.seventh_stored", name=sheet.label(write.key), value=str(after), fifth=int(after // 5)
            )
        if write.kind is Kind.ADD and is_number(before) and is_number(after) and after < before:
            events = {
                "hp": {"dying": after <= 0, "unconscious": after <= 2, "shock": 2 * after <= before},
                "san": {
                    "lost": after <= 0,
                    "indefinite": 5 * after <= 4 * before,
                    "idea": before - after >= 5,
                },
            }
            if worst := next((name for name, holds in events.get(write.key, {}).items() if holds), None):
                table.announce(sheet.phrase(f"coc6.{worst}"), sheet.collection.audience)

    def is_down(self, record: Record) -> bool:
        """Count an investigator as out at 2 hit points, where they lose consciousness."""
        left = record.calculator.number("hp")
        return left is not None and left <= (0 if isinstance(record, Character) and record.is_secret else 2)


def _judged(face: int, target: int, wide: str) -> Judgement:
    margin, success = 5 if wide else 1, face <= min(target, 99)
    facts = {"special": success and face <= max(1, target // 5)}
    return Judgement(
        face, success, success and face <= margin, not success and face > 100 - margin, facts=facts
    )
