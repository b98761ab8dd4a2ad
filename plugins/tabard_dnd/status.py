"""A character at a glance, and temporary additions to their values."""

import re

from tabard.actions import (
    NOT_IN_STORIES,
    Context,
    Line,
    Refusal,
    Result,
    Text,
    Whose,
    action,
    lines,
    listed,
    report,
    say,
)
from tabard.actions.health import vitals
from tabard.game import MISSING, Character
from tabard.text import flatten
from tabard_dnd import wounds
from tabard_dnd.arguments import ChangesArgs
from tabard_dnd.purse import describe_purse
from tabard_dnd.resources import describe_counters, describe_slots
from tabard_dnd.scores import BUFFABLE, entries, number, put

_BUFF = re.compile(r"[\s,]*([^:=+\-0-9]+?)\s*[:=]?\s*([-+]?(?:[0-9]*d)?[0-9]+(?:[-+](?:[0-9]*d)?[0-9]+)*)")


@action(
    "game status",
    aliases=["summary"],
    tool="character_status",
    system="dnd",
    default=True,
    rank=48,
    only_reads=True,
    toolset=NOT_IN_STORIES,
)
def status(ctx: Context, args: Whose) -> Result:
    """Give a character's HP, AC, passive Perception, spell slots, counters and effects."""
    sheet, lang = ctx.table.character(args.user_id), ctx.table.lang
    keys = [key for key in ("pp", "dc", "hit dice") if sheet.get(key) is not MISSING]
    text = lines(
        f"{sheet.owner} {vitals(ctx.table, sheet)}".strip(),
        wounds.describe_dying(sheet) if sheet.system.is_down(sheet) else "",
        listed(f"{sheet.system.label(key, lang)} {number(sheet, key)}" for key in keys),
        describe_slots(sheet),
        describe_counters(sheet),
        _buffs(sheet),
        listed(effect.name for effect in sheet.effects.all),
        describe_purse(sheet),
    )
    return Result(text, ctx.worded(text))


@action("game buff", system="dnd")
def buff(ctx: Context, args: ChangesArgs) -> Result:
    """Show, set or clear the temporary additions to a character's values."""
    sheet, line = ctx.table.character(args.user_id), Line(flatten(args.change))
    system, lang = sheet.system, ctx.table.lang
    word = line.keyword("clr", "del", "show")
    if word == "clr" and not line:
        sheet.discard("buffs", "thp")
    while word == "del" and line:
        key = system.canonical(line.word())
        sheet.delete("thp" if key == "hp" else f"buffs.{_buff_name(sheet, key)}")
    text, seen = line.rest(), set()
    while text:
        if word or not (pair := _BUFF.match(text)) or system.canonical(pair[1]) not in {*BUFFABLE, "hp"}:
            raise buff.invalid("change")
        key, amount, text = system.canonical(pair[1]), int(ctx.amount(pair[2], sheet)), text[pair.end() :]
        if key in seen:
            raise Refusal("flags.twice", flag=pair[1])
        seen.add(key)
        if key == "hp":
            put(sheet, "thp", amount if amount >= 0 else number(sheet, "thp") + amount)
        else:
            sheet.set(f"{system.label('buffs', lang).lower()}.{_buff_name(sheet, key)}", amount)
    temporary = f"{system.label('thp', lang)} {number(sheet, 'thp')}" if number(sheet, "thp") else ""
    shown = listed([temporary, _buffs(sheet)]) or say("dnd.no_buffs")
    return report(
        ctx, entries(sheet, "buffs"), sheet.phrase("dnd.result", subject=sheet.owner, outcome=shown)
    )


def _buff_name(sheet: Character, key: str) -> str:
    """Return the name that a value's buff is stored under, or would be."""
    stored = (name for name in entries(sheet, "buffs") if sheet.system.canonical(name) == key)
    return next(stored, sheet.system.label(key, sheet.lang))


def _buffs(sheet: Character) -> Text:
    return listed(f"{name} {by:+}" for name, by in entries(sheet, "buffs").items() if isinstance(by, int))
