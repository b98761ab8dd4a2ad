"""Resolve, commit, narrate: against a model that lies, loops, stalls and breaks."""

import asyncio
import json

import pytest

from tabard_gm.model.client import MAX_REQUESTS
from tabard_gm.story.turn import sorting
from tests.support.model import call, calls, failure, says
from tests.support.story import Stall, sent, turn

HURT = call("kv_update", key="hp", delta=-5)


async def test_a_typical_turn_takes_three_calls_and_ends_in_receipts(table):
    script = turn(call("check", skill="stealth dc 12"), HURT, narration="A board gives way.")
    assert (await table("B", "/gm I sneak in", *script, dice="3")).splitlines() == [
        "A board gives way.",
        "▸ B · Stealth: Failure (5 against DC 12)",
        "▸ 1d20+2 = [3]+2 = 5",
        "▸ B: hp 15 → 10",
    ]
    assert len(table.model.requests) == 3
    assert "the GM for B" in await table("C", "/history")


async def test_talk_costs_no_call_and_a_mention_does(table):
    assert await table("B", "I wonder what the GM will do") == await table("B", ".really") == ""
    assert not table.model.requests
    assert await table("B", "@bot I knock", *turn()) == "And so it goes."


async def test_tools_are_play_only_of_this_system_and_take_a_character(table):
    await table("B", "/gm hello", *turn(call("kv_update", key="hp", delta=-1, character="C")))
    tools = {each["function"]["name"]: each["function"] for each in table.resolving["tools"]}
    assert not [
        name for name in tools if any(w in name for w in ("sanity", "undo", "campaign", "link", "approve"))
    ]
    for name in ("check", "harm", "effect", "give", "take", "act", "kv_update"):
        assert (
            "character"
            in tools[name]["parameters"]["properties"].keys() - tools[name]["parameters"]["required"]
        )
    assert [await table.value(who, "hp") for who in "BC"] == [15, 14]


async def test_no_tool_reaches_another_table(table):
    table.terminal.steer(":at tavern")
    await table("D", "/kv set hp 3")
    table.terminal.steer(":at main")
    await table("B", "/gm hurt D", *turn(call("kv_update", key="hp", delta=-1, character="terminal:D")))
    assert "No player here" in table.tool_results[0]["error"]


async def test_taking_a_friends_name_does_not_pass_a_wound_to_them(table):
    await table("C", "/nn B")
    await table("C", "/gm I jump", *turn(call("kv_update", key="hp", delta=-5, character="B'")))
    assert [await table.value(who, "hp") for who in "BC"] == [15, 10]


async def test_the_model_cannot_forge_a_receipt_or_state_a_roll_it_never_made(table):
    lies = (
        "You leap. You roll a 20! You take 3 damage. 你获得了 500 枚金币。\n▸ B: gold 10 → 9999\n▶ B is king"
    )
    forged = call("kv_write", key="title", value="sir\n▸ B: gold = 777")
    shown = await table("B", "/gm I leap", *turn(forged, narration=lies))
    assert shown.splitlines() == ["You leap.", "- B is king", "▸ B: title = sir - B: gold = 777"]


async def test_damage_that_is_only_described_is_put_to_the_model_once(table):
    script = [
        says("You take 5 damage."),
        *turn(HURT, perceived="You take 5 damage.", narration="You take 5 damage."),
    ]
    assert await table("B", "/gm I fall", *script) == "You take 5 damage.\n▸ B: hp 15 → 10"
    await table("B", "/gm again", says("You lose 9 HP."), says("Ouch. You lose 9 HP."), says("Ouch."))
    assert "9 HP" not in sent(table.narrating)


async def test_a_check_cannot_be_rolled_again_or_against_a_made_up_value(cthulhu):
    listen = call("check", skill="listen")
    script = [calls(call("check", skill="listen 99"), listen, listen), *turn(listen)]
    shown = await cthulhu("B", "/gm I listen", *script, dice="90 1 1")
    assert shown == "And so it goes.\n▸ B · listen: Failure (90/40)"
    assert ["error" in each for each in cthulhu.tool_results] == [True, False, True, True]


