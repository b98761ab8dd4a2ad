"""The peer: a stock NoneBot bot that answers `/echo` by Milky. `ECHO_QUIET` removes its logger."""

import os

import nonebot
from nonebot.adapters.milky import Adapter, Message
from nonebot.drivers import URL
from nonebot.params import CommandArg

url, token = URL(os.environ["TABARD_MILKY_URL"]), os.environ["TABARD_MILKY_TOKEN"]
nonebot.init(
    driver="~fastapi+~aiohttp", milky_clients=[{"host": url.host, "port": url.port, "access_token": token}]
)
if os.environ.get("ECHO_QUIET"):
    nonebot.logger.remove()
nonebot.get_driver().register_adapter(Adapter)
echo = nonebot.on_command("echo")


@echo.handle()
async def answer(text: Message = CommandArg()):  # noqa: B008 - NoneBot's way to ask for it
    await echo.finish(text)


nonebot.run()
