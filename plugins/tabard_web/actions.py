"""`/web`: handing out access to a table, and taking it back."""

import secrets
from functools import partial
from typing import Annotated

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Member,
    Named,
    Part,
    Refusal,
    Reply,
    Result,
    Role,
    Text,
    Trait,
    action,
    confided,
    fill,
    lines,
    registry,
    say,
    syntax,
)
from tabard.engine import Draft
from tabard.game import GUEST, NARRATOR, OPERATOR, Origin, Stay, Viewer
from tabard.wording import Lang
from tabard_web import site
from tabard_web.keys import DAY, DOOR, HOUR, LIFETIMES, MINUTE, Keyring, Kind


class InviteArgs(Args):
    """The arguments of `/web invite`."""

    user_id: Member = None


class RevokeArgs(InviteArgs):
    """The arguments of `/web revoke`."""

    everyone: Annotated[bool, Named] = False


@action("web link", aliases=["open"], default=True, rank=730, traits=Trait.BEYOND_TABLE)
def open_table(ctx: Context, args: Args) -> Result:
    """Send the speaker a link that opens the table as them."""
    link = site.link(ctx.settings, _own_key(ctx, Kind.LINK))
    text = say("web.link", link=link, minutes=LIFETIMES[Kind.LINK] // MINUTE)
    return _send_link(ctx, link, text, is_local=ctx.table.origin.door == "terminal")


@action("web invite", aliases=["邀请"], role=Role.MANAGER)
def invite(ctx: Context, args: InviteArgs) -> Result:
    """Send an admin a link for a new friend, or for one who was invited before."""
    if ctx.table.origin.chat.is_solo:
        raise Refusal("web.solo")
    ctx.table.require_admin()
    guest = _earlier_friend(ctx, args.user_id) if args.user_id else Stay(GUEST + secrets.token_hex(6))
    ctx.table.enrol([ctx.speaker.user])  # So that their rank is known after a restart.
    link = site.link(ctx.settings, _issue(ctx, Kind.INVITATION, guest))
    wording, name = "web.return" if args.user_id else "web.invitation", ctx.table.roster.name_of(guest.user)
    return _send_link(ctx, link, say(wording, link=link, name=name, hours=LIFETIMES[Kind.INVITATION] // HOUR))


@action("web token", traits=Trait.BEYOND_TABLE)
def make_token(ctx: Context, args: Args) -> Result:
    """Send the speaker a token for the HTTP API."""
    token, api = _own_key(ctx, Kind.TOKEN), f"{site.address(ctx.settings)}/api/v1/openapi.json"
    text = say("web.token", token=token, days=LIFETIMES[Kind.TOKEN] // DAY, api=api)
    return _send_secret(ctx, Result(text, {"token": token}))


@action("web revoke", aliases=["撤销", "注销"])
def revoke(ctx: Context, args: RevokeArgs) -> Result:
    """End one user's links and tokens for the table, or everyone's."""
    keyring, table = Keyring(ctx.table.transaction, ctx.now), ctx.table.origin.chat.table
    if args.everyone and args.user_id:
        raise Refusal("web.all_or_one")
    user = ctx.player(args.user_id)
    if args.everyone or user != ctx.speaker.user:
        ctx.table.require_admin()
    if args.everyone:
        keyring.revoke_all(table)
        return Result(say("web.revoked_all"), {"revoked": "everyone"})
    if is_guest := user.startswith(GUEST):  # Their invitations are stored with whoever made them.
        ctx.table.members.end_stay(user)
    wording = "web.revoked" if keyring.revoke(user, table) or is_guest else "web.nothing_to_revoke"
    return Result(say(wording, name=ctx.table.roster.name_of(user)), {"revoked": user})


@syntax("web", "web", "网页")
def read_web(line: Line) -> Call:
    """Parse `/web`, whose `invite` and `revoke` take a name of several words."""
    chosen = registry.command("web").choose(line)
    if chosen is revoke and line.keyword("all", "everyone", "全部", "所有人"):
        return fill(revoke, line, everyone=True)
    if chosen in (invite, revoke) and line:
        return chosen.call(user_id=_read_person(line))
    return fill(chosen, line)


def _read_person(line: Line) -> str:
    """Return a mention, or else the rest of the line as one name, since a friend's may have spaces."""
    typed, rest = line.peek(), line.copy()
    if (user := rest.mention()) and not rest:
        return user
    return line.phrase().removeprefix("＠") or typed


def _earlier_friend(ctx: Context, reference: str) -> Stay:
    try:
        user = ctx.player(reference)
    except Refusal as refusal:
        if refusal.phrase.key not in ("player.nobody", "player.several"):
            raise
        raise Refusal("web.no_such_friend", name=refusal.phrase.values["name"]) from None
    if not user.startswith(GUEST):
        raise Refusal("web.not_a_guest", name=ctx.table.roster.name_of(user))
    return ctx.table.members.stay(user)


def _own_key(ctx: Context, kind: Kind) -> str:
    if ctx.table.origin.door == DOOR:  # Or a stolen token could renew itself for ever.
        raise Refusal("web.not_here")
    return _issue(ctx, kind)


def _issue(ctx: Context, kind: Kind, guest: Stay | None = None) -> str:
    origin, user = ctx.table.origin, ctx.speaker.user
    if user in (NARRATOR, OPERATOR):
        raise Refusal("web.not_here")
    members = ctx.table.members
    if members.linked_group(user) and not members.bridged_chat(user):  # Its page would show the table's talk.
        raise Refusal("web.outsider")
    keyring, is_admin = Keyring(ctx.table.transaction, ctx.now), ctx.table.roster.is_admin(user)
    if origin.door != DOOR:  # Whoever is at a page has a profile already.
        keyring.save_profile(origin, ctx.table.roster.name_of(user), is_admin)
    # An invitation ends with its maker's rank. Their own keys outlast it, as a member's.
    stay = members.stay(user, as_admin=is_admin and kind is Kind.INVITATION)
    return keyring.issue(kind, stay, origin.chat.table, guest)


def _send_link(ctx: Context, link: str, text: Text, is_local: bool = False) -> Result:
    """Send a link, with a warning if it is for another device and the bot has no public address."""
    warning = "" if is_local or ctx.settings.public_url else say("web.local_only")
    return _send_secret(ctx, Result(lines(text, warning), {"link": link}))


def _send_secret(ctx: Context, result: Result) -> Result:
    return Result(job=partial(_return_reply, secret_reply(ctx.table.origin, ctx.table.lang, result)))


def secret_reply(origin: Origin, lang: Lang, result: Result) -> Reply:
    """Return a private reply for a job to give. That skips the feed, so no log or page gets the secret."""
    told = confided(result, origin, say("web.sent", name=origin.speaker.name))
    parts = tuple(Part.worded(each, lang) for each in told)
    shown = parts[:1] if origin.door == DOOR else parts
    return Reply(origin, lang, shown, data=result.data, speaker=Viewer(origin.speaker.user))


async def _return_reply(reply: Reply, draft: Draft) -> Reply:
    return reply
