"""Tabard's plugins in a stock NoneBot project, beside somebody else's."""

import asyncio

import aiohttp

from tests.support.process import BotProcess, tabard

BOT = """
import nonebot
from nonebot.adapters.onebot.v11 import Adapter

nonebot.init()
nonebot.get_driver().register_adapter(Adapter)
from tabard.app.plugins import FEATURES, PLATFORMS
nonebot.load_all_plugins([*FEATURES, *PLATFORMS], [])
nonebot.load_plugin("neighbour")
nonebot.run()
"""
NEIGHBOUR = """
import logging, nonebot

@nonebot.on_command("weather").handle()
async def weather(matcher: nonebot.matcher.Matcher):
    nonebot.logger.info("The weather was asked for.")
    await matcher.send("Sunny")

@nonebot.get_app().get("/")
async def home():
    root = logging.getLogger()
    return {"handlers": len(root.handlers), "level": root.level}
"""


async def test_the_project_keeps_its_commands_routes_and_logging(tmp_path, connect):
    (tmp_path / "bot.py").write_text(BOT)
    (tmp_path / "neighbour.py").write_text(NEIGHBOUR)
    (tmp_path / ".env").write_text('DRIVER=~fastapi\nSUPERUSERS=["1"]\nCOMMAND_START=["/"]\nTABARD_LANG=en\n')
    (tmp_path / ".env.prod").write_text("TABARD_BACKUPS=3\n")
    bot = BotProcess(tmp_path, tmp_path / "bot.py")
    try:
        client = await connect(await bot.start())
        assert await client.say("/weather", group=8) == "Sunny"
        assert "hp = 7" in await client.say(".kv set hp 7", group=8)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{bot.port}") as session:
            assert await (await session.get("/")).json() == {"handlers": 0, "level": 30}
            assert (await session.get("/healthz")).status == 404
        command = ("kv", "get", "hp", "--table", "qq:8", "--user", "qq:1")
        assert (await asyncio.to_thread(tabard, tmp_path, *command)).stdout == b"7\n"
        await bot.stop()
    finally:
        bot.kill()
    assert "The weather was asked for." in bot.log
    assert "TABARD_BACKUPS is ignored where it is" in bot.log
    assert "ERROR" not in bot.log
    assert not (tmp_path / "data/.holder").exists()
