"""Limits on how fast commands come in and messages go out, all derived from `TABARD_RATE_LIMIT`."""

import asyncio
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from cachetools import LRUCache

from tabard.actions.hooks import Silence
from tabard.game import Origin, UserId
from tabard.wording import Refusal

USERS_A_TABLE = 5
"""How many users' worth of commands one table may send."""
_SECONDS_TO_CALM = 15
_MESSAGES_AT_ONCE = 30
_MAX_BUCKETS = 10_000


@dataclass(slots=True)
class _Bucket:
    tokens: float
    at: float
    is_flooding: bool = False


class _Buckets:
    """A token bucket for each name. The one unused for longest is forgotten, which leaves it full."""

    def __init__(self, a_minute: int, size: int, clock: Callable[[], float]) -> None:
        self.a_second = a_minute / 60
        self.known: LRUCache[str, _Bucket] = LRUCache(_MAX_BUCKETS)
        self._size = size
        self._clock = clock

    def __getitem__(self, name: str) -> _Bucket:
        now = self._clock()
        bucket = self.known.setdefault(name, _Bucket(self._size, now))
        bucket.tokens = min(self._size, bucket.tokens + (now - bucket.at) * self.a_second)
        bucket.at = now
        return bucket

    def take(self, name: str) -> bool:
        """Take a token, and return whether there was one.

        An ignored command costs a token too, so a flood is ignored for as long as it goes on.
        """
        bucket = self[name]
        bucket.is_flooding = self.is_short(name)
        bucket.tokens = max(0, bucket.tokens - 1)
        return not bucket.is_flooding

    def is_short(self, name: str) -> bool:
        bucket = self[name]
        return bucket.tokens < (max(1, _SECONDS_TO_CALM * self.a_second) if bucket.is_flooding else 1)

    def was_flooding(self, name: str) -> bool:
        return name in self.known and self.known[name].is_flooding


class RateLimiter:
    """Limits each user's and each table's commands, and paces the messages to each chat.

    Args:
        a_minute: How many commands one user may send in a minute, or 0 for no limit.
        clock: Returns the time in seconds.
    """

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._is_on = a_minute > 0
        at_a_table = a_minute * USERS_A_TABLE
        self._users = _Buckets(a_minute, a_minute, clock)
        self._tables = _Buckets(at_a_table, at_a_table, clock)
        self._sends = _Buckets(at_a_table, _MESSAGES_AT_ONCE, clock)

    def count(self, origin: Origin, joined: Iterable[UserId] = ()) -> None:
        """Count a command. The first one too many raises `Refusal`, and those after it `Silence`.

        It costs each `joined` account a command too, so parting gives none back.
        """
        if not self._is_on:
            return
        for bucket in map(self._users.__getitem__, joined):
            bucket.tokens = max(0, bucket.tokens - 1)
        speaker, table = origin.speaker, origin.chat.table
        sender = f"{speaker.user} {table}" if speaker.is_anonymous else speaker.user
        # The user first, so that one user's flood never uses up what the table may send.
        for buckets, name, key in ((self._users, sender, "flood.user"), (self._tables, table, "flood.table")):
            refusal = Silence if buckets.was_flooding(name) else Refusal
            if not buckets.take(name):
                raise refusal(key, name=speaker.name)

    def has_warned(self, user: UserId) -> bool:
        """Whether a user has been told that they are sending too fast, and still is."""
        return self._users.was_flooding(user)

    def sheds(self, user: UserId) -> bool:
        """Whether a door may drop this user's command unread, since they are flooding and have been told."""
        users = self._users
        return users.was_flooding(user) and users.is_short(user) and not users.take(user)

    async def pace(self, chat: str) -> None:
        """Wait until a chat may be sent another message. No chat waits for another."""
        if self._is_on:
            bucket = self._sends[chat]
            bucket.tokens -= 1
            if bucket.tokens < 0:
                await asyncio.sleep(-bucket.tokens / self._sends.a_second)
