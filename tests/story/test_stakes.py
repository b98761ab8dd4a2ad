"""A check carries its consequence, whoever rolls it."""

from tabard_gm.claims import Numbers, without_unfounded
from tests.support.model import call, calls, says
from tests.support.story import give, sent

MUD = "Somebody came in from the garden last night."


def check(skill, **more):
    return call("check", skill=skill, **more)


async def test_each_character_pays_for_their_own_roll_and_the_rest_is_on_request(keep):
    trap = check("dex save dc 13", damage="2d6", half=True, condition="prone", character="all")
    shown = await keep.plays("B", trap, dice="3 4 4  18 3 3  2 1 1")
    assert await keep.values("hp") == [7, 12, 13]
    assert "C: prone" in shown and "[4, 4]" not in shown
    assert shown.endswith("A: hp 15 → 7 · B: hp 15 → 12 · C: hp 15 → 13")
    everything = await keep("C", "/story receipts")
    assert [f"{who}: prone" in everything for who in "ABC"] == [True, False, True] and "[4, 4]" in everything


async def test_a_success_costs_nothing_and_finds_its_clue_and_a_failure_keeps_that_secret(keep):
    search = check("investigation", damage="3", clue="Mud", success="Yes.", failure="No.")
    shown = await keep.plays("A", search, dice="2")
    assert "Mud" not in shown + sent(keep.narrating) + await keep("A", "/story journal")
    assert "New clue: Mud" in await keep.plays("B", search, dice="19")
    assert MUD in sent(keep.narrating) and MUD in await keep("C", "/story journal")
    assert await keep.values("hp") == [12, 15, 15]
    unsound = check("arcana", clue="Dragon"), check("history", ask=True, damage="?")
    assert "Dragon" not in await keep.plays("A", *unsound, dice="20")
    assert ["error" in each for each in keep.tool_results] == [False, True]


async def test_an_asked_check_has_its_stakes_whether_it_is_typed_or_skipped(keep):
    await keep("A", "/log new")
    asked = check(
        "investigation dc 12", ask=True, damage="1d4", condition="dazed", clue="Mud", character="all"
    )
    assert "Mud" not in await keep.plays("A", asked) + await keep("A", "/story status")
    shown = await keep("A", "/check investigation +1d4", dice="20 4  11 3")
    assert "Failure (11 against" in shown and "left out: +1d4" in shown and "A: dazed" in shown
    assert "New clue: Mud" in await keep("B", "/check", dice="12")
    assert "C · Investigation: Failure" in await keep("A", "/story skip", dice="1 2")
    assert await keep.values("hp") == [12, 15, 13]
    assert [each["checks"] for each in (await keep.send("A", "/log stat")).data] == [1, 1, 1]
    assert "roll" not in await keep("A", "/story status")


async def test_guidance_counts_where_the_effect_is_there(keep):
    await keep.plays("A", call("effect", name="guidance"), check("stealth dc 12", ask=True))
    shown = await keep("A", "/check stealth +1d4", dice="1 1 1  8 2")
    assert "Success (12 against" in shown and "left out" not in shown


async def test_a_check_that_the_model_rolls_after_asking_is_no_longer_owed(keep):
    await keep.plays("A", check("stealth", ask=True), check("stealth"))
    assert "roll" not in await keep("A", "/story status")
    assert not (await keep.plays("A")).startswith("✗")


async def test_in_chinese_a_check_has_stakes_and_sc_answers_one_of_sanity(house):
    assert "新线索：泥印" in await house.plays("A", check("侦查", clue="泥印"), dice="30")
    await house.plays("A", check("闪避 困难", ask=True, damage="1d3"))
    assert "失败（30/20）" in await house("A", ".ra 闪避", dice="30 2") and "8/10" in await house(
        "A", ".st show"
    )
    for typed in (".sc 1/1d6", ".sc"):
        await house.plays("B", check("理智", ask=True))
        assert "失败（90/" in await house("B", typed, dice="90 3")
        assert "请B" not in await house("B", ".story status")
    await house.plays("A", call("sanity_check", loss="1/1d6", character="所有人"), dice="10 90 3 90 2")
    assert await house.values("理智") == [49, 44, 48]


async def test_a_check_is_failed_at_its_price_by_deleting_the_skill(house):
    await house("A", ".st 杂耍5")
    await house.plays("A", check("杂耍", ask=True, damage="2"))
    await house("A", ".st del 杂耍")
    assert "10 → 8" in await house("A", ".ra")


async def test_a_true_sum_is_left_alone(keep):
    told = "You take 7 damage and find 80 gold."
    work = calls(call("harm", damage="4"), call("harm", damage="3"), give("50 gp"), give("30 gp"))
    assert (await keep("A", "/gm On", work, says(told), says(told))).startswith(told)
    assert len(keep.model.requests) == 3
    rule = "Sleep rolls 5d8 for its hit points."
    assert without_unfounded(rule, Numbers(set(), set())) == rule


async def test_receipts_stay_short_whatever_a_turn_does(keep):
    """`plays` fails on more than five lines, or on JSON."""
    everything = [
        give("rope, torch, 3 gp, 5 xp", character="all"),
        call("effect", name="poisoned"),
        call("kv_write", key="pack", value={"rope": 2, "gems": ["jade", {"cut": "oval"}]}),
        call("kv_write", key="map", value=[["a"], "b\nc\nd"], scope="group"),
        *(give(f"{gold} gp") for gold in range(901, 905)),
        *(check(skill, ask=True, character=who) for skill, who in (("arcana", "B"), ("stealth", "C"))),
    ]
    assert "A: poisoned" in await keep.plays("A", *everything[:4])
    assert "/story approve 4" in (shown := await keep.plays("A", *everything)) and "/check Stealth" in shown
    assert '{"' not in await keep("A", "/undo") + await keep("A", "/story receipts")
