"""A file reaches its command by every door of the real process."""

import asyncio
import json
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
import pytest_asyncio

from tabard.actions import Message
from tabard_qq.account.events import Notice, Post, SentFile
from tabard_qq.account.files import Files
from tests.support.discord import Discord
from tests.support.discord.payloads import BOT
from tests.support.files import FileHost
from tests.support.onebot import OneBotClient, notice, quote
from tests.support.onebot_rules import GO_CQHTTP, LAGRANGE, LLBOT, NAPCAT
from tests.support.process import BotProcess, tabard
from tests.web.support import PHONE, Group, chromium, new_http, sit, type_line

pytestmark = pytest.mark.asyncio(loop_scope="module")

TOO_LARGE = "big.json is too large: the limit is 1 MB."
UNFETCHED = "a.json couldn't be downloaded."


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory):
    async with AsyncExitStack() as stack:
        discord, host, other = await Discord().start(), await FileHost().start(), await FileHost().start()
        for each in (discord, host, other):
            stack.push_async_callback(each.close)
        settings = {"TABARD_PLUGINS": "tests.doors.weighing", "TABARD_QQ_FILE_HOSTS": host.address}
        bot = BotProcess(tmp_path_factory.mktemp("files"), TABARD_LANG="en", **discord.settings, **settings)
        stack.callback(bot.kill)
        await bot.start()
        await discord.ready()
        http = await stack.enter_async_context(new_http())
        yield SimpleNamespace(discord=discord, host=host, other=other, bot=bot, http=http)
        assert not discord.rejections and "Traceback" not in bot.log and "key=" not in bot.log


@pytest_asyncio.fixture(loop_scope="module")
async def qq(world):
    client = await OneBotClient(file_host=world.host).connect(world.bot.port)
    yield client
    await client.close()
    await asyncio.sleep(0.05)  # The bot takes one connection for each account.


@pytest.fixture
def group(world, qq):
    return Group(world.bot, qq, world.http)


@pytest.fixture
def ann(group):
    return {"user": group.member, "group": group.id}


# QQ


@pytest.mark.parametrize("profile", [NAPCAT, LLBOT, LAGRANGE, GO_CQHTTP])
@pytest.mark.parametrize("is_private", [False, True])
async def test_a_qq_command_gets_its_senders_last_file(world, qq, ann, profile, is_private):
    qq.profile, ann, before = profile, {"user": ann["user"]} if is_private else ann, world.host.connections
    await qq.send_file("角色.json", b"old", **ann)
    await qq.send_file("角色.json", b"newer", **ann)
    await qq.say(".r 1", **ann)
    assert world.host.connections == before
    assert await qq.say(".weigh", **ann) == "角色.json 5 newer"


async def test_a_qq_file_is_not_for_another_sender_or_chat(qq, ann):
    await qq.send_file("a.json", b"{}", **ann)
    for where in ({**ann, "user": 5}, {**ann, "group": 5}, {**ann, "group": None}):
        assert await qq.say(".weigh", **where) == "no file"


async def test_a_qq_file_is_kept_for_two_minutes(terminal):
    files = Files(terminal.engine)
    files.note(None, Notice("uploaded", 1, None, {"file": SentFile("a.json", "", 2, 1, None)}))
    command, message = Post("1", 0, 1, None, [], "Ann"), Message(terminal.origin, ".weigh")
    terminal.engine.clock.now += 119
    assert (await files.upload_for(None, command, message)).name == "a.json"
    terminal.engine.clock.now += 2
    assert await files.upload_for(None, command, message) is None


async def test_a_recalled_qq_file_is_forgotten(qq, ann):
    id = await qq.send_file("a.json", b"{}", **ann)
    user = ann["user"]
    await qq.post(
        notice("group_recall", group_id=ann["group"], user_id=user, operator_id=user, message_id=id)
    )
    assert await qq.say(".weigh", **ann) == "no file"


