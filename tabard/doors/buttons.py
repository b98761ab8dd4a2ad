"""The ids of buttons. An id is the button's call, so it outlives a restart.

A call that is too long for an id is kept in the store.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic_core import to_json

from tabard.actions import Call, Refusal, registry
from tabard.store import JsonObject, PartitionId, Store, StoreError

_MAX_ID_CHARS = 100
_STREAM = "buttons"
_KEPT = "#"


async def button_ids(store: Store, table: str, buttons: Sequence[tuple[str, Call]]) -> list[tuple[str, str]]:
    """Return each button's label and id. One that can't be stored is left out, so the reply goes."""
    named = []
    for label, call in buttons:
        with suppress(StoreError):
            text = _write(call)
            named.append((label, text if _fits(text) else await _keep(store, table, text)))
    return named


async def read_button(store: Store, table: str, id: str) -> Call:
    """Return the call that a button's id stands for, or raise `Refusal` if there no longer is one."""

    def find(kept: Iterator[JsonObject]) -> str:
        return next((item["call"] for item in kept if item["id"] == id), "")

    text = id
    if id.startswith(_KEPT):
        partition = PartitionId("tables", table)
        text = await store.transact(lambda view: view.search(partition, _STREAM, find))
    try:
        name, arguments = json.loads(text)
        return Call(registry[name], dict(arguments))
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Refusal("door.outdated_button") from None


def _fits(text: str) -> bool:
    """Whether a text can be an id as it is. Discord counts in UTF-16 units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 <= _MAX_ID_CHARS


async def _keep(store: Store, table: str, text: str) -> str:
    id = _KEPT + hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    item = {"id": id, "call": text}
    await store.transact(lambda view: view.append(PartitionId("tables", table), _STREAM, item))
    return id


def _write(call: Call) -> str:
    fields = call.action.args.model_fields
    given = {n: value for n, value in call.arguments.items() if n not in fields or value != fields[n].default}
    return to_json([call.action.name, given]).decode()
