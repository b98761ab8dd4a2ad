"""Tabard's own export: one table whole, with its snapshots, its streams and its players' characters."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator

from tabard.engine.acceptance import ACCEPTED
from tabard.game import Table, document_type
from tabard.game.campaign.character import CHARACTERS
from tabard.game.campaign.characters import standby_address
from tabard.game.collections import SETTINGS
from tabard.game.history.snapshots import SNAPSHOTS, STREAM_PREFIX, FullSnapshot, Snapshot
from tabard.game.quota import USAGE
from tabard.game.records.stored_value import fresh_cells
from tabard.game.step import CAMPAIGNS, derived_id
from tabard.store import Address, model, upgraded
from tabard.store.folder import orphan_lines
from tabard.store.migrations import refuse_newer
from tabard.text import counted, fold, one_line
from tabard.transfer.importers import ImportPath, register_exporter, register_importer
from tabard.transfer.merging import IMPORTS, bar_undo, is_imported, note_import
from tabard.transfer.pickling import portable
from tabard.transfer.reading import TransferError, digest
from tabard.transfer.validation import Shape, check_document, check_entry, faults_in_document, faults_in_entry
from tabard.transfer.work import Work
from tabard.wording import Refusal

_ID = re.compile(r"\b[0-9a-f]{16}\b")
_LOCAL = ("table", "links", "members", USAGE, ACCEPTED, IMPORTS)
"""Collections that describe this store's chats and files rather than the game."""


class Sheet(Shape):
    """One player's character in an export."""

    user: str
    id: str
    name: str | None
    is_standby: bool
    body: dict[str, Any]


class Export(Shape):
    """The content of an export."""

    tabard: int = Field(ge=1)
    """The store's format."""
    table: str
    active: str
    documents: list[tuple[str, str, dict[str, Any]]]
    characters: list[Sheet]
    streams: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,40}$")], list[dict[str, Any]]]

    @property
    def campaigns(self) -> dict[str, dict[str, Any]]:
        """The documents of the campaigns, by id."""
        return {key: body for collection, key, body in self.documents if collection == CAMPAIGNS}

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        for collection, _, body in self.documents:
            check_document(self.tabard, collection, body)
        for sheet in self.characters:
            check_document(self.tabard, CHARACTERS.name, sheet.body)
        for item in self.streams.get("ledger", []):
            check_entry(item)
        if self.campaigns and self.active not in self.campaigns:
            raise ValueError("its active campaign is missing")
        return self

    def value_faults(self) -> Iterator[str]:
        """Yield each value that lacks the shape that a plugin has registered for it."""
        for collection, _, body in self.documents:
            yield from faults_in_document(self.tabard, collection, body)
        for item in self.streams.get("ledger", []):
            yield from faults_in_entry(item)

    def moved_to(self, table: str) -> "Export":
        """Return the export with another table's own ids, or the two would share unnamed characters."""
        if table == self.table:
            return self
        saved = (body["campaign"] for collection, _, body in self.documents if collection == SNAPSHOTS)
        ids = {old: derived_id(table, old) for old in (*self.campaigns, *saved)}
        ids[derived_id(self.table)] = derived_id(table)
        users = {user for body in self.campaigns.values() for user in body["roster"]}
        ids |= {derived_id(old, user): derived_id(new, user) for old, new in ids.items() for user in users}
        moved = json.loads(_ID.sub(lambda id: ids.get(id[0], id[0]), self.model_dump_json()))
        for entry in moved["streams"].get("ledger", []):
            for change in entry["changes"]:
                if change["record"][0][0] == "tables":
                    change["record"][0][1] = table
        return Export.model_validate({**moved, "table": table})


