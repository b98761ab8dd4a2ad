"""The rules for a character's name, and the steps that make or rename a character."""

from collections.abc import Mapping

from tabard.game.campaign.character import Character
from tabard.game.people import MAX_NAME_CHARS, UserId
from tabard.game.records.record import Record
from tabard.game.table import Table
from tabard.text import fold, is_one_line
from tabard.wording import Refusal

MAX_CHARACTERS = 200


def checked_name(text: str) -> str:
    """Return a typed name without its `@`, or refuse one that a character can't have."""
    name = text.strip().removeprefix("@")
    if not name or len(name) > MAX_NAME_CHARS or not is_one_line(name) or " @" in name:
        raise Refusal("character.bad_name", limit=MAX_NAME_CHARS)
    return name


def id_named(index: Record, name: str) -> str | None:
    """Return the id of the character with this name in a list of characters, or None."""
    return next((id for id, each in index.peek_all().items() if fold(str(each)) == fold(name)), None)


def add_name(table: Table, index: Record, name: str) -> str:
    """Add a new name to a list of characters, and return the new character's id."""
    set_name(index, id := table.new_id(name), name)
    return id


def set_name(index: Record, id: str, name: str) -> None:
    """Store a character's name in a list of characters.

    Raises:
        Refusal: If another character there has the name, or the character is new and the list is full.
    """
    _require_free(index.peek_all(), id, name)
    index.set(id, name)


def _require_free(names: Mapping[str, object], id: str, name: str) -> None:
    if any(other != id and fold(str(each)) == fold(name) for other, each in names.items()):
        raise Refusal("character.taken", name=name)
    if id not in names and len(names) >= MAX_CHARACTERS:
        raise Refusal("character.too_many", limit=MAX_CHARACTERS)


def new_character(table: Table, user: UserId, name: str) -> Character:
    """Make a named character for a user, and return it."""
    characters = table.characters
    _require_free(characters.names(user), table.new_id(name), name)
    return characters.character(user, add_name(table, characters.library(user), name))


def rename_character(table: Table, character: Character, name: str) -> None:
    """Rename one of the speaker's named characters, whichever of their accounts made it."""
    characters = table.characters
    _require_free(characters.names(table.origin.speaker.user), character.id, name)
    set_name(characters.library(character.maker), character.id, name)


def give_nickname(table: Table, character: Character, name: str | None) -> None:
    """Set a player's character's nickname at this table, or clear it with None."""
    if character.user is None:
        raise Refusal("npc.no_nickname")
    table.characters.set_nickname(character, name and checked_name(name))
