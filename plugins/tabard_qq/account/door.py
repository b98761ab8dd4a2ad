"""The door of one QQ account, through its OneBot client, its Milky client or both."""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from cachetools import FIFOCache, TTLCache

from tabard.actions import Happening, Message, Request, say
from tabard.doors import MAX_REMEMBERED_EVENTS, ChatDoor, Delivery, DirectCall, Outcome, switched_on
from tabard.engine import Engine
from tabard.game import Chat, Membership, Origin, Speaker
from tabard_qq.account import choosing, incoming, members, requests
from tabard_qq.account.client import Client
from tabard_qq.account.events import Notice, Post, chat_of
from tabard_qq.account.files import Files
from tabard_qq.account.outgoing import Outbox

log = logging.getLogger(__name__)

MAX_REPEAT_SECONDS = 5
_MAX_LAG_SECONDS = 30
"""How long after one of an account's clients the other may report the same notice."""
_MAX_REMEMBERED_NOTICES = 1_000
# Each client has its own ids for messages and files, and a rank does no harm by being set twice.
_TAKEN_FROM_EVERY_CLIENT = ("recalled", "uploaded", "membership")


class Heard(NamedTuple):
    """A post, and the client by whose ids it goes."""

    client: Client
    post: Post


class AccountDoor(ChatDoor[Heard | Happening]):
    """Reads what one account hears, and sends as that account. Get one with `door_for`.

    Of what two clients both report, the first report counts. So nothing is missed if one falls silent.
    """

    takes_own_turns = True

    def __init__(self, engine: Engine, account: int) -> None:
        super().__init__(engine, "qq", platform="qq")
        self.account = str(account)
        self.clients: list[Client] = []
        self._files = Files(engine)
        self._was_logged_out = False
        self._joined_at: FIFOCache[int | None, int] = FIFOCache(_MAX_REMEMBERED_NOTICES)
        self._first_with_post: FIFOCache[int, Client] = FIFOCache(MAX_REMEMBERED_EVENTS)
        self._first_with_notice: TTLCache[object, Client] = TTLCache(
            _MAX_REMEMBERED_NOTICES, _MAX_LAG_SECONDS
        )

    @property
    def is_connected(self) -> bool:
        """Whether a client is connected, even one that is logged out."""
        return any(client.is_connected for client in self.clients)

    @property
    def accounts(self) -> list[str]:
        return [f"qq:{self.account}"] if self._working_clients() else []

    @property
    def logged_out(self) -> list[str]:
        return [f"qq:{self.account}"] if self.is_connected and not self._working_clients() else []

    async def send(self, delivery: Delivery) -> Outcome:
        heard_by = delivery.event.client if isinstance(delivery.event, Heard) else None
        return await Outbox(self, self._client(heard_by)).send(delivery)

    async def fulfil(self, request: Request) -> bool:
        for client in self._working_clients():
            if await requests.fulfil(client, request):
                return True
        return False

    async def membership(self, group: str, user: str) -> Membership | None:
        are_numbers = group.isdecimal() and user.isdecimal()
        return await members.look_up(self._client(), int(group), int(user)) if are_numbers else None

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        return await members.group_names(self._client())

    async def show_work(self, chat: Chat, event: Heard | Happening | None, done: asyncio.Event) -> None:
        if isinstance(event, Heard):
            await event.client.show_work(event.post, done)

    def note_login(self, client: Client, is_logged_in: bool, cause: str = "") -> None:
        """Note what a client shows of its login. Tell the operators if the account has gone or is back."""
        if client.is_logged_in and not is_logged_in:
            cause = cause or "its client says so"
            log.warning("QQ account %s is logged out (%s). Log in again in its client.", self.account, cause)
        client.is_logged_in = is_logged_in
        if (is_logged_out := not (is_logged_in or self._working_clients())) != self._was_logged_out:
            self._was_logged_out = is_logged_out
            news = say("qq.logged_out" if is_logged_out else "qq.logged_in", account=self.account)
            self.engine.in_background(self.engine.tell_operators(news))

    async def admit_post(self, client: Client, post: Post) -> None:
        """Handle a message that one of the account's clients has reported."""
        if len(self.clients) < 2 or self._first_with_post.setdefault(post.fingerprint, client) is client:
            await self.receive(
                Heard(client, post), chat_of(post).id, (post.id, post.time) if post.id else None
            )

    async def admit_notice(self, client: Client, notice: Notice, time: int) -> None:
        """Handle anything else that a client has reported, with the time that it gave."""
        self._files.note(client, notice)
        if notice.kind == "uploaded" or self._is_second_report(client, notice, time):
            return
        chat, user = chat_of(notice, self.engine.settings.lang), f"qq:{notice.user}"
        speaker = Speaker(user, str(notice.user), is_anonymous=notice.user in (0, client.account))
        if notice.kind in ("poked", "arrived"):
            if self._is_bot(notice.user) or not await switched_on(self.engine, chat.id, [self.account]):
                return
            # The answer needs a name, which the chat's messages don't wait for.
            known = self.engine.present.at(chat.table).get(user)
            speaker = known or Speaker(user, await members.nickname_of(client, notice.user))
        # Two changes of rank that are alike and in one second may have had their opposite between them.
        id = None if notice.kind in ("membership", "poked") else (repr(notice), time)
        await self.receive(
            Happening(notice.kind, Origin("qq", chat, speaker), {**notice.details}), chat.id, id
        )

    async def read(self, event: Heard | Happening) -> Message | DirectCall | Happening | None:
        account = self.account
        if isinstance(event, Happening):
            is_recall = event.kind == "recalled"
            return self.recalled(event.origin, [f"{account}/{event.details['id']}"]) if is_recall else event
        client, post = event
        if self._is_bot(post.user):
            return None
        origin, ours = await incoming.origin_of(client, post, self.engine), _our_accounts()
        message = await incoming.read_message(client, post, origin, self.engine)
        upload = await self._files.upload_for(client, post, message)
        message = replace(message, id=f"{account}/{post.id}", upload=upload)
        on = await switched_on(self.engine, origin.chat.id, {account, *ours})
        if account in on and (len(ours) < 2 or origin.chat.is_private):
            return message
        return choosing.take(post, message, account, [] if origin.chat.is_private else ours, on)

    def _is_second_report(self, client: Client, notice: Notice, time: int) -> bool:
        if notice.kind == "joined":  # NapCat can report it twice, and name another operator each time.
            last, self._joined_at[notice.group] = self._joined_at.get(notice.group), time
            if last is not None and abs(time - last) < MAX_REPEAT_SECONDS:
                return True
        if notice.kind in _TAKEN_FROM_EVERY_CLIENT:
            return False
        return (
            self._first_with_notice.setdefault((notice.kind, notice.user, notice.group), client) is not client
        )

    def _is_bot(self, user: int) -> bool:
        return str(user) in (self.account, *_our_accounts()) or incoming.is_official_bot(user)

    def _working_clients(self) -> list[Client]:
        return [client for client in self.clients if client.is_connected and client.is_logged_in]

    def _client(self, preferred: Client | None = None) -> Client:
        working = self._working_clients() or [preferred or self.clients[0]]
        return preferred if preferred and preferred in working else working[0]


_doors: dict[int, AccountDoor] = {}


def door_for(engine: Engine, client: Client) -> AccountDoor:
    """Add a new client to its account's door, and return that door, which outlasts every connection."""
    if client.account not in _doors:
        _doors[client.account] = AccountDoor(engine, client.account)
    _doors[client.account].clients.append(client)
    return _doors[client.account]


def _our_accounts() -> list[str]:
    return [door.account for door in _doors.values() if door.is_connected]
