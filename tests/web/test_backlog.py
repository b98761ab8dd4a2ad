"""What is stored of a table's backlog, and what a page gets after a restart or a restore."""

import asyncio
import json
import re

import pytest

from tests.support.onebot import event, notice
from tests.web.support import Group, chromium, heard_until, new_http, sit, type_line

RESTORING = """
import nonebot
from tabard.actions import Happening
from tabard.app import runtime
from tabard.app.terminal import Terminal
from tabard.store import PartitionId

nonebot.init()
nonebot.load_all_plugins([f"tabard_{name}" for name in ("web", "qq", "dice", "kv", "sheet", "coc")], [])
engine, rooms, saved = runtime.engine(), nonebot.require("tabard_web").rooms, {}

async def addresses():
    ids = [PartitionId("users", id) for id in await engine.store.owners("users") if id.startswith("bot:")]
    return await engine.store.transact(lambda view: [each for id in ids for each in view.addresses(id)])

@nonebot.get_app().post("/save")
async def save():
    await rooms.flush()
    found = await addresses()
    saved.update(await engine.store.transact(lambda view: {each: view.get(each) for each in found}))

@nonebot.get_app().post("/restore")
async def restore():
    await rooms.flush()
    found = await addresses()
    await engine.store.transact(lambda view: [view.put(each, saved.get(each)) for each in found])
    await engine.react(Happening("restored", Terminal(engine).origin))

@nonebot.get_app().post("/wait")
async def wait(later=engine.clock() + 32 * 24 * 3600):
    engine.clock = lambda: later

nonebot.run()
"""


def on_disk(bot):
    return "".join(path.read_text("utf-8", "replace") for path in bot.folder.glob("data/[jtu]*/*"))


async def backlog(program, after=""):
    socket, events = await program.follow(after)
    await socket.close()
    return events


@pytest.mark.parametrize("store", ["files", "postgresql"])
async def test_it_outlasts_a_restart_as_private_as_before(store, request, start_bot, connect):
    database = {"TABARD_DATABASE_URL": request.getfixturevalue("url")} if store == "postgresql" else {}
    bot, once = await start_bot(TABARD_LANG="en", **database), {"Idempotency-Key": "line"}
    async with new_http() as http:
        group = Group(bot, await connect(bot), http)
        morgan, ann = await group.program(group.admin), await group.program(group.member)
        socket, _ = await ann.follow()
        await ann.say("said on the page", once)
        await ann.say(f"\b{'a' * 39}zzzzz {ann.token}")
        await morgan.run("secret set", name="culprit", value="the butler")
        await morgan.run("secret get", name="culprit")
        code = re.search(r"/table link (\S+)", await group.whispered(group.admin, "/table link"))[1]
        await group.say(group.member, "/roll 1d1+776")
        await group.qq.post(event("said in the group", **group.sender(group.member)))
        last = re.findall(r'"id":"(\d+)"', await heard_until(socket, "said in the group"))[-1]
        await bot.stop()
        assert not any(text in on_disk(bot) for text in ("said in the group", "/roll 1d1", ann.token))

        members, group.qq = group.qq.members, await connect(await bot.start())
        group.qq.members = members
        await group.say(group.member, "/roll 1d1+887")
        assert (await ann.say("said on the page", once))["repeated"]
        [missed] = [each for each in await backlog(ann, last) if each["kind"] == "reply"]
        assert missed["rolls"][0]["total"] == 888
        anns, morgans = json.dumps(await backlog(ann)), json.dumps(await backlog(morgan))
        assert anns.count("said on the page") == 1 and "777" in anns and "said in the group" not in anns
        assert "butler" in morgans and "butler" not in anns and code not in morgans

        await ann.say("my address is Bell Lane")
        await group.say(group.member, "/forget me")
        await group.say(group.member, "/forget me confirm")
        assert not any(text in on_disk(bot) for text in ("Bell Lane", "said on the page", '"Ann"'))
        await bot.stop()
        group.qq = await connect(await bot.start())
        group.qq.members = members
        await group.say(group.admin, "/roll")
        left = json.dumps(await backlog(morgan))
        assert "butler" in left and "Ann" not in left
    assert "Traceback" not in bot.log


async def test_it_is_bounded_and_a_recall_reaches_it_after_a_restart(start_bot, connect):
    bot = await start_bot(TABARD_LANG="en")
    async with new_http() as http:
        group = Group(bot, await connect(bot), http)
        ann = await group.program(group.member)
        await ann.say("the oldest line")
        await asyncio.gather(*(ann.say(f"line {number}") for number in range(320)))
        await group.say(group.member, "/roll 1d1+776")
        await group.say(group.member, "/roll 1d1+887")
        sent = [id for id, message in group.qq._messages.items() if "777" in str(message)][-1]
        await bot.stop()
        assert on_disk(bot).count("line ") == 298 and "the oldest line" not in on_disk(bot)

        members, group.qq = group.qq.members, await connect(await bot.start())
        group.qq.members = members
        who = {"group_id": group.id, "user_id": group.member, "operator_id": group.admin}
        await group.qq.post(notice("group_recall", message_id=sent, **who))
        await group.say(group.member, "/roll 1d1")
        assert [roll["total"] for each in await backlog(ann) for roll in each["rolls"]] == [888, 1]
        await bot.stop()
        assert "1d1+776" not in on_disk(bot).replace(" ", "")


async def test_an_open_page_follows_a_restore_and_an_unused_backlog_goes(tmp_path, start_bot, connect):
    (script := tmp_path / "restoring.py").write_text(RESTORING)
    bot = await start_bot(script=script, TABARD_LANG="en")
    async with new_http() as http, chromium() as browser:
        group, address = Group(bot, await connect(bot), http), f"http://127.0.0.1:{bot.port}"
        page = await sit(browser, await group.link(group.member))
        for line, step in (("kept", "save"), ("dropped", "restore")):
            await type_line(page, line)
            await page.locator(".talk", has_text=line).wait_for()
            assert (await http.post(f"{address}/{step}")).ok
        await page.locator(".talk", has_text="dropped").wait_for(state="detached")
        await type_line(page, "later")
        await page.locator(".talk", has_text="later").wait_for()
        assert await page.locator(".talk p").all_inner_texts() == ["kept", "later"]
        await page.close()
        await http.post(f"{address}/wait")
        await group.say(group.member, "/roll")
        await bot.stop()
    assert "web_visit" in on_disk(bot) and "kept" not in on_disk(bot)
