"""Declaring, finding and running actions. A feature plugin needs nothing but what is listed here."""

from tabard.actions.action import Action, Call, Role
from tabard.actions.arguments import (
    Args,
    Key,
    Member,
    Named,
    Player,
    Scope,
    Spoken,
    Suggest,
    TypedOnly,
    Value,
    Whose,
)
from tabard.actions.checks import Check, check_for
from tabard.actions.command import Command, fill
from tabard.actions.context import Context
from tabard.actions.cursor import Cursor
from tabard.actions.describe import describe_change, describe_changes, describe_time, describe_value
from tabard.actions.hooks import Happening, Knock, Silence, gate, on, scribe
from tabard.actions.intercept import Instead, Proceed, intercept
from tabard.actions.line import Line
from tabard.actions.reasons import as_reason
from tabard.actions.registry import action, registry, syntax
from tabard.actions.report import report, undo_button
from tabard.actions.result import Button, Field, File, Request, Result, SavedFile, Verdict, confided
from tabard.actions.rolls import describe_reason, describe_roll
from tabard.wording import Refusal, Text, lines, listed, load_wording, say

__all__ = [
    "Action",
    "Args",
    "Button",
    "Call",
    "Check",
    "Command",
    "Context",
    "Cursor",
    "Field",
    "File",
    "Happening",
    "Instead",
    "Key",
    "Knock",
    "Line",
    "Member",
    "Named",
    "Player",
    "Proceed",
    "Refusal",
    "Request",
    "Result",
    "Role",
    "SavedFile",
    "Scope",
    "Silence",
    "Spoken",
    "Suggest",
    "Text",
    "TypedOnly",
    "Value",
    "Verdict",
    "Whose",
    "action",
    "as_reason",
    "check_for",
    "confided",
    "describe_change",
    "describe_changes",
    "describe_reason",
    "describe_roll",
    "describe_time",
    "describe_value",
    "fill",
    "gate",
    "intercept",
    "lines",
    "listed",
    "load_wording",
    "on",
    "registry",
    "report",
    "say",
    "scribe",
    "syntax",
    "undo_button",
]

load_wording(__file__)
load_wording(__file__, "dice_wording.toml")
load_wording(__file__, "door_wording.toml")
load_wording(__file__, "value_wording.toml")
