"""Storing a chat's settings, variables and players."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias

from tabard.doors import Switches
from tabard.game import CAMPAIGNS, Json, Table, UserId, derived_id, user_of_chat
from tabard.game.teams import Teams
from tabard.store import Address
from tabard.transfer.handover import CardLayout, CommandShortcut, HouseRule, InitiativeList, OpenLog, Welcome
from tabard.wording import Lang, say, worded
from tabard_sealdice.report import Report
from tabard_sealdice.staged import Group, Player, Variables
from tabard_sealdice.storing.memory import COLLECTION, Memory
from tabard_sealdice.storing.users import Character

Step: TypeAlias = Callable[[Table, Report], None]


@dataclass
class Sheets:
    """What storing the users' sheets has found out about one chat."""

    characters: dict[UserId, Character] = field(default_factory=dict)
    last_played: dict[UserId, Character | None] = field(default_factory=dict)
    """What the sheet that each user played in SealDice is called here. None is their unnamed one."""
    played: set[UserId] = field(default_factory=set)
    """Whose unnamed sheet has values from play here."""


def campaign_of(table: Table) -> str:
    """Return the campaign that a chat is imported into: the same as the last time, or else the active one."""
    first = table.transaction.get(_first_import(table))
    if first and table.transaction.get(Address(table.partition, CAMPAIGNS, first["campaign"])):
        return str(first["campaign"])
    return table.campaign_id


def chat_memory(table: Table, report: Report, lang: Lang) -> Memory:
    """Return the memory of what belongs to a whole chat."""
    return Memory(table, report, lang, table.partition.owner, Address(table.partition, COLLECTION, "chat"))


