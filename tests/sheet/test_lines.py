"""Every part of a line about a sheet is used, or nothing is stored."""

import pytest

from tabard.actions.reply import as_text

START = {"力量": 40, "侦查": 60, "弹药": 6, "hp": 11}
CARD = "力量50str50敏捷60dex60技艺①5炮术1"
FROM_CARD = {"力量": 50, "敏捷": 60, "技艺①": 5, "炮术": 1}


@pytest.fixture
async def table(terminal):
    terminal.system = "coc"
    for player in "BCA":
        terminal.steer(f":as {player}")
        await terminal.send(".st 力量40侦查60弹药6hp11")
    return terminal


async def values(table, whose="A"):
    return (await table.send(f"/kv @{whose} list")).data


async def name(table, whose="A"):
    return (await table.send(f".nn @{whose}")).data["name"]


@pytest.mark.parametrize(
    ("called", "mark"),
    [
        ("张三", "？"),
        ("张三", "?"),
        ("张三", "#"),
        ("张三", "-"),
        ("张三", "—"),
        ("约翰-史密斯", "？"),
        ("007", "？"),
    ],
)
async def test_an_excel_card_names_its_character(table, called, mark):
    assert (await table.send(f".st {called}{mark}{CARD}")).ok
    table.steer(":as A")
    assert (await table.send(".nn")).data["name"] == called
    assert (await table.send("/kv list")).data == START | FROM_CARD


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("时代:1920s", {"时代": "1920s"}),
        ("&甩棍=1D8+[DB]", {"甩棍": {"formula": "1D8+DB"}}),
        ("&火=1d6[fire]", {"火": {"formula": "1d6[fire]"}}),
        (
            f"{CARD} 时代:1920s\t性别:男\t &DB=+1D4 体格:-1 护甲:无 &点38左轮=1D10",
            FROM_CARD
            | {"时代": "1920s", "性别": "男", "DB": {"formula": "1D4"}, "体格": -1, "护甲": "无"}
            | {"点38左轮": {"formula": "1D10"}},
        ),
        ("时代:现代&DB=0&刀=1D4+[DB]", {"时代": "现代", "DB": 0, "刀": {"formula": "1D4+DB"}}),
        ("生日:1920-11-25 电话:555-1234", {"生日": "1920-11-25", "电话": "555-1234"}),
        ("日期:1920年5月3日 时间:12:30", {"日期": "1920年5月3日", "时间": "12:30"}),
        ("武器:M1911 备注:第3章 身高:180cm", {"武器": "M1911", "备注": "第3章", "身高": "180cm"}),
        ("剑术:50枪术60学识:吸血鬼30", {"剑术": 50, "枪术": 60, "学识:吸血鬼": 30}),
        ("侦查70%聆听50%", {"侦查": 70, "聆听": 50}),
        ("弹药减1 hp减少2 力量改为70", {"弹药": 5, "hp": 9, "力量": 70}),
        ("hp-3 弹药-1 spot hidden 50", {"hp": 8, "弹药": 5, "侦查": 50}),
        ("弹药加:5", {"弹药加": 5}),
        ("hp-3 Goblin:1", {"hp": 8, "Goblin": 1}),
        ('kh:3 "a?b" 2 xp100', {"kh": 3, "a?b": 2, "xp": 100}),
        ("hp:012 编号12345678901234567891", {"hp": 12, "编号": 12345678901234567891}),
    ],
)
async def test_what_players_paste_is_stored_as_it_was_meant(table, line, changed):
    assert (await table.send(f".st {line}")).ok
    assert await values(table) == START | changed


async def test_a_cards_weapon_rolls_its_damage_bonus(table):
    await table.send(".st &DB=+1D4 &甩棍=1D8+[DB]")
    table.steer(":dice 5 3")
    assert (await table.send(".r 甩棍")).data["total"] == 8


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        *[
            (" 被咬了", "被咬了"),
            ("，被咬了2口", "被咬了2口"),
            (" 第3次攻击", "第3次攻击"),
        ],
        *[(" bitten by Goblin1", "bitten by Goblin1"), (" sword cut", "sword cut"), (" # +2 kh3", "+2 kh3")],
    ],
)
async def test_a_change_takes_a_reason(table, typed, reason):
    assert as_text((await table.send(f".st hp-3{typed}")).public) == f"A: hp 11 → 8 · {reason}"
    assert await values(table) == START | {"hp": 8}


