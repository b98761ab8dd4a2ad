"""SIGKILL the real bot under load. Every answered payment must be there, and none half applied."""

import argparse
import asyncio
import tempfile
from itertools import cycle, islice
from pathlib import Path

from tabard.app.plugins import import_features
from tests.crash.trial import AIMS, Trial


async def main(kills, seed):
    import_features()
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), seed)
        for done, aim in enumerate(islice(cycle(AIMS), kills), 1):
            await trial.kill_during(aim)
            print(f"Kill {done} of {kills}: whole after {trial.answered:,} payments.", flush=True)
    print("The kills fell in: " + ", ".join(f"{aim} {trial.hits[aim]}" for aim in AIMS) + ".")
    print(f"All {trial.answered:,} answered payments are there, and none is half applied.")
    print(f"{trial.unanswered:,} more landed whole without an answer.")
    print(f"{len(trial.backups)} backups were restored, and each was whole.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m tests.crash", description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    asyncio.run(main(**vars(parser.parse_args())))
