"""Scenarios, premises, pausing and replacing."""

import codecs
import copy
import json

import pytest

from tabard.transfer import TransferError
from tabard_gm.story.outline import Outline
from tabard_gm.story.state import Story
from tests.support.model import call, failure, says
from tests.support.story import SCENARIO, sent, turn
from tests.support.transcript import new_terminal
from tests.transfer.test_files import give, take, write

OUTLINE = {
    "title": "Night Train",
    "truth": "The conductor is the thief.",
    "places": ["The dining car hides the key."],
    "ending": "They catch him, or not.",
    "opening": "The train leaves at ten. The conductor is the thief. A trunk is missing.",
}


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(("system", "key"), [("coc", "san"), ("dnd", "ac")])
async def test_four_newcomers_are_playing_a_shipped_scenario_at_once(friends, lang, system, key):
    friends.terminal.lang, friends.terminal.system = lang, system
    opening = await friends("B", "/story start")
    assert ("说出你的行动" in opening) == (lang == "zh")
    for who in "BCDE":
        assert "▸" not in await friends(who, "/gm hello", *turn())
        assert (await friends.send(who, f"/kv get {key}")).data["value"] > 0
    assert len((await friends.send("B", "/story status")).data["in_play"]) == 4


async def test_a_scenario_brings_its_rules_and_a_ready_character_can_be_chosen(friends):
    assert "The rules are now CoC" in await friends("B", "/story start lighthouse")
    assert "B plays Sam Okoro" in await friends("B", "/story join sam")
    assert "(30/70)" in await friends("B", "/check mechanical repair", dice="30")
    assert (await friends("C", "/story join sam")).startswith("✗")


async def test_a_premise_becomes_a_secret_outline(friends):
    shown = await friends(
        "B", "/story start A heist on a night train", says("Sure!"), says(f"```{json.dumps(OUTLINE)}```")
    )
    assert "Night Train\nThe train leaves at ten. A trunk is missing." in shown and "thief" not in shown
    await friends("B", "/gm I look", *turn())
    assert "dining car" in sent(friends.resolving) and "dining car" not in sent(friends.narrating)


@pytest.mark.parametrize("mode", ["tools", "json"])
async def test_a_premise_is_planned_in_parts_with_only_modest_treasure(friends, mode):
    friends.configure(llm_mode=mode)
    empty = dict.fromkeys(("person", "clue", "monster"), "None")
    scenes = [
        {
            "name": "Platform",
            "about": "Steam.",
            "person": "Ida",
            "clue": "A ticket is torn.",
            "monster": "rat",
        },
        *({"name": name, "about": "It sways.", **empty} for name in ("Van", "Roof")),
    ]
    for scene, treasure in zip(scenes, ("twenty gold pieces", "9,000 gp", "vorpal sword"), strict=True):
        scene["treasure"] = treasure
    plan = {**OUTLINE, "scenes": scenes, "endings": [{"name": "Caught", "about": "He confesses."}]}
    await friends("B", "/story start A train with a vorpal sword on it", says(json.dumps(plan)))
    origin = friends.terminal.origin
    outline = await friends.engine.draft(origin).read(lambda ctx: Outline.load(ctx.table))
    assert [(each.kind, each.name, each.section) for each in outline.parts] == [
        ("truth", "Truth", "Truth"),
        ("scene", "Platform", "Platform"),
        ("clue", "Platform", "Platform"),
        ("person", "Ida", "Platform"),
        ("monster", "rat", "Platform"),
        ("treasure", "20 gp", "Platform"),
        ("scene", "Van", "Van"),
        ("scene", "Roof", "Roof"),
        ("ending", "Caught", "Caught"),
    ]
    assert len(friends.model.requests) == 1


async def test_a_premise_that_fails_starts_nothing(friends):
    assert "credit" in await friends("B", "/story start A heist on a train", failure(402))
    assert (await friends.send("B", "/story status")).data["state"] == "none"


async def test_a_keepers_table_is_not_taken_over(friends):
    await friends("K", "/keeper claim")
    assert (await friends("B", "/story start")).startswith("✗")


async def test_a_pause_ends_with_a_recap_of_public_text(table):
    for narration in ("A door opens.", "A bell rings."):
        await table("B", "/gm on", *turn(narration=narration))
    assert (await table("D", "/story stop")).startswith("✗")
    await table("B", "/story stop")
    assert (
        await table("C", "/story start", says("A door, then a bell."))
        == "The Manor goes on.\nA door, then a bell."
    )
    request = sent(table.model.requests[-1])
    assert "A bell rings" in request and "butler" not in request and "Vane" not in request
    assert await table("C", "/story recap") == "The Manor\nA door, then a bell."
    await table("B", "/gm on", *turn(narration="Silence."))
    assert "Silence.\nThe model's account is out of credit." in await table("C", "/story recap", failure(402))


