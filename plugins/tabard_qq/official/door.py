"""The door of an official QQ bot: messages, buttons and notices."""

import asyncio
import logging
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import TTLCache

from tabard.actions import Context, Happening, Knock, Message, Refusal, Reply, Result, registry, say
from tabard.doors import ChatDoor, Delivery, Outcome
from tabard.engine import Engine
from tabard.game import Chat, Membership, Origin, Speaker, UserId, platform_of, private_chat_of
from tabard.store import StoreError, Transaction
from tabard.wording import Span, Style, Text
from tabard_qq.official import QQBOT, held
from tabard_qq.official.adapter import Adapter
from tabard_qq.official.api import NO_ANSWER, describe
from tabard_qq.official.buttons import Buttons
from tabard_qq.official.events import MESSAGES, OPENID, ChatEvent, Kind
from tabard_qq.official.files import Files
from tabard_qq.official.inbox import Inbox, destination
from tabard_qq.official.incoming import read_message
from tabard_qq.official.members import Members
from tabard_qq.official.outgoing import Outbox
from tabard_qq.official.pieces import Pieces
from tabard_qq.official.waiting import may_be_waiting

log = logging.getLogger(__name__)

_ANSWERABLE = (
    *MESSAGES,
    Kind.PRESS,
    Kind.JOINED,
    Kind.GROUP_OPENED,
    Kind.MEMBER_CAME,
    Kind.BEFRIENDED,
    Kind.FRIEND_OPENED,
)
_TAKES_PROACTIVE = {
    **dict.fromkeys((Kind.JOINED, Kind.GROUP_OPENED, Kind.BEFRIENDED, Kind.FRIEND_OPENED), True),
    **dict.fromkeys((Kind.KICKED, Kind.GROUP_CLOSED, Kind.UNFRIENDED, Kind.FRIEND_CLOSED), False),
}
_MAX_REMEMBERED_GROUPS = 5_000
_TOLD_SECONDS = 300
_HEARS_TALK_SECONDS = 600  # The group's owner can switch it off, and no event says so.