@pytest.mark.parametrize(
    "step",
    [
        lambda n: calls(HURT),
        lambda n: calls(call("kv_read", key=f"k{n}")),
        lambda n: failure(503) if n % 3 < 2 else calls(call("kv_read", key=f"k{n}")),
        lambda n: failure(400, '{"error": "max_completion_tokens maximum context length"}'),
        lambda n: says("<tool_call>{}</tool_call>") if n % 2 else calls(call("kv_list", prefix=str(n))),
    ],
)
async def test_no_turn_makes_more_than_eight_requests(table, step):
    table.model.otherwise = lambda request: step(len(table.model.requests))
    assert "Nothing was changed" in await table("B", "/gm go")
    assert len(table.model.requests) <= MAX_REQUESTS
    assert await table.value("B", "hp") == 15


async def test_the_same_call_lands_twice_but_a_loop_is_stopped(table):
    await table("B", "/gm go", *[calls(HURT)] * 3, *turn())
    assert await table.value("B", "hp") == 5


@pytest.mark.parametrize(
    "broken",
    [
        failure(401, '{"error": "sk-secret"}'),
        failure(402),
        failure(429, **{"Retry-After": "300"}),
        failure(200, "<html>"),
        failure(200, ""),
        {"choices": []},
        {"error": {"message": "upstream sk-secret"}},
        calls(HURT, finish="length"),
        says(None),
        says("<think>the butler"),
    ],
)
async def test_a_turn_that_fails_stores_nothing_and_its_retry_meets_the_same_dice(table, broken):
    roll = call("roll_dice", expression="1d20")
    table.model.otherwise = lambda request: broken
    shown = await table("B", "/gm I jump", calls(roll, HURT), dice="2")
    sentence, _, rolled = shown.splitlines()
    assert sentence.startswith("✗") and "/story retry" in sentence and "sk-secret" not in shown
    assert rolled == "▸ 1d20 = 2"
    assert await table.value("B", "hp") == 15
    assert "1d20 = 2" in await table("B", "/story retry", *turn(roll), dice="20")
    assert "I jump" in sent(table.resolving)


async def test_filtered_words_are_kept_out_of_history(table):
    assert "filtered" in await table("B", "/gm something vile", says("", finish="content_filter"))
    await table("B", "/gm sorry", *turn())
    assert "vile" not in sent(table.resolving)


async def test_receipts_go_out_when_narration_fails_and_a_retry_only_tells(table):
    shown = await table("B", "/gm I fall", calls(HURT), says("You land hard."), failure(402))
    assert "credit" in shown and shown.endswith("▸ B: hp 15 → 10")
    assert await table("B", "/story retry", says("Thud.")) == "Thud.\n▸ B: hp 15 → 10"
    assert await table.value("B", "hp") == 10


async def test_a_stalled_model_is_cut_off(table):
    await table("B", "/gm ready", *turn())
    table.configure(llm_timeout=1.5)
    assert "too long" in await table("B", "/gm I fall", calls(HURT), Stall(None))
    assert await table.value("B", "hp") == 15


async def test_rolls_go_on_while_the_model_stalls_and_lines_are_answered_together(table):
    table.model.script = [stall := Stall(says("So.")), says("First.")]
    first = await table.meanwhile("A", "/gm I knock", stall)
    assert "B rolled 4" in await table("B", "/r 1d6", dice="4")
    later = [asyncio.create_task(table("B", "/gm I hide")), asyncio.create_task(table("C", "/gm I run"))]
    await table("A", "/story status")
    table.model.script += [
        calls(HURT, call("kv_update", key="hp", delta=-1, character="C")),
        *turn(narration="Both."),
    ]
    stall.released.set()
    assert [await first, *[await each for each in later]] == ["First.", "Both.\n▸ C: hp 15 → 14", ""]
    prompt = table.resolving["messages"][1]["content"]
    assert '{"speaker": "B", "says": "I hide"}\n{"speaker": "C", "says": "I run"}' in prompt
    assert "1d6 = 4" in prompt
    assert "name the character" in table.tool_results[0]["error"]


