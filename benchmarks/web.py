"""Server CPU for an action over HTTP, beside a bare FastAPI echo route. Then 200 pages, one of them stalled.

Both servers are real processes. Twenty tables each send a request and wait for its answer, all at once.
The workloads take turns for several rounds, so that both servers meet the same noise.
"""

import argparse
import asyncio
import secrets
import socket
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

import aiohttp
import psutil

from benchmarks import machine
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess
from tests.web.support import Group, Program, new_http

TABLES = 20
PAGES = 200
SECRET_BYTES = 10_000


class Workload(NamedTuple):
    name: str
    action: str
    arguments: dict
    has_key: bool = False


ECHO = Workload("bare echo", "echo", {"text": "3d6+2"})
WORKLOADS = [
    Workload("read", "kv get", {"key": "gold"}),
    Workload("roll", "roll", {"expression": "3d6+2"}),
    Workload("stored write", "kv add", {"key": "gold", "delta": "1"}),
    Workload("write with key", "kv add", {"key": "gold", "delta": "1"}, has_key=True),
]


def cpu_seconds(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def megabytes(server):
    return psutil.Process(server.process.pid).memory_info().rss / 2**20


async def start(stack, **options):
    server = BotProcess(Path(stack.enter_context(tempfile.TemporaryDirectory())), **options)
    stack.callback(server.kill)
    return await server.start()


async def measure(server, programs, workload, each):
    """Milliseconds of server CPU for one request."""

    async def play(program):
        for _ in range(each):
            headers = {"Idempotency-Key": secrets.token_hex(8)} if workload.has_key else {}
            answer = await program.run(workload.action, headers, **workload.arguments)
            assert answer["status"] == 200, answer

    before = cpu_seconds(server)
    await asyncio.gather(*map(play, programs))
    return 1000 * (cpu_seconds(server) - before) / (each * len(programs))


async def compare(bot, qq, http, echo, rounds, each):
    groups = [Group(bot, qq, http) for _ in range(TABLES)]
    programs = [await group.program(group.member) for group in groups]
    for group, program in zip(groups, programs, strict=True):
        await group.say(group.admin, "/web relay off")  # Or a message to QQ would be measured too.
        await program.say("hello")  # The table now uses the page, so its replies are stored.
        await program.run("kv set", key="gold", value=0)
    echoes = [Program(http, echo.port, program.token) for program in programs]
    plan = [(echo, echoes, ECHO), *((bot, programs, workload) for workload in WORKLOADS)]
    # The first round only warms up.
    samples = [[await measure(*step, each) for step in plan] for _ in range(rounds + 1)][1:]
    costs = [statistics.median(column) for column in zip(*samples, strict=True)]
    print(f"Medians of {rounds} rounds of {each * TABLES} requests\n")
    print(f"{'':16}{'CPU ms':>8}{'ratio':>8}")
    for (*_, workload), cost in zip(plan, costs, strict=True):
        print(f"{workload.name:16}{cost:8.3f}{cost / costs[0]:8.2f}")


def narrow_socket(address):
    """With a small buffer, so that a page that stops reading holds the server's writes up soon."""
    made = socket.socket(*address[:3])
    made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    return made


async def crowd(stack, bot, qq, http, lines):
    """Every page is at one table. The keeper's stops reading, and is sent far more than its socket holds."""
    group = Group(bot, qq, http)
    programs = [await group.program(user) for user in range(1, PAGES // 10 + 1)]
    keeper = await group.program(group.admin)
    await keeper.run("secret set", name="tome", value="x" * SECRET_BYTES)
    before = megabytes(bot)
    pages = [(await programs[number % len(programs)].follow())[0] for number in range(PAGES - 1)]
    slow = aiohttp.ClientSession(connector=aiohttp.TCPConnector(socket_factory=narrow_socket))
    stalled, _ = await Program(await stack.enter_async_context(slow), bot.port, keeper.token).follow()

    async def hear(page, text):
        while text not in await page.receive_str(timeout=60):
            pass

    async def say(count):
        """Milliseconds from sending a line until the last page has it."""
        delays = []
        for _ in range(count):
            await asyncio.sleep(0.06)  # Pages are sent no more than twenty frames a second.
            text, start = secrets.token_hex(8), time.perf_counter()
            await asyncio.gather(programs[1].say(text), *(hear(page, text) for page in pages))
            delays.append(1000 * (time.perf_counter() - start))
        return statistics.median(delays)

    pages.append(stalled)
    print(f"\n{PAGES} pages at one table{'':8}{'ms to all':>10}{'MB':>6}")
    print(f"{'before they open':30}{'':10}{before:6.0f}")
    print(f"{'all reading':30}{await say(10):10.0f}{megabytes(bot):6.0f}")
    pages.remove(stalled)
    for burst in range(1, 4):
        reading = asyncio.gather(*(hear(page, "the burst is over") for page in pages))
        for _ in range(lines // 20):
            await asyncio.gather(*(keeper.run("secret get", name="tome") for _ in range(20)))
        await asyncio.gather(keeper.say("the burst is over"), reading)
        label = f"one stalled, owed {burst * lines * SECRET_BYTES / 1e6:.0f} MB"
        print(f"{label:30}{await say(10):10.0f}{megabytes(bot):6.0f}")


async def main(rounds, each, lines):
    print(machine())
    async with AsyncExitStack() as stack:
        bot, qq = await start(stack, TABARD_RATE_LIMIT="0"), OneBotClient()
        echo = await start(stack, script=Path(__file__).with_name("echo_api.py").resolve())
        stack.push_async_callback(qq.close)
        http = await stack.enter_async_context(new_http())
        await qq.connect(bot.port)
        if rounds:
            await compare(bot, qq, http, echo, rounds, each)
        if lines:
            await crowd(stack, bot, qq, http, lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--each", type=int, default=100, help="requests from each table in a round")
    parser.add_argument("--lines", type=int, default=1000, help="replies to the stalled page in each burst")
    asyncio.run(main(**vars(parser.parse_args())))