class OfficialDoor(ChatDoor[ChatEvent]):
    """Reads what the official bot hears, and sends as that bot."""

    takes_own_turns = True
    is_ready = True  # What can't be sent waits, so nothing is lost while the gateway is down.

    def __init__(self, engine: Engine, adapter: Adapter) -> None:
        super().__init__(engine, QQBOT.name, platform=QQBOT.name)
        self._adapter, self._bot = adapter, adapter.bot

        def clock() -> float:
            return engine.clock()

        self.outbox = Outbox(self, self._bot)
        self._buttons = Buttons(engine.store, self._bot.bot_info.secret)
        self._pieces = Pieces(self._bot, self._buttons, clock)
        self._members = Members(adapter, clock)
        self._files = Files(engine)
        self._inbox = Inbox(clock)
        self._told: TTLCache[UserId, tuple[str, str]] = TTLCache(_MAX_REMEMBERED_GROUPS, _TOLD_SECONDS, clock)
        """Where and how each user was last told that something waits, until they write in private."""
        self._hears_talk: TTLCache[str, bool] = TTLCache(_MAX_REMEMBERED_GROUPS, _HEARS_TALK_SECONDS, clock)

    @property
    def accounts(self) -> list[str]:
        return [f"qqbot:{self._bot.self_id}"] if self._adapter.is_connected else []

    async def send(self, delivery: Delivery) -> Outcome:
        if not re.fullmatch(OPENID, delivery.user or delivery.group or ""):
            return Outcome.REFUSED
        chat = delivery.chat
        if delivery.user and delivery.event is None:
            try:
                chat = await self.engine.store.transact(partial(destination, chat=chat))
            except StoreError:
                return Outcome.REFUSED
        has_buttons = self._adapter.intents.interaction and self.outbox.allowance(chat).takes_markdown
        pieces = self._pieces.of(delivery, chat, has_buttons)
        if group := held.group_in_doubt(self.engine, delivery):
            return await held.hold(self.engine, group, f"qqbot:{delivery.user}", [p async for p in pieces])
        outcomes = [await self.outbox.send(delivery._replace(chat=chat), piece) async for piece in pieces]
        if outcomes[:1] == [Outcome.REFUSED]:
            return Outcome.REFUSED
        return Outcome.WAITING if Outcome.WAITING in outcomes else Outcome.SENT

    async def apologise(self, here: Delivery, user: UserId, phrase: str) -> None:
        if platform_of(user) != QQBOT.name:
            await super().apologise(here, user, phrase)
            return
        if phrase == "qqbot.waiting":
            phrase = "qqbot.held" if held.may_be_held(self.engine, here.chat, user) else phrase
            if self._told.get(user) == (here.chat, phrase):
                return
            self._told[user] = here.chat, phrase
        known = self._members.known_name(user.removeprefix("qqbot:"))
        name = Span(known or await self._name_at_table(user, here), Style.MENTION, user)
        await self.send(here.saying(say(phrase, name=name)))

    async def _name_at_table(self, user: UserId, here: Delivery) -> str:
        """Return the name of someone who hasn't spoken since a restart."""
        if origin := here.origin:
            with suppress(StoreError):
                return await self.engine.store.transact(
                    lambda it: self.engine.view(it, origin).roster.name_of(user)
                )
        return self._members.name_of(user.removeprefix("qqbot:"))

    async def _release_held(self, event: ChatEvent) -> None:
        """Pass on what was kept for somebody who has now spoken in the group."""
        reader = f"qqbot:{event.user}"

        def release(transaction: Transaction) -> str | None:
            chat = destination(transaction, private_chat_of(reader))
            return chat if held.release(transaction, event.chat, reader, chat) else None

        with suppress(StoreError):
            if held.may_be_held(self.engine, event.chat, reader) and (
                chat := await self.engine.store.transact(release)
            ):
                await self.outbox.send_waiting(chat)

    async def membership(self, group: str, user: str) -> Membership | None:
        are_openids = re.fullmatch(OPENID, group) and re.fullmatch(OPENID, user)
        return await self._members.rank_of(group, user) if are_openids else None

    async def show_work(self, chat: Chat, event: ChatEvent | None, done: asyncio.Event) -> None:
        """QQ has no sign for it. What is waiting needn't wait for a slow answer, though."""
        await self.outbox.send_waiting(chat.id)

    async def admit(self, bot: object, event: ChatEvent) -> None:
        """Handle any event, and then use what is left of its replies for whatever waits."""
        chat, window = event.chat, None
        allowance = self.outbox.allowance(chat)
        if event.kind in _TAKES_PROACTIVE:
            allowance.takes_proactive = _TAKES_PROACTIVE[event.kind]
        if event.kind in _ANSWERABLE and event.key:
            window = allowance.open("msg_id" if event.kind in MESSAGES else "event_id", event.key)
        if event.kind is Kind.PRESS and window:
            self.engine.in_background(self._acknowledge(event))
        try:
            await self.receive(event, chat, event.key or None)
            if event.kind in (Kind.MENTION, Kind.GROUP_TALK):
                await self._release_held(event)
            elif event.kind is Kind.MEMBER_LEFT:
                await held.discard(self.engine, chat, f"qqbot:{event.user}")
            elif event.kind is Kind.PRIVATE_TALK:
                self._told.pop(f"qqbot:{event.user}", None)
            elif event.kind is Kind.MEMBER_CAME and window:
                await self._greet(event)
        finally:
            if window:
                window.is_being_answered = False
        if window and may_be_waiting(self.engine.store, chat):
            origin = self._origin(event, self._members.speaker(event.user))
            if await self.engine.admits(Knock(origin)):  # Where the bot is off, it says nothing at all.
                await self.outbox.send_waiting(chat)

    async def read(self, event: ChatEvent) -> Message | Happening | None:
        members = self._members
        if event.kind in MESSAGES:
            if event.author.bot:
                return None
            if event.kind is Kind.GROUP_TALK:
                self._hears_talk[event.chat] = True
            origin = self._origin(event, members.author_of(event))
            message = read_message(event, origin, members.name_of, self._bot.self_info.username or "")
            upload = self._files.upload_for(event)
            return replace(message, upload=upload) if upload else message
        if event.kind is Kind.PRESS:
            # As an anonymous speaker, somebody whose rank isn't known neither gains nor loses one.
            unknown = replace(members.speaker(event.user), is_anonymous=True)
            return Message(self._origin(event, await members.presser_of(event) or unknown), "")
        origin = self._origin(event, members.speaker(event.user))
        if event.group and event.kind in (Kind.MEMBER_CAME, Kind.MEMBER_LEFT):
            rank = Membership.MEMBER if event.kind is Kind.MEMBER_CAME else Membership.NONE
            members.note(event.group, event.user, rank)
            return Happening("membership", origin, {"membership": rank})
        if event.kind in (Kind.JOINED, Kind.KICKED):
            return Happening("joined" if event.kind is Kind.JOINED else "kicked", origin)
        return None

    async def answer(self, message: Message, event: ChatEvent) -> Reply | None:
        if event.kind is Kind.PRESS:
            reply: Reply | None = await self._press(message.origin, event)
        elif step := self._inbox.step_for(message):
            reply = await self.engine.run(message.origin, step)
        else:
            reply = await super().answer(message, event)
        is_help = event.kind is Kind.MENTION and registry.command_in(message) == "help"
        if reply and reply.ok and is_help and self.missed_talk(message.origin.chat):
            return reply.with_note(say("qqbot.mention_first"))
        return reply

    def missed_talk(self, chat: Chat) -> Text:
        return "" if chat.is_private or chat.id in self._hears_talk else say("qqbot.deaf")

    async def _press(self, origin: Origin, event: ChatEvent) -> Reply:
        try:
            if origin.speaker.is_anonymous:
                raise Refusal("qqbot.unknown_presser")
            call = await self._buttons.read(event.chat, event.button)
        except (Refusal, StoreError) as error:
            return await self.engine.run(origin, partial(_raise, error))
        return await self.engine.run(origin, call, sign=partial(self.show_work, origin.chat, event))

    async def _acknowledge(self, press: ChatEvent) -> None:
        """Stop the button's spinner."""
        try:
            if re.fullmatch(OPENID, press.id):
                await self._bot.put_interaction(interaction_id=press.id, code=0)
        except NO_ANSWER as error:
            log.debug("QQ didn't take the acknowledgement of a press (%s).", describe(error))

    async def _greet(self, event: ChatEvent) -> None:
        arrived = Happening("arrived", self._origin(event, self._members.speaker(event.user)))
        if reply := await self.engine.respond(arrived):
            await self._router.deliver(self, reply, event)

    def _origin(self, event: ChatEvent, speaker: Speaker) -> Origin:
        chat = QQBOT.chat(event.group or event.user, self.engine.settings.lang, is_private=not event.group)
        return Origin(self.name, chat, speaker)


def _raise(error: Exception, ctx: Context) -> Result:
    raise error
