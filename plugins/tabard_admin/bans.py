"""`/ban`: whom the bot never answers, and whom it never limits.

Bans are read from the store each time, so one that is made in one process holds in all that share it. Each is
kept twice, in two partitions, so that one damaged file lifts none.

A ban on a user is stored for each account that is joined to theirs, so it outlasts their parting.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Literal
from weakref import WeakSet

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Happening,
    Knock,
    Line,
    Named,
    Refusal,
    Result,
    Role,
    Silence,
    Text,
    Trait,
    action,
    confided,
    describe_reason,
    fallback_for,
    fill,
    gate,
    lines,
    listed,
    on,
    registry,
    say,
    syntax,
)
from tabard.engine import Engine, accepts
from tabard.game import Document, Json, Origin, Owner, Table, UserId, accounts_of, counted_as_one
from tabard.settings import Settings
from tabard.store import BOT, StoreError, Transaction
from tabard.transfer import handover
from tabard_admin.ids import read_group_id, read_user, require_id

MAX_BANS = 10_000
MAX_REASON_CHARS = 200
_MAX_LISTED = 40
_COPY = "bot:bans"
"""The owner of the second copy of every ban."""

_copied: WeakSet[Engine] = WeakSet()

Kind = Literal["user", "group"]
Standing = Literal["banned", "trusted"]


class Ban(Document):
    """The operator's ban on a user or a group, or their trust in one."""

    OWNER, COLLECTION, OUTLIVES_USERS = "bot", "bans", True

    kind: Kind
    id: str
    standing: Standing
    reason: str = ""
    at: float = 0


class BanSearch(Args):
    """The id to look for, or nothing for the whole list."""

    id: str = Field("", max_length=100)


class BanTarget(Args):
    """A user or a group."""

    id: str = Field(max_length=100)
    kind: Annotated[Kind, Named] = "user"


class BanWithReason(BanTarget):
    """A user or a group, and the operator's reason."""

    reason: str = Field("", max_length=MAX_REASON_CHARS)


def standing(bot: Owner, settings: Settings, origin: Origin) -> Standing | None:
    """Return whether a speaker is banned or trusted in a chat, or None if they are neither.

    Operators are trusted everywhere. For anyone else, a ban on them or on the group outweighs trust.
    """
    if origin.speaker.user in settings.operators:
        return "trusted"
    groups = {origin.chat.id, origin.chat.table, origin.chat.linked_from or origin.chat.id}
    keys = [_key("user", origin.speaker.user), *(_key("group", group) for group in groups)]
    found = {entry.standing for key in keys if (entry := Ban.find(bot, key))}
    return "banned" if "banned" in found else "trusted" if found else None


def _judged_origin(knock: Knock) -> Origin:
    """Return the origin whose bans count. A linked chat can still be taken back from a banned table."""
    chat = knock.origin.chat
    if chat.linked_from and Trait.LINKS_CHATS in registry.traits_of(knock.command):
        return replace(knock.origin, chat=replace(chat, table=chat.linked_from))
    return knock.origin


def standing_of(transaction: Transaction, kind: Kind, id: str) -> Standing | None:
    """Return whether a user or a group is itself banned or trusted, or None if it is neither."""
    entry = Ban.find(Owner(transaction), _key(kind, id))
    return entry.standing if entry else None


def store_standing(transaction: Transaction, entry: Ban) -> None:
    """Store both copies of a ban or of trust, or raise `Refusal` if the list is full."""
    if len(transaction.addresses(BOT, Ban.COLLECTION)) >= MAX_BANS:
        raise Refusal("ban.too_many", limit=MAX_BANS)
    _save_both_copies(transaction, entry)


def ban_joined(
    transaction: Transaction, entry: Ban, operators: Collection[UserId] = (), ends_trust: bool = False
) -> list[Ban]:
    """Extend a user's ban to their joined accounts, but never to an operator's, and return the new bans.

    Args:
        ends_trust: Whether a trusted account is banned too, as it is only by an operator's own command.
    """
    kept = ("banned",) if ends_trust else ("banned", "trusted")
    is_users_ban = entry.kind == "user" and entry.standing == "banned"
    others = accounts_of(transaction, entry.id)[1:] if is_users_ban else []
    ids = [id for id in others if id not in operators and standing_of(transaction, "user", id) not in kept]
    for ban in (bans := [entry.model_copy(update={"id": id}) for id in ids]):
        _save_both_copies(transaction, ban)
    return bans


