"""Tabard with a timer due every millisecond. The CPU seconds of each long gap go to the file `holds`."""

import asyncio
import time
from pathlib import Path

from tabard.app.cli import main

_run = asyncio.Runner.run


def tick(loop, last):
    if (held := time.thread_time() - last) > 0.002:
        with Path("holds").open("a") as file:
            print(held, file=file)
    loop.call_later(0.001, tick, loop, time.thread_time())


def run_with_timer(runner, work):
    tick(runner.get_loop(), time.thread_time())
    return _run(runner, work)


asyncio.Runner.run = run_with_timer
raise SystemExit(main(["serve"]))
