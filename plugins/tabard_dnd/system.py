"""The D&D rule system: what a sheet's values mean and lead to."""

import re
from collections.abc import Mapping
from typing import Literal

from tabard.actions import Refusal, Text
from tabard.game import MISSING, Character, Json, Kind, Record, RuleSystem, Table, TypedCall, Write, coins
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import Maybe, is_number
from tabard.text import fold, narrow
from tabard_dnd import scores, sources, wounds
from tabard_dnd.purse import gather, sums
from tabard_dnd.resources import ALL_SLOTS, keep_in_bounds
from tabard_dnd.scores import ABILITIES, TRAINED, number
from tabard_dnd.validation import validated

_PASSIVES = {"pp": "perception", "passive insight": "insight", "passive investigation": "investigation"}
_MARKED = re.compile(r"([^*]+)\*([0-9.]*)")
_SHARES: dict[str, float] = {"": 1, "1": 1, "2": 2, "0.5": 0.5, ".5": 0.5, "0": 0}
_MAXIMUM_OF = {"hp": "hpmax", "hit dice": "level"} | {key: f"{key}max" for key in ALL_SLOTS}
_COUNTER_MAXIMUM = re.compile(r"counters\.([^.]+)\.max")
_CAPPED = {maximum: key for key, maximum in _MAXIMUM_OF.items()}


