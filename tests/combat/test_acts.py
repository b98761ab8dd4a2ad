"""What a page is told that a character can do, and what it is asked. All that is offered must work."""

import pytest

from tabard.actions import as_text, registry
from tests.combat.test_buttons import controls, press
from tests.dnd.support import fixed_dice, play
from tests.support.transcript import new_terminal

GUN = "/attack add tommy handgun 60 1d6 range 10 shots 2 auto ammo 4"
INVESTIGATOR = "/sheet str 50 con 50 siz 50 dex 60 hp 9/10"


@pytest.fixture
def terminal():
    return new_terminal(TABARD_RATE_LIMIT="0")


async def acts(terminal, user):
    return {each["name"]: each for each in (await controls(terminal, user))["actor"]["acts"]}


def labels(act, choice=0):
    return [each["label"] for each in act["choices"][choice]["options"]]


async def run(terminal, offered, **more):
    return await press(terminal, registry[offered["action"]].call(**offered["arguments"], **more))


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("system", "sheet"),
    [
        ("dnd", ["/build elf wizard 5"]),
        ("dnd", ["/build dwarf cleric 3"]),
        ("dnd", ["/build human warlock 5"]),
        ("dnd", ["/build halfling rogue 3"]),
        ("dnd", ["/sheet str 8 hp 5/9"]),
        ("coc", [INVESTIGATOR, GUN, "/attack add rock throw 1d4", "/attack tommy"]),
    ],
)
async def test_every_act_works_in_every_way_that_is_offered(terminal, monkeypatch, lang, system, sheet):
    fixed_dice(monkeypatch, d20=10, d100=50)
    await play(terminal, f"/set {system}", f"/set lang {lang}", "/init add 3#Orc hp 500 dex 10")
    await play(terminal, ":as B", *sheet, "/init join -p 99", "/init next")
    actor = (await controls(terminal, "B"))["actor"]
    assert actor["acts"]
    for act in actor["acts"]:
        options = [option for choice in act["choices"] for option in choice["options"]]
        for option in options or [{"arguments": {}, "max_targets": 0}]:
            names = ["Orc1", "Orc2", "Orc3"][: max(act["max_targets"], option["max_targets"])]
            aimed = {"harm": {"target": ",".join(names)}, "help": {"target": "B"}, None: {}}[act["aim"]]
            reply = await run(terminal, act, user_id=actor["user_id"], **aimed, **option["arguments"])
            assert reply.ok, (act["name"], option, as_text(reply.parts))
            if reply.entry:
                await play(terminal, ":as A", "/undo @B", ":as B")


async def test_a_spell_is_offered_with_the_slots_that_are_left(terminal):
    await play(terminal, "/init add Orc hp 500", ":as B", "/sheet level 5 int 18 hp 9/9 spellcasting:int")
    spells = '["Magic Missile", "Eldritch Blast", "Identify", "Moonbeam", "Bless", "Shield", "No Such"]'
    await play(terminal, f"/kv set spells {spells}", "/game slots init 1 1")
    offered = await acts(terminal, "B")
    assert {name: each["aim"] for name, each in offered.items()} == {
        "Unarmed strike": "harm",
        "Eldritch Blast": "harm",
        "Magic Missile": "harm",
        "Bless": "help",
        "Shield": None,
        "Moonbeam": "harm",
    }
    assert offered["Eldritch Blast"]["max_targets"] == 2
    assert labels(offered["Magic Missile"]) == ["Level 1 (1 left)", "Level 2 (1 left)"]
    assert [each["max_targets"] for each in offered["Magic Missile"]["choices"][0]["options"]] == [3, 4]

    await play(terminal, "/cast moonbeam -t Orc", "/cast magic missile -t Orc")
    offered = await acts(terminal, "B")
    assert list(offered) == ["Unarmed strike", "Eldritch Blast", "Moonbeam"]
    assert labels(offered["Moonbeam"]) == ["None needed"]


async def test_only_a_keeper_is_offered_the_acts_of_the_monster_that_is_up(terminal):
    await play(
        terminal, "/init madd red dragon wyrmling -p 20", ":as B", "/sheet hp 99/99", "/init join -p 5"
    )
    assert (await controls(terminal, "A"))["actor"] is None
    await play(terminal, "/init next")
    assert "Bite" not in str(await controls(terminal, "B"))
    shown = await controls(terminal, "A")
    assert [(each["is_actor"], each["is_foe"]) for each in shown["fighters"]] == [
        (True, False),
        (False, True),
    ]
    breath = (await acts(terminal, "A"))["Fire Breath"]
    assert breath["max_targets"] > 1 and not breath["choices"]
    assert (await run(terminal, breath, user_id=shown["actor"]["user_id"], target="B")).ok
    assert list(await acts(terminal, "A")) == ["Bite"]
    await play(terminal, "/init hp red -999")
    assert await acts(terminal, "A") == {}


