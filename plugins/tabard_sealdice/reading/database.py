"""A copy of one of SealDice's databases, of which any row or page may be damaged."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tabard_sealdice.reading.ids import OtherPlatform
from tabard_sealdice.report import Report

MAX_ROW_BYTES = 10_000_000
_MAX_DAMAGED_ROWS = 100_000
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class Database:
    """Reads rows, and names in the report those that it can't. Only one thread may use it at a time."""

    def __init__(self, path: Path, report: Report) -> None:
        self._name, self._report = path.name, report
        self._connection = sqlite3.connect(path, check_same_thread=False)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
        self.tables: set[str] = set()
        try:
            self._connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF")
            self.tables = {
                name for (name,) in self._all("SELECT name FROM sqlite_master WHERE type = 'table'")
            }
        except sqlite3.DatabaseError:
            report.leave_out("broken_file", self._name)

    def close(self) -> None:
        self._connection.close()

    def index_logs(self) -> None:
        """Make sure that a log's rows can be found without reading every other's."""
        with suppress(sqlite3.DatabaseError):
            indexed = "pragma_index_list('log_items') AS list, pragma_index_info(list.name) AS info"
            if not self._all(f"SELECT 1 FROM {indexed} WHERE info.seqno = 0 AND info.name = 'log_id'"):
                self._connection.execute("CREATE INDEX tabard_log_id ON log_items (log_id)")

    def extent(self, table: str, where: str = "1") -> tuple[int, int]:
        """Return how many rows there are and the last one's id, or twice 0 if that can't be read."""
        with suppress(sqlite3.DatabaseError):
            [(count, last)] = self._all(f"SELECT count(*), max(rowid) FROM {table} WHERE {where}")
            return count, last or 0
        return 0, 0

    def rows(self, table: str, columns: str, where: str = "1") -> Iterator[tuple[Any, ...]]:
        """Yield each row's id and columns, in order. A column that an older version lacks is None."""
        if table not in self.tables:
            return
        present = {name for (name,) in self._all("SELECT name FROM pragma_table_info(?)", table)}
        chosen = "".join(f", {name if name in present else 'NULL'}" for name in columns.split())
        # With `>`, SQLite would first look up the last row, whose page may be the damaged one.
        after = f"FROM {table} WHERE {where} AND rowid >= ? + 1 ORDER BY rowid"
        last, is_stepping, damaged = -1, False, 0
        while damaged < _MAX_DAMAGED_ROWS:
            start = last
            try:
                # The cursor reads a row ahead, so the last sound one is reached only by a query for it alone.
                for row in self._connection.execute(
                    f"SELECT rowid{chosen} {after} LIMIT {1 if is_stepping else -1}", (last,)
                ):
                    last = row[0]
                    yield row
                if not is_stepping or last == start:
                    return
                is_stepping, damaged = False, 0
            except sqlite3.DatabaseError:
                if is_stepping:
                    last = self._next_id(after, last)
                    if not damaged:
                        self._report.leave_out("broken_row", f"{self._name} {table} #{last}")
                    damaged += 1
                is_stepping = True

    @contextmanager
    def reading(self, table: str, id: object) -> Iterator[None]:
        """Report a row that a `with` block finds broken or another platform's, and go on after the block."""
        try:
            yield
        except OtherPlatform as platform:
            self._report.other_platforms[str(platform)] += 1
        except _WRONG_SHAPE:
            self._report.leave_out("broken_row", f"{self._name} {table} {id}")

    def _next_id(self, after: str, last: int) -> int:
        with suppress(sqlite3.DatabaseError, IndexError):
            return max(last + 1, int(self._all(f"SELECT rowid {after} LIMIT 1", last)[0][0]))
        return last + 1

    def _all(self, query: str, *values: object) -> list[Any]:
        return self._connection.execute(query, values).fetchall()


def text_of(column: object) -> str:
    """Return a column as text, whichever type SQLite has kept it as."""
    if isinstance(column, bytes):
        return column.decode(errors="replace")
    return "" if column is None else str(column)


def time_of(column: object) -> int:
    """Return a column as a time that every system can show, or else as the start of 1970's second day."""
    day = 86_400  # Windows can't show a local time that is before 1970 in UTC.
    return int(column) if isinstance(column, int | float) and day < column < 2**33 else day
