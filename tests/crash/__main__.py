"""SIGKILL the real bot under load. Every answered payment must be there, and none half applied."""

import argparse
import asyncio
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from tabard.app.plugins import import_features
from tests.crash.trial import AIMS, Trial


def run(kills, seed):
    async def kill_again_and_again():
        for done, aim in enumerate(islice(cycle(AIMS), kills), 1):
            await trial.kill_during(aim)
            print(
                f"Seed {seed}, kill {done} of {kills}: whole after {trial.answered:,} payments.", flush=True
            )

    import_features()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), seed)
        asyncio.run(kill_again_and_again())
    return Counter(
        trial.hits, answered=trial.answered, unanswered=trial.unanswered, backups=len(trial.backups)
    )


def main(kills, seed, bots):
    shares = [len(range(bot, kills, bots)) for bot in range(bots)]
    with ProcessPoolExecutor(bots) as pool:
        total = sum(pool.map(run, shares, range(seed, seed + bots)), Counter())
    print(f"\nThe {kills} kills fell in: " + ", ".join(f"{aim} {total[aim]}" for aim in AIMS) + ".")
    print(f"All {total['answered']:,} answered payments are there, and none is half applied.")
    print(f"{total['unanswered']:,} more landed whole without an answer.")
    print(f"{total['backups']} backups were restored, and each was whole.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.crash", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--bots", type=int, default=2, help="how many share the kills, each with a folder")
    main(**vars(parser.parse_args()))
