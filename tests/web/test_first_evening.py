"""From an empty folder to a won fight, by the page alone and with no command typed."""

import asyncio
import re
import sys
from contextlib import suppress

import pytest

from tests.support.model import call, calls, player, says
from tests.support.modules import OPENING, TRUTH, as_docx, module_text, reader
from tests.support.process import BotProcess
from tests.support.story import start_fight
from tests.web.support import PHONE, presses_done, sit, type_line

playwright = pytest.importorskip("playwright.async_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

EVENINGS = {
    "en": {
        "device": {"locale": "en-GB", "viewport": {"width": 1280, "height": 800}},
        "fields": ("Address", "Key", "Model"),
        "game": "D&D 5e",
        "names": ("Mira", "Bram"),
        "start": "Start Belfry",
        "foe": start_fight("Thug", hp=1, attack=-10, damage="1"),
        "clue": "the mark on door 1 i",
        "victory": "XP",
    },
    "zh": {
        "device": {"locale": "zh-CN", **PHONE},
        "fields": ("接口地址", "密钥", "模型"),
        "game": "CoC 7",
        "names": ("林晚", "周砚"),
        "start": "开始《Belfry》",
        "foe": start_fight("暴徒", hp=1, attack=1, damage="1"),
        "clue": "第1扇门上的记号是新的",
        "victory": "敌人已全部倒下",
    },
}


@pytest.fixture
def bot(tmp_path):
    """Started as `python run.py` starts it."""
    bot = BotProcess(tmp_path)
    bot.command = [sys.executable, "-m", "tabard", "serve", "--chat"]
    yield bot
    bot.kill()


@pytest.mark.parametrize("lang", EVENINGS)
async def test_a_newcomer_sets_up_and_plays_with_a_friend(bot, browser, narrator, lang):
    evening, faults = EVENINGS[lang], []
    await bot.start()
    assert not (bot.folder / ".env").exists()

    host = await (await browser.new_context(**evening["device"])).new_page()
    host.on("pageerror", lambda error: faults.append(str(error)))
    await host.goto(re.search(r"http\S+/console#\w+", bot.log)[0])
    await host.locator(".porch .primary").click()
    narrator.script, narrator.otherwise = [], player("roll_dice", expression="2d6")
    typed = narrator.settings["TABARD_LLM_BASE_URL"], "sk-0123456789", "scripted"
    for label, text in zip(evening["fields"], typed, strict=True):
        await host.get_by_label(label, exact=True).fill(text)
    await host.keyboard.press("Enter")
    await host.locator(".settings .outcome .primary").click()
    await host.locator(".porch .primary").click()

    await host.get_by_role("button", name=evening["game"]).click()
    await host.locator("#begin-invite").click()
    link = await host.locator("dialog input").input_value()
    await host.keyboard.press("Escape")
    pages = host, await sit(browser, link, "Kit", faults, **evening["device"])
    for page, name in zip(pages, evening["names"], strict=True):
        await page.locator("#begin-character").click()
        await page.locator("[data-form=build] [name=name]").fill(name)
        await page.locator("[data-form=build] [type=submit]").click()
        await page.locator("dialog .done button").click()

    narrator.otherwise = reader(lambda request: says("And so it goes."))
    await host.locator("#begin-story").click()
    module = {"name": "Belfry.docx", "mimeType": "", "buffer": as_docx(module_text(lang=lang))}
    await host.locator("#module-file").set_input_files(module)
    await host.get_by_role("button", name=evening["start"], exact=True).click()
    for page in pages:
        await expect(page.locator(".lines")).to_contain_text(OPENING)
        await page.locator("#tab-story").click()
        await page.locator(".joining .primary").click()
    await expect(host.locator(".panel .chips li")).to_have_text(list(evening["names"]))

    narrator.script = [calls(call("reveal", name=evening["clue"]), {**evening["foe"], "id": "call_1"})]
    await host.locator(".panel .buttons > .primary").click()
    await type_line(host, "I look at the door, and go in")
    for page in pages:
        await page.locator("#tab-fight").click()
        await expect(page.locator(".order li")).to_have_count(3)
    async with asyncio.timeout(240):
        await asyncio.gather(*map(fight, pages))

    for page in pages:
        await expect(page.locator(".lines")).to_contain_text(evening["victory"])
        await page.locator("#tab-story").click()
        await expect(page.locator("#journal")).to_contain_text(evening["clue"])
        assert TRUTH[lang] not in await page.content()
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        await page.context.close()
    assert not faults and "Traceback" not in bot.log


async def fight(page):
    """Defend when asked, and attack the foe in one's own turn, until the fight is over."""
    own_turn, foe = (
        page.locator(".turns > p:not(.note)"),
        page.locator(".order li", has_text=re.compile("Thug|暴徒")),
    )
    while await page.locator(".order").count():
        with suppress(playwright.TimeoutError):  # The other player's press may take a button away.
            if await (defences := page.locator(".decision button")).count():
                await defences.first.click(timeout=2_000)
            elif await own_turn.count():
                if not await foe.locator("details[open]").count():
                    await foe.locator("summary").click(timeout=2_000)
                await foe.locator(".act .primary").click(timeout=2_000)
        await presses_done(page)
        await asyncio.sleep(0.1)
