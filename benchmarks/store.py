"""The cost of a write with 100 and with 10,000 partitions stored, beside SQLite (WAL, full sync).

A write changes one of 100 values on a user's sheet and a table's pot, and adds to the table's ledger.
Checkpoints are counted. The subjects take turns for several rounds, so that all meet the same noise.
"""

import argparse
import asyncio
import json
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks import machine
from tabard.store import Address, FolderStore, PartitionId, open_store
from tests.support.onebot import OneBotClient
from tests.support.postgres import Cluster
from tests.support.process import BotProcess

FEW, MANY, ACTIVE = 100, 10_000, 50
SHEET = {f"skill{number}": 50 for number in range(100)}
ENTRY = {"user": "qq:1", "changes": [{"path": ["skill0"], "old": 50, "new": 49}]}


class Tabard:
    def __init__(self, folder, url=None):
        self.store = open_store(folder, url)

    async def write(self, pair):
        user, table = PartitionId("users", f"qq:{pair}"), PartitionId("tables", f"qq:{pair}")

        def work(view):
            sheet, pot = (
                view.get(Address(user, "c", "k")) or SHEET,
                view.get(Address(table, "c", "k")) or {"n": 0},
            )
            view.put(Address(user, "c", "k"), {**sheet, "skill0": sheet["skill0"] - 1})
            view.put(Address(table, "c", "k"), {"n": pot["n"] + 1})
            view.append(table, "payments", ENTRY)

        await self.store.transact(work)

    async def settle(self):
        if isinstance(self.store, FolderStore):
            await self.store.checkpoint()


class Sqlite:
    """In the event loop's own thread, which spares it the hand-over that a bot would need."""

    def __init__(self, path):
        self.db = sqlite3.connect(path)
        self.db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE documents (owner TEXT PRIMARY KEY, body TEXT);
            CREATE TABLE items (owner TEXT, item TEXT); CREATE INDEX by_owner ON items (owner);
        """)

    def get(self, owner):
        row = self.db.execute("SELECT body FROM documents WHERE owner = ?", (owner,)).fetchone()
        return row and json.loads(row[0])

    async def write(self, pair):
        user, table = f"user {pair}", f"table {pair}"
        put = "INSERT INTO documents VALUES (?, ?) ON CONFLICT (owner) DO UPDATE SET body = excluded.body"
        with self.db:
            sheet, pot = self.get(user) or SHEET, self.get(table) or {"n": 0}
            self.db.execute(put, (user, json.dumps({**sheet, "skill0": sheet["skill0"] - 1})))
            self.db.execute(put, (table, json.dumps({"n": pot["n"] + 1})))
            self.db.execute("INSERT INTO items VALUES (?, ?)", (table, json.dumps(ENTRY)))

    async def settle(self):
        self.db.execute("PRAGMA wal_checkpoint")


async def measure(subject, pairs, at_once):
    """Milliseconds of CPU for one write, and writes a second."""

    async def lane(own):
        for pair in own:
            await subject.write(pair)

    cpu, start = time.process_time(), time.perf_counter()
    await asyncio.gather(*(lane(pairs[first::at_once]) for first in range(at_once)))
    await subject.settle()
    return 1000 * (time.process_time() - cpu) / len(pairs), len(pairs) / (time.perf_counter() - start)


async def start_up(folder):
    """Seconds of the real bot's CPU until it has answered a first write."""
    bot, client = BotProcess(folder.parent, TABARD_DATA=str(folder), TABARD_BACKUPS="0"), OneBotClient()
    try:
        await client.connect((await bot.start()).port)
        assert "→" in await client.say("/kv add hp 1", group=1)
        return sum(psutil.Process(bot.process.pid).cpu_times()[:2])
    finally:
        await client.close()
        await bot.stop()


async def main(folder, url, rounds, writes):
    few, many, sqlite = Tabard(folder / "few"), Tabard(folder / "many"), Sqlite(folder / "sqlite")
    for subject, partitions in ((few, FEW), (many, MANY), (sqlite, MANY)):
        await measure(subject, range(partitions // 2), 25)
    pairs = ACTIVE // 2
    hot, cold = [*range(pairs)] * (writes // pairs), cycle(range(pairs, MANY // 2))
    subjects = {f"{FEW} stored": few, f"{MANY:,} stored": many, "SQLite": sqlite}
    if url:
        subjects["PostgreSQL"] = Tabard(folder, url)
    results = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        untouched = list(islice(cold, 500))
        for name, subject in subjects.items():
            await measure(subject, range(pairs), pairs)
            results[f"{pairs} at once"][name].append(await measure(subject, hot, pairs))
            results["one at a time"][name].append(await measure(subject, hot, 1))
            if subject in (many, sqlite):
                results["cold"][name].append(await measure(subject, untouched, pairs))
    for subject in subjects.values():
        await subject.store.close() if isinstance(subject, Tabard) else subject.db.close()

    print(f"{machine()}\nMedians of {rounds} rounds of {len(hot)} writes, or 500 cold ones\n")
    print(f"{'':32}{'CPU ms':>8}{'/ SQLite':>10}{'a second':>10}{'/ SQLite':>10}")
    for workload, samples in results.items():
        medians = {name: [*map(statistics.median, zip(*each, strict=True))] for name, each in samples.items()}
        for name, (cpu, rate) in medians.items():
            base_cpu, base_rate = medians["SQLite"]
            print(
                f"{workload:16}{name:16}{cpu:8.3f}{cpu / base_cpu:10.2f}{rate:10.0f}{rate / base_rate:10.2f}"
            )
    starts = [[await start_up(each.store.folder) for each in (few, many)] for _ in range(rounds)]
    small, large = map(statistics.median, zip(*starts, strict=True))
    print(f"\nStart-up takes {small:.2f} s of CPU, then {large:.2f} s: a ratio of {large / small:.2f}.")


def run_on_new_store(benchmark, parser):
    """Give it a temporary folder, a new database's URL or None, and the parser's other options."""
    parser.add_argument("--postgres", action="store_true", help="start a server, and measure that store")
    options = vars(parser.parse_args())
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Cluster()).new_url() if options.pop("postgres") else None
        asyncio.run(benchmark(scratch, url, **options))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--writes", type=int, default=2000)
    run_on_new_store(main, parser)
