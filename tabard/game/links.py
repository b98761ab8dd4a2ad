"""Joining another chat to a table. Links are not game state, so they are in no ledger.

A bridge is a link that two groups' admins have agreed on. Play in either chat is then shown in both.
"""

import secrets
from dataclasses import replace
from typing import NamedTuple

from tabard.game.members import Members, Stay, link_address
from tabard.game.people import Origin
from tabard.game.records.document import Document, Owner
from tabard.game.roster import Roster
from tabard.game.step import StepState
from tabard.store import Address, JsonObject, PartitionId, Transaction
from tabard.text import fold
from tabard.wording import Lang, Refusal

LINK_CODE_MINUTES = 10
MAX_LINKS = 50
MAX_BRIDGES = 4

_OFFERS = "bot:bridges"
"""The partition that holds the codes for bridges. Whoever uses one doesn't know which table it is for."""


class Bridges(NamedTuple):
    """The chats that are bridged to a table, and those chats, its own included, that pass their talk on."""

    chats: list[str]
    talking: list[str]


class BridgeOffer(Document):
    """An admin's consent to one bridge. Its key is the code."""

    OWNER, COLLECTION = "bot", "bridge_offers"

    table: str
    maker: Stay
    lang: Lang
    system: str
    expires: float


def read_bridges(transaction: Transaction, table: str) -> Bridges:
    """Return a table's bridges as they are stored."""
    inward = transaction.get(_inward(table)) or {}
    return Bridges(inward.get("bridges", []), inward.get("talking", []))


def follow_link(transaction: Transaction, origin: Origin) -> Origin:
    """Return the origin at the table that its chat is linked to, or the origin itself if it has no link."""
    link = transaction.get(link_address(origin.chat.table))
    if link is None:
        return origin
    chat = replace(origin.chat, table=link["table"], linked_from=origin.chat.table)
    if link.get("is_bridge"):  # Or each platform's defaults would give one table two languages.
        chat = replace(chat, lang=link["lang"], system=link["system"], is_lang_guessed=False, is_bridged=True)
    return Origin(origin.door, chat, replace(origin.speaker, is_visitor=True))


