"""An evening's story, played by people who know no command."""

import re

import pytest

from tests.support.model import call, calls, failure, says
from tests.support.modules import module_text, reader
from tests.support.story import KEEP, PLOT, Stall, sent, start_fight
from tests.web.support import PHONE, type_line

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

READY = "".join(f"\n## Character: {name}\n    /sheet hp 9 str 12\n" for name in ("Wren", "Ash"))
UNNAMED = re.compile(
    r"^ *- '?(?:button|checkbox|combobox|link|listbox|progressbar|radio|searchbox|spinbutton|tab|textbox)"
    r"(?![a-z]| \").*",
    re.MULTILINE,
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def upload(page, name, content):
    return page.locator("#module-file").set_input_files({"name": name, "mimeType": "", "buffer": content})


@pytest.fixture(autouse=True)
def narrating(narrator):
    narrator.script, narrator.otherwise = [], lambda request: says("And so it goes.")


async def test_from_an_upload_to_the_sequel(group, visit, narrator):
    morgan = await visit(await group.link(group.admin))
    await morgan.get_by_role("button", name="D&D 5e").click()
    await morgan.locator("#begin-invite").click()
    kit = await visit(await morgan.locator("dialog input").input_value(), "Kit", **PHONE)
    await morgan.keyboard.press("Escape")

    await morgan.locator("#begin-story").click()
    await upload(morgan, "old.doc", b"{\\rtf1}")
    await expect(morgan.locator("#outcome-file.complaint")).to_contain_text(".docx")
    await morgan.locator("#module-file").evaluate(
        """(input) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(20_000_001)], "maps.pdf"));
            input.files = files.files;
            input.dispatchEvent(new Event("change"));
        }"""
    )
    await expect(morgan.locator("#outcome-file.complaint")).to_contain_text("maps.pdf is over 20 MB")
    await upload(morgan, "keep.md", (KEEP + READY).encode())
    await button(morgan, "Start The Keep").click()
    await expect(kit.locator(".lines")).to_contain_text("Rain beats")

    await button(kit, "Table talk").tap()
    await type_line(kit, "who has the crisps?")
    await expect(morgan.locator(".talk")).to_have_text(re.compile("crisps"))
    narrator.script = [failure(400)]
    await expect(button(morgan, "Game master")).to_have_attribute("aria-pressed", "true")
    await type_line(morgan, "I search the hall")
    await expect(kit.locator(".talk").last).to_contain_text("To the game masterI search the hall")
    await expect(button(morgan, "Try again")).to_be_visible()
    narrator.script = [calls(call("reveal", name="Mud"))]
    await button(morgan, "Try again").click()
    await expect(morgan.locator("#journal")).to_contain_text("Somebody came in from the garden")
    assert "I search the hall" in str(list(map(sent, narrator.requests)))
    assert "crisps" not in str(list(map(sent, narrator.requests)))
    assert PLOT not in await morgan.content()

    await morgan.get_by_text("The table's terms").click()
    await morgan.get_by_role("textbox", name="Leave out").fill("spiders")
    await morgan.keyboard.press("Enter")
    await expect(button(morgan, "Allow spiders again")).to_be_visible()

    await kit.locator("#tab-story").tap()
    await button(kit, "Ash").tap()
    await expect(morgan.locator(".panel .chips li")).to_have_count(2)
    await button(kit, "Hint").tap()
    await expect(kit.locator(".narration", has_text="And so it goes.")).to_have_count(2)

    await morgan.get_by_text("Redo, pause or end").click()
    await button(morgan, "End the story").click()
    await button(kit, "Approve").tap()
    await expect(morgan.locator(".panel h2").first).to_have_text("The next story")
    await expect(morgan.locator(".journal")).to_contain_text("The Keep")


async def test_a_reading_shows_its_progress_and_a_failed_premise_stays(group, visit, narrator):
    ann = await visit(await group.link(group.member))
    await ann.locator("#tab-story").click()
    premise = ann.get_by_role("textbox", name="Or give an idea of your own")
    await premise.fill("A theft on the night train")
    await premise.press("Enter")
    await expect(ann.locator("#outcome-premise.complaint")).not_to_be_empty()
    await expect(premise).to_have_value("A theft on the night train")

    narrator.script, narrator.otherwise = [stall := Stall(says("{}"))], reader()
    await upload(ann, "Belfry.txt", module_text().encode())
    await button(ann, "Start Belfry").click()
    await expect(ann.get_by_role("progressbar")).to_have_accessible_name("Reading “Belfry”: 0 of 1 parts.")
    stall.released.set()
    await expect(ann.locator(".panel h2").first).to_have_text("Belfry")


async def test_a_stale_button_rolls_nothing_and_skips_nobody_else(group, visit, narrator):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    for program, line in ((morgan, "/story start mill"), (morgan, "/story join"), (ann, "/story join")):
        await program.say(line)
    page = await visit(await group.link(group.admin))
    narrator.script = [calls(call("check", ask=True, skill="Stealth dc 12"))]
    await ann.say("/gm I creep in")
    assert not (await morgan.run("story skip", name="Nobody"))["ok"]
    await button(page, "Skip").click()
    await expect(page.locator(".narration")).to_have_count(2)
    stale = await ann.run("story roll", skill="Stealth")
    assert (stale["ok"], stale["rolls"]) == (False, [])

    narrator.script = [calls(start_fight("rat"))]
    await ann.say("/gm I draw my sword")
    seen = [(await each.query("story status"))["data"]["awaited"] for each in (morgan, ann)]
    assert seen[0]["name"] == seen[1]["name"] and seen[0]["is_own"] != seen[1]["is_own"]
    await expect(page.locator(".requests")).to_contain_text(
        "your move" if seen[0]["is_own"] else "Waiting for"
    )


async def test_every_control_of_every_tab_has_a_name(group, visit):
    link = await group.link(group.admin)
    for line in ("/set dnd", "/sheet set str 16 hp 9/12", "/secret set a b", "/init join", "/log new"):
        await group.say(group.admin, line)
    page = await visit(link, **PHONE)

    async def unnamed():
        await page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        return UNNAMED.findall(await page.locator("body").aria_snapshot())

    async def check(tab):
        await tab.tap()
        await expect(tab).to_be_in_viewport(ratio=0.9)
        await page.locator(".panel h2").first.wait_for(state="attached")
        assert await unnamed() == [], await tab.inner_text()

    for tab in await page.get_by_role("tab").all():
        await check(tab)
    await group.say(group.admin, "/story start mill")
    await page.locator("#tab-story").tap()
    await page.locator("#journal").wait_for()
    await check(page.locator("#tab-story"))
    await page.locator(".me").tap()
    assert await unnamed() == []
    await page.evaluate("document.querySelector('dialog').append(document.createElement('input'))")
    assert len(await unnamed()) == 1