def export(table: Table) -> Export:
    """Return everything that belongs to a table's game."""
    transaction, partition, characters = table.transaction, table.partition, table.characters
    sheets = {}
    for campaign in table.campaigns.all():
        for each in campaign.characters.in_play():
            user, name = each.maker, campaign.characters.given_name(each)
            body = transaction.get(each.address)
            if body or name:
                is_standby = each.id == getattr(characters.standby(user), "id", None)
                body = dict(body or {"cells": {}})
                sheets[each.id] = Sheet(user=user, id=each.id, name=name, is_standby=is_standby, body=body)
    documents = [
        (address.collection, address.key, dict(transaction.get(address) or {}))
        for address in transaction.addresses(partition)
        if address.collection != SNAPSHOTS and not _is_local(address.collection, address.key)
    ]
    documents += [
        (SNAPSHOTS, each.id, each.model_dump(exclude_none=True))
        for each in table.snapshots.load(table.snapshots.all())
    ]
    names = [name for name in transaction.streams(partition) if _is_exported(name)]
    streams = transaction.search_each(partition, names, lambda items: list(items)[::-1])
    return Export.model_construct(
        tabard=model.FORMAT,
        table=partition.owner,
        active=table.campaign_id,
        documents=sorted(documents, key=lambda document: document[0]),
        characters=list(sheets.values()),
        streams=dict(zip(names, streams, strict=True)),
    )


def _is_exported(stream: str) -> bool:
    """Whether a stream is exported. A snapshot's is not, since the documents have each snapshot whole."""
    return not orphan_lines.is_aside(stream) and not stream.startswith(STREAM_PREFIX)


class ExportFile:
    """An export whose shapes have been checked, as a `Source`."""

    def __init__(self, name: str, content: Mapping[str, Any]) -> None:
        if isinstance(content["tabard"], int):
            refuse_newer(name, content["tabard"])
        try:
            self._export = Export.model_validate(content)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            where = one_line(".".join(map(str, error["loc"])), 100)
            raise TransferError(f"{name} is a damaged export: {where}: {error['msg']}.") from None
        except (LookupError, TypeError, Refusal) as error:
            raise TransferError(f"{name} is a damaged export: {error!r}.") from None
        self._name, self._digest = name, digest(content)
        campaigns = counted(len(self._export.campaigns), "campaign")
        self.title = f"an export of {self._export.table} with {campaigns}"

    async def faults(self, work: Work) -> list[str]:
        """Raise `TransferError` for a value of the wrong shape.

        It would break its command, so none is kept.
        """
        if fault := await asyncio.to_thread(next, self._export.value_faults(), ""):
            raise TransferError(f"{self._name} is a damaged export: {one_line(fault, 300)}.")
        return []

    async def store(self, work: Work) -> None:
        """Add the campaigns, snapshots, streams and characters to the table."""
        moved = self._export.moved_to(work.table)
        done, notes = await work.at(work.table, lambda table: self._add(table, moved))
        work.done += done
        work.notes += notes

    def _add(self, table: Table, file: Export) -> tuple[list[str], list[str]]:
        if is_imported(table.in_campaign(file.active), self._digest) or not file.campaigns:
            return [], []
        if len({digest(each.model_dump(exclude={"tabard"})) for each in (export(table), file)}) == 1:
            return [], []
        streams = {name: items for name, items in file.streams.items() if _is_exported(name)}
        digests = table.transaction.search_each(table.partition, [*streams], lambda old: {*map(digest, old)})
        by_owner: defaultdict[str, dict[Address, Any]] = defaultdict(dict)
        for collection, key, stored in (each for each in file.documents if not _is_local(*each[:2])):
            body = upgraded(file.tabard, collection, stored)
            by_owner[key.partition("/")[0]][Address(table.partition, collection, key)] = body
        # The file's snapshots first, so that those taken next get labels that none of them has.
        for documents in (each for id, each in by_owner.items() if id not in file.campaigns):
            _add_table_documents(table, documents)
        snapshots = {id: _add_campaign(table.in_campaign(id), by_owner[id]) for id in file.campaigns}
        notes = [note for sheet in file.characters if (note := _add_character(table, sheet, file.tabard))]
        for (name, items), present in zip(streams.items(), digests, strict=True):
            for item in items:
                if digest(item) not in present:
                    table.transaction.append(table.partition, name, item)
        table.campaigns.point_at(file.active)
        # Last in the history, where the file's entries now follow the campaign's own.
        for snapshot in filter(None, snapshots.values()):
            bar_undo(table.in_campaign(snapshot.campaign), snapshot)
        done = [_campaign_line(table.in_campaign(id), snapshot) for id, snapshot in snapshots.items()]
        note_import(table.in_campaign(file.active), self._digest)
        count = len(file.characters) - len(notes)
        return [*done, counted(count, "character")] if count else done, notes


