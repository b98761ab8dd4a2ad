"""The peer: a stock NoneBot bot that answers `/echo`, with nothing tuned."""

import nonebot
from nonebot.adapters.onebot.v11 import Adapter, Message
from nonebot.params import CommandArg

nonebot.init()
nonebot.get_driver().register_adapter(Adapter)
echo = nonebot.on_command("echo")


@echo.handle()
async def answer(text: Message = CommandArg()):  # noqa: B008 - NoneBot's way to ask for it
    await echo.finish(text)


nonebot.run()
