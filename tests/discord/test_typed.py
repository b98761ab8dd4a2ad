"""Typed commands, with no privileged intent."""

import pytest

from tests.support.discord import ANN, BOB, BOT, GUILD, KIM, Person, until
from tests.support.discord.payloads import BOT_ROLE, OWNER
from tests.support.model import says

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_only_servers_their_messages_and_dms_are_asked_for(discord):
    assert discord.gateway.intents == 1 << 0 | 1 << 9 | 1 << 12


async def test_mentions_and_dms_work(discord, channel):
    await discord.type(".r 1111", channel)
    assert "2222" in (await discord.say(f"{BOT} .r 2222", channel)).content
    assert "3333" in (await discord.say(f"。r 3333 {BOT}", channel)).content
    assert "Roll again" in (await discord.say("/r 4444", discord.dm(ANN.id))).buttons


async def test_a_mention_talks_to_the_game_master_who_is_seen_typing(world, discord, channel):
    async def once_typing():
        await until(lambda: discord.api.requests[-1].target.endswith(f"{channel}/typing"))
        return says("Welcome, @everyone.")

    world.model.script = [once_typing]
    reply = await discord.say(f"{BOT} hello, I am with {BOB}", channel)
    assert reply.content.startswith("Welcome") and not reply.pings
    assert "hello, I am with @Bob" in world.model.requests[-1]["messages"][-1]["content"]


async def test_bots_notices_repeats_and_other_bots_commands_are_ignored(discord, channel):
    await discord.type(f"{BOT} .r 1", channel, BOT)
    await discord.type(f"{BOT} .r 2", channel, type=18)
    await discord.type(f"{BOB} .r 3 {BOT}", channel)
    await discord.type("!r 6", channel)
    for _ in range(2):
        await discord.type(f"{BOT} .r 4444", channel, id=channel, type=99)
    assert "4444" in (await discord.hear(channel)).content
    assert "5555" in (await discord.say(f"{BOT} .r 5555", channel)).content


async def test_a_mention_of_the_bots_role_gets_a_hint(discord, channel):
    await discord.type("<@&5> .r 1", channel)
    assert "marked APP" in (await discord.say(f"<@&{BOT_ROLE}> .r 1", channel)).content
    await discord.slash("bot off", channel, KIM)
    await discord.type(f"<@&{BOT_ROLE}> .r 1", channel)
    assert "is on" in (await discord.say(f"{BOT} .bot on", channel, KIM)).content


async def test_typed_text_pings_nobody(discord, channel):
    for line in (".kv @discord:4242 list", ".st @discord:4242", f".kv {Person('4242', '')} list"):
        reply = await discord.say(f"{BOT} {line}", channel)
        assert "4242" in reply.content and "<@" not in reply.content and not reply.pings


async def test_a_hidden_roll_that_no_dm_can_take_stays_hidden(discord, channel):
    discord.api.closed_dms.add(discord.dm(ANN.id))
    await discord.say(f"{BOT} .rh 4242", channel)
    assert "couldn't be delivered" in (await discord.hear(channel)).content
    assert "4242" not in discord.shown_in(channel)


async def test_a_thread_is_looked_up_once_and_its_messages_keep_their_order(discord, channel):
    thread = discord.channel(parent=channel)
    quote = {"type": 19, "message_reference": {"message_id": "1"}}
    await discord.type(f"{BOT} /kv set gold 4000", thread, **quote)
    await discord.type(f"{BOT} /kv add gold 242", thread)
    await discord.hear(thread)
    assert "4242" in (await discord.hear(thread)).content
    assert "4242" in (await discord.slash("kv get", channel, key="gold")).content
    assert sum(call.target.endswith(thread) for call in discord.api.requests) == 1


async def test_a_locked_thread_is_logged_and_holds_nothing_up(world, discord, channel):
    await discord.type(f"{BOT} .r 1", discord.channel(parent=channel, thread_metadata={"locked": True}))
    await until(lambda: "160005" in world.bot.log)
    assert "4242" in (await discord.say(f"{BOT} .r 4242", channel)).content


async def test_admins_are_known_by_their_roles_as_these_change(discord, channel):
    async def is_admin(person):
        await discord.type(f"{BOT} /kv set gold 1", channel, BOB)
        await discord.hear(channel)
        await discord.say(f"{BOT} /kv add gold 4241 {BOB}", channel, person)
        return "4242" in (await discord.slash("kv get", channel, BOB, key="gold")).content

    assert [await is_admin(person) for person in (ANN, KIM, OWNER)] == [False, True, True]
    newcomer = Person("105", "Nel", rights=55)
    await discord.gateway.dispatch(
        "GUILD_ROLE_CREATE", {"guild_id": GUILD, "role": {"id": "55", "permissions": "8"}}
    )
    assert await is_admin(newcomer)
    await discord.gateway.dispatch("GUILD_ROLE_DELETE", {"guild_id": GUILD, "role_id": "55"})
    assert not await is_admin(newcomer)
