"""What holds for every one of the twelve games."""

from pathlib import Path
from runpy import run_path

import pytest

from tabard import dice
from tabard.actions import registry
from tabard.app.plugins import offered_system_faults
from tabard.app.terminal import as_screen
from tabard.game import Rules, name_of_system, system_names
from tabard.game.roster import card_label, without_numbers
from tabard.game.rules.offers import offers
from tabard.wording import LANGUAGES, say, worded
from tabard_discord.commands import slash_commands
from tests.dice.games import DICE, Sampler
from tests.support.games import GAMES

# The web door's package needs a running bot, which this module doesn't.
PLUGINS = Path(__file__).parents[2] / "plugins"
drawn = run_path(str(PLUGINS / "tabard_web/dice_display.py"))["drawn"]

WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@pytest.fixture(params=GAMES)
async def game(request, terminal):
    await terminal.send(f"/set {request.param}")
    assert (await terminal.send(f"/sheet {GAMES[request.param].sheet}")).ok
    return GAMES[request.param]


def test_they_are_all_sound_and_each_name_means_one_game():
    assert offers.keys() == GAMES.keys() and offered_system_faults() == []
    for name, each in system_names().items():
        spellings = filter(None, (each.title, each.title_zh, *each.aliases))
        assert {name_of_system(word.upper().translate(WIDE)) for word in spellings} == {name}


@pytest.mark.parametrize("name", GAMES)
def test_a_group_card_is_read_without_the_game(name):
    system = offers[name].load()
    numbers = " ".join(f"{card_label(system, key)}3/4" for key in system.rules.card)
    assert without_numbers(f"Mira {numbers}") == "Mira"


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("name", GAMES)
async def test_the_examples_in_its_help_work(terminal, name, lang):
    terminal.lang = lang
    await terminal.send(f"/set {name}")
    own = [worded(say(f"{name}.examples.{command}"), lang) for command in ("sheet", "roll")]
    assert own[1] in as_screen(await terminal.send("/help roll"))
    for line in (*own, *worded(registry["check"].for_system(name).examples, lang).splitlines()):
        reply = await terminal.send(line)
        assert reply.ok, as_screen(reply)


async def test_help_shows_only_the_tables_commands(terminal):
    own = {
        "blades": {"/clock", "/resist"},
        "coc6": {"/resist", "/sanity"},
        "vampire": {"/rouse"},
        "dx3": set(),
    }
    for name, commands in own.items():
        await terminal.send(f"/set {name}")
        assert set(as_screen(await terminal.send("/help")).split()) & set().union(*own.values()) == commands


async def test_changing_game_changes_no_stored_value(terminal):
    for name, game in GAMES.items():
        for line in (f"/set {name}", f"/sheet {game.sheet}"):
            assert (await terminal.send(line)).ok
    await terminal.send("/set generic")
    stored = (await terminal.send("/kv list")).data
    for name in (*GAMES, "generic"):
        for line in (f"/set {name}", "/sheet"):
            assert (await terminal.send(line)).ok
    assert (await terminal.send("/kv list")).data == stored and len(stored) > 20


async def test_a_check_has_the_odds_that_the_rules_give(terminal, game):
    for line in (f"/odds check {game.check}", f"/odds {game.check.translate(WIDE)}"):
        assert (await terminal.send(line)).data["chance"] == pytest.approx(game.chance)


async def test_a_check_is_judged_and_a_hidden_one_is_private(terminal, game):
    terminal.steer(f":dice {game.failing}")
    reply = await terminal.send(f".rah {game.check}")
    assert [roll.judgement["success"] for roll in reply.rolls] == [False]
    assert list(reply.private) == ["terminal:A"] and "=" not in as_screen(reply).splitlines()[0]


async def test_nothing_that_would_change_a_roll_is_taken_for_its_reason(terminal, game):
    for tail in ("quietly +2", "/2", "quietly with advantage", "1d6", "+", "+99999"):
        reply = await terminal.send(f"/check {game.check} {tail}")
        assert not reply.ok and "fault of its own" not in as_screen(reply), tail
    for tail in (" quietly +2", "kh2", " 1d6", "*"):
        assert not (await terminal.send(f"/r {game.roll}{tail}")).ok, tail


