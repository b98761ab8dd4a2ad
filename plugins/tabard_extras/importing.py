"""Storing the shortcuts that another bot kept."""

from tabard.actions import Refusal
from tabard.game import OPERATOR, Owner, Table
from tabard.text import fold, is_one_line, narrow
from tabard.transfer.handover import CommandShortcut, receives
from tabard_extras.shortcut_store import GroupShortcuts, OwnShortcuts, Shortcut, command_line
from tabard_extras.shortcuts import MAX_NAME_CHARS, MAX_SHORTCUT_CHARS, MAX_SHORTCUTS


@receives(CommandShortcut)
def store_shortcut(table: Table, given: CommandShortcut) -> None:
    """Store a user's or the table's shortcut, within the limits that `/shortcut set` has."""
    user, name, line = given.user, given.name, command_line(given.line)
    if len(name) > MAX_NAME_CHARS or len(line) > MAX_SHORTCUT_CHARS or not is_one_line(name + line):
        raise Refusal("value.too_long", key=name[:MAX_NAME_CHARS], limit=MAX_SHORTCUT_CHARS)
    if not user and "@" in narrow(line):
        raise Refusal("shortcut.no_mentions", name=name)
    editing = OwnShortcuts.edit(Owner(table.transaction, user)) if user else GroupShortcuts.edit(table)
    with editing as stored:
        stored.by_name[fold(name)] = Shortcut(name=name, line=line, author=user or OPERATOR)
        if len(stored.by_name) > MAX_SHORTCUTS:
            raise Refusal("shortcut.too_many", limit=MAX_SHORTCUTS)
