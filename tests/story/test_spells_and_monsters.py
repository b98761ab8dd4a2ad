"""Spells and monsters' own turns at a table with a story."""

import pytest

from tests.support.story import start_fight


@pytest.fixture
async def casters(friends):
    for who in "ABC":
        await friends(who, "/sheet level 3 hp 15 hpmax 20 int 16 dex 10 ac 10 spellcasting:int")
        await friends(who, "/game slots init 4 2")
    await friends("A", "/story start manor")
    for who in "ABC":
        await friends(who, "/story join")
    await friends.plays("A", start_fight("ogre", aim="B"), dice="1 10 20 15")
    return friends


async def test_a_spell_that_helps_needs_no_approval(casters):
    assert "C: regains 4" in await casters("B", "/cast cure wounds -t C", dice="1")
    assert "B: Bless" in await casters("C", "/cast bless -t B,C")


@pytest.mark.parametrize(
    "line", ["/cast magic missile -t C", "/cast cure wounds -t B -i", "/cast sleep -t C", "/cast bane -t C"]
)
async def test_a_spell_on_a_friend_or_with_no_slot_is_held(casters, line):
    assert "Not done yet" in await casters("B", line, dice="" if "sleep" not in line else "8 8 8")
    assert (await casters.value("C", "hp"), await casters.value("B", "Slot1")) == (15, 4)


async def test_a_player_has_one_spell_attack_in_a_turn(casters):
    assert "Ogre is hurt" in await casters("B", "/cast fire bolt -t ogre", dice="15")
    assert "on their turn" in await casters("B", "/cast fire bolt -t ogre")


async def test_monsters_need_no_approval_to_hit(casters):
    for who in "BC":
        await casters(who, "/init next")
    assert "Ogre · Greatclub → B: Hit (21), 6 damage" in await casters("A", "/init next", dice="15 1 1")
    assert await casters.value("B", "hp") == 9
    assert "✗" in await casters("B", "/init auto off")
