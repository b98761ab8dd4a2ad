"""The cases that `test_side_by_side` runs, in a process that has loaded the example system."""

import pytest

from tabard.actions import Result, registry
from tabard.actions.tools import tools
from tabard.app.plugins import plugin_faults
from tabard.game import Rules, RuleSystem, register_system
from tests.story.conftest import friends  # noqa: F401
from tests.support.model import call
from tests.support.story import SCENARIO, turn

HELD = "Not done yet"

register_system(RuleSystem(Rules(name="painless", parts={"health": "", "maximum": "", "defence": ""})))


async def data_of(play, step):
    return (await play.engine.run(play.terminal.origin, step)).data


def systems_of_tools(ctx):
    return Result("Tools", {name: each.system for name, each in tools(ctx.table).items()})


@pytest.fixture
def play(request):
    return request.getfixturevalue("friends")


@pytest.fixture
async def gritty(play):
    await play("A", "/set gritty")
    await play("A", "/sheet brawn 2")
    for who, line in [("A", "join -p 4"), ("B", "join -p 2"), ("A", "add Orc -hp 5 -p 3")]:
        assert (await play.send(who, f"/init {line}")).ok
    return play


@pytest.fixture
async def dnd(play):
    await play("A", "/set dnd")
    await play("A", "/init add Orc -hp 20 -ac 10 -p 3")
    return play


def test_the_example_has_every_phrase():
    assert plugin_faults() == []


async def test_a_fight_takes_grit_and_makes_no_hp(gritty):
    assert await gritty("A", "/init hp A -3") == "A: grit 8 → 5"
    assert (await gritty.send("A", "/kv list")).data == {"brawn": 2, "grit": 5}
    assert "4 A · Grit 5/8\n" in await gritty("B", "/init")
    assert await gritty("A", "/init hp A max") == "A: grit 5 → 8"


@pytest.mark.parametrize("numbers", ["-hp 3", "hp3", "grit 3", "韧性3"])
async def test_a_monster_gets_grit_and_is_down_at_0(gritty, numbers):
    assert "Rat Grit 3/3" in await gritty("A", f"/init add Rat {numbers} -p 1")
    assert (await gritty.send("A", "/kv list @Rat")).data == {"gritmax": 3, "grit": 3}
    assert "Rat is hurt" in await gritty("A", "/init hp Rat -2")
    assert "Rat2 Grit 3/3" in await gritty("A", "/init add Rat -p 1")
    assert "Rat is down" in await gritty("A", "/init hp Rat -1")


async def test_grit_is_only_a_word_at_another_table(dnd):
    assert await dnd("A", "/init add True grit 3") == "Initiative: True grit 3"


async def test_the_page_is_told_which_value_is_health(gritty):
    fight = await data_of(gritty, registry["init list"].call(with_controls=True))
    assert [each["label"] for each in fight["controls"]["monster_values"]] == ["Grit", "Wits bonus"]
    form = await data_of(gritty, registry["sheet show"].call(as_form=True))
    rows = [row for section in form["sections"] for row in section["rows"]]
    assert [row["name"] for row in rows if row.get("is_health")] == ["grit"]
    assert [row["name"] for row in rows if row["is_checked"]] == ["brawn", "wits"]


async def test_a_part_that_the_system_lacks_is_refused(gritty):
    assert "have no armour class" in await gritty("A", "/init add Imp -ac 12")
    assert "have no armour class" in await gritty("A", "/init effect A shield -ac 2")
    assert "Wrong amount" in await gritty("A", "/init hp A temp 3")
    await gritty("A", "/set painless")
    assert "have no hit points" in await gritty("A", "/init hp A -3")
    assert "have no hit points" in await gritty("A", "/init add Imp -hp 3")
    assert "4 A\n3 Orc\n2 B" in await gritty("A", "/init")


async def test_effects_change_the_systems_own_kinds_of_roll(gritty):
    assert "one of: check, attack, harm." in await gritty("A", "/init effect A keen -b 1 -on save")
    assert "no advantage" in await gritty("A", "/init effect A keen adv -on harm")
    await gritty("A", "/init effect A keen -b 1 -on harm")
    await gritty("A", "/init effect A furious")
    assert "Orc: grit 5 → 1" in await gritty("A", "/attack Orc", dice="3 3 1")


