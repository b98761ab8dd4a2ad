"""`/log stat`: each player's open checks while a log was recording.

They are noted from each result's `checks`, so the game master's rolls count like those that are typed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tabard.actions import (
    Call,
    Context,
    Line,
    Proceed,
    Refusal,
    Result,
    Text,
    Trait,
    Verdict,
    action,
    fill,
    intercept,
    lines,
    listed,
    say,
    syntax,
)
from tabard.dice.syntax import Batch
from tabard.game import NARRATOR, TABLE, Json, UserId
from tabard.store import JsonObject
from tabard.wording import catalog
from tabard_log.commands import LogName
from tabard_log.storage import LogStorage

_MAX_ROWS = 30
_COUNTS = ("checks", "successes", "failures", "criticals", "fumbles")


@intercept
def note_checks(ctx: Context, call: Call, proceed: Proceed) -> Result:
    """Add a call's open checks to the log that is recording."""
    result, table = proceed(call), ctx.table
    # A narrator's bare d20 is for a table of its own, and is nobody's check.
    is_plain_roll = Trait.PLAIN_ROLL in call.action.traits and ctx.speaker.user != NARRATOR
    is_open = result.audience == TABLE and (result.discloses or not table.has_read_secret)
    if not ((result.checks or is_plain_roll) and is_open) or table.origin.chat.is_aside:
        return result
    storage = LogStorage(table.transaction, table.partition.owner)
    if log := storage.recording:
        for user, level, success in _typed_by_hand(ctx, call) if is_plain_roll else result.checks:
            if user:
                name = table.characters.active(user).owner
                check = {"user": user, "name": name, "level": level, "success": success}
                storage.append(log.checks, {**check, "after": log.written})
    # A call that ran this one may hand the result on as its own.
    return replace(result, checks=()) if result.checks else result


def _typed_by_hand(ctx: Context, call: Call) -> list[Verdict]:
    """Return a plain roll's judged rolls as checks, and its d20s where a check is often typed that way."""
    try:
        user = ctx.actor(call.arguments.get("user_id")).user
    except Refusal:  # The mention was only a part of the reason.
        user = ctx.actor().user
    verdicts = []
    for roll in (roll for roll, audience in ctx.table.rolls if audience == TABLE):
        if roll.judgement and roll.faces and not isinstance(roll.expression, Batch):
            verdicts.append(Verdict.of(user, roll))
        elif roll.natural is not None and ctx.table.has_d20_checks:
            verdicts.append(
                Verdict.of_d20(user, replace(roll))
            )  # A copy, since nothing judged the roll itself.
    return verdicts


@action("log stat", aliases=["stats", "统计"], traits=Trait.ANNOUNCED)
def stat(ctx: Context, args: LogName) -> Result:
    """Show how each player's checks came out during a log."""
    storage = LogStorage.of(ctx)
    log = storage.find(args.name)
    players = storage.search(log.checks, _tally)
    if not players:
        return Result(say("log.no_checks", name=log.name), [], off_record=True)
    data: list[Json] = [*players]
    rows = (_describe(player, ctx.table.system.name) for player in players[:_MAX_ROWS])
    return Result(lines(say("log.checks_in", name=log.name), *rows), data, off_record=True)


@syntax("log", "stat")
def read_stat(line: Line) -> Call:
    """Parse SealDice's `.stat log 第一夜 --all`."""
    line.keyword("log")
    return fill(stat, Line(line.rest().removesuffix("--all")))


def _tally(checks: Iterator[JsonObject]) -> list[dict[str, Any]]:
    """Return each player's counts under the name that they had last. Whoever rolled most comes first."""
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


def _describe(player: dict[str, Any], system: str) -> Text:
    """Return a player's line. A game may have its own words for a count, under `SYSTEM.count`."""
    is_judged = player["successes"] or player["failures"]
    shown = _COUNTS if is_judged else ("checks", "criticals", "fumbles")
    authors = {count: system if f"{system}.count.{count}" in catalog else "log" for count in shown}
    counts = listed(say(f"{author}.count.{count}", count=player[count]) for count, author in authors.items())
    return say("log.line", name=player["name"], text=counts)
