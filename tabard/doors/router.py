"""Delivering each part of a reply to its chat or its user, by whichever door reaches them."""

import asyncio
from collections import ChainMap
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from cachetools import FIFOCache

from tabard.actions import Reply, Request, Text
from tabard.doors.sending import Delivery, Outcome, Sender
from tabard.doors.switches import answers_in
from tabard.engine import Engine, Services, platform_for
from tabard.game import Chat, Membership, UserId
from tabard.game.people import platform_of
from tabard.store import StoreError, Transaction
from tabard.wording import catalog

MAX_LOOK_UP_SECONDS = 6
MAX_REMEMBERED_CHATS = 50_000


class Router:
    """All the doors of one platform, as `Engine.platforms` holds them. Get one with `router_for`.

    The methods without a docstring are those of `tabard.engine.platforms.Doors`.
    """

    def __init__(self, engine: Engine) -> None:
        self.doors: list[Sender] = []
        self._engine = engine
        self._heard_by: FIFOCache[str, list[Sender]] = FIFOCache(MAX_REMEMBERED_CHATS)

    @property
    def accounts(self) -> list[str]:
        return list(dict.fromkeys(account for door in self.doors for account in door.accounts))

    @property
    def logged_out(self) -> list[str]:
        return [account for door in self.doors for account in door.logged_out]

    @property
    def is_failing(self) -> bool:
        return not self.accounts or any(door.is_failing for door in self.doors)

    @property
    def invitation(self) -> str | None:
        return next(filter(None, (door.invitation for door in self.doors)), None)

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        lists = await asyncio.gather(*(door.groups(used) for door in self.doors if door.accounts))
        # One account's silence must not make it seem to have left its groups.
        return None if not lists or None in lists else dict(ChainMap(*filter(None, lists)))

    async def tell(self, user: UserId, text: Text) -> bool:
        private = Delivery.to_user(user, [], self._engine.settings.lang or platform_for(user).lang)
        return await self._send_privately(private.saying(text)) in (Outcome.SENT, Outcome.WAITING)

    async def fulfil(self, request: Request) -> bool:
        return any([await door.fulfil(request) for door in self._ready()])

    async def membership(self, chat: str, user: UserId) -> Membership | None:
        (platform, _, group), (users_platform, _, id) = chat.partition(":"), user.partition(":")
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_LOOK_UP_SECONDS):
                for door in self._ready(*self._heard_by.get(chat, ())) if platform == users_platform else ():
                    if found := await door.membership(group, id):
                        return found
        return None

    async def post(self, reply: Reply) -> bool:
        door = await self._door_to(reply.origin.chat.id)
        return door is None or await self.deliver(door, door.with_log_warning(reply))

    async def show_work(self, chat: Chat, done: asyncio.Event) -> None:
        if door := await self._door_to(chat.id):
            await door.show_work(chat, None, done)

    def note_heard(self, chat: str, door: Sender) -> None:
        """Remember that a door has heard a chat, so that it is the first to be tried there."""
        if (doors := self._heard_by.get(chat, []))[:1] != [door]:
            self._heard_by[chat] = list(dict.fromkeys([door, *doors]))

    async def deliver(self, door: Sender, reply: Reply, event: Any = None) -> bool:
        """Send a reply and its sequel, and fulfil their requests. Return False if the chat refused any.

        Args:
            door: The door that answers in the chat where the call was made.
            reply: What the engine has answered.
            event: That door's event which made the call, if there is one.
        """
        # A request may take seconds, which the narration that follows a roll shouldn't wait for.
        is_taken = True
        async with asyncio.TaskGroup() as requests:
            async for each in reply.with_sequels():
                is_taken &= await self._send_parts(door, each, event)
                if each.requests:
                    requests.create_task(self._fulfil_all(door, each))
        return is_taken

    async def _send_parts(self, door: Sender, reply: Reply, event: Any) -> bool:
        origin = reply.origin
        here = Delivery(origin.chat.id, reply.public, reply.lang, origin, event, reply.id)
        is_taken = not here.parts or await door.send_in_turn(here) is not Outcome.REFUSED
        for user, parts in reply.private.items() if len(here.parts) < len(reply.parts) else ():
            private = Delivery.to_user(user, parts, reply.lang, origin)
            if private.chat == here.chat:
                await door.send_in_turn(private._replace(event=event))
            elif (outcome := await self._send_privately(private, door)) is not Outcome.SENT:
                ending = "not_delivered" if outcome is Outcome.REFUSED else outcome.name.lower()
                own = f"{platform_of(user)}.{ending}"
                await door.apologise(here, user, own if own in catalog else f"door.{ending}")
        return is_taken

    async def _send_privately(self, delivery: Delivery, *first: Sender) -> Outcome:
        """Try the doors of the user's own platform until one takes it. No other door is ever shown it."""
        router = self._engine.platforms.get(platform_of(delivery.chat))
        for door in router._ready(*first) if isinstance(router, Router) else ():
            if door not in first and delivery.origin and not await self._is_on(door, delivery.origin.chat.id):
                continue
            if (outcome := await door.send_in_turn(delivery)) is not Outcome.REFUSED:
                return outcome
        return Outcome.REFUSED

    async def _fulfil_all(self, door: Sender, reply: Reply) -> None:
        # One at a time, since a platform may fail a card that is changed again before it is done.
        async with self._engine.queues.turn(f"requests {reply.origin.chat.table}"):
            for request in reply.requests:
                await door.fulfil(request)

    async def _door_to(self, chat: str) -> Sender | None:
        """Return the door that speaks in a chat for a call that was made elsewhere."""
        for door in [door for door in self._heard_by.get(chat, ()) if door.is_ready] or self._ready():
            if await self._is_on(door, chat):
                return door
        return None

    async def _is_on(self, door: Sender, chat: str) -> bool:
        """Whether a door may speak for a chat. A chat can switch off only its own platform's accounts."""
        prefix = f"{platform_of(chat)}:"
        accounts = [each.removeprefix(prefix) for each in door.accounts if each.startswith(prefix)]
        return not accounts or bool(await switched_on(self._engine, chat, accounts))

    def _ready(self, *first: Sender) -> list[Sender]:
        """Return this platform's doors that can send, starting with any that are among `first`."""
        return [door for door in dict.fromkeys([*first, *self.doors]) if door in self.doors and door.is_ready]


def router_for(engine: Engine, platform: str) -> Router:
    """Return a platform's router, adding one to `engine.platforms` if there is none."""
    if not isinstance(router := engine.platforms.get(platform), Router):
        router = engine.platforms[platform] = Router(engine)
    return router


async def switched_on(engine: Services, chat: str, accounts: Collection[str]) -> list[str]:
    """Return those of the bot's accounts, given without a prefix, that a chat has not switched off."""

    def read(view: Transaction) -> list[str]:
        return [id for id in accounts if answers_in(view, chat, id)]

    try:
        on = engine.store.glance(read)
        return await engine.store.transact(read) if on is None else on
    except StoreError:
        return list(accounts)
