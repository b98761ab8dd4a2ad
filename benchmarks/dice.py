"""Rolls a second against d20, and the time for exact odds against icepool."""

import argparse
import itertools
import statistics
import time

import d20
import icepool

from benchmarks import machine
from tabard import dice

EXPRESSIONS = ("1d20+5", "4d6kh3", "(2d6+6)*5", "100d100")
ROLLERS = (lambda text: str(dice.roll(text)), lambda text: str(d20.roll(text)))

_serial = itertools.count(1)


def repeated(expression, count):
    return [expression] * count


def never_seen(expression, count):
    """Both libraries cache parsed text, and d20 ignores spaces in doing so. A new number defeats both."""
    return [f"{expression}+{next(_serial)}" for _ in range(count)]


def rate(roller, texts):
    start = time.process_time()
    for text in texts:
        roller(text)
    return len(texts) / (time.process_time() - start)


def seconds(work):
    start = time.process_time()
    return work(), time.process_time() - start


def main(rounds, each):
    print(machine())
    print(f"Rolls a second with their text, medians of {rounds} alternating rounds of {each}\n")
    print(f"{'':24}{'Tabard':>10}{'d20':>10}{'ratio':>8}")
    for expression, texts in itertools.product(EXPRESSIONS, (repeated, never_seen)):
        samples = [[rate(roller, texts(expression, each)) for roller in ROLLERS] for _ in range(rounds)]
        ours, theirs = map(statistics.median, zip(*samples, strict=True))
        print(f"{expression:12}{texts.__name__:12}{ours:10.0f}{theirs:10.0f}{ours / theirs:8.1f}")

    odds, ours = seconds(lambda: dice.odds("100d100"))
    die, theirs = seconds(lambda: 100 @ icepool.d(100))
    assert odds.weights == dict(die.items())
    print(f"\nOdds of 100d100: {ours * 1000:.1f} ms against icepool's {theirs:.1f} s, 1/{theirs / ours:.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--each", type=int, default=2000, help="rolls in a round")
    main(**vars(parser.parse_args()))
