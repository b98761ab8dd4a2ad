"""The QQ door's manners, and the traps of OneBot clients and of the stock adapter."""

import asyncio

import aiohttp
import psutil
import pytest

from tests.support.model import says
from tests.support.onebot import SELF_ID, at, event, notice, quote

GROUP, OTHER_BOT = 30001, 555


@pytest.fixture
async def qq(start_bot, connect):
    return await connect(await start_bot())


async def fail(params):
    return None


async def test_who_a_message_is_for(start_bot, connect, model):
    qq = await connect(await start_bot(**model.settings))
    authors = {1: 2, 2: SELF_ID}

    async def get_msg(params):
        author = authors.get(params["message_id"])
        return author and {"sender": {"user_id": author}}

    qq.answers["get_msg"] = get_msg
    for parts in [
        (at(SELF_ID), " .r 7"),
        (quote(1), ".r 7"),
        (quote(1), at(2), " .r 7"),
        (quote(1), at(2), " ", at(SELF_ID), " .r 7"),
        (quote(2), at(SELF_ID), " .r 7"),
        (quote(99), at(2), " .r 7"),
        (".r 7 ", at(SELF_ID)),
    ]:
        assert "掷出了 7" in await qq.say(*parts, group=GROUP), parts
    for parts in [
        ("今天跑团吗",),
        (at(OTHER_BOT), " .r 7"),
        (quote(1), at(OTHER_BOT), " .r 7"),
        (quote(2), at(SELF_ID), " ", at(OTHER_BOT), " .r 7"),
        (quote(2), at(SELF_ID), " 哈哈"),
        ("你好 ", at(SELF_ID)),
        (at(SELF_ID), " .xyz"),
        ({"type": "image", "data": {"file": "a.png"}},),
    ]:
        assert await qq.is_silent_after(event(*parts, group=GROUP)), parts
    assert await qq.is_silent_after(event(".r 7", user=SELF_ID, group=GROUP))
    assert not model.requests

    model.script = [says("你好。")]
    assert await qq.say(at(SELF_ID), " ", at(2), " 是谁", group=GROUP) == "你好。"
    assert '"says": "@2 是谁"' in model.requests[0]["messages"][-1]["content"]


async def test_order_and_repeats(qq):
    async def slowly(params):
        await asyncio.sleep(0.3)
        return {"sender": {"user_id": 2}}

    qq.answers["get_msg"] = slowly
    await qq.post(event(quote(1), at(2), " /kv set n 1", group=GROUP))
    await qq.post(event(quote(1), "/kv add n 10", group=GROUP))
    await qq.post(twice := event("/kv add n 100", group=GROUP))
    await qq.post(twice)
    await qq.post(event("/kv get n", group=GROUP))
    replies = [await qq.hear(GROUP) for _ in range(4)]
    assert [reply.partition("：")[2] for reply in replies] == [
        "n = 1",
        "n 1 → 11",
        "n 11 → 111",
        "n = 111（刚刚写入）",
    ]


async def test_a_slow_send_holds_up_no_other_table(qq):
    async def stall_one_group(params):
        await asyncio.sleep(60 * (params["group_id"] == GROUP))
        return {}

    qq.answers["send_group_msg"] = stall_one_group
    await qq.post(event(".r", group=GROUP))
    assert "掷出了 7" in await qq.say(".r 7", group=GROUP + 1)


async def test_a_hidden_roll_is_never_made_public(qq):
    assert await qq.say(".rh 1d1+776", user=2, group=GROUP) == "user2 进行了一次暗骰。"
    assert "777" in await qq.hear(user=2)
    assert [set(params) for action, params in qq.calls if action == "send_private_msg"] == [
        {"user_id", "message"}
    ]

    qq.answers["send_private_msg"] = fail
    await qq.say(".rh 1d1+776", user=2, group=GROUP)
    assert "没能送达" in await qq.hear(GROUP)
    assert not any("77" in str(params) for _, params in qq.calls if "group_id" in params)
    assert sum(action == "send_private_msg" for action, _ in qq.calls) == 2


async def test_a_private_message_says_which_group_it_is_from(qq):
    qq.group_names[GROUP] = "周五[CQ:at,qq=all]团"
    for group, source in ((GROUP, "来自群「周五[CQ:at,qq=all]团」（30001）"), (30002, "来自群 30002")):
        await qq.say(".rh 1d1", user=2, group=group)
        assert (await qq.hear(user=2)).splitlines()[1:] == ["1d1 = 1", source]
    assert "来自" not in await qq.say(".rh 1d1", user=2)


async def test_an_exclamation_mark_starts_a_command_and_nothing_else(qq):
    for talk in ("!!!", "！真的吗", "!really", "! r 1d6", "！历史上没有这回事"):
        await qq.post(event(talk, user=2, group=GROUP))
    assert "1d1 = 1" in await qq.say("!r 1d1", user=2, group=GROUP)
    assert "侦查" in await qq.say("！ra 侦查", user=2, group=GROUP)
    assert sum(action == "send_group_msg" for action, _ in qq.calls) == 2


async def test_private_chats_are_tables_of_their_own(qq):
    await qq.say("/kv set hp 15", user=2, group=GROUP)
    assert "hp = 3" in await qq.say("/kv set hp 3", user=2, sub_type="group", group_id=GROUP)
    assert "hp = 15" in await qq.say("/kv get hp", user=2, group=GROUP)
    assert "English" in await qq.say("/set lang en", user=2)
    assert "secretly rolled 7" in await qq.say(".rh 7", user=2)
    assert "rolled 8" in await qq.say(".r 8", user=2)


