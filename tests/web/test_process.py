"""Starting, restarting, and living in somebody else's NoneBot project."""

import asyncio
import re

import pytest

from tests.support.onebot import event
from tests.support.process import BotProcess
from tests.web.support import Group, Program, chromium, new_http, redeem, sit, type_line

HOST_PROJECT = """
import logging
import sys

import nonebot

logging.basicConfig(level=logging.INFO)
sys.argv.append("--chat")  # An option of their own.
nonebot.init(fastapi_openapi_url="/openapi.json", fastapi_docs_url="/docs")
nonebot.load_all_plugins(["tabard_web", "tabard_qq", "tabard_dice", "tabard_kv"], [])
nonebot.get_app().get("/")(lambda: "theirs")
nonebot.run()
"""

WITH_A_CLOCK = """
import nonebot
from tabard.app import runtime

nonebot.init()
nonebot.load_all_plugins(["tabard_web", "tabard_qq", "tabard_dice", "tabard_campaign"], [])
nonebot.require("tabard_web").live.MAX_WAIT_SECONDS = 0.5

@nonebot.get_app().post("/hours")
async def move_on(later: float, start=runtime.engine().clock()):
    runtime.engine().clock = lambda: start + 3600 * later

nonebot.run()
"""


@pytest.fixture
async def http():
    async with new_http() as session:
        yield session


async def printed_link(bot):
    async with asyncio.timeout(30):
        while not (link := re.search(r"Play in a browser: (\S+)", bot.log)):
            await asyncio.sleep(0.05)
    return link[1]


async def test_the_first_command_prints_a_link_and_the_page_outlives_a_restart(tmp_path):
    bot = BotProcess(tmp_path, TABARD_LANG="en")
    service, bot.command = bot.command, [bot.command[0], "-m", "tabard", "serve", "--chat"]
    try:
        async with chromium() as browser:
            await bot.start()
            page = await sit(browser, await printed_link(bot))
            await type_line(page, "/kv add gold 5")
            await page.get_by_text("gold 0 → 5").wait_for()
            await bot.stop()
            await page.get_by_text("Reconnecting…").wait_for()
            bot.command = service
            await bot.start()
            await page.get_by_text("D&D 5e · terminal:main").wait_for()
            await type_line(page, "/kv add gold 1")
            await page.get_by_text("gold 5 → 6").wait_for()
            await page.reload()
            await page.get_by_text("gold 5 → 6").wait_for()
            assert await page.get_by_text("gold 0 → 5").count() == 1
            assert await page.get_by_role("tab", name="Keeper").count() == 1
    finally:
        bot.kill()
    assert bot.log.count("/#") == 1, "A service's log gets no link."
    assert "Traceback" not in bot.log


async def test_a_fresh_terminal_table_answers_in_the_language_of_its_first_visit(tmp_path):
    bot = BotProcess(tmp_path)
    bot.command = [bot.command[0], "-m", "tabard", "serve", "--chat"]
    try:
        async with chromium() as browser:
            await bot.start()
            page = await browser.new_page(locale="zh-CN")
            await page.goto(await printed_link(bot))
            await page.get_by_role("button", name="English").click()
            await page.get_by_text("Take your seat").wait_for()
            await page.get_by_role("button", name="中文").click()
            await page.get_by_role("button", name="入座").click()
            await type_line(page, ".r 1d1")
            await page.get_by_text("掷出了 1").wait_for()

            await page.locator(".welcome").get_by_text("本桌还没有").wait_for()
            assert not await page.get_by_role("link").count()
            await page.evaluate("localStorage.setItem('tabard.console', 'x')")
            await page.reload()
            assert (
                await page.get_by_role("link", name="去控制台配置").get_attribute("href") == "tabard/console"
            )
    finally:
        bot.kill()


