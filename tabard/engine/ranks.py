"""Users' ranks in group chats: what each platform has lately said, and asking it again when that is old."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

from cachetools import FIFOCache

from tabard.actions import Result, Trait, registry
from tabard.actions.reply import Part, Reply
from tabard.engine.platforms import Doors, came_by_platform_of, platform_for
from tabard.game import TABLE, Origin, Speaker, Table, UserId, Viewer
from tabard.game.members import Stay
from tabard.game.people import Membership, platform_of, user_of_chat
from tabard.store import Store, StoreError, Transaction
from tabard.wording import Refusal, catalog, listed, say

log = logging.getLogger(__name__)

T = TypeVar("T")

MAX_RANK_AGE_SECONDS = 180
MAX_REMEMBERED_RANKS = 50_000

Question: TypeAlias = tuple[str, UserId]
"""A chat, and a user whose rank in it is wanted."""


class Unconfirmed(Refusal):
    """Raised when the platform can't say whether the speaker is still a member. Nothing is revoked."""

    def __init__(self, user: UserId = "") -> None:
        own = f"{platform_of(user)}.unconfirmed_member"
        super().__init__(own if own in catalog else "member.unconfirmed")


class _Heard(NamedTuple):
    rank: Membership
    at: float


class Ranks:
    """What the platforms have lately said of their users.

    It is kept in memory, so a restart makes it all old.
    """

    def __init__(
        self,
        platforms: Mapping[str, Doors],
        store: Store,
        view: Callable[[Transaction, Origin], Table],
        clock: Callable[[], float],
    ) -> None:
        self.store = store
        self.view = view
        self._platforms = platforms
        self._clock = clock
        self._heard: FIFOCache[Question, _Heard] = FIFOCache(MAX_REMEMBERED_RANKS)
        self._asking: dict[Question, asyncio.Task[bool]] = {}
        self._asked: FIFOCache[Question, float] = FIFOCache(MAX_REMEMBERED_RANKS)

    def last(self, chat: str, user: UserId) -> Membership | None:
        """Return the last rank heard of a user in a chat, however old."""
        heard = self._heard.get((chat, user))
        return heard.rank if heard else None

    def is_old(self, question: Question) -> bool:
        """Whether a rank must be asked for again.

        False where there is no platform to ask, as at the terminal.
        """
        chat, user = question
        if platform_of(chat) != platform_of(user) or platform_of(chat) not in self._platforms:
            return False
        return self._fresh(question) is None

    def is_surely_in(self, chat: str, user: UserId) -> bool:
        """Whether the platform has lately said that a user is in a chat. The store isn't read."""
        return self._fresh((chat, user)) not in (None, Membership.NONE)

    def is_known_member(self, origin: Origin) -> bool:
        """Whether a speaker came by the table's own platform, or has lately been seen there."""
        home = origin.chat.table
        return came_by_platform_of(home, origin) or self.is_surely_in(home, origin.speaker.user)

    def was_asked_lately(self, question: Question) -> bool:
        """Whether the platform has been asked this question in the present period."""
        return self._asked.get(question) == self._period()

    def note_speaker(self, origin: Origin) -> None:
        """Remember the rank that a message in a group shows its sender to have."""
        chat, speaker = origin.chat, origin.speaker
        is_asked = platform_of(chat.id) in self._platforms and came_by_platform_of(chat.id, origin)
        if is_asked and not (chat.is_private or speaker.is_anonymous):
            rank = Membership.ADMIN if speaker.is_admin else Membership.MEMBER
            self._remember((chat.linked_from or chat.table, speaker.user), rank)

    async def learn(self, origin: Origin, question: Question, rank: Membership) -> None:
        """Remember a rank that a platform reports, and then store it at the origin's table."""
        chat, user = question
        self._remember(question, rank)
        there = replace(origin, speaker=Speaker(user, "", is_visitor=True))
        try:
            await self.store.transact(
                lambda transaction: self.view(transaction, there).roster.note_rank(chat, user, rank)
            )
        except StoreError as error:
            log.error("%s", error)

    async def ask(self, origin: Origin, question: Question) -> bool:
        """Ask the platform, once for all who want to know, and return whether it answered."""
        if question not in self._asking:
            self._asking[question] = asyncio.create_task(self._ask(origin, question))
            self._asking[question].add_done_callback(lambda _: self._asking.pop(question))
        return await asyncio.shield(self._asking[question])

    async def _ask(self, origin: Origin, question: Question) -> bool:
        (chat, user), before = question, self._heard.get(question)
        self._asked[question] = self._period()
        rank: Membership | None
        if owner := user_of_chat(chat):  # A group may be linked to someone's private table.
            rank = Membership.MEMBER if owner == user else Membership.NONE
        else:
            rank = await self._platforms[platform_of(chat)].membership(chat, user)
        if self._heard.get(question) is not before:  # A notice or a message has overtaken the answer.
            return True
        if rank:
            await self.learn(origin, question, rank)
        return rank is not None

    def _fresh(self, question: Question) -> Membership | None:
        heard = self._heard.get(question)
        return heard.rank if heard and 0 <= self._clock() - heard.at < MAX_RANK_AGE_SECONDS else None

    def _remember(self, question: Question, rank: Membership) -> None:
        self._heard[question] = _Heard(rank, self._clock())

    def _period(self) -> float:
        return self._clock() // MAX_RANK_AGE_SECONDS


class _MustAsk(Exception):
    """Interrupts work that has met old ranks."""

    def __init__(self, origin: Origin, questions: list[Question]) -> None:
        self.origin = origin
        self.questions = questions


