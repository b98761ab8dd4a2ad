"""The page in Chromium, beside a QQ group at the same table."""

import asyncio

import pytest

from tests.support.model import call, calls, says
from tests.support.onebot import event
from tests.web.support import PHONE, type_line

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=20_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = '<img src=x onerror="document.title=1"><b>x</b>'


def value(page, label):
    return page.locator(".panel").get_by_role("textbox", name=label, exact=True)


def press(page, name):
    return page.get_by_role("button", name=name, exact=True).last.click()


async def edit(page, label, text):
    await value(page, label).fill(text)
    await page.keyboard.press("Enter")


async def add(page, name, text):
    await value(page, "Name").first.fill(name)
    await edit(page, "Value", text)


async def hold_back(page, pattern, is_clear):
    """These requests are carried out, but their answers wait."""

    async def answer(route):
        response = await route.fetch()
        await is_clear.wait()
        await route.fulfill(response=response)

    await page.route(pattern, answer)


async def test_two_browsers_and_a_group_play_at_one_table(group, visit, narrator):
    ann, morgan = await visit(await group.link(group.member)), await visit(await group.link(group.admin))
    await group.say(group.member, ".st 侦查61 hp10/12")
    await expect(value(ann, "Spot Hidden")).to_have_value("61")
    await morgan.get_by_label("Whose sheet").select_option(label="Ann")

    await edit(ann, "HP", "7")
    await expect(value(morgan, "HP")).to_have_value("7")
    assert "7" in await group.say(group.member, "/kv get hp")
    await press(morgan, "HP −1")
    await expect(value(ann, "HP")).to_have_value("6")

    await ann.get_by_role("tab", name="History").click()
    await morgan.get_by_role("tab", name="History").click()
    await morgan.locator(".entries li", has_text="7 → 6").get_by_role("button").click()
    await expect(ann.locator(".undone")).to_contain_text("7 → 6")
    assert "Undone" in await group.qq.hear(group.id)

    await ann.get_by_role("tab", name="Sheet").click()
    await ann.get_by_role("searchbox").fill("spot")
    await expect(ann.locator(".cell")).to_have_count(1)
    await press(ann, "Roll Spot Hidden")
    await ann.get_by_role("searchbox").clear()
    await expect(morgan.locator("article").last).to_contain_text("61")
    assert "61" in await group.qq.hear(group.id)
    await group.say(group.admin, "/roll 4d6kh3+1d20")
    await expect(ann.locator("article").last.locator(".die[data-sides='6']")).to_have_count(4)
    await expect(ann.locator("article").last.locator(".die[data-luck=dropped]")).to_have_count(1)

    narrator.script = [calls(call("kv_update", key="hp", delta="-2")), says("The stair gives way.")]
    await type_line(ann, "/gm I go down")
    await expect(morgan.locator(".narration")).to_contain_text("The stair gives way.")
    await expect(value(ann, "HP")).to_have_value("5")
    await expect(ann.locator(".narration")).to_have_count(1)
    assert "The stair gives way." in await group.qq.hear(group.id)

    await ann.get_by_role("tab", name="Fight").click()
    await group.say(group.admin, ".ri 12 Ghoul hp13")
    await group.say(group.admin, "/init next")
    await expect(ann.locator(".order [aria-current]")).to_contain_text("Ghoul")
    await expect(ann.locator(".panel")).not_to_contain_text("13")


async def test_an_edit_on_a_stale_view_is_refused_and_not_lost(group, visit):
    await group.say(group.member, ".st 力量50")
    ann = await visit(await group.link(group.member))
    await value(ann, "STR").fill("55")
    await group.say(group.member, ".st 力量80 敏捷33")
    await expect(value(ann, "DEX")).to_have_value("33")
    await expect(value(ann, "STR")).to_have_value("55")
    await ann.keyboard.press("Enter")
    await expect(ann.locator(".theirs")).to_have_text("80")
    await press(ann, "Save mine")
    await expect(ann.locator(".trouble, [data-state=saving]")).to_have_count(0)
    await expect(value(ann, "STR")).to_have_value("55")
    await expect(ann.locator(".toast")).to_have_count(0)
    assert "55" in await group.say(group.member, "/kv get str")


async def test_a_slip_of_the_finger_changes_nothing_and_is_not_heard(group, visit):
    morgan, program = await visit(await group.link(group.admin)), await group.program(group.admin)
    for typed, stored in (("+5", "25"), ("０７", "7"), ("60%", "60"), ("=-2", "-2"), ("0", "0")):
        await edit(morgan, "Listen", typed)
        await expect(morgan.locator("article strong").last).to_have_text(stored)
        await expect(value(morgan, "Listen")).to_have_value(stored)
    await edit(morgan, "Listen", "6o")
    await expect(morgan.locator(".trouble")).to_contain_text("Listen takes a number")
    await expect(value(morgan, "Listen")).to_have_value("6o")
    assert list((await program.query("kv list"))["data"].values()) == [0]
    await edit(morgan, "Listen", '"6o"')
    await expect(value(morgan, "Listen")).to_have_value("6o")

    await morgan.get_by_role("searchbox").fill("juggling")
    await expect(morgan.locator(".panel")).to_contain_text("Nothing on this sheet")
    await type_line(morgan, "/secrt set culprit butler")
    await expect(morgan.locator(".card.refused")).to_contain_text("Did you mean /secret?")
    await expect(morgan.locator(".composer textarea")).to_have_value("/secrt set culprit butler")
    assert "butler" not in str((await program.follow())[1])


