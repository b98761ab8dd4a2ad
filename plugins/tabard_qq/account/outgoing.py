"""Sending a reply's parts as QQ's messages and files."""

import asyncio
import base64
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import groupby
from typing import Any

from tabard.actions import File, SavedFile, flowed, read_pictures
from tabard.doors import ChatDoor, Delivery, Outcome
from tabard.engine import describe_chat
from tabard.game import user_of_chat
from tabard.text import one_line, split_text
from tabard.wording import Span, Spans, Text, plain, say
from tabard_qq.account.client import CallFailed, Client, Unconfirmed
from tabard_qq.account.events import Piece, text_of
from tabard_qq.account.members import name_of_group

log = logging.getLogger(__name__)

MAX_MESSAGE_CHARS = 1_500  # QQ states no limit, but longer messages are reported to vanish.
MAX_REPLY_MESSAGES = 4
MAX_OPENING_CHARS = 300
MAX_FORWARDED_MESSAGES = 50  # QQ forwards up to 100 at once.
_MAX_REMEMBERED_CHARS = 60
_MAX_GROUP_NAME_CHARS = 30
_MAX_INLINE_FILE_BYTES = 10 * 2**20


class Outbox:
    """Sends by one client. A send that failed may still have gone out, so none is ever repeated."""

    def __init__(self, door: ChatDoor[Any], client: Client) -> None:
        self._door = door
        self._client = client

    async def send(self, delivery: Delivery) -> Outcome:
        """Send the parts' text and then their files, and return how the text fared."""
        if delivery.origin and delivery.origin.chat.id != delivery.chat:
            source = delivery.saying(await self._source(delivery.origin.chat.table))
            delivery = delivery._replace(parts=delivery.parts + [part for part in source.parts if part.text])
        outcome = await self._send_text(delivery)
        if outcome is Outcome.REFUSED and delivery.user:
            return outcome
        for file in (file for part in delivery.parts for file in part.files):
            if (uploaded := await self._upload(delivery, file)) is not Outcome.SENT:
                phrase = "qq.not_uploaded" if uploaded is Outcome.REFUSED else "qq.still_uploading"
                await self._send_text(delivery.saying(file.unsent(say(phrase, name=file.name))))
        return outcome

    async def _source(self, table: str) -> Text:
        """Return the line that says which table a private message is from, since one keeper runs several."""
        if not (group := table.removeprefix("qq:")).isdecimal():
            return "" if user_of_chat(table) else say("door.from_chat", chat=describe_chat(table))
        name = one_line(await name_of_group(self._client, int(group)), _MAX_GROUP_NAME_CHARS)
        return say("qq.from_named_group" if name else "qq.from_group", name=name, group=group)

    async def _send_text(self, delivery: Delivery) -> Outcome:
        """Send a long text as a file, or else as forwarded messages, or else between others' replies."""
        spans = flowed(delivery.parts)
        has_pictures = any(span.picture for span in spans)
        messages = _messages(delivery, spans, await asyncio.to_thread(_images, spans) if has_pictures else {})
        if len(messages) <= MAX_REPLY_MESSAGES:
            return await self._send_messages(delivery, messages)
        text, speaker = plain(spans), delivery.origin and delivery.origin.speaker.user
        opening: Text = [Span(next(split_text(text, MAX_OPENING_CHARS))), "\n", say("qq.continued")]
        if await self._send_text(delivery._replace(parts=delivery.saying(opening).parts)) is Outcome.REFUSED:
            return Outcome.REFUSED
        async with self._door.engine.queues.turn(f"long reply {delivery.chat} {speaker}"):
            if await self._upload(delivery, File("reply.txt", text.encode(errors="replace"))) is Outcome.SENT:
                return Outcome.SENT
            while messages and await self._forward(delivery, messages[:MAX_FORWARDED_MESSAGES]):
                messages = messages[MAX_FORWARDED_MESSAGES:]
            for message in messages:
                if await self._send_messages(delivery, [message]) is Outcome.REFUSED:
                    return Outcome.REFUSED
        return Outcome.SENT

    async def _send_messages(self, delivery: Delivery, messages: list[list[Piece]]) -> Outcome:
        outcome = Outcome.SENT
        async with self._door.turn(delivery, len(messages)):
            for message in messages:
                sent = await self._post(
                    delivery, partial(self._client.send, delivery, message), text_of(message)
                )
                if sent is Outcome.REFUSED:
                    return sent
                if sent is Outcome.UNCONFIRMED:
                    outcome = sent
        return outcome

    async def _forward(self, delivery: Delivery, messages: list[list[Piece]]) -> bool:
        return await self._post(delivery, partial(self._client.forward, delivery, messages)) is Outcome.SENT

    async def _post(self, delivery: Delivery, send: Callable[[], Awaitable[str]], text: str = "") -> Outcome:
        await self._door.engine.rate_limiter.pace(delivery.chat)
        try:
            id = await send()
        except Unconfirmed as error:
            log.warning("A message to %s may not have been sent: %s", delivery.chat, error)
            return Outcome.UNCONFIRMED
        except Exception as error:
            log.warning("A message to %s could not be sent: %r", delivery.chat, error)
            return Outcome.REFUSED
        if id:
            self._client.sent[id] = text[:_MAX_REMEMBERED_CHARS]
            self._door.note_sent(f"{self._client.account}/{id}", delivery)
        return Outcome.SENT

    async def _upload(self, delivery: Delivery, file: File) -> Outcome:
        """Upload a file by its path, which a client on this machine can read, or else by its content."""
        try:
            if not (isinstance(file, SavedFile) and await self._upload_by_path(delivery, file)):
                if file.size > _MAX_INLINE_FILE_BYTES:
                    raise ValueError("The file is too large to be sent by its content")
                await self._client.upload(delivery, file.name, await asyncio.to_thread(_inline, file))
        except Exception as error:
            log.warning("A file could not be uploaded to %s: %r", delivery.chat, error)
            return Outcome.UNCONFIRMED if isinstance(error, Unconfirmed) else Outcome.REFUSED
        return Outcome.SENT

    async def _upload_by_path(self, delivery: Delivery, file: SavedFile) -> bool:
        try:
            await self._client.upload(delivery, file.name, file.path)
        except Unconfirmed:
            raise  # It may yet arrive.
        except CallFailed:
            return False
        return True


def _inline(file: File) -> str:
    return "base64://" + base64.b64encode(file.content).decode()


def _images(spans: Spans) -> dict[int, str]:
    """Return the pictures by position. They go by their content, since the client may not share our disk."""
    return {position: _inline(file) for position, file in read_pictures(spans).items()}


def _messages(delivery: Delivery, spans: Spans, images: dict[int, str]) -> list[list[Piece]]:
    """Return spans as messages that are each within QQ's length."""

    def own_piece(position: int) -> tuple[int, Piece] | None:
        # NapCat drops a mention from a private message, so there it stays a name.
        if (user := spans[position].user) and user.startswith("qq:") and delivery.group:
            return position, Piece(spans[position].text, user=user.removeprefix("qq:"))
        return (
            (position, Piece(spans[position].text, picture=images[position])) if position in images else None
        )

    messages: list[list[Piece]] = []
    room = 0
    for own, run in groupby(range(len(spans)), key=own_piece):
        for text in split_text(plain(tuple(map(spans.__getitem__, run))), MAX_MESSAGE_CHARS):
            if len(text) > room:
                messages.append([])
                room = MAX_MESSAGE_CHARS
            messages[-1].append(own[1] if own else Piece(text))
            room -= len(text)
    return messages
