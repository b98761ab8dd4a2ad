"""Server CPU and memory over a OneBot WebSocket, beside a stock NoneBot echo bot.

Both are real processes. Fifty groups each send a command and wait for its reply, all at once.
The workloads take turns for several rounds, so that both bots meet the same noise.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import machine
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess

GROUPS = range(1, 51)
SKILLS = [f"技能{chr(0x4E00 + number)}" for number in range(148)]


def paste(values, turn):
    """A sheet whose every number differs from the last turn's, so that all of them are written."""
    return ".st " + "".join(f"{key}{turn % 50 + 20}" for key in ["hp", "侦查", *SKILLS][:values])


class Workload(NamedTuple):
    name: str
    line: str | Callable[[int], str]
    """What is typed, or a function of the turn's number that gives it."""
    expected: str
    """A part of the right reply, so that refusals are never what is timed."""
    target: float | None = None
    share: float = 1
    """How much of a round's commands to send, for a workload that is much slower than the rest."""
    setup: tuple["Workload", ...] = ()
    """What each group types once beforehand."""


ECHO = Workload("stock echo", "/echo hello", "hello")
FIGHT = (
    Workload("seat", ".keeper claim", "主持人"),
    Workload("monsters", ".ri+2 49#地精 hp7 ac15", "地精1"),
    Workload("player", ".ri 12", "先攻"),
)
WORKLOADS = [
    Workload("roll", ".r 3d6+2", "3d6+2 = ", 1.0),
    Workload("stored write", "/kv add hp 1", "→", 1.6),
    Workload("CoC check", ".ra 侦查", "侦查：", 1.2),
    Workload("150-value paste", partial(paste, 150), "150", 3.0, share=0.25),
    Workload("next, 50 fight", ".init next", "轮到", 2.0, setup=FIGHT),
]
MEMORY_TARGET = 1.4


class Subject(NamedTuple):
    process: psutil.Process
    client: OneBotClient

    async def measure(self, workload, each):
        """Milliseconds of server CPU for one command, and commands a second."""
        each = max(1, round(each * workload.share))

        async def play(group):
            for turn in range(each):
                line = workload.line if isinstance(workload.line, str) else workload.line(turn)
                reply = await self.client.say(line, user=group, group=group)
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
        await tabard.measure(Workload("sheets", paste(150, 0), "150"), 1)
        plan = [(echo, ECHO), *((tabard, workload) for workload in WORKLOADS)]
        results = {workload: [] for _, workload in plan}
        memory = {}
        for subject, workload in plan:
            for step in workload.setup:
                await subject.measure(step, 1)
            await subject.measure(workload, each)  # Warming up, which is also when memory grows.
            memory[workload] = subject.process.memory_info().rss / 2**20
        for _ in range(rounds):
            for subject, workload in plan:
                results[workload].append(await subject.measure(workload, each))
        at_the_end = tabard.process.memory_info().rss / 2**20

    print(machine())
    print(f"Medians of {rounds} rounds of {each * len(GROUPS)} commands\n")
    print(f"{'':16}{'CPU ms':>8}{'ratio':>8}{'target':>8}{'a second':>10}{'MB':>6}{'ratio':>7}")
    base = statistics.median(cpu for cpu, _ in results[ECHO])
    for workload, samples in results.items():
        cpu, rate = (statistics.median(column) for column in zip(*samples, strict=True))
        speed = f"{cpu:8.2f}{cpu / base:8.2f}{workload.target or '':>8}{rate:10.0f}"
        print(f"{workload.name:16}{speed}{memory[workload]:6.0f}{memory[workload] / memory[ECHO]:7.2f}")
    print(f"\nMB is resident memory after a workload's first round, for a target of {MEMORY_TARGET}.")
    print(f"After all rounds it is {at_the_end:.0f} MB, a ratio of {at_the_end / memory[ECHO]:.2f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--each", type=int, default=40, help="commands from each group in a round")
    asyncio.run(main(**vars(parser.parse_args())))
