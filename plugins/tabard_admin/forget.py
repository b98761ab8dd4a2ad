"""`/forget me`: erasing a user. Nothing records where they have been, so every table is looked through.

A `Document` with a `forget` method is asked. Everything else is searched: records, streams, and the data of
plugins that declare no such method. The search finds what is filed under the user's id, and their `name` and
`text` where a `user` field beside them holds that id.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from tabard.actions import Confirmation, Context, Happening, Refusal, Reply, Result, Trait, action, lines, say
from tabard.engine import Draft
from tabard.game import (
    CAMPAIGNS,
    CHARACTERS,
    CHOICES,
    FORGOTTEN,
    NARRATOR,
    Document,
    Owner,
    Speaker,
    UserId,
    accounts_of,
    derived_id,
    document_type,
    library_address,
    private_chat_of,
    unlist_account,
)
from tabard.store import Address, JsonObject, PartitionId, Store, StoreError, Transaction

log = logging.getLogger(__name__)

NO_NAME = "?"
MINUTES_TO_CONFIRM = 10
_MAX_QUEUED = 10
_MAX_TABLES_IN_BATCH = 100
_QUEUE = "forgetting"
_BOTS_OWN = "bot:"
"""How the ids of the bot's own partitions start. One that is about a table ends in that table's id."""

Streams = list[tuple[PartitionId, str]]


def outlives_users(collection: str, key: str) -> bool:
    """Whether a document is of a kind that `/forget me` must leave alone."""
    return bool((kind := document_type(collection, key)) and kind.OUTLIVES_USERS)


@dataclass(frozen=True)
class Traces:
    """The ids and names by which one user is known in the store."""

    user: UserId
    characters: frozenset[str] = frozenset()
    """The ids of their characters and of their place in a fight, under which other things are filed."""
    names: frozenset[str] = frozenset()
    """What they and their characters are called. A name is replaced only where it stands beside their id."""

    @property
    def private_chat(self) -> str:
        """The id of the user's private chat with the bot."""
        return private_chat_of(self.user)

    @cached_property
    def needles(self) -> list[bytes]:
        """The bytes to search for. Stored JSON that holds none of them has no trace of the user."""
        ids = [to_json(id)[1:-1] for id in (self.user, self.private_chat, *self.characters)]
        # Only the narrator's ledger entries have a name with no id beside it.
        return ids + [b'"name":' + to_json(name) for name in self.names]

    def may_be_in(self, stored: JsonObject) -> bool:
        """Whether stored JSON may hold the user. This is far quicker than `without`, and misses nothing."""
        text = to_json(stored)
        return any(needle in text for needle in self.needles)

    def owns(self, key: object) -> bool:
        """Whether a key files something under the user or one of their characters."""
        parts = key.split("/") if isinstance(key, str) else []
        return any(part == self.user or part in self.characters for part in parts)

    def document_without(self, collection: str, key: str, stored: JsonObject) -> JsonObject | None:
        """Return what `without` does, but leave it to the document's own `forget` if it has one."""
        if outlives_users(collection, key):
            return stored
        if self.owns(key):
            return None
        if (kind := document_type(collection, key)) and self.may_be_in(stored):
            # One that doesn't fit its model is searched, so that it neither keeps the user nor is lost.
            with suppress(NotImplementedError, ValidationError):
                before = (document := kind.model_validate(stored)).to_stored()
                after = kept.to_stored() if (kept := document.forget(self.user)) else None
                return stored if after == before else after
        return self.without(stored)

    def without(self, stored: JsonObject) -> JsonObject | None:
        """Return JSON with the user taken out: None if it was theirs, or the same object if unchanged."""
        if not self.may_be_in(stored):
            return stored
        is_entry = "changes" in stored and "undoes" in stored
        if stored.get("user") == self.user and not is_entry:
            return None
        # What they changed of others' stays in the ledger, or its history would not add up.
        scrubbed: JsonObject = self._scrub(stored)
        if is_entry and not scrubbed["changes"]:
            return None
        return stored if to_json(scrubbed) == to_json(stored) else scrubbed

    def _scrub(self, value: Any) -> Any:
        """Return a value without the user's parts, and with their id and names replaced."""
        match value:
            case [str(collection), str(key), dict(copy)] if document_type(collection, key):  # In a snapshot.
                return [collection, key, self.document_without(collection, key, copy)]
        if isinstance(value, list | tuple):
            kept = [self._scrub(item) for item in value if not self._is_theirs(item)]
            is_named = any(map(self.owns, value))
            return [NO_NAME if is_named and self._is_name(item) else item for item in kept]
        if isinstance(value, dict):
            # The narrator's ledger entries bear the name of the player whom it was answering.
            is_narrators = "changes" in value and value.get("user") == NARRATOR
            is_named = is_narrators or any(map(self.owns, value.values()))
            return {
                key: NO_NAME if self._names_them(value, key, is_named) else self._scrub(item)
                for key, item in value.items()
                if not self.owns(key) and not self._is_their_value(item)
            }
        return FORGOTTEN if value == self.user else value

    def _is_theirs(self, item: Any) -> bool:
        """Whether a list's item is their words, a change to their record, or a copy of their document."""
        match item:
            case {"record": [[_, owner], _, key], "path": [step, *_]}:
                return any(map(self.owns, (owner, key, step)))
            case {"user": user, "text": _}:
                return bool(user == self.user)
            case [str(collection), str(key), dict(copy)] if document_type(collection, key):
                return self.document_without(collection, key, copy) is None
            case [owner, key, dict()]:
                return self.owns(owner) or self.owns(key)
        return bool(item == self.private_chat)

    def _is_their_value(self, item: Any) -> bool:
        """Whether a value is a seat that the user holds, or a question that waits for them."""
        match item:
            case {"value": {"user": user}, "marks": _} | {"user": user, "question": _}:
                return bool(user == self.user)
        return False

    def _names_them(self, value: dict[str, Any], key: str, is_named: bool) -> bool:
        """Whether an object's key holds the user's name."""
        return key == "name" and (value.get("user") == self.user or (is_named and self._is_name(value[key])))

    def _is_name(self, item: Any) -> bool:
        return isinstance(item, str) and item in self.names