class Links:
    """The links between a table and other chats. A handler has it as `table.links`."""

    def __init__(self, step: StepState, members: Members, roster: Roster) -> None:
        self._transaction = step.transaction
        self._chat = step.origin.chat
        self._user = step.origin.speaker.user
        self._now = step.mark.at
        self._members = members
        self._roster = roster
        # It is stored with the user, so that a code is worthless to anyone else who sees it.
        self._invitation = Address(PartitionId("users", self._user), "links", "invitation")

    @property
    def chats(self) -> list[str]:
        """The other chats that play at this table."""
        return self._joined(self._chat.table)

    @property
    def bridges(self) -> Bridges:
        """Those of the `chats` that are bridged."""
        return self.bridges_of(self._chat.table)

    @property
    def relied_on(self) -> Stay:
        """The stay with which the speaker's linked chat ends. Format 1 named no maker, so it is their own."""
        return self._members.link_maker(self._chat.linked_from or "") or Stay(self._user)

    def bridges_of(self, table: str) -> Bridges:
        """Return any table's bridges."""
        return read_bridges(self._transaction, table)

    def adopt(self, chat: str) -> None:
        """Make the speaker the maker of a link that names none."""
        maker = self._members.stay(self._user, as_admin=True)
        self._transaction.put(link_address(chat), {"table": self._chat.table, "maker": list(maker)})

    def invite(self) -> str:
        """Return a new code with which the speaker can join another chat to this table."""
        members, user = self._members, self._user
        self._roster.enrol([user])
        invitation = {
            "code": (code := secrets.token_hex(4)),
            "table": self._chat.table,
            "expires": self._now + 60 * LINK_CODE_MINUTES,
            "stay": list(members.stay(user, as_admin=members.is_admin(user))),
            # Someone who came by a link makes none for a group, or links could keep each other alive.
            "for_groups": self._roster.may_administer(user) and not members.linked_group(user),
        }
        self._transaction.put(self._invitation, invitation)
        return code

    def accept(self, code: str) -> str:
        """Join this chat to the table that gave the code, and return that table's id.

        Raises:
            Refusal: If the code is wrong or old, or the chat can't be linked to that table.
        """
        invitation, here = self._transaction.get(self._invitation), self._chat.table
        if not invitation or invitation["code"] != fold(code) or invitation["expires"] < self._now:
            raise Refusal("link.bad_code", minutes=LINK_CODE_MINUTES)
        maker = Stay.read(invitation.get("stay"), self._user)
        if self._chat.is_private:  # It lets nobody else in, so it needs no rank.
            maker = maker._replace(as_admin=False)
        target = str(invitation["table"])
        if target == here:
            raise Refusal("link.same_table")
        if not (self._chat.is_private or invitation.get("for_groups")):
            raise Refusal("link.private_only")
        self._join({"table": target, "maker": list(maker)})
        self._transaction.put(self._invitation, None)
        return target

    def offer_bridge(self) -> str:
        """Return a new code with which any admin of another group can bridge it to this table.

        It takes the place of the table's earlier code. The speaker must be an admin, in the table's own chat.
        """
        chat, offers = self._chat, Owner(self._transaction, _OFFERS)
        self._require_room_for_bridge(chat.table)
        self._roster.enrol([self._user])
        for code, earlier in BridgeOffer.all(offers).items():
            if earlier.table == chat.table or earlier.expires < self._now:
                BridgeOffer.delete(offers, code)
        BridgeOffer(
            table=chat.table,
            maker=self._members.stay(self._user, as_admin=True),
            lang=chat.lang,
            system=chat.system,
            expires=self._now + 60 * LINK_CODE_MINUTES,
        ).save(offers, code := secrets.token_hex(8))
        return code

    def take_bridge_offer(self, code: str) -> BridgeOffer:
        """Use up a code and return its offer, or raise `Refusal` if the code is wrong or old."""
        offers = Owner(self._transaction, _OFFERS)
        offer = BridgeOffer.find(offers, code := fold(code))
        if not offer or offer.expires < self._now:
            raise Refusal("bridge.bad_code", minutes=LINK_CODE_MINUTES)
        BridgeOffer.delete(offers, code)
        return offer

    def bridge(self, offer: BridgeOffer) -> None:
        """Join this chat to the table that made an offer, or raise `Refusal` if it can't be linked."""
        self._require_room_for_bridge(offer.table)
        self._join(
            {**offer.model_dump(mode="json", exclude={"expires"}), "is_bridge": True, "since": self._now}
        )

    def set_talk(self, chat: str, is_passed_on: bool) -> None:
        """Choose whether the ordinary talk in one of the table's bridged chats reaches the others."""
        others = [each for each in self.bridges.talking if each != chat]
        self._amend(self._chat.table, talking=[*others, chat] if is_passed_on else others)

    def end_lapsed_bridges(self) -> list[str]:
        """End each bridge whose maker is no longer an admin of the table, and return their chats."""
        members = self._members
        makers = {chat: members.link_maker(chat) for chat in self.bridges.chats}
        if lapsed := [chat for chat, maker in makers.items() if not (maker and members.lasts(maker))]:
            self.part(lapsed)
        return lapsed

    def part(self, chats: list[str]) -> None:
        """End the links of these chats to this table."""
        for chat in chats:
            self._transaction.put(link_address(chat), None)
        kept, bridges, talking = (
            [chat for chat in each if chat not in chats] for each in (self.chats, *self.bridges)
        )
        # The next bridge is to other people, so it starts with no talk.
        self._amend(self._chat.table, chats=kept, bridges=bridges, talking=talking if bridges else [])

    def _join(self, link: JsonObject) -> None:
        here, target = self._chat.table, link["table"]
        # Links never chain, so a call waits in at most two queues, and always in the same order.
        if self._chat.id != here or self.chats or self._transaction.get(link_address(target)):
            raise Refusal("link.already")
        if len(joined := self._joined(target)) >= MAX_LINKS:
            raise Refusal("link.too_many", limit=MAX_LINKS)
        self._transaction.put(link_address(here), link)
        bridges = self.bridges_of(target).chats
        self._amend(
            target, chats=[*joined, here], bridges=[*bridges, here] if link.get("is_bridge") else bridges
        )

    def _require_room_for_bridge(self, table: str) -> None:
        if len(self.bridges_of(table).chats) >= MAX_BRIDGES:
            raise Refusal("bridge.too_many", limit=MAX_BRIDGES)

    def _joined(self, table: str) -> list[str]:
        return list((self._transaction.get(_inward(table)) or {"chats": []})["chats"])

    def _amend(self, table: str, **lists: list[str]) -> None:
        amended = {**(self._transaction.get(_inward(table)) or {}), **lists}
        self._transaction.put(
            _inward(table), {"chats": []} | {key: ids for key, ids in amended.items() if ids}
        )


def _inward(table: str) -> Address:
    """Return where a table lists the chats that are linked to it."""
    return Address(PartitionId("tables", table), "links", "inward")
