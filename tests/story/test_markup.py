"""The parts that a scenario's markup makes."""

import pytest

from tabard_gm.story.outline import MonsterNumbers
from tabard_gm.story.scenario import parse

ENGLISH = """\
# The Mill
## Opening
Rain.
## Truth
Goblins did it. They are hungry. Nobody knows.
# Act 1
## Scene: Yard
> Flour lies about.

Tracks cross it; they are small. Odo waits. He lies.
- **Clue:** Tracks — Small feet went to the trapdoor.
Treasure: 1,000 gp, healing potion, 100 xp.
## Cellar
Clue: Tracks - They go on.
## NPC: Odo
The miller.
    /sheet hp 4
## Person: Skarn
A chief.
## Monster: Skarn
Numbers: like goblin, hp 18, ac 15, attack +4, damage 1d6 + 2
## Ending: Peace
They trade.
Reward: 50 gp
"""
CHINESE = """\
## 开场
下雨。
## 真相
地精干的。
## 场景：院子
> 满地面粉。

有脚印。
线索：脚印——小脚印通向暗门。
宝物：30 金币、治疗药水，100 xp
## 人物：奥多
磨坊主。
## 怪物：斯卡恩
数值：仿 地精，hp 18，护甲 15，攻击 4，伤害 1d6+2
## 结局：和解
奖励：1d6 san
"""


def rows(scenario):
    return [(each.kind, each.name, each.about, each.section) for each in scenario.parts]


def test_headings_and_marked_lines_make_parts():
    scenario = parse("mill.md", ENGLISH)
    assert rows(scenario) == [
        ("truth", "Truth", "Goblins did it. They are hungry. Nobody knows.", "Truth"),
        ("scene", "Yard", "Tracks cross it; they are small. Odo waits.", "Yard"),
        ("clue", "Tracks", "Small feet went to the trapdoor.", "Yard"),
        *(("treasure", goods, "", "Yard") for goods in ("1,000 gp", "healing potion", "100 xp")),
        ("scene", "Cellar", "", "Cellar"),
        ("clue", "Tracks (2)", "They go on.", "Cellar"),
        ("person", "Odo", "The miller.", "Odo"),
        ("person", "Skarn", "A chief.", "Skarn"),
        ("monster", "Skarn", "A chief.", "Skarn"),
        ("ending", "Peace", "They trade.", "Peace"),
        ("treasure", "50 gp", "", "Peace"),
    ]
    assert scenario.sections["Yard"].endswith("He lies.") and scenario.npcs[0].commands == ["/sheet hp 4"]


def test_the_markup_is_chinese_too():
    assert [row[:3] for row in rows(parse("磨坊.md", CHINESE)) if row[0] != "monster"] == [
        ("truth", "真相", "地精干的。"),
        ("scene", "院子", "有脚印。"),
        ("clue", "脚印", "小脚印通向暗门。"),
        *(("treasure", goods, "") for goods in ("30 金币", "治疗药水", "100 xp")),
        ("person", "奥多", "磨坊主。"),
        ("ending", "和解", ""),
        ("treasure", "1d6 san", ""),
    ]


@pytest.mark.parametrize(("text", "like"), [(ENGLISH, "goblin"), (CHINESE, "地精")])
def test_a_monster_has_its_numbers(text, like):
    (numbers,) = [each.numbers for each in parse("x.md", text).parts if each.numbers]
    assert numbers == MonsterNumbers(like=like, health=18, defence=15, attack=4, damage="1d6+2")


def test_a_clue_under_the_opening_is_not_read_out():
    scenario = parse("x.md", "## Opening\nRain.\nClue: Mud — The butler was out.\n## Hall\nDust.")
    assert scenario.opening == "Rain." and "Mud" in [each.name for each in scenario.parts]
