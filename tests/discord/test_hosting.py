"""Logs, manners and hosting on Discord."""

import asyncio
import re

import pytest

from tests.support.discord import ANN, BOB, BOT, GUILD, KIM, Person, payloads, until
from tests.support.model import says

shared = pytest.mark.asyncio(loop_scope="session")


@shared
async def test_a_log_warns_when_talk_cannot_be_read(discord, channel):
    started = await discord.replies(await discord.send(discord.command("log new", channel, name="One")), 2)
    assert "Recording" in started[0].content and "can't read talk" in started[1].content
    await discord.slash("roll", channel, expression="777")
    await discord.slash("roll", channel, expression="4242", hidden=True)
    text = (await discord.slash("log end", channel, format="markdown")).files["One.md"].decode()
    assert "777" in text and "4242" not in text

    await discord.overwrite(channel, BOT.id, deny=payloads.ATTACH_FILES)
    assert "One" in (await discord.say(f"{BOT} .log get", channel)).content
    apology = await discord.hear(channel)
    assert "Attach Files" in apology.content and ".exports/" in apology.content


@shared
async def test_bot_off_is_told_only_to_whoever_asks(discord, channel):
    await discord.slash("bot off", channel, KIM)
    reply = await discord.slash("roll", channel, expression="777")
    assert reply.is_ephemeral and "/bot on" in reply.content
    await discord.type(f"{BOT} .r 777", channel)
    assert "is on" in (await discord.say(f"{BOT} .bot on", channel, KIM)).content


@shared
async def test_a_command_may_name_several_bots(discord, channel):
    assert "is off" in (await discord.say(f".bot off {BOB} {BOT}", channel, KIM)).content
    assert "is on" in (await discord.say(f"{BOB} {BOT} .bot on", channel, KIM)).content
    await discord.say(f"{BOT} .st hp9", channel, BOB)
    assert "Bob" in (await discord.say(f"{BOT} {ANN} .st hp3 {BOB}", channel, KIM)).content


@shared
async def test_a_deleted_reply_leaves_the_log(discord, channel):
    await discord.slash("log new", channel, name="One")
    slashed = await discord.slash("roll", channel, expression="771")
    typed = await discord.say(f"{BOT} .r 770+2", channel)
    await discord.slash("roll", channel, expression="773")
    where = {"channel_id": channel, "guild_id": GUILD}
    await discord.gateway.dispatch("MESSAGE_DELETE_BULK", {"ids": [slashed.id, typed.id], **where})
    text = (await discord.say(f"{BOT} .log end", channel)).files["One.txt"].decode()
    assert [total for total in ("771", "772", "773") if total in text] == ["773"]


@shared
async def test_a_nickname_follows_the_sheet(discord, channel):
    person = Person("201", "Bartholomew Quillfeather")
    await discord.say(f"{BOT} .st hp9 hpmax12 ac15", channel, person)
    await discord.slash("card", channel, person)
    await discord.say(f"{BOT} .st hp-1", channel, person)
    await until(lambda: "HP8/12 AC15" in discord.api.nicknames.get(person.id, ""))
    assert discord.api.nicknames[person.id].startswith("Bartholomew")
    renamed = Person(person.id, discord.api.nicknames[person.id])
    reply = await discord.say(f"{BOT} .st hp-1", channel, renamed)
    assert "Bartholomew Quillfeather" in reply.content and "AC15" not in reply.content


@shared
async def test_a_log_names_emoji_channels_and_roles(discord, channel):
    await discord.gateway.dispatch("CHANNEL_UPDATE", {**discord.channels[channel], "name": "tavern"})
    role = {"id": "77", "name": "Party", "permissions": "0"}
    await discord.gateway.dispatch("GUILD_ROLE_CREATE", {"guild_id": GUILD, "role": role})
    await discord.slash("log new", channel, name="One")
    await discord.say(f"{BOT} .r 7 <:smile:123456789012345678> <a:wave:12> <#{channel}> <@&77>", channel)
    text = (await discord.say(f"{BOT} .log end", channel)).files["One.txt"].decode()
    assert text.count(":smile: :wave: #tavern @Party") == 2


