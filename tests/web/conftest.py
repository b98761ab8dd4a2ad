"""One bot and one browser serve a whole module. Each test plays in a group of its own."""

import pytest
import pytest_asyncio

from tests.support.model import ScriptedModel
from tests.support.onebot import OneBotClient
from tests.support.process import BotProcess
from tests.web.support import OPERATOR, Group, SlowTable, chromium, new_http, sit


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def narrator():
    model = await ScriptedModel().start()
    yield model
    await model.close()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def served(tmp_path_factory, narrator):
    settings = {"TABARD_LANG": "en", "SUPERUSERS": str(OPERATOR), **narrator.settings}
    bot, qq = BotProcess(tmp_path_factory.mktemp("web"), **settings), OneBotClient()
    try:
        await qq.connect((await bot.start()).port)
        async with new_http() as http:
            yield bot, qq, http
    finally:
        await qq.close()
        bot.kill()
    assert "Traceback" not in bot.log


@pytest.fixture
def group(served):
    return Group(*served)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest_asyncio.fixture(loop_scope="module")
async def visit(browser):
    """Takes a seat by a link. No page may meet a script error or break its content security policy."""
    faults = []
    yield lambda link, name=None, **options: sit(browser, link, name, faults, **options)
    for context in browser.contexts:
        await context.unroute_all(behavior="ignoreErrors")
        await context.close()
    assert not faults


@pytest_asyncio.fixture(loop_scope="module", params=SlowTable.SETTINGS, ids="-".join)
async def slow(request, group, visit):
    """Runs a test at a Chinese Call of Cthulhu table and at an English D&D one."""
    return await SlowTable(group, visit, *request.param).start()
