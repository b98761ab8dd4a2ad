"""The stock QQ adapter with no webhook, and with a connection that knows when to try again and when to stop.

The stock one serves its webhook even to a WebSocket bot, and there signs whatever a stranger sends. Its loop
gives up after one failed look-up of the gateway, retries a ban for ever, and never notices a dead link.
"""

import asyncio
import json
import logging
from functools import partial
from typing import Any

from nonebot.adapters import qq
from nonebot.adapters.qq.config import BotInfo, Config, Intents
from nonebot.adapters.qq.models import Opcode
from nonebot.drivers import URL, Driver, HTTPClientMixin, Request, Response, Timeout, WebSocket
from nonebot.exception import WebSocketClosed

from tabard import background
from tabard.app import matchers, runtime
from tabard.doors import EventQueue
from tabard_qq.official.api import BadLogin, Bot, code_of, describe
from tabard_qq.official.events import read_event
from tabard_qq.official.faults import TOKEN_PATH, UNLISTED_ADDRESS_CODE

log = logging.getLogger(__name__)

_NEEDED_INTENTS = dict.fromkeys(Intents.model_fields, False) | {"c2c_group_at_messages": True}
_INTENT_CHOICES = [
    Intents.model_validate(_NEEDED_INTENTS | {"interaction": presses, "group_members": members})
    for presses in (True, False)
    for members in (True, False)
]
"""The best first. QQ doesn't say which intents a bot may have, and closes the socket on any other."""
_INTENT_CODES = (4013, 4014)
_FINAL_CODES = {
    **dict.fromkeys(
        _INTENT_CODES, "QQ lets this bot hear no group or private chat. Turn them on at q.qq.com."
    ),
    4914: "QQ has delisted this bot (4914). Publish it again at q.qq.com.",
    4915: "QQ has banned this bot (4915). Appeal at q.qq.com.",
}
_BAD_LOGIN = "QQ refused TABARD_QQ_APP_ID and TABARD_QQ_SECRET. Copy both again from q.qq.com."
_RESUMABLE_CODES = (4008, 4009)
_FIRST_OWN_CODE = 4000
_BAD_TOKEN_CODE = 4004
_TASK = "qq-official"
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 120
_MAX_LOGIN_SECONDS = 30
_MAX_CALL_SECONDS = 10
_MAX_CLOSING_SECONDS = 3


class _Refused(Exception):
    """A refusal that trying again cannot help. The message tells the operator what will."""


