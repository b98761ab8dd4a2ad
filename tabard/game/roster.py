"""The people in a campaign: who has played, who has the keeper's seat, and what each may do."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from tabard.game.collections import (
    AnyTable,
    Collection,
    anyone,
    owner_or_keepers,
    register_collection,
    register_shape,
)
from tabard.game.history.changes import Change, Entry
from tabard.game.history.ledger import may_hold_secrets
from tabard.game.members import Members, Stay
from tabard.game.people import GUEST, NARRATOR, OPERATOR, Membership, UserId
from tabard.game.records.record import Opener, Record
from tabard.game.records.values import MISSING, Maybe
from tabard.game.rules.offers import offers
from tabard.game.rules.system import RuleSystem, systems
from tabard.game.step import CAMPAIGNS, StepState
from tabard.text import fold, one_line
from tabard.wording import Refusal, Text, say


def card_label(system: RuleSystem, key: str) -> str:
    """Return the label that stands before a value's number on a player's group card, such as `SAN`."""
    return system.label(key, "en").replace(" ", "")


def without_numbers(name: str) -> str:
    """Return a group card less the numbers that any bot wrote on it: `Mira` for `Mira SAN55 HP9/12`."""
    return _numbers(tuple(systems.values()), tuple(offers)).sub("", name) if " " in name else name


@cache
def _numbers(known: tuple[RuleSystem, ...], offered: tuple[str, ...]) -> re.Pattern[str]:
    labels = {card_label(system, key) for system in known for key in system.rules.card}
    labels |= {key for name in offered for key in offers[name].card}
    return re.compile(rf"(?: (?:{'|'.join(map(re.escape, labels))})-?[0-9]\S*)+$", re.IGNORECASE)


def _may_fill_seat(table: AnyTable, record: Record) -> None:
    """Refuse a taken seat. Once there are secrets, refuse a free one to all who don't know them already."""
    roster: Roster = table.roster
    if table.is_keeper:
        return
    if table.is_sealed:
        raise Refusal("permission.sealed")
    if roster.seated:
        table.relied_on += (roster.seated,)
        raise Refusal("keeper.taken", name=roster.name_of(roster.seated))
    if table.origin.speaker.user.startswith(GUEST):
        raise Refusal("keeper.guest")
    if table.has_secrets and not (roster.has_just_left_seat and not roster.any_since_seat(may_hold_secrets)):
        raise Refusal("keeper.has_secrets")


def _describe_seat(change: Change) -> Text:
    name = _seat(change.after).get("name")
    return say("keeper.seated", name=name) if name else say("keeper.freed")


def _seat(value: Maybe) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _describe_choice(change: Change) -> Text:
    topic = change.key.partition(" ")[0]
    value = change.after["name"] if isinstance(change.after, dict) else str(change.after)
    return say(f"cast.no_{topic}" if change.after in (MISSING, None) else f"cast.{topic}", value=value)


SEAT = register_collection(Collection("seat", _may_fill_seat, describe=_describe_seat))
"""Who has the keeper's seat in a campaign."""
CHOICES = register_collection(Collection("choices", owner_or_keepers, describe=_describe_choice))
"""A player's choices in one campaign: `character`, `card`, and a `nickname ID` for each character."""


WHOLE_PARTY = ("all", "party", "everyone", "here", "全体", "全体成员", "全员", "所有人")
"""The names of the team that has every player in it. Discord's `@everyone` and `@here` arrive as text."""


def _describe_team(change: Change) -> Text:
    if not isinstance(change.after, dict):
        return say("teams.gone", name=change.key)
    return say("teams.size", name=change.key, count=len(change.after))


TEAMS = register_collection(Collection("teams", anyone, describe=_describe_team, max_value_chars=10_000))
"""Each team's members, by its name. They are an object's keys, so that `/forget me` takes a user out."""
register_shape(TEAMS.name, dict[str, bool])


