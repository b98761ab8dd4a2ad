"""What players do in an ordinary evening: hand things over, use features, parley, and get their rewards."""

import pytest

from tabard_gm.story.modules.evidence import as_listed
from tabard_gm.story.secrets import Secrets, without_read_aloud
from tests.support.model import call, calls, says
from tests.support.story import HELD, KEEP, act, give, sent, start_fight


async def test_treasure_is_handed_to_a_friend_with_no_approval_and_no_loss(keep):
    await keep.plays("A", give("bag of holding, 300 gp"))
    shown = await keep.plays("A", act("give", "bag of holding, 200 gp", target="B"))
    assert HELD not in shown and await keep.values("gold") == [110, 210, 10]
    assert ["holding" in (await keep(who, "/bag")).lower() for who in "AB"] == [False, True]


async def test_a_feature_heals_with_no_approval_and_leaves_the_turn_open(friends):
    await friends.begin(KEEP, "/build human fighter 3", "/sheet hp 5", players="AB")
    await friends.plays("A", start_fight("Skarn", attack=-10), dice="1 20 2")
    shown = await friends.plays("A", act("use", "second wind"), dice="10")
    assert HELD not in shown and await friends.value("A", "HP") == 18 and shown.endswith("@A is up")
    assert (await friends("A", "/use second wind")).startswith("✗")
    assert HELD in await friends("A", "/counter second wind +1")


@pytest.mark.parametrize(("won", "xp"), [(True, 16), (False, None)])
async def test_enemies_who_give_up_are_worth_their_experience(keep, won, xp):
    await keep.plays("A", start_fight("goblin"), dice="1 20 2 3")
    await keep.plays("A", call("end_fight", won=won))
    assert await keep.value("B", "xp") == xp


async def test_a_fight_that_is_given_up_before_it_begins_is_worth_nothing(keep):
    await keep.plays("A", start_fight("ogre"), call("end_fight", won=True))
    assert await keep.value("B", "xp") is None


async def test_a_reward_may_be_for_each_and_may_be_a_level(friends):
    module = KEEP.replace("60 gp, 100 xp", "1 level, 25 gp each, 100 xp").replace("300 gp", "200 gp each")
    await friends.begin(module, "/sheet level 1 hp 9 gold 0", players="AB")
    assert HELD not in await friends.plays("A", give("200 gp each", character="all"))
    assert HELD in await friends.plays("A", give("150 gp"))
    await friends("A", "/story deny")
    await friends.plays("A", call("end_story", ending="Peace"))
    await friends("B", "/story approve")
    assert [await friends.values(key, "AB") for key in ("gold", "xp", "level")] == [
        [225] * 2,
        [300] * 2,
        [1, 1],
    ]


@pytest.mark.parametrize(
    ("text", "goods", "kept"),
    [
        ("She pays twenty-five gold apiece.", "25 gp each", "25 gp each"),
        ("The box holds 25 gp.", "25 gp each", "25 gp"),
        ("每人得到五十美元。", "每人50美元", "$50 each"),
        ("The party gains a level.", "1 level", "1 level"),
        ("Level 1 of the dungeon is dark.", "1 level", None),
        ("Every character advances to 2nd level.", "level 2", "level 2"),
        ("角色们升一级。", "1 级", "1 level"),
    ],
)
def test_a_reward_is_kept_as_far_as_the_text_bears_it_out(text, goods, kept):
    assert as_listed(text, goods) == kept


def test_text_that_is_labelled_for_reading_aloud_and_a_scenes_name_are_no_secret():
    aloud = "Read aloud: Rain drums on the thatch.\n【朗读】雨打着屋檐。"
    scene = f"1. The Eel and Lantern\n{aloud}\nOdo is lying here."
    secrets = Secrets([without_read_aloud(scene)], told=["The Eel and Lantern"])
    told = "You are at the Eel and Lantern. Rain drums on the thatch. 雨打着屋檐。"
    assert secrets.screened(f"{told} Odo is lying here.") == told


async def test_an_action_that_is_rolled_at_once_is_not_also_announced_for_later(house):
    club = call("save_weapon", name="大棒", damage="1d8", skill="斗殴")
    shown = await house.plays("A", start_fight("食尸鬼"), club, act("attack", "大棒", target="食尸鬼"))
    everything = await house("A", ".story 明细")
    assert "A → 食尸鬼" in everything and "记下了" not in everything and "skill" not in shown + everything


async def test_the_model_is_told_who_must_defend(house):
    await house("A", ".st 敏捷 10")
    await house.plays("A", start_fight("食尸鬼", aim="A"), act("other", "躲起来", character="all"))
    await house.plays("A")
    assert "waiting_for" in sent(house.resolving) and "食尸鬼 → A" in sent(house.resolving)