@pytest.mark.parametrize("profile", [NAPCAT, LLBOT, LAGRANGE])
async def test_a_reply_gets_anyones_file_even_at_an_expired_address(world, qq, ann, profile):
    qq.profile = profile
    id = await qq.send_file("theirs.json", b"{}", **{**ann, "user": 5})
    world.host.expire()
    await qq.send_file("own.json", b"[]", **ann)
    assert await qq.say(quote(id), ".weigh", **ann) == "theirs.json 2 {}"


async def test_a_reply_gets_no_file_of_another_chat(qq, ann):
    for chat in (6, None):
        id = await qq.send_file("a.json", b"{}", user=5, group=chat)
        assert await qq.say(quote(id), ".weigh", **ann) == "no file"


async def test_a_client_that_gives_only_a_path_is_asked_for_the_content(qq, ann, tmp_path):
    qq.file_host, qq.downloads = None, tmp_path
    await qq.send_file("a.json", b"{}", **ann)
    assert (await qq.say(".weigh", **ann)).startswith(UNFETCHED)
    assert (tmp_path / "a.json").exists()
    qq.sends_file_content = True
    assert await qq.say(".weigh", **ann) == "a.json 2 {}"


async def test_a_qq_event_is_not_followed_to_a_path_or_another_host(world, qq, ann, tmp_path):
    (local := tmp_path / "a.json").write_text("{}")
    elsewhere = world.other.offer(b"{}")
    for url in (local.as_uri(), str(local), elsewhere, world.host.redirect(elsewhere)):
        segment = {"type": "file", "data": {"file": "a.json", "url": url, "path": str(local)}}
        assert (await qq.say(segment, ".weigh", **ann)).startswith(UNFETCHED)
    assert world.other.connections == 0


@pytest.mark.parametrize("profile", [NAPCAT, LAGRANGE])
async def test_a_large_qq_file_is_refused_whether_or_not_its_size_is_told(qq, ann, profile):
    qq.profile = profile
    id = await qq.send_file("big.json", bytes(10_000_000), **ann)
    assert await qq.say(quote(id), ".weigh", **ann) == TOO_LARGE


# Discord


async def test_a_slash_command_has_an_option_for_the_file(world):
    discord, channel = world.discord, world.discord.channel()
    reply = await discord.slash("weigh", channel, file=discord.attachment("a.json", b"{}"), note="hi")
    assert reply.content == "a.json 2 {} hi"
    assert (await discord.slash("weigh", channel)).content == "no file"
    large = discord.attachment("big.json", bytes(1_000_001))
    assert (await discord.slash("weigh", channel, file=large)).content == TOO_LARGE
    assert not any("Authorization" in each.headers for each in discord.cdn.requests)


async def test_a_discord_message_brings_its_file_or_the_one_that_it_replies_to(world):
    discord, channel = world.discord, world.discord.channel()
    file, line = discord.attachment("a.json", b"{}"), f"{BOT} /weigh"
    assert (await discord.say(line, channel, attachments=[file])).content == "a.json 2 {}"
    replying = {"message_reference": {"message_id": "1"}, "referenced_message": {"attachments": [file]}}
    assert (await discord.say(line, channel, **replying)).content == "a.json 2 {}"
    assert "has 2 files" in (await discord.say(line, channel, attachments=[file, file])).content


async def test_a_discord_event_is_not_followed_to_another_host(world):
    discord, channel = world.discord, world.discord.channel()
    elsewhere = world.other.offer(b"{}", "/attachments/1/2/a.json")
    for url in (elsewhere, discord.cdn.redirect(elsewhere, path="/attachments/1/2/a.json")):
        file = discord.attachment("a.json", b"{}") | {"url": url}
        assert (await discord.slash("weigh", channel, file=file)).content.startswith(UNFETCHED)
    assert world.other.connections == 0


# The API, the page and the terminal