@dataclass
class ChatImport:
    """All that is staged for one chat, but its logs."""

    group: Group | None
    variables: Variables | None
    players: Mapping[UserId, Player]
    sheets: Sheets
    lang: Lang

    def steps(self) -> Iterator[Step]:
        """Yield the work in small steps, which are to be taken in order, and in the chat's campaign."""
        yield self._begin
        if self.group:
            yield partial(self._store_rules, self.group)
            yield partial(self._store_switches, self.group)
        for user in sorted({*self.players, *self.sheets.last_played}):
            yield partial(self._store_player, user)
        for name, members in self.group.teams.items() if self.group else ():
            yield partial(self._store_team, name, members)
        yield self._store_lists
        for key, value in self.variables.values.items() if self.variables else ():
            yield partial(self._store_variable, key, value)

    def _begin(self, table: Table, report: Report) -> None:
        """Note the first import, and put those who play on the roster, so that they can be named."""
        transaction = table.transaction
        if is_first := not transaction.get(_first_import(table)):
            first = {"campaign": table.campaign_id, "was_played": bool(table.campaign["roster"])}
            transaction.put(_first_import(table), first)
            table.store_campaign()
        if not user_of_chat(table.partition.owner):
            report.note("came" if is_first else "known", "groups")
        playing = set(self.sheets.last_played)
        playing.update(user for user, player in self.players.items() if player.layout)
        playing.update(*self.group.teams.values() if self.group else ())
        if new := sorted(playing - table.campaign["roster"].keys()):
            roster = {user: {"name": self._name_of(user) or user, "admin": False} for user in new}
            transaction.put(
                table.address(CAMPAIGNS), {**table.campaign, "roster": table.campaign["roster"] | roster}
            )

    def _store_rules(self, group: Group, table: Table, report: Report) -> None:
        def set_system(table: Table) -> None:
            if table.system_name != group.system:
                table.options.set("system", group.system)

        def set_die(table: Table) -> None:
            table.settings.discard("die")
            if group.die not in (None, table.die):
                table.settings.set("die", group.die)

        memory, first = chat_memory(table, report, self.lang), table.transaction.get(_first_import(table))
        if first and first["was_played"] and table.system_name != group.system:
            report.note("kept", "systems", f"{group.chat} (SealDice: .set {group.system})")
        else:
            memory.store("systems", group.system, set_system)
            memory.store("dice", group.die, set_die, is_set=group.die is not None)
        memory.hand_over("house_rules", HouseRule(group.house_rule), is_set=group.house_rule != "0")

    def _store_switches(self, group: Group, table: Table, report: Report) -> None:
        def switch(name: str, value: object, table: Table) -> None:
            with Switches.edit(table) as switches:
                setattr(switches, name, value)

        memory = chat_memory(table, report, self.lang)
        for kind, name in (
            ("off", "is_off"),
            ("accounts", "accounts"),
            ("bots", "bots"),
            ("features", "features_off"),
        ):
            value = getattr(group, name)
            memory.store(kind, value, partial(switch, name, value), is_set=bool(value))
        memory.hand_over("welcomes", Welcome(group.welcome, group.is_welcome_on), is_set=bool(group.welcome))
        if not group.open_log:
            memory.hand_over("open_logs", OpenLog(None), is_set=False)

    def _store_player(self, user: UserId, table: Table, report: Report) -> None:
        subject, bound = f"{table.partition.owner} {user}", self.sheets.characters.get(user)
        memory = Memory(table, report, self.lang, subject, Address(table.partition, COLLECTION, user))

        def choose(key: str, value: Json, table: Table) -> None:
            if value:
                table.characters.choices(user).set(key, value)
            else:
                table.characters.choices(user).discard(key)

        # Only once, since an empty character that is made after an import is meant to be played.
        if user in self.sheets.last_played and not memory.has("sheet"):
            memory.add("sheet")
            if _chosen_id(table, user) and not _values_in_play(table, user):
                choose("character", None, table)
        if user in self.sheets.played and not table.characters.choices(user).has("character"):
            report.note("kept", "bindings", subject)
        else:
            binding = partial(choose, "character", bound._asdict() if bound else None)
            memory.store("bindings", bound and bound.id, binding, is_set=bool(bound))
        if user in self.sheets.last_played:
            self._report_if_set_aside(user, table, report)
        key = f"nickname {bound.id if bound else derived_id(table.campaign_id, user)}"
        name = "" if bound and bound.name == self._name_of(user) else self._name_of(user)
        memory.store("nicknames", [key, name], partial(choose, key, name), is_set=bool(name))
        if (player := self.players.get(user)) and player.layout:
            memory.hand_over("cards", CardLayout(user, player.layout))
        else:
            memory.store("cards", None, partial(choose, "card", None), is_set=False)

    def _report_if_set_aside(self, user: UserId, table: Table, report: Report) -> None:
        """Say where a player's sheet from SealDice is, if they are playing another."""
        sheet = self.sheets.last_played[user]
        if _chosen_id(table, user) != (sheet.id if sheet else None):
            player = f"{table.partition.owner} {user} {self._name_of(user)}".strip()
            place = say("sealdice.aside_named", name=sheet.name) if sheet else say("sealdice.aside_unnamed")
            report.set_aside(worded(say("sealdice.count", kind=player, count=place), self.lang))

    def _store_team(self, name: str, members: list[UserId], table: Table, report: Report) -> None:
        memory = chat_memory(table, report, self.lang)
        memory.store("teams", members, lambda table: Teams(table).store(name, members), name, bool(members))

    def _store_lists(self, table: Table, report: Report) -> None:
        memory, places = chat_memory(table, report, self.lang), []
        for name, place, user in self.variables.initiative if self.variables else ():
            # SealDice also notes who rolled for a monster.
            places.append((name, place, user if user and name == self._name_of(user) else None))
        memory.hand_over("initiative", InitiativeList(places), is_set=bool(places))
        for name, line in self.variables.shortcuts.items() if self.variables else ():
            memory.hand_over("shortcuts", CommandShortcut(None, name, line), name)

    def _store_variable(self, key: str, value: Json, table: Table, report: Report) -> None:
        memory = chat_memory(table, report, self.lang)
        memory.store("group_variables", value, lambda table: table.state.set_whole(key, value), key)

    def _name_of(self, user: UserId) -> str:
        return self.players[user].name if user in self.players else ""


def _chosen_id(table: Table, user: UserId) -> str | None:
    """Return the id of the named character that a user plays, or None if they play their unnamed one."""
    chosen = table.characters.choices(user).read("character")
    return str(chosen["id"]) if isinstance(chosen, dict) else None


def _values_in_play(table: Table, user: UserId) -> Mapping[str, Json]:
    # In a table of its own, since a table remembers whom a user plays, and that may be about to change.
    return table.apart().in_campaign(table.campaign_id).character(user).read_all()


def _first_import(table: Table) -> Address:
    return Address(table.partition, COLLECTION, "first")
