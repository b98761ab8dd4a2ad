"""Users, tables, campaigns and characters, and the one path by which their values change."""

from tabard.game.changes import Change, Entry, Kind, RollNote
from tabard.game.character import Character
from tabard.game.collections import Collection, register_collection
from tabard.game.people import KEEPERS, TABLE, Audience, Chat, Origin, Speaker, UserId, Viewer
from tabard.game.record import Record
from tabard.game.systems import Rules, RuleSystem, Write, register_system, systems
from tabard.game.table import Table
from tabard.game.values import MISSING, Json, read_value, show_value
from tabard.wording import load_wording

__all__ = [
    "KEEPERS",
    "MISSING",
    "TABLE",
    "Audience",
    "Change",
    "Character",
    "Chat",
    "Collection",
    "Entry",
    "Json",
    "Kind",
    "Origin",
    "Record",
    "RollNote",
    "RuleSystem",
    "Rules",
    "Speaker",
    "Table",
    "UserId",
    "Viewer",
    "Write",
    "read_value",
    "register_collection",
    "register_system",
    "show_value",
    "systems",
]

load_wording(__file__)
load_wording(__file__, "campaign_wording.toml")
