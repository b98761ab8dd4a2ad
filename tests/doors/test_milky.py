"""The Milky door beyond every door's suite, and the traps of its clients and of the stock adapter."""

from contextlib import AsyncExitStack
from itertools import count, pairwise
from types import SimpleNamespace

import aiohttp
import pytest
import pytest_asyncio
from aiohttp import web

from tabard.settings import SettingError, Settings
from tabard.shell import Report
from tabard_qq.milky.doctor import check_milky
from tests.support import onebot
from tests.support.discord import until
from tests.support.files import FileHost
from tests.support.milky import SELF_ID, TOKEN, MilkyClient, mention, quote, segment
from tests.support.model import ScriptedModel, says
from tests.support.process import BotProcess, free_port

pytestmark = pytest.mark.asyncio(loop_scope="module")

OPERATOR = 7
PICTURE = b"GIF89a" + bytes(20)
DECK = '{"maps": ["[图:map.gif]"]}'.encode()
fresh = count(50_000).__next__


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        host, model = await FileHost().start(), await ScriptedModel().start()
        milky = await MilkyClient(prefix="/qq", file_host=host).start()
        for each in (host, model, milky):
            stack.push_async_callback(each.close)
        settings = {
            "TABARD_LANG": "en",
            "SUPERUSERS": str(OPERATOR),
            "TABARD_PLUGINS": "tests.doors.weighing,tests.doors.milky_plugin",
            "TABARD_QQ_FILE_HOSTS": host.address,
            "MILKY_WEBHOOK": '{"host": "127.0.0.1"}',
        }
        bot = BotProcess(tmp_path_factory.mktemp("milky"), **settings, **milky.settings, **model.settings)
        for name, content in (("images/map.gif", PICTURE), ("decks/maps.json", DECK)):
            (path := bot.folder / "data" / name).parent.mkdir(parents=True)
            path.write_bytes(content)
        stack.callback(bot.kill)
        await bot.start()
        await milky.ready()
        yield SimpleNamespace(milky=milky, bot=bot, host=host, model=model)


@pytest.fixture
def qq(world):
    yield world.milky
    for leftovers in (world.milky.answers, world.milky.calls, world.milky.lacks):
        leftovers.clear()
    assert "Traceback" not in world.bot.log and TOKEN not in world.bot.log


@pytest.fixture
def group():
    return fresh()


@pytest_asyncio.fixture(loop_scope="module")
async def connect_onebot(world):
    """Connects a OneBot client as an account, until the test ends."""
    clients = []

    async def connect(account):
        clients.append(client := onebot.OneBotClient(file_host=world.host))
        await client.reconnect(world.bot.port, **{"X-Self-ID": str(account)})
        await client.say(".r", user=fresh(), self_id=account)
        return client

    yield connect
    for client in clients:
        await client.close()


async def health(world):
    async with aiohttp.request("GET", f"http://127.0.0.1:{world.bot.port}/healthz") as answer:
        return await answer.json()


def as_onebot(heard, account):
    """The same group message, as a OneBot client reports it."""
    data = heard["data"]
    parts = [each["data"].get("text") or onebot.at(each["data"]["user_id"]) for each in data["segments"]]
    who = {"user": data["sender_id"], "role": data["group_member"]["role"]}
    return onebot.event(*parts, **who, group=data["peer_id"], time=data["time"], self_id=account)


# Messages


async def test_a_temporary_session_is_answered_in_private_under_its_senders_name(qq, group):
    temporary = qq.message(".r 47", user=(user := fresh()), name="Tess", message_scene="temp", friend=None)
    temporary["data"]["group"] = {"group_id": group}
    await qq.post(temporary)
    assert (await qq.hear(user=user)).startswith("Tess rolled 47")
    assert not any(action == "send_group_message" for action, _ in qq.calls)


async def test_the_bots_own_messages_and_official_bots_are_ignored(qq, group):
    for user in (SELF_ID, 2_854_196_310):
        await qq.post(qq.message(".r 7", user=user, group=group))
    assert await qq.is_silent(group)


async def test_two_chats_may_give_their_messages_the_same_number(qq):
    same = {"message_seq": 9, "time": 1_800_000_000, "user": (number := fresh())}
    for group in (number, None, fresh()):
        assert "rolled 7" in await qq.say(".r 7", group=group, **same)


