"""A story opens no secret that the seat would keep shut."""

import pytest

MODULE = "## Opening\nRain.\n\n## Truth\nThe BUTLER did it."


@pytest.fixture
def world(world, tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios/manor.md").write_text(MODULE)
    # No line here reaches the model.
    unused = {"TABARD_LLM_BASE_URL": "http://127.0.0.1:9/v1", "TABARD_LLM_MODEL": "unused"}
    world.settings |= {**unused, "TABARD_LLM_TABLES": "qq:hall"}
    world.restart()
    return world


async def test_spoiling_a_story_leaves_out_what_the_keeper_hid_before_it(world):
    await world.do("Ada", "/secret set heir OLDER", "/npc new Ghoul hp 98765", "/story start manor")
    await world.do("Max", "/story join", "/story spoil")
    assert "BUTLER" in world.seen["Max"]
    assert "OLDER" not in world.seen["Max"] and "98765" not in world.seen["Max"]


async def test_an_assisted_storys_sections_keep_the_seat_from_being_claimed(world):
    await world.do("Max", "/story start assisted manor", "/keeper free")
    assert "holds secrets" in await world.refused("Bob", "/keeper claim")
    await world.do("Max", "/keeper claim")


async def test_an_invited_friend_cannot_take_the_seat_by_starting_a_story(world):
    assert "keeper" in await world.refused("Kit", "/story start assisted manor")


async def test_a_story_does_not_put_a_members_earlier_change_out_of_an_admins_reach(world):
    await world.do("Ada", "/kv group set gold 500")
    await world.do("Max", "/kv group set gold 0", "/story start manor")
    await world.refused("Ada", "/undo @Max")
    await world.do("Ada", "/story end", "/story approve")
    assert "story's start or end" in await world.refused("Max", "/undo")
    await world.do("Ada", "/undo @Max")
    assert (await world.do("Bob", "/kv group list")).data == {"gold": 500}
    assert "BUTLER" not in world.seen["Max"] + world.seen["Bob"]
