"""Writing what is said to the log that is recording. Lines wait in memory while the store is down."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from tabard.actions import Happening, Knock, Message, Refusal, Reply, gate, gates, on, say, scribe
from tabard.engine import Engine
from tabard.store import NotReady, StoreError, Transaction, Uncertain
from tabard_log.lines import entry_for, loggable, worded
from tabard_log.storage import Line, Log, LogStorage, with_logs

logger = logging.getLogger(__name__)

MAX_LINES_AT_TABLE = 2_000
MAX_LINES_IN_ALL = 20_000
RETRY_SECONDS = 3.0
_MAX_LINES_IN_COMMIT = 50


class Pending(NamedTuple):
    """A message or a reply that is to be logged, with its time."""

    event: Message | Reply
    at: float
    lost: int = 0
    """How many lines found no room here. If any, this line only marks their place."""


@dataclass
class Buffer:
    """One table's waiting lines, oldest first."""

    lines: list[Pending] = field(default_factory=list)
    may_be_stored: bool = False
    """Whether the last try ended without word of whether its commit was made."""
    tried_for: WeakSet[Transaction] = field(default_factory=WeakSet)
    """The transactions that have waited for one try, and are not to wait for another."""

    def drop(self, is_unwanted: Callable[[Message | Reply], bool]) -> None:
        """Remove the lines that are unwanted, but keep the marks of lost ones."""
        self.lines = [line for line in self.lines if line.lost or not is_unwanted(line.event)]


_buffers: WeakKeyDictionary[Engine, dict[str, Buffer]] = WeakKeyDictionary()


def buffers_of(engine: Engine) -> dict[str, Buffer]:
    """Return an engine's buffers, by table."""
    return _buffers.setdefault(engine, {})


def has_buffer(table: str) -> bool:
    """Whether a table has a buffer in any engine."""
    return any(table in tables for tables in _buffers.values())


def add_to_buffer(engine: Engine, table: str, pending: Iterable[Pending]) -> None:
    """Add lines to a table's buffer. Those that find no room are only counted."""
    tables = buffers_of(engine)
    lines = tables.setdefault(table, Buffer()).lines
    in_all = sum(len(each.lines) for each in tables.values())
    room = min(MAX_LINES_AT_TABLE - len(lines), MAX_LINES_IN_ALL - in_all)
    for position, line in enumerate(pending):
        if position < room:
            lines.append(line)
        elif lines and lines[-1].lost:
            lines[-1] = lines[-1]._replace(lost=lines[-1].lost + 1)
        else:
            lines.append(Pending(Message(line.event.origin, ""), line.at, lost=1))


@scribe(lambda transaction, table: has_buffer(table) or LogStorage(transaction, table).recording is not None)
async def record(engine: Engine, events: Sequence[Message | Reply]) -> None:
    """Write a table's messages and replies to its log, or buffer them if the store can't take them."""
    table, now = events[0].origin.chat.table, round(engine.clock(), 3)
    pending = [Pending(event, now) for event in loggable(events)]

    def write(storage: LogStorage) -> None:
        if log := storage.recording:
            _append(engine, storage, log, pending)

    if table in buffers_of(engine):
        async with engine.queues.turn(f"log buffer {table}"):
            add_to_buffer(engine, table, pending)
        await catch_up(engine, table)
        return
    try:
        await with_logs(engine, table, write)
    except StoreError as error:
        logger.error("What is said at %s waits in memory for its log, if it has one. %s", table, error)
        add_to_buffer(engine, table, pending)
        buffers_of(engine)[table].may_be_stored = isinstance(error, Uncertain)
        engine.in_background(_keep_trying(engine, table))


@gate
def catch_up_first(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Write a table's buffered lines before a command runs, since it might change what is recorded."""
    buffer = buffers_of(engine).get(table := knock.origin.chat.table) if knock.command is not None else None
    if buffer and transaction not in buffer.tried_for:
        buffer.tried_for.add(transaction)
        raise NotReady(partial(catch_up, engine, table))
    return False


@on("recalled")
async def drop_recalled(engine: Engine, happening: Happening) -> None:
    """Take recalled messages out of the buffer."""
    async with engine.queues.turn(f"log buffer {happening.origin.chat.table}"):
        if buffer := buffers_of(engine).get(happening.origin.chat.table):
            buffer.drop(lambda event: event.id in happening.details["ids"])


@on("forgotten")
async def drop_forgotten(engine: Engine, happening: Happening) -> None:
    """Take a forgotten user's lines out of every buffer."""
    for table, buffer in list(buffers_of(engine).items()):
        async with engine.queues.turn(f"log buffer {table}"):
            buffer.drop(lambda event: event.origin.speaker.user == happening.origin.speaker.user)


@on("restored")
async def retry_after_restore(engine: Engine, happening: Happening) -> None:
    """Start the retries again, which the restore has cancelled."""
    for table in buffers_of(engine):
        engine.in_background(_keep_trying(engine, table))


async def _keep_trying(engine: Engine, table: str) -> None:
    """Retry a table's buffer until it is written, since a quiet table has no next line to do that."""
    while table in buffers_of(engine):
        await asyncio.sleep(RETRY_SECONDS)
        await catch_up(engine, table)


async def catch_up(engine: Engine, table: str) -> None:
    """Write a table's buffered lines, if the store now takes them."""
    async with engine.queues.turn(f"log buffer {table}"):
        buffer = buffers_of(engine).get(table)
        while buffer and buffer.lines:
            write = partial(_write_late, engine, buffer.lines[:_MAX_LINES_IN_COMMIT], buffer.may_be_stored)
            try:
                await with_logs(engine, table, write)
            except StoreError as error:
                buffer.may_be_stored |= isinstance(error, Uncertain)
                return
            del buffer.lines[:_MAX_LINES_IN_COMMIT]
            buffer.may_be_stored = False
        buffers_of(engine).pop(table, None)


def _write_late(engine: Engine, pending: list[Pending], may_be_stored: bool, storage: LogStorage) -> None:
    """Write buffered lines to the log that was recording when each was said.

    A store that is down may not even say who is heard, or whether a log is on, so that is asked now.
    """
    for line in pending:
        if not ((log := storage.recording_at(line.at)) and _is_admitted(engine, storage.transaction, line)):
            continue
        if may_be_stored and line.event.id:
            latest = storage.search(log.stream, lambda items: [*islice(items, _MAX_LINES_IN_COMMIT)])
            if any((item["at"], item["id"]) == (line.at, line.event.id) for item in latest):
                continue
        _append(engine, storage, log, [line])


def _is_admitted(engine: Engine, transaction: Transaction, line: Pending) -> bool:
    try:
        for check in () if line.lost else gates:
            check(engine, transaction, Knock(line.event.origin))
    except Refusal:
        return False
    return True


def _append(engine: Engine, storage: LogStorage, log: Log, pending: list[Pending]) -> None:
    number = log.written
    for event, at, lost in pending:
        table, user = engine.view(storage.transaction, event.origin), event.origin.speaker.user
        kind, name, text = entry_for(event, table)
        if lost:
            kind, user = "reply", ""
            name, text = worded(say("log.bot"), table.lang), worded(say("log.gap", count=lost), table.lang)
        if text:
            number += 1
            line = Line(number, at, kind, user, name, text, event.id)
            storage.append(log.stream, line._asdict())
    if number > log.written:
        storage.save(log, written=number, latest=max(log.latest, pending[-1].at))
