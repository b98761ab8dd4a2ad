"""The stock OneBot v11 adapter, less the ways in which it loses order, drops events or trusts strangers."""

import logging
import secrets
from typing import Any

from nonebot.adapters.onebot import v11
from nonebot.drivers import Driver, Request, Response

from tabard.app import hosting

log = logging.getLogger(__name__)

_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")
_OPTIONAL_FIELDS = {"font": 0, "raw_message": "", "sub_type": "normal", "sender": {}}


class Adapter(v11.Adapter):
    def __init__(self, driver: Driver, **kwargs: Any) -> None:
        super().__init__(driver, **kwargs)
        config = self.onebot_config
        config.onebot_access_token = hosting.engine().settings.onebot_token or config.onebot_access_token
        # The POST routes ignore the access token and check only this, so without one they are open to all.
        config.onebot_secret = config.onebot_secret or secrets.token_hex(32)

    def bot_connect(self, bot: Any) -> None:
        super().bot_connect(bot)
        log.info("QQ account %s is connected.", bot.self_id)

    def _check_access_token(self, request: Request) -> Response | None:
        # Without a token, being on this machine is the only proof there is, and a proxy lends it to anyone.
        if not self.onebot_config.onebot_access_token and any(
            name in request.headers for name in _PROXY_HEADERS
        ):
            log.warning("A OneBot connection came through a proxy and was refused. Set ONEBOT_ACCESS_TOKEN.")
            return Response(403, content="An access token is required")
        if refusal := super()._check_access_token(request):
            log.warning(
                "Put the value of ONEBOT_ACCESS_TOKEN in the OneBot client's token field, not in its URL."
            )
        return refusal

    @classmethod
    def json_to_event(cls, json_data: Any) -> v11.Event | None:
        if isinstance(json_data, dict) and json_data.get("post_type") == "message":
            # Reading an event costs far more than this, and that time would be taken from every table.
            if hosting.engine().floods.sheds(f"qq:{json_data.get('user_id')}"):
                return None
            # The stock adapter silently ignores a message that lacks one of these.
            missing = {name: value for name, value in _OPTIONAL_FIELDS.items() if json_data.get(name) is None}
            json_data = {**json_data, **missing}
        event = super().json_to_event(json_data)
        if isinstance(event, v11.MessageEvent) and event.message.has("reply"):
            # With the quote left in, the adapter would fetch it first and let later messages overtake.
            event.message = event.message.exclude("reply")
        return event
