"""Opening an Excel workbook, within limits on what the file may unpack to."""

import io
import zipfile
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from tabard.content.files import UnreadableFile

MAX_WORKBOOK_PARTS = 2_000

_COLUMNS = 50
_WORKBOOK_PART = "xl/workbook.xml"

Rows: TypeAlias = Iterator[list[str]]
"""The text of each row's first 50 cells. A formula has the value that was saved with it."""


def read_workbook(
    content: bytes, max_unpacked: int, max_rows: int, is_wanted: Callable[[str], bool] = bool
) -> dict[str, Rows] | None:
    """Return a workbook's wanted sheets by name, or None for a zip file of another kind.

    Raises:
        UnreadableFile: If the file unpacks to too much, or is damaged. Reading the rows may raise it too.
    """
    try:
        if not (package := _unpacked(content, max_unpacked)):
            return None
        return {sheet.title: _rows(sheet, max_rows) for sheet in _sheets(package, is_wanted)}
    except UnreadableFile:
        raise
    except Exception:  # zipfile, zlib, the XML parser and openpyxl each have many errors for a damaged file.
        raise _damaged() from None


def _unpacked(content: bytes, max_unpacked: int) -> io.BytesIO | None:
    """Return a copy of a workbook's XML that is not compressed.

    openpyxl would inflate the whole of a part, even one that is far longer than the file says.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as packed, zipfile.ZipFile(copy, "w") as plain:
        parts = packed.infolist()
        if _WORKBOOK_PART not in packed.namelist():
            return None
        if len(parts) > MAX_WORKBOOK_PARTS or sum(part.file_size for part in parts) > max_unpacked:
            raise UnreadableFile("too_large", f"it unpacks to more than {max_unpacked} bytes")
        for part in (each for each in parts if each.filename.endswith((".xml", ".rels"))):
            if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Other methods can't be inflated a piece at a time.")
            with packed.open(part) as source, plain.open(part.filename, "w") as target:
                while piece := source.read(1 << 16):
                    target.write(piece)
    return copy


def _sheets(package: io.BytesIO, is_wanted: Callable[[str], bool]) -> list[Any]:
    from openpyxl.reader.excel import ExcelReader  # Most bots never read a workbook.

    # These are the steps of `load_workbook` without the styles, which are parsed in one call that would hold
    # up every other thread, and which WPS often writes in a form that openpyxl refuses.
    reader = ExcelReader(package, read_only=True, data_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_strings()
    reader.read_workbook()
    reader.parser.sheets = [each for each in reader.parser.sheets if is_wanted(each.name)]
    reader.read_worksheets()
    return reader.wb.worksheets


def _rows(sheet: Any, max_rows: int) -> Rows:
    try:
        for values in sheet.iter_rows(1, max_rows, 1, _COLUMNS, values_only=True):
            yield ["" if value is None else str(value).strip() for value in values]
    except Exception:
        raise _damaged() from None


def _damaged() -> UnreadableFile:
    return UnreadableFile("unreadable", "it is no workbook, or is damaged")
