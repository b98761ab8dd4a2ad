"""A button makes its call with the rights of whoever presses it."""

import pytest

from tests.support.discord import BOB, KIM

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.mark.parametrize("reason", ["to hit", "攻击" * 100])
async def test_roll_again_rolls_for_whoever_presses(discord, channel, reason):
    await discord.slash("kv set", channel, key="edge", value="1")
    await discord.slash("kv set", channel, BOB, key="edge", value="4241")
    roll = await discord.slash("roll", channel, expression=f"1d1+edge {reason}")
    again = await discord.press(roll, "Roll again", BOB)
    assert (
        all(text in again.content for text in ("Bob", "**4242**", reason)) and "Roll again" in again.buttons
    )


async def test_undo_checks_who_pressed_it(discord, channel):
    await discord.slash("kv set", channel, key="gold", value="4242")
    change = await discord.slash("kv add", channel, key="gold", delta="1")
    assert (await discord.press(change, "Undo", BOB)).is_ephemeral
    assert "4243" in (await discord.slash("kv get", channel, key="gold")).content
    assert not (await discord.press(change, "Undo")).is_ephemeral
    assert (await discord.press(change, "Undo")).is_ephemeral
    assert "4242" in (await discord.slash("kv get", channel, key="gold")).content


async def test_a_keepers_button_is_no_use_to_a_player(discord, channel):
    ended = await discord.slash("probe turn end", channel, KIM)
    assert (await discord.press(ended, "End again", BOB)).content != "Ended."
    assert (await discord.press(ended, "End again", KIM)).content == "Ended."


async def test_someone_who_may_only_read_cant_press(discord, channel):
    press = discord.button(await discord.slash("roll", channel), "Roll again", BOB)
    press["member"]["permissions"] = str(1 << 10)
    reply = await discord.reply_to(press)
    assert reply.is_ephemeral and "may send messages" in reply.content


@pytest.mark.parametrize("id", ['["retired",{}]', "#0123", "5", '[1,"x"]'])
async def test_a_button_that_means_nothing_any_more_says_so(discord, channel, id):
    roll = await discord.slash("roll", channel)
    roll.buttons["Old"] = id
    reply = await discord.press(roll, "Old")
    assert reply.is_ephemeral and "no longer works" in reply.content
