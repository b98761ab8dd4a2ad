"""Making and running a character by the sheet's forms, with no command."""

import json

import pytest

from tests.dnd.importing.support import beyond
from tests.web.support import PHONE

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def form(page, name):
    return page.locator(f"dialog[open] [data-form='{name}']")


def item(page, listing, name):
    return page.locator(f"[data-list={listing}] li", has=page.get_by_text(name, exact=True))


async def unfold(section):
    if await section.get_attribute("open") is None:
        await section.locator("summary").first.click()
    return section


async def start(page, listing, label):
    await button(await unfold(page.locator(f"[data-list={listing}]")), label).click()


async def send(section, **entries):
    for name, entry in entries.items():
        control = section.locator(f"[name='{name}']")
        await (control.select_option(label=entry[0]) if isinstance(entry, list) else control.fill(entry))
    await section.locator("[type=submit]").click()


async def test_a_wizard_is_built_changed_and_levelled(group, visit):
    await group.say(group.admin, "/set dnd")
    ann = await visit(await group.link(group.member))
    await button(ann.locator(".panel"), "Make or import a character").click()
    await expect(ann.get_by_label("Name", exact=True).last).to_be_focused()
    await send(form(ann, "build"), name="<i>Mira</i>", **{"class": ["Wizard"]})
    await expect(ann.locator("dialog .said").first).to_contain_text("<i>Mira</i>: level 1 Human Wizard")
    await expect(ann.locator("dialog")).not_to_contain_text("/build")

    scores = await unfold(form(ann, "scores"))
    await send(scores, str="15")
    await expect(scores.locator("output")).to_have_text("Points: 36 of 27")
    await expect(scores.locator(".said")).to_contain_text("27")
    await expect(scores.get_by_label("STR")).to_have_value("15")
    await button(scores, "Standard array").click()
    await expect(scores.locator("output")).to_have_text("Points: 27 of 27")

    cantrips = await unfold(form(ann, "cantrips"))
    await cantrips.get_by_label("Message").check()
    await expect(cantrips.locator("output")).to_have_text("4 of 3")
    await cantrips.get_by_label("Light", exact=True).uncheck()
    await button(ann, "Done").click()  # It saves what is left.
    await expect(item(ann, "spells", "Message")).to_be_visible()
    await expect(item(ann, "spells", "Light")).to_have_count(0)

    await button(ann, "Cast Mage Armor").click()
    await form(ann, "cast").get_by_label("<i>Mira</i>").check()
    await send(form(ann, "cast"))
    await expect(item(ann, "spells", "Slots, level 1")).to_contain_text("1/2")
    await button(ann, "End Mage Armor").press("Enter")
    await expect(item(ann, "conditions", "Mage Armor")).to_have_count(0)
    await expect(ann.locator("[data-list=conditions] > summary")).to_be_focused()
    await button(ann, "Rest").click()
    await send(form(ann, "long"))
    await expect(item(ann, "spells", "Slots, level 1")).to_contain_text("2/2")
    await button(ann, "Level up").click()
    await send(form(ann, "levelup"))
    await expect(ann.locator("dialog .said").first).to_contain_text("level 2 Human Wizard")


async def test_attacks_and_the_bag_and_what_others_may_do_with_them(group, visit):
    await group.say(group.admin, "/set dnd")
    await group.say(group.member, "/build dwarf fighter")
    await group.say(group.member, "/kv set bounty 123456")
    ann = await visit(await group.link(group.member))
    assert await ann.get_by_label("bounty").evaluate("box => box.scrollWidth <= box.clientWidth")
    await expect(item(ann, "attacks", "Longsword")).to_contain_text("+4 · 1d8+2 slashing")
    await expect(ann.get_by_label("Resistant")).to_have_value("poison")
    await start(ann, "attacks", "Add an attack")
    await send(form(ann, "add"), name="Kick", damage="1d4+oomph")
    await expect(form(ann, "add").locator(".said")).to_contain_text("oomph")
    await send(form(ann, "add"), damage="1d4")
    await button(ann, "Roll Kick").click()
    await expect(ann.locator(".roll").last).to_be_visible()
    await button(ann, "− Second Wind").click()
    await expect(item(ann, "counters", "Second Wind")).to_contain_text("0/1")
    await button(ann, "Unequip Shield").click()
    await expect(button(ann, "Equip Shield")).to_be_visible()
    await item(ann, "bag", "Shield").locator(".item").press("Enter")
    await form(ann, "drop").locator("[type=submit]").press("Enter")
    await expect(item(ann, "bag", "Shield")).to_have_count(0)
    await expect(ann.locator("[data-list=bag] > summary")).to_be_focused()

    morgan = await visit(await group.link(group.admin))
    await morgan.get_by_label("Whose sheet").select_option(label="Ann")
    await item(morgan, "bag", "Block of incense").locator(".item").click()
    await send(form(morgan, "give"), count="2")
    await expect(item(ann, "bag", "Block of incense")).to_contain_text("×3")
    await ann.get_by_label("Whose sheet").select_option(label="Morgan")
    await expect(item(ann, "bag", "Block of incense")).to_contain_text("×2")
    await expect(ann.locator(".listing button")).to_have_count(0)
    await morgan.locator(".rename").click()
    await morgan.locator("[name=new_name]").fill("Bruna")
    await morgan.keyboard.press("Enter")
    await expect(morgan.locator(".rename")).to_have_text("Bruna")


