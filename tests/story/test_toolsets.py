"""Which tools a story's turn is offered, and what a turn costs."""

import json

from tabard_gm.model.tokens import tokens_in
from tests.support.model import call, calls
from tests.support.story import NARRATION, offered, sent, start_fight

ALWAYS = {"roll_dice", "kv_read", "kv_write", "kv_update", "check", "harm", "give", "take", "act", "look_up"}
MAX_SCHEMA_TOKENS = 1_800


def schema_tokens(request):
    return tokens_in(json.dumps(request["tools"], ensure_ascii=False))


async def require_few_tools(table, monster):
    await table.plays("A", start_fight(monster), dice="1")
    outside = table.model.requests[0]
    await table.plays("A", call("end_fight", tell="It is over."))
    inside = table.resolving
    assert offered(outside) & offered(inside) >= ALWAYS
    assert offered(outside) - offered(inside) >= {"end_scene", "end_story"}
    assert "end_fight" in offered(inside) - offered(outside)
    await table.plays("A")
    assert offered(table.resolving) == offered(outside)
    return max(map(schema_tokens, (outside, inside)))


async def test_dnd_has_few_tools_and_only_those_that_the_scene_needs(keep):
    assert await require_few_tools(keep, "commoner") <= MAX_SCHEMA_TOKENS
    assert "sanity_check" not in offered(keep.resolving)


async def test_call_of_cthulhu_has_too_and_a_chase_only_once_someone_runs(house):
    assert await require_few_tools(house, "食尸鬼") <= MAX_SCHEMA_TOKENS
    assert offered(house.resolving) & {"sanity_check", "chase_start"} == {"sanity_check"}
    await house.plays("A", saying="我拔腿就跑")
    assert "chase_start" in offered(house.resolving)


async def test_a_call_that_says_what_is_perceived_makes_a_turn_of_two_requests(keep):
    sneak = call("check", skill="stealth", success="Nobody stirs.", failure="A board creaks.")
    for work, die, told, untold in [
        (sneak, "20", "Nobody stirs", "creaks"),
        (sneak, "1", "A board creaks", "stirs"),
        (call("harm", damage="1d4", tell="A tile falls."), "2", "A tile falls", "stirs"),
    ]:
        del keep.model.requests[:]
        await keep.plays("A", work, dice=die)
        assert len(keep.model.requests) == 2 and told in sent(keep.narrating)
        assert untold not in sent(keep.narrating)


async def test_what_was_to_be_told_of_a_held_or_refused_call_is_dropped(keep):
    for tool in ("give", "take"):
        del keep.model.requests[:]
        await keep.plays("A", call(tool, what="5000 gp" if tool == "give" else "ruby", tell="It glitters."))
        assert len(keep.model.requests) == 3 and "glitters" not in sent(keep.narrating)


async def test_a_tool_that_is_not_offered_runs_or_says_what_to_do_first(keep):
    await keep("A", "/gm Ready", calls(call("end_fight"), call("fly"), call("kv_list")))
    too_soon, unknown, listed = keep.tool_results
    assert "start_fight" in too_soon["error"] and listed["hp"] == 15
    assert "start_fight" in unknown["error"] and "end_fight" not in unknown["error"]


async def test_an_effect_is_put_on_and_ended_outside_a_fight(keep):
    await keep.plays("A", call("effect", name="poisoned", character="A, B"))
    assert "2d20kl1" in await keep("B", "/check stealth")
    assert "poisoned ends" in await keep.plays("B", call("effect", name="poisoned", ends=True))
    assert ["2d20" in await keep(who, "/check stealth") for who in "AB"] == [True, False]


async def test_what_is_too_long_for_the_prompt_can_be_looked_up(friends):
    rooms = "".join(f"## Room {number}\n{'Dust lies thick. ' * 200}Door {number}7.\n" for number in range(5))
    await friends.begin(f"## Opening\nA door.\n{rooms}", "/sheet hp 5", players="A")
    await friends.plays("A", call("look_up", query="Room 4"), call("look_up", query="fireball"))
    assert "Door 47" not in friends.resolving["messages"][1]["content"]
    room, spell = friends.tool_results
    assert room["module"].endswith("Door 47.") and "8d6" in spell["rules"]


async def test_a_hundred_thanks_cost_a_few_requests_in_a_story_and_out_of_one(keep):
    for where in ("main", "tavern"):
        keep.terminal.steer(f":at {where}")
        del keep.model.requests[:]
        for _ in range(100):
            await keep("B", "@bot thanks")
        assert 1 <= len(keep.model.requests) <= 2
        assert await keep("B", f"@bot {'6' * 3_000} gold, I say") == NARRATION
