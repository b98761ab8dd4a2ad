"""Turning a delivery into pieces that can be sent now or stored: its text, and its files once uploaded."""

import asyncio
from collections.abc import AsyncIterator, Callable

from tabard.actions import File, Text, flowed, read_pictures, say
from tabard.doors import Delivery
from tabard.engine import describe_chat
from tabard.game import platform_of, user_of_chat
from tabard.text import split_text
from tabard.wording import Spans, plain
from tabard_qq.official.api import Bot
from tabard_qq.official.buttons import Buttons
from tabard_qq.official.layout import MAX_BUTTONS, MAX_MESSAGE_BYTES, worded
from tabard_qq.official.waiting import Piece

MAX_REPLY_MESSAGES = 4
"""A longer text goes as a file, if QQ takes that."""
MAX_TEXT_CHARS = 20_000
MAX_FILE_BYTES = 10 * 2**20

_MAX_OPENING_CHARS = 300


class Pieces:
    """Makes the pieces of deliveries."""

    def __init__(self, bot: Bot, buttons: Buttons, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._bot = bot
        self._buttons = buttons

    async def of(self, delivery: Delivery, chat: str, has_buttons: bool) -> AsyncIterator[Piece]:
        """Yield a delivery's text and then each of its files, so that the text waits for no upload.

        Args:
            delivery: What to send.
            chat: Where it goes, which is another private chat if its reader has asked for that.
            has_buttons: Whether a press would reach the bot.
        """
        origin, lang, spans = delivery.origin, delivery.lang, flowed(delivery.parts)
        user = user_of_chat(delivery.chat) or (origin.speaker.user if origin else "")
        answers = delivery.event.key if delivery.event else ""

        def piece(text: str, media: str | None = None) -> Piece:
            whole = text.encode(errors="replace").decode()
            return Piece(
                user=user, text=whole, lang=lang, at=self._clock(), answers=answers, media=media or ""
            )

        async def uploaded(file: File, is_picture: bool = False) -> Piece:
            media = await self._bot.upload(chat, file, is_picture) if file.size <= MAX_FILE_BYTES else None
            return piece(worded(file.unsent(say("qqbot.not_uploaded", name=file.name)), lang), media)

        text, whole = plain(spans), []
        if len(content := text.encode(errors="replace")) > MAX_REPLY_MESSAGES * MAX_MESSAGE_BYTES:
            if (as_file := await uploaded(File("reply.txt", content))).media:
                text = f"{next(split_text(text, _MAX_OPENING_CHARS))}\n{worded(say('qq.continued'), lang)}"
                whole = [as_file]
            elif len(text) > MAX_TEXT_CHARS:
                cut = say("qqbot.cut", count=len(text) - MAX_TEXT_CHARS)
                text = f"{text[:MAX_TEXT_CHARS]}\n{worded(cut, lang)}"
        is_from_elsewhere = origin is not None and origin.chat.id != delivery.chat
        if text.strip():
            source = _source(origin.chat.table) if origin and is_from_elsewhere and delivery.user else ""
            first = piece(f"{text}\n{worded(source, lang)}" if source else text)
            first.mentions = _mentions(spans) if delivery.group else {}
            # A press is a call in the chat where it is made, which is not where such a button belongs.
            if has_buttons and not (is_from_elsewhere and delivery.user):
                buttons = [button for part in delivery.parts for button in part.buttons]
                first.buttons = await self._buttons.write(chat, buttons[:MAX_BUTTONS])
            yield first
        for each in whole:
            yield each
        if any(span.picture for span in spans):
            for picture in (await asyncio.to_thread(read_pictures, spans)).values():
                yield await uploaded(picture, is_picture=True)
        for file in (file for part in delivery.parts for file in part.files):
            yield await uploaded(file)


def _mentions(spans: Spans) -> dict[str, str]:
    called = (span for span in spans if span.user and platform_of(span.user) == "qqbot")
    return {plain((span,)): str(span.user).removeprefix("qqbot:") for span in called}


def _source(table: str) -> Text:
    """Return the line that says which table a private message is from. QQ tells few bots a group's name."""
    return "" if user_of_chat(table) else say("door.from_chat", chat=describe_chat(table))
