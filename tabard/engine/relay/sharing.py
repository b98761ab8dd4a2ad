"""Passing play on to a table's chats: from one bridged chat to the others, and from a page to them all."""

import asyncio
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from tabard.actions import Call, Message, Part, Reply, Result, Role, Trait, spoken
from tabard.engine.platforms import came_by_platform_of, platform_for
from tabard.engine.relay.backlogs import Backlogs, Importance
from tabard.engine.services import Services
from tabard.game import KEEPERS, Origin, Speaker, UserId, follow_link
from tabard.game.links import read_bridges
from tabard.store import StoreError, Transaction
from tabard.text import clip, letters
from tabard.wording import Lang, Span, Text, say

MAX_TALK_CHARS = 2_000
_MAX_REMEMBERED_LINES = 20
_MAX_REMEMBERED_TABLES = 1_000


class _Routes(NamedTuple):
    """A table's bridged chats, its own first, and the one that each user of a reply plays through."""

    chats: list[str]
    chat_of: dict[UserId, str]
    lang: Lang


class Relay:
    """Sends to the chats where no door is waiting for a reply. The engine has it as `relay`.

    No method waits for a platform, so one that is slow or down holds up no other.
    """

    def __init__(self, engine: Services) -> None:
        self._engine = engine
        self._backlogs = Backlogs(engine)
        self._passed_on: LRUCache[str, deque[str]] = LRUCache(_MAX_REMEMBERED_TABLES)
        """The letters of each table's latest relayed talk."""

    async def post(self, reply: Reply, is_announced: bool = False) -> None:
        """Send a committed reply to its origin's chat, and to the chats that are bridged with that.

        Args:
            reply: A reply whose call was made on a page, say. Its sequel is not sent.
            is_announced: Whether the chats must get it however many others are waiting.
        """
        importance = Importance.ANNOUNCED if is_announced else Importance.PLAY
        if routes := await self._routes(reply):
            reply = self._split(reply, routes, reply.public, importance)
        self._backlogs.add(replace(reply, sequel=None), importance)

    async def tell(self, origin: Origin, chats: Iterable[str], text: Text) -> None:
        """Post a notice about an origin's call in some group chats, in the language of each one's table."""

        def word(id: str, transaction: Transaction) -> Reply:
            chat = platform_for(id).chat(id.partition(":")[2], self._engine.settings.lang)
            there = follow_link(transaction, replace(origin, chat=chat))
            lang = self._engine.view(transaction, there).lang
            return Reply(there, lang, (Part.worded(Result(text), lang),))

        for chat in chats:
            with suppress(StoreError):
                notice = await self._engine.store.transact(partial(word, chat))
                self._backlogs.add(notice, Importance.ANNOUNCED)

    async def share(self, reply: Reply, call: Call | None) -> Reply:
        """Give a table's other chats their share of a reply and its sequels, and return the rest.

        Args:
            reply: The reply that a chat door is waiting for. Any other door's is returned as it is.
            call: The call that it answers, if there is one.
        """
        origin = reply.origin
        if not (self._may_be_bridged(origin) and reply.ok and came_by_platform_of(origin.chat.id, origin)):
            return reply
        traits = call.action.traits if call else Trait.NONE
        importance = Importance.ANNOUNCED if Trait.ANNOUNCED in traits else Importance.PLAY
        is_shown = call is None or importance is Importance.ANNOUNCED or _concerns_table(call)
        # A line that was answered privately may itself be a secret.
        is_aloud = not any(part.audience in (KEEPERS, origin.speaker.user) for part in reply.parts)
        words = spoken(call) if call and is_shown and is_aloud and (reply.parts or reply.sequel) else ""
        return await self._share(reply, is_shown, importance, words, needs_name=not words)

    async def share_talk(self, message: Message) -> None:
        """Pass ordinary talk on to the other bridged chats, if an admin of its own chat has chosen that."""
        origin, text = message.origin, message.text.strip()
        if not (self._may_be_bridged(origin) and text and came_by_platform_of(origin.chat.id, origin)):
            return
        heard = Reply(origin, origin.chat.lang, ())
        if not (routes := await self._routes(heard, for_talk=True)):
            return
        # Another relay between the same chats, or a second bot in one of them, would bring each line back.
        recent = self._passed_on.setdefault(origin.chat.table, deque(maxlen=_MAX_REMEMBERED_LINES))
        seen = letters(text[: 2 * MAX_TALK_CHARS])
        if not any(line in seen for line in recent):
            line = _said(origin, text, routes.lang)
            recent.append(letters("".join(span.text for span in line.text)))
            self._split(replace(heard, lang=routes.lang), routes, [line], Importance.TALK)

    async def _share(
        self, reply: Reply, is_shown: bool, importance: Importance, words: str, needs_name: bool
    ) -> Reply:
        shown = reply.public if is_shown and reply.ok else []
        if routes := await self._routes(reply):
            if words:
                shown = [_said(reply.origin, words, reply.lang), *shown]
            elif needs_name and shown:
                shown = [_under_name(shown[0], reply.origin, reply.lang), *shown[1:]]
            reply = self._split(reply, routes, shown, importance)
        if (sequel := reply.sequel) is None:
            return reply

        async def share_sequel() -> Reply:
            return await self._share(await sequel, is_shown, importance, "", needs_name and not shown)

        return replace(reply, sequel=asyncio.ensure_future(share_sequel()))

    def _split(self, reply: Reply, routes: _Routes, shown: list[Part], importance: Importance) -> Reply:
        """Queue each other chat's share, and return what is left for the origin's chat.

        A share is the `shown` parts, the private parts of those who play through that chat, and the requests
        about it.
        """
        origin, private = reply.origin, reply.private
        here = origin.chat.linked_from or origin.chat.table
        is_end = origin.chat.id in routes.chats  # A thread, a linked chat and a private chat are none.
        readers = {user: routes.chat_of[user] for user in private if user != origin.speaker.user}
        others = [chat for chat in routes.chats if chat != here and self._backlogs.reaches(chat)]
        for chat in others:
            parts = [_for_chat(part, chat, routes) for part in shown] if is_end else []
            parts += [
                replace(p, audience=user) for user in readers if readers[user] == chat for p in private[user]
            ]
            requests = tuple(each for each in reply.requests if each.details.get("table") == chat)
            if parts or requests:
                there = _origin_in(origin, chat)
                self._backlogs.add(Reply(there, reply.lang, tuple(parts), requests=requests), importance)
        gone = {user for user, chat in readers.items() if chat in others}
        return replace(
            reply,
            parts=tuple(part for part in reply.parts if part.audience not in gone),
            keepers=tuple(user for user in reply.keepers if user not in gone),
            requests=tuple(each for each in reply.requests if each.details.get("table") not in others),
        )

    def _may_be_bridged(self, origin: Origin) -> bool:
        """Whether a table has a bridge. True also if only the disk could tell."""
        return self._engine.store.glance(lambda view: read_bridges(view, origin.chat.table).chats) != []

    async def _routes(self, reply: Reply, for_talk: bool = False) -> _Routes | None:
        """Return where a reply can go, or None if nowhere else. A bridge that has lapsed is ended first."""
        engine, origin = self._engine, reply.origin
        home = origin.chat.table
        named = [span.user for part in reply.parts for span in part.flowed() if span.user]

        def read(transaction: Transaction) -> tuple[_Routes | None, list[str], list[UserId]]:
            table = engine.view(transaction, origin)
            lapsed, bridges = table.links.end_lapsed_bridges(), table.links.bridges
            chat_of = {user: table.members.bridged_chat(user) or home for user in (*reply.private, *named)}
            makers = [maker.user for maker in map(table.members.link_maker, bridges.chats) if maker]
            is_wanted = bridges.chats and (origin.chat.id in bridges.talking or not for_talk)
            return _Routes([home, *bridges.chats], chat_of, table.lang) if is_wanted else None, lapsed, makers

        try:
            routes, lapsed, makers = await engine.store.transact(read)
        except StoreError:
            return None  # The table's next command reports it.
        for chat in lapsed:
            await self.tell(origin, [home, chat], say("bridge.lapsed", chat=chat, table=home))
        for question in [(home, maker) for maker in makers]:
            if engine.ranks.is_old(question) and not engine.ranks.was_asked_lately(question):
                engine.in_background(self._ask(origin, question))
        return routes

    async def _ask(self, origin: Origin, question: tuple[str, UserId]) -> None:
        await self._engine.ranks.ask(origin, question)


