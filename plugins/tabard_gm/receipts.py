"""What a turn really did, written by code so that the model's words can be checked against it."""

from tabard.actions import Text, describe_changes, describe_roll, lines, say
from tabard.game import Table, Viewer

MARK = "▸"
"""Starts every receipt, and is taken out of whatever the model writes."""


def receipts(steps: list[Table], viewer: Viewer) -> Text:
    rows: list[Text] = []
    for step in steps:
        for roll, audience in step.rolls:
            rows.append(describe_roll(roll) if viewer.sees(audience) else say("gm.hidden_roll"))
        rows += [describe_changes([change]) for change in viewer.filter(step.changes)]
        rows += step.notices
    return lines(*([f"{MARK} ", row] for row in rows))
