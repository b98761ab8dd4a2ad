"""From the feed into the log that is recording."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from tabard.actions import Refusal, registry, say, scribe
from tabard.actions.engine import Engine
from tabard.actions.line import Message
from tabard.actions.registry import PREFIXES
from tabard.actions.reply import Reply, flowed, spoken
from tabard.dice import DiceError
from tabard.game import TABLE, Table
from tabard.game.people import NARRATOR
from tabard.store import Transaction
from tabard.text import clip, narrow
from tabard.wording import plain, render, voice
from tabard_log.observers import is_observer
from tabard_log.shelf import Kind, Line, Shelf

LONGEST_LINE = 10_000
_LIKE_A_COMMAND = re.compile(rf"[{''.join(PREFIXES)}][A-Za-z]")
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


@scribe(lambda transaction, table: Shelf(transaction, table).recording is not None)
async def record(engine: Engine, events: Sequence[Message | Reply]) -> None:
    def write(transaction: Transaction) -> None:
        shelf, now = Shelf(transaction, events[0].origin.chat.table), round(engine.clock(), 3)
        if not (log := shelf.recording):
            return
        number = log.written
        for event in _on_record(events):
            table = engine.view(transaction, event.origin)
            kind, name, text = _said(event, table) if isinstance(event, Message) else _answered(event)
            if text := _UNWRITABLE.sub("", clip(text, LONGEST_LINE)).strip():
                number += 1
                line = Line(number, now, kind, event.origin.speaker.user, name, text, event.id)
                transaction.append(shelf.partition, log.stream, line._asdict())
        if number > log.written:
            shelf.put(log._replace(written=number, latest=now))

    await engine.store.transact(write)


def _on_record(events: Sequence[Message | Reply]) -> Iterator[Message | Reply]:
    """A command is followed at once by its reply, which shows whether it asked for something hidden."""
    for event, following in zip_longest(events, events[1:]):
        if isinstance(event, Reply):
            if event.ok:
                yield event
        elif not (isinstance(following, Reply) and following.origin is event.origin and _hides(following)):
            yield event


def _hides(reply: Reply) -> bool:
    return reply.ok and any(part.audience != TABLE or part.off_record for part in reply.parts)


def _said(message: Message, table: Table) -> tuple[Kind, str, str]:
    name, text = table.cast.active().owner, message.text.strip()
    if narrow(text[:1]) in PREFIXES and (read := registry.recognise(message)):
        words = ""
        with suppress(Refusal, DiceError):
            words = spoken(read())
        if not words:
            return "command", name, "" if registry.command_in(message) == "log" else text
        text = words
    elif _LIKE_A_COMMAND.match(narrow(text[:2])):  # It is mistyped, or another bot's.
        return "command", name, text
    elif message.mentions:
        text = _with_characters(message, table)
    is_aside = text.startswith(("(", "（")) or is_observer(table, message.origin.speaker.user)
    return "ooc" if is_aside else "talk", name, text


def _with_characters(message: Message, table: Table) -> str:
    """Those who are mentioned go by their characters' names too."""
    text, players = message.text, table.roster.players
    for user, start, end in reversed(message.mentions):
        if user in players:
            text = f"{text[:start]}@{table.cast.active(user).owner}{text[end:]}"
    return text.strip()


def _answered(reply: Reply) -> tuple[Kind, str, str]:
    is_narration = reply.origin.speaker.user == NARRATOR or reply.origin.door == "gm"
    name = plain(render(say("log.narrator" if is_narration else "log.bot"), reply.lang, voice))
    text = plain(flowed([part for part in reply.public if not part.off_record]))
    return "narration" if is_narration else "reply", name, text
