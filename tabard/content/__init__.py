"""Read-only content: the files that come with Tabard or a plugin, and the operator's own."""

from tabard.content.compendium import Compendium, CompendiumEntry
from tabard.content.compendium_files import MAX_COMPENDIUM_BYTES, EntryFile, read_entry_file, write_entries
from tabard.content.compendium_rules import (
    CompendiumRules,
    EntryKind,
    PageRow,
    compendiums,
    kind_name,
    register_compendium,
)
from tabard.content.files import CachedRead, UnreadableFile, read_bytes, stamp_of, to_text
from tabard.content.kinds import ContentFile, ContentKind, log_fault
from tabard.content.listing import FolderListing
from tabard.content.name_index import name_key
from tabard.content.pictures import PICTURE_CODE, Picture
from tabard.content.plain_yaml import read_yaml
from tabard.content.workbooks import MAX_WORKBOOK_PARTS, Rows, read_workbook
from tabard.wording import load_wording

__all__ = [
    "MAX_COMPENDIUM_BYTES",
    "MAX_WORKBOOK_PARTS",
    "PICTURE_CODE",
    "CachedRead",
    "Compendium",
    "CompendiumEntry",
    "CompendiumRules",
    "ContentFile",
    "ContentKind",
    "EntryFile",
    "EntryKind",
    "FolderListing",
    "PageRow",
    "Picture",
    "Rows",
    "UnreadableFile",
    "compendiums",
    "kind_name",
    "log_fault",
    "name_key",
    "read_bytes",
    "read_entry_file",
    "read_workbook",
    "read_yaml",
    "register_compendium",
    "stamp_of",
    "to_text",
    "write_entries",
]

load_wording(__file__)
