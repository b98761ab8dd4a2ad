"""Teams, which are a campaign's named lists of players, and the party, which is everyone who plays."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from tabard.game.campaign.character import Character
from tabard.game.people import UserId
from tabard.game.records.values import MISSING
from tabard.game.roster import TEAMS, WHOLE_PARTY
from tabard.game.table import Table
from tabard.text import fold, one_line
from tabard.wording import Refusal, listed

MAX_TEAMS = 50
MAX_MEMBERS = 50


class Team(NamedTuple):
    """A team's name, and those of its members who are still at the table."""

    name: str
    members: list[UserId]


class Teams:
    """A campaign's teams. A name is found in any case, and a word such as `all` means the party.

    Example:
        `Teams(table).store("Scouts", [ann, bob])`
    """

    def __init__(self, table: Table) -> None:
        self._table = table
        self._record = table.record(TEAMS)

    @property
    def all(self) -> list[Team]:
        """Every team, oldest first."""
        stored: dict[str, Any] = self._record.peek_all()
        return [Team(name, list(filter(self._table.members.includes, stored[name]))) for name in stored]

    @property
    def party(self) -> list[UserId]:
        """Every player who has a sheet, except whoever has the keeper's seat."""
        table = self._table
        present = (user for user in table.roster.players if table.members.includes(user))
        players = table.characters.one_each(user for user in present if user != table.roster.seated)
        return [user for user in players if table.characters.active(user).peek_all()]

    def find(self, name: str) -> Team | None:
        """Return the team of this name, or None."""
        if fold(name) in WHOLE_PARTY:
            return Team(name, self.party)
        return next((team for team in self.all if fold(team.name) == fold(name)), None)

    def require(self, name: str) -> Team:
        """Return the team of this name, or raise a `Refusal` that lists those there are."""
        if team := self.find(name):
            return team
        names = [team.name for team in self.all]
        raise Refusal(
            "teams.unknown" if names else "teams.none", name=one_line(name, 30), teams=listed(names)
        )

    def store(self, name: str, members: Iterable[UserId]) -> None:
        """Make these users a team, in place of any that has the name. With no users, delete it.

        Raises:
            Refusal: If the name means the party, or there would be too many teams or members.
        """
        if fold(name) in WHOLE_PARTY:
            raise Refusal("teams.reserved", name=name)
        users, known = dict.fromkeys(members, True), self.find(name)
        if len(users) > MAX_MEMBERS or (not known and len(self.all) >= MAX_TEAMS):
            raise Refusal("teams.too_many", teams=MAX_TEAMS, members=MAX_MEMBERS)
        if users:
            self._record.set_whole(known.name if known else name, dict(users))
            self._table.enrol(users)  # So that the names of those who have yet to play are known.
        elif known:
            self._record.delete(known.name)


def characters_named(table: Table, references: str) -> list[Character]:
    """Return the characters that a list of players, NPCs and teams means, each of them once.

    A team stands for its living members. Anyone may make one, so a player or an NPC of its name comes first.

    Args:
        table: Where to look.
        references: Names or ids, with commas between them, or each after an `@`.

    Raises:
        Refusal: If one of them means nobody, or there are more than `MAX_MEMBERS` characters.
    """
    names = [name.strip() for name in re.split(r"[,，、]|(?<!\S)[@＠]", references) if name.strip()]
    if len(names) > MAX_MEMBERS:
        raise Refusal("target.too_many", limit=MAX_MEMBERS)
    found: list[Character] = []
    for name in names or [references]:
        found += living_members(table, team) if (team := team_meant(table, name)) else [table.character(name)]
    if len(found := list(dict.fromkeys(found))) > MAX_MEMBERS:
        raise Refusal("target.too_many", limit=MAX_MEMBERS)
    return found


def team_meant(table: Table, reference: str) -> Team | None:
    """Return the team that a reference means, or None if there is none or somebody has that name."""
    if not (team := Teams(table).find(name := reference.removeprefix("@"))):
        return None
    with suppress(Refusal):
        table.characters.player(name)
        return None
    return None if table.is_keeper and table.characters.npc_named(name) else team


def living_members(table: Table, team: Team) -> list[Character]:
    """Return the characters of a team's members, less the dead. Raise `Refusal` if that leaves nobody."""
    dead, sheets = table.system.parts.dead, dict.fromkeys(map(table.character, team.members))
    if not (living := [sheet for sheet in sheets if not dead or sheet.get(dead) in (MISSING, 0)]):
        raise Refusal("teams.empty", name=team.name)
    return living