@pytest.mark.parametrize(
    "line",
    [
        *(
            f".st hp-3 {word}"
            for word in ["adv1", "adv", "kh3", "3#", "2", "Goblin1", "驯龙50", "斗殴", "@B @C"]
        ),
        *(f".st hp-3 被咬了 {word}" for word in ["san-1", "力量50", "+2", "kh3", "3#", "啊" * 500]),
        *(f".st 力量50 {word}" for word in ["adv1", "kh3", "d6", "b2", "3#", "2", "治疗"]),
        *(f".st 张三{mark}{CARD}" for mark in ["", ":", "！", "_", "~", " "]),
        *(".st 力量*2", ".st hp 1e3", ".st 力量5o敏捷60", ".st 力量50点敏捷60", ".st hp掉3", ".st 子弹减1"),
        *(".st hp<5", ".st hp:12+", ".st 时代:1920s侦查50", ".st 身高:180cm体重:60kg", ".st clr5"),
        *(".st hp-1 @Orc1\n.st mp-1", ".st hp-3 被咬了\n.st mp-1", ".pc import 力量50\n.st 敏捷60"),
        *(".nn del 甲", ".nn 甲 @B @C", ".npc new 鬼力量50", ".npc new 3#鬼", ".npc new 鬼 hp-3 被咬了"),
        *("/kv add hp-3 2", "/kv @B set @C hp 3", "/kv set hp1 @B @C", "/kv @B set hp 1 @C"),
    ],
    ids=lambda line: line[:30],
)
async def test_a_line_with_a_part_that_would_be_lost_or_stored_as_junk_is_refused(table, line):
    assert (await table.send(line)).ok is False
    assert [await values(table, whose) for whose in "ABC"] == [START] * 3
    assert await name(table) == "A"


@pytest.mark.parametrize("line", [".st show 60", ".st show60", ".stshow６０"])
async def test_show_with_a_number_gives_the_values_from_there_up(table, line):
    await table.send(".st 聆听59 斗殴80 职业:侦探 &闪避=力量*2")
    assert list((await table.send(line)).data) == ["斗殴", "闪避", "侦查"]


@pytest.mark.parametrize("word", ["del", "clr", "DEL", "ｄｅｌ", "rm", "删除", "清除"])
async def test_a_nickname_is_cleared_by_any_bots_word(table, word):
    await table.send(".nn 甲")
    assert (await table.send(f".nn {word}")).data == {"name": "A"}


async def test_del_with_a_capital_is_a_name_and_a_mention_may_come_first(table):
    await table.send(".nn @B Del")
    assert (await name(table), await name(table, "Del")) == ("A", "Del")


@pytest.mark.parametrize(
    ("line", "whose", "hp"), [("set hp 15 @B", "B", 15), ("set hp: 15", "A", 15), ("add hp-3 @B", "B", 8)]
)
async def test_kv_reads_a_slip_that_can_mean_one_thing(table, line, whose, hp):
    await table.send(f"/kv {line}")
    assert await values(table, whose) == START | {"hp": hp}


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("力量 dc 50", {"total": 45, "success": False}),
        ("力量+5>=50 推门", {"total": 50, "success": True}),
        ("力量 adv", {"total": 55}),
    ],
)
async def test_a_generic_check_is_judged_against_a_typed_target(table, line, data):
    await table.send("/set generic")
    table.steer(":dice 5 15")
    assert (await table.send(f"/check {line}")).data.items() >= data.items()


async def test_an_effects_disadvantage_reaches_a_generic_check(table):
    for line in ("/set generic", "/init join", "/init effect A dazed dis"):
        await table.send(line)
    table.steer(":dice 15 5")
    assert (await table.send("/check 力量")).data["total"] == 45
