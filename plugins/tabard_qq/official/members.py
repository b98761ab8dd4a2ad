"""What users are called, and what they are in a group.

Only a bot that QQ has approved may look a member up. Any other goes by each member's last message.
"""

from collections.abc import Callable
from typing import NamedTuple

from cachetools import LRUCache

from tabard.game import Membership, Speaker
from tabard_qq.account.members import ROLES
from tabard_qq.official.adapter import Adapter
from tabard_qq.official.api import NO_ANSWER, code_of
from tabard_qq.official.events import ChatEvent
from tabard_qq.official.faults import NOT_APPROVED_CODE

TRUSTED_SECONDS = 30 * 60
"""How long a message shows that its author is in the group."""
WATCHED_SECONDS = 6 * 3600
"""The same, while QQ would have reported their leaving. It never reports a demotion."""

_MAX_REMEMBERED = 50_000


class _Seen(NamedTuple):
    rank: Membership
    at: float


class Members:
    """The names and ranks that events have shown since the bot started. All ids here are bare openids."""

    def __init__(self, adapter: Adapter, clock: Callable[[], float]) -> None:
        self._adapter = adapter
        self._clock = clock
        self._names: LRUCache[str, str] = LRUCache(_MAX_REMEMBERED)
        self._seen: LRUCache[tuple[str, str], _Seen] = LRUCache(_MAX_REMEMBERED)
        self._may_look_up = True

    def known_name(self, user: str) -> str | None:
        """Return a user's name, if QQ has given one."""
        return self._names.get(user)

    def name_of(self, user: str) -> str:
        """Return a user's name, or a short one made of their openid if QQ has given none."""
        return self.known_name(user) or f"QQ-{user[:4]}"

    def author_of(self, event: ChatEvent) -> Speaker:
        """Return a message's speaker, and remember them. One whose role is left out keeps their last."""
        if event.author.username:
            self._names[event.user] = event.author.username
        rank = None
        if event.group:
            if rank := ROLES.get(event.author.member_role):
                self.note(event.group, event.user, rank)
            elif (rank := self._recall(event.group, event.user)) is not Membership.ADMIN:
                self.note(event.group, event.user, Membership.MEMBER)
        return self.speaker(event.user, rank)

    async def presser_of(self, event: ChatEvent) -> Speaker | None:
        """Return who has pressed a button, or None if their rank isn't known. A press tells only the id."""
        if not event.group:
            return self.speaker(event.user)
        seen = self._seen.get((event.group, event.user))
        if seen and seen.rank is Membership.MEMBER:
            self.note(event.group, event.user, seen.rank)
        rank = self._recall(event.group, event.user) or await self.rank_of(event.group, event.user)
        return self.speaker(event.user, rank) if rank in (Membership.MEMBER, Membership.ADMIN) else None

    def speaker(self, user: str, rank: Membership | None = None) -> Speaker:
        """Return a user under the name that they last had."""
        return Speaker(f"qqbot:{user}", self.name_of(user), is_admin=rank is Membership.ADMIN)

    def note(self, group: str, user: str, rank: Membership) -> None:
        """Remember what an event has shown a user to be."""
        self._seen[group, user] = _Seen(rank, self._clock())

    async def rank_of(self, group: str, user: str) -> Membership | None:
        """Return what a user is in a group, or None if neither QQ nor a recent event says."""
        if not self._may_look_up:
            return self._recall(group, user)
        try:
            found = await self._adapter.bot.get_group_member(group_openid=group, member_openid=user)
        except NO_ANSWER as error:
            self._may_look_up = code_of(error) != NOT_APPROVED_CODE
            # A bot that may ask gets an error for a stranger, so it can't fall back on an older message.
            return None if self._may_look_up and code_of(error) else self._recall(group, user)
        if found.username:
            self._names[user] = found.username
        return ROLES.get(found.member_role or "") or self._recall(group, user)

    def _recall(self, group: str, user: str) -> Membership | None:
        if (seen := self._seen.get((group, user))) is None:
            return None
        adapter = self._adapter
        is_watched = (
            adapter.intents.group_members and adapter.is_connected and seen.at >= adapter.session_started
        )
        is_recent = self._clock() - seen.at < (WATCHED_SECONDS if is_watched else TRUSTED_SECONDS)
        return seen.rank if is_recent or seen.rank is Membership.NONE else None