async def post(program, path, content, headers=None, **query):
    return await program.request("POST", path, headers, params=query, data=content)


async def test_a_request_body_can_be_the_file(group):
    program, content = await group.program(group.member), b"{}".ljust(900_000, b"!")
    expected = "角色.json 900000 {}" + "!" * 18 + " hi"
    assert (await post(program, "actions/weigh", content, file="角色.json", note="hi"))["text"] == expected
    assert (await post(program, "say/file", content, file="角色.json", text="/weigh hi"))["text"] == expected


async def test_a_large_body_is_refused_with_or_without_its_length(group):
    async def pieces():
        for _ in range(20):
            yield bytes(100_000)

    program = await group.program(group.member)
    for body in (bytes(1_000_001), pieces()):
        answer = await post(program, "actions/weigh", body, file="big.json")
        assert (answer["status"], answer["text"]) == (422, TOO_LARGE)


async def test_other_requests_keep_their_small_limit_and_take_no_file(group):
    program = await group.program(group.member)
    assert (await program.run("weigh", note="a" * 400_000))["error"] == "too_large"
    assert (await program.run("weigh", file={"name": "a", "content": "{}"}))["status"] == 422
    assert (await post(program, "actions/roll", b"{}", file="a"))["error"] == "takes_no_file"
    for text in ("/r 1d6", "hello", ""):
        assert (await post(program, "say/file", b"{}", file="a", text=text))["error"] == "takes_no_file"


async def test_a_repeated_upload_runs_once(group):
    program, key = await group.program(group.member), {"Idempotency-Key": "once"}
    await post(program, "actions/weigh", b"{}", key, file="a")
    assert (await post(program, "actions/weigh", b"{}", key, file="a"))["repeated"]
    assert (await post(program, "actions/weigh", b"{}", key, file="b"))["error"] == "key_reused"


async def test_openapi_describes_the_file(group):
    paths = (await (await group.program(group.member)).request("GET", "openapi.json"))["paths"]
    for path, names in (("actions/weigh", {"file", "note"}), ("say/file", {"file", "text"})):
        described = paths[f"/api/v1/{path}"]["post"]
        assert {each["name"] for each in described["parameters"] if each["in"] == "query"} == names
        assert "application/octet-stream" in described["requestBody"]["content"]
    as_json = paths["/api/v1/actions/weigh"]["post"]["requestBody"]["content"]["application/json"]
    assert list(as_json["schema"]["properties"]) == ["note"]


async def pick(page, name, content):
    async with page.expect_file_chooser() as choosing:
        await page.get_by_role("button", name="Attach a file").click()
    await (await choosing.value).set_files({"name": name, "mimeType": "text/plain", "buffer": content})
    await page.locator(".attached").get_by_text(name).wait_for()


async def test_the_page_attaches_a_picked_or_dropped_file_to_one_line(group):
    async with chromium() as browser:
        page = await sit(browser, await group.link(group.member), faults=(faults := []), **PHONE)
        replies = page.locator(".lines .card")
        await pick(page, "角色 1.json", b"{}")
        await type_line(page, "hello")  # It has no use for the file, so both come back.
        await replies.get_by_text("no use for a file").wait_for()
        await page.locator(".attached li").wait_for()
        await type_line(page, "/weigh hi")
        await replies.get_by_text("角色 1.json 2 {} hi").wait_for()
        await type_line(page, "/weigh now")
        await replies.get_by_text("no file", exact=True).wait_for()

        dragged = await page.evaluate_handle(
            "() => { const dragged = new DataTransfer();"
            " dragged.items.add(new File([new Uint8Array(50e6)], 'big.json')); return dragged; }"
        )
        await page.dispatch_event(".scroller", "drop", {"dataTransfer": dragged})
        await page.locator(".attached li").wait_for()
        await type_line(page, "/weigh it")
        await replies.get_by_text(TOO_LARGE).wait_for()

        await pick(page, "a.json", b"{}")
        await page.locator(".attached").get_by_role("button", name="Remove").click()
        assert await page.locator(".attached li").count() == 0
        assert not faults