class MembershipCheck:
    """The checks on membership for one request or one reply. It asks no question twice."""

    def __init__(self, ranks: Ranks) -> None:
        self._ranks = ranks
        self._is_answered: dict[Question, bool] = {}

    async def transact(self, work: Callable[[Transaction], T]) -> T:
        """Run work in a transaction. If it meets an old rank, ask the platform and run it again."""
        while True:
            try:
                return await self._ranks.store.transact(work)
            except _MustAsk as old:
                answers = await asyncio.gather(*(self._ranks.ask(old.origin, q) for q in old.questions))
                self._is_answered.update(zip(old.questions, answers, strict=True))

    async def admit(self, origin: Origin, command: str | None = None) -> None:
        """Refuse a speaker in another chat, or at a page, who is no longer a member of the table."""
        if self._ranks.is_known_member(origin) and not origin.chat.linked_from:
            return
        if refusal := await self.transact(partial(self._admit, origin, command)):
            raise refusal

    def lasts(self, table: Table, stay: Stay) -> bool:
        """Whether a stay still lasts. Raises `Unconfirmed` if the platform can't say."""
        is_member = self._ranks.is_surely_in(table.origin.chat.table, stay.user)
        if not is_member and self._unconfirmed(table, [stay.user]):
            raise Unconfirmed(stay.user)
        return table.members.lasts(stay)

    def screen(self, table: Table, reply: Reply) -> Reply:
        """Return the reply without what is private to anyone who has left the table, or may have."""
        if all(part.audience == TABLE for part in reply.parts):
            return reply
        readers = list(reply.private)
        unconfirmed = self._unconfirmed(table, readers)
        unconfirmed = [user for user in unconfirmed if not platform_for(user).holds_unconfirmed]
        gone = [user for user in readers if user not in unconfirmed and not table.members.includes(user)]
        barred = {*unconfirmed, *gone}
        parts = [part for part in reply.parts if part.audience not in barred]
        for wording, users in (("member.not_sent", unconfirmed), ("member.not_sent_gone", gone)):
            if users:
                notice = say(wording, names=listed(map(table.roster.name_of, users)))
                parts.append(Part.worded(Result(notice), reply.lang))
        return replace(
            reply,
            parts=tuple(parts),
            keepers=tuple(user for user in reply.keepers if user not in barred),
            speaker=Viewer() if reply.origin.speaker.user in barred else reply.speaker,
        )

    def ask_after(self, tables: Iterable[Table]) -> None:
        """Ask about the users on whom a call has relied, if their ranks are old. Silence refuses nothing."""
        for table in tables:
            if table.relied_on:
                self._unconfirmed(table, [], table.relied_on)

    def _admit(self, origin: Origin, command: str | None, transaction: Transaction) -> Refusal | None:
        """Return the refusal for a speaker, if any. Raising it would take back the end of a link."""
        table, chat, user = self._ranks.view(transaction, origin), origin.chat, origin.speaker.user
        if chat.is_bridged:
            return self._admit_bridged(table)
        if chat.linked_from and not chat.is_private and not table.members.link_maker(chat.linked_from):
            # Format 1 named no maker. Until an admin plays through it, the link serves only members.
            if not self.lasts(table, Stay(user, table.members.number(user))):
                return (
                    None if Trait.LINKS_CHATS in registry.traits_of(command) else Refusal("link.needs_admin")
                )
            if table.roster.is_admin(user):
                table.links.adopt(chat.linked_from)
        elif chat.linked_from and not self.lasts(table, table.links.relied_on):
            table.links.part([chat.linked_from])
            return Refusal("link.ended")
        if origin.speaker.is_anonymous:
            return None
        if self._unconfirmed(table, [user]):
            raise Unconfirmed(user)
        if chat.linked_from and not chat.is_private and table.members.rank(user) is Membership.NONE:
            table.members.enter_through(user, chat.linked_from)
        return None if table.members.includes(user) else Refusal("member.gone")

    def _admit_bridged(self, table: Table) -> Refusal | None:
        """Admit a speaker in a bridged chat. It needs no answer from the platform of the table's own chat."""
        members, speaker, group = table.members, table.origin.speaker, table.origin.chat.linked_from or ""
        if not ((maker := members.link_maker(group)) and members.lasts(maker)):
            return Refusal("bridge.ended")  # The relay ends it, and tells both chats.
        if not speaker.is_anonymous:
            self._unconfirmed(table, [], [speaker.user])
            rank, is_new = members.rank(speaker.user), speaker.user not in table.campaign["roster"]
            # One who has played may have a seat to lose, so only the platform's word makes them an outsider.
            if rank is Membership.NONE or members.is_foreign(speaker.user) or (rank is None and is_new):
                members.enter_through(speaker.user, group)
        return None

    def _unconfirmed(
        self, table: Table, users: Iterable[UserId], others: Iterable[UserId] = ()
    ) -> list[UserId]:
        """Return those `users` of whom the platform can't say whether they are members."""
        ranks, members = self._ranks, table.members
        needed = {user: list(filter(ranks.is_old, members.grounds(user))) for user in users}
        # Others, such as a friend's host, are asked after now and then, and no answer refuses nobody.
        hosts = (host.user for host in filter(None, map(members.host, needed)))
        grounds = [question for user in (*hosts, *others) for question in members.grounds(user)]
        wanted = [q for q in grounds if ranks.is_old(q) and not ranks.was_asked_lately(q)]
        if unasked := set(wanted).union(*needed.values()) - self._is_answered.keys():
            raise _MustAsk(table.origin, sorted(unasked))
        return [user for user in needed if not all(self._is_answered[q] for q in needed[user])]
