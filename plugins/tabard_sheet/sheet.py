"""`/sheet` and `.st`: the character that `/kv` reads, shown and edited many values at a time."""

import re
from dataclasses import replace
from itertools import islice
from typing import Annotated

from pydantic import StringConstraints

from tabard.actions import (
    Call,
    Context,
    Field,
    Line,
    Refusal,
    Result,
    Trait,
    TypedOnly,
    Whose,
    action,
    fill,
    lines,
    registry,
    report,
    say,
    syntax,
)
from tabard.actions.reasons import with_subjects_only
from tabard.actions.typed_values import Edit, apply_edit, unquoted
from tabard.game import Character, Json, Kind, checked_name, give_nickname, is_widely_known
from tabard.game.records.values import is_number
from tabard.text import flatten, fold, narrow, nearest, one_line
from tabard_sheet.characters import activate
from tabard_sheet.control_data import ControlData
from tabard_sheet.edits import first_key, read_edits, split_name
from tabard_sheet.layout import sheet_fields, sheet_form, shown_total, visible_values, whole_bonus

_MAX_SHOWN = 300
_MAX_SPELLED_OUT = 8
_EVERYTHING = ("all", "全部", "所有")
_GAP = re.compile(r"[\s,，|｜;；、&]*")
_NAME = re.compile(r"""["“][^"”]+["”]|[^\s,，|｜;；、]+""")


class ShowArgs(Whose):
    """The keys to show. With none, the whole sheet is shown."""

    keys: str = ""
    as_form: Annotated[bool, TypedOnly] = False
    """Whether to give the data by section, with every known value, for a page to edit."""
    forms: Annotated[str, StringConstraints(max_length=40), TypedOnly] = ""
    """The name of some forms to give as the data instead, such as those that make a character."""
    subject: Annotated[str, StringConstraints(max_length=200), TypedOnly] = ""
    """What those forms are about, such as one spell."""


class DeleteArgs(Whose):
    """The keys to delete."""

    keys: str


class EditArgs(Whose):
    """A line of edits, as it was typed."""

    values: str


@action("sheet show", aliases=["list"], default=True, rank=20, only_reads=True, traits=Trait.VERSIONED)
def show(ctx: Context, args: ShowArgs) -> Result:
    """Show a sheet, some of its values, or those that reach a number."""
    sheet = ctx.table.character(args.user_id)
    if args.forms:
        forms = ControlData(ctx, sheet, args.user_id).forms(args.forms, args.subject)
        return Result(sheet.phrase("sheet.heading"), {"name": sheet.owner, "forms": forms})
    if args.as_form:
        form = {"name": sheet.owner, "sections": sheet_form(sheet, ctx.table.lang)}
        return Result(sheet.phrase("sheet.heading"), form | ControlData(ctx, sheet, args.user_id).of_sheet())
    if re.fullmatch("[0-9]{1,9}", least := narrow(args.keys.strip())) and not sheet.has(least):
        return _show_at_least(sheet, int(least))
    is_all = fold(args.keys.strip()) in _EVERYTHING and not sheet.has(args.keys.strip())
    if not is_all and (named := {key: _total(sheet, key) for key in _keys(args.keys, sheet)}):
        fields = [Field(key, shown_total(sheet, key, is_alone=len(named) == 1)) for key in named]
        return Result(sheet.phrase("sheet.heading"), named, fields=fields)
    if not (values := visible_values(sheet)):
        return Result(sheet.phrase("sheet.empty"), data={})
    shown = dict(islice(values.items(), _MAX_SHOWN))
    if is_all:  # The sheet's layout leaves out skills at their base value.
        fields = [Field(key, shown_total(sheet, key)) for key in shown]
    else:
        fields = sheet_fields(sheet, shown, ctx.table.lang)
    heading = "sheet.heading" if len(values) <= _MAX_SHOWN else "sheet.heading_cut"
    return Result(sheet.phrase(heading, shown=_MAX_SHOWN, count=len(values)), values, fields=fields)


def _total(sheet: Character, key: str) -> Json:
    return sheet.require(key) if (bonus := whole_bonus(sheet, key)) is None else bonus


def _show_at_least(sheet: Character, least: int) -> Result:
    """Show the stored values that come to `least` or more, highest first."""
    stored = sheet.read_all()
    numbers = {key: each if is_number(each) else sheet.calculator.number(key) for key, each in stored.items()}
    numbers |= {key: bonus for key in stored if (bonus := whole_bonus(sheet, key)) is not None}
    high = {key: number for key, number in numbers.items() if number is not None and number >= least}
    keys = sorted(high, key=lambda key: -high[key])
    wording = "sheet.heading_cut" if len(keys) > _MAX_SHOWN else "sheet.from" if keys else "sheet.none_from"
    return Result(
        sheet.phrase(wording, least=least, shown=_MAX_SHOWN, count=len(keys)),
        {key: stored[key] for key in keys},
        fields=[Field(key, shown_total(sheet, key)) for key in keys[:_MAX_SHOWN]],
    )


@action("sheet set", traits=Trait.EDITS_SHEET | Trait.BOOKKEEPING)
def edit(ctx: Context, args: EditArgs) -> Result:
    """Make every edit in a line, which may open with the character's name."""
    sheet = ctx.table.character(args.user_id)
    name, values = split_name(args.values, sheet)
    # In private, a character is being made ready for some group, so it needs a name to be brought by.
    is_preparing = name and ctx.table.origin.chat.is_solo
    if name and is_preparing:
        sheet, _ = activate(ctx, checked_name(name))
    elif name:
        give_nickname(ctx.table, sheet, name)
    edits, reason = read_edits(values, sheet, may_name=name is None)
    if not (keys := _apply(ctx, sheet, edits)):
        raise edit.missing("values")
    changes = ctx.table.changes
    is_paste = len(changes) > _MAX_SPELLED_OUT and all(change.kind is Kind.SET for change in changes)
    stored = sheet.phrase("sheet.stored", count=len(keys)) if is_paste else None
    result = report(ctx, {"keys": list(keys)}, stored, reason)
    if name and is_preparing:
        return replace(result, text=lines(result.text, say("import.bring", name=name)))
    return result


