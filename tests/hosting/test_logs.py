"""Logs and observers, over OneBot."""

import base64
import re
from pathlib import Path

import pytest

from tests.support.model import says
from tests.support.onebot import SELF_ID, at, event, notice

pytestmark = pytest.mark.asyncio(loop_scope="session")

HEADER = re.compile(r"^(.+)\((\d+)\) \d{4}/\d\d/\d\d \d\d:\d\d:\d\d\n", re.MULTILINE)


async def fail(params):
    return None


async def uploaded(qq, table):
    call = await qq.called("upload_group_file", group_id=table.group)
    return call["name"], Path(call["file"]).read_text("utf-8")


def entries(text):
    pieces = HEADER.split(text)[1:]
    return [(name, words.strip()) for name, words in zip(pieces[::3], pieces[2::3], strict=True)]


async def test_a_log_holds_talk_rolls_and_narration_and_nothing_hidden(host, qq, table):
    keeper, ann = table.keeper, table.ann
    await ann.say(".nn 林默")
    await qq.post(event("开始之前", **ann.fields))
    assert "开始记录" in await keeper.say(".log new 第一夜")
    await qq.post(event("我推开门。", **ann.fields))
    await qq.post(event("（去倒杯水）", **ann.fields))
    await ann.say(".r 7")
    await keeper.say(".rh 1d4242 凶手动手")
    await keeper.say("/secret set 凶手 管家")
    await ann.say("/secret set 凶手 园丁")
    host.model.script = [says("门后一片漆黑。")]
    await ann.say("/gm 里面有什么")
    assert "暂停" in await keeper.say(".log off")
    await qq.post(event("休息时的闲话", **ann.fields))
    assert "继续" in await keeper.say(".log on")
    await qq.post(event("回来了", **ann.fields))
    assert "共 9 条" in await keeper.say(".log end")

    name, text = await uploaded(qq, table)
    assert name == "第一夜.txt"
    assert entries(text) == [
        ("林默", "我推开门。"),
        ("林默", "（去倒杯水）"),
        ("林默", ".r 7"),
        ("骰子", "林默 掷出了 7\n7 = 7"),
        ("骰子", "守秘人 进行了一次暗骰。"),
        ("骰子", "已私下回复 守秘人。"),
        ("林默", "里面有什么"),
        ("旁白", "门后一片漆黑。"),
        ("林默", "回来了"),
    ]
    await ann.say(".log get 第一夜 md ic")
    name, text = await uploaded(qq, table)
    assert name == "第一夜.md" and "我推开门" in text and "倒杯水" not in text and ".r 7" not in text


async def test_sealdice_habits(qq, table):
    ann = table.ann
    assert "还没有日志" in await ann.say(".log end")
    assert await qq.is_silent_after(event(".login", **ann.fields))
    assert "「me@home」开始记录" in await ann.say(".lognew me@home")
    assert "已暂停" in await ann.say(".logoff")
    assert "继续记录" in await ann.say("。logon")
    await ann.say(".ra 侦查 50")
    assert "小安：检定 1" in await ann.say(".log stat --all")
    assert "小安：检定 1" in await ann.say(".stat log --all")
    assert "还没结束" in await ann.say(".log new 第二夜")
    await ann.say(".log off")
    assert "还没结束" in await ann.say(".log new")
    assert "「me@home」已结束" in await ann.say(".log new 第二夜")
    assert "「第二夜」已结束" in await ann.say(".log halt")
    assert "共 2 条" in await ann.say(".log get me@home")


async def test_a_stray_command_leaves_only_its_first_word(qq, table):
    other = {"type": "at", "data": {"qq": "555", "name": "Other Bot"}}
    kept = {
        "@Other Bot .rh …": (other, " .rh 凶手是厨师"),
        "@别的骰子 。rah …": ("@别的骰子 。rah 凶手",),
        ".rhh …": (".rhh凶手是管家",),
        "/secrt …": ("/secrt set 凶手\n园丁",),
        "！ｒｈｈ …": ("！ｒｈｈ 凶手",),
        ". rh …": (". rh 凶手",),
        ".暗骰 …": (".暗骰 凶手",),
        "。暗头 …": ("。暗头 凶手",),
        ".weather": (".weather",),
        "/me draws his sword": ("/me draws his sword",),
        "。ok 那我们走吧": ("。ok 那我们走吧",),
        "。。。好吧 .rh 是暗骰": ("。。。好吧 .rh 是暗骰",),
    }
    await table.ann.say(".log new")
    for parts in kept.values():
        await qq.post(event(*parts, **table.keeper.fields))
    await table.ann.say(".log end")
    assert [text for _, text in entries((await uploaded(qq, table))[1])] == [*kept]


async def test_in_character_lines_name_characters_and_hold_no_stray_command(qq, table):
    ann, bob = table.ann, table.bob
    await ann.say(".nn 林默")
    await ann.say(".log new")
    for parts in [(at(ann.id), " 快跑，", at(ann.id), "！", at(555)), (".sett coc",), ("...好吧",)]:
        await qq.post(event(*parts, **bob.fields))
    await ann.say(".log end ic")
    _, text = await uploaded(qq, table)
    assert entries(text) == [("阿波", "@林默 快跑，@林默！@555"), ("阿波", "...好吧")]


