"""Hit points in words: a player's as numbers, a monster's as healthy, hurt or down."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from tabard.actions.arguments import Suggest
from tabard.actions.context import Context
from tabard.actions.describe import describe_changes
from tabard.actions.report import undo_button
from tabard.actions.result import Result
from tabard.actions.rolls import describe_roll
from tabard.game import KEEPERS, TABLE, Character, Json, Table
from tabard.game.targets import reach, targets
from tabard.wording import Text, lines, say


def _target_names(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    return (target.name for target in targets(ctx.table))


TargetName = Annotated[str, Field(max_length=100), Suggest(_target_names)]


def health(table: Table, sheet: Character) -> str | None:
    """`healthy`, `hurt` or `down`: all that players may know of a monster. None without hit points."""
    with reach(table, sheet):
        left, most = map(sheet.calculator.number, ("hp", "hpmax"))
    return None if left is None else "down" if left <= 0 else "hurt" if left < (most or 0) else "healthy"


def vitals(table: Table, sheet: Character) -> str:
    """`HP 9/12+5 AC 15`, with temporary hit points after the plus."""
    with reach(table, sheet):
        left, most, extra, armour = map(sheet.calculator.number, ("hp", "hpmax", "thp", "ac"))
    points = f"HP {left}{f'/{most}' if most else ''}{f'+{extra}' if extra else ''}"
    return f"{'' if left is None else points} {'' if armour is None else f'AC {armour}'}".strip()


def report_health(
    ctx: Context, sheet: Character | None, headline: Text = "", data: Mapping[str, Json] = {}
) -> Result:
    """Tell the table what happened to a character. Secret changes and dice go to the keepers alone."""
    table, known = ctx.table, dict(data)
    state: Text = ""
    if sheet and not sheet.is_secret:
        known["hp"] = sheet.calculator.number("hp")
    elif sheet and (word := health(table, sheet)):
        known["health"], state = word, say("health.of", name=sheet.owner, health=say(f"health.{word}"))

    def told(audience: str) -> Text:
        # Effects announce themselves; only what happened to sheets is listed.
        changes = [change for change in table.changes if change.audience == audience and change.owner]
        rolls = [describe_roll(roll) for roll, whose in table.rolls if whose == audience]
        return lines(describe_changes(changes), *rolls)

    return Result(
        lines(headline, state, told(TABLE)),
        known,
        buttons=undo_button(table),
        also=[Result(told(KEEPERS), audience=KEEPERS)],
        discloses=True,
    )
