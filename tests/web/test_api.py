"""Actions over HTTP: what they answer, their limits, and the preconditions that a request can set."""

import asyncio
import json
from contextlib import closing

import pytest

from tests.support.model import call, calls, says
from tests.web.support import Program, heard_until

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_an_action_changes_what_the_group_sees(group):
    ann = await group.program(group.member)
    answer = await ann.run("kv set", key="gold", value=5)
    assert (answer["status"], answer["text"]) == (200, "Ann: gold = 5")
    assert answer["data"] == {"key": "gold", "value": 5}
    assert "gold 5 → 7" in await group.say(group.member, "/kv add gold 2")
    [roll] = (await ann.say("/roll 3d6+gold"))["rolls"]
    assert roll["total"] == sum(roll["faces"]) + 7
    [roll] = (await ann.say("/roll 3d1>=4"))["rolls"]
    assert [roll[name] for name in ("tested", "success", "critical", "fumble")] == [3, False, False, False]
    for talk in ("hello", "...well", ".maybe not", "/usr/bin is a path", "。好吧", "/ 2"):
        assert (await ann.say(talk))["ok"] is None, talk


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("actions/kv/get", b'{"key": "nothing"}', 422, "nothing"),
        ("actions/kv/add", b'{"key": "hp"}', 422, "Missing delta"),
        ("actions/roll", b'{"dice": "d6"}', 422, "no argument “dice”"),
        ("actions/rol", b"{}", 404, "nearest is roll"),
        ("actions/roll", b"[1]", 400, "one JSON object"),
        ("actions/roll", b'{"expression": NaN}', 400, "one JSON object"),
        ("actions/roll", b'{"expression": "\\ud800"}', 400, "one JSON object"),
        ("actions/roll", b'{"expression":' + b"[" * 9000, 400, "one JSON object"),
        ("actions/roll", b'{"expression": "%s"}' % (b"1" * 60_000), 413, "50000 characters"),
        ("actions/roll", b" " * 400_000, 413, "320000 bytes"),
        ("say", b'{"text": ""}', 400, "Wrong text"),
        ("say", b'{"text": "/kv sett a 1"}', 422, "/kv set"),
        ("say", b'{"text": "/secrt set culprit butler"}', 404, "Did you mean /secret?"),
        ("say", '{"text": "。secrt set culprit butler"}'.encode(), 404, "secret?"),
        ("say", b'{"text": "/zzz"}', 404, "/help lists"),
    ],
    ids=lambda value: value[:24].decode() if isinstance(value, bytes) else None,
)
async def test_a_bad_request_is_told_why(group, path, body, status, words):
    answer = await (await group.program(group.member)).request("POST", path, data=body)
    assert (answer["status"], answer["ok"]) == (status, False)
    assert words in answer["text"]


async def test_an_idle_connection_is_not_closed_under_its_client(group):
    reader, writer = await asyncio.open_connection("127.0.0.1", group.bot.port)
    with closing(writer):
        for pause in (0, 5.5):  # The web server's own default is to close after five seconds.
            await asyncio.sleep(pause)
            writer.write(b"HEAD /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")


async def test_a_retried_change_applies_once(group):
    ann, once = await group.program(group.member), {"Idempotency-Key": "first"}
    answers = await asyncio.gather(*(ann.run("kv add", once, key="gold", delta="1d1000") for _ in range(8)))
    assert sum("repeated" in answer for answer in answers) == 7
    assert all(answer | {"repeated": 0} == answers[0] | {"repeated": 0} for answer in answers)
    assert (await ann.query("kv get", key="gold"))["data"] == answers[0]["data"]
    assert (await ann.run("kv add", once, key="gold", delta="1"))["error"] == "key_reused"
    # Keys are each user's own.
    assert "repeated" not in await (await group.program(group.admin)).run("roll", once)


async def test_a_retried_question_reaches_the_model_once(group, narrator):
    ann, once = await group.program(group.member), {"Idempotency-Key": "ask"}
    narrator.script = [calls(call("kv_update", key="gold", delta="3")), says("You find coins.")]
    socket, _ = await ann.follow()
    assert "You find coins." in (await ann.say("/gm I search", once))["text"]
    assert (await ann.say("/gm I search", once))["repeated"]
    await ann.say("the end")
    assert (await heard_until(socket, "the end")).count("I search") == 1
    assert (await ann.query("kv list"))["data"] == {"gold": 3}


async def test_a_typed_command_is_logged_once_unless_it_hides_something(group):
    morgan = await group.program(group.admin)
    socket, _ = await (await group.program(group.member)).follow()
    await group.say(group.admin, "/log new Night")
    for number, line in enumerate(["/roll 2d1", "/secret set culprit butler", "/rh 1d6 butler"] * 2):
        assert (await morgan.say(line, {"Idempotency-Key": str(number % 3)}))["ok"]
    await morgan.say("the end")
    logged, heard = (await morgan.query("log read"))["data"]["lines"], await heard_until(socket, "the end")
    assert [line["text"] for line in logged if line["kind"] == "command"] == ["/roll 2d1"]
    assert "butler" not in f"{logged} {heard}" and "/roll 2d1" not in heard


