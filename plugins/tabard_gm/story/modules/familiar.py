"""Which modules each user has started, so that a table can be told who may know its secrets."""

from collections.abc import Iterable

from tabard.actions import Context, Text, listed, say
from tabard.game import Document, Owner, UserId, accounts_of
from tabard_gm.story.outline import Outline

_MAX_MODULES = 200
_MAX_TABLES = 10


class StartedModules(Document):
    """The tables at which a user has been in a story, by the digest of its module."""

    OWNER, COLLECTION, KEY = "user", "story_tables", "modules"

    tables: dict[str, list[str]] = {}


def note_players(ctx: Context, digest: str, users: Iterable[UserId], is_new_story: bool = True) -> Text:
    """Record that users play a module here, and return the line that names those who have elsewhere."""
    table, here = ctx.table, ctx.table.origin.chat.table
    knowing = []
    for user in users if digest else ():
        with StartedModules.edit(Owner(table.transaction, user)) as started:
            before = started.tables.get(digest, [])
            others = (
                StartedModules.load(Owner(table.transaction, each))
                for each in accounts_of(table.transaction, user)[1:]
            )
            if set(before).union(*(each.tables.get(digest, ()) for each in others)) - {here} and (
                is_new_story or here not in before
            ):
                knowing.append(table.roster.name_of(user))
            started.tables[digest] = list(dict.fromkeys([*before, here]))[-_MAX_TABLES:]
            started.tables = dict(list(started.tables.items())[-_MAX_MODULES:])
    return say("module.known", names=listed(knowing)) if knowing else ""


def note_joining(ctx: Context, user: UserId) -> None:
    """Record that a user has joined the story, and announce it, once, if they know its module."""
    if known := note_players(ctx, Outline.load(ctx.table).digest, [user], is_new_story=False):
        ctx.table.announce(known)
