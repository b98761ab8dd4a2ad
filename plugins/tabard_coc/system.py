"""The Call of Cthulhu rule system: derived values, and what follows from losing hit points or sanity."""

import re
from collections.abc import Mapping

from tabard.actions import Text
from tabard.game import MISSING, Character, Kind, Record, RuleSystem, Table, TypedCall, Write
from tabard.game.records.formulas import as_formula
from tabard.game.records.values import Maybe, is_number
from tabard.work import spend
from tabard_coc.fighting import wounds
from tabard_coc.importing.pasted import follow_formula, take_weapon
from tabard_coc.notes import Notes
from tabard_coc.sanity.days import end_day_with_session
from tabard_coc.sanity.losses import PERMANENT, Mind, follow_write

_POOLS = {"hp": "hpmax", "san": "sanmax", "mp": "mpmax", "luck": ""}
"""The values that a change keeps between 0 and a maximum."""
_AT_ZERO = {"unconscious": "hp", PERMANENT: "san"}
"""The conditions that hold, with no mark, for as long as a value is 0."""
_BONUS_DIE = re.compile(r"\bb[0-9]*\b|d100b")


class Cthulhu(RuleSystem):
    """The rules of Call of Cthulhu, 7th edition."""

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive the damage bonus, build, movement rate, conditions, and skills that start from another."""
        if key.startswith("drive auto:"):  # 驾驶 is also the word for piloting.
            key = "pilot"
        elif key == "own language":  # Sheets often name it, as in 母语(中文).
            spend(len(record.peek_all()))
            named = (each for each in record.peek_all() if self.canonical(each).startswith(f"{key}:"))
            if stored := next(named, None):
                return record.get(stored)
        elif key in _AT_ZERO:
            left = record.calculator.number(_AT_ZERO[key])
            is_worse = key == "unconscious" and wounds.is_out(record)
            return 1 if left is not None and left <= 0 and not is_worse else MISSING
        if key not in ("db", "build", "mov"):
            return super().base_value(record, key)
        strength, size, dexterity, age = map(record.calculator.number, ("str", "siz", "dex", "age"))
        if strength is None or size is None:
            return MISSING
        if key == "mov":
            return MISSING if dexterity is None else _move(strength, dexterity, size, age or 0)
        build = _build(strength + size)
        if key == "build" or build <= 0:
            return build
        return as_formula("1d4" if build == 1 else f"{build - 1}d6")

    def is_down(self, record: Record) -> bool:
        """Count one who is unconscious or dead with hit points left, too."""
        return super().is_down(record) or wounds.is_out(record)

    def claims(self, call: TypedCall) -> Mapping[str, int]:
        """Count a bonus die, surprise or point-blank range as an advantage."""
        given = call.arguments
        is_near = given.get("distance") not in (None, "", "base", "long", "extreme")
        has_dice = isinstance(dice := given.get("bonus_dice"), int) and dice > 0
        is_boosted = call.action in ("check", "sanity") and any(map(_BONUS_DIE.search, call.rolls))
        return {"advantage": 1} if given.get("surprise") or is_near or has_dice or is_boosted else {}

    def take_formula(self, table: Table, record: Record, key: str, formula: str) -> bool:
        """Save a pasted weapon that has its skill's name."""
        return take_weapon(table, record, key, formula)

    def skills(self) -> list[str]:
        """Add the usual combat skills, which have a section of their own."""
        return [*super().skills(), "dodge", "brawl", "handgun"]

    def on_write(self, table: Table, write: Write) -> None:
        """Keep hit points, sanity, magic and Luck in bounds, and announce wounds and insanity."""
        follow_formula(write)
        record, key, before, after = write.record, write.key, write.before, write.after
        if key == "cthulhu mythos":
            follow_write(table, write)
        if key not in _POOLS or not is_number(after):
            return
        most = record.calculator.number(_POOLS[key])
        notices: list[Text] = []
        if write.kind is Kind.ADD and is_number(before):
            loss = before - after
            if key == "hp" and not most:  # With no maximum, it is just a number.
                notices = [record.phrase("wound.unconscious")] if after <= 0 < before else []
            else:
                write.after = after = max(0, after if most is None else min(after, max(before, most)))
                if loss > 0 and key == "hp" and most:
                    events = wounds.note_damage(record, loss, after, most)
                    notices = [record.phrase(f"wound.{event}") for event in events]
                    if "major" in events and isinstance(record, Character):
                        Notes(table, record).demand("con")
        if key == "hp" and most and is_number(before) and after > before:
            wounds.note_healing(record, after, most)
        if key == "san":
            follow_write(table, write)
        for notice in notices:
            table.announce(notice, record.collection.audience)

    def end_scene(self, table: Table, sheet: Record) -> None:
        """End a bout that is counted in rounds, and the chance to push a roll."""
        assert isinstance(sheet, Character)
        sheet.effects.end(lambda each: bool(each.rounds) and each in Mind(table, sheet).bouts)
        if (notes := Notes(table, sheet)).last_failure:
            notes.forbid_push("moved_on")

    def end_session(self, table: Table) -> None:
        """End the game day."""
        end_day_with_session(table)


def _build(bulk: int) -> int:
    """Return the build for a sum of STR and SIZ."""
    for build, most in enumerate((64, 84, 124, 164, 204), start=-2):
        if bulk <= most:
            return build
    return 3 + (bulk - 205) // 80


def _move(strength: int, dexterity: int, size: int, age: int) -> int:
    rate = 7 if max(strength, dexterity) < size else 9 if min(strength, dexterity) > size else 8
    return max(1, rate - max(0, age // 10 - 3))