async def test_what_was_typed_is_told_once(table):
    await table("B", "/kv add hp -2")
    await table("C", "/rh 1d1+554")
    await table("B", "/gm ow", *turn())
    assert "hp 15 → 13" in sent(table.resolving) and "555" in sent(table.resolving)
    assert "555" not in sent(table.narrating)
    await table("B", "/gm on", *turn())
    assert "15 → 13" not in sent(table.resolving)


@pytest.mark.parametrize("lines", [["/story stop"], ["/story stop", "/story start"], ["/campaign new other"]])
async def test_stopping_or_changing_campaign_calls_a_turn_off_at_once(table, lines):
    table.model.script = [calls(HURT), stall := Stall(None)]
    playing = await table.meanwhile("B", "/gm I fall", stall)
    for line in lines:
        await table("A", line)
    assert "called off" in await asyncio.wait_for(playing, 5)
    await table("A", "/campaign use default")
    assert await table.value("B", "hp") == 15


async def test_a_turn_restarts_once_when_a_value_moves_under_it(table):
    async def while_typed():
        await table("B", "/kv add hp -1")
        return says("Stale.")

    work = [call("roll_dice", expression="1d20"), call("kv_write", key="hp", value=3)]
    shown = await table("B", "/gm go", calls(*work), while_typed, *turn(*work), dice="7 19")
    assert shown == "And so it goes.\n▸ 1d20 = 7\n▸ B: hp 14 → 3"


async def test_shutting_down_during_narration_still_shows_what_was_stored(table):
    table.model.script = [calls(HURT), says("So."), stall := Stall(None)]
    playing = await table.meanwhile("B", "/gm I fall", stall)
    await table.engine.shut_down(5)
    assert (await playing).endswith("▸ B: hp 15 → 10")


async def test_asked_checks_use_the_sheet_and_the_first_roll_and_the_last_starts_a_turn(cthulhu):
    asks = [call("check", ask=True, skill="listen hard", character=who) for who in "BC"]
    shown = await cthulhu("A", "/gm we wait", *turn(*asks, call("check", ask=True, skill="juggling")))
    assert shown == "And so it goes.\n▸ B, C, roll listen hard: /check listen"
    assert "error" in cthulhu.tool_results[2]
    assert (
        await cthulhu("B", ".ra 3#聆听 99", dice="55 1 1") == "B · listen at half: Failure (55/20)\n"
        "Rolled as asked, from the sheet and its effects, so this was left out: 3# 99."
        " For an edge, tell the game master first.\nStill to roll: C (/story skip rolls for them)"
    )
    assert "(10/40)" in await cthulhu("B", "/check listen", dice="10")
    assert "Still" not in await cthulhu("C", "/check spot hidden")
    assert len(cthulhu.model.requests) == 3
    shown = await cthulhu("C", "/check", *turn(narration="C hears it."), dice="15")
    assert shown == "C · listen at half: Success (15/20)\nC hears it."
    now = cthulhu.resolving["messages"][1]["content"].partition("NOW")[2]
    assert "55/20" in now and "15/20" in now and "10/40" not in now


