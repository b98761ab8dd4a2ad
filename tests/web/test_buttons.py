"""The page's buttons, on phones with a slow line: one press is one action, and none only refuses."""

import pytest

from tests.support.model import call, calls, says
from tests.web.support import at_both_tables, presses_done, tap_twice, type_line

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

# It runs in the page, so that the second tap comes just after the slide however busy the machine is.
TAP_AGAIN_AFTER_THE_SLIDE = """(first) => new Promise((done) => {
  const { x, y, width, height } = first.getBoundingClientRect();
  const place = { clientX: x + width / 2, clientY: y + height / 2, detail: 1, bubbles: true };
  const pressed = first.dataset.press;
  first.dispatchEvent(new MouseEvent("click", place));
  const look = () => {
    const other = document.elementFromPoint(place.clientX, place.clientY).closest("[data-press]");
    if (!other || other.dataset.press === pressed) return requestAnimationFrame(look);
    other.dispatchEvent(new MouseEvent("click", place));
    done(other.dataset.press);
  };
  look();
})"""


def posts_of(page):
    """The actions that a page runs from now on."""
    sent = []

    def note(request):
        if request.method == "POST" and "/actions/" in request.url:
            sent.append(request.url.partition("/actions/")[2])

    page.on("request", note)
    return sent


@at_both_tables
async def test_undo_twice_undoes_one_change_and_only_what_can_be_undone_is_offered(slow):
    group = slow.group
    await (program := await group.program(group.member)).follow()
    await group.say(group.admin, "/kv group set map 1")
    for name, value in (("rope", 1), ("rope", 2), ("oil", 1), ("torch", 1), ("chalk", 1)):
        await group.say(group.member, f"/kv group set {name} {value}")
    ann = await slow.sit(group.member, "history")
    sent, rows = posts_of(ann), ann.locator(".entries li")
    await expect(slow.button(rows, "undo")).to_have_count(4)  # Not Morgan's, nor the rope that was set again.
    await tap_twice(slow.button(rows.filter(has_text="chalk"), "undo"))
    await presses_done(ann)
    assert sent == ["undo"]
    assert (await program.query("kv list", scope="group"))["data"] == {
        "map": 1,
        "rope": 2,
        "oil": 1,
        "torch": 1,
    }

    # The undo's own row pushes the others down, so that torch's button comes to lie where oil's was.
    slid = await slow.button(rows.filter(has_text="oil"), "undo").evaluate(TAP_AGAIN_AFTER_THE_SLIDE)
    await presses_done(ann)
    assert slid.startswith("undo") and sent == ["undo"] * 2
    await slow.open(ann, "chat")
    await expect(slow.button(ann.locator(".chat"), "undo")).to_have_count(2)
    await slow.button(ann.locator("article", has_text="torch"), "undo").tap()
    await expect(slow.button(ann.locator(".chat"), "undo")).to_have_count(1)
    assert (await program.query("kv list", scope="group"))["data"] == {"map": 1, "rope": 2}


@at_both_tables
async def test_presses_that_are_meant_all_count(slow):
    group = slow.group
    await group.say(group.member, "/sheet set hp 3/12")
    ann, program = await slow.sit(group.member), await group.program(group.member)
    sent = posts_of(ann)
    await type_line(ann, "/roll 2d6")
    again = ann.locator("article button").last
    await tap_twice(again)
    await presses_done(ann)
    await again.tap()
    await expect(ann.locator("article .rolls")).to_have_count(3)
    assert sent == ["roll"] * 2

    await slow.open(ann, "sheet")
    await tap_twice(ann.locator(".gauge .step").nth(1))
    await ann.locator(".gauge .step").nth(1).tap()
    await expect(ann.locator(".gauge input").first).to_have_value("6")

    await slow.open(ann, "logs")
    await tap_twice(slow.button(ann, "log_new"))
    await slow.button(ann, "log_off").tap()
    await slow.button(ann, "log_on").wait_for()
    assert sent[5:] == ["log/new", "log/off"]
    assert [log["state"] for log in (await program.query("log list"))["data"]] == ["paused"]


