"""Answering friend requests and group invitations, and telling the operators where the bot is."""

import logging
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Happening,
    Refusal,
    Reply,
    Request,
    Result,
    Role,
    Suggest,
    Text,
    action,
    confided,
    describe_reason,
    lines,
    on,
    say,
)
from tabard.engine import Draft, Engine, Services, accept_table, platform_for
from tabard.game import Document, Json, Owner, UserId, private_chat_of
from tabard.store import Transaction
from tabard.text import fold, one_line
from tabard.wording import plain, render
from tabard_admin.bans import Standing, standing

log = logging.getLogger(__name__)

MAX_WAITING = 200
_MAX_LISTED = 30

Policy = Literal["accept", "ask", "decline"]


class Invitation(Document):
    """A friend request or an invitation to a group. It is stored while it waits for the operator."""

    OWNER, COLLECTION = "bot", "invitations"

    kind: str
    """`friend` or `group`."""
    id: str
    user: UserId
    """Who sent it."""
    comment: str
    ticket: dict[str, Any]
    """What the door needs in order to answer it."""
    number: str = ""
    """What the operator types to name it."""

    @property
    def key(self) -> str:
        """The key that it is stored under."""
        return f"{self.kind} {self.id}"

    def forget(self, user: UserId) -> Self | None:
        """Delete it if the user sent it."""
        return None if user == self.user else self


class ExpectedGroup(Document):
    """The mark of a group whose invitation was accepted, and which the bot has yet to join."""

    OWNER, COLLECTION = "bot", "expected_groups"

    is_expected: bool = True


def _numbers(ctx: Context, given: object) -> list[str]:
    return [entry.number for entry in Invitation.all(ctx.table).values()]


class InvitationNumber(Args):
    """The number of an invitation that is waiting."""

    number: Annotated[str, Field(max_length=40), Suggest(_numbers)]


@on("befriended")
async def consider_friend(engine: Engine, happening: Happening) -> None:
    """Answer a friend request by the operator's policy and passphrase, or ask the operator."""
    policy, passphrase = engine.settings.friend_requests, engine.settings.friend_passphrase
    if passphrase and policy != "decline":
        is_known = fold(passphrase) in fold(one_line(happening.details["comment"], 1_000))
        policy = "accept" if is_known else "ask" if policy == "ask" else "decline"
    await _consider(engine, happening, policy, "friend", happening.origin.speaker.user)


@on("invited")
async def consider_group(engine: Engine, happening: Happening) -> None:
    """Answer an invitation to a group by the operator's policy, or ask the operator."""
    await _accept_if_by_operator(engine, happening)
    await _consider(engine, happening, engine.settings.group_invites, "group", happening.origin.chat.id)


@on("joined")
async def consider_staying(engine: Engine, happening: Happening) -> None:
    """Leave a group that the bot was put into unwanted, and tell the operators either way.

    Discord never asks first, and neither does QQ when a friend adds the bot to a small group.
    """
    group, found = happening.origin.chat.id, await _standing(engine, happening)
    # QQ names the admin who approved the bot, or nobody, in place of whoever invited it.
    is_invited = await engine.store.transact(partial(_take_expected, group=group)) or found == "trusted"
    is_unwanted = found == "banned" or (not is_invited and engine.settings.group_invites == "decline")
    await _accept_if_by_operator(engine, happening)
    leaving = Request("leave", {**happening.details, "group": group})
    has_left = is_unwanted and await fulfil(engine, group, leaving)
    is_stuck = is_unwanted and found != "banned" and "leave" in platform_for(group).lacks
    advice: Text = ["\n", say("remote.cannot_leave", group=group)] if is_stuck else []
    await engine.tell_operators([_news("left" if has_left else "joined", happening), advice])


@on("kicked")
@on("muted")
async def report(engine: Engine, happening: Happening) -> None:
    """Tell the operators that the bot was kicked or muted."""
    needs_advice = happening.kind == "kicked" and engine.settings.kick_ban not in ("group", "both")
    advice = say("news.how_to_ban", group=happening.origin.chat.id) if needs_advice else ""
    await engine.tell_operators([_news(happening.kind, happening), advice])


@action("admin requests", aliases=["invites", "申请"], role=Role.OPERATOR)
def list_requests(ctx: Context, args: Args) -> Result:
    """Tell the operator in private which invitations are waiting, newest first."""
    entries = [*Invitation.all(ctx.table).values()][::-1]
    rows = [_describe(entry) for entry in entries[:_MAX_LISTED]]
    rest = say("admin.more", count=len(entries) - len(rows)) if len(entries) > len(rows) else ""
    text = lines(*rows, rest, say("invite.how", number=entries[0].number)) if rows else say("invite.none")
    data: list[Json] = [
        entry.model_dump(include={"number", "kind", "id", "user", "comment"}) for entry in entries
    ]
    return confided(Result(text, data), ctx.table.origin)


@action("admin accept", aliases=["approve", "同意"], role=Role.OPERATOR)
def accept(ctx: Context, args: InvitationNumber) -> Result:
    """Accept a waiting invitation."""
    return Result(job=partial(_decide, entry=_find(ctx, args.number), approve=True))


@action("admin decline", aliases=["reject", "拒绝"], role=Role.OPERATOR)
def decline(ctx: Context, args: InvitationNumber) -> Result:
    """Decline a waiting invitation."""
    return Result(job=partial(_decide, entry=_find(ctx, args.number), approve=False))


