"""Slash commands: how they are registered, read and completed."""

import pytest

from tests.support.discord import ADMINISTRATOR, ANN, BOB, BOT, KIM, Person, payloads

pytestmark = pytest.mark.asyncio(loop_scope="session")


def options(discord, name):
    node = {"options": discord.api.registrations[0]}
    for word in name.split():
        node = next(option for option in node["options"] if option["name"] == word)
    return {option["name"]: option for option in node["options"]}


async def test_options_are_the_arguments(discord):
    assert len(discord.api.registrations) == 1
    roll, write = options(discord, "roll"), options(discord, "kv set")
    assert (roll["expression"]["type"], roll["hidden"]["type"]) == (3, 5)
    assert list(write)[:3] == ["key", "value", "scope"]
    assert {"user", "group"} <= {choice["value"] for choice in write["scope"]["choices"]}
    assert write["user_id"]["type"] == 6
    assert options(discord, "gm")["text"]["required"]
    assert "entry" not in options(discord, "undo")


async def test_a_later_plugins_arguments_arrive_with_their_types(discord, channel):
    offered = options(discord, "probe types")
    kinds = {name: option["type"] for name, option in offered.items()}
    assert kinds == {"count": 4, "flag": 5, "ratio": 10, "mood": 3, "skill": 3, "target": 6, "target_npc": 3}
    assert (offered["count"]["min_value"], offered["count"]["max_value"]) == (1, 9)
    assert offered["count"]["description_localizations"]["zh-CN"] == "用于测试"
    reply = await discord.slash(
        "probe types", channel, count=3, flag=True, ratio=0.5, mood="wild", target=BOB
    )
    assert (
        reply.content == "{'flag': True, 'count': 3, 'ratio': 0.5, 'mood': 'wild', 'target': 'discord:102'}"
    )


async def test_arguments_that_dont_fit_are_text_for_the_commands_own_parser(discord, channel):
    assert list(options(discord, "probe sum")) == ["text"]
    assert (await discord.slash("probe sum", channel, text=f"1 2 3 {BOB}")).content == "6 for discord:102"
    refusal = await discord.slash("probe sum", channel, text="one two")
    assert refusal.is_ephemeral and "numbers" in refusal.content


async def test_a_command_that_discord_still_shows_is_refused_in_words(discord, channel):
    event = discord.command("roll", channel)
    event["data"]["name"] = "retired"
    reply = await discord.reply_to(event)
    assert reply.is_ephemeral and "no longer" in reply.content


async def test_autocomplete_offers_ones_own_keys(discord, channel):
    await discord.slash("kv set", channel, key="zeal", value="1")
    await discord.slash("kv set", channel, key="ooze", value="2")
    await discord.slash("kv set", channel, BOB, key="zebra", value="3")
    await discord.slash("kv set", channel, key="zenith", value="4", scope="group")
    assert await discord.suggest("kv get", channel, "key", key="ZE") == ["zeal", "ooze"]
    assert await discord.suggest("kv get", channel, "key", BOB, key="ze") == ["zebra"]
    assert await discord.suggest("kv get", channel, "key", key="ze", scope="group") == ["zenith"]
    assert await discord.suggest("kv get", discord.channel(), "key", key="ze") == []


async def test_a_keepers_suggestions_are_for_keepers(discord, channel):
    assert await discord.suggest("probe turn end", channel, "villain", KIM, villain="") == ["the butler"]
    assert await discord.suggest("probe turn end", channel, "villain", ANN, villain="") == []


async def test_more_choices_than_discord_lists_are_completed(discord, channel):
    assert len(await discord.suggest("probe types", channel, "skill", skill="")) == 25
    assert await discord.suggest("probe types", channel, "skill", skill="39") == ["skill39"]


