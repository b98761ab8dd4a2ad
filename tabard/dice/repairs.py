"""Guessing what a slip was meant to be. A guess is only ever offered, never rolled."""

import re
from collections.abc import Iterator

from tabard.dice.scanner import fold

INLINE_ROLL = re.compile(r"\[\[([^\[\]]{1,40})\]\]")


def repairs(read: str, rest: str) -> Iterator[str]:
    """The commonest slips undone, likeliest first, given the text on each side of where reading stopped."""
    behind, ahead = fold(read), fold(rest)
    if inline := INLINE_ROLL.fullmatch(read + rest):
        yield inline[1]
    if not read:
        return
    if not rest:
        kept = len(behind.rstrip("+-*/<>=(, "))
        yield read[:kept] + ")" * (behind.count("(", 0, kept) - behind.count(")"))
        return
    is_more_dice = re.match(r"[0-9]*d[0-9]", ahead)
    if not is_more_dice and not (behind[-1].isdecimal() and ahead[0].isdecimal()):
        yield read + rest  # A space that shouldn't be there.
    if re.match(r"o(?![a-z])", ahead):
        yield f"{read}0{rest[1:]}"
    if ahead[0] == "(":
        yield f"{read}*{rest}"
    if is_more_dice and behind[-1].isdecimal():
        yield f"{read}+{rest}"
    if ahead[0] == "[":
        yield f"{read}{rest}]"
    if ahead[0] in (behind[-1], *")]}*/"):
        yield read + rest[1:]
    if doubled := re.match(r"[a-z]?([a-z])\1", ahead):
        yield read + rest[: doubled.end() - 1] + rest[doubled.end() :]
    if re.match(r"[a-z]{3,}(?:\s|$)", ahead):
        yield f"{read} {rest}"
