"""Keywords, pokes, welcomes and pictures through the real process, on QQ, on Discord and for a page."""

import itertools
import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import aiohttp
import pytest
import pytest_asyncio

from tests.support.console import Operator
from tests.support.discord import Discord, payloads
from tests.support.onebot import OneBotClient, at, event
from tests.support.onebot_rules import LAGRANGE, LLBOT, NAPCAT
from tests.support.process import BotProcess, tabard
from tests.support.replies import PNG, item, put, reply_file, result
from tests.web.support import new_http

pytestmark = pytest.mark.asyncio(loop_scope="module")

OPERATOR = 7
IMAGE = f"<image of {len(PNG)} bytes>"
fresh = itertools.count(50_000).__next__


def fill(data):
    put(data / "images/cat.png", PNG)
    put(data / "decks/cats.json", '{"cats": ["[图:cat.png]"]}')
    put(data / "persona.toml", '[zh]\n"poke.reply" = "别戳了，{name}"')
    items = [
        item("早安", "早安，{$t玩家}。"),
        item("cat", "Look [图:data/images/cat.png] here"),
        item("秘密", result("一#{SPLIT}二", delay=0.05), result("悄悄话", to="replyPrivate")),
    ]
    put(data / "replies/reply.yaml", reply_file(*items, interval=600))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        discord, qq = await Discord().start(), OneBotClient()
        for each in (discord, qq):
            stack.push_async_callback(each.close)
        discord.content_is_on = True
        fill((folder := tmp_path_factory.mktemp("replies")) / "data")
        settings = {
            "SUPERUSERS": str(OPERATOR),
            "TABARD_RATE_LIMIT": "20",
            "TABARD_DISCORD_MESSAGE_CONTENT": "true",
        }
        bot = BotProcess(folder, **settings, **discord.settings)
        stack.callback(bot.kill)
        await qq.connect((await bot.start()).port)
        await discord.ready()
        yield SimpleNamespace(qq=qq, discord=discord, bot=bot)
        assert "Traceback" not in bot.log and not discord.rejections


async def is_quiet(qq, group):
    return "424242" in await qq.say(".r 424242", user=fresh(), group=group)


async def test_a_keyword_is_answered_on_qq_without_its_mentions_and_then_cools_down(world):
    qq, group = world.qq, fresh()
    assert await qq.say(at(5), " 早安", user=2, group=group) == "早安，user2。"
    assert await qq.is_silent_after(event("早安", user=3, group=group))


async def test_delayed_split_and_private_messages_come_in_order(world):
    qq, group, user = world.qq, fresh(), fresh()
    assert [await qq.say("秘密", user=user, group=group), await qq.hear(group)] == ["一", "二"]
    assert (await qq.hear(user=user)).startswith("悄悄话\n")


async def test_banned_listed_and_flooding_users_get_no_reply(world):
    qq, group, (banned, listed, flooder) = world.qq, fresh(), (fresh(), fresh(), fresh())
    await qq.say(f".ban add {banned}", user=OPERATOR)
    await qq.say(f".botlist add {listed}", user=2, group=group, role="admin")
    while "太快" not in await qq.say(".r 1", user=flooder):
        pass
    for user in (banned, listed, flooder):
        await qq.poke(user, group)
        assert await qq.is_silent_after(event("早安", user=user, group=group))


async def test_a_picture_reaches_qq_by_its_content_and_a_log_as_a_placeholder(world):
    qq, group = world.qq, fresh()
    await qq.say(".log new", user=2, group=group, role="admin")
    assert await qq.say("cat", user=2, group=group) == f"Look {IMAGE} here"
    assert (await qq.say(".draw cats 2", user=2, group=group)).count(IMAGE) == 2
    await qq.say(".log end", user=2, group=group, role="admin")
    upload = await qq.called("upload_group_file", group_id=group)
    text = (world.bot.folder / upload["file"]).read_text("utf-8")
    assert text.index("cat") < text.index("Look [图片] here")


