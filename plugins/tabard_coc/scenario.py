"""`/wrapup`: everyone's growth, Luck and SAN at the end of a scenario."""

import re
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    Trait,
    action,
    lines,
    listed,
    say,
    syntax,
    undo_button,
)
from tabard.actions.checks import Group, actors, whom
from tabard.dice import Expression
from tabard.game import MISSING, Character, Json, require_rollable
from tabard.game.records.formulas import parse_dice
from tabard.wording import about, joined
from tabard_coc.growth import GrowthRoll, add_sanity, roll_growth
from tabard_coc.notes import Notes
from tabard_coc.sanity.losses import Mind, end_day

_MOST_LUCK = 99
_NO_LUCK = re.compile(r"\bnoluck\b|不回幸运", re.IGNORECASE)
_SAN = r"(?:奖励|理智|san(?:ity)?(?![a-z]))"
_LABEL = re.compile(rf"^(?:{_SAN}\s*)++[+＋:：]?|(?<=[0-9])\s*+点?{_SAN}$", re.IGNORECASE)
"""What may name the reward, as in `san+1d6` and `1d6 理智`."""


class WrapUpArgs(Args):
    """The reward, and who is given it. The default is the whole party."""

    reward: str = Field("", max_length=100)
    luck: Annotated[bool, Named] = True
    user_id: Player = None
    group: Group = ""


@action("wrapup", role=Role.KEEPER, system="coc", rank=57, traits=Trait.ENDS_SCENARIO)
def wrap_up(ctx: Context, args: WrapUpArgs) -> Result:
    """Roll everyone's growth and recovery of Luck, give each the SAN reward, and end their game day."""
    reward = parse_dice(args.reward or "0", 100)
    require_rollable(reward, {})
    party = actors(ctx, args.user_id, args.group or ("" if args.user_id else "all"))
    if npc := next((sheet for sheet in party if sheet.is_secret), None):
        raise npc.refusal("wrapup.npc")
    rows = [about(sheet.owner, _develop(ctx, sheet, reward, args.luck)) for sheet in party]
    changed: list[Json] = [
        {
            "name": sheet.owner,
            "values": {c.key: c.after for c in ctx.table.changes if c.record == sheet.address},
        }
        for sheet in party
    ]
    if args.user_id or args.group:  # The others play on, so their day does too.
        for sheet in party:
            Mind(ctx.table, sheet).end_day()
    else:
        end_day(ctx.table)
    receipt = lines(*(ctx.worded(row).replace("\n", " · ") for row in rows))
    return Result(lines(*rows), changed, receipt=receipt, buttons=undo_button(ctx.table))


@syntax("wrapup", "结团", glued=bool, system="coc")
@syntax("wrapup", system="coc")
def read_wrap_up(line: Line) -> Call:
    """Parse `/wrapup`, whose reward, mentions and `noluck` may come in any order."""
    who = whom(line)
    reward, refusals_of_luck = _NO_LUCK.subn(" ", line.rest())
    return wrap_up.call(reward=_LABEL.sub("", reward.strip()).strip(), luck=not refusals_of_luck, **who)


def _develop(ctx: Context, sheet: Character, reward: Expression, recovers_luck: bool) -> Text:
    """Apply the end of the scenario to one investigator, and return their part of the reply."""
    if (sanity := sheet.calculator.number("san")) is not None and sanity <= 0:
        return sheet.phrase("wrapup.lost")
    notes = Notes(ctx.table, sheet)
    # A skill may have been deleted since it succeeded.
    skills = [skill for skill in notes.successes if sheet.get(skill) is not MISSING]
    growths = [roll_growth(ctx, sheet, notes, GrowthRoll(skill)) for skill in skills]
    grown = [
        say("change.replaced", key=g.skill, before=g.before, after=g.before + g.gain)
        for g in growths
        if g.gain
    ]
    same = [growth.skill for growth in growths if not growth.gain]
    luck = _recover_luck(ctx, sheet) if recovers_luck else ""
    sources = [say("wrapup.mastery", skill=g.skill, gain=g.sanity) for g in growths if g.sanity]
    if sanity is not None and (points := ctx.table.total(reward, sheet)):
        if points < 0:
            raise Refusal("wrapup.negative")
        add_sanity(ctx, sheet, points)
        sources.append(say("wrapup.reward", gain=points))
    Mind(ctx.table, sheet).let_memories_fade()
    now = sheet.calculator.number("san")
    if sources and now == sheet.calculator.number("sanmax"):
        sources.append(say("wrapup.at_most"))
    sane = (
        say("wrapup.sanity", before=sanity or 0, after=now or 0, sources=listed(sources)) if sources else ""
    )
    return lines(
        sheet.phrase("wrapup.heading", grown=listed(grown) if grown else say("wrapup.no_growth")),
        say("wrapup.same", skills=listed(same)) if same else "",
        joined([luck, sane], " · "),
    )


def _recover_luck(ctx: Context, sheet: Character) -> Text:
    """Roll against Luck, and add 1d10 for a roll above it."""
    if (before := sheet.calculator.number("luck")) is None:
        return ""
    label = sheet.system.label("luck", ctx.table.lang)
    roll = ctx.table.roll("1d100", sheet)
    roll.judge(roll.total > before)
    if roll.total <= before or before >= _MOST_LUCK:
        return say("wrapup.stays", key=label, value=before)
    after = min(_MOST_LUCK, before + ctx.table.total("1d10", sheet))
    sheet.set(label, after)
    return say("change.replaced", key=label, before=before, after=after)
