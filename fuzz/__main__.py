"""Fuzz the parsers. Exits with 1 if anything raised, stalled or took too much memory."""

import argparse
import asyncio
import gc
import itertools
import random
import sys
import tempfile
import time
from pathlib import Path

from fuzz import files, lines, state
from fuzz.watch import Watch, cap_memory
from tabard.app.plugins import import_features

TARGETS = {
    "dice": lines.dice_text,
    "sheet": lines.sheet_edits,
    "commands": lines.commands,
    "long": lines.long_lines,
    "state": state.large_games,
    "decks": files.decks,
    "persona": files.persona,
    "imports": files.imports,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)} (default: all)")
    parser.add_argument("--seconds", type=float, default=10, help="for each target (default: 10)")
    parser.add_argument("--cases", type=int, help="run this many of each, in place of --seconds")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--first", type=int, default=0, help="the number of the first case")
    parser.add_argument(
        "--stall",
        type=float,
        default=0.1,
        help="CPU seconds that one input may hold the bot, or inf (default: 0.1)",
    )
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"there is no target {min(unknown)}")
    import_features()
    gc.freeze()  # As the bot does.
    cap_memory()
    return max([run(target, options) for target in options.targets or TARGETS])


def run(target: str, options: argparse.Namespace) -> int:
    watch, deadline = Watch(options.stall), time.monotonic() + options.seconds
    for number in itertools.islice(itertools.count(options.first), options.cases):
        if options.cases is None and time.monotonic() > deadline:
            break
        gc.collect()  # So that no input pays for an earlier case's garbage.
        again = f"python -m fuzz {target} --seed {options.seed} --first {number} --cases 1"
        with tempfile.TemporaryDirectory() as folder, watch.case(again):
            asyncio.run(TARGETS[target](random.Random(f"{options.seed} {number}"), watch, Path(folder)))
    counts = f"{watch.inputs:,} inputs, {len(watch.findings)} findings"
    worst = f"at most {watch.longest:.3f} s and {watch.largest / 1e6:.0f} MB for one"
    print(f"{target}: {counts}, {worst} (seed {options.seed})", flush=True)
    return int(bool(watch.findings))


if __name__ == "__main__":
    sys.exit(main())
