"""The door for QQ, over OneBot v11."""

import nonebot
from nonebot.adapters.onebot.v11 import Bot, MessageEvent
from nonebot.plugin import PluginMetadata

from tabard.actions import load_wording
from tabard.app import hosting
from tabard_qq.adapter import Adapter
from tabard_qq.door import Door

__plugin_meta__ = PluginMetadata(
    name="Tabard for QQ",
    description=__doc__,
    usage=".help",
    type="application",
    supported_adapters={"~onebot.v11"},
)

load_wording(__file__)

# A project that has registered the stock adapter keeps it.
if Adapter.get_name() not in nonebot.get_adapters():
    nonebot.get_driver().register_adapter(Adapter)

_door = Door(hosting.engine())


# One matcher for every message: each further one would cost about a millisecond an event.
@nonebot.on_message(block=False).handle()
async def _hear(bot: Bot, event: MessageEvent) -> None:
    await _door.hear(bot, event)
