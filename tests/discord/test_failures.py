"""When Discord fails or refuses, the result is shown once and nothing is left behind."""

import pytest
from aiohttp import web

from tests.support.discord import ANN, BOB, BOT, payloads, until

shared = pytest.mark.asyncio(loop_scope="session")

SLOW = 1.8


def bad_gateway():
    return web.Response(status=502, text="<html>Bad gateway</html>")


async def hoard(discord, channel):
    """Makes `.pc export` longer than four messages."""
    for number in range(3):
        await discord.slash("kv set", channel, key=f"tale{number}", value="长" * 4000)


@shared
@pytest.mark.parametrize("faults", ["faults", "late_faults"])
async def test_a_message_is_tried_again_and_shown_once(discord, channel, faults):
    getattr(discord.api, faults).append((f"{channel}/messages", bad_gateway()))
    await discord.type(f"{BOT} .r 4242", channel)
    await discord.type(f"{BOT} .r 777", channel)
    assert "4242" in (await discord.hear(channel)).content
    assert "777" in (await discord.hear(channel)).content


@shared
@pytest.mark.parametrize("faults", ["faults", "late_faults"])
async def test_a_first_answer_is_tried_again_and_shown_once(discord, channel, faults):
    getattr(discord.api, faults).append(("/callback", bad_gateway()))
    exchange = await discord.send(discord.command("probe tell", channel, how="both"))
    assert [each.content for each in await discord.replies(exchange, 2)] == ["psst", "Something was told."]
    assert not discord.api.posts


@shared
async def test_a_deferral_is_filled_after_one_failure(discord, channel):
    discord.api.faults.append(("/@original", bad_gateway()))
    assert (await discord.slash("probe tell", channel, how="secretly", seconds=SLOW)).content == "psst"


@shared
async def test_a_deferral_that_cant_be_filled_is_removed(discord, channel):
    discord.api.faults.append(("/@original", web.json_response({"code": 50035}, status=400)))
    exchange = await discord.send(discord.command("probe tell", channel, seconds=SLOW))
    assert (await discord.hear(channel)).content == "psst" and not exchange.messages


@shared
async def test_a_file_never_goes_in_the_first_answer(discord, channel):
    exchange = await discord.send(discord.command("probe tell", channel, how="file"))
    assert (await discord.replies(exchange, 2))[0].files and exchange.first_answer == {"type": 5, "data": {}}


@shared
async def test_an_interaction_whose_file_is_refused_keeps_its_text(discord, channel):
    await discord.hide(channel, BOT)
    discord.api.faults.append(("/@original", web.json_response({"code": 40005}, status=413)))
    exchange = await discord.send(discord.command("probe tell", channel, how="file"))
    text, apology, second = await discord.replies(exchange, 3)
    assert text.content == "Here." and "notes.txt couldn't" in apology.content and second.files


@shared
async def test_a_long_reply_whose_file_is_refused_is_whole_and_holds_nobody_up(discord, channel):
    await hoard(discord, channel)
    await discord.overwrite(channel, BOT.id, deny=payloads.ATTACH_FILES)
    for _ in range(4):
        await discord.type(f"{BOT} .pc export", channel)
    await discord.type(f"{BOT} .r 424242", channel, BOB)
    await until(lambda: sum(post.content.count("长") for post in discord.api.posts) == 4 * 12_000)
    assert any("424242" in post.content for post in discord.api.posts[:13])


@shared
async def test_one_members_backlog_holds_up_nobody_else(discord, channel):
    await discord.slash("kv set", channel, key="tale", value="长" * 3000)
    limited = web.json_response({"retry_after": 1, "global": False}, status=429)
    discord.api.faults.append((f"{channel}/messages", limited))
    for _ in range(8):
        await discord.type(f"{BOT} /kv get tale", channel)
    await discord.type(f"{BOT} .r 424242", channel, BOB)
    await until(lambda: sum(post.content.count("长") for post in discord.api.posts) == 8 * 3000)
    assert any("424242" in post.content for post in discord.api.posts[:13])


async def test_nothing_is_sent_while_the_address_is_banned(own_discord, start_bot):
    discord, dm = own_discord, own_discord.dm(ANN.id)
    bot = await start_bot(**discord.settings)
    await discord.ready()
    ban = web.Response(status=429, text="error code: 1015", headers={"Retry-After": "3600"})
    discord.api.faults.append(("/messages", ban))
    await discord.type(".r 1", dm)
    await until(lambda: "HTTP 429" in bot.log)
    requests = len(discord.api.requests)
    await discord.send(discord.command("roll", discord.channel()))
    await until(lambda: bot.log.count("HTTP 429") == 3)
    assert len(discord.api.requests) == requests


@shared
async def test_a_follow_up_is_tried_again_and_not_posted_instead(discord, channel):
    event = discord.command("probe tell", channel, how="both")
    discord.api.faults.append((f"webhooks/{event['application_id']}/{event['token']}", bad_gateway()))
    exchange = await discord.send(event)
    assert [each.content for each in await discord.replies(exchange, 2)] == ["psst", "Something was told."]
    assert not discord.api.posts and not discord.api.faults
