"""The real bot meets a damaged table, a dropped connection and SIGTERM, one after another."""

import asyncio
from collections import Counter

from tests.support.onebot import event


async def test_play_goes_on_and_a_stop_answers_all_that_it_keeps(start_bot, connect, tmp_path):
    (tables := tmp_path / "data/tables").mkdir(parents=True)
    (tables / "qq_9.json").write_text("{")
    qq = await connect(bot := await start_bot(TABARD_RATE_LIMIT="0"))
    assert "已损坏" in await qq.say("/kv add gold 1", group=9)
    assert "0 → 1" in await qq.say("/kv add gold 1", group=8)
    assert "qq_9.json.damaged" in bot.log
    (tables / "qq_9.json.damaged").unlink()
    assert "0 → 1" in await qq.say("/kv add gold 1", group=9)

    async def hang_up(_):
        await qq._socket.close()

    qq.answers["send_group_msg"] = qq.answers["send_msg"] = hang_up
    await qq.post(event("/kv add gold 1", group=8))
    async with asyncio.timeout(30):
        while not qq._socket.closed:
            await asyncio.sleep(0.02)
    qq = await connect(bot)
    assert "2 → 3" in await qq.say("/kv add gold 1", group=8)
    assert "The connection dropped" in bot.log, "The send that was cut off is not waited out."

    groups = range(100, 120)
    for group in [*groups] * 5:
        await qq.post(event("/kv add gold 1", user=group, group=group))
    await qq.hear(groups[0])
    await bot.stop()
    answered = Counter(call["group_id"] for _, call in qq.calls if "→" in str(call.get("message")))
    assert "Traceback" not in bot.log
    assert not any((tmp_path / "data/journal").iterdir())
    for group in groups:
        ledger = tables / f"qq_{group}.ledger.jsonl"
        assert (len(ledger.read_bytes().splitlines()) if ledger.exists() else 0) == answered[group]
