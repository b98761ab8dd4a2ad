"""The process's standard streams, and the log that goes to one of them."""

import io
import logging
import queue
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler, QueueListener
from typing import TextIO

from tabard.app.plugins import FEATURES, PLATFORMS


def set_up() -> None:
    """Make pipes and files get UTF-8 and bare line feeds on every system, and start the log."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A file's name may be in no encoding at all.
            if not is_terminal(stream):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", handlers=[_Stderr()])
    for name in ("tabard", *FEATURES, *PLATFORMS):
        logging.getLogger(name).setLevel(logging.INFO)


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a stream is a terminal. On Windows `isatty` is true of `NUL` as well."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return True


@contextmanager
def logging_from_a_thread() -> Iterator[None]:
    """Keep a terminal from stalling whoever logs. Windows' console blocks writers while text is selected."""
    if not is_terminal(sys.stderr):  # A file gets each line at once, so that a crash loses none.
        yield
        return
    records: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
    handlers, logging.root.handlers = logging.root.handlers, [QueueHandler(records)]
    writer = QueueListener(records, *handlers)
    writer.start()
    try:
        yield
    finally:
        logging.root.handlers = handlers
        writer.stop()


class _Stderr(logging.Handler):
    """A log handler that looks `sys.stderr` up each time, since the prompt replaces that stream."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # The log may be on the very disk that is full.
            print(self.format(record), file=sys.stderr, flush=True)
