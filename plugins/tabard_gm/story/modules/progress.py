"""The stored state of a table's reading of a module, and how it is shown."""

from typing import NamedTuple

from tabard.actions import Text, say
from tabard.game import Document, Json, Table, UserId
from tabard_gm.story.private_chat import TableChat


class Reading(Document):
    """A module that is to become the table's story once it has been read. A table has at most one."""

    OWNER, COLLECTION, KEY = "table", "story_readings", "reading"

    id: str
    user: UserId
    """Who started it, and for whom the story is opened."""
    name: str
    title: str
    file: str
    digest: str
    is_operators: bool
    is_assisted: bool
    campaign: str
    replaces: str
    """The id of the story that was there, if any."""
    done: int
    total: int
    """How many chunks the module has."""
    is_stopped: bool = False


class ReadingTables(Document):
    """The tables whose reading is under way, so that it can go on after a restart."""

    OWNER, COLLECTION, KEY = "bot", "story_reading_tables", "tables"

    chats: dict[str, TableChat] = {}


class ReadingStatus(NamedTuple):
    """A reading as `/story status` shows it. With none, the text is empty and the data is None."""

    text: Text = ""
    data: Json = None


def reading_status(table: Table) -> ReadingStatus:
    """Return how far the table's reading has got."""
    if (reading := Reading.find(table)) is None:
        return ReadingStatus()
    state = "stopped" if reading.is_stopped else "reading"
    text = say(f"module.status_{state}", title=reading.title, done=reading.done, total=reading.total)
    return ReadingStatus(
        text, {"state": state, "title": reading.title, "done": reading.done, "total": reading.total}
    )


def stop_reading(table: Table) -> Text:
    """Drop the table's reading after its present chunk, and say so. With none, return empty text."""
    if (reading := Reading.find(table)) is None:
        return ""
    Reading.delete(table)
    return say("module.dropped", title=reading.title)