def _concerns_table(call: Call) -> bool:
    """Whether a call is play. Looking something up is not, nor is the business of a user or the operator."""
    action = call.action
    return not (action.traits & (Trait.READS_ONLY | Trait.BEYOND_TABLE) or action.role is Role.OPERATOR)


def _origin_in(origin: Origin, chat: str) -> Origin:
    """Return an origin as if its call had been made in another of the table's chats."""
    is_home = chat == origin.chat.table
    there = replace(
        origin.chat, id=chat, is_private=False, linked_from=None if is_home else chat, is_bridged=not is_home
    )
    return Origin(origin.door, there, Speaker(origin.speaker.user, origin.speaker.name, is_visitor=True))


def _who(origin: Origin) -> dict[str, str]:
    return {"name": origin.speaker.name, "platform": platform_for(origin.speaker.user).shown_name}


def _said(origin: Origin, text: str, lang: Lang) -> Part:
    """Return someone's words with a mark on every line, so that none can pass for a line of the bot's."""
    quoted = "\n> ".join(filter(str.strip, clip(text, MAX_TALK_CHARS).splitlines()))
    return Part.worded(Result(["> ", say("bridge.said", **_who(origin), text=Span(quoted))]), lang)


def _under_name(part: Part, origin: Origin, lang: Lang) -> Part:
    name = Part.worded(Result(say("bridge.from", **_who(origin))), lang).text
    return replace(part, text=(*name, Span(" "), *part.text))


def _for_chat(part: Part, chat: str, routes: _Routes) -> Part:
    """Return a part that calls only on those who play through a chat. Anyone else is just named."""
    spans = (
        Span(f"@{span.text}") if span.user and routes.chat_of.get(span.user) != chat else span
        for span in part.text
    )
    return replace(part, text=tuple(spans))
