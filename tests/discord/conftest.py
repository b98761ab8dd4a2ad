"""A file's tests share one real process, with Discord and a model, and each takes a new channel."""

from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio

from tests.support.discord import Discord
from tests.support.model import ScriptedModel
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess


# One for each file: while another file's tests run, this loop answers no ping and the bot hangs up.
@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        discord, model = await Discord().start(), await ScriptedModel().start()
        for each in (discord, model):
            stack.push_async_callback(each.close)
        script = Path(__file__).with_name("later_plugin.py")
        bot = BotProcess(tmp_path_factory.mktemp("discord"), script, **discord.settings, **model.settings)
        stack.callback(bot.kill)
        await bot.start()
        await discord.ready()
        yield SimpleNamespace(discord=discord, model=model, bot=bot)


@pytest_asyncio.fixture(loop_scope="session")
async def qq(world):
    client = await OneBotClient().connect(world.bot.port)
    yield client
    await client.close()


@pytest.fixture
def discord(world):
    yield world.discord
    api, rejections = world.discord.api, world.discord.rejections[:]
    for leftovers in (api.posts, api.closed_dms, api.faults, api.late_faults, world.discord.rejections):
        leftovers.clear()
    world.discord.can_look_up = True
    assert not rejections
    assert "Traceback" not in world.bot.log


@pytest.fixture
def channel(discord):
    return discord.channel()


@pytest.fixture
async def own_discord():
    """For a test that starts a bot of its own."""
    discord = await Discord().start()
    yield discord
    await discord.close()
    assert not discord.rejections
