"""What the rules or the module give needs no approval, and the rest has an allowance for each scene."""

from tabard_gm.story.tools.plot import MIN_SCENE_TURNS
from tests.support.model import call, calls, says
from tests.support.story import HELD, HELD_ZH, KEEP, NARRATION, act, give, start_fight

HOARD = "300 gp, potion of healing, 300 xp, bag of holding"


async def to_the_crypt(table):
    """Leave the hall, whose treasure would pay for gifts, with none of that left."""
    await table.plays("A", give("300 gp", character="C"), call("end_scene", next="The garden"))


async def test_listed_treasure_is_free_and_pays_once(keep):
    assert HELD in await keep.plays("A", give("900 gp"))  # It lies in a scene that has not been reached.
    assert HELD not in await keep.plays("A", give(HOARD, character="all"))
    assert await keep.values("gold") == [110] * 3 and await keep.values("xp") == [300] * 3
    await keep.plays("A", *map(give, ["300 gp", "300 xp", "bag of holding", "299 gp", "299 xp"]))
    assert [next(iter(each)) for each in keep.tool_results] == ["error"] * 3 + ["held"] * 2
    assert HELD not in await keep.plays("B", call("end_scene", next="Crypt"), give("900 gp"))
    assert await keep.values("gold") == [110, 1010, 110]


async def test_listed_treasure_is_free_in_chinese_too(house):
    assert HELD_ZH not in await house.plays("A", give("500 美元、手电筒"))
    assert HELD_ZH in await house.plays("B", give("499 美元"))
    assert await house.values("现金") == [520, 20, 20]


async def test_treasure_that_is_undone_or_retried_is_paid_again_but_only_once(keep):
    await keep.plays("A", give("300 gp"))
    await keep("A", "/story retry")
    assert HELD not in await keep("B", "/story approve", calls(give("300 gp")))
    await keep("A", "/undo")
    await keep("B", "/story approve")
    assert HELD not in await keep.plays("B", give("300 gp"))
    assert await keep.values("gold") == [10, 310, 10]


async def test_a_rest_a_slot_a_potion_and_extra_attack_need_nobody(friends):
    await friends("A", "/build dwarf fighter 5")
    await friends("B", "/build human cleric")
    table = await friends.begin(KEEP, "/bag add potion of greater healing", players="AB")
    await table.plays("A", call("harm", damage="50"))
    shown = [
        await table("A", "/use potion of greater healing", dice="4 4 4 4"),
        await table.plays("B", act("use", "potion of greater healing", target="A"), dice="4 4 4 4"),
        await table("A", "/rest short 1", dice="1"),
        await table("B", "/cast bless -t A,B"),
        await table.plays("B", act("cast", "cure wounds", target="A"), dice="1"),
    ]
    assert await table.value("A", "HP") > 44 and await table.value("B", "Slot1") == 0
    assert HELD in await table("B", "/cast cure wounds -t A -i")
    shown += [await table("A", "/rest long"), await table.plays("B", act("rest long"))]
    assert await table.value("B", "Slot1") == 2 and "Day 2" in await table("A", "/story journal")
    assert "long rest 2 of 1" in await table("A", "/rest long")

    await table.plays("A", start_fight("ogre"), dice="1 20 19")
    assert HELD in await table("B", "/rest short")
    shown.append(await table("A", "/attack longsword -t ogre"))
    assert shown[-1].count("Longsword → Ogre") == 2 and HELD not in "".join(shown)


async def test_an_earned_level_and_its_choices_are_free_and_no_other_is(friends):
    table = await friends.begin(KEEP, "/build half-elf wizard", players="AB")
    assert HELD in await table("A", "/levelup") and HELD in await table("A", "/build skills arcana nature")
    await table.plays("A", give("300 xp"))
    for line in ("/levelup", "/build spells grease"):
        assert HELD not in await table("A", line)
    assert HELD in await table("A", "/levelup") and HELD in await table.plays("B", act("levelup"))
    assert await table.values("Level", "AB") == [2, 1]


async def test_gifts_magic_items_and_great_losses_are_held(keep):
    await to_the_crypt(keep)
    assert [HELD in await keep.plays("A", give("40 gp")) for _ in range(3)] == [False, False, True]
    assert "magic items 1 of 0" in await keep.plays("B", give("flame tongue"))
    assert "magic items" in await keep("B", "/bag add ring of protection")
    assert HELD in await keep("B", "/bag add plate")
    assert HELD not in await keep.plays("C", give("chain mail", price="75 gp"), call("take", what="5 gp"))
    assert "loss" in await keep.plays("C", call("take", what="200 gp, chain mail"))
    assert "chain mail" not in await keep.plays("C", call("take", what="torch"))
    assert "− chain mail" in await keep.plays("C", call("take", what="chain mail"))
    assert await keep.values("gold") == [90, 10, 230]


