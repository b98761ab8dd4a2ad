"""What a transcript can't show: data, styles, sizes, suggestions and waiting."""

import asyncio
import doctest
import threading

import pytest

from tabard import dice
from tabard.actions import describe_roll, registry
from tabard.actions.reply import as_text
from tabard.game import RuleSystem, systems
from tabard.game.records.formulas import as_formula
from tabard.game.rules.vocabulary import Rules
from tabard.wording import Span, Style, render
from tabard_dice.odds import MAX_QUEUED
from tests.support.process import ROOT


async def test_each_expression_rolled_is_one_entry_whatever_it_nests(terminal):
    await terminal.send("/macro set sword (1d1)d1+1")
    reply = await terminal.send("/r 2#sword+1d1; 3d1>=2")
    assert [(roll.expression, roll.total) for roll in reply.rolls] == [("sword+1d1", 3)] * 2 + [("3d1>=2", 1)]
    assert reply.data["rolls"][2] == {
        "expression": "3d1>=2",
        "dice": [1] * 3,
        "total": 1,
        "tested": 3,
        "success": True,
        "critical": False,
        "fumble": False,
    }


def test_a_natural_20_is_stressed_and_a_dropped_die_struck():
    spans = render(describe_roll(dice.roll("2d20kh1+5", source=dice.Loaded([20, 1]))), "en")
    assert [span for span in spans if span.style is not Style.PLAIN] == [
        Span("20", Style.STRONG),
        Span("1", Style.STRUCK),
        Span("25", Style.STRONG),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1000d1000000kh1",
        "20#50d1000000dl25",
        "100#10d1000000",
        "300a8",
        "+".join(["9d99kh1"] * 60) + " " + "why" * 160,
        ";".join(["+".join(["2d99kh1"] * 40)] * 12),
        "20#" + "+".join(f"1d9[{'label' * 5}{n}]" for n in range(14)),
    ],
    ids=range(7),
)
async def test_a_big_roll_fits_one_message(terminal, text):
    reply = await terminal.send(f"/r {text}")
    assert reply.ok
    assert len(as_text(reply.public)) < 1900


async def test_a_rule_system_may_give_a_formula_as_a_base_value(terminal, monkeypatch):
    class Brawling(RuleSystem):
        def base_value(self, record, key):
            return as_formula("2d1") if key == "db" else super().base_value(record, key)

    monkeypatch.setitem(systems, "brawling", Brawling(Rules(name="brawling")))
    terminal.system = "brawling"
    assert (await terminal.send("/r 1d1+DB")).data["total"] == 3


async def test_macro_names_are_suggested(terminal):
    await terminal.send("/kv set speed 30")
    origin = (await terminal.send("/macro set sword 1d8")).origin
    assert await terminal.engine.suggest(origin, registry["macro del"].call(name="s"), "name") == ["sword"]


async def test_sampled_odds_are_labelled(terminal):
    assert "Sampled from" in as_text((await terminal.send("/odds (1d2!)d2")).public)


async def test_slow_odds_hold_up_no_command_and_no_other_tables_odds(terminal, monkeypatch):
    release, real_odds = threading.Event(), dice.odds

    def odds(expression, definitions):
        if str(expression) == "9d9":
            release.wait(30)
        return real_odds(expression, definitions)

    monkeypatch.setattr(dice, "odds", odds)
    slow = [asyncio.create_task(terminal.send("/odds 9d9")) for _ in range(MAX_QUEUED)]
    try:
        await asyncio.sleep(0)
        assert (await terminal.send("/r 1d6")).ok
        assert not (await terminal.send("/odds 1d6")).ok
        terminal.steer(":at tavern")
        assert (await terminal.send("/odds 1d6")).data["mean"] == 3.5
        assert not any(task.done() for task in slow)
    finally:
        release.set()
    assert [reply.data["mean"] for reply in await asyncio.gather(*slow)] == [45] * MAX_QUEUED


def test_the_manuals_library_examples_run():
    page = (ROOT / "docs/programmers/dice-library.md").read_text("utf-8").replace("```", "")
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(page, {}, "library", None, 0))
    assert result.attempted and not result.failed
