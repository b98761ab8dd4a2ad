"""Who is still at a table, and with what rank.

Whatever gives a user access is stored with their `Stay`, and ends with it. The documents that count stays
belong to no campaign and no ledger, so no undo or restore brings an ended stay back.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from tabard.game.people import FORGOTTEN, GUEST, Membership, Speaker, UserId, platform_of
from tabard.game.step import StepState
from tabard.store import Address, JsonObject, PartitionId

MEMBERS = "members"

LastRank: TypeAlias = Callable[[str, UserId], Membership | None]
"""Returns what a user was in a chat when its platform last said, if it has since the bot started."""


class Stay(NamedTuple):
    """One unbroken stretch of a user's membership of a table."""

    user: UserId
    number: int = 0
    """How many times they had left before."""
    as_admin: bool = False
    """Whether a demotion ends it too."""

    @classmethod
    def read(cls, stored: Sequence[Any] | None, user: UserId) -> Self:
        """Return a stored stay. Where format 1 stored none, return the user's first."""
        return cls(*stored) if stored else cls(user)


class Bridge(NamedTuple):
    """A chat that is bridged to a table, and the time at which it was."""

    chat: str
    since: float


def link_address(chat: str) -> Address:
    """Return where a linked chat stores the `table` that it plays at, and the stay of the link's `maker`."""
    return Address(PartitionId("tables", chat), "links", "outward")