async def test_markup_stays_text_and_secrets_stay_with_the_keeper(group, visit):
    morgan = await visit(await group.link(group.admin))
    await press(morgan, "Invite")
    friend = await visit(await morgan.locator("dialog input").input_value(), MARKUP)
    await morgan.keyboard.press("Escape")
    await type_line(friend, MARKUP)
    await friend.get_by_role("tab", name="Group").click()
    await add(friend, "<i>loot", MARKUP)
    await morgan.get_by_role("tab", name="Group").click()
    await expect(value(morgan, "<i>loot")).to_have_value(MARKUP)
    await expect(morgan.locator(".talk p")).to_have_text(MARKUP)
    await expect(morgan.locator(".voice b").first).to_have_text(MARKUP)

    await morgan.get_by_role("tab", name="Keeper").click()
    await expect(morgan.locator(".panel")).to_contain_text("Secrets")
    await add(morgan, "culprit", "the butler")
    await expect(value(morgan, "culprit")).to_have_value("the butler")
    await type_line(morgan, "the end")
    await expect(friend.locator("article").last).to_contain_text("the end")
    assert "privately" not in await friend.content()
    await expect(friend.get_by_role("tab", name="Keeper")).to_have_count(0)
    assert "butler" not in await friend.content()
    for page in (morgan, friend):
        assert (await page.title(), await page.locator("img[src=x]").count()) == ("Tabard", 0)

    await group.say(group.admin, "/web revoke all")
    await expect(friend.locator("h1")).to_have_text("You are signed out")


async def test_the_keyboard_reaches_hints_tabs_odds_and_logs(group, visit):
    await group.say(group.admin, "/log new Night one")
    await group.qq.post(event("It was a dark night.", **group.sender(group.admin)))
    ann = await visit(await group.link(group.member))
    await ann.keyboard.type("/rol")
    await expect(ann.get_by_role("listbox")).to_contain_text("/roll")
    await ann.keyboard.press("Tab")
    await ann.keyboard.type("2d1+5\n")
    await expect(ann.locator("article").last).to_contain_text("Ann rolled 7")
    await ann.keyboard.press("ArrowUp")
    await expect(ann.locator(".composer textarea")).to_have_value("/roll 2d1+5")

    await ann.get_by_role("tab", name="Sheet").focus()
    await ann.keyboard.press("End")
    await press(ann, "Read")
    await expect(ann.locator(".transcript")).to_contain_text("It was a dark night.")
    async with ann.expect_download() as started:
        await press(ann, "↓ TXT")
    download = await started.value
    assert download.suggested_filename == "Night one.txt"
    assert "Ann rolled 7" in (await download.path()).read_text("utf-8-sig")

    await ann.get_by_role("tab", name="Logs").press("ArrowLeft")
    await edit(ann, "Dice, such as 2d6+3", "d20>=16")
    await expect(ann.locator(".figures")).to_contain_text("25.00%")
    await expect(ann.locator(".chart li")).to_have_count(20)


async def test_it_is_small_and_fits_a_phone_in_either_language(group, visit):
    await group.say(group.admin, "/kv group set " + "long" * 15 + " " + "word" * 200)
    phone = await visit(await group.link(group.admin), **PHONE)
    loaded = await phone.evaluate(
        "performance.getEntries().filter((entry) => entry.decodedBodySize).map((entry) => entry.toJSON())"
    )
    assert 20_000 < sum(entry["decodedBodySize"] for entry in loaded) < 300_000
    assert sum(entry["encodedBodySize"] for entry in loaded) < 120_000
    assert all(entry["name"].startswith(f"http://127.0.0.1:{group.bot.port}/") for entry in loaded)
    for language, first in (("zh", "聊天"), ("en", "Chat")):
        await phone.locator(".me").click()
        await phone.locator(f"dialog [lang={language}]").click()
        await phone.keyboard.press("Escape")
        await expect(phone.get_by_role("tab").first).to_have_text(first)
        for tab in (await phone.get_by_role("tab").all())[1:]:
            await tab.click()
            await phone.locator(".panel h2").first.wait_for()
            for part in ("body", ".panel", ".tabs"):
                assert await phone.locator(part).evaluate("(box) => box.scrollWidth <= box.clientWidth"), part
    await phone.reload()
    await expect(phone.locator(".me")).to_have_text("Morgan")


