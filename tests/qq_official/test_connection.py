"""Tokens, the gateway, and the webhook that is not served."""

import pytest
from aiohttp import web

from tests.support.discord import until
from tests.support.qq_official.api import APP_ID, SECRET, TOKEN_SECONDS
from tests.support.qq_official.gateway import CHATS, MEMBERS, PRESSES

pytestmark = pytest.mark.asyncio(loop_scope="session")

TOKEN_PATH = "/app/getAppAccessToken"


async def accounts(qq):
    async with qq.http.get(f"http://127.0.0.1:{qq.bot.port}/healthz") as answer:
        return (await answer.json())["accounts"]["qqbot"]


@pytest.mark.parametrize("path", ["/qq/", "/qq/webhook", "/qq/webhook/"])
async def test_no_webhook_is_served(qq, path):
    handshake = {"op": 13, "d": {"plain_token": "a", "event_ts": "1"}}
    address = f"http://127.0.0.1:{qq.bot.port}{path}"
    async with qq.http.post(address, json=handshake, headers={"X-Bot-Appid": APP_ID}) as answer:
        assert answer.status == 404


async def test_a_token_is_renewed_once_in_time_or_when_qq_has_withdrawn_it(qq):
    await qq.later(TOKEN_SECONDS)
    asked, groups = len(qq.api.requests), [qq.group() for _ in range(5)]
    for group in groups:
        await qq.post(group, ".r")
    await qq.idle()
    assert qq.api.requests[asked:].count(TOKEN_PATH) == 1 and all(map(qq.unread, groups))
    qq.api.tokens.clear()
    assert "4242" in await qq.say(groups[0], ".r 4242")
    assert SECRET not in qq.bot.log and "stand-in-token" not in qq.bot.log


async def test_a_session_is_resumed_and_misses_nothing(qq, group):
    logins = len(qq.gateway.identifies)
    for leave in (lambda: qq.gateway.drop(4009), lambda: qq.gateway.ask_to_leave(7)):
        await leave()
        assert "4242" in await qq.say(group, ".r 4242")
        await qq.ready()
    assert len(qq.gateway.identifies) == logins and await accounts(qq) == 1


async def test_a_lost_session_is_replaced(qq, group):
    for leave in (lambda: qq.gateway.drop(4006), lambda: qq.gateway.ask_to_leave(9)):
        logins = len(qq.gateway.identifies)
        await leave()
        await qq.ready()
        assert "4242" in await qq.say(group, ".r 4242") and len(qq.gateway.identifies) == logins + 1


async def test_a_link_that_has_gone_silent_is_dialled_again(qq):
    gateway, resumes = qq.gateway, len(qq.gateway.resumes)
    gateway.acknowledges, gateway.heartbeat_interval, usual = False, 20, gateway.heartbeat_interval
    await qq.redial()
    await until(lambda: len(gateway.resumes) > resumes)
    gateway.acknowledges, gateway.heartbeat_interval = True, usual
    await qq.redial()


async def test_an_outage_at_the_start_is_outlasted_with_growing_pauses_and_one_warning_a_cause(qq):
    logged = len(qq.bot.log)
    unlisted = ({"code": 11298}, 401)
    answers = [({}, 502)] * 3 + [unlisted] * 2
    qq.api.faults += [("/gateway/bot", web.json_response(body, status=status)) for body, status in answers]
    qq.api.logins_left = 0
    await qq.redial()
    await qq.ready()
    assert await qq.redial() == [0.25, 0.5, 1, 2]
    log = qq.bot.log[logged:]
    assert log.count("can't be reached") == log.count("IP allow list") == 1 and "no more logins" in log


async def test_intents_that_the_bot_may_not_have_are_done_without(qq, group):
    qq.gateway.allowed_intents = CHATS
    await qq.redial()
    await qq.ready()
    [roll] = await qq.replies(group, ".r 4242")
    assert "4242" in roll.text and not roll.buttons and "without buttons" in qq.bot.log
    qq.gateway.allowed_intents = CHATS | MEMBERS | PRESSES
    await qq.redial()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (4013, "hear no group"),
        (4014, "hear no group"),
        (4914, "delisted"),
        (4915, "banned"),
        (None, "TABARD_QQ_SECRET"),
    ],
)
async def test_a_final_refusal_is_reported_once_and_not_tried_again(qq, code, words):
    logged, qq.gateway.refuses_with = len(qq.bot.log), code
    if code is None:
        qq.api.faults.append(
            (TOKEN_PATH, web.json_response({"code": 100016, "message": "invalid appid or secret"}))
        )
    await qq.redial()
    await until(lambda: "Then restart" in qq.bot.log[logged:])
    assert qq.bot.log[logged:].count(words) == 1 and await accounts(qq) == 0
    qq.gateway.refuses_with = None
    assert len(await qq.redial()) == (3 if code in (4013, 4014) else 0)
