"""The commands that help a table along: `/story journal`, `receipts`, `hint`, `roll` and `skip`."""

from functools import partial
from typing import Annotated, get_args

from pydantic import Field

from tabard.actions import Args, Context, Instead, Refusal, Result, Spoken, Text, action, lines, listed, say
from tabard.fights import turn_order
from tabard.game import Json, Table, UserId
from tabard.game.targets import matching
from tabard.text import clip, fold
from tabard.wording import joined
from tabard_gm.receipts import marked
from tabard_gm.story.commands.speak import speak
from tabard_gm.story.memory.memory import Memory
from tabard_gm.story.players import require_player
from tabard_gm.story.state import Story, TurnState, require_at_table
from tabard_gm.story.terms import PastStories
from tabard_gm.story.turn.checks import open_checks, owed_checks, roll_asked
from tabard_gm.story.turn.turn import take_turn
from tabard_gm.story.turn.typed import with_fight_played
from tabard_gm.story.world import EntryKind, JournalEntry, World

_MAX_SHOWN_ENTRIES = 12
_MAX_PAST_CHARS = 200


class JournalArgs(Args):
    """The entry to show in full, if one is wanted."""

    name: str = Field("", max_length=100)


class HintArgs(Args):
    """What the table is stuck on, if it can say."""

    topic: Annotated[str, Spoken] = Field("", max_length=500)


class RollArgs(Args):
    """The skill that was asked for, if the speaker owes several checks."""

    skill: str = Field("", max_length=200)


class SkipArgs(Args):
    """Who must be waited for, so that a late press of a button skips nobody else."""

    name: str = Field("", max_length=100)


@action("story journal", aliases=["手记", "线索"], only_reads=True)
def journal(ctx: Context, args: JournalArgs) -> Result:
    """Show what the players know: where they are, their quests, their clues and whom they have met."""
    table, world = ctx.table, World(ctx.table)
    if not Story.exists(table):
        if not (past := PastStories.load(table).stories):
            raise Refusal("story.none")
        rows = [say("journal.past", title=e.title, summary=clip(e.summary, _MAX_PAST_CHARS)) for e in past]
        return Result(lines(*rows), {"past": [each.model_dump() for each in past]})
    entries = world.journal()
    data: dict[str, Json] = {"place": world.place, "time": world.time, "day": world.day}
    data["entries"] = [each._asdict() for each in entries]
    if args.name:
        if not (found := matching(args.name, [(each.name, each) for each in entries])):
            raise Refusal("journal.unknown")
        return Result(lines(*(_describe(each) for _, each in found[:_MAX_SHOWN_ENTRIES])), data)
    heading = joined([world.place, say("journal.day", day=world.day), world.time], " · ")
    sections = (
        _section(kind, [each for each in entries if each.kind == kind]) for kind in get_args(EntryKind)
    )
    return Result(lines(heading, *sections, "" if entries else say("journal.empty")), data)


@action("story receipts", aliases=["明细"], only_reads=True)
def show_receipts(ctx: Context, args: Args) -> Result:
    """Show all that the last turn rolled and changed."""
    Story.required(ctx.table)
    rows = last.receipts if (last := Memory.load(ctx.table).last) else []
    return Result(marked(rows, ctx.table.lang) or say("receipts.none"), list(rows))


@action("story hint", aliases=["提示"])
def hint(ctx: Context, args: HintArgs) -> Result:
    """Ask the game master for a nudge."""
    require_player(ctx)
    Story.running(ctx.table)
    return speak(ctx, args.topic, is_hint=True)


@action("story roll", aliases=["检定"])
def roll(ctx: Context, args: RollArgs) -> Result:
    """Roll a check that the speaker owes. Unlike `/check`, it rolls nothing once that has been answered."""
    Story.running(ctx.table)
    require_at_table(ctx.table)
    canonical = ctx.table.system.canonical
    for asked in owed_checks(ctx.table):
        if not args.skill or canonical(args.skill) == canonical(asked.skill):
            raise Instead(partial(roll_asked, asked, take_turn, ""))
    raise Refusal("asked.not_owed")


@action("story skip", aliases=["跳过"])
def skip(ctx: Context, args: SkipArgs) -> Result:
    """Go on without whoever is being waited for: roll the checks that they owe, or pass their turn."""
    table = ctx.table
    require_player(ctx)
    Story.running(table)
    require_at_table(table)
    if asked := open_checks(table, TurnState.load(table)):
        _require_awaited(table, args.name, [each.user for each in asked])
        rolled = [roll_asked(each, take_turn, "", ctx) for each in asked]
        told = lines(*(each.receipt or each.text for each in rolled))
        return Result(told, {"skipped": len(asked)}, job=take_turn, discloses=True)
    if not (turn := turn_order().turn(table)):
        raise Refusal("fighting.nobody_awaited")
    _require_awaited(table, args.name, [turn.user] if turn.user else [])
    text = say("fighting.skipped", name=table.characters.active(turn.user).owner) if turn.user else ""
    skipped = Result(text, {"skipped": 1}, receipt=text, discloses=True)
    return with_fight_played(ctx, skipped, turn, passes_turn=True)


def _require_awaited(table: Table, name: str, users: list[UserId]) -> None:
    if name and fold(name) not in (fold(table.characters.active(user).owner) for user in users):
        raise Refusal("asked.not_awaited", name=name)


def _section(kind: EntryKind, entries: list[JournalEntry]) -> Text:
    """Return the latest entries of a kind in full, and the names of the earlier ones."""
    if not entries:
        return ""
    heading, latest = say(f"journal.heading.{kind}"), entries[-_MAX_SHOWN_ENTRIES:]
    if kind == "done" or not any(each.text for each in latest):
        return [heading, listed(each.name for each in entries[-4 * _MAX_SHOWN_ENTRIES :])]
    earlier = [each.name for each in entries[-5 * _MAX_SHOWN_ENTRIES : -_MAX_SHOWN_ENTRIES]]
    return lines(
        heading, *map(_describe, latest), say("journal.earlier", names=listed(earlier)) if earlier else ""
    )


def _describe(entry: JournalEntry) -> Text:
    return say("journal.entry", name=entry.name, text=entry.text) if entry.text else f"· {entry.name}"
