"""What counts as a finding: an exception, a logged fault, a stall or a leap in memory."""

import logging
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fuzz import ROOT

try:
    import resource
except ImportError:  # Windows has neither cap, so there only faults are found.
    resource = None

MOST_MEMORY = 1_500_000_000
LARGEST_LEAP = 200_000_000
LONGEST_JOB = 15
"""Seconds of CPU for work in threads, such as odds, which holds up no other table."""


class Stalled(KeyboardInterrupt):
    """Of a kind that neither the engine nor asyncio swallows."""


def cap_memory() -> None:
    if resource and sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


class Watch(logging.Handler):
    def __init__(self, stall: float) -> None:
        super().__init__(logging.ERROR)
        self.inputs = 0
        self.findings: set[tuple[str, str]] = set()
        """One for each kind of error and place in the code."""
        self._stall = stall
        self._again = ""
        self._input: object = None

    @contextmanager
    def case(self, again: str) -> Iterator[None]:
        self._again = again
        logging.getLogger().addHandler(self)
        try:
            yield
        except (Exception, Stalled) as error:
            self._note(error)
        finally:
            logging.getLogger().removeHandler(self)

    @contextmanager
    def feeding(self, given: object) -> Iterator[None]:
        """Times one input by the CPU that it takes, which a busy machine does not change."""
        self.inputs += 1
        self._input, before = given, _peak_memory()
        on_loop, in_all = time.thread_time(), time.process_time()

        def interrupt(*_: object) -> None:
            if time.thread_time() - on_loop > self._stall or time.process_time() - in_all > LONGEST_JOB:
                raise Stalled("no answer in time")

        if resource:
            signal.signal(signal.SIGPROF, interrupt)
            signal.setitimer(signal.ITIMER_PROF, 0.05, 0.05)
        try:
            yield
        finally:
            if resource:
                signal.setitimer(signal.ITIMER_PROF, 0)
        if (leap := _peak_memory() - before) > LARGEST_LEAP:
            raise MemoryError(f"{leap // 10**6} MB more than any input before")

    def emit(self, record: logging.LogRecord) -> None:
        """The engine answers “a fault of its own” and logs the cause."""
        error = record.exc_info and record.exc_info[1]
        if not isinstance(error, Stalled):
            self._note(error or RuntimeError(record.getMessage()))

    def _note(self, error: BaseException) -> None:
        frames = [
            f"{Path(frame.filename).relative_to(ROOT)}:{frame.lineno} {frame.name}"
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).is_relative_to(ROOT) and frame.name != "interrupt"
        ]
        if (kind := (type(error).__name__, "".join(frames[-1:]))) not in self.findings:
            self.findings.add(kind)
            shown = ascii(self._input) if not sys.stdout.isatty() else repr(self._input)
            print(f"{kind[0]}: {ascii(str(error))[:200]}", *frames[-4:], sep="\n    ")
            print(f"  input: {shown[:300]} ({len(shown):,} long)\n  again: {self._again}", flush=True)


def _peak_memory() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit if resource else 0
