"""A bot in an empty folder, and a program that has signed in to its console."""

import pytest

from tests.support.console import Operator
from tests.web.support import new_http


@pytest.fixture
async def http():
    async with new_http() as http:
        yield http


@pytest.fixture
def start_console(start_bot, http):
    async def start(**settings):
        return await Operator(await start_bot(**settings), http).sign_in()

    return start
