"""Words after a check change it or are refused, and a number in its reason is no target."""

import pytest

from tabard.actions.reply import as_text


@pytest.fixture
async def table(terminal):
    terminal.system = "coc"
    await terminal.send(".st 侦查60 聆听40 意志50 极限运动70")
    return terminal


@pytest.mark.parametrize(
    ("typed", "targets", "reason"),
    [
        *((typed, [12], "") for typed in ("侦查 极限", "侦查 极限成功", "极限侦查")),
        *((typed, [30], "") for typed in ("侦查 (困难)", "侦查（困难）")),
        *((typed, [60] * 3, "") for typed in ("侦查 3次", "侦查3次", "侦查 三次", "3次 侦查")),
        ("极限运动", [70], ""),
        ("侦查 (聆听+5)", [45], ""),
        ("侦查(夜间)50", [50], ""),
        ("1#侦查70 1#聆听50", [70, 50], ""),
        ("侦查 70 看看房间", [70], "看看房间"),
        ("侦查 2 # 楼", [2], "楼"),
        ("侦查 # 2 楼", [60], "2 楼"),
        ("侦查 50-10太黑了", [40], "太黑了"),
        ("侦查 60-20困难", [20], ""),
        ("侦查 60/2看看", [30], "看看"),
        ("极限登山50", [50], ""),
        ("极限智力70", [14], ""),
        ("侦查40：2楼的房间", [40], ""),
        ("聆听70：12点的钟声", [70], ""),
        ("侦查 25-20+30 太黑", [35], "太黑"),
        ("侦查 # 我愿意把报酬翻倍", [60], "我愿意把报酬翻倍"),
        ("极限射击50", [10], ""),
        ("驯龙 5 试试", [5], "试试"),
        ("3#手枪 射击", [20] * 3, "射击"),
        *(
            (f"侦查 {reason}", [60], reason)
            for reason in (
                "（看看房间）",
                "3次机会",
                "10:30的时候",
                "1925.3.15的报纸",
                "a half-orc",
                "图书馆",
                "历史1920年",
                "看 B",
            )
        ),
    ],
)
async def test_a_check_tells_its_parts_from_its_reason(table, typed, targets, reason):
    reply = await table.send(f".ra {typed}")
    checks = reply.data if isinstance(reply.data, list) else [reply.data]
    assert [each["target"] for each in checks] == targets
    assert not reason or as_text(reply.public).splitlines()[0].endswith(f"· {reason}")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        (".ra 侦查60 聆听50", "1#聆听50"),
        (".ra 2#侦查 聆听", "1#聆听"),
        (".ra 侦查 (力量)", "has no “力量”"),
        (".ra 侦查 加10", "+10"),
        *((f".ra 侦查 {words}", "b for a bonus die") for words in ("优势", "看看 b", "看看 3次")),
        (".ra 侦查 看看 极限成功", "hard"),
        (".ra 侦查 (困难 门后)", "hard"),
        (".ra 侦查 2 楼", "# 2 楼"),
        (".ra 侦查 3-5楼", "# 3-5 楼"),
        (".ra 侦查 10-20人", "# 10-20 人"),
        (".ra 图书馆 1920-1925年的报纸", "# 1920-1925 年的报纸"),
        (".ra 侦查 3-5 楼", "# 3-5 楼"),
        *((f".ra 侦查 {date}的日记", f"# {date} 的日记") for date in ("10/31", "12/05", "11-3", "10-10")),
        *((f".ra 侦查 {span}", span) for span in ("2~3个人", "20～30米外", "20~30 米外")),
        (".sc 1/1d6 3-5具尸体", "after #"),
        (".sc 1/1d6 70：3具尸体", "after #"),
        *((f".ra 侦查 {words}", "减半") for words in ("成功率减半", "太黑了，减半", "（太黑，减半）")),
        (".ra 侦查 技能翻倍", "after #"),
        *((f".ra 侦查 {words}", ".rah") for words in ("（暗骰", "（暗骰 ）", "（暗骰）看看门后")),
        (".ra 图书馆 1920 年的报纸", "# 1920 年的报纸"),
        (".sc 1/1d6 3 具尸体", "# 3 具尸体"),
        (".sc 1/1d6 12 bodies", "# 12 bodies"),
        (".sc 1/1d6 尸体 减半", "减半"),
        (".sc 1/1d6 看到 @B 死了", "@B"),
    ],
)
async def test_words_that_may_change_the_roll_are_refused_with_what_to_type(table, line, advice):
    reply = await table.send(line)
    assert (reply.ok, reply.rolls) == (False, ())
    assert advice in as_text(reply.public)


async def test_a_skill_of_another_game_makes_no_difficulty_of_the_word_before_it(terminal):
    terminal.system = "coc"
    assert (await terminal.send(".ra 极限运动50")).data["target"] == 50


@pytest.mark.parametrize(
    ("words", "sanity"),
    [
        *((words, 47) for words in ("减半", "half", "一半", "减半 尸体", "--half eaten")),
        *((words, 44) for words in ("half eaten corpse", "只剩一半的尸体", "# 3 具尸体", "# 3-5具尸体")),
        ("70 # 尸体", 64),
    ],
)
async def test_a_sanity_check_tells_its_parts_from_its_reason(table, words, sanity):
    table.steer(":dice 90 6")
    assert (await table.send(f".sc 1/1d6 {words}")).data["sanity"] == sanity


@pytest.mark.parametrize(
    "line",
    [
        *(f".ra 侦查{words}" for words in ("（暗骰）", " （暗骰）看看门后", " (hidden)", " (减半)")),
        *(f".sc 1/1d6 {words}" for words in ("（减半）", "（减半）尸体", "损失减半", "损失一半", "减半。")),
    ],
)
async def test_brackets_make_no_reason_of_a_word_that_would_change_the_roll(table, line):
    assert not (await table.send(line)).ok
