"""Receipts: lines written by code that say what a turn really did, whatever the model's words claim."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from tabard.actions import Result, Text, describe_changes, describe_roll, describe_value, lines, say
from tabard.engine import StepOutcome
from tabard.game import MISSING, TABLE, Change, Character, Kind, Table, Viewer
from tabard.game.collections import STATE, collection_named
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import Maybe
from tabard.text import one_line
from tabard.wording import Lang, Span, joined, render

MARK = "▸"
MAX_RECEIPT_LINES = 5

MAX_CHANGES = 8
_MAX_CHANGES_BUT_A_BUILD = 20
"""A call that changes more of one sheet has made it, and its receipt says so."""
_MAX_VALUE_CHARS = 60
_LIKE_THE_MARK = re.compile("[▶-▻‣⊳⊵⏵⏩⧐➢-➤⮞⮚⯈🞂🢒ᐅᐳ⫸]\ufe0f?")


def without_marks(words: str) -> str:
    """Return a model's words with nothing left in them that could pass for the start of a receipt."""
    return _LIKE_THE_MARK.sub("-", words)


def receipts(result: object, table: Table, viewer: Viewer, hidden: Text = "") -> list[Text]:
    """Return the lines for one step's rolls, changes and notices, as far as `viewer` may see them.

    Args:
        result: What the step returned. A `Result` may have its own receipt for its rolls.
        table: The table that the step ran on.
        hidden: What stands for a roll that the viewer may not see.
    """
    rows: list[Text]
    if (own := _own_receipt(result, table, viewer)) is not None:
        rows = [own]
    else:
        rows = [describe_roll(roll) if viewer.sees(who) else hidden for roll, who in table.rolls]
    rows += describe_plainly(shown_changes(result, table, viewer), MAX_CHANGES)
    return [*filter(None, rows), *(notice.text for notice in viewer.filter(table.notices))]


def shown_changes(result: object, table: Table, viewer: Viewer) -> list[Change]:
    """Return the changes of one step that its `receipts` give lines of their own."""
    own, changes = _own_receipt(result, table, viewer), viewer.filter(table.changes)
    # Such as the rounds left in a gun, or the numbers of a weapon that has been taken up.
    plain = [each for each in changes if not (each.path[1:] and table.system.knows(each.path[0]))]
    return (plain or changes) if own is None else _beside(table, table.worded(own), plain)


def describe_plainly(changes: Sequence[Change], most: int | None = None) -> list[Text]:
    """Return a line for each record that has changed, as `describe_changes` does, but with no JSON in it."""
    by_record: dict[object, list[Change]] = {}
    for change in changes:
        by_record.setdefault(change.record, []).append(_without_json(change))
    return list(filter(None, (describe_changes(each, most) for each in by_record.values())))


def fitted(
    events: Sequence[Text],
    working: Sequence[Text],
    last: Sequence[Text],
    lang: Lang,
    more: str = "receipts.more",
) -> list[Text]:
    """Return at most `MAX_RECEIPT_LINES` lines, and say so if any event is left out.

    Args:
        events: What happened, in order.
        working: Those of their lines that only show the dice behind another, which are the first to go.
        last: What must be shown after them, such as who is to roll. Each takes one line.
        more: The key of the phrase that says where the rest can be read.
    """
    rows, dice = _split(events, lang), _split(working, lang)
    ending = [joined(_split([each], lang), " · ") for each in last if each]
    ending[MAX_RECEIPT_LINES - 2 :] = filter(None, [joined(ending[MAX_RECEIPT_LINES - 2 :], " · ")])
    if len(rows) > (room := MAX_RECEIPT_LINES - len(ending)):
        rows = [row for row in rows if row not in dice]
    if len(rows) == room + 1:  # Saying that one is left out would take as much room.
        rows[-2:] = [joined(rows[-2:], " · ")]
    if len(rows) > room:
        # The first say how it began and the last how it came out, so those between them go.
        first, left_out = (room + 1) // 2, say(more, count=len(rows) - room)
        rows = [*rows[: first - 1], [rows[first - 1], left_out], *rows[len(rows) - room + first :]]
    return [*rows, *ending]


