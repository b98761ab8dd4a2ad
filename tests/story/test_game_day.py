"""Call of Cthulhu's game day and pushed rolls, in a story."""

from tests.support.model import call
from tests.support.story import act, turn


async def test_the_model_ends_a_day_in_which_sanity_was_lost(cthulhu):
    await cthulhu(
        "B", "/gm We look", *turn(call("sanity_check", loss="9/9", character="all")), dice="10 10 10"
    )
    assert (await cthulhu("C", "/day")).count("9/10") == 3
    assert "new game day" in await cthulhu("B", "/gm We sleep", *turn(act("day end")))
    assert "Day 2" in await cthulhu("C", "/story journal")
    assert "Nobody" in await cthulhu("C", "/day")


async def test_a_player_can_neither_end_the_day_nor_shed_insanity(cthulhu):
    await cthulhu("B", "/sheet san-10")
    assert (await cthulhu("B", "/day end")).startswith("✗")
    await cthulhu("B", "/log new")
    await cthulhu("B", "/log end")
    assert "Not done yet" in await cthulhu("B", '/sheet del "indefinite insanity"')
    assert "10/10 lost today, indefinite insanity" in (await cthulhu("B", "/day")).lower()


async def test_an_admins_log_ends_the_day_without_approval(cthulhu):
    await cthulhu("B", "/madness", dice="1 1")
    await cthulhu("A", "/log new")
    assert "over for B" in await cthulhu("A", "/log end")
    assert "Nobody" in await cthulhu("B", "/day")


async def test_the_model_is_told_of_a_push(cthulhu):
    await cthulhu("B", "/check listen", dice="70")
    assert "pushed" in await cthulhu("B", "/push", dice="80")
    await cthulhu("B", "/gm What now?", *turn())
    assert "(80/40) · pushed" in cthulhu.resolving["messages"][-1]["content"]
