"""`/table`: joining a private chat or another group to a table."""

from functools import partial
from typing import Literal

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Role, Text, Trait, action, confided, lines, say
from tabard.engine import SHOWN_ID_CHARS, Draft, Engine, came_from_group, describe_chat
from tabard.game import LINK_CODE_MINUTES
from tabard.text import narrow
from tabard.wording import listed


class LinkArgs(Args):
    """The code that a table gave, or nothing to ask for one."""

    code: str | None = Field(None, max_length=64)


class TalkArgs(Args):
    """Whether this chat's talk is passed on, or nothing to ask."""

    state: Literal["on", "off"] | None = None


class UnlinkArgs(Args):
    """The one chat to part from the table, or nothing for all."""

    chat: str | None = Field(None, max_length=128)


@action("table show", default=True, rank=720, only_reads=True, traits=Trait.LINKS_CHATS)
def show(ctx: Context, args: Args) -> Result:
    """Show which table this chat plays at, and which other chats are linked or bridged to it."""
    chat, links = ctx.table.origin.chat, ctx.table.links
    table = describe_chat(chat.table) if chat.linked_from else chat.table
    where = say("table.linked" if chat.linked_from else "table.own", table=table)
    count = len(links.chats) - len(links.bridges.chats)
    linked = say("table.links", count=count) if count and not chat.linked_from else ""
    bridged = _describe_bridges(ctx) if chat.id in _ends(ctx) else ""
    data = {"table": chat.table, "links": len(links.chats), "bridges": list(links.bridges.chats)}
    return Result(lines(where, linked, bridged), data)


@action("table link", traits=Trait.LINKS_CHATS | Trait.BEYOND_TABLE)
def link(ctx: Context, args: LinkArgs) -> Result:
    """Give the speaker a code for this table, or with a code, link this chat to the table that gave it."""
    origin = ctx.table.origin
    if args.code and origin.chat.linked_from:
        raise Refusal("link.already")
    ctx.require(Role.MANAGER)
    if args.code:
        ctx.table.require_admin()
        table = ctx.table.links.accept(args.code)
        return Result(say("table.joined", table=describe_chat(table)), {"table": table})
    code = ctx.table.links.invite()
    text = say("table.code", code=code, minutes=LINK_CODE_MINUTES)
    return confided(Result(text, {"code": code}, off_record=True), origin)


@action("table bridge", aliases=["桥接", "互通"], traits=Trait.LINKS_CHATS | Trait.BEYOND_TABLE)
def bridge(ctx: Context, args: LinkArgs) -> Result:
    """Give an admin a code for this table, or with a code, bridge this group to the table that gave it."""
    origin, links = ctx.table.origin, ctx.table.links
    _require_admin_in_group(ctx)
    if not args.code:
        if origin.chat.linked_from:
            raise Refusal("table.bridge_from_home", table=describe_chat(origin.chat.table))
        code = links.offer_bridge()
        text = say("table.bridge_code", code=code, minutes=LINK_CODE_MINUTES)
        return confided(Result(text, {"code": code}, off_record=True), origin)
    offer = links.take_bridge_offer(args.code)
    if offer.table == origin.chat.table:  # A refusal would keep the code, which everyone here has now seen.
        return Result(say("table.bridge_same"), off_record=True)
    if origin.chat.linked_from:
        raise Refusal("link.already")
    links.bridge(offer)
    news = say("table.bridge_news", chat=describe_chat(origin.chat.id), name=ctx.speaker.name)
    others = [offer.table, *(each for each in links.bridges_of(offer.table).chats if each != origin.chat.id)]
    text = say("table.bridge_joined", table=describe_chat(offer.table))
    return Result(text, {"table": offer.table}, job=partial(_tell, others, news), off_record=True)


@action("table talk", aliases=["聊天", "转发"], traits=Trait.LINKS_CHATS | Trait.ANNOUNCED)
def talk(ctx: Context, args: TalkArgs) -> Result:
    """Show or set whether this chat's ordinary talk reaches the chats that are bridged with it."""
    chat, links = ctx.table.origin.chat.id, ctx.table.links
    if chat not in _ends(ctx):
        raise Refusal("table.no_bridge")
    if args.state:
        _require_admin_in_group(ctx)
        links.set_talk(chat, args.state == "on")
    return Result(_describe_bridges(ctx), {"talk": chat in links.bridges.talking})


@action("table unlink", aliases=["unbridge"], traits=Trait.LINKS_CHATS)
def unlink(ctx: Context, args: UnlinkArgs) -> Result:
    """End this chat's link or bridge. At the table's own chat, end one chat's, or else all."""
    chat, links = ctx.table.origin.chat, ctx.table.links
    if not (parted := [chat.linked_from] if chat.linked_from else links.chats):
        raise Refusal("table.no_links")
    if args.chat:
        wanted = narrow(args.chat).lstrip("….").lower()
        parted = [each for each in parted if wanted in _spellings(each)]
        if len(parted) != 1:
            raise Refusal("table.not_linked", chat=args.chat)
    # Whoever runs a linked chat can always take it back.
    if not (chat.linked_from and (chat.is_private or ctx.speaker.is_admin)):
        for maker in map(ctx.table.members.link_maker, parted):
            ctx.table.require_admin(maker.user if maker else None)
    ends = _ends(ctx)
    unbridged = [each for each in parted if each in ends]
    links.part(parted)
    if chat.linked_from:
        text = say("table.parted")
    else:
        text = (
            say("table.parted_one", chat=describe_chat(parted[0]))
            if args.chat
            else say("table.parted_all", count=len(parted))
        )
    if not unbridged:
        return Result(text, list(parted))
    news = say(
        "table.bridge_over", chats=listed(map(describe_chat, unbridged)), table=describe_chat(chat.table)
    )
    return Result(text, list(parted), job=partial(_tell, [each for each in ends if each != chat.id], news))


def _ends(ctx: Context) -> list[str]:
    """Return the table's own chat and those that are bridged to it, or nothing if none is."""
    bridged = ctx.table.links.bridges.chats
    return [ctx.table.origin.chat.table, *bridged] if bridged else []


def _spellings(chat: str) -> tuple[str, ...]:
    """Return a chat's full id, its platform's own, and the end of that which `/table` shows."""
    return (chat := chat.lower()), chat.partition(":")[2], chat[-SHOWN_ID_CHARS:]


def _describe_bridges(ctx: Context) -> Text:
    talking = ctx.table.links.bridges.talking
    rows = (
        say("table.talking" if each in talking else "table.not_talking", chat=describe_chat(each))
        for each in _ends(ctx)
    )
    return lines(say("table.bridged"), *rows, say("table.how_to_talk"))


def _require_admin_in_group(ctx: Context) -> None:
    """Refuse all but an admin of the very group where the call was made."""
    origin = ctx.table.origin
    if not came_from_group(origin) or origin.chat.id != (origin.chat.linked_from or origin.chat.table):
        raise Refusal("table.groups_only")
    if not ctx.speaker.is_admin:
        raise Refusal("table.own_admins_only")


async def _tell(chats: list[str], news: Text, draft: Draft) -> Result:
    assert isinstance(draft.engine, Engine)
    await draft.engine.relay.tell(draft.origin, chats, news)
    return Result()
