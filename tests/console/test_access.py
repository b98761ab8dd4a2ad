"""Only an operator gets into the console."""

import asyncio
import re

from tabard.actions import Role, registry
from tabard.app.console import LINK_SECONDS, ConsoleKeys
from tabard.app.console.calls import _load_actions
from tabard.app.console.keys import MAX_KEYS, SESSION_SECONDS
from tabard.console import console_actions
from tabard.settings import Settings
from tests.support.console import Operator, new_link
from tests.support.process import tabard
from tests.web.support import Group, Program, redeem

OPERATOR = 7


async def test_no_seat_or_token_reaches_any_operators_action(start_console, connect, http):
    console = await start_console(SUPERUSERS=str(OPERATOR), TABARD_LANG="en")
    group = Group(bot := console.bot, await connect(bot), http)
    group.admins.add(OPERATOR)
    host = await redeem(group, (await console.data("table open"))["link"])
    seats = [
        host,
        await redeem(group, (await host.run("web invite"))["data"]["link"], name="Kit"),
        await redeem(group, await group.link(OPERATOR)),
        await group.program(OPERATOR),
        await group.program(group.admin),
    ]
    _load_actions()
    in_chats = {each.name for each in registry if each.role is Role.OPERATOR} | {"admin console"}
    names = [*console_actions, "table open", *in_chats]
    assert {"settings save", "backups download", "groups list", "model usage", "ban add"} < set(names)
    for seat in seats:
        assert (await seat.run("roll", expression="1"))["ok"]
        for name in names:
            assert (await Operator(bot, http, seat.token).run(name))["status"] == 401, name
            expected = [403, 405] if name in in_chats else [404, 404]
            assert [(await ask(name))["status"] for ask in (seat.run, seat.query)] == expected, name
        for name in in_chats:
            assert (await seat.say(f"/{name} 1" if "console" not in name else f"/{name}"))["ok"] is False
        assert (await Operator(bot, http).sign_in(f"#{seat.token}")).token is None
    assert (await Operator(bot, http).sign_in(await group.link(OPERATOR))).token is None
    # Nor is it the other way round, and the console runs no player's action.
    assert (await Program(http, bot.port, console.token).run("roll"))["status"] == 401
    assert "has no action" in (await console.run("roll"))["text"]
    assert not {name.split()[0] for name in ("settings save", "backups make")} & set(registry.spellings())


async def test_links_come_from_the_shell_or_privately_and_work_once(start_console, connect, http):
    console = await start_console()
    bot = console.bot
    printed = (await asyncio.to_thread(tabard, bot.folder, "console")).stdout.decode()
    link = printed.splitlines()[0]
    assert link.startswith(f"http://127.0.0.1:{bot.port}/tabard/console#")
    both = await asyncio.gather(*(Operator(bot, http).sign_in(link) for _ in range(5)))
    assert sum(bool(each.token) for each in both) == 1

    group = Group(bot, await connect(bot), http)
    assert "http" not in await group.say(OPERATOR, "/admin console")
    await console.save(SUPERUSERS=str(OPERATOR))
    await group.say(group.admin, "/log new")
    assert "http" not in await group.say(OPERATOR, "/admin console")
    asked = re.search(r"http\S+", await group.qq.hear(user=OPERATOR))[0]
    in_chat = await Operator(bot, http).sign_in(asked)
    assert (await in_chat.run("status show"))["ok"]
    await console.save(SUPERUSERS="")
    assert (await in_chat.run("status show"))["status"] == 401

    secrets = [asked.partition("#")[2], link.partition("#")[2], console.token]
    stored = b"".join(path.read_bytes() for path in bot.folder.rglob("*") if path.is_file())
    assert [secret for secret in secrets if secret.encode() in stored] == []

    for headers, status in [
        ({"Host": "192.168.1.20:8080"}, 403),
        ({"Host": "192.168.1.20:8080", "Origin": "http://192.168.1.20:8080"}, 403),
        ({"X-Forwarded-For": "203.0.113.9"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),  # As Docker may publish it.
    ]:
        assert (await console.run("status show", headers))["status"] == status, headers
    for scheme, status in (("http", 403), ("https", 200)):
        await console.save(TABARD_PUBLIC_URL=(public := f"{scheme}://dice.example"))
        proxied = {"Origin": public, "X-Forwarded-For": "203.0.113.9"}
        assert (await console.run("status show", proxied))["status"] == status
    unsafe = await console.post(
        "sign-in", {"Host": "10.0.0.2"}, json={"code": new_link(bot).partition("#")[2]}
    )
    assert unsafe["error"] == "needs_https"

    printed = (await asyncio.to_thread(tabard, bot.folder, "console", "--revoke")).stdout.decode()
    assert printed.startswith("https://dice.example/tabard/console#") and "127.0.0.1" in printed
    assert (await console.run("status show"))["status"] == 401
    await console.sign_in(printed.splitlines()[0])
    assert (await console.post("sign-out"))["ok"]
    assert (await console.run("status show"))["status"] == 401


def test_the_shell_says_when_no_bot_runs(tmp_path):
    ended = tabard(tmp_path, "console")
    assert (ended.returncode, ended.stdout, list(tmp_path.iterdir())) == (1, b"", [])
    assert b"isn't running" in ended.stderr


def test_links_and_sessions_expire_and_are_limited(tmp_path):
    def at(now):
        return ConsoleKeys(Settings(data=tmp_path), now)

    assert at(LINK_SECONDS).redeem(at(0).new_link()) is None
    token = at(1).redeem(link := at(0).new_link())
    assert at(SESSION_SECONDS).admits(token) and not at(SESSION_SECONDS + 1).admits(token)
    assert not at(1).admits(link) and at(1).redeem(token) is None
    links = [at(now).new_link() for now in range(MAX_KEYS + 1)]
    assert [bool(at(100).redeem(each)) for each in links[:2]] == [False, True]