@pytest.mark.parametrize(
    ("saved", "detail"),
    [
        ("str+prof 1d8+str+1 slashing", "+5 to hit · 1d8+4 slashing damage"),
        ("dex+1d4 1d6-dex", "+1d4 to hit · 1d6 damage"),
        ("0 2*(1d6+str)", "+0 to hit · 2*(1d6+str) damage"),
    ],
)
async def test_an_attack_is_described_with_the_sheet_s_numbers(terminal, saved, detail):
    await play(terminal, "/sheet str 16 dex 10 level 1", f"/attack add axe {saved}", "/init join")
    assert (await acts(terminal, "A"))["axe"]["detail"] == detail


async def test_an_empty_gun_is_offered_only_to_be_reloaded(terminal, monkeypatch):
    fixed_dice(monkeypatch, d100=50)
    await play(terminal, "/set coc", ":as B", INVESTIGATOR, GUN, "/init join")
    assert labels((await acts(terminal, "B"))["tommy"], 2) == ["1", "2", "3 on full auto", "4 on full auto"]
    await play(terminal, "/attack tommy auto 4")
    offered = (await controls(terminal, "B"))["actor"]["acts"]
    assert [each["verb"] for each in offered if each["name"] == "tommy"] == ["Reload"]


@pytest.mark.parametrize(
    ("lines", "answers"),
    [
        (
            ["/set coc", "/init add Orc hp 9 dex 99 brawl 50", ":as B", INVESTIGATOR],
            ["Dodge", "Fight back", "Take it"],
        ),
        (["/init madd orc -p 20", ":as B", "/build elf wizard 3", "/sheet ac 13"], ["Shield", "No"]),
        (["/init madd orc -p 20", ":as B", "/sheet hp 9/9", "/damage 9"], ["Roll a death save"]),
    ],
)
async def test_a_question_goes_to_its_player_and_the_keeper(terminal, monkeypatch, lines, answers):
    fixed_dice(monkeypatch, d20=10, d100=50)
    await play(terminal, "/init begin", *lines, "/init join -p 5")
    assert (await controls(terminal, "B"))["questions"] == []
    await play(terminal, ":as A", "/init auto")
    assert (await controls(terminal, "C"))["questions"] == []
    [question] = (await controls(terminal, "A"))["questions"]
    assert (await controls(terminal, "B"))["questions"] == [question]
    assert [each["label"] for each in question["answers"]] == answers
    assert "/react" not in question["text"] and "/dodge" not in question["text"]
    assert (await run(terminal, question["answers"][0])).ok
    assert question not in (await controls(terminal, "B"))["questions"]


@pytest.mark.parametrize(
    ("system", "is_automatic", "has_stat_blocks"),
    [("dnd", False, True), ("coc", False, False), ("generic", None, False)],
)
async def test_the_keeper_is_offered_what_the_system_has(terminal, system, is_automatic, has_stat_blocks):
    await play(terminal, f"/set {system}")
    for user, expected in (("A", (is_automatic, has_stat_blocks)), ("B", (None, False))):
        shown = await controls(terminal, user)
        assert (shown["is_automatic"], shown["has_stat_blocks"]) == expected


async def test_the_largest_fight_and_a_full_spellbook_stay_within_the_limit_on_work(terminal):
    await play(terminal, *["/init madd goblin -n 25"] * 7, "/init madd archmage -n 24 -p 99")
    await play(terminal, ":as B", "/build elf wizard 20", "/init join -p 1", ":as A", "/init next")
    for user in "AB":
        shown = await controls(terminal, user)
        assert len(shown["fighters"]) == 200 and len(shown["actor"]["acts"]) > 15


@pytest.mark.parametrize("system", ["dnd", "coc"])
async def test_a_sheet_that_was_edited_into_nonsense_still_has_its_controls(terminal, system):
    await play(terminal, "/set generic", "/init join -p 5", "/kv set spells 7", "/kv set brawl lots")
    await play(terminal, "/kv set str strong", "/kv set weapons.axe 3", "/kv set attacks.axe.bonus str+?")
    await play(terminal, f"/set {system}")
    assert await acts(terminal, "A")
