"""How long the console's list of groups takes, with 1,000 groups and with ten times as many.

python -m benchmarks.console
"""

import asyncio
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from tabard.store import Address, FolderStore, PartitionId, Transaction
from tests.support.console import Operator
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess
from tests.web.support import new_http

RUNS = 9


def switch_off(groups: range, transaction: Transaction) -> None:
    for group in groups:
        transaction.put(Address(PartitionId("tables", f"qq:{group}"), "manners", "manners"), {"is_off": True})


async def measure(folder: Path, count: int) -> list[float]:
    """Return the median milliseconds of opening the list, a search and a page that was not read before."""
    store, groups = FolderStore(folder / "data"), range(100_000, 100_000 + count)
    for start in range(0, count, 10):
        await store.transact(partial(switch_off, groups[start : start + 10]))
    await store.close()
    bot, qq = BotProcess(folder, TABARD_BACKUPS="0"), OneBotClient()
    qq.group_names = {group: f"跑团群 {group}" for group in groups}
    try:
        await qq.connect((await bot.start()).port)
        async with new_http() as http:
            console = await Operator(bot, http).sign_in()

            async def timed(**search: object) -> float:
                began = time.perf_counter()
                assert (await console.data("groups list", **search))["groups"]
                return 1000 * (time.perf_counter() - began)

            runs = [
                [
                    await timed(is_fresh=True),
                    await timed(words=f"群 10077{run}"),
                    await timed(start=50 + 50 * run),
                ]
                for run in range(1, RUNS + 1)
            ]
        return [statistics.median(each) for each in zip(*runs, strict=True)]
    finally:
        await qq.close()
        bot.kill()


async def main() -> None:
    results = []
    for count in (1_000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            results.append(await measure(Path(folder), count))
    for name, few, many in zip(("Opening the list", "A search", "The next page"), *results, strict=True):
        print(f"{name}: {few:.0f} ms with 1,000 groups, {many:.0f} ms with 10,000 ({many / few:.1f} times)")


if __name__ == "__main__":
    asyncio.run(main())
