"""Finding and reading the values of a record."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeAlias

from tabard.game.collections import collection_named
from tabard.game.people import TABLE, UserId
from tabard.game.records import paths
from tabard.game.records.formulas import Calculator, formula_of
from tabard.game.records.paths import Path
from tabard.game.records.stored_value import StoredValue
from tabard.game.records.values import MISSING, Json, Maybe, check_key, copied
from tabard.game.rules.vocabulary import Rules, Vocabulary
from tabard.game.step import StepState
from tabard.store import Address, JsonObject
from tabard.text import nearest
from tabard.wording import Lang, Phrase, Refusal, Text, say
from tabard.work import spend

NameOf: TypeAlias = Callable[["RecordView"], str]
"""Returns the name of a record's owner. It is given to a record, since names are stored in other records."""


class RecordView:
    """The half of a `Record` that only reads.

    A key is a dotted path such as `bag.rope`, and is found in any case and by any synonym. Reading a
    keepers-only record makes the call's reply private, except through `peek` and `peek_all`.
    """

    system = Vocabulary(Rules(name="generic"))
    """What the record's keys are called. Only a character has a rule system's names."""

    def __init__(self, step: StepState, address: Address, name_of: NameOf) -> None:
        self.address = address
        self.collection = collection_named(address.collection)
        self.user = _user_at(address)
        """The user whose record it is, or None for the table's own and an NPC.

        Where joined accounts share a record, it is the one that stands for it at this table.
        """
        self._step = step
        self._name_of = name_of
        self._spellings: dict[str, str] | None = None

    @property
    def owner(self) -> str:
        """The name of the character or the user whose record it is. It is empty for the table's own."""
        return self._name_of(self)

    @cached_property
    def calculator(self) -> Calculator:
        """What works out the record's numbers, following its formulas."""
        return Calculator(self.read, self.in_rolls)

    def get(self, key: str) -> Maybe:
        """Return a copy of the stored value, else the rule system's base value, else `MISSING`."""
        return copied(self.read(key))

    def read(self, key: str) -> Maybe:
        """Return what `get` does, but not a copy. A list or an object must not be changed."""
        spend(4)
        path = self.path_of(key)
        value = self._stored(path)
        return self.base_value(path) if value is MISSING else value

    def require(self, key: str) -> Json:
        """Return what `get` does, and raise `Refusal` in place of returning `MISSING`."""
        if (value := self.get(key)) is MISSING:
            raise self.missing(key)
        return value

    def has(self, key: str) -> bool:
        """Whether a value is stored under a key. A base value doesn't count."""
        return self._stored(self.path_of(key)) is not MISSING

    def items(self) -> dict[str, Json]:
        """Return a copy of every stored value, by key."""
        return copied(self.read_all())

    def read_all(self) -> dict[str, Json]:
        """Return what `items` does, but not a copy. The values must not be changed."""
        return {key: cell["value"] for key, cell in self.stored_cells().items()}

    def peek(self, key: str) -> Maybe:
        """Return the value under an exact key, for the bot's own bookkeeping.

        It is not a copy, and it never counts as reading a secret.
        """
        return self._step.peek(self.address, key)

    def peek_all(self) -> dict[str, Json]:
        """Return every stored value, as `peek` gives it."""
        return {key: cell["value"] for key, cell in self.document["cells"].items()}

    def base_value(self, path: Path) -> Maybe:
        """Return what a path counts as while nothing is stored there. Only a character has base values."""
        return MISSING

    def in_rolls(self, name: str, earlier: Iterable[str] = ()) -> int | None:
        """Return what the rule system makes a name stand for in a roll, or None if it is just its value.

        `earlier` holds the names that the same expression has used so far.
        """
        return None

    def path_of(self, key: str) -> Path:
        """Return the steps of a key, each spelled as it was first written."""
        if key in (cells := self.stored_cells()):
            return (key,)
        check_key(key)
        if self._spellings is None:
            self._spellings = self.system.by_name(cells)
        first, *rest = key.split(".")
        if rest:
            name = self.system.canonical(key)
            # A system may know a path as another name of one value, as D&D knows `purse.gp`.
            if name in self.system.rules.values or "." in self._spellings.get(name, ""):
                return (self._spellings.get(name, name),)
        if first not in cells:
            first = self._spellings.get(self.system.canonical(first), first)
        return (first, *paths.respell(self._stored((first,)), tuple(rest))) if rest else (first,)

    def spelling(self, key: str) -> str:
        """Return a key as it was first written."""
        return ".".join(self.path_of(key))

    @property
    def lang(self) -> Lang:
        """The language of the table where the record is in use."""
        return self._step.lang

    def label(self, key: str) -> str:
        """Return a key as it is stored, or while it is not, its name in the table's language."""
        return self.spelling(key) if self.has(key) else self.system.label(key, self.lang)

    def written_at(self, key: str) -> float | None:
        """Return when a key was last written, in seconds since the epoch, or None if it never was."""
        path = self.path_of(key)
        return max((at for _, at in self.stored_value(path[0]).marks_around(path[1:]).values()), default=None)

    def phrase(self, name: str, /, **values: Text) -> Phrase:
        """Return a phrase that may use the record's `{owner}` and the `{kv}` command that reaches it."""
        owner, is_speakers = self.owner, self.user == self._step.origin.speaker.user
        kv = "kv" if is_speakers else f"kv @{owner}" if owner else "kv group"
        return say(name, owner=owner or say("record.group"), kv=kv, **values)

    def refusal(self, name: str, /, **values: Text) -> Refusal:
        """Return a refusal that is worded as `phrase` is."""
        return Refusal(name, **self.phrase(name, **values).values)

    def missing(self, key: str, wording: str = "key.missing") -> Refusal:
        """Return the refusal for a key that holds nothing. It suggests a key that may have been meant."""
        likely = self._inside_an_object(key)
        if not likely and not self.system.knows(key):
            likely = nearest(key, [*self.system.spellings(), *self.stored_cells()], cutoff=0.7)
        if likely:
            return self.refusal("key.missing_near", key=key, likely=likely)
        return self.refusal(wording, key=key)

    @property
    def document(self) -> JsonObject:
        """The whole record as it is stored. Its `cells` hold the values."""
        return self._step.transaction.get(self.address) or {"cells": {}}

    def stored_cells(self) -> JsonObject:
        """Return every value with its marks, as they are stored and as `restore` takes them."""
        if self.collection.audience != TABLE and self not in self._step.reached:
            self._step.has_read_secret = True
        document = self._step.transaction.get(self.address)
        cells: JsonObject = document["cells"] if document else {}
        return cells

    def stored_value(self, key: str) -> StoredValue:
        """Return the value under an exact key, with its marks."""
        return StoredValue.from_json(self.stored_cells().get(key))

    def _inside_an_object(self, key: str) -> str | None:
        """Return the path of a key that one of the record's objects holds: `bag.rope` for `rope`."""
        steps = tuple(key.split("."))
        objects = {name: value for name, value in self.read_all().items() if isinstance(value, dict)}
        spend(sum(map(len, objects.values())))
        for name, value in objects.items():
            if not formula_of(value) and paths.lookup(value, paths.respell(value, steps)) is not MISSING:
                return f"{name}.{key}"
        return None

    def _stored(self, path: Path) -> Maybe:
        cell = self.stored_cells().get(path[0])
        return MISSING if cell is None else paths.lookup(cell["value"], path[1:])


def _user_at(address: Address) -> UserId | None:
    """Return the user who owns an address's partition, or whose part of a campaign it is."""
    if address.partition.kind == "users":
        return address.partition.owner
    part = address.key.partition("/")[2].partition("/")[0]
    return part if ":" in part else None
