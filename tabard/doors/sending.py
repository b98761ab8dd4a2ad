"""The sending half of a door: what it is handed, and what it must be able to do."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from tabard.actions import Part, Reply, Request, Result, say
from tabard.engine.queues import ChatQueues
from tabard.game import Chat, Membership, Origin, UserId
from tabard.game.people import private_chat_of, user_of_chat
from tabard.wording import Lang, Text

_queues = ChatQueues()  # All doors share these, so a chat's replies keep their order whichever sends each.


class Outcome(Enum):
    """How an attempt to send came out."""

    SENT = auto()
    UNCONFIRMED = auto()
    """No answer came in time. It may arrive all the same, so no other door tries."""
    WAITING = auto()
    """The door has stored it, and sends it once the platform allows. No other door tries."""
    REFUSED = auto()


class Delivery(NamedTuple):
    """Parts on their way to one chat. It holds nothing that the chat may not see."""

    chat: str
    """The chat's full id: `irc:hall`, or `irc:private:ann` for a user's private chat."""
    parts: list[Part]
    lang: Lang
    origin: Origin | None = None
    """Where the call came from that the parts answer. None if the bot speaks unasked."""
    event: Any = None
    """The event that the parts answer, if it came by this door and from this very chat."""
    reply_id: str = ""
    """The id of the reply, if these are its public parts."""

    @classmethod
    def to_user(cls, user: UserId, parts: list[Part], lang: Lang, origin: Origin | None = None) -> Self:
        """Return a delivery to a user's private chat."""
        return cls(private_chat_of(user), parts, lang, origin)

    @property
    def user(self) -> str | None:
        """The platform's own id of the user to write to in private, or None for a group."""
        return user.partition(":")[2] if (user := user_of_chat(self.chat)) else None

    @property
    def group(self) -> str | None:
        """The platform's own id of the group to post in, or None for a private chat."""
        return self.chat.partition(":")[2] if self.user is None else None

    def saying(self, text: Text) -> Self:
        """Return a delivery to the same chat of one of the door's own sentences."""
        return self._replace(parts=[Part.worded(Result(text), self.lang)], reply_id="")


class Sender(ABC):
    """What the router needs of a door. Subclass `ChatDoor`, which adds the receiving half."""

    takes_own_turns = False
    """True for a door whose `send` calls `turn` itself, to let other replies in between a long one's."""

    is_failing = False
    """True after a send has failed by a passing fault of the platform's. The relay then tries again."""

    @property
    @abstractmethod
    def accounts(self) -> list[str]:
        """The full id of the bot's account while that is connected and logged in, and otherwise nothing."""

    @property
    def logged_out(self) -> list[str]:
        """The full id of the bot's account while it is connected but the platform has ended its login."""
        return []

    @property
    def is_ready(self) -> bool:
        """Whether the door can send what it has not been asked for."""
        return bool(self.accounts)

    @property
    def invitation(self) -> str | None:
        """The address at which somebody can add the bot to their group, if there is one."""
        return None

    @abstractmethod
    async def send(self, delivery: Delivery) -> Outcome:
        """Send the parts to `delivery.group` or to `delivery.user`, whichever is not None."""

    async def fulfil(self, request: Request) -> bool:
        """Try a request once. Return False if it failed, or is of a kind that the door doesn't know."""
        return False

    async def membership(self, group: str, user: str) -> Membership | None:
        """Return what a user is in a group now, or None if the door can't say. The ids have no prefix."""
        return None

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        """Return what `Doors.groups` does, for this door's account. The ids have their prefix."""
        return None

    def missed_talk(self, chat: Chat) -> Text:
        """Return why the door can't hear ordinary talk in a chat, or nothing if it can. A log says this."""
        return ""

    def with_log_warning(self, reply: Reply) -> Reply:
        """Return a reply that also says, if it starts a log, that the door can't hear the chat's talk."""
        warning = self.missed_talk(reply.origin.chat) if reply.wants_talk else ""
        return reply.with_note(warning) if warning else reply

    async def show_work(self, chat: Chat, event: Any, done: asyncio.Event) -> None:
        """Show a chat, without a message, that the bot is working, until `done` is set.

        `event` is the one that made the call, or None if that came by another door.
        """
        return

    async def apologise(self, here: Delivery, user: UserId, phrase: str) -> None:
        """Tell the chat where a call was made, in a phrase with a `name`, that a user wasn't reached."""
        await self.send_in_turn(here.saying(say(phrase, name=self.name_of(user, here.origin))))

    def name_of(self, user: UserId, origin: Origin | None) -> str:
        """Return a user's name at an origin's table, or their id if it isn't known."""
        return origin.speaker.name if origin and origin.speaker.user == user else user

    async def send_in_turn(self, delivery: Delivery) -> Outcome:
        """Send a delivery after those that the chat is already waiting for."""
        if self.takes_own_turns:
            return await self.send(delivery)
        async with self.turn(delivery):
            return await self.send(delivery)

    def turn(self, delivery: Delivery, messages: int = 1) -> AbstractAsyncContextManager[None]:
        """Wait for the chat's turn to be sent some messages, and hold it for an `async with` block."""
        return _queues.turn(delivery.chat, delivery.origin.speaker.user if delivery.origin else "", messages)
