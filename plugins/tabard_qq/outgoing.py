"""A neutral reply → OneBot messages."""

import logging
from itertools import groupby
from typing import Any

from nonebot.adapters.onebot.v11 import Bot, Message, MessageSegment

from tabard.actions.floods import Floods
from tabard.actions.lanes import Lanes
from tabard.actions.reply import Part, Reply, flowed
from tabard.game import UserId
from tabard.text import split_text
from tabard.wording import Lang, Spans, plain, render, say, voice
from tabard_qq.fulfilling import fulfil
from tabard_qq.uploading import upload

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 1_500  # QQ states no limit, but longer messages are reported to vanish.
_SENT_REMEMBERED = 2_000
_START = 60


class Outbox:
    def __init__(self, floods: Floods) -> None:
        self._floods = floods
        self._lanes = Lanes()
        self.sent: dict[str, str] = {}
        """By message id, how each of the latest messages starts, since a quote holds only the id."""
        self.replies: dict[str, str] = {}
        """By account and message id, the id of the reply that each carried, in case it is recalled."""

    async def deliver(self, bot: Bot, reply: Reply) -> None:
        chat, speaker = reply.origin.chat, reply.origin.speaker
        await self._send(bot, chat.id, flowed(reply.public), reply.id)
        await self._attach(bot, chat.id, reply.public, reply.lang)
        for user, parts in reply.private.items():
            if await self.whisper(bot, user, flowed(parts)):
                await self._attach(bot, _private_chat(user), parts, reply.lang)
            elif chat.id != _private_chat(user):
                name = speaker.name if user == speaker.user else user
                await self._send(bot, chat.id, render(say("qq.not_delivered", name=name), reply.lang, voice))

        for request in reply.requests:
            await fulfil(bot, request)

    async def whisper(self, bot: Bot, user: UserId, text: Spans) -> bool:
        """A linked table may have a keeper on another platform, whose id is no QQ number."""
        return user.startswith("qq:") and await self._send(bot, _private_chat(user), text)

    async def _send(self, bot: Bot, chat: str, text: Spans, reply: str = "") -> bool:
        """Send once. A send that failed may still have gone out, so it is never repeated."""
        kind, target = _target(chat)
        async with self._lanes.turn(chat):
            for message in _messages(text):
                await self._floods.pace(chat)
                try:
                    receipt = await bot.call_api(f"send_{kind}_msg", **target, message=message)
                except Exception as error:
                    log.warning("A message to %s could not be sent: %r", chat, error)
                    return False
                if isinstance(receipt, dict):
                    id = str(receipt.get("message_id"))
                    _remember(self.sent, id, message.extract_plain_text()[:_START])
                    _remember(self.replies, f"{bot.self_id}/{id}", reply)
        return True

    async def _attach(self, bot: Bot, chat: str, parts: list[Part], lang: Lang) -> None:
        for file in (file for part in parts for file in part.files):
            kind, target = _target(chat)
            if not await upload(bot, f"upload_{kind}_file", file, **target):
                await self._send(
                    bot, chat, render(file.unsent(say("qq.not_uploaded", name=file.name)), lang, voice)
                )


def _private_chat(user: UserId) -> str:
    return f"qq:private:{user.removeprefix('qq:')}"


def _target(chat: str) -> tuple[str, dict[str, Any]]:
    """A private message never carries a group_id: NapCat may then post it in that group."""
    kind, _, number = chat.rpartition(":")
    return (
        ("private", {"user_id": int(number)})
        if kind == "qq:private"
        else ("group", {"group_id": int(number)})
    )


def _remember(latest: dict[str, str], id: str, value: str) -> None:
    latest[id] = value
    if len(latest) > _SENT_REMEMBERED:
        del latest[next(iter(latest))]


def _messages(spans: Spans) -> list[Message]:
    """Text goes in text segments, since a bare string would be parsed for CQ codes."""
    messages: list[Message] = []
    room = 0
    for user, run in groupby(spans, key=lambda span: span.user if str(span.user).startswith("qq:") else None):
        for piece in split_text(plain(tuple(run)), LONGEST_MESSAGE):
            if len(piece) > room:
                messages.append(Message())
                room = LONGEST_MESSAGE
            messages[-1].append(
                MessageSegment.at(user.removeprefix("qq:")) if user else MessageSegment.text(piece)
            )
            room -= len(piece)
    return messages