class ForgetRequest(Document):
    """When a user last asked to be forgotten and was warned."""

    OWNER, COLLECTION, KEY = "user", "forgetting", "asked"

    at: float
    is_confirmed: bool = False
    """Whether they have confirmed, and wait for their joined accounts to."""


@action("forget me", aliases=["我"], default=True, rank=920, traits=Trait.BEYOND_TABLE | Trait.OWN_DATA_ONLY)
def forget(ctx: Context, args: Confirmation) -> Result:
    """Warn the user, and erase them and their joined accounts once each has confirmed in time."""
    own = Owner(ctx.table.transaction, ctx.speaker.user)
    _, *others = accounts = accounts_of(own.transaction, own.id)
    if not (args.confirm and _recent_request(ctx, own.id)):
        ForgetRequest(at=ctx.now).save(own)
        warning = say("forget.warning", name=ctx.speaker.name, minutes=MINUTES_TO_CONFIRM)
        text = lines(warning, say("forget.joined", count=len(others)) if others else "")
        return Result(text, {"forgotten": False}, off_record=True)
    requests = (_recent_request(ctx, user) for user in others)
    if waiting := sum(not (request and request.is_confirmed) for request in requests):
        ForgetRequest(at=ctx.now, is_confirmed=True).save(own)
        reminder = say("forget.waiting", count=waiting, minutes=MINUTES_TO_CONFIRM)
        return Result(reminder, {"forgotten": False}, off_record=True)
    return Result(job=partial(_forget, accounts))


def _recent_request(ctx: Context, user: UserId) -> ForgetRequest | None:
    asked = ForgetRequest.find(Owner(ctx.table.transaction, user))
    return asked if asked and ctx.now - asked.at <= 60 * MINUTES_TO_CONFIRM else None


async def _forget(accounts: list[UserId], draft: Draft) -> Reply:
    engine, missed = draft.engine, 0
    happenings = []
    if engine.queues.length(_QUEUE) >= _MAX_QUEUED:
        raise Refusal("forget.busy")
    async with engine.queues.turn(_QUEUE):
        for user in reversed(accounts):  # The speaker last, so that they can ask again if this is cut short.
            is_speaker, rewritten = user == draft.origin.speaker.user, Streams()
            origin = draft.origin if is_speaker else replace(draft.origin, speaker=Speaker(user, ""))
            engine.present.forget(user)
            await engine.react(Happening("forgetting", origin))  # Plugins store what they have held back.
            missed = max(missed, await erase(engine.store, user, rewritten))
            details = {"streams": rewritten, "private_table": private_chat_of(user)}
            happenings.append(Happening("forgotten", origin, details))
    for happening in happenings:
        await engine.notify(happening)
    text = say("forget.partly", count=missed) if missed else say("forget.done")
    return await draft.answer(Result(text, {"forgotten": not missed}, off_record=True))


