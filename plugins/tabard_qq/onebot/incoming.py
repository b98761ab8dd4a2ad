"""Reading a OneBot message event as a `Message`."""

import asyncio
import string
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from nonebot.adapters.onebot.v11 import Bot, GroupMessageEvent, MessageEvent, MessageSegment
from nonebot.adapters.onebot.v11 import Message as Segments
from nonebot.exception import AdapterException
from pydantic import TypeAdapter

from tabard.actions import Mention, Message, Trait, registry
from tabard.engine import Engine, platform_for
from tabard.game import MAX_NAME_CHARS, Chat, Membership, Origin, Speaker, UserId, without_numbers
from tabard.text import narrow, one_line
from tabard.wording import Lang
from tabard_qq.onebot import members

_MAX_QUOTE_SECONDS = 3.0
_TEMPORARY_SESSION = "临时会话"
# The numbers that QQ keeps for official bots. No event marks one, so LLBot and SealDice go by these too.
_OFFICIAL_BOTS = (
    (66_600_000, 66_600_000),
    (2_854_196_301, 2_854_216_399),
    (3_328_144_510, 3_328_144_510),
    (3_889_000_000, 3_889_999_999),
    (4_010_000_000, 4_019_999_999),
)


def is_official_bot(user: int) -> bool:
    """Whether a number is that of one of QQ's official bots."""
    return any(first <= user <= last for first, last in _OFFICIAL_BOTS)


def chat_of(user: int, group: int | None, lang: Lang | None = None) -> Chat:
    """Return a group's chat, or without a group the user's private one."""
    return platform_for("qq").chat(str(group or user), lang, is_private=not group)


def chat_of_message(event: MessageEvent, lang: Lang | None = None) -> Chat:
    """Return a message's chat. A temporary session has a `group_id` too, so only the kind can tell."""
    return chat_of(event.user_id, event.group_id if isinstance(event, GroupMessageEvent) else None, lang)


async def origin_of(bot: Bot, event: MessageEvent, engine: Engine) -> Origin:
    """Return who has sent a message, and where. It asks the client only for what the event lacks."""
    chat, sender, user = chat_of_message(event, engine.settings.lang), event.sender, f"qq:{event.user_id}"
    name, is_admin = sender.nickname or str(event.user_id), False
    # When NapCat doesn't find a sender, it names them after the kind of chat, or leaves out their role.
    if not isinstance(event, GroupMessageEvent):
        if event.sub_type == "group" and name == _TEMPORARY_SESSION:
            name = await members.nickname_of(bot, event.user_id)
    elif event.anonymous or event.sub_type == "anonymous":
        name = event.anonymous.name if event.anonymous else "?"
        return Origin("qq", chat, Speaker("qq:anonymous", name, is_anonymous=True))
    else:
        name = without_numbers((sender.card or "").strip()) or name
        is_admin = sender.role in ("owner", "admin")
        if not sender.role and (known := engine.present.at(chat.table).get(user)) and known.is_admin:
            is_admin = await members.rank_of(bot, event.group_id, event.user_id) is Membership.ADMIN
    return Origin("qq", chat, Speaker(user, name, is_admin))


def looks_like_command(event: MessageEvent) -> bool:
    """Whether a message's text alone is a command, whichever bot it is for."""
    origin = Origin("qq", chat_of_message(event), Speaker(f"qq:{event.user_id}", ""))
    return registry.recognise(Message(origin, event.get_plaintext())) is not None


