"""All these tests share one real process, whose clock stands still until a test moves it."""

import asyncio
from contextlib import AsyncExitStack

import aiohttp
import pytest
import pytest_asyncio

from tests.support.model import ScriptedModel
from tests.support.process import BotProcess
from tests.support.qq_official import OfficialQQ, Person

OPERATOR = Person("E" * 32, "Olga")
PUBLIC_URL = "https://dice.example.org"


class World(OfficialQQ):
    """The stand-in, with methods that return once the bot has done all that it is going to."""

    def __init__(self):
        self.now = 1_800_000_000.0
        super().__init__(lambda: self.now)
        self.operator, self.public_url = OPERATOR, PUBLIC_URL

    async def control(self, name, json=None, **query):
        async with self.http.post(
            f"http://127.0.0.1:{self.bot.port}/test/{name}", params=query, json=json
        ) as answer:
            return await answer.json()

    async def start_bot(self):
        self.bot.settings["TEST_NOW"] = str(self.now)
        await self.bot.start()
        await self.ready()

    async def idle(self):
        await asyncio.wait_for(self.control("idle", sequence=len(self.gateway.events)), 30)

    async def later(self, seconds):
        self.now += seconds
        await self.control("clock", now=self.now)

    async def replies(self, chat, *parts, **options):
        """Write, and give all the chat's new messages."""
        await self.post(chat, *parts, **options)
        await self.idle()
        return self.unread(chat)

    async def say(self, chat, *parts, **options):
        """Write, and give the text of all the chat's new messages."""
        return "\n".join(each.text for each in await self.replies(chat, *parts, **options))

    async def deliver(self, chat, *texts):
        """Send what no event in the chat has asked for, and give the outcomes."""
        full = f"qqbot:private:{chat.id}" if isinstance(chat, Person) else f"qqbot:{chat}"
        return await self.control("deliver", list(texts), chat=full)

    async def redial(self):
        """Start connecting afresh, and give the pauses that the bot has taken since it last did."""
        self.gateway.socket = None
        return await self.control("redial")


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        world = await World().start()
        stack.push_async_callback(world.close)
        world.model = await ScriptedModel().start()
        stack.push_async_callback(world.model.close)
        world.http = await stack.enter_async_context(aiohttp.ClientSession())
        world.gateway.heartbeat_interval = 10**7  # While other tests run, this loop acknowledges none.
        settings = {
            "TABARD_PLUGINS": "tests.qq_official.controls",
            "TABARD_PUBLIC_URL": PUBLIC_URL,
            "TABARD_QQ_FILE_HOSTS": world.address,
            "TABARD_LLM_TABLES": "qqbot:*",
            "TABARD_GROUP_INVITES": "decline",
            "SUPERUSERS": f"qqbot:{OPERATOR.id}",
        }
        folder = tmp_path_factory.mktemp("qq_official")
        world.bot = BotProcess(folder, **world.settings, **world.model.settings, **settings)
        stack.callback(world.bot.kill)
        await world.start_bot()
        yield world


@pytest_asyncio.fixture(loop_scope="session")
async def qq(world):
    logged = len(world.bot.log)
    await world.ready()
    await world.later(60)
    yield world
    world.api.reset()
    rejections, world.api.rejections[:] = world.api.rejections[:], []
    assert not rejections and "Traceback" not in world.bot.log[logged:]


@pytest.fixture
def group(qq):
    return qq.group()


@pytest.fixture
def ann():
    """Somebody who has never written in private."""
    return Person.new("Ann")
