"""Writing the journal off the event loop, with one sync for each group of commits."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tabard import background
from tabard.store.errors import Unavailable
from tabard.store.journal import Journal

T = TypeVar("T")


class Writer:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._queue: list[tuple[bytes, asyncio.Future[None]]] = []
        # A thread of its own, so that no amount of other slow work can delay a commit.
        self._thread = ThreadPoolExecutor(1, "journal")
        self._task: asyncio.Task[None] | None = None

    def append(self, payload: bytes) -> asyncio.Future[None]:
        """Done once the commit is durable. Those that arrive during one sync share the next."""
        durable = asyncio.get_running_loop().create_future()
        self._queue.append((payload, durable))
        if self._task is None:
            self._task = background.start(self._write())
        return durable

    def between_groups(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work)

    def close(self) -> None:
        self._thread.shutdown()
        self._journal.rotate()

    async def _write(self) -> None:
        loop = asyncio.get_running_loop()
        while self._queue:
            payloads, waiting = zip(*self._queue, strict=True)
            self._queue = []
            try:
                await loop.run_in_executor(self._thread, self._journal.append, *payloads)
            except Exception as error:
                for durable in waiting:
                    durable.set_exception(Unavailable(error) if isinstance(error, OSError) else error)
            else:
                for durable in waiting:
                    durable.set_result(None)
        self._task = None
