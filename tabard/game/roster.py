"""The people at a table: who has played, who is an admin, and who holds the keeper's seat."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from tabard.game.changes import Change
from tabard.game.collections import Collection, register_collection
from tabard.game.group_cards import without_numbers
from tabard.game.people import Speaker, UserId
from tabard.game.record import Record
from tabard.game.values import Maybe
from tabard.text import fold, one_line
from tabard.wording import Refusal, Text, say

if TYPE_CHECKING:
    from tabard.game.table import Table


def _may_fill_seat(table: "Table", record: Record) -> None:
    """Sitting down shows a user the secrets, so once there are any, it takes someone who knows them."""
    roster = table.roster
    if table.is_keeper:
        return
    if table.is_sealed:
        raise Refusal("permission.sealed")
    if roster.seated:
        raise Refusal("keeper.taken", name=roster.name_of(roster.seated))
    if table.has_secrets and _seat(record.get("seat")).get("last") != table.origin.speaker.user:
        raise Refusal("keeper.has_secrets")


def _describe_seat(change: Change) -> Text:
    name = _seat(change.after).get("name")
    return say("keeper.seated", name=name) if name else say("keeper.freed")


def _seat(value: Maybe) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


SEAT = register_collection(Collection("seat", _may_fill_seat, describe=_describe_seat))


class Roster:
    def __init__(self, table: "Table", present: Mapping[UserId, Speaker]) -> None:
        self._table = table
        self._speaker = table.origin.speaker
        self._player = table.origin.player
        self._present = present

    @property
    def players(self) -> list[UserId]:
        """Whoever has played here, the speaker included."""
        return sorted({self._player, *self._table.campaign["roster"], *self._present})

    @property
    def seated(self) -> UserId | None:
        return _seat(self._table.record(SEAT).get("seat")).get("user")

    @property
    def keepers(self) -> list[UserId]:
        """Whom a word for the keepers reaches: the one in the seat, else the admins who have played here."""
        if self._table.is_sealed:
            return []
        return [self.seated] if self.seated else [user for user in self.players if self._known(user).is_admin]

    def seat(self, user: UserId | None) -> None:
        """Put a user in the keeper's seat, or free it."""
        seat = {"user": user, "name": self.name_of(user)} if user else {"last": self.seated}
        self._table.record(SEAT).set("seat", seat)

    def is_keeper(self, user: UserId) -> bool:
        return self._known(user).is_admin or self.seated == user

    def name_of(self, user: UserId) -> str:
        """The person's own name, whatever their character is called.

        While the bot writes their group card, the platform only echoes that, perhaps cut short.
        """
        card = self._table.cast.choices(user).peek("card")
        return str(card["name"]) if isinstance(card, dict) else without_numbers(self._known(user).name)

    def with_id(self, reference: str) -> UserId | None:
        """The player whose id is `qq:123` or `123`."""
        spellings = (reference, f"{self._player.partition(':')[0]}:{reference}")
        return next((user for user in self.players if user in spellings), None)

    def find(self, reference: str) -> UserId:
        """The player with this id or name, or whose character has this name."""
        wanted = reference.removeprefix("@")
        if user := self.with_id(wanted):
            return user
        for name_of in (self.name_of, lambda user: self._table.cast.active(user).owner):
            named = [user for user in self.players if fold(name_of(user)) == fold(wanted)]
            if len(named) > 1:
                raise Refusal("player.ambiguous", name=one_line(wanted, 64))
            if named:
                return named[0]
        platform, _, name = one_line(wanted, 100).rpartition(":")
        # An id may have been typed as text, so the refusal must not ping its owner.
        is_id = self._player.startswith(f"{platform}:") and name.isdecimal()
        raise Refusal("player.unknown" if is_id else "player.nobody", name=name)

    def entry(self, user: UserId) -> dict[str, Any]:
        """What the campaign keeps of a player."""
        return {"name": self.name_of(user), "admin": self._known(user).is_admin}

    def _known(self, user: UserId) -> Speaker:
        """A user as last heard in the table's own chat. What they are in a linked chat counts for nothing."""
        heard = [s for s in (self._speaker, self._present.get(user)) if s is not None and s.user == user]
        if at_home := next((speaker for speaker in heard if not speaker.is_visitor), None):
            return at_home
        if stored := self._table.campaign["roster"].get(user):
            return Speaker(user, stored["name"], stored["admin"])
        return Speaker(user, heard[0].name if heard else user)
