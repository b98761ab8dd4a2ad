"""One d20 with everything that bears on it: what checks, saves and attacks share."""

from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from tabard import dice
from tabard.actions import Context, Named, Text, listed, say
from tabard.dice.results import handfuls
from tabard.game import Audience, Character
from tabard.game.systems import RollKind

Edge = Annotated[Literal["advantage", "disadvantage"] | None, Named]
Formula = Annotated[str, Field(max_length=200)]


class D20(NamedTuple):
    roll: dice.Roll
    effects: list[str]

    @property
    def face(self) -> int:
        return next(handfuls(self.roll.tree)).kept[0]

    @property
    def influences(self) -> Text:
        return say("dnd.influences", effects=listed(self.effects)) if self.effects else ""


def roll_d20(
    ctx: Context,
    sheet: Character,
    kind: RollKind,
    terms: str,
    edges: Iterable[str | None] = (),
    audience: Audience | None = None,
    lowest: int | None = None,
) -> D20:
    """Any advantage and any disadvantage cancel. A monster's dice show its bonus, so they are secret."""
    effects = sheet.effects.on(kind)
    signs = {1 if edge == "advantage" else -1 for edge in edges if edge} | {each.edge for each in effects}
    floor = f"mi{lowest}" if lowest else ""
    die = {0: f"1d20{floor}", 1: f"2d20{floor}kh1", -1: f"2d20{floor}kl1"}[sum(signs)]
    roll = ctx.table.roll(
        die + terms + sheet.effects.bonus(kind), sheet, audience or sheet.collection.audience
    )
    return D20(roll, [each.name for each in effects])
