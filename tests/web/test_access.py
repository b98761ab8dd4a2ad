"""A link or a token gives its user's rights at its table, and no more."""

import asyncio
import re

import aiohttp
import pytest

from tests.support.onebot import event
from tests.web.support import OPERATOR, Group, Program, close_code, heard_until, redeem

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_link_is_private_survives_a_preview_and_works_once(group):
    await group.say(group.admin, "/log new Night")
    watching, _ = await (earlier := await group.program(group.member)).follow()
    assert await group.say(group.member, "/web") == "Sent to Ann privately."
    link = re.search(r"http\S+", await group.qq.hear(user=group.member))[0]
    code = link.partition("#")[2]
    assert (await group.http.get(link)).status == 200
    assert (await earlier.request("POST", "link", json={"code": code}))["name"] == "Ann"
    assert (await Program(group.http, group.bot.port, code).query("kv list"))["status"] == 401

    tries = await asyncio.gather(*(redeem(group, link) for _ in range(4)))
    [ann] = [each for each in tries if each != "bad_link"]
    assert (await ann.request("GET", "session"))["user"] == f"qq:{group.member}"
    assert await redeem(group, f"#{ann.token}") == "bad_link"

    await ann.say("the end")
    stored = b"".join(file.read_bytes() for file in group.bot.folder.rglob("*") if file.is_file())
    assert code not in await heard_until(watching, "the end")
    assert code.encode() not in stored and ann.token.encode() not in stored


async def test_nothing_is_readable_without_a_token(group):
    good = (await group.program(group.member)).token
    for token in ("", "x", good[:-1], ("0" if good[0] != "0" else "1") + good[1:]):
        stranger = Program(group.http, group.bot.port, token)
        for path in ("session", "commands", "actions/history", "actions/nothing"):
            assert (await stranger.request("GET", path))["status"] == 401
        assert (await stranger.say("hello"))["status"] == (await stranger.run("roll"))["status"] == 401
        socket = await group.http.ws_connect(f"{stranger.address}/live")
        await socket.send_json({"token": token})
        assert (await socket.receive(30)).data == 4401


@pytest.mark.parametrize(
    "headers", [{"Host": "evil.example"}, {"Origin": "http://evil.example"}, {"Origin": "null"}]
)
async def test_another_site_is_refused_even_with_a_token(group, headers):
    ann = await group.program(group.member)
    assert (await ann.run("roll", headers))["error"] == "other_site"
    # The page's own files hold nothing, and must load behind a proxy so that they can say what is wrong.
    page = await group.http.get(f"http://127.0.0.1:{group.bot.port}/", headers=headers)
    assert page.status == (403 if "Host" in headers else 200)
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await ann.follow(headers=headers)


async def test_a_player_reaches_no_secret_and_no_other_table(group, served):
    ann, morgan, elsewhere = (
        await group.program(group.member),
        await group.program(group.admin),
        Group(*served),
    )
    players, keepers = (await ann.follow())[0], (await morgan.follow())[0]
    await (await elsewhere.program(group.member)).follow()
    await elsewhere.say(group.member, "/kv group set motto ELSEWHERE")
    await group.whispered(group.admin, "/secret set culprit BUTLER")
    await morgan.say("/secret sett culprit BUTLER")
    await morgan.say("/npc new Ghoul hp 98765")
    await morgan.say(".ri 12 Ghast hp98765")
    await morgan.say("/rh 1d1+55554")
    await morgan.say("the end")
    told = await heard_until(keepers, "the end")
    assert "98765" in told and "55555" in told

    seen = await heard_until(players, "the end") + str((await ann.follow())[1])
    for action in ("secret list", "npc list", "init list", "history"):
        seen += str([await ann.query(action), await ann.run(action)])
    for arguments in (
        {"user_id": "Ghoul"},
        {"scope": "group"},
        {"scope": "group", "table": f"qq:{elsewhere.id}"},
    ):
        seen += str(await ann.query("kv list", **arguments))
    seen += str(await ann.run("secret set", {"If-Match": "old"}, name="culprit", value="x"))
    assert not re.search("BUTLER|98765|55555|55554|ELSEWHERE", seen)


