"""What a reply looks like, and who sees it."""

import asyncio

import pytest
from aiohttp import web

from tests.support.discord import ANN, BOB, KIM, Person, until
from tests.support.model import call, calls, says

pytestmark = pytest.mark.asyncio(loop_scope="session")

SLOW = 1.8


async def test_dropped_dice_are_struck_out_and_totals_bold(discord, channel):
    reply = await discord.slash("roll", channel, expression="4d1kh3")
    assert "~~1~~" in reply.content and "**3**" in reply.content and not reply.is_ephemeral


async def test_a_sheet_is_an_embed(discord, channel):
    await discord.slash("kv set", channel, key="my_gold", value="4242")
    assert (r"my\_gold", "4242") in (await discord.slash("sheet show", channel)).fields


async def test_a_large_grid_takes_several_embeds_and_messages(discord, channel):
    exchange = await discord.send(discord.command("probe grid", channel, text="x" * 40, times=200))
    fields = [field for message in await discord.replies(exchange, 2) for field in message.fields]
    assert fields == [(f"key{number}", "x" * 40) for number in range(200)]


async def test_users_text_is_no_markup_and_pings_nobody(discord, channel):
    nick = ANN._replace(name="**A** @everyone")
    reply = await discord.slash("roll", channel, nick, expression="1d1 for ||x|| <@&5> <@7> [a](b)")
    assert "\\*\\*A\\*\\* @\u200beveryone" in reply.content
    assert r"\|\|x\|\| \<@&5>" in reply.content and r"[a]\(b)" in reply.content
    assert not reply.pings


async def test_a_deliberate_mention_pings_that_user_alone(discord, channel):
    reply = await discord.slash("probe turn next", channel, user_id=BOB, text="<@7> @here")
    assert reply.content.startswith(f"{BOB} is up.") and reply.pings == {BOB.id}


async def test_a_hidden_roll_is_ephemeral_and_the_table_only_hears_of_it(discord, channel):
    exchange = await discord.send(discord.command("roll", channel, expression="4242", hidden=True))
    secret, notice = await discord.replies(exchange, 2)
    assert secret.is_ephemeral and "4242" in secret.content
    assert not notice.is_ephemeral and "Ann" in notice.content
    assert (await discord.press(secret, "Roll again")).is_ephemeral
    assert "4242" not in discord.shown_in(channel)


async def test_gmroll_reaches_the_keeper_by_dm(discord, channel):
    await discord.slash("roll", channel, KIM)
    own = await discord.slash("gmroll", channel, expression="4242")
    copy = await discord.hear(discord.dm(KIM.id))
    assert own.is_ephemeral and "4242" in own.content
    assert "4242" in copy.content and f"<#{channel}>" in copy.content and not copy.buttons
    assert "4242" not in discord.shown_in(channel)


async def test_closed_dms_are_reported_and_leak_nothing(discord, channel):
    discord.api.closed_dms.add(discord.dm(BOB.id))
    exchange = await discord.send(discord.command("probe tell", channel, how="secretly", user_id=BOB))
    apology = (await discord.replies(exchange, 2))[-1]
    assert f"{BOB} couldn't be delivered" in apology.content and not apology.pings
    assert "psst" not in repr(exchange.messages) + discord.shown_in(channel)


@pytest.mark.parametrize("how", ["openly", "secretly"])
async def test_long_output_is_split_and_keeps_its_audience(discord, channel, how):
    exchange = await discord.send(discord.command("probe tell", channel, text="word ", times=1000, how=how))
    messages = await discord.replies(exchange, 3)
    assert sum(message.content.count("word") for message in messages) == 1000
    assert {message.is_ephemeral for message in messages} == {how == "secretly"}


async def test_very_long_output_is_attached(discord, channel):
    reply = await discord.slash("probe tell", channel, text="a*b\n", times=9000, how="secretly")
    assert reply.is_ephemeral and reply.files == {"reply.txt": b"a*b\n" * 9000}
    assert reply.content.startswith("a\\*b") and "attached" in reply.content


async def test_files_are_attached_unless_too_large(discord, channel):
    first, second = await discord.replies(
        await discord.send(discord.command("probe tell", channel, how="file")), 2
    )
    assert (first.files, second.files) == ({"notes.txt": b"psst"}, {"图.txt": b"more"})
    reply = await discord.slash("probe tell", channel, how="file", times=3_000_000)
    assert "notes.txt couldn't be attached" in reply.content


