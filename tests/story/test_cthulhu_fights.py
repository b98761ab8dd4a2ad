"""A Call of Cthulhu fight at a table with a story."""

import pytest

from tests.support.model import says
from tests.support.story import HELD, NARRATION, act, start_fight


@pytest.fixture
async def fight(friends):
    await friends("A", "/set coc")
    for who in "ABC":
        await friends(who, "/sheet con 50 siz 50 dex 60 brawl 50 first aid 50")
        await friends(who, "/attack add gun handgun 50 1d6 range 10 ammo 6")
    (friends.engine.settings.data / "scenarios" / "manor.md").write_text("# Manor\n\n## Opening\nRain.\n")
    await friends("A", "/story start manor")
    for who in "ABC":
        await friends(who, "/story join")
    friends.model.otherwise = lambda request: says(NARRATION)
    await friends.plays("A", start_fight("Thug", aim="B", hp=20, attack=40, damage="1d8"))
    return friends


async def pass_to_the_thug(fight):
    for _ in "ABC":
        shown = await fight("A", "/story skip")
    assert "Thug → B" in shown


async def test_a_player_has_one_attack_in_a_turn_and_reloads_in_the_next(fight):
    assert "hit, 3 damage" in await fight("A", "/attack gun Thug", dice="50 3")
    for line in ("/attack gun Thug", "/reload"):
        assert "on their turn" in await fight("A", line)
    for _ in "BC":
        await fight("A", "/story skip")
    assert "5 → 6" in await fight("B", "/dodge", dice="99 99")


async def test_what_a_player_could_abuse_is_held(fight):
    for line in ("/attack gun C", "/maneuver C trip", "/attack add cannon handgun 9d6"):
        assert HELD in await fight("A", line)
    edges = ("/attack gun Thug bonus", "/attack gun Thug point-blank", "/attack unarmed Thug surprise")
    assert [HELD in await fight("B", line) for line in edges] == [False, False, True]


async def test_a_monster_attacks_and_the_player_defends_and_is_treated(fight):
    await pass_to_the_thug(fight)
    assert "stays conscious" in await fight("B", "/dodge", dice="40 90 5 50")
    assert "B regains 1 HP" in await fight("A", "/firstaid B", dice="50")
    assert await fight.value("B", "HP") == 6


async def test_the_model_defends_as_a_player_says(fight):
    await pass_to_the_thug(fight)
    told = await fight.plays("B", act("defend", "dodge"), dice="40 10")
    assert "▸ Thug → B (attack): dodged" in told and told.endswith("Round 2 · @A is up")