async def test_an_investigator_on_a_chinese_phone(group, visit):
    await group.say(group.admin, "/set coc")
    await group.say(group.admin, "/set lang zh")
    ann = await visit(await group.link(group.member), locale="zh-CN", **PHONE)
    await ann.locator("#tab-sheet").tap()
    await button(ann.locator(".panel"), "创建或导入角色").tap()
    await send(form(ann, "build"), name="林雪", occupation=["医生"], method=["购点"])
    skills = await unfold(form(ann, "skills"))
    await skills.get_by_text("其他技能", exact=True).tap()
    await send(skills, swim="66")
    await expect(skills.locator(".said")).to_contain_text("游泳 20 → 66")
    assert await ann.locator("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")
    await button(ann, "完成").tap()
    await start(ann, "weapons", "添加武器")
    await send(form(ann, "own"), name="左轮", skill=["手枪"], damage="1d10", capacity="6")
    await button(ann, "掷骰 左轮").tap()
    await ann.locator(".toast").tap()
    await expect(item(ann, "weapons", "左轮").get_by_role("button")).to_have_count(
        3
    )  # Reload, or clear a jam.


async def test_a_bad_file_gets_its_cause_and_a_good_one_is_imported(group, visit, tmp_path):
    await group.say(group.admin, "/set dnd")
    ann = await visit(await group.link(group.member))
    await button(ann.locator(".panel"), "Make or import a character").click()
    importing = await unfold(form(ann, "import"))
    said, picker = importing.locator(".said"), importing.locator("[type=file]")
    await expect(importing.locator("[type=submit]")).to_be_in_viewport(ratio=1)
    await send(importing, file="nonsense")
    await expect(said).to_contain_text("nonsense")
    await ann.keyboard.press("Escape")
    await button(ann.locator(".panel"), "Make or import a character").click()
    await expect(importing.locator("textarea")).to_have_value("nonsense")

    await (await unfold(importing)).get_by_label("Start afresh").check()
    for name, content, cause in (
        ("&lt;notes.txt", b"shopping", "&lt;notes.txt is no character file"),
        ("huge.json", bytes(10_000_001), "“huge.json” is too large. The limit is 10 MB."),
    ):
        (tmp_path / name).write_bytes(content)
        await picker.set_input_files(tmp_path / name)
        await send(importing)
        await expect(said).to_contain_text(cause)
    await expect(importing.get_by_label("Start afresh")).to_be_checked()
    await send(importing, file=json.dumps(beyond(name="Vex")))
    await expect(said).to_contain_text("Vex is imported from D&D Beyond")
    await expect(button(ann, "Done")).to_be_visible()
    submit, bar = [await each.bounding_box() for each in (button(importing, "Import"), ann.locator(".done"))]
    assert submit["y"] + submit["height"] <= bar["y"]

    export = '/character import {"name": "Bo", "values": {"str": 9}}'
    await send(importing, file=export)
    await expect(ann.locator(".rename")).to_have_text("Bo")
    await send(await unfold(form(ann, "switch")), other=["Vex"])
    await expect(ann.locator(".rename")).to_have_text("Vex")


async def test_in_a_story_a_character_is_made_and_a_level_waits_for_approval(group, visit):
    await group.say(group.admin, "/set dnd")
    morgan, anns = await group.program(group.admin), await group.program(group.member)
    for line in ("/story start", "/story join"):
        assert (await morgan.say(line))["ok"]
    ann = await visit(await group.link(group.member))
    await button(ann.locator(".panel"), "Make or import a character").click()
    await send(form(ann, "build"), name="Mira")
    await button(ann, "Done").click()
    await expect(ann.locator(".rename")).to_have_text("Mira")
    await anns.say("/story join")
    await button(ann, "Level up").click()
    await send(form(ann, "levelup"), to="9")
    await expect(form(ann, "levelup").locator(".said")).to_contain_text("approv")
    assert (await anns.query("kv get", key="level"))["data"]["value"] == 1
    await morgan.run("story approve", number=1)
    await expect(ann.locator(".panel").get_by_label("Level", exact=True)).to_have_value("9")