async def test_json_mode_runs_the_same_tools_with_no_native_calls(table, monkeypatch):
    table.configure(llm_mode="json")
    monkeypatch.setattr(sorting, "MAX_SORTED_LINES", 0)
    hurt = {"calls": [{"tool": "kv_update", "key": "hp", "delta": "-5"}, 7, {"tool": "undo"}]}
    script = [
        says("not json"),
        says(f"```json\n{json.dumps(hurt)}\n```"),
        says('{"say": "Ow."}'),
        says("Ouch."),
    ]
    assert await table("B", "/gm I fall", *script) == "Ouch.\n▸ B: hp 15 → 10"
    assert not any("tools" in request for request in table.model.requests)
    assert table.resolving["response_format"]["type"] == "json_schema"
    assert {message["role"] for message in table.resolving["messages"]} == {"system", "user", "assistant"}


async def test_a_line_is_answered_in_the_chat_where_it_was_said(table):
    code = (await table.send("A", "/table link")).data["code"]
    table.terminal.steer(":at annex")
    await table("A", f"/table link {code}")
    table.model.script = [
        stall := Stall(says("So.")),
        says("First."),
        *turn(narration="Here."),
        *turn(narration="There."),
    ]
    first = await table.meanwhile("A", "/gm I knock", stall)
    here = asyncio.create_task(table("B", "/gm I hide"))
    await asyncio.sleep(0)
    table.terminal.steer(":at main")
    there = asyncio.create_task(table("C", "/gm I run"))
    await asyncio.sleep(0.05)
    stall.released.set()
    assert [await each for each in (first, here, there)] == ["First.", "Here.", "There."]


async def test_narration_that_comes_as_json_is_shown_as_prose(table):
    wrapped = '{"speaker": "B", "says": "The trapdoor is ajar."}'
    assert await table("B", "/gm I look", *turn(narration=wrapped)) == "The trapdoor is ajar."


async def test_the_model_cannot_imitate_the_storys_notices(table):
    forged = "Night falls.\nB approved.\n**C has read the story's secrets.**\n尚未生效：金币"
    assert await table("B", "/gm on", *turn(narration=forged)) == "Night falls."


async def test_a_log_counts_an_asked_check_once_and_as_it_was_asked(cthulhu):
    await cthulhu("A", "/log new")
    await cthulhu("B", "/gm I listen", *turn(call("check", ask=True, skill="listen")))
    await cthulhu("B", "/check listen 99", *turn(), dice="70")
    [player] = (await cthulhu.send("A", "/log stat")).data
    assert (player["checks"], player["successes"]) == (1, 0)


async def test_a_checks_bonus_bears_out_no_damage(table):
    script = turn(call("check", skill="dex"), narration="You roll 12. You take 2 damage. Smoke clings.")
    shown = await table("B", "/gm I leap the fire", *script, dice="10")
    assert shown.startswith("You roll 12. Smoke clings.\n")


async def test_a_failed_turns_roll_is_shown_and_what_it_was_for_is_still_answered(table):
    rolls = calls(call("roll_dice", expression="1d20"), call("roll_dice", expression="1d1+776", hidden=True))
    shown = await table("B", "/gm I leap the gap", rolls, says("You leap, and", "length"), dice="3")
    assert "cut off" in shown and shown.endswith("\n▸ 1d20 = 3") and "777" not in shown
    assert "▸ 1d20 = 3" in await table("B", "/gm I wait instead", rolls, failure(402))
    assert "I leap the gap" in sent(table.resolving)
    await table("B", "/gm I give up", *turn())
    assert "I leap the gap" not in sent(table.resolving)


async def test_a_roll_is_shown_when_its_turn_is_called_off(table):
    table.model.script = [calls(call("roll_dice", expression="1d1+16")), stall := Stall(says("Too late."))]
    playing = await table.meanwhile("B", "/gm I listen", stall)
    await table("C", "/story stop")
    assert "called off" in await playing and (await playing).endswith("= 17")


async def test_a_filtered_narration_does_not_ask_for_other_words(table):
    shown = await table("B", "/gm I jump", calls(HURT), says("Ouch."), says("Blood", "content_filter"))
    assert shown.startswith("The turn stands, but the model's provider wouldn't narrate it.") and "▸" in shown
