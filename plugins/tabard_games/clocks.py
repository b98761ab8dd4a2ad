"""`/clock`: progress clocks, which are kept among the campaign's shared values."""

import re
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Suggest,
    Text,
    action,
    lines,
    report,
    say,
    syntax,
)
from tabard.game import Json, Table
from tabard.text import flatten, fold, is_one_line, names_meant, one_line

MAX_CLOCKS = 50
MAX_SEGMENTS = 24

_KEY = "clocks"
_STORED = re.compile(r"([0-9]{1,2})/([0-9]{1,2})")
_CHANGE = r"[-+][0-9]{1,9}|(?:[0-9]{1,9}/)?[0-9]{1,9}|del|delete|remove|删除"
_LINE = re.compile(rf"(.*?)(?:\s+|(?<![ -~])|(?=[-+]))({_CHANGE})", re.DOTALL)


class ClockArgs(Args):
    """A clock, and what happens to it."""

    name: Annotated[str, Field(max_length=40), Suggest(lambda ctx, given: _clocks(ctx.table))] = ""
    change: Annotated[str, Field(max_length=20)] = ""


def clock(ctx: Context, args: ClockArgs) -> Result:
    """Start a progress clock with change 6, tick it with +2, or end it with del."""
    table, clocks, name = ctx.table, _clocks(ctx.table), args.name.strip()
    change = flatten(args.change).strip()
    if change and not (name and re.fullmatch(_CHANGE, change)):
        raise Refusal("clock.how")
    own = next((each for each in clocks if fold(each) == fold(name)), None)
    if change[:1].isdecimal():
        filled, _, size = change.rpartition("/")
        if own and not filled:  # It could mean the size, the ticks so far or more of them.
            raise Refusal("clock.exists", name=own, size=clocks[own][1])
        if not own and len(clocks) >= MAX_CLOCKS:
            raise Refusal("clock.too_many", limit=MAX_CLOCKS)
        return _store(ctx, own or name, int(filled or 0), int(size))
    if name and not own:
        if len(meant := names_meant(name, [(each, each) for each in clocks])) != 1:
            raise Refusal("clock.unknown", name=one_line(name, 40))
        own = meant[0][1]
    if not (own and change):
        shown = {each: clocks[each] for each in ([own] if own else clocks)}
        rows = (_describe(each, *state) for each, state in shown.items())
        data: dict[str, Json] = {each: f"{filled}/{size}" for each, (filled, size) in shown.items()}
        return Result(lines(*rows) or say("clock.none"), data)
    if change[0] in "+-":
        filled_now, segments = clocks[own]
        return _store(ctx, own, max(0, min(segments, filled_now + int(change))), segments)
    table.state.delete(f"{_KEY}.{own}")
    return report(ctx, {own: None}, say("clock.removed", name=own))


def read_clock(line: Line) -> Call:
    """Parse `/clock`. The change is the last word, so a name needs no quotation marks."""
    text = line.rest()
    typed = _LINE.fullmatch(flatten(text)) if len(text) < 100 else None
    return _DECLARED[0].call(name=text[: typed.end(1)] if typed else text, change=typed[2] if typed else "")


def _clocks(table: Table) -> dict[str, tuple[int, int]]:
    stored = table.state.get(_KEY)
    found = (
        {name: _STORED.fullmatch(str(each)) for name, each in stored.items()}
        if isinstance(stored, dict)
        else {}
    )
    return {name: (int(each[1]), int(each[2])) for name, each in found.items() if each}


def _store(ctx: Context, name: str, filled: int, size: int) -> Result:
    if not (2 <= size <= MAX_SEGMENTS and filled <= size):
        raise Refusal("clock.bad_size", limit=MAX_SEGMENTS)
    if "." in name or name.isdecimal() or not is_one_line(name):
        raise Refusal("clock.bad_name")
    ctx.table.state.set(f"{_KEY}.{name}", state := f"{filled}/{size}")
    return report(ctx, {name: state}, _describe(name, filled, size))


def _describe(name: str, filled: int, size: int) -> Text:
    face = "●" * filled + "○" * (size - filled)
    return say(
        "clock.full" if filled == size else "clock.row", name=name, face=face, filled=filled, size=size
    )


_DECLARED = [action("clock", tool="clock", system=each, rank=56)(clock) for each in ("blades", "pbta")]
for _each in _DECLARED:
    syntax("clock", "clock", "进度钟", system=_each.system)(read_clock)
