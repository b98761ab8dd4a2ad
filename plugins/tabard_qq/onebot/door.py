"""The door of one QQ account, through its OneBot client."""

import asyncio
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import nonebot
from cachetools import FIFOCache
from nonebot.adapters.onebot.v11 import Bot, Event, GroupMessageEvent, MessageEvent, NoticeEvent

from tabard.actions import Happening, Message, Request
from tabard.doors import ChatDoor, Delivery, DirectCall, Outcome, switched_on
from tabard.engine import Engine
from tabard.game import Chat, Membership, Origin, Speaker
from tabard_qq.onebot import accounts, incoming, members, requests
from tabard_qq.onebot.files import Files
from tabard_qq.onebot.logins import Login
from tabard_qq.onebot.notices import Approach, read_approach, read_notice
from tabard_qq.onebot.outgoing import Outbox
from tabard_qq.onebot.signs import TYPING_SECONDS, Signs

MAX_REPEAT_SECONDS = 5
_MAX_REMEMBERED_JOINS = 1_000


class OneBotDoor(ChatDoor[MessageEvent | Happening]):
    """Reads what one account hears, and sends as that account.

    Its bot object serves every later connection too, since the adapter finds the socket by the account.
    """

    takes_own_turns = True

    def __init__(self, engine: Engine, bot: Bot) -> None:
        super().__init__(engine, "qq", platform="qq")
        self._bot = bot
        self._outbox = Outbox(self, bot)
        self._files = Files(engine, bot)
        self._signs = Signs(bot)
        self._login = Login(bot.self_id)
        self._joined_at: FIFOCache[str, int] = FIFOCache(_MAX_REMEMBERED_JOINS)

    @property
    def accounts(self) -> list[str]:
        return [] if self._login.has_ended else self._connected()

    @property
    def logged_out(self) -> list[str]:
        return self._connected() if self._login.has_ended else []

    async def send(self, delivery: Delivery) -> Outcome:
        return await self._outbox.send(delivery)

    async def fulfil(self, request: Request) -> bool:
        return await requests.fulfil(self._bot, request)

    async def membership(self, group: str, user: str) -> Membership | None:
        are_numbers = group.isdecimal() and user.isdecimal()
        return await members.look_up(self._bot, int(group), int(user)) if are_numbers else None

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        return await members.group_names(self._bot)

    async def show_work(self, chat: Chat, event: MessageEvent | None, done: asyncio.Event) -> None:
        if event and chat.is_private:
            await self.renew_sign(chat, partial(self._signs.show_typing, event.user_id), TYPING_SECONDS, done)
        elif isinstance(event, GroupMessageEvent):
            await self._signs.react_until(done, event.group_id, event.message_id)

    async def admit(self, event: Event) -> None:
        """Handle any event of this account's."""
        if news := self._login.note(event):
            self.engine.in_background(self.engine.tell_operators(news))
        if isinstance(event, NoticeEvent):
            self._files.note(event)
        if isinstance(event, MessageEvent):
            await self.receive(event, incoming.chat_of_message(event).id, event.message_id)
            return
        if happening := read_notice(event, self.engine.settings.lang):
            chat = happening.origin.chat.id
            if happening.kind == "joined":  # NapCat can report it twice, and name another operator each time.
                last, self._joined_at[chat] = self._joined_at.get(chat), event.time
                if last is not None and abs(event.time - last) < MAX_REPEAT_SECONDS:
                    return
            # Two changes of rank that are alike and in one second may have had their opposite between them.
            id = None if happening.kind == "membership" else hash(event.model_dump_json())
            await self.receive(happening, chat, id)
        if approach := read_approach(event):
            await self._admit_approach(approach)

    async def read(self, event: MessageEvent | Happening) -> Message | DirectCall | Happening | None:
        bot, account = self._bot, self._bot.self_id
        if isinstance(event, Happening):
            is_recall = event.kind == "recalled"
            return self.recalled(event.origin, [f"{account}/{event.details['id']}"]) if is_recall else event
        if self._is_bot(event.user_id, ours := _our_accounts()):
            return None
        origin = await incoming.origin_of(bot, event, self.engine)
        message = await incoming.read_message(bot, event, origin, self.engine, self._outbox.sent)
        upload = await self._files.upload_for(event, message)
        message = replace(message, id=f"{account}/{event.message_id}", upload=upload)
        on = await switched_on(self.engine, origin.chat.id, {account, *ours})
        if account in on and (len(ours) < 2 or origin.chat.is_private):
            return message
        return accounts.take(event, message, account, [] if origin.chat.is_private else ours, on)

    async def _admit_approach(self, approach: Approach) -> None:
        """Pass on a poke or an arrival. Its notice has no name, which the chat's messages don't wait for."""
        engine, (kind, user, group) = self.engine, approach
        chat = incoming.chat_of(user, group, engine.settings.lang)
        if self._is_bot(user, _our_accounts()) or not await switched_on(engine, chat.id, [self._bot.self_id]):
            return
        known = engine.present.at(chat.table).get(id := f"qq:{user}")
        speaker = known or Speaker(id, await members.nickname_of(self._bot, user))
        await self.receive(Happening(kind, Origin("qq", chat, speaker)), chat.id)

    def _is_bot(self, user: int, ours: list[str]) -> bool:
        return str(user) in (self._bot.self_id, *ours) or incoming.is_official_bot(user)

    def _connected(self) -> list[str]:
        return [f"qq:{self._bot.self_id}"] if self._bot.self_id in nonebot.get_bots() else []


def _our_accounts() -> list[str]:
    return [id for id, each in nonebot.get_bots().items() if isinstance(each, Bot)]
