"""A table with a QQ group, programs and browsers at it."""

import asyncio
import itertools
import os
import re
import shutil
import tomllib
from contextlib import asynccontextmanager, suppress
from functools import cache

import aiohttp
import pytest

from tests.support.process import ROOT

OPERATOR = 7
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DELAY = 0.4
"""Seconds that each request of a slow page waits."""

_numbers = itertools.count(1000)
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# For each context, Chromium would load its address bar's two pages and a spare process, at thrice the CPU.
_UNUSED_FEATURES = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
# Chromium reads only the last `--disable-features`, so Playwright's own are repeated. Some go online.
_OFF_IN_PLAYWRIGHT = (
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,"
    "SuppressFullscreenFromUnfocusedView,TcpPortRandomizationWin,ThirdPartyStoragePartitioning"
)
_SWITCHES = [*_OFF_THE_NETWORK, f"--disable-features={_UNUSED_FEATURES},{_OFF_IN_PLAYWRIGHT}"]


class Program:
    """Holds a token."""

    def __init__(self, http, port, token=""):
        self.http = http
        self.address = f"http://127.0.0.1:{port}/api/v1"
        self.token = token

    async def request(self, method, path, headers=None, **options):
        """The answer, with its HTTP status added."""
        headers = {"Authorization": f"Bearer {self.token}", **(headers or {})}
        async with self.http.request(
            method, f"{self.address}/{path}", headers=headers, **options
        ) as response:
            return {"status": response.status, **await response.json()}

    async def run(self, action, headers=None, /, **arguments):
        return await self.request("POST", f"actions/{action.replace(' ', '/')}", headers, json=arguments)

    async def query(self, action, /, **arguments):
        return await self.request("GET", f"actions/{action.replace(' ', '/')}", params=arguments)

    async def say(self, text, headers=None):
        return await self.request("POST", "say", headers, json={"text": text})

    async def follow(self, after="", **options):
        """The live socket, and the events that it opens with."""
        socket = await self.http.ws_connect(f"{self.address}/live", **options)
        await socket.send_json({"token": self.token, "after": after})
        return socket, (await socket.receive_json(timeout=30))["events"]


async def redeem(group, link, **more):
    stranger = Program(group.http, group.bot.port)
    answer = await stranger.request("POST", "session", json={"code": link.partition("#")[2], **more})
    return Program(group.http, group.bot.port, answer["token"]) if "token" in answer else answer["error"]


async def close_code(socket):
    async with asyncio.timeout(30):
        async for _ in socket:
            pass
    return socket.close_code


async def heard_until(socket, text):
    """All that a live socket says, up to the frame with this text in it."""
    heard = ""
    while text not in heard:
        heard += await socket.receive_str(timeout=30)
    return heard


class Group:
    """A QQ group that no other test uses, with an admin and a member who are new as well."""

    def __init__(self, bot, qq, http):
        self.bot, self.qq, self.http = bot, qq, http
        self.id, self.admin, self.member = itertools.islice(_numbers, 3)
        self.names = {self.admin: "Morgan", self.member: "Ann"}
        self.admins = {self.admin}

    def sender(self, user):
        role = "admin" if user in self.admins else "member"
        return {"user": user, "group": self.id, "sender": {"nickname": self.names.get(user), "role": role}}

    async def say(self, user, text):
        return await self.qq.say(text, **self.sender(user))

    async def whispered(self, user, text):
        await self.say(user, text)
        return await self.qq.hear(user=user)

    async def link(self, user):
        return re.search(r"http\S+", await self.whispered(user, "/web"))[0]

    async def program(self, user):
        token = re.search(r"[0-9a-z]{40,}", await self.whispered(user, "/web token"))[0]
        return Program(self.http, self.bot.port, token)


def new_http():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


@asynccontextmanager
async def chromium():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        is_required = os.environ.get("CI") == "true" or os.environ.get("REQUIRE_SERVICES") == "1"
        (pytest.fail if is_required else pytest.skip)("The page's tests need Chromium, and none is on PATH.")
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=_SWITCHES)
        yield browser
        await browser.close()


async def sit(browser, link, name=None, faults=None, **options):
    """Open a link in a browser of its own. Script errors and breaches of the policy go to `faults`."""
    page = await (await browser.new_context(**options)).new_page()
    if faults is not None:
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: re.search("Policy|Trusted", line.text) and faults.append(line.text))
    await page.goto(link)
    if name:
        await page.locator("input[name=name]").fill(name)
    await page.locator(".porch .primary").click()
    await page.locator(".section").first.wait_for(state="attached")
    return page


async def type_line(page, text):
    await page.locator(".composer textarea").fill(text)
    await page.keyboard.press("Enter")


async def slow_down(page):
    """Each request to the API waits before it is sent. A test's own route can `fallback` to this one."""
    from playwright.async_api import Error

    async def wait(route):
        await asyncio.sleep(DELAY)
        with suppress(Error):  # The page has been closed or reloaded meanwhile.
            await route.fallback()

    await page.context.route("**/api/v1/**", wait)


async def tap_twice(button):
    """Two taps at one place, 300 ms apart, whatever is there by the second."""
    await button.click(trial=True)  # A trial tap would make the first real one count as a second.
    box, screen = await button.bounding_box(), button.page.touchscreen
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    await screen.tap(*place)
    await asyncio.sleep(0.3)
    await screen.tap(*place)


async def presses_done(page):
    """Wait until every press has been answered and drawn, and all buttons take presses again."""
    await page.locator("[data-press][aria-disabled]").first.wait_for(state="detached")


@cache
def _words():
    files = (ROOT / "plugins/tabard_web/static").glob("*.toml")
    return {key: said for file in files for key, said in tomllib.loads(file.read_text("utf-8")).items()}


class SlowTable:
    """A group whose pages are phones on a slow line. The `slow` fixture gives one of each setting."""

    SETTINGS = (("zh", "coc"), ("en", "dnd"))

    def __init__(self, group, visit, lang, system):
        self.group, self.lang, self.system = group, lang, system
        self._visit = visit

    async def start(self):
        await self.group.say(self.group.admin, f"/set {self.system}")
        await self.group.say(self.group.admin, f"/set lang {self.lang}")
        return self

    def pick(self, english_dnd, chinese_coc):
        return chinese_coc if self.lang == "zh" else english_dnd

    def word(self, key, **values):
        """One of the page's own phrases, in this table's language."""
        return _words()[key][self.lang].format(**values)

    def button(self, within, key, **values):
        return within.get_by_role("button", name=self.word(key, **values), exact=True)

    async def visit(self, link, name=None):
        page = await self._visit(link, name, locale=self.pick("en-US", "zh-CN"), **PHONE)
        await slow_down(page)
        return page

    async def sit(self, user, tab=None):
        """A member's page, at the chat or at a tab such as `sheet`."""
        page = await self.visit(await self.group.link(user))
        if tab:
            await self.open(page, tab)
        return page

    async def open(self, page, tab):
        await page.locator(f"#tab-{tab}").tap()


def at_both_tables(play):
    """Make one test of `play(slow)` at both settings at once, so that their waits overlap."""

    async def test(served, visit):
        async with asyncio.TaskGroup() as tasks:
            for setting in SlowTable.SETTINGS:
                tasks.create_task(play(await SlowTable(Group(*served), visit, *setting).start()))

    return test