async def test_the_model_ends_a_condition_that_the_rules_keep_as_a_value(house):
    await house("A", ".st 昏迷 1")
    assert await house.value("A", "昏迷") == 1
    await house.plays("B", call("effect", name="昏迷", ends=True, character="A"))
    assert await house.value("A", "昏迷") is None


async def test_a_bout_of_madness_is_one_turn_while_time_passes_and_its_receipt_says_what_it_is(house):
    async def a_minute_later():
        house.engine.clock.now += 60
        return calls(act("madness", tell="他垮了。"))

    await house("A", ".gm 我看过去", calls(call("sanity_check", loss="6/6")), a_minute_later, says("好。"))
    assert len(house.model.requests) == 3 and "疯狂发作，持续" in sent(house.narrating)


async def test_the_model_builds_what_a_player_describes_with_their_choices(house):
    wrong = call("make_character", build="码头工人", name="阿彪")
    right = call(
        "make_character", build="向导 25", name="阿彪", choices=["技能 游泳70", "飞行"], tell="他来了。"
    )
    first = calls(wrong, give("手电", character="A"))
    shown = await house("D", ".gm 我是个码头苦力，水性好", first, calls(right))
    assert "阿彪：向导，25岁" in shown and await house.value("D", "游泳") == 70
    assert "Guide" in sent(house.resolving) and "手枪" in sent(house.resolving)


async def test_the_rules_build_what_was_described_if_the_model_does_not(keep):
    shown = await keep.plays("D", saying="I'm Dorn, a dwarf fighter with a battleaxe")
    assert "plays Dorn: level 1 Hill Dwarf Fighter" in shown


async def test_a_part_of_a_title_starts_it_and_an_unplayed_story_keeps_its_secrets(friends):
    assert "Gannet Rock" in await friends("A", "/story start gannet rock") and not friends.model.requests
    assert "secrets" not in await friends("A", "/story end")
    assert (await friends("A", "/story approve")).startswith("“The Dark at Gannet Rock” is over before")


async def test_the_people_of_the_opening_are_in_the_journal(friends):
    await friends.begin(KEEP.replace("Rain beats", "Odo knocks"), players="A")
    assert "Odo" in await friends("A", "/story journal")


async def test_an_opening_that_copies_the_scene_is_written_again_and_not_cut(friends):
    scene = "A mill girl called Su begs for help, since her brother has not risen for six days."
    (friends.engine.settings.data / "scenarios" / "snow.md").write_text(f"## Scene: Inn\n{scene}", "utf-8")
    whole = "Snow falls. Su, from the mill, says that her brother lies ill. She lays down three coins."
    await friends(
        "A", "/story start snow", says(f"Snow falls. {scene} She lays down three coins."), says(whole)
    )
    assert whole in await friends("A", "/story recap") and "too_near" in sent(friends.model.requests[1])


async def test_an_earlier_roll_is_not_pushed_while_a_check_is_owed(house):
    await house.plays("A", call("check", skill="侦查"), dice="90")
    await house.plays("A", call("check", skill="敏捷", ask=True))
    assert await house("A", ".push") == "✗ 请先进行敏捷检定：.ra"


async def test_a_typed_round_is_narrated_in_the_order_that_it_happened(keep):
    await keep.plays("A", start_fight("Skarn", hp=99), dice="1 20 19 18")
    for who in "ABC":
        await keep(who, "/attack Axe Skarn", dice="1")
    now = sent(keep.narrating).rpartition("NOW")[2]
    assert now.index("A · Axe") < now.index("B · Axe") < now.index("C · Axe") and now.count("C · Axe") == 1


async def test_a_modules_monster_has_its_weakness_and_its_worth(friends):
    numbers = "hp 18, vulnerable to thunder, xp 200, level 20, smell bad"
    await friends.begin(
        KEEP.replace("like goblin, hp 18, ac 17", numbers), "/sheet level 1 hp 50", players="A"
    )
    await friends.plays("A", start_fight("Skarn"), dice="1 20")
    assert "Skarn is down" in await friends.plays(
        "A", call("harm", damage="9", type="thunder", character="Skarn")
    )
    assert await friends.value("A", "xp") == 200


async def test_words_that_came_with_a_failed_call_are_not_told(keep):
    await keep.plays("A", give("rope", tell="A hands B the cloak."), call("take", what="cloak"))
    assert "hands B" not in sent(keep.narrating) and "rope" in await keep("A", "/bag")


async def test_a_fight_that_ends_early_is_told_why(keep):
    await keep.plays("A", start_fight("Skarn"), dice="1 20 19 18")
    await keep(
        "A", "/gm I sing to him", calls(call("take", what="1 gp"), call("end_fight")), says("He weeps.")
    )
    assert "He weeps." in sent(keep.narrating)