async def test_roles_names_and_mentions(qq):
    await qq.say(".r", user=2, group=GROUP, sender={"card": "侦探", "nickname": "二"})
    assert "只有主持人" in await qq.say(".st hp3 ", at(2), group=GROUP)
    assert "只有主持人" in await qq.say(".st hp3 ", at(2), group=GROUP, sender={})
    assert await qq.say(".st hp3", at(2), " ", group=GROUP, role="admin") == "侦探：hp = 3"
    assert await qq.say("/kv ", at(2), " add hp 1", group=GROUP, role="owner") == "侦探：hp 3 → 4"
    assert "还没在本桌玩过" in await qq.say(".st hp3 ", at(2), group=GROUP + 1, role="owner")


async def test_a_mention_of_everyone_means_the_party(qq):
    group = GROUP + 7
    for user in (2, 3):
        await qq.say(".st 意志60 侦查50", user=user, group=group)
    for line in (".sc 1/1 ", ".ra 侦查", ".ti "):
        said = await qq.say(line, at("all"), group=group, role="owner")
        assert "user2" in said
        assert "user3" in said
    assert "一次只能指定一位" in await qq.say(".st hp-1 ", at("all"), group=group, role="owner")
    assert all(segment["type"] == "text" for _, params in qq.calls for segment in params.get("message", ()))


async def test_anonymous_senders_roll_but_own_nothing(qq):
    masked = {
        "sub_type": "anonymous",
        "anonymous": {"id": 1, "name": "大力鬼王", "flag": "f"},
        "group": GROUP,
    }
    assert "大力鬼王 掷出了 7" in await qq.say(".r 7", **masked)
    for line in ("/kv set hp 1", "/kv group set hp 1", ".rh", ".st", "/undo", "/gm hi"):
        assert "匿名" in await qq.say(line, **masked)


async def test_text_stays_text_however_it_arrives(qq):
    code = "[CQ:at,qq=all]"
    reply = await qq.say(f"/kv set {code} &#91;{code}", group=GROUP, sender={"card": code}, role="member")
    assert code in reply
    assert await qq.say(f"/kv set x {code}", group=GROUP, sender={"card": code}) == f"{code}：x = {code}"
    as_string = "[CQ:at,qq=10000] /kv set y &#91;CQ:at,qq=all&#93;"
    assert await qq.say(group=GROUP, message=as_string) == f"user1：y = {code}"
    assert all(segment["type"] == "text" for _, params in qq.calls for segment in params["message"])

    assert "损坏的字符" in await qq.say("/kv set z \ud83d", group=GROUP)
    assert "z = 1" in await qq.say("/kv set z 1", group=GROUP, sender={"card": "半个\ud83d"})


async def test_a_reply_from_before_a_restart_can_be_recalled_from_a_log(start_bot, connect):
    async def numbered(params):
        return {"message_id": 55}

    qq = await connect(bot := await start_bot())
    await qq.say(".log new", group=GROUP)
    qq.answers["send_group_msg"] = numbered
    await qq.say(".r 4241+1", group=GROUP)
    qq.answers.clear()
    for _ in range(2):  # The second is written after the first's message has been noted.
        await qq.say("/kv add n 1", group=GROUP)
    await bot.stop()

    qq = await connect(await start_bot())
    assert "4242" in await qq.say(".log read", group=GROUP)
    await qq.post(notice("group_recall", group_id=GROUP, user_id=SELF_ID, operator_id=1, message_id=55))
    assert "4242" not in await qq.say(".log read", group=GROUP)


async def post_event(port):
    async with aiohttp.ClientSession(headers={"X-Self-ID": str(SELF_ID)}) as session:
        routes = (f"http://127.0.0.1:{port}/onebot/v11/{route}" for route in ("", "http", "http/"))
        return {(await session.post(url, json=event(".r", group=GROUP))).status for url in routes}


async def test_with_a_token_no_route_accepts_a_stranger(start_bot, connect, tmp_path):
    (tmp_path / ".env").write_text(
        "ONEBOT_V11_ACCESS_TOKEN=123456\nSUPERUSERS=1,2\nCOMMAND_START=/\n", "utf-16"
    )
    bot = await start_bot(SUPERUSERS="123", COMMAND_START="/", ONEBOT_V11_ACCESS_TOKEN="")
    assert await post_event(bot.port) == {401}
    for token in (None, "wrong"):
        with pytest.raises(aiohttp.WSServerHandshakeError):
            await connect(bot, token)
    assert "掷出了 7" in await (await connect(bot, "123456")).say(".r 7", group=GROUP)


async def test_without_a_token_only_this_machine_is_heard(start_bot, connect):
    bot = await start_bot(HOST="0.0.0.0")
    if not psutil.WINDOWS:  # Wine lists no sockets for another process.
        sockets = psutil.Process(bot.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert "ONEBOT_ACCESS_TOKEN" in bot.log
    assert await post_event(bot.port) == {401}
    assert f"ws://127.0.0.1:{bot.port}/" in bot.log
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await connect(bot, **{"X-Forwarded-For": "192.0.2.1"})
    await (await connect(bot)).say("/kv set password hunter2", group=GROUP)
    assert "hunter2" not in bot.log


async def test_two_accounts_in_one_group_apply_a_command_once(start_bot, connect):
    bot = await start_bot()
    first, second = await connect(bot), await connect(bot, **{"X-Self-ID": "10001"})
    assert "0 → 1" in await first.say("/kv add n 1", group=GROUP)
    await second.post(event("/kv add n 1", group=GROUP, self_id=10001))
    assert "n = 1" in await second.say("/kv get n", group=GROUP, self_id=10001)
    assert "1 → 2" in await first.say("/kv add n 1", group=GROUP)
