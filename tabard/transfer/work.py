"""What every import and export works with: the operator's view of any table, and a report."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from tabard.dice import system_dice
from tabard.engine import Engine, platform_for
from tabard.engine.acceptance import accept_table
from tabard.engine.draft_run import DraftRun
from tabard.game import Origin, Speaker, Table
from tabard.game.people import OPERATOR, user_of_chat
from tabard.game.records.stored_value import Mark
from tabard.game.rolls import KeptDice
from tabard.settings import DEFAULT_PLATFORM, Settings
from tabard.store import PartitionId, PersistentStore, Progress, Transaction, unreported
from tabard.store.backup import archive
from tabard.store.errors import as_unavailable
from tabard.store.model import Owners
from tabard.transfer.reading import TransferError
from tabard.wording import Refusal

T = TypeVar("T")

IMPORT_ENTRY = "import"
"""Stands for a ledger entry in the marks of imported values."""

_BATCH = 2_000


def operator_at(table: str, settings: Settings) -> Origin:
    """Return the operator's origin at a table. A new table starts with its platform's defaults."""
    chat = platform_for(table).chat(table.partition(":")[2], settings.lang)
    return Origin("shell", chat, Speaker(OPERATOR, "operator", is_admin=True))


class Section(NamedTuple):
    """One part of a report: a sentence, and the list that follows it."""

    heading: str
    lines: list[str]


@dataclass
class Work:
    """One import or export: the table that it is for, its options, and what it has done so far."""

    engine: Engine
    table: str
    platform: str = DEFAULT_PLATFORM
    """Whose ids those in a `kv.json` are."""
    is_dry_run: bool = False
    progress: Progress = unreported
    campaign: str | None = None
    """The campaign to export. With None it is the active one."""
    is_whole_store: bool = False
    """Whether no table was named, so that a format which can hold every table should."""
    done: list[str] = field(default_factory=list)
    """A line for each thing that changed, or in a dry run would."""
    notes: list[str] = field(default_factory=list)
    why_unchanged: str = "all of it has been stored here before"
    report: list[Section] = field(default_factory=list)
    """A report that the source has worded itself. It is shown in place of `done` and `why_unchanged`."""

    @property
    def mark(self) -> Mark:
        """The mark for values that are imported now, as `fresh_cells` takes it."""
        return self.engine.mark(IMPORT_ENTRY)

    async def back_up(self, doing: str) -> str | None:
        """Back up all that is stored, and return the backup's name, or None in a dry run.

        `doing` labels the progress.
        """
        if self.is_dry_run or not isinstance(store := self.engine.store, PersistentStore):
            return None
        with as_unavailable():
            path = archive.new_path(store.folder, "before-import")
        await store.back_up(path, lambda _, done, total: self.progress(doing, done, total))
        return path.name

    async def transact(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` in a transaction and return its result. A dry run commits nothing."""
        if not self.is_dry_run:
            return await self.engine.store.transact(work)
        transaction = Transaction(self.engine.store)
        return await transaction.run(lambda: work(transaction))

    async def at(self, table: str, work: Callable[[Table], T]) -> T:
        """Run `work` at a table, in its turn among the players' commands. Writing accepts a group."""
        origin = operator_at(table, self.engine.settings)

        def run(transaction: Transaction) -> T:
            draft = DraftRun(self.engine, transaction, origin, IMPORT_ENTRY, KeptDice(system_dice))
            result = work(draft.view())
            if transaction.has_writes and not user_of_chat(table):
                accept_table(transaction, table)
            return result

        try:
            async with self.engine.queues.turn(table):
                return await self.transact(run)
        except Refusal as refusal:
            raise TransferError(f"{table}: {refusal}") from None

    async def at_campaign(self, work: Callable[[Table], T]) -> T:
        """Run `work` in the campaign to export, or raise `TransferError` if the table lacks it."""

        def run(table: Table) -> T:
            if (found := table.campaigns.named(self.campaign) if self.campaign else table) is None:
                names = ", ".join(each.campaign["name"] for each in table.campaigns.all())
                raise TransferError(f"{self.table} has no campaign {self.campaign}. It has: {names}.")
            return work(found)

        return await self.at(self.table, run)

    async def at_each(self, tables: Iterable[str], doing: str, work: Callable[[Table], T]) -> list[T]:
        """Run `work` at many tables at once, so that their commits share syncs.

        `doing` labels the progress.
        """
        results: list[T] = []
        async for batch in self.batches("tables", list(tables), doing):
            results += await asyncio.gather(*(self.at(table, work) for table in batch))
        return results

    async def batches(self, kind: Owners, owners: list[str], doing: str) -> AsyncIterator[list[str]]:
        """Yield some owners at a time, with only their partitions in memory."""
        for start in range(0, len(owners), _BATCH):
            batch = owners[start : start + _BATCH]
            async with self.engine.store.batch([PartitionId(kind, owner) for owner in batch]):
                yield batch
            self.progress(doing, start + len(batch), len(owners))
