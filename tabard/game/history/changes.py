"""What the ledger holds: entries, each with its changes and the dice behind them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple, Self

from tabard.dice import Roll
from tabard.game.people import Audience, UserId
from tabard.game.records.paths import Path, lookup
from tabard.game.records.stored_value import Splice
from tabard.game.records.values import MISSING, Maybe
from tabard.store import Address, JsonObject, PartitionId


class Kind(StrEnum):
    """What a change did. Most are named for the method of `Record` that makes them."""

    SET = "set"
    ADD = "add"
    DELETE = "delete"
    PUSH = "push"
    PULL = "pull"
    RESTORE = "restore"
    """An undo put an earlier value back."""
    REPLACE = "replace"
    """Every value was replaced at once. The operand has the `old` cells, and the `count` of new ones."""
    NOTE = "note"
    """The table was told the operand, and no value changed. An undo repeats either with no operand."""


class Change(NamedTuple):
    """One write to one key of a record. Every write returns one, and the ledger keeps it."""

    record: Address
    owner: str
    """The character's name at the time; empty for the table's own records."""
    audience: Audience
    kind: Kind
    path: Path
    splice: Splice
    operand: Maybe = MISSING
    """An add's start, the item pushed or pulled, a deleted key's position, or an undo's base value."""
    is_reached: bool = False
    """Whether a ruling made it, so that its author may undo it although they may not edit the record."""

    @property
    def key(self) -> str:
        """The dotted path that was written, as it is spelled in the record."""
        return ".".join(self.path)

    @property
    def before(self) -> Maybe:
        """The value that was there, or `MISSING`."""
        return self._within(self.splice.old)

    @property
    def after(self) -> Maybe:
        """The value that is there now, or `MISSING`."""
        return MISSING if self.kind is Kind.DELETE else self._within(self.splice.new)

    def _within(self, spliced: Maybe) -> Maybe:
        return lookup(spliced, self.path[1 + len(self.splice.path) :])

    def to_json(self) -> JsonObject:
        """Return the change as the ledger stores it."""
        # In plain types throughout, which are several times quicker to encode than their subclasses.
        (kind, owner), collection, key = self.record
        stored: dict[str, Any] = {
            "record": ((kind, owner), collection, key),
            "owner": self.owner,
            "audience": self.audience,
            "kind": str(self.kind),
            "path": self.path,
            "spliced": self.splice.path,
            "marks": self.splice.marks,
            **({"reached": True} if self.is_reached else {}),
        }
        for name, value in (("old", self.splice.old), ("new", self.splice.new), ("operand", self.operand)):
            if value is not MISSING:
                stored[name] = value
        return stored

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the change that `to_json` stored."""
        partition, collection, key = stored["record"]
        old, new, operand = (stored.get(name, MISSING) for name in ("old", "new", "operand"))
        record = Address(PartitionId(*partition), collection, key)
        splice = Splice(tuple(stored["spliced"]), old, new, stored["marks"])
        kind, path, is_reached = Kind(stored["kind"]), tuple(stored["path"]), stored.get("reached", False)
        return cls(record, stored["owner"], stored["audience"], kind, path, splice, operand, is_reached)


class RollNote(NamedTuple):
    """A roll as the ledger and receipts keep it."""

    expression: str
    total: int
    faces: tuple[int, ...]
    audience: Audience
    judgement: Mapping[str, Any] = {}
    """For a judged roll, `tested`, `success`, `critical` and `fumble`, as `Judgement.as_data` gives them."""

    @classmethod
    def of(cls, roll: Roll, audience: Audience) -> Self:
        """Return the note of a roll."""
        judgement = roll.judgement.as_data() if roll.judgement else {}
        return cls(roll.expression.spelling, roll.total, roll.faces, audience, judgement)

    def to_json(self) -> JsonObject:
        """Return the note as the ledger stores it."""
        return {name: value for name, value in self._asdict().items() if value or name != "judgement"}


class Entry(NamedTuple):
    """Everything that one command, or one turn of the game master, changed."""

    id: str
    at: float
    user: UserId
    name: str
    """The player's name at the time."""
    door: str
    campaign: str
    rolls: tuple[RollNote, ...]
    changes: tuple[Change, ...]
    undoes: tuple[str, ...] = ()
    """The ids of the entries that it took back."""

    def to_json(self) -> JsonObject:
        """Return the entry as the ledger stores it."""
        rolls, changes = [roll.to_json() for roll in self.rolls], [each.to_json() for each in self.changes]
        return {**self._asdict(), "rolls": rolls, "changes": changes}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the entry that `to_json` stored."""
        rolls = tuple(RollNote(**{**roll, "faces": tuple(roll["faces"])}) for roll in stored["rolls"])
        changes = tuple(map(Change.from_json, stored["changes"]))
        return cls(**{**stored, "rolls": rolls, "changes": changes, "undoes": tuple(stored["undoes"])})
