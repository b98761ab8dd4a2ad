"""The list of groups, broadcasts, leaving idle groups, bans for kicks, and notes to the operators."""

import asyncio
import logging

import pytest

from tabard.actions import Message
from tabard_admin import broadcast, idle
from tests.support.door import OPERATOR, NotingDoor, origin

DAY = 24 * 3600


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(broadcast, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(idle, "PAUSE_SECONDS", 0)


async def door_in(*groups, unused=(), **settings):
    door = NotingDoor(**settings)
    door.joined = {f"qq:{group}": f"Inn {group}" for group in (*groups, *unused)}
    for group in groups:
        await door.say("/r", 1, group)
    return door


def left(door):
    return [request.details["group"] for request in door.requests]


async def test_groups_are_listed_by_page_and_by_search():
    door = await door_in(30001, unused=range(40000, 40021))
    await door.say("/admin off 30001")
    first = (await door.say("/admin groups")).splitlines()
    assert first[:2] == ["Groups: 22 · page 1 of 2", "qq:30001 Inn 30001 · just now · off"]
    assert first[-1] == "More: /admin groups 2"
    assert (await door.say("/admin groups inn 2")).endswith("qq:40020 Inn 40020 · no use on record")
    assert "No group matches" in await door.say("/admin groups 55555")


async def test_a_broadcast_needs_confirming_and_skips_who_would_not_want_it():
    door = await door_in(*range(30001, 30006), unused=[30006])
    door.unreachable = {"qq:30005"}
    for line in ("/admin off 30002", "/ban add group 30003"):
        await door.say(line)
    preview = await door.say("/admin broadcast Back at\nten")
    assert "get this: 3" in preview and "never used: 3" in preview and len(door.sent) == 1
    await door.say("/bot off", 1, 30004)
    report = await door.say("/admin confirm")
    posted = [each for each in door.sent if "private" not in each[0]]
    assert posted == [("qq:30001", "From the bot's operator: Back at\nten")]
    assert "Done 1, failed 1, skipped 1, not tried 0\nFailed in: qq:30005" in report
    assert "Nothing waits" in await door.say("/admin confirm")


async def test_a_preview_lapses_and_can_be_called_off():
    door = await door_in(30001)
    await door.say("/admin broadcast hello")
    assert "Called off" in await door.say("/admin stop")
    assert "Nothing waits" in await door.say("/admin confirm")
    await door.say("/admin broadcast hello")
    door.engine.clock.now += 601
    assert "Nothing waits" in await door.say("/admin confirm")


@pytest.mark.parametrize("ending", ["stopped", "interrupted"])
async def test_a_broadcast_pauses_between_groups_and_reports_an_early_end(monkeypatch, ending):
    monkeypatch.setattr(broadcast, "PAUSE_SECONDS", 1000)
    door = await door_in(30001, 30002)
    await door.say("/admin broadcast hello")
    await door.engine.hear(Message(origin(OPERATOR), "/admin confirm"))
    while not door.sent_to("qq:30001"):
        await asyncio.sleep(0)
    await (door.say("/admin stop") if ending == "stopped" else door.engine.shut_down(5))
    assert f"Broadcast: {ending}.\nDone 1, failed 0, skipped 0, not tried 1" in door.told


async def test_a_restricted_account_ends_a_broadcast():
    door = await door_in(*range(30001, 30008))
    door.unreachable = set(door.joined)
    await door.say("/admin broadcast hello")
    assert "failed 5, skipped 0, not tried 2" in await door.say("/admin confirm")


async def test_only_groups_that_are_known_to_be_idle_are_left():
    door = await door_in(*range(30001, 30006), unused=[30006])
    for line in ("/ban trust group 30002", "/admin off 30003"):
        await door.say(line)
    door.engine.clock.now += 31 * DAY
    await door.report("joined", 1, 30004)
    assert "30 days: 3" in await door.say("/admin idle 30")
    await door.say("/r", 1, 30005)
    assert "Done 2, failed 0, skipped 1" in await door.say("/admin confirm")
    assert sorted(left(door)) == ["qq:30001", "qq:30003"]
    assert "leaving" in door.sent_to("qq:30001")[0] and not door.sent_to("qq:30003")
    door.engine.clock.now += 31 * DAY
    assert "qq:30006" in await door.say("/admin idle 30")


async def test_a_server_with_one_busy_channel_is_not_idle():
    door = await door_in(30001, 30002)

    async def groups(used):
        return dict.fromkeys({"qq:30001", "qq:30002"} & set(used) or ["qq:server"], "")

    door.groups = groups
    for _ in range(2):
        door.engine.clock.now += 31 * DAY
        await door.say("/r", 1, 30002)
        assert "No group" in await door.say("/admin idle 30")


@pytest.mark.parametrize(("days", "gone"), [("0", []), ("7", ["qq:30001"])])
async def test_the_bot_leaves_by_itself_only_if_set_and_not_for_its_own_outage(days, gone):
    door = await door_in(30001, TABARD_IDLE_DAYS=days)
    await door.report("groups_used", 1)
    door.engine.clock.now += 30 * DAY
    for _ in range(8):
        assert not left(door)
        await door.report("groups_used", 1)
        door.engine.clock.now += DAY
    assert left(door) == gone


@pytest.mark.parametrize(
    ("setting", "kicker", "banned"),
    [("", 2, []), ("user", 2, ["user qq:2"]), ("both", 2, ["group qq:30001", "user qq:2"]), ("both", 7, [])],
)
async def test_a_kick_bans_as_the_operator_has_set(setting, kicker, banned):
    door = NotingDoor(TABARD_KICK_BAN=setting)
    await door.report("kicked", kicker, 30001)
    assert door.told.count("lifts it") == len(banned)
    rows = (await door.say("/ban list")).splitlines()
    assert [row.split(" · ")[0].removeprefix("Banned: ") for row in rows if "kicked" in row] == banned


async def test_notes_are_limited_and_stay_out_of_the_log(caplog):
    caplog.set_level(logging.INFO)
    door = NotingDoor()
    for _ in range(3):
        assert "has gone" in await door.say("/send to be honest,\nit is slow", 1, 30001)
    assert "Note from user1 (qq:1) in qq:30001:\n“to be honest, it is slow”" in door.told
    assert "3 notes an hour" in await door.say("/send more", 1) and "honest" not in caplog.text
    door.engine.clock.now += 3601
    door.unreachable = {"qq:private:7"}
    assert "can't be reached" in await door.say("/send more", 1)
    assert "no operator" in await NotingDoor(SUPERUSERS="").say("/send hello", 1)


async def test_only_an_operator_answers():
    door = NotingDoor()
    for line, chat in (("qq:1", "qq:private:1"), ("group 30001", "qq:30001"), ("QQ-Group:30001", "qq:30001")):
        assert "Sent to" in await door.say(f"/send to {line} mended")
        assert door.sent_to(chat) == ["From the bot's operator: mended"]
    assert "operator" in await door.say("/send to 2 hello", 1) and not door.sent_to("qq:private:2")
    assert "/send TEXT" in await door.say(".master add me", 1)
    assert "/admin console" in await door.say(".master list")
