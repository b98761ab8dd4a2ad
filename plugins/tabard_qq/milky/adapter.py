"""The stock Milky adapter, with a connection that backs off, keeps events in order and logs no token."""

import asyncio
import json
import logging
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from typing import Any

import aiohttp
from nonebot.adapters import milky
from nonebot.adapters.milky.config import ClientInfo
from nonebot.adapters.milky.exception import ActionFailed, NetworkError
from nonebot.adapters.milky.utils import clean_params
from nonebot.drivers import URL, Driver

from tabard import background
from tabard.app import matchers, runtime
from tabard.doors import EventQueue
from tabard.shell import host_of
from tabard.text import one_line
from tabard.wording import worded
from tabard_qq.account.adapter import SharesAccounts
from tabard_qq.account.client import CallFailed
from tabard_qq.account.events import Notice, Post
from tabard_qq.account.incoming import is_flood
from tabard_qq.milky.api import Api
from tabard_qq.milky.client import MilkyClient
from tabard_qq.milky.events import number_in, read_notices, read_post
from tabard_qq.milky.faults import Refused, explain
from tabard_qq.milky.neighbours import Bot, PlainEvent, stock_event

log = logging.getLogger(__name__)

_TASK = "milky"
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 30
_MAX_CLOSING_SECONDS = 3
_MAX_REASON_CHARS = 100


class Adapter(SharesAccounts, milky.Adapter):
    """Keeps one connection to the client at TABARD_MILKY_URL, and queues its events for the door."""

    def __init__(self, driver: Driver, **kwargs: Any) -> None:
        super().__init__(driver, **kwargs)
        self._engine = runtime.engine()
        self._url = self._engine.settings.milky_url or ""
        self._event_queue = EventQueue(self._engine)
        self._clients: dict[int, MilkyClient] = {}
        self._bot: Bot | None = None
        self._last_fault = ""

    @classmethod
    def get_name(cls) -> str:
        """Return a name other than the stock one, so that a project keeps its own Milky bots too."""
        return "Milky for Tabard"

    def _setup(self) -> None:
        """Serve no webhook, which without a token would take any POST as an event."""
        self.on_ready(self._start)
        self.driver.on_shutdown(self._stop)

    async def _start(self) -> None:
        self._api = Api(self._url, self._engine.settings.milky_token)
        log.info("Tabard is connecting to the Milky client at %s.", host_of(self._url))
        self.tasks.add(background.keep_running(_TASK, self._stay_connected))

    async def _stop(self) -> None:
        """Give the replies under way a few seconds, and then close everything."""
        await super()._stop()
        if self._event_queue.tasks:
            await asyncio.wait(self._event_queue.tasks, timeout=_MAX_CLOSING_SECONDS)
        for answer in self._event_queue.tasks:
            answer.cancel()
        await self._api.aclose()

    async def call_http(self, info: ClientInfo, action: str, params: dict[str, Any] | None = None) -> Any:
        """Make another plugin's call, and raise what the stock adapter would."""
        try:
            return await self._api.call(action, clean_params(params or {}))
        except Refused as error:
            raise ActionFailed(**error.answer) from None  # type: ignore[no-untyped-call]
        except CallFailed as error:
            raise NetworkError(str(error)) from None

    async def _stay_connected(self) -> None:
        """Connect again after any failure, even a wrong token, which may be put right in the client."""
        backoff = background.Backoff(_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS)
        while True:
            try:
                await self._listen()
                log.warning("The connection to the Milky client has closed. The bot connects again.")
            except CallFailed as error:
                self._report(error)
            await asyncio.sleep(backoff.next_pause())

    def _report(self, error: CallFailed) -> None:
        fault, fix, _ = explain(error, self._url)
        background.note_failure(_TASK, words := worded(fault, "en"))
        if words != self._last_fault:
            log.warning("%s %s The bot keeps trying.", words, worded(fix, "en"))
        self._last_fault = words

    async def _listen(self) -> None:
        """Queue events for as long as one connection lasts."""
        account = await self._api.account()
        async with await self._api.events() as socket:
            self._connect(account)
            try:
                async for frame in socket:
                    if frame.type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                        self._queue(frame.data)
            finally:
                self._disconnect()

    def _connect(self, account: int) -> None:
        if account not in self._clients:
            self._clients[account] = MilkyClient(self._engine, self._api, account)
        client, url = self._clients[account], URL(self._url)
        info = ClientInfo(host=url.host or "", port=url.port or 0, secure=url.scheme == "https")
        self._bot = Bot(self, client, info)
        self.bot_connect(self._bot)
        client.has_socket, self._last_fault = True, ""
        client.door.note_login(client, True)
        background.note_success(_TASK)
        log.info("QQ account %s is connected by Milky.", account)

    def _disconnect(self) -> None:
        if self._bot:
            self._bot.client.has_socket = False
            self.bot_disconnect(self._bot)
            self._bot = None

    def _queue(self, frame: str | bytes) -> None:
        payload: Any = None
        with suppress(ValueError, RecursionError):
            payload = json.loads(frame)
        match payload:
            case {"event_type": str(), "data": dict(data)} if self._bot:
                # The client may log another account in, and keep the socket.
                if (account := number_in(payload.get("self_id"))) not in (0, self._bot.client.account):
                    self._disconnect()
                    self._connect(account)
                chat = str(data.get("peer_id") or data.get("group_id") or data.get("user_id"))
                self._event_queue.offer(chat, partial(self._dispatch, self._bot, payload))
            case _:
                log.warning("The Milky client has sent something that is no event.")

    async def _dispatch(self, bot: Bot, payload: dict[str, Any]) -> None:
        client, kind, data = bot.client, payload["event_type"], payload["data"]
        if kind == "bot_offline":
            client.door.note_login(client, False, one_line(str(data.get("reason") or ""), _MAX_REASON_CHARS))
        try:
            meaning = (
                read_post(data) if kind == "message_receive" else read_notices(kind, data, client.account)
            )
        except ValueError:
            log.warning("A %s event from the Milky client couldn't be read.", kind)
            return
        if meaning:  # Milky has no event for a login, but these come only from QQ.
            client.door.note_login(client, True)
        if isinstance(meaning, Post) and (meaning.user == client.account or is_flood(meaning, self._engine)):
            return
        event = (matchers.has_other_takers() and stock_event(payload)) or PlainEvent.of(
            payload, client.account
        )
        _meaning.set(meaning)
        await matchers.dispatch(bot, event)


_meaning: ContextVar[Post | list[Notice]] = ContextVar("meaning")
"""What the event that NoneBot is passing round has been read as."""


async def admit(bot: milky.Bot, event: milky.Event) -> None:
    """Pass an event to its account's door, unless it is from one of the project's own Milky bots."""
    if not isinstance(bot, Bot):
        return
    if isinstance(meaning := _meaning.get(), Post):
        await bot.client.door.admit_post(bot.client, meaning)
    else:
        for notice in meaning:
            await bot.client.door.admit_notice(bot.client, notice, event.time)
