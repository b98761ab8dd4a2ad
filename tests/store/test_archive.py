"""Backups, and restoring them."""

import asyncio
import hashlib
import json
import os
import shutil
import sys
import time
import zipfile
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabard.app.server.upkeep import back_up_if_due
from tabard.store import FolderStore, StoreError, restore_store
from tabard.store.backup import archive, partial_restore
from tabard.store.backup.contents import portable_names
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


def crafted(name, version=1, content=b"x", own_name=None):
    def write(path):
        with zipfile.ZipFile(path, "w") as file:
            file.writestr(name, content)
            sums = {name: hashlib.sha256(b"x").hexdigest()}
            listing = {"format": version, "files": sums, "paths": {name: own_name or name}}
            file.writestr("tabard-backup.json", json.dumps(listing))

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
        *((crafted(name), "no file of a data folder") for name in ("../x", "users/../../x", "/x")),
        *((crafted("x", own_name=name), "no file of a") for name in ("a/../../x", "/x", "lock", "a\0")),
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


ODD_NAMES = [
    "decks/\udcc5\udcc6\udcb6\udcd1.json",
    "decks/DnD 5e: loot.json",
    "decks/DnD 5e_ loot.json",
    "decks/dnd 5e_ LOOT.json",
    "decks/..\\..\\..\\outside",
    "decks/.../line\nbreak?",
    "decks/notes.tmp",
    "decks/con.json",
    "c:牌堆 ./a",
]


def contents(folder):
    return {path.relative_to(folder).as_posix(): content for path, content in files(folder).items()}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can make such files")
def test_files_of_any_name_come_back_under_it(tmp_path):
    for number, name in enumerate(ODD_NAMES):
        (path := tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(str(number))
    assert archive.pack(tmp_path / "data", tmp_path / "backup.zip") == len(ODD_NAMES)
    (tmp_path / "copy").mkdir()
    archive.restore(tmp_path / "copy", tmp_path / "backup.zip")
    assert contents(tmp_path / "copy") == contents(tmp_path / "data")


def test_on_windows_such_files_come_back_under_names_that_it_takes(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "backup.zip", "w") as file:
        paths = {str(number): name for number, name in enumerate(ODD_NAMES)}
        for name in paths:
            file.writestr(name, name)
        sums = {name: hashlib.sha256(name.encode()).hexdigest() for name in paths}
        file.writestr("tabard-backup.json", json.dumps({"format": 1, "files": sums, "paths": paths}))
    monkeypatch.setattr(archive, "sys", SimpleNamespace(platform="win32"))
    archive.unpack(tmp_path / "backup.zip", tmp_path / "copy")
    assert contents(tmp_path / "copy") == {
        "decks/____.json": b"0",
        "decks/DnD 5e_ loot~3.json": b"1",
        "decks/DnD 5e_ loot.json": b"2",
        "decks/dnd 5e_ LOOT~2.json": b"3",
        "decks/.._.._.._outside": b"4",
        "decks/.._/line_break_": b"5",
        "decks/notes.tmp": b"6",
        "decks/_con.json": b"7",
        "c_牌堆 _/a": b"8",
    }


PIECES = st.sampled_from([*"aA. :\\?_~2\n\udcff", "nul", "COM1"])
PART = st.lists(PIECES, min_size=1, max_size=4).map("".join).filter(lambda part: part not in (".", ".."))


@given(st.sets(st.lists(PART, min_size=1, max_size=3).map("/".join)))
def test_portable_names_are_distinct_and_mean_nothing_else_on_windows(names):
    portable = list(portable_names(names).values())
    assert len({PureWindowsPath(name) for name in portable}) == len(names)
    assert portable_names(portable) == {name: name for name in portable}
    for part in (part for name in portable for part in name.split("/")):
        assert part.isprintable() and not set(part) & set(":\\?") and part[-1] not in ". "
        assert part.partition(".")[0].strip(" ").lower() not in ("nul", "com1") or part[0] == " "


@pytest.mark.skipif(os.name != "posix", reason="Wine can't make symbolic links")
def test_linked_folders_are_followed_but_never_in_a_circle(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/loot.json").write_text("[]")
    (decks := tmp_path / "data/decks").mkdir(parents=True)
    for name, target in {"shared": tmp_path / "shared", "up": tmp_path, "here": decks, "gone": "no"}.items():
        (decks / name).symlink_to(target)
    archive.pack(tmp_path / "data", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as file:
        assert file.namelist() == ["decks/shared/loot.json", "tabard-backup.json"]


async def test_an_unreadable_folder_fails_a_backup_and_so_stops_a_restore(backup, tmp_path, monkeypatch):
    (locked := tmp_path / "data/decks/locked").mkdir(parents=True)
    (locked / "loot.json").touch()
    scandir = os.scandir

    def refuse(path):
        if path in (locked, str(locked)):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match=r"denied.*locked"):
        patch.setattr(os, "scandir", refuse)
        restore_store(tmp_path / "data", None, backup)
    assert (locked / "loot.json").exists()
    assert await play(tmp_path / "data", "/kv list") == {"gold": 2}


async def test_a_copy_without_the_lock_is_made_again_or_refused_if_files_change(backup, tmp_path):
    folder, changes = tmp_path / "data", [1]

    (folder / "persona.toml").write_text("old")

    def edit(doing, done, total):
        if doing == "Archiving files" and done == 1 and changes:
            (folder / "persona.toml").write_text(str(changes.pop()))

    archive.pack_unlocked(folder, backup, edit)
    changes += [2, 3, 4]
    with pytest.raises(StoreError, match="keep changing"):
        archive.pack_unlocked(folder, backup, edit)
    with zipfile.ZipFile(backup) as file:
        assert file.read("persona.toml") == b"1"


async def test_a_clock_that_was_ahead_costs_no_backup_and_upsets_no_order(tmp_path, monkeypatch):
    await new_terminal(store := FolderStore(tmp_path)).send("/kv set gold 1")
    start, made = time.time(), []
    for days in (0, 365, 1.1, 1.2, 1.3, 2.2, 3.3):
        monkeypatch.setattr(time, "time", lambda now=start + days * 86_400: now)
        await back_up_if_due(store, 3, time.time())
        for path in set(tmp_path.glob("backups/*")) - set(made):
            os.utime(path, (time.time(), time.time()))
            made.append(path)
        if days == 1.3:
            assert len(made) == 3
            assert list(partial_restore.newest_whole(made, ["users/terminal_%41"]).values()) == [made[2]]
    await store.close()
    assert set(tmp_path.glob("backups/*")) == set(made[2:]) and len(made) == 5


async def test_a_restore_turns_back_no_other_programs_files(tmp_path):
    await play(folder := tmp_path / "data", "/kv set gold 1")
    paths = [folder / name for name in ("decks/loot.json", "weather/cities.db", "lost/file")]
    for path in paths:
        path.parent.mkdir()
        path.write_text("old")
    archive.pack(folder, tmp_path / "backup.zip")
    for path in paths:
        path.write_text("new")
    shutil.rmtree(folder / "lost")
    (folder / "persona.toml").write_text("later")
    with zipfile.ZipFile(archive.restore(folder, tmp_path / "backup.zip")) as kept:
        assert kept.read("persona.toml") == b"later" and not (folder / "persona.toml").exists()
    assert [path.read_text() for path in paths] == ["old", "new", "old"]
