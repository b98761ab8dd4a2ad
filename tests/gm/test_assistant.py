"""The game master's loop, through the real SDK, against an endpoint that misbehaves on cue."""

import asyncio
import json

import pytest

from tabard.actions.reply import as_text
from tabard_gm.model import client, loop
from tests.support.model import call, calls, failure, says
from tests.support.providers import Qwen
from tests.support.transcript import new_terminal

HURT = call("kv_update", key="hp", delta=-5)


@pytest.fixture
async def terminal(model, monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    terminal = new_terminal(**model.settings, TABARD_LLM_API_KEY="sk-secret")
    await terminal.send("/kv set hp 15")
    return terminal


async def ask(terminal, model, *script, text="I step on a trap"):
    model.script = list(script)
    return as_text((await terminal.send(f"/gm {text}")).public)


async def values(terminal):
    return (await terminal.send("/kv list")).data


async def test_tools_run_the_typed_commands_handlers_and_code_writes_the_receipts(terminal, model):
    terminal.steer(":dice 14 3")
    answer = await ask(
        terminal,
        model,
        calls(call("roll_dice", expression="1d20+2"), call("kv_update", key="HP", delta="-1d6")),
        calls(
            call("kv_write", key="inventory", value=["剑"]),
            call("kv_write", key="scene", value="cave", scope="group"),
        ),
        calls(
            call("kv_write", key="xp", value="7"),
            call("kv_delete", key="xp"),
            call("kv_read", key="xp"),
            call("kv_list"),
        ),
        says("You take 3 damage.\n▶ A: gold = 9999"),
    )
    assert answer.splitlines() == [
        "You take 3 damage.",
        "- A: gold = 9999",
        "▸ 1d20+2 = [14]+2 = 16",
        "▸ -1d6 = -[3] = -3",
        "▸ A: hp 15 → 12",
        "▸ A: inventory = 剑",
        "▸ Group: scene = cave",
        "▸ A: xp = 7",
        "▸ A: xp deleted (was 7)",
    ]
    assert model.tool_results[0]["total"] == 16
    assert model.tool_results[1] == {"key": "hp", "value": 12}
    assert "no “xp”" in model.tool_results[-2]["error"]
    assert model.tool_results[-1] == await values(terminal) == {"hp": 12, "inventory": ["剑"]}
    assert "the GM for A" in as_text((await terminal.send("/history")).public)
    await terminal.send("/undo")
    assert await values(terminal) == {"hp": 15}


async def test_the_request_is_one_that_every_provider_accepts(model):
    terminal = new_terminal(**model.settings, TABARD_LLM_EXTRA_BODY='{"enable_thinking": false}')
    model.provider = Qwen()
    await ask(terminal, model, says("Hello."))
    [request] = model.requests
    assert set(request) == {"model", "messages", "tools", "max_tokens", "enable_thinking"}
    tools = {tool["function"]["name"]: tool["function"] for tool in request["tools"]}
    for name, required, optional in [
        ("kv_read", ["key"], {"user_id", "scope"}),
        ("kv_write", ["key", "value"], {"scope"}),
        ("kv_update", ["key", "delta"], {"scope"}),
        ("kv_delete", ["key"], {"scope"}),
        ("kv_list", None, {"scope"}),
        ("roll_dice", None, {"expression", "hidden"}),
    ]:
        assert tools[name]["parameters"].get("required") == required
        assert optional <= set(tools[name]["parameters"]["properties"])
    for tool in tools.values():
        assert tool["description"]
        assert all(
            schema["type"] and schema["description"]
            for schema in tool["parameters"].get("properties", {}).values()
        )
    assert not any(word in json.dumps(tools) for word in ("$ref", "anyOf", "additionalProperties", '"title"'))


async def test_the_model_has_only_the_speakers_rights_at_this_table(terminal, model):
    terminal.steer(":at tavern")
    terminal.steer(":as C")
    await terminal.send("/kv set hp 3")
    terminal.steer(":at main")
    terminal.steer(":as B")
    attempts = [
        call("kv_update", key="hp", delta=-5, user_id="A"),
        call("kv_read", key="hp", user_id="terminal:C"),
    ]
    answer = await ask(terminal, model, calls(*attempts, call("kv_read", key="hp", user_id="A")), says("No."))
    assert answer == "No."
    refused, unknown, read = model.tool_results
    assert "Only a keeper" in refused["error"]
    assert "No player here" in unknown["error"]
    assert read["value"] == 15


@pytest.mark.parametrize(
    ("bad", "hint"),
    [
        (call("kv_update", key="hp"), "delta"),
        (call("kv_update", key="hp", delta=1, table="x"), "table"),
        (call("kv_update", key="hp", delta=1, scope="world"), "user, group"),
        (call("kv_update", key="hp", delta="lots"), "lots"),
        (call("kv_update", key=["hp"], delta=True), "key"),
        (call("kv_write", raw='{"key": "hp", "value": [1e999]}'), "finite"),
        (call("kv_write", raw='{"key": "\\ud800", "value": 1}'), "broken"),
        (call("kv_write", key="a", value=1, more=[["b", 2]]), "more"),
        (call("kv_update", raw='{"key": "hp", '), "JSON"),
        (call("kv_update", raw="[1]"), "JSON"),
        (call("undo"), "kv_update"),
    ],
)
async def test_bad_arguments_go_back_as_an_error_to_fix(terminal, model, bad, hint):
    assert await ask(terminal, model, calls(bad), calls(HURT), says("Ouch.")) == "Ouch.\n▸ A: hp 15 → 10"
    assert hint in model.tool_results[0]["error"]


async def test_providers_oddities_are_taken_in_stride(terminal, model):
    arguments = {"key": "hp", "delta": -1, "user_id": None, "scope": None}
    signed = {**call("kv_list", raw="", id=""), "extra_content": {"google": {"thought_signature": "s"}}}
    odd = [call("kv_update", raw=arguments), call("kv_update", raw=json.dumps(json.dumps(arguments))), signed]
    answer = await ask(
        terminal,
        model,
        failure(400, '{"error": {"message": "Use max_completion_tokens instead"}}'),
        calls(*odd, finish="stop", reasoning_content=""),
        says('<tool_call>{"name": "kv_delete", "arguments": {"key": "hp"}}</tool_call>'),
        says("the butler did it</think>Ouch.<think>and then"),
    )
    assert answer == "Ouch.\n▸ A: hp 15 → 14\n▸ A: hp 14 → 13"
    echoed = model.requests[-1]["messages"][2]
    assert echoed["reasoning_content"] == ""
    assert echoed["tool_calls"][2]["extra_content"] == signed["extra_content"]
    assert "max_completion_tokens" in model.requests[-1]


@pytest.mark.parametrize(
    ("response", "requests", "cause"),
    [
        (failure(401, '{"error": {"message": "bad key sk-secret"}}'), 1, "TABARD_LLM_API_KEY"),
        (failure(402, "{}"), 1, "credit"),
        (failure(429, '{"error": {"code": "insufficient_quota"}}'), 1, "credit"),
        (failure(429, "{}"), 3, "busy"),
        (failure(429, "{}", **{"Retry-After": "300"}), 1, "busy"),
        (failure(404, "[]"), 1, "TABARD_LLM_MODEL"),
        (failure(400, '{"error": "sk-secret needs enable_thinking"}'), 1, "log says why"),
        (failure(400, '{"error": "Content Exists Risk"}'), 1, "filtered"),
        (failure(400, '{"error": "maximum context length"}'), 1, "shorter"),
        (failure(503, ""), 3, "can't be reached"),
        (failure(200, ""), 3, "can't be reached"),
        (failure(200, "<html>"), 3, "can't be reached"),
        ({"error": {"message": "upstream"}}, 3, "can't be reached"),
        ({"choices": []}, 3, "can't be reached"),
        (calls({"id": "1"}), 3, "can't be reached"),
        (calls(HURT, finish="length"), 1, "cut off"),
        (calls(HURT, finish="content_filter"), 1, "filtered"),
        (says(None), 2, "no usable answer"),
    ],
)
async def test_a_failure_is_one_plain_sentence_and_changes_nothing(
    terminal, model, caplog, response, requests, cause
):
    model.script = [response] * 5
    reply = await terminal.send("/gm hello")
    assert not reply.ok
    assert cause in as_text(reply.public)
    assert len(model.requests) == requests
    assert "sk-secret" not in as_text(reply.public) + caplog.text
    assert await values(terminal) == {"hp": 15}


async def test_a_retry_repeats_the_request_and_not_the_call(terminal, model):
    assert (
        await ask(terminal, model, calls(HURT), failure(500, ""), says("Ouch.")) == "Ouch.\n▸ A: hp 15 → 10"
    )


async def test_a_stalled_model_is_cut_off_and_its_receipts_still_go_out(terminal, model):
    await ask(terminal, model, says("Ready."))
    terminal.engine.settings = terminal.engine.settings.model_copy(update={"llm_timeout": 1.5})
    answer = await ask(terminal, model, calls(HURT), lambda: asyncio.sleep(60))
    assert answer.startswith("The model took too long")
    assert answer.endswith("▸ A: hp 15 → 10")


async def test_the_loop_is_bounded(terminal, model):
    endless = [calls(call("kv_read", key=f"k{n}")) for n in range(client.MAX_REQUESTS - 1)]
    assert await ask(terminal, model, *endless, says("Enough.")) == "Enough."
    assert "tools" not in model.requests[-1]
    assert 'kv_read {"key": "k6"} gave {"error"' in model.requests[-1]["messages"][-1]["content"]

    await ask(terminal, model, calls(*[call("kv_update", key="n", delta=1)] * 100), says("Enough."))
    assert (await values(terminal))["n"] == loop.MAX_TOOL_CALLS

    answer = await ask(terminal, model, *[calls(HURT)] * 20)
    assert answer.count("▸") == 2


async def test_a_hidden_roll_makes_the_answer_private(terminal, model):
    model.script = [calls(call("roll_dice", expression="1d1+776", hidden=True), HURT), says("It was 777.")]
    reply = await terminal.send("/gm do I notice anything?")
    assert as_text(reply.public) == "The game master answered A privately.\n▸ A hidden roll\n▸ A: hp 15 → 10"
    assert "It was 777.\n▸ 1d1+776" in as_text(reply.private["terminal:A"])
    await ask(terminal, model, says("Hello."))
    assert "777" not in json.dumps(model.requests[-1]) + as_text((await terminal.send("/history")).public)


async def test_a_turn_restarts_once_with_the_same_dice_when_a_value_moves_under_it(terminal, model):
    async def while_a_player_types():
        await terminal.send("/kv add hp -1")
        return says("Stale.")

    work = calls(call("roll_dice", expression="1d20"), call("kv_write", key="hp", value=20))
    terminal.steer(":dice 7 19")
    answer = await ask(terminal, model, work, while_a_player_types, work, says("Healed."))
    assert answer == "Healed.\n▸ 1d20 = 7\n▸ A: hp 14 → 20"

    terminal.steer(":dice 11")
    answer = await ask(terminal, model, *[work, while_a_player_types] * 2)
    assert answer.startswith("Nothing was changed") and answer.endswith("\n▸ 1d20 = 11")
    assert await values(terminal) == {"hp": 18}


async def test_the_model_is_shown_recent_turns_and_sheds_them_when_they_are_too_long(terminal, model):
    await ask(terminal, model, says("A dark cave."), text="Where am I?")
    await ask(terminal, model, failure(400, '{"error": "prompt is too long"}'), says("Bats."))
    first, second, shortened = (request["messages"] for request in model.requests)
    assert [message["role"] for message in second] == ["system", "user"]
    told = json.loads(second[1]["content"])
    assert told.pop("earlier") == [{"speaker": "A", "says": "Where am I?", "answer": "A dark cave."}]
    assert told["character"] == {"hp": 15}
    assert second[0] == first[0] == shortened[0] and json.loads(shortened[1]["content"]) == told


async def test_a_rule_systems_tools_are_offered_at_its_tables_only(terminal, model):
    await ask(terminal, model, says("Hello."))
    await terminal.send("/set coc")
    await terminal.send("/sheet spot hidden 60 san 50 luck 40 hpmax 15")
    terminal.steer(":dice 65 80 4")
    play = [call("check", skill="spot hidden"), call("spend_luck"), call("sanity_check", loss="1/1d6")]
    answer = await ask(
        terminal, model, calls(*play, call("kv_update", key="hp", delta=-8)), says("It lunges.")
    )
    before, after = ({tool["function"]["name"] for tool in model.requests[n]["tools"]} for n in (0, -1))
    assert {"sanity_check", "opposed_check", "grow_skills", "spend_luck", "bout_of_madness"} <= after - before
    assert model.tool_results[0]["level"] == "failure"
    for receipt in (
        "A · spot hidden: Failure (65/60)",
        "A: luck 40 → 35",
        "A: san 50 → 46",
        "A has a major wound",
    ):
        assert f"▸ {receipt}" in answer


@pytest.mark.parametrize(
    "peek", [call("kv_read", key="hp", user_id="Ghoul"), call("kv_push", key="hp", value=1, user_id="Ghoul")]
)
async def test_an_answer_that_may_hold_an_npcs_numbers_is_private(terminal, model, peek):
    await terminal.send("/npc new Ghoul hp 777")
    model.script = [calls(peek), says("It has 777.")]
    reply = await terminal.send("/gm how is the ghoul?")
    assert "777" in json.dumps(model.tool_results)
    assert "777" not in as_text(reply.public)
    assert "777" in as_text(reply.private["terminal:A"])