async def test_a_card_is_the_name_and_an_admin_stays_one_without_a_role(qq, group):
    await qq.say(".r", group=group, role="admin")
    assert "Sleuth" in await qq.say(".r", group=group, group_member={"card": "Sleuth"})
    assert "is off" in await qq.say(".bot off", group=group, group_member=None)


async def test_whom_a_reply_is_for_and_that_fetching_its_quote_loses_no_order(qq, group):
    theirs = await qq.post(qq.message("hello", user=2, group=group))
    await qq.post(qq.message(quote(theirs), mention(3), " .r 1", group=group))
    await qq.post(qq.message(quote(theirs), mention(2), " /kv set n 1", group=group))
    await qq.post(qq.message("/kv add n 10", group=group))
    assert "n = 1" in await qq.hear(group) and "1 → 11" in await qq.hear(group)

    qq.calls.clear()
    whole = segment("reply", **theirs["data"])
    assert "rolled 7" in await qq.say(whole, mention(2), " .r 7", group=group)
    assert [action for action, _ in qq.calls] == ["send_group_message"]


async def test_mentions_both_ways(qq, group):
    for user in (2, 3):
        await qq.say(".st hp10", user=user, group=group)
        await qq.say(".ri 10", user=user, group=group)
    assert "<mention " in await qq.say(".init next", group=group, role="admin")
    said = await qq.say(".ti ", segment("mention_all"), group=group, role="admin")
    assert "user2" in said and "user3" in said


async def test_a_recalled_message_and_a_recalled_reply_leave_the_log(qq, group):
    await qq.say(".log new", group=group)
    talk = await qq.post(qq.message("the butler did it", group=group))
    await qq.say(".r 4241+1", group=group)
    recalled = [talk["data"], qq.sent[group]["data"]]
    assert "butler" in (log := await qq.say(".log read", group=group)) and "4242" in log
    for each in recalled:
        which = {"message_seq": each["message_seq"], "sender_id": each["sender_id"]}
        await qq.tell("message_recall", message_scene="group", peer_id=group, operator_id=1, **which)
    log = await qq.say(".log read", group=group)
    assert "butler" not in log and "4242" not in log


async def test_slow_work_puts_a_face_on_its_message(world, qq, group):
    async def once_shown():
        await qq.called("send_group_message_reaction", group_id=group, message_seq=1, is_add=True)
        return says("Hello.")

    world.model.script = [once_shown]
    assert await qq.say(".gm hello", group=group) == "Hello."
    await qq.called("send_group_message_reaction", group_id=group, message_seq=1, is_add=False)


# Sending


async def test_a_hidden_roll_names_its_group_and_a_failure_leaks_nothing(qq, group):
    async def bad_gateway(params):
        return web.Response(status=502)

    qq.group_names[group], user = "Friday", fresh()
    await qq.say(".rh 1d1+776", user=user, group=group)
    assert (await qq.hear(user=user)).endswith(f"From Friday ({group})")
    qq.strangers.add(user)
    await qq.say(".rh 1d1+776", user=user, group=group)
    assert "couldn't be delivered" in await qq.hear(group)
    qq.answers["send_private_message"] = bad_gateway
    await qq.say(".rh 1d1+776", user=user, group=group)
    assert "slow to confirm" in await qq.hear(group)
    assert sum(action == "send_private_message" for action, _ in qq.calls) == 3
    assert not any("77" in str(params) for _, params in qq.calls if "group_id" in params)


async def test_a_picture_goes_by_its_content(qq, group):
    assert f"<image of {len(PICTURE)} bytes>" in await qq.say(".draw maps", group=group)


async def test_a_long_reply_is_a_file_or_else_is_forwarded(qq, group):
    for number in range(3):
        await qq.say(f"/kv set tale{number} " + "长" * 4000, group=group)
    assert "whole reply follows" in await qq.say(".pc export", group=group)
    assert (await qq.called("uploaded", file_name="reply.txt"))["content"].decode().count("长") == 12_000
    qq.closed_to_uploads.add(group)
    await qq.say(".pc export", group=group)
    assert (await qq.hear(group)).count("长") == 12_000


