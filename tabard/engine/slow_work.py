"""Telling doors that a job is taking a while, so that they can show it."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from tabard import background
from tabard.game import Chat

SLOW_SECONDS = 1.0

Sign: TypeAlias = Callable[[asyncio.Event], Coroutine[Any, Any, None]]
"""An async function that shows a caller's chat that the bot is working, until its event is set."""


class SlowWork:
    """The jobs that have run for over `SLOW_SECONDS`, by table. The engine has it as `slow_work`."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._watchers: list[Callable[[str], None]] = []

    def is_at(self, table: str) -> bool:
        """Whether a table has a slow job. One from a linked private chat is none of the table's business."""
        return table in self._counts

    def watch(self, watcher: Callable[[str], None]) -> None:
        """Call a function with a table's id whenever `is_at` may have changed there. It must not block."""
        self._watchers.append(watcher)

    @contextmanager
    def timing(self, chat: Chat, sign: Sign | None) -> Iterator[None]:
        """Time the job in a `with` block. Once it is slow, start its sign, which nothing waits for."""
        done, is_counted = asyncio.Event(), False

        def begin() -> None:
            nonlocal is_counted
            if sign:
                background.start(sign(done))
            if is_counted := not chat.is_aside:
                self._count(chat.table, 1)

        timer = asyncio.get_running_loop().call_later(SLOW_SECONDS, begin)
        try:
            yield
        finally:
            timer.cancel()
            done.set()
            if is_counted:
                self._count(chat.table, -1)

    def _count(self, table: str, change: int) -> None:
        self._counts += Counter({table: change})  # This drops a table that is back at zero.
        for watcher in self._watchers:
            try:
                watcher(table)
            except Exception as error:
                background.report("slow-work-watcher", error)
