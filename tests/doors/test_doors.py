"""Several doors to one platform, several platforms at one table, and several systems under one command."""

import ast
import importlib
from contextlib import closing

import pytest
import pytest_asyncio

from tests.doors.conftest import JsonLinesClient
from tests.support.discord import BOB, BOT, KIM
from tests.support.onebot import event
from tests.support.process import ROOT

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_the_example_is_short_and_uses_only_public_names():
    source = (ROOT / "examples/jsonl_door/__init__.py").read_text("utf-8")
    assert len(source.splitlines()) < 150
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tabard."):
            public = getattr(importlib.import_module(node.module), "__all__", ["runtime"])
            assert node.module.count(".") == 1 and {each.name for each in node.names} <= set(public)


async def test_two_doors_share_users_and_tables(world):
    await world.qq.say(".kv set gold 41", user=1, group=11)
    assert "42" in await world.lines.say(".kv add gold 1", user=1, group=11)
    assert "42" in await world.qq.say(".kv get gold", user=1, group=11)
    assert "42" not in await world.lines.say(".kv get gold", user=2, group=11)
    assert "1d100" in (await world.lines.say(".r", user=1, group=12)).lower()  # QQ's default system.


async def test_a_new_door_drops_repeats_keeps_order_and_survives_bad_lines(world):
    world.lines.writer.write(b'not JSON\n{"id": 1}\n')
    for number in (1, 1, *range(2, 30)):
        world.lines.post(f".r {7000 + number}", user=1, group=13, id=-number)
    for number in range(1, 30):
        assert str(7000 + number) in (await world.lines.hear())["text"]


async def test_a_stranger_is_not_served(world):
    stranger = await JsonLinesClient().connect(world.port, "wrong")
    with closing(stranger.writer):
        assert await stranger.reader.read() == b""


async def test_a_private_part_takes_whichever_door_reaches_its_reader(world):
    await world.qq.say(".keeper claim", user=41, group=14, role="admin")
    assert "4242" not in await world.lines.say("/gmroll 4242", user=42, group=14)
    own = await world.lines.hear()
    assert (own["user"], own["group"]) == ("42", None) and "4242" in own["text"]
    assert "4242" in await world.qq.hear(user=41)


async def test_a_keeper_on_discord_gets_a_hidden_roll_made_on_qq(world):
    qq, discord = world.qq, world.discord
    assert await qq.say(f".seat discord:{BOB.id}", user=51, group=15, role="admin") == "seated"
    assert "4343" not in await qq.say("/gmroll 4343", user=52, group=15)
    whisper = (await discord.hear(discord.dm(BOB.id))).content
    assert "4343" in whisper and "群 15" in whisper
    assert "4343" in await qq.hear(user=52)
    # On QQ, the keeper's number is somebody else's.
    assert not [
        params for _, params in qq.calls if int(BOB.id) in (params.get("user_id"), params.get("group_id"))
    ]

    discord.api.closed_dms.add(discord.dm(BOB.id))
    await qq.say("/gmroll 4444", user=52, group=15)
    apology = await qq.hear(group=15)
    assert "没能送达" in apology and "4444" not in apology
    assert await qq.is_silent_after(event("talk", user=52, group=15))
    discord.api.closed_dms.clear()


async def test_a_keeper_on_qq_gets_a_hidden_roll_made_on_discord(world):
    discord, channel = world.discord, world.discord.channel()
    await discord.slash("seat", channel, by=KIM, user="qq:61")
    assert (await discord.slash("gmroll", channel, expression="4545")).is_ephemeral
    assert (
        "4545" in (whisper := await world.qq.hear(user=61)) and f"Discord channel …{channel[-4:]}" in whisper
    )
    assert "4545" not in discord.shown_in(channel)


async def test_a_keeper_whom_no_door_reaches_is_named_and_nobody_else_is_told(world):
    await world.qq.say(".seat irc:71", user=72, group=17, role="admin")
    await world.qq.say("/gmroll 4646", user=73, group=17)
    assert "irc:71" in (apology := await world.qq.hear(group=17)) and "4646" not in apology
    assert not [params for _, params in world.qq.calls if params.get("user_id") == 71]


@pytest_asyncio.fixture(loop_scope="module")
async def tables(world):
    """A channel that plays D&D, and one that plays the plugin's system."""
    dnd, duel = world.discord.channel(), world.discord.channel()
    await world.discord.say(f"<@{BOT.id}> /set duel", duel, by=KIM)
    return dnd, duel


async def test_a_slash_command_offers_what_either_system_takes(world, tables):
    (dnd, duel), slash = tables, world.discord.slash
    commands = {command["name"]: command for command in world.discord.api.registrations[-1]}
    assert not any(option["required"] for option in commands["damage"]["options"])
    guard, flee = commands["fence"]["options"]
    assert {option["name"]: option["required"] for option in guard["options"]} == {
        "count": True,
        "stance": False,
    }

    assert (await slash("damage", duel, limb="arm")).content == "duel arm"
    assert "limb" in (await slash("damage", dnd, limb="arm", amount="1")).content
    assert (await slash("fence guard", dnd, stance="low", count="2")).content == "shared low 3"
    assert (await slash("fence guard", duel, count="twice")).content == "duel twice"
    assert await world.discord.suggest("fence guard", duel, "count", count="tw") == ["twice"]
    assert (await slash(f"fence {flee['name']}", duel)).content == "duel flee"


async def test_typed_text_in_a_slash_command_is_parsed_by_the_tables_system(world, tables):
    replies = [await world.discord.slash("march", channel, text="a b") for channel in tables]
    assert [reply.content for reply in replies] == ["a+b", "b+a"]