async def test_in_a_story_nobody_keeps_and_another_player_approves(group, visit, narrator):
    morgan, ann = await visit(await group.link(group.admin)), await visit(await group.link(group.member))
    await morgan.get_by_role("tab", name="Keeper").click()
    narrator.script = [says("Fog lies on the harbour.")] * 6
    await type_line(morgan, "/story start")
    await expect(ann.locator(".lines")).to_contain_text("/story join")
    await type_line(morgan, "/gm I step ashore")
    await expect(ann.locator(".narration")).to_contain_text("Fog lies on the harbour.")
    await expect(morgan.get_by_role("tab", name="Keeper")).to_have_count(0)
    await expect(morgan.locator(".narration")).to_have_count(1)
    assert not (await (await group.program(group.admin)).query("secret list"))["ok"]

    program, once = await group.program(group.member), {"Idempotency-Key": "greed"}
    await program.say("/story join")
    first, again = [await program.run("kv set", once, key="str", value=999) for _ in range(2)]
    assert again["repeated"] and again["data"]["held"] == first["data"]["held"]
    await expect(morgan.locator(".request")).to_contain_text("→ 999")
    await expect(morgan.locator(".welcome")).to_contain_text("A story is under way")
    await expect(ann.locator(".request")).to_contain_text("Waiting for another player")
    await expect(morgan.locator("article code", has_text="/story approve 1")).to_have_count(1)
    await morgan.locator(".shortcuts button").first.focus()
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):  # Past Deny, to Approve.
        await morgan.keyboard.press(key)
    await expect(morgan.locator(".composer textarea")).to_be_focused()
    await expect(value(ann, "STR")).to_have_value("999")
    await expect(ann.locator(".request")).to_have_count(0)


@pytest.mark.parametrize("slow", ["**/actions/*/set", "**/actions/*/{show,list}?*"], ids=["saves", "looks"])
async def test_on_a_slow_line_ones_own_edits_are_never_stale(group, visit, slow):
    await group.say(group.member, '/sheet set pack={"rope":1,"oil":1}')
    ann, program = await visit(await group.link(group.member)), await group.program(group.member)
    await expect(value(ann, "pack.oil")).to_be_attached()
    await ann.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    await hold_back(ann, slow, is_clear := asyncio.Event())
    for label, text in (("Listen", "5"), ("Listen", "7"), ("pack.rope", "2"), ("pack.oil", "3")):
        await edit(ann, label, text)
    for text in ("40", "", "45"):
        await edit(ann, "STR", text)
    is_clear.set()
    await expect(ann.locator("article").last).to_contain_text("45")
    assert len((await program.query("history"))["data"]) == 1 + 7
    assert list((await program.query("kv list"))["data"].values()) == [{"rope": 2, "oil": 3}, 7, 45]
    await expect(ann.locator(".toast")).to_have_count(0)
    await ann.unroute_all(behavior="ignoreErrors")


async def test_a_form_keeps_what_is_typed_while_its_last_entry_is_on_its_way(group, visit):
    ann, is_clear = await visit(await group.link(group.member)), asyncio.Event()
    await ann.get_by_role("tab", name="Group").click()
    await hold_back(ann, "**/actions/kv/set", is_clear)
    await add(ann, "oil", "2")
    await value(ann, "Name").fill("rope")
    await group.say(group.admin, "/kv group set torch 1")
    is_clear.set()
    await expect(value(ann, "oil")).to_have_value("2")
    await expect(value(ann, "Name")).to_have_value("rope")
    await edit(ann, "Value", "1")
    await expect(value(ann, "rope")).to_have_value("1")
    await expect(value(ann, "Name")).to_have_value("")
    await ann.unroute_all(behavior="ignoreErrors")


async def test_the_sheet_picker_stays_put_as_players_arrive(group, visit):
    await group.say(group.admin, "/kv set hp 1")
    ann = await visit(await group.link(group.member))
    for newcomer in (1, 2):
        await group.say(newcomer, "/kv set hp 1")
    await expect(ann.get_by_role("option")).to_have_count(4)
    await expect(ann.get_by_label("Whose sheet")).to_have_value("")


async def test_every_seat_sees_that_the_bot_is_working(group, visit, narrator):
    ann, released = await visit(await group.link(group.member)), asyncio.Event()
    status = ann.locator(".scroller").get_by_role("status")

    async def once_released():
        await released.wait()
        return says("Welcome.")

    narrator.script = [once_released]
    await group.qq.post(event("/gm hello", **group.sender(group.admin)))
    await expect(status).to_have_text("Tabard is working on a reply…")
    await expect(status).to_be_in_viewport()
    latecomer = await visit(await group.link(group.admin), **PHONE)
    await expect(latecomer.get_by_text("Tabard is working on a reply…")).to_be_in_viewport()
    released.set()
    await expect(ann.get_by_role("log")).to_contain_text("Welcome.")
    await expect(status).to_be_empty()
