"""`/table`: joining a private chat or another channel to a table."""

from pydantic import Field

from tabard.actions import Args, Context, Refusal, Result, Role, Trait, action, confided, lines, say
from tabard.game import LINK_CODE_MINUTES


class LinkArgs(Args):
    """The code that a table gave, or nothing to ask for one."""

    code: str | None = Field(None, max_length=64)


@action("table show", default=True, rank=720, only_reads=True, traits=Trait.LINKS_CHATS)
def show(ctx: Context, args: Args) -> Result:
    """Show which table this chat plays at, and how many other chats are linked to it."""
    chat, count = ctx.table.origin.chat, len(ctx.table.links.chats)
    where = say("table.linked" if chat.linked_from else "table.own", table=chat.table)
    links = say("table.links", count=count) if count and not chat.linked_from else ""
    return Result(lines(where, links), {"table": chat.table, "links": count})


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
        return Result(say("table.joined", table=table), {"table": table})
    code = ctx.table.links.invite()
    text = say("table.code", code=code, minutes=LINK_CODE_MINUTES)
    return confided(Result(text, {"code": code}, off_record=True), origin)


@action("table unlink", traits=Trait.LINKS_CHATS)
def unlink(ctx: Context, args: Args) -> Result:
    """End this chat's link, or at the table's own chat, end every link to it."""
    chat, links = ctx.table.origin.chat, ctx.table.links
    if not (parted := [chat.linked_from] if chat.linked_from else links.chats):
        raise Refusal("table.no_links")
    # Whoever runs a linked chat can always take it back.
    if not (chat.linked_from and (chat.is_private or ctx.speaker.is_admin)):
        for maker in map(ctx.table.members.link_maker, parted):
            ctx.table.require_admin(maker.user if maker else None)
    links.part(parted)
    text = say("table.parted" if chat.linked_from else "table.parted_all", count=len(parted))
    return Result(text, list(parted))
