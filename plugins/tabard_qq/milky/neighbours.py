"""Milky's bot and events as other NoneBot plugins get them."""

from contextlib import suppress
from typing import Any, Self

from nonebot.adapters import milky
from nonebot.adapters.milky.config import ClientInfo
from nonebot.adapters.milky.event import EVENT_CLASSES, MessageRecallEvent
from nonebot.adapters.milky.message import TYPE_MAPPING

from tabard_qq.milky.client import MilkyClient
from tabard_qq.milky.events import number_in


class Bot(milky.Bot):
    """The stock bot, with its account's client."""

    def __init__(self, adapter: milky.Adapter, client: MilkyClient, info: ClientInfo) -> None:
        super().__init__(adapter, str(client.account), info)
        self.client = client

    async def send(self, event: Any, message: Any, **kwargs: Any) -> Any:
        """Answer an event. The stock bot answers a temporary session in the group with its user's number."""
        if isinstance(event, milky.MessageEvent | MessageRecallEvent) and event.data.message_scene == "temp":
            return await self.send_private_message(user_id=event.data.peer_id, message=message)
        return await super().send(event, message, **kwargs)


class PlainEvent(milky.Event):
    """An event that no other plugin wants, or that fits none of the stock models."""

    __event_type__ = "plain"

    @classmethod
    def of(cls, payload: dict[str, Any], account: int) -> Self:
        """Return an account's event, with its data as it came."""
        return cls.model_construct(time=number_in(payload.get("time")), self_id=account, data=payload["data"])


def stock_event(payload: dict[str, Any]) -> milky.Event | None:
    """Return an event as the stock adapter has it, less any unknown segments, or None if it doesn't fit."""
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        data = payload["data"]
        if "segments" in data:
            data = {**data, "segments": [each for each in data["segments"] if each["type"] in TYPE_MAPPING]}
        fields = {"time": payload["time"], "self_id": payload["self_id"], "data": data}
        event = EVENT_CLASSES[payload["event_type"]].model_validate(fields)
        if isinstance(event, milky.MessageEvent):
            event = event.convert()
            # With the quote left in, the bot would fetch it first and let later messages overtake.
            event.message = event.message.exclude("reply")
        return event
    return None