async def test_a_token_does_nothing_beyond_its_table(group):
    group.admins.add(OPERATOR)
    operator = await group.program(OPERATOR)
    for line in ("/table link", "/web", "/web token", "/persona check", "/forget me"):
        assert (await operator.say(line))["error"] == "beyond_the_table", line


async def test_a_token_does_not_follow_its_chat_to_another_table(group, served):
    morgan, other = await group.program(group.admin), Group(*served)
    other.admins.add(group.admin)
    code = re.search(r"/table link \w+", await other.whispered(group.admin, "/table link"))[0]
    assert "now plays at" in await group.say(group.admin, code)
    assert (await morgan.query("history"))["error"] == "moved"


async def test_an_admin_who_is_demoted_loses_the_secrets_at_once(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    socket, _ = await morgan.follow()
    assert (await morgan.query("secret list"))["ok"]
    group.admins = {group.member}
    for user in (group.admin, group.member):
        await group.qq.post(event(f"hello from {user}", **group.sender(user)))
    await heard_until(socket, f"hello from {group.member}")
    assert not (await morgan.query("secret list"))["ok"]
    await group.say(group.member, "/roll")
    assert (await ann.say(".ri 12 Ghast hp98765"))["ok"] and "98765" in (await ann.query("init list"))["text"]
    await ann.say("/init list")
    await ann.say("the end")
    assert "98765" not in await heard_until(socket, "the end")


async def test_a_friend_joins_as_a_plain_player_under_a_name_of_their_own(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    assert not (await ann.run("web invite"))["ok"]
    link = (await morgan.run("web invite"))["data"]["link"]
    assert (await redeem(group, link), await redeem(group, link, name="morgan")) == ("no_name", "name_taken")
    session = await (kit := await redeem(group, link, name="Kit")).request("GET", "session")
    assert (session["name"], session["table"], session["is_keeper"]) == ("Kit", f"qq:{group.id}", False)
    await kit.run("kv set", key="gold", value=4)

    again = await redeem(group, (await morgan.say("/web invite @Kit"))["data"]["link"], name="Kit")
    assert (await again.query("kv list"))["data"] == {"gold": 4}
    assert "can send /web" in (await morgan.say("/web invite @Ann"))["text"]
    await group.say(group.admin, "/web revoke @Kit")
    assert (await kit.run("roll"))["status"] == 401


async def test_revoking_ends_tokens_links_and_open_pages(group):
    morgan, ann, link = (
        await group.program(group.admin),
        await group.program(group.member),
        await group.link(group.member),
    )
    socket, _ = await ann.follow()
    assert not (await ann.say("/web revoke all"))["ok"] and not (await ann.say("/web revoke @Morgan"))["ok"]
    await group.say(group.member, "/web revoke")
    assert await close_code(socket) == 4401
    assert ((await ann.run("roll"))["status"], await redeem(group, link)) == (401, "bad_link")

    invitation = (await morgan.run("web invite"))["data"]["link"]
    await group.say(group.admin, "/web revoke all")
    assert ((await morgan.run("roll"))["status"], await redeem(group, invitation, name="Kit")) == (
        401,
        "bad_link",
    )


async def test_a_banned_user_can_neither_act_nor_watch(group):
    ann = await group.program(group.member)
    socket, _ = await ann.follow()
    await group.qq.say(f"/ban add {group.member}", user=OPERATOR)
    await group.say(group.admin, "/roll")
    assert await close_code(socket) == 4403
    assert (await ann.query("history"))["error"] == "barred" and not (await ann.run("roll"))["ok"]


async def test_being_forgotten_takes_access_and_talk(group):
    morgan, ann = await group.program(group.admin), await group.program(group.member)
    await morgan.follow()
    await ann.say("FAREWELL")
    await group.say(group.member, "/forget me")
    await group.say(group.member, "/forget me confirm")
    assert (await ann.run("roll"))["status"] == 401
    assert "FAREWELL" not in str((await morgan.follow())[1])
