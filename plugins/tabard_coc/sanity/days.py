"""`/day`: what has been lost in this game day, and its end."""

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Result,
    Role,
    Text,
    Trait,
    action,
    fill,
    lines,
    listed,
    report,
    say,
    syntax,
)
from tabard.game import Character, Json, Table
from tabard.game.teams import Teams
from tabard_coc.sanity.losses import Mind, end_day, is_day_under_way


@action("day show", aliases=["查看"], default=True, only_reads=True, system="coc", rank=55)
def show(ctx: Context, args: Args) -> Result:
    """Show each investigator's losses of SAN in this game day, and any insanity."""
    table, rows, data = ctx.table, list[Text](), list[Json]()
    for sheet in map(table.characters.active, Teams(table).party):
        tally, kinds = (mind := Mind(table, sheet)).today, mind.insanities
        states = [*map(sheet.label, kinds), *(bout.name for bout in mind.bouts)]
        lost = [say("day.lost", lost=f"{tally.lost:g}", limit=tally.limit)] if tally and tally.lost else []
        if lost or states:
            rows.append(sheet.phrase("day.row", states=listed([*lost, *states])))
            data.append({"name": sheet.owner, "lost": tally.lost if tally else 0, "insanity": [*kinds]})
    return Result(lines(*rows) or say("day.quiet"), data)


@action(
    "day end",
    aliases=["next", "new", "结束"],
    role=Role.KEEPER,
    tool="end_game_day",
    system="coc",
    traits=Trait.FOLLOWS_RULES | Trait.ACT | Trait.TAKES_A_DAY,
)
def end(ctx: Context, args: Args) -> Result:
    """End the game day once the investigators have slept in safety. Their SAN losses then count afresh."""
    recovered = end_day(ctx.table)
    return report(ctx, {"recovered": [sheet.owner for sheet in recovered]}, describe_new_day(recovered))


@syntax("day", "新的一天", glued=bool, system="coc")
def read_new_day(line: Line) -> Call:
    """Parse `.新的一天`, which is `/day end`."""
    return fill(end, line)


def end_day_with_session(table: Table) -> None:
    """End the game day as a log ends. Anyone can end a log, so in a story it takes one who may manage."""
    if is_day_under_way(table) and (table.may_manage or not table.is_sealed):
        table.announce(describe_new_day(end_day(table)))


def describe_new_day(recovered: list[Character]) -> Text:
    """Return the words for a new game day, and for those whose madness has passed."""
    names = listed(sheet.owner for sheet in recovered)
    return lines(say("day.ended"), say("day.recovered", names=names) if recovered else "")
