"""Fights that run themselves."""

from tabard.engine import Engine
from tests.support.model import call, calls
from tests.support.story import HELD, KEEP, NARRATION, act, sent, start_fight

PLAYERS_FIRST = "20 19 18"


def axe(target):
    return act("attack", "axe", target=target)


async def order(table):
    return [each["name"] for each in (await table.send("A", "/init")).data["order"]]


async def test_a_round_takes_a_request_for_each_players_words_and_one_to_narrate_it(keep):
    shown = await keep.plays("A", start_fight("goblin", 2), dice=f"1 1 {PLAYERS_FIRST}")
    assert shown.endswith("▸ Fight: A, B, C, Goblin1, Goblin2\n▸ Round 1 · @A is up")
    del keep.model.requests[:]
    assert "on their turn" in await keep.plays("C", axe("Goblin2"))
    assert NARRATION not in await keep.plays("A", axe("Goblin1"), dice="15 8")
    shown = await keep.plays("B", axe("Goblin2"), dice="2  15 1  19 3")
    assert shown.startswith(NARRATION) and shown.endswith("Round 2 · @A is up") and "now" not in shown
    assert len(keep.model.requests) == 4 and sum(await keep.values("hp")) == 45 - 5
    for blow in ("A · Axe → Goblin1", "B · Axe → Goblin2", "C · Axe → Goblin2", "Goblin2 · Scimitar"):
        assert blow in sent(keep.narrating)
    assert "Goblin1 · Scimitar" not in sent(keep.narrating)

    del keep.model.requests[:]
    shown = await keep("A", "/attack axe -t goblin2", dice="15 8")
    assert "33 XP each" in shown and shown.endswith(NARRATION) and len(keep.model.requests) == 1
    await keep.plays("A", call("end_fight"))
    assert await keep.values("xp") == [33] * 3


async def test_a_plan_waits_for_its_turn_and_one_whose_target_has_fallen_is_chosen_again(keep):
    await keep.plays("A", start_fight("goblin", 2), dice=f"1 1 {PLAYERS_FIRST}")
    for line in ("/attack axe -t goblin2", "/attack axe -t goblin1"):
        assert "Hit" not in await keep("B", line, dice="20")
    shown = await keep("A", "/attack axe -t goblin1", dice="15 8")
    assert "B must choose again" in shown and shown.endswith("@B is up")
    assert (await keep("D", "/story skip")).startswith("✗")
    assert await keep("C", "/story skip") == "Going on without B.\nRound 1 · @C is up"
    assert "Round 2" in await keep.plays("C", call("check", skill="athletics", failure="No."), dice="1 1")


async def test_monsters_follow_their_tactics_and_have_the_modules_numbers_unseen(keep):
    await keep("C", "/damage 1")
    shown = await keep.plays("A", start_fight("Skarn", aim="weakest", flees=True, hp=1), dice="20 3 2 1 19 1")
    assert "Skarn · Scimitar → C: Hit" in shown
    shown += await keep("A", "/attack axe -t skarn", dice="11")
    shown += await keep("B", "/attack axe -t skarn", dice="12 8")
    assert "Miss (16)" in shown and "Hit (17)" in shown
    assert "18" not in shown + sent(keep.narrating) + await keep("A", "/init")
    shown = await keep("C", "/attack axe -t skarn", dice="15 1")
    assert "Skarn runs away" in shown and await order(keep) == []


async def test_a_made_up_monster_fells_the_party_and_the_dying_roll_until_the_fight_is_lost(friends):
    table = await friends.begin(KEEP, "/sheet hp 15 hpmax 20 ac 10 dex 10", players="AB")
    brute = start_fight("Brute", hp=30, attack=20, damage="15")
    assert "A is dying" in await table.plays("A", brute, dice="20 3 2 10")
    assert "@B is up" in await table.plays("A", act("deathsave"), dice="1")
    assert "B: hp 15 → 0" in await table.plays("B", act("other", "shouts"), dice="10")
    assert "A is dead" in await table("A", "/deathsave", dice="1")
    assert "@B is up" in await table("B", "/deathsave", dice="1")
    assert "Nobody is left standing" in await table("B", "/deathsave", dice="1")
    assert await order(table) == [] and await table.values("xp", "AB") == [None, None]


