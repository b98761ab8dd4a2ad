"""Backups, and restoring them."""

import asyncio
import hashlib
import json
import os
import time
import zipfile
from pathlib import Path

import pytest

from tabard.app.backups import back_up_if_due
from tabard.store import FolderStore, StoreError, archive
from tests.support.transcript import new_terminal


async def play(folder, *lines):
    terminal = new_terminal(store := FolderStore(folder))
    replies = [await terminal.send(line) for line in lines]
    await store.close()
    return replies[-1].data


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "lock"}


@pytest.fixture
async def backup(tmp_path):
    """Of a folder where gold was 1, and is now 2."""
    await play(tmp_path / "data", "/kv set gold 1")
    archive.pack(tmp_path / "data", tmp_path / "backup.zip")
    await play(tmp_path / "data", "/kv set gold 2")
    return tmp_path / "backup.zip"


async def test_a_restore_keeps_what_it_replaces_even_if_that_is_damaged(backup, tmp_path):
    kept = archive.restore(folder := tmp_path / "data", backup)
    assert await play(folder, "/kv list") == {"gold": 1}
    (folder / "format.json").write_text("nonsense")
    archive.restore(folder, kept)
    assert await play(folder, "/kv list") == {"gold": 2}


async def test_a_restore_that_is_cut_off_is_finished_by_the_next_start(backup, tmp_path, monkeypatch):
    rename = Path.rename

    def fail_at_users(path, target):
        if path.name == "users":
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", fail_at_users)
        archive.restore(tmp_path / "data", backup)
    assert await play(tmp_path / "data", "/kv list") == {"gold": 1}


def crafted(name, version=1, content=b"x"):
    def write(path):
        with zipfile.ZipFile(path, "w") as file:
            file.writestr(name, content)
            sums = {name: hashlib.sha256(b"x").hexdigest()}
            file.writestr("tabard-backup.json", json.dumps({"format": version, "files": sums}))

    return write


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "cut short"),
        (lambda path: path.write_text("{}"), "not a Tabard backup"),
        (lambda path: zipfile.ZipFile(path, "w").close(), "not a Tabard backup"),
        (lambda path: path.unlink(), "can't be read"),
        (crafted("users/a.json", version=99), "newer"),
        (crafted("users/a.json", content=b"y"), "checksum"),
        *((crafted(name), "no file of a data folder") for name in ("../x", "users/../../x", "c:x", "a\\b")),
    ],
)
async def test_a_bad_archive_is_named_and_changes_nothing(backup, tmp_path, spoil, cause):
    spoil(backup)
    before = files(tmp_path)
    with pytest.raises(StoreError, match=cause):
        archive.restore(tmp_path / "data", backup)
    assert files(tmp_path) == before


async def test_a_backup_made_during_play_holds_no_half_of_a_change(tmp_path):
    terminal = new_terminal(store := FolderStore(tmp_path / "data"))
    await terminal.send("/kv add gold 1")
    backing_up = asyncio.create_task(store.back_up(tmp_path / "backup.zip"))
    while not backing_up.done():
        await terminal.send("/kv add gold 1")
    await store.close()
    (copy := tmp_path / "copy").mkdir()
    archive.restore(copy, tmp_path / "backup.zip")
    gold = (await play(copy, "/kv list"))["gold"]
    assert await play(copy, *["/undo"] * gold, "/kv list") == {}


async def test_there_is_one_backup_a_day_and_only_the_newest_are_kept(tmp_path, monkeypatch):
    terminal, start = new_terminal(store := FolderStore(tmp_path)), time.time()
    await back_up_if_due(store, 2, start)
    assert not list(tmp_path.glob("backups/*"))
    await terminal.send("/kv set gold 1")
    made = set()
    for hours in (0, 23, 25, 26, 50):
        monkeypatch.setattr(time, "time", lambda now=start + hours * 3600: now)
        await back_up_if_due(store, 2, time.time())
        for path in set(tmp_path.glob("backups/*")) - made:
            os.utime(path, (time.time(), time.time()))
            made.add(path)
    await store.close()
    assert len(made) == 3
    assert sorted(tmp_path.glob("backups/*")) == sorted(made)[1:]


def test_what_a_killed_backup_left_is_removed_by_a_later_one(tmp_path):
    for name in ("backups/old.zip.tmp", "backups/old.zip", "backups/new.zip.tmp", ".copying-old/format.json"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.touch()
    for old in tmp_path.rglob("*old*"):
        os.utime(old, (0, 0))
    archive.new_path(tmp_path, "daily")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["backups", "new.zip.tmp", "old.zip"]
