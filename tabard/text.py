"""Text as people type and save it: folding, clipping, matching slips and decoding."""

import heapq
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import lru_cache, wraps
from itertools import islice
from typing import TypeVar

from tabard.work import spend

T = TypeVar("T")

MAX_SEARCHED_NAMES = 5_000
MAX_COMPARED_NAMES = 30
_MAX_CACHED_CHARS = 100
# For each answer that the detector may give, the codec. Were Windows-1252 or Big5 among them, it would take
# a GBK file with only a few Chinese words for one.
_CODECS: dict[str | None, str] = {
    **{name: name for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")},
    "gb18030": "gbk",  # The wider codec would accept any Big5 file.
    "ascii": "gb2312",  # Also its answer when nothing fits, as for GBK that only repeats one name.
    None: "utf-8",  # It takes text with control characters for binary.
}
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
_WIDE = re.compile("[\uff01-\uff5e\u3000]+")
_CAPITALS = re.compile("[A-Z]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def narrow(text: str) -> str:
    """Return text with its full-width forms as ASCII. Every character keeps its position."""
    return text if text.isascii() else _WIDE.sub(lambda run: run[0].translate(_NARROW), text)


def flatten(text: str) -> str:
    """Return text narrowed and in lower case, for matching. Unlike `str.lower`, it keeps every position."""
    return _CAPITALS.sub(lambda run: run[0].lower(), narrow(text))


def cached_if_short(function: Callable[[str], str]) -> Callable[[str], str]:
    """Wrap a function of a name in a cache. Long texts stay out of it, so that they can't fill the memory."""
    cached = lru_cache(maxsize=8192)(function)
    return wraps(function)(lambda name: cached(name) if len(name) <= _MAX_CACHED_CHARS else function(name))


@cached_if_short
def fold(name: str) -> str:
    """Return the form in which two spellings of one name are equal, whatever their case or width."""
    return unicodedata.normalize("NFKC", name).casefold()


def letters(text: str) -> str:
    """Return only the letters and digits of a text, in one case and width."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", text).casefold())


def is_whole(text: str) -> bool:
    """Whether text has no half of a surrogate pair, which no file or platform can carry."""
    return text.isascii() or not _SURROGATE.search(text)


def is_one_line(text: str) -> bool:
    """Whether text has no line break or other control character."""
    return not _UNPRINTABLE.search(text)


def one_line(text: str, limit: int) -> str:
    """Return any text cut to `limit` characters and with no control character, to fit in a reply's line."""
    return _UNPRINTABLE.sub(" ", clip(text, limit)).strip()


def clip(text: str, limit: int) -> str:
    """Return text cut to `limit` characters, ending in `…` if it was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(count: int, noun: str) -> str:
    """Return a count with its English noun, as in `1 file` and `2,000 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_lines(lines: list[str], limit: int) -> list[str]:
    """Return at most `limit` of the lines, and then one in English that counts the rest."""
    return [*lines[:limit], f"…and {len(lines) - limit:,} more."] if len(lines) > limit else lines


def names_meant(typed: str, choices: Sequence[tuple[str, T]]) -> list[tuple[str, T]]:
    """Return the named choices that a text is the whole name of, or else the start, or else a part."""
    spend(100 + 3 * len(choices))
    wanted = fold(typed).replace(" ", "")
    numbered = re.fullmatch(r"(\D+)([0-9]+)", wanted)
    start = rf"{re.escape(numbered[1])}\D*{numbered[2]}$" if numbered else re.escape(wanted)
    tests: list[Callable[[str], object]] = [wanted.__eq__, re.compile(start).match]
    if not numbered:
        tests.append(lambda name: wanted in name)
    for test in tests if wanted else ():
        if found := [choice for choice in choices if test(fold(choice[0]).replace(" ", ""))]:
            return found
    return []


def closest(word: str, choices: Iterable[str], count: int, cutoff: float = 0.5) -> list[str]:
    """Return up to `count` choices that `word` may be a slip for, likeliest first.

    `cutoff` is the least likeness, from 0 to 1.
    """
    typed = fold(word[:64])
    spellings = {fold(choice): choice for choice in islice(choices, MAX_SEARCHED_NAMES)}
    # A full comparison is slow, the more so for a long word. The names with most letters in common get one.
    letters, compared = set(typed), MAX_COMPARED_NAMES // max(1, len(typed) // 10)
    alike = heapq.nlargest(compared, spellings, lambda c: len(letters & set(c)) / len({"", *letters, *c}))
    spend(3 * len(spellings) + len(typed) * sum(map(len, alike)) / 2)
    close = get_close_matches(typed, alike, n=count + 5, cutoff=cutoff)
    # Among equals, the same letters in another order are the likeliest slip: "ste" is "set".
    close.sort(
        key=lambda c: (SequenceMatcher(None, c, typed).ratio(), sorted(c) == sorted(typed)), reverse=True
    )
    return [spellings[choice] for choice in close[:count]]


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """Return the choice that `word` is most likely a slip for, or None if none is near."""
    return next(iter(closest(word, choices, 1, cutoff)), None)


def decode(data: bytes) -> str:
    """Read a file saved as UTF-8, UTF-16 or GBK, with or without a byte-order mark.

    Raises `UnicodeDecodeError` when it is none of them. Tabard's own files are UTF-8, and don't come here.
    """
    import chardet  # Its models take 30 MB.

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=filter(None, _CODECS),
        no_match_encoding="ascii",
        compat_names=False,
    )
    return data.decode(_CODECS[found["encoding"]])


def split_text(text: str, limit: int) -> Iterator[str]:
    """Yield pieces of at most `limit` characters, broken at a line's end or a space where one is near."""
    while len(text) > limit:
        breaks = (text.rfind(gap, limit // 2, limit + 1) for gap in "\n ")
        cut = next((position for position in breaks if position > 0), None)
        yield text[: cut or limit]
        text = text[cut + 1 if cut else limit :]
    if text:
        yield text