async def test_a_players_own_advantage_is_counted_and_the_models_is_not(keep):
    assert HELD not in await keep.plays(
        "A", *(call("check", skill=f"{each} adv") for each in ("str", "dex", "int"))
    )
    shown = [await keep("A", line) for line in ("/check stealth adv", "/save dex +1d4", "/check arcana adv")]
    assert [HELD in each for each in shown] == [False, False, True] and "d20" not in shown[-1]
    assert HELD not in await keep("A", "/check arcana dis") + await keep("B", "/check arcana adv")


async def test_a_players_own_bonus_die_is_counted(house):
    assert [HELD_ZH in await house("A", ".rab 侦查") for _ in range(3)] == [False, False, True]


async def test_only_a_scene_that_was_played_and_that_nobody_asked_to_end_renews(keep):
    async def is_renewed(**more):
        await keep.plays("B", call("end_scene", next=more.pop("next"), **more.pop("call", {})), **more)
        return HELD not in await keep("A", "/kv add gold 100")

    await keep("A", "/kv add gold 100")
    assert not await is_renewed(next="The garden")
    for _ in range(MIN_SCENE_TURNS):
        await keep.plays("B")
    assert not await is_renewed(next="The yard")
    for more in ({"saying": "end the scene"}, {"saying": "下一幕"}, {"call": {"requested": True}}):
        assert not await is_renewed(next="Crypt", **more)
        await keep("A", "/undo")
        await keep(
            "C", f"/story approve {(await keep.send('A', '/story status')).data['requests'][-1]['id']}"
        )
    assert await is_renewed(next="Crypt")
    assert not await is_renewed(next="Hall")


async def test_an_undo_gives_back_what_its_turn_used_and_no_more(keep):
    await to_the_crypt(keep)
    await keep.plays("A", give("100 gp"))
    await keep("B", "/kv add gold 100")
    await keep("A", "/undo")
    await keep("C", "/story approve")
    assert [HELD in await keep(who, "/kv add gold 100") for who in "AB"] == [False, True]


async def test_a_limit_changes_an_allowance(keep):
    for line in ("/story limit magic items 1", "/story limit advantage 0", "/story limit loss 80%"):
        assert HELD in await keep("A", line)
        await keep("B", "/story approve")
    assert "magic items 1, loss 80%, advantage 0" in await keep("C", "/story limit")
    assert (await keep("C", "/story limit money and goods")).endswith(": money and goods 100")
    assert HELD not in await keep.plays("A", give("flame tongue"))
    assert HELD in await keep("A", "/check stealth adv")


async def test_a_withdrawn_gain_meets_the_same_dice(keep):
    await to_the_crypt(keep)
    assert "= 150" in await keep("A", "/kv add gold 1d1000", dice="150")
    await keep("A", "/story deny")
    assert "= 150" in await keep("A", "/kv add gold 1d1000", dice="999")
    roll = call("kv_update", key="gold", delta="1d900")
    assert "= 160" in await keep.plays("B", roll, dice="160")
    await keep("B", "/story deny 3")
    assert "= 160" in await keep.plays("B", roll, dice="900")


async def test_a_bare_approve_asks_which_of_two_is_meant(keep):
    await keep("A", "/kv add gold 500")
    await keep("B", "/kv add gold 600")
    assert "Several are waiting" in await keep("A", "/story approve")
    assert await keep.values("gold") == [10] * 3


async def test_the_assistant_is_held_to_the_same_only_where_sheets_are_locked(friends):
    gold = call("kv_update", key="gold", delta=9999)
    await friends("K", "/keeper claim")
    for who in "BC":
        await friends(who, "/sheet hp 10 hpmax 20 gold 10 str 10")
    assert "→ 10009" in await friends.plays("C", gold)
    await friends("K", "/keeper lock")
    assert HELD in await friends.plays("B", gold, saying="Give me 9999 gold")
    assert HELD in await friends.plays("B", call("kv_write", key="str", value=20))
    assert "keeper" in await friends("B", "/story approve 1")
    assert (await friends.value("B", "gold"), await friends.value("B", "str")) == (10, 10)
    assert "→ 10009" in await friends("K", "/story approve 1")
    assert await friends("B", "/gm hello", says(NARRATION)) == NARRATION
