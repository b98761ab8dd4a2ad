"""The stock OneBot v11 adapter, less the ways in which it loses order, drops events or trusts strangers."""

import asyncio
import logging
import secrets
from contextlib import suppress
from functools import partial
from typing import Any

import nonebot
from nonebot.adapters.onebot import v11
from nonebot.drivers import Driver, Request, Response
from starlette.websockets import WebSocketDisconnect

from tabard.app import matchers, runtime
from tabard.doors import EventQueue
from tabard_qq.account.adapter import SharesAccounts
from tabard_qq.account.incoming import is_flood
from tabard_qq.onebot.client import client_of
from tabard_qq.onebot.events import read_post

log = logging.getLogger(__name__)

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_OPTIONAL_FIELDS = {"font": 0, "raw_message": "", "sub_type": "normal", "sender": {}}


class Adapter(SharesAccounts, v11.Adapter):
    """The OneBot v11 adapter that Tabard registers, unless the project around it has its own."""

    def __init__(self, driver: Driver, **kwargs: Any) -> None:
        super().__init__(driver, **kwargs)
        self._event_queue = EventQueue(runtime.engine())
        self._calls: dict[asyncio.Timeout, v11.Bot] = {}
        config = self.onebot_config
        config.onebot_access_token = runtime.engine().settings.onebot_token or config.onebot_access_token
        # The POST routes ignore the access token and check only this, so without one they are open to all.
        config.onebot_secret = config.onebot_secret or secrets.token_hex(32)

    def bot_connect(self, bot: Any) -> None:
        super().bot_connect(bot)
        client_of(bot)
        log.info("QQ account %s is connected.", bot.self_id)

    def bot_disconnect(self, bot: Any) -> None:
        super().bot_disconnect(bot)
        # No answer can come now. Left to time out, a send would hold its chat's replies for half a minute.
        for wait, caller in self._calls.items():
            if caller.self_id == bot.self_id and not wait.expired():
                wait.reschedule(0)

    async def _call_api(self, bot: v11.Bot, api: str, **data: Any) -> Any:  # type: ignore[override]
        try:
            async with asyncio.timeout(None) as wait:
                self._calls[wait] = bot
                try:
                    return await super()._call_api(bot, api, **data)
                finally:
                    del self._calls[wait]
        # A socket whose client has just hung up raises `WebSocketDisconnect` once, and then `RuntimeError`.
        except (TimeoutError, WebSocketDisconnect, RuntimeError):
            raise v11.NetworkError("The connection dropped") from None
        except v11.ActionFailed as error:
            # NapCat words it as a refusal when it has only stopped waiting for QQ.
            if str(error.info.get("message")).startswith("Timeout"):
                raise v11.NetworkError("The client stopped waiting for QQ") from None
            raise

    def _check_access_token(self, request: Request) -> Response | None:
        # Without a token, being on this machine is the only proof there is, and a proxy lends it to anyone.
        is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
        if is_proxied and not self.onebot_config.onebot_access_token:
            log.warning("A OneBot connection came through a proxy and was refused. Set ONEBOT_ACCESS_TOKEN.")
            return Response(403, content="An access token is required")
        if refusal := super()._check_access_token(request):
            log.warning(
                "A OneBot client's token is missing or wrong. "
                "Put the value of ONEBOT_ACCESS_TOKEN in the OneBot client's token field, not in its URL."
            )
        elif not request.headers.get("x-self-id", "").isdecimal():
            return Response(400, content="X-Self-ID must be a QQ number")
        return refusal

    @classmethod
    def json_to_event(cls, json_data: Any) -> v11.Event | None:
        """Queue a chat's event and return None, since the stock loop dispatches at once what it gets."""
        if isinstance(json_data, dict) and json_data.get("post_type") in ("message", "notice", "request"):
            bot = nonebot.get_adapter(cls.get_name()).bots.get(str(json_data.get("self_id")))
            if isinstance(bot, v11.Bot) and isinstance(bot.adapter, cls):
                bot.adapter._event_queue.offer(_chat(json_data), partial(cls._dispatch, bot, json_data))
                return None
        return cls._read(json_data)

    @classmethod
    async def _dispatch(cls, bot: v11.Bot, json_data: dict[str, Any]) -> None:
        if (event := cls._read(json_data)) and not _is_flood(event):
            await matchers.dispatch(bot, event)

    @classmethod
    def _read(cls, json_data: Any) -> v11.Event | None:
        if isinstance(json_data, dict) and json_data.get("post_type") == "message":
            # The stock adapter silently ignores a message that lacks one of these.
            missing = {name: value for name, value in _OPTIONAL_FIELDS.items() if json_data.get(name) is None}
            json_data = {**json_data, **missing, "message": _as_message(json_data.get("message"))}
        elif isinstance(json_data, dict) and json_data.get("retcode") and json_data.get("status") != "async":
            # Lagrange puts an upload's error in `status`, where the stock adapter looks only for "failed".
            json_data = {"message": json_data.get("status"), **json_data, "status": "failed"}
        is_event = isinstance(json_data, dict) and "post_type" in json_data
        event = cls._parse(json_data) if is_event else super().json_to_event(json_data)
        if isinstance(event, v11.MessageEvent) and event.message.has("reply"):
            # With the quote left in, the adapter would fetch it first and let later messages overtake.
            event.message = event.message.exclude("reply")
        return event

    @classmethod
    def _parse(cls, json_data: dict[str, Any]) -> v11.Event | None:
        """Return an event as the first model that fits it. The stock adapter logs the words of a misfit."""
        with suppress(TypeError, ValueError):
            models: list[type[v11.Event]] = [*cls.get_event_model(json_data), v11.Event]
            for model in models:
                with suppress(LookupError, TypeError, ValueError):
                    return model.model_validate(json_data)
        log.warning("An event from a OneBot client couldn't be read.")
        return None


def _as_message(segments: Any) -> Any:
    """Return a list of segments as a `Message`, and anything else as it is, for the stock event model.

    That model builds a new pydantic validator for every segment, which is a tenth of the cost of a roll.
    """
    try:
        return v11.Message([v11.MessageSegment(each["type"], each.get("data", {})) for each in segments])
    except (KeyError, TypeError):
        return segments


def _chat(json_data: dict[str, Any]) -> str:
    group = json_data.get("message_type") != "private" and json_data.get("group_id")
    return str(group or f"private:{json_data.get('user_id')}")


def _is_flood(event: v11.Event) -> bool:
    return isinstance(event, v11.MessageEvent) and is_flood(read_post(event), runtime.engine())
