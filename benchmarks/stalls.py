"""The longest that one message holds the event loop, over the worst messages known.

Each message goes to the real process while ten other groups roll. A hold is the CPU time that the loop's
thread spends between two ticks of a timer that is due every millisecond.
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import machine
from tests.support.onebot import OneBotClient, event
from tests.support.process import BotProcess

ROLLING = range(1, 11)
PATIENCE = 90
DONE = ".r 424242"


def plus(term, times):
    return "+".join([term] * times)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def name(number):
    return chr(0x5000 + number // 200) + chr(0x6000 + number % 200)


def sheet(values):
    return "".join(f"{name(number)}{number % 90 + 1}" for number in range(values))


def filled(command, value, messages, owner=0):
    return [f"{command} " + " ".join(f"v{owner}x{m}x{n}={value}" for n in range(3)) for m in range(messages)]


ORCS = "/init add 50#Orc -hp 2d6 -ac 12"
LONG_KEYS = [
    f"/kv set {' '.join(f'{name(n) * 32}=1' for n in range(m, m + 500))}" for m in range(0, 2_000, 500)
]

# Each has the lines that prepare a table, and then the lines that are measured. The group's owner types
# them, unless one comes with a member's number.
CASES = {
    "A formula of 14,000 characters when written out, set 2,400 times": (
        [f".st &f0={plus('1', 240)}", f".st &f1={plus('f0', 30)}"],
        [".st " + "&g=f1 " * 2_400, "/r f1"],
    ),
    "Formulas that name each other, in one line": (
        [],
        [f".st &a={plus('b', 60)} &c={plus('a', 60)}" + " &g=c" * 1_000],
    ),
    "A rule of 271 choices on 78 lists of 4,900 items": (
        filled("/kv group set", compact([1] * 4_900), 26),
        ["/kv group rule *.* " + "|".join(map(str, range(2, 272))) + "|1", "/kv group list", "/undo"],
    ),
    "2,000 values: paste, show, export, clear, undo twice": (
        [],
        [f".st {sheet(2_000)}", "/sheet", ".st export", ".st clr", "/undo", "/undo"],
    ),
    "2,000 values as another bot exports them": (
        [],
        [".st " + " ".join(f"{name(n)}:5" for n in range(2_000))],
    ),
    "A mistyped key among 2,000 of 64 characters": (LONG_KEYS, [f"/kv get {name(7) * 31}"]),
    "1.8 MB of text on a sheet: show, export, clear, undo": (
        filled("/kv set", "x" * 9_990, 60),
        ["/sheet", ".st export", ".st clr", "/undo"],
    ),
    "7.5 MB of group values: list, rule, snapshot, restore": (
        filled("/kv group set", "x" * 9_990, 250),
        ["/kv group list", "/kv group rule * text", "/undo", "/campaign save s", "/campaign restore s"],
    ),
    "A table near its quota, with 18 MB from 10 members: snapshot, restore": (
        [
            (user, line)
            for user in range(1_000, 1_010)
            for line in filled("/kv group set", "x" * 9_990, 60, user)
        ],
        ["/campaign save s", "/kv group set gold 1", "/campaign restore s"],
    ),
    "500 players with 60 values each: snapshot, restore, a mistyped name": (
        [(user, f".st {sheet(60)}") for user in range(1_000, 1_500)],
        ["/campaign save s", "/campaign restore s", ".st @nobody"],
    ),
    "2,400 wounds in one line": (
        [".st hp 9999/9999"],
        [".st " + "hp-1 " * 2_400, ".st " + "hp-1 " * 600, "/undo"],
    ),
    "A fight of 200 with 30 values each: add 50, show, stop, undo, remove all": (
        [f"/npc new Orc {sheet(30)}", ORCS, ORCS, ORCS],
        [ORCS, "/init", "/init stop", "/undo", "/init remove " + " ".join(f"Orc{n}" for n in range(1, 201))],
    ),
    "50 copies of a monster with 2,000 values": ([f"/npc new Orc {sheet(2_000)}"], [ORCS]),
    "1,000 dice with ten modifiers; 100 rolls": (
        [],
        ["/r 1000d6" + "mi2" * 10, f"/r 100#{plus('1', 90)}+10d6"],
    ),
    "50,000 characters of words, pairs or brackets": (
        [],
        [
            ".cc " + "a " * 24_000,
            "/kv set " + "a=1 " * 12_000,
            "/kv set a " + "[" * 49_000,
            "/r " + "1;" * 24_000,
        ],
    ),
}


async def measure(bot, client, group, setup, lines):
    """For each line, the milliseconds of the loop's longest hold, and the start of the reply."""

    async def send(line):
        user, line = line if isinstance(line, tuple) else (group, line)
        await client.post(event(line, user=user, group=group, role="owner" if user == group else "member"))
        await client.post(event(DONE, user=group + 1, group=group))
        heard = []
        while "424242" not in (reply := await client.hear(group, timeout=PATIENCE)):
            heard.append(reply)
        return "".join(heard)[:24]

    for line in ["/set dnd", *setup]:
        await send(line)
    results = []
    for line in lines:
        start = len(holds(bot))
        reply = await send(line)
        results.append((max((held for held, _ in holds(bot)[start:]), default=0), reply))
    return results


def holds(bot):
    """Each long gap so far, in milliseconds outside and inside full garbage collections."""
    rows = (bot.folder / "holds").read_text().splitlines()
    return [[1000 * float(seconds) for seconds in row.split()] for row in rows]


async def keep_rolling(client, group):
    while True:
        await client.say(".r 3d6", user=group, group=group, timeout=PATIENCE)
        await asyncio.sleep(0.1)


async def main(folder, rounds, only, verbose):
    bot, client = BotProcess(folder, Path(__file__).with_name("timed_bot.py").resolve()), OneBotClient()
    groups, rolling = iter(range(20_000, 90_000, 2)), []
    try:
        await client.connect((await bot.start()).port)
        rolling = [asyncio.create_task(keep_rolling(client, group)) for group in ROLLING]
        print(f"{machine()}\nThe slowest line of each case, as the median of {rounds} rounds\n")
        print("| Messages | Loop held |\n|---|---|")
        for title, (setup, lines) in CASES.items():
            if only in title:
                runs = [await measure(bot, client, next(groups), setup, lines) for _ in range(rounds)]
                medians = [median(held for held, _ in line) for line in zip(*runs, strict=True)]
                print(f"| {title} | {max(medians):.0f} ms |", flush=True)
                for line, held, (_, reply) in zip(lines, medians, runs[0], strict=True) if verbose else ():
                    print(f"    {held:5.0f} ms  {line[:24]!r} → {reply!r}")
        print(f"\nThe longest full garbage collection took {max(each for _, each in holds(bot)):.0f} ms.")
    finally:
        for task in rolling:
            task.cancel()
        await client.close()
        bot.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the cases whose titles hold this, such as fight")
    parser.add_argument("--verbose", action="store_true", help="show each line, with the start of its reply")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), **vars(parser.parse_args())))
