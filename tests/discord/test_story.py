"""A story through the real process, over OneBot and Discord."""

import asyncio

import pytest

from tests.support.discord import BOB, BOT, until
from tests.support.model import call, calls, says
from tests.support.onebot import SELF_ID, at, event, quote
from tests.support.story import Stall, turn

pytestmark = pytest.mark.asyncio(loop_scope="session")

TOLD = "海风灌进小屋，桌上的油灯晃了两下，门后传来一声很轻的咳嗽。[CQ:at,qq=all]"


async def test_on_qq_a_reply_to_the_narration_speaks_and_a_reply_to_a_roll_does_not(world, qq):
    model, group, numbers = world.model, 80001, iter(range(70_000, 80_000))
    ids = []

    async def number(params):
        ids.append(next(numbers))
        return {"message_id": ids[-1]}

    async def find(params):
        return {"sender": {"user_id": SELF_ID}, "message": [{"type": "text", "data": {"text": TOLD}}]}

    qq.answers |= {"send_group_msg": number, "get_msg": find}
    assert "鸬鹚礁" in await qq.say(".story start", group=group)
    work = (
        call("check", ask=True, skill="聆听"),
        call("reveal", name="门", only_to="林晚", text="门把手是湿的。"),
    )
    model.script = [calls(*work), says(TOLD)]
    assert "扮演林晚" in await qq.say(".gm 我推开门", group=group)
    assert await qq.hear(group) == f"{TOLD}\n▸ 悄悄话已发给林晚\n▸ 请林晚进行聆听检定：.ra 聆听"
    assert "门把手" in await qq.hear(user=1)
    narration = ids[-1]

    model.script = [stall := Stall(turn()[0]), turn()[1]]
    assert "/55）" in await qq.say(".ra 聆听 99", group=group)
    roll = ids[-1]
    await stall.reached.wait()
    assert "4242" in await qq.say(".r 4242", user=2, group=group)
    stall.released.set()
    assert await qq.hear(group) == "And so it goes."

    asked = len(model.requests)
    assert await qq.is_silent_after(event(quote(roll), at(SELF_ID), " 好惨", group=group))
    assert await qq.is_silent_after(event(quote(narration), at(2), " 你看", group=group))
    assert len(model.requests) == asked
    for start in ([quote(narration)], [quote(1234), at(SELF_ID)]):  # The second is from before a restart.
        model.script = turn(narration="你进了屋。")
        assert await qq.say(*start, " 我走进去", group=group) == "你进了屋。"


async def test_on_discord_a_story_is_played_by_slash_command_button_and_reply(world, discord, channel):
    model = world.model
    assert "The Mill" in (await discord.slash("story start", channel)).content
    for person in ({}, {"by": BOB}):
        assert "plays" in (await discord.slash("story join", channel, **person)).content

    work = call("kv_update", key="gold", delta=500), call("check", ask=True, skill="stealth")
    model.script = turn(*work, narration=f"The *wheel* groans, and @everyone and {BOB} hold their breath.")
    told = await discord.slash("gm", channel, text="I creep in")
    await until(lambda: "Approve 1" in told.buttons)
    assert not told.pings
    assert "another of the story's players" in (await discord.press(told, "Approve 1")).content
    assert "510" in (await discord.press(told, "Approve 1", by=BOB)).content

    model.script = turn(narration="Nobody sees you.")
    await discord.hide(channel, BOT)  # As in a private channel, where only interactions work.
    roll, narration = await discord.replies(await discord.send(discord.button(told, "Stealth")), 2)
    assert "Stealth" in roll.content and narration.content == "Nobody sees you."
    assert not narration.is_ephemeral
    await discord.overwrite(channel, BOT.id)

    model.script = turn(narration="The door opens.")
    quoted = {"author": BOT.user, "content": told.content}
    reply = {"type": 19, "message_reference": {"message_id": "1"}, "referenced_message": quoted}
    await discord.type("I am a bot", channel, BOT, **reply)
    assert (await discord.say(f"{BOT} I push the door", channel, **reply)).content == "The door opens."
    assert "I am a bot" not in str(model.requests[-1])


async def test_on_discord_a_line_answered_with_anothers_is_still_shown(world, discord, channel):
    await discord.slash("story start", channel)
    await discord.slash("story join", channel)
    world.model.script = [stall := Stall(turn()[0]), turn()[1], *turn(narration="Both.")]
    first = await discord.send(discord.command("gm", channel, text="I knock"))
    await stall.reached.wait()
    later = [await discord.send(discord.command("gm", channel, text=text)) for text in ("I wait", "I hum")]
    await discord.slash("story status", channel)
    stall.released.set()
    await asyncio.gather(*(discord.replies(each, 1) for each in (first, *later)))
    await until(lambda: all(word in discord.shown_in(channel) for word in ("I knock", "I hum", "Both.")))
