"""Connects the official API's door to NoneBot. Only a running bot that has an AppID imports this."""

import nonebot

from tabard import background
from tabard.app import matchers, runtime
from tabard_qq.official.adapter import Adapter
from tabard_qq.official.door import OfficialDoor
from tabard_qq.official.events import ChatEvent

nonebot.get_driver().register_adapter(Adapter)
adapter = nonebot.get_adapter(Adapter)
door = OfficialDoor(runtime.engine(), adapter)
matchers.listen(ChatEvent, door.admit, "notice")


@nonebot.get_driver().on_startup
async def _start_retrying() -> None:
    adapter.tasks.add(background.keep_running("qq-official-retries", door.outbox.keep_retrying))
