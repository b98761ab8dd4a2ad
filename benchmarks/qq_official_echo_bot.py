"""The peer: a stock NoneBot bot that answers `/echo` as an official QQ bot. `ECHO_QUIET` mutes its log."""

import os

import nonebot
from nonebot.adapters.qq import Adapter, Message
from nonebot.adapters.qq.config import Intents
from nonebot.params import CommandArg

api = os.environ["TABARD_QQ_API"]
intent = dict.fromkeys(Intents.model_fields, False) | {"c2c_group_at_messages": True}
account = {"id": os.environ["TABARD_QQ_APP_ID"], "secret": os.environ["TABARD_QQ_SECRET"], "intent": intent}
nonebot.init(
    driver="~fastapi+~aiohttp",
    qq_bots=[account],
    qq_api_base=api,
    qq_auth_base=f"{api}/app/getAppAccessToken",
)
if os.environ.get("ECHO_QUIET"):
    nonebot.logger.remove()
nonebot.get_driver().register_adapter(Adapter)
echo = nonebot.on_command("echo")


@echo.handle()
async def answer(text: Message = CommandArg()):  # noqa: B008 - NoneBot's way to ask for it
    await echo.finish(text)


nonebot.run()