class Roster:
    """A campaign's players, its keeper's seat, and each user's rights. A handler has it as `table.roster`."""

    def __init__(self, step: StepState, open: Opener, members: Members) -> None:
        self._step = step
        self._open = open
        self._members = members
        self._speaker = step.origin.speaker.user

    # Rights

    def is_admin(self, user: UserId) -> bool:
        """Whether a user is an admin of the table's own chat."""
        return self._members.is_admin(user)

    def may_manage(self, user: UserId) -> bool:
        """Whether a user may change settings and campaigns. A story does not take this away."""
        return self._step.origin.chat.is_solo or self._members.is_admin(user) or self.seated == user

    def is_keeper(self, user: UserId) -> bool:
        """Whether a user runs the game. While a story seals the campaign, no person at the table does."""
        return user in (NARRATOR, OPERATOR) or (self.may_manage(user) and not self._step.is_sealed)

    def may_administer(self, user: UserId) -> bool:
        """Whether a user may do what can't be undone, and change other people's access.

        Anyone may claim an empty seat, so the seat gives this only when an admin has filled it.
        """
        return self._step.origin.chat.is_solo or self.is_admin(user) or bool(self.appointer(user))

    # Players

    @property
    def players(self) -> list[UserId]:
        """Whoever has played here, the player of this call included."""
        return sorted({self._step.origin.player, *self._step.campaign["roster"], *self._members.present})

    def choice(self, user: UserId, key: str) -> Maybe:
        """Return one of a player's `CHOICES`."""
        return self._step.peek(self._step.address(CHOICES.name, user), key)

    def name_of(self, user: UserId) -> str:
        """Return a person's own name, whatever their character is called.

        While the bot writes their group card, the platform only echoes that, perhaps cut short.
        """
        if isinstance(card := self.choice(user, "card"), dict):
            return str(card["name"])
        return without_numbers(self._members.last_heard(user).name)

    def with_id(self, reference: str) -> UserId | None:
        """Return the player whose id is `qq:123` or `123`, or None."""
        spellings = (reference, f"{self._step.origin.player.partition(':')[0]}:{reference}")
        return next((user for user in self.players if user in spellings), None)

    def find(self, reference: str, other_name: Callable[[UserId], str | None]) -> UserId:
        """Return the player with this id, or else this name, or else this `other_name`.

        Raises:
            Refusal: If the reference means nobody, or several people.
        """
        wanted = reference.removeprefix("@")
        if user := self.with_id(wanted):
            return user
        for name_of in (self.name_of, other_name):
            named = [user for user in self.players if (name := name_of(user)) and fold(name) == fold(wanted)]
            if len(named) > 1:
                raise Refusal("player.ambiguous", name=one_line(wanted, 64))
            if named:
                return named[0]
        if fold(wanted) in (*WHOLE_PARTY, *map(fold, self._open(self._step.address(TEAMS.name)).peek_all())):
            raise Refusal("player.several", name=wanted)
        platform, _, rest = one_line(wanted, 100).rpartition(":")
        # An id may have been typed as text, so the refusal must not ping its owner.
        is_id = self._step.origin.player.startswith(f"{platform}:") and rest.isdecimal()
        raise Refusal("player.unknown" if is_id else "player.nobody", name=rest)

    def enrol(self, users: Iterable[UserId]) -> None:
        """Store the table and its campaign, with these users' present names and ranks on the roster."""
        self._step.store_campaign()
        self._step.keep_first_lang()
        campaign, players = self._step.campaign, sorted(set(users) - {OPERATOR, NARRATOR})
        roster = campaign["roster"] | {user: self._entry(user) for user in players}
        if roster != campaign["roster"]:
            self._step.transaction.put(self._step.address(CAMPAIGNS), {**campaign, "roster": roster})

    def note_rank(self, chat: str, user: UserId, rank: Membership) -> None:
        """Store what follows from a platform's word on a user's rank in a chat."""
        members, roster = self._members, self._step.campaign["roster"]
        members.update_stay(chat, user, rank)
        if user not in roster:
            return
        self.enrol([user])
        if roster[user]["admin"] and chat == self._step.origin.chat.table and rank is not Membership.ADMIN:
            for player in roster:  # Format 1 didn't say who invited a friend, so it may have been this admin.
                if player.startswith(GUEST) and not members.host(player):
                    members.end_stay(player)

    def _has_been_admin(self, user: UserId) -> bool:
        """Whether the campaign has ever known this user as an admin."""
        stored = self._step.campaign["roster"].get(user, {})
        return bool(stored.get("admin") or stored.get("was_admin"))

    def _entry(self, user: UserId) -> dict[str, Any]:
        """Return what the campaign stores of a player."""
        is_admin = self._members.is_admin(user)
        demoted = {"was_admin": True} if not is_admin and self._has_been_admin(user) else {}
        return {"name": self.name_of(user), "admin": is_admin, **demoted}

    # The keeper's seat

    @property
    def seated(self) -> UserId | None:
        """The user who has the keeper's seat, or None."""
        return self._seat_user("user")

    @property
    def has_just_left_seat(self) -> bool:
        """Whether the speaker was the last in the seat, and left it of their own accord."""
        return self._seat_user("last") == self._speaker

    @property
    def keepers(self) -> list[UserId]:
        """Whom a reply for the keepers reaches: the one in the seat, else the admins who have played here."""
        if self._step.is_sealed:
            return []
        return [seated] if (seated := self.seated) else list(filter(self.is_admin, self.players))

    def seat(self, user: UserId | None) -> None:
        """Put a user in the keeper's seat, or with None free it.

        Raises:
            Refusal: If the user has left the table, or the speaker may not fill the seat.
        """
        members, speaker, before = self._members, self._speaker, self.seated
        is_by_admin = self.is_admin(speaker)
        seat: dict[str, Any] = {}
        if user:
            if not members.includes(user):
                raise Refusal("keeper.gone", name=self.name_of(user))
            # An admin who seats themselves sits by their rank, and so no longer than it lasts.
            stay = members.stay(user, as_admin=is_by_admin and user == speaker)
            is_appointed = is_by_admin or bool(self.appointer(user))
            seat = {"user": user, "name": self.name_of(user), "stay": list(stay), "by_admin": is_appointed}
        elif before == speaker:
            seat = {"last": speaker, "stay": self._stored_seat.get("stay")}
        self._open(self._step.address(SEAT.name)).set("seat", seat)
        # This is kept for the whole table too, since other campaigns may hold copies of the seat.
        if is_by_admin and before:
            members.set_appointer(before, None)
        if is_by_admin and user:
            members.set_appointer(user, members.stay(speaker, as_admin=True))

    def appointer(self, user: UserId) -> UserId | None:
        """Return who put this user in the seat, if that is someone who is still an admin."""
        if self.seated != user or not self._stored_seat.get("by_admin"):
            return None
        admin = self._members.appointer(user)
        return admin.user if admin and self._members.lasts(admin) else None

    def refuse_older_secrets(self, entry: Entry) -> None:
        """Refuse an undo that would show a keeper who only claimed the seat what was hidden before that."""
        keeper = self.seated
        if not keeper or self.may_administer(keeper) or not may_hold_secrets(entry):
            return
        is_trusted = self._speaker == NARRATOR or self.may_administer(self._speaker)
        if not is_trusted and not self.any_since_seat(lambda later: later.id == entry.id):
            raise Refusal("keeper.older_secret")

    def any_since_seat(self, is_wanted: Callable[[Entry], bool]) -> bool:
        """Whether the ledger has a wanted entry that is newer than the last change of the seat."""
        seating, _ = self._open(self._step.address(SEAT.name)).stored_value("seat").marks[""]
        return self._step.ledger.any_since(seating, is_wanted)

    @property
    def _stored_seat(self) -> Mapping[str, Any]:
        return _seat(self._step.peek(self._step.address(SEAT.name), "seat"))

    def _seat_user(self, field: str) -> UserId | None:
        """Return the user whom a field of the stored seat names, unless they have left the table since."""
        user: UserId | None = (seat := self._stored_seat).get(field)
        if not user:
            return None
        # Format 1 didn't say how a seat was taken, so an admin's may have been by their rank.
        stay = Stay(*seat["stay"]) if seat.get("stay") else Stay(user, as_admin=self._has_been_admin(user))
        return user if self._members.lasts(stay) else None
