"""From a secret to a speaker at a table."""

from typing import NamedTuple

from tabard.actions import Context, Knock, Result, say
from tabard.actions.draft import Conflict
from tabard.actions.engine import Engine
from tabard.game import Origin, Speaker, UserId, links
from tabard.game.people import MAX_NAME_LENGTH
from tabard.store import Transaction
from tabard.text import fold, one_line
from tabard_web.access import Grant, Key, Keyring, Kind
from tabard_web.problems import Problem
from tabard_web.ranks import Ranks
from tabard_web.wire import Greeting


class Caller(NamedTuple):
    key: Key
    origin: Origin


class Gate:
    def __init__(self, engine: Engine, ranks: Ranks) -> None:
        self._engine = engine
        self._ranks = ranks

    async def admit(self, token: str) -> Caller:
        def identify(transaction: Transaction) -> Caller:
            if (key := Keyring(transaction, self._engine.clock()).read(token)) is None:
                raise Problem(401, "no_access")
            return Caller(key, self.origin(transaction, key))

        return await self._engine.store.transact(identify)

    async def admit_reader(self, token: str) -> Caller:
        """For a request that makes no call, and so would not meet the engine's own gates."""
        await self.refuse_barred((caller := await self.admit(token)).origin)
        return caller

    async def refuse_barred(self, origin: Origin) -> None:
        # Asked as `/bot` is, since a page must stay open at a table where the bot is only switched off.
        if not await self._engine.admits(Knock(origin, "bot")):
            raise Problem(403, "barred")

    def origin(self, transaction: Transaction, key: Key) -> Origin:
        """Who a token stands for at this moment."""
        grant = Keyring(transaction, self._engine.clock()).grant(key)
        if grant is None or grant.kind is not Kind.TOKEN:
            raise Problem(401, "no_access")
        origin = grant.origin(self._ranks.speaker(key.user, grant))
        if links.follow(transaction, origin) is not origin:  # The token is not for where the link leads.
            raise Problem(401, "moved")
        return origin

    async def inspect(self, code: str) -> Greeting:
        """Whom a link would let in, without using it up. An invitation's friend may have no name yet."""
        key, grant = await self._find_link(code)

        def greet(ctx: Context) -> Greeting:
            name = _guest_name(ctx, grant.guest) if grant.guest else grant.seat["name"]
            return {"name": name, "host": grant.seat["name"] if grant.guest else None, "lang": ctx.table.lang}

        return (await self._engine.draft(grant.origin(Speaker(key.user, ""))).run(greet)).value

    async def redeem(self, code: str, name: str) -> str:
        """Use up a link, and give a token in its place."""
        key, grant = await self._find_link(code)
        user, name, token = grant.guest or key.user, one_line(name, MAX_NAME_LENGTH), ""

        def exchange(ctx: Context) -> Result:
            nonlocal token
            keyring = Keyring(ctx.table.transaction, ctx.now)
            if keyring.grant(key) is None:
                raise Problem(410, "bad_link")
            keyring.discard(key)
            news = _seat_guest(ctx, keyring, name, grant.seat["name"]) if grant.guest else Result()
            token = keyring.issue(Kind.TOKEN, user, grant.table)
            return news

        speaker = Speaker(user, name) if grant.guest else self._ranks.speaker(user, grant)
        draft = self._engine.draft(grant.origin(speaker))
        await draft.run(exchange)
        try:
            await draft.commit(lambda steps: steps[0].value)
        except Conflict as conflict:
            raise conflict.__cause__ or Problem(410, "bad_link") from None
        return token

    async def sign_out(self, key: Key) -> None:
        await self._engine.store.transact(lambda view: Keyring(view, self._engine.clock()).discard(key))

    async def _find_link(self, code: str) -> tuple[Key, Grant]:
        def find(transaction: Transaction) -> tuple[Key, Grant]:
            keyring = Keyring(transaction, self._engine.clock())
            if (key := keyring.read(code)) and (grant := keyring.grant(key)) and grant.kind is not Kind.TOKEN:
                return key, grant
            raise Problem(410, "bad_link")

        key, grant = await self._engine.store.transact(find)
        await self.refuse_barred(grant.origin(Speaker(key.user, "")))
        return key, grant


def confirm(caller: Caller, ctx: Context) -> None:
    """While a call waited its turn, its token may have been revoked or its chat linked elsewhere."""
    if ctx.table.origin.chat.linked_from:
        raise Problem(401, "moved")
    if ctx.table.transaction.get(caller.key.address) is None:
        raise Problem(401, "no_access")


def _guest_name(ctx: Context, guest: UserId) -> str | None:
    roster = ctx.table.campaign["roster"]
    return str(roster[guest]["name"]) if guest in roster else None


def _seat_guest(ctx: Context, keyring: Keyring, name: str, host: str) -> Result:
    table, user = ctx.table, ctx.speaker.user
    if not name:
        raise Problem(422, "no_name")
    others = (table.roster.name_of(player) for player in table.roster.players if player != user)
    if fold(name) in map(fold, (host, *others)):
        raise Problem(422, "name_taken", name=name)
    keyring.seat(table.origin, name)
    table.enrol([user])
    return Result(say("web.joined", name=name))
