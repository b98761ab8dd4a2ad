"""Storing a user's sheets. Each is whole: one that has changed here takes nothing from a newer backup."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tabard.game import (
    CHARACTERS,
    UserId,
    derived_id,
    free_name,
    fresh_cells,
    library_address,
    private_chat_of,
)
from tabard.game.records.values import MAX_KEYS
from tabard.store import Address, JsonObject, PartitionId, Transaction
from tabard.transfer import Work, digest
from tabard_sealdice.report import Outcome, Report
from tabard_sealdice.staged import Sheet, Values, Variables
from tabard_sealdice.storing.memory import COLLECTION

MAX_CHARACTERS = 200


class Character(NamedTuple):
    """What a named sheet has become."""

    id: str
    name: str


class Plans(NamedTuple):
    """What storing a user's sheets needs to know of the chats."""

    campaigns: Mapping[str, str]
    """The campaign that each chat is imported into."""
    bindings: Mapping[UserId, Mapping[str, str]]
    """By user and then by chat, the id of the bound sheet."""


class UserSheets:
    """One user's sheets, within a transaction."""

    def __init__(
        self, transaction: Transaction, user: UserId, plans: Plans, report: Report, work: Work
    ) -> None:
        self._transaction, self._user, self._plans, self._report = transaction, user, plans, report
        self._mark = work.mark
        self._partition = PartitionId("users", user)
        self._address = Address(self._partition, COLLECTION, "sheets")
        self._imported: dict[str, Any] = dict(transaction.get(self._address) or {})
        """By a character's id: its id and name in SealDice, and the digest of the values it came with."""
        self._bound = plans.bindings.get(user, {})
        self.characters: dict[str, Character] = {}
        """By chat, the character that is bound there."""
        self.last_played: dict[str, Character | None] = {}
        """By chat, what the sheet that SealDice had in play is called here. None is the unnamed one."""
        self.played: set[str] = set()
        """Where the user's own sheet has values from play here, so that no binding may take its place."""

    def store(self, sheets: list[Sheet], variables: list[Variables]) -> None:
        """Store the sheets. A user has no values but their characters', so each gets the user's variables."""
        shared = variables[0].values if variables else {}
        carrier = Sheet(self._user, "", "", private_chat_of(self._user), {})
        ids, outcomes = {sheet.id for sheet in sheets}, set()
        for sheet in sorted(sheets, key=lambda sheet: sheet.id not in self._bound.values()):
            sheet = sheet._replace(values=self._with(shared, sheet))
            outcome = (
                self._store_unbound(sheet)
                if sheet.chat
                else self._store_named(sheet, self._id_of(sheet, ids))
            )
            if outcome:
                kind = "unbound_sheets" if sheet.chat else "named_sheets"
                self._report.note(outcome, kind, f"{self._user} {sheet.name or sheet.chat}")
                outcomes.add(outcome)
        if shared and not sheets:
            outcomes.add(self._store_unbound(carrier._replace(values=shared)) or "kept")
        if shared and outcomes:
            overall = next(each for each in ("came", "known", "kept") if each in outcomes)
            self._report.note(overall, "user_variables", self._user, 1 if overall == "kept" else len(shared))
        for chat, source in self._bound.items():
            if source not in ids:
                self._report.leave_out("binding", f"{chat} {self._user}")
            if self._is_played(self._unnamed_id(chat)):
                self.played.add(chat)
        if self._imported != (self._transaction.get(self._address) or {}):
            self._transaction.put(self._address, self._imported)

    def _with(self, shared: Values, sheet: Sheet) -> Values:
        if len(values := {**sheet.values, **shared}) <= MAX_KEYS:
            return values
        self._report.leave_out("too_large", f"{self._user} {sheet.name or sheet.chat}: $m…")
        return sheet.values

    def _id_of(self, sheet: Sheet, present: set[str]) -> str:
        """Return a named sheet's id here. SealDice may have renamed it, or given it a new id."""
        earlier = self._imported.items()
        same = (id for id, each in earlier if each["source"] == sheet.id)
        alike = (id for id, each in earlier if each["name"] == sheet.name and each["source"] not in present)
        return next(same, None) or next(alike, None) or derived_id(COLLECTION, self._user, sheet.id)

    def _store_named(self, sheet: Sheet, id: str) -> Outcome | None:
        library = self._transaction.get(address := library_address(self._user)) or {"cells": {}}
        names, last = _values(library), self._imported.get(id)
        if last and id not in names:  # It has been deleted here.
            return "known" if last["values"] == digest(sheet.values) else "kept"
        if not last and len(names) >= MAX_CHARACTERS:
            self._report.leave_out("too_large", f"{self._user}: .pc {sheet.name}")
            return None
        name = names.get(id)
        if not last or last["name"] == name != sheet.name:
            name = free_name(sheet.name, (each for other, each in names.items() if other != id))
            cells = library["cells"] | fresh_cells({id: name}, self._mark)
            self._transaction.put(address, {**library, "cells": cells})
        chats = [chat for chat, source in self._bound.items() if source == sheet.id]
        self.characters |= dict.fromkeys(chats, Character(id, sheet.name))
        self.last_played |= dict.fromkeys(chats, Character(id, name or sheet.name))
        return self._put(id, sheet, [self._plans.campaigns[chat] for chat in chats])

    def _store_unbound(self, sheet: Sheet) -> Outcome | None:
        id = self._unnamed_id(sheet.chat)
        spare_id = derived_id(COLLECTION, id)
        if id in self._imported or not (spare_id in self._imported or self._values_of(id)):
            self.last_played.setdefault(sheet.chat, None)
            return self._put(id, sheet, [])
        # The user had a sheet here before any import. It stays in play, and SealDice's goes beside it.
        spare = sheet._replace(id=sheet.chat, name=f"SealDice {sheet.chat.rpartition(':')[2]}")
        outcome = self._store_named(spare, spare_id)
        if name := _values(self._transaction.get(library_address(self._user)) or {}).get(spare_id):
            self.last_played.setdefault(sheet.chat, Character(spare_id, name))
        return outcome

    def _is_played(self, id: str) -> bool:
        """Whether a sheet has values, and they are not just those that an import gave it."""
        values = self._values_of(id)
        return bool(values) and digest(values) != self._imported.get(id, {}).get("values")

    def _values_of(self, id: str) -> dict[str, Any]:
        return _values(self._transaction.get(self._at(id)) or {})

    def _put(self, id: str, sheet: Sheet, campaigns: list[str]) -> Outcome:
        """Store a sheet's values, unless they have changed here. The campaigns will hear of later changes."""
        stored, new = self._transaction.get(address := self._at(id)) or {}, digest(sheet.values)
        last = self._imported[id]["values"] if id in self._imported else None
        is_kept = last not in (None, new) and digest(_values(stored)) != last
        self._imported[id] = {"source": sheet.id, "name": sheet.name, "values": last if is_kept else new}
        if last == new or is_kept:
            return "kept" if is_kept else "known"
        unseen = {campaign: {} for campaign in campaigns[:20]} | stored.get("unseen", {})
        cells = fresh_cells(sheet.values, self._mark)
        self._transaction.put(address, {**stored, "cells": cells, **({"unseen": unseen} if unseen else {})})
        return "came"

    def _unnamed_id(self, chat: str) -> str:
        return derived_id(self._plans.campaigns[chat], self._user)

    def _at(self, id: str) -> Address:
        return Address(self._partition, CHARACTERS.name, id)


def _values(record: JsonObject) -> dict[str, Any]:
    return {key: cell["value"] for key, cell in record.get("cells", {}).items()}
