"""One real process serves a file's tests, with its limits on. Each test takes groups and users of its own."""

import itertools
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio

from tests.support.model import ScriptedModel
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess

OPERATOR = 7
_numbers = itertools.count(40_000)


# One for each file: while another file's tests run, this loop answers no ping and the bot hangs up.
@pytest_asyncio.fixture(scope="module", loop_scope="session")
async def host(tmp_path_factory):
    async with AsyncExitStack() as stack:
        model, qq = await ScriptedModel().start(), OneBotClient()
        for each in (model, qq):
            stack.push_async_callback(each.close)
        settings = {
            "SUPERUSERS": str(OPERATOR),
            "TABARD_FRIEND_PASSPHRASE": "芝麻",
            "TABARD_RATE_LIMIT": "60",
        }
        bot = BotProcess(tmp_path_factory.mktemp("hosting"), **settings, **model.settings)
        stack.callback(bot.kill)
        await bot.start()
        await qq.connect(bot.port)
        yield SimpleNamespace(qq=qq, bot=bot, model=model, operator=OPERATOR)


@pytest.fixture
def qq(host):
    yield host.qq
    host.qq.answers.clear()
    host.qq.calls.clear()
    assert "Traceback" not in host.bot.log


@pytest.fixture
def fresh():
    """Gives a number that no group or user has had."""
    return _numbers.__next__


@pytest.fixture
def table(qq, fresh):
    """A new group, in which `keeper` is an admin and `ann` and `bob` are members."""
    group = fresh()

    def seat(card, role="member"):
        id = fresh()
        fields = {"user": id, "group": group, "sender": {"user_id": id, "card": card, "role": role}}
        return SimpleNamespace(id=id, fields=fields, say=lambda *parts: qq.say(*parts, **fields))

    return SimpleNamespace(group=group, keeper=seat("守秘人", "admin"), ann=seat("小安"), bob=seat("阿波"))
