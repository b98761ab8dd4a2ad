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
from tabard.content.pictures import PICTURE_CODE, Picture
from tabard.content.plain_yaml import read_yaml
from tabard.wording import load_wording

__all__ = [
    "MAX_COMPENDIUM_BYTES",
    "PICTURE_CODE",
    "CachedRead",
    "Compendium",
    "CompendiumEntry",
    "CompendiumRules",
    "ContentFile",
    "ContentKind",
    "EntryFile",
    "EntryKind",
    "PageRow",
    "Picture",
    "UnreadableFile",
    "compendiums",
    "kind_name",
    "log_fault",
    "read_bytes",
    "read_entry_file",
    "read_yaml",
    "register_compendium",
    "stamp_of",
    "to_text",
    "write_entries",
]

load_wording(__file__)
