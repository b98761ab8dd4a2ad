"""A base URL, a model and a key are enough for each provider, and its failures get one true sentence."""

import asyncio
import json
import urllib.request

import httpx2
import pytest

from tabard.actions.reply import as_text
from tabard_gm.model import client, providers
from tests.support.model import ScriptedModel, call, calls, failure, player, says
from tests.support.process import free_port
from tests.support.providers import HOSTED, LOCAL, VLLM, Gemini, OlderOllama, Ollama, OpenAIReasoning
from tests.support.story import Stall
from tests.support.transcript import new_terminal

KEY = "sk-0123456789abcdef"
LONG_LINE = "我把这间屋子仔细看了一遍。" * 300
HALF = "The door opens. Behind it stands the"


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))


async def say(terminal, line):
    return as_text((await terminal.send(line)).public)


async def play_a_little(model, **settings):
    """Three exchanges with the assistant, and then a story's turn, each of which costs 1 HP."""
    model.otherwise = player("kv_update", key="hp", delta="-1")
    terminal = new_terminal(**model.settings, **settings)
    await terminal.send("/sheet hp 15 hpmax 20")
    shown = [await say(terminal, "/gm I stub my toe") for _ in range(3)]
    await terminal.send("/story start mill")
    shown.append(await say(terminal, "/gm I stub my toe"))
    assert shown == [f"It is done.\n▸ A: hp {hp} → {hp - 1}" for hp in (15, 14, 13, 12)]
    return terminal


@pytest.mark.parametrize("mode", ["tools", "json"])
@pytest.mark.parametrize("is_behind_gateway", [False, True])
@pytest.mark.parametrize("provider", HOSTED)
async def test_each_hosted_provider_plays(model, monkeypatch, provider, is_behind_gateway, mode):
    model.provider = provider()
    if not is_behind_gateway:
        monkeypatch.setattr(providers, "host_of", lambda settings: provider.host)
    await play_a_little(model, TABARD_LLM_MODE=mode)
    assert len(model.refusals) == len(set(model.refusals))


@pytest.mark.parametrize("calls_tools", [True, False])
@pytest.mark.parametrize("provider", LOCAL)
async def test_each_local_server_plays_whether_or_not_it_takes_tools(model, provider, calls_tools):
    model.provider = provider(calls_tools=calls_tools)
    await play_a_little(model)


async def test_vllm_is_asked_for_a_shorter_answer_before_any_past_is_dropped(model):
    model.provider = VLLM(context=8_192)
    await play_a_little(model)
    assert model.refusals and "earlier" in model.requests[-6]["messages"][1]["content"]


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
async def test_the_operators_limit_goes_under_the_name_that_the_model_takes(model, name):
    model.provider = OpenAIReasoning()
    await play_a_little(model, TABARD_LLM_EXTRA_BODY=json.dumps({name: 9_000}))
    assert model.requests[-1]["max_completion_tokens"] == 9_000


@pytest.mark.parametrize(
    ("reason", "limit"),
    [
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8_192),
        ("max_tokens must be less than or equal to 2,048", 2_048),
        ("max_tokens may be at most 512 for small-2024-05.", 512),
    ],
)
async def test_a_limit_that_the_model_refuses_becomes_the_highest_that_it_names(model, caplog, reason, limit):
    model.script = [error(400, reason)]
    await play_a_little(model, TABARD_LLM_EXTRA_BODY='{"max_tokens": 16384}')
    assert {request["max_tokens"] for request in model.requests[1:]} == {limit}
    assert f"only {limit} tokens" in caplog.text


async def test_a_refused_limit_with_no_figure_is_tried_once_more_at_the_lowest(model):
    model.script = [error(400, "max_tokens is too large"), says("Hello.")]
    assert "Hello." in await say(new_terminal(**model.settings), "/gm hi")
    assert model.requests[-1]["max_tokens"] == 1_024


@pytest.mark.parametrize("words", ['```json\n{"name": "Marta", "hp": 9}\n```', "Make a check(DC 12)."])
async def test_words_that_only_look_like_a_call_are_posted(model, words):
    model.script = [says(words)]
    assert words in await say(new_terminal(**model.settings), "/gm hi")


@pytest.mark.parametrize("provider", [Ollama, OlderOllama])
async def test_a_prompt_that_ollama_cuts_in_silence_is_noticed(model, caplog, provider):
    model.provider, model.otherwise = provider(4_096), player("kv_update", key="hp", delta="-1")
    terminal = new_terminal(**model.settings)
    await terminal.send("/story start mill")
    assert "larger context" in await say(terminal, f"/gm {LONG_LINE}")
    assert "the server read" in caplog.text


