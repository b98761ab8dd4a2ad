"""`/bot`, `/dismiss` and `/botlist`: when the bot keeps quiet at a table, and whom it ignores there."""

import re
from typing import Any

from tabard import __version__
from tabard.actions import (
    Args,
    Call,
    Context,
    Knock,
    Line,
    Member,
    Refusal,
    Request,
    Result,
    Role,
    Silence,
    action,
    fill,
    gate,
    lines,
    listed,
    registry,
    say,
    syntax,
)
from tabard.actions.engine import Engine
from tabard.store import Address, Document, PartitionId, Transaction
from tabard.text import narrow
from tabard_admin.ids import read_user

MANNERS = "manners"
MOST_BOTS = 100
_HEARD_WHILE_OFF = ("bot", "dismiss")
_GLUED = re.compile(r"(?:on|off|bye)(?![a-z])", re.IGNORECASE)
_ADDRESSEE = re.compile(r"@|[0-9]{4}\s*$")


class Other(Args):
    user_id: Member


@gate
def mind_manners(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    chat, speaker = knock.origin.chat, knock.origin.speaker
    manners = _manners(transaction, chat.table)
    # A linked chat can always be taken back, and an admin can always get off the list.
    is_heard = knock.command in _HEARD_WHILE_OFF or (knock.command == "table" and chat.linked_from)
    if manners["is_off"] and not is_heard:
        raise Silence("bot.is_off") if knock.message else Refusal("bot.is_off")
    if speaker.user in manners["bots"] and not (speaker.is_admin and knock.command == "botlist"):
        raise Silence("botlist.ignored")
    mentioned = knock.message.mentions if knock.message and knock.command not in (None, "botlist") else ()
    if any(mention.user in manners["bots"] for mention in mentioned):
        raise Silence("botlist.ignored")
    return False


@action("bot show", role=Role.ANYONE, default=True, rank=910)
def show(ctx: Context, args: Args) -> Result:
    is_off = _own(ctx)["is_off"]
    text = lines(say("bot.version", version=__version__), say("bot.is_off" if is_off else "bot.is_on"))
    return Result(text, {"version": __version__, "on": not is_off})


@action("bot on", aliases=["开启"], role=Role.MANAGER)
def switch_on(ctx: Context, args: Args) -> Result:
    _amend(ctx, is_off=False)
    return Result(say("bot.on"), {"on": True})


@action("bot off", aliases=["关闭"], role=Role.MANAGER)
def switch_off(ctx: Context, args: Args) -> Result:
    _amend(ctx, is_off=True)
    return Result(say("bot.off"), {"on": False})


@action("dismiss", rank=911)
def dismiss(ctx: Context, args: Args) -> Result:
    if ctx.table.origin.chat.is_private or ctx.table.origin.door not in ("qq", "discord"):
        raise Refusal("dismiss.no_group")
    if not (ctx.speaker.is_admin or ctx.speaker.user in ctx.settings.operators):
        raise Refusal("dismiss.admins_only")
    return Result(say("dismiss.farewell"), requests=[Request("leave", {"group": ctx.table.origin.chat.id})])


def _names_no_other_bot(rest: str) -> bool:
    """A door takes out a mention of this bot, or its number, so one that is left is another's."""
    return not _ADDRESSEE.search(narrow(rest))


@syntax("bot", glued=lambda rest: bool(_GLUED.match(rest)), only_if=_names_no_other_bot)
def read_bot(line: Line) -> Call:
    return fill(dismiss, line) if line.keyword("bye", "exit", "quit") else registry.command("bot").read(line)


@syntax("dismiss", only_if=_names_no_other_bot)
def read_dismiss(line: Line) -> Call:
    return fill(dismiss, line)


@action("botlist show", aliases=["list", "ls"], default=True, rank=912)
def list_bots(ctx: Context, args: Args) -> Result:
    bots = _own(ctx)["bots"]
    return Result(say("botlist.listed", bots=listed(bots)) if bots else say("botlist.none"), list(bots))


@action("botlist add", role=Role.MANAGER)
def add_bot(ctx: Context, args: Other) -> Result:
    if not args.user_id:
        raise add_bot.missing("user_id")
    bot, bots = read_user(ctx, args.user_id), _own(ctx)["bots"]
    if bot == ctx.speaker.user:
        raise Refusal("botlist.self")
    if len(bots) >= MOST_BOTS:
        raise Refusal("botlist.too_many", limit=MOST_BOTS)
    _amend(ctx, bots=sorted({*bots, bot}))
    return Result(say("botlist.added", bot=bot), {"added": bot})


@action("botlist del", aliases=["rm", "delete", "remove"], role=Role.MANAGER)
def remove_bot(ctx: Context, args: Other) -> Result:
    if not args.user_id:
        raise remove_bot.missing("user_id")
    bot, bots = read_user(ctx, args.user_id), _own(ctx)["bots"]
    if bot not in bots:
        raise Refusal("botlist.not_listed", bot=bot)
    _amend(ctx, bots=[each for each in bots if each != bot])
    return Result(say("botlist.removed", bot=bot), {"removed": bot})


@syntax("botlist")
def read_botlist(line: Line) -> Call:
    chosen = registry.command("botlist").choose(line)
    return fill(chosen, line, user_id=line.mention() or line.word()) if chosen.options else fill(chosen, line)


def _manners(transaction: Transaction, table: str) -> Document:
    return transaction.get(_address(table)) or {"is_off": False, "bots": []}


def _own(ctx: Context) -> Document:
    return _manners(ctx.table.transaction, ctx.table.origin.chat.table)


def _amend(ctx: Context, **fields: Any) -> None:
    """Manners are no part of the game, so they are in no ledger and no snapshot."""
    ctx.table.transaction.put(_address(ctx.table.origin.chat.table), {**_own(ctx), **fields})


def _address(table: str) -> Address:
    return Address(PartitionId("tables", table), MANNERS, MANNERS)