@pytest.mark.parametrize(
    ("name", "roll"),
    [
        ("dx3", "1001DX"),
        ("dx3", "900DX@2"),
        ("shinobigami", "1001SG"),
        ("emoklore", "999DM<=5E2"),
        ("nechronica", "1001NC"),
        ("shadowrun", "1001B6"),
        ("vampire", "VMF999+2"),
        ("blades", "20#51BD"),
    ],
)
async def test_the_limit_on_dice_holds_and_other_tables_name_the_game(terminal, name, roll):
    if name != "shadowrun":  # `B` dice are read everywhere.
        assert f"/set {name}" in as_screen(await terminal.send(f"/r {roll}"))
    await terminal.send(f"/set {name}")
    assert "1000" in as_screen(reply := await terminal.send(f"/r {roll}")) and not reply.ok


async def test_the_page_can_roll_what_its_sheet_offers(terminal, game):
    call = registry["sheet show"].call(as_form=True)
    form = (await terminal.engine.draft(terminal.origin).commit_one(call)).data
    rows = [row for section in form["sections"] for row in section["rows"]]
    assert [row["value"] > 0 for row in rows if row.get("is_health")] == [True]
    offered = [row for row in rows if row["is_checked"]]
    assert offered
    for row in [*(each for each in offered if each["is_stored"]), offered[0]]:
        reply = await terminal.send(f"/check {row['key']}")
        assert reply.ok, as_screen(reply)


async def test_a_numbered_foe_and_a_palettes_note_are_plain_reasons(terminal, game):
    for command in (f"/check {game.check}", f"/r {game.roll.partition('>')[0]}"):
        for reason in ("at goblin 2", "攻击目标2", "房间203", "【STR×5】【1回目】 白兵攻撃2"):
            reply = await terminal.send(f"{command} {reason}")
            assert reply.ok and reason in as_screen(reply), as_screen(reply)
        assert not (await terminal.send(f"{command} 【目星】 +10")).ok


@pytest.mark.parametrize(
    ("name", "line", "roll", "reason"),
    [
        ("pf2e", "/check athletics 30 ft climb", "1d20+5", "30 ft climb"),
        ("pf2e", "/check perception will he notice", "1d20", "will he notice"),
        ("pf2e", "/check medicine treat wounds dc 15", "1d20>=15", "treat wounds"),
        ("pf2e", "/check medicine 15, treat wounds", "1d20>=15", "treat wounds"),
        ("pf2e", "/r 1d20+7 climb dc 20", None, "1d20+7>=20 climb"),
        ("pf2e", "/check medicine treat wounds (DC 18)", "1d20>=18", "treat wounds\n"),
        ("pf2e", "/check medicine treat wounds DC18.", "1d20>=18", "treat wounds\n"),
        ("pf2e", "/check medicine treat (in rain, DC 18)", "1d20>=18", "treat (in rain)"),
        ("pf2e", "/check 医疗 包扎（难度为18）。", "1d20>=18", "包扎\n"),
        ("coc6", "/check listen through the door 1/2", None, "“1/2”"),
        ("pf2e", "/check 医疗 包扎目标是2", "1d20", "包扎目标是2"),
        ("coc6", "/check listen ½", None, "“½”"),
        ("cyberpunk", "/check handgun 2 shots", None, "handgun # 2 shots"),
        ("cyberpunk", "/check handgun vs 2 guards", None, "handgun # vs 2 guards"),
        ("cyberpunk", "/check handgun 2 shots dv 15", "CP+6>15", "2 shots"),
        ("dx3", "/check 白兵 12 攻击", "2DX+1>=12", "攻击"),
        ("blades", "/check wreck try to push the cart", "0BD", "try to push the cart"),
        ("blades", "/check wreck the cart push", None, "“push”"),
        ("blades", "/check sway command him", "0BD", "command him"),
        ("pbta", "/check cool take advantage of it", "2d6+1", "take advantage of it"),
        ("shadowrun", "/check body pistols shoot him", "3SR", "shoot him"),
        ("coc6", "/check listen hard to hear", "CCB<=40", "hard to hear"),
        ("coc6", "/check 聆听 困难 隔着门", None, "7th edition"),
        ("coc6", "/check 困难侦查", None, "7th edition"),
        ("coc6", "/r x3 CCB<=60 【目星】", "CCB<=60", "of 3 succeed"),
        ("coc6", "/r 【STR×5】", "1d100", "【STR×5】"),
    ],
)
async def test_only_what_a_check_can_use_is_used_or_refused(terminal, name, line, roll, reason):
    for each in (f"/set {name}", f"/sheet {GAMES[name].sheet}"):
        await terminal.send(each)
    reply = await terminal.send(line)
    assert {each.expression for each in reply.rolls} == ({roll} if roll else set())
    assert reason in as_screen(reply)


