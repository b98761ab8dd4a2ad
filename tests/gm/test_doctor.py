"""`tabard doctor` plays with the model as a table would."""

import json

import pytest

from tabard.settings import Settings
from tabard.shell import Report
from tabard_gm.doctor import check_model
from tests.support.model import failure, player, says
from tests.support.providers import HOSTED, LOCAL, Ollama

KEY = "sk-0123456789abcdef"
ROLLS = player("roll_dice", expression="2d6")


@pytest.fixture
def examine(model, capsys):
    async def examine(answers=ROLLS, **settings):
        model.otherwise, report = answers, Report()
        await check_model(report, Settings.read({**model.settings, "TABARD_LLM_API_KEY": KEY, **settings}))
        return report.faults, capsys.readouterr().out

    return examine


def refusal(status, message):
    return failure(status, json.dumps({"error": {"message": message}}))


@pytest.mark.parametrize("provider", [*HOSTED, *LOCAL])
async def test_each_provider_passes(examine, model, provider):
    model.provider = provider()
    faults, report = await examine()
    assert (faults, report.count("  ok ")) == (0, 3)


async def test_it_sends_the_real_tools_a_result_a_second_exchange_and_a_full_prompt(examine, model):
    await examine()
    _, first, result, second, _, story, _ = model.requests
    assert {"combat_status", "secret_list", "attack"} <= {tool["function"]["name"] for tool in first["tools"]}
    assert "total" in json.loads(result["messages"][-1]["content"])
    assert json.loads(second["messages"][1]["content"])["earlier"]
    assert "start_fight" in {tool["function"]["name"] for tool in story["tools"]}
    assert len(story["messages"][1]["content"]) > 18_000


@pytest.mark.parametrize("failing", range(7))
async def test_a_refusal_of_any_of_its_requests_is_a_fault_with_the_providers_reason(examine, model, failing):
    def answers(request):
        return refusal(400, "No, because.") if len(model.requests) > failing else ROLLS(request)

    faults, report = await examine(answers)
    assert faults == 1 and "HTTP 400: No, because." in report and "TABARD_LLM_EXTRA_BODY" in report


@pytest.mark.parametrize("provider", LOCAL)
@pytest.mark.parametrize("context", [4_096, 6_144])
async def test_a_small_context_is_found_with_the_setting_that_raises_it(examine, model, provider, context):
    model.provider = provider(context)
    faults, report = await examine()
    assert faults == 1 and "too small a context" in report and "OLLAMA_CONTEXT_LENGTH" in report


async def test_a_server_that_refuses_tools_is_played_in_json_mode(examine, model):
    model.provider = Ollama(calls_tools=False)
    faults, report = await examine()
    assert faults == 0 and "In json mode" in report and "TABARD_LLM_MODE=json" in report


@pytest.mark.parametrize(
    ("mode", "answers", "advice"),
    [
        ("tools", lambda r: says("<tool_call>") if "tools" in r else ROLLS(r), "set TABARD_LLM_MODE=json"),
        (
            "json",
            lambda r: refusal(400, "no") if "response_format" in r else ROLLS(r),
            "TABARD_LLM_MODE=tools",
        ),
        ("tools", lambda r: says("7"), "Use another model"),
        ("tools", lambda r: refusal(404, "no such model"), "Check TABARD_LLM_MODEL"),
        ("tools", lambda r: refusal(401, f"Wrong key {KEY[:7]}…"), "(HTTP 401: Wrong key ***…)"),
        ("tools", lambda r: refusal(403, "unsupported_country_region_territory"), "this country (HTTP 403"),
    ],
)
async def test_it_says_what_to_change(examine, mode, answers, advice):
    faults, report = await examine(answers, TABARD_LLM_MODE=mode)
    assert faults == 1 and advice in report and KEY[:7] not in report
