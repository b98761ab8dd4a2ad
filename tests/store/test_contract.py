"""What every store promises."""

import asyncio
import threading

import pytest

from tabard.store import FolderStore, PartitionId, Store

HARBOUR = PartitionId("tables", "qq:2")


@pytest.fixture(params=["memory", "folder"])
async def store(request, tmp_path):
    yield (store := Store() if request.param == "memory" else FolderStore(tmp_path))
    await store.close()


async def settle(store):
    if isinstance(store, FolderStore):
        await store.checkpoint()


async def say(store, *numbers, stream="log:a/b"):
    await store.transact(lambda view: [view.append(HARBOUR, stream, {"n": n}) for n in numbers])


async def heard(store, stream="log:a/b"):
    forwards = await store.scan(HARBOUR, stream, lambda items: [item["n"] for item in items])
    backwards = await store.transact(lambda view: view.search(HARBOUR, stream, list))
    assert [item["n"] for item in backwards] == forwards[::-1]
    return forwards


async def test_a_cleared_stream_keeps_only_what_follows(store):
    await say(store, 1, 2)
    await say(store, 7, stream="other")
    await settle(store)
    await say(store, 3)

    def work(view):
        view.append(HARBOUR, "log:a/b", {"n": 4})
        view.clear(HARBOUR, "log:a/b")
        view.append(HARBOUR, "log:a/b", {"n": 5})
        rewind = view.savepoint()
        view.clear(HARBOUR, "other")
        rewind()

    await store.transact(work)
    assert await heard(store) == [5]
    await settle(store)
    assert (await heard(store), await heard(store, "other")) == ([5], [7])
    await store.transact(lambda view: view.clear(HARBOUR, "log:a/b"))
    await settle(store)
    assert await store.transact(lambda view: view.streams(HARBOUR)) == ["other"]


async def test_a_rewrite_keeps_changes_and_removes_items(store):
    await say(store, 1, 2)
    await settle(store)
    await say(store, 3, 4)
    fates = {1: {"n": 1}, 2: None, 3: {"n": 30}, 4: {"n": 4}}
    assert await store.rewrite(HARBOUR, "log:a/b", lambda item: fates[item["n"]]) == 2
    assert await store.rewrite(HARBOUR, "absent", lambda item: None) == 0
    await say(store, 5)
    with pytest.raises(KeyError):
        await store.rewrite(HARBOUR, "log:a/b", lambda item: {1: None}[item["n"]])
    assert await heard(store) == [1, 30, 4, 5]
    await store.check()


async def test_a_scan_reads_the_stream_as_it_was_and_holds_nobody_up(store):
    await say(store, *range(3000))
    await settle(store)
    started, go_on = threading.Event(), threading.Event()

    def consume(items):
        first = next(items)
        started.set()
        go_on.wait(10)
        return [item["n"] for item in (first, *items)]

    scanning = asyncio.create_task(store.scan(HARBOUR, "log:a/b", consume))
    await asyncio.to_thread(started.wait, 10)
    await store.transact(lambda view: view.clear(HARBOUR, "log:a/b"))
    await say(store, -1)
    await settle(store)
    go_on.set()
    assert await scanning == list(range(3000))
