"""Typed text on a slow phone: over a refresh, a conflict, an outage, a change of tab and a reload."""

import re
from contextlib import asynccontextmanager, suppress

import pytest

from tests.web.support import tap_twice, type_line

playwright = pytest.importorskip("playwright.async_api")
expect = playwright.expect
expect.set_options(timeout=20_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

DIGITS = "12345678901234567891"


def box(page, label):
    return page.locator(".panel").get_by_role("textbox", name=label, exact=True)


def trouble(page, label):
    return page.locator(".box", has=page.get_by_label(label, exact=True)).locator(".trouble")


async def edit(page, label, text):
    await box(page, label).fill(text)
    await page.keyboard.press("Enter")


async def all_saved(page):
    await expect(page.locator(".box:not([data-state=clean])")).to_have_count(0)


@asynccontextmanager
async def stopped(group):
    await group.bot.stop()
    try:
        yield
    finally:
        await group.qq.connect((await group.bot.start()).port)


async def stored(program, scope="group"):
    return (await program.query("kv list", scope=scope))["data"]


async def test_a_note_keeps_both_peoples_words(slow):
    group, (key, kits, mine) = slow.group, slow.pick(("key", ", map", ", rope"), ("钥匙", "、地图", "、绳子"))
    kit = await group.program(group.admin)

    async def kit_saves(name, value):
        assert (await kit.run("kv set", scope="group", key=name, value=value))["ok"]

    for name, value in (("clock", 0), ("note", key), ("party.food", 3), ("party.torches", 1)):
        await kit_saves(name, value)
    ann = await slow.sit(group.member, "group")
    note = box(ann, "note")

    # The cursor only rests in the note while Kit adds to it.
    await note.focus()
    await ann.keyboard.press("End")
    await kit_saves("note", key + kits)
    await expect(note).to_have_value(key + kits)
    await ann.keyboard.insert_text(mine)
    await expect(note).to_have_value(text := key + kits + mine)

    # An input method's word is half made while the rows around it change, and the note itself.
    keyboard = await ann.context.new_cdp_session(ann)
    await keyboard.send("Input.imeSetComposition", {"text": "huo", "selectionStart": 3, "selectionEnd": 3})
    await kit.run("kv del", scope="group", key="clock")
    await kit_saves("note", theirs := f"{key}{kits}! {'long ' * 20}end")
    await kit_saves("party.torches", 2)
    await expect(box(ann, "party.torches")).to_have_value("2")
    await keyboard.send("Input.imeSetComposition", {"text": "huo'ba", "selectionStart": 6, "selectionEnd": 6})
    await keyboard.send("Input.insertText", {"text": "火把"})
    await expect(note).to_have_value(text + "火把")
    await ann.keyboard.press("Enter")
    await box(ann, "party.food").fill("4")  # Meanwhile Kit saves its neighbour.
    await kit_saves("party.torches", 5)
    await ann.keyboard.press("Enter")
    await expect(ann.locator(".theirs")).to_have_text(theirs)

    await ann.reload()
    await expect(ann.locator("#tab-group")).to_have_attribute("aria-selected", "true")
    await slow.open(ann, "chat")
    await expect(ann.locator("#tab-group.unread")).to_be_visible()
    await slow.open(ann, "group")
    await expect(ann.locator(".theirs")).to_have_text(theirs)
    await expect(note).to_have_value(text + "火把")
    await slow.button(ann, "keep_both").tap()
    await all_saved(ann)
    assert await stored(kit) == {"note": f"{theirs}{mine}火把", "party": {"food": 4, "torches": 5}}

    # The note is deleted under the cursor.
    await note.fill("last")
    await kit.run("kv del", scope="group", key="note")
    await expect(ann.locator(".strays .value")).to_be_focused()
    await ann.keyboard.type(" words\n")
    await slow.button(ann, "keep_mine").tap()
    await expect(ann.locator(".pairs").get_by_label("note")).to_have_value("last words")


async def test_a_form_and_the_chats_line_keep_their_text(slow):
    group = slow.group
    kit = await group.program(group.admin)
    await kit.run("kv set", scope="group", key="party.food", value=3)
    await kit.run("kv set", scope="group", key="serial", value=DIGITS)
    await kit.run("kv rule", key="serial", rule="locked")
    await kit.run("kv set", scope="group", key="seal", value=f"[{DIGITS}]")
    ann = await slow.sit(group.member)
    line, name, value = (
        ann.locator(".composer textarea"),
        *(box(ann, slow.word(k)) for k in ("name", "value")),
    )
    await type_line(ann, "/kv add gold lots")
    await line.fill("half a thought")
    await slow.button(ann.locator(".card.refused"), "take_back").tap()
    await expect(line).to_have_value("/kv add gold lots")
    await expect(ann.locator(".outbox p")).to_have_text("half a thought")
    await slow.open(ann, "group")
    await name.fill("party.rope")
    await value.fill("50 ")
    keyboard = await ann.context.new_cdp_session(ann)
    await keyboard.send("Input.imeSetComposition", {"text": "chi", "selectionStart": 3, "selectionEnd": 3})
    await kit.run("kv set", scope="group", key="oil", value=1)
    await expect(box(ann, "oil")).to_have_value("1")
    await keyboard.send("Input.insertText", {"text": "尺"})

    # A panel that is opened during a cut says so, and fills once the cut is over.
    async def cut(route):
        await route.abort()

    await ann.route("**/api/v1/**", cut)
    await slow.open(ann, "history")
    await expect(ann.locator(".panel")).to_have_text(slow.word("will_load"))
    await slow.open(ann, "group")
    await expect(ann.locator(".panel")).to_have_text(slow.word("will_load"))
    await ann.unroute("**/api/v1/**", cut)
    await expect(name).to_have_value("party.rope")

    await ann.reload()
    await slow.open(ann, "chat")
    await expect(line).to_have_value("/kv add gold lots")
    await slow.button(ann.locator(".outbox"), "send").tap()
    await expect(ann.locator(".talk p")).to_have_text("half a thought")
    await slow.open(ann, "group")
    await expect(value).to_have_value("50 尺")
    await expect(box(ann, "serial")).to_have_value(DIGITS)
    await expect(box(ann, "serial")).to_be_disabled()
    await expect(box(ann, "seal")).to_have_value(f"[{DIGITS}]")
    await slow.button(ann, "add").dblclick()
    await expect(box(ann, "party.rope")).to_have_value("50 尺")
    await expect(name).to_have_value("")
    assert await ann.locator(".toast").count() == 0

    await name.fill("party.food")
    await value.fill("9")
    await tap_twice(slow.button(ann, "add"))
    await expect(ann.locator(".toast")).to_contain_text(slow.pick("is there already", "已经存在"))
    await expect(value).to_have_value("9")
    assert (await stored(kit))["party"] == {"food": 3, "rope": "50 尺"}


async def test_what_is_typed_in_an_outage_is_done_once_and_in_order(slow):
    group = slow.group
    await group.say(group.member, "/kv set gold 150")
    ann, program = await slow.sit(group.member, "sheet"), await group.program(group.member)
    gold = slow.pick("Gold", "gold")
    await ann.get_by_role("searchbox").fill("gold")

    # These two reach the bot, but their answers are lost with it.
    async def lose_answer(route):
        with suppress(playwright.Error):  # A retry may find the bot stopped.
            await route.fetch()
        await route.abort()

    await ann.route("**/api/v1/say", lose_answer)
    await ann.route("**/actions/kv/set", lose_answer)
    await box(ann, gold).wait_for()
    await slow.open(ann, "chat")
    await type_line(ann, "/kv group add days 1")
    await expect(ann.locator(".outbox li")).to_have_count(1)
    await slow.open(ann, "sheet")
    await edit(ann, gold, "+20")
    await expect(trouble(ann, gold)).to_contain_text(slow.word("will_save"))
    async with stopped(group):
        for pattern in ("**/api/v1/say", "**/actions/kv/set"):
            await ann.unroute(pattern, lose_answer)
        await ann.get_by_role("searchbox").clear()
        await edit(ann, slow.pick("STR", "力量"), "16")
        await expect(ann.locator(".trouble")).to_have_count(2)
        await slow.open(ann, "chat")
        await type_line(ann, slow.pick("/kv group add days str_score", ".kv group add days 力量"))
        await ann.locator(".composer textarea").fill("another is begun")
        await expect(ann.locator(".outbox li")).to_have_count(2)
    await ann.reload()
    await expect(ann.locator(".composer textarea")).to_have_value("another is begun")
    await expect(ann.locator(".outbox li")).to_have_count(0)
    assert await stored(program) == {"days": 17}
    assert list((await stored(program, "user")).values()) == [170, 16]


async def test_boxes_are_read_as_the_command_reads_and_rolls_wait_for_them(slow):
    group = slow.group
    hp, most, number = slow.pick(("HP", "Max HP", "AC"), ("生命值", "生命值上限", "年龄"))
    skill, extra = slow.pick(("Stealth", "Stealth, extra bonus"), ("侦查", "侦查"))
    await group.say(group.member, slow.pick("/sheet dex 16 stealth 2", ".st 侦查80"))
    ann, program = await slow.sit(group.member, "sheet"), await group.program(group.member)
    roll = slow.button(ann, "roll_it", label=skill)

    await edit(ann, hp, "21/24")
    await edit(ann, hp, "-5")
    await expect(box(ann, hp)).to_have_value("16")
    await expect(box(ann, most)).to_have_value("24")
    await ann.evaluate("document.querySelector('.rare').open = true")
    await edit(ann, number, "15 (leather)")
    await expect(trouble(ann, number)).to_contain_text(slow.pick("takes a number", "要填数字"))
    await expect(box(ann, number)).to_have_value("15 (leather)")
    await edit(ann, number, "1d8+2")
    await expect(box(ann, number)).to_have_value(re.compile(r"^([3-9]|10)$"))
    await edit(ann, number, "=-1")
    await expect(box(ann, number)).to_have_value("-1")
    await box(ann, number).focus()
    for key in ("End", "Backspace", "2", "Enter"):
        await ann.keyboard.press(key)
    await expect(box(ann, number)).to_have_value("-2")
    assert (await program.query("kv get", key=number))["data"]["value"] == -2

    finder = ann.get_by_role("searchbox")
    for name in slow.pick(["隐匿", "隱匿", "ＳＴＥＡＬ"], ["侦察", "偵查", "spot", "spothidden"]):
        await finder.fill("juggling")
        await expect(roll).to_have_count(0)
        await finder.fill(name)
        await expect(roll).to_be_visible()
    await finder.clear()

    # A roll goes after the edit before it, and not at all if that is refused.
    await box(ann, extra).fill("2o")
    await roll.tap()
    await expect(ann.locator(".toast")).to_have_text(slow.word("edit_first"))
    assert await ann.locator(".lines .die[data-sides='20'], .lines .die[data-sides='100']").count() == 0
    await expect(roll).to_be_enabled()
    await edit(ann, slow.pick("DEX", "聆听"), "18")
    await box(ann, extra).fill("20")
    async with ann.expect_response("**/actions/check") as rolled:
        await roll.evaluate("(button) => button.click()")  # As in Safari, the cursor stays in the box.
    assert re.search(slow.pick(r"\+ ?24\b", r"/ ?20\b"), (await (await rolled.value).json())["text"])

    await edit(ann, hp, "-16")
    await expect(ann.locator(".toast")).to_contain_text(slow.pick("unconscious", "体质"))
    await expect(ann.locator(".down")).to_have_text(slow.word("at_zero", name="Ann", value=0))
    await roll.scroll_into_view_if_needed()
    await expect(ann.locator(".down")).to_be_in_viewport()


async def test_odds_follow_the_sheet(slow):
    group, (name, weak, strong) = slow.group, slow.pick(("str", 10, 18), ("力量", 0, 4))
    await group.say(group.member, f"/sheet {name} {weak}")
    ann = await slow.sit(group.member, "odds")
    chance = ann.locator(".figures dd").first
    await edit(ann, slow.word("odds_expression"), f"1d20+{name}>=15")
    await expect(chance).to_have_text("30.00%")
    await group.say(group.member, f"/sheet {name} {strong}")
    await expect(chance).to_have_text("50.00%")
    await edit(ann, slow.word("odds_expression"), "6d10>=8")
    await expect(chance).to_have_text(">99.99%")
    await edit(ann, slow.word("odds_expression"), "8d4")
    for position, more in enumerate(("100%", ">99.9%")):
        told = slow.word("odds_bar", total=8 + position, chance="<0.1%", more=more, **{"from": 8 + position})
        await expect(ann.locator(".chart li").nth(position)).to_have_attribute("aria-label", told)


async def test_a_dnd_skill_shows_what_its_bonus_is_made_of(group, visit):
    await group.say(group.admin, "/set dnd")
    await group.say(group.member, "/sheet dex 16 wis 12")
    ann = await visit(await group.link(group.member))
    roll, training = ann.get_by_role("button", name="Roll Stealth"), ann.get_by_label("Stealth prof")
    await edit(ann, "Stealth, extra bonus", "+5")
    await expect(roll).to_contain_text("+8")
    for choice, bonus in (("Expert", "+12"), ("Half", "+9"), ("–", "+8")):
        await training.select_option(label=choice)
        await expect(roll).to_contain_text(bonus)
    await expect(box(ann, "Passive Insight")).to_have_attribute("placeholder", "11")
    await expect(ann.get_by_role("button", name="Roll Passive Insight")).to_have_count(0)
    await expect(box(ann, "Attacks")).to_have_count(0)

    await box(ann, "Name").fill("attacks")
    await edit(ann, "Value", "dagger")
    await expect(ann.locator(".toast.refused")).to_contain_text("/attack")
    await box(ann, "Name").fill("purse")
    await edit(ann, "Value", "15")
    await expect(box(ann, "Gold")).to_have_value("15")


async def test_what_a_page_says_before_any_socket_is_back_reaches_every_page(group, visit):
    await (await group.program(group.member)).say("hello from the outage")
    host = await visit(await group.link(group.admin))
    await expect(host.locator(".lines")).to_contain_text("hello from the outage")


async def test_picking_another_sheet_takes_the_last_one_away_at_once(slow):
    group = slow.group
    for user, strength in ((group.admin, 11), (group.member, 12)):
        await group.say(user, f"/sheet str {strength}")
    keeper, label = await slow.sit(group.admin, "sheet"), slow.pick("STR", "力量")
    await expect(box(keeper, label)).to_have_value("11")
    boxes_left = await keeper.get_by_label(slow.word("whose_sheet")).evaluate(
        """(picker) => {
            picker.selectedIndex = 1;
            picker.dispatchEvent(new Event("change"));
            return document.querySelectorAll(".panel .box").length;
        }"""
    )
    assert boxes_left == 0
    await expect(box(keeper, label)).to_have_value("12")