class Members:
    """A table's members. A handler has it as `table.members`.

    A member is in the table's own chat, or in a linked group, or is a member's invited friend. The answers
    rest on what the platform last said, and `tabard.engine.ranks` sees to it that this is recent.

    Args:
        step: The step that asks.
        present: Those who have lately spoken at the table.
        last_rank: Tells what the platform last said.
    """

    def __init__(self, step: StepState, present: Mapping[UserId, Speaker], last_rank: LastRank) -> None:
        self.present = present
        self.last_rank = last_rank
        self._step = step
        self._home = step.origin.chat.table

    def rank(self, user: UserId) -> Membership | None:
        """Return what a user is in the table's own chat, or None if nothing is known of that."""
        if rank := self.last_rank(self._home, user):
            return rank
        # The chat's platform can't be asked about another's users. Their first entry has ended stay 0.
        has_entered = self.is_foreign(user) and self.number(user) > 0
        return Membership.NONE if has_entered or self.bridged_chat(user) else None

    def is_foreign(self, user: UserId) -> bool:
        """Whether a user is on another platform than the table's own chat. An invited friend is on none."""
        return platform_of(user) != platform_of(self._home) and not user.startswith(GUEST)

    def is_admin(self, user: UserId) -> bool:
        """Whether a user is an admin of the table's own chat.

        The platform's last word outweighs what is stored, and what the speaker was when a job began.
        """
        speaker, rank = self._step.origin.speaker, self.rank(user)
        if user == speaker.user and not speaker.is_visitor:
            return speaker.is_admin and rank in (None, Membership.ADMIN)
        return rank is Membership.ADMIN if rank else self.last_heard(user).is_admin

    def last_heard(self, user: UserId) -> Speaker:
        """Return a user as last heard in the table's own chat. Their rank in a linked chat never counts."""
        heard = [s for s in (self._step.origin.speaker, self.present.get(user)) if s and s.user == user]
        if at_home := [speaker for speaker in heard if not speaker.is_visitor]:
            return at_home[0]
        if stored := self._step.campaign["roster"].get(user):
            return Speaker(user, stored["name"], stored["admin"])
        return Speaker(user, heard[0].name if heard else user)

    def includes(self, user: UserId) -> bool:
        """Whether a user is a member. One of whom the platform has said nothing counts as one."""
        if host := self.host(user):
            return self.lasts(host)
        if self.rank(user) is not Membership.NONE:
            return True
        chat, maker = self._link(user)
        return bool(maker and self.lasts(maker) and self.last_rank(chat, user) is not Membership.NONE)

    def grounds(self, user: UserId) -> Iterator[tuple[str, UserId]]:
        """Yield each chat and user whose rank `includes` rests on."""
        if bridged := self.bridged_chat(user):  # They go on playing while the table's own platform is down.
            yield bridged, user
            return
        yield self._home, user
        if self.rank(user) is Membership.NONE:
            chat, maker = self._link(user)
            if maker:
                yield from ((chat, user), (self._home, maker.user))

    def lasts(self, stay: Stay) -> bool:
        """Whether a stay has not ended, so that what was given with it still counts."""
        if stay.user == FORGOTTEN or stay.number != self.number(stay.user):
            return False
        return self.includes(stay.user) and (not stay.as_admin or self.is_admin(stay.user))

    def number(self, user: UserId) -> int:
        """Return the number of a user's present stay."""
        return int(self._stored(user)["stay"])

    def stay(self, user: UserId, as_admin: bool = False) -> Stay:
        """Return a user's present stay, to store with what they are given. Their leaving is then noted."""
        self._amend(user)
        return Stay(user, self.number(user), as_admin)

    def end_stay(self, user: UserId) -> None:
        """End a user's stay, and with it all the access that they were given."""
        self._step.transaction.put(self._address(user), {"stay": self.number(user) + 1})

    def update_stay(self, chat: str, user: UserId, rank: Membership) -> None:
        """Store what a user's rank in a chat means for their stay, if they hold anything at the table."""
        if user not in self._step.campaign["roster"] and not self._step.transaction.get(self._address(user)):
            return
        if rank is Membership.NONE and chat == (self.linked_group(user) or self._home):
            self.end_stay(user)
        elif rank is not Membership.NONE and chat == self._home and self.linked_group(user):
            self._amend(user, group=None)

    def linked_group(self, user: UserId) -> str | None:
        """Return the linked group through which someone outside the table's own chat plays."""
        return self._stored(user).get("group")

    def bridged_chat(self, user: UserId) -> str | None:
        """Return a user's `linked_group` if that is bridged to the table."""
        group = self.linked_group(user)
        return group if group and self._link_of(group).get("is_bridge") else None

    def bridge_of(self, user: UserId) -> Bridge | None:
        """Return the bridge through which a user plays. A friend plays through whatever their host does."""
        host = self.host(user)
        chat = self.bridged_chat(host.user if host else user)
        return Bridge(chat, self._link_of(chat)["since"]) if chat else None

    def enter_through(self, user: UserId, group: str) -> None:
        """Note that a user plays through a linked group. A stay in the table's own chat ends."""
        if not self.linked_group(user):
            self.end_stay(user)
        self._amend(user, group=group)

    def link_maker(self, chat: str) -> Stay | None:
        """Return the stay of whoever linked a chat to this table, or None if no such link names a maker."""
        return Stay(*maker) if (maker := self._link_of(chat).get("maker")) else None

    def host(self, guest: UserId) -> Stay | None:
        """Return the stay of whoever invited a friend."""
        return Stay(*stored) if (stored := self._stored(guest).get("host")) else None

    def set_host(self, guest: UserId, host: Stay) -> None:
        """Make a friend's membership depend on a host's stay."""
        self._amend(guest, host=list(host))

    def appointer(self, user: UserId) -> Stay | None:
        """Return the stay of the admin who gave a user the keeper's seat, until an admin takes it away."""
        return Stay(*stored) if (stored := self._stored(user).get("appointer")) else None

    def set_appointer(self, user: UserId, admin: Stay | None) -> None:
        """Note which admin gave a user the keeper's seat, or with None that an admin took it away."""
        self._amend(user, appointer=admin and list(admin))

    def _link(self, user: UserId) -> tuple[str, Stay | None]:
        group = self.linked_group(user)
        return group or "", self.link_maker(group) if group else None

    def _link_of(self, chat: str) -> JsonObject:
        """Return what a chat stores of its link to this table, which is nothing if it has none."""
        link = self._step.transaction.get(link_address(chat))
        return link if link and link["table"] == self._home else {}

    def _stored(self, user: UserId) -> JsonObject:
        return self._step.transaction.get(self._address(user)) or {"stay": 0}

    def _amend(self, user: UserId, **fields: Any) -> None:
        address, amended = self._address(user), {**self._stored(user), **fields}
        if amended != self._step.transaction.get(address):
            self._step.transaction.put(address, amended)

    def _address(self, user: UserId) -> Address:
        return Address(self._step.partition, MEMBERS, user)
