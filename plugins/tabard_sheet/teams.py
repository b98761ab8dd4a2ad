"""`/team`: the party at a glance, and named teams to call on, draw from and roll for."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field, StringConstraints

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Suggest,
    Text,
    action,
    fill,
    lines,
    listed,
    registry,
    report,
    say,
    syntax,
)
from tabard.game import MISSING, Character, Json, Table, UserId, card_label
from tabard.game.records.values import is_number
from tabard.game.teams import MAX_MEMBERS, Team, Teams, team_meant
from tabard.text import one_line
from tabard.wording import Span, Style, joined
from tabard_sheet.layout import gauge, shown_value, whole_bonus

TeamName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=30, pattern=r"^[^@＠,，、.\n]+$"),
    Suggest(lambda ctx, _: (team.name for team in Teams(ctx.table).all)),
]


class TeamArgs(Args):
    """A team. The default is the whole party."""

    team: TeamName = "all"


class NamedTeamArgs(Args):
    """A team, which must be named."""

    team: TeamName


class MembersArgs(NamedTeamArgs):
    """A team, and players with commas between them."""

    members: str = Field(min_length=1, max_length=5_000)


class DrawArgs(TeamArgs):
    """A team, and how many of it to draw."""

    count: int = Field(1, ge=1, le=MAX_MEMBERS)


class ValueArgs(NamedTeamArgs):
    """A team, and the value to compare."""

    key: str = Field(min_length=1, max_length=100)


@action("team show", aliases=["状态", "查看"], default=True, only_reads=True, rank=26)
def show(ctx: Context, args: TeamArgs) -> Result:
    """Show each member's main numbers, such as health, and what ails them."""
    sheets = map(ctx.table.characters.active, _with_members(ctx, args.team).members)
    rows = {sheet: " · ".join(_at_a_glance(sheet)) or "—" for sheet in sheets}
    text = lines(*(say("team.row", name=sheet.owner, values=row) for sheet, row in rows.items()))
    return Result(
        text, [{"user": sheet.user, "name": sheet.owner, "text": row} for sheet, row in rows.items()]
    )


@action("team list", aliases=["列表"], only_reads=True)
def list_teams(ctx: Context, args: Args) -> Result:
    """List the teams and their members."""
    teams = Teams(ctx.table).all
    data: dict[str, Json] = {team.name: list(team.members) for team in teams}
    return Result(lines(*(_describe(ctx.table, team) for team in teams)) or say("team.none"), data)


@action("team add", aliases=["添加", "加入"])
def add(ctx: Context, args: MembersArgs) -> Result:
    """Add players to a team, which is made if it is new."""
    known = Teams(ctx.table).find(args.team)
    return _store(ctx, args.team, [*(known.members if known else ()), *_players(ctx, args.members)])


@action("team remove", aliases=["del", "rm", "delete", "移除", "删除"])
def remove(ctx: Context, args: MembersArgs) -> Result:
    """Take players out of a team."""
    team, leaving = Teams(ctx.table).require(args.team), _players(ctx, args.members)
    if strangers := [user for user in leaving if user not in team.members]:
        raise Refusal("team.not_in", names=listed(map(ctx.table.roster.name_of, strangers)), name=team.name)
    return _store(ctx, team.name, [user for user in team.members if user not in leaving])


@action("team clear", aliases=["clr", "清空", "解散"])
def clear(ctx: Context, args: NamedTeamArgs) -> Result:
    """Delete a team."""
    return _store(ctx, Teams(ctx.table).require(args.team).name, [])


@action("team call", aliases=["呼叫", "集合"])
def call(ctx: Context, args: TeamArgs) -> Result:
    """Mention every member of a team."""
    team = _with_members(ctx, args.team)
    return Result(
        say("team.called", name=team.name, names=_mentions(ctx.table, team.members)), [*team.members]
    )


@action("team draw", aliases=["抽取"])
def draw(ctx: Context, args: DrawArgs) -> Result:
    """Draw members of a team at random."""
    left = list((team := _with_members(ctx, args.team)).members)
    if args.count > len(left):
        raise Refusal("team.too_few", name=team.name, count=len(left))
    drawn = [left.pop(ctx.roll(f"1d{len(left)}").total - 1) for _ in range(args.count)]
    return Result(say("team.drawn", name=team.name, names=_mentions(ctx.table, drawn)), [*drawn])


