"""The base class of every door to a chat platform."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Iterable
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from cachetools import FIFOCache

from tabard import background
from tabard.actions import Call, Happening, Message, Reply
from tabard.doors.router import router_for
from tabard.doors.seen import MAX_REMEMBERED_EVENTS, SeenEvents
from tabard.doors.sending import Delivery, Sender
from tabard.engine import Engine
from tabard.engine.platforms import door_platforms
from tabard.game import Chat, Origin, UserId

Event = TypeVar("Event")


class DirectCall(NamedTuple):
    """A call that a door has made of an event itself, so that the engine has nothing to parse."""

    origin: Origin
    call: Call
    typed: str = ""
    """The line that the call stands for, which logs then record."""


class ChatDoor(Sender, Generic[Event]):
    """One way in and out of a chat platform, by one of the bot's accounts.

    It drops repeated events, keeps each chat's order, asks the engine, and has the router deliver the reply.
    A subclass passes each event to `receive`, and supplies `accounts`, `read` and `send`. It may also
    supply `membership`, `groups`, `fulfil` and `show_work`.

    Args:
        engine: The process's engine, to whose `platforms` the door adds itself.
        name: What the door's origins give as their `door`. The ledger records it.
        platform: The name of the platform whose users and chats the door serves.
    """

    def __init__(self, engine: Engine, name: str, platform: str) -> None:
        self.engine = engine
        self.name = name
        self._seen = SeenEvents()
        self._reply_ids: FIFOCache[str, str] = FIFOCache(MAX_REMEMBERED_EVENTS)
        self._router = router_for(engine, platform)
        self._router.doors.append(self)
        door_platforms[name] = platform

    @abstractmethod
    async def read(self, event: Event) -> Message | DirectCall | Happening | None:
        """Return what an event means, or None to ignore it. The chat's later events wait for this."""

    async def receive(self, event: Event, chat: str, id: Hashable = None) -> None:
        """Handle an event, and return once its reply is sent. Give each event a task of its own.

        Args:
            event: Whatever `read` takes.
            chat: The full id of the event's chat. A chat's events reach the engine in the order of arrival.
            id: What is the same if the platform sends the event again. With None, it is never a repeat.
        """
        if id is not None and self._seen.is_repeat((chat, id)):
            return
        with self.engine.handling():
            async with self.engine.queues.turn(f"arrivals {chat}"):
                meaning = await self.read(event)
            if isinstance(meaning, Happening):
                await self.engine.notify(meaning)
                if (response := await self.engine.respond(meaning)) is not None:
                    await self._router.deliver(self, response, event)
                return
            self._router.note_heard(chat, self)
            if isinstance(meaning, DirectCall):
                origin, call, typed = meaning
                sign = partial(self.show_work, origin.chat, event)
                reply: Reply | None = await self.engine.run(origin, call, typed=typed, sign=sign)
            else:
                reply = await self.answer(meaning, event) if meaning else None
            if reply and not reply.is_silent:
                await self._router.deliver(self, reply, event)

    async def answer(self, message: Message, event: Event) -> Reply | None:
        """Return the engine's reply to a message. To keep the order, await nothing before asking it."""
        reply = await self.engine.hear(message, sign=partial(self.show_work, message.origin.chat, event))
        return reply and self.with_log_warning(reply)

    async def renew_sign(
        self, chat: Chat, show: Callable[[], Awaitable[bool]], seconds: float, done: asyncio.Event
    ) -> None:
        """Call `show` every so many seconds, until it returns False or `done` is set.

        A chat's jobs take turns at this, so that many cost the platform no more than one.
        """
        async with self.engine.queues.turn(f"sign {chat.id}"):
            while not done.is_set() and await show():
                await background.wait(done, seconds)

    def name_of(self, user: UserId, origin: Origin | None) -> str:
        known = self.engine.present.at(origin.chat.table).get(user) if origin else None
        return known.name if known else super().name_of(user, origin)

    def note_sent(self, message_id: str, delivery: Delivery) -> None:
        """Remember which reply a sent message carries, so that recalling it strikes the reply from logs."""
        if delivery.reply_id and delivery.origin:
            self._reply_ids[message_id] = delivery.reply_id
            if delivery.reply_id in self.engine.feed.recorded_ids:
                # A log outlives the process, so it is told too. The table doesn't wait for that.
                sent = Happening("sent", delivery.origin, {"id": message_id, "reply": delivery.reply_id})
                self.engine.in_background(self.engine.react(sent))

    def recalled(self, origin: Origin, message_ids: Iterable[str]) -> Happening:
        """Return the happening for messages that were taken back, whether users' or the bot's own."""
        return Happening("recalled", origin, {"ids": [self._reply_ids.get(id, id) for id in message_ids]})
