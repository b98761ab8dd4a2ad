"""The Keeper panel, and the menu that names the character and changes the language."""

import pytest

from tests.web.support import PHONE, at_both_tables, heard_until, presses_done, slow_down, tap_twice

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")


@at_both_tables
async def test_secrets_are_added_unheard_and_revealed_one_at_a_time(slow):
    group = slow.group
    await group.say(group.admin, "/log new Night")
    keeper, player = await group.program(group.admin), await group.program(group.member)
    await keeper.run("secret set", name="Mr", value="a title")
    await keeper.run("secret set", name="cult", value={"leader": "the vicar", "base": "the mill"})
    morgan = await slow.sit(group.admin, "keeper")
    socket, _ = await player.follow()
    before = len((await player.query("log read"))["data"]["lines"])
    adder, secrets = morgan.locator(".adder").first, morgan.locator(".secret")
    for count, (name, text) in enumerate((("Mr. Black", "the butler"), ("Mr. White", "the cook")), 3):
        await adder.get_by_label(slow.word("name"), exact=True).fill(name)
        await adder.get_by_label(slow.word("value"), exact=True).fill(text)
        await slow.button(adder, "add").tap()
        await expect(secrets).to_have_count(count)
    assert (await keeper.run("npc new", name="Ghoul"))["ok"]
    assert "table link" not in await morgan.content()
    await player.say("the end")
    assert (await heard_until(socket, "the end")).count('"kind":') == 1
    assert [line["text"] for line in (await player.query("log read"))["data"]["lines"][before:]] == [
        "the end"
    ]

    morgan.on("dialog", lambda question: question.accept())
    await tap_twice(slow.button(secrets.filter(has_text="Mr. Black"), "reveal"))
    await presses_done(morgan)
    await slow.button(secrets, "reveal_part", name="cult.base").tap()
    await presses_done(morgan)
    told = (await player.query("kv list", scope="group"))["data"]
    assert told == {"Mr. Black": "the butler", "cult.base": "the mill"}
    kept = (await keeper.query("secret list"))["data"]
    assert kept == {"Mr": "a title", "cult": {"leader": "the vicar"}, "Mr. White": "the cook"}


@at_both_tables
async def test_a_player_names_the_character_and_picks_a_language_of_their_own(slow):
    ann = await slow.sit(slow.group.member)
    await ann.locator(".me").tap()
    await slow.button(ann, "rename").tap()
    await ann.locator("dialog input").fill("Wren @home")
    await slow.button(ann, "keep_name").tap()
    await expect(ann.locator(".complaint")).to_contain_text("64")
    await expect(ann.locator("dialog input")).to_have_value("Wren @home")
    await ann.locator("dialog input").fill("Wren")
    await slow.button(ann, "keep_name").tap()
    await expect(ann.locator("dialog")).to_have_count(0)
    assert "Wren" in await slow.group.qq.hear(slow.group.id)
    assert (await slow.group.say(slow.group.member, "/roll")).startswith("Wren")

    await ann.locator(".me").tap()
    await expect(ann.locator("dialog")).to_contain_text("Wren")
    await ann.get_by_role("button", name=slow.pick("中文", "English"), exact=True).tap()
    await expect(ann.locator("#tab-chat")).to_have_text(slow.pick("聊天", "Chat"))
    assert not await ann.locator("[data-press^='set lang']").count()
    await ann.reload()
    await expect(ann.locator("#tab-chat")).to_have_text(slow.pick("聊天", "Chat"))


async def test_a_chinese_browser_gets_a_chinese_page_and_only_a_press_changes_a_groups_replies(group, visit):
    morgan = await visit(await group.link(group.admin), locale="zh-CN", **PHONE)
    await slow_down(morgan)
    await expect(morgan.locator("#tab-chat")).to_have_text("聊天")
    program = await group.program(group.admin)
    assert (await program.request("GET", "session"))["lang"] == "en"
    await morgan.get_by_role("button", name="让本桌改用中文回复").tap()
    await presses_done(morgan)
    assert (await program.request("GET", "session"))["lang"] == "zh"