async def test_replacing_asks_first_and_keeps_a_snapshot(table):
    await table("B", "/gm on", *turn(narration="A door opens."))
    assert "Another player can" in await table("A", "/story start mill")
    assert (await table("A", "/story approve")).startswith("✗")
    assert "The Manor" in await table("A", "/story status")
    assert "snapshot before-story-2" in await table("C", "/story approve")
    await table("B", "/gm on", *turn())
    assert not any(word in sent(table.resolving) for word in ("butler", "Ghoul"))
    await table("A", "/campaign restore before-story-2")
    await table("B", "/story approve")
    assert "The Manor · turn 1" in await table("A", "/story status")


async def test_a_long_scenario_is_looked_up_by_section(friends, tmp_path):
    rooms = "".join(f"\n## Room {n}\n{'Dust and more dust. ' * 100}Mark {n}!\n" for n in range(20))
    (tmp_path / "scenarios" / "long.md").write_text(SCENARIO + rooms)
    await friends("B", "/story start long")

    await friends("B", "/gm on", *turn(call("look_up", query="room 17")))
    assert "Mark 17" not in friends.resolving["messages"][1]["content"]
    assert "Mark 17" in str(friends.tool_results[0])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("gbk"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
async def test_a_scenario_reads_the_same_however_it_was_saved(friends, tmp_path, save):
    text = "# 古宅\n\n规则：coc\n\n作者的话\n\n## 开场\n雨打在门上。\n\n"
    text += "## 秘密：凶手\n是管家下的毒\n\n## 角色：小林\n```\n.st 侦查60\n```\n"
    (tmp_path / "scenarios" / "古宅.md").write_bytes(save(text))
    assert (await friends("B", "/story start 古宅")).startswith("古宅\n雨打在门上。\nSay")
    await friends("B", "/story join")
    assert await friends.value("B", "侦查") == 60


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Secretname", "no story in it"),
        ("## Opening\n" + "Rain. " * 600, "longer than 3000"),
        ("Hi\nRules: Secretname kills at night\n## Opening\nRain.", "coc, dnd"),
        ("Hi\n## Scene: Secretname\n" + "x" * 9000, "Section 1"),
        ("x" * 600_000, "500,000 characters"),
        ("## Scene: Hall\nTreasure: " + "Secretname," * 1001, "1000 clues and treasures"),
        ("## Opening\nHi\n## Character: Al\n/campaign delete x", "fills in no sheet"),
        ("## Opening\nHi\n## NPC: Secretname\n/sheet hp 1d", "NPC number 1"),
        (b"\xff\xff\xff", "UTF-8"),
    ],
    ids=range(9),
)
async def test_a_broken_scenario_is_named_and_nothing_starts(friends, tmp_path, content, cause):
    (tmp_path / "scenarios" / "bad.md").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    shown = await friends("B", "/story start bad")
    assert shown.startswith("✗") and cause in shown and "Secretname" not in shown
    assert "No story" in await friends("B", "/story")


@pytest.mark.parametrize("name", ["lighthose", "../../.env.md"])
async def test_a_slip_in_a_scenarios_name_is_no_premise(friends, name):
    assert "There are: lighthouse, mill, manor" in await friends("B", f"/story start {name}")


@pytest.mark.parametrize(
    "heading", ["##真相", "##\u3000真相", "＃＃ 真相", "### Truth", "# Truth", "Truth\n-----", " ## Truth"]
)
async def test_a_heading_in_any_style_keeps_what_follows_it_secret(friends, tmp_path, heading):
    text = f"#\xa0Old House\n\n**System:** coc\n\n## Opening\nRain.\n\n{heading}\nThe butler did it.\n"
    (tmp_path / "scenarios" / "house.md").write_text(text, "utf-8")
    shown = await friends("B", "/story start old house")
    assert shown.startswith("Old House\nRain.\nSay") and "butler" not in shown and "now CoC" in shown


async def test_an_admin_who_is_no_player_can_end_a_story_alone(friends):
    await friends("B", "/story start")
    await friends("A", "/story end")
    assert "is over" in await friends("A", "/story approve")


@pytest.mark.parametrize("lang", ["en", "zh"])
async def test_a_ready_adventurer_can_rest(friends, lang):
    for line in (f"/set lang {lang}", "/story start mill", "/story join", "/kv add hp -9"):
        await friends("A", line)
    await friends("A", "/rest short 1", dice="3")
    assert (await friends.send("A", "/kv get hp")).data["value"] == 8


async def test_a_story_and_its_log_move_by_export_unless_damaged(table, tmp_path):
    for line in ("/log new", "/kv add gold 1d1000+100"):
        await table("A", line)
    await table("B", "/gm I look", *turn(call("roll_dice", expression="1d6"), call("ask_check", skill="dex")))
    whole, target = await give(table.terminal, "tabard"), new_terminal()
    for collection, field in (("story_floors", "requests"), ("story_memories", "turns"), ("logs", "written")):
        damaged = copy.deepcopy(whole)
        next(body for name, _, body in damaged["documents"] if name == collection)[field] = "many"
        with pytest.raises(TransferError, match=collection):
            await take(target, write(tmp_path / "in.json", damaged), keep=True)
    await take(target, write(tmp_path / "in.json", whole), keep=True)
    here, there = [(await each.send("/story status")).data for each in (table.terminal, target)]
    assert there["turn"] == 1 and there["requests"][0]["text"] == here["requests"][0]["text"]