async def test_of_edits_made_on_one_view_only_one_is_stored(group):
    programs = [await group.program(user) for user in (group.admin, group.member)]
    await group.say(group.member, "/kv group set gold 1")
    seen = {"If-Match": f'"{(await programs[0].query("kv list", scope="group"))["versions"]["gold"]}"'}
    edits = (programs[n % 2].run("kv set", seen, scope="group", key="gold", value=n) for n in range(10, 16))
    won, *lost = sorted(await asyncio.gather(*edits), key=lambda answer: answer["status"])
    assert [answer["status"] for answer in lost] == [412] * 5
    assert f"gold is now {won['data']['value']}" in lost[0]["text"]
    again = await programs[0].run("kv del", {"If-Match": lost[0]["version"]}, scope="group", key="gold")
    assert again["ok"] and won["version"] == lost[0]["version"]
    anew = await programs[0].run("kv set", {"If-Match": again["version"]}, scope="group", key="gold", value=1)
    assert anew["ok"]


@pytest.mark.parametrize(
    ("meanwhile", "key"),
    [
        ("/kv set 生命值 3", "hp"),
        ("/kv del luck", "luck"),
        ("/kv set bag.rope 2", "bag.rope"),
        ("/character new Bea", "luck"),
        ("/character new Bea", "hp"),
    ],
)
async def test_every_way_of_going_stale_is_noticed(group, meanwhile, key):
    ann = await group.program(group.member)
    await group.say(group.member, '/sheet set luck 50 bag={"rope":1}')
    versions = (await ann.query("kv list"))["versions"]
    await group.say(group.member, meanwhile)
    seen = {"If-Match": versions.get(key.partition(".")[0], versions[""])}
    assert (await ann.run("kv set", seen, key=key, value=9))["status"] == 412


async def test_a_query_leaves_no_trace_and_cannot_roll(group):
    morgan = await group.program(group.admin)
    await group.say(group.admin, "/log new Night")
    socket, _ = await morgan.follow()
    for action in ("sheet show", "history", "init list", "secret list", "npc list", "log list", "log get"):
        assert (await morgan.query(action))["ok"], action
    assert not (await morgan.query("kv get", key="nothing"))["ok"]
    bars = (await morgan.query("odds", expression="2d2"))["data"]["bars"]
    assert [(bar["from"], bar["chance"]) for bar in bars] == [(2, 0.25), (3, 0.5), (4, 0.25)]
    assert (await morgan.query("roll"))["status"] == 405
    await morgan.say("the end")
    assert (await heard_until(socket, "the end")).count('"id"') == 1
    assert [line["text"] for line in (await morgan.query("log read"))["data"]["lines"]] == ["the end"]


@pytest.mark.parametrize("expression", ["1", "d100", "10*3d6", "4d6!", "-4d6!", "1000d1000", "d6>=5", "4dF"])
async def test_a_charts_bars_hold_every_chance(group, expression):
    bars = (await (await group.program(group.member)).query("odds", expression=expression))["data"]["bars"]
    ends = [end for bar in bars for end in (bar["from"], bar["to"])]
    assert ends == sorted(ends) and len(bars) <= 50
    assert sum(bar["chance"] for bar in bars) == pytest.approx(1)


async def test_the_description_has_every_action_and_no_loose_reference(group):
    described = await Program(group.http, group.bot.port).request("GET", "openapi.json")
    body = described["paths"]["/api/v1/actions/kv/add"]["post"]["requestBody"]
    assert body["content"]["application/json"]["schema"]["required"] == ["key", "delta"]
    headers = {"Authorization": f"Bearer {(await group.program(group.admin)).token}"}
    response = await group.http.get(f"http://127.0.0.1:{group.bot.port}/api/v1/commands", headers=headers)
    for command in await response.json():
        assert f"/api/v1/actions/{command['name'].replace(' ', '/')}" in described["paths"]
    for reference in json.dumps(described).split('"$ref": "#/components/')[1:]:
        kind, name = reference.partition('"')[0].split("/")
        assert name in described["components"][kind]


async def test_a_skill_can_be_pressed_and_gold_cannot(group):
    ann = await group.program(group.member)
    await group.say(group.member, "/kv set gold 8")
    for system, expected in (("dnd", {"Gold": False, "Stealth": True}), ("generic", {"gold": True})):
        await group.say(group.admin, f"/set {system}")
        form = (await ann.query("sheet show", as_form="true"))["data"]
        rows = {row["label"]: row["is_checked"] for section in form["sections"] for row in section["rows"]}
        assert expected.items() <= rows.items()


async def test_a_typed_line_is_read_as_it_is_in_a_chat(group):
    """These parsers need the table to tell where a name ends."""
    keeper = await group.program(group.admin)
    for line in ("/set dnd", "/init add Giant Rat -hp 50 -ac 1", "/attack add Dagger 5 3"):
        assert (await keeper.say(line))["ok"]
    assert (await keeper.say("/init hp Giant Rat -2"))["ok"]
    assert (await keeper.say("/init effect Giant Rat prone"))["ok"]
    assert (await keeper.query("init list"))["data"]["order"][0]["effects"] == ["prone"]
    assert (await keeper.query("kv get", key="hp", user_id="Giant Rat"))["data"]["value"] == 48
    assert "Giant Rat" in (await keeper.say("/attack Dagger Giant Rat"))["text"]
    assert not (await keeper.say("/attack Dagger @Nobody"))["ok"]
