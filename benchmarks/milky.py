"""Server CPU, throughput, latency and memory through Milky, beside a stock NoneBot echo on the same adapter.

It is the OneBot benchmark's roll and write, with a stand-in for a Milky client.
"""

import argparse
import asyncio
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import psutil

from benchmarks import machine
from benchmarks.onebot import ECHO, GROUPS, QUIET_ECHO, WORKLOADS, Subject, report
from tests.support.milky import MilkyClient
from tests.support.process import BotProcess


async def start(stack, **options):
    client = await MilkyClient().start()
    stack.push_async_callback(client.close)
    bot = BotProcess(Path(stack.enter_context(tempfile.TemporaryDirectory())), **options, **client.settings)
    stack.callback(bot.kill)
    await bot.start()
    await client.ready()
    return Subject(psutil.Process(bot.process.pid), client)


async def main(rounds, each):
    async with AsyncExitStack() as stack:
        script, tabard = Path(__file__).with_name("milky_echo_bot.py").resolve(), await start(stack)
        plan = {
            ECHO: await start(stack, script=script),
            QUIET_ECHO: await start(stack, script=script, ECHO_QUIET="1"),
            **{workload: tabard for workload in WORKLOADS if workload.name in ("roll", "stored write")},
        }
        results, memory = {workload: [] for workload in plan}, {}
        for workload, subject in plan.items():
            await subject.measure(workload, each)  # Warming up, which is also when memory grows.
            memory[workload] = subject.memory
        for _ in range(rounds):
            for workload, subject in plan.items():
                results[workload].append(await subject.measure(workload, each))

    print(machine())
    print(f"Medians of {rounds} rounds of {each * len(GROUPS)} lines; latencies are of all rounds together\n")
    report(results, memory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--each", type=int, default=20, help="commands from each group in a round")
    asyncio.run(main(**vars(parser.parse_args())))
