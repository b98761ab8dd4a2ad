"""Ways to damage a good input."""

import re
from collections.abc import Sequence
from copy import deepcopy
from random import Random
from typing import Any

# fmt: off
NUMBERS = [
    "0", "1", "-1", "2", "100", "101", "1000", "1001", "007", "1.5", ".5", "1e9", "1e999", "-0", "nan", "inf",
    "1_0", "２", "²", "①", "٣", "十", "二十", "½",
    *(str(2**power + step) for power in (31, 53, 63) for step in (-1, 1)),
    *("9" * digits for digits in (6, 15, 16, 400, 5_000)),
]
SIGNS = [
    *"""()[]{}<>"'“”\\/|,;:=+-*#@&%$!?._~^ \t\n，；：（）＃＠×ßİﬃﷺ㍿🎲""",
    *"\0\r\x1b\x1f\x85\u2028\u202e\u200b\ufeff\u3000\u0301\ud83d",
    "null", "true", "[]", "{}", '""', "\\ud800", "@B", "@nobody", "..", "::",
]
VALUES = [
    None, True, 0, -1, 0.5, 1e308, 10**18, -(10**30), 10**400, "", " ", "x" * 20_000, "a.b", "\0", "qq:1",
    "0001-01-01T00:00:00", "9999-12-31T23:59:59-23:59", "1d6", "../x",
    [], [[]], [None], ["", 0], {}, {"": {}},
]
# fmt: on

_TOKEN = re.compile(r"[0-9]+|[a-zA-Z_]+|\s+|.", re.DOTALL)


def mutate_text(random: Random, text: str, corpus: Sequence[str], longest: int = 49_000) -> str:
    tokens = _TOKEN.findall(text)
    for _ in range(random.choice([1, 1, 1, 2, 3, 6])):
        start = random.randint(0, len(tokens))
        end = start + random.choice([0, 1, 1, 2, 4])
        numbers = [place for place, token in enumerate(tokens) if token[:1].isdigit()]
        match random.randrange(12):
            case 0 | 1 if numbers:
                tokens[random.choice(numbers)] = random.choice(NUMBERS)
            case 2:
                tokens[start:end] = [random.choice(NUMBERS)]
            case 3 | 4:
                tokens[start:end] = [random.choice(SIGNS)]
            case 5:
                del tokens[start : random.choice([end, len(tokens)])]
            case 6:  # A long run is what finds a pattern that backtracks.
                run = "".join(tokens[start:end]) or random.choice(SIGNS)
                tokens[start:end] = [run * min(random.choice([2, 20, 200, 50_000]), longest // len(run))]
            case 7:
                opening, closing = random.choice(["()", "[]", "{}", '""', ('{"a":', "}"), ("max(1,", ")")])
                depth = random.choice([1, 2, 15, 40, 200, 5_000])
                tokens[start:end] = [opening * depth, *tokens[start:end], closing * depth]
            case _:
                other = _TOKEN.findall(random.choice(corpus))
                cut = random.randint(0, len(other))
                tokens[start:end] = other[cut : cut + random.choice([1, 2, 4, 50])]
    return "".join(tokens)[: longest + 1_000]


def stretch(random: Random, text: str, longest: int = 49_000) -> str:
    """One part of the text, repeated as often as a message has room for, and perhaps numbered."""
    tokens = _TOKEN.findall(text)
    start = random.randint(min(2, len(tokens)), len(tokens))
    end = start + random.choice([0, 1, 1, 2, 3, 4, 6, 50])
    run = "".join(tokens[start:end]) + random.choice(["", "", " ", ",", "\n", random.choice(SIGNS)]) or " "
    times = longest // (len(run) + 1)
    labels = [chr(0x4E00 + n % 20_000) for n in range(times)] if random.random() < 0.3 else [""] * times
    return "".join(
        [*tokens[:start], *(label + run for label in labels), *tokens[end:], random.choice(["", "!"])]
    )


def mutate_json(random: Random, content: Any) -> None:
    """Keeps it valid JSON, so that the damage gets past the syntax check."""
    places = []
    holders = [content]
    for holder in holders:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                holders.append(holder[key])
    if not places:
        return
    (holder, key), (other, other_key) = random.choice(places), random.choice(places)
    texts = [str(other_key), str(other[other_key])[:100]]
    match random.randrange(6):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, dict):
            holder[mutate_text(random, key, texts, 200)] = holder.pop(key)
        case 2 if isinstance(holder[key], str):
            holder[key] = mutate_text(random, holder[key], texts, 5_000)
        case 3:
            holder[key] = deepcopy(other[other_key])
        case _:
            holder[key] = deepcopy(random.choice(VALUES))


def as_bytes(random: Random, text: str) -> bytes:
    data = text.encode(random.choice(["utf-8"] * 6 + ["utf-8-sig", "gb18030", "utf-16"]), "replace")
    return mutate_bytes(random, data) if random.random() < 0.05 else data


def mutate_bytes(random: Random, data: bytes) -> bytes:
    place = random.randint(0, len(data))
    return data[:place] + random.choice([b"", random.randbytes(1) + data[place + 1 :]])
