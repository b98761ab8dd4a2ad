"""Answering a line of talk with the first of the operator's items that it fits."""

import asyncio
import logging
import random
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from tabard.actions import Happening, Message, Response, responder
from tabard.engine import Engine
from tabard.game import TABLE, Origin
from tabard.text import is_whole
from tabard_replies.cooldowns import Cooldowns
from tabard_replies.folder import folder_in
from tabard_replies.index import Index
from tabard_replies.items import MAX_LINE_CHARS, Item
from tabard_replies.saying import Occasion
from tabard_replies.switches import is_answered

log = logging.getLogger(__name__)

MAX_MATCHING_SECONDS = 0.5
MAX_STEPS_AT_ONCE = 2_000_000
"""A line that could take more is matched in a thread, so that no other table waits for it."""

_Match = tuple[Item, dict[str, str]]

_cooldowns = Cooldowns()
_thread = ThreadPoolExecutor(1, "matching")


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
    is_quick = len(text) * index.steps <= MAX_STEPS_AT_ONCE
    if not (found := _match(index, text) if is_quick else await _match_in_thread(index, text)):
        return ()
    item, groups = found
    if not (
        _cooldowns.is_ready(engine, origin, item.interval) and await is_answered(engine, origin, "keywords")
    ):
        return ()
    if responses := list(_responses(item, origin, Occasion([origin.speaker], groups))):
        _cooldowns.note(engine, origin, sum(each.delay for each in responses))
    return responses


def _match(index: Index, text: str, is_slow: bool = False) -> _Match | None:
    return (item, item.groups_in(text)) if (item := index.find(text, is_slow)) else None


async def _match_in_thread(index: Index, text: str) -> _Match | None:
    """Match a line in the thread. Its own table is waiting, so one that takes too long gets no reply."""
    try:
        async with asyncio.timeout(MAX_MATCHING_SECONDS):
            return await asyncio.wrap_future(_thread.submit(_match, index, text, is_slow=True))
    except TimeoutError:
        log.warning("A line got no keyword reply, since matching it took too long.")
        return None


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
