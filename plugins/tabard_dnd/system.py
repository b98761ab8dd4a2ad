"""What follows from a sheet's values, and what its names mean in a roll."""

import re

from tabard.actions import Refusal, Text
from tabard.game import MISSING, Character, Kind, Record, RuleSystem, Table, Write
from tabard.game.values import Maybe, is_number
from tabard.text import fold, narrow
from tabard_dnd import wounds
from tabard_dnd.counters import keep_in_bounds
from tabard_dnd.scores import ABILITIES, TRAINED, bonus, buff, modifier, number

_PASSIVES = {"pp": "perception", "passive insight": "insight", "passive investigation": "investigation"}
_MARKED = re.compile(r"([^*]+)\*([0-9.]*)")
_SHARES: dict[str, float] = {"": 1, "1": 1, "2": 2, "0.5": 0.5, ".5": 0.5, "0": 0}


class Fifth(RuleSystem):
    def base_value(self, record: Record, key: str) -> Maybe:
        if key == "prof":
            return 2 + max(0, number(record, "level") - 1) // 4
        if skill := _PASSIVES.get(key):
            return 10 + bonus(record, skill) if record.has(TRAINED[skill]) else MISSING
        if key == "dc" and (ability := self.canonical(str(record.get("spellcasting")))) in ABILITIES:
            return 8 + number(record, "prof") + (modifier(record, ability) or 0)
        return super().base_value(record, key)

    def in_rolls(self, record: Record, name: str) -> int | None:
        key = self.canonical(name)
        if key in ABILITIES and not fold(name).endswith(("score", "值")):
            return modifier(record, key)
        if key in TRAINED and (record.has(key) or record.has(TRAINED[key])):
            return bonus(record, key)
        if key == "ac" and (extra := buff(record, key)) and (worn := record.calculator.number(key)):
            return worn + extra
        return number(record, key) + buff(record, key) if key == "prof" else None

    def take_marks(self, record: Record, key: str) -> str:
        if not (marked := _MARKED.fullmatch(narrow(key))):
            return key
        name = self.canonical(marked[1])
        name = f"{name} save" if name in ABILITIES else name
        if name not in TRAINED or marked[2] not in _SHARES:
            raise Refusal("dnd.bad_mark", key=key)
        record.set(self.label(f"{name} prof", "en" if marked[1].isascii() else "zh"), _SHARES[marked[2]])
        return key[: marked.end(1)]

    def reminder(self, record: Record) -> Text:
        return record.phrase("death.reminder") if wounds.is_dying(record) else ""

    def on_write(self, table: Table, write: Write) -> None:
        sheet, after = write.record, write.after
        if not is_number(after) or not isinstance(sheet, Character):
            return
        if write.key == "hp":
            before = write.before if is_number(write.before) else 0
            if write.kind is Kind.ADD and after > before and number(sheet, "dead"):
                raise sheet.refusal("death.no_healing")
            if write.kind is Kind.ADD and after < before:
                write.after = wounds.hurt(table, sheet, before, before - after)
            elif write.kind is Kind.ADD and (most := number(sheet, "hpmax")):
                write.after = min(after, max(most, before))
            if after > 0:
                wounds.revive(table, sheet)
            elif write.kind is not Kind.ADD:
                sheet.effects.break_concentration()
        elif write.key == "thp":
            write.after = max(0, after)
        elif write.kind is Kind.ADD:
            write.after = keep_in_bounds(sheet, write.key, after)
