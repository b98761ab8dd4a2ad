"""Storing logs, a thousand lines at a time. Each commit notes how far its log has come."""

import asyncio
from collections.abc import Iterator
from functools import partial

from tabard.game import Table, derived_id
from tabard.store import Address
from tabard.transfer import Work
from tabard.transfer.handover import LogLines, OpenLog, SaidLine
from tabard.wording import Lang, Refusal
from tabard_sealdice.reading.database import Database
from tabard_sealdice.reading.logs import LineReader
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Group, StagedLog
from tabard_sealdice.storing.chats import chat_memory
from tabard_sealdice.storing.memory import COLLECTION, require_received

_CHUNK_LINES = 1_000
_CHUNK_CHARS = 200_000
_UNSAVED_CHARS = 10_000_000
_LINE_CHARS = 100
"""What a stored line takes beside its text."""

Chunk = list[tuple[int, SaidLine]]


class LogImport:
    """Stores logs one after another, and reports how many of their `total` rows it has passed."""

    def __init__(
        self, work: Work, database: Database, report: Report, lang: Lang, doing: str, total: int
    ) -> None:
        self._work, self._database, self._report, self._lang = work, database, report, lang
        self._doing, self._total = doing, total
        self._done = self._unsaved = 0

    async def store(self, log: StagedLog, group: Group | None) -> None:
        """Store the lines that no earlier import has, and make the log the open one if it was."""
        id = derived_id(COLLECTION, log.chat, log.name, str(log.started))
        state = OpenLog(id, group.is_log_on) if group and group.open_log.strip() == log.name else None
        last, lang = await self._work.at(log.chat, lambda table: (_last_row(id, table), table.lang))
        is_read = last is not None and 0 < log.last_row <= last
        rows = () if is_read else LineReader(self._database, log, lang, self._report).lines()
        start = LogLines(id, log.name, log.started, [], are_first=last is None)
        count = await self._store_rows(log, start, (each for each in rows if each[0] > (last or 0)), state)
        if count is None:
            self._report.note("kept", "logs", f"{log.chat} {log.name}")
        else:
            self._report.note("came" if count or last is None else "known", "logs")
            self._report.note("came", "lines", count=count)
        self._done += log.rows
        self._work.progress(self._doing, self._done, self._total)

    async def _store_rows(
        self, log: StagedLog, given: LogLines, rows: Iterator[tuple[int, SaidLine]], state: OpenLog | None
    ) -> int | None:
        """Store rows and count them, or return None if their log has been deleted here."""
        work, count, is_last = self._work, 0, False
        while not is_last:
            chunk, is_last = await asyncio.to_thread(_next_chunk, rows)
            if not (work.is_dry_run and count):  # Its first chunk was not stored, so no other can be tried.
                given = given._replace(
                    lines=[line for _, line in chunk], are_first=given.are_first and not count
                )
                reached = max(chunk[-1][0] if chunk else 0, log.last_row if is_last else 0)
                put = partial(self._put, given, reached, state if is_last or work.is_dry_run else None)
                if (report := await work.at(log.chat, put)) is None:
                    return None
                self._report.add(report)
                await self._let_files_catch_up(chunk)
            count += len(chunk)
            work.progress(self._doing, self._done + min(count, log.rows), self._total)
        return count

    def _put(self, given: LogLines, reached: int, state: OpenLog | None, table: Table) -> Report | None:
        """Store some lines, or return None if the log has been deleted here."""
        try:
            if given.lines or given.are_first:
                require_received(table, given)
        except Refusal:
            return None
        if (last := _last_row(given.id, table)) is None or reached > last:
            table.transaction.put(_address(given.id, table), {"last_row": reached})
        report = Report()
        if state:
            chat_memory(table, report, self._lang).hand_over("open_logs", state)
        return report

    async def _let_files_catch_up(self, chunk: Chunk) -> None:
        """Wait for the disk now and then, since lines stay in memory until they are in their files."""
        self._unsaved += sum(len(line.text) + _LINE_CHARS for _, line in chunk)
        if self._unsaved > _UNSAVED_CHARS and not self._work.is_dry_run:
            self._unsaved = 0
            await self._work.engine.store.checkpoint()


def _next_chunk(rows: Iterator[tuple[int, SaidLine]]) -> tuple[Chunk, bool]:
    """Return the next lines, and whether the log has no more."""
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += len(row[1].text)
        if len(chunk) == _CHUNK_LINES or size > _CHUNK_CHARS:
            return chunk, False
    return chunk, True


def _last_row(id: str, table: Table) -> int | None:
    """Return the id of the last of a log's rows that has been imported, or None if the log is new."""
    reached = table.transaction.get(_address(id, table))
    return reached["last_row"] if reached else None


def _address(id: str, table: Table) -> Address:
    return Address(table.partition, COLLECTION, f"log {id}")
