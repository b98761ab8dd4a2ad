"""Experience points: `/xp`, and what a fight's end gives."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Context,
    Named,
    Refusal,
    Result,
    Role,
    Text,
    Whose,
    action,
    lines,
    listed,
    report,
    say,
)
from tabard.game import Character, Table
from tabard_dnd.building.levels import level_for_xp
from tabard_dnd.scores import number, xp_key


class ExperienceArgs(Whose):
    """An amount of XP for one character, or with `party` for each."""

    amount: int | None = Field(None, ge=1, le=1_000_000)
    party: Annotated[bool, Named] = False


@action("xp", system="dnd", rank=26)
def give_experience(ctx: Context, args: ExperienceArgs) -> Result:
    """Show a character's XP, or add to it, or to that of each character who has a level."""
    sheet = ctx.table.character(args.user_id)
    if args.amount is None:
        if args.party:
            raise give_experience.missing("amount")
        points = number(sheet, xp_key(sheet))
        return Result(sheet.phrase("experience.shown", points=points), {"xp": points})
    if args.party:
        ctx.require(Role.KEEPER)
    if not (sheets := party_of(ctx.table) if args.party else [sheet]):
        raise Refusal("encounter.no_party")
    return report(ctx, {"xp": args.amount}, add_experience(sheets, args.amount))


def party_of(table: Table) -> list[Character]:
    """Return the players' living characters that have a level."""
    sheets = dict.fromkeys(map(table.characters.active, table.roster.players))
    return [each for each in sheets if number(each, "level") > 0 and not number(each, "dead")]


def add_experience(sheets: Sequence[Character], points: int) -> Text:
    """Add XP to each sheet, and say so, naming whoever has earned a level."""
    for sheet in sheets:
        sheet.add(xp_key(sheet), points)
    ready = [
        each.owner for each in sheets if 0 < number(each, "level") < level_for_xp(number(each, xp_key(each)))
    ]
    names = listed(each.owner for each in sheets)
    earned = say("experience.each" if sheets[1:] else "experience.one", points=points, names=names)
    return lines(earned, say("experience.level_up", names=listed(ready)) if ready else "")