def line_count(texts: Iterable[Text], lang: Lang) -> int:
    """Return how many lines some texts take."""
    return len(_split(texts, lang))


def words_for(value: Maybe) -> str:
    """Return a list or an object as words, such as `rope, torch`. Any other value is as it is typed."""
    if isinstance(value, list):
        return ", ".join(map(words_for, value))
    if isinstance(value, dict) and not formula_of(value):
        return ", ".join(f"{key} {words_for(each)}" for key, each in value.items() if each != "")
    return "" if value is MISSING else value if isinstance(value, str) else describe_value(value)


def _own_receipt(result: object, table: Table, viewer: Viewer) -> Text | None:
    """Return the receipt that a result has for its rolls, if the viewer may be shown it."""
    if not isinstance(result, Result):
        return None
    # A monster's dice are its keeper's, but its handler may vouch for a receipt that leaves them out.
    is_vouched = result.discloses and result.audience == TABLE
    return result.receipt if is_vouched or all(viewer.sees(who) for _, who in table.rolls) else None


def _beside(table: Table, receipt: str, changes: list[Change]) -> list[Change]:
    """Return the changes to sheets and shared values that are worth a line beside a call's own receipt."""
    counts = Counter(change.record for change in changes)
    return [
        change
        for change in changes
        if (change.record.collection == STATE.name or isinstance(table.open(change.record), Character))
        and change.kind is not Kind.NOTE
        and counts[change.record] <= _MAX_CHANGES_BUT_A_BUILD
        and not (isinstance(change.after, str) and change.after and change.after in receipt)
    ]


def _without_json(change: Change) -> Change:
    """Return a change in which any list or object has become words. A list gives only what came or went."""
    before, after = change.before, change.after
    if collection_named(change.record.collection).describe or not any(map(_is_json, (before, after))):
        return change
    if change.kind in (Kind.PUSH, Kind.PULL):
        return change._replace(operand=one_line(words_for(change.operand), _MAX_VALUE_CHARS))
    if isinstance(before, list) and isinstance(after, list):
        came, went = (
            [each for each in one if each not in other] for one, other in ((after, before), (before, after))
        )
        if bool(came) != bool(went):
            operand = one_line(words_for(came or went), _MAX_VALUE_CHARS)
            return change._replace(kind=Kind.PUSH if came else Kind.PULL, operand=operand)
    old, new = (words_for(each) or "-" if _is_json(each) else each for each in (before, after))
    return change._replace(
        splice=change.splice._replace(path=change.path[1:], old=old, new=new), operand=MISSING
    )


def _is_json(value: Maybe) -> bool:
    return isinstance(value, list | dict) and not formula_of(value)


def _split(texts: Iterable[Text], lang: Lang) -> list[Text]:
    """Return each line of some texts."""
    rows: list[list[Span]] = [[]]
    for span in render(lines(*texts), lang):
        first, *others = span.text.split("\n")
        rows[-1].append(span._replace(text=first))
        rows += [[span._replace(text=each)] for each in others]
    return [shown for row in rows if (shown := [span for span in row if span.text])]


def public_rolls(steps: Iterable[StepOutcome[Any]]) -> list[Text]:
    """Return the lines for a turn's open rolls, which are shown even if the turn is never committed."""
    rows: list[Text] = []
    for result, table in steps:
        rolls = [describe_roll(roll) for roll, who in table.rolls if who == TABLE]
        # A check's receipt says whose it was and how it went. Any other would tell of a change that is lost.
        is_only_rolled = rolls and len(rolls) == len(table.rolls) and not table.changes
        receipt = result.receipt if isinstance(result, Result) else None
        rows += [receipt] if is_only_rolled and receipt else rolls
    return rows


def marked(rows: Iterable[Text], lang: Lang) -> Text:
    """Return rows as receipts, each line starting with the mark.

    The model chooses keys and values, so anything like the mark is taken out of the rows first.
    """
    spans = render(lines(*rows), lang)
    body = [span._replace(text=without_marks(span.text).replace("\n", f"\n{MARK} ")) for span in spans]
    return [Span(f"{MARK} "), *body] if body else ""
