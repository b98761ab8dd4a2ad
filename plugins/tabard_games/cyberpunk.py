"""Cyberpunk RED: a d10, a stat and a skill to beat a number, with wounds and death saves."""

from functools import partial

from tabard.actions import Context, Refusal, Text, say
from tabard.dice import Hand, Judgement
from tabard.game import Table, Write
from tabard.game.records.values import is_number
from tabard.sheet_checks import DIFFICULTY, Asked, CheckedSystem, Plan, remarked, signed

_LUCK = "(?:luck(?: points?)?|幸运点?|运气)"


class Cyberpunk(CheckedSystem):
    """The rules of Cyberpunk RED."""

    OPTIONS = {"difficulty": DIFFICULTY, "luck": rf"{_LUCK}\s*(N)|\+?\s*(N)\s*{_LUCK}(?!\s*[0-9])"}
    PAID_OPTIONS = ("luck",)
    MOST_NAMES = 2
    OTHER_ROLLS = {"death save": ["death save", "deathsave", "死亡豁免"]}

    def plan(self, asked: Asked) -> Plan:
        """Add a stat, a skill and spent Luck, less 2 below half of the hit points, or 4 with none."""
        if asked.first == "death save":
            asked.refuse_extras()
            under = min(10, asked.value("body") - (asked.number("death penalty") or 0))
            return Plan(f"1d10<{under}", say("cyberpunk.death_save"), then=partial(_after_death_save, asked))
        keys, left, most = asked.with_ability(), asked.number("hp"), asked.number("hpmax")
        penalty = (
            0 if not keys or left is None or not most else 4 if left < 1 else 2 if 2 * left < most else 0
        )
        note = say("games.wounds", penalty=penalty) if penalty else ""
        if keys[1:] and "luck" in keys:
            raise Refusal(
                "cyberpunk.how_much_luck", name=asked.label(*(key for key in keys if key != "luck"))
            )
        if (luck := asked.options.get("luck", 0)) and luck > (points := asked.value("luck points")):
            raise asked.sheet.refusal("cyberpunk.no_luck", left=points)
        dice = f"CP{signed(asked.total(keys) + luck - penalty)}{asked.test('>')}"
        return Plan(dice, asked.label(*keys), note, partial(_spend_luck, asked, luck) if luck else None)

    def roll_check(
        self, hand: Hand, base: int = 0, bonus: int = 0, comparison: str = ">", target: int | None = None
    ) -> Judgement:
        """Roll `CP12+2>15`. A ten adds another d10, and a one takes one away."""
        face = hand.total("1d10")
        again = hand.total("1d10") if face == 10 else hand.total("-1d10") if face == 1 else 0
        total = face + again + hand.add(base + bonus)
        success = None if target is None else total >= target + (comparison == ">")
        judgement = Judgement(total, success, critical=face == 10, fumble=face == 1)
        return remarked(judgement, "die_added" if face == 10 else "die_taken") if again else judgement

    def on_write(self, table: Table, write: Write) -> None:
        """End the penalty on death saves once a character has hit points again. EMP follows Humanity."""
        super().on_write(table, write)
        if write.key == "hp" and is_number(write.after) and write.after > 0:
            write.record.discard("death penalty")
        elif write.key == "humanity" and is_number(write.after):
            sheet, empathy = write.record, max(0, int(write.after // 10))
            if sheet.calculator.number("emp") != empathy:
                sheet.set(sheet.label("emp"), empathy)


def _spend_luck(asked: Asked, points: int, ctx: Context, judgement: Judgement) -> Text:
    asked.sheet.add(asked.label("luck points"), -points)
    return ""


def _after_death_save(asked: Asked, ctx: Context, judgement: Judgement) -> Text:
    if not judgement.success:
        asked.sheet.set(asked.label("dead"), 1)
    else:
        asked.sheet.add(asked.label("death penalty"), 1)
    return ""