async def test_a_line_whose_file_was_lost_in_a_reload_is_not_sent_without_it(group):
    async with chromium() as browser:
        page = await sit(browser, await group.link(group.member))
        await page.route("**/say/file*", lambda route: route.abort())
        await pick(page, "a.json", b"{}")
        await type_line(page, "/weigh it")
        await page.locator(".outbox").get_by_text("/weigh it").wait_for()
        await page.reload()
        await page.get_by_text("attach the file again").wait_for()
        assert await page.locator(".lines").get_by_text("no file").count() == 0


async def test_a_file_that_a_proxy_refuses_is_not_tried_again(group):
    async with chromium() as browser:
        page = await sit(browser, await group.link(group.member))
        await page.route("**/say/file*", lambda route: route.fulfill(status=413, content_type="text/html"))
        await pick(page, "a.json", b"{}")
        await type_line(page, "/weigh it")
        await page.locator(".lines").get_by_text("proxy allows").wait_for()


async def test_the_terminal_sends_its_file_to_a_running_bot(world, tmp_path):
    (tmp_path / "my sheet.json").write_text("{}")
    (tmp_path / "big.json").write_bytes(bytes(30_000_000))
    lines = b':attach "my sheet.json"\n/weigh\n/weigh\n:attach big.json\n/weigh\n'
    data = str(world.bot.folder / "data")
    done = await asyncio.to_thread(tabard, tmp_path, "chat", "--json", stdin=lines, TABARD_DATA=data)
    replies = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert replies == ["my sheet.json 2 {}", "no file", TOO_LARGE]


# A real command


def exported(name):
    return json.dumps({"name": name, "values": {"hp": 17}}).encode()


async def test_a_character_is_imported_on_qq(qq, ann):
    await qq.send_file("角色.json", exported("Mira"), **ann)
    assert "Mira" in await qq.say(".character import", **ann)
    assert "17" in await qq.say(".kv get hp", **ann)


async def test_a_pasted_character_is_not_refused_for_a_file_sent_just_before(qq, ann):
    await qq.send_file("map.pdf", bytes(6_000_000), **ann)
    assert "the limit is 5 MB" in await qq.say(".character import", **ann)
    assert "Mira" in await qq.say(f".character import {exported('Mira').decode()}", **ann)


async def test_a_character_is_imported_on_discord(world):
    discord, channel = world.discord, world.discord.channel()
    file = discord.attachment("a.json", exported("Mira"))
    assert "Mira" in (await discord.slash("character import", channel, file=file)).content
    assert "17" in (await discord.slash("kv get", channel, key="hp")).content


async def test_a_character_is_imported_by_the_api_and_on_the_page(group):
    program = await group.program(group.member)
    assert (await post(program, "actions/character/import", exported("Mira"), file="a.json"))["ok"]
    assert (await program.request("GET", "session"))["character"] == "Mira"
    async with chromium() as browser:
        page = await sit(browser, await group.link(group.member))
        await pick(page, "a.json", exported("Tobin"))
        await page.locator(".composer textarea").fill("/character import")
        await page.get_by_role("button", name="Send").click()
        await page.locator(".lines .card").get_by_text("Tobin").first.wait_for()
    assert (await program.request("GET", "session"))["character"] == "Tobin"


async def test_a_character_is_imported_at_the_terminal(world, tmp_path):
    (tmp_path / "a.json").write_bytes(exported("Mira"))
    lines, data = b":attach a.json\n/character import\n/kv get hp\n", str(world.bot.folder / "data")
    done = await asyncio.to_thread(tabard, tmp_path, "chat", stdin=lines, TABARD_DATA=data)
    assert b"Mira" in done.stdout
    assert b"17" in done.stdout
