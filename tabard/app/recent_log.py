"""Keeps the latest lines of the process's log in memory, for the console."""

import logging
from collections import deque
from typing import NamedTuple

from tabard.text import clip

MAX_LINES = 300
_MAX_LINE_CHARS = 4_000


class Line(NamedTuple):
    """One entry of the log, with any traceback."""

    at: float
    level: str
    source: str
    text: str


class RecentLog(logging.Handler):
    """A handler that keeps the latest lines, but for those logged with `extra={"is_secret": True}`."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: deque[Line] = deque(maxlen=MAX_LINES)

    def lines(self) -> list[Line]:
        """Return the lines, oldest first."""
        return list(self._lines.copy())  # Other threads log too.

    def emit(self, record: logging.LogRecord) -> None:
        """Keep a record's text. A file's name in it may be in no encoding at all."""
        if not getattr(record, "is_secret", False):
            text = clip(self.format(record), _MAX_LINE_CHARS).encode(errors="replace").decode()
            self._lines.append(Line(record.created, record.levelname.lower(), record.name, text))
        # Python prints a warning by itself only if no handler took it, and a host project may have none.
        if logging.lastResort and not logging.root.handlers and record.levelno >= logging.lastResort.level:
            logging.lastResort.handle(record)


recent_log = RecentLog()
