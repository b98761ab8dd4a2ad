"""Private messages that are kept until their reader shows that they are still in the group.

QQ tells few bots who is a member, so after a restart or a long silence only a new message can show it.
"""

from collections.abc import Sequence
from contextlib import suppress

from tabard.doors import Delivery, Outcome
from tabard.engine import Engine
from tabard.game import Owner, UserId, platform_of, user_of_chat
from tabard.store import StoreError, Transaction
from tabard_qq.official import QQBOT
from tabard_qq.official.waiting import Piece, Waiting


def group_in_doubt(engine: Engine, delivery: Delivery) -> str | None:
    """Return the group whose secret a private delivery is, unless its reader is known to be there."""
    reader, origin = user_of_chat(delivery.chat), delivery.origin
    if not (reader and origin) or delivery.event:
        return None
    group = origin.chat.id if origin.chat.is_bridged else origin.chat.table
    if platform_of(group) != QQBOT.name or user_of_chat(group):
        return None
    is_there = any(engine.ranks.is_surely_in(chat, reader) for chat in (group, origin.chat.id))
    return None if is_there else group


async def hold(engine: Engine, group: str, reader: UserId, pieces: Sequence[Piece]) -> Outcome:
    """Keep pieces with the group, under their reader's id."""

    def store(transaction: Transaction) -> Outcome:
        with Waiting.edit(Owner(transaction, group), reader) as held:
            held.pieces = [*held.pieces, *pieces]
            held.trim(is_private=True)
        return Outcome.WAITING if not pieces or pieces[0] in held.pieces else Outcome.REFUSED

    try:
        return await engine.store.transact(store)
    except StoreError:
        return Outcome.REFUSED


async def discard(engine: Engine, group: str, reader: UserId) -> None:
    """Drop what a group has for someone who has left it."""
    with suppress(StoreError):
        if may_be_held(engine, group, reader):
            await engine.store.transact(lambda transaction: Waiting.delete(Owner(transaction, group), reader))


def may_be_held(engine: Engine, group: str, reader: UserId) -> bool:
    """Whether a group has anything for a reader. True also if only the disk could tell."""
    return engine.store.glance(lambda view: Waiting.exists(Owner(view, group), reader)) is not False


def release(transaction: Transaction, group: str, reader: UserId, chat: str) -> bool:
    """Move what a group has for a reader to a private chat's queue, and return whether there was any."""
    if held := Waiting.find(Owner(transaction, group), reader):
        Waiting.delete(Owner(transaction, group), reader)
        held.move_to(Owner(transaction, chat))
    return held is not None