@pytest.mark.parametrize(
    ("line", "roll", "shown"),
    [
        ("Ninjutsu 2回避", None, "Ninjutsu 2, 回避"),
        ("Ninjutsu 2 rounds of dodging", None, "Ninjutsu # 2 rounds of dodging"),
        ("Ninjutsu 2, 回避", "2SG>=8", "回避"),
        ("Ninjutsu # 2回避", "2SG>=5", "2回避"),
        ("Ninjutsu 2 3连击", "2SG>=8", "3连击"),
        ("Ninjutsu 8 hide from the guard", "2SG>=8", "hide from the guard"),
        ("Taijutsu:Swords 2连斩", "2SG>=5", "2连斩"),
        ("Swords 2 enemies", "2SG>=5", "2 enemies"),
    ],
)
async def test_a_grids_row_is_never_taken_for_a_reason(terminal, line, roll, shown):
    for each in ("/set shinobigami", "/sheet Taijutsu:Swords 11", "/sheet Ninjutsu:Hide 5"):
        await terminal.send(each)
    reply = await terminal.send(f"/check {line}")
    assert [each.expression for each in reply.rolls] == ([roll] if roll else [])
    assert shown in as_screen(reply)


async def test_the_page_draws_a_games_own_dice_in_their_shapes(terminal, game):
    [note] = (await terminal.send(f"/r {game.roll}")).rolls
    assert note.faces and [die.face for die in drawn(note) if die.sides] == list(note.faces)


async def test_a_bare_pool_that_fumbles_has_the_flag(terminal):
    terminal.steer(":dice 1 1")
    assert (await terminal.send(".dx 2c8+3")).rolls[0].judgement["fumble"]


async def test_a_keeper_rolls_for_a_group_and_names_who_lacks_the_value(terminal):
    for line in ("/set coc6", "/sheet pow 10", ":as B", "/sheet pow 12", ":as C", "/sheet str 9", ":as A"):
        terminal.steer(line) if line.startswith(":") else await terminal.send(line)
    for call in (
        registry["check"].call(skill="pow", group="all"),
        registry["sanity"].call(loss="1/1", group="all"),
    ):
        reply = await terminal.engine.draft(terminal.origin).commit_one(call)
        assert [roll.expression for roll in reply.rolls if roll.faces] == ["CCB<=50", "CCB<=60"]
        assert as_screen(reply).count("CCB") == 2 and "C has no such value" in as_screen(reply)


def test_a_shared_slash_command_has_one_set_of_arguments_and_words_for_every_game():
    assert (
        registry["grow"].for_system("coc6").options.keys()
        == registry["grow"].for_system("coc").options.keys()
    )
    [resist] = slash_commands([registry.command("resist")])
    assert "CoC 6" in resist["description"] and "CoC 6" in resist["options"][0]["description"]


@pytest.mark.parametrize("text", ["D66DM<=5", "2DM<=D66E1", "CP+10d", "CP6/2f"])
def test_a_notations_spelling_reads_back_the_same(text):
    dialect = Sampler(Rules(name="sampler", dice=DICE)).dialect(20)
    read = dice.parse(text, dialect=dialect)
    assert dice.parse(read.spelling, dialect=dialect) == read