async def test_a_prompt_that_fits_only_until_a_tool_answers_is_noticed_too(model):
    model.provider, model.otherwise = Ollama(), player("kv_read", key="hp")
    terminal = new_terminal(**model.settings)
    await terminal.send("/story start mill")
    await terminal.send("/story join")
    model.script = [failure(402)]
    await terminal.send(f"/gm {LONG_LINE}")
    model.provider.context = model.provider.tokens_read(model.requests[0]) + 10
    assert "larger context" in await say(terminal, "/story retry")


async def test_geminis_thoughts_are_charged(model):
    model.provider, model.script = Gemini(), [says("Hello.")]
    await (terminal := new_terminal(**model.settings)).send("/gm hello")
    assert (await terminal.send("/story status")).data["usage"]["tokens"] == 3_110


@pytest.mark.parametrize("mode", ["tools", "json"])
async def test_a_nudge_and_the_wrap_up_keep_the_roles_in_turn(model, mode):
    """The scripted model fails the test if they don't."""
    act = player("kv_read", key="hp")

    def stuck(request):
        is_last = "No more tools" in request["messages"][-1]["content"]
        return act(request if is_last else {**request, "messages": request["messages"][:1]})

    model.script, model.otherwise = [says("")], stuck
    assert await say(new_terminal(**model.settings, TABARD_LLM_MODE=mode), "/gm hello") == "It is done."
    assert len(model.requests) == 5


def error(status, message, code=None, listed=False, **more):
    body = {"error": {"message": message, "code": code, **more}}
    return failure(status, json.dumps([body] if listed else body))


def without_message(finish):
    return {"choices": [{"finish_reason": finish}]}


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    ("response", "requests", "sentence", "cause"),
    [
        (without_message("content_filter: PROHIBITED_CONTENT"), 1, "filtered", "PROHIBITED_CONTENT"),
        (says(HALF, "content_filter: PROHIBITED_CONTENT"), 1, "filtered", "PROHIBITED_CONTENT"),
        (says(HALF, "insufficient_system_resource"), 3, "broke off", "insufficient_system_resource"),
        (says(HALF, "aborted"), 3, "broke off", "aborted"),
        (says(HALF, "length"), 1, "cut off", "4,096 tokens"),
        (says("", "length", reasoning_content="Hmm"), 1, "cut off", "4,096 tokens, thinking included"),
        (says("", "function_call_filter: MALFORMED_FUNCTION_CALL"), 3, "broke off", "MALFORMED"),
        (says(None, refusal="I can't help with that."), 1, "declined", "I can't help with that."),
        (says("<tool_call>{}</tool_call>"), 2, "no usable answer", "a tool call as text"),
        (says('[{"arguments": {"key": "door"}, "name": "kv_read"}]'), 2, "no usable answer", "call as text"),
        (says('{"name": "combat_status"}'), 2, "no usable answer", "call as text"),
        (says('```\n{"tool": "roll_dice"}\n```'), 2, "no usable answer", "call as text"),
        (says('[roll_dice(expression="1d20")]'), 2, "no usable answer", "call as text"),
        (says("```tool_code\nroll_dice()\n```"), 2, "no usable answer", "call as text"),
        (error(429, f"{QUOTA} See error-code#token-limit", "insufficient_quota"), 3, "busy", "token-limit"),
        (error(429, QUOTA, "insufficient_quota"), 1, "credit", "billing"),
        (error(429, QUOTA, 429, listed=True, details=[{"retryDelay": "44s"}]), 1, "busy", "quota"),
        (error(429, "Limit 30000, used 1301, requested 1113."), 3, "busy", "used 1301"),
        (error(400, "系统检测到不安全内容", "1301"), 1, "filtered", "不安全"),
        (error(429, "余额不足", "1113"), 1, "credit", "余额"),
        (error(403, "Country not supported", "unsupported_country_region_territory"), 1, "country", "403"),
        (
            error(400, "User location is not supported for the API use.", listed=True),
            1,
            "country",
            "location",
        ),
        (error(403, "Request not allowed"), 1, "won't serve", "Request not allowed"),
        (
            error(400, "API key not valid. Please pass a valid API key.", listed=True),
            1,
            "the key",
            "not valid",
        ),
        (error(400, "Your credit balance is too low to access the API."), 1, "credit", "too low"),
        (error(401, "Incorrect API key provided: sk-0123***cdef. See your keys."), 1, "the key", "Incorrect"),
    ],
)
async def test_a_failure_gives_one_true_sentence_and_the_log_its_cause(
    model, caplog, response, requests, sentence, cause
):
    model.script = [response] * 5
    reply = await new_terminal(**model.settings, TABARD_LLM_API_KEY=KEY).send("/gm hello")
    shown = as_text(reply.public)
    assert not reply.ok and sentence in shown and "door" not in shown and "\n" not in shown
    assert len(model.requests) == requests
    assert cause in caplog.text and "0123" not in caplog.text and "cdef" not in caplog.text


