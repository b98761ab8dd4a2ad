"""The page behind a reverse proxy, and when its links and seats run out."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web

from tests.support.process import free_port
from tests.web.support import PHONE, Group, chromium, new_http, redeem, sit, type_line

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

WITH_A_CLOCK = """
import nonebot
from tabard.app import runtime

nonebot.init()
nonebot.load_all_plugins([f"tabard_{name}" for name in ("web", "qq", "dice", "kv", "sheet", "coc")], [])

@nonebot.get_app().post("/hours")
async def move_on(later: float, start=runtime.engine().clock()):
    runtime.engine().clock = lambda: start + 3600 * later

nonebot.run()
"""

_OF_ONE_HOP = ("connection", "upgrade", "content-length", "transfer-encoding", "sec-websocket-")


class Proxy:
    """Serves the bot under `/dice`, with its own error page while it `is_down`."""

    def __init__(self, http, bot, keeps_host):
        self.http, self.bot, self.keeps_host, self.is_down = http, bot, keeps_host, False

    @asynccontextmanager
    async def at(self, port):
        app = web.Application()
        app.router.add_route("*", "/dice/{path:.*}", self._forward)
        await (runner := web.AppRunner(app, shutdown_timeout=0.1)).setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        yield self
        await runner.cleanup()

    async def _forward(self, request):
        if self.is_down and "/api/" in request.path:
            return web.Response(status=502, text="<h1>Bad Gateway</h1>", content_type="text/html")
        url = f"http://127.0.0.1:{self.bot.port}{request.raw_path.removeprefix('/dice')}"
        headers = _passed_on(request.headers) | {"x-forwarded-for": "127.0.0.1"}
        if not self.keeps_host:
            del headers["host"]
        if request.headers.get("upgrade") == "websocket":
            return await self._relay(request, url, headers)
        body = await request.read()
        async with self.http.request(
            request.method, url, headers=headers, data=body, auto_decompress=False
        ) as got:
            return web.Response(status=got.status, headers=_passed_on(got.headers), body=await got.read())

    async def _relay(self, request, url, headers):
        async def copy(source, sink):
            async for message in source:
                await sink.send_str(message.data)
            await sink.close(code=source.close_code or aiohttp.WSCloseCode.GOING_AWAY)

        async with self.http.ws_connect(url, headers=headers) as inner:
            await (outer := web.WebSocketResponse()).prepare(request)
            await asyncio.gather(copy(inner, outer), copy(outer, inner), return_exceptions=True)
        return outer


def _passed_on(headers):
    return {name.lower(): text for name, text in headers.items() if not name.lower().startswith(_OF_ONE_HOP)}


async def test_behind_a_proxy_at_a_path_links_lead_there_and_play_is_live(start_bot, connect):
    port, faults = free_port(), []
    public = f"http://localhost:{port}/dice"
    bot = await start_bot(TABARD_LANG="en", TABARD_PUBLIC_URL=f"{public}/")
    async with new_http() as http, Proxy(http, bot, keeps_host=True).at(port) as proxy, chromium() as browser:
        group = Group(bot, await connect(bot), http)
        link = await group.link(group.admin)
        morgan = await sit(browser, link, faults=faults, **PHONE)
        await morgan.get_by_role("button", name="Invite", exact=True).tap()
        invitation = await morgan.locator("dialog input").input_value()
        assert link.startswith(f"{public}/#") and invitation.startswith(f"{public}/#")
        await morgan.keyboard.press("Escape")

        # A link that is opened while the bot is away is not said to be spent, and still works afterwards.
        proxy.is_down, kit = True, await (await browser.new_context(**PHONE)).new_page()
        await kit.goto(invitation)
        await expect(kit.locator("h1")).to_have_text("Tabard isn't answering")
        proxy.is_down = proxy.keeps_host = False
        await kit.get_by_role("button", name="Try again").tap()
        await kit.locator("input[name=name]").fill("Kit")
        await kit.get_by_role("button", name="Take your seat").tap()
        await type_line(kit, "/roll 1d1+6")
        for page in (morgan, kit):
            await expect(page.locator("article").last).to_contain_text("Kit rolled 7")
        assert kit.url == f"{public}/"
        await group.say(group.admin, "/web revoke @Kit")
        await expect(kit.locator("h1")).to_have_text("You are signed out")
        described = await (await http.get(f"http://127.0.0.1:{port}/dice/api/v1/openapi.json")).json()
        assert described["servers"] == [{"url": public}]
    assert not faults and "Traceback" not in bot.log


async def test_a_page_says_what_to_do_once_its_link_or_its_seat_has_run_out(tmp_path, start_bot, connect):
    (script := tmp_path / "clock.py").write_text(WITH_A_CLOCK)
    bot, faults = await start_bot(script=script, TABARD_LANG="en"), []
    async with new_http() as http, chromium() as browser:
        group = Group(bot, await connect(bot), http)

        async def move_to(hours):
            await http.post(f"http://127.0.0.1:{bot.port}/hours", params={"later": hours})

        async def invitation(**whom):
            return (await (await group.program(group.admin)).run("web invite", **whom))["data"]["link"]

        await move_to(0)
        ann = await sit(browser, await group.link(group.member), faults=faults, **PHONE)
        kit = await sit(browser, await invitation(), "Kit", faults, **PHONE)
        await type_line(kit, "/kv set rope 41")
        await expect(kit.locator("article").last).to_contain_text("41")
        late, unused = await (await browser.new_context(**PHONE)).new_page(), await invitation()
        await late.goto(await group.link(group.admin))
        await expect(late.locator("h1")).to_have_text("Welcome, Morgan")

        await move_to(0.51)
        await late.get_by_role("button", name="Take your seat").tap()
        await expect(late.locator("h1")).to_have_text("This link no longer works")
        await move_to(24.01)
        assert await redeem(group, unused, name="Bo") == "bad_link"
        await move_to(30 * 24 - 0.01)
        await type_line(ann, "/roll 1d1")
        await expect(kit.locator("article").last).to_contain_text("Ann rolled 1")

        await move_to(30 * 24 + 0.01)  # Neither page is touched.
        await expect(ann.locator(".porch")).to_contain_text("send /web")
        await expect(kit.locator(".porch > p")).to_contain_text("press Invite and choose Kit")
        assert await kit.evaluate("localStorage.getItem('tabard.seats')") == "[]"
        back = await redeem(group, await invitation(user_id="Kit"), name="Kit")
        assert (await back.query("kv list"))["data"] == {"rope": 41}
    assert not faults and "Traceback" not in bot.log
