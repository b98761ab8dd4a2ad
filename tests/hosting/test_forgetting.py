"""`/forget me` over every kind of stored thing, and what the table can still do afterwards."""

import json
import re
from contextlib import AsyncExitStack

import pytest

from tabard.app.terminal import as_screen
from tabard.store import BOT, Address, FolderStore, PartitionId, open_store, streams
from tabard_admin.forget import erase
from tests.support.model import says
from tests.support.transcript import new_terminal

TABLE = PartitionId("tables", "terminal:main")
EVENING = """
/log new
/sheet hp 20
:as Zelda
/keeper claim
/pc new Nightjar
/sheet str 14 hp 9 diary 31337
/nn Jarry
/card on
/ob
I live on Bell Lane
/check str
/init join
/kv group set gold 5
:as A
/log off
/init join
/init next
/init next
/init next
/kv @Zelda add hp -1
/campaign save
:at elsewhere
:as Zelda
/kv set diary 31337
:at main
"""


async def play(terminal, script):
    shown = []
    for line in script.strip().splitlines():
        if line.startswith(":"):
            terminal.steer(line)
        elif reply := await terminal.send(line):
            assert reply.ok, (line, as_screen(reply))
            shown.append(as_screen(reply))
    return shown


async def everything(store):
    def read(transaction, partition):
        documents = {str(each): transaction.get(each) for each in transaction.addresses(partition)}
        return [documents, [transaction.search(partition, s, list) for s in transaction.streams(partition)]]

    ids = [PartitionId(kind, owner) for kind in ("tables", "users") for owner in await store.owners(kind)]
    return json.dumps([await store.transact(lambda view, id=id: read(view, id)) for id in ids])


@pytest.fixture
def terminal(tmp_path):
    return new_terminal(TABARD_DATA=str(tmp_path))


async def test_nothing_of_theirs_is_left_and_play_goes_on(terminal):
    await play(terminal, EVENING + "/forget me\n/forget me confirm")
    stored = await everything(terminal.engine.store)
    assert [word for word in ("Zelda", "Nightjar", "Jarry", "Bell Lane", "31337") if word in stored] == []

    gold, hp, history, *_ = await play(
        terminal,
        ":as A\n/kv group get gold\n/kv get hp\n/history\n/init\n/init next\n/init next\n/log read\n"
        "/log stat\n/campaign restore save-1\n/init\n:as B\n/keeper claim",
    )
    assert "5" in gold and "20" in hp and "gold" in history


async def test_in_postgresql_nothing_is_left_even_at_a_table_that_another_process_holds(url, tmp_path):
    async with AsyncExitStack() as stack:
        stores = [open_store(tmp_path, url) for _ in range(2)]
        for store in stores:
            stack.push_async_callback(store.close)
        holder, other = (new_terminal(store, TABARD_DATA=str(tmp_path)) for store in stores)
        await play(holder, EVENING)
        await play(other, ":at elsewhere\n:as Zelda\n/forget me\n/forget me confirm")
        *_, log = await play(holder, ":as A\n/log on\n/init next\n/log read")
        stored = await everything(holder.engine.store)
    assert "/sheet hp 20" in stored and "/init next" in log
    assert [word for word in ("Zelda", "Nightjar", "Jarry", "Bell Lane", "31337") if word in stored] == []


async def test_a_fight_stops_waiting_for_their_defence(terminal):
    *_, asked = await play(
        terminal,
        "/set coc\n:as Zelda\n/sheet hp 10 dex 10\n/init join\n"
        ":as A\n/init add ghoul dex 50 hp 12 brawl 40\n/init auto",
    )
    assert "Zelda" in asked
    await play(terminal, ":as Zelda\n/forget me\n/forget me confirm\n:as A")
    assert "No turn is waiting" in as_screen(await terminal.send("/init react"))
    assert "Zelda" not in await everything(terminal.engine.store)