async def test_geminis_delay_is_read_from_its_body(model, monkeypatch):
    waited, sleep = [], client.asyncio.sleep
    monkeypatch.setattr(client.asyncio, "sleep", lambda seconds: (waited.append(seconds), sleep(0))[1])
    model.script = [error(429, QUOTA, 429, listed=True, details=[{"retryDelay": "12s"}]), says("Hello.")]
    assert await say(new_terminal(**model.settings), "/gm hello") == "Hello."
    assert 12 in waited


async def test_a_long_answer_ends_with_a_whole_sentence(model):
    model.script = [says("The corridor goes on. " * 200)]
    assert (await say(new_terminal(**model.settings), "/gm hello")).endswith("goes on.")


async def test_a_roll_is_shown_when_the_answer_after_it_is_cut_off(model):
    model.script = [calls(call("roll_dice", expression="1d20")), says(HALF, "length")]
    (terminal := new_terminal(**model.settings)).steer(":dice 17")
    shown = await say(terminal, "/gm I listen")
    assert "cut off" in shown and "door" not in shown and shown.endswith("▸ 1d20 = 17")


async def test_a_roll_is_shown_when_the_bot_stops_during_the_turn(model):
    model.script = [calls(call("roll_dice", expression="1d20")), stall := Stall(says("Too late."))]
    (terminal := new_terminal(**model.settings)).steer(":dice 17")
    asking = asyncio.create_task(say(terminal, "/gm I listen"))
    await stall.reached.wait()
    await terminal.engine.shut_down(5)
    assert "shutting down" in await asking and (await asking).endswith("▸ 1d20 = 17")


async def test_a_request_may_take_as_long_as_a_turn(model):
    model.script = [says("Hello.")]
    await new_terminal(**model.settings, TABARD_LLM_TIMEOUT="3000").send("/gm hello")
    assert float(model.headers[0]["x-stainless-read-timeout"]) == 3000


@pytest.fixture
def system_proxy(monkeypatch):
    """Sets the proxy as Windows' registry gives it: with no word of its exceptions."""

    def set_proxy(address):
        monkeypatch.setattr(httpx2._utils, "getproxies", lambda: {"all": address})
        monkeypatch.setattr(urllib.request, "getproxies", lambda: {"all": address})
        monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: False)

    return set_proxy


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_model_on_this_machine_is_reached_without_the_proxy(model, system_proxy, scheme):
    system_proxy(f"{scheme}://127.0.0.1:{free_port()}")
    model.script = [says("Hello.")]
    assert await say(new_terminal(**model.settings), "/gm hello") == "Hello."


@pytest.mark.parametrize(("is_excepted", "answer"), [(False, "By the proxy."), (True, "Directly.")])
async def test_another_is_reached_by_the_proxy_unless_the_system_excepts_it(
    model, system_proxy, monkeypatch, is_excepted, answer
):
    proxy = await ScriptedModel().start()
    system_proxy(proxy.settings["TABARD_LLM_BASE_URL"].removesuffix("/v1"))
    monkeypatch.setattr(client, "host_of", lambda settings: "elsewhere")
    monkeypatch.setattr(urllib.request, "proxy_bypass", lambda host: is_excepted)
    model.script, proxy.script = [says("Directly.")], [says("By the proxy.")]
    assert await say(new_terminal(**model.settings), "/gm hello") == answer
    await proxy.close()


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
async def test_a_proxy_that_fails_is_no_fault_of_the_bots(model, system_proxy, monkeypatch, caplog, scheme):
    system_proxy(f"{scheme}://me:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setattr(client, "host_of", lambda settings: "elsewhere")
    assert "the bot's proxy" in await say(new_terminal(**model.settings), "/gm hello")
    assert "hunter2" not in caplog.text
