"""Games that are Powered by the Apocalypse: 2d6 and a stat, for a miss, a weak hit or a strong one."""

from functools import partial

from tabard.actions import Context, Text
from tabard.dice import Judgement, PlainRoll
from tabard.sheet_checks import EDGES, Asked, CheckedSystem, Plan, signed


class Apocalypse(CheckedSystem):
    """The move that all games which are Powered by the Apocalypse share."""

    OPTIONS = EDGES
    BARE_NUMBER = None

    def plan(self, asked: Asked) -> Plan:
        """Add a stat, Ongoing and Forward."""
        bonus = asked.total(asked.names) + (asked.number("forward") or 0) + (asked.number("ongoing") or 0)
        dice = {0: "2d6", 1: "3d6kh2", -1: "3d6kl2"}[asked.edge]
        return Plan(f"{dice}{signed(bonus)}", asked.label(*asked.names), then=partial(_use_forward, asked))

    def judge(self, roll: PlainRoll) -> Judgement | None:
        """Judge `2d6+1`."""
        if roll.comparison:
            return None
        verdict = "full_success" if roll.total >= 10 else "partial_success" if roll.total >= 7 else "miss"
        return Judgement(roll.total, roll.total >= 7, verdict=verdict)


def _use_forward(asked: Asked, ctx: Context, judgement: Judgement) -> Text:
    if asked.number("forward"):
        asked.sheet.set("forward", 0)
    return ""
