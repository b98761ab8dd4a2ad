"""From the feed into the log that is recording, and out again when a message is recalled."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest

from tabard.actions import Happening, Refusal, on, registry, say, scribe
from tabard.actions.engine import Engine
from tabard.actions.line import Message
from tabard.actions.registry import PREFIXES
from tabard.actions.reply import Reply, flowed, spoken
from tabard.dice import DiceError
from tabard.game import TABLE, Table
from tabard.game.people import NARRATOR
from tabard.store import Document, PartitionId, Transaction
from tabard.text import clip, narrow
from tabard.wording import plain, render, voice
from tabard_log import exports
from tabard_log.observers import is_observer
from tabard_log.shelf import Kind, Line, Log, Shelf

LONGEST_LINE = 10_000
_RECALLABLE_LINES = 5_000
_RECALLABLE_LOGS = 3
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


@on("recalled")
async def strike_out(engine: Engine, happening: Happening) -> None:
    table, ids = happening.origin.chat.table, set(happening.details["ids"])

    def numbers(items: Iterator[Document]) -> list[int]:
        # Only the newest of each id, since a QQ client may use one again.
        found = {item["id"]: item["number"] for item in [*islice(items, _RECALLABLE_LINES)][::-1]}
        return [found[id] for id in ids if id in found]

    def mark(transaction: Transaction) -> tuple[Log, bool] | None:
        shelf = Shelf(transaction, table)
        for log in shelf.all()[:_RECALLABLE_LOGS]:
            if found := transaction.search(shelf.partition, log.stream, numbers):
                for number in found:
                    shelf.recall(shelf.get(log.id) or log, number)
                return log, bool(shelf.open and shelf.open.id == log.id)
        return None

    if struck := await engine.store.transact(mark):
        log, is_open = struck
        await exports.discard(engine.settings, log)
        if not is_open:
            await purge(engine, table, log)


async def purge(engine: Engine, table: str, log: Log) -> None:
    """Take recalled lines out of the store. It means rewriting the log, so it waits until that has ended."""
    if recalls := await engine.store.transact(lambda transaction: Shelf(transaction, table).recalls(log)):
        await engine.store.rewrite(
            PartitionId("tables", table), log.stream, lambda item: None if item["number"] in recalls else item
        )
