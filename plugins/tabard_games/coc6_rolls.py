"""The rolls of Call of Cthulhu's 6th edition that have their own commands: sanity, growth and scores."""

import re

from tabard.actions import Context, Refusal, Result, Text, as_reason, lines, say
from tabard.dice import Judgement
from tabard.game import Character, require_rollable, values_of
from tabard.game.records.formulas import parse_dice
from tabard.sheet_checks import Asked, Plan, roll_plan, rules_at
from tabard.text import flatten

_LOSSES = re.compile(r"\s*(?:([0-9d][0-9d+*-]*)\s*/\s*)?([0-9d][0-9d+*-]*)(?!\S)")
_MASTERY = 90
_DICE = {
    **dict.fromkeys(["str", "con", "pow", "dex", "app"], "3d6"),
    "siz": "2d6+6",
    "int": "2d6+6",
    "edu": "3d6+3",
}


def check_sanity(ctx: Context, line: str, sheet: Character, with_reason: bool) -> Result:
    """Roll a sanity check for a line such as `1/1d6`, and store the loss."""
    if not (typed := _LOSSES.match(flatten(line))):
        raise Refusal("coc6.losses")
    kept, lost = (parse_dice(each or "0", ctx.table.die) for each in typed.groups())
    for each in (kept, lost):
        require_rollable(each, values_of(sheet, ctx.table.die))
    reason = as_reason(line[typed.end() :])
    asked = Asked(rules_at(ctx.table), sheet, ["san"], reason=reason if with_reason else "")

    def lose(ctx: Context, judgement: Judgement) -> Text:
        if (loss := ctx.table.total(kept if judgement.success else lost, sheet)) > 0:
            sheet.add(asked.label("san"), -loss)
        return "" if loss > 0 else say("coc6.no_loss")

    plan = Plan(f"CCB<={asked.value('san')}", asked.label("san"), then=lose)
    return roll_plan(ctx, asked, plan, earlier_rolls=len(ctx.table.rolls))


def grow(ctx: Context, sheet: Character, line: str) -> Result:
    """Roll over a skill to raise it by 1d10. Reaching 90 gives sanity too."""
    asked = rules_at(ctx.table).read_line(sheet, line, lambda amount: ctx.table.total(amount, sheet))
    asked.refuse_extras()
    known, name = sheet.system.attribute(asked.first), asked.label(asked.first)
    if asked.first == "cthulhu mythos" or (known and known.group != "skills"):
        raise Refusal("coc6.no_growth")
    before = asked.value(asked.first)

    def gain(ctx: Context, judgement: Judgement) -> Text:
        if judgement.success:
            sheet.add(name, points := ctx.table.total("1d10", sheet))
            if before < _MASTERY <= before + points and asked.number("san") is not None:
                sheet.add(asked.label("san"), ctx.table.total("2d6", sheet))
        return ""

    title = say("coc6.growth", name=name)
    return roll_plan(ctx, asked, Plan(f"1d100>{before}", title, then=gain, is_counted=False))


def roll_candidates(ctx: Context, count: int) -> Result:
    """Roll sets of characteristics, and write each as `/sheet` reads it."""
    system, lang = ctx.table.system, ctx.table.lang
    candidates = [{key: ctx.roll(dice).total for key, dice in _DICE.items()} for _ in range(count)]
    rows: list[Text] = []
    for number, scores in enumerate(candidates, 1):
        rows.append(say("coc6.candidate", number=number, total=sum(scores.values())))
        rows.append(" ".join(f"{system.label(key, lang)}:{score}" for key, score in scores.items()))
    return Result(lines(say("coc6.candidates", name=ctx.speaker.name), *rows), list(candidates))
