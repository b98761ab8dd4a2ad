"""What earlier imports have stored, by which a later one tells SealDice's changes from those made here."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from tabard.game import CAMPAIGNS, Table, derived_id
from tabard.store import Address, JsonObject, PartitionId, Transaction
from tabard.transfer import digest
from tabard.transfer.handover import hand_over
from tabard.wording import Lang, Refusal, say, worded
from tabard_sealdice.report import Outcome, Report

COLLECTION = "sealdice"
BOT_TABLE = "console:private:sealdice"
"""Where what belongs to the whole bot is handed over. Nothing is stored there."""
BOT_MEMORY = PartitionId("users", "bot:sealdice")


class Memory:
    """Stores things at a table, each only if SealDice has changed it and nobody here has.

    For each thing it keeps the digest of what SealDice had, and of every value that storing it wrote. So it
    needs to know nothing of the plugin that stores the thing.

    Args:
        subject: Whom or what the things are about, as the report names it.
        address: Where the digests are kept. Those about a user are filed under them, for `/forget me`.
    """

    def __init__(self, table: Table, report: Report, lang: Lang, subject: str, address: Address) -> None:
        self._table, self._report, self._lang, self._subject = table, report, lang, subject
        self._address = address

    def has(self, kind: str) -> bool:
        """Whether an import has stored the subject's only thing of a kind."""
        return derived_id(kind, "") in (self._table.transaction.get(self._address) or {})

    def add(self, kind: str) -> None:
        """Make `has` true of a kind, with nothing stored."""
        remembered = self._table.transaction.get(self._address) or {}
        self._table.transaction.put(self._address, {**remembered, derived_id(kind, ""): ["", {}]})

    def hand_over(
        self, kind: str, thing: object, name: str = "", is_set: bool = True, family: str = ""
    ) -> Outcome | None:
        """Do as `store` does, with the plugin that receives such a thing."""
        return self.store(kind, thing, lambda table: require_received(table, thing), name, is_set, family)

    def store(
        self,
        kind: str,
        source: object,
        write: Callable[[Table], object],
        name: str = "",
        is_set: bool = True,
        family: str = "",
    ) -> Outcome | None:
        """Store one thing, and report and return the outcome. A refused thing or a default has none.

        Args:
            kind: What the report counts it as.
            source: What SealDice has, as JSON data.
            write: Stores it, or raises `Refusal`.
            name: Tells it from the subject's other things of its kind.
            is_set: False for a default, which is stored only to take back what an earlier import set.
            family: One name for kinds that take each other's place, as a ban and trust do.
        """
        transaction, key = self._table.transaction, derived_id(family or kind, name)
        remembered = transaction.get(self._address) or {}
        last, written = remembered.get(key, (None, {}))
        if last is None and not is_set:
            return None
        shown, new = f"{self._subject} {name}", digest(json.dumps(source, sort_keys=True, default=sorted))
        outcome: Outcome = "known"
        if new != last:
            try:
                written = self._write_unless_changed(write, written)
            except Refusal as refusal:
                what = say(
                    "sealdice.refused",
                    kind=say(f"sealdice.kind.{kind}"),
                    name=shown.strip(),
                    cause=refusal.phrase,
                )
                self._report.leave_out("refused", worded(what, self._lang))
                return None
            outcome = "kept" if written is None else "came"
        if outcome == "came":
            transaction.put(self._address, {**remembered, key: [new, written]})
        if is_set or outcome != "known":
            self._report.note(outcome, kind, shown)
        return outcome

    def _write_unless_changed(
        self, write: Callable[[Table], object], written: dict[str, str]
    ) -> dict[str, str] | None:
        """Return the digests of what has now been written, or None if that would replace others' values."""
        transaction = self._table.transaction
        take_back = transaction.savepoint()
        try:
            # In a table of its own, since a table's records remember what they have written.
            write(self._table.apart().in_campaign(self._table.campaign_id))
            after, keep = dict(_documents(transaction)), transaction.savepoint()
        finally:
            take_back()
        now_written = dict(written)
        for address, document in after.items():
            # A roster is brought up to date by any write that concerns a player.
            if (before := transaction.get(address)) is document or address.collection == CAMPAIGNS:
                continue
            old, new = _values(before), _values(document)
            for field in old.keys() | new.keys():
                if old.get(field) != new.get(field):
                    place = derived_id(address.partition.owner, address.collection, address.key, field)
                    if digest(old.get(field)) != written.get(place, digest(None)):
                        return None
                    now_written[place] = digest(new.get(field))
        keep()
        return now_written


def require_received(table: Table, thing: object) -> None:
    """Hand a thing over, or raise `Refusal` if its plugin refuses it or is not loaded."""
    if not hand_over(table, thing):
        raise Refusal("sealdice.no_plugin")


def _documents(transaction: Transaction) -> Iterator[tuple[Address, JsonObject | None]]:
    for patch in transaction.patches():
        for collection, key, document in patch.documents:
            yield Address(patch.partition, collection, key), document


def _values(document: JsonObject | None) -> dict[str, Any]:
    """Return a record's values, or those of another document's fields that are not empty.

    Each entry of a field that is an object counts as a value, since each may be a thing of its own.
    """
    if document and "cells" in document:
        return {key: cell["value"] for key, cell in document["cells"].items()}
    values: dict[str, Any] = {}
    for field, value in (document or {}).items():
        if isinstance(value, dict):
            values |= {f"{field} {key}": entry for key, entry in value.items()}
        elif value:
            values[field] = value
    return values
