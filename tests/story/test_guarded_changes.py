"""Attacks and changes that need approval although they raise no number on a sheet."""

import pytest

from tabard_gm.claims import Numbers, unfounded
from tests.support.model import call
from tests.support.story import turn

HELD = "Not done yet"


@pytest.fixture
async def fight(table):
    joins = [call("combat_add", name="Ghoul", place="1"), call("combat_join", character="A", place="20")]
    await table("A", "/gm fight", *turn(*joins, call("save_attack", name="Axe", bonus="5", damage="1d8")))
    return table


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("/init effect A godly -b 50 -ac 50", "A gets the effect godly +50 AC+50"),
        ("/init effect Ghoul poisoned", "Ghoul gets the effect poisoned dis"),
        ("/init effect A sly -b -1*-9", "sly"),
        ("/sheet immune:all", "all"),
        ("/sheet gold+101 resist:fire", "gold 10 → 111, resist = fire"),
        ("/attack add Nuke 20 20", "A: attacks.Nuke = bonus +20, damage 20"),
        ("/kv set attacks.Axe.damage 9", "damage"),
    ],
)
async def test_a_player_cannot_type_an_advantage(fight, line, shown):
    before = (await fight.send("A", "/history")).data
    assert HELD in (held := await fight("A", line)) and shown in held
    assert (await fight.send("A", "/history")).data == before
    assert (await fight("B", "/story approve")).startswith("B approved.")
    assert len((await fight.send("A", "/history")).data) > len(before)


async def test_a_mere_label_and_a_passing_turn_need_nobody(fight):
    await fight("A", "/gm bless me", *turn(call("combat_effect", name="A", effect="blessed", rounds=3)))
    for line in (
        "/init effect A muddy",
        "/init effect A poisoned",
        "/init effect A lame -b -2",
        "/init next",
    ):
        assert HELD not in await fight("A", line)


async def test_the_model_cannot_be_talked_into_a_large_bonus_or_immunity(fight):
    boons = [call("combat_effect", name="A", effect=name, bonus="4") for name in ("lucky", "luckier")]
    await fight("A", "/gm make me a god", *turn(*boons, call("kv_write", key="immune", value="all")))
    assert ["held" in each for each in fight.tool_results] == [False, True, True]


async def test_death_cannot_be_typed_away(fight):
    await fight("A", "/gm ouch", *turn(call("kv_update", key="hp", delta=-15)))
    assert "1" in await fight("A", "/deathsave", dice="5")
    for line in ("/deathsave reset", "/deathsave success"):
        assert HELD in await fight("A", line)
    assert "can't act" in await fight("A", "/attack axe -t Ghoul")
    boosted = await fight("A", "/deathsave +1", dice="17")
    assert "as 1d20+1" in boosted and "18" not in boosted and "success" not in boosted.lower()
    assert "dead" in (await fight("A", "/deathsave", dice="1")).lower()
    assert HELD in await fight("A", "/kv del dead")


async def test_a_wound_leaves_its_mark_freely_and_loses_it_by_agreement(cthulhu):
    assert HELD not in await cthulhu("A", "/sheet hp-6")
    assert f"{HELD}: A: hp 4 → 10, Major wound cleared" in await cthulhu("A", "/sheet hp+6")
    await cthulhu("A", "/gm I rest for a month", *turn(call("kv_update", key="hp", delta=3)))
    assert await cthulhu.value("A", "hp") == 7


async def test_a_second_character_cannot_fight_in_place_of_the_one_in_play(fight):
    for line in ("/character new Fresh", "/attack add Big 30 500"):
        assert HELD not in await fight("A", line)
    assert f"{HELD}: A changes character to Fresh" in await fight("A", "/attack big -t Ghoul")


async def test_a_date_is_no_fortune_and_a_fortune_in_words_is_quoted(table):
    for line in ("/kv push bag 1926年的日志", '/kv push bag "1920s map"', "/kv group set year 1926"):
        assert HELD not in await table("A", line)
    assert f"{HELD}: A: bag + 500 rubies" in await table("A", '/kv push bag "500 rubies"')


@pytest.mark.parametrize(
    "words",
    [
        "You find 9,999 gold.",
        "She hands you $9999.",
        "你得到了9999元。",
        "你捡到9999块大洋。",
        "现金增加了9999。",
    ],
)
def test_money_in_a_narration_needs_a_receipt(words):
    assert unfounded(words, Numbers({9999}, {5})) and not unfounded(words, Numbers(set(), {9999}))


async def test_the_model_can_leave_a_small_debt_but_not_a_huge_one(table):
    await table("A", "/gm pay", *turn(*(call("kv_update", key="gold", delta=by) for by in (-9999, -15))))
    assert "held" in table.tool_results[0]
    assert await table.value("A", "gold") == -5


async def test_dying_takes_nobodys_leave_and_a_granted_blessing_counts(fight):
    blessing = call("combat_effect", name="A", effect="blessed")
    await fight("A", "/gm ouch", *turn(blessing, call("kv_update", key="hp", delta=-15)))
    assert HELD not in await fight("A", "/deathsave", dice="2 1")
    assert HELD not in await fight("A", "/deathsave fail")
    assert "dead" in (died := await fight("A", "/damage 1")).lower() and HELD not in died
    assert HELD in await fight("A", "/sheet dead 0 death failures 1")


async def test_what_a_player_cannot_do_points_to_the_game_master(fight):
    await fight("A", "/gm on", *turn(call("combat_next")))
    for line in ("/init next", "/heal 3 A"):
        assert "/gm" in await fight("B", line)


async def test_a_request_that_can_no_longer_run_says_how_to_drop_it(table):
    for line in ("/damage 5", "/undo", "/damage 1"):
        await table("A", line)
    assert (await table("B", "/story approve")).endswith("Drop the request with /story deny 1.")
