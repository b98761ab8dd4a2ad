"""The stored shortcuts of a player and of a table."""

from typing import Self

from tabard.actions.parsing import PREFIXES
from tabard.game import Document, DocumentPart, Owner, Table, UserId
from tabard.text import fold, narrow


class Shortcut(DocumentPart):
    """A name, the line that it stands for, and who wrote that."""

    name: str
    line: str
    author: UserId


class OwnShortcuts(Document):
    """A player's shortcuts, which work at every table, by their folded names."""

    OWNER, COLLECTION, KEY = "user", "own_shortcuts", "own_shortcuts"

    by_name: dict[str, Shortcut] = {}


class GroupShortcuts(Document):
    """The shortcuts that everyone at a table can use, by their folded names."""

    OWNER, COLLECTION, KEY = "table", "group_shortcuts", "group_shortcuts"

    by_name: dict[str, Shortcut] = {}

    def forget(self, user: UserId) -> Self:
        """Drop the shortcuts that the user wrote."""
        self.by_name = {name: each for name, each in self.by_name.items() if each.author != user}
        return self


def command_line(typed: str) -> str:
    """Return a shortcut's line as it is stored, which always starts with a prefix."""
    line = typed.strip()
    return line if narrow(line[:1]) in tuple(PREFIXES) else f"/{line}"


def speaker_at(table: Table) -> Owner:
    """Return the owner of the speaker's own shortcuts."""
    return Owner(table.transaction, table.origin.speaker.user)


def find_shortcut(table: Table, name: str) -> Shortcut | None:
    """Return the speaker's shortcut of a name, or else the table's, so that nobody can displace it."""
    own = OwnShortcuts.load(speaker_at(table)).by_name
    return own.get(fold(name)) or GroupShortcuts.load(table).by_name.get(fold(name))
