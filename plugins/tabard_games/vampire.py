"""Vampire: the Masquerade, 5th edition: pools of d10 with Hunger dice, and Rouse checks."""

from functools import partial

from tabard.actions import Context, Refusal, Text, say
from tabard.dice import Hand, Judgement
from tabard.game import MISSING, Character, Kind, Record, Table, Write
from tabard.game.records.values import Maybe, is_number
from tabard.sheet_checks import DIFFICULTY, MORE_DICE, Asked, CheckedSystem, Plan

_MAX_HUNGER = 5
_BOXES = ("health", "superficial", "aggravated")
_PHYSICAL = {"strength", "dexterity", "stamina"}
_WITHOUT_HUNGER = {"willpower", "humanity"}


class Vampire(CheckedSystem):
    """The rules of Vampire: the Masquerade, 5th edition."""

    OPTIONS = {
        "difficulty": DIFFICULTY,
        "dice": MORE_DICE,
        "hunger": r"(?:hunger|h|饥渴|饥饿)\s*(N)",
        "reroll": "re-?roll|重[掷骰投]",
    }
    MOST_NAMES = 3
    ALSO_CHECKED = tuple(_WITHOUT_HUNGER)
    OTHER_ROLLS = {"rouse": ["rouse", "rouse check", "唤血", "激血", "血液唤醒"]}

    def plan(self, asked: Asked) -> Plan:
        """Roll an attribute and a skill, with Hunger in place of some dice, and two fewer if impaired."""
        if asked.first == "rouse":
            asked.refuse_extras("reroll")
            die = "2d10kh1" if asked.options else "1d10"
            return Plan(f"{die}>=6", say("vampire.rouse"), then=partial(_rouse, asked))
        if "reroll" in asked.options:
            raise Refusal("vampire.no_reroll")
        keys = asked.with_ability()
        is_tracker = not _WITHOUT_HUNGER.isdisjoint(keys)
        is_impaired = keys and asked.number("health" if _PHYSICAL & {*keys} else "willpower") == 0
        penalty = 2 if is_impaired and not is_tracker else 0
        count = max(1, asked.total(keys) + asked.options.get("dice", 0) - penalty)
        hunger = asked.options.get("hunger", 0 if is_tracker else asked.value("hunger"))
        dice = f"{asked.options.get('difficulty', '')}VMI{count}H{max(0, hunger)}"
        return Plan(dice, asked.label(*keys), say("games.wounds", penalty=penalty) if penalty else "")

    def roll_added(self, hand: Hand, count: int, hunger: int = 0, difficulty: int | None = None) -> Judgement:
        """Roll `3VMF4+2`: difficulty 3, four dice and two of Hunger. Each pair of tens is worth two more."""
        if hunger > _MAX_HUNGER:
            raise Refusal("vampire.too_hungry", limit=_MAX_HUNGER)
        hits, tens = hand.count(count, 10, ">=6", "=10") if count else (0, 0)
        hungry_hits, hungry_tens, ones = hand.count(hunger, 10, ">=6", "=10", "=1") if hunger else (0, 0, 0)
        pairs = (tens + hungry_tens) // 2
        successes = hits + hungry_hits + 2 * pairs
        is_messy = bool(pairs and hungry_tens)
        if difficulty == 0 or (
            difficulty is None and successes
        ):  # The Storyteller says whether it is enough.
            facts = {
                "if_messy": is_messy,
                "if_critical": bool(pairs) and not is_messy,
                "if_bestial": bool(ones),
            }
            return Judgement(successes, facts=facts)
        if successes >= (difficulty or 1):
            return Judgement(successes, True, critical=bool(pairs), verdict="messy" if is_messy else "")
        verdict = "bestial" if ones else "" if successes else "total_failure"
        return Judgement(successes, False, fumble=bool(verdict), verdict=verdict)

    def roll_included(
        self, hand: Hand, count: int, hunger: int = 0, difficulty: int | None = None
    ) -> Judgement:
        """Roll `3VMI6H2`: six dice, of which two are Hunger."""
        hunger = hunger if hunger > _MAX_HUNGER else min(hunger, count)
        return self.roll_added(hand, count - hunger, hunger, difficulty)

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive superficial damage: the boxes that are neither unmarked nor aggravated."""
        marked = record.calculator.evaluate("healthmax-health") if key == "superficial" else None
        if marked is None:
            return super().base_value(record, key)
        return max(0, marked - (record.calculator.number("aggravated") or 0)) or MISSING

    def on_write(self, table: Table, write: Write) -> None:
        """Keep Health and both kinds of damage to one row of boxes. Damage with no box left is aggravated."""
        sheet, key, wanted = write.record, write.key, write.after
        super().on_write(table, write)
        if key not in _BOXES:
            return
        most, left, worst = map(sheet.calculator.number, ("healthmax", "health", "aggravated"))
        wanted = 0 if wanted is MISSING and key != "health" else wanted
        if not is_number(wanted) or most is None or left is None:
            return
        worst = worst or 0
        before = {"health": left, "aggravated": worst, "superficial": sheet.calculator.number("superficial")}
        if key == "aggravated":
            after = max(0, min(int(wanted), most))
            # A sheet that is typed in may have counted new boxes already.
            marked = after - worst if write.kind is Kind.ADD else min(0, after - worst)
            left, worst = max(0, min(left - marked, most - after)), after
        elif key == "health" and write.kind is not Kind.ADD:
            left = int(wanted)
        else:
            unmarked = int(wanted if key == "health" else left - wanted + (before["superficial"] or 0))
            left, worst = max(0, min(unmarked, max(left, most - worst))), min(worst - min(0, unmarked), most)
        for name, boxes in zip(_BOXES, (left, max(0, most - left - worst), worst), strict=True):
            if name == key:
                write.after = write.after if write.after is MISSING else boxes
            elif boxes != before[name] and (name != "superficial" or sheet.has(name)):
                sheet.set(sheet.label(name), boxes)
        if worst >= most > (before["aggravated"] or 0) and sheet.user:
            table.announce(sheet.phrase("vampire.torpor"), sheet.collection.audience)

    def is_down(self, record: Record) -> bool:
        """Count a player's vampire as out only in torpor, when all of their damage is aggravated."""
        if isinstance(record, Character) and record.is_secret:
            return super().is_down(record)
        most = record.calculator.number("healthmax")
        return most is not None and (record.calculator.number("aggravated") or 0) >= most


def _rouse(asked: Asked, ctx: Context, judgement: Judgement) -> Text:
    if judgement.success:
        return ""
    if asked.value("hunger") >= _MAX_HUNGER:
        return say("vampire.frenzy")
    asked.sheet.add(asked.label("hunger"), 1)
    return ""
