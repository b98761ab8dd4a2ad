"""How often the bot answers unasked, so that it floods no chat and never talks on with another bot."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from tabard.engine import Engine
from tabard.game import Origin

MAX_IN_A_ROW = 10
PAUSE_SECONDS = 60
"""After a full row. Another bot then has nothing to answer, which ends a loop whatever the delays are."""

_MAX_GAP_SECONDS = 900
_MAX_REMEMBERED = 20_000


class _Row(NamedTuple):
    """The answers to one user in one chat that have followed each other with no long gap."""

    length: int
    last_at: float


class _Clocks:
    def __init__(self) -> None:
        self.chats: LRUCache[str, float] = LRUCache(_MAX_REMEMBERED)
        self.rows: LRUCache[tuple[str, str], _Row] = LRUCache(_MAX_REMEMBERED)


class Cooldowns:
    """One clock for each chat, for one kind of answer. They are kept in memory only."""

    def __init__(self) -> None:
        self._clocks: WeakKeyDictionary[Engine, _Clocks] = WeakKeyDictionary()

    def is_ready(self, engine: Engine, origin: Origin, interval: float) -> bool:
        """Whether the chat's last answer is so many seconds old, and the speaker is in no pause."""
        if (clocks := self._clocks.get(engine)) is None:
            return True
        now, row = engine.clock(), clocks.rows.get((origin.chat.id, origin.speaker.user))
        is_paused = row and row.length == MAX_IN_A_ROW and now - row.last_at < PAUSE_SECONDS
        return not is_paused and abs(now - clocks.chats.get(origin.chat.id, 0)) >= interval

    def note(self, engine: Engine, origin: Origin, seconds: float = 0) -> None:
        """Start the chat's clock for an answer whose last message comes after so many seconds."""
        clocks = self._clocks.get(engine) or self._clocks.setdefault(engine, _Clocks())
        now, key = engine.clock(), (origin.chat.id, origin.speaker.user)
        row = clocks.rows.get(key)
        earlier = row.length % MAX_IN_A_ROW if row and now - row.last_at < _MAX_GAP_SECONDS else 0
        clocks.chats[origin.chat.id], clocks.rows[key] = now, _Row(earlier + 1, now + seconds)