async def test_gritty_has_its_own_attack_and_damage(gritty):
    assert (await gritty("B", "/strike at Orc", dice="4 3 2")).startswith("B gets it done\nOrc is hurt")
    assert (await gritty("B", "/attack @A", dice="3 3")).startswith("B misses")
    assert await gritty("A", "/damage 2 @B") == "B: grit 6 → 4"
    assert "Only a keeper" in await gritty("B", "/damage 2 A")


async def test_dnd_keeps_its_attack_and_damage(dnd):
    assert "Sword +5, 1d8" in await dnd("A", "/attack add Sword 5 1d8")
    assert "Sword +5, 1d8" in await dnd("A", ".a list")
    assert "20 → 16" in await dnd("A", "/attack sword Orc", dice="10 4")
    assert "16 → 12" in await dnd("A", ".a sword orc", dice="10 4")
    assert "12 → 9" in await dnd("A", "/damage 3 fire Orc")
    assert "9 → 6" in await dnd("A", ".dmg 3 Orc")
    assert "belongs to gritty. At this table, type: /attack" in await dnd("A", "/strike Orc")


async def test_a_third_system_has_its_attack_too(play):
    await play("A", "/set coc")
    assert (await play("A", "/attack")).startswith("A's weapons")
    assert await play("A", ".a lot") == ""


async def test_each_table_shows_its_own_systems_words_for_a_check(gritty):
    assert (await gritty("A", "/help check")).endswith("\n/check brawn")
    assert (await gritty("A", "/check brawn+1 to lift", dice="2 2")).startswith("A gets it done · to lift")
    await gritty("A", "/set dnd")
    assert "brawn" not in await gritty("A", "/help check")


async def test_dnds_short_form_is_refused_with_grittys_example(gritty):
    assert (await gritty("A", ".dmg 3 Orc")).endswith("At this table, type: /damage 3 Orc")
    assert "Orc · healthy" in await gritty("A", "/init")


async def test_help_and_tools_at_a_gritty_table(gritty):
    assert "/attack /damage /init" in await gritty("A", "/help")
    assert await gritty("A", "/help damage") == "/damage — Take Grit from someone\n/damage 3 Orc"
    assert await gritty("A", "/help attack") == "/attack .strike — Attack someone in the fight\n/attack Orc"
    offered = await data_of(gritty, systems_of_tools)
    assert {name for name, system in offered.items() if system} == {"attack", "check", "damage"}
    assert set(offered.values()) == {None, "gritty"}


async def test_help_and_tools_at_a_dnd_table(dnd):
    assert "/attack /damage /heal" in await dnd("A", "/help")
    assert (await dnd("A", "/help damage")).startswith("/damage .dmg — Take damage, or as a keeper")
    assert (await dnd("A", "/help attack")).startswith("/attack .攻击 .a — Save attacks")
    offered = await data_of(dnd, systems_of_tools)
    assert offered["attack"] == offered["damage"] == "dnd" and set(offered.values()) == {None, "dnd"}


async def test_in_a_story_an_attack_on_a_player_is_held(play):
    await play("A", "/set gritty")
    scenario = SCENARIO.partition("    /sheet")[0] + "    /sheet grit 9 gritmax 9\n"
    (play.engine.settings.data / "scenarios" / "manor.md").write_text(scenario, "utf-8")
    for who in "ABC":
        await play(who, "/sheet brawn 5 grit 9")
    await play("A", "/story start manor")
    for who in "ABC":
        await play(who, "/story join")
    places = {"B": "30", "A": "20"}
    joins = [call("combat_join", character=who, place=place) for who, place in places.items()]
    joins.append(call("combat_add", name="Ghoul", place="1"))
    await play("A", "/gm fight", *turn(*joins))

    assert "Ghoul is hurt" in await play("B", "/attack Ghoul")
    assert HELD in await play("A", "/attack B")
    assert await play.value("B", "grit") == 9
    assert "approved" in await play("C", "/story approve")
    assert await play.value("B", "grit") < 9
