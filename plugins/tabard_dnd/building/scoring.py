"""`/build scores`: choosing, buying or rolling the six scores that a character starts with."""

import re

from tabard.actions import Context, Result, Text, lines, report, say
from tabard.game import Character
from tabard.text import flatten
from tabard_dnd.building.abilities import by_priority, cost_of, with_base_scores
from tabard_dnd.building.defaults import defaults
from tabard_dnd.building.describe import build_button, differences, given_up, watched_numbers
from tabard_dnd.building.picking import settled
from tabard_dnd.building.plan import Plan
from tabard_dnd.building.writing import write_plan
from tabard_dnd.scores import ABILITIES

ROLL_WORDS = ("roll", "掷骰", "骰", "随机")
_STANDARD_WORDS = ("standard", "array", "标准")
_ROLLED_WORDS = ("rolled", "自骰")
ROLLABLE = range(3, 19)


def show_scores(sheet: Character, plan: Plan, user_id: str | None) -> Result:
    """Return a character's base scores, and the ways to change them."""
    buttons = [
        build_button(say("build.roll_button"), "scores roll", user_id),
        build_button(say("build.standard_button"), "scores standard", user_id),
    ]
    text = lines(_base_line(sheet, plan), say("build.how_scores", points=defaults().points))
    return Result(text, dict(plan.base_scores), buttons=buttons)


def change_scores(ctx: Context, sheet: Character, plan: Plan, text: str) -> Result:
    """Give a character other base scores, and all that follows from them."""
    changed, numbers = (
        settled(with_base_scores(plan, _read_scores(ctx, sheet, plan, text))),
        watched_numbers(sheet),
    )
    write_plan(ctx, sheet, plan, changed)
    reply = lines(
        _base_line(sheet, changed),
        given_up(ctx, plan, changed),
        differences(ctx, sheet, plan, changed, numbers),
    )
    return report(ctx, dict(changed.base_scores), reply)


def _base_line(sheet: Character, plan: Plan) -> Text:
    scores = (f"{sheet.system.label(key, sheet.lang)} {plan.base_scores[key]}" for key in ABILITIES)
    return sheet.phrase("build.picked", topic=say("build.topic.scores"), content=" · ".join(scores))


def _read_scores(ctx: Context, sheet: Character, plan: Plan, text: str) -> dict[str, int]:
    words = re.findall(r"[0-9]{1,9}|[^\W0-9]+", flatten(text))
    if len(words) == 1 and words[0] in ROLL_WORDS:
        return by_priority(plan.priority, [ctx.table.roll("4d6kh3", sheet).total for _ in ABILITIES])
    if len(words) == 1 and words[0] in _STANDARD_WORDS:
        return by_priority(plan.priority, defaults().standard_array)
    numbers = [int(word) for word in words if word.isdecimal()]
    names = [
        sheet.system.canonical(word) for word in words if not word.isdecimal() and word not in _ROLLED_WORDS
    ]
    if not set(names) <= set(ABILITIES) or len(set(names)) < len(names):
        raise sheet.refusal("build.bad_scores")
    if names and not numbers:
        return by_priority(list(dict.fromkeys([*names, *plan.priority])), list(plan.base_scores.values()))
    if len(numbers) != len(names or ABILITIES):
        raise sheet.refusal("build.bad_scores")
    scores = dict(plan.base_scores) | dict(zip(names or ABILITIES, numbers, strict=True))
    if any(score not in ROLLABLE for score in scores.values()):
        raise sheet.refusal("build.score_range")
    is_rearranged = sorted(scores.values()) == sorted(plan.base_scores.values())
    if not is_rearranged and not set(words) & set(_ROLLED_WORDS):
        if (cost := cost_of(list(scores.values()))) is None:
            raise sheet.refusal("build.unbuyable")
        if cost > defaults().points:
            raise sheet.refusal("build.too_dear", cost=cost, points=defaults().points)
    return scores
