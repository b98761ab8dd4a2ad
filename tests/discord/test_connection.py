"""Starting, losing and regaining the connection. Each test has a stand-in of its own."""

import asyncio
import re

import pytest
from aiohttp import WSServerHandshakeError, web
from nonebot.drivers import Request
from nonebot.drivers import aiohttp as aiohttp_driver

from tabard_discord.gateway import Gateway
from tests.support.discord import until
from tests.support.process import tabard


async def test_a_dropped_gateway_resumes_and_misses_nothing(start_bot, own_discord):
    discord, gateway, channel = own_discord, own_discord.gateway, own_discord.channel()
    gateway.heartbeat_interval = 400
    await start_bot(**discord.settings)
    await discord.ready()

    await gateway.drop()
    assert "1000" in (await discord.slash("kv add", channel, key="gold", delta="1000")).content
    await gateway.ask_to_leave({"op": 7, "d": None})
    assert "1001" in (await discord.slash("kv add", channel, key="gold", delta="1")).content
    gateway.acknowledges, resumes = False, len(gateway.resumes)
    await until(lambda: len(gateway.resumes) > resumes)
    gateway.acknowledges = True
    assert "1002" in (await discord.slash("kv add", channel, key="gold", delta="1")).content

    assert len(gateway.identifies) == len(discord.api.registrations) == 1 and gateway.heartbeats
    assert gateway.queries[-1] == ("/resume", {"v": "10", "encoding": "json"})


async def test_a_lost_session_is_replaced_without_registering_again(start_bot, own_discord):
    discord = own_discord
    await start_bot(**discord.settings)
    await discord.ready()
    await discord.gateway.ask_to_leave({"op": 9, "d": False})
    await discord.ready()
    assert "4242" in (await discord.slash("roll", discord.channel(), expression="4242")).content
    assert (len(discord.gateway.identifies), len(discord.api.registrations)) == (2, 1)


async def test_an_address_for_resuming_that_stays_dead_is_given_up(own_discord):
    driver, events = aiohttp_driver.Mixin(), []
    gateway = Gateway(
        lambda url: driver.websocket(Request("GET", url)), own_discord.token, lambda *e: events.append(e)
    )
    await gateway.prepare(f"ws://{own_discord.address}/gateway", 0)
    own_discord.address += "/gone"
    listening = asyncio.create_task(gateway.listen())
    await until(lambda: events)
    await own_discord.gateway.drop()
    await listening
    for _ in range(8):
        assert gateway.can_resume
        with pytest.raises(WSServerHandshakeError):
            await gateway.listen()
    assert not gateway.can_resume


async def test_an_outage_at_the_start_is_outlasted_and_the_invite_printed(start_bot, own_discord):
    discord = own_discord
    for path in ("/gateway/bot", "/gateway/bot", "/commands"):
        discord.api.faults.append((path, web.Response(status=502, text="<html>Bad gateway</html>")))
    discord.api.logins_left = {"remaining": 0, "reset_after": 100}
    bot = await start_bot(**discord.settings)
    await discord.ready()
    assert bot.log.count("can't be reached") == bot.log.count("no more logins") == 1
    [permissions] = re.findall(r"client_id=900&scope=bot\+applications.commands&permissions=(\d+)", bot.log)
    assert int(permissions) == 1 << 10 | 1 << 11 | 1 << 14 | 1 << 15 | 1 << 38


@pytest.mark.parametrize(
    ("settings", "close_code", "words"),
    [
        ({"TABARD_DISCORD_TOKEN": "wrong.token"}, None, "refused TABARD_DISCORD_TOKEN"),
        ({}, 4011, "more servers than one connection"),
        ({}, 4004, "refused TABARD_DISCORD_TOKEN"),
        ({"TABARD_DISCORD_MESSAGE_CONTENT": "true"}, None, "refused the message-content intent"),
    ],
)
async def test_a_bad_token_or_intent_is_reported_once(
    start_bot, connect, own_discord, settings, close_code, words
):
    own_discord.gateway.refuses_with = close_code
    bot = await start_bot(**{**own_discord.settings, **settings})
    await until(lambda: words in bot.log)
    requests = len(own_discord.api.requests)
    assert "4242" in await (await connect(bot)).say(".r 4242", group=1)
    await asyncio.sleep(0.6)
    assert bot.log.count(words) == 1 and len(own_discord.api.requests) == requests
    assert "Traceback" not in bot.log and ".token" not in bot.log


async def test_buttons_outlive_a_restart_which_picks_up_the_portals_switch(start_bot, own_discord):
    discord, channel = own_discord, own_discord.channel()
    thread = discord.channel(parent=channel)
    bot = await start_bot(**discord.settings)
    await discord.ready()
    roll = await discord.slash("roll", channel, expression="1d1+4241 " + "long " * 40)
    change = await discord.slash("kv set", channel, key="gold", value="7")
    await bot.stop()
    assert "Traceback" not in bot.log and "Unclosed" not in bot.log

    discord.content_is_on, discord.gateway.last_identify = True, 0
    await start_bot(**discord.settings)
    await discord.ready(registrations=2)
    assert "4242" in (await discord.press(roll, "Roll again")).content
    await discord.type("Just talking. Really.", thread)
    assert "**4249**" in (await discord.say(".r 4242+gold", thread)).content
    assert not (await discord.press(change, "Undo")).is_ephemeral
    assert not any(call.target.endswith(thread) for call in discord.api.requests)


async def test_a_proxy_carries_both_connections(start_bot, own_discord):
    """The stand-in serves as its own proxy, and sees whole addresses in place of paths."""
    discord = own_discord
    await start_bot(**discord.settings, TABARD_DISCORD_PROXY=f"http://{discord.address}")
    await discord.ready()
    assert all(call.target.startswith("http://") for call in discord.api.requests)
    assert discord.gateway.queries[0][0].startswith(f"ws://{discord.address}")


async def test_the_adapter_of_a_door_that_is_not_set_up_is_never_imported(
    start_bot, connect, own_discord, tmp_path
):
    bot = await start_bot(PYTHONVERBOSE="1")
    await (await connect(bot)).say(".r", group=1)
    (tmp_path / "chat").mkdir()
    settings = {**own_discord.settings, "TABARD_MILKY_URL": f"http://{own_discord.address}"}
    chatted = tabard(tmp_path / "chat", "chat", PYTHONVERBOSE="1", **settings).stderr.decode()
    for imports in (bot.log, chatted):
        assert "import 'tabard_dice'" in imports
        for module in (
            "nonebot.adapters.discord",
            "nonebot.adapters.milky",
            "nonebot.adapters.qq",
            "aiohttp",
        ):
            assert f"import '{module}'" not in imports
