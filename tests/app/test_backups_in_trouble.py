"""Backups and reads when the disk or a background task is failing, through the real process."""

import asyncio
import errno
import os
import shutil
from types import SimpleNamespace

import aiohttp
import filelock
import pytest

from tabard.app import cli
from tabard.store import FolderStore
from tabard.store.backup import archive
from tests.support.process import tabard
from tests.support.transcript import new_terminal

BREAKS_BACKUPS = """
import pathlib
from tabard.store.backup import archive

pack = archive.pack

def pack_if_mended(*arguments):
    if not pathlib.Path("mended").exists():
        raise KeyError("the butler did it")
    return pack(*arguments)

archive.pack = pack_if_mended
"""


@pytest.fixture
async def data(tmp_path):
    await new_terminal(store := FolderStore(tmp_path / "data")).send("/kv group set gold 7")
    await store.close()
    return tmp_path / "data"


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, so that the disk's ways can be patched."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.streams, "set_up", lambda: None)

    async def shell(*arguments):
        status = await asyncio.to_thread(cli.main, arguments)
        return status, "".join(capsys.readouterr())

    return shell


async def gold_in(backup):
    (folder := backup.with_suffix("")).mkdir()
    archive.restore(folder, backup)
    reply = await new_terminal(store := FolderStore(folder)).send("/kv group list")
    await store.close()
    return reply.data["gold"]


async def failing(bot, expected):
    async with asyncio.timeout(60), aiohttp.ClientSession(f"http://127.0.0.1:{bot.port}") as session:
        while (await (await session.get("/healthz")).json())["failing"] != expected:
            await asyncio.sleep(0.05)


async def test_a_backup_that_crashes_is_seen_everywhere_and_tried_again(data, tmp_path, start_bot, connect):
    (tmp_path / "breaking.py").write_text(BREAKS_BACKUPS)
    bot = await start_bot(TABARD_PLUGINS="breaking", SUPERUSERS="9")
    await failing(bot, ["daily-backup"])
    assert "the butler did it" in bot.log
    alert = await (await connect(bot)).hear(user=9)
    assert "daily-backup 出错了：KeyError" in alert and "butler" not in alert
    report = await asyncio.to_thread(tabard, tmp_path, "doctor")
    assert report.returncode == 1 and b"FIX   Its background task daily-backup has failed" in report.stdout

    (tmp_path / "mended").touch()
    await failing(bot, [])
    [daily] = data.glob("backups/daily-*.zip")
    assert await gold_in(daily) == 7


async def test_a_bot_that_could_not_say_where_it_listens_does_so_later(data, tmp_path, start_bot):
    (data / ".holder").touch()  # In the way, as a full disk is.
    bot = await start_bot()
    await failing(bot, ["command-listener"])
    (data / ".holder").unlink()
    await failing(bot, [])
    assert (await asyncio.to_thread(tabard, tmp_path, "kv", "get", "gold")).stdout == b"7\n"


async def test_a_full_disk_is_named_and_its_running_store_is_backed_up_elsewhere(
    data, tmp_path, shell, monkeypatch
):
    await new_terminal(store := FolderStore(data)).send("/kv group add gold 1")
    with monkeypatch.context() as patch:
        patch.setattr(
            shutil, "disk_usage", lambda path: SimpleNamespace(free=0 if data.samefile(path) else 1e9)
        )
        assert "The disk is full" in (await shell("kv", "set", "gold", "1"))[1]
        assert await shell("kv", "get", "gold") == (0, "8\n")
        assert (await shell("backup", "elsewhere.zip"))[0] == 0
    await store.close()
    assert await gold_in(tmp_path / "elsewhere.zip") == 8


async def test_a_read_only_folder_is_read_and_backed_up_but_never_said_to_change(
    data, tmp_path, shell, monkeypatch
):
    acquire = filelock.FileLock.acquire

    def acquire_elsewhere(lock, **options):
        if str(lock.lock_file) == str(data / "lock"):
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return acquire(lock, **options)

    monkeypatch.setattr(filelock.FileLock, "acquire", acquire_elsewhere)
    assert await shell("kv", "get", "gold") == (0, "7\n")
    assert '"gold"' in (await shell("export"))[1]
    assert (await shell("backup", "elsewhere.zip"))[0] == 0
    assert await gold_in(tmp_path / "elsewhere.zip") == 7
    for arguments in (["kv", "delete", "gold"], ["kv", "set", "gold", "1"], ["backup"]):
        status, output = await shell(*arguments)
        assert status and "Read-only" in output
