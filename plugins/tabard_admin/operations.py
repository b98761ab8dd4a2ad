"""`/admin status`, `leave`, `on` and `off`: how the bot is running, and acting on a group from outside."""

from functools import partial
from typing import Any

from pydantic import Field

from tabard import __version__
from tabard.actions import (
    Args,
    Context,
    Refusal,
    Reply,
    Request,
    Result,
    Role,
    Text,
    action,
    confided,
    lines,
    listed,
    say,
)
from tabard.doors import Switches
from tabard.engine import Draft, platform_for
from tabard.game import OPERATOR, Chat, Origin, Owner, Speaker, follow_link
from tabard.store import Transaction, owner_in
from tabard_admin.bans import Ban
from tabard_admin.ids import require_id
from tabard_admin.invitations import Invitation, fulfil
from tabard_admin.paced import describe_progress

_MAX_NAMED = 5


@action("admin status", aliases=["状态"], role=Role.OPERATOR, default=True, rank=940)
def status(ctx: Context, args: Args) -> Result:
    """Tell the operator in private of the bot's uptime, accounts, storage and policies."""
    return Result(job=_report)


async def _report(draft: Draft) -> Reply:
    engine, settings = draft.engine, draft.engine.settings
    bans, waiting = await engine.store.transact(lambda t: (Ban.all(Owner(t)), Invitation.all(Owner(t))))
    banned, requests = sum(ban.standing == "banned" for ban in bans.values()), len(waiting)
    seconds = int(engine.clock() - engine.started)
    data: dict[str, Any] = {
        "version": __version__,
        "uptime": seconds,
        "commands": engine.commands_run,
        "accounts": [account for platform in engine.platforms.values() for account in platform.accounts],
        "logged_out": [account for platform in engine.platforms.values() for account in platform.logged_out],
        "tables": len(await engine.store.owners("tables")),
        "users": sum(not user.startswith("bot:") for user in await engine.store.owners("users")),
        "damaged": sorted(map(owner_in, engine.store.damage())),
        "banned": banned,
        "requests": requests,
    }
    minutes = seconds // 60
    uptime = say("status.uptime", days=minutes // (24 * 60), hours=minutes // 60 % 24, minutes=minutes % 60)
    friends, groups = (say(f"status.{each}") for each in (settings.friend_requests, settings.group_invites))
    text = lines(
        say("status.running", version=__version__, uptime=uptime, commands=data["commands"]),
        _damage(data["damaged"]),
        say("status.accounts", accounts=listed(data["accounts"]) or say("status.none")),
        say("status.logged_out", accounts=listed(data["logged_out"])) if data["logged_out"] else "",
        say("status.stored", tables=data["tables"], users=data["users"]),
        say("status.moderation", banned=banned, requests=requests),
        say("status.policies", friends=friends, groups=groups),
        say("status.limit", limit=settings.rate_limit) if settings.rate_limit else say("status.no_limit"),
        say("status.model", model=settings.llm_model or say("status.none")),
        describe_progress(engine),
    )
    return await draft.answer(confided(Result(text, data), draft.origin))


def _damage(owners: list[str]) -> Text:
    names = listed([*owners[:_MAX_NAMED], "…" if owners[_MAX_NAMED:] else ""])
    return say("status.damaged", count=len(owners), names=names) if owners else ""


class GroupId(Args):
    """The id of a group, as the operator types it."""

    group: str = Field(max_length=100)


@action("admin leave", aliases=["dismiss", "退群"], role=Role.OPERATOR)
def leave(ctx: Context, args: GroupId) -> Result:
    """Make the bot leave a group."""
    return Result(job=partial(_leave, group=require_id(ctx, args.group)))


@action("admin off", role=Role.OPERATOR)
def switch_off(ctx: Context, args: GroupId) -> Result:
    """Switch the bot off at the table where a group plays."""
    return _switch(ctx, require_id(ctx, args.group), is_on=False)


@action("admin on", role=Role.OPERATOR)
def switch_on(ctx: Context, args: GroupId) -> Result:
    """Switch the bot on at the table where a group plays, with all its accounts."""
    return _switch(ctx, require_id(ctx, args.group), is_on=True)


async def _leave(draft: Draft, group: str) -> Reply:
    if "leave" in platform_for(group).lacks:
        raise Refusal("remote.cannot_leave", group=group)
    if not await fulfil(draft.engine, group, Request("leave", {"group": group})):
        raise Refusal("remote.not_left", group=group)
    return await draft.answer(Result(say("remote.left", group=group), {"left": group}, off_record=True))


def is_off(transaction: Transaction, group: str) -> bool:
    """Whether the bot is switched off at the table where a group plays."""
    return Switches.load(_table_of(transaction, group)).is_off


def _table_of(transaction: Transaction, group: str) -> Owner:
    origin = Origin("", Chat(group, group, "en", ""), Speaker(OPERATOR, ""))
    return Owner(transaction, follow_link(transaction, origin).chat.table)


def _switch(ctx: Context, group: str, is_on: bool) -> Result:
    transaction = ctx.table.transaction
    with Switches.edit(_table_of(transaction, group)) as switches:
        switches.is_off = not is_on
    with Switches.edit(Owner(transaction, group)) as switches:
        switches.accounts = {}
    return Result(say("remote.on" if is_on else "remote.off", group=group), {"on": is_on}, off_record=True)
