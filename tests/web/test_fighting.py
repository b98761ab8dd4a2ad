"""Whole fights by presses alone, under a keeper and in a story, and the compendium's panel."""

import pytest

from tests.support.model import calls, says
from tests.support.story import start_fight
from tests.web.support import PHONE, presses_done

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Its later clicks land on the same button, and on one that may have moved under the pointer.
DOUBLE_CLICK_THAT_SLIPS = """(submit) => [submit, submit, document.querySelector("[role=switch]")]
    .forEach((node, at) =>
        node.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: at + 1 })))"""


async def sit(group, visit, user, tab, **options):
    page = await visit(await group.link(user), **options)
    await page.locator(f"#tab-{tab}").click()
    return page


async def say_all(group, user, *lines):
    for line in lines:
        await group.say(user, line)


def row(page, name):
    return page.locator(".order li", has=page.locator("summary").get_by_text(name, exact=True))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def test_a_keeper_adds_monsters_and_plays_one_and_a_wizard_wins(group, visit):
    await group.say(group.admin, "/set dnd")
    await say_all(group, group.member, "/build elf wizard 3", "/sheet hp 90/90 ac 1", "/init join -p -9")
    keeper = await sit(group, visit, group.admin, "fight")
    await keeper.get_by_label("Search for a monster").press_sequentially("frog")
    await button(keeper, "Frog").click()
    await keeper.get_by_label("How many").fill("2")
    await button(keeper, "Add to the fight").evaluate(DOUBLE_CLICK_THAT_SLIPS)
    await expect(keeper.locator(".order li")).to_have_count(3)
    await presses_done(keeper)
    await expect(keeper.get_by_role("switch")).not_to_be_checked()
    await group.say(group.admin, "/init madd rat -p 99")
    await expect(keeper.locator(".order li")).to_have_count(4)
    await button(keeper, "Start round 1").click()

    await expect(keeper.locator(".turns")).to_contain_text("Rat is up")
    await row(keeper, "Ann").locator("summary").press("Enter")
    await keeper.get_by_label("Attack roll").select_option("Advantage")
    await button(keeper, "Attack").press("Enter")
    await expect(
        keeper.locator("article", has_text="Bite").locator(".roll").first.locator(".die")
    ).to_have_count(2)
    await expect(keeper.get_by_label("Attack roll")).to_have_value("Normal")
    await expect(button(keeper, "Attack")).to_be_focused()
    await group.say(group.admin, "/init move Ann")
    await keeper.get_by_role("switch").click()
    await expect(keeper.get_by_role("switch")).to_be_checked()

    ann = await sit(group, visit, group.member, "fight", **PHONE)
    await expect(ann.get_by_role("switch")).to_have_count(0)
    await row(ann, "Rat").locator("summary").tap()
    await ann.get_by_label("Ann uses").select_option(label="Magic Missile")
    await ann.get_by_label("Spell slot").select_option("Level 2 (2 left)")
    for name in ("Frog1", "Frog2"):
        await ann.get_by_role("checkbox", name=name).check()
    assert await ann.evaluate("panel.scrollWidth <= panel.clientWidth")
    await button(ann, "Cast").tap()
    await presses_done(ann)
    await expect(ann.locator(".latest li").last).to_contain_text("level 2 1/2")
    await expect(ann.locator(".order [data-health=down]")).to_have_count(3)
    await button(ann, "Next turn").tap()
    await expect(ann.locator(".latest li").last).to_contain_text("XP")
    await expect(ann.locator(".latest li").last).to_be_in_viewport()
    await expect(ann.locator(".order")).to_have_count(0)


async def test_an_investigator_defends_and_wins_a_story_s_fight_on_a_phone(group, visit, narrator):
    await say_all(group, group.admin, "/set coc", "/set lang zh")
    sheet = ".st 力量50 体质50 体型50 敏捷40 生命值10 斗殴95 手枪95"
    await say_all(group, group.member, sheet, ".attack add 左轮 手枪 1d10 射程15 射速3", ".story start")
    ann = await sit(group, visit, group.member, "fight", locale="zh-CN", **PHONE)
    narrator.otherwise = lambda request: says("雾更浓了。")
    narrator.script = [calls(start_fight("<b>暴徒", hp=1, attack=1, damage="1"))]
    await (await group.program(group.member)).say("/gm 我推开门")

    await ann.get_by_role("tab", name="聊天").tap()
    await expect(ann.locator(".requests")).to_contain_text("等你做出回应")
    await button(ann.locator(".requests"), "查看战斗").tap()
    await expect(ann.locator("#panel")).to_be_focused()
    await expect(ann.locator(".decision")).to_contain_text("<b>暴徒")
    await expect(ann.locator(".decision button")).to_have_text(["闪避", "反击", "硬抗"])
    thug = row(ann, "<b>暴徒")
    await thug.locator("summary").tap()
    await ann.get_by_label("Ann 使用").select_option(label="急救")
    await ann.get_by_label("奖惩骰").select_option("2 个奖励骰")
    await button(thug, "救治").tap()
    await expect(thug.locator(".complaint")).to_contain_text("<b>暴徒")
    await expect(ann.get_by_label("奖惩骰")).to_have_value("2 个奖励骰")

    await ann.get_by_label("Ann 使用").select_option(label="左轮")
    while await thug.count():  # Nearly every shot ends it, and the thug can hardly hit.
        await button(ann.locator(".decision"), "闪避").tap()
        await expect(ann.locator(".turns")).to_contain_text("轮到 Ann")
        await button(thug, "攻击").tap()
        await presses_done(ann)
    await expect(ann.locator(".latest li", has_text="敌人已全部倒下").first).to_be_in_viewport()


async def test_the_compendium_is_searched_as_one_types_and_an_entry_is_read_whole(group, visit):
    await group.say(group.admin, "/set dnd")
    ann = await sit(group, visit, group.member, "compendium", **PHONE)
    box, matches = ann.get_by_role("searchbox"), ann.locator(".match b")
    await box.press_sequentially("巫妖")
    await matches.get_by_text("Lich", exact=True).tap()
    await expect(ann.locator(".entry")).to_contain_text("Disrupt Life")
    await expect(ann.locator(".entry form")).to_have_count(0)
    assert await ann.evaluate("panel.scrollWidth <= panel.clientWidth")

    await box.fill("")
    await button(ann, "spell").tap()
    await expect(matches).to_have_count(30)
    await button(ann, "Show more").tap()
    await expect(matches).to_have_count(60)
    await box.press_sequentially("firbal")
    await expect(ann.locator(".results")).to_contain_text("nearest")
    await expect(matches.first).to_have_text("Fireball")
    await ann.locator("#tab-fight").tap()
    await ann.locator("#tab-compendium").tap()
    await expect(box).to_have_value("firbal")