@handover.receives(handover.Standing)
def store_imported(table: Table, given: handover.Standing) -> None:
    """Store another bot's ban or trust."""
    _save_both_copies(table.transaction, entry := Ban(**given._asdict()))
    ban_joined(table.transaction, entry)


def _save_both_copies(transaction: Transaction, entry: Ban) -> None:
    for owner in (BOT.owner, _COPY):
        entry.save(Owner(transaction, owner), _key(entry.kind, entry.id))


def _delete_both_copies(transaction: Transaction, kind: Kind, id: str) -> None:
    for owner in (BOT.owner, _COPY):
        Ban.delete(Owner(transaction, owner), _key(kind, id))


@gate
def enforce_bans(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Turn away a banned speaker, and exempt a trusted one from the rate limit."""
    if engine not in _copied:
        _copied.add(engine)
        engine.in_background(_complete_copies(engine))
    return _admit(standing(Owner(transaction), engine.settings, _judged_origin(knock)))


@on("restored")
async def copy_restored_bans(engine: Engine, happening: Happening) -> None:
    """Have the next message complete the copies, since an old backup has only one."""
    _copied.discard(engine)


@fallback_for(enforce_bans)
def enforce_bans_by_copy(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Enforce the second copy of the bans, when the first can't be read."""
    return _admit(standing(Owner(transaction, _COPY), engine.settings, _judged_origin(knock)))


@accepts
def is_trusted(transaction: Transaction, settings: Settings, origin: Origin) -> bool:
    """Whether the operator trusts the player or their group, which makes the table an accepted one."""
    player = replace(origin, speaker=replace(origin.speaker, user=origin.player))
    return standing(Owner(transaction), settings, player) == "trusted"


@action("ban list", aliases=["ls", "show", "query"], role=Role.OPERATOR, default=True, rank=950)
def list_bans(ctx: Context, args: BanSearch) -> Result:
    """Tell the operator in private who is banned or trusted, newest first."""
    id = args.id and read_user(ctx, args.id)
    entries = [entry for entry in reversed(Ban.all(ctx.table).values()) if id in ("", entry.id)]
    rows = [_describe(entry) for entry in entries[:_MAX_LISTED]]
    rest = say("admin.more", count=len(entries) - len(rows)) if len(entries) > len(rows) else ""
    data: list[Json] = [entry.to_stored() for entry in entries]
    nobody = say("ban.unlisted", id=id) if id else say("ban.none")
    return confided(Result(lines(*rows, rest) or nobody, data), ctx.table.origin)


@action("ban add", role=Role.OPERATOR)
def ban(ctx: Context, args: BanWithReason) -> Result:
    """Ban a user or a group."""
    return _set_standing(ctx, args, "banned")


@action("ban trust", role=Role.OPERATOR)
def trust(ctx: Context, args: BanWithReason) -> Result:
    """Trust a user or a group."""
    return _set_standing(ctx, args, "trusted")


@action("ban rm", aliases=["del", "remove", "delete"], role=Role.OPERATOR)
def remove(ctx: Context, args: BanTarget) -> Result:
    """Take a user or a group off the list, whether banned or trusted."""
    id = _id(ctx, args)
    if not Ban.exists(ctx.table, _key(args.kind, id)):
        raise Refusal("ban.not_listed", subject=_subject(args.kind, id))
    others = _lift_joined(ctx.table.transaction, args.kind, id)
    _delete_both_copies(ctx.table.transaction, args.kind, id)
    return _changed(ctx, say("ban.lifted", subject=_subject(args.kind, id)), id, joined_lifted=others)


@syntax("ban")
def read_ban(line: Line) -> Call:
    """Parse `.ban add 123`, `.ban add @Bob spam` and `.ban add group 30001`."""
    chosen = registry.command("ban").choose(line)
    kind = "group" if line.keyword("group", "群", "user", "用户") in ("group", "群") else "user"
    if group := read_group_id(line.copy().word()):
        line.word()
    given = {"kind": "group" if group else kind, "id": group or line.mention()}
    taken = {name: text for name, text in given.items() if text and name in chosen.options}
    return fill(chosen, line, **taken)


def _set_standing(ctx: Context, args: BanWithReason, new: Standing) -> Result:
    transaction, id = ctx.table.transaction, _id(ctx, args)
    if args.kind == "user" and id in ctx.settings.operators:
        raise Refusal("ban.operator", id=id)
    entry = Ban(kind=args.kind, id=id, standing=new, reason=args.reason, at=ctx.now)
    lifted = _lift_joined(transaction, args.kind, id) if new == "trusted" else []
    store_standing(transaction, entry)
    banned = [each.id for each in ban_joined(transaction, entry, ctx.settings.operators, ends_trust=True)]
    parted = _lately_parted(ctx, id) if (args.kind, new) == ("user", "banned") else []
    text = say(f"ban.{new}", subject=_subject(args.kind, id))
    return _changed(ctx, text, id, joined=banned, joined_lifted=lifted, parted=parted)


def _lift_joined(transaction: Transaction, kind: Kind, id: str) -> list[UserId]:
    """Lift the bans on the accounts that are joined to a banned user's, and return those accounts."""
    accounts = accounts_of(transaction, id) if kind == "user" else []
    banned = [each for each in accounts if standing_of(transaction, "user", each) == "banned"]
    others = banned[1:] if id in banned else []
    for other in others:
        _delete_both_copies(transaction, "user", other)
    return others


def _changed(ctx: Context, text: Text, id: str, **others: list[UserId]) -> Result:
    """Return the reply to a change. Only the operator is told of `others`, each under its phrase."""
    notes = [say(f"ban.{wording}", ids=listed(ids)) for wording, ids in others.items() if ids]
    private = [Result(lines(*notes), audience=ctx.speaker.user, off_record=True)] if notes else []
    return Result(text, {"id": id}, also=private, off_record=True)


def _lately_parted(ctx: Context, user: UserId) -> list[UserId]:
    """Return the unbanned accounts that have just parted from a user's.

    They may have parted to dodge the ban, or because they were tricked into joining. The operator decides.
    """
    transaction = ctx.table.transaction
    parted = set(counted_as_one(transaction, user, ctx.now)) - set(accounts_of(transaction, user))
    return sorted(id for id in parted if standing_of(transaction, "user", id) != "banned")


def _admit(found: Standing | None) -> bool:
    if found == "banned":
        raise Silence("ban.barred")
    return found == "trusted"


async def _complete_copies(engine: Engine) -> None:
    """Give each copy what only the other has, as after an upgrade or once a damaged file is replaced."""

    copy = BOT._replace(owner=_COPY)

    def complete(transaction: Transaction) -> None:
        for source, target in ((BOT, copy), (copy, BOT)):
            for address in transaction.addresses(source, Ban.COLLECTION):
                if transaction.get(twin := address._replace(partition=target)) is None:
                    transaction.put(twin, transaction.get(address))

    with suppress(StoreError):  # The store reports damage itself, and the next start tries again.
        await engine.store.transact(complete)


def _id(ctx: Context, args: BanTarget) -> str:
    return read_user(ctx, args.id) if args.kind == "user" else require_id(ctx, args.id)


def _describe(entry: Ban) -> Text:
    subject, day = _subject(entry.kind, entry.id), f"{datetime.fromtimestamp(entry.at):%Y-%m-%d}"
    return [say(f"ban.row_{entry.standing}", subject=subject, day=day), describe_reason(entry.reason)]


def _subject(kind: str, id: str) -> Text:
    return say(f"ban.{kind}", id=id)


def _key(kind: Kind, id: str) -> str:
    """Return a ban's key. It holds the kind, since a user and a group may have the same id."""
    return f"{kind} {id}"
