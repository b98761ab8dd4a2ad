"""The fight's panel, on phones with a slow line."""

import asyncio

import pytest

from tests.web.support import presses_done, tap_twice

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")


def row(page, name):
    return page.locator(".order li", has=page.get_by_text(name, exact=True))


async def fill_monster(page, name, values):
    form = page.locator("form.monster")
    await form.locator("[name=name]").fill(name)
    for label, text in values.items():
        await form.get_by_label(label, exact=True).fill(text)
    return form.get_by_role("button")


async def test_a_keeper_adds_wounds_heals_and_removes_monsters(slow):
    group, hp = slow.group, slow.pick("HP", "生命值")
    await group.say(group.member, "/sheet hp 8/12")
    await group.say(group.member, "/nn Bea")
    page, player = await slow.sit(group.admin, "fight"), await group.program(group.member)
    numbers, names = page.locator(".panel .private p"), page.locator(".order b")
    labels = slow.pick(["HP", "AC", "Initiative bonus"], ["生命值", "敏捷"])
    await expect(page.locator("form.monster label")).to_have_text(labels)
    others = slow.pick({"AC": "15", "Initiative bonus": "+100"}, {"敏捷": "65"})
    armour = slow.pick(" AC 15", "")

    for name, points, cause in (("Bea", "5", "Bea"), ("Rat", "-4", "-4")):
        await (await fill_monster(page, name, {hp: points, **others})).tap()
        await expect(page.locator(".reserves .complaint")).to_contain_text(cause)
        await expect(page.locator("form.monster").get_by_label(hp, exact=True)).to_have_value(points)
    assert (await player.query("kv list"))["data"] == {"hp": 8, "hpmax": 12}
    await expect(names).to_have_count(0)

    await tap_twice(await fill_monster(page, "Goblin", {hp: "7", **others}))
    await expect(numbers).to_have_text(f"Goblin HP 7/7{armour}")
    [first] = (await player.query("init list"))["data"]["order"]
    assert first["initiative"] in slow.pick(range(101, 121), [None])

    goblin = row(page, "Goblin")
    await goblin.locator("summary").tap()
    for word, amount, left in (("init_damage", "1d1+4", 2), ("init_healing", "1", 3)):
        await goblin.get_by_role("textbox").fill(amount)
        await tap_twice(slow.button(goblin, word))
        await expect(numbers).to_have_text(f"Goblin HP {left}/7{armour}")
    for name in ("Goblin2", "Goblin3"):
        await (await fill_monster(page, "Goblin", {})).tap()
        await expect(numbers).to_contain_text(f"{name} HP 7/7{armour}")
    await expect(numbers).to_contain_text("Goblin HP 3/7")
    assert await page.evaluate("panel.scrollWidth <= panel.clientWidth")

    await tap_twice(slow.button(goblin, "init_remove"))
    await presses_done(page)
    await expect(names).to_have_count(2)
    assert sorted(await names.all_text_contents()) == ["Goblin2", "Goblin3"]


async def test_a_turn_passes_once_and_a_player_has_only_their_own_controls(slow):
    group = slow.group
    await group.say(group.member, "/sheet hp 9/9")
    keeper, ann = await slow.sit(group.admin, "fight"), await slow.sit(group.member, "fight")
    program, buttons = await group.program(group.admin), ann.locator(".turns button")
    await group.say(group.admin, ".ri 200 Orc hp7, -p -1 Imp, -p -2 Rat")

    async def turn():
        return (await program.query("init list"))["data"]["turn"]

    await tap_twice(slow.button(keeper, "init_start"))
    await presses_done(keeper)
    assert await turn() == "Orc"
    if slow.system == "coc":
        await expect(ann.locator(".panel")).to_contain_text(slow.word("fight_needs", value="敏捷"))
        await expect(buttons).to_have_count(0)
        await group.say(group.member, "/sheet dex 60")
    await expect(buttons).to_have_text([slow.word(slow.pick("init_roll", "init_join"))])
    await tap_twice(buttons)
    await expect(ann.locator(".order li")).to_have_count(4)
    await expect(buttons).to_have_count(0)
    await row(ann, "Orc").locator("summary").tap()
    await expect(ann.locator(".tools button")).to_have_text([slow.pick("Attack", "攻击")])
    await expect(ann.locator("form.monster")).to_have_count(0)
    await expect(slow.button(ann, "init_stop")).to_have_count(0)

    await tap_twice(slow.button(keeper, "init_next"))
    await presses_done(keeper)
    await expect(buttons).to_have_text([slow.word("init_next")])
    await presses_done(ann)

    # Both presses are held until both are made, so each is for the same turn.
    both = asyncio.Barrier(2)

    async def together(route):
        await both.wait()
        await route.fallback()

    for page in (keeper, ann):
        await page.route("**/actions/init/next", together)
        await slow.button(page, "init_next").tap()
    await asyncio.gather(presses_done(keeper), presses_done(ann))
    assert await turn() == "Imp"

    await slow.button(keeper, "init_stop").tap()
    await expect(ann.locator(".panel")).to_contain_text(slow.word("fight_none"))
