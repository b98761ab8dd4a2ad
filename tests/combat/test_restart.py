"""A fight on QQ, through the real process."""


async def test_a_fight_survives_a_kill_and_can_still_be_undone(start_bot, connect):
    bot = await start_bot()
    qq = await connect(bot)
    for line in (".keeper claim", ".set dnd", ".st hp 9/12", ".ri 20", ".ri 5 2#地精", ".init next"):
        await qq.say(line, user=7, group=1)
    await qq.say(".init effect 地精1 灾祸术 1", user=7, group=1)
    assert "灾祸术结束了" in await qq.say(".init end", user=7, group=1)
    bot.kill()

    qq = await connect(await start_bot())
    assert "▶ 5 地精1" in await qq.say(".init", user=7, group=1)
    await qq.say(".undo", user=7, group=1)
    tracker = await qq.say(".init", user=7, group=1)
    assert all(part in tracker for part in ("▶ 20", "HP 9/12", "灾祸术 -1d4"))
