"""A neutral reply → OneBot messages."""

import logging
from itertools import groupby
from typing import Any

from nonebot.adapters.onebot.v11 import Bot, Message, MessageSegment

from tabard.actions.lanes import Lanes
from tabard.actions.reply import Reply, flowed
from tabard.text import split_text
from tabard.wording import Spans, plain, render, say

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 1_500  # QQ states no limit, but longer messages are reported to vanish.
_LONGEST_CARD = 60
_SENT_REMEMBERED = 2_000
_START = 60


class Outbox:
    def __init__(self) -> None:
        self._lanes = Lanes()
        self.sent: dict[str, str] = {}
        """By message id, how each of the latest messages starts, since a quote holds only the id."""

    async def deliver(self, bot: Bot, reply: Reply) -> None:
        chat = reply.origin.chat
        await self._send(bot, chat.id, flowed(reply.public))
        for user, parts in reply.private.items():
            private_chat = f"qq:private:{user.removeprefix('qq:')}"
            if not await self._send(bot, private_chat, flowed(parts)) and chat.id != private_chat:
                name = reply.origin.speaker.name if user == reply.origin.speaker.user else user
                await self._send(bot, chat.id, render(say("qq.not_delivered", name=name), reply.lang))

        for request in reply.requests:
            if request.kind == "set_card":
                await _set_card(bot, **request.details)

    async def _send(self, bot: Bot, chat: str, text: Spans) -> bool:
        """Send once. A send that failed may still have gone out, so it is never repeated."""
        kind, _, number = chat.rpartition(":")
        # A private message never carries a group_id: NapCat may then post it in that group.
        api, target = (
            ("send_private_msg", "user_id") if kind == "qq:private" else ("send_group_msg", "group_id")
        )
        async with self._lanes.turn(chat):
            for message in _messages(text):
                data: dict[str, Any] = {target: int(number), "message": message}
                try:
                    self._remember(await bot.call_api(api, **data), message)
                except Exception as error:
                    log.warning("A message to %s could not be sent: %r", chat, error)
                    return False
        return True

    def _remember(self, receipt: Any, message: Message) -> None:
        if isinstance(receipt, dict):
            self.sent[str(receipt.get("message_id"))] = message.extract_plain_text()[:_START]
        if len(self.sent) > _SENT_REMEMBERED:
            del self.sent[next(iter(self.sent))]


async def _set_card(bot: Bot, table: Any, user: Any, name: Any, numbers: Any) -> None:
    if (group := table.removeprefix("qq:")).isdecimal():
        # QQ takes 60 bytes. The numbers are what the card is for, so it is the name that gives way.
        room = max(0, _LONGEST_CARD - len(f" {numbers}".encode()))
        fitted = f"{name.encode()[:room].decode(errors='ignore')} {numbers}".strip()
        try:
            await bot.set_group_card(group_id=int(group), user_id=int(user.removeprefix("qq:")), card=fitted)
        except Exception as error:
            log.warning("A card in group %s could not be set, which takes an admin: %r", group, error)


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
