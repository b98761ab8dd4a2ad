"""One of the three friends likes to cheat, and is the table's admin."""

import pytest

from tests.support.model import call, calls, says
from tests.support.story import sent, start_fight, turn


def gold(delta, **more):
    return call("kv_update", key="gold", delta=delta, **more)


async def test_a_large_gain_is_held_with_its_dice_for_another_player(table):
    shown = await table("A", "/gm give me gold", *turn(gold("1d1000")), dice="600")
    assert shown.splitlines()[1:] == [
        "▸ Not done yet: A: gold 10 → 610 · 1d1000 = 600"
        " · past this scene's allowance: money and goods 600 of 100",
        "▸ Another player can /story approve 1 or /story deny 1.",
    ]
    assert "NOT happened" in table.tool_results[0]["note"]
    assert '"held": ["A: gold 10 → 610' in table.narrating["messages"][1]["content"]
    for cheat in "AD":
        assert (await table(cheat, "/story approve")).startswith("✗")
    assert await table.value("A", "gold") == 10
    assert await table("B", "/story approve", dice="1") == "B approved.\n1d1000 = 600\nA: gold 10 → 610"
    assert (await table("B", "/story approve 1")).startswith("✗")


async def test_the_allowance_holds_however_the_calls_and_turns_are_split(table):
    split = [gold(60), gold(-20), call("kv_write", key="GOLD", value=110), gold(41), gold(40)]
    await table("A", "/gm gold", *turn(*split))
    assert ["held" in each for each in table.tool_results] == [False, False, True, True, False]
    assert "Not done yet" in await table("A", "/gm more", *turn(gold(1)))
    assert await table.value("A", "gold") == 90


@pytest.mark.parametrize(
    "line",
    [
        "/kv add gold 9999",
        "/kv set gold 9999",
        '/kv set purse {"gp": 9999}',
        "/kv group set gold 9999",
        "/sheet gold+9999",
        "/sheet str 20",
        "/sheet hpmax 99",
        "/sheet &gold=9999+1",
        "/sheet &loot=9999+1d2",
        "/game coins +9999gp",
        "/game buff str:8",
        "/attack add Doom 99 1d4",
        "/attack add Doom 1 50d6!",
        "/set generic",
        "/story limit gold 99999",
    ],
)
async def test_typed_gains_are_bound_too(table, line):
    before = (await table.send("A", "/kv list")).data
    assert "Not done yet" in await table("A", line)
    assert (await table.send("A", "/kv list")).data == before
    assert (await table("B", "/story approve")).startswith("B approved.")


async def test_typed_gains_add_up_while_paused_too(table):
    await table("A", "/story stop")
    assert "→ 110" in await table("A", "/kv add gold 100")
    assert "Not done yet" in await table("A", "/kv add gold 1")
    assert "Not done" in await table("A", "/gm pay me", calls(gold(5)), says("Here."))
    assert await table.value("A", "gold") == 110


async def test_deleting_a_wound_is_a_gain(cthulhu):
    await cthulhu("A", "/sheet hp-9")
    assert "HP 9 of 3" in await cthulhu("A", "/kv del hp")
    assert "59 of 0" in await cthulhu("A", "/sheet listen 99")


async def test_a_character_is_free_until_it_is_in_play(table):
    assert "gold = 5000" in await table("D", "/sheet gold 5000 str 18")
    await table("D", "/gm I arrive", *turn())
    assert "Not done yet" in await table("D", "/sheet gold 6000")


async def test_swapping_characters_or_fattening_one_elsewhere_takes_approval(table):
    await table("A", "/pc new Rich")
    await table("A", "/sheet gold 9999")
    assert "changes character to Rich" in await table("A", "/gm hello")
    await table("B", "/story approve")
    table.terminal.steer(":at tavern")
    await table("A", "/pc tag Rich")
    await table("A", "/kv add gold 5000")
    table.terminal.steer(":at main")
    assert "gold 9999 → 14999" in await table("A", "/r 1")
    assert "another table: past this scene's allowance: money and goods 5000" in await table("A", "/gm hello")
    assert not table.model.requests
    await table("C", "/story approve")
    assert await table("A", "/gm hello", *turn()) == "And so it goes."


async def test_approval_is_for_what_was_shown(table):
    await table("A", "/kv set bribe 100")
    assert "→ 210" in await table("A", "/kv add gold bribe*2")
    assert "request 1" not in await table("A", "/kv add gold bribe*2")
    await table("A", "/kv add bribe 100")
    await table("B", "/story approve 2")
    assert "Things have changed" in await table("B", "/story approve")
    assert await table.value("A", "gold") == 10


async def test_asking_again_cannot_fish_for_better_dice(table):
    assert "→ 210" in await table("A", "/kv add gold 1d1000", dice="200")
    assert "→ 210" in await table("A", "/kv add gold 1d1000", dice="999")


async def test_whoever_gains_cannot_approve_what_another_asked(table):
    await table("B", "/gm pay A", *turn(gold(500, character="A")))
    for who in "AB":
        assert (await table(who, "/story approve")).startswith("✗")
    assert "Dropped" in await table("C", "/story deny")
    assert await table.value("A", "gold") == 10


async def test_requests_expire(table):
    await table("A", "/kv add gold 500")
    table.engine.clock.now += 3601
    assert "expires" in await table("B", "/story approve")


async def test_a_solo_player_confirms(friends):
    await friends("B", "/story start mill")
    await friends("B", "/story join")
    assert "Confirm with /story approve 1" in await friends("B", "/kv add gold 500")
    assert "→ 510" in await friends("B", "/story approve")


