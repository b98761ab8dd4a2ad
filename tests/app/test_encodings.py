"""Bytes to text, and what each reader of a file says when they are none."""

import asyncio
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabard.app.config import load_settings
from tabard.game.campaign.templates import find_template
from tabard.settings import SettingError
from tabard.store import Store
from tabard.text import decode
from tabard.transfer.reading import TransferError, parse_object
from tabard.wording import Refusal, worded
from tabard_deck.folder import DECKS
from tabard_gm.story.scenario import SCENARIO_FILES
from tabard_persona.persona import PERSONA_FILE
from tests.support.process import environment

PLAYERS = {f"user_{number}": {"name": "Bob", "hp": number} for number in range(9_000)}
ADVICE = "no text in UTF-8, UTF-16 or GBK. Save it as UTF-8"


def as_handler(find, *arguments):
    """Call a function that may have to wait for a file, as a transaction does."""
    return asyncio.run(Store().transact(lambda transaction: find(*arguments)))


def with_one(name):
    """A long file in which only the last name is not ASCII."""
    return json.dumps({**PLAYERS, "user_x": {"name": name}}, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    ["", "a", ".长休\n", "♠♥♦♣", "é", "Ã©", "\x1b[31m\x07", "# coding: gbk\n力量", "GIF89a", "PK é", "+AGE-"],
)
def test_utf_8_that_looks_like_something_else_is_read_as_it_is(text, encoding):
    assert decode(text.encode(encoding)) == text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_any_utf_8_is_read_as_it_is(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        "/r 1d20 + 5\n",
        ".st hp-2 力量80\n",
        "。ｒｉ＋２　２＃鼠 the rats\n",
        "TABARD_DATA=D:/跑团\n",
        json.dumps([{"name": "张三"}] * 10, ensure_ascii=False),
        '{"牌組": ["酒館裡坐滿了冒險者，他們正在討論北方的巨龍。"]}',
        with_one("张三"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_each_promised_encoding_is_read_in_short_and_long_files(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "data",
    [
        '{"user_1": {"name": "Renée", "note": "the king’s"}}'.encode("cp1252"),
        with_one("Renée").encode("cp1252"),
        '{"牌組": ["你發現了一把生鏽的鑰匙。"]}'.encode("big5"),
    ],
    ids=["windows-1252", "long", "big5"],
)
def test_every_reader_names_another_encoding_as_the_cause(data, tmp_path):
    with pytest.raises(TransferError, match=ADVICE):
        parse_object(data, "kv.json")
    for name in (".env", "decks/a.json", "persona.toml", "templates/a.json", "scenarios/a.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data[-150_000:])
    assert [ADVICE in worded(fault) for fault in DECKS.faults(tmp_path)] == [True]
    assert [fault.key for fault in PERSONA_FILE.faults(tmp_path)] == ["persona.fault.encoding"]
    with pytest.raises(SettingError, match=ADVICE):
        load_settings(tmp_path / ".env")
    with pytest.raises(Refusal, match=ADVICE):
        as_handler(find_template, tmp_path, "a")
    with pytest.raises(Refusal, match="save it as UTF-8"):
        SCENARIO_FILES.find(tmp_path, "a").read()


def test_a_script_in_another_encoding_is_not_played(tmp_path):
    (script := tmp_path / "script.txt").write_bytes("/kv set hp 1\n/kv set name Renée\n".encode("cp1252"))
    with script.open("rb") as lines:
        command = [sys.executable, "-m", "tabard", "chat"]
        done = subprocess.run(command, cwd=tmp_path, env=environment(), stdin=lines, capture_output=True)
    assert done.returncode == 1 and done.stdout == b"" and done.stderr.decode().count(ADVICE) == 1


def test_a_template_takes_comments_and_last_commas_as_a_deck_does(tmp_path):
    (tmp_path / "templates").mkdir()
    text = '// A heist\r{"start": {"heat": 0, /* or 1 */ "map": "http://x, ]", "crew": ["Mo",],}, // done\n}'
    (file := tmp_path / "templates" / "heist.json").write_bytes(text.encode())
    assert as_handler(find_template, tmp_path, "heist").start == {
        "heat": 0,
        "map": "http://x, ]",
        "crew": ["Mo"],
    }
    file.write_text('// A heist\n{"start": {"heat": 0\n"crew": []}}')
    with pytest.raises(Refusal, match="breaks at or just before line 3"):
        as_handler(find_template, tmp_path, "heist")


@pytest.mark.parametrize("indent", ["\xa0" * 4, "\u3000" * 2])
def test_a_scenario_that_was_pasted_together_loses_no_command_and_no_section(tmp_path, indent):
    rows = ["# The\xa0Mill", "## Ghoul", "It hums.", "## NPC: Ghoul", "Tall.", f"{indent}/sheet hp\xa07 "]
    rows += ["## Secret: will", "In the clock.", "## Secret: will", "Forged."]
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "a.md").write_text("\n".join(rows), "utf-8")
    scenario = SCENARIO_FILES.find(tmp_path, "a").read()
    assert (scenario.title, scenario.npcs[0].commands) == ("The Mill", ["/sheet hp 7"])
    assert scenario.sections == {"Ghoul": "It hums.", "Ghoul'": "Tall."}
    assert [(each.kind, each.name) for each in scenario.parts] == [("scene", "Ghoul"), ("person", "Ghoul")]
    assert scenario.secrets == {"will": "In the clock.\n\nForged."}