async def test_it_takes_a_fresh_confirmation(terminal):
    await play(terminal, "/kv set hp 5\n/forget me")
    terminal.engine.clock.now += 601
    assert "can't be undone" in (await play(terminal, "/forget me confirm"))[0]
    assert "hp = 5" in (await play(terminal, "/kv get hp"))[0]


async def test_other_plugins_need_no_code_and_a_ban_stays(terminal):
    store, theirs, anothers = (
        terminal.engine.store,
        {"user": "qq:1", "name": "Z", "text": "x"},
        {"user": "qq:12"},
    )
    memory, ban = Address(TABLE, "story", "memory"), Address(BOT, "bans", "user qq:1")
    private = Address(PartitionId("tables", "qq:private:1"), "state", "a")

    def write(transaction):
        transaction.put(memory, {"turns": [{"said": [theirs, {**theirs, **anothers}], "summary": "Z left"}]})
        transaction.put(ban, {"id": "qq:1"})
        transaction.put(private, {"cells": {}})
        for item in (theirs, anothers):
            transaction.append(TABLE, "gm", item)

    await store.transact(write)
    assert await erase(store, "qq:1") == 0
    assert await store.transact(lambda view: [view.get(each) for each in (memory, ban, private)]) == [
        {"turns": [{"said": [{**theirs, **anothers}], "summary": "Z left"}]},
        {"id": "qq:1"},
        None,
    ]
    assert await store.scan(TABLE, "gm", list) == [anothers]


async def test_what_the_model_has_been_used_for_today_stays(terminal):
    store, used = terminal.engine.store, {"tokens": 9, "by": {"qq:1": 9}}
    addresses = [Address(id, "gm_usage", "today") for id in (PartitionId("tables", "qq:private:1"), BOT)]
    await store.transact(lambda view: [view.put(each, used) for each in addresses])
    await erase(store, "qq:1")
    assert await store.transact(lambda view: list(map(view.get, addresses))) == [used, used]


async def test_only_lines_that_may_be_about_them_are_parsed(terminal, monkeypatch):
    await play(terminal, EVENING + ":as Nobody\n:at elsewhere\n/pc new a")
    parsed = []
    monkeypatch.setattr(streams, "from_json", lambda line, **_: parsed.append(line) or json.loads(line))
    await erase(terminal.engine.store, "terminal:Stranger")
    assert parsed == []
    await erase(terminal.engine.store, "terminal:Nobody")
    assert parsed and not any(b"Bell Lane" in line or b"gold" in line for line in parsed)


async def test_a_damaged_table_is_reported_and_the_rest_are_done(tmp_path):
    terminal = new_terminal(FolderStore(tmp_path), TABARD_DATA=str(tmp_path))
    await play(terminal, EVENING)
    await terminal.engine.store.close()
    (tmp_path / "tables/terminal_elsewhere.json").write_text("{")
    terminal = new_terminal(FolderStore(tmp_path), TABARD_DATA=str(tmp_path))
    assert "opened: 1" in (await play(terminal, ":as Zelda\n/forget me\n/forget me confirm"))[1]
    await terminal.engine.store.close()
    assert not any("Zelda" in path.read_text("utf-8") for path in tmp_path.glob("tables/terminal_main*"))


async def test_a_story_is_logged_and_forgets_a_players_words(tmp_path, model):
    terminal = new_terminal(TABARD_DATA=str(tmp_path), **model.settings)
    model.script = [says("The door swings open.")] * 4
    await play(terminal, "/log new\n/story start lighthouse\n:as Zelda\n/gm I knock on Bell Lane")
    lines = (await terminal.send("/log read")).data["lines"]
    assert [(line["kind"], line["text"]) for line in lines if line["kind"] != "reply"][-2:] == [
        ("talk", "I knock on Bell Lane"),
        ("narration", "The door swings open."),
    ]
    model.script = [says("Gulls wheel overhead.")] * 4
    await play(terminal, "/forget me\n/forget me confirm\n:as A\n/gm I look up")
    stored = await everything(terminal.engine.store)
    assert "Gulls" in stored and "door swings" in stored
    assert re.findall(".{0,150}(?:Bell Lane|Zelda).{0,50}", stored) == []
