"""Starting each chat's events a few at a time, so that a flood in one chat holds up no other.

An adapter would start on all its events at once, and each takes a while before any door sees it.
"""

import asyncio
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from typing import TypeAlias

from tabard import background
from tabard.engine import Engine

Dispatch: TypeAlias = Callable[[], Awaitable[None]]

MAX_EVENTS_AT_ONCE = 8
"""How many of a chat's events may be started. With one, a busy chat would wait for the loop at each step."""
_MAX_TURN_SECONDS = 1.0  # Another plugin may keep an event from the door while it waits for the next.
_end_turn: ContextVar[Callable[[], None]] = ContextVar("end_turn", default=lambda: None)


def event_arrived() -> None:
    """Say that a door has the current event, so that its chat's next one can start."""
    _end_turn.get()()


class EventQueue:
    """Starts events in each chat's order. It drops none, and never idles while one waits."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._queues: dict[Hashable, deque[Dispatch]] = {}
        self._started: Counter[Hashable] = Counter()
        self.tasks: set[asyncio.Task[None]] = set()

    def offer(self, chat: Hashable, dispatch: Dispatch) -> None:
        """Start an event's dispatch now, or once enough of its chat's earlier events have arrived."""
        if self._started[chat] < MAX_EVENTS_AT_ONCE:
            self._started[chat] += 1
            self._start(chat, dispatch)
        else:
            self._queues.setdefault(chat, deque()).append(dispatch)

    async def finish(self, seconds: float) -> None:
        """Give the events under way some time, and then cancel them."""
        if self.tasks:
            await asyncio.wait(self.tasks, timeout=seconds)
        for task in self.tasks:
            task.cancel()

    def _start(self, chat: Hashable, dispatch: Dispatch) -> None:
        self.tasks.add(task := background.start(self._run(chat, dispatch)))
        task.add_done_callback(self.tasks.discard)

    async def _run(self, chat: Hashable, dispatch: Dispatch) -> None:
        has_turn = True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                deadline.cancel()
                self._pass_turn(chat)

        deadline = asyncio.get_running_loop().call_later(_MAX_TURN_SECONDS, end_turn)
        _end_turn.set(end_turn)
        try:
            with self._engine.handling():
                await dispatch()
        finally:
            end_turn()

    def _pass_turn(self, chat: Hashable) -> None:
        if queue := self._queues.get(chat):
            self._start(chat, queue.popleft())
        elif self._started[chat] > 1:
            self._started[chat] -= 1
        else:
            del self._started[chat]
            self._queues.pop(chat, None)
