"""`.inbox`: fetching what waits, and having it sent on where a user's openids differ.

QQ doesn't promise that a user has the same openid in a group as in private. A code from the private chat,
typed in the group, tells the bot where that member's private messages belong.
"""

import re
import secrets
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cachetools import TTLCache

from tabard.actions import Context, Message, Refusal, Result, Step, Text, say
from tabard.game import Document, Owner, Speaker, UserId, private_chat_of
from tabard.store import Transaction
from tabard.text import narrow
from tabard_qq.official.waiting import Waiting

CODE_MINUTES = 10
_MAX_CODES = 1_000
_MAX_LINE_CHARS = 100
_COMMAND = re.compile(r"[./。!](?:inbox|取件)\s*(?P<word>[0-9a-f]+|off|关闭)?\s*(?P<confirm>confirm|确认)?")


class Forwarding(Document):
    """Whose private chat gets the messages for this one. `/forget me` from either side removes it."""

    OWNER, COLLECTION, KEY = "table", "qqbot", "forwarding"

    user: UserId


def destination(transaction: Transaction, chat: str) -> str:
    """Return the private chat that gets what is meant for another."""
    forwarding = Forwarding.find(Owner(transaction, chat))
    return private_chat_of(forwarding.user) if forwarding else chat


class _Offer(NamedTuple):
    code: str
    speaker: Speaker
    warned: set[UserId]
    """Those who have been told where the code leads. Nobody else can confirm it, whatever they type."""


class Inbox:
    """Answers `.inbox`. It is no registered command, since it means nothing at any other door."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._offers: TTLCache[UserId, _Offer] = TTLCache(_MAX_CODES, 60 * CODE_MINUTES, clock)

    def step_for(self, message: Message) -> Step | None:
        """Return what answers a message, or None if that is no `.inbox`."""
        if not (typed := _COMMAND.fullmatch(narrow(message.text[:_MAX_LINE_CHARS]).strip().lower())):
            return None
        speaker, word = message.origin.speaker, typed["word"]
        if message.origin.chat.is_private:
            self._offers[speaker.user] = offer = self._offers.get(speaker.user) or _Offer(
                secrets.token_hex(4), speaker, set()
            )
            return partial(_fetch, offer.code)
        if word in ("off", "关闭"):
            return _stop_forwarding
        if word is None:
            return lambda ctx: _told(say("qqbot.inbox.in_group"))
        found = next((each for each in self._offers.values() if each.code == word), None)
        if found is None:
            return partial(_forward, None, word, False)
        is_confirmed = bool(typed["confirm"]) and speaker.user in found.warned
        found.warned.add(speaker.user)
        return partial(_forward, found.speaker, word, is_confirmed)


def _fetch(code: str, ctx: Context) -> Result:
    if waiting := Waiting.find(Owner(ctx.table.transaction, ctx.table.origin.chat.id)):
        return _told(say("qqbot.inbox.fetched", count=len(waiting.pieces)))
    return _told(say("qqbot.inbox.empty", code=code, minutes=CODE_MINUTES))


def _forward(reader: Speaker | None, code: str, is_confirmed: bool, ctx: Context) -> Result:
    if reader is None:
        raise Refusal("qqbot.inbox.bad_code", minutes=CODE_MINUTES)
    if reader.user == ctx.speaker.user:
        return _told(say("qqbot.inbox.same"))
    if not is_confirmed:
        return _told(say("qqbot.inbox.warning", name=ctx.speaker.name, reader=reader.name, code=code))
    own, theirs = (Owner(ctx.table.transaction, private_chat_of(each.user)) for each in (ctx.speaker, reader))
    Forwarding(user=reader.user).save(own)
    if held := Waiting.find(own):
        held.move_to(theirs)
        Waiting.delete(own)
    return _told(say("qqbot.inbox.forwarded", name=ctx.speaker.name, reader=reader.name))


def _stop_forwarding(ctx: Context) -> Result:
    Forwarding.delete(Owner(ctx.table.transaction, private_chat_of(ctx.speaker.user)))
    return _told(say("qqbot.inbox.stopped", name=ctx.speaker.name))


def _told(text: Text) -> Result:
    return Result(text, off_record=True)
