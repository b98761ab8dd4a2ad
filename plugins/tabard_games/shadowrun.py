"""Shadowrun, 5th edition: pools of d6 that hit on 5 and 6, with limits, Edge, glitches and wounds."""

from functools import partial

from tabard.actions import Context, Refusal, Text, say
from tabard.dice import Hand, Judgement
from tabard.game import Kind, Record, Table, Write
from tabard.game.records.values import Maybe, is_number
from tabard.sheet_checks import DIFFICULTY, MORE_DICE, TIMES, Asked, CheckedSystem, Plan

_LIMITS = {
    **dict.fromkeys(["body", "agility", "reaction", "strength"], "physical limit"),
    **dict.fromkeys(["willpower", "logic", "intuition"], "mental limit"),
    "charisma": "social limit",
}
_LIMITED_BY_GEAR = {
    *("archery", "automatics", "blades", "clubs", "gunnery", "heavy weapons", "longarms", "pistols"),
    *("throwing weapons", "pilot aircraft", "pilot ground craft", "pilot watercraft"),
    *("cybercombat", "electronic warfare", "hacking"),
}


class Shadowrun(CheckedSystem):
    """The rules of Shadowrun, 5th edition."""

    OPTIONS = {
        "difficulty": DIFFICULTY,
        "dice": MORE_DICE,
        "times": TIMES,
        "limit": r"(?:@|limit|force|accuracy|acc|界限|上限|强度|精度|准度)\s*(N)",
        "edge": r"(?:edge|极限)(?!\s*points|点)",
    }
    PAID_OPTIONS = ("edge",)
    MOST_NAMES = 2

    def plan(self, asked: Asked) -> Plan:
        """Roll an attribute and a skill, less one die if it is untrained and one for every three wounds."""
        keys, options = asked.with_ability(), asked.options
        skill = next((key for key in keys if key.partition(":")[0] in self.skills()), None)
        wounds = 0 if asked.first in ("", "soak") else self.penalty(asked)
        count = (asked.total(keys) - asked.modifier) * options.get("times", 1) + asked.modifier
        count += options.get("dice", 0) - wounds - bool(skill and not asked.value(skill))
        title, note = asked.label(*keys), say("games.wounds", penalty=wounds) if wounds else ""
        if "edge" in options:
            if not asked.value("edge points"):
                raise asked.sheet.refusal("shadowrun.no_edge")
            dice = f"{max(0, count + asked.value('edge'))}SE{asked.test()}"
            return Plan(dice, asked.label(*keys, "edge"), note, partial(_spend_edge, asked))
        own = next((_LIMITS[key] for key in keys if key in _LIMITS), "")
        limit = options.get("limit", asked.number(own) if skill and skill not in _LIMITED_BY_GEAR else None)
        return Plan(f"{max(0, count)}SR{f'@{limit}' if limit else ''}{asked.test()}", title, note)

    def penalty(self, asked: Asked) -> int:
        """Return one for every three boxes that are lost on a track."""
        tracks = ((asked.number(key), asked.number(f"{key}max")) for key in ("physical", "stun"))
        return sum(max(0, most - left) // 3 for left, most in tracks if left is not None and most is not None)

    def roll_pool(self, hand: Hand, count: int, kind: str, limit: int | None = None) -> Judgement:
        """Roll `12B6@5`, or `12R6` with another die for each six. More than half ones is a glitch."""
        if count < 1:
            raise Refusal("shadowrun.no_dice")
        hits, ones, sixes = hand.count(count, 6, ">=5", "=1", "=6" if kind == "R" else "=0")
        while sixes:
            count += sixes
            more, sixes = hand.count(sixes, 6, ">=5", "=6")
            hits += more
        is_glitch, counted = 2 * ones > count, hits if limit is None else min(hits, limit)
        verdict = "critical_glitch" if is_glitch and not hits else ""
        return Judgement(
            counted, verdict=verdict, facts={"glitch": is_glitch and hits > 0, "limited": counted < hits}
        )

    def roll_test(
        self, hand: Hand, count: int, kind: str, limit: int | None = None, threshold: int | None = None
    ) -> Judgement:
        """Roll `12SR@5>=3`, or `12SE>=3` with Edge. It is a pool against a threshold, which BCDice lacks."""
        pool = self.roll_pool(hand, count, "R" if kind == "SE" else "B", limit)
        success = None if threshold is None else pool.tested >= threshold
        return pool._replace(success=success, fumble=bool(pool.verdict))

    def base_value(self, record: Record, key: str) -> Maybe:
        """Derive the social limit, for which a fraction of Essence rounds up."""
        essence = record.read("essence") if key == "social limit" else None
        if is_number(essence):
            social = record.calculator.evaluate(f"(charisma*2+willpower+{int(-(-essence // 1))}+2)//3")
            if social is not None:
                return social
        return super().base_value(record, key)

    def on_write(self, table: Table, write: Write) -> None:
        """Turn every two boxes of Stun that don't fit into one of Physical."""
        unbounded, sheet = write.after, write.record
        super().on_write(table, write)
        is_stun = write.key == "stun" and write.kind is Kind.ADD and is_number(write.after)
        if is_stun and is_number(unbounded) and unbounded <= -2 and sheet.calculator.number("physical"):
            sheet.add(sheet.label("physical"), -(-unbounded // 2))

    def is_down(self, record: Record) -> bool:
        """Count one who has no Stun left, too."""
        return super().is_down(record) or record.calculator.number("stun") == 0


def _spend_edge(asked: Asked, ctx: Context, judgement: Judgement) -> Text:
    asked.sheet.add(asked.label("edge points"), -1)
    return ""