async def test_a_file_is_offered_by_its_path_first_and_may_go_in_private(qq):
    await qq.say(".log new", user=(user := fresh()))
    await qq.say(".log end", user=user)
    await qq.called("uploaded", user_id=user)
    sources = [params["file_uri"][:8] for action, params in qq.calls if action == "upload_private_file"]
    assert sources == ["file:///", "base64:/"]


# Files that players send


@pytest.mark.parametrize("in_message", [True, False])
@pytest.mark.parametrize("is_private", [True, False])
async def test_a_command_gets_its_senders_last_file(qq, in_message, is_private):
    ann = {"user": fresh(), "group": None if is_private else fresh()}
    await qq.send_file("角色.json", b"{}", in_message=in_message, **ann)
    assert await qq.say(".weigh", **ann) == "角色.json 2 {}"


async def test_a_reply_gets_anyones_file_and_a_recall_takes_it_away(qq, group):
    theirs = await qq.send_file("a.json", b"{}", user=5, group=group)
    assert await qq.say(".weigh", group=group) == "no file"
    assert await qq.say(quote(theirs), ".weigh", group=group) == "a.json 2 {}"
    await qq.tell(
        "message_recall", message_scene="group", peer_id=group, message_seq=1, sender_id=5, operator_id=9
    )
    assert await qq.say(".weigh", user=5, group=group) == "no file"


async def test_a_file_is_fetched_from_no_other_host(qq, group):
    other = await FileHost().start()

    async def elsewhere(params):
        return {"download_url": other.offer(b"{}")}

    qq.answers["get_group_file_download_url"] = elsewhere
    await qq.send_file("a.json", b"{}", group=group)
    assert "couldn't be downloaded" in await qq.say(".weigh", group=group) and not other.connections
    await other.close()


# Requests and notices


async def test_a_card_follows_the_sheet(qq, group):
    await qq.say(".st hp10 san60", user=2, group=group)
    await qq.say(".sn coc", user=2, group=group)
    assert "SAN60" in (await qq.called("set_group_member_card", group_id=group, user_id=2))["card"]


async def test_invitations_are_answered_and_a_group_is_left(qq, group):
    await qq.tell("friend_request", initiator_id=fresh(), initiator_uid="u_1", comment="", via="")
    await qq.called("accept_friend_request", initiator_uid="u_1")
    for id, word, action in ((group, "accept", "accept"), (fresh(), "decline", "reject")):
        await qq.tell("group_invitation", group_id=id, invitation_seq=2**60, initiator_id=2)
        assert str(id) in await qq.hear(user=OPERATOR)
        await qq.say(f".admin {word} {id}", user=OPERATOR)
        await qq.called(f"{action}_group_invitation", group_id=id, invitation_seq=2**60)
    await qq.say(".dismiss", group=group, role="owner")
    await qq.called("quit_group", group_id=group)


async def test_operators_hear_of_a_join_a_mute_and_a_kick_but_not_of_leaving(qq, group):
    ours = {"group_id": group, "user_id": SELF_ID}
    await qq.tell("group_member_increase", invitor_id=8, **ours)
    assert "qq:8" in await qq.hear(user=OPERATOR)
    await qq.tell("group_member_decrease", **ours)
    await qq.tell("group_mute", operator_id=9, duration=0, **ours)
    await qq.post(await qq.tell("group_mute", operator_id=9, duration=60, **ours))
    assert "muted" in await qq.hear(user=OPERATOR)
    await qq.tell("group_member_decrease", operator_id=9, **ours)
    assert "removed" in await qq.hear(user=OPERATOR)


@pytest.mark.parametrize(
    "notice", [{"kind": "group_member_decrease"}, {"kind": "group_admin_change", "is_set": False}]
)
async def test_a_keeper_who_has_left_or_lost_their_rank_gets_no_more_secrets(qq, group, notice):
    keeper, player = fresh(), fresh()
    await qq.say(".keeper claim", user=keeper, group=group, role="admin")
    await qq.say("/gmroll 4141", user=player, group=group)
    assert "4141" in await qq.hear(user=keeper)
    await qq.tell(group_id=group, user_id=keeper, **notice)
    await qq.say("/gmroll 4242", user=player, group=group)
    await qq.say(".r", user=player, group=group)
    assert "4242" not in await qq.say(".r 1", user=keeper)