async def test_a_reaction_is_taken_by_word_or_by_command_or_skipped(friends):
    table = await friends.begin(KEEP, "/build half-elf wizard 3", players="AB")
    assert "use Shield?" in await table.plays("A", start_fight("goblin", aim="A"), dice="20 3 2 9")

    async def next_attack():
        await table("B", "/story skip")
        assert "use Shield?" in await table("B", "/story skip", dice="9")

    assert "Miss (13)" in await table.plays("A", act("init react", "yes"))
    await next_attack()
    assert (await table("B", "/react")).startswith("✗")
    assert "Miss (13)" in await table("A", "/react")
    await next_attack()
    assert "Hit (13)" in await table.plays("A", act("init react", "no"), dice="1")
    await next_attack()
    assert "Hit (13)" in await table("B", "/story skip", dice="1")
    await next_attack()
    assert "Miss (13)" in await table.plays("A", act("cast", "shield"))
    assert await table.value("A", "Slot1") == 1


async def test_a_chinese_fight_with_defences_by_word_and_by_command(house):
    assert "战斗开始：A，B，C，食尸鬼" in await house.plays("A", start_fight("食尸鬼", aim="B"))
    assert "命中" in await house.plays("A", act("attack", "斗殴", target="食尸鬼"), dice="30 90 2")
    await house("C", ".story skip")
    assert "@B 请选择" in await house("C", ".story skip")
    shown = await house.plays("B", act("defend", "fight"), dice="90 30 3")
    assert shown.startswith(NARRATION) and shown.endswith("第 2 轮 · 轮到 @A")
    for _ in "ABC":
        await house("C", ".story skip")
    assert "B HP 6/10" in await house("B", ".闪避", dice="40 90 4")


async def test_a_player_who_comes_late_gets_a_place(keep):
    await keep.plays("A", start_fight("ogre"), dice=f"1 {PLAYERS_FIRST}")
    for who in "DE":
        await keep(who, "/sheet hp 9 hpmax 9 ac 10 dex 10")
    await keep.plays("D", saying="I run in", dice="10")
    await keep("E", "/attack add Club 2 1d4")
    assert "on their turn" in await keep("E", "/attack club -t ogre")
    assert set(await order(keep)) == {*"ABCDE", "Ogre"}


async def test_a_fight_and_its_plans_outlast_a_restart_and_a_retry(keep):
    await keep.plays("A", start_fight("ogre"), dice=f"1 {PLAYERS_FIRST}")
    await keep("B", "/attack axe -t ogre")
    keep.engine = keep.terminal.engine = Engine(keep.engine.store, keep.engine.settings, keep.engine.clock)
    assert "B · Axe → Ogre: Hit (21), 4" in await keep.plays("A", axe("Ogre"), dice="2 16 4")
    await keep("A", "/story retry")
    shown = await keep("C", "/story approve", calls(axe("Ogre")), dice="20 1 1")
    assert "B · Axe → Ogre: Hit (21), 4" in shown and shown.endswith("@C is up")


async def test_a_retry_meets_the_same_dice_after_making_monsters(keep):
    ambush = start_fight("goblin", 2)
    first = await keep.plays("A", ambush, dice="20 19 3 2 1 15 4 15 2")
    assert HELD in await keep("A", "/story retry")
    again = await keep("C", "/story approve", calls(ambush), dice="1 1 20 20 20 1 1")
    assert again[again.index(NARRATION) :] == first


async def test_two_attacks_land_in_one_turn_but_not_three(keep):
    await keep.plays("A", start_fight("ogre"), dice=f"1 {PLAYERS_FIRST}")
    await keep.plays("A", *[axe("Ogre")] * 3)
    assert ["error" in each for each in keep.tool_results] == [False, False, True]


async def test_a_turn_that_answers_a_rolled_check_takes_nobodys_turn(keep):
    await keep.plays("A", start_fight("ogre"), dice=f"1 {PLAYERS_FIRST}")
    await keep.plays("B", call("check", skill="dex save", ask=True, character="A"))
    shown = await keep("A", "/check", calls(call("harm", damage="2")))
    assert NARRATION in shown and shown.endswith("@A is up")


async def test_ending_a_story_ends_its_fight(keep):
    await keep.plays("A", start_fight("rat"))
    await keep("A", "/story end")
    await keep("B", "/story approve")
    assert await order(keep) == []
