"""A player's place in a story's fight is rolled once."""

from tests.support.model import call
from tests.support.story import turn


async def test_only_the_game_master_changes_a_place(table):
    joins = call("combat_add", name="Ghoul", place="12"), call("combat_join", place="13")
    await table("A", "/gm fight", *turn(*joins))
    for line in ("/init join", ".ri", "/init add A", "/init set A 1d20"):
        assert "the first one counts" in await table("A", line)
    await table("A", "/gm I was ready", *turn(call("combat_join", character="A", place="15")))
    assert [each["initiative"] for each in (await table.send("A", "/init")).data["order"]] == [15, 12]
