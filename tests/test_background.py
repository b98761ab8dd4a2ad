import asyncio
from types import SimpleNamespace

import pytest

from tabard import background


@pytest.fixture(autouse=True)
def no_earlier_failures(monkeypatch):
    monkeypatch.setattr(background, "_failures", {})


async def test_a_task_that_fails_is_logged_remembered_and_started_again(monkeypatch, caplog):
    pauses, runs = [], []

    async def wait(event, seconds):
        pauses.append(seconds)

    async def work():
        runs.append(None)
        if len(runs) <= 12:
            raise KeyError("the butler did it")

    monkeypatch.setattr(background, "wait", wait)
    await background.keep_running("sweeping", work)
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]
    assert "The background task sweeping failed." in caplog.text and "Traceback" in caplog.text
    failure = background.failures()["sweeping"]
    assert (failure.cause, failure.count) == ("KeyError", 12)


async def test_stopping_ends_the_pause_before_the_next_try(monkeypatch):
    monkeypatch.setattr(background, "FIRST_PAUSE_SECONDS", 3600)
    stopping, has_failed = asyncio.Event(), asyncio.Event()

    async def work():
        has_failed.set()
        raise ValueError

    task = background.keep_running("sweeping", work, stopping)
    await has_failed.wait()
    stopping.set()
    await task
    assert background.failures()["sweeping"].count == 1


async def test_work_done_once_is_reported_if_it_fails_but_not_if_it_is_cancelled():
    async def fail():
        raise ValueError

    waiting = background.start(asyncio.Event().wait())
    waiting.cancel()
    await asyncio.wait([waiting, background.start(fail())])
    assert {name: each.cause for name, each in background.failures().items()} == {__name__: "ValueError"}


def test_pauses_start_anew_after_an_attempt_that_lasted(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(background, "time", clock)
    now, pauses = 0, []
    backoff = background.Backoff(1, 8)
    for attempt_seconds in (0, 0, 0, 0, 7, 7, 9, 0):
        now += attempt_seconds
        pauses.append(backoff.next_pause())
        now += pauses[-1]
    assert pauses == [1, 2, 4, 8, 8, 8, 1, 2]


def test_a_failure_is_forgotten_after_a_success_or_an_hour():
    for name in ("mended", "old", "recent"):
        background.note_failure(name, "No space.")
    background.note_success("mended")
    background.failures()["old"].last_at -= 3601
    assert list(background.failures()) == ["recent"]