async def test_a_story_from_an_empty_table_to_a_pause(slow, narrator):
    group, skill = slow.group, slow.pick("Stealth", "侦查")
    morgan, ann = await slow.sit(group.admin), await slow.sit(group.member)
    await ann.locator("#begin-story").tap()
    await ann.locator(".modules li", has_text=slow.pick("Mill", "鸬鹚礁")).get_by_role("button").tap()
    await expect(morgan.locator(".welcome")).to_contain_text(slow.word("story_about"))
    await expect(morgan.locator("#begin-story")).to_have_count(0)
    morgans, anns = await group.program(group.admin), await group.program(group.member)
    for program in (morgans, anns):
        await program.say("/story join")

    # Her requests: she may only withdraw them, and each of his presses decides one.
    for key in ("str", "dex", "con", "int"):
        await anns.run("kv set", key=key, value=999)
    await expect(slow.button(ann, "withdraw")).to_have_count(4)
    await expect(slow.button(morgan, "approve")).to_have_count(4)
    assert not await ann.locator("[data-press^='story approve']").count()
    await slow.button(ann, "withdraw").last.tap()
    await expect(slow.button(morgan, "approve")).to_have_count(3)
    sent = posts_of(morgan)
    await tap_twice(slow.button(morgan, "approve").first)
    await presses_done(morgan)
    slid = await slow.button(morgan, "approve").last.evaluate(TAP_AGAIN_AFTER_THE_SLIDE)
    await presses_done(morgan)
    assert (slid, sent) == ('story approve {"number":2}', ["story/approve"] * 2)
    await slow.button(morgan, "deny").tap()
    await expect(ann.locator(".request")).to_have_count(0)

    # A check that she owes is still there after a reload, and is rolled once.
    wording = f"{skill} dc 12" if skill.isascii() else skill
    narrator.script = [calls(call("check", ask=True, skill=wording)), says("The stair creaks.")]
    await anns.say("/gm I go down")
    await ann.reload()
    await expect(ann.locator(".chat .request")).to_contain_text(slow.word("check_owed", wording=wording))
    await expect(morgan.locator(".requests")).to_contain_text(skill)
    assert not await morgan.locator(".chat [data-press^=check]").count()
    hurt, sent = call("kv_update", key="hp", delta="-1"), posts_of(ann)
    narrator.script = [calls(hurt), says("Nothing stirs."), says("Nothing stirs below.")]
    await tap_twice(ann.locator(".chat .request button"))
    await expect(ann.locator(".narration").last).to_contain_text("Nothing stirs below.")
    await presses_done(ann)
    assert sent == ["story/roll"]

    # The turn's Undo, which in a story asks the other player.
    await expect(slow.button(ann.locator(".narration").last, "undo")).to_be_visible()
    await slow.open(ann, "history")
    await slow.button(ann.locator(".entries li").first, "undo").tap()
    await slow.button(morgan, "approve").tap()
    await expect(ann.locator(".undone")).to_have_count(1)

    await anns.say("/story pause")
    title = (await anns.query("story status"))["data"]["title"]
    await expect(morgan.locator(".request")).to_contain_text(slow.word("story_paused", title=title))
    await expect(morgan.locator(".welcome")).not_to_contain_text(slow.word("story_about"))
    narrator.script = [says("So far, a stair.")]
    await slow.button(morgan, "story_resume").tap()
    await expect(morgan.locator(".welcome")).to_contain_text(slow.word("story_about"))


async def test_an_assistants_turn_has_undo_for_whoever_asked(slow, narrator):
    group = slow.group
    ann, program = await slow.sit(group.member), await group.program(group.member)
    narrator.script = [calls(call("kv_update", key="rope", delta="2")), says("You find rope.")]
    await type_line(ann, "/gm I search")
    await slow.button(ann.locator(".narration"), "undo").tap()
    await expect(slow.button(ann, "undo")).to_have_count(0)
    assert (await program.query("kv list"))["data"] == {}


async def test_trying_a_call_changes_nothing_and_is_only_for_buttons_that_lapse(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    undo = {
        "action": "undo",
        "arguments": {"entry": (await morgan.run("kv set", key="rope", value=1))["entry"]},
    }

    async def offers(program, *tried):
        headers = {"Authorization": f"Bearer {program.token}"}
        async with group.http.post(
            f"{program.address}/offers", json={"calls": tried}, headers=headers
        ) as sent:
            return await sent.json()

    assert (await offers(morgan, undo, undo), await offers(ann, undo)) == ([True, True], [False])
    assert (await morgan.query("kv list"))["data"] == {"rope": 1}
    assert (await offers(ann, {"action": "roll"}))["error"] == "never_lapses"
    assert (await offers(ann, *[undo] * 25))["error"] == "bad_field"
    for count in range(100):
        assert await offers(morgan, undo) == [True]
        await ann.run("kv set", key="oil", value=count + 1)
    assert await offers(morgan, undo) == [False]
