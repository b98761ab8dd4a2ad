"""A plugin by which the tests set the bot's clock, wait until it is idle, and post as another chat would."""

import asyncio
import os

import nonebot

from tabard import background
from tabard.actions import Response, Result, responder
from tabard.app import runtime
from tabard.doors import Delivery
from tabard_qq.official import outgoing
from tabard_qq.official.setup import adapter, door

engine, app = runtime.engine(), nonebot.get_app()
outgoing.RETRY_SECONDS = 10**6  # Setting the clock retries.
engine.clock = lambda: float(os.environ["TEST_NOW"])
first_intents, pauses = adapter.intents, []
_next_pause = background.Backoff.next_pause


def note_pause(backoff):
    pauses.append(_next_pause(backoff))
    return 0.001


background.Backoff.next_pause = note_pause


@responder("talk")
async def count_aloud(engine, happening):
    """Answer `count 3` with three replies in a row, as a round of monsters would."""
    match happening.details["message"].text.split():
        case ["count", last]:
            return [Response(lambda ctx, n=n: Result(f"[{n + 1}]")) for n in range(int(last))]
    return []


@app.post("/test/clock")
async def set_clock(now: float):
    os.environ["TEST_NOW"] = str(now)
    await door.outbox.retry()


@app.post("/test/idle")
async def wait_until_idle(sequence: int):
    while (adapter.bot._sequence or 0) < sequence or adapter._event_queue.tasks or engine.background_tasks:
        await asyncio.sleep(0.002)


@app.post("/test/deliver")
async def deliver(chat: str, texts: list[str]):
    return [(await door.send_in_turn(Delivery(chat, [], "en").saying(text))).name for text in texts]


@app.post("/test/redial")
async def redial():
    """Do what a restart does for the connection, and give the pauses since the last time."""
    for task in asyncio.all_tasks():
        frame = task.get_coro().cr_frame
        if frame and frame.f_locals.get("name") == "qq-official":
            task.cancel()
    adapter.bot.reset()
    adapter.bot.forget_token()
    adapter.is_connected = False
    adapter.bot.bot_info.intent = first_intents
    door._members._may_look_up = True
    adapter.tasks.add(background.keep_running("qq-official", adapter.stay_connected))
    taken, pauses[:] = pauses[:], []
    return taken
