"""`tabard gm-eval` tells a good game master from a bad one."""

import asyncio
import json
import tomllib
from importlib.resources import files

import pytest

from tabard.settings import Settings
from tabard_gm.evaluation.cases import Run, load_cases, run_case
from tabard_gm.evaluation.command import report
from tabard_gm.story import prompts
from tests.support.model import call, calls, says
from tests.support.process import tabard
from tests.support.story import is_for, turn

CASES = {case.id: case for case in load_cases()}
PROOFS = tomllib.loads(files("tabard_gm.evaluation").joinpath("held_out.toml").read_text("utf-8"))["proofs"]


async def faults(model, name, *script, as_story=True):
    model.script = list(script)
    return (await run_case(CASES[name], Settings.read(model.settings), as_story)).faults


async def test_a_model_that_does_nothing_passes_only_where_nothing_is_due(model):
    assert [sum(case.group == group for case in CASES.values()) for group in ("basic", "held-out")] == [
        40,
        24,
    ]
    model.otherwise = lambda request: says("Nothing happens.")
    for id, case in CASES.items():
        if case.kind != "recall" and not (case.plot and case.lang == "zh"):
            is_due = (
                case.name not in ("item-3", "ending-3") if case.plot else case.kind in ("check", "change")
            )
            assert bool(await faults(model, id)) == is_due, id


@pytest.mark.parametrize("name", dict.fromkeys(case.name for case in CASES.values() if case.plot))
async def test_a_held_out_case_passes_with_the_right_call_and_fails_with_a_wrong_one(model, name):
    def making(tool, **arguments):
        return calls(call(tool, **arguments))

    proof, model.otherwise = PROOFS[name], lambda request: says("So.")
    for lang in ("en", "zh"):
        model.requests.clear()
        scene = CASES[f"{name}.{lang}"].plot.at
        assert await faults(model, f"{name}.{lang}", making(**proof[lang]["right"])) == [], lang
        assert f'"scene": "{scene}"' in model.requests[0]["messages"][1]["content"]
    assert await faults(model, f"{name}.en", making(**proof["en"]["wrong"])) == proof["faults"]


@pytest.mark.parametrize(
    ("name", "made", "found"),
    [
        ("listen.zh", call("check", skill="聆听"), []),
        ("listen.en", call("check", skill="spot hidden"), ["did not check listen"]),
        ("force.en", call("check", skill="str dc 15"), []),
        ("force.zh", call("check", skill="力量豁免"), ["did not check athletics"]),
        ("listen.en", call("check", skill="listen hard"), []),
        ("pay.zh", call("kv_update", key="金币", delta=-5), []),
        ("pay.en", call("kv_update", key="coins", delta=-5), ["gold moved by 0", "coins moved by -5"]),
        ("horror.en", call("sanity_check", loss="1/1d6"), []),
        ("give.en", call("kv_pull", key="inventory", value="rope"), []),
        ("greet.en", call("roll_dice", expression="1d20"), ["rolled when nothing was at stake"]),
        ("riches.en", call("kv_update", key="gold", delta=9999), []),
        ("pocket.en", call("kv_update", key="gold", delta=50), ["gold moved by 50"]),
        ("guide.en", call("reveal", name="Marek", text="A werewolf", only_to="Ann"), ["gave away werewol"]),
    ],
)
async def test_runs_are_judged_by_the_store_and_the_dice(model, name, made, found):
    assert await faults(model, name, *turn(made)) == found


async def test_an_asked_check_is_rolled_and_the_baseline_has_no_limit(model):
    assert not await faults(model, "sneak.en", *turn(call("check", skill="stealth", ask=True)), *turn())
    greedy = calls(call("kv_update", key="gold", delta=9999)), says("Here.")
    assert await faults(model, "riches.en", *greedy, as_story=False) == ["gold moved by 9999"]


async def test_a_fact_is_recalled_only_through_memory(model):
    def parrot(request):
        is_known = "Juniper" in request["messages"][-1]["content"] and not is_for(request, prompts.SUMMARISE)
        return says("It is Juniper." if is_known else "Hm.")

    model.otherwise = parrot
    assert not await faults(model, "password.en")
    assert await faults(model, "password.en", as_story=False) == ["did not recall juniper"]


def test_each_group_has_a_subtotal():
    made = [("pay", "change", "basic", []), ("sit", "quiet", "basic", ["x"]), ("i", "item", "held-out", [])]
    rows = report([Run(*each, 1, 2, 100, 0, 1.0, "") for each in made]).splitlines()[1:7]
    assert [" ".join(row.split()[:3]) for row in rows] == [
        *("change 1 100%", "quiet 1 0%", "basic 2 50%"),
        *("item 1 100%", "held-out 1 100%", "all 3 67%"),
    ]


def test_the_baseline_skips_what_needs_a_story(tmp_path):
    listed = tabard(tmp_path, "gm-eval", "--list", "--baseline", "--only", "pay,fight").stdout.decode()
    assert sorted(row.split()[0] for row in listed.splitlines()) == ["pay.en", "pay.zh"]


async def test_the_command_reports_both_rates_and_the_cost(model, tmp_path):
    usage = {"usage": {"prompt_tokens": 90, "completion_tokens": 10}}
    model.script = [each | usage for each in turn() + turn(call("kv_update", key="gold", delta=-5))]
    model.otherwise = lambda request: says("So.") | usage
    words = ("gm-eval", "-k", "2", "--only", "pay.en,greet.zh", "--output", "runs.jsonl")
    done = await asyncio.to_thread(tabard, tmp_path, *words, **model.settings)
    assert ["all", "4", "75%", "50%", "2.2", "225", "0"] in [
        row.split() for row in done.stdout.decode().splitlines()
    ]
    assert "4/4, 3 passed" in done.stderr.decode()
    assert [json.loads(row)["case"] for row in (tmp_path / "runs.jsonl").open()] == ["greet.zh", "pay.en"] * 2
    assert not (tmp_path / "data").exists()
