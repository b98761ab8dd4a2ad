"""The kinds of record there are, and who may change and see each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from tabard.game.history.changes import Change
from tabard.game.people import KEEPERS, TABLE, Audience
from tabard.game.records.values import MAX_VALUE_CHARS
from tabard.wording import Refusal, Text

AnyTable: TypeAlias = Any
"""A `Table`, as a guard or a rule system's hook is given it. Tables are built on those, so it is `Any`."""

AnyRecord: TypeAlias = Any
"""A `Record`, as a guard is given it. Records are built on collections, so it is `Any` here."""

Guard: TypeAlias = Callable[[AnyTable, AnyRecord], None]
"""Raises `Refusal` unless the table's speaker may change the record. It guards an undo too."""


def anyone(table: AnyTable, record: AnyRecord) -> None:
    """Let every player change the record."""


def keepers(table: AnyTable, record: AnyRecord) -> None:
    """Let only keepers change the record."""
    table.require_keeper()


def managers(table: AnyTable, record: AnyRecord) -> None:
    """Let only those who may manage the table change the record."""
    table.require_manager()


def owner_or_keepers(table: AnyTable, record: AnyRecord) -> None:
    """Let only keepers, and the user whose record it is, change the record."""
    if not table.speaks_for(record.user) and not table.is_keeper:
        wording = "permission.sealed" if table.is_sealed else "permission.other_character"
        raise Refusal(wording, owner=record.owner)


@dataclass(frozen=True)
class Collection:
    """A kind of record. Register it, and then open its records with `table.record(collection)`.

    Example:
        `CLOCKS = register_collection(Collection("clocks", keepers))`
    """

    name: str
    """The name that its records are stored under."""
    guard: Guard
    """Who may change them: one of this module's guards, or any function of a table and a record."""
    audience: Audience = TABLE
    """Who may see them: `TABLE` or `KEEPERS`."""
    describe: Callable[[Change], Text] | None = None
    """Returns the words for a change, where its key and values would mean nothing to a player."""
    max_value_chars: int = MAX_VALUE_CHARS
    """The most characters that `Record.set_whole` stores under one key, as JSON."""
    is_listed: bool = True
    """Whether replies list its changes. False suits a tally that only follows other changes."""


_collections: dict[str, Collection] = {}
_shapes: dict[str, tuple[Any, str | int | None]] = {}


def register_collection(collection: Collection) -> Collection:
    """Declare a kind of record, and return it."""
    _collections[collection.name] = collection
    return collection


def collection_named(name: str) -> Collection:
    """Return the collection of this name. One whose plugin is not loaded is treated as the keepers' own."""
    return _collections.get(name) or Collection(name, keepers, KEEPERS)


def is_record(collection: str) -> bool:
    """Whether a collection's documents are records, and not a plugin's plain documents."""
    return collection in _collections


def register_shape(collection: str, shape: Any, key_at: str | int | None = None) -> None:
    """Declare the type that an import must have in a collection.

    Args:
        collection: The collection's name.
        shape: The type of each value in its records, or else of each of its plain documents.
        key_at: The field or position in a value that must repeat the value's key.
    """
    _shapes[collection] = shape, key_at


def shape_of(collection: str) -> tuple[Any, str | int | None]:
    """Return the `shape` and `key_at` that are registered for a collection. The default allows anything."""
    return _shapes.get(collection, (Any, None))


STATE = register_collection(Collection("state", anyone))
"""A campaign's shared values."""
SECRETS = register_collection(Collection("secrets", keepers, KEEPERS))
"""The values that a campaign's keepers hide from its players."""
SETTINGS = register_collection(Collection("settings", managers))
"""What holds for a table, whichever campaign is active."""
OPTIONS = register_collection(Collection("options", managers))
"""What the keeper has chosen for one campaign."""