async def test_slow_replies_are_deferred_and_keep_their_audiences(discord):
    async def ephemeral_flags(how, count, **values):
        channel = discord.channel()
        exchange = await discord.send(discord.command("probe tell", channel, how=how, seconds=SLOW, **values))
        messages = await discord.replies(exchange, count)
        assert exchange.first_answer == {"type": 5, "data": {"flags": 64}}
        assert ("psst" in discord.shown_in(channel)) == (how == "openly")
        return [message.is_ephemeral for message in messages]

    assert await asyncio.gather(
        ephemeral_flags("openly", 1),
        ephemeral_flags("refusal", 1),
        ephemeral_flags("both", 2),
        ephemeral_flags("secretly", 3, times=1200),
    ) == [[False], [True], [True, False], [True, True, True]]


def slowly(step):
    async def answer():
        await asyncio.sleep(SLOW)
        return step

    return answer


async def test_the_game_master_thinks_in_public_and_quotes_the_player(world, discord, channel):
    world.model.script = [slowly(says("It *creaks*, @everyone."))]
    exchange = await discord.send(discord.command("gm", channel, text="I open\n# the door"))
    assert "777" in (await discord.slash("roll", channel, BOB, expression="777")).content
    [reply] = await discord.replies(exchange, 1)
    assert exchange.first_answer["type"] == 5 and reply is exchange.original and not reply.is_ephemeral
    assert reply.content.startswith("> I open\n> \\# the door\nIt \\*creaks\\*") and not reply.pings


async def test_a_secret_after_a_public_deferral_stays_ephemeral(world, discord, channel):
    world.model.script = [slowly(calls(call("roll_dice", expression="4242", hidden=True))), says("A trap!")]
    messages = await discord.replies(await discord.send(discord.command("gm", channel, text="I look")), 2)
    assert messages[0].is_ephemeral and "A trap!" in messages[0].content
    assert "trap" not in discord.shown_in(channel) and "4242" not in discord.shown_in(channel)


async def test_a_refusal_after_a_public_deferral_is_ephemeral(world, discord, channel):
    world.model.script = [slowly(web.json_response({"error": {"message": "no"}}, status=401))]
    [reply] = await discord.replies(await discord.send(discord.command("gm", channel, text="I look")), 1)
    assert reply.is_ephemeral and "TABARD_LLM_API_KEY" in reply.content


async def test_an_expired_interaction_loses_no_result_and_no_secret(discord, channel):
    exchange = await discord.send(discord.command("probe tell", channel, how="both", seconds=0.2))
    exchange.expires = 0
    assert (await discord.hear(channel)).content == "Something was told."
    assert (await discord.hear(discord.dm(ANN.id))).content == "psst"


async def test_a_secret_never_follows_a_public_deferral_that_could_not_be_filled(world, discord, channel):
    world.model.script = [slowly(calls(call("roll_dice", expression="1", hidden=True))), says("A trap!")]
    exchange = await discord.send(discord.command("gm", channel, text="I look"))
    exchange.token_expires = 0
    assert "A trap!" in (await discord.hear(discord.dm(ANN.id))).content
    assert "Ann" in (await discord.hear(channel)).content and "trap" not in discord.shown_in(channel)


async def test_a_dm_that_cant_be_opened_is_reported(discord, channel):
    discord.api.faults.append(("/@me/channels", web.json_response({"code": 40003}, status=400)))
    event = discord.command("probe tell", channel, how="secretly", user_id=(shy := Person("106", "Shy")))
    assert "not in this chat" in (await discord.reply_to(event)).content
    await discord.slash("roll", channel, by=shy)
    event = discord.command("probe tell", channel, how="secretly", user_id=shy)
    assert "couldn't be delivered" in (await discord.replies(await discord.send(event), 2))[-1].content


@pytest.mark.parametrize("is_global", [False, True])
async def test_a_429_is_retried_after_the_time_it_gives(discord, channel, is_global):
    limited = web.json_response({"retry_after": 0.3, "global": is_global}, status=429)
    discord.api.faults.append(("/callback", limited))
    reply = await discord.slash("probe tell", channel, how="secretly")
    refused, accepted = discord.api.requests[-2:]
    assert reply.is_ephemeral and refused.body == accepted.body and accepted.at - refused.at > 0.29


async def test_endless_429s_are_given_up_on(world, discord, channel):
    path = f"{discord.dm(ANN.id)}/messages"
    discord.api.faults += [(path, web.json_response({"retry_after": 0.01}, status=429)) for _ in range(9)]
    await discord.type(".r 1", discord.dm(ANN.id))
    await until(lambda: "HTTP 429" in world.bot.log)
    assert len(discord.api.faults) == 4


async def test_a_spent_rate_limit_is_waited_out_before_the_next_message(discord):
    dm, spent = discord.dm(BOB.id), {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset-After": "0.3"}
    discord.api.faults.append((f"{dm}/messages", web.json_response({}, headers=spent)))
    await discord.type(".r 1", dm, BOB)
    await discord.say(".r 2", dm, BOB)
    first, second = discord.api.requests[-2:]
    assert second.at - first.at > 0.29
