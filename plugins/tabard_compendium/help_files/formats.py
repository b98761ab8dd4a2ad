"""Reading the entries of one help file: SealDice's JSON, or its Excel workbook."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tabard import loose_json
from tabard.content import Rows, UnreadableFile, read_bytes, read_workbook, to_text
from tabard.text import fold, is_whole, one_line
from tabard.wording import Phrase, Refusal, say

MAX_FILE_BYTES = 25_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_ROWS = 200_000
MAX_TITLE_CHARS = 200
MAX_TEXT_CHARS = 50_000
MAX_SYNONYMS = 50
SUFFIXES = (".json", ".xlsx")

_MAX_ROWS_ABOVE_HEADINGS = 10
_LINE_BREAK = re.compile(r"\r\n?|\f|#\{SPLIT\}")
_BREAK_IN_CELL = re.compile(r"(?:_x000D_)?\n|_x000D_|\\n")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


class HelpEntry(NamedTuple):
    """One entry as its file has it."""

    book: str
    title: str
    synonyms: list[str]
    text: str


def read_help_file(path: Path) -> Iterator[HelpEntry | Phrase]:
    """Yield a file's entries, and a fault in the place of each one that can't be used."""
    is_workbook = path.suffix.lower() == ".xlsx"
    try:
        content = read_bytes(path, MAX_FILE_BYTES)
        if len(content) > MAX_FILE_BYTES:
            raise Refusal("compendium.fault.too_large", limit=MAX_FILE_BYTES // 10**6)
        for each in _in_workbook(content) if is_workbook else _in_json(content, path.stem):
            yield _checked(each) if isinstance(each, HelpEntry) else each
    except UnreadableFile as error:
        wording = "damaged" if is_workbook and error.reason == "unreadable" else error.reason
        yield say(f"helpdoc.fault.{wording}", limit=MAX_UNPACKED_BYTES // 10**6, cause=str(error))
    except Refusal as refusal:
        yield refusal.phrase


def _in_json(content: bytes, file_name: str) -> Iterator[HelpEntry | Phrase]:
    try:
        data = loose_json.loads(text := to_text(content, MAX_FILE_BYTES))
    except json.JSONDecodeError as error:
        near = one_line(text.split("\n")[error.lineno - 1][max(0, error.colno - 20) :], 40)
        raise Refusal("content.syntax", line=error.lineno, format="JSON", near=near) from None
    except UnreadableFile:
        raise
    except (RecursionError, ValueError):  # The nesting, or a number with thousands of digits.
        raise Refusal("helpdoc.fault.shape") from None
    fields = {fold(name).strip(): value for name, value in data.items()} if isinstance(data, dict) else {}
    if not isinstance(entries := fields.get("helpdoc"), dict):
        raise Refusal("helpdoc.fault.shape")
    book = fields["mod"] if fields.get("mod") and isinstance(fields["mod"], str) else file_name
    for title, body in entries.items():
        if isinstance(body, str):
            yield HelpEntry(book, title, [], body)
        else:
            yield _left_out(title, say("helpdoc.fault.no_text"))


def _in_workbook(content: bytes) -> Iterator[HelpEntry | Phrase]:
    if (sheets := read_workbook(content, MAX_UNPACKED_BYTES, MAX_ROWS + 1)) is None:
        raise Refusal("helpdoc.fault.damaged")
    for name, rows in sheets.items():
        yield from _in_sheet(name, rows)


def _in_sheet(name: str, rows: Rows) -> Iterator[HelpEntry | Phrase]:
    numbered, is_blank = enumerate(rows, 1), True
    for _, row in islice(numbered, _MAX_ROWS_ABOVE_HEADINGS):
        headings, is_blank = list(map(fold, row)), is_blank and not any(row)
        if "key" in headings and "content" in headings:
            break
    else:
        yield from () if is_blank else [say("helpdoc.fault.headings", sheet=one_line(name, 40))]
        return
    title, text = headings.index("key"), headings.index("content")
    synonyms = [column for column, heading in enumerate(headings) if heading.startswith("synonym")]
    for number, row in numbered:
        if number > MAX_ROWS and any(row):
            yield say("helpdoc.fault.rows", sheet=one_line(name, 40), limit=MAX_ROWS)
        elif row[title] and (fold(row[title]), fold(row[text])) != ("key", "content"):
            others = [row[column] for column in synonyms if row[column]]
            yield HelpEntry(name, row[title], others, _BREAK_IN_CELL.sub("\n", row[text]))
        elif row[text] and not row[title]:
            yield say("helpdoc.fault.no_key", sheet=one_line(name, 40), row=number)


def _checked(entry: HelpEntry) -> HelpEntry | Phrase:
    """Return an entry as it is shown, or its fault. As in SealDice, `/` divides names."""
    book, title, synonyms, text = entry
    if not all(map(is_whole, (book, title, text))):
        return _left_out(title, say("compendium.fault.malformed"))
    if len(title) > MAX_TITLE_CHARS or len(text) > MAX_TEXT_CHARS:
        return _left_out(title, say("helpdoc.fault.too_long", title=MAX_TITLE_CHARS, text=MAX_TEXT_CHARS))
    if not (text := _CONTROL.sub("", _LINE_BREAK.sub("\n", text)).strip()) or not title.strip():
        return _left_out(title, say("helpdoc.fault.no_text"))
    names = [one_line(part, MAX_TITLE_CHARS) for name in (title, *synonyms) for part in name.split("/")]
    if len(names) > 1 + MAX_SYNONYMS:
        return _left_out(title, say("helpdoc.fault.synonyms", limit=MAX_SYNONYMS))
    return HelpEntry(one_line(book, 100), one_line(title, MAX_TITLE_CHARS), names, text)


def _left_out(title: str, cause: Phrase) -> Phrase:
    return say("compendium.fault.entry", name=one_line(title, 40), cause=cause)
