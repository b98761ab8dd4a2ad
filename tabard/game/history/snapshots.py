"""Snapshots: a copy of a campaign's documents, and of the characters who play in it.

The table's documents hold only a summary of each. The copy is a stream of its own, with a line for each
document, so that nothing but a restore or an export reads it, and no single step of that is long.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from tabard.game.accounts import accounts_of
from tabard.game.campaign.campaigns import Campaigns
from tabard.game.campaign.character import CHARACTERS, Character
from tabard.game.campaign.characters import LIBRARY, Characters, free_name, library_address
from tabard.game.collections import collection_named
from tabard.game.history.changes import Change
from tabard.game.people import TABLE, UserId, Viewer
from tabard.game.records.record import Record
from tabard.game.records.stored_value import fresh_cells, reusing
from tabard.game.records.values import MISSING, same_value
from tabard.game.roster import SEAT, Roster
from tabard.game.step import CAMPAIGNS, StepState, derived_id
from tabard.store import Address, JsonObject, model, upgraded
from tabard.text import fold
from tabard.wording import Refusal

SNAPSHOTS = "saves"
MAX_AUTOMATIC = 20
STREAM_PREFIX = "save-"

Kind = Literal["manual", "automatic", "imported"]


class _Heading(BaseModel):
    """What a snapshot's summary and its full copy have in common."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    label: str
    campaign: str
    name: str
    """The campaign's name at the time."""
    at: float
    kind: Kind
    format: int
    by: UserId | None = None
    """Who took it, if that is known."""

    @property
    def id(self) -> str:
        """The id that the snapshot is stored under. Labels that differ only in case share one."""
        return derived_id(self.campaign, fold(self.label))

    @property
    def stream(self) -> str:
        """The name of the stream that holds the copy."""
        return STREAM_PREFIX + self.id

    def heading(self) -> dict[str, Any]:
        """Return the fields of this class alone."""
        return {field: getattr(self, field) for field in _Heading.model_fields}


class Snapshot(_Heading):
    """A snapshot's summary, which is kept with the table."""

    records: list[str]
    """The collections in which it holds a value."""
    parts: int
    """How many lines its stream has, so that a restore notices a damaged one."""

    @property
    def has_secrets(self) -> bool:
        """Whether it holds a value that only keepers may see, such as a secret or an NPC."""
        return any(collection_named(name).audience != TABLE for name in self.records)


class FullSnapshot(_Heading):
    """A snapshot with all that it holds, as a restore uses it and an export has it."""

    documents: list[tuple[str, str, dict[str, Any]]]
    """The collection, key and body of each of the campaign's documents."""
    characters: list[tuple[str, str, dict[str, Any]]] = []
    """The owner, id and body of each character."""
    libraries: dict[str, dict[str, Any]] = {}
    """By owner, the document that names their characters."""