def _add_table_documents(table: Table, documents: Mapping[Address, Any]) -> None:
    for address, body in documents.items():
        if address.collection == SNAPSHOTS:
            snapshot = FullSnapshot.model_validate(body)
            own = table.in_campaign(snapshot.campaign).snapshots.own()
            if (namesake := next((s for s in own if fold(s.label) == fold(snapshot.label)), None)) is None:
                table.snapshots.put(snapshot)
            elif namesake.at != snapshot.at:
                label = table.snapshots.free_label(snapshot.label)
                table.snapshots.put(snapshot.model_copy(update={"label": label}))
        elif address.collection == SETTINGS.name or table.transaction.get(address) is None:
            table.transaction.put(address, body)


def _add_campaign(campaign: Table, documents: Mapping[Address, Any]) -> Snapshot | None:
    """Store a campaign's documents. Return the snapshot of what they replace, if there was anything."""
    id, campaigns, address = campaign.campaign_id, campaign.campaigns, campaign.address(CAMPAIGNS)
    snapshot = campaign.snapshots.take_before("import") if campaigns.documents(id) else None
    name = campaigns.free_name(documents[address]["name"], unless_of=id)
    campaigns.replace(id, {**documents, address: {**documents[address], "name": name}})
    return snapshot


def _campaign_line(campaign: Table, snapshot: Snapshot | None) -> str:
    replaced = f", in place of what it held (snapshot {snapshot.label})" if snapshot else ""
    return f"{campaign.partition.owner}: the campaign {campaign.campaign['name']}{replaced}"


def _add_character(table: Table, sheet: Sheet, version: int) -> str | None:
    """Store a character. A named one that is here already may have played on, so return a note instead."""
    character = table.characters.character(sheet.user, sheet.id)
    library = table.characters.library(sheet.user)
    body = upgraded(version, character.address.collection, sheet.body)
    if sheet.name and sheet.id in library.peek_all():
        is_same = digest(character.stored_cells()) == digest(body.get("cells"))
        return None if is_same else f"{sheet.name} ({sheet.user}) is here already, and was left as it is."
    table.transaction.put(character.address, body)
    if sheet.name:
        library.restore({**library.stored_cells(), **fresh_cells({sheet.id: sheet.name}, table.mark)})
    if sheet.is_standby and not table.characters.standby(sheet.user):
        table.transaction.put(standby_address(sheet.user), {"id": sheet.id})
    return None


def _read(given: ImportPath) -> ExportFile | None:
    content = given.json or {}
    is_ours = "tabard" in content and ("documents" in content or isinstance(content["tabard"], int))
    return ExportFile(str(given.path), content) if is_ours else None


async def _write(work: Work) -> dict[str, Any]:
    return (await work.at(work.table, export)).model_dump()


portable(ExportFile, Export, Sheet)
register_importer("Tabard export", _read, rank=20)
register_exporter("tabard", _write)


def _is_local(collection: str, key: str) -> bool:
    """Whether a document stays in this store. An import may no more reset a budget than `/forget me` may."""
    return collection in _LOCAL or bool((kind := document_type(collection, key)) and kind.OUTLIVES_USERS)