async def _consider(engine: Engine, happening: Happening, policy: Policy, kind: str, id: str) -> None:
    """Apply a policy to an invitation. A ban or the operator's trust outweighs the policy."""
    if found := await _standing(engine, happening):
        policy = "accept" if found == "trusted" else "decline"
    comment, ticket = one_line(happening.details["comment"], 100), happening.details["ticket"]
    entry = Invitation(kind=kind, id=id, user=happening.origin.speaker.user, comment=comment, ticket=ticket)
    if policy == "ask":
        if await engine.store.transact(partial(_add_to_waiting, entry=entry)):
            await _ask(engine, entry)
    elif await _answer(engine, entry, policy == "accept") and kind == "group" and found != "banned":
        await engine.tell_operators(_outcome(entry, policy == "accept"))


async def _ask(engine: Engine, entry: Invitation) -> None:
    """Ask the operators about an invitation, or write to the process's log if there are none."""
    number, is_group = entry.number, entry.kind == "group"
    if engine.settings.operators:
        await engine.tell_operators(lines(_describe(entry), say("invite.how", number=number)))
        return
    setting = "TABARD_GROUP_INVITES" if is_group else "TABARD_FRIEND_REQUESTS"
    advice = lines(_describe(entry), say("invite.no_operator", number=number, setting=setting))
    log.warning("%s", plain(render(advice, "en")).replace("\n", ". "))
    # Whoever invites a bot that has no operator is most likely setting it up.
    platform, _, user = entry.user.partition(":")
    if is_group and platform in engine.platforms:
        text = say("invite.unattended", id=entry.id, user=user, number=number)
        await engine.platforms[platform].tell(entry.user, text)


def _add_to_waiting(transaction: Transaction, entry: Invitation) -> bool:
    """Number and store an invitation. Return False if it only renews one that the operators know of."""
    entries = Invitation.all(bot := Owner(transaction))
    earlier = entries.get(entry.key)
    # The group's or the user's own number, unless a user and a group share it.
    number = entry.id.partition(":")[2]
    if any(other.number == number for other in entries.values()):
        number = f"{entry.kind}-{number}"
    entry.number = earlier.number if earlier else number
    entry.save(bot, entry.key)
    if not earlier and len(entries) >= MAX_WAITING:
        Invitation.delete(bot, next(iter(entries)))
    return not earlier


def _find(ctx: Context, number: str) -> Invitation:
    for entry in Invitation.all(ctx.table).values():
        if fold(number) in (entry.number, entry.id):
            return entry
    raise Refusal("invite.unknown", number=one_line(number, 40))


async def _decide(draft: Draft, entry: Invitation, approve: bool) -> Reply:
    """Carry out the operator's decision, and take the invitation off the list."""
    # One that has expired can't be declined either, and must still be able to leave the list.
    if not await _answer(draft.engine, entry, approve) and approve:
        raise Refusal("invite.failed", number=entry.number)

    def record(transaction: Transaction) -> None:
        Invitation.delete(Owner(transaction), entry.key)
        if approve:
            table = entry.id if entry.kind == "group" else private_chat_of(entry.id)
            accept_table(transaction, table)

    await draft.engine.store.transact(record)
    return await draft.answer(Result(_outcome(entry, approve), off_record=True))


async def _answer(engine: Services, entry: Invitation, approve: bool) -> bool:
    """Send the platform an answer to an invitation, and return whether it took it."""
    if approve and entry.kind == "group" and engine.settings.group_invites == "decline":
        await engine.store.transact(lambda transaction: ExpectedGroup().save(Owner(transaction), entry.id))
    return await fulfil(engine, entry.id, Request("answer", {**entry.ticket, "approve": approve}))


def _take_expected(transaction: Transaction, group: str) -> bool:
    """Return whether the bot has accepted an invitation to a group, and use that invitation up."""
    if is_expected := ExpectedGroup.exists(Owner(transaction), group):
        ExpectedGroup.delete(Owner(transaction), group)
    return is_expected


async def _accept_if_by_operator(engine: Engine, happening: Happening) -> None:
    if happening.origin.speaker.user in engine.settings.operators:
        await engine.store.transact(partial(accept_table, table=happening.origin.chat.id))


async def fulfil(engine: Services, id: str, request: Request) -> bool:
    """Send a request to the platform that an id belongs to, and return whether it was carried out."""
    platform = engine.platforms.get(id.partition(":")[0])
    return platform is not None and await platform.fulfil(request)


async def _standing(engine: Engine, happening: Happening) -> Standing | None:
    return await engine.store.transact(lambda view: standing(Owner(view), engine.settings, happening.origin))


def _news(kind: str, happening: Happening) -> Text:
    origin = happening.origin
    by = "" if origin.speaker.is_anonymous else say("news.by", user=origin.speaker.user)
    return say(f"news.{kind}", group=origin.chat.id, by=by)


def _describe(entry: Invitation) -> Text:
    return [say(f"invite.{entry.kind}", id=entry.id, user=entry.user), describe_reason(entry.comment)]


def _outcome(entry: Invitation, approve: bool) -> Text:
    return say("invite.accepted" if approve else "invite.declined", request=_describe(entry))
