"""Characters as text: for another bot, another account or another platform, and back."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from decimal import Decimal
from typing import Annotated, Any, Literal

from tabard.actions import (
    Args,
    Attached,
    Attachment,
    Call,
    Context,
    Line,
    Named,
    Player,
    Refusal,
    Result,
    Text,
    Trait,
    Verbatim,
    Whose,
    action,
    lines,
    registry,
    report,
    say,
)
from tabard.game import Json, checked_name, give_nickname, read_value
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import MAX_NESTING, is_number
from tabard.text import flatten, one_line
from tabard.transfer import (
    MAX_TEXT_BYTES,
    FileCharacter,
    SheetFile,
    is_other_sheet_text,
    read_sheet,
    read_sheet_file,
    register_sheet_format,
    sheet_file_hints,
)
from tabard_sheet.characters import activate, clears_name
from tabard_sheet.files import import_file
from tabard_sheet.layout import visible_values
from tabard_sheet.sheet import EditArgs, apply_edits, edit

MAX_FILE_BYTES = 10_000_000

_MAX_TEXT_CHARS = 200_000  # It is read by the handler, as a paste is.
_REPLACING = ("replace", "覆盖", "覆蓋")
_MAX_LINE_CHARS = 1_400  # So that where a chat splits a long export, each message still pastes on its own.
_PLAIN_KEY = re.compile(r"[^\W\d]+")
_SPECIALITY = re.compile(r"[^\W\d]+:[^\W\d]+")
_PLAIN_FORMULA = re.compile(r"[-+*/()\w]+")
_COMMAND = r"[./。．][ \t]*(?:st|nn)(?![a-z])"
_PASTE = re.compile(
    rf"(?:[^\n]{{0,80}}\n\s*(?=[./。．]st[ \t]+clr\s*\n))?[./。．]st[^\n]*\n\s*{_COMMAND}", re.IGNORECASE
)
_ANY_COMMAND = re.compile(rf"^[ \t]*{_COMMAND}", re.IGNORECASE | re.MULTILINE)
_IMPORT_COMMAND = re.compile(r"^[./。．](?:character|pc) import\s+")
_LINE = re.compile(r"[./。．]\s*(st|nn)\s*(.*)", re.IGNORECASE)


class ExportArgs(Args):
    """The character to export, and the format."""

    format: Literal["text", "json"] = "text"
    user_id: Player = None


def _is_pasted(given: Mapping[str, Any]) -> bool:
    text = str(given.get("text") or "").strip()
    return text.startswith("{") or bool(_ANY_COMMAND.search(text))


class ImportArgs(Args):
    """An exported character or its file, and whether it replaces a named character or the active one."""

    text: Annotated[str, Verbatim] = ""
    into: Annotated[Literal["named", "active"], Named] = "named"
    file: Annotated[Attachment | None, Attached(MAX_FILE_BYTES, unless=_is_pasted)] = None


@action("sheet export", aliases=["导出"], traits=Trait.BOOKKEEPING)
def export_values(ctx: Context, args: Whose) -> Result:
    """Give a sheet's values as `.st` lines."""
    sheet = ctx.table.character(args.user_id)
    values = visible_values(sheet)
    return Result("\n".join(_sheet_lines(values)) or sheet.phrase("sheet.empty"), values)


@action("character export")
def export(ctx: Context, args: ExportArgs) -> Result:
    """Give a whole character as commands that recreate it."""
    sheet = ctx.table.character(args.user_id)
    data: Json = {"name": sheet.owner, "system": sheet.system.name, "values": sheet.read_all()}
    if args.format == "json":
        return Result(f"/character import {json.dumps(data, ensure_ascii=False)}", data)
    return Result("\n".join([".st clr", *_sheet_lines(sheet.read_all()), f".nn {sheet.owner}"]), data)


@action("character import")
def import_character(ctx: Context, args: ImportArgs) -> Result:
    """Store a character from another program's file, from JSON, or from lines of `.st` and `.nn`."""
    table, text = ctx.table, _IMPORT_COMMAND.sub("", args.text.strip())
    may_replace = flatten(text) in _REPLACING
    found: FileCharacter | str = text
    if args.file and text and not may_replace:
        raise Refusal("file_import.both", text=one_line(text, 20))
    if args.file:
        found = args.file.parsed(_read_file, table.system.name)
    elif may_replace or not text:
        raise _with_hints(say("file_import.nothing"), table.system.name)
    elif text.startswith("{"):
        found = read_sheet_file(SheetFile.pasted(text)) or text
    if isinstance(found, str):
        return _import_text(ctx, found, args.into)
    return import_file(ctx, found, args.into == "active" and not table.origin.chat.is_solo, may_replace)


