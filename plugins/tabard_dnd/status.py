"""A character at a glance, their purse, and temporary additions to their values."""

import re

from pydantic import Field

from tabard.actions import Context, Line, Result, Text, Whose, action, lines, listed, report, say
from tabard.actions.health import vitals
from tabard.game import MISSING, Character
from tabard.text import flatten
from tabard_dnd import wounds
from tabard_dnd.counters import describe_counters
from tabard_dnd.scores import ABILITIES, TRAINED, entries, forget, number, put
from tabard_dnd.slots import describe_slots

_COINS = ("pp", "gp", "ep", "sp", "cp")
_COIN = re.compile(rf"\s*([-+]?)\s*([0-9]{{1,9}})\s*({'|'.join(_COINS)}|(?=\s|$))")
_BUFF = re.compile(r"[\s,]*([^:=+\-0-9]+?)\s*[:=]?\s*([-+]?(?:[0-9]*d)?[0-9]+(?:[-+](?:[0-9]*d)?[0-9]+)*)")
_BUFFABLE = {*ABILITIES, *TRAINED, "ac", "prof"}


class Changes(Whose):
    change: str = Field("", max_length=500)


@action(
    "game status",
    aliases=["summary"],
    tool="character_status",
    system="dnd",
    default=True,
    rank=48,
    only_reads=True,
)
def status(ctx: Context, args: Whose) -> Result:
    """Give a character's HP, AC, passive Perception, spell slots, counters and effects."""
    sheet, lang = ctx.table.character(args.user_id), ctx.table.lang
    keys = [key for key in ("pp", "dc", "hit dice") if sheet.get(key) is not MISSING]
    text = lines(
        f"{sheet.owner} {vitals(ctx.table, sheet)}".strip(),
        wounds.standing(sheet) if wounds.is_down(sheet) else "",
        listed(f"{sheet.system.label(key, lang)} {number(sheet, key)}" for key in keys),
        describe_slots(sheet),
        describe_counters(sheet),
        _buffs(sheet),
        listed(effect.name for effect in sheet.effects.all),
        _purse(sheet),
    )
    return Result(text, ctx.worded(text))


@action("game coins", aliases=["coinpurse"], system="dnd")
def coins(ctx: Context, args: Changes) -> Result:
    sheet, text, sign = ctx.table.character(args.user_id), flatten(args.change).strip(), "+"
    while text:
        if not (coin := _COIN.match(text)):
            raise coins.invalid("change")
        sign, kind, text = coin[1] or sign, coin[3] or "gp", text[coin.end() :]
        if (left := number(sheet, f"purse.{kind}") + int(sign + coin[2])) < 0:
            raise sheet.refusal("purse.short", kind=kind, count=number(sheet, f"purse.{kind}"))
        sheet.set(f"purse.{kind}", left)
    return _shown(ctx, sheet, _purse(sheet) or "0 gp", "purse")


@action("game buff", system="dnd")
def buff(ctx: Context, args: Changes) -> Result:
    sheet, line = ctx.table.character(args.user_id), Line(flatten(args.change))
    system, lang = sheet.system, ctx.table.lang
    word = line.keyword("clr", "del", "show")
    if word == "clr" and not line:
        forget(sheet, "buffs", "thp")
    while word == "del" and line:
        key = system.canonical(line.word())
        held = [f"buffs.{name}" for name in entries(sheet, "buffs") if system.canonical(name) == key]
        sheet.delete("thp" if key == "hp" else held[0] if held else f"buffs.{system.label(key, lang)}")
    text = line.rest()
    while text:
        if word or not (pair := _BUFF.match(text)) or system.canonical(pair[1]) not in {*_BUFFABLE, "hp"}:
            raise buff.invalid("change")
        key, amount, text = system.canonical(pair[1]), int(ctx.amount(pair[2], sheet)), text[pair.end() :]
        if key == "hp":
            put(sheet, "thp", amount if amount >= 0 else number(sheet, "thp") + amount, lang)
        else:
            stored = (name for name in entries(sheet, "buffs") if system.canonical(name) == key)
            buffs = system.label("buffs", lang).lower()
            sheet.set(f"{buffs}.{next(stored, system.label(key, lang))}", amount)
    shield = f"{system.label('thp', lang)} {number(sheet, 'thp')}" if number(sheet, "thp") else ""
    return _shown(ctx, sheet, listed([shield, _buffs(sheet)]) or say("dnd.no_buffs"), "buffs")


def _shown(ctx: Context, sheet: Character, shown: Text, key: str) -> Result:
    text, data = say("dnd.result", subject=sheet.owner, outcome=shown), entries(sheet, key)
    return report(ctx, data, text)


def _purse(sheet: Character) -> Text:
    return listed(f"{count} {kind}" for kind in _COINS if (count := number(sheet, f"purse.{kind}")))


def _buffs(sheet: Character) -> Text:
    return listed(f"{name} {by:+}" for name, by in entries(sheet, "buffs").items() if isinstance(by, int))
