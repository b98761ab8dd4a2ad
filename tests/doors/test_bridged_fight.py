"""One fight in the real process, with a player on QQ, one on Discord and one on the page."""

import re
from functools import partial

import pytest
from aiohttp import web

from tests.support.discord import ANN, BOT, GUILD, KIM
from tests.support.onebot import event
from tests.web.support import Group, Program, heard_until, new_http, redeem

pytestmark = pytest.mark.asyncio(loop_scope="module")

PREPARATIONS = ("/sheet hp 20 hpmax 20 ac 12", "/attack add Sword +40 10")


class Party(Group):
    """A QQ group, where Morgan is the admin and Lin plays, and a Discord channel, where Ann does."""

    def __init__(self, world, http):
        super().__init__(world.bot, world.qq, http)
        self.discord, self.channel = world.discord, world.discord.channel()
        self.names[self.member] = "Lin"

    async def bridge(self):
        await self.say(self.admin, ".set lang en")
        await self.say(self.admin, ".set dnd")
        code = re.search("[0-9a-f]{16}", await self.whispered(self.admin, ".table bridge"))[0]
        assert (
            "Bridged" in (await self.discord.slash("table bridge", self.channel, by=KIM, code=code)).content
        )
        await self.on_qq("Kim has bridged")
        return self

    async def from_qq(self, user, text):
        await self.qq.post(event(text, **self.sender(user)))

    async def from_discord(self, text):
        await self.discord.type(f"<@{BOT.id}> {text}", self.channel)

    async def on_qq(self, text):
        """The group's next message that has a text in it."""
        while text not in (heard := await self.qq.hear(self.id)):
            pass
        return heard

    async def on_discord(self, text):
        while text not in (heard := await self.discord.hear(self.channel)).content:
            pass
        return heard


async def test_three_players_in_three_places_win_a_fight(world):
    async with new_http() as http:
        party = await Party(world, http).bridge()
        discord, keeper = party.discord, party.admin
        invitation = re.search(r"http\S+", await party.whispered(keeper, "/web invite"))[0]
        pia = await redeem(party, invitation, name="Pia")
        page, _ = await pia.follow()
        for line in PREPARATIONS:
            await party.from_qq(party.member, line)
            await party.from_discord(line)
            assert (await pia.say(line))["ok"]
        await party.from_qq(party.member, "/init join -p 30")
        await party.from_discord("/init join -p 20")
        await party.on_qq("Initiative: Ann")
        await pia.say("/init join -p 10")
        await party.from_qq(keeper, "/init add Troll -p 1 -hp 30 -ac 5")
        await party.from_qq(keeper, "/init next")
        await party.on_discord("@Lin")

        async def strike(name, say):
            """Attack until it hits, since a natural 1 misses, and return what the group reads of that."""
            while True:
                await say("/attack Sword Troll")
                on_qq, on_discord = await party.on_qq(f"{name} · Sword"), await party.on_discord("Sword")
                assert name in on_discord.content and await heard_until(page, "Sword")
                if "Miss" not in on_qq:
                    return on_qq

        await strike("Lin", partial(party.from_qq, party.member))
        await party.from_qq(party.member, "/init next")
        anns_turn = await party.on_discord("is up")
        assert anns_turn.pings == {ANN.id} and "Lin · QQ" in anns_turn.content
        assert (await strike("Ann", party.from_discord)).startswith("[Ann · Discord]")
        await discord.press(anns_turn, "Next turn")
        await party.on_qq("Pia is up")
        assert "Troll is down" in await strike("Pia", pia.say)
        assert "HP 30/30" in await party.qq.hear(user=keeper)
        assert "hp 30" not in discord.shown_in(party.channel).lower()
        await party.from_qq(keeper, "/init end")
        await party.on_discord("The fight is over")
        await page.close()


async def test_a_roll_waits_while_discords_api_fails(world):
    async with new_http() as http:
        party = await Party(world, http).bridge()
        party.discord.api.faults += [("/messages", web.Response(status=503)) for _ in range(3)]
        await party.from_qq(party.member, "/roll 4242")
        await party.on_discord("4242")


async def test_the_bridge_ends_with_its_channel(world):
    async with new_http() as http:
        party = await Party(world, http).bridge()
        await party.discord.gateway.dispatch("CHANNEL_DELETE", party.discord.channels[party.channel])
        assert "Discord channel" in await party.on_qq("its bridge has ended")


async def test_relayed_text_pings_nobody_and_a_page_shows_only_the_talk_that_is_passed_on(world):
    async with new_http() as http:
        party = await Party(world, http).bridge()
        token = re.search("[0-9a-z]{40,}", (await party.discord.slash("web token", party.channel)).content)[0]
        anns_page, _ = await Program(http, party.bot.port, token).follow()
        await party.from_qq(party.member, "between ourselves")
        await party.from_qq(party.admin, "/table talk on")
        await party.from_qq(party.member, f"@everyone <@{ANN.id}> <@&{ANN.id}> **ho**")
        talk = await party.on_discord("everyone")
        assert not talk.pings and "\\*\\*ho" in talk.content and "Lin (QQ)" in talk.content
        assert "ourselves" not in await heard_until(anns_page, "**ho**")
        await party.discord.slash("roll", party.channel, expression="7d1 for [CQ:at,qq=all]")
        assert "[CQ:at,qq=all]" in (roll := await party.on_qq("rolled 7")) and "<at" not in roll
        await anns_page.close()


async def test_the_bridge_ends_when_the_bot_is_removed_from_the_server(world):
    async with new_http() as http:
        party = await Party(world, http).bridge()
        await party.discord.gateway.dispatch("GUILD_DELETE", {"id": GUILD})
        assert "Discord channel" in await party.on_qq("its bridge has ended")
