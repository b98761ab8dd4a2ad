"""Reading the top left corner of a workbook's sheets."""

from collections.abc import Collection
from typing import TypeAlias

from openpyxl.utils import get_column_letter

from tabard.actions import Refusal
from tabard.content import MAX_WORKBOOK_PARTS, UnreadableFile, read_workbook
from tabard.transfer import SheetFile

MAX_UNPACKED_BYTES = 50_000_000
MAX_ROWS = 120

Cells: TypeAlias = dict[str, str]
"""The text of each cell that has any, by an address such as `B40`."""


def read_sheets(file: SheetFile, names: Collection[str]) -> dict[str, Cells] | None:
    """Return those of the named sheets that a workbook has, or None for a zip file of another kind.

    Spaces in a sheet's name don't count. A formula's cell has the value that was saved with it, if any.

    Raises:
        Refusal: If the file unpacks to too much, or is damaged.
    """
    try:
        sheets = read_workbook(
            file.content, MAX_UNPACKED_BYTES, MAX_ROWS, lambda name: "".join(name.split()) in names
        )
        if sheets is None:
            return None
        return {
            "".join(name.split()): {
                f"{get_column_letter(column)}{row}": text
                for row, texts in enumerate(rows, 1)
                for column, text in enumerate(texts, 1)
                if text
            }
            for name, rows in sheets.items()
        }
    except UnreadableFile as error:
        wording = "coc_import.too_large" if error.reason == "too_large" else "coc_import.damaged_workbook"
        limit = MAX_UNPACKED_BYTES // 1_000_000
        raise Refusal(wording, file=file.name, limit=limit, parts=MAX_WORKBOOK_PARTS) from None
