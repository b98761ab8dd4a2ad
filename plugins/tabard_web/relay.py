"""Showing play on a page in the table's own chat, where the rest of the group is."""

import asyncio
from collections.abc import Container
from dataclasses import replace
from enum import Enum, auto
from typing import Literal

from tabard.actions import Args, Call, Context, Part, Reply, Result, Role, Trait, action, report, say, spoken
from tabard.engine import Engine
from tabard.game import KEEPERS, TABLE, Chat, Viewer, platform_of
from tabard.text import one_line

_MAX_SAID_CHARS = 500


class RelayArgs(Args):
    """The arguments of `/web relay`."""

    state: Literal["on", "off"] | None = None


@action("web relay", aliases=["转发"])
def set_relay(ctx: Context, args: RelayArgs) -> Result:
    """Show or set whether play on the page reaches the table's chat."""
    if args.state:
        ctx.require(Role.MANAGER)
        ctx.table.settings.set("relay", args.state == "on")
    is_on = _is_on(ctx)
    return report(ctx, {"relay": is_on}, say("web.relay_on" if is_on else "web.relay_off"))


class Share(Enum):
    """Which of a call's replies the chat gets."""

    NONE = auto()
    ROLLS = auto()
    ALL = auto()


def share_of(ctx: Context, call: Call) -> Share:
    """Return which of a call's replies the chat gets. No setting hides a log or a story from it."""
    if call.action.only_reads or call.action.command == "web":
        return Share.NONE
    if Trait.ANNOUNCED in call.action.traits or ctx.table.is_sealed:
        return Share.ALL
    if not _is_on(ctx):
        return Share.NONE
    return Share.ROLLS if Trait.BOOKKEEPING in call.action.traits else Share.ALL


async def pass_on(engine: Engine, reply: Reply, share: Share, call: Call | None) -> None:
    """Send the table's chats their share of a reply, without making the page wait for that.

    Args:
        engine: The engine, whose relay does the sending.
        reply: A reply that the page has had.
        share: What `share_of` said of its call.
        call: The call, if this is its first reply.
    """
    chat, platforms = reply.origin.chat, engine.platforms
    if chat.is_solo or not reply.ok:
        return
    is_shown = share is Share.ALL or (share is Share.ROLLS and any(r.faces for r in reply.rolls))
    parts = _parts(reply, call, platforms) if is_shown else []
    if parts or reply.requests:
        # The speaker has their private parts on the page.
        keepers = tuple(user for user in reply.keepers if platform_of(user) in platforms)
        copy = replace(reply, parts=tuple(parts), keepers=keepers, speaker=Viewer())
        # No flood keeps the chat from knowing that it is recorded.
        await engine.relay.post(copy, is_announced=call is not None and Trait.ANNOUNCED in call.action.traits)


async def show_work(engine: Engine, chat: Chat, share: Share, done: asyncio.Event) -> None:
    """Show the table's chat that the bot is working on a page's call, if the chat will get the reply."""
    if (
        share is Share.ALL
        and not chat.is_solo
        and (platform := engine.platforms.get(platform_of(chat.table)))
    ):
        await platform.show_work(chat, done)


def _is_on(ctx: Context) -> bool:
    return ctx.table.settings.peek("relay") is not False


def _parts(reply: Reply, call: Call | None, platforms: Container[str]) -> list[Part]:
    """Return the parts that some door can deliver, after the words that they answer."""
    parts = [
        replace(part, files=())
        for part in reply.parts
        if part.audience in (TABLE, KEEPERS) or platform_of(part.audience) in platforms
    ]
    words = one_line(spoken(call), _MAX_SAID_CHARS) if call else ""
    # A line that was answered privately may itself be a secret.
    if words and not any(part.audience in (KEEPERS, reply.origin.speaker.user) for part in reply.parts):
        said = say("web.said", name=reply.origin.speaker.name, text=words)
        return [Part.worded(Result(said), reply.lang), *parts]
    return parts
