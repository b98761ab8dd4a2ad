"""The peer: a stock NoneBot bot that answers the slash command `/echo`, with nothing tuned."""

import os

import nonebot
from nonebot.adapters.discord import Adapter, CommandOption, on_slash_command
from nonebot.adapters.discord.api import StringOption
from nonebot.drivers import URL

account = {"token": os.environ["TABARD_DISCORD_TOKEN"], "application_commands": {"*": ["*"]}}
nonebot.init(driver="~fastapi+~aiohttp", discord_bots=[account])
nonebot.get_driver().register_adapter(Adapter)
nonebot.get_adapter(Adapter).base_url = URL(os.environ["TABARD_DISCORD_API"])
echo = on_slash_command("echo", "Echo", [StringOption(name="text", description="Text", required=True)])


@echo.handle()
async def answer(text: CommandOption[str]):
    await echo.finish(text)


nonebot.run()
