"""A table's logs. They belong to no campaign and no ledger, so no undo or restore touches them."""

from bisect import insort
from collections.abc import Callable, Iterator
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, Field

from tabard.actions import Context, Refusal, Suggest
from tabard.engine import Services
from tabard.game import Document, Owner, UserId
from tabard.store import JsonObject, PartitionId, Transaction
from tabard.text import fold, nearest, one_line

T = TypeVar("T")

MAX_LOGS = 500
MAX_LINES = 1_000_000
MAX_NAME_CHARS = 64

Kind = Literal["talk", "ooc", "command", "reply", "narration"]
OUT_OF_CHARACTER = ("ooc", "command")
ANSWERS = ("reply", "narration")


class Line(NamedTuple):
    """One line of a log, as its stream holds it."""

    number: int
    at: float
    kind: Kind
    user: UserId
    """Who said it, or whom the bot was answering."""
    name: str
    text: str
    id: str
    """The id of the message or the reply."""


class Log(Document):
    """A log's name and counts. Its key is its id, and its lines are in streams.

    It has no `forget` method, since only the general search knows the names that it may be called by.
    """

    OWNER, COLLECTION = "table", "logs"

    id: str
    name: str
    by: UserId
    started: float
    latest: float
    """When it was last written to or switched on."""
    written: int = 0
    """How many lines were written. Recalled ones count too, so that every line has a number of its own."""
    recalled: int = 0
    """How many lines were recalled, or erased because their author was forgotten."""
    order: int = 0
    """A number that is highest for the log that was switched on last, whatever the clock said."""

    @property
    def length(self) -> int:
        """How many lines a reader sees."""
        return self.written - self.recalled

    @property
    def stream(self) -> str:
        """The stream of its lines."""
        return f"log-{self.id}"

    @property
    def checks(self) -> str:
        """The stream of the checks that were rolled while it was recording."""
        return f"checks-{self.id}"

    @property
    def edits(self) -> str:
        """The stream of lines' new versions, which wait there until the log is rewritten."""
        return f"edits-{self.id}"

    @property
    def sent(self) -> str:
        """The stream that says which of the platform's messages carried each reply."""
        return f"sent-{self.id}"


class Changes(NamedTuple):
    """What has happened to a log's lines since they were written, by their numbers."""

    recalls: frozenset[int]
    edits: dict[int, JsonObject]

    def applied_to(self, line: JsonObject) -> JsonObject | None:
        """Return a stored line as it now reads, or None if it was recalled."""
        return None if line["number"] in self.recalls else self.edits.get(line["number"], line)


class CurrentLog(Document):
    """Which of a table's logs is open, and whether it is recording or paused."""

    OWNER, COLLECTION, KEY = "table", "open_log", "log"

    id: str
    is_on: bool


class RecordingPeriod(Document):
    """The last period in which a log was recording, so that lines which are written late go to that log."""

    OWNER, COLLECTION, KEY = "table", "open_log", "stretch"

    id: str
    since: float
    until: float | None = None


class RecalledLines(Document):
    """The numbers of a log's recalled lines, which its stream may still hold. Its key is the log's id."""

    OWNER, COLLECTION = "table", "log_recalls"

    lines: list[int] = []


