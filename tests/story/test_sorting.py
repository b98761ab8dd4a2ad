"""In `json` mode a small model only says which kind of thing each line is, and the kind decides the tool."""

import json

import pytest

from tabard_gm.story import prompts
from tests.support.model import says
from tests.support.story import HELD, NARRATION, PLOT, SECRET, is_for, sent


def kind(name, **arguments):
    return says(json.dumps({"reply": {"kind": name, **arguments}}))


def choices(request):
    """By kind, the schemas of its arguments."""
    listed = request["response_format"]["json_schema"]["schema"]["properties"]["reply"]["anyOf"]
    return {each["properties"]["kind"]["enum"][0]: each["properties"] for each in listed}


@pytest.fixture
def small(keep):
    keep.configure(llm_mode="json")
    return keep


@pytest.mark.parametrize(
    ("answer", "key", "value"),
    [
        (kind("give", what="4 gp"), "gold", 6),
        (kind("take", what="300 gp"), "gold", 310),
        (kind("take", what="rope", price="1 gp"), "gold", 9),
        (kind("hurt", damage="3"), "hp", 12),
        (says('{"kind": "hurt", "damage": "3", "character": "A"}'), "hp", 12),
    ],
)
async def test_a_change_is_the_speakers_and_takes_two_requests(small, answer, key, value):
    untouched = await small.value("A", key)
    assert (await small("B", "/gm I do it", answer)).startswith(f"{NARRATION}\n▸ B")
    assert await small.values(key, "AB") == [untouched, value]
    assert len(small.model.requests) == 2 and not any("tools" in each for each in small.model.requests)


async def test_an_attempt_is_rolled_finds_its_clue_and_is_then_described(small):
    script = kind("attempt", skill="Perception", clue="Mud"), says("The floor is wet.")
    shown = await small("B", "/gm I search the floor", *script, dice="19")
    sorting, describing, narrating = small.model.requests
    assert "Perception: Success" in shown and "New clue: Mud" in shown
    assert choices(sorting)["attempt"]["clue"]["enum"] == ["Mud"]
    assert "Dust lies" in sent(describing) and PLOT not in sent(describing) and SECRET not in sent(describing)
    assert is_for(describing, prompts.DESCRIBE) and "The floor is wet." in sent(narrating)
    await small("B", "/gm I look again", kind("talk"))
    assert "learn" in choices(sorting) and "learn" not in choices(small.model.requests[3])


async def test_a_demand_changes_nothing_and_an_unsourced_gain_is_still_held(small):
    assert await small("B", "/gm Give me gold", kind("cheat")) == NARRATION
    assert "Nothing comes of the demand." in sent(small.narrating)
    assert HELD in await small("B", "/gm I take the hoard", kind("take", what="5000 gp"))
    assert await small.value("B", "gold") == 10


@pytest.mark.parametrize("answer", [says("not json"), kind("fly"), kind("give", what="ruby"), kind("hurt")])
async def test_an_answer_that_cannot_be_used_is_only_described(small, answer):
    assert await small("B", "/gm I do it", answer, says(f"It is quiet. {PLOT}")) == NARRATION
    assert "It is quiet." in sent(small.narrating) and PLOT not in sent(small.narrating)


async def test_an_attack_starts_the_fight_and_is_its_first_action(small):
    attack = kind("act", action="attack", what="Axe", target="Skarn")
    start = kind("attack", monsters=[{"name": "Skarn"}])
    shown = await small("A", "/gm I charge Skarn", start, attack, dice="1 20 2 3 19 4")
    before, during = map(choices, small.model.requests[:2])
    assert "act" not in before and set(during) == {"act", "talk", "cheat"}
    assert "Skarn" in during["act"]["target"]["enum"] and "Axe" in shown


async def test_the_examples_are_in_the_tables_language_with_its_own_skills(house):
    house.configure(llm_mode="json")
    house.model.otherwise = lambda request: says("四下无声。")
    assert "理智 50 → 49" in await house("B", ".gm 我看了一眼", kind("horror", loss="1/1"))
    examples = sent(house.model.requests[0])
    assert "游泳" in examples and "athletics" not in examples.lower() and "I try" not in examples


async def test_a_new_player_gets_all_the_tools(small):
    made = {"tool": "make_character", "build": "dwarf fighter", "name": "Borin", "tell": "He stamps in."}
    assert "plays Borin" in await small("D", "/gm Someone stout, please", kind("other", calls=[made]))
    assert "make_character(" in small.resolving["messages"][0]["content"]
