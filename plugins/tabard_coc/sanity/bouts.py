"""Bouts of madness: what happens in one, and how long it lasts."""

from functools import partial
from typing import Literal

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Player,
    Result,
    Text,
    Trait,
    action,
    fill,
    lines,
    say,
    syntax,
    undo_button,
)
from tabard.actions.checks import Group, actors, whom
from tabard.game import MISSING, Character, Json
from tabard.game.rules.effects import Effect
from tabard.wording import about
from tabard_coc.sanity.losses import Mind

_FURTHER_TABLES = {9: "phobia", 10: "mania"}
_FURTHER_ENTRIES = 20


class MadnessArgs(Args):
    """The kind of bout, and who has it."""

    kind: Literal["realtime", "summary"] = "realtime"
    user_id: Player = None
    group: Group = ""


@action(
    "madness",
    tool="bout_of_madness",
    system="coc",
    runs_anywhere=True,
    rank=54,
    traits=Trait.FOLLOWS_RULES | Trait.ACT,
)
def madness(ctx: Context, args: MadnessArgs) -> Result:
    """Roll a bout of madness: realtime for one played out in rounds, summary for one that lasts hours."""
    bouts = {each: roll_bout(ctx, each, args.kind) for each in actors(ctx, args.user_id, args.group)}
    results = list(bouts.values())
    data: Json = [{"name": who.owner, "result": bout.data} for who, bout in bouts.items()]
    return Result(
        text := lines(*(bout.text for bout in results)),
        data if results[1:] else results[0].data,
        receipt=text,
        buttons=undo_button(ctx.table),
        discloses=True,
    )


def read_madness(line: Line, **given: str) -> Call:
    """Parse `/madness`, which may mention several characters."""
    return fill(madness, line, **given, **whom(line))


syntax("madness", system="coc")(read_madness)
syntax("madness", "ti", system="coc")(partial(read_madness, kind="realtime"))
syntax("madness", "li", system="coc")(partial(read_madness, kind="summary"))


def roll_bout(ctx: Context, character: Character, kind: str = "realtime") -> Result:
    """Roll one character's bout of madness, and put it among their effects."""
    entry, duration = (ctx.table.roll("1d10", character).total for _ in range(2))
    heading = character.phrase(f"madness.{kind}_heading", entry=entry, duration=duration)
    text = lines(heading, say(f"madness.{kind}.{entry}"), _phobia_or_mania(ctx, character, entry))
    if ctx.table.system.name == madness.system and character.get("san") is not MISSING:
        # A fight counts the rounds. Nothing counts hours, so they are in the name, and end with the day.
        name = ctx.worded(say(f"bout.{kind}", duration=duration))
        rounds = duration if kind == "realtime" else None
        Mind(ctx.table, character).begin_bout(Effect(name, rounds=rounds, details={"bout": kind}))
    data: Json = {"entry": entry, "duration": duration, "text": ctx.worded(text)}
    return Result(about(character.owner, text), data)


def _phobia_or_mania(ctx: Context, character: Character, entry: int) -> Text:
    if not (table := _FURTHER_TABLES.get(entry)):
        return ""
    roll = ctx.table.roll("1d100", character).total
    what = say(f"madness.{table}.{(roll - 1) * _FURTHER_ENTRIES // 100 + 1}")
    return say(f"madness.{table}_drawn", what=what, roll=roll)
