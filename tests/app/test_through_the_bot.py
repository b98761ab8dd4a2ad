"""Commands while the real bot is running, and its health route."""

import asyncio
import json
import re
import shutil
import subprocess
import sys

import aiohttp

from tabard.game.campaign.templates import with_paths
from tabard_spire.runs import template
from tests.support.postgres import Cluster, require_postgres
from tests.support.process import environment, tabard

KV = {"user_7": {"luck": 2}, "group_8": {"scene": "磨坊"}}
KV_STORE = {"memo": {"value": "1.10", "updated_at": "2025-05-04T03:02:01"}}
COMMANDS = [
    ("kv set 名字 1.10", ""),
    ("kv get absent", ""),
    (
        "chat --json",
        "/kv group rule x 0..9\n:as B\n:dice 4\n/rh 1d6\nhello\n/kv set hp 3\n:oops"
        "\n:as A\n/log new night\nIt rains.\n/log export",
    ),
    ("kv set x 10", ""),
    ("kv --json --user terminal:B", '{"action": "get", "key": "生命值"}'),
    ("import kv.json", ""),
    ("import kv_store.json", ""),
    ("import runs --table qq:9", ""),
    ("import runs --table qq:9 --keep-invalid", ""),
    ("export table.json", ""),
    ("import table.json --table qq:10", ""),
    ("export --format kv", ""),
    ("export --table qq:404", ""),
    ("export --format spire", ""),
    ("backup mine.zip", ""),
    ("backup absent/mine.zip", ""),
]


def outputs(folder, **settings):
    (folder / "runs/one").mkdir(parents=True)
    run = with_paths(template().starting_state({}, 0), {"version": "2.1.0", "run.floor": "high"})
    for name, content in [("kv.json", KV), ("kv_store.json", KV_STORE), ("runs/one/state.json", run)]:
        (folder / name).write_text(json.dumps(content))
    command = [sys.executable, "-m", "tests.app.in_turn", json.dumps(COMMANDS)]
    printed = subprocess.check_output(
        command, cwd=folder, env=environment(**settings), stdin=subprocess.DEVNULL, timeout=300
    )
    # Progress is printed only where the work has taken over a second.
    noise = re.compile(rf"{re.escape(str(folder))}|^[\w ]+: [\d,]+ of [\d,]+\n", re.MULTILINE)
    return [(code, *(noise.sub("", text) for text in texts)) for code, *texts in json.loads(printed)]


async def test_commands_say_the_same_whether_or_not_the_bot_runs(tmp_path, start_bot, connect):
    bot = await start_bot(TABARD_BACKUPS="0")
    client = await connect(bot)
    # From another folder than the bot's, so that a relative path means something else to it.
    through, alone, restoring = await asyncio.gather(
        asyncio.to_thread(outputs, tmp_path / "through", TABARD_DATA="../data"),
        asyncio.to_thread(outputs, tmp_path / "alone"),
        asyncio.to_thread(tabard, tmp_path, "restore", "any.zip"),
    )
    assert through == alone
    assert [code for code, _, _ in through] == [0, 1, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 1]
    assert [error for _, _, error in through if "Nothing is stored" in error] == [
        "Nothing is stored for qq:404. Check --table and TABARD_DATA.\n"
    ]
    assert "磨坊" in await client.say(".kv group get scene", group=8)
    assert not list(tmp_path.glob("data/backups/*"))
    assert "It rains." in (tmp_path / "through/downloads/night.txt").read_text("utf-8")
    assert (restoring.returncode, b"Stop it" in restoring.stderr) == (1, True)

    bot.kill()
    assert tabard(tmp_path, "kv", "get", "名字").stdout == b"1.10\n"
    assert tabard(tmp_path, "restore", "through/mine.zip").returncode == 0
    assert "Traceback" not in bot.log


async def test_healthz_follows_the_store_and_tells_strangers_nothing(tmp_path, start_bot, connect):
    bot = await start_bot()
    async with aiohttp.ClientSession(f"http://127.0.0.1:{bot.port}") as session:

        async def health(status):
            async with asyncio.timeout(20):
                while (response := await session.get("/healthz")).status != status:
                    response.release()
                    await asyncio.sleep(0.1)
                return await response.json()

        assert await health(200) == {
            "status": "ok",
            "accounts": {"qq": 0, "qqbot": 0, "discord": 0},
            "damaged": 0,
            "failing": [],
        }
        await (qq := await connect(bot)).say(".r")
        assert (await session.head("/healthz")).status == 200
        shutil.move(tmp_path / "data/users", tmp_path / "aside")
        assert await health(503) == {
            "status": "store-failing",
            "accounts": {"qq": 1, "qqbot": 0, "discord": 0},
            "damaged": 0,
            "failing": [],
        }
        shutil.move(tmp_path / "aside", tmp_path / "data/users")
        assert (await health(200))["status"] == "ok"

        async def shell(*arguments):
            done = await asyncio.to_thread(tabard, tmp_path, *arguments)
            return done.returncode, done.stdout.decode(), done.stderr.decode()

        await qq.say(".kv group set gold 1", group=8)
        assert (await shell("backup", "good.zip"))[0] == 0
        (tmp_path / "data/tables/qq_8.ledger.jsonl").unlink()
        code, done, warning = await shell("backup")
        assert (code, "verified" in done, "qq_8.ledger.jsonl is missing" in warning) == (1, False, True)
        assert (await health(200))["damaged"] == 1
        assert (await shell("restore", "good.zip", "--table", "qq:8"))[0] == 0
        assert (await health(200))["damaged"] == 0
        assert "1 → 2" in await qq.say(".kv group add gold 1", group=8)
    assert len(re.findall("health check fails.*users", bot.log)) == 1


async def test_commands_with_a_database(tmp_path, start_bot):
    require_postgres()

    async def shell(*arguments, **settings):
        done = await asyncio.to_thread(tabard, tmp_path, *arguments, **settings)
        return done.returncode, (done.stdout + done.stderr).decode()

    with Cluster() as cluster:
        database = {"TABARD_DATABASE_URL": cluster.new_url()}
        assert (await shell("kv", "set", "k", "shared", **database))[0] == 0
        assert (await shell("backup", **database))[0] == 0
        bot = await start_bot(**database)
        async with asyncio.timeout(60):
            while not list(tmp_path.glob("data/backups/daily-*.zip")):
                await asyncio.sleep(0.05)
        assert await shell("kv", "get", "k") == (1, "NOT_FOUND\n")  # The folder is another store.
        code, report = await shell("doctor", PORT=str(bot.port), **database)
        assert (code, "PostgreSQL holds 1 table" in report, "The bot is running" in report) == (0, True, True)
        assert (await shell("backup", "mine.zip", **database))[0] == 0
        assert (await shell("restore", "mine.zip", **database))[0] == 1
        await bot.stop()
        other = {"TABARD_DATABASE_URL": cluster.new_url()}
        assert (await shell("restore", "mine.zip", **other))[0] == 0
        assert await shell("kv", "get", "k", **other) == (0, "shared\n")
