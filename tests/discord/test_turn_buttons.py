"""Old messages keep their buttons, so a Next turn button must know its turn."""

import pytest

from tests.support.discord import KIM

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_an_old_next_button_skips_nobody(discord, channel):
    for name, place in (("Orc", "9"), ("Imp", "5"), ("Rat", "1")):
        await discord.slash("init add", channel, KIM, name=name, place=place)
    first = await discord.slash("init next", channel, KIM)
    assert "**Imp** is up" in (await discord.press(first, "Next turn", KIM)).content
    late = await discord.press(first, "Next turn", KIM)
    assert late.is_ephemeral and "That turn is over" in late.content
    assert "**Imp** is up" in (await discord.slash("init list", channel, KIM)).content