@pytest.mark.parametrize("profile", [NAPCAT, LLBOT, LAGRANGE], ids=["NapCat", "LLBot", "Lagrange"])
async def test_only_a_poke_at_the_bot_is_answered_and_then_cools_down(world, profile, monkeypatch):
    qq, group, user = world.qq, fresh(), fresh()
    monkeypatch.setattr(qq, "profile", profile)
    await qq.say(".r", user=user, group=group)
    await qq.poke(user, group, target=5)
    assert await is_quiet(qq, group)
    await qq.poke(user, group)
    assert await qq.hear(group) == f"别戳了，user{user}"
    await qq.poke(user, group)
    assert await is_quiet(qq, group)
    await qq.poke(qq.id, target=user)
    await qq.poke(user)
    assert await qq.hear(user=user) == f"别戳了，user{user}"


async def test_reply_off_silences_pokes_too(world):
    qq, group = world.qq, fresh()
    assert "已关闭" in await qq.say(".reply off", user=2, group=group)
    await qq.poke(2, group)
    assert await qq.is_silent_after(event("早安", user=2, group=group))


async def test_a_new_member_is_greeted_on_qq(world):
    qq, group, user = world.qq, fresh(), fresh()
    await qq.say(".r", user=user)
    await qq.say(".welcome set [CQ:at,qq={$t帐号ID_RAW}] 欢迎{$t玩家}", user=2, group=group, role="admin")
    await qq.join(group, user)
    assert await qq.hear(group) == f"<at {{'qq': '{user}'}}> 欢迎user{user}"


async def test_discord_gets_a_picture_as_an_attachment_and_greets_a_member(world):
    discord, channel = world.discord, world.discord.channel()
    message = await discord.say("cat", channel)
    assert (message.content, message.files) == ("Look  here", {"cat.png": PNG})
    await discord.slash("welcome set", channel, by=payloads.KIM, text="@everyone, greet {$t玩家}")
    await discord.join(payloads.BOB, channel)
    assert (await discord.hear(channel)).content == f"@\u200beveryone, greet {payloads.BOB.name}"


async def test_a_page_is_given_an_address_for_a_picture(world):
    qq, user = world.qq, fresh()
    code = re.search(r"#(\S+)", await qq.say(".web", user=user))[1]
    async with aiohttp.ClientSession(f"http://127.0.0.1:{world.bot.port}") as http:
        token = (await (await http.post("/api/v1/session", json={"code": code})).json())["token"]
        headers = {"Authorization": f"Bearer {token}"}
        answer = await http.post("/api/v1/actions/draw", json={"deck": "cats"}, headers=headers)
        [address] = (await answer.json())["parts"][0]["pictures"]
        picture = await http.get(f"/{address}")
        assert (picture.content_type, await picture.read()) == ("image/png", PNG)
        assert (await http.get("/tabard/pictures/cat.png")).status == 404


async def test_the_terminal_saves_a_picture(world):
    done = tabard(world.bot.folder, "chat", stdin=b"cat\n")
    assert b"Look [picture] here" in done.stdout
    assert (world.bot.folder / "downloads/cat.png").read_bytes() == PNG


async def test_the_console_takes_pictures_and_reply_files_that_can_be_used(world):
    async with new_http() as http:
        console = await Operator(world.bot, http).sign_in()

        async def upload(kind, name, content):
            return await console.send("files upload", name, content, kind=kind)

        assert not (await upload("images", "dog.png", b"<svg/>"))["ok"]
        assert not (await upload("replies", "dog.yaml", reply_file(item("dog", "{$m}")).encode()))["ok"]
        answer = await upload("replies", "dog.yaml", reply_file(item("dog", "[img:dog.png]")).encode())
        assert "dog.png" in answer["data"]["faults"][0]
        assert (await upload("images", "dog.png", PNG))["ok"]
    assert "4" in await world.qq.say(".admin replies", user=OPERATOR)
    assert await world.qq.say("dog", group=fresh()) == IMAGE
