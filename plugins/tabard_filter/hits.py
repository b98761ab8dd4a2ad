"""Counting the listed words that a user has typed, and warning, reporting or banning them for it."""

import logging
from collections import Counter
from functools import partial, reduce
from operator import or_
from weakref import WeakKeyDictionary

from cachetools import TTLCache

from tabard.actions import (
    Happening,
    Knock,
    Message,
    Part,
    Reply,
    Result,
    Text,
    as_text,
    gate,
    on,
    registry,
    say,
)
from tabard.engine import Engine
from tabard.game import MISSING, Document, Entry, Origin, Owner, Table, accounts_of, platform_of
from tabard.game.targets import known_names
from tabard.store import Transaction
from tabard.wording import worded
from tabard_filter.letters import letters_of
from tabard_filter.masking import MASK, Filter, in_force
from tabard_filter.matching import Level, Matcher, Word
from tabard_filter.policy import Measure, Policy

log = logging.getLogger(__name__)

KEPT_DAYS = 30
QUIET_SECONDS = 600
"""For so long, a user gets no second warning of one level, and the operators no second notice of it."""
MAX_CHECKED_CHARS = 2_000
"""Of a typed message. A word that comes later is hidden all the same."""
MAX_NOTICES = 10
"""In `QUIET_SECONDS`, about all users together."""

_MAX_WARNED = 10_000
_OPERATORS_DOORS = ("terminal", "shell", "mcp", "console")
_BANNED: dict[Measure, str] = {"ban_user": "user", "ban_group": "group"}


class Hits(Document):
    """When a user typed a word of each level, since measures were last taken at that level."""

    OWNER, COLLECTION, KEY = "user", "filter_hits", "hits"

    at: dict[Level, list[int]] = {}

    def recent(self, level: Level, now: float) -> list[int]:
        """Return the times of a level's hits that still count."""
        return [at for at in self.at.get(level, ()) if now - at < KEPT_DAYS * 24 * 3600]


class _Watch:
    """Follows one engine's talk, and remembers who was lately warned or reported."""

    def __init__(self, engine: Engine) -> None:
        self.warned: TTLCache[tuple[str, Level], bool] = TTLCache(_MAX_WARNED, QUIET_SECONDS, engine.clock)
        self.reported: TTLCache[tuple[str, Level], bool] = TTLCache(MAX_NOTICES, QUIET_SECONDS, engine.clock)
        engine.feed.subscribe(partial(_check_talk, engine))


_watches: WeakKeyDictionary[Engine, _Watch] = WeakKeyDictionary()


def describe_word(word: Word) -> Text:
    """Return a word's level and its place in the lists. The word itself could get the account banned."""
    return say("filter.word", level=say(f"filter.level.{word.level}"), file=word.file, number=word.number)


