"""`/log stat`: each player's open checks while a log was recording.

They are noted from each call's data, so those that the game master rolls count like those that are typed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from tabard.actions import (
    Call,
    Context,
    Line,
    Proceed,
    Refusal,
    Result,
    Text,
    action,
    fill,
    intercept,
    lines,
    listed,
    say,
    syntax,
)
from tabard.game import TABLE, Json, Table, UserId
from tabard.game.people import NARRATOR
from tabard.store import Document
from tabard_log.commands import Which
from tabard_log.shelf import Shelf

_MOST_LISTED = 30
_COUNTS = ("checks", "successes", "failures", "criticals", "fumbles")
_BY_NATURAL = {20: "critical", 1: "fumble"}
_ATTACKS = {"hit": True, "critical": True, "miss": False}


@intercept
def note_checks(ctx: Context, call: Call, proceed: Proceed) -> Result:
    result = proceed(call)
    # A narrator's bare d20 is for a table of its own, and is nobody's check.
    if not (ctx.speaker.user == NARRATOR and call.action.name == "roll"):
        _note(ctx, result, call.arguments)
    return result


def _note(ctx: Context, result: Result, arguments: Mapping[str, Any]) -> None:
    table = ctx.table
    is_open = result.audience == TABLE and (result.discloses or not table.has_read_secret)
    if not (table.rolls and is_open) or table.origin.chat.is_aside:
        return
    shelf = Shelf.of(ctx)
    if log := shelf.recording:
        for check in _checks(table, arguments, result.data):
            table.transaction.append(shelf.partition, log.checks, {**check, "after": log.written})


def _checks(table: Table, arguments: Mapping[str, Any], data: Any) -> Iterator[Document]:
    """A verdict with a `level` is a check, and so is any `total` that one d20 decided."""
    rolls = [roll for roll, audience in table.rolls if audience == TABLE]
    d20s = [roll for roll in rolls if roll.natural is not None]
    is_opposed = isinstance(data, dict) and "checks" in data
    verdicts = data.get("checks") or data.get("rolls") or [data] if isinstance(data, dict) else data
    for position, verdict in enumerate(verdicts if rolls and isinstance(verdicts, list) else ()):
        if not isinstance(verdict, dict):
            continue
        level = verdict.get("level")
        if d20 := next((roll for roll in d20s if roll.total == verdict.get("total")), None):
            d20s.remove(d20)
            level = _BY_NATURAL.get(d20.natural or 0, "plain")
        whose = arguments.get("opponent" if is_opposed and position else "user_id")
        if isinstance(level, str) and (user := _player(table, whose)):
            success = verdict.get("success", _ATTACKS.get(str(verdict.get("outcome"))))
            yield {"user": user, "name": table.cast.active(user).owner, "level": level, "success": success}


def _player(table: Table, reference: Any) -> UserId | None:
    """None for an NPC."""
    with suppress(Refusal):
        return table.roster.find(str(reference)) if reference else table.origin.player
    return None


@action("log stat", aliases=["stats", "统计"])
def stat(ctx: Context, args: Which) -> Result:
    shelf = Shelf.of(ctx)
    log = shelf.find(args.name)
    players = shelf.transaction.search(shelf.partition, log.checks, _tally)
    if not players:
        return Result(say("log.no_checks", name=log.name), [], off_record=True)
    data: list[Json] = [*players]
    rows = map(_describe, players[:_MOST_LISTED])
    return Result(lines(say("log.checks_in", name=log.name), *rows), data, off_record=True)


@syntax("log", "stat")
def read_stat(line: Line) -> Call:
    """SealDice's `.stat log 第一夜 --all`."""
    line.keyword("log")
    return fill(stat, Line(line.rest().removesuffix("--all")))


def _tally(checks: Iterator[Document]) -> list[dict[str, Any]]:
    """Whoever rolled most comes first, under the name that they had last."""
    names: dict[UserId, str] = {}
    counts: defaultdict[UserId, Counter[str]] = defaultdict(Counter)
    for check in checks:
        names.setdefault(check["user"], check["name"])
        level, success = check["level"], check["success"]
        holds = (True, success is True, success is False, level == "critical", level == "fumble")
        counts[check["user"]].update(count for count, is_so in zip(_COUNTS, holds, strict=True) if is_so)
    players: list[dict[str, Any]] = [
        {"user": user, "name": names[user], **{count: tally[count] for count in _COUNTS}}
        for user, tally in counts.items()
    ]
    return sorted(players, key=lambda player: (-player["checks"], player["name"]))


def _describe(player: dict[str, Any]) -> Text:
    is_judged = player["successes"] or player["failures"]
    shown = _COUNTS if is_judged else ("checks", "criticals", "fumbles")
    counts = listed(say(f"log.count.{count}", count=player[count]) for count in shown)
    return say("log.line", name=player["name"], text=counts)
