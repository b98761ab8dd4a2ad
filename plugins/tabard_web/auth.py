"""Who a link or a token stands for, and which actions a token may run."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from fastapi import Request

from tabard.actions import Action, Context, Knock, Refusal, Result, Role, Trait, say
from tabard.engine import Conflict, Engine, MembershipCheck, Unconfirmed, platform_for
from tabard.game import GUEST, MAX_NAME_CHARS, Origin, Owner, Speaker, Stay, Table, UserId, follow_link
from tabard.store import Transaction
from tabard.text import fold, one_line
from tabard_web.actions import open_table
from tabard_web.errors import Problem
from tabard_web.keys import Grant, Key, Keyring, Kind, StoredKey
from tabard_web.schemas import MAX_SECRET_CHARS, LinkInfo, action_with, is_lang_set


class Caller(NamedTuple):
    """Whoever holds a token: its key, the origin of their calls, and the membership that it depends on."""

    key: Key
    origin: Origin
    stay: Stay


class Authenticator:
    """Checks tokens, and exchanges links for them. Its methods raise a `Problem` to turn a request away."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def caller(self, request: Request) -> Caller:
        """Return who a request's bearer token stands for."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_token = scheme.lower() == "bearer" and len(token) < MAX_SECRET_CHARS
        check = MembershipCheck(self._engine.ranks)
        return await check.transact(partial(self.identify, check, token.strip() if is_token else ""))

    async def reader(self, request: Request) -> Caller:
        """Return the caller of a request that makes no call, and so would not meet the engine's gates."""
        await self.refuse_barred((caller := await self.caller(request)).origin)
        return caller

    async def refuse_barred(self, origin: Origin) -> None:
        """Turn away a speaker whom the engine's gates keep out, such as a banned one."""
        # A page must stay open where the bot is only switched off, so this asks as the switch would.
        switch = action_with(Trait.SWITCHES_BOT)
        if not await self._engine.admits(Knock(origin, switch.command if switch else "")):
            raise Problem(403, "barred")

    def identify(self, check: MembershipCheck, token: str, transaction: Transaction) -> Caller:
        """Return who a token stands for at this moment."""
        grant = Keyring(transaction, self._engine.clock()).find(token)
        if not (grant and grant.kind is Kind.TOKEN and (origin := self._owner(check, transaction, grant))):
            raise Problem(401, "no_access")
        if follow_link(transaction, origin) is not origin:  # The token is not for where the link leads.
            raise Problem(401, "moved")
        return Caller(grant.key, origin, grant.stay)

    async def read_link(self, code: str) -> LinkInfo:
        """Return whom a link would let in, without using it up. A friend may have no name yet."""
        grant, owner = await self._find_link(code)

        def describe(ctx: Context) -> LinkInfo:
            name = _guest_name(ctx, grant.guest.user) if grant.guest else grant.profile.name
            host = grant.profile.name if grant.guest else None
            return {"name": name, "host": host, "lang": ctx.table.lang, "is_lang_set": is_lang_set(ctx.table)}

        return (await self._engine.draft(owner).run(describe)).value

    async def redeem(self, code: str, name: str) -> str:
        """Use up a link, and return a token in its place."""
        grant, owner = await self._find_link(code)
        name, token = one_line(name, MAX_NAME_CHARS), ""

        def exchange(ctx: Context) -> Result:
            nonlocal token
            keyring = Keyring(ctx.table.transaction, ctx.now)
            if keyring.grant(grant.key) is None or not _is_usable(ctx.table, grant):
                raise Problem(410, "bad_link")
            keyring.discard(grant.key)
            news = _admit_guest(ctx, keyring, name, grant) if grant.guest else Result()
            if grant.replaces:
                keyring.discard(grant.replaces.key)
            stay = ctx.table.members.stay(ctx.speaker.user)
            token = keyring.issue(Kind.TOKEN, stay, grant.table, moved=grant.replaces)
            return news

        draft = self._engine.draft(grant.origin(Speaker(grant.guest.user, name)) if grant.guest else owner)
        await draft.run(exchange)
        try:
            await draft.commit(lambda steps: steps[0].value)
        except Conflict as conflict:
            raise conflict.__cause__ or Problem(410, "bad_link") from None
        self._engine.present.refresh(draft.origin)
        return token

    async def issue_move(self, key: Key) -> str:
        """Return the secret of a link that moves a token to another device."""

        def issue(transaction: Transaction) -> str:
            keyring = Keyring(transaction, self._engine.clock())
            if (token := keyring.grant(key)) is None:
                raise Problem(401, "no_access")
            return keyring.issue(Kind.LINK, token.stay, token.table, moved=token)

        return await self._engine.store.transact(issue)

    async def sign_out(self, key: Key) -> None:
        """End a token."""
        await self._engine.store.transact(lambda view: Keyring(view, self._engine.clock()).discard(key))

    async def _find_link(self, code: str) -> tuple[Grant, Origin]:
        """Return a link's grant and its owner, who for an invitation is its maker."""

        def find(transaction: Transaction) -> tuple[Grant, Origin]:
            grant = Keyring(transaction, self._engine.clock()).find(code)
            if grant and grant.kind is not Kind.TOKEN and (owner := self._owner(check, transaction, grant)):
                table = self._engine.view(transaction, owner)
                if _is_usable(table, grant) and (not grant.guest or table.may_administer):
                    return grant, owner
            raise Problem(410, "bad_link")

        grant, owner = await (check := MembershipCheck(self._engine.ranks)).transact(find)
        await self.refuse_barred(owner)
        return grant, owner

    def _owner(self, check: MembershipCheck, transaction: Transaction, grant: Grant) -> Origin | None:
        """Return a key's owner, with their present name and rank at the table, or None if they have left."""
        user, profile, platform = grant.stay.user, grant.profile, platform_for(grant.stay.user)
        table = self._engine.view(transaction, grant.origin(Speaker(user, profile.name, is_visitor=True)))
        if platform.has_groups and platform.name not in self._engine.platforms:
            raise Problem(503, "unconfirmed")
        try:
            if not check.lasts(table, grant.stay):
                return None
        except Unconfirmed:
            raise Problem(503, "unconfirmed") from None
        was_admin = bool(profile.admin or profile.admin_until)
        is_admin = table.roster.is_admin(user) if platform.has_groups else was_admin
        return grant.origin(Speaker(user, table.roster.name_of(user), is_admin))


