"""An invited friend who signs out or changes device gets their own seat back, and nobody else does."""

import pytest

from tests.web.support import at_both_tables, redeem, tap_twice, type_line

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def user_of(program):
    return (await program.request("GET", "session"))["user"]


@at_both_tables
async def test_a_friend_who_signs_out_is_led_back_to_their_character(slow):
    group = slow.group
    morgan = await slow.sit(group.admin)
    await tap_twice(slow.button(morgan, "invite"))
    bo = await slow.visit(await morgan.locator("dialog input").input_value(), "Bo Jansen")
    await expect(morgan.locator("dialog")).to_have_count(1)
    await slow.button(morgan, "close").tap()
    await type_line(bo, "/kv set rope 41")
    await expect(bo.locator("article").last).to_contain_text("41")
    await type_line(bo, "/web")
    await expect(bo.locator(".chat")).to_contain_text(slow.word("move"))

    bo.on("dialog", lambda question: question.accept())
    await bo.locator(".me").tap()
    await slow.button(bo, "sign_out").tap()
    await expect(bo.locator(".porch > p")).to_have_text(slow.word("friend_ended", name="Bo Jansen"))
    await bo.reload()  # As on a new device.
    await expect(bo.locator(".porch")).to_contain_text(slow.word("friend_about"))

    await slow.button(morgan, "invite").tap()
    await slow.button(morgan, "someone_new").tap()
    await bo.goto(await morgan.locator("dialog input").input_value())
    await bo.locator("input[name=name]").fill("bo jansen")
    await slow.button(bo, "sit").tap()
    await expect(bo.locator(".complaint")).to_contain_text("web invite @Bo Jansen")

    await slow.button(morgan, "close").tap()
    await slow.button(morgan, "invite").tap()
    await morgan.get_by_role("button", name="Bo Jansen").tap()
    await bo.goto(await morgan.locator("dialog input").input_value())
    await expect(bo.locator("h1")).to_have_text(slow.word("welcome_back", name="Bo Jansen"))
    await slow.button(bo, "sit").tap()
    await type_line(bo, "/kv add rope 1")
    await expect(bo.locator("article").last).to_contain_text("41 → 42")


async def test_a_name_with_spaces_needs_no_quotes_and_a_new_link_takes_no_seat(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)

    async def link(line="/web invite"):
        return (await morgan.say(line))["data"]["link"]

    bo, jansen = [await redeem(group, await link(), name=name) for name in ("Bo", "Bo Jansen")]
    assert await redeem(group, await link(), name="Bo Jansen") == "friends_name"
    for typed in ("@Bo Jansen", '@"Bo Jansen"', "＠Bo Jansen", "bo jansen", '"Bo Jansen"'):
        again = await redeem(group, await link(f"/web invite {typed}"), name="Bo Jansen")
        assert await user_of(again) == await user_of(jansen), typed
    assert await redeem(group, await link("/web invite @Bo"), name="Bo Jansen") == "name_taken"
    for other in (ann, bo):
        assert not (await other.say("/web invite @Bo Jansen"))["ok"]
    assert "with no name" in (await morgan.say("/web invite @Cy Young"))["text"]

    assert "Bo Jansen's links" in await group.say(group.admin, "/web revoke @Bo Jansen")
    assert [(await each.run("roll"))["status"] for each in (bo, jansen)] == [200, 401]


async def test_no_part_of_a_web_line_is_passed_over(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    kit = await redeem(group, (await morgan.run("web invite"))["data"]["link"], name="Kit")
    lines = (
        "invite",
        "invite @Kit",
        "revoke",
        "revoke @Kit",
        "revoke all",
        "relay",
        "relay off",
        "link",
        "token",
    )
    for line in lines:
        for word in ("now", "7", '""', "@Nobody", "@Kit @Ann"):
            assert not (await morgan.say(f"/web {line} {word}"))["ok"], (line, word)
    for line in ("/web revoke all @Kit", "/web revoke @Kit all"):
        assert not (await morgan.say(line))["ok"], line
    for line in ("/web link @Ann", "/web token 7"):
        assert "doesn't belong" in await group.say(group.admin, line)
    assert [(await each.run("roll"))["status"] for each in (morgan, ann, kit)] == [200] * 3


async def test_a_friend_moves_to_another_device_unaided(group, visit):
    morgan = await group.program(group.admin)
    laptop = await visit((await morgan.run("web invite"))["data"]["link"], "Kit")
    await type_line(laptop, "/kv set rope 41")
    await laptop.locator(".me").click()
    await laptop.get_by_role("button", name="Move to another device").click()
    phone = await visit(link := await laptop.locator("dialog input").input_value())
    await type_line(phone, "/kv add rope 1")
    await expect(phone.locator("article").last).to_contain_text("41 → 42")
    await expect(laptop.locator(".porch")).to_contain_text("Your seat has moved")
    assert await redeem(group, link) == "bad_link"


async def test_a_link_to_move_ends_with_its_token(group):
    morgan = await group.program(group.admin)

    async def move(program):
        return (await program.request("POST", "session/move"))["link"]

    kit = await redeem(group, (await morgan.run("web invite"))["data"]["link"], name="Kit")
    first, second = await move(kit), await move(kit)
    kit = await redeem(group, first)
    assert await redeem(group, second) == "bad_link"
    revoked, signed_out = await move(kit), await move(morgan)
    await morgan.say("/web revoke @Kit")
    await morgan.request("DELETE", "session")
    assert [await redeem(group, link) for link in (revoked, signed_out)] == ["bad_link"] * 2