class FifthEdition(RuleSystem):
    """The rules of D&D 5e."""

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive the proficiency bonus, the passive scores, and the DC and attack bonus of spells."""
        if key == "prof":
            return (
                MISSING
                if scores.is_unreadable(record, "level")
                else 2 + max(0, number(record, "level") - 1) // 4
            )
        if skill := _PASSIVES.get(key):
            return 10 + scores.bonus(record, skill) if record.has(TRAINED[skill]) else MISSING
        if key in ("dc", "spell attack") and (own := scores.spell_modifier(record)) is not None:
            return 8 * (key == "dc") + number(record, "prof") + own
        return super().base_value(record, key)

    def skills(self) -> list[str]:
        """Leave out initiative and the saves, which the sheet shows among the skills."""
        return [key for key in super().skills() if key != "initiative" and not key.endswith(" save")]

    def in_rolls(self, record: Record, name: str) -> int | None:
        """Read an ability as its modifier, and a skill or a save as its whole bonus."""
        key = self.canonical(name)
        if key in ABILITIES and not fold(name).endswith(("score", "值")):
            return scores.modifier(record, key)
        if key in TRAINED and (record.has(key) or record.has(TRAINED[key])):
            return None if scores.unreadable(record, key) else scores.bonus(record, key)
        if key == "ac" and (extra := scores.buff(record, key)) and (worn := record.calculator.number(key)):
            return worn + extra
        if key == "prof" and (trained := record.calculator.number(key)) is not None:
            return trained + scores.buff(record, key)
        return None

    def check_bonus(self, record: Record, name: str) -> int | None:
        """Return the whole bonus of an ability, a skill or a save."""
        key = self.canonical(name)
        is_known = key in TRAINED or key in ABILITIES
        return scores.checked_bonus(record, key) if is_known else super().check_bonus(record, name)

    def take_marks(self, record: Record, key: str) -> str:
        """Store the proficiency that a star gives, as in `stealth*` or `stealth*2`."""
        if not (marked := _MARKED.fullmatch(narrow(key))):
            return key
        name = self.canonical(marked[1])
        name = f"{name} save" if name in ABILITIES else name
        if name not in TRAINED or marked[2] not in _SHARES:
            raise Refusal("dnd.bad_mark", key=key)
        record.set(self.label(f"{name} prof", "en" if marked[1].isascii() else "zh"), _SHARES[marked[2]])
        return key[: marked.end(1)]

    def reminder(self, record: Record) -> Text:
        """Remind a dying character to roll a death save."""
        return record.phrase("death.reminder") if wounds.is_dying(record) else ""

    def needs_approval(self, call: TypedCall) -> Text | Literal[False] | None:
        """Say what the rules give in a story."""
        return sources.needs_approval(call)

    def claims(self, call: TypedCall) -> Mapping[str, int]:
        """Say what a call uses up of a story's allowances."""
        return sources.claims(call)

    def on_read(self, record: Record, key: str, value: Maybe) -> Maybe:
        """Read a coin as the sum of all the names that it is stored under."""
        if not coins.holds_coins(key) or coins.is_purse(key):
            return value
        return sums(record).get(self.canonical(key), value)

    def on_load(self, values: Mapping[str, Json]) -> Mapping[str, Json]:
        """Gather each coin under one name."""
        return coins.gathered(values)

    def after_edit(self, record: Record, written: Mapping[str, Kind]) -> None:
        """Gather any coins that were written, and keep hit points within a maximum's formula."""
        if keys := [key for key in written if coins.holds_coins(key)]:
            gather(record, frozenset(key for key in keys if written[key] is Kind.SET))
        # An undo puts back what was there, and its reply would turn private if a monster's sheet were read.
        if Kind.RESTORE in written.values() or not isinstance(record, Character):
            return
        if formula_of(most := record.read("hpmax")) and "hp" not in map(self.canonical, written):
            _keep_within(record, "hp", most, most)  # Any value may be in the formula.

    def on_write(self, table: Table, write: Write) -> None:
        """Validate a value, keep it within its bounds, and apply the rules of damage and death."""
        if not isinstance(sheet := write.record, Character):
            return
        write.after = after = validated(write)
        counter = _COUNTER_MAXIMUM.fullmatch(write.key)
        if write.key in _CAPPED:
            _keep_within(sheet, _CAPPED[write.key], write.before, after)
        elif counter and is_number(after) and not coins.holds_coins(counter[1]):
            _keep_within(sheet, counter[1], write.before, after)
        if not is_number(after):
            return
        is_third_save = write.key in wounds.DEATH_COUNTS and after >= 3
        if write.key == "hp":
            _change_hit_points(table, sheet, write, after)
        elif is_third_save and self.is_down(sheet) and not number(sheet, "dead"):
            wounds.settle(sheet, wounds.DEATH_COUNTS[write.key], unless=write.key)
            write.after = MISSING
        elif write.key == "thp":
            write.after = max(0, after)
        elif write.kind is Kind.ADD and write.key in _MAXIMUM_OF:
            write.after = _within_supply(sheet, write.key, after)
        elif write.kind is Kind.ADD and not coins.holds_coins(write.key):
            write.after = keep_in_bounds(sheet, write.key, after)


def _change_hit_points(table: Table, sheet: Character, write: Write, after: float) -> None:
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
        sheet.effects.release()


def _keep_within(sheet: Character, key: str, old_maximum: Maybe, new_maximum: Maybe) -> None:
    """Lower a value to a maximum that has fallen. That is no damage, so it calls for no save."""
    if formula := formula_of(new_maximum):
        new_maximum = sheet.calculator.evaluate(formula)
    if not (is_number(new_maximum) and sheet.has(key) and is_number(held := sheet.read(key))):
        return
    has_risen = is_number(old_maximum) and new_maximum >= old_maximum
    if held > new_maximum and old_maximum is not MISSING and not has_risen:
        sheet.set(key, max(0, new_maximum))
        if key == "hp" and new_maximum <= 0:
            sheet.effects.break_concentration()


def _within_supply(sheet: Character, key: str, left: float) -> float:
    """Return a new count of slots or hit dice, within the bounds that their own commands keep."""
    if left < min(0, held := number(sheet, key)):
        raise sheet.refusal("counter.short", counter=f"{sheet.label(key)} {held}", min=0)
    most = number(sheet, _MAXIMUM_OF[key])
    return min(left, max(most, held)) if most else left
