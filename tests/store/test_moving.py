"""From the data folder to PostgreSQL and back: one table by export, or everything by backup."""

import asyncio
import json

import pytest

from tabard.store import FolderStore, StoreError, open_store, restore_store
from tabard.store.backup import archive
from tests.store.purses import assert_paid, pay
from tests.store.test_formats import assert_whole, fixture
from tests.support.process import tabard


def test_an_export_goes_into_the_database_and_comes_out_the_same(tmp_path, url):
    def run(*arguments, **settings):
        done = tabard(tmp_path, *arguments, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    fixture(1, tmp_path)
    run("export", "first.json")
    run("import", "first.json", TABARD_DATABASE_URL=url, TABARD_DATA="unused")
    run("export", "second.json", TABARD_DATABASE_URL=url, TABARD_DATA="unused")
    run("import", "second.json", TABARD_DATA="back")
    first, second = (json.loads((tmp_path / name).read_bytes()) for name in ("first.json", "second.json"))
    assert (first["characters"], first["streams"]) == (second["characters"], second["streams"])
    assert all(document in second["documents"] for document in first["documents"] if document[0] != "saves")
    assert "雾港" in run("kv", "get", "scene", TABARD_DATA="back").decode()


async def test_a_backup_of_either_store_restores_into_the_other(tmp_path, url):
    (source := fixture(1, tmp_path) / "templates").mkdir()
    (source / "mine.json").write_text("{}")
    archive.pack(source.parent, tmp_path / "folder.zip")
    assert await asyncio.to_thread(restore_store, tmp_path / "beside", url, tmp_path / "folder.zip") is None
    await (store := open_store(tmp_path / "beside", url)).back_up(tmp_path / "database.zip")
    await assert_whole(store)
    restore_store(tmp_path / "back", None, tmp_path / "database.zip")
    await assert_whole(FolderStore(tmp_path / "back"))
    assert (tmp_path / "back/templates/mine.json").read_text() == "{}"


async def test_a_restore_needs_the_database_to_itself_and_keeps_what_it_replaces(
    open_persistent, url, tmp_path
):
    await pay(store := open_persistent("postgresql"))
    await store.back_up(backup := tmp_path / "backup.zip")
    await pay(store)
    with pytest.raises(StoreError, match="Stop them all"):
        await asyncio.to_thread(restore_store, store.folder, url, backup)
    await store.close()
    for times in (1, 2):
        backup = await asyncio.to_thread(restore_store, store.folder, url, backup)
        await assert_paid(store := open_persistent("postgresql"), times)
        await store.close()


def test_a_restore_into_the_database_turns_back_no_other_programs_files(tmp_path, url):
    (theirs := fixture(1, tmp_path) / "weather.db").write_text("old")
    archive.pack(theirs.parent, tmp_path / "backup.zip")
    theirs.write_text("new")
    (later := theirs.with_name("persona.toml")).write_text("")
    restore_store(theirs.parent, url, tmp_path / "backup.zip")
    assert theirs.read_text() == "new" and not later.exists()