@gate
def follow_talk(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Begin to follow the feed, once there is a list. Talk reaches it only if every gate has let that in."""
    if in_force():
        _watch(engine)
    return False


def _watch(engine: Engine) -> _Watch:
    return _watches.get(engine) or _watches.setdefault(engine, _Watch(engine))


@on("answered")
async def check_command(engine: Engine, happening: Happening) -> None:
    """Count a command's hit before the speaker's next one runs."""
    message, reply = happening.details["message"], happening.details["reply"]
    if not (active := in_force()) or reply.is_silent or not _words_in(message, active.matcher):
        return
    if active.checks != "replies" or MASK in _all_text(reply):
        await _judge(engine, active, happening.origin, message, reply.entry)


def _check_talk(engine: Engine, heard: Message | Reply) -> None:
    if not (isinstance(heard, Message) and (active := in_force()) and active.checks == "all"):
        return
    if _words_in(heard, active.matcher) and not registry.recognise(heard):
        engine.in_background(_judge(engine, active, heard.origin, heard))


def _words_in(message: Message, matcher: Matcher) -> set[Word]:
    return matcher.words_in(message.text[:MAX_CHECKED_CHARS])


def _all_text(reply: Reply) -> str:
    return as_text(list(reply.parts)) + "".join(str(request.details) for request in reply.requests)


async def _judge(
    engine: Engine, active: Filter, origin: Origin, message: Message, entry: Entry | None = None
) -> None:
    speaker = origin.speaker
    if speaker.is_anonymous or speaker.user in engine.settings.operators or origin.door in _OPERATORS_DOORS:
        return

    def count(transaction: Transaction) -> tuple[Word, list[Measure]] | None:
        table = engine.view(transaction, origin)
        word = _worst_own_word(table, message, entry, active.matcher)
        return (word, _add_hit(transaction, speaker.user, word.level, engine.clock())) if word else None

    if not (counted := await engine.store.transact(count)):
        return
    word, measures = counted
    if kinds := [kind for measure, kind in _BANNED.items() if measure in measures]:
        reason = say("filter.ban_reason", word=describe_word(word))
        await engine.react(Happening("offended", origin, {"bans": kinds, "reason": reason}))
    # A platform may take seconds over a message, which the table shouldn't wait for.
    if "warn" in measures:
        engine.in_background(_warn(engine, origin, word))
    if "notify" in measures:
        engine.in_background(_notify(engine, origin, word))


def _worst_own_word(table: Table, message: Message, entry: Entry | None, matcher: Matcher) -> Word | None:
    """Return a message's worst word. One in a name that others chose is left out: it may have to be typed."""
    speaker = table.origin.speaker
    own = {speaker.name, table.roster.name_of(speaker.user), table.characters.active().owner}
    new_keys = {change.key for change in entry.changes if change.before is MISSING} if entry else set()
    mentioned = (message.text[start:end] for _, start, end in message.mentions)
    names = {*known_names(table), *mentioned, *(table.state.peek_all().keys() - new_keys)} - own
    typed = letters_of(message.text)
    used = (name for name in names if any(letters_of(part) in typed for part in name.split()))
    words = _words_in(message, matcher).difference(*map(matcher.words_in, used))
    return max(words, key=lambda word: (word.severity, word.letters), default=None)


def _add_hit(transaction: Transaction, user: str, level: Level, now: float) -> list[Measure]:
    """Store a hit, and return the measures that are now due. Taking them starts the count again."""
    if not (rule := Policy.load(Owner(transaction)).rule(level)).measures:
        return []
    owners = [Owner(transaction, each) for each in accounts_of(transaction, user)]
    known = reduce(or_, (Counter(Hits.load(owner).recent(level, now)) for owner in owners))
    earlier = sorted(known.elements())
    is_due = len(earlier) >= rule.allowed
    for owner in owners:  # Each joined account has them all, so parting drops none.
        with Hits.edit(owner) as hits:
            hits.at[level] = [] if is_due else [*earlier, int(now)]
    return rule.measures if is_due else []


async def _warn(engine: Engine, origin: Origin, word: Word) -> None:
    warned, key = _watch(engine).warned, (origin.speaker.user, word.level)
    is_barred = not await engine.admits(Knock(origin))
    if key in warned and not is_barred:
        return
    warned[key] = True
    lang = await engine.draft(origin).language()
    warning = say("filter.barred" if is_barred else "filter.warning", name=origin.speaker.name)
    reply = Reply(origin, lang, (Part.worded(Result(warning, off_record=True), lang),))
    engine.feed.publish(reply)
    if platform := engine.platforms.get(platform_of(origin.chat.id)):
        await platform.post(reply)


async def _notify(engine: Engine, origin: Origin, word: Word) -> None:
    reported, key = _watch(engine).reported, (origin.speaker.user, word.level)
    if key in reported:
        return
    user = origin.speaker.user
    advice = say("filter.how_to_ban", user=user) if await engine.admits(Knock(origin)) else ""
    notice = say("filter.notice", user=user, chat=origin.chat.id, word=describe_word(word), advice=advice)
    if len(reported) >= MAX_NOTICES:
        log.info("%s", worded(notice))
        return
    reported[key] = True
    await engine.tell_operators(notice)
