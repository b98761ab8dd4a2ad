"""The usual result of an action that changes something."""

from tabard.actions.context import Context
from tabard.actions.describe import describe_changes
from tabard.actions.registry import registry
from tabard.actions.result import Button, Result
from tabard.actions.rolls import describe_reason, describe_roll
from tabard.game import Json, Table
from tabard.wording import Text, lines, say

_MOST_ROLLS = 12


def report(ctx: Context, data: Json = None, headline: Text | None = None, reason: str = "") -> Result:
    """Tell the table what this call changed, a rule system's side effects included, and the dice behind it.

    A `headline` stands in for the list of changes, and a `reason` follows it.
    """
    table, readers = ctx.table, ctx.table.readers
    rolls = [describe_roll(roll) for roll, audience in table.rolls if readers.sees(audience)]
    changes = headline or describe_changes(readers.filter(table.changes))
    if reason:
        changes = [changes, describe_reason(reason)]
    text = lines(changes, *rolls[:_MOST_ROLLS], "…" if len(rolls) > _MOST_ROLLS else "")
    return Result(text, data, buttons=undo_button(table))


def undo_button(table: Table) -> list[Button]:
    """A button that takes back the entry now being made, where `/undo` is loaded."""
    if not table.changes or "undo" not in registry.spellings():
        return []
    return [Button(say("button.undo"), registry["undo"].call(entry=table.mark.entry))]
