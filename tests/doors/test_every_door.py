"""What every chat door must do. One real process has them all, each with a stand-in for its service."""

from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio

from tests.doors.harness import ANN, BOB, HARNESSES, KIM
from tests.support.process import BotProcess

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        doors, settings = {name: harness() for name, harness in HARNESSES.items()}, {"TABARD_LANG": "en"}
        for door in doors.values():
            settings |= await door.start()
            stack.push_async_callback(door.close)
        bot = BotProcess(tmp_path_factory.mktemp("every_door"), **settings)
        stack.callback(bot.kill)
        await bot.start()
        for door in doors.values():
            await door.connect(bot)
        yield SimpleNamespace(doors=doors, bot=bot)


@pytest.fixture(params=HARNESSES)
def door(request, world):
    door, logged = world.doors[request.param], len(world.bot.log)
    yield door
    rejections, door.rejections[:] = door.rejections[:], []
    assert not rejections and "Traceback" not in world.bot.log[logged:]


@pytest.fixture
def group(door):
    return door.new_group()


async def test_a_roll_is_answered_where_it_was_made(door, group):
    for chat in (group, ANN):
        reply = await door.say(chat, ".r 1d1+4241")
        assert "Ann" in reply and "4242" in reply
    assert "4343" in await door.say(group, "。ｒ　4343")


async def test_a_sheet_belongs_to_one_player_at_one_table(door, group):
    await door.say(group, ".st luck 4242")
    assert "4242" in await door.say(group, ".st show")
    assert "4242" not in await door.say(group, ".st show", by=BOB)
    assert "4242" not in await door.say(door.new_group(), ".st show")


async def test_only_an_admin_changes_the_sheet_of_whoever_they_mention(door, group):
    await door.say(group, "/kv set gold 4000", by=BOB)
    assert "keeper" in await door.say(group, "/kv add gold 1 ", BOB)
    assert "Bob" in await door.say(group, "/kv add gold 242 ", BOB, by=KIM)
    assert "4242" in await door.say(group, "/kv get gold", by=BOB)


async def test_a_hidden_roll_reaches_only_its_reader(door, group):
    assert "Ann" in await door.say(group, ".rh 1d1+867530")
    assert "867531" in await door.hear_hidden(ANN)
    assert not any("86753" in door.shown_to(chat) for chat in (group, BOB, KIM))


async def test_a_roll_for_the_keeper_reaches_them_and_the_roller(door, group):
    await door.say(group, ".keeper claim", by=KIM)
    await door.say(group, "/gmroll 1d1+975310", by=BOB)
    for reader in (KIM, BOB):
        assert "975311" in await door.hear_hidden(reader)
    assert not any("97531" in door.shown_to(chat) for chat in (group, ANN))


async def test_commands_keep_their_order_and_a_repeated_event_runs_once(door, group):
    await door.post(group, "/kv set n 1")
    await door.resend(await door.post(group, "/kv add n 10"))
    await door.post(group, "/kv add n 100")
    for expected in ("n = 1", "1 → 11", "11 → 111"):
        assert expected in (await door.hear(group)).text


async def test_an_incomplete_event_is_read_as_far_as_it_goes(door, group):
    await door.post_sparse(group, ".r 4242")
    assert "4242" in (await door.hear(group)).text


async def test_unreadable_events_stop_nothing_and_their_words_stay_out_of_the_log(world, door, group):
    await door.post_garbage("my private words")
    assert "4242" in await door.say(group, ".r 4242")
    assert "private words" not in world.bot.log


async def test_echoed_text_stays_text_and_pings_nobody(door, group):
    await door.post(group, f"/kv set note a{door.ping_markup}z")
    reply = await door.hear(group)
    assert "note = a" in reply.text and reply.text.endswith("z") and not reply.pings


async def test_a_long_reply_arrives_whole_within_the_services_limits(door, group):
    await door.say(group, "/kv set tale " + "长" * 2_500)
    pieces = [await door.say(group, "/kv get tale")]
    while "".join(pieces).count("长") < 2_500:
        pieces.append((await door.hear(group)).text)
    assert "".join(pieces).count("长") == 2_500 and max(map(len, pieces)) <= door.max_chars


async def test_a_log_is_sent_as_a_file(door, group):
    await door.say(group, ".log new", by=KIM)
    await door.say(group, ".r 1d1+4241")
    await door.post(group, ".log end", by=KIM)
    assert b"4242" in await door.hear_file(group)


async def test_play_goes_on_after_a_dropped_connection_and_no_token_is_logged(world, door, group):
    await door.say(group, "/kv set gold 4000")
    await door.reconnect()
    assert "4242" in await door.say(group, "/kv add gold 242")
    assert not any(secret in world.bot.log for secret in door.secrets)
