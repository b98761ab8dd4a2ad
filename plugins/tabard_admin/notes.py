"""`/send`: a user's note to the operators, and their answer. `.master` says what to type in its place."""

import asyncio
from functools import partial
from typing import Annotated
from weakref import WeakKeyDictionary

from cachetools import TTLCache
from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Reply,
    Result,
    Role,
    Text,
    Trait,
    action,
    fill,
    lines,
    say,
    syntax,
)
from tabard.engine import Draft, Services, platform_for
from tabard.game import Origin, UserId, counted_as_one
from tabard.text import narrow, one_line
from tabard_admin.ids import read_group_id, require_id
from tabard_admin.posting import post_in, tell

MAX_NOTE_CHARS = 500
MAX_NOTES_AN_HOUR = 30
MAX_USERS_NOTES_AN_HOUR = 3

_GROUP_WORDS = ("group", "群")

_senders: WeakKeyDictionary[Services, TTLCache[object, UserId]] = WeakKeyDictionary()
"""Who sent each note of the last hour."""


class Note(Args):
    """A note, and for an operator's answer, whom it goes to."""

    text: str = Field(min_length=1, max_length=MAX_NOTE_CHARS)
    to: Annotated[str, Named] = Field("", max_length=100)


@action("send", aliases=["留言"], rank=915, traits=Trait.BEYOND_TABLE)
def send(ctx: Context, args: Note) -> Result:
    """Pass a note to the bot's operators, or an operator's answer to a user or a group."""
    if not args.to:
        return Result(job=partial(_pass_on, text=args.text))
    ctx.require(Role.OPERATOR)
    word, _, rest = narrow(args.to).strip().partition(" ")
    is_named_group = word.lower() in _GROUP_WORDS
    id = require_id(ctx, rest if is_named_group else args.to)
    is_group = is_named_group or bool(read_group_id(args.to))
    return Result(job=partial(_answer, id=id, is_group=is_group, text=args.text))


@syntax("send")
def read_send(line: Line) -> Call:
    """Parse `.send TEXT`, `.send to 123 TEXT` and `.send to group 30001 TEXT`."""
    answer = line.copy()
    if answer.keyword("to"):
        kind, id = answer.keyword(*_GROUP_WORDS), answer.mention() or answer.word()
        if ":" in narrow(id) or id[:1].isdecimal():  # `.send to be honest, …` is a note.
            return fill(send, answer, to=f"group {id}" if kind else id)
    return fill(send, line)


@syntax("send", "master")
def read_master(line: Line) -> Call:
    """Parse SealDice's `.master`, whatever follows it."""
    return send.call().redirected(_explain_master)


def _explain_master(ctx: Context) -> Result:
    return Result(say("notes.master_for_operator" if ctx.is_operator else "notes.master"), off_record=True)


async def _pass_on(draft: Draft, text: str) -> Reply:
    engine, origin = draft.engine, draft.origin
    if not engine.settings.operators:
        raise Refusal("notes.no_operator")
    accounts = await engine.store.transact(
        lambda view: counted_as_one(view, origin.speaker.user, engine.clock())
    )
    _count(engine, origin.speaker.user, accounts)
    # Not by `tell_operators`, which would put what was typed in the bot's log.
    note = _describe(origin, text)
    if not any(await asyncio.gather(*(tell(engine, each, note) for each in engine.settings.operators))):
        raise Refusal("notes.unreached")
    return await draft.answer(Result(say("notes.passed_on"), off_record=True))


def _count(engine: Services, user: UserId, accounts: list[UserId]) -> None:
    senders = _senders.setdefault(engine, TTLCache(MAX_NOTES_AN_HOUR, 3600, engine.clock))
    if sum(sender in accounts for sender in senders.values()) >= MAX_USERS_NOTES_AN_HOUR:
        raise Refusal("notes.too_many", limit=MAX_USERS_NOTES_AN_HOUR)
    if len(senders) >= MAX_NOTES_AN_HOUR:
        raise Refusal("notes.busy")
    senders[object()] = user


def _describe(origin: Origin, text: str) -> Text:
    """Return a note on one line, so that no part of it can pass for the bot's own words."""
    user, chat = origin.speaker.user, origin.chat
    is_group = not chat.is_private and platform_for(chat.id).has_groups
    values = {"name": origin.speaker.name, "user": user, "group": chat.id}
    return lines(
        say("notes.from_group" if is_group else "notes.from_user", **values),
        say("notes.quoted", text=one_line(text, MAX_NOTE_CHARS)),
        say("notes.how_in_group" if is_group else "notes.how", **values),
    )


async def _answer(draft: Draft, id: str, is_group: bool, text: str) -> Reply:
    answer = say("notes.from_operator", text=text)
    if not await (post_in if is_group else tell)(draft.engine, id, answer):
        raise Refusal("notes.group_unreached" if is_group else "notes.user_unreached", id=id)
    return await draft.answer(Result(say("notes.answered", id=id), {"to": id}, off_record=True))
