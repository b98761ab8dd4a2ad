"""`/welcome`, and greeting those who join a group."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache
from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Happening,
    Refusal,
    Response,
    Result,
    Text,
    Trait,
    Verbatim,
    action,
    lines,
    responder,
    say,
)
from tabard.content import PICTURE_CODE
from tabard.engine import Engine
from tabard.game import Document, Owner, Speaker, Table, platform_of
from tabard.transfer.handover import Welcome, receives
from tabard_replies.saying import Occasion
from tabard_replies.template import Template, read_template

MAX_WELCOME_CHARS = 2_000
MAX_MESSAGES = 3
INTERVAL_SECONDS = 30
MAX_GREETED_AT_ONCE = 20

_MAX_REMEMBERED_CHATS = 5_000
_OTHERS_MENTION = re.compile(r"\[CQ:at,qq=(?!\{\s*\$t[帐账]号ID_RAW\s*\})[^\[\]]*+\]")


class Greeting(Document):
    """What a group says to new members."""

    OWNER, COLLECTION = "table", "welcome"

    text: str = ""
    is_on: bool = False


class WelcomeText(Args):
    """The arguments of `/welcome set`."""

    text: Annotated[str, Verbatim] = Field(min_length=1, max_length=MAX_WELCOME_CHARS)


@action("welcome show", aliases=["查看"], default=True, rank=915)
def show(ctx: Context, args: Args) -> Result:
    """Show the welcome, and whether it is on."""
    greeting = _greeting(ctx)
    if not greeting.text:
        return Result(say("welcome.none"), greeting.to_stored())
    state = say("welcome.is_on" if greeting.is_on else "welcome.is_off")
    return Result(lines(state, greeting.text), greeting.to_stored())


@action("welcome set", aliases=["设置"], traits=Trait.ANNOUNCED)
def set_text(ctx: Context, args: WelcomeText) -> Result:
    """Set the welcome, and switch it on."""
    _greeting(ctx)
    _read(args.text)
    Greeting(text=args.text, is_on=True).save(ctx.table)
    return Result(lines(say("welcome.set"), args.text, _condition(ctx)), {"is_on": True})


@action("welcome on", aliases=["开启"], traits=Trait.ANNOUNCED)
def switch_on(ctx: Context, args: Args) -> Result:
    """Greet new members."""
    if not (text := _greeting(ctx).text):
        raise Refusal("welcome.none")
    Greeting(text=text, is_on=True).save(ctx.table)
    return Result(lines(say("welcome.on"), _condition(ctx)), {"is_on": True})


@action("welcome off", aliases=["关闭"], traits=Trait.ANNOUNCED)
def switch_off(ctx: Context, args: Args) -> Result:
    """Stop greeting new members, and keep the text."""
    Greeting(text=_greeting(ctx).text).save(ctx.table)
    return Result(say("welcome.off"), {"is_on": False})


def _greeting(ctx: Context) -> Greeting:
    """Return the table's welcome, or refuse if the speaker is no admin or nobody can join."""
    if ctx.table.origin.chat.is_solo:
        raise Refusal("welcome.no_group")
    if not ctx.is_operator:
        ctx.table.require_admin()
    return Greeting.load(ctx.table)


def _condition(ctx: Context) -> Text:
    """Return what else must hold for anyone to be greeted on the table's platform."""
    return say("welcome.on_discord") if platform_of(ctx.table.origin.chat.table) == "discord" else ""


def _read(text: str) -> Template:
    if len(text) > MAX_WELCOME_CHARS:
        raise Refusal("template.too_long", limit=MAX_WELCOME_CHARS)
    if len(template := read_template(text)) > MAX_MESSAGES:
        raise Refusal("template.too_many_messages", limit=MAX_MESSAGES)
    return template


@receives(Welcome)
def store_imported(table: Table, imported: Welcome) -> None:
    """Store a group's welcome, without the pictures and the mentions that an admin's text can't have."""
    _read(text := _OTHERS_MENTION.sub("", PICTURE_CODE.sub("", imported.text)).strip())
    Greeting(text=text, is_on=imported.is_on and bool(text)).save(table)


class _Round(NamedTuple):
    """The members who are greeted together, and when."""

    at: float
    members: list[Speaker]


_rounds: WeakKeyDictionary[Engine, LRUCache[str, _Round]] = WeakKeyDictionary()


@responder("arrived", while_off=True)
async def greet(engine: Engine, happening: Happening) -> Sequence[Response]:
    """Greet a new member at once, or after a recent greeting together with all who join until the next."""
    chat, member, now = happening.origin.chat, happening.origin.speaker, engine.clock()
    greeting = await engine.store.transact(lambda view: Greeting.find(Owner(view, chat.table)))
    if not (greeting and greeting.is_on):
        return ()
    rounds = _rounds.setdefault(engine, LRUCache(_MAX_REMEMBERED_CHATS))
    last = rounds.get(chat.id, _Round(0, []))
    # QQ can report one arrival twice, and so does each of the bot's accounts in the group.
    if now < last.at + INTERVAL_SECONDS and any(each.user == member.user for each in last.members):
        return ()
    if now < last.at:
        if len(last.members) < MAX_GREETED_AT_ONCE:
            last.members.append(member)
        return ()
    rounds[chat.id] = due = _Round(max(now, last.at + INTERVAL_SECONDS), [member])
    return Occasion(due.members).responses(_read(greeting.text), due.at - now)