@action("team value", aliases=["属性"], only_reads=True)
def compare(ctx: Context, args: ValueArgs) -> Result:
    """Show one value of each member, highest first."""
    sheets = list(map(ctx.table.characters.active, _with_members(ctx, args.team).members))
    values = {sheet: value for sheet in sheets if (value := sheet.get(args.key)) is not MISSING}
    bonuses = {sheet: bonus for sheet in sheets if (bonus := whole_bonus(sheet, args.key)) is not None}
    values |= bonuses
    if not values:
        raise Refusal("team.no_value", key=one_line(args.key, 30), name=args.team)
    numbers = {sheet: number for sheet, number in values.items() if is_number(number)}
    sheets.sort(key=lambda sheet: (sheet not in numbers, -numbers.get(sheet, 0)))
    shown = {
        sheet: f"{bonuses[sheet]:+}" if sheet in bonuses else shown_value(sheet, args.key) for sheet in values
    }
    rows = (f"{shown.get(sheet, '—')} {sheet.owner}" for sheet in sheets)
    heading = say("team.values", name=args.team, key=ctx.table.system.label(args.key, ctx.table.lang))
    return Result(lines(heading, *rows), {str(sheet.user): value for sheet, value in values.items()})


@syntax("team", "队伍", glued=bool)
@syntax("team")
def read_team(line: Line) -> Call:
    """Parse `/team`. The team's name may follow the subcommand, or precede it as in SealDice."""
    command, given = registry.command("team"), dict[str, str]()
    if not line:
        return show.call()
    if not (chosen := command.subcommand(line)):
        given["team"] = line.word().lstrip("@＠")
        chosen = command.subcommand(line) or (compare if line else call)
    if chosen in (add, remove) and line.mentions():
        mentioned = line.every_mention()
        if not given and line:
            given["team"] = line.word()
        given["members"] = ",".join(mentioned)
    return fill(chosen, line, **given)


def _with_members(ctx: Context, name: str) -> Team:
    if not (team := Teams(ctx.table).require(name)).members:
        raise Refusal("team.nobody")
    return team


def _players(ctx: Context, references: str) -> list[UserId]:
    names = [name.strip() for name in re.split(r"[,，、]|(?<!\S)[@＠]", references) if name.strip()]
    if len(names) > MAX_MEMBERS:
        raise Refusal("target.too_many", limit=MAX_MEMBERS)
    found: list[UserId] = []
    for name in names or [references]:
        found += team.members if (team := team_meant(ctx.table, name)) else [ctx.player(name)]
    return found


def _store(ctx: Context, name: str, members: list[UserId]) -> Result:
    (teams := Teams(ctx.table)).store(name, members)
    if team := teams.find(name):
        return report(ctx, {"members": [*team.members]}, _describe(ctx.table, team))
    return report(ctx, {"members": []}, say("team.cleared", name=name))


def _describe(table: Table, team: Team) -> Text:
    names = listed(table.characters.active(user).owner for user in team.members)
    return say("team.row", name=team.name, values=names or "—")


def _mentions(table: Table, users: Iterable[UserId]) -> Text:
    return joined((Span(table.roster.name_of(user), Style.MENTION, user) for user in users), " ")


def _at_a_glance(sheet: Character) -> list[str]:
    """Return the numbers of a group card, and then the flags and effects that a character has."""
    system, health = sheet.system, sheet.system.parts.health
    keys = [key for key in system.rules.card or [health] if key and sheet.get(key) is not MISSING]
    numbers = [
        (key == health and gauge(sheet, key)) or f"{card_label(system, key)} {shown_value(sheet, key)}"
        for key in keys
    ]
    flags = [key for key, each in system.rules.values.items() if each.status == "flag"]
    return [
        *([" ".join(numbers)] if numbers else []),
        *(system.label(key, sheet.lang) for key in flags if sheet.get(key) not in (MISSING, 0)),
        *(effect.name for effect in sheet.effects.all),
    ]
