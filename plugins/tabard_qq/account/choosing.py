"""Choosing which of the bot's accounts answers a line, in a group that holds several or has one off."""

from contextlib import suppress

from cachetools import FIFOCache

from tabard.actions import Message, Refusal, Trait, registry
from tabard.doors import MAX_REMEMBERED_EVENTS, DirectCall
from tabard_qq.account.events import Post
from tabard_qq.account.incoming import is_switch, number_at_end

_taken_by: FIFOCache[int, str] = FIFOCache(MAX_REMEMBERED_EVENTS)


def take(
    post: Post, message: Message, account: str, ours: list[str], on: list[str]
) -> Message | DirectCall | None:
    """Return what an account makes of a line, or None if it leaves the line to another.

    Args:
        post: The line as this account has heard it.
        message: The line as it has been read for this account.
        account: The account's QQ number.
        ours: All the bot's accounts that the line could be for.
        on: The accounts that the chat has not switched off.
    """
    # Without its mentions, a line is the same for every account that hears it.
    bare = Message(message.origin, post.text)
    mentioned = {piece.user for piece in post.pieces}
    number = number_at_end(bare.text) if (switches := is_switch(bare)) else ""
    named = [id for id in ours if id in mentioned or number in (id, id[-4:])]
    # Even an account that is off must hear the command that switches it on.
    if account not in ((named or [account]) if switches else [id for id in named if id in on] or on):
        return None
    # Two of the bot's accounts in one group both hear a line, under different message ids.
    line = hash((post.fingerprint, *named))
    if _taken_by.setdefault(line, account) != account:
        return None
    return _switch_call(message, account, named if len(named) < len(ours) else []) or message


def _switch_call(message: Message, account: str, named: list[str]) -> DirectCall | None:
    """Return a switch's call for the accounts that it names. A bare `.bot` is about the one that answers."""
    if (typed := registry.recognise(message)) and Trait.SWITCHES_BOT in typed.command.traits:
        with suppress(Refusal):
            action = typed.parse().action
            is_default = action.name.partition(" ")[2] in typed.command.defaults.values()
            accounts = [account] if is_default else named
            if accounts and "accounts" in action.args.model_fields:
                return DirectCall(message.origin, action.call(accounts=accounts), message.text)
    return None
