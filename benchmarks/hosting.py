"""What a word list and keyword replies add to a roll and to a line of talk, over a OneBot WebSocket.

Two real processes take turns: one with neither, and one with 20,000 words and 1,000 replies. Its filter
checks talk too, which is the costliest policy. No line matches, as is true of nearly all in play.
"""

import argparse
import asyncio
import random
import statistics
import string
from contextlib import AsyncExitStack

import yaml

from benchmarks import machine
from benchmarks.onebot import GROUPS, TALK, Workload, start

WORDS, REPLIES = 20_000, 1_000
OPERATOR = 7
MATCH_TYPES = ["matchExact"] * 4 + ["matchContains"] * 3 + ["matchPrefix", "matchSuffix", "matchMulti"]
WORKLOADS = [
    Workload("roll", ".r 3d6+2 推开地下室的门", "3d6+2 = "),
    Workload("talk", TALK, "还没有日志", share=4),
]
HANZI = [*map(chr, range(0x4E00, 0x4E00 + 3_500)), *TALK.replace("，", "").replace("。", "")]


def words(count, chance):
    """Made-up words, of which every fifth is in Latin letters."""
    alphabets = [HANZI] * 4 + [string.ascii_lowercase]
    return ["".join(chance.choices(alphabets[n % 5], k=chance.randint(3, 7))) for n in range(count)]


async def write_files(folder):
    chance = random.Random(1)
    items = [
        {
            "enable": True,
            "conditions": [{"condType": "textMatch", "matchType": chance.choice(MATCH_TYPES), "value": word}],
            "results": [{"resultType": "replyToSender", "delay": 0, "message": [["好的", 1]]}],
        }
        for word in words(REPLIES, chance)
    ]
    files = {
        "censor/words.txt": "\n".join(["#notice", *words(WORDS, chance)]),
        "replies/reply.yaml": yaml.safe_dump({"enable": True, "items": items}, allow_unicode=True),
    }
    for name, text in files.items():
        (path := folder / "data" / name).parent.mkdir(parents=True)
        path.write_text(text, "utf-8")


async def main(rounds, each):
    async with AsyncExitStack() as stack:
        plain, loaded = [await start(stack, files, SUPERUSERS=str(OPERATOR)) for files in (None, write_files)]
        await loaded.client.say(".admin filter check all", user=OPERATOR)
        state = await loaded.client.say(".admin filter", user=OPERATOR)
        assert "已开启" in state, state
        cpus = {workload: [] for workload in WORKLOADS}
        for turn in range(1 + rounds):  # The first warms up.
            for workload, pairs in cpus.items():
                order = (plain, loaded) if turn % 2 else (loaded, plain)
                cpu = {subject: (await subject.measure(workload, each)).cpu for subject in order}
                pairs += [(cpu[plain], cpu[loaded])] if turn else []
        memory = plain.memory, loaded.memory

    print(machine())
    print(f"Medians of {rounds} rounds, with {len(GROUPS)} groups. CPU is the server's, in ms a line.\n")
    print(f"{'':8}{'with none':>10}{'with both':>10}{'ratio':>7}")
    for workload, pairs in cpus.items():
        without, loaded_cpu = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(after / before for before, after in pairs)
        print(f"{workload.name:8}{without:10.3f}{loaded_cpu:10.3f}{ratio:7.2f}")
    print(f"{'MB':8}{memory[0]:10.0f}{memory[1]:10.0f}{memory[1] / memory[0]:7.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--each", type=int, default=20, help="rolls from each group in a round")
    asyncio.run(main(**vars(parser.parse_args())))
