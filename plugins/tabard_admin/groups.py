"""The console's list of groups, and the record of when each last used a command."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import Field

from tabard.actions import Args, Happening, Knock, Result, gate, on
from tabard.console import console_action
from tabard.engine import Draft, Engine, Services, platform_for
from tabard.game import Document, Owner
from tabard.store import StoreError, Transaction
from tabard.text import fold, one_line
from tabard_admin.bans import group_standing
from tabard_admin.operations import is_off

log = logging.getLogger(__name__)

PAGE_ROWS = 50
SAVE_SECONDS = 300
_FRESH_SECONDS = 30
_OWNER = "bot:groups"
"""A partition of its own, since the bot's is read for every message."""


class LastUse(Document):
    """When each group last used a command, in seconds since 1970."""

    OWNER, COLLECTION, KEY, OUTLIVES_USERS = "bot", "groups", "last_use", True

    at: dict[str, int] = {}


@dataclass
class _Memory:
    """What one engine keeps of its groups between saves and between searches."""

    unsaved: dict[str, float] = field(default_factory=dict)
    """The last use of each chat. They are saved together now and then, so that no command waits for that."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    listed_at: float = 0


_memories: WeakKeyDictionary[Services, _Memory] = WeakKeyDictionary()


class GroupSearch(Args):
    """Words from a group's name or id, and how many of the matches to pass over."""

    words: str = Field("", max_length=100)
    start: int = Field(0, ge=0)
    is_fresh: bool = False
    """Whether to ask the platforms again, however lately they were asked."""


@gate
def note_use(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Remember that a chat has used a command."""
    if knock.command and not knock.origin.chat.is_private:
        if not (unsaved := _memory(engine).unsaved):
            asyncio.get_running_loop().call_later(
                SAVE_SECONDS, lambda: engine.in_background(_save_uses(engine))
            )
        unsaved[knock.origin.chat.id] = engine.clock()
    return False


@on("stopping")
async def save_before_stopping(engine: Engine, happening: Happening) -> None:
    """Save the uses that are only in memory."""
    await _save_uses(engine)


@console_action("groups list")
async def list_groups(draft: Draft, args: GroupSearch) -> Result:
    """List one page of the groups that match a search, the latest used first."""
    engine, memory, words = draft.engine, _memory(draft.engine), fold(args.words).split()
    if args.is_fresh or not 0 <= engine.clock() - memory.listed_at < _FRESH_SECONDS:
        memory.rows, memory.listed_at = await _all_groups(engine), engine.clock()
    found = [row for row in memory.rows if all(word in row["folded"] for word in words)]
    page = found[args.start : args.start + PAGE_ROWS]
    rows: list[Any] = [{**row, **await _state(engine, row["id"])} for row in page]
    return Result(data={"groups": rows, "count": len(found), "total": len(memory.rows), "page": PAGE_ROWS})


def _memory(engine: Services) -> _Memory:
    return _memories.get(engine) or _memories.setdefault(engine, _Memory())


def _is_group(id: str) -> bool:
    return ":private:" not in id and platform_for(id).has_groups


async def _save_uses(engine: Services) -> None:
    memory = _memory(engine)
    uses, memory.unsaved = {id: int(at) for id, at in memory.unsaved.items() if _is_group(id)}, {}

    def add(transaction: Transaction) -> None:
        with LastUse.edit(Owner(transaction, _OWNER)) as last:
            last.at |= uses

    try:
        if uses:
            await engine.store.transact(add)
    except StoreError as error:
        log.error("The groups' last uses could not be saved. %s", error)


async def _all_groups(engine: Services) -> list[dict[str, Any]]:
    """Return the groups that have data, that have used a command, and that a platform says the bot is in."""
    saved = await engine.store.transact(lambda transaction: LastUse.load(Owner(transaction, _OWNER)).at)
    uses = saved | _memory(engine).unsaved
    used = set(filter(_is_group, [*uses, *await engine.store.owners("tables")]))
    answers = await asyncio.gather(*(doors.groups(used) for doors in engine.platforms.values()))
    joined = dict(zip(engine.platforms, answers, strict=True))
    rows = []
    for id in used.union(*filter(None, answers)):
        names = joined.get(id.partition(":")[0])
        name = one_line((names or {}).get(id, ""), 100).encode(errors="replace").decode()
        is_in = None if names is None else id in names
        rows.append(
            {"id": id, "name": name, "folded": fold(f"{id} {name}"), "at": uses.get(id), "is_in": is_in}
        )
    return sorted(rows, key=lambda row: (-(row["at"] or 0), row["id"]))


async def _state(engine: Services, group: str) -> dict[str, Any]:
    def read(transaction: Transaction) -> dict[str, Any]:
        return {"is_on": not is_off(transaction, group), "standing": group_standing(transaction, group)}

    try:
        return await engine.store.transact(read)
    except StoreError:
        return {"is_on": None, "standing": None}
