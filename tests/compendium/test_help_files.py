"""SealDice's help files, searched by `.find` together with the compendium."""

import json

import pytest
from openpyxl import Workbook

from tabard.actions import Attachment
from tabard.app.terminal import as_screen
from tabard.wording import worded
from tabard_compendium.help_files import folder
from tabard_compendium.help_files.folder import HELP_FILES
from tests.support.transcript import new_terminal


def write_json(data, name, entries, **fields):
    (path := data / "helpdoc" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**fields, "helpdoc": entries}, ensure_ascii=False), "utf-8")
    return path


def write_workbook(data, name, sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    (path := data / "helpdoc" / name).parent.mkdir(parents=True, exist_ok=True)
    book.save(path)


@pytest.fixture
def say(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "FRESH_SECONDS", 0)
    terminal = new_terminal(TABARD_DATA=str(tmp_path))
    terminal.steer(":as A")

    async def say(line):
        return as_screen(await terminal.send(line))

    return say


@pytest.fixture
def books(tmp_path):
    house = {"Push": "Roll again.", "Reroll": "See: {Push}", "Fog/Mist": "You see 30 feet."}
    write_json(tmp_path, "house.json", house, mod="House")
    headings = ["Key", "Synonym", "Synonym", "Content", "Description"]
    spells = [
        ["Fog Bolt", "雾箭", "bolt/dart", "Range 30 feet.\\nIt is damp."],
        ["Fireball", None, None, "Ours."],
    ]
    write_workbook(tmp_path, "DND/more/spells.xlsx", {"Spells": [["Our spells"], headings, *spells]})


@pytest.mark.usefixtures("books")
async def test_titles_synonyms_numbers_and_texts_are_found_at_a_table_with_no_compendium(say):
    await say("/set generic")
    assert await say("/find reroll") == "Reroll · House\nSee: Roll again."
    for words in ("雾箭", "DART", "fog-bolt", "4", "damp", "#dnd fog"):
        assert await say(f"/find {words}") == "Fog Bolt · Spells\nRange 30 feet.\nIt is damp.", words
    assert await say("/find mist") == "Fog/Mist · House\nYou see 30 feet."
    assert "[3] Fog/Mist · House\n[4] Fog Bolt · Spells" in await say("/find 30 FEET")
    assert "nothing with “%”" in await say("/find %")
    assert "Choose from: DND" in await say("/find #coc fog")
    assert "Entries in the help files: 5" in await say("/find")
    assert " · Spells\n" in await say("/find #dnd --rand")
    assert "--num=5" in await say("/find fog --nmu=3")
    assert await say("/help reroll") == await say("/find reroll")


@pytest.mark.usefixtures("books")
async def test_the_operators_entry_comes_first_unless_it_is_for_another_game(say, tmp_path):
    assert (
        await say("/find fireball") == "Fireball · Spells\nOurs.\nIn the compendium: /lookup spell Fireball"
    )
    assert (await say("/find spell Fireball")).startswith("Fireball · spell")
    assert (await say("/find goblin")).startswith("Goblin · monster")
    write_json(tmp_path, "DND/luck.json", {"Sanity": "An optional score."})
    await say("/set coc")
    shown = await say("/find sanity")
    assert " · rule" in shown.split("\n")[0]
    assert shown.endswith("In the help files: [4] Sanity (/lookup # sanity)")
    assert await say("/find # sanity") == "Sanity · luck\nAn optional score."


async def test_a_secret_monster_is_not_named_under_an_entry(tmp_path):
    write_json(tmp_path, "a.json", {"Wight": "Cold."})
    terminal = new_terminal(TABARD_DATA=str(tmp_path))
    terminal.steer(":as A")
    terminal.attachment = Attachment("a.json", b'{"monsters": [{"name": "Bog Wight", "ac": 1, "hp": 1}]}')
    assert (await terminal.send("/homebrew add")).ok
    write_json(tmp_path, "b.json", {"Bog Wight lore": "Damp."})
    assert as_screen(await terminal.send("/find bog wi")) == "Bog Wight lore · b\nDamp."


async def test_every_line_that_a_reply_offers_leads_on(say, tmp_path):
    write_json(tmp_path, "a.json", {f"zork {n}": "A word. " * 300 + "The end." for n in range(7)})
    first = await say("/find zork --num=3")
    second = await say(first.rpartition("More: ")[2])
    assert "[4] zork 3" in second and "zork 2" not in second
    shown = await say("/find zork 6")
    while "More: " in shown:
        shown = await say(shown.rpartition("More: ")[2])
    assert shown.startswith("zork 6 · a (3/3)") and shown.endswith("The end.")
    assert "ends at page 1" in await say("/find zork --page=2")


@pytest.mark.usefixtures("books")
async def test_a_table_may_have_a_default_group(say):
    assert "group DND" in await say("/find config --group=dnd")
    assert "/lookup # reroll" in await say("/find #dnd reroll")
    assert "See:" not in await say("/find reroll")
    assert "See:" in await say("/find # reroll")
    await say("/find config --groupclr")
    assert "See:" in await say("/find reroll")


async def test_includes_neither_loop_nor_grow_without_end(say, tmp_path):
    doubling = {f"n{n}": f"{{n{n + 1}}}" * 50 for n in range(20)}
    write_json(tmp_path, "a.json", {"ying": "1{yang}", "yang": "2{ying} \\{ying} {nobody}", **doubling})
    assert await say("/find ying") == "ying · a\n12{ying} {ying} {nobody}"
    assert (await say("/find n0")).startswith("n0 · a (1/")


async def test_a_change_shows_with_no_restart(say, tmp_path):
    assert "no help files" in await say("/find --rand")
    path = write_json(tmp_path, "a/b.json", {"zork": "One."})
    assert (await say("/find zork")).endswith("One.")
    write_json(tmp_path, "a/b.json", {"zork": "Two, now."})
    assert (await say("/find zork")).endswith("Two, now.")
    path.unlink()
    assert "nothing like" in await say("/find zork")


async def test_faults_are_named_and_the_rest_is_read(say, tmp_path):
    write_json(tmp_path, "a.json", {"good": "Fine.", "number": 5, "long": "x" * 50_001})
    write_workbook(tmp_path, "b.xlsx", {"Notes": [["todo"]], "Rules": [["Key", "Content"], [None, "Lost."]]})
    for name, content in {
        "c.json": b'{"helpdoc": {',
        "d.json": b"[]",
        "e.xlsx": b"PK",
        "~$e.xlsx": b"",
    }.items():
        (tmp_path / "helpdoc" / name).write_bytes(content)
    starts = ["a.json: “number”", "a.json: “long”", "b.xlsx: The sheet “Notes”", "b.xlsx: Row 2"]
    starts += ["c.json: Line 1", "d.json: It needs a helpdoc", "e.xlsx: It can't be opened"]
    for fault, start in zip(HELP_FILES.faults(tmp_path), starts, strict=True):
        assert worded(fault).startswith(start)
    assert (await say("/find # good")).endswith("Fine.")


def test_a_full_folder_names_the_file_that_did_not_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "MAX_ENTRIES", 1)
    write_json(tmp_path, "a.json", {"one": "1", "two": "2"})
    [fault] = HELP_FILES.faults(tmp_path)
    assert worded(fault).startswith("a.json: It doesn't all fit")
