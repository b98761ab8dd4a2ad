"""The real program: the shell, the console, and then the players over OneBot."""

import asyncio
import re

from tests.support.console import Operator
from tests.support.onebot import event
from tests.support.process import tabard
from tests.support.sealdice import START, TOKEN
from tests.web.support import new_http


def test_the_shell_with_the_bot_stopped(tmp_path, bot):
    backup = str(bot.backup())
    dry = tabard(tmp_path, "import", backup, "--dry-run", LC_ALL="zh_CN.UTF-8").stdout.decode()
    assert dry.startswith("这是试运行") and not (tmp_path / "data").exists()
    real = tabard(tmp_path, "import", backup, TABARD_LANG="zh").stdout.decode()
    assert real.splitlines()[2:] == dry.splitlines()[1:]
    assert (tmp_path / "data" / re.search(r"backups/before-import\S+zip", real)[0]).is_file()
    assert not list((tmp_path / "data").glob(".copying-*"))


async def test_the_console_and_the_shell_beside_a_running_bot(tmp_path, bot, start_bot, connect):
    process = await start_bot()
    qq, backup = await connect(process), bot.backup().read_bytes()
    async with new_http() as http:
        console = await Operator(process, http).sign_in()

        async def settled():
            async with asyncio.timeout(60):
                while (shown := await console.data("import show"))["stage"] in ("checking", "importing"):
                    await asyncio.sleep(0.05)
            return shown

        assert "Move in from SealDice" in (await console.send("backups upload", "bak.zip", backup))["text"]
        assert "no SealDice backup" in (await console.send("import upload", "a.zip", b"{}"))["text"]
        assert (
            "bak.zip is a SealDice backup that is cut"
            in (await console.send("import upload", "bak.zip", backup[:-99]))["text"]
        )
        assert not (await console.run("import start"))["ok"]

        for _ in range(2):  # The second takes the place of the first.
            assert (await console.send("import upload", "bak.zip", backup))["ok"]
            dry = await settled()
        assert dry["stage"] == "checked" and "Named sheets: 3" in dry["report"][1]["lines"]
        assert "苏青" not in await qq.say(".r", user=2, group=501)
        await console.data("import start")
        done = await settled()
        assert (done["stage"], done["report"][1:]) == ("done", dry["report"][1:])
        groups = (await console.data("groups list", is_fresh=True))["groups"]
        assert {each["id"]: each["at"] for each in groups}["qq:502"] == START

    await asyncio.sleep(1)  # For so long, a folder of the operator's is taken to be unchanged.
    assert re.search(r"苏青 · 侦查.*/75", await qq.say(".ra 侦查", user=2, group=501))
    assert "62 → 61" in await qq.say(".sc 1/1", user=2, group=501)
    assert re.search(r"老何 · 聆听.*/58", await qq.say(".ra 聆听", user=3, group=501))
    assert "17 → 12" in await qq.say(".st hp-5", user=4, group=502)
    assert "起风了。" in await qq.say(".log read 出航", user=3, group=501)
    assert "风平浪静" in await qq.say(".draw 海况", user=3, group=501)
    assert (await qq.called("set_group_card", user_id=2))["card"] == "苏青 SAN61 HP9/12 DEX65"
    assert "每人两小时" in await qq.say(".find 值夜", user=3, group=501)
    assert await qq.say("起锚", user=2, group=501) == "一路顺风，苏青。"
    assert "别■■" in await qq.say(".r 别剧透", user=3, group=501)
    assert await qq.is_silent_after(event(".r", user=9, group=501))
    await qq.join(501, 5)
    assert await qq.hear(501) == "欢迎上船。"

    bot.sheet(2, "苏青", {"理智": 1})
    bot.unbound(501, 3, {"聆听": 59})
    newer = await asyncio.to_thread(tabard, tmp_path, "import", str(bot.backup()))
    assert "Named sheets: qq:2 苏青" in newer.stdout.decode(), newer.stderr
    assert "61 → 60" in await qq.say(".sc 1/1", user=2, group=501)
    assert "/59" in await qq.say(".ra 聆听", user=3, group=501)
    assert "Traceback" not in process.log and TOKEN not in process.log
    assert not list((tmp_path / "data").glob(".copying-*"))