async def test_the_client_is_asked_for_ranks_and_for_the_groups_names(qq, group):
    qq.group_names[group], qq.members[group] = "Friday", {2: "owner", 3: "member"}
    assert await qq.say(".roster", group=group) == "Friday: admin member none"


async def test_a_poke_at_the_bot_is_answered_and_a_newcomer_greeted(qq, group):
    await qq.tell("group_nudge", group_id=group, sender_id=2, receiver_id=3)
    await qq.tell("friend_nudge", user_id=(friend := fresh()), is_self_send=True, is_self_receive=True)
    assert await qq.is_silent(group) and "rolled 7" in await qq.say(".r 7", user=friend)
    await qq.tell("group_nudge", group_id=group, sender_id=2, receiver_id=SELF_ID)
    await qq.tell("friend_nudge", user_id=friend, is_self_send=False, is_self_receive=True)
    assert await qq.hear(group) and await qq.hear(user=friend)

    await qq.say(".welcome set Come in!", group=group, role="admin")
    await qq.post(await qq.tell("group_member_increase", group_id=group, user_id=fresh()))
    assert "Come in!" in await qq.hear(group) and await qq.is_silent(group)


async def test_a_logout_is_noticed_from_its_event_or_from_a_call_and_so_is_the_return(world, qq, group):
    await qq.tell("bot_offline", reason="signed in elsewhere")
    await until(lambda: f"{SELF_ID} is logged out (signed in elsewhere)" in world.bot.log)
    assert (await health(world))["accounts"]["qq"] == 0
    await qq.say(".r", group=group)
    assert "is back" in await qq.hear(user=OPERATOR)

    qq.is_online = False
    await qq.post(qq.message(".r", group=group))
    await until(lambda: f"{SELF_ID} is logged out (its client says so)" in world.bot.log)
    qq.is_online = True
    await qq.say(".r", group=group)
    assert "is back" in await qq.hear(user=OPERATOR) and (await health(world))["accounts"]["qq"] == 1


# Beside OneBot and other plugins


async def test_two_accounts_by_two_protocols_share_a_table_and_apply_a_command_once(
    qq, group, connect_onebot
):
    other = await connect_onebot(account := fresh())

    async def both(*parts, **fields):
        await other.post(as_onebot(await qq.post(qq.message(*parts, group=group, **fields)), account))

    heard = await qq.post(qq.message("/kv add n 1", group=group))
    assert "0 → 1" in await qq.hear(group)
    await other.post(as_onebot(heard, account))
    assert "n = 1" in await other.say("/kv get n", group=group, self_id=account)
    await both(mention(SELF_ID), " .bot off", role="admin")
    await qq.hear(group)
    await both("/kv add n 1")
    assert "1 → 2" in await other.hear(group)


async def test_one_account_by_both_protocols_answers_once_and_outlasts_either(
    world, qq, group, connect_onebot
):
    twin = await connect_onebot(SELF_ID)
    assert (await health(world))["accounts"]["qq"] == 1
    first = await qq.post(qq.message("/kv add n 1", group=group))
    assert "0 → 1" in await qq.hear(group)
    await twin.post(as_onebot(first, SELF_ID))
    await twin.post(as_onebot(second := qq.message("/kv add n 10", group=group), SELF_ID))
    assert "1 → 11" in await twin.hear(group)
    await qq.post(second)
    await qq.send_file("a.json", b"{}", group=group)
    assert "n = 11" in await qq.say("/kv get n", group=group)
    assert await twin.say(".weigh", group=group, self_id=SELF_ID) == "a.json 2 {}"

    muted = {"group_id": group, "user_id": SELF_ID, "operator_id": 9, "duration": 60}
    await qq.tell("group_mute", **muted)
    assert "muted" in await qq.hear(user=OPERATOR)
    await twin.post(onebot.notice("group_ban", sub_type="ban", self_id=SELF_ID, **muted))
    await twin.set_online(False)
    await twin.close()
    assert "rolled 7" in await qq.say(".r 7", user=OPERATOR)


