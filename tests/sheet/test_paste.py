"""Whole sheets coming in and going out."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.actions.reply import as_text
from tabard.game import systems
from tests.game.test_record import NOISE, VALUES
from tests.support.transcript import new_terminal

COC = systems["coc"]
SPELLINGS = [
    name for each in COC.rules.values.values() for name in (each.zh, *each.also) if name and not each.is_dice
]
SHEET = [(name, number % 90 + 1) for number, name in enumerate(SPELLINGS[:150])]
KEYS = st.text('ab力量d1 :-"&=(', min_size=1, max_size=5).map(str.strip).filter(bool)


@pytest.mark.parametrize("between", ["", " ", ",", "，", "|", " / ", "\t", "\n", "；", "、", "\u3000"])
@pytest.mark.parametrize("within", ["", ":", "：", "=", " "])
async def test_150_values_are_stored_in_one_entry_whatever_the_separators(terminal, between, within):
    terminal.system = "coc"
    reply = await terminal.send(".st " + between.join(f"{name}{within}{number}" for name, number in SHEET))
    expected = {COC.canonical(name): number for name, number in SHEET}
    assert as_text(reply.public) == f"A: stored {len(expected)} values."
    assert {
        COC.canonical(key): value for key, value in (await terminal.send("/kv list")).data.items()
    } == expected
    await terminal.send("/undo")
    assert (await terminal.send("/kv list")).data == {}


@pytest.mark.parametrize("form", ["text", "json"])
@given(st.dictionaries(KEYS, VALUES | st.just({"formula": "1d6 + dex"}), min_size=1, max_size=5))
def test_an_export_pastes_back_as_the_same_character(form, values):
    async def play():
        terminal = new_terminal()
        assert (
            await terminal.send(f"/character import {json.dumps({'name': 'Old Tom', 'values': values})}")
        ).ok
        export = as_text((await terminal.send(f"/character export {form}")).public)
        terminal.steer(":as B")
        assert (await terminal.send(export)).data["name"] == "Old Tom", export
        assert json.dumps((await terminal.send("/kv list")).data) == json.dumps(values), export

    asyncio.run(play())


async def test_a_long_export_is_lines_that_each_fit_a_message_and_paste_with_or_without_breaks(terminal):
    await terminal.send(".st " + "".join(f"技能{chr(0x4E00 + number)}{number}" for number in range(400)))
    values = (await terminal.send("/kv list")).data
    export = as_text((await terminal.send("/character export")).public)
    assert 1000 < max(map(len, export.splitlines())) < 1500
    terminal.steer(":as B")
    await terminal.send(f"/character import {' '.join(export.splitlines())}")
    assert (await terminal.send("/kv list")).data == values


@given(
    st.lists(
        st.tuples(
            st.sampled_from([".ra ", ".sc ", ".en ", ".rav ", ".pc ", ".npc new ", ".st &", ".nn "]), NOISE
        )
    )
)
def test_no_typed_line_is_a_fault(lines):
    async def play():
        terminal = new_terminal()
        terminal.system = "coc"
        await terminal.send(".st 力量50 hp10 san50")
        for command, noise in lines:
            assert "fault of its own" not in as_text((await terminal.send(command + noise)).public)

    asyncio.run(play())