class Snapshots:
    """A table's snapshots. A handler has it as `table.snapshots`.

    They are no part of a campaign, so they outlast its deletion. To restore one, use the `snapshots` of
    `table.in_campaign(snapshot.campaign)`.
    """

    def __init__(
        self, step: StepState, campaigns: Campaigns[Any], characters: Characters, roster: Roster
    ) -> None:
        self._step = step
        self._transaction = step.transaction
        self._campaigns = campaigns
        self._characters = characters
        self._roster = roster

    def all(self) -> list[Snapshot]:
        """Return every snapshot, in the order in which they came to the table, whatever the clock said."""
        addresses = self._transaction.addresses(self._step.partition, SNAPSHOTS)
        return [Snapshot.model_construct(**self._transaction.get(address) or {}) for address in addresses]

    def own(self) -> list[Snapshot]:
        """Return this campaign's snapshots, oldest first."""
        return self._of(self._step.campaign_id)

    def of_deleted(self) -> list[Snapshot]:
        """Return the last snapshot of each deleted campaign, oldest first."""
        snapshots, living = self.all(), set(self._campaigns.ids())
        last = {each.campaign: each for each in snapshots if each.campaign not in living}
        return [each for each in snapshots if last.get(each.campaign) is each]

    def find(self, label: str) -> Snapshot | None:
        """Return the snapshot with this label among `own` and `of_deleted`, or None."""
        return next((s for s in (*self.own(), *self.of_deleted()) if fold(s.label) == fold(label)), None)

    def free_label(self, stem: str) -> str:
        """Return `stem-N`, past every such label at the table, so that no old reply names a new snapshot."""
        parts = (fold(snapshot.label).rpartition("-") for snapshot in self.all())
        used = [int(number) for start, _, number in parts if start == fold(stem) and number.isdecimal()]
        return f"{stem}-{max(used, default=0) + 1}"

    def take(self, label: str, kind: Kind = "manual", also: Iterable[Character] = ()) -> Snapshot:
        """Copy the campaign with its characters in play, and those in `also`, and return the summary."""
        step = self._step
        step.store_campaign()
        sheets = {each: self._transaction.get(each.address) for each in (*self._characters.in_play(), *also)}
        documents = self._campaigns.documents(step.campaign_id)
        makers = dict.fromkeys(each.maker for each in sheets)
        users = [each for maker in makers for each in accounts_of(self._transaction, maker)]
        full = FullSnapshot.model_construct(
            label=label,
            campaign=step.campaign_id,
            name=step.campaign["name"],
            at=step.mark.at,
            kind=kind,
            by=step.origin.player,
            format=model.FORMAT,
            documents=[(address.collection, address.key, dict(body)) for address, body in documents.items()],
            characters=[(each.maker, each.id, dict(body)) for each, body in sheets.items() if body],
            libraries={user: dict(self._characters.library(user).document) for user in users},
        )
        return self.put(full)

    def take_before(self, event: str, also: Iterable[Character] = ()) -> Snapshot:
        """Take an automatic snapshot that is labelled `before-EVENT-N`, and return its summary.

        Each is the only way back from something, so it pushes out none but the speaker's own oldest,
        and only if the speaker may do what can't be undone. The quota bounds the rest.
        """
        taken = self.take(self.free_label(f"before-{event}"), "automatic", also)
        if self._roster.may_administer(self._step.origin.speaker.user):
            own = [each for each in self.own() if each.kind == "automatic" and each.by in (taken.by, None)]
            for old in own[:-MAX_AUTOMATIC]:
                self._delete(old)
        return taken

    def put(self, full: FullSnapshot) -> Snapshot:
        """Store a snapshot whose label its campaign does not use, and return its summary."""
        parts: list[JsonObject] = [
            *({"documents": [each]} for each in full.documents),
            *({"characters": [each]} for each in full.characters),
            *({"libraries": {user: body}} for user, body in full.libraries.items()),
        ]
        records = sorted({collection for collection, _, body in full.documents if body.get("cells")})
        snapshot = Snapshot(**full.heading(), records=records, parts=len(parts))
        self._transaction.put(self._address(snapshot), snapshot.model_dump())
        for part in parts:
            self._transaction.append(self._step.partition, snapshot.stream, part)
        return snapshot

    def load(self, snapshots: Sequence[Snapshot]) -> list[FullSnapshot]:
        """Return all that these snapshots hold. Raises `Refusal` if one is damaged."""
        parts = self._transaction.search_each(self._step.partition, [each.stream for each in snapshots], list)
        return list(map(_joined, snapshots, parts))

    def load_to_restore(self, snapshot: Snapshot) -> FullSnapshot:
        """Return all that a snapshot holds, reusing each stored object that has not changed since.

        A restore then holds no second copy of that object, and need neither measure nor write it.
        """
        documents = {at[1:]: body for at, body in self._campaigns.documents(snapshot.campaign).items()}
        sheets = {(each.maker, each.id): each.document for each in self._characters.in_play()}
        present: dict[str, Mapping[Any, JsonObject]] = {"documents": documents, "characters": sheets}

        def shared(part: JsonObject) -> JsonObject:
            return dict(part) | {
                kind: [(*at, reusing(stored.get(tuple(at)), body)) for *at, body in part[kind]]
                for kind, stored in present.items()
                if kind in part
            }

        parts = self._transaction.search(self._step.partition, snapshot.stream, lambda p: [*map(shared, p)])
        return _joined(snapshot, parts)

    def drop(self, snapshot: Snapshot) -> None:
        """Delete a snapshot. The last of a deleted campaign takes that campaign's earlier ones along."""
        is_deleted = snapshot.campaign not in self._campaigns.ids()
        for each in self._of(snapshot.campaign) if is_deleted else [snapshot]:
            self._delete(each)

    def played_elsewhere(self, snapshot: FullSnapshot) -> list[Character]:
        """Return the characters that a restore would rewind, although another campaign has changed them."""
        return [each for each, saved in self._named(snapshot) if self._has_changed(snapshot, each, saved)]

    def deleted_since(self, snapshot: FullSnapshot) -> list[Character]:
        """Return the named characters in a snapshot that have been deleted since."""
        return [each for each, _ in self._named(snapshot) if not self._characters.given_name(each)]

    def name_of(self, snapshot: FullSnapshot, character: Character) -> str:
        """Return a character's present name, or once it is deleted, the one that it had in a snapshot."""
        return self._characters.given_name(character) or _saved_name(snapshot, character)["value"]

    def restore(self, snapshot: FullSnapshot, leave: Iterable[Character] = ()) -> Snapshot | None:
        """Put the campaign back as a snapshot has it, but for the characters to `leave`.

        Returns:
            The snapshot that was taken beforehand, or None if the campaign had been deleted.
        """
        step, left = self._step, set(leave)
        named = [(each, saved) for each, saved in self._named(snapshot) if each not in left]
        exists = step.campaign_id in self._campaigns.ids()
        before = self.take_before("restore", [character for character, _ in named]) if exists else None
        documents = {
            Address(step.partition, collection, key): upgraded(snapshot.format, collection, body)
            for collection, key, body in snapshot.documents
        }
        campaign, seat = step.address(CAMPAIGNS), step.address(SEAT.name)
        if exists:  # Its name, players and keeper are no part of the game that is being rewound.
            documents |= {campaign: step.campaign, seat: self._transaction.get(seat) or {"cells": {}}}
        else:
            documents[campaign] = {**documents[campaign], "name": self._campaigns.free_name(snapshot.name)}
        self._campaigns.replace(step.campaign_id, documents)
        sheets = dict(self._sheets(snapshot))
        for user in step.campaign["roster"] if snapshot.kind != "imported" else ():
            unnamed = self._characters.unnamed(user)
            if self._transaction.get(unnamed.address) != sheets.get(unnamed):
                self._transaction.put(unnamed.address, sheets.get(unnamed))
        for character, saved in named:
            if character.stored_cells() != saved["cells"]:
                character.restore(saved["cells"])
            if not self._characters.given_name(character):
                self._list_again(snapshot, character)
        return before

    def _of(self, campaign: str) -> list[Snapshot]:
        return [each for each in self.all() if each.campaign == campaign]

    def _list_again(self, snapshot: FullSnapshot, character: Character) -> None:
        """Give a deleted character its name again, numbered if another has taken it."""
        library, cell = self._characters.library(character.maker), _saved_name(snapshot, character)
        name = free_name(cell["value"], map(str, library.peek_all().values()))
        library.restore({**library.stored_cells(), character.id: {**cell, "value": name}})

    def _sheets(self, snapshot: FullSnapshot) -> Iterator[tuple[Character, JsonObject]]:
        for user, id, body in snapshot.characters:
            yield self._characters.character(user, id), upgraded(snapshot.format, CHARACTERS.name, body)

    def _named(self, snapshot: FullSnapshot) -> list[tuple[Character, JsonObject]]:
        """Return the characters that had a name in a snapshot, each with its saved document.

        Where a snapshot holds no names, those that have one now count. One that a joined account brought
        is left out once it has gone back to a maker who doesn't play here.
        """
        sheets = dict(self._sheets(snapshot))
        if not snapshot.libraries:
            return [(each, saved) for each, saved in sheets.items() if self._characters.given_name(each)]
        rosters = (body["roster"] for collection, _, body in snapshot.documents if collection == CAMPAIGNS)
        players = set(self._step.campaign["roster"]).union(*rosters)
        makers = (user for user in snapshot.libraries if players & {*accounts_of(self._transaction, user)})
        ids = ((user, id) for user in makers for id in snapshot.libraries[user]["cells"])
        owned = starmap(self._characters.character, ids)
        return [(c, saved) for c in owned if (saved := sheets.get(c) or self._as_deleted(snapshot, c))]

    def _as_deleted(self, snapshot: FullSnapshot, character: Character) -> JsonObject | None:
        """Return the document of a character that was deleted at this table, made from the ledger.

        A character that was not in play is in no snapshot, so only the ledger has its values.
        """
        step, sheet, library = self._step, character.address, library_address(character.maker)
        if self._characters.given_name(character):
            return None

        def concerns(change: Change) -> bool:
            return change.record == sheet or (change.record == library and change.key == character.id)

        last = [change for entry in step.ledger.latest(Viewer(), 1, concerns) for change in entry.changes]
        if not any(change.record == library and change.after is MISSING for change in last):
            return None
        values = {c.key: c.before for c in last if c.record == sheet and c.before is not MISSING}
        document = {**character.document, "cells": fresh_cells(values, step.mark)}
        return upgraded(snapshot.format, CHARACTERS.name, document)

    def _has_changed(self, snapshot: FullSnapshot, character: Character, saved: JsonObject) -> bool:
        """Whether another campaign has changed or deleted a character since it was `saved`."""
        if not saved["cells"] and not self._characters.given_name(character):
            user = character.maker  # Only its name was there to delete.
            return self._is_written_elsewhere(self._characters.library(user), snapshot.libraries[user])
        values = {key: cell["value"] for key, cell in saved["cells"].items()}
        return self._is_written_elsewhere(character, saved) and not same_value(character.peek_all(), values)

    def _is_written_elsewhere(self, record: Record, saved: JsonObject) -> bool:
        writers = record.document.get("writers", {}).items() - saved.get("writers", {}).items()
        return any(campaign != self._step.campaign_id for campaign, _ in writers)

    def _delete(self, snapshot: Snapshot) -> None:
        self._transaction.put(self._address(snapshot), None)
        self._transaction.clear(self._step.partition, snapshot.stream)

    def _address(self, snapshot: Snapshot) -> Address:
        return Address(self._step.partition, SNAPSHOTS, snapshot.id)


def _joined(snapshot: Snapshot, newest_first: list[JsonObject]) -> FullSnapshot:
    """Return the snapshot that the lines of a stream make up."""
    if len(newest_first) != snapshot.parts:
        raise Refusal("snapshot.damaged", label=snapshot.label)
    parts = newest_first[::-1]
    return FullSnapshot.model_construct(
        **snapshot.heading(),
        documents=[tuple(each) for part in parts for each in part.get("documents", ())],
        characters=[tuple(each) for part in parts for each in part.get("characters", ())],
        libraries={user: body for part in parts for user, body in part.get("libraries", {}).items()},
    )


def _saved_name(snapshot: FullSnapshot, character: Character) -> Any:
    """Return the name that a character had in a snapshot, with its marks."""
    library = upgraded(snapshot.format, LIBRARY.name, snapshot.libraries[character.maker])
    return library["cells"][character.id]
