"""What Discord and each QQ client show while the bot works. Cases run at once, to share their waits."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest

from tests.support.discord import ANN, BOT, until
from tests.support.model import says
from tests.support.onebot import OneBotClient, event
from tests.support.onebot_rules import GO_CQHTTP, LAGRANGE, LLBOT, NAPCAT, SIGN_ACTIONS
from tests.web.support import Program, new_http

pytestmark = pytest.mark.asyncio(loop_scope="session")

SLOW = 1.8  # Past both the sign's second and the deferral.


@pytest.fixture(autouse=True)
def slow_model(world):
    async def slowly():
        await asyncio.sleep(1.3)
        return says("Hello.")

    world.model.script = [slowly] * 40


def typings(discord, channel):
    return sum(request.target.endswith(f"/{channel}/typing") for request in discord.api.requests)


async def test_discord_shows_typing_once_for_a_channels_slow_work_and_never_for_quick_work(world, discord):
    async def sequel(channel):
        command = discord.command("probe tell", channel, seconds=SLOW, ahead="Soon.")
        return await discord.replies(await discord.send(command), 2)

    async def crowd(channel):
        later = discord.command("probe tell", channel, seconds=SLOW + 1, ahead="Soon.")
        exchange = await discord.send(later)
        await until(lambda: typings(discord, channel))
        await asyncio.gather(discord.slash("probe tell", channel, seconds=1.1), discord.replies(exchange, 2))

    async def quick(channel):
        await discord.say(f"{BOT} .r 1", channel)
        await discord.slash("probe tell", channel, seconds=0.01)

    async def aloud(channel):
        await discord.slash("gm", channel, text="hello")

    async def typed(channel):
        await discord.say(".gm hello", channel)

    async def from_a_page(channel):
        token = re.search(r"[0-9a-z]{40,}", (await discord.slash("web token", channel)).content)[0]
        async with new_http() as http:
            assert (await Program(http, world.bot.port, token).say("/gm hello"))["ok"]

    expected = {sequel: 1, crowd: 1, quick: 0, aloud: 0, typed: 1, from_a_page: 1}
    channels = {case: discord.dm(ANN.id) if case is typed else discord.channel() for case in expected}
    await asyncio.gather(*(case(channel) for case, channel in channels.items()))
    assert {case: typings(discord, channel) for case, channel in channels.items()} == expected


async def test_each_qq_client_shows_what_it_can_and_is_not_asked_again_for_what_it_lacks(world):
    async def play(client):
        """Ask in a group and in private, twice, and give the signs that were asked for."""
        number, asked = client.id * 10, []
        for _ in range(2):
            await client.post(line := event(".gm hello", user=number, group=number, self_id=client.id))
            asked.append(line["message_id"])
            assert await client.say(".gm hello", user=number + 1, self_id=client.id) == "Hello."
            assert await client.hear(number) == "Hello."
        assert "4242" in await client.say(".r 4242", user=number, group=number, self_id=client.id)
        signs = [(action, params) for action, params in client.calls if action in SIGN_ACTIONS]
        faces = [
            (action, asked.index(params["message_id"]), params.get("set", params.get("is_add")))
            for action, params in signs
            if "message_id" in params
        ]
        return faces, len(signs) - len(faces)

    async with AsyncExitStack() as stack:
        clients = []
        for id, profile in enumerate([NAPCAT, LLBOT, LAGRANGE, GO_CQHTTP], 501):
            clients.append(await OneBotClient(profile).connect(world.bot.port, **{"X-Self-ID": str(id)}))
            stack.push_async_callback(clients[-1].close)
        napcat, llbot, lagrange, neither = await asyncio.gather(*map(play, clients))

    def on_and_off(action):
        return [(action, line, is_on) for line in (0, 1) for is_on in (True, False)]

    tried = ("set_msg_emoji_like", 0, True)
    assert napcat == llbot == (on_and_off("set_msg_emoji_like"), 2)
    assert lagrange == ([tried, *on_and_off("set_group_reaction")], 1)
    assert neither == ([tried, ("set_group_reaction", 0, True)], 1)
    assert "Traceback" not in world.bot.log and "set_" not in world.bot.log
