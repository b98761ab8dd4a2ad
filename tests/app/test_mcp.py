"""`tabard mcp`, driven by the official client."""

import asyncio
import importlib.metadata
import json
import os
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tabard.app import cli
from tests.support.process import environment, tabard


def agent(folder, *arguments, mode="auto", **options):
    command = ["-m", "tabard", "mcp", *arguments]
    server = StdioServerParameters(command=sys.executable, args=command, env=environment(), cwd=folder)
    return Client(server, mode=mode, **options)


async def data(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def shell(folder, *arguments, stdin=""):
    return (await asyncio.to_thread(tabard, folder, *arguments, stdin=stdin.encode())).stdout.decode().strip()


async def test_an_agent_gets_memory_dice_and_typed_state(tmp_path):
    async with agent(tmp_path) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["kv_write"].input_schema["required"] == ["key", "value"]
        assert "damage" in tools and "sanity_check" not in tools

        await data(client, "kv_write", key="笔记", value=["lamp", {"oil": 2}])
        await asyncio.gather(*(data(client, "kv_update", key="gold", delta=1) for _ in range(20)))
        rolled = await data(client, "roll_dice", expression="10d6+gold")
        assert len(rolled["dice"]) == 10 and rolled["total"] == sum(rolled["dice"]) + 20

        # The agent holds the store, so this goes through it.
        played = await shell(tmp_path, "chat", stdin="/kv group rule alarm 0..3\n/kv set hp 9\n/set coc")
        assert "A: hp = 9" in played
        assert "0..3" in await refusal(client, "kv_write", scope="group", key="alarm", value="loud")
        await data(client, "kv_write", scope="group", key="alarm", value=2)
        hurt = await client.call_tool("kv_update", {"key": "hp", "delta": "-1", "user_id": "A"})
        assert "hp 9 → 8" in hurt.content[1].text
        assert "sanity_check" in [tool.name for tool in (await client.list_tools()).tools]

        assert "roll_dice" in await refusal(client, "damage", amount="1")
        assert "Missing key" in await refusal(client, "kv_read")
        assert "1 MB" in await refusal(client, "kv_write", key="k", value="x" * (1 << 20))
        table = json.loads((await client.read_resource("tabard://table")).contents[0].text)
        assert (table["rules"], table["group"]) == ("coc", {"alarm": 2})
        assert [player["user_id"] for player in table["players"]] == ["mcp:agent", "terminal:A"]
    assert not (tmp_path / "data/.holder").exists()
    async with agent(tmp_path, mode="legacy") as client:
        assert await data(client, "kv_list") == {"笔记": ["lamp", {"oil": 2}], "gold": 20}


async def test_a_client_is_told_which_tools_only_read_and_when_the_list_changes(tmp_path):
    async with agent(tmp_path) as client, client.listen(tools_list_changed=True) as changes:
        tools = (await client.list_tools()).tools
        reading = {tool.name for tool in tools if tool.annotations.read_only_hint}
        assert {"kv_read", "kv_list", "secret_read", "combat_status"} <= reading
        assert not reading & {"kv_write", "roll_dice", "secret_reveal", "combat_next"}
        assert (await client.list_resource_templates()).resource_templates == []
        await shell(tmp_path, "chat", stdin="/set coc")
        await asyncio.wait_for(anext(aiter(changes)), 30)
        assert "sanity_check" in [tool.name for tool in (await client.list_tools()).tools]

    notices = asyncio.Queue()
    async with agent(tmp_path, mode="legacy", message_handler=notices.put) as client:
        assert client.server_capabilities.tools.list_changed
        await client.list_tools()
        await shell(tmp_path, "chat", stdin="/set dnd")
        assert (await asyncio.wait_for(notices.get(), 30)).method == "notifications/tools/list_changed"


async def test_no_call_is_lost_or_repeated_as_the_bot_starts_and_stops(tmp_path, start_bot, connect):
    async with agent(tmp_path, "--table", "qq:8") as client:
        counts, is_counting = [], True

        async def count():
            while is_counting:
                counts.append((await data(client, "kv_update", scope="group", key="n", delta=1))["value"])

        async def some_more():
            target = len(counts) + 5
            while len(counts) < target and not counting.done():
                await asyncio.sleep(0.01)

        counting = asyncio.create_task(count())
        await some_more()
        bot = await start_bot()
        player = await connect(bot)
        await player.say(".st hp 12", user=5, group=8)
        await data(client, "kv_update", key="hp", delta=-1, user_id="qq:5")
        assert "11" in await player.say(".kv get hp", user=5, group=8)
        await player.say(".gmroll 1d6", user=5, group=8)
        assert {params.get("user_id", 5) for _, params in player.calls} == {5}
        await some_more()
        await bot.stop()
        await some_more()
        is_counting = False
        await counting
    assert counts == list(range(1, len(counts) + 1))
    assert await shell(tmp_path, "kv", "get", "n", "--table", "qq:8") == str(len(counts))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_it_outlasts_bad_lines_and_ends_on_ctrl_c(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    # A test run in the background would pass on its own deafness to SIGINT.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = [sys.executable, "-m", "tabard", "mcp"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), **pipes) as server:
        server.stdin.write(b'{{ \xff\xff\n{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n')
        assert next(each for each in map(json.loads, server.stdout) if each["id"] == 7)["result"] == {}
        server.send_signal(signal.SIGINT)
        assert server.wait(30) == 130
    assert not (tmp_path / "data/.holder").exists()


@pytest.mark.parametrize("version", [None, "1.9.0"])
def test_without_the_sdk_it_says_what_to_install(version, monkeypatch, tmp_path, capsys):
    def installed(name):
        if version is None:
            raise importlib.metadata.PackageNotFoundError(name)
        return version

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(importlib.metadata, "version", installed)
    monkeypatch.setattr(cli.streams, "set_up", lambda: None)
    assert cli.main(["mcp"]) == 1
    assert '-m pip install "mcp>=2.4,<3"' in capsys.readouterr().err
