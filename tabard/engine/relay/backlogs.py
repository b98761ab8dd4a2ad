"""What waits to be posted in each chat, while its platform is slow or down."""

import asyncio
from collections import deque
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from cachetools import LRUCache

from tabard.actions import Knock, Part, Reply, Result
from tabard.engine.admission import pass_gates
from tabard.engine.services import Services
from tabard.game import OPERATOR, Document, Owner, Speaker, platform_of
from tabard.store import StoreError, Transaction
from tabard.wording import Refusal, Span, plain, say

MAX_WAITING_REPLIES = 50
MAX_WAIT_SECONDS = 600
RETRY_SECONDS = 2.0
_MAX_JOINED_CHARS = 1_000
_MAX_COUNTED_CHATS = 10_000


class Importance(IntEnum):
    """Of a full backlog, the oldest of the least important is dropped."""

    TALK = 0
    PLAY = 1
    ANNOUNCED = 2


class _Missed(Document):
    """How many replies a chat had missed when the bot stopped."""

    OWNER, COLLECTION, KEY = "table", "relay", "missed"

    count: int = 0


class _Waiting(NamedTuple):
    reply: Reply
    importance: Importance
    since: float


class Backlogs:
    """One queue for each chat, which a task of its own sends in order. A chat is told what it has missed."""

    def __init__(self, engine: Services) -> None:
        self._engine = engine
        self._waiting: dict[str, deque[_Waiting]] = {}
        self._missed: LRUCache[str, int] = LRUCache(_MAX_COUNTED_CHATS)

    def reaches(self, chat: str) -> bool:
        """Whether this process has doors to a chat's platform."""
        return platform_of(chat) in self._engine.platforms

    def add(self, reply: Reply, importance: Importance) -> None:
        """Have a reply posted in its origin's chat, after those that are waiting."""
        chat = reply.origin.chat.id
        if not (self.reaches(chat) and (reply.parts or reply.requests)):
            return
        if (waiting := self._waiting.get(chat)) is None:
            waiting = self._waiting[chat] = deque()
            sending = self._engine.in_background(self._send_all(chat, waiting))
            sending.add_done_callback(lambda _: self._close(chat, waiting))  # Also if it never starts.
        is_more_talk = bool(waiting) and importance is waiting[-1].importance is Importance.TALK
        if is_more_talk and (joined := _joined_talk(waiting[-1].reply, reply)):
            waiting[-1] = waiting[-1]._replace(reply=joined)
            return
        waiting.append(_Waiting(reply, importance, self._engine.clock()))
        if len(waiting) > MAX_WAITING_REPLIES:
            del waiting[min(range(len(waiting)), key=lambda place: waiting[place].importance)]
            self._note_missed(chat)

    async def store_missed(self) -> None:
        """Store how many replies each chat has missed or is still waiting for, as the bot stops."""
        for chat, waiting in list(self._waiting.items()):
            self._close(chat, waiting)

        def store(transaction: Transaction) -> None:
            for chat, count in self._missed.items():
                with _Missed.edit(Owner(transaction, chat)) as missed:
                    missed.count += count

        with suppress(StoreError):
            await self._engine.store.transact(store)

    async def _send_all(self, chat: str, waiting: deque[_Waiting]) -> None:
        doors = self._engine.platforms[platform_of(chat)]
        while waiting:
            if self._engine.clock() - waiting[0].since > MAX_WAIT_SECONDS:
                waiting.popleft()
                self._note_missed(chat)
            elif not doors.accounts:
                await asyncio.sleep(RETRY_SECONDS)
            elif await self._is_served((next_up := waiting.popleft()).reply):
                missed = await self._take_missed(chat)
                if await doors.post(_with_news(next_up.reply, missed)):
                    continue
                self._note_missed(chat, missed)
                if doors.is_failing:  # This is how an outage is often found out.
                    waiting.appendleft(next_up)
                    await asyncio.sleep(RETRY_SECONDS)
                else:
                    self._note_missed(chat)
        self._close(chat, waiting)

    def _close(self, chat: str, waiting: deque[_Waiting]) -> None:
        if self._waiting.get(chat) is waiting:
            self._note_missed(chat, len(self._waiting.pop(chat)))

    def _note_missed(self, chat: str, count: int = 1) -> None:
        if count:
            self._missed[chat] = self._missed.get(chat, 0) + count

    async def _take_missed(self, chat: str) -> int:
        """Return how many replies a chat has missed, before a restart too, and start counting anew."""

        def take(transaction: Transaction) -> int:
            if stored := _Missed.find(owner := Owner(transaction, chat)):
                _Missed.delete(owner)
            return stored.count if stored else 0

        count = self._missed.pop(chat, 0)
        with suppress(StoreError):
            count += await self._engine.store.transact(take)
        return count

    async def _is_served(self, reply: Reply) -> bool:
        """Whether the gates let the bot speak in a reply's chat, which they don't in a banned one."""
        knock = Knock(replace(reply.origin, speaker=Speaker(OPERATOR, "")), while_off=True)
        try:
            await pass_gates(self._engine, knock)
        except Refusal:
            return False
        return True


def _with_news(reply: Reply, missed: int) -> Reply:
    """Return a reply that first says how many were missed before it, if any were."""
    news = Part.worded(Result(say("bridge.missed", count=missed)), reply.lang)
    return replace(reply, parts=(news, *reply.parts)) if missed else reply


def _joined_talk(earlier: Reply, later: Reply) -> Reply | None:
    """Return two replies of talk as one message, or None if that would be long."""
    (first,), (second,) = earlier.parts, later.parts
    text = (*first.text, Span("\n"), *second.text)
    return (
        replace(earlier, parts=(replace(first, text=text),))
        if len(plain(text)) <= _MAX_JOINED_CHARS
        else None
    )
