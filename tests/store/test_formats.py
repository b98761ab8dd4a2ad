"""A store of every format there has been opens whole. Each fixture was left mid-play, with a journal."""

import json
import shutil

import pytest

from tabard.store import FolderStore, StoreError, migrations, model
from tests.support.process import ROOT
from tests.support.transcript import new_terminal


def fixture(version, tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/stores" / str(version), tmp_path / "data")


async def assert_whole(store, scene="雾港"):
    terminal = new_terminal(store)

    async def data(line):
        return (await terminal.send(line)).data

    assert await data("/character list") == ["Mira"]
    assert await data("/kv list") == {"luck": 7, "背包": ["剑"]}
    assert await data("/kv group list") == {"scene": scene}
    assert await data("/kv group rule") == {"threat": "0..10"}
    assert await data("/secret list") == {"culprit": "The butler"}
    assert await data("/kv @Ghoul list") == {"luck": 9}
    await data("/undo")
    assert (await data("/kv get luck"))["value"] == 10
    assert (await data("/campaign restore dawn"))["restored"] == "dawn"
    assert await data("/kv group list") == {"scene": scene}
    await data("/campaign use climb")
    assert (await data("/kv group get player.gold"))["value"] == 52
    await store.close()


@pytest.mark.parametrize("version", range(1, model.FORMAT + 1))
async def test_a_store_of_each_format_opens_whole(version, tmp_path):
    await assert_whole(FolderStore(fixture(version, tmp_path)))


async def test_a_new_format_upgrades_files_journal_and_snapshots_once_after_a_backup(tmp_path, monkeypatch):
    def step(collection, document):
        if collection == "state" and (scene := document["cells"].get("scene")):
            return {"cells": {"scene": {**scene, "value": scene["value"] + "!"}}}
        return document

    folder = fixture(model.FORMAT, tmp_path)
    with monkeypatch.context() as later:
        later.setitem(migrations.STEPS, model.FORMAT, step)
        later.setattr(model, "FORMAT", model.FORMAT + 1)
        await FolderStore(folder).close()
        await assert_whole(FolderStore(folder), scene="雾港!")
        assert json.loads((folder / "format.json").read_text()) == {"format": model.FORMAT}
    assert len(list(folder.glob("backups/before-migration-*.zip"))) == 1
    with pytest.raises(StoreError, match="newer"):
        FolderStore(folder)