NOTES = "Guests gather at the manor on a wet night.\n\nThe butler poisoned Lady Vane for her pearls."


async def test_without_a_headed_opening_the_model_writes_one_that_copies_no_secret(friends, tmp_path):
    (tmp_path / "scenarios" / "x.md").write_text(f"## Truth\n{NOTES}\n## Scene: Hall\nA clock ticks.")
    written = says(
        "You arrive in the rain. I hear the butler poisoned Lady Vane for her rings. A door opens."
    )
    shown = await friends("B", "/story start x", *[written] * 3)
    assert "You arrive in the rain. A door opens." in shown
    assert "butler" not in shown + await friends("B", "/story recap") and "Guests" not in shown
    assert "clock" in sent(friends.model.requests[0]) and "butler" not in sent(friends.model.requests[0])


async def test_a_model_that_only_copies_the_module_gives_a_story_with_no_opening(friends, tmp_path):
    (tmp_path / "scenarios" / "x.md").write_text(f"## Scene: Hall\n{NOTES}")
    assert "credit" in await friends("B", "/story start x", failure(402))
    assert "\nx\nSay" in await friends("B", "/story start x", *[says(NOTES)] * 3)


@pytest.mark.parametrize("heading", ["# Opening", "## 开场：", "### **OPENING**"])
async def test_only_the_first_opening_is_public(friends, tmp_path, heading):
    (tmp_path / "scenarios" / "x.md").write_text(f"{heading}\nRain.\n# Act 2\n## Opening\n{NOTES}", "utf-8")
    assert (await friends("B", "/story start x")).startswith("x\nRain.\nSay")


@pytest.mark.parametrize(
    "module",
    [
        "# 真相：the butler did it\nHe did.\n## 开场\nRain.",
        "# The butler did it\nHe did.\n# Opening\nRain.",
        "## Opening\nRain.\n\n---\n\nKeeper only: the butler did it.",
        "## 开场\nRain.\n\n**真相（KP）**\nThe butler did it.",
        "## Opening\nRain.\n**Truth:** the butler did it.",
        "## 开场\nRain.\n【结局】the butler did it.",
        "## 开场\n\u3000\u3000Rain.\n\n\u3000\u3000【结局】the butler did it.",
        *(f"## Opening\nRain.\n{rule}\nThe butler did it." for rule in ("---", "* * *", "- - -", "──────")),
        *(
            f"## Opening\n\n---\nRain.\n\n{label} the butler did it.\n## Hall\nDust."
            for label in ("**Truth.**", "> **Keeper note:**", "__Truth__\n", "真相：", "【KP信息】")
        ),
    ],
)
async def test_what_is_set_off_from_the_opening_is_the_keepers(friends, tmp_path, module):
    (tmp_path / "scenarios" / "x.md").write_text(module, "utf-8")
    assert (await friends("B", "/story start x")).startswith("x\nRain.\nSay")
    await friends("B", "/gm I look", *turn())
    assert "butler" in sent(friends.resolving) and "butler" not in sent(friends.narrating)


@pytest.mark.parametrize(
    "opening",
    [
        "【时间】1925年10月\n【地点】上海\n\n雨夜。\n【老板】“几位住店？”",
        "The telegram reads:\n\n**COME AT ONCE**\n\nThe truth is out there.",
        'Rain.\n**Marta:** "You are late."\nWhat do you do?',
    ],
)
async def test_an_opening_keeps_its_own_labels(friends, tmp_path, opening):
    (tmp_path / "scenarios" / "x.md").write_text(f"## Opening\n{opening}\n---\n## Truth\n{NOTES}", "utf-8")
    assert (await friends("B", "/story start x")).startswith(f"x\n{opening}\nSay")


async def test_an_opening_that_starts_with_a_note_for_the_keeper_is_written_anew(friends, tmp_path):
    (tmp_path / "scenarios" / "x.md").write_text("## 开场\n【KP信息】the butler did it.", "utf-8")
    assert "butler" not in await friends("B", "/story start x", says("Rain falls."))


async def test_players_can_start_another_story_after_their_first(friends):
    for line in ("/story start manor", "/story end", "/story approve"):
        await friends("B", line)
    assert "Mill" in await friends("B", "/story start mill")


async def test_the_session_id_is_stored_under_the_name_that_older_stories_have(table):
    origin = (await table.send("A", "/story status")).origin
    stored = await table.engine.draft(origin).read(
        lambda ctx: ctx.table.transaction.get(Story.address(ctx.table))
    )
    assert "session_id" not in stored
    assert Story.model_validate(stored).session_id == stored["sitting"] == stored["id"]