async def test_another_plugin_hears_a_message_with_an_unknown_part_and_answers_by_its_scene(qq, group):
    await qq.say(".weather", group=group)
    assert "rolled 7" in await qq.say(".r 7", group=group, group_member={})
    temporary = qq.message("forecast", segment("hologram"), user=(user := fresh()), message_scene="temp")
    await qq.post(temporary)
    assert await qq.hear(user=user) == "Sunny"


# The connection


async def test_a_client_may_log_another_account_in_and_keep_its_socket(qq, group):
    for qq.id in (fresh(), SELF_ID):
        await qq.post(qq.message(".r 1", user=qq.id, group=group))
        assert "rolled 7" in await qq.say(mention(qq.id), " .r 7", group=group)


async def test_no_webhook_is_served(world, qq, group):
    url = f"http://127.0.0.1:{world.bot.port}/milky/"
    async with aiohttp.request("POST", url, json=qq.message(".r 7", group=group)) as answer:
        assert answer.status in (404, 405)
    assert await qq.is_silent(group)


async def test_reconnecting_backs_off_and_even_a_token_in_the_address_is_not_logged(world, qq, group):
    assert [address for _, address in qq.dials] == ["/qq/event"]
    qq.socket_proof = "nowhere"
    await qq.drop()
    await until(lambda: "refuses a WebSocket" in world.bot.log)
    assert (await health(world))["failing"] == ["milky"]
    qq.socket_proof, qq.hangs_up = "query", True
    await until(lambda: world.bot.log.count("Milky client has closed") > 1)
    qq.hangs_up = False
    await qq.ready()
    assert "rolled 7" in await qq.say(".r 7", group=group) and not (await health(world))["failing"]
    times = [at for at, address in qq.dials if TOKEN in address]
    assert len(times) > 2 and all(b - a > 0.4 * 2**n for n, (a, b) in enumerate(pairwise(times)))


async def test_the_doctor_names_what_is_wrong(qq, monkeypatch):
    async def examine(**changes):
        await check_milky(report := Report(is_printed=False), Settings.read(client.settings | changes))
        return " ".join(f"{each.level} {each.setting} {each.text}" for each in report.findings)

    client = await MilkyClient().start()
    monkeypatch.setattr("os.environ", {"HTTP_PROXY": f"http://127.0.0.1:{free_port()}"})
    assert await examine() == f"ok  The Milky client answers, and has QQ account {SELF_ID} logged in."
    assert "FIX TABARD_MILKY_TOKEN" in await examine(TABARD_MILKY_TOKEN="wrong")
    assert "can't be reached" in await examine(TABARD_MILKY_URL=f"127.0.0.1:{free_port()}")
    assert "doesn't answer as a Milky" in await examine(TABARD_MILKY_URL=f"127.0.0.1:{client.port}/webui")
    client.token = ""
    assert "note  It asks for no token" in await examine(TABARD_MILKY_TOKEN="")
    client.is_online = False
    assert "no account logged in" in await examine()
    await client.close()


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        ("ws://127.0.0.1:3000/event", "http://127.0.0.1:3000"),
        ("WSS://qq.invalid/bots/1/event/", "https://qq.invalid/bots/1"),
        ("http://[::1]:3010/api/", "http://[::1]:3010"),
        ("http://api/api/event", "http://api/api"),
        ("http://0.0.0.0:3010/", "http://127.0.0.1:3010"),
        ("１２７。0.0.1：3000", "http://127.0.0.1:3000"),
    ],
)
async def test_the_address_is_read_as_it_is_pasted(pasted, url):
    assert Settings.read({"TABARD_MILKY_URL": pasted}).milky_url == url


async def test_a_token_in_the_address_is_taken_out_of_it():
    settings = Settings.read({"TABARD_MILKY_URL": "ws://qq.invalid/event?access_token=a%2Bb"})
    assert (settings.milky_url, settings.milky_token) == ("http://qq.invalid", "a+b")
    for wrong in ("ftp://qq.invalid", "http://me:secret@qq.invalid", "qq.invalid:port", "3000"):
        with pytest.raises(SettingError, match="TABARD_MILKY_URL must be"):
            Settings.read({"TABARD_MILKY_URL": wrong})
