"""Health and defence in replies: a player's as numbers, and a monster's as healthy, hurt or down."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field

from tabard.actions.arguments import InScene, Suggest
from tabard.actions.calls import Result
from tabard.actions.context import Context
from tabard.actions.describe import describe_changes, describe_reason, describe_roll, undo_button
from tabard.game import (
    KEEPERS,
    TABLE,
    Change,
    Character,
    Collection,
    Json,
    Record,
    Table,
    register_collection,
)
from tabard.game.targets import reach, targets
from tabard.text import narrow, one_line
from tabard.wording import Refusal, Text, joined, lines, say

_TARGET_NAMES = Suggest(lambda ctx, _: (target.name for target in targets(ctx.table)))
TargetName = Annotated[str, Field(max_length=100), _TARGET_NAMES, InScene]
"""An argument that names someone in the scene. Pass it to `tabard.game.targets.find_target`."""
TargetNames = Annotated[str, Field(max_length=2_000), _TARGET_NAMES, InScene]
"""An argument that names several, with commas between them. Pass it to `find_targets`."""

_MAX_SHOWN_ROLLS = 8


def _may_undo_hit(table: Table, record: Record) -> None:
    """Refuse all but a keeper, since hitting and undoing at will would reveal a monster's health."""
    if not table.is_keeper:
        raise Refusal("health.keepers_undo", name=table.roster.name_of(table.origin.player))


def _describe_hit(change: Change) -> Text:
    return say("health.now", health=say(f"health.{change.operand}"))


HITS = register_collection(Collection("hits", _may_undo_hit, describe=_describe_hit))
"""A collection that stores nothing. Its notes show a change to a monster in the table's history."""


def health(table: Table, sheet: Character) -> str | None:
    """Return `healthy`, `hurt` or `down`, or None for a sheet with no health.

    That is all that players may know of a monster.
    """
    with reach(table, sheet):
        if sheet.system.is_down(sheet):
            return "down"
        left, most = map(sheet.calculator.number, (sheet.system.parts.health, sheet.system.parts.maximum))
    return None if left is None else "hurt" if left < (most or 0) else "healthy"


def defence(table: Table, sheet: Character) -> int | None:
    """Return what an attack must reach, effects included, or None for a sheet with no defence."""
    key = sheet.system.parts.defence
    with reach(table, sheet):
        worn = (sheet.system.in_rolls(sheet, key) or sheet.calculator.number(key)) if key else None
    return None if worn is None else worn + sum(effect.armour for effect in sheet.effects.all)


def vitals(table: Table, sheet: Character, with_defence: bool = True) -> str:
    """Return a sheet's health and defence under its system's labels: `HP 9/12 (Temp HP 5) AC 15`."""
    system, parts = sheet.system, sheet.system.parts
    with reach(table, sheet):
        left, most, extra = map(sheet.calculator.number, (parts.health, parts.maximum, parts.temporary))
    temporary = f" ({system.label(parts.temporary, table.lang)} {extra})" if extra else ""
    points = f"{left}{f'/{most}' if most else ''}{temporary}"
    armour = defence(table, sheet) if with_defence else None
    shown = [(parts.health, None if left is None else points), (parts.defence, armour)]
    return " ".join(
        f"{system.gauge_label(key, table.lang)} {number}" for key, number in shown if number is not None
    )


def signed_amount(ctx: Context, text: str, sheet: Character | None = None) -> float:
    """Return a typed gain or loss, as `whole_amount` does.

    Raises:
        Refusal: For `-1d4+2`, which is nearly always meant as a loss of 1d4+2, and is not one.
    """
    typed = narrow(text).strip()
    if typed.startswith("-") and "+" in re.sub(r"\(.*\)", "", typed):
        raise Refusal("health.mixed_signs", amount=one_line(typed[1:], 60))
    return whole_amount(ctx, text, sheet)


def whole_amount(ctx: Context, text: str, sheet: Character | None = None) -> float:
    """Return the whole number that a text comes to, rolling any dice with a sheet's values.

    Raises:
        Refusal: For a fraction. `28/2` is 14, but `9/12` is how a sheet shows health, and so no amount.
    """
    pair = re.fullmatch(r"([0-9]{1,9})\s*/\s*([0-9]{1,9})", narrow(text).strip())
    if (pair and int(pair[2]) >= int(pair[1])) or (amount := ctx.amount(text, sheet)) % 1:
        raise Refusal("health.not_whole", amount=one_line(text, 30))
    return amount


def describe_states(table: Table, sheets: Sequence[Character]) -> Text:
    """Return how characters now stand, on one line: a player's health, and how a monster looks."""
    states: list[Text] = []
    for sheet in dict.fromkeys(sheets):
        if not sheet.is_secret:
            states.append(f"{sheet.owner} {vitals(table, sheet, with_defence=False)}")
        elif word := health(table, sheet):
            states.append(say("health.of", name=sheet.owner, health=say(f"health.{word}")))
    return joined(states, " · ")


def report_health(
    ctx: Context,
    sheet: Character | Sequence[Character] | None,
    headline: Text = "",
    data: Mapping[str, Json] = {},
    reason: str = "",
    lists_changes: bool = True,
) -> Result:
    """Return a result that tells the table what happened to a character.

    Secret changes and secret dice go to the keepers alone. The table is told how a monster looks.

    Args:
        ctx: The call's context, whose changes and rolls are described.
        sheet: The character or characters who were hurt or healed, if any were.
        headline: What to say first.
        data: The result for programs. A player's health is added as `hp`, and a monster's state as `health`.
        reason: The player's reason.
        lists_changes: Whether each change to a player's sheet is listed, and not just how they now stand.
    """
    table, known = ctx.table, dict(data)
    sheets = [sheet] if isinstance(sheet, Character) else list(dict.fromkeys(sheet or ()))
    # Effects announce themselves; only what happened to sheets is listed.
    on_sheets = [change for change in table.changes if change.owner]
    present = [target.sheet for target in targets(table)] if any(each.is_secret for each in sheets) else []
    for each in sheets:
        if not each.is_secret:
            known["hp"] = each.calculator.number(each.system.parts.health)
        elif word := health(table, each):
            known["health"] = word
            if each in present and any(change.record == each.address for change in on_sheets):
                table.record(HITS).note(each.owner, "hp", word)
    state = describe_states(table, [each for each in sheets if each.is_secret or not lists_changes])
    if sheets[1:]:
        known = {**data, "states": ctx.worded(describe_states(table, sheets))}

    def rolled(audience: str) -> Text:
        rolls = [roll for roll, whose in table.rolls if whose == audience]
        return lines(*map(describe_roll, rolls[:_MAX_SHOWN_ROLLS]), "…" if rolls[_MAX_SHOWN_ROLLS:] else "")

    def changed(audience: str) -> Text:
        return describe_changes([change for change in on_sheets if change.audience == audience])

    outcome = lines(headline, state, changed(TABLE) if lists_changes else "")
    return Result(
        lines([outcome, describe_reason(reason)] if reason else outcome, rolled(TABLE)),
        known,
        buttons=undo_button(table),
        also=[Result(lines(changed(KEEPERS), rolled(KEEPERS)), audience=KEEPERS)],
        receipt=lines(rolled(TABLE), state),
        discloses=True,
    )
