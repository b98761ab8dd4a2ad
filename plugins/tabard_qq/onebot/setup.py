"""Connects the OneBot doors to NoneBot. Only a running bot imports this."""

import nonebot
from nonebot.adapters.onebot.v11 import Bot, Event

from tabard.app import matchers, runtime
from tabard.doors import router_for
from tabard_qq.onebot.adapter import Adapter
from tabard_qq.onebot.client import client_of

# A project that has registered the stock adapter keeps it.
if Adapter.get_name() not in nonebot.get_adapters():
    nonebot.get_driver().register_adapter(Adapter)

# Even before a client connects, the engine must know that only QQ can say who is in a group.
router_for(runtime.engine(), "qq")


@nonebot.get_driver().on_bot_connect
async def _open_door(bot: Bot) -> None:
    client_of(bot)


async def _admit(bot: Bot, event: Event) -> None:
    await client_of(bot).admit(event)


matchers.listen(Event, _admit)
