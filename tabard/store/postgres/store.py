"""The store in PostgreSQL. Any process may change a user, so each revision read is checked."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from tabard import background
from tabard.store import index, model
from tabard.store.errors import Stale, StoreError, TableHeld, Uncertain
from tabard.store.model import Edit, Owners, PartitionId, Patch, Progress, unreported
from tabard.store.partition import Partition, StreamView
from tabard.store.persistent import PersistentStore
from tabard.store.postgres import backup, rows, schema
from tabard.store.postgres.database import Database, InDoubt
from tabard.store.postgres.ownership import TableOwnership
from tabard.store.postgres.rows import Commit
from tabard.store.streams import Editor, Reader
from tabard.store.transaction import NotReady, Transaction

log = logging.getLogger(__name__)

T = TypeVar("T")

PATIENCE_SECONDS = 5.0
"""How long another process has to hand a table over."""

_THREADS = 4
_SHORTEST_HOLD_SECONDS = 0.02
_MAX_GRACE_SECONDS = 1.0
_ASKING_SECONDS = 0.25


class PostgresStore(PersistentStore):
    """The store in a PostgreSQL database, which several processes may share.

    A table is in memory only while this process holds it, so reading one needs no query.
    """

    def __init__(self, folder: Path, url: str) -> None:
        """Connect, and make or migrate the tables. `folder` is only for backups."""
        super().__init__(folder)
        self._database = Database(url)
        if schema.prepare(self._database) < model.FORMAT:
            backup.migrate(self._database, folder)
        self._threads = ThreadPoolExecutor(_THREADS, "database")
        self._ownership: TableOwnership | None = None
        self._one_connection = asyncio.Lock()
        self._held: set[PartitionId] = set()
        self._handovers: dict[PartitionId, asyncio.Task[None]] = {}
        self._refused_at: dict[PartitionId, float] = {}
        self._running: dict[Transaction, asyncio.Future[None]] = {}
        self._settled_ids: list[uuid.UUID] = []
        self._refreshed: WeakKeyDictionary[Transaction, set[PartitionId]] = WeakKeyDictionary()
        self._to_index: set[tuple[PartitionId, str]] = set()

    async def commit(self, transaction: Transaction) -> None:
        await super().commit(transaction)
        if not transaction.has_writes:
            await self._confirm(transaction)

    async def rewrite(self, id: PartitionId, stream: str, edit: Edit) -> int:
        while True:
            with suppress(Stale):
                return await super().rewrite(id, stream, edit)

    async def check(self) -> None:
        await self._live_ownership()
        await self._store_commit(Commit(0, {}, [], self._take_settled_ids()))

    async def owners(self, kind: Owners) -> list[str]:
        statement = "SELECT partition FROM tabard_partitions WHERE starts_with(partition, %s)"
        found = await self._call(self._database.query, statement, (f"{kind}/",))
        return sorted(rows.named(name).owner for (name,) in found)

    async def back_up(self, target: Path, progress: Progress = unreported) -> int:
        return await asyncio.to_thread(backup.back_up, self._database, self.folder, target, progress)

    async def restore(self, source: Path) -> Path | None:
        async def restore() -> Path | None:
            async with self._paused(), self._one_connection:
                if self._ownership and self._ownership.is_alive:  # It would count as another process.
                    await asyncio.to_thread(self._ownership.end)
                self._forget_all()
                return await asyncio.to_thread(
                    backup.restore, self._database, self.folder, source, unreported
                )

        return await asyncio.shield(restore())

    async def close(self) -> None:
        await super().close()
        await asyncio.gather(*self._handovers.values())
        if self._ownership and self._ownership.is_alive:
            await asyncio.to_thread(self._ownership.end)
        self._threads.shutdown()
        self._database.close()

    def _call(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)

    # Reading

    def partition(self, id: PartitionId, reader: Transaction) -> Partition:
        # `transact` confirms all its reads at the end. A draft's steps have no such end.
        if id.kind == "users" and reader not in self._running:
            refreshed = self._refreshed.setdefault(reader, set())
            if id not in refreshed:
                refreshed.add(id)
                raise NotReady(lambda: self._refresh([id]))
        return super().partition(id, reader)

    async def read_ahead(self, ids: list[PartitionId], reader: Transaction) -> list[Partition]:
        if reader not in self._running:
            await self._refresh(ids)
            self._refreshed[reader].update(ids)
        return await super().read_ahead(ids, reader)

    async def _attempt(self, transaction: Transaction, work: Callable[[Transaction], T]) -> T:
        self._running[transaction] = asyncio.get_running_loop().create_future()
        try:
            try:
                return await super()._attempt(transaction, work)
            finally:
                self._running.pop(transaction).set_result(None)
        except (Stale, StoreError):
            raise
        except Exception:
            await self._confirm(transaction)  # A refusal, too, must rest on the latest values.
            raise

    async def _confirm(self, transaction: Transaction) -> None:
        read = {id: revision for id, revision in transaction.revisions.items() if id.kind == "users"}
        if read and await self._refresh(read) != read:
            raise Stale

    async def _refresh(self, ids: Iterable[PartitionId]) -> dict[PartitionId, int]:
        """Return the present revisions, and forget the partitions that are behind them."""
        self._refuse_if_closed()
        names = {id: rows.name(id) for id in ids}
        found = dict(await self._call(self._database.query, rows.REVISIONS, (list(names.values()),)))
        revisions = {id: found.get(name, 0) for id, name in names.items()}
        in_memory = filter(None, map(self._in_memory, names))
        self._forget([each.id for each in in_memory if each.revision != revisions[each.id]])
        return revisions

    async def _load(self, ids: list[PartitionId]) -> list[Partition]:
        """Load partitions. Many at once are only read ahead, so those that another process holds are left."""
        ownership = await self._live_ownership()
        claimed = await self._claim(ownership, [id for id in ids if id.kind == "tables"], waits=len(ids) == 1)
        loaded = await self._call(self._read, [id for id in ids if id.kind == "users" or id in claimed])
        return loaded if ownership.is_alive else []

    def _read(self, ids: list[PartitionId]) -> list[Partition]:
        with self._database.transaction() as connection:
            rows.lock(connection, ids)  # A table's last holder may have a commit under way.
            return [Partition(snapshot) for snapshot in rows.read(connection, ids)]

    def _open_stream(self, view: StreamView) -> Reader:
        return rows.RowReader.open(self._database, view.partition, view.name)

    # Writing

    async def _store_patches(self, transaction: Transaction, changes: list[tuple[Partition, Patch]]) -> None:
        await self._store_commit(self._new_commit(dict(transaction.revisions), changes))
        for partition, patch in changes:
            before, after = dict(partition.stream_sizes), rows.sizes_after(patch, partition.stream_sizes)
            partition.apply_saved(patch, after, transaction.growth_at)
            due = (stream for stream in after if index.is_due(stream, before.get(stream, 0), after[stream]))
            self._to_index.update((partition.id, stream) for stream in due)

    async def _rewrite(self, partition: Partition, stream: str, editor: Editor) -> None:
        patch = Patch(partition.id, partition.revision + 1, [], [], (stream,))
        commit = self._new_commit({partition.id: partition.revision}, [(partition, patch)])
        self._forget([partition.id])
        await self._store_commit(commit, lambda database: rows.rewrite_stream(database, commit, editor))

    def _new_commit(self, read: dict[PartitionId, int], changes: list[tuple[Partition, Patch]]) -> Commit:
        assert self._ownership
        sized = [(patch, partition.stream_sizes) for partition, patch in changes]
        return Commit(self._ownership.holder, read, sized, self._take_settled_ids())

    def _take_settled_ids(self) -> list[uuid.UUID]:
        spent, self._settled_ids = self._settled_ids, []
        return spent

    async def _store_commit(
        self, commit: Commit, attempt: Callable[[Database], list[PartitionId]] | None = None
    ) -> None:
        self._refuse_if_closed()
        try:
            if outdated := await self._call(attempt or commit.attempt, self._database):
                self._forget(outdated)
                raise Stale
        except BaseException as error:
            self._settled_ids += commit.settled_ids
            if not (isinstance(error, InDoubt) and commit.changes):
                raise
            log.warning("%s. A commit waits to learn whether it landed.", error)
            if not await self._was_stored(commit):
                raise Stale from error
        self._settled_ids.append(commit.id)

    async def _was_stored(self, commit: Commit) -> bool:
        """Ask whether a commit was stored, for however long the database is away."""
        while True:
            try:
                return await self._call(commit.was_stored, self._database)
            except StoreError as error:
                if self._closing.is_set():
                    raise Uncertain(
                        f"A change to {commit.changes[0][0].partition.owner} landed whole or not at all, "
                        f"and Tabard stopped before it could learn which. {error}"
                    ) from error
            await asyncio.sleep(_ASKING_SECONDS)

    # Holding tables

    async def _live_ownership(self) -> TableOwnership:
        async with self._one_connection:
            self._refuse_if_closed()
            if not (self._ownership and self._ownership.is_alive):
                soon = asyncio.get_running_loop().call_soon_threadsafe
                self._ownership = await self._call(
                    TableOwnership,
                    self._database,
                    lambda table, asker: soon(self._hear_request, table, asker),
                    lambda: soon(self._forget_all),
                )
                self._forget_all()
            return self._ownership

    def _forget_all(self) -> None:
        self._forget([*self._partitions, *self._evicted])
        self._held.clear()

    async def _claim(
        self, ownership: TableOwnership, tables: list[PartitionId], waits: bool
    ) -> set[PartitionId]:
        claimed = await self._call(ownership.claim, tables) if tables else set()
        if waits:
            for table in set(tables) - claimed:
                await self._wait_for(ownership, table)
                claimed.add(table)
        self._held |= claimed
        return claimed

    async def _wait_for(self, ownership: TableOwnership, table: PartitionId) -> None:
        # One command makes several transactions, and its refusal should not wait for each of them.
        now, pause = time.monotonic(), 0.005
        self._refused_at = {id: at for id, at in self._refused_at.items() if now - at < PATIENCE_SECONDS}
        give_up_at = self._refused_at.get(table, now + PATIENCE_SECONDS)
        while True:
            await self._call(ownership.ask_for, table)
            await asyncio.sleep(pause := min(1.5 * pause, 0.2))
            if await self._call(ownership.claim, [table]):
                self._refused_at.pop(table, None)
                return
            if time.monotonic() > give_up_at or self._closing.is_set():
                self._refused_at.setdefault(table, time.monotonic())
                raise TableHeld(table.owner, await self._call(ownership.holder_of, table))

    def _hear_request(self, table: PartitionId, asker: int) -> None:
        if table not in self._handovers and not self._closing.is_set():
            self._handovers[table] = task = background.start(self._hand_over(table, asker))
            task.add_done_callback(lambda _: self._handovers.pop(table))

    async def _hand_over(self, table: PartitionId, asker: int) -> None:
        """Hand a table over once running work is done.

        Otherwise two processes could pass it to and fro unused.
        """
        await self._until_free(table)
        await asyncio.sleep(_SHORTEST_HOLD_SECONDS)
        if handling := [done for each, done in self._running.items() if table in each.revisions]:
            await asyncio.wait(handling, timeout=_MAX_GRACE_SECONDS)
        await self._until_free(table)
        assert self._ownership
        self._forget([table])
        self._held.discard(table)
        with suppress(StoreError):  # The other process will ask again.
            await self._run_exclusively([table], self._call(self._ownership.hand_over, table, asker))

    async def _until_free(self, table: PartitionId) -> None:
        while table in self._busy:
            await asyncio.wait([self._busy[table]])

    async def _tidy(self, surplus: list[Partition]) -> None:
        await super()._tidy(surplus)
        in_use = (self._partitions, self._evicted, self._busy)
        if self._ownership and (idle := [id for id in self._held if not any(id in each for each in in_use)]):
            self._held.difference_update(idle)
            await self._run_exclusively(idle, self._call(self._ownership.release, idle))
        while self._to_index:
            await asyncio.to_thread(rows.update_index, self._database, *self._to_index.pop())
