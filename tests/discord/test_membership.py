"""What each door says that a user is in a group."""

import pytest
from aiohttp import web

from tests.support.discord import ADMINISTRATOR, ANN, BOB, BOT, GUILD, KIM, Person
from tests.support.discord.payloads import MANAGE_THREADS, OWNER, VIEW_CHANNEL

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture
def ask(discord):
    async def ask(chat, user):
        return (await discord.slash("probe member", discord.dm(ANN.id), chat=chat, user=user)).content

    return ask


@pytest.fixture
def ranks(ask):
    async def ranks(channel, *people):
        return [await ask(f"discord:{channel}", f"discord:{person.id}") for person in people]

    return ranks


async def test_qq_is_asked_afresh(qq, ask):
    await qq.say(".r", user=2, group=31, role="admin")
    assert await ask("qq:31", "qq:2") == "admin"
    await qq.set_admin(31, 2, False, notify=False)
    assert await ask("qq:31", "qq:2") == "member"
    assert await ask("qq:31", "qq:3") == "none"
    await qq.kick(31, 2, notify=False)
    assert await ask("qq:31", "qq:2") == "none"


async def test_a_failure_on_qq_is_no_departure(qq, ask):
    async def fail(params):
        return None

    await qq.say(".r", user=2, group=32)
    qq.answers["get_group_member_info"] = fail
    assert await ask("qq:32", "qq:2") == "None"
    qq.can_look_up = False
    assert await ask("qq:32", "qq:2") == "None"
    assert await ask("qq:private:2", "qq:2") == await ask("qq:32", "discord:2") == "None"


async def test_qq_reports_each_change(qq):
    for is_admin in (True, False, True):
        await qq.set_admin(33, 2, is_admin)
    await qq.kick(33, 2)
    await qq.join(33, 2)
    told = [(await qq.hear(user=2)).removeprefix("qq:33 ") for _ in range(5)]
    assert told == ["admin", "member", "admin", "none", "member"]


async def test_discord_is_asked_afresh(discord, channel, ranks):
    assert await ranks(channel, ANN, KIM, OWNER) == ["member", "admin", "admin"]
    discord.set_rights(eve := Person("110", "Eve"), ADMINISTRATOR)
    assert await ranks(channel, eve) == ["admin"]
    discord.kick(eve)
    assert await ranks(channel, eve) == ["none"]


async def test_a_member_on_discord_sees_the_channel(discord, channel, ranks):
    root = discord.set_rights(Person("111", "Root"), ADMINISTRATOR)
    await discord.overwrite(channel, GUILD, deny=VIEW_CHANNEL)
    assert await ranks(channel, ANN, OWNER) == ["None", "admin"]
    await discord.overwrite(channel, BOT.id, allow=VIEW_CHANNEL)
    assert await ranks(channel, ANN, KIM, OWNER, root) == ["none", "none", "admin", "admin"]
    await discord.overwrite(channel, ANN.id, allow=VIEW_CHANNEL)
    await discord.overwrite(channel, str(KIM.rights), allow=VIEW_CHANNEL)
    assert await ranks(discord.channel(channel), ANN, BOB, KIM) == ["member", "none", "admin"]
    await discord.hide(channel, KIM)
    assert await ranks(channel, KIM) == ["none"]


async def test_a_private_thread_has_members_of_its_own(discord, channel, ranks):
    thread = discord.channel(channel, type=12)
    discord.thread_members |= {(thread, ANN.id), (thread, BOT.id)}
    moderator = discord.set_rights(Person("112", "Mod"), MANAGE_THREADS)
    assert await ranks(thread, ANN, BOB, moderator) == ["member", "none", "member"]


async def test_a_failure_on_discord_is_no_departure(discord, channel, ranks):
    unknown_guild = web.json_response({"message": "Unknown Guild", "code": 10004}, status=404)
    discord.api.faults.append((f"/members/{BOB.id}", unknown_guild))
    assert await ranks(channel, BOB) == await ranks("404", BOB) == ["None"]
    discord.can_look_up = False
    assert await ranks(channel, BOB) == ["None"]
