"""Letting each chat's events in one at a time, so that a flood waits behind itself and nobody else does.

The framework spends a millisecond on an event before any door sees it, and would start on all at once.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from tabard.actions.engine import Engine

Dispatch: TypeAlias = Callable[[], Awaitable[None]]

_LONGEST_TURN = 1.0  # Seconds. Another plugin may keep an event from the door while it waits for the next.
_end_turn: ContextVar[Callable[[], None]] = ContextVar("end_turn", default=lambda: None)


def at_the_door() -> None:
    """A door says this as soon as it has an event, and that chat's next one sets out."""
    _end_turn.get()()


class Intake:
    """It drops nothing, keeps each chat's order, and never idles while an event waits."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._queues: dict[Hashable, deque[Dispatch]] = {}
        self.tasks: set[asyncio.Task[None]] = set()

    def offer(self, chat: Hashable, dispatch: Dispatch) -> None:
        queue = self._queues.setdefault(chat, deque())
        queue.append(dispatch)
        if len(queue) == 1:
            self._start(chat)

    def _start(self, chat: Hashable) -> None:
        self.tasks.add(task := asyncio.create_task(self._let_in(chat)))
        task.add_done_callback(self.tasks.discard)

    async def _let_in(self, chat: Hashable) -> None:
        queue, has_turn = self._queues[chat], True

        def end_turn() -> None:
            nonlocal has_turn
            if has_turn:
                has_turn = False
                patience.cancel()
                queue.popleft()
                if queue:
                    self._start(chat)
                else:
                    del self._queues[chat]

        patience = asyncio.get_running_loop().call_later(_LONGEST_TURN, end_turn)
        _end_turn.set(end_turn)
        try:
            with self._engine.in_hand():
                await queue[0]()
        finally:
            end_turn()