class LogStorage:
    """One table's logs, within a transaction.

    Args:
        since: For a reader who plays through a bridge, when that was made. A log that was started before
            then holds talk that was never meant for them.
    """

    def __init__(self, transaction: Transaction, table: str, since: float = 0) -> None:
        self.transaction = transaction
        self.partition = PartitionId("tables", table)
        self._owner = Owner(transaction, table)
        self._since = since

    @classmethod
    def of(cls, ctx: Context) -> "LogStorage":
        """Return the logs of a call's table, for its speaker."""
        bridge = ctx.table.members.bridge_of(ctx.table.origin.player)
        return cls(ctx.table.transaction, ctx.table.partition.owner, bridge.since if bridge else 0)

    @property
    def open(self) -> Log | None:
        """The log that is recording or paused."""
        current = CurrentLog.find(self._owner)
        return self.get(current.id) if current else None

    @property
    def recording(self) -> Log | None:
        """The log that is recording, unless it is full."""
        current = CurrentLog.find(self._owner)
        return self._unless_full(current.id) if current and current.is_on else None

    def recording_at(self, at: float) -> Log | None:
        """Return the log that was recording then, as far back as the last time that one was switched on."""
        if not (period := RecordingPeriod.find(self._owner)):
            return self.recording
        is_within = period.since <= at and (period.until is None or at <= period.until)
        return self._unless_full(period.id) if is_within else None

    def get(self, id: str) -> Log | None:
        """Return the log with an id, or None."""
        return Log.find(self._owner, id)

    def all(self) -> list[Log]:
        """Return every log, the one that was used last first."""
        return sorted(Log.all(self._owner).values(), key=lambda log: (log.order, log.latest))[::-1]

    def named(self, name: str) -> Log | None:
        """Return the log with a name, in any case, or None."""
        return next((log for log in self.all() if fold(log.name) == fold(name)), None)

    def readable(self) -> list[Log]:
        """Return those of `all` the logs that the reader may open."""
        return [log for log in self.all() if log.started >= self._since]

    def find(self, name: str) -> Log:
        """Return the log with a name, or refuse. No name means the open log, or else the one used last."""
        if not (logs := self.all()):
            raise Refusal("log.none")
        readable = self.readable()
        if log := self.named(name) if name else self.open or logs[0]:
            if log not in readable:
                raise Refusal("log.before_bridge")
            return log
        if likely := nearest(name, [log.name for log in readable]):
            raise Refusal("log.near", name=name, likely=likely)
        raise Refusal("log.unknown", name=name)

    def save(self, log: Log, **changed: float) -> None:
        """Store a log, with new values for the given fields."""
        log.model_copy(update=changed).save(self._owner, log.id)

    def set_open(self, log: Log | None, now: float, is_on: bool = True) -> None:
        """Make a log the open one, recording or paused. With None, end the one that is open."""
        if log and is_on:
            RecordingPeriod(id=log.id, since=now).save(self._owner)
        elif stopped := self.recording:
            period = RecordingPeriod.find(self._owner) or RecordingPeriod(
                id=stopped.id, since=stopped.started
            )
            period.until = now
            period.save(self._owner)
        if log:
            CurrentLog(id=log.id, is_on=is_on).save(self._owner)
        else:
            CurrentLog.delete(self._owner)

    def search(self, stream: str, pick: Callable[[Iterator[JsonObject]], T]) -> T:
        """Return what `pick` makes of the items of one of a log's streams, newest first."""
        return self.transaction.search(self.partition, stream, pick)

    def append(self, stream: str, item: JsonObject) -> None:
        """Add an item to one of a log's streams."""
        self.transaction.append(self.partition, stream, item)

    def recalls(self, log: Log) -> frozenset[int]:
        """Return the numbers of a log's recalled lines."""
        return frozenset(RecalledLines.load(self._owner, log.id).lines)

    def changes(self, log: Log) -> Changes:
        """Return the recalls and edits that a log's stream may not show yet."""
        edits = self.search(log.edits, list)
        return Changes(self.recalls(log), {line["number"]: line for line in reversed(edits)})

    def recall(self, log: Log, number: int) -> None:
        """Mark one line of a log as recalled."""
        with RecalledLines.edit(self._owner, log.id) as recalled:
            if number not in recalled.lines:
                insort(recalled.lines, number)
                self.save(log, recalled=log.recalled + 1)

    def delete(self, log: Log) -> None:
        """Delete a log and its streams, with any lines of them that a repair has set aside."""
        Log.delete(self._owner, log.id)
        RecalledLines.delete(self._owner, log.id)
        streams = (log.stream, log.checks, log.edits, log.sent)
        set_aside = [name for name in self.transaction.streams(self.partition) if name.endswith(streams)]
        for stream in {*streams, *set_aside}:
            self.transaction.clear(self.partition, stream)

    def _unless_full(self, id: str) -> Log | None:
        return log if (log := self.get(id)) and log.written < MAX_LINES else None


async def with_logs(engine: Services, table: str, work: Callable[[LogStorage], T]) -> T:
    """Run some work on a table's logs in a transaction of its own, and return its result."""
    return await engine.store.transact(lambda transaction: work(LogStorage(transaction, table)))


NewName = Annotated[
    str, Field(max_length=MAX_NAME_CHARS), AfterValidator(lambda name: one_line(name, MAX_NAME_CHARS))
]
Name = Annotated[NewName, Suggest(lambda ctx, given: [log.name for log in LogStorage.of(ctx).readable()])]
