"""Tabard, noting in the file `holds` the CPU seconds of each callback that holds its event loop for 1 ms."""

import asyncio
import time

from tabard.app.cli import main

_run = asyncio.Handle._run


def run_timed(handle):
    start = time.thread_time()
    _run(handle)
    if (held := time.thread_time() - start) > 0.001:
        with open("holds", "a") as file:
            print(held, file=file)


asyncio.Handle._run = run_timed
raise SystemExit(main(["serve"]))
