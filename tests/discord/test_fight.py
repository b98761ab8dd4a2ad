"""Three rounds of D&D and both rests, by slash commands and buttons alone. Kim keeps the table."""

import pytest

from tests.support.discord import ANN, BOB, KIM
from tests.support.discord.server import until

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_fight_and_both_rests(discord, channel):
    async def play(by, command, expected, /, **options):
        reply = await discord.slash(command, channel, by, **options)
        assert expected in reply.content, reply.content
        return reply

    await play(ANN, "sheet set", "hp", values="str 16 con 10 level 2 hit die:d1 hp 12/12 ac 16")
    await play(ANN, "attack add", "Sword", name="Sword", bonus="str+prof", damage="str")
    await play(ANN, "counter create", "**1**/1", name="Surge", max=1, reset="short")
    await play(BOB, "game slots", "**2**/2", change="init 2")
    await play(ANN, "init join", "**20**", place="20")
    await play(BOB, "init join", "**5**", place="5")
    await play(KIM, "init add", "Ogre", name="Ogre", place="10", hp="4242", ac=1)
    assert await discord.suggest("attack roll", channel, "target", target="og") == ["Ogre"]

    turn = await play(KIM, "init next", "Round 1")
    assert f"<@{ANN.id}>" in turn.content
    assert (await discord.press(turn, "Next turn", BOB)).is_ephemeral
    await play(ANN, "counter change", "**0**/1", name="Surge", amount="-1")
    while "Miss" in (hit := await play(ANN, "attack roll", "Ogre", name="sword", target="Ogre")).content:
        pass  # A natural 1.
    assert "**hurt**" in hit.content
    assert "as before" in (await discord.press(hit, "Undo", KIM)).content
    assert "Ogre" in (await discord.press(turn, "Next turn")).content
    await play(KIM, "damage", "12 → **0**", amount="14", target=str(ANN))
    await until(lambda: "falls unconscious" in discord.shown_in(channel))
    await play(KIM, "init next", f"<@{BOB.id}>")
    await play(BOB, "init effect", "+1d4", name="Ann", effect="bless", rounds=2)

    await play(BOB, "init next", "is dying")
    await play(ANN, "rest long", "0 HP")
    await play(ANN, "deathsave", "with bless")
    await play(ANN, "init next", "Round 2")
    await play(KIM, "init next", "Round 2")
    await play(BOB, "cast", "**1**/2", level=1, spell="cure wounds")
    await play(ANN, "heal", "hp", amount="5")

    await play(BOB, "init next", "bless ends")
    await play(ANN, "save", "Success", ability="con", dc=1, edge="advantage")
    await play(KIM, "init hp", "4242 → **0**", name="Ogre", amount="-5000")
    await until(lambda: "Ogre is **down**" in discord.shown_in(channel))
    await play(ANN, "init list", "Round 3")
    await play(KIM, "init stop", "round 3")

    await play(ANN, "rest short", "Surge 0 → **1**", hit_dice=1)
    await play(ANN, "rest long", "→ **12**")
    await play(BOB, "rest long", "1 → **2**")
    assert "4242" not in discord.shown_in(channel) and "4239" not in discord.shown_in(channel)