async def test_a_thread_plays_at_its_channels_table(discord, channel):
    await discord.slash("kv set", discord.channel(parent=channel), key="gold", value="4242")
    assert "4242" in (await discord.slash("kv get", channel, key="gold")).content
    for elsewhere in (discord.channel(), discord.dm(ANN.id)):
        assert "4242" not in (await discord.slash("kv get", elsewhere, key="gold")).content


@pytest.mark.parametrize(
    ("person", "may"), [(ANN, False), (KIM, True), (Person("104", "Al", ADMINISTRATOR), True)]
)
async def test_manage_server_or_administrator_makes_an_admin(discord, channel, person, may):
    reply = await discord.slash("probe turn end", channel, person)
    assert (reply.content == "Ended.", reply.is_ephemeral) == (may, not may)


async def test_a_keeper_picks_a_player_from_the_list(discord, channel):
    await discord.slash("roll", channel, BOB)
    assert (await discord.slash("kv set", channel, key="gold", value="1", user_id=BOB)).is_ephemeral
    await discord.slash("kv set", channel, KIM, key="gold", value="4242", user_id=BOB)
    assert "4242" in (await discord.slash("kv get", channel, BOB, key="gold")).content


async def test_a_table_starts_in_its_locale_with_dnd(discord, channel):
    in_server, in_dm = (
        discord.command("probe where", channel),
        discord.command("probe where", discord.dm("7")),
    )
    assert (await discord.reply_to({**in_server, "locale": "zh-CN"})).content == "zh dnd"
    assert (await discord.reply_to({**in_dm, "locale": "zh-TW"})).content == "zh dnd"
    in_china = {**discord.command("probe where", channel), "guild_locale": "zh-CN"}
    assert (await discord.reply_to(in_china)).content == "zh dnd"

    await discord.gateway.dispatch("GUILD_UPDATE", {**payloads.guild([]), "features": ["COMMUNITY"]})
    in_community = {**discord.command("probe where", channel), "locale": "zh-CN"}
    assert (await discord.reply_to(in_community)).content == "en dnd"
    await discord.gateway.dispatch("GUILD_UPDATE", payloads.guild([]))


async def test_unknown_enum_values_lose_no_interaction(discord, channel):
    event = discord.command("roll", channel, expression="4242")
    event["guild"]["features"] = ["GUILD_TAGS", "NOT_INVENTED_YET"]
    event["channel"] = {**event["channel"], "type": 99}
    event["member"]["user"]["premium_type"] = 99
    roll = await discord.reply_to({**event, "context": 99, "entitlements": [{"type": 99}]})
    press = {**discord.button(roll, "Roll again"), "message": {"type": 99, "components": [{"type": 99}]}}
    assert "4242" in (await discord.reply_to(press)).content


async def test_a_repeated_interaction_runs_once(discord, channel):
    event = discord.command("kv add", channel, key="gold", delta="1000")
    await discord.send(event)
    await discord.reply_to(event)
    assert "1001" in (await discord.slash("kv add", channel, key="gold", delta="1")).content


async def test_commands_run_in_the_order_they_arrive(discord, channel):
    sent = [await discord.send(discord.command("kv add", channel, key="n", delta="1")) for _ in range(20)]
    for total, exchange in enumerate(sent, 1):
        assert f"**{total}**" in (await discord.replies(exchange, 1))[0].content


async def test_qq_and_discord_are_served_at_once_and_kept_apart(qq, discord, channel):
    await discord.slash("kv set", channel, key="gold", value="4242")
    assert "4242" not in await qq.say("/kv get gold", user=int(ANN.id), group=int(channel))
    assert "777" in await qq.say(".r 777", group=1)


async def test_a_table_keeps_the_language_of_its_first_change(discord, channel):
    await discord.reply_to({**discord.command("kv set", channel, key="hp", value="3"), "locale": "zh-CN"})
    assert (await discord.slash("probe where", channel)).content == "zh dnd"
    assert "掷出了" in (await discord.say(f"{BOT} .r 1d6", channel)).content