def _read_file(attachment: Attachment, system: str) -> FileCharacter | str:
    """Return the character in another program's file, or the text of a file that is read as a paste."""
    file = SheetFile(attachment.name, attachment.content)
    if character := read_sheet_file(file):
        return character
    if len(file.content) > MAX_TEXT_BYTES:
        raise Refusal("attachment.too_large", name=file.name, limit=MAX_TEXT_BYTES // 1_000_000)
    text = _IMPORT_COMMAND.sub("", (file.text or "").strip())
    if text.startswith(("{", "[")):
        # Only a whole export is taken, since any other program's JSON would pass for bare values.
        fault = _json_fault(file.name, text)
    elif file.text is not None and not text:
        fault = say("file_import.empty", file=file.name)
    else:
        is_text = _ANY_COMMAND.search(text) or is_other_sheet_text(text)
        fault = "" if is_text else say("file_import.unknown", file=file.name)
    if not fault and len(text) > _MAX_TEXT_CHARS:
        fault = say("file_import.too_long", file=file.name, limit=_MAX_TEXT_CHARS)
    if fault:
        raise _with_hints(fault, system)
    return text


def _with_hints(fault: Text, system: str) -> Refusal:
    """Return a refusal that goes on to say how to get a file for the table's rules."""
    return Refusal("file_import.refused", text=lines(fault, *sheet_file_hints(system)))


def _json_fault(name: str, text: str) -> Text:
    """Return why a file's JSON is not one of Tabard's exports, or "" if it is one."""
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        return say("file_import.bad_json", file=name, line=error.lineno, column=error.colno)
    except (ValueError, RecursionError):
        data = None
    is_export = isinstance(data, dict) and isinstance(data.get("values"), dict)
    return "" if is_export or is_other_sheet_text(text) else say("file_import.unknown_json", file=name)


def _import_text(ctx: Context, text: str, into: str) -> Result:
    table = ctx.table
    name, values, commands = read_sheet(text)
    if name is None and values is None:  # Just several `.st` lines.
        return edit.handler(ctx, EditArgs(values="\n".join(commands)))
    is_alone = table.origin.chat.is_solo
    if name and (into == "named" or is_alone):
        sheet, is_new = activate(ctx, name)
        wording = "import.made" if is_new else "import.replaced"
    else:
        sheet, wording = table.character(), "sheet.stored"
        if name:
            give_nickname(ctx.table, sheet, name)
    if values is not None:
        sheet.load(values)
    with sheet.importing() if values is not None else nullcontext():
        for edits in commands:
            apply_edits(ctx, sheet, edits)
    count = len(sheet.read_all())
    bring = say("import.bring", name=name) if name and is_alone else ""
    headline = lines(sheet.phrase(wording, count=count), bring)
    return report(ctx, {"name": sheet.owner, "count": count}, headline)


@registry.paste("character", _PASTE)
def read_paste(line: Line) -> Call:
    """Parse another bot's export: perhaps a heading, then `.st clr`, `.st …` and `.nn NAME` lines."""
    return import_character.call(text=line.rest(), into="active")


def _read_json(text: str) -> tuple[str | None, dict[str, Json], list[str]]:
    try:
        data = json.loads(text)
    except ValueError as error:
        raise Refusal("import.bad_json", position=getattr(error, "pos", 0) + 1) from None
    except RecursionError:
        raise Refusal("value.too_deep", limit=MAX_NESTING) from None
    if isinstance(data.get("values"), dict):
        return checked_name(str(data["name"])) if data.get("name") else None, data["values"], []
    if "values" in data:
        raise Refusal("import.bad_values")
    return None, data, []


def _read_commands(text: str) -> tuple[str | None, dict[str, Json] | None, list[str]]:
    """Return the name, the values to start from if the sheet is cleared, and the lines of edits."""
    name, is_cleared, edits = None, False, list[str]()
    # A slash command's option has no line breaks, so a command may also follow a space.
    rows = re.split(r"\n| (?=\.(?:st|nn) )", text) if "\n" not in text else text.split("\n")
    for number, row in enumerate(filter(None, map(str.strip, rows))):
        if not (command := _LINE.fullmatch(row)):
            # A heading is passed over, unless it holds values that lack their `.st`.
            if number > 0 or len(rows) == 1 or re.fullmatch(r"(?:[^\W\d]++[:：=\s]*+\d++\s*+)+", row):
                raise Refusal("import.unreadable", line=one_line(row, 20))
        elif command[1].lower() == "nn":
            name = None if clears_name(typed := checked_name(command[2])) else typed
        elif (words := flatten(command[2]).split())[:1] in (["clr"], ["clear"]):
            if len(words) > 1:
                raise Refusal("import.unreadable", line=one_line(row, 20))
            is_cleared, edits = True, []
        else:
            edits.append(command[2])
    if not edits and not is_cleared:
        raise Refusal("import.unreadable", line=one_line(text, 20))
    return name, {} if is_cleared else None, edits


register_sheet_format(lambda text: _read_json(text) if text.startswith("{") else None, rank=90)
register_sheet_format(_read_commands, rank=100)


def _sheet_lines(values: Mapping[str, Json]) -> Iterator[str]:
    line = ""
    for key, value in values.items():
        pair = _pair(key, value)
        if line and len(line) + len(pair) > _MAX_LINE_CHARS:
            yield f".st{line}"
            line = ""
        line += f" {pair}"
    if line:
        yield f".st{line}"


def _pair(key: str, value: Json) -> str:
    """Return a key and value as other bots write them, or else as JSON, which `.st` reads back exactly."""
    is_plain = _PLAIN_KEY.fullmatch(key) or (_SPECIALITY.fullmatch(key) and is_number(value) and value >= 0)
    name = key if is_plain else _json(key)
    if formula := formula_of(value):
        return f"&{name}={formula if _PLAIN_FORMULA.fullmatch(formula) else _json(formula)}"
    if is_number(value):
        digits = format(Decimal(repr(value)), "f")
        return f"{name}:{digits}{'.0' if isinstance(value, float) and '.' not in digits else ''}"
    is_bare = isinstance(value, str) and _PLAIN_KEY.fullmatch(value) and read_value(value) == value
    return f"{name}:{value if is_bare else _json(value)}"


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
