"""`/history` and `/undo`: reading the ledger, and taking an entry back."""

from collections.abc import Sequence
from typing import Annotated

from tabard.actions import (
    Args,
    Call,
    Context,
    EntryId,
    Key,
    Line,
    Member,
    Refusal,
    Result,
    Text,
    Trait,
    action,
    describe_changes,
    describe_time,
    fill,
    lines,
    listed,
    say,
    syntax,
)
from tabard.game import Change, Entry, RollNote, Viewer, accounts_of
from tabard.text import one_line

_MAX_ENTRIES = 10
_MAX_CHANGES = 4


class HistorySearch(Args):
    """The key and the player whose changes to show. Either may be left out."""

    key: Key | None = None
    user_id: Member = None


class UndoArgs(Args):
    """Whose last change to undo, or which ledger entry."""

    user_id: Member = None
    entry: Annotated[str | None, EntryId] = None


@action("undo", aliases=["撤销"], rank=800, traits=Trait.LAPSES)
def undo(ctx: Context, args: UndoArgs) -> Result:
    """Take back the speaker's last change, or for a keeper, anyone's."""
    table = ctx.table
    author = ctx.player(args.user_id) if args.user_id or not (table.is_keeper or args.entry) else None
    # Any member may start a story, which must not put their earlier changes out of an admin's reach.
    past_stories = bool(args.user_id) and table.may_administer and not table.is_sealed
    entry = table.ledger.last_standing(author, args.entry, past_stories)
    if entry is None:
        raise Refusal("undo.already" if args.entry else "undo.nothing")
    if entry.user != ctx.speaker.user and not table.is_keeper:
        raise Refusal("undo.not_yours", name=entry.name)
    reverted = table.undo(entry)
    changes = table.readers.filter(reverted)
    named = {"", *(change.owner for change in changes)}
    unseen = dict.fromkeys(change.owner for change in reverted if change.owner not in named)
    hidden = say("change.veiled", owners=listed(list(unseen)[:_MAX_CHANGES])) if unseen else ""
    text = say("undo.done", changes=lines(describe_changes(changes), hidden))
    rolls = table.readers.filter(entry.rolls)
    dice_note = say("undo.dice_stand", rolls=_rolls(rolls)) if rolls else ""
    return Result(lines(text, dice_note), {"undone": entry.id})


@action("history", rank=810, only_reads=True)
def history(ctx: Context, args: HistorySearch) -> Result:
    """Show the latest changes that the whole table may see."""
    system = ctx.table.system
    wanted = [system.canonical(step) for step in args.key.split(".")] if args.key else []
    owner = ctx.player(args.user_id) if args.user_id else None

    accounts = accounts_of(ctx.table.transaction, owner) if owner else []

    def is_wanted(change: Change) -> bool:
        steps = zip(change.path, wanted, strict=False)
        on_the_path = all(system.canonical(step) == name for step, name in steps)
        return on_the_path and (not owner or change.record.partition.owner in accounts)

    # The reply is public, so it shows what the whole table may see, whoever asks.
    entries = ctx.table.ledger.latest(Viewer(), _MAX_ENTRIES, is_wanted)
    if not entries:
        return Result(say("history.none_for", key=args.key) if args.key else say("history.none"), [])
    rows, undone = [_row(entry, ctx.now) for entry in entries], {id for e in entries for id in e.undoes}
    data = [
        {
            "id": entry.id,
            "at": entry.at,
            "user": entry.user,
            "name": entry.name,
            "keys": [change.key for change in entry.changes],
            "text": ctx.worded(row),
            "undone": entry.id in undone,
            "undoes": list(entry.undoes),
        }
        for entry, row in zip(entries, rows, strict=True)
    ]
    return Result(lines(*rows), data)


@syntax("history", "history", "历史")
def read_history(line: Line) -> Call:
    """Parse `/history`, with a key, a mention or both."""
    return fill(history, line, user_id=line.sole_mention())


def _row(entry: Entry, now: float) -> Text:
    changes = describe_changes(entry.changes, _MAX_CHANGES)
    if entry.rolls:
        changes = say("history.with_dice", changes=changes, rolls=_rolls(entry.rolls))
    kind = "undo" if entry.undoes else "by_model" if entry.door == "gm" else "change"
    return say(f"history.{kind}", changes=changes, name=entry.name, when=describe_time(entry.at, now))


def _rolls(rolls: Sequence[RollNote]) -> Text:
    shown = [f"{one_line(roll.expression, 40)} = {roll.total}" for roll in rolls[:_MAX_CHANGES]]
    return listed([*shown, "…" if len(rolls) > len(shown) else ""])
