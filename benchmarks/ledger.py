"""Commands at a table with 100,000 ledger entries, beside a table with only the first 100 of them."""

import argparse
import asyncio
import secrets
import statistics
import time
from itertools import cycle, islice

from benchmarks import machine
from benchmarks.store import run_on_new_store
from tabard.app.plugins import import_features
from tabard.store import PartitionId, open_store
from tests.support.transcript import new_terminal

# Who types it, what, and whether it should succeed.
COMMANDS = [
    ("A", "/kv add gold 1", True),
    ("A", "/undo", True),
    ("B", "/kv add gold 1", True),
    ("B", "/undo", True),
    ("Newcomer", "/undo", False),
    ("A", "/history", True),
    ("A", "/history heirloom", True),
    ("A", "/history absent", True),
]


async def send(terminal, table, speaker, line, is_ok=True):
    """Milliseconds of CPU, in all of this process's threads."""
    terminal.steer(f":at {table}")
    terminal.steer(f":as {speaker}")
    start = time.process_time()
    reply = await terminal.send(line)
    assert reply.ok == is_ok, reply
    return 1000 * (time.process_time() - start)


async def fill(terminal, table, entries):
    """Five players change twenty keys each. Copies of those entries make up the number."""
    store, partition = terminal.engine.store, PartitionId("tables", f"terminal:{table}")
    await send(terminal, table, "B", "/kv set heirloom 1")
    for number in range(99):
        await send(terminal, table, "ABCDE"[number % 5], f"/kv add key{number // 5} 1")
    played = (await store.scan(partition, "ledger", list))[1:]
    copies = ({**entry, "id": secrets.token_hex(6)} for entry in islice(cycle(played), entries - 100))
    while some := list(islice(copies, 2000)):
        await store.transact(lambda view: [view.append(partition, "ledger", entry) for entry in some])


async def main(folder, url, entries, rounds):
    import_features()
    terminal = new_terminal(open_store(folder, url), TABARD_RATE_LIMIT="0")
    await fill(terminal, "new", 100)
    await fill(terminal, "old", entries)
    await asyncio.sleep(2)  # A database's index is written within a second.
    await terminal.engine.store.close()

    terminal, tables = new_terminal(open_store(folder, url), TABARD_RATE_LIMIT="0"), ("new", "old")
    await send(terminal, "elsewhere", "F", "/history absent")
    times = {
        ("A", "/history absent, cold"): [[await send(terminal, t, "A", "/history absent") for t in tables]]
    }
    for _ in range(rounds):
        for command in COMMANDS:
            times.setdefault(command[:2], []).append([await send(terminal, t, *command) for t in tables])
    await terminal.engine.store.close()

    print(f"{machine()}\nCPU ms, as medians of {rounds} rounds. A is the keeper.\n")
    print(f"{'':34}{100:8}{entries:10,}{'ratio':>8}")
    for (speaker, line), samples in times.items():
        new, old = map(statistics.median, zip(*samples, strict=True))
        print(f"{speaker:10}{line:24}{new:8.2f}{old:10.2f}{old / new:8.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=30)
    run_on_new_store(main, parser)
