"""Reading a post as a `Message`."""

import asyncio
import string
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile

from tabard.actions import Mention, Message, Trait, registry
from tabard.engine import Engine
from tabard.game import MAX_NAME_CHARS, Membership, Origin, Speaker, UserId, without_numbers
from tabard.text import narrow, one_line
from tabard_qq.account import members
from tabard_qq.account.client import NO_ANSWER, Client
from tabard_qq.account.events import EVERYONE, Piece, Post, Quoted, chat_of

_MAX_QUOTE_SECONDS = 3.0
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


async def origin_of(client: Client, post: Post, engine: Engine) -> Origin:
    """Return who has sent a message, and where. It asks the client only for what the event lacks."""
    chat, user = chat_of(post, engine.settings.lang), f"qq:{post.user}"
    if post.is_anonymous:
        return Origin("qq", chat, Speaker("qq:anonymous", post.nickname or "?", is_anonymous=True))
    name = without_numbers(post.card.strip()) or post.nickname
    if name is None:
        name = await members.nickname_of(client, post.user)
    is_admin = post.role in ("owner", "admin")
    # A client that doesn't find the sender leaves out their role.
    if post.group and not post.role and (known := engine.present.at(chat.table).get(user)) and known.is_admin:
        is_admin = await members.rank_of(client, post.group, post.user) is Membership.ADMIN
    return Origin("qq", chat, Speaker(user, name or str(post.user), is_admin))


def is_flood(post: Post, engine: Engine) -> bool:
    """Whether a post is a flooder's command, for any bot, and is dropped. A log may want even their talk."""
    if not engine.rate_limiter.has_warned(user := f"qq:{post.user}"):
        return False
    message = Message(Origin("qq", chat_of(post), Speaker(user, "")), post.text)
    return registry.recognise(message) is not None and engine.rate_limiter.sheds(user)


async def read_message(client: Client, post: Post, origin: Origin, engine: Engine) -> Message:
    """Return a message without its quote, or the mentions that only say whom a command is for."""
    account = str(client.account)
    opening = list(takewhile(lambda piece: piece.user or not piece.text.strip(), post.pieces))
    addressees = list(dict.fromkeys(piece.user for piece in opening if piece.user))
    flatten = partial(_flatten, origin, engine.present.at(origin.chat.table), account)

    rest = post.pieces[len(opening) :]
    command = flatten(rest)
    if command.mentions and any(piece.user == account for piece in rest) and not registry.recognise(command):
        # `.bot off @another` is no command of ours, but `.bot off @another @us` is.
        bare = flatten([piece for piece in rest if not piece.user])
        command = bare if registry.recognise(bare) else command
    if (number := number_at_end(command.text)) in (account, account[-4:]) and is_switch(command):
        command = replace(command, text=command.text.rstrip()[: -len(number)])
    if not (addressees or post.quote):
        return command
    if registry.recognise(command):
        if not addressees or await _is_for_us(client, post, addressees):
            return command
    elif post.quote and addressees in ([], [account]):
        answered = client.sent.get(post.quote, "")
        if not answered and (addressees or post.quoted):  # It may be from before a restart.
            quoted = post.quoted or await look_up_quote(client, post)
            answered = quoted.text if quoted and quoted.author == account else ""
        return replace(command, answers=answered)
    if not addressees:
        return command
    return replace(flatten(post.pieces), addresses_bot=addressees[0] == account and not post.quote)


def is_switch(message: Message) -> bool:
    """Whether a message is a command that switches the bot on or off."""
    return Trait.SWITCHES_BOT in registry.traits_of(registry.command_in(message))


def number_at_end(text: str) -> str:
    """Return a text's last digits. As in Dice!, `.bot off 1234` is for the bot whose number ends in them."""
    words = narrow(text).rstrip()
    return words[len(words.rstrip(string.digits)) :]


async def look_up_quote(client: Client, post: Post) -> Quoted | None:
    """Ask the client for the message that a post replies to, and return None if it can't say."""
    with suppress(*NO_ANSWER):
        async with asyncio.timeout(_MAX_QUOTE_SECONDS):
            return await client.quoted_by(post)
    return None


async def _is_for_us(client: Client, post: Post, addressees: list[str]) -> bool:
    """Whether a command that opens with mentions is ours. QQ itself adds one of a quote's author."""
    account = str(client.account)
    if post.quote and len(addressees) > 1:
        return account in addressees[1:]
    if post.quote and addressees[0] != account:
        quoted = post.quoted or await look_up_quote(client, post)
        return quoted is None or quoted.author == addressees[0]
    return account in addressees


def _flatten(origin: Origin, present: Mapping[UserId, Speaker], account: str, pieces: list[Piece]) -> Message:
    text, mentions = "", []
    for piece in pieces:
        if not piece.user:
            text += piece.text
        elif piece.user == EVERYONE:  # It is no user, so it reads as if it were typed.
            text += "@全体成员 "
        elif piece.user != account:
            speaker = present.get(user := f"qq:{piece.user}")
            known = speaker.name if speaker else without_numbers(piece.text or piece.user)
            name = "@" + one_line(known, MAX_NAME_CHARS).removeprefix("@")
            mentions.append(Mention(user, len(text), len(text) + len(name)))
            text += name
    return Message(origin, text, tuple(mentions))
