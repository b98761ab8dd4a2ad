"""Importing and exporting: the formats that come with Tabard, and how a plugin adds one."""

from tabard.transfer.content_files import content_faults, place_files, safe_names
from tabard.transfer.file_fields import FilePart, tidy_name
from tabard.transfer.formats import kv, kv_store, tabard  # noqa: F401 - each registers its format
from tabard.transfer.importers import (
    ImportPath,
    LargeSource,
    Source,
    export,
    is_other_sheet_text,
    read_sheet,
    read_source,
    register_exporter,
    register_importer,
    register_sheet_format,
    run_import,
)
from tabard.transfer.merging import (
    add_snapshot,
    is_imported,
    merge,
    merge_faults,
    note_import,
    replace_values,
    snapshot_before_import,
)
from tabard.transfer.pickling import portable
from tabard.transfer.reading import TransferError, digest, read_object, refuse_oversized
from tabard.transfer.sheet_files import (
    MAX_TEXT_BYTES,
    FileCharacter,
    SheetFile,
    StoredCharacter,
    read_sheet_file,
    register_sheet_file_format,
    sheet_file_hints,
)
from tabard.transfer.sheet_merge import SheetMerge, entry_name, merged_amount
from tabard.transfer.validation import limit_faults
from tabard.transfer.work import Section, Work
from tabard.wording import load_wording

__all__ = [
    "MAX_TEXT_BYTES",
    "FileCharacter",
    "FilePart",
    "ImportPath",
    "LargeSource",
    "Section",
    "SheetFile",
    "SheetMerge",
    "Source",
    "StoredCharacter",
    "TransferError",
    "Work",
    "add_snapshot",
    "content_faults",
    "digest",
    "entry_name",
    "export",
    "is_imported",
    "is_other_sheet_text",
    "limit_faults",
    "merge",
    "merge_faults",
    "merged_amount",
    "note_import",
    "place_files",
    "portable",
    "read_object",
    "read_sheet",
    "read_sheet_file",
    "read_source",
    "refuse_oversized",
    "register_exporter",
    "register_importer",
    "register_sheet_file_format",
    "register_sheet_format",
    "replace_values",
    "run_import",
    "safe_names",
    "sheet_file_hints",
    "snapshot_before_import",
    "tidy_name",
]

load_wording(__file__)
