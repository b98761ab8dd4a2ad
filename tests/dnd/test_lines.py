"""Every part of a D&D command's line is used or refused."""

import pytest

from tabard.actions.reply import as_text
from tabard.app.terminal import as_screen
from tests.dnd.support import play, refused


@pytest.fixture
async def table(terminal):
    await play(terminal, "/sheet dex 14 level 5 hp 20/30", "/attack add Sword 5 1d8+3", ".ss init 4 3 2")
    for name, dex in (("Orc1", 12), ("Orc2", 8)):
        await play(terminal, f"/npc new {name} hp 50 ac 10 dex {dex}", f"/init add 1 {name}")
    return terminal


@pytest.mark.parametrize("line", ["/save dex dc 15 @Orc1 @Orc2", ".s dex @Orc1 15 @Orc2"])
async def test_each_who_is_mentioned_saves(table, line):
    reply = await play(table, ":dice 14 15", line)
    assert [(each["name"], each["total"], each["success"]) for each in reply.data] == [
        ("Orc1", 15, True),
        ("Orc2", 14, False),
    ]
    assert as_text(reply.public).splitlines() == [
        "Orc1 · DEX save: Success (15 against DC 15)",
        "Orc2 · DEX save: Failure (14 against DC 15)",
    ]
    assert "Orc1: 1d20+1 = [14]+1 = 15\nOrc2: 1d20-1 = [15]-1 = 14" in as_screen(reply)


async def test_a_save_is_for_whoever_is_mentioned_first_and_only_a_keeper_rolls_for_others(table):
    assert (await play(table, ":dice 10", "/save @Orc2 dex +2")).data["total"] == 11
    assert "20 saves" in await refused(table, "/save 11#dex @Orc1 @Orc2")
    await play(table, ":as B", "/sheet dex 10")
    await refused(table, "/save dex @B @A")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("/save dex @Orc1 # pushed by @Orc2", "Orc1 · DEX save: 11 · pushed by @Orc2"),
        ("/save dex # when @Orc2 breathes", "A · DEX save: 12 · when @Orc2 breathes"),
        ("/save dex # the trap @Orc2", "Orc2 · DEX save: 9 · the trap"),
        ("/save 1 #dex @Orc1 +1", "Orc1 · DEX save: 12"),
    ],
)
async def test_a_mention_in_a_comment_makes_no_second_save(table, line, shown):
    assert as_text((await play(table, ":dice 10", line)).public).splitlines()[0] == shown


_STRAYS = ["adv1", "kh3", "3#", "*2", "@Orc1 @Orc2"]


@pytest.mark.parametrize(
    "line",
    [
        "/check stealth",
        "/check stealth+1 dc 15 past the guard",
        "/deathsave",
        "/cast 1 bless",
        "/counter create Rage -max 3",
        "/attack add Axe 5 1d8 fire",
        "/attack zap -b 1 -d 2 -t Orc1",
        "/damage 3",
        "/heal 3 Orc1",
        "/rest long",
        "/game coins +1gp",
        "/game slots 1 -1",
        "/game buff str:1",
        "/abilities 2",
        "/servalias",
        "/alias list",
    ],
)
async def test_a_stray_part_is_refused(table, line):
    if line == "/deathsave":
        await play(table, "/sheet hp 0")
    for stray in _STRAYS:
        await refused(table, f"{line} {stray}")
    await play(table, line)


@pytest.mark.parametrize(
    "line",
    [
        "/save dex adv1",
        "/save dex con",
        "/save dex dc 15 7",
        "/save dex dc 15 dc 12",
        "/save 2#dex -rr 3",
        "/save dex -mc 5 -mc 10",
        "/save death @Orc1 @Orc2",
        "/cast 1 bless 2",
        "/cast bless -l 1 3环",
        "/cast 3 fireball 8d6",
        "/cast 1 bless adv",
        "/attack sword 2",
        "/attack add Axe 5 1d8 adv",
        "/attack add Axe 5 1d8 -b 3",
        "/attack add Axe kh3 5 1d8",
        "/damage 2d6 1",
        "/game coins 1 000",
        "/game buff str:1 力量:2",
        "/servalias fb",
    ],
)
async def test_a_second_of_anything_is_refused(table, line):
    await refused(table, line)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("/check stealth vs AC15", "Stealth: 6 · vs AC15"),
        (".rc 隐匿 第3次攻击", "6 · 第3次攻击"),
        ("/check stealth+1 # adv from dc 20, +2", "Stealth: 7 · adv from dc 20, +2\n1d20+2+1"),
        ("/save dex Goblin1 M1911", "6 · Goblin1 M1911"),
        ("/cast 2 Blindness/Deafness", "casts Blindness/Deafness"),
        ("/cast 3 Dispel Magic", "casts Dispel Magic"),
        ("/cast 1 Disguise Self", "casts Disguise Self"),
        ("/cast 2 Melf's Acid Arrow", "casts Melf's Acid Arrow"),
        ("/cast 0 Minor Illusion", "casts Minor Illusion"),
        ("/attack add Flame Tongue +1 -b 6 -d 1d8", "Flame Tongue +1 +6, 1d8"),
        ("/counter create Second Wind 1 short", "Second Wind 1/1"),
    ],
)
async def test_names_and_reasons_still_work(table, line, shown):
    assert shown in as_screen(await play(table, ":dice 4", line))


async def test_a_death_save_keeps_its_reason(table):
    assert "(4) · hold on" in as_screen(await play(table, "/sheet hp 0", ":dice 4", "/deathsave hold on"))
