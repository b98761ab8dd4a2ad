"""A group that has come from SealDice, over OneBot."""

import json

from tests.support.onebot import at, event

GROUP = 30001


async def test_help_files_shortcuts_cards_and_features(start_bot, connect, tmp_path):
    qq = await connect(await start_bot())

    async def say(*parts, user=1, **fields):
        return await qq.say(*parts, user=user, group=GROUP, role="admin" if user == 1 else "member", **fields)

    (folder := tmp_path / "data" / "helpdoc").mkdir(parents=True)
    (folder / "房规.json").write_text(json.dumps({"helpdoc": {"推骰": "[CQ:at,qq=all]再掷一次。"}}), "utf-8")
    assert (await say(".find 推骰")).startswith("推骰 · 房规\n[CQ:at,qq=all]再掷一次。")

    await say(".st 林晚-理智57 侦查65", user=2)
    await say(".sn expr {$t玩家_RAW} 理智{理智}", user=2)
    await qq.called("set_group_card", user_id=2, card="林晚 理智57")
    await say(".log new 夜")
    assert ".&扣" in await say(".alias 扣 .st 理智-1")
    assert "57 → 56" in await say("。&扣 ", at(2))
    await qq.called("set_group_card", user_id=2, card="林晚 理智56")

    await say(".alias 你好 .dismiss", user=2)
    assert "没有执行" in await say(".&你好")
    assert "set_group_leave" not in [action for action, _ in qq.calls]

    assert "[关] story" in await say(".ext story off")
    assert await qq.is_silent_after(event(".who 甲 乙", user=2, group=GROUP))
    await say(".set lang en")
    assert "[on] story" in await say(".ext story on")
    assert "In a random order" in await say(".who Ann Bob", user=2)
    assert "Pong" in await say(".ping", user=2)
