"""What a log keeps of a message or a reply."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from tabard.actions import Message, Refusal, Reply, Text, flowed, registry, say, spoken
from tabard.actions.parsing import PREFIXES
from tabard.dice import DiceError
from tabard.game import NARRATOR, TABLE, Table
from tabard.text import clip, narrow, nearest
from tabard.wording import Lang, plain, render, voice
from tabard_log.observers import is_observer
from tabard_log.storage import Kind

MAX_LINE_CHARS = 10_000
_TYPED_MENTIONS = r"\s*(?:@[^\s@]{1,64}\s+){0,5}"
# Other bots also take `!`, Chinese names, and a space after the dot.
_COMMAND_WORD = r"[A-Za-z]{1,12}| +(?:r[a-z]?|draw)h(?![A-Za-z])|暗.|秘密"
_LIKE_A_COMMAND = re.compile(rf"{_TYPED_MENTIONS}[{PREFIXES}](?P<word>{_COMMAND_WORD})")
_HIDING = re.compile(r" *(?:r[a-z]?h[a-z]{0,2}|hr|drawh|sch|暗.|秘密)")
_HIDING_WORDS = ("secret", "hidden", "npc")
_ROLE_PLAY: dict[str, Kind] = {"me": "talk", "em": "talk", "ooc": "ooc"}
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def loggable(events: Sequence[Message | Reply]) -> Iterator[Message | Reply]:
    """Yield the events that a log may keep.

    A command is followed at once by its reply, which shows whether it asked for something hidden.
    """
    for event, following in zip_longest(events, events[1:]):
        if isinstance(event, Reply):
            if event.ok and not all(part.off_record for part in event.public):
                yield event
        elif not (isinstance(following, Reply) and following.origin is event.origin and _hides(following)):
            yield event


def entry_for(event: Message | Reply, table: Table) -> tuple[Kind, str, str]:
    """Return an event's kind, its speaker's name and its text, which is empty if there is nothing to keep."""
    entry = _entry_for_message(event, table) if isinstance(event, Message) else _entry_for_reply(event)
    kind, name, text = entry
    return kind, name, storable(text)


def storable(text: str) -> str:
    """Return a line's text within the limit, and without control characters."""
    return _UNWRITABLE.sub("", clip(text, MAX_LINE_CHARS)).strip()


def worded(text: Text, lang: Lang) -> str:
    """Return a text in a language and in the bot's persona, without markup."""
    return plain(render(text, lang, voice))


def _hides(reply: Reply) -> bool:
    return reply.ok and any(part.audience != TABLE or part.off_record for part in reply.parts)


def _entry_for_message(message: Message, table: Table) -> tuple[Kind, str, str]:
    name, text = table.characters.active().owner, message.text.strip()
    if text and narrow(text[0]) in message.prefixes and (read := registry.recognise(message)):
        words = ""
        with suppress(Refusal, DiceError):
            words = spoken(read.parse_at(table))
        if not words:
            return "command", name, "" if registry.command_in(message) == "log" else text
        text = words
    elif stray := _stray_command(message):
        word, rest = stray["word"].lower(), message.text[stray.end() :].strip()
        if _HIDING.fullmatch(word) or nearest(word, _HIDING_WORDS, cutoff=0.75):
            return "command", name, message.text[: stray.end()] + (" …" if rest else "")
        return _ROLE_PLAY.get(word, "command"), name, text
    elif message.mentions:
        text = _with_characters(message, table)
    is_aside = text.startswith(("(", "（")) or is_observer(table, message.origin.speaker.user)
    return "ooc" if is_aside else "talk", name, text


def _stray_command(message: Message) -> re.Match[str] | None:
    """Match a command that is mistyped or another bot's. If it looks hidden, its rest may be a secret."""
    text, start = message.text, 0
    for mention in message.mentions:
        if not text[start : mention.start].strip():
            start = mention.end
    return _LIKE_A_COMMAND.match(narrow(text[: start + 400]), start)


def _with_characters(message: Message, table: Table) -> str:
    """Return a message's text with each mentioned player called by their character's name."""
    text, players = message.text, table.roster.players
    for user, start, end in reversed(message.mentions):
        if user in players:
            text = f"{text[:start]}@{table.characters.active(user).owner}{text[end:]}"
    return text.strip()


def _entry_for_reply(reply: Reply) -> tuple[Kind, str, str]:
    is_narration = reply.origin.speaker.user == NARRATOR or reply.origin.door == "gm"
    name = worded(say("log.narrator" if is_narration else "log.bot"), reply.lang)
    text = plain(flowed([part for part in reply.public if not part.off_record]))
    return "narration" if is_narration else "reply", name, text