class Adapter(qq.Adapter):
    """Connects one official bot to QQ, and queues its events for the door."""

    def __init__(self, driver: Driver, **kwargs: Any) -> None:
        super().__init__(driver, **kwargs)
        self._engine = engine = runtime.engine()
        settings = engine.settings
        assert settings.qq_app_id and settings.qq_secret and isinstance(driver, HTTPClientMixin)
        addresses = {
            "qq_api_base": settings.qq_api,
            "qq_auth_base": settings.qq_api + TOKEN_PATH,
        }
        self.qq_config = Config.model_validate(addresses)
        account = BotInfo(id=settings.qq_app_id, secret=settings.qq_secret, intent=_INTENT_CHOICES[0])
        self.bot = Bot(self, account, lambda: engine.clock())
        self.is_connected = False
        self.session_started = 0.0
        """Since when no event has been missed. A resumed session is sent those that it lacks."""
        self._session = driver.get_session(timeout=Timeout(connect=_MAX_CALL_SECONDS, read=_MAX_CALL_SECONDS))
        self._event_queue = EventQueue(engine)
        self._gateway = URL()
        self._complaint = ""

    @classmethod
    def get_name(cls) -> str:
        """Return a name other than the stock one, so that a project keeps its own QQ bot too."""
        return "QQ for Tabard"

    @property
    def intents(self) -> Intents:
        """The kinds of event that the bot asks for."""
        return self.bot.bot_info.intent

    async def startup(self) -> None:
        """Open the HTTP session and start connecting. No route is added."""
        await self._session.setup()
        log.info("Tabard is connecting to QQ's official API as bot %s.", self.bot.self_id)
        self.tasks.add(background.keep_running(_TASK, self.stay_connected))

    async def shutdown(self) -> None:
        """Give the replies under way a few seconds, and then close everything."""
        await super().shutdown()
        await self._event_queue.finish(_MAX_CLOSING_SECONDS)
        await self._session.close()

    async def request(self, setup: Request) -> Response:
        """Make a call over a kept connection. The stock adapter opens one for each."""
        return await self._session.request(setup)

    async def stay_connected(self) -> None:
        """Connect again and again, with longer pauses after each failure, until QQ refuses for good."""
        backoff = background.Backoff(_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS)
        while True:
            try:
                await self._connect_once()
            except (_Refused, BadLogin) as refusal:
                self.is_connected = False
                cause = refusal if isinstance(refusal, _Refused) else _BAD_LOGIN
                background.note_failure(_TASK, str(cause))
                log.error(
                    "%s Then restart. Until then the official bot is off; all else keeps running.", cause
                )
                return
            except Exception as error:
                self._complain(error)
            await asyncio.sleep(backoff.next_pause())

    def _complain(self, error: Exception) -> None:
        """Log why there is no connection, unless that is the same as last time."""
        if code_of(error) == UNLISTED_ADDRESS_CODE:
            complaint = "QQ refuses this machine's IP address. Add it to the bot's IP allow list at q.qq.com."
        else:
            cause = f"close code {error.code}" if isinstance(error, WebSocketClosed) else describe(error)
            complaint = f"QQ's official API can't be reached ({cause})."
        if complaint != self._complaint:
            log.warning("%s The bot keeps trying.", complaint)
        background.note_failure(_TASK, complaint)
        self.is_connected, self._complaint = False, complaint

    async def _connect_once(self) -> None:
        if not self.bot.ready:
            found = await self.bot.shard_url_get()
            if found.session_start_limit.remaining == 0:
                seconds = found.session_start_limit.reset_after / 1000
                log.warning("QQ allows this bot no more logins for %.0f minutes. It waits.", seconds / 60)
                await asyncio.sleep(seconds)
            self._gateway = URL(found.url)
        timeout = Timeout(read=None, close=_MAX_CLOSING_SECONDS)
        try:
            async with (
                asyncio.timeout(_MAX_LOGIN_SECONDS) as deadline,
                self.websocket(Request("GET", self._gateway, timeout=timeout)) as socket,
            ):
                await self._listen(socket, deadline)
        except WebSocketClosed as closed:
            self._note_close(closed)

    def _note_close(self, closed: WebSocketClosed) -> None:
        """Prepare the next connection for the way in which the last was closed, or raise."""
        code, position = closed.code, _INTENT_CHOICES.index(self.intents) + 1
        if code >= _FIRST_OWN_CODE and code not in _RESUMABLE_CODES:
            self.bot.reset()
        if code == _BAD_TOKEN_CODE:
            self.bot.forget_token()
        if code in _INTENT_CODES and position < len(_INTENT_CHOICES):
            self.bot.bot_info.intent = _INTENT_CHOICES[position]
        elif code in _FINAL_CODES:
            raise _Refused(_FINAL_CODES[code])
        elif code not in _RESUMABLE_CODES:  # QQ ends every connection in that way after a while.
            raise closed

    async def _listen(self, socket: WebSocket, deadline: asyncio.Timeout) -> None:
        milliseconds, is_new = (
            json.loads(await socket.receive())["d"]["heartbeat_interval"],
            not self.bot.ready,
        )
        if not await self._authenticate(self.bot, socket, (0, 1)):
            self.bot.forget_token()
            raise ConnectionRefusedError
        if is_new:
            self.session_started = self._engine.clock()
            self._note_connection()

        def expect_acknowledgement() -> None:
            deadline.reschedule(asyncio.get_running_loop().time() + 2 * milliseconds / 1000)

        heartbeats = background.start(self._heartbeat(self.bot, socket, milliseconds))
        try:
            expect_acknowledgement()
            while True:
                match frame := _read_frame(await socket.receive()):
                    case {"op": Opcode.DISPATCH}:
                        self._receive(frame)
                    case {"op": Opcode.HEARTBEAT_ACK}:
                        expect_acknowledgement()
                    case {"op": Opcode.RECONNECT}:
                        return
                    case {"op": Opcode.INVALID_SESSION}:
                        self.bot.reset()
                        return
        finally:
            heartbeats.cancel()

    def _receive(self, frame: dict[str, Any]) -> None:
        if isinstance(frame.get("s"), int):
            self.bot._sequence = frame["s"]
        if frame.get("t") == "RESUMED":
            self._note_connection()
        elif event := read_event(frame):
            self._event_queue.offer(event.chat, partial(matchers.dispatch, self.bot, event))

    def _note_connection(self) -> None:
        if not self.is_connected:
            log.info(
                "The official QQ bot %s is connected%s. Send it .userid to learn your id for SUPERUSERS.",
                self.bot.self_info.username or self.bot.self_id,
                "" if self.intents.interaction else ", without buttons",
            )
        background.note_success(_TASK)
        self.is_connected, self._complaint = True, ""


def _read_frame(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