def is_open(action: Action, user: UserId = GUEST) -> bool:
    """Whether a user's token may run an action. A token is for one table, whoever holds it."""
    is_harmless = Trait.OWN_DATA_ONLY in action.traits and user.startswith(GUEST)
    return action.role is not Role.OPERATOR and (Trait.BEYOND_TABLE not in action.traits or is_harmless)


def require_open(action: Action, user: UserId) -> None:
    """Raise a `Problem` unless a user's token may run an action."""
    if not is_open(action, user):
        wants_link = action is open_table and user.startswith(GUEST)
        raise Problem(403, "friends_link" if wants_link else "beyond_the_table", name=action.name)


def confirm(caller: Caller, ctx: Context) -> None:
    """Raise a `Problem` if a token has ended, or its chat been linked elsewhere, while its call waited."""
    if ctx.table.origin.chat.linked_from:
        raise Problem(401, "moved")
    is_stored = StoredKey.exists(Owner(ctx.table.transaction, caller.key.user), caller.key.digest)
    if not (is_stored and ctx.table.members.lasts(caller.stay)):
        raise Problem(401, "no_access")


def _is_usable(table: Table, grant: Grant) -> bool:
    """Whether a link's owner is still a member, and its friend has not been revoked."""
    is_revoked = grant.guest and grant.guest.number != table.members.number(grant.guest.user)
    return table.members.lasts(grant.stay) and not is_revoked


def _guest_name(ctx: Context, guest: UserId) -> str | None:
    roster = ctx.table.campaign["roster"]
    return str(roster[guest]["name"]) if guest in roster else None


def _admit_guest(ctx: Context, keyring: Keyring, name: str, invitation: Grant) -> Result:
    """Add an invited friend to the table, under a name that is nobody else's."""
    table, members, user = ctx.table, ctx.table.members, ctx.speaker.user
    if not name:
        raise Problem(422, "no_name")
    friends = (each for each in table.roster.players if each.startswith(GUEST) and each != user)
    for friend in map(table.roster.name_of, friends):
        if _looks_like(name, [friend]) and not _guest_name(ctx, user):
            raise Problem(422, "friends_name", name=friend, host=invitation.profile.name)
    if _looks_like(name, [invitation.profile.name, *_names_of_others(table, user)]):
        raise Problem(422, "name_taken", name=name)
    if not members.includes(user):  # What they held under a host who has left must not come back.
        members.end_stay(user)
    # Friends of friends share one host, or two of them could keep each other at the table.
    host = members.host(invitation.stay.user) if invitation.stay.user.startswith(GUEST) else invitation.stay
    if host:
        members.set_host(user, host)
    keyring.save_profile(table.origin, name)
    table.enrol([user])
    return Result(say("web.joined", name=name))


def refuse_borrowed_name(ctx: Context, before: str) -> None:
    """Refuse a friend's call that has given their character, called `before`, somebody else's name."""
    name = ctx.table.character().owner
    if name != before and _looks_like(name, _names_of_others(ctx.table, ctx.speaker.user)):
        raise Refusal("web.name_in_use", name=name)


def _looks_like(name: str, others: Iterable[str]) -> bool:
    """Whether a name is among others, when case, spaces and invisible characters are left aside."""

    def visible(text: str) -> str:
        return "".join(c for c in fold(text) if unicodedata.category(c) != "Cf" and not c.isspace())

    return visible(name) in map(visible, others)


def _names_of_others(table: Table, user: UserId) -> Iterator[str]:
    """Yield the other players' names, and their characters', under which they roll."""
    for player in table.roster.players:
        if player != user:
            yield from (table.roster.name_of(player), table.characters.active(player).owner)
