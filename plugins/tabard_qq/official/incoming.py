"""Reading the official API's message events as `Message`s."""

import re
from collections.abc import Callable
from dataclasses import replace

from nonebot.adapters.qq.utils import unescape

from tabard.actions import Mention, Message, registry
from tabard.game import MAX_NAME_CHARS, Origin
from tabard.text import one_line
from tabard_qq.official.events import ChatEvent, Kind

_TAG = re.compile(
    r"""<@!?(?P<old>[\w-]{1,64})> | <qqbot-at-user\ id="(?P<new>[\w-]{1,64})"\ ?/>
    | (?P<crowd><qqbot-at-everyone\ ?/>) | <faceType=[^<>]{0,500}> | <emoji:\w{1,20}>""",
    re.VERBOSE | re.ASCII,
)
_OPENING_MENTION = re.compile(r"\s*<(?:@|qqbot-at-user )[^<>]{1,80}>")


def read_message(event: ChatEvent, origin: Origin, name_of: Callable[[str], str], bot_name: str) -> Message:
    """Return a message without its quote, or the mentions that only say whom it is for.

    Args:
        name_of: Returns the name for an openid, where the event has none.
        bot_name: What the bot is called, which is all that marks a quoted message as its own.
    """
    message = _flatten(event.content, event, origin, name_of)
    if (quote := event.quote) is None:
        return message
    # QQ itself opens a reply with a mention of the quote's author.
    if opening := _OPENING_MENTION.match(event.content):
        bare = _flatten(event.content[opening.end() :], event, origin, name_of)
        message = bare if registry.recognise(replace(bare, addresses_bot=False)) else message
    is_ours = quote.author.bot and quote.author.username == bot_name
    if is_ours or (message.addresses_bot and not (quote.author.id or quote.author.username)):
        return replace(message, addresses_bot=False, answers=unescape(quote.content))
    return replace(message, addresses_bot=False)


def _flatten(content: str, event: ChatEvent, origin: Origin, name_of: Callable[[str], str]) -> Message:
    people = {id: each for each in event.mentions for id in (each.id, each.member_openid) if id}
    text, mentions, position, is_tagged = "", [], 0, False
    addresses_bot = event.kind is Kind.MENTION
    for tag in _TAG.finditer(content):
        text += unescape(content[position : tag.start()])
        text, position = text if text.strip() else "", tag.end()
        person = people.get(id := tag["old"] or tag["new"])
        if tag["crowd"] or id == "all":  # It is no user, so it reads as if it were typed.
            text += "@全体成员 "
        elif person and person.is_you:
            addresses_bot, is_tagged = addresses_bot or not text, True
        elif id:
            id = (person and person.member_openid) or id
            known = (person and person.username) or name_of(id)
            name = "@" + one_line(known, MAX_NAME_CHARS).removeprefix("@")
            mentions.append(Mention(f"qqbot:{id}", len(text), len(text) + len(name)))
            text += name
    rest = unescape(content[position:])
    # QQ may have taken the bot's own tag out already.
    addresses_bot = addresses_bot or (not is_tagged and any(each.is_you for each in people.values()))
    return Message(
        origin, text + rest if text else rest.lstrip(), tuple(mentions), addresses_bot, id=event.id
    )
