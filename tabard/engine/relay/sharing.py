"""Passing play on to a table's chats: from one bridged chat to the others, and from a page to them all."""

import asyncio
from collections import ChainMap, deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from tabard.actions import Call, Message, Part, Reply, Request, Result, Role, Trait, spoken
from tabard.engine.draft import Draft
from tabard.engine.platforms import came_by_platform_of, describe_chat, platform_for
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
_MAX_REMEMBERED_TALKERS = 5_000


class _Routes(NamedTuple):
    """What the relay needs to know of a table, and of the users whom a reply or a line concerns."""

    chats: list[str]
    """The table's own chat, and then those that are bridged to it."""
    chat_of: dict[UserId, str]
    """The chat that each user plays through."""
    names: dict[UserId, str]
    lang: Lang
    passes_talk: bool
    """Whether the talk in the origin's chat reaches the others."""


class Relay:
    """Sends to the chats where no door is waiting for a reply. The engine has it as `relay`.

    No method waits for a platform, so one that is slow or down holds up no other.
    """

    def __init__(self, engine: Services) -> None:
        self._engine = engine
        self.backlogs = Backlogs(engine)
        self._passed_on: LRUCache[str, deque[str]] = LRUCache(_MAX_REMEMBERED_TABLES)
        """The letters of each table's latest relayed talk."""
        self._talkers: LRUCache[UserId, str] = LRUCache(_MAX_REMEMBERED_TALKERS)

    async def post(self, reply: Reply, is_announced: bool = False) -> None:
        """Send a committed reply to its origin's chat, and to the chats that are bridged with that.

        Args:
            reply: A reply whose call was made on a page, say. Its sequel is not sent.
            is_announced: Whether the chats must get it however many others are waiting.
        """
        importance = Importance.ANNOUNCED if is_announced else Importance.PLAY
        if routes := await self._routes(reply.origin, _users_of(reply)):
            reply = self._split(reply, routes, reply.public, importance)
        self.backlogs.add(replace(reply, sequel=None), importance)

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
                self.backlogs.add(notice, Importance.ANNOUNCED)

    async def share(self, reply: Reply, draft: Draft, message: Message | None) -> Reply:
        """Give a table's other chats their share of a reply and its sequels, and return the rest.

        Args:
            reply: The reply that a chat door is waiting for. Any other door's is returned as it is.
            draft: What the call was committed in.
            message: What was typed, if anything was.
        """
        origin = reply.origin
        if not (self._may_be_bridged(origin) and reply.ok and came_by_platform_of(origin.chat.id, origin)):
            return reply
        call = draft.first_call
        words = spoken(call) if call else ""
        if message and words and not (reply.parts or reply.sequel):  # As for a reply to a relayed line.
            await self.share_talk(replace(message, origin=origin))
            return reply
        if Request("leave", {"group": origin.chat.id}) in reply.requests:
            await self.end_at(origin)
            return reply
        is_announced = call is not None and Trait.ANNOUNCED in call.action.traits
        # What changes nothing, rolls nothing and calls on nobody is a lookup.
        has_rolled = reply.rolls or draft.kept_dice.has_thrown
        is_play = bool(draft.has_writes or has_rolled or reply.sequel or _named_in(reply))
        is_shown = is_play and (call is None or is_announced or _concerns_table(call))
        # A line that was answered privately may itself be a secret.
        is_aloud = not any(part.audience in (KEEPERS, origin.speaker.user) for part in reply.parts)
        words = words if is_shown and is_aloud else ""
        importance = Importance.ANNOUNCED if is_announced else Importance.PLAY
        return await self._share(reply, is_shown, importance, words, needs_name=not words)

    async def share_talk(self, message: Message) -> None:
        """Pass ordinary talk on to the other bridged chats, if an admin of its own chat has chosen that."""
        origin = message.origin
        if not (self._may_be_bridged(origin) and came_by_platform_of(origin.chat.id, origin)):
            return
        self._talkers[origin.speaker.user] = origin.speaker.name
        routes = await self._routes(origin, [each.user for each in message.mentions])
        if not (routes and routes.passes_talk and message.text.strip()):
            return
        text = _with_names(message, ChainMap(routes.names, self._talkers))
        # Another relay between the same chats, or a second bot in one of them, would bring each line back.
        recent = self._passed_on.setdefault(origin.chat.table, deque(maxlen=_MAX_REMEMBERED_LINES))
        seen = letters(text[: 2 * MAX_TALK_CHARS])
        if not any(line in seen for line in recent):
            line = _said(origin, text, routes.lang)
            recent.append(letters("".join(span.text for span in line.text)))
            self._split(Reply(origin, routes.lang, ()), routes, [line], Importance.TALK)

    async def end_lapsed(self, origin: Origin) -> None:
        """End each of a table's bridges whose maker is no longer an admin there, and tell both chats."""
        if self._may_be_bridged(origin):
            await self._routes(origin, [])

    async def end_at(self, origin: Origin) -> None:
        """End the bridges of a chat that the bot is no longer in, and tell the other chats."""
        chat, home = origin.chat.id, origin.chat.table

        def part(transaction: Transaction) -> list[str]:
            links = self._engine.view(transaction, origin).links
            ends = [home, *links.bridges.chats]
            if chat not in ends or ends == [home]:
                return []
            links.part(ends[1:] if chat == home else [chat])
            return [each for each in ends if each != chat]

        with suppress(StoreError):
            news = say("bridge.left", chat=describe_chat(chat), table=describe_chat(home))
            await self.tell(origin, await self._engine.store.transact(part), news)

    async def _share(
        self, reply: Reply, is_shown: bool, importance: Importance, words: str, needs_name: bool
    ) -> Reply:
        # A chat that has seen the start of something is also told if that fails.
        shown = reply.public if is_shown and (reply.ok or not needs_name) else []
        if routes := await self._routes(reply.origin, _users_of(reply)):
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
        # A thread, a linked chat and a private chat pass nothing on. A chat that has just been parted does.
        is_passed_on = origin.chat.id == (here if origin.chat.is_bridged else origin.chat.table)
        readers = {user: routes.chat_of[user] for user in private if user != origin.speaker.user}
        others = [chat for chat in routes.chats if chat != here and self.backlogs.reaches(chat)]
        for chat in others:
            parts = [_for_chat(part, chat, routes) for part in shown] if is_passed_on else []
            parts += [
                replace(p, audience=user) for user in readers if readers[user] == chat for p in private[user]
            ]
            requests = tuple(each for each in reply.requests if _is_about(each, chat))
            if parts or requests:
                there = _origin_in(origin, chat)
                self.backlogs.add(Reply(there, reply.lang, tuple(parts), requests=requests), importance)
        gone = {user for user, chat in readers.items() if chat in others}
        return replace(
            reply,
            parts=tuple(part for part in reply.parts if part.audience not in gone),
            keepers=tuple(user for user in reply.keepers if user not in gone),
            requests=tuple(each for each in reply.requests if each.details.get("table") not in others),
        )

    def _may_be_bridged(self, origin: Origin) -> bool:
        """Whether a table has a bridge, or had when a call began. True also if only the disk could tell."""
        bridged = self._engine.store.glance(lambda view: read_bridges(view, origin.chat.table).chats)
        return bridged != [] or origin.chat.is_bridged

    async def _routes(self, origin: Origin, users: Sequence[UserId]) -> _Routes | None:
        """Return a table's routes for these users, or None if it has none. A lapsed bridge is ended first."""
        engine, home = self._engine, origin.chat.table

        def read(transaction: Transaction) -> tuple[_Routes, list[str], list[UserId]]:
            table = engine.view(transaction, origin)
            lapsed, bridges, players = (
                table.links.end_lapsed_bridges(),
                table.links.bridges,
                table.roster.players,
            )
            routes = _Routes(
                chats=[home, *bridges.chats],
                chat_of={user: table.members.bridged_chat(user) or home for user in users},
                names={user: table.roster.name_of(user) for user in users if user in players},
                lang=table.lang,
                passes_talk=origin.chat.id in bridges.talking,
            )
            return (
                routes,
                lapsed,
                [each.user for each in map(table.members.link_maker, bridges.chats) if each],
            )

        try:
            routes, lapsed, makers = await engine.store.transact(read)
        except StoreError:
            return None  # The table's next command reports it.
        for chat in lapsed:
            news = say("bridge.lapsed", chat=describe_chat(chat), table=describe_chat(home))
            await self.tell(origin, [home, chat], news)
        for question in [(home, maker) for maker in makers]:
            if engine.ranks.is_old(question) and not engine.ranks.was_asked_lately(question):
                engine.in_background(self._ask(origin, question))
        return routes if makers or origin.chat.is_bridged else None

    async def _ask(self, origin: Origin, question: tuple[str, UserId]) -> None:
        await self._engine.ranks.ask(origin, question)


