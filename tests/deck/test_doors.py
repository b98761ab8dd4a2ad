"""Decks in the real process, over OneBot and Discord."""

import json
import re

from tests.support.discord import Discord
from tests.support.onebot import event

DECKS = {
    "遗物": ["{player} 找到了 [1d1+6] 枚{_币}"],
    "_币": ["古钱"],
    "mischief": ["**@everyone** [CQ:at,qq=all]<@1>"],
    "轮回": ["{轮回}"],
    "epic": ["word " * 1_000],
}


async def test_decks_names_and_luck_at_both_doors(tmp_path, start_bot, connect):
    (decks := tmp_path / "data" / "decks").mkdir(parents=True)
    (decks / "遗迹.json").write_bytes(f"// 注释\n{json.dumps(DECKS, ensure_ascii=False)}".encode("gbk"))
    (decks / "broken.json").write_text("{")
    discord = await Discord().start()
    try:
        bot = await start_bot(TABARD_RATE_LIMIT="0", **discord.settings)
        await over_onebot(await connect(bot), decks)
        await discord.ready()
        await over_discord(discord)
    finally:
        await discord.close()
    assert not discord.rejections
    assert "broken.json: not loaded" in bot.log
    assert "Traceback" not in bot.log


async def over_onebot(qq, decks):
    assert await qq.say("。draw遗物", group=1) == "user1 从「遗物」抽到了：\nuser1 找到了 7 枚古钱"
    assert (await qq.say(".draw mischief", group=1)).endswith("\n**@everyone** <@1>")
    assert "遗迹.json" in await qq.say(".draw 轮回", group=1)
    keys = await qq.say(".draw keys", group=1)
    assert keys.startswith("牌组：遗物，mischief，epic，扑克")
    assert "broken.json" in keys

    await qq.post(event(".drawh 遗物", user=2, group=1))
    assert await qq.hear(group=1) == "user2 进行了一次暗抽。"
    assert "古钱" in await qq.hear(user=2)

    (decks / "broken.json").write_text('{"mended": ["yes"]}')
    assert "broken.json" not in await qq.say(".draw reload", group=1)
    assert (await qq.say(".draw mended", group=1)).endswith("yes")

    assert len(set((await qq.say(".name", group=1)).splitlines())) == 5
    luck = await qq.say(".jrrp", group=1)
    assert re.fullmatch(r"user1 的今日人品是 \d+。", luck)
    assert await qq.say(".jrrp") == luck


async def over_discord(discord):
    channel = discord.channel()
    assert await discord.suggest("draw", channel, "deck", deck="遗") == ["遗物"]
    hand = await discord.slash("draw", channel, deck="cards", count=5)
    assert len(set(re.findall(r"[♠♥♦♣]\w+", hand.content))) == 5
    assert "drew from cards" in (await discord.press(hand, "Draw again")).content
    assert r"\*\*" in (await discord.slash("draw", channel, deck="mischief")).content

    secret = await discord.slash("draw", channel, deck="遗物", hidden=True)
    assert secret.is_ephemeral
    assert "古钱" in secret.content
    assert "古钱" not in discord.shown_in(channel)

    pages = await discord.replies(await discord.send(discord.command("draw", channel, deck="epic")), 4)
    assert sum(page.content.count("word") for page in pages) == 1_000
    assert "tavern" in (await discord.slash("decks list", channel)).content
    assert len((await discord.slash("name", channel, origin="jp", count=2)).content.splitlines()) == 2
    assert "luck today" in (await discord.slash("fortune", channel)).content
