"""A platform's door in the test's own process, which notes what it is asked to send."""

import asyncio

from tabard.actions import Happening, Message, as_text
from tabard.doors import ChatDoor, Outcome
from tabard.game import Chat, Membership, Origin, Speaker
from tests.support.transcript import new_terminal

OPERATOR = 7


def origin(user, group=None, name=None):
    id = f"qq:{group}" if group else f"qq:private:{user}"
    speaker = Speaker(f"qq:{user}", name or f"user{user}", is_admin=True)
    return Origin("qq", Chat(id, id, "en", "dnd", is_private=not group), speaker)


class NotingDoor(ChatDoor):
    accounts = ("qq:10000",)

    def __init__(self, **settings):
        settings = {"SUPERUSERS": str(OPERATOR), "TABARD_LANG": "en", "TABARD_RATE_LIMIT": "0", **settings}
        super().__init__(new_terminal(**settings).engine, "qq", "qq")
        self.joined, self.unreachable = {}, set()
        self.sent, self.requests = [], []

    async def read(self, event):
        return event

    async def send(self, delivery):
        if delivery.chat in self.unreachable:
            return Outcome.REFUSED
        self.sent.append((delivery.chat, as_text(delivery.parts)))
        return Outcome.SENT

    async def fulfil(self, request):
        self.requests.append(request)
        return True

    async def membership(self, group, user):
        return Membership.ADMIN

    async def groups(self, used):
        return self.joined

    async def say(self, text, user=OPERATOR, group=None, name=None, **fields):
        """What the chat is sent in answer, once the background work is done too."""
        self.sent.clear()
        message = Message(origin(user, group, name), text, **fields)
        await self.receive(message, message.origin.chat.id)
        await self.settle()
        return "\n".join(self.sent_to(message.origin.chat.id))

    async def report(self, kind, user, group=None, **details):
        self.sent.clear()
        await self.engine.notify(Happening(kind, origin(user, group), details))
        await self.settle()

    async def settle(self):
        while self.engine.background_tasks:
            await asyncio.wait(self.engine.background_tasks)

    def sent_to(self, chat):
        return [text for each, text in self.sent if each == chat]

    @property
    def told(self):
        """What the operator has been sent since the last line."""
        return "\n".join(self.sent_to(f"qq:private:{OPERATOR}"))