async def test_a_key_and_a_demotion_outlive_a_crash(start_bot, connect, http):
    bot = await start_bot(TABARD_LANG="en", TABARD_PUBLIC_URL="https://dice.example/bot")
    group, once = Group(bot, await connect(bot), http), {"Idempotency-Key": "loot"}
    assert (await group.link(group.admin)).startswith("https://dice.example/bot/#")
    morgan = await group.program(group.admin)
    await morgan.run("secret set", name="culprit", value="butler")
    group.admins.clear()
    await group.qq.post(event("hello", **group.sender(group.admin)))
    await group.say(group.member, "/roll")
    first = await morgan.run("kv add", once, key="gold", delta="1d1000")
    bot.kill()
    qq = await connect(await bot.start())
    qq.members = group.qq.members
    await qq.say("/roll", group=group.id)
    assert await morgan.run("kv add", once, key="gold", delta="1d1000") == {**first, "repeated": True}
    assert (await morgan.query("kv get", key="gold"))["data"] == first["data"]
    assert not (await morgan.query("secret list"))["ok"]
    for host in ("dice.example", f"127.0.0.1:{bot.port}"):
        assert (await morgan.run("roll", {"Host": host, "Origin": "https://dice.example"}))["ok"]
    assert (await morgan.run("roll", {"Origin": "https://dice.example:8443"}))["status"] == 403


async def test_another_project_keeps_its_routes(tmp_path, start_bot, connect, http):
    (script := tmp_path / "theirs.py").write_text(HOST_PROJECT)
    bot = await start_bot(script=script)
    address, named = f"http://127.0.0.1:{bot.port}", {"Host": "bot.internal"}
    assert await (await http.get(f"{address}/", headers=named)).json() == "theirs"
    assert "/api/v1" not in await (await http.get(f"{address}/openapi.json")).text()
    assert "content-security-policy" not in (await http.get(f"{address}/docs")).headers

    group = Group(bot, await connect(bot, **named), http)
    page, _, code = (await group.link(group.member)).partition("#")
    assert page == f"{address}/tabard"
    assert f"The page is at {page} " in bot.log and "Play in a browser" not in bot.log
    assert "default-src 'none'" in (await http.get(page)).headers["content-security-policy"]
    token = (await Program(http, bot.port).request("POST", "session", json={"code": code}))["token"]
    assert (await Program(http, bot.port, token).run("roll", expression="1d1"))["data"]["total"] == 1


async def test_links_ranks_tokens_and_silent_sockets_expire(tmp_path, start_bot, connect, http):
    (script := tmp_path / "clock.py").write_text(WITH_A_CLOCK)
    bot = await start_bot(script=script)
    group = Group(bot, await connect(bot), http)
    morgan, link = await group.program(group.admin), await group.link(group.admin)
    invitation = (await morgan.run("web invite"))["data"]["link"]

    async def statuses_after(hours):
        await http.post(f"http://127.0.0.1:{bot.port}/hours", params={"later": hours})
        links = [
            await morgan.request("POST", "link", json={"code": each.partition("#")[2]})
            for each in (link, invitation)
        ]
        return [answer["status"] for answer in (*links, await morgan.query("secret list"))]

    assert await statuses_after(0.4) == [200, 200, 200]
    assert await statuses_after(0.6) == [410, 200, 200]
    move = await (await group.program(group.member)).request("POST", "session/move")
    assert await statuses_after(1) == [410, 200, 200]
    moved = await redeem(group, move["link"])
    assert await statuses_after(25) == [410, 410, 200]
    await group.qq.set_admin(group.id, group.admin, False, notify=False)
    assert await statuses_after(25.1) == [410, 410, 422]
    for hours, status in ((30 * 24 + 0.5, 200), (30 * 24 + 0.7, 401)):  # It has the old token's expiry.
        await statuses_after(hours)
        assert (await moved.request("GET", "session"))["status"] == status
    assert await statuses_after(31 * 24) == [410, 410, 401]
    silent = await http.ws_connect(f"{morgan.address}/live")
    assert (await silent.receive(30))[1:] == (4408, "too_slow")
