"""The list of groups, for `/admin groups` and the console, and when each last used a command."""

import asyncio
import logging
from dataclasses import dataclass, field
from functools import partial
from math import ceil
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Happening,
    Knock,
    Reply,
    Result,
    Role,
    Text,
    action,
    confided,
    describe_time,
    gate,
    lines,
    on,
    say,
)
from tabard.console import console_action
from tabard.engine import Draft, Engine, Services, platform_for
from tabard.game import Document, Origin, Owner, Table, user_of_chat
from tabard.store import StoreError, Transaction
from tabard.text import fold, one_line
from tabard.transfer.handover import LastUses, receives
from tabard.wording import joined
from tabard_admin.bans import standing_of
from tabard_admin.operations import is_off

log = logging.getLogger(__name__)

PAGE_ROWS = 50
CHAT_PAGE_ROWS = 20
SAVE_SECONDS = 300
_FRESH_SECONDS = 30
_MAX_PAGE_DIGITS = 3  # A group's number has more.
GROUPS_OWNER = "bot:groups"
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


class GroupWords(Args):
    """Words from a group's name or id, of which the last may be a page's number."""

    words: str = Field("", max_length=100)


@gate
def note_use(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Remember that a chat has used a command, and so has the group at whose table it plays."""
    if knock.command and not (chat := knock.origin.chat).is_solo:
        if not (unsaved := _memory(engine).unsaved):
            asyncio.get_running_loop().call_later(
                SAVE_SECONDS, lambda: engine.in_background(_save_and_report(engine, knock.origin))
            )
        unsaved[chat.id] = unsaved[chat.table] = engine.clock()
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
        memory.rows, memory.listed_at = await all_groups(engine), engine.clock()
    found = [row for row in memory.rows if all(word in row["folded"] for word in words)]
    page = found[args.start : args.start + PAGE_ROWS]
    rows: list[Any] = [{**row, **await _state(engine, row["id"])} for row in page]
    return Result(data={"groups": rows, "count": len(found), "total": len(memory.rows), "page": PAGE_ROWS})


@action("admin groups", aliases=["群列表"], role=Role.OPERATOR)
def show_groups(ctx: Context, args: GroupWords) -> Result:
    """Tell the operator in private of one page of the groups that match a search, the latest used first."""
    words = fold(args.words).split()
    has_page = bool(words) and words[-1].isdecimal() and len(words[-1]) <= _MAX_PAGE_DIGITS
    page = int(words.pop()) if has_page else 1
    return Result(job=partial(_show, words=words, page=page))


async def _show(draft: Draft, words: list[str], page: int) -> Reply:
    engine = draft.engine
    found = [row for row in await all_groups(engine) if all(word in row["folded"] for word in words)]
    pages = ceil(len(found) / CHAT_PAGE_ROWS)
    page = max(1, min(page, pages))
    shown = found[(page - 1) * CHAT_PAGE_ROWS : page * CHAT_PAGE_ROWS]
    rows: list[Any] = [{**row, **await _state(engine, row["id"])} for row in shown]
    text = lines(
        say("groups.heading", count=len(found), page=page, pages=pages),
        *(_describe(row, engine.clock()) for row in rows),
        say("groups.next", words=" ".join([*words, str(page + 1)])) if page < pages else "",
    )
    nothing = say("groups.no_match", words=" ".join(words)) if words else say("groups.none")
    result = Result(text if found else nothing, {"groups": rows, "count": len(found)}, off_record=True)
    return await draft.answer(confided(result, draft.origin))


def _describe(row: dict[str, Any], now: float) -> Text:
    marks = ("gone" if row["is_in"] is False else "", "off" if row["is_on"] is False else "", row["standing"])
    used = describe_time(row["at"], now) if row["at"] else say("groups.never")
    name = f"{row['id']} {one_line(row['name'], 30)}".strip()
    return joined([name, used, *(say(f"groups.{mark}") for mark in marks if mark)], " · ")


async def last_uses(engine: Services) -> dict[str, float]:
    """Return when each group last used a command."""
    saved = await engine.store.transact(lambda view: LastUse.load(Owner(view, GROUPS_OWNER)).at)
    return saved | _memory(engine).unsaved


@receives(LastUses)
def store_imported(table: Table, given: LastUses) -> None:
    """Store when each group last used another bot, unless it has used this one since."""
    with LastUse.edit(Owner(table.transaction, GROUPS_OWNER)) as last:
        last.at |= {group: max(at, last.at.get(group, 0)) for group, at in given.at.items()}


async def is_listening(engine: Services, group: str) -> bool:
    """Whether the bot may speak unasked in a group: it is on there, and the group is not banned."""
    state = await _state(engine, group)
    return bool(state["is_on"]) and state["standing"] != "banned"


def shown_name(name: str) -> str:
    """Return a group's name as one line that any door can carry."""
    return one_line(name, 100).encode(errors="replace").decode()


def _memory(engine: Services) -> _Memory:
    return _memories.get(engine) or _memories.setdefault(engine, _Memory())


def _is_group(id: str) -> bool:
    return not user_of_chat(id) and platform_for(id).has_groups


async def _save_and_report(engine: Services, origin: Origin) -> None:
    await _save_uses(engine)
    await engine.react(Happening("groups_used", origin))


async def _save_uses(engine: Services) -> None:
    memory = _memory(engine)
    uses, memory.unsaved = {id: int(at) for id, at in memory.unsaved.items() if _is_group(id)}, {}

    def add(transaction: Transaction) -> None:
        with LastUse.edit(Owner(transaction, GROUPS_OWNER)) as last:
            last.at |= uses

    try:
        if uses:
            await engine.store.transact(add)
    except StoreError as error:
        log.error("The groups' last uses could not be saved. %s", error)


async def all_groups(engine: Services) -> list[dict[str, Any]]:
    """Return the groups that have data, that have used a command, and that a platform says the bot is in."""
    uses = await last_uses(engine)
    used = set(filter(_is_group, [*uses, *await engine.store.owners("tables")]))
    answers = await asyncio.gather(*(doors.groups(used) for doors in engine.platforms.values()))
    by_platform = dict(zip(engine.platforms, answers, strict=True))
    rows = []
    for id in used.union(*filter(None, answers)):
        names = by_platform.get(id.partition(":")[0])
        name = shown_name((names or {}).get(id, ""))
        is_in = None if names is None else id in names
        row = {"id": id, "name": name, "folded": fold(f"{id} {name}"), "at": uses.get(id)}
        rows.append({**row, "is_in": is_in, "is_used": id in used})
    return sorted(rows, key=lambda row: (-(row["at"] or 0), row["id"]))


async def _state(engine: Services, group: str) -> dict[str, Any]:
    def read(transaction: Transaction) -> dict[str, Any]:
        return {"is_on": not is_off(transaction, group), "standing": standing_of(transaction, "group", group)}

    try:
        return await engine.store.transact(read)
    except StoreError:
        return {"is_on": None, "standing": None}
