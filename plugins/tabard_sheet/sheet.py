"""`/sheet` and `.st`: the character that `/kv` reads, shown and edited many values at a time."""

import re

from tabard.actions import (
    Args,
    Call,
    Context,
    Field,
    Line,
    Player,
    Refusal,
    Result,
    action,
    fill,
    registry,
    report,
    syntax,
)
from tabard.game import Kind, show_value, systems
from tabard.text import narrow, nearest
from tabard_sheet.edits import first_key, read_edits

_MOST_SHOWN = 200
_LONGEST_SHOWN = 40
_MOST_SPELLED_OUT = 8
_NAME = re.compile(r"""["“]([^"”]+)["”]|([^\s,，|｜;；、]+)""")
_NO_VALUES = re.compile(r"[^0-9:=+\-]+")


class Whose(Args):
    user_id: Player = None


class SomeKeys(Whose):
    keys: str = ""


class Keys(Whose):
    keys: str


class Edits(Whose):
    values: str


@action("sheet show", aliases=["list"], default=True, rank=20)
def show(ctx: Context, args: SomeKeys) -> Result:
    record = ctx.record(player=args.user_id)
    named = {record.spelling(key): record.require(key) for key in _names(args.keys)}
    values = named or record.items()
    if not values:
        return Result(record.phrase("sheet.empty"), data={})
    fields = [
        Field(key, show_value(value, _LONGEST_SHOWN)) for key, value in list(values.items())[:_MOST_SHOWN]
    ]
    heading = "sheet.heading" if len(fields) == len(values) else "sheet.heading_cut"
    return Result(record.phrase(heading, shown=len(fields), count=len(values)), values, fields=fields)


@action("sheet set")
def edit(ctx: Context, args: Edits) -> Result:
    record = ctx.record(player=args.user_id)
    for key, kind, value in read_edits(args.values):
        if kind == "add":
            record.add(key, ctx.amount(value, args.user_id))
        else:
            record.set(key, value if kind == "text" else ctx.amount(value, args.user_id))
    changes = ctx.table.changes
    if not changes:
        raise Refusal("arguments.missing", name="values", examples=edit.examples)
    keys = list(dict.fromkeys(change.key for change in changes))
    is_paste = len(changes) > _MOST_SPELLED_OUT and all(change.kind is Kind.SET for change in changes)
    return report(ctx, {"keys": keys}, record.phrase("sheet.stored", count=len(keys)) if is_paste else None)


@action("sheet del", aliases=["delete", "rm"])
def delete(ctx: Context, args: Keys) -> Result:
    record = ctx.record(player=args.user_id)
    if not (keys := list(dict.fromkeys(map(record.spelling, _names(args.keys))))):
        raise Refusal("arguments.missing", name="keys", examples=delete.examples)
    for key in keys:
        record.delete(key)
    return report(ctx, {"deleted": keys})


@action("sheet clear", aliases=["clr"])
def clear(ctx: Context, args: Whose) -> Result:
    record = ctx.record(player=args.user_id)
    if not (keys := [record.delete(key).key for key in record.items()]):
        return Result(record.phrase("sheet.empty"), data={"deleted": []})
    return report(ctx, {"deleted": keys}, record.phrase("sheet.cleared", count=len(keys)))


def _is_glued_argument(rest: str) -> bool:
    """True for `.sthp-3` and `.stshow`, false for `.start` and `.stop 5`."""
    if registry.command("sheet").subcommand(Line(rest)):
        return True
    key = first_key(rest)
    return len(key) < len(rest.strip()) and any(system.knows(key) for system in systems.values())


@syntax("sheet", "sheet", "st", glued=_is_glued_argument)
def read_sheet(line: Line) -> Call:
    command = registry.command("sheet")
    user = line.mention() or line.last_mention()
    if chosen := command.subcommand(line):
        user = user or line.mention()
        given = {name: line.rest() for name in chosen.positional if line}  # Quotes stay: they mark out keys.
        return fill(chosen, line, user_id=user, **given)
    if not line or _NO_VALUES.fullmatch(narrow(line.peek())):
        if line and nearest(line.copy().word(), [*command.actions, *command.aliases], cutoff=0.75):
            command.choose(line)
        return show.call(keys=line.rest(), user_id=user)
    return edit.call(values=line.rest(), user_id=user)


def _names(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _NAME.findall(text)]
