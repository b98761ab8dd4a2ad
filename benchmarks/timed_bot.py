"""Tabard with a timer due every millisecond, which notes long gaps between its ticks in the file `holds`.

A line has the loop thread's CPU seconds outside full garbage collections, and then those inside them.
"""

import asyncio
import gc
import threading
import time
from pathlib import Path

from tabard.app.cli import main

_run = asyncio.Runner.run
_collecting = []
"""The starts, negated, and the ends of the full collections since the last tick."""


def note_collection(phase, details):
    if details["generation"] == 2 and threading.current_thread() is threading.main_thread():
        _collecting.append(time.thread_time() * (-1 if phase == "start" else 1))


def tick(loop, last):
    if (held := time.thread_time() - last) > 0.002:
        with Path("holds").open("a") as file:
            print(held - sum(_collecting), sum(_collecting), file=file)
    _collecting.clear()
    loop.call_later(0.001, tick, loop, time.thread_time())


def run_with_timer(runner, work):
    tick(runner.get_loop(), time.thread_time())
    return _run(runner, work)


Path("holds").touch()
gc.callbacks.append(note_collection)
asyncio.Runner.run = run_with_timer
raise SystemExit(main(["serve"]))