async def read_message(
    bot: Bot, event: MessageEvent, origin: Origin, engine: Engine, sent: Mapping[str, str]
) -> Message:
    """Return a message without its quote, or the mentions that only say whom a command is for.

    Args:
        sent: How each of the account's latest messages starts, by its id.
    """
    quote = next((segment for segment in event.original_message if segment.type == "reply"), None)
    segments = [segment for segment in event.original_message if segment.type in ("text", "at")]
    opening = list(takewhile(lambda s: s.type == "at" or not str(s.data.get("text", "")).strip(), segments))
    addressees = list(dict.fromkeys(str(s.data.get("qq")) for s in opening if s.type == "at"))
    flatten = partial(_flatten, origin, engine.present.at(origin.chat.table), bot.self_id)

    rest = segments[len(opening) :]
    command = flatten(rest)
    if command.mentions and _mentions(rest, bot.self_id) and not registry.recognise(command):
        # `.bot off @another` is no command of ours, but `.bot off @another @us` is.
        bare = flatten([segment for segment in rest if segment.type == "text"])
        command = bare if registry.recognise(bare) else command
    if (number := number_at_end(command.text)) in (bot.self_id, bot.self_id[-4:]) and is_switch(command):
        command = replace(command, text=command.text.rstrip()[: -len(number)])
    if not (addressees or quote):
        return command
    if registry.recognise(command):
        if not addressees or await _is_for_us(bot, event, addressees, quote):
            return command
    elif quote and addressees in ([], [bot.self_id]):
        answered = sent.get(str(quote.data.get("id")), "")
        if addressees and not answered:  # It may be from before a restart.
            author, text = await _quoted(bot, event, quote)
            answered = text if author == bot.self_id else ""
        return replace(command, answers=answered)
    if not addressees:
        return command
    return replace(flatten(segments), addresses_bot=addressees[0] == bot.self_id and not quote)


def is_switch(message: Message) -> bool:
    """Whether a message is a command that switches the bot on or off."""
    return Trait.SWITCHES_BOT in registry.traits_of(registry.command_in(message))


def number_at_end(text: str) -> str:
    """Return a text's last digits. As in Dice!, `.bot off 1234` is for the bot whose number ends in them."""
    words = narrow(text).rstrip()
    return words[len(words.rstrip(string.digits)) :]


async def _is_for_us(
    bot: Bot, event: MessageEvent, addressees: list[str], quote: MessageSegment | None
) -> bool:
    """Whether a command that opens with mentions is ours. QQ itself adds one of a quote's author."""
    if quote and len(addressees) > 1:
        return bot.self_id in addressees[1:]
    if quote and addressees[0] != bot.self_id:
        return (await _quoted(bot, event, quote))[0] in (None, addressees[0])
    return bot.self_id in addressees


def _mentions(segments: list[MessageSegment], user: str) -> bool:
    return any(segment.type == "at" and str(segment.data.get("qq")) == user for segment in segments)


def _flatten(
    origin: Origin, present: Mapping[UserId, Speaker], self_id: str, segments: list[MessageSegment]
) -> Message:
    text, mentions = "", []
    for segment in segments:
        if segment.type == "text":
            text += str(segment.data.get("text", ""))
        elif (qq := str(segment.data.get("qq"))) == "all":  # It is no user, so it reads as if it were typed.
            text += "@全体成员 "
        elif qq != self_id:
            speaker = present.get(f"qq:{qq}")
            known = speaker.name if speaker else without_numbers(str(segment.data.get("name") or qq))
            name = "@" + one_line(known, MAX_NAME_CHARS).removeprefix("@")
            mentions.append(Mention(f"qq:{qq}", len(text), len(text) + len(name)))
            text += name
    return Message(origin, text, tuple(mentions))


async def _quoted(bot: Bot, event: MessageEvent, quote: MessageSegment) -> tuple[str | None, str]:
    """Return the author and the text of a quoted message. The author is None if the client can't say."""
    if event.reply:
        return str(event.reply.sender.user_id), event.reply.message.extract_plain_text()
    found = await look_up_message(bot, quote)
    return (found.author, found.content.extract_plain_text()) if found else (None, "")


class StoredMessage(NamedTuple):
    """An earlier message, as the client has kept it."""

    author: str
    content: Segments
    is_in_group: bool
    group: int | None
    """The group's number, which not every client gives."""


async def look_up_message(bot: Bot, quote: MessageSegment) -> StoredMessage | None:
    """Ask the client for a quoted message, and return None if it can't say."""
    with suppress(AdapterException, TimeoutError, LookupError, TypeError, ValueError):
        async with asyncio.timeout(_MAX_QUOTE_SECONDS):
            found = await bot.get_msg(message_id=int(quote.data["id"]))
        content = TypeAdapter(Segments).validate_python(found.get("message", ""))
        is_in_group = found.get("message_type") == "group"
        group = int(found["group_id"]) if is_in_group and found.get("group_id") else None
        return StoredMessage(str(found["sender"]["user_id"]), content, is_in_group, group)
    return None
