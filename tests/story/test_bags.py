"""Bags open no way round a story's limits."""

import pytest

HELD = "Not done yet"


@pytest.mark.parametrize(
    "line",
    [
        "/bag add rubies 500",
        "/bag add 500个宝石",
        '/bag add "1 ruby" 500',
        "/bag add 500gp",
        '/kv push bag "ruby x500"',
        "/sheet ac_bonus 9",
    ],
)
async def test_a_large_gain_is_held(table, line):
    assert HELD in await table("A", line)


async def test_small_gains_add_up(table):
    assert HELD not in await table("A", "/bag add ruby 60")
    assert HELD in await table("A", "/bag add ruby 60")
    assert HELD not in await table("A", "/use ruby")


async def test_a_gift_is_free_unless_it_comes_from_a_character_who_is_not_in_play(table):
    await table("A", "/bag add ruby")
    assert "gives" in await table("A", "/give @B ruby")
    assert "ruby" in await table("B", "/bag") and "ruby" not in await table("A", "/bag")
    await table("D", "/sheet gold 5000")
    assert HELD in await table("D", "/give @B 5000gp")


async def test_nobody_awards_or_takes_from_another(table):
    await table("B", "/bag add ruby")
    for line in ("/award @A ruby", "/give @A ruby from @B"):
        await table("A", line)
        assert "ruby" not in await table("A", "/bag")


async def test_better_equipment_is_held_as_it_is_got_and_then_worn_freely(table):
    assert HELD in await table("A", "/bag add plate +3, greatsword")
    await table("B", "/story approve")
    for line in ("/equip plate +3", "/equip greatsword"):
        assert HELD not in await table("A", line)
    assert await table.value("A", "ac") == 21