@action("sheet del", aliases=["delete", "rm", "删除"], traits=Trait.BOOKKEEPING)
def delete(ctx: Context, args: DeleteArgs) -> Result:
    """Delete values from a sheet."""
    sheet = ctx.table.character(args.user_id)
    if not (keys := _keys(args.keys, sheet)):
        raise delete.missing("keys")
    return report(ctx, {"deleted": [sheet.delete(key).key for key in keys]})


@action("sheet clear", aliases=["clr", "清空"], traits=Trait.BOOKKEEPING)
def clear(ctx: Context, args: Whose) -> Result:
    """Delete every value on a sheet."""
    sheet = ctx.table.character(args.user_id)
    with sheet.in_bulk():
        keys = [sheet.delete(key).key for key in sheet.read_all()]
    if not keys:
        return Result(sheet.phrase("sheet.empty"), data={"deleted": []})
    return report(ctx, {"deleted": list(keys)}, sheet.phrase("sheet.cleared", count=len(keys)))


def apply_edits(ctx: Context, sheet: Character, text: str) -> list[str]:
    """Make the edits of a line that has no place for a reason, and return the keys that they touched."""
    edits, reason = read_edits(text, sheet)
    if reason:
        raise Refusal("sheet.unreadable", part=one_line(reason, 20))
    return _apply(ctx, sheet, edits)


def _apply(ctx: Context, sheet: Character, edits: list[Edit]) -> list[str]:
    latest: dict[str, Edit] = {}
    with sheet.in_bulk():
        for each in edits:
            if (key := sheet.system.take_marks(sheet, each.key)) != each.key:
                each = each._replace(key=key)
            name = sheet.system.canonical(each.key)
            earlier = latest.get(name)
            if not (earlier and _is_repeat(sheet, earlier, each)):
                apply_edit(ctx, sheet, each)
                latest[name] = each
    return [sheet.spelling(each.key) for each in latest.values()]


def _is_repeat(sheet: Character, earlier: Edit, later: Edit) -> bool:
    """Whether a key's second number in a line says nothing new.

    A pasted sheet repeats each number under all its synonyms, and may have a skill's unused row at its base.
    """
    if (earlier.kind, later.kind) != ("set", "set") or not later.text.isdecimal():
        return False
    if later.text == earlier.text:
        return True
    attribute = sheet.system.attribute(later.key)
    return later.key == earlier.key and attribute is not None and later.text == str(attribute.base)


def _keys(text: str, sheet: Character) -> list[str]:
    """Return the keys that a line names, each once. A known name needs no quotes for its spaces."""
    keys, position = [], 0
    while (gap := _GAP.match(text, position)) and (word := _NAME.match(text, gap.end())):
        name = max(word[0], sheet.system.known_prefix(text[word.start() :]), key=len)
        keys.append(sheet.spelling(unquoted(name)))
        position = word.start() + len(name)
        if len(keys) > _MAX_SHOWN:
            raise Refusal("sheet.too_many_keys", limit=_MAX_SHOWN)
    return list(dict.fromkeys(keys))


# How `.st` is typed

_NO_VALUES = re.compile(r"[^0-9:=+\-]+")
_GLUED_NUMBER = re.compile(r"([^\W\d]+)([0-9]{1,9})")


def _is_glued_argument(rest: str) -> bool:
    """Whether letters glued to `.st` are its argument, as in `.sthp-3`, and not `.start`."""
    if registry.command("sheet").subcommand(Line(re.sub(r"\d", " ", rest[:40]))):
        return True
    key = first_key(rest)
    return len(key) < len(rest.strip()) and is_widely_known(key)


def _opens_with_choice(line: Line) -> bool:
    """Whether a line gives a value by its name, as in `stealth rank expert`."""
    if not line.table:
        return False
    system, text = line.table.system, flatten(line.peek()[:200])
    key = system.known_prefix(text)
    return system.choice(key, Line(text[len(key) :]).word().rstrip(",")) is not None


@syntax("sheet", "cst", "dst")
@syntax("sheet", "sheet", "st", glued=_is_glued_argument)
def read_sheet(line: Line) -> Call:
    """Parse `/sheet` and `.st`: a subcommand, keys to show, or values to store."""
    command = registry.command("sheet")
    line = with_subjects_only(line)
    user = line.sole_mention()
    if glued := _GLUED_NUMBER.fullmatch(flatten(line.peek()[:40])):  # `.st show60` stores no value “show”.
        spaced = Line(f"{glued[1]} {glued[2]}", system=line.system)
        line = spaced if glued[1] in (*command.actions, *command.aliases) else line
    if chosen := command.subcommand(line):
        given = {name: line.rest() for name in chosen.positional if line}  # Quotes stay: they mark out keys.
        return fill(chosen, line, user_id=user, **given)
    if not line or (_NO_VALUES.fullmatch(narrow(line.peek())) and not _opens_with_choice(line)):
        if line and nearest(line.copy().word(), [*command.actions, *command.aliases], cutoff=0.75):
            command.choose(line)
        return show.call(keys=line.rest(), user_id=user)
    return edit.call(values=line.rest(), user_id=user)