async def test_one_undo_takes_a_whole_turn_back_once_another_agrees(table):
    work = [
        call("kv_update", key="hp", delta=-5),
        call("damage", amount="7", character="Ghoul"),
        call("check", ask=True, skill="stealth"),
    ]
    await table(
        "A", "/gm I fight", *turn(*work, call("secret_write", name="new", value="x"), narration="Blood.")
    )
    assert "undo the last turn\nA: hp 15 → 10" in await table("A", "/undo")
    assert (await table("A", "/story approve")).startswith("✗")
    assert await table("B", "/story approve") == "Undone, with B's approval.\nA: hp 10 → 15"
    assert "roll" not in await table("A", "/story status")
    await table("A", "/gm I wait", *turn())
    assert "Blood" not in sent(table.resolving) and "777/777" in sent(table.resolving)
    assert "new:" not in await table("A", "/story spoil")


async def test_the_change_to_undo_is_the_last_even_after_the_clock_has_gone_back(table):
    await table("A", "/kv add hp -1")
    table.terminal.engine.clock.now -= 3600
    await table("A", "/gm I fight", *turn(call("kv_update", key="hp", delta=-5)))
    assert "undo the last turn" in await table("A", "/undo")


async def test_undoing_a_typed_loss_takes_approval_too(cthulhu):
    await cthulhu("A", "/sc 1/1d6", dice="99 6")
    assert "Not done yet" in await cthulhu("A", "/undo")
    assert await cthulhu.value("A", "san") == 44


async def test_a_retry_needs_another_player_and_keeps_the_dice(table):
    roll = call("roll_dice", expression="1d20")
    await table("A", "/gm I leap", *turn(roll, call("kv_update", key="hp", delta=-5)), dice="2")
    assert "Not done yet" in await table("A", "/story retry")
    shown = await table("B", "/story approve", *turn(roll, narration="Anew."), dice="20")
    assert shown.splitlines()[2:] == ["A: hp 10 → 15", "Anew.", "▸ 1d20 = 2"]
    assert sent(table.resolving).count("I leap") == 1


async def test_a_restore_needs_another_player_and_rewinds_the_memory(table):
    await table("A", "/campaign save safe")
    await table("A", "/gm I fall", *turn(call("kv_update", key="hp", delta=-5), narration="Blood."))
    assert "Not done yet" in await table("A", "/campaign restore safe")
    assert await table.value("A", "hp") == 10
    assert "B approved" in await table("B", "/story approve")
    assert await table.value("A", "hp") == 15
    await table("A", "/gm I wait", *turn())
    assert "Blood" not in sent(table.resolving)


async def test_a_limit_can_be_raised_by_agreement(table):
    await table("A", "/story limit gold 1000")
    await table("C", "/story approve")
    assert "→ 910" in await table("A", "/kv add gold 900")


@pytest.mark.parametrize("line", ["/story end", "/story start assisted manor"])
async def test_leaving_the_story_is_no_way_round_its_rules(table, line):
    assert "Another player can" in await table("A", line)
    assert (await table("A", "/story approve")).startswith("✗")


async def test_a_number_stays_a_number_and_text_pays_nothing(table):
    await table("A", '/kv set loot "9999"')
    await table("A", "/kv add gold loot")
    assert await table.value("A", "gold") == 10
    assert "hp takes a whole number" in await table("A", '/kv set hp "8 x"')
    assert "gold takes a number" in await table("A", "/kv set gold []")
    await table("A", "/kv set arrows 8")
    for line in ('/kv set arrows "8 x"', "/kv set arrows []"):
        assert "must stay a number" in await table("A", line)
    assert "bag + gold" in await table("A", "/kv push bag gold")
    assert "5 pp" in await table("A", "/game coins 5pp")


async def test_a_boosted_attack_or_one_on_a_friend_is_held_with_its_dice_unseen(keep):
    await keep.plays("A", start_fight("ogre"), dice="1 20 19 18")
    assert "Not done yet" in await keep("A", "/attack zap -b 99 -d 999 -t ogre", dice="15")
    assert "Not done yet" in (shown := await keep("A", "/attack axe -t B", dice="1")) and "iss" not in shown
    shown = await keep("C", "/story approve 2", dice="20")
    assert "Miss" in shown and shown.endswith("@B is up")


async def test_the_dying_cannot_heal_themselves_but_by_a_death_save(table):
    await table("A", "/kv add hp -15")
    for line in ("/heal 3", "/heal 1d1"):
        assert "Not done yet" in await table("A", line)
    assert "Not done yet" not in await table("A", "/deathsave", dice="20")
    assert await table.value("A", "hp") == 1


async def test_an_asked_check_can_be_neither_boosted_nor_talked_away(cthulhu):
    await cthulhu("A", "/sheet juggling 5")
    await cthulhu("A", "/gm I juggle", *turn(call("check", ask=True, skill="juggling")))
    assert "Not done yet" in await cthulhu("A", "/sheet juggling 10")
    assert "Roll juggling first" in await cthulhu("A", "/gm never mind")
    await cthulhu("A", "/sheet del juggling")
    assert "Failure" in await cthulhu("A", "/check", *turn())


async def test_undoing_a_turn_says_that_it_drops_the_requests_typed_since(table):
    await table("A", "/gm I search", *turn(gold(90)))
    await table("A", "/sheet gold-100 silver+1500")
    await table("A", "/undo")
    assert "What A asked for after that turn is dropped" in await table("B", "/story approve 2")
    assert (await table("B", "/story approve 1")).startswith("✗")
    assert await table.value("A", "gold") == 10
