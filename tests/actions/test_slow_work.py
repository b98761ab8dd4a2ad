"""When doors are told that a job is slow."""

import asyncio
from dataclasses import replace

import pytest

from tabard.actions import Message, Refusal, Result
from tabard.engine import slow_work


@pytest.fixture
def signs(monkeypatch):
    """The event of each sign that was started. Its `put` is the sign."""
    monkeypatch.setattr(slow_work, "SLOW_SECONDS", 0.05)
    return asyncio.Queue()


async def start(engine, origin, signs, fails=False):
    """Start a job as a reply's sequel, and give the function that ends it."""
    released = asyncio.Event()

    async def job(draft):
        await released.wait()
        if fails:
            raise Refusal("failure.stopping")
        return Result("Done.")

    async def finish():
        released.set()
        return await reply.sequel

    reply = await engine.run(origin, lambda ctx: Result("Soon.", job=job), sign=signs.put)
    return finish


async def test_a_roll_and_a_quick_job_show_nothing(terminal, signs):
    engine, changes = terminal.engine, []
    engine.slow_work.watch(changes.append)
    assert (await engine.hear(Message(terminal.origin, "/r 1d6"), sign=signs.put)).ok
    finish = await start(engine, terminal.origin, signs)
    assert (await finish()).ok
    await asyncio.sleep(0.1)
    assert signs.empty() and not changes


async def test_a_table_is_busy_until_its_last_slow_job_ends_however_that_ends(terminal, signs):
    engine, table = terminal.engine, terminal.origin.chat.table
    finishes = [await start(engine, terminal.origin, signs, fails) for fails in (False, True)]
    first, second = await signs.get(), await signs.get()
    assert engine.slow_work.is_at(table) and not engine.slow_work.is_at("terminal:other")
    assert (await finishes[0]()).ok
    assert first.is_set() and not second.is_set() and engine.slow_work.is_at(table)
    assert not (await finishes[1]()).ok
    assert second.is_set() and not engine.slow_work.is_at(table)


async def test_work_for_a_linked_private_chat_shows_only_there(terminal, signs):
    chat = replace(terminal.origin.chat, is_private=True, linked_from="terminal:own")
    with terminal.engine.slow_work.timing(chat, signs.put):
        await signs.get()
        assert not terminal.engine.slow_work.is_at(chat.table)