@pytest.mark.parametrize(
    ("loss", "dice", "is_mad"), [(5, "90 10 3 4", True), (5, "90 99", False), (10, "90 3 4", True)]
)
async def test_a_sanity_check_rolls_the_madness_that_follows_and_it_ends_with_the_scene(
    house, loss, dice, is_mad
):
    await house("A", ".st 智力 60")
    await house("B", ".story approve")
    shown = await house.plays("A", call("sanity_check", loss=f"0/{loss}", tell="它在动。"), dice=dice)
    assert ("疯狂发作，持续 4 轮" in shown) == is_mad and "请 ." not in shown, shown
    assert ("疯狂发作结束" in await house.plays("A", call("end_scene", next="花园"))) == is_mad


async def test_a_roll_from_an_earlier_scene_is_not_pushed(house):
    await house.plays("A", call("check", skill="侦查"), dice="90")
    await house.plays("B", call("end_scene", next="花园"))
    assert (await house("A", ".push")).startswith("✗ 那是上一幕")


async def test_a_chase_says_whose_turn_it_is_and_a_spoken_run_takes_the_obstacles(house):
    start = call(
        "chase_start",
        pursuers="狗 mov 9 con 50 dex 10",
        fleeing="A",
        route="墙 climb, 门 exit",
        tell="快跑。",
    )
    assert "追逐 · 第 1 轮 · 轮到 @A" in await house.plays("A", start, saying="我跑", dice="20 60")
    assert "攀爬" in await house.plays("A", call("chase_move", tell="你跑。"), saying="我跑")


async def test_an_asked_check_reads_in_chinese_and_its_plan_comes_back_to_the_model_alone(house):
    shown = await house.plays("A", call("check", skill="侦查 bonus", ask=True, success="暗门开了。"))
    assert "请A进行侦查检定" in shown
    await house("A", ".ra")
    assert "暗门开了" in sent(house.resolving) and "暗门开了" not in sent(house.narrating)


async def test_an_approved_change_to_a_build_is_made(friends):
    await friends("A", "/set coc")
    await friends.begin(KEEP.partition("## Monster")[0], "/build doctor buy", players="AB")
    before = await friends.value("A", "STR")
    assert HELD in await friends("A", "/build scores str+10 int-10")
    await friends("B", "/story approve")
    assert await friends.value("A", "STR") == before + 10


async def test_an_attack_on_one_of_several_alike_takes_the_first_that_stands(keep):
    await keep.plays("A", start_fight("goblin", 2), dice="1 1 20 19 18")
    await keep.plays("A", act("attack", "Axe", target="goblin"), dice="19 8")
    assert "B · Axe → Goblin2" in await keep.plays("B", act("attack", "Axe", target="goblin"), dice="2")


async def test_action_surge_gives_a_second_action(friends):
    await friends.begin(KEEP.replace("hp 18", "hp 99"), "/build human fighter 3", players="AB")
    await friends.plays("A", start_fight("Skarn"), dice="1 20 19")
    await friends("A", "/use action surge")
    assert "@B" not in await friends("A", "/attack longsword Skarn")
    assert (await friends("A", "/attack longsword Skarn")).endswith("@B is up")


async def test_a_spell_at_somebody_outside_a_fight_tells_the_model_what_to_call(friends):
    await friends.begin(KEEP, "/build elf wizard", players="A")
    await friends.plays(
        "A", act("cast", "sleep", target="Odo"), call("note", kind="fact", name="x", tell="Zzz.")
    )
    assert "start_fight" in friends.tool_results[0]["error"] and "again" in friends.tool_results[0]["note"]


@pytest.mark.parametrize(("hours", "order"), [(1, ["A", "B", "C"]), (7, ["A"])])
async def test_the_party_is_in_a_sequel_of_the_same_evening_before_it_speaks(keep, hours, order):
    await keep.plays("A", call("end_story", ending="Peace"))
    await keep("B", "/story approve")
    keep.engine.clock.now += hours * 3_600
    await keep("A", "/story start manor")
    await keep.plays("A", start_fight("commoner"))
    assert sorted(set(keep.tool_results[0]["order"]) - {"Commoner"}) == order


async def test_a_level_that_is_named_goes_only_to_those_below_it(friends):
    await friends("A", "/sheet level 1 hp 9")
    await friends("B", "/sheet level 3 hp 9 xp 900")
    await friends.begin(KEEP.replace("60 gp, 100 xp", "level 2"), players="AB")
    await friends.plays("A", call("end_story", ending="Peace"))
    await friends("B", "/story approve")
    assert await friends.values("xp", "AB") == [300, 900]


def test_a_label_in_a_stat_block_is_no_secret_but_a_short_sentence_is():
    secrets = Secrets(sections=["Mill Hook. Melee attack, reach 10 ft. Odo did it."])
    assert secrets.copies_in("It lifts a mill hook. So Odo did it!") == ["So Odo did it!"]
