"""The word filter and the operator's tools, through the real process over OneBot."""

import asyncio

import pytest

from tests.support.model import says

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_new_list_hides_words_in_replies_cards_and_the_models_answers(host, qq, table):
    ann, folder = table.ann, host.bot.folder / "data/censor"
    folder.mkdir(parents=True)
    (folder / "words.txt").write_text("#notice\n剧透\n#danger\n代充点券\n", "gbk")
    async with asyncio.timeout(30):
        while "已开启" not in await qq.say(".admin filter", user=host.operator):
            await asyncio.sleep(0.25)
    assert "■ ■" in await ann.say(".r 1d6 剧 透")
    await ann.say(".nn 剧透侠")
    await ann.say(".sn coc")
    assert (await qq.called("set_group_card"))["card"].startswith("■■侠")
    assert "拉黑本人" in await qq.say(".admin filter set 危险 0 拉黑", user=host.operator)
    host.model.script = [says("门上写着代充点券。")]
    assert "门上写着■■■■。" in await ann.say("/gm 门上写着什么")
    assert "■■■■" in await table.bob.say(".r 代充点券")
    assert f"已自动拉黑用户 qq:{table.bob.id}：敏感词（危险级，words.txt #4）" in await qq.hear(
        user=host.operator
    )
    assert "掷出了 7" in await ann.say(".r 7")


async def test_a_note_its_answer_and_a_broadcast(host, qq, table):
    qq.group_names = {table.group: "雾港"}
    assert "已转给骰主" in await table.ann.say(".send 牌堆有错字")
    assert "「牌堆有错字」" in await qq.hear(user=host.operator)
    await qq.say(f".send to group {table.group} 改好了", user=host.operator)
    assert await qq.hear(table.group) == "来自骰主的消息：改好了"
    await table.keeper.say("/set lang en")
    assert "将向 1 个群发送" in await qq.say(".admin broadcast 22:00", user=host.operator)
    answers = await qq.say(".admin confirm", user=host.operator) + await qq.hear(user=host.operator)
    assert "成功 1，失败 0" in answers
    assert await qq.hear(table.group) == "From the bot's operator: 22:00"