async def test_a_log_follows_edits_and_keeps_relayed_lines(own_discord, start_bot):
    discord, channel = own_discord, own_discord.channel()
    discord.content_is_on = True
    bot = await start_bot(**discord.settings)
    await discord.ready()

    async def logged(command):
        text = (await discord.say(command, channel)).files["One.txt"].decode()
        return re.findall(r"^(.*)\(([0-9]+)\) .*\n(.*)", text, re.MULTILINE)

    await discord.say(".log new One", channel)
    first, second = [await discord.type(text, channel) for text in ("My number is 5550100", "Hm")]
    original = await discord.type("m: I draw my sword.", channel, BOB)
    copy = await discord.relay("I draw my sword.", channel, "Mira")
    await discord.delete(original, channel)
    await discord.delete(await discord.type("g: .r 4242", channel, BOB), channel)
    for text, name in [(".r 4242", "Goblin"), ("A new commit", "GitHub")]:
        await discord.relay(text, channel, name)
    for text in ("I wait", "I wave."):
        await discord.edit(first, text, channel)
    await discord.edit(second, ".secret set butler guilty", channel)
    assert "Ann: I wave." in (await discord.say(".log read", channel)).content
    lines = [("Ann", ANN.id, "I wave."), ("Ann", ANN.id, ".secret")]
    lines += [("Mira", BOB.id, "I draw my sword."), ("Goblin", BOB.id, ".r")]
    assert await logged(".log get") == await logged(".log end") == lines

    await discord.edit(copy, "I sheathe it.", channel, Person("600", "Mira"), webhook_id="600")
    assert (await logged(".log get"))[2] == ("Mira", BOB.id, "I sheathe it.")
    await discord.type(f"<@&{payloads.BOT_ROLE}> .r 777", channel)
    assert "777" in (await discord.hear(channel)).content
    await bot.stop()
    stored = "".join(path.read_text("utf-8") for path in (bot.folder / "data/tables").iterdir())
    assert "I wave." in stored and not re.search("5550100|I wait|guilty", stored)


async def test_a_hosted_bot(own_discord, start_bot, model):
    discord, operator = own_discord, Person("300", "Opal")
    discord.content_is_on = True
    channel, dm = discord.channel(), discord.dm(operator.id)
    await start_bot(
        **discord.settings, **model.settings, SUPERUSERS="discord:300", TABARD_DISCORD_SHARD="0/2"
    )
    await discord.ready()
    assert discord.gateway.identifies[0]["shard"] == [0, 2]

    assert "read talk" not in (await discord.say(".log new One", channel)).content
    await discord.say(".nn Mira", channel)
    for id, words in enumerate(["I open the door.", "Oops", "Spam", "More spam"], 1):
        await discord.type(words, channel, id=str(id))
    where = {"channel_id": channel, "guild_id": GUILD}
    await discord.gateway.dispatch("MESSAGE_DELETE", {"id": "2", **where})
    await discord.gateway.dispatch("MESSAGE_DELETE_BULK", {"ids": ["3", "4"], **where})
    model.script = [says("It creaks.")]
    await discord.slash("gm", channel, text="I listen.")
    text = (await discord.say(".log end", channel)).files["One.txt"].decode()
    assert [entry.split("\n")[1] for entry in text.split("\n\n")[2:-1]] == [
        "I open the door.",
        "I listen.",
        "It creaks.",
    ]
    assert text.count(f"Mira({ANN.id})") == 3

    await discord.say(f".ban add {BOB.id}", dm, operator)
    ignored = await discord.send(discord.command("roll", channel, BOB))
    await discord.say(f".ban add group {GUILD}", dm, operator)
    await discord.type(".r 1", channel)
    assert "discord:900" in (await discord.say(".admin status", dm, operator)).content
    await discord.say(f".ban rm group {GUILD}", dm, operator)
    assert "777" in (await discord.say(".r 777", channel)).content and not ignored.first_answer

    await discord.say(".ban add group 801", dm, operator)
    for id, word in [("800", "added"), ("801", "left")]:
        await discord.gateway.dispatch("GUILD_CREATE", {**payloads.guild([]), "id": id})
        assert word in (await discord.hear(dm)).content
    for gone in ({"id": "801"}, {"id": GUILD, "unavailable": True}, {"id": "800"}):
        await discord.gateway.dispatch("GUILD_DELETE", gone)
    assert "removed from group discord:800" in (await discord.hear(dm)).content.replace("\\", "")
    assert (await discord.slash("dismiss", channel)).is_ephemeral
    await discord.slash("dismiss", channel, KIM)
    await until(lambda: discord.api.left == ["801", GUILD])


@shared
async def test_the_word_filter_covers_a_quote_and_warns_for_a_slash_command(world, discord, channel):
    (folder := world.bot.folder / "data/censor").mkdir()
    (folder / "words.txt").write_text("#notice\nspoiler\n#danger\ngrue\n")
    async with asyncio.timeout(30):
        while "■" not in (await discord.slash("roll", channel, expression="1 spoiler")).content:
            await asyncio.sleep(0.25)
    world.model.script = [says("No.")]
    assert (await discord.slash("gm", channel, text="a spoiler")).content.startswith("> a ■■■■■■■\n")
    assert "■■■■" in (await discord.slash("roll", channel, expression="1 grue")).content
    assert "doesn't allow" in (await discord.hear(channel)).content
