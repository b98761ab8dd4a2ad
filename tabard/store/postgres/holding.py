"""Holding tables: taking them, passing them to a process that asks, and letting idle ones go."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from tabard import background
from tabard.store.errors import StoreError, TableHeld
from tabard.store.lasting import LastingStore
from tabard.store.model import PartitionId
from tabard.store.partition import Partition
from tabard.store.postgres.database import Database
from tabard.store.postgres.tenure import Tenure
from tabard.store.transaction import Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")

PATIENCE_SECONDS = 5.0
"""How long another process has to hand a table over."""

_THREADS = 4
_SHORTEST_HOLD_SECONDS = 0.02
_LONGEST_GRACE_SECONDS = 1.0


class HoldingStore(LastingStore):
    """A table is in memory only while this process holds it, so reading it needs no word with the server."""

    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__(folder)
        self._database = database
        self._threads = ThreadPoolExecutor(_THREADS, "database")
        self._tenure: Tenure | None = None
        self._one_tenure = asyncio.Lock()
        self._held: set[PartitionId] = set()
        self._handovers: dict[PartitionId, asyncio.Task[None]] = {}
        self._refused_at: dict[PartitionId, float] = {}
        self._running: dict[Transaction, asyncio.Future[None]] = {}

    async def close(self) -> None:
        await super().close()
        await asyncio.gather(*self._handovers.values())
        if self._tenure and self._tenure.is_alive:
            await asyncio.to_thread(self._tenure.end)
        self._threads.shutdown()
        self._database.close()

    def _call(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    async def _attempt(self, transaction: Transaction, work: Callable[[Transaction], T]) -> T:
        self._running[transaction] = asyncio.get_running_loop().create_future()
        try:
            return await super()._attempt(transaction, work)
        finally:
            self._running.pop(transaction).set_result(None)

    async def _live_tenure(self) -> Tenure:
        async with self._one_tenure:
            self._refuse_if_closed()
            if not (self._tenure and self._tenure.is_alive):
                soon = asyncio.get_running_loop().call_soon_threadsafe
                self._tenure = await self._call(
                    Tenure,
                    self._database,
                    lambda table, asker: soon(self._hear_request, table, asker),
                    lambda: soon(self._forget_all),
                )
                self._forget_all()
            return self._tenure

    def _forget_all(self) -> None:
        self._forget([*self._partitions, *self._evicted])
        self._held.clear()

    async def _claim(self, tenure: Tenure, tables: list[PartitionId], waits: bool) -> set[PartitionId]:
        claimed = await self._call(tenure.claim, tables) if tables else set()
        if waits:
            for table in set(tables) - claimed:
                await self._wait_for(tenure, table)
                claimed.add(table)
        self._held |= claimed
        return claimed

    async def _wait_for(self, tenure: Tenure, table: PartitionId) -> None:
        # One command makes several transactions, and its refusal should not wait for each of them.
        now, pause = time.monotonic(), 0.005
        self._refused_at = {id: at for id, at in self._refused_at.items() if now - at < PATIENCE_SECONDS}
        give_up_at = self._refused_at.get(table, now + PATIENCE_SECONDS)
        while True:
            await self._call(tenure.ask_for, table)
            await asyncio.sleep(pause := min(1.5 * pause, 0.2))
            if await self._call(tenure.claim, [table]):
                self._refused_at.pop(table, None)
                return
            if time.monotonic() > give_up_at or self._closing.is_set():
                self._refused_at.setdefault(table, time.monotonic())
                raise TableHeld(table.owner, await self._call(tenure.holder_of, table))

    def _hear_request(self, table: PartitionId, asker: int) -> None:
        if table not in self._handovers and not self._closing.is_set():
            self._handovers[table] = task = background.start(self._hand_over(table, asker))
            task.add_done_callback(lambda _: self._handovers.pop(table))

    async def _hand_over(self, table: PartitionId, asker: int) -> None:
        """Work in hand goes first, or two processes could pass a table to and fro and never use it."""
        await self._until_free(table)
        await asyncio.sleep(_SHORTEST_HOLD_SECONDS)
        if in_hand := [done for each, done in self._running.items() if table in each.revisions]:
            await asyncio.wait(in_hand, timeout=_LONGEST_GRACE_SECONDS)
        await self._until_free(table)
        assert self._tenure
        self._forget([table])
        self._held.discard(table)
        with suppress(StoreError):  # The other process will ask again.
            await self._occupy([table], self._calling(self._tenure.hand_over, table, asker))

    async def _until_free(self, table: PartitionId) -> None:
        while table in self._busy:
            await asyncio.wait([self._busy[table]])

    async def _tidy(self, surplus: list[Partition]) -> None:
        await super()._tidy(surplus)
        in_use = (self._partitions, self._evicted, self._busy)
        if self._tenure and (idle := [id for id in self._held if not any(id in each for each in in_use)]):
            self._held.difference_update(idle)
            await self._occupy(idle, self._calling(self._tenure.release, idle))

    async def _calling(self, work: Callable[..., None], *arguments: Any) -> None:
        await self._call(work, *arguments)
