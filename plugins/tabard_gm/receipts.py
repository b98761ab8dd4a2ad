"""What a turn really did, written by code so that the model's words can be checked against it."""

import re
from typing import Any

from tabard.actions import Result, Text, describe_changes, describe_roll, lines, say
from tabard.actions.play import Outcome
from tabard.game import Viewer

_MARK = "▸"
_LIKE_THE_MARK = re.compile("[▶-▻‣⊳⏵➢-➤⮞⯈🞂]\ufe0f?")


def without_marks(words: str) -> str:
    """The model's words, with nothing left in them that could pass for the start of a receipt."""
    return _LIKE_THE_MARK.sub("-", words)


def receipts(steps: list[Outcome[Any]], viewer: Viewer) -> Text:
    rows: list[Text] = []
    for result, table in steps:
        if isinstance(result, Result) and result.receipt and all(viewer.sees(who) for _, who in table.rolls):
            rows.append(result.receipt)
        else:
            rows += [
                describe_roll(roll) if viewer.sees(who) else say("gm.hidden_roll")
                for roll, who in table.rolls
            ]
        rows += [describe_changes([change]) for change in viewer.filter(table.changes)]
        rows += [notice.text for notice in viewer.filter(table.notices)]
    return lines(*([f"{_MARK} ", row] for row in rows))