async def erase(store: Store, user: UserId, rewritten: Streams | None = None) -> int:
    """Erase a user everywhere, and return how many tables could not be read.

    Their own partition goes last, so that a second run can find the rest. Each stream that is rewritten is
    added to `rewritten`.
    """
    own, missed = PartitionId("users", user), 0
    rewritten = [] if rewritten is None else rewritten
    traces = await store.transact(partial(_traces, own=own))
    others = [PartitionId("tables", table) for table in await store.owners("tables")]
    others += [PartitionId("users", id) for id in await store.owners("users") if id.startswith(_BOTS_OWN)]
    for start in range(0, len(others), _MAX_TABLES_IN_BATCH):
        batch = others[start : start + _MAX_TABLES_IN_BATCH]
        missed += await _erase_in_batch(store, batch, traces, rewritten)
    await store.transact(partial(unlist_account, user=user))
    await store.transact(partial(_empty, partition=own))
    await store.checkpoint()
    return missed


async def _erase_in_batch(store: Store, batch: list[PartitionId], traces: Traces, rewritten: Streams) -> int:
    """Erase the user in some partitions, and return how many could not be read."""
    try:
        async with store.batch(batch):
            for partition in batch:
                await _erase_at(store, partition, traces, rewritten)
    except StoreError as error:
        if len(batch) > 1:  # One damaged table must not keep the user in the others.
            return sum([await _erase_in_batch(store, [each], traces, rewritten) for each in batch])
        log.error("A user could not be forgotten at %s: %s", batch[0].owner, error)
        return 1
    return 0


async def _erase_at(store: Store, partition: PartitionId, traces: Traces, rewritten: Streams) -> None:
    if f":{partition.owner}".endswith(f":{traces.private_chat}"):
        await store.transact(partial(_empty, partition=partition))
        return
    here = await store.transact(partial(_traces_at, partition=partition, traces=traces))

    def has_traces(items: Iterator[JsonObject]) -> bool:
        return any(here.without(item) is not item for item in items)

    # Streams first: the documents hold the names to look for, should this be interrupted.
    for stream in await store.transact(lambda transaction: transaction.streams(partition)):
        if await store.scan(partition, stream, has_traces, here.needles):
            await store.rewrite(partition, stream, here.without)
            rewritten.append((partition, stream))
    await store.transact(partial(_scrub_documents, partition=partition, traces=here))


def _scrub_documents(transaction: Transaction, partition: PartitionId, traces: Traces) -> None:
    for address in transaction.addresses(partition):
        stored = transaction.get(address) or {}
        if (scrubbed := traces.document_without(address.collection, address.key, stored)) is not stored:
            transaction.put(address, scrubbed)


def _traces(transaction: Transaction, own: PartitionId) -> Traces:
    """Return the ids and names that a user's own partition holds."""
    library = _values(transaction.get(library_address(own.owner)))
    sheets = [address.key for address in transaction.addresses(own, CHARACTERS.name)]
    characters = frozenset([*sheets, *library, derived_id(own.owner)])
    return Traces(own.owner, characters, names=frozenset(map(str, library.values())))


def _traces_at(transaction: Transaction, partition: PartitionId, traces: Traces) -> Traces:
    """Add to the traces the names and the unnamed characters that the user has at one table."""
    user, names, characters = traces.user, set(traces.names), set(traces.characters)
    for campaign in transaction.addresses(partition, CAMPAIGNS):
        if entry := (transaction.get(campaign) or {}).get("roster", {}).get(user):
            choices = transaction.get(Address(partition, CHOICES.name, f"{campaign.key}/{user}"))
            names.add(entry["name"])
            names.update(value for value in _values(choices).values() if isinstance(value, str))
        characters.add(derived_id(campaign.key, user))
    return replace(traces, names=frozenset(names), characters=frozenset(characters))


def _values(record: JsonObject | None) -> dict[str, object]:
    return {key: cell["value"] for key, cell in (record or {}).get("cells", {}).items()}


def _empty(transaction: Transaction, partition: PartitionId) -> None:
    for address in transaction.addresses(partition):
        if not outlives_users(address.collection, address.key):
            transaction.put(address, None)
    for stream in transaction.streams(partition):
        transaction.clear(partition, stream)
