"""Answering a line of talk with the first of the operator's items that it fits."""

import asyncio
import random
from collections.abc import Iterator, Sequence

from tabard.actions import Happening, Message, Response, responder
from tabard.engine import Engine
from tabard.game import TABLE, Origin
from tabard.text import is_whole
from tabard_replies.cooldowns import Cooldowns
from tabard_replies.folder import folder_in
from tabard_replies.items import MAX_LINE_CHARS, Item
from tabard_replies.saying import Occasion
from tabard_replies.switches import is_answered

_MAX_STEPS_AT_ONCE = 1_000_000
"""A line that could take more is matched in a thread, so that no other table waits for it."""

_cooldowns = Cooldowns()


@responder("talk")
async def answer_keywords(engine: Engine, happening: Happening) -> Sequence[Response]:
    """Return the messages of the item that a line fits, unless replies are off or cooling down."""
    folder, origin = folder_in(engine.settings.data), happening.origin
    index = (folder.fresh() or await folder.reload()).index
    if not index.items:
        return ()
    text = _without_mentions(happening.details["message"])
    if not (0 < len(text) <= MAX_LINE_CHARS and is_whole(text)):
        return ()
    is_quick = len(text) * index.steps <= _MAX_STEPS_AT_ONCE
    item = index.find(text) if is_quick else await asyncio.to_thread(index.find, text)
    if not (item and _cooldowns.is_ready(engine, origin, item.interval)):
        return ()
    if not await is_answered(engine, origin, "keywords"):
        return ()
    groups = item.groups_in(text) if is_quick else await asyncio.to_thread(item.groups_in, text)
    if responses := list(_responses(item, origin, Occasion([origin.speaker], groups))):
        _cooldowns.note(engine, origin, sum(each.delay for each in responses))
    return responses


def _without_mentions(message: Message) -> str:
    text = message.text
    for _, start, end in reversed(message.mentions):
        text = text[:start] + text[end:]
    return text.strip()


def _responses(item: Item, origin: Origin, occasion: Occasion) -> Iterator[Response]:
    for place, delay, templates, weights in item.answers:
        [template] = random.choices(templates, weights)  # Not the table's dice: it is no part of the game.
        if place == "replyPrivate" and not origin.chat.is_private:
            if not origin.speaker.is_anonymous:
                yield from occasion.responses(template, delay, origin.speaker.user)
        elif not (place == "replyGroup" and origin.chat.is_private):
            yield from occasion.responses(template, delay, TABLE)
