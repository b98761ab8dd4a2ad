"""Blades in the Dark: the best of a pool of d6, resistance, stress, trauma and harm."""

from functools import partial

from tabard.actions import Context, Text, say
from tabard.dice import Hand, Judgement
from tabard.game import Character, Kind, Record, Table, Write
from tabard.game.records.values import Maybe, is_number
from tabard.sheet_checks import MORE_DICE, Asked, CheckedSystem, Plan

ATTRIBUTES = ("insight", "prowess", "resolve")
_HARMS = {"lesser harm": 2, "moderate harm": 2, "severe harm": 1}
"""How many harms of each level a character can bear, from level 1 up."""
_FATAL = 4
_LAST_TRAUMA = 4
_PUSH_STRESS = 2


class Blades(CheckedSystem):
    """The rules of Blades in the Dark."""

    OPTIONS = {"dice": MORE_DICE, "push": "push|逼迫自己|逼迫|强推"}
    PAID_OPTIONS = ("push",)
    ALSO_CHECKED = ATTRIBUTES
    BARE_NUMBER = None
    REMARKS = (
        "(?:controlled|risky|desperate)(?: position)?|(?:limited|standard|great)(?: effect)?"
        "|(?:安全|受控|可控|冒险|危险|绝望|绝境)(?:处境)?|(?:有限|标准|一般|极佳|极大)(?:效果)?"
    )

    def plan(self, asked: Asked) -> Plan:
        """Roll an action's dots. An attribute is rolled only to resist, which costs stress."""
        count = max(0, asked.total(asked.names) + sum(asked.options.values()))
        title, then = asked.label(*asked.names), partial(_take_stress, asked)
        if asked.first in ATTRIBUTES:
            return Plan(f"{count}BR", say("blades.resisting", name=title), then=then, is_counted=False)
        return Plan(f"{count}BD", title, then=then)

    def roll_action(self, hand: Hand, count: int) -> Judgement:
        """Roll `3BD`. Two sixes are a critical."""
        best, is_critical = _best(hand, count)
        verdict = (
            "" if is_critical else "full_success" if best == 6 else "partial_success" if best >= 4 else ""
        )
        return Judgement(best, best >= 4, is_critical, verdict=verdict)

    def roll_resistance(self, hand: Hand, count: int) -> Judgement:
        """Roll `2BR`, which costs 6 stress less the best die. A critical clears one."""
        best, is_critical = _best(hand, count)
        return Judgement(
            best, critical=is_critical, facts={"stress": 6 - best, "stress_cleared": is_critical}
        )

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive an attribute: the number of its actions that have a dot."""
        if key not in ATTRIBUTES:
            return super().base_value(record, key)
        actions = (name for name, each in self.rules.values.items() if key in each.rolled_with)
        return sum(bool(record.calculator.number(name)) for name in actions)

    def on_write(self, table: Table, write: Write) -> None:
        """Turn the last box of stress into a trauma, and a player's lost Health into harm of that level."""
        sheet, before, after = write.record, write.before, write.after
        super().on_write(table, write)
        if write.kind is not Kind.ADD or not (is_number(before) and is_number(after)):
            return
        if write.key == "stress" and after > before and after >= (sheet.calculator.number("stressmax") or 0):
            write.after = 0
            sheet.add(sheet.label("trauma"), 1)
            is_last = (sheet.calculator.number("trauma") or 0) >= _LAST_TRAUMA
            table.announce(
                sheet.phrase("blades.retires" if is_last else "blades.trauma"), sheet.collection.audience
            )
        elif write.key == "health" and isinstance(sheet, Character) and not sheet.is_secret:
            write.after = _FATAL - _change_harm(sheet, int(before - after))


def _best(hand: Hand, count: int) -> tuple[int, bool]:
    """Return the die that counts, and whether it is a critical. With no dice, the worse of two counts."""
    if count < 1:
        return hand.faces(2, 6, lowest=1)[0], False
    faces = hand.faces(count, 6, highest=1)
    return faces[-1], faces.count(6) > 1


def _take_stress(asked: Asked, ctx: Context, judgement: Judgement) -> Text:
    facts = judgement.facts
    stress = (
        _PUSH_STRESS * ("push" in asked.options) + facts.get("stress", 0) - facts.get("stress_cleared", 0)
    )
    if stress > 0 or (stress and asked.number("stress")):
        asked.sheet.add(asked.label("stress"), stress)
    return ""


def _change_harm(sheet: Record, level: int) -> int:
    """Mark harm of a level, or with a negative one lower all harm by so much. Return the worst that is left.

    Harm for which its level has no room is a level worse.
    """
    before = [sheet.calculator.number(key) or 0 for key in _HARMS]
    if level <= 0:
        counts = (before[-level:] + [0] * len(before))[: len(before)]
    else:
        room = (
            each for each, most in enumerate(_HARMS.values(), 1) if each >= level and before[each - 1] < most
        )
        if (level := next(room, _FATAL)) == _FATAL:
            return _FATAL
        counts = [count + (each == level) for each, count in enumerate(before, 1)]
    for key, old, new in zip(_HARMS, before, counts, strict=True):
        if new != old:
            sheet.set(sheet.label(key), new)
    return max((each for each, count in enumerate(counts, 1) if count), default=0)
