"""The group of help files that a table searches unless it names another: SealDice's `.find config`."""

import re

from tabard.actions import Context, Refusal, Result, Role, Text, listed, say
from tabard.game import Document
from tabard.text import fold, one_line
from tabard_compendium.help_files.folder import HelpLibrary, help_library

CONFIG = re.compile(r"config(?:\s+--group(?:(clr)|=(.+))?)?", re.IGNORECASE)

_MAX_LISTED = 30


class HelpGroup(Document):
    """A table's default group, by its folded name."""

    OWNER, COLLECTION, KEY = "table", "help_group", "help_group"

    name: str = ""


def default_group(ctx: Context, library: HelpLibrary) -> str:
    """Return the table's default group, or nothing if it has none or that folder is gone."""
    return name if (name := HelpGroup.load(ctx.table).name) in library.groups else ""


def require_group(library: HelpLibrary, group: str) -> None:
    """Raise `Refusal` unless a folded name is a group's, or is empty."""
    if group and group not in library.groups:
        wording = "helpdoc.no_group" if library.groups else "helpdoc.no_groups"
        raise Refusal(wording, group=one_line(group, 40), groups=some_groups(library))


def some_groups(library: HelpLibrary) -> Text:
    """Return the names of the first groups."""
    names = [one_line(name, 40) for name in library.groups.values()]
    return listed([*names[:_MAX_LISTED], "…" if names[_MAX_LISTED:] else ""])


def configure(group: str | None, ctx: Context) -> Result:
    """Set the default group, clear it with an empty name, or with None only show it."""
    library = help_library(ctx)
    if group is not None:
        ctx.require(Role.MANAGER)
        require_group(library, fold(group))
        HelpGroup(name=fold(group)).save(ctx.table)
    name = library.groups.get(default_group(ctx, library))
    return Result(say("helpdoc.default", group=name) if name else say("helpdoc.no_default"), {"group": name})