async def test_a_recalled_message_leaves_the_log_and_the_disk(host, qq, table):
    async def numbered(params):
        return {"message_id": 987_654}

    def recall(id):
        return notice("group_recall", group_id=table.group, user_id=1, operator_id=1, message_id=id)

    await table.ann.say(".log new")
    for line in (slip := event("我的手机号", **table.ann.fields), late := event("later", **table.bob.fields)):
        await qq.post(line)
    await qq.post(recall(slip["message_id"]))
    qq.answers["send_group_msg"] = numbered
    await table.ann.say(".r 7")
    qq.answers.clear()
    await table.ann.say(".log list")
    await qq.post(recall(987_654))
    await table.ann.say(".log end")
    assert entries((await uploaded(qq, table))[1]) == [("阿波", "later"), ("小安", ".r 7")]

    await qq.post(recall(late["message_id"]))
    assert "共 1 条" in await table.ann.say(".log get")
    assert entries((await uploaded(qq, table))[1]) == [("小安", ".r 7")]
    [stream] = (host.bot.folder / "data/tables").glob(f"qq_{table.group}.log-*")
    assert "手机号" not in stream.read_text("utf-8")


async def test_a_check_stops_counting_when_its_reply_is_recalled(qq, table):
    async def check(player, id):
        async def numbered(params):
            return {"message_id": id}

        qq.answers["send_group_msg"] = numbered
        await qq.post(typed := event(".ra 侦查 50", **player.fields))
        await qq.hear(table.group)
        qq.answers.clear()
        await player.say(".log list")
        return typed["message_id"]

    await table.ann.say(".log new")
    typed = await check(table.ann, 700_001)
    await check(table.bob, 700_002)
    await check(table.ann, 700_003)
    for id in (typed, 700_002):
        await qq.post(notice("group_recall", group_id=table.group, user_id=1, operator_id=1, message_id=id))
    [_, counted] = (await table.ann.say(".log stat")).splitlines()
    assert re.match(r"小安\D+2\D", counted)


async def test_a_file_goes_by_content_if_not_by_path_and_else_its_place_is_told(host, qq, table):
    async def only_inline(params):
        return {} if params["file"].startswith("base64://") else None

    await table.ann.say(".log new ../a:b")
    await qq.post(event("你好", **table.ann.fields))
    qq.answers["upload_group_file"] = only_inline
    await table.ann.say(".log end html")
    await qq.called("upload_group_file")
    call = await qq.called("upload_group_file")
    assert call["name"] == "_._a_b.html" and "你好" in base64.b64decode(call["file"][9:]).decode()

    qq.answers["upload_group_file"] = fail
    await table.ann.say(".log get")
    [path] = re.findall(r"\.exports/\w+\.txt", await qq.hear(table.group))
    assert "你好" in (host.bot.folder / "data" / path).read_text("utf-8")
    assert "别人创建的" in await table.bob.say(".log del ../a:b")
    assert "已删除" in await table.keeper.say(".log del ../a:b")
    assert not (host.bot.folder / "data" / path).exists()


async def test_a_private_log_is_sent_privately(qq, fresh):
    user = fresh()
    await qq.say(".log new 独自", user=user)
    await qq.post(event("自言自语", user=user))
    assert "共 1 条" in await qq.say(".log end", user=user)
    call = await qq.called("upload_private_file", user_id=user)
    assert "group_id" not in call and "自言自语" in Path(call["file"]).read_text("utf-8")


async def test_stat_counts_open_checks(qq, table):
    await table.ann.say(".log new")
    await table.ann.say(".ra 3#侦查 50")
    await table.bob.say(".rah 侦查 50")
    stat = await table.bob.say(".log stat")
    assert "小安：检定 3" in stat and "阿波" not in stat


async def test_observers_get_hidden_rolls_only_with_consent(qq, table):
    keeper, bob = table.keeper, table.bob
    assert "旁观" in await bob.say(".ob")
    await keeper.say(".rh 1111")
    assert "只有主持人" in await bob.say(".ob allow")
    assert "阿波" in await keeper.say(".ob allow ", at(bob.id))
    await keeper.say("/secret set 凶手 2222")
    await keeper.say(".rh 3333")
    assert "3333" in await qq.hear(user=bob.id)
    await bob.say(".ob exit")
    await keeper.say(".rh 4444")
    assert "5555" in await qq.say(".r 5555", user=bob.id)


async def test_two_accounts_record_a_line_once_and_ignore_each_other(host, qq, table):
    second = await type(qq)().connect(host.bot.port, **{"X-Self-ID": "10001"})
    try:
        await table.ann.say(".log new")
        await qq.post(event("只说一次", **table.ann.fields))
        await table.ann.say(".log list")
        await second.post(event("只说一次", **table.ann.fields, self_id=10001))
        await second.post(event(at(10001), " 你好", user=SELF_ID, group=table.group, self_id=10001))
        assert "1 条" in await second.say(".log", **table.ann.fields, self_id=10001)
    finally:
        await second.close()