def _concerns_table(call: Call) -> bool:
    """Whether a call is about the game, and not the business of one user, one chat or the operator."""
    elsewhere = Trait.READS_ONLY | Trait.BEYOND_TABLE | Trait.LINKS_CHATS
    return not (call.action.traits & elsewhere or call.action.role is Role.OPERATOR)


def _named_in(reply: Reply) -> list[UserId]:
    return [span.user for part in reply.parts for span in part.flowed() if span.user]


def _users_of(reply: Reply) -> list[UserId]:
    return [*reply.private, *_named_in(reply)]


def _with_names(message: Message, names: Mapping[UserId, str]) -> str:
    """Return a message's text with each mentioned user's name. A door may know only their number."""
    text = message.text
    for user, start, end in reversed(message.mentions):
        text = f"{text[:start]}@{names[user]}{text[end:]}" if user in names else text
    return text.strip()


def _is_about(request: Request, chat: str) -> bool:
    """Whether a request is for a chat's door. A log wants the talk of every chat."""
    return request.details.get("table") == chat or request.kind == "hear_talk"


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
    """Return a part that calls only on those who play through a chat, and has no file.

    A file may be a log that the chat's players may not open. They can ask for any other themselves.
    """
    spans = (
        Span(f"@{span.text}") if span.user and routes.chat_of.get(span.user) != chat else span
        for span in part.text
    )
    return replace(part, text=tuple(spans), files=())
