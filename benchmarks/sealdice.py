"""How the import of a SealDice backup grows, up to 2,000 groups, 50,000 sheets and 5 million log lines.

`python -m benchmarks.sealdice [GROUPS …]`, on POSIX only. Each group has 25 sheets and 2,500 lines.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.process import environment
from tests.support.sealdice import COC_CARD, START, Script, SealDice, answered, said

SIZES = (200, 2_000)
PLAYERS, LOGS, LINES = 10, 5, 500
SKILLS = [f"技能{number}" for number in range(30)]
SCORES = [
    "力量",
    "体质",
    "体型",
    "敏捷",
    "外貌",
    "智力",
    "意志",
    "教育",
    "幸运",
    "理智",
    "生命值",
    "侦查",
    "聆听",
]


def lines_of(users):
    for number in range(0, LINES, 5):
        user, at = users[number // 5 % len(users)], START + number
        yield said(
            user, f"调查员{user}", f"我举起提灯，沿着湿滑的台阶往下走，数到第 {number} 级时停住了。", at=at
        )
        yield said(users[0], "守秘人", "墙上有些看不清的刻痕，水声从更深的地方传来。", at=at)
        yield said(user, f"调查员{user}", f"（[CQ:at,qq={users[0]}] 可以过个侦查吗）", at=at)
        yield said(user, f"调查员{user}", ".ra 侦查", number + 1, at=at)
        info = {"cmd": "ra", "pcName": f"调查员{user}", "items": [{"rank": 1}]}
        yield answered(f"<调查员{user}>的侦查检定：D100=42/65 成功", number + 1, at, **info)


def build(folder, groups):
    bot = SealDice(folder / "sealdice")
    for group in range(1, groups + 1):
        users = [group * 100 + number for number in range(PLAYERS)]
        bot.group(
            group, cocRuleIndex=group % 6, playerGroups={"调查组": [f"QQ:{user}" for user in users[1:5]]}
        )
        for number, user in enumerate(users):
            values = {key: (user + at) % 90 for at, key in enumerate(SCORES + SKILLS)} | {
                "伤害": Script("1d4+1")
            }
            bot.player(group, user, f"调查员{user}", COC_CARD if number % 2 else "")
            bot.sheet(user, f"调查员{user}", values, bound_in=[group] if number % 2 else [])
            bot.sheet(user, "旧卡", values)
            if not number % 2:
                bot.unbound(group, user, values)
        for log in range(LOGS):
            bot.log(group, f"第{log + 1}夜", lines_of(users))
    bot.backup()
    bot.close()


def measure(folder, groups):
    # In a process of its own, since a child's peak memory starts from its parent's.
    (builder := multiprocessing.Process(target=build, args=(folder, groups))).start()
    builder.join()
    os.sync()
    command, start = [sys.executable, "-m", "tabard", "import", "sealdice.zip"], time.perf_counter()
    with (folder / "report").open("wb") as report, (folder / "progress").open("wb") as progress:
        process = subprocess.Popen(command, cwd=folder, env=environment(), stdout=report, stderr=progress)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    report, progress = ((folder / name).read_text("utf-8") for name in ("report", "progress"))
    assert status == 0, progress
    sheets, lines = groups * PLAYERS * 5 // 2, groups * LOGS * LINES
    assert f"Named sheets: {sheets * 4 // 5:,}" in report and f"Lines of logs: {lines:,}" in report, report
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"{groups:>5,} groups, {sheets:,} sheets, {lines:,} lines: {seconds:.1f} s, {cpu:.1f} s of CPU, "
        f"{peak:.0f} MB at most, {len(progress.splitlines())} lines of progress",
        flush=True,
    )
    return seconds, cpu


if __name__ == "__main__":
    results = []
    for groups in map(int, sys.argv[1:]) if sys.argv[1:] else SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            results.append(measure(Path(scratch), groups))
    small, large = results[0], results[-1]
    print(f"Ratio: {large[0] / small[0]:.1f} in time, {large[1] / small[1]:.1f} in CPU")
