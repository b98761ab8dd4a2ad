"""A story at the table of each of the twelve games."""

import pytest

from tests.story.test_toolsets import MAX_SCHEMA_TOKENS, schema_tokens
from tests.support.games import GAMES
from tests.support.model import call
from tests.support.story import HELD, SCENARIO, start_fight

PLAIN = SCENARIO.partition("## NPC")[0]


async def begin(friends, name):
    await friends("A", f"/set {name}")
    return await friends.begin(PLAIN, f"/sheet {GAMES[name].sheet}", players="A")


@pytest.mark.parametrize("name", GAMES)
async def test_the_model_can_check_harm_and_fight(friends, name):
    game, table = GAMES[name], await begin(friends, name)
    shown = await table.plays("A", call("check", skill=game.check, damage="1"), dice=game.failing)
    assert " → " in shown and HELD not in shown
    assert "@A is up" in await table.plays("A", start_fight("Thug", hp=2))
    shown = await table.plays(
        "A", call("check", skill=game.check), call("harm", damage="2", character="Thug")
    )
    assert "Thug is down" in shown
    assert max(schema_tokens(each) for each in table.model.requests if "tools" in each) <= MAX_SCHEMA_TOKENS


@pytest.mark.parametrize(
    ("name", "tool", "dice", "expected"),
    [
        ("coc6", call("sanity_check", loss="1/1d6"), "90 3", "SAN 50 → 47"),
        ("vampire", call("check", skill="Rouse"), "2", "Hunger 1 → 2"),
        ("blades", call("check", skill="Prowess"), "4", "Stress 0 → 2"),
        ("blades", call("clock", name="Alarm", change="1/4"), "", "1/4"),
    ],
)
async def test_what_the_rules_cost_needs_no_approval(friends, name, tool, dice, expected):
    shown = await (await begin(friends, name)).plays("A", tool, dice=dice)
    assert expected in shown and HELD not in shown


async def test_a_player_rolls_the_check_that_was_asked_at_the_usual_difficulty(friends):
    table = await begin(friends, "vampire")
    await table.plays("A", call("check", skill="Dexterity+Stealth+0", ask=True, damage="2"))
    shown = await table("A", "/check stealth", dice="6 7 2 3")
    assert "3VMI2H1" in shown and "health 5 → 3" in shown


async def test_the_model_may_lower_hunger_and_its_player_must_ask(friends):
    table = await begin(friends, "vampire")
    await table("A", "/sheet hunger 4")
    assert HELD in await table("A", "/sheet hunger-3")
    assert "hunger 4 → 2" in await table.plays("A", call("kv_update", key="Hunger", delta=-2))


async def test_a_player_with_no_sheet_is_not_sent_to_a_builder_that_the_game_lacks(friends):
    table = await begin(friends, "dx3")
    assert "Fill in your own with /sheet" in await table("B", "/story join")


async def test_a_death_save_that_is_passed_needs_no_approval(friends):
    table = await begin(friends, "cyberpunk")
    await table("A", "/sheet hp-40")
    assert "Death Penalty 0 → 1" in await table("A", "/deathsave", dice="1")
    shown = await table("A", "/check death save", dice="1")
    assert "Death Penalty 1 → 2" in shown and HELD not in shown


@pytest.mark.parametrize(
    ("name", "asked", "typed", "expected"),
    [
        ("blades", "Skirmish to hold the door", "skirmish push", ["2BD", "Stress 0 → 2"]),
        ("cyberpunk", "Handgun", "handgun+1 luck 2 at guard 3", ["CP+8>13", "4 → 2", "left out: +1."]),
        ("dx3", "Melee", "body+melee+2d@8", ["2DX+1>=8", "left out: +2d @8."]),
    ],
)
async def test_an_asked_check_takes_only_the_options_that_are_paid_for(friends, name, asked, typed, expected):
    table = await begin(friends, name)
    await table.plays("A", call("check", skill=asked, ask=True))
    shown = await table("A", f"/check {typed}")
    assert all(each in shown for each in expected), shown
