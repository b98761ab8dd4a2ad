"""Runs the tasks that nobody awaits, so that none can fail unseen.

A failure is logged and remembered. `/healthz`, the doctor and the message to the operators read it from here.
"""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 600.0
REMEMBERED_SECONDS = 3600.0


@dataclass
class Failure:
    """One task's recent failures."""

    cause: str
    last_at: float
    count: int = 0
    told: set[str] = field(default_factory=set)
    """The operators who have had a message about it."""


class Backoff:
    """The pauses between attempts, such as at a connection. Make one just before the first attempt.

    Each pause is twice the last, up to the longest. An attempt that outlasts the longest starts them anew.
    """

    def __init__(self, first_seconds: float, longest_seconds: float) -> None:
        self._first = self._next = first_seconds
        self._longest = longest_seconds
        self._attempt_starts = time.monotonic()

    def next_pause(self) -> float:
        """Return the seconds to wait, now that an attempt has ended."""
        now = time.monotonic()
        pause = self._first if now - self._attempt_starts > self._longest else self._next
        self._next, self._attempt_starts = min(2 * pause, self._longest), now + pause
        return pause


_failures: dict[str, Failure] = {}
_tasks: set[asyncio.Task[Any]] = set()  # The event loop itself keeps only a weak reference to a task.


def start(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Run work once. A failure is reported under the name of the module that defines the work."""
    name = work.cr_frame.f_globals["__name__"] if inspect.iscoroutine(work) and work.cr_frame else "unknown"

    def finish(task: asyncio.Task[T]) -> None:
        _tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            report(name, error)

    _tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(finish)
    return task


def keep_running(
    name: str, work: Callable[[], Awaitable[object]], stopping: asyncio.Event | None = None
) -> asyncio.Task[None]:
    """Run work again after each failure, until it returns, the task is cancelled or `stopping` is set."""
    return start(_supervise(name, work, stopping or asyncio.Event()))


async def _supervise(name: str, work: Callable[[], Awaitable[object]], stopping: asyncio.Event) -> None:
    backoff = Backoff(FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS)
    while not stopping.is_set():
        try:
            await work()
            return
        except Exception as error:
            report(name, error)
        await wait(stopping, backoff.next_pause())


async def wait(event: asyncio.Event, seconds: float) -> None:
    """Wait until the event is set or the time is up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def report(name: str, error: BaseException) -> None:
    """Log an unexpected error with its traceback, and remember it."""
    log.error("The background task %s failed.", name, exc_info=error)
    note_failure(name, type(error).__name__)  # Its text may quote what a player typed.


def note_failure(name: str, cause: str) -> None:
    """Remember a failure that the task has logged, and will try again by itself."""
    now = time.monotonic()
    failure = _failures[name] = failures().get(name) or Failure(cause, now)
    failure.cause, failure.last_at = cause, now
    failure.count += 1


def note_success(name: str) -> None:
    """Forget a task's failures, since it has now done its work."""
    _failures.pop(name, None)


def failures() -> dict[str, Failure]:
    """Return the tasks that have failed within the last hour, by name."""
    since = time.monotonic() - REMEMBERED_SECONDS
    return {name: failure for name, failure in _failures.items() if failure.last_at > since}
