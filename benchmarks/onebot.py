"""Server CPU and memory over a OneBot WebSocket, beside a stock NoneBot echo bot.

Both are real processes. Fifty groups each send a command and wait for its reply, all at once.
The workloads take turns for several rounds, so that both bots meet the same noise.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import machine
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess

GROUPS = range(1, 51)
SHEET = ".st hp12 " + "".join(f"技能{chr(0x4E00 + number)}{number % 90 + 1}" for number in range(99))


class Workload(NamedTuple):
    name: str
    line: str
    expected: str
    """A part of the right reply, so that refusals are never what is timed."""
    target: float | None = None


ECHO = Workload("stock echo", "/echo hello", "hello")
WORKLOADS = [
    Workload("roll", ".r 3d6+2", "3d6+2 = ", 1.0),
    Workload("stored write", "/kv add hp 1", "→", 1.6),
]
MEMORY_TARGET = 1.4


class Subject(NamedTuple):
    process: psutil.Process
    client: OneBotClient

    async def measure(self, workload, each):
        """Milliseconds of server CPU for one command, and commands a second."""

        async def play(group):
            for _ in range(each):
                reply = await self.client.say(workload.line, user=group, group=group)
                assert workload.expected in reply, reply

        cpu, start = sum(self.process.cpu_times()[:2]), time.perf_counter()
        await asyncio.gather(*map(play, GROUPS))
        count, seconds = each * len(GROUPS), time.perf_counter() - start
        self.client.calls.clear()
        return 1000 * (sum(self.process.cpu_times()[:2]) - cpu) / count, count / seconds


async def start(stack, **options):
    bot = BotProcess(Path(stack.enter_context(tempfile.TemporaryDirectory())), **options)
    stack.callback(bot.kill)
    await bot.start()
    client = OneBotClient()
    stack.push_async_callback(client.close)
    return Subject(psutil.Process(bot.process.pid), await client.connect(bot.port))


async def main(rounds, each):
    async with AsyncExitStack() as stack:
        echo = await start(stack, script=Path(__file__).with_name("echo_bot.py").resolve())
        tabard = await start(stack)
        await tabard.measure(Workload("sheets", SHEET, "100"), 1)
        plan = [(echo, ECHO), *((tabard, workload) for workload in WORKLOADS)]
        results = {workload: [] for _, workload in plan}
        for subject, workload in plan:
            await subject.measure(workload, 5)  # Warming up.
        for _ in range(rounds):
            for subject, workload in plan:
                results[workload].append(await subject.measure(workload, each))
        memory = [subject.process.memory_info().rss / 2**20 for subject in (echo, tabard)]

    print(machine())
    print(f"Medians of {rounds} rounds of {each * len(GROUPS)} commands\n")
    print(f"{'':14}{'CPU ms':>8}{'ratio':>8}{'target':>8}{'a second':>10}")
    base = statistics.median(cpu for cpu, _ in results[ECHO])
    for workload, samples in results.items():
        cpu, rate = (statistics.median(column) for column in zip(*samples, strict=True))
        print(f"{workload.name:14}{cpu:8.2f}{cpu / base:8.2f}{workload.target or '':>8}{rate:10.0f}")
    print(f"\nResident memory: {memory[1]:.0f} MB against {memory[0]:.0f} MB, ", end="")
    print(f"ratio {memory[1] / memory[0]:.2f}, target {MEMORY_TARGET}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--each", type=int, default=40, help="commands from each group in a round")
    asyncio.run(main(**vars(parser.parse_args())))
