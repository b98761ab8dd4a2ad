"""The game master runs a chase, and the players take their own turns in it."""

from tests.support.model import call
from tests.support.story import turn


def chase_tools(request):
    return {name for each in request["tools"] if (name := each["function"]["name"]).startswith("chase_")}


async def start(table):
    await table("B", "/sheet con 50 dex 70")
    await table("C", "/story approve")
    starting = call("chase_start", pursuers="Ghoul mov 8", fleeing="B", route="Stairs jump, Door exit")
    return await table("B", "/gm I run", *turn(starting), dice="43 40")


async def test_the_tools_follow_the_chase_and_no_receipt_has_an_npcs_numbers(cthulhu):
    shown = await start(cthulhu)
    assert "▸ Ghoul · CON: Success" in shown and "43" not in shown
    assert chase_tools(cthulhu.model.requests[0]) == {"chase_start"}
    assert {"chase_move", "act"} <= {each["function"]["name"] for each in cthulhu.resolving["tools"]}
    shown = await cthulhu("B", "/gm I leap", *turn(call("chase_move")), dice="10")
    assert "▸ B reaches Stairs" in shown and "▸ Ghoul reaches place 2" in shown
    assert '"chase": {"round": 1, "turn": "B"' in cthulhu.resolving["messages"][1]["content"]


async def test_a_player_moves_without_approval_but_cannot_steer_the_chase(cthulhu):
    await start(cthulhu)
    for line in ("/chase stop", "/chase put B 4", "/chase remove Ghoul", "/chase place Gate exit"):
        assert (await cthulhu("B", line)).startswith("✗")
    assert (await cthulhu("C", "/chase next")).startswith("✗")
    assert "B takes 2 damage · B HP 8/10" in await cthulhu("B", "/chase move", dice="90 2 1")
