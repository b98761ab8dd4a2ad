"""`/account`: joining one person's accounts, and parting them.

A code only introduces two accounts. Each must then send a number that it is shown in private beside the
other's name and id, so whoever else learns the code can join nobody.
"""

import asyncio
import hashlib
import re
import secrets
from collections.abc import Mapping
from functools import partial

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Text,
    Trait,
    action,
    confided,
    lines,
    registry,
    say,
    syntax,
)
from tabard.engine import Draft, platform_for
from tabard.game import (
    GUEST,
    Document,
    Owner,
    UserId,
    account_names,
    derived_id,
    join_accounts,
    part_account,
    require_room,
)
from tabard.text import fold
from tabard_admin.bans import standing_of
from tabard_admin.posting import tell

CODE_MINUTES = 10
MAX_WRONG_TRIES = 5
"""How many wrong codes and numbers one account may send in `CODE_MINUTES`."""

_GLUED = re.compile("(绑定|确认|解绑|取消|查看)(.*)", re.DOTALL)
_OFFERS = "bot:accounts"
"""The owner of the offers. A code is typed by an account that doesn't know whose it is."""


class Offer(Document):
    """An offer to join accounts, under the digest of its code."""

    OWNER, COLLECTION = "bot", "account_offers"

    expires: float
    secret: str
    names: dict[UserId, str]
    """The account that asked for the code, and then the one that has sent it."""
    confirmed: dict[UserId, str] = {}
    """The number that each has confirmed with."""

    def forget(self, user: UserId) -> None:
        """End the offer."""


class Joining(Document):
    """The key of a user's latest offer, and when they sent a wrong code or number."""

    OWNER, COLLECTION, KEY = "user", "account_joining", "joining"

    offer: str = ""
    wrong_at: list[float] = []


class Code(Args):
    """The code that the other account was given, or nothing to ask for one."""

    code: str = Field("", max_length=64)


class CheckNumber(Args):
    """The number that was shown with the other account, or nothing to see it again."""

    number: str = Field("", max_length=64)


class WhichAccount(Args):
    """The id or the number in the list of another of the speaker's accounts. The default is this one."""

    account: str = Field("", max_length=100)


@action("account show", aliases=["list", "查看"], default=True, rank=919, traits=Trait.BEYOND_TABLE)
def show(ctx: Context, args: Args) -> Result:
    """Tell the speaker which accounts are joined to theirs, or which one waits for their confirmation."""
    _require_account(ctx)
    if (offer := _own_offer(ctx)) and len(offer.names) > 1 and ctx.table.origin.chat.is_private:
        return _privately(ctx, _question(ctx, offer, ctx.speaker.user))
    names = account_names(ctx.table.transaction, ctx.speaker.user)
    rows = [say("account.row", number=n, account=_named(*each)) for n, each in enumerate(names.items(), 1)]
    text = lines(say("account.listed"), *rows, say("account.how_to_part")) if rows else say("account.none")
    return _privately(ctx, text)


@action("account join", aliases=["link", "bind", "绑定"], traits=Trait.BEYOND_TABLE)
def join(ctx: Context, args: Code) -> Result:
    """Give the speaker a code, or with a code, show each of the two accounts who the other is."""
    _require_account(ctx)
    user, transaction, key = ctx.speaker.user, ctx.table.transaction, _digest(args.code)
    if args.code and not re.fullmatch("[0-9a-f]{12}", _plain(args.code)):
        raise Refusal("account.not_a_code")
    if args.code and not ctx.table.origin.chat.is_private:
        Offer.delete(_offers(ctx), key)  # Others have read it.
        return Result(say("account.code_in_group"), off_record=True)
    _require_private(ctx)
    if not args.code:
        return _give_code(ctx)
    _require_tries_left(ctx)
    offer = _open_offer(ctx, key)
    if offer is None or (user not in offer.names and len(offer.names) > 1):
        return _wrong_try(ctx, say("account.bad_code", minutes=CODE_MINUTES))
    first = next(iter(offer.names))
    if user == first:
        raise Refusal("account.own_code")
    if user in offer.names:
        return _privately(ctx, _question(ctx, offer, user))
    if first in account_names(transaction, user):
        raise Refusal("account.already")
    require_room(transaction, [first, user], ctx.now)
    offer.names[user], offer.expires = ctx.speaker.name, ctx.now + 60 * CODE_MINUTES
    _make_own(ctx, offer, key)
    return _privately(ctx, _question(ctx, offer, user), news={first: _question(ctx, offer, first)})


@action("account confirm", aliases=["确认"], traits=Trait.BEYOND_TABLE)
def confirm(ctx: Context, args: CheckNumber) -> Result:
    """Confirm that the other account is the speaker's own, and join the two once both have."""
    _require_account(ctx)
    _require_private(ctx)
    user, transaction = ctx.speaker.user, ctx.table.transaction
    if (offer := _own_offer(ctx)) is None or len(offer.names) < 2:
        raise Refusal("account.code_unused" if offer else "account.no_offer", minutes=CODE_MINUTES)
    if not args.number:
        return _privately(ctx, _question(ctx, offer, user))
    _require_tries_left(ctx)
    if _plain(args.number) != (number := _check_number(ctx, offer, user)):
        return _wrong_try(ctx, lines(say("account.bad_number"), _question(ctx, offer, user)))
    offer.confirmed[user] = number
    if any(offer.confirmed.get(each) != _check_number(ctx, offer, each) for each in offer.names):
        offer.save(_offers(ctx), _joining(ctx).offer)
        return _privately(ctx, say("account.waiting"))
    names = _everyone(ctx, offer)
    if any(standing_of(transaction, "user", id) == "banned" for id in names.keys() - ctx.settings.operators):
        raise Refusal("account.banned")
    join_accounts(transaction, names, ctx.now)
    Offer.delete(_offers(ctx), _joining(ctx).offer)
    text = lines(say("account.joined"), *(_named(*each) for each in names.items()), say("account.shared"))
    return _privately(ctx, text, news=dict.fromkeys(names.keys() - {user}, text))


@action("account cancel", aliases=["取消"], traits=Trait.BEYOND_TABLE)
def cancel(ctx: Context, args: Args) -> Result:
    """End the offer that the speaker has made or answered."""
    _require_account(ctx)
    if _own_offer(ctx) is None:
        raise Refusal("account.no_offer", minutes=CODE_MINUTES)
    Offer.delete(_offers(ctx), _joining(ctx).offer)
    return _privately(ctx, say("account.cancelled"))


@action("account part", aliases=["unlink", "unbind", "解绑"], traits=Trait.BEYOND_TABLE)
def part(ctx: Context, args: WhichAccount) -> Result:
    """Part this account from the speaker's others, or another one that they may have lost."""
    _require_account(ctx)
    user, transaction = ctx.speaker.user, ctx.table.transaction
    if not (names := account_names(transaction, user)):
        raise Refusal("account.none")
    spellings = {fold(typed): id for number, id in enumerate(names, 1) for typed in (str(number), id)}
    if (leaving := (spellings | {"": user, fold(user): user}).get(fold(args.account))) is None:
        raise Refusal("account.which")
    part_account(transaction, leaving, ctx.now)
    text = say("account.parted", account=_named(leaving, names.get(leaving, ctx.speaker.name)))
    return _privately(ctx, text, news=dict.fromkeys(names, text))


@syntax("account", "account", "账号", "帐号", "帳號", glued=lambda rest: bool(_GLUED.match(rest)))
def read_account(line: Line) -> Call:
    """Parse `/account` and `.账号`, whose Chinese words need no space after them."""
    if glued := _GLUED.match(line.copy().rest()):
        line = Line(f"{glued[1]} {glued[2]}")
    return registry.command("account").read(line)


def _require_account(ctx: Context) -> None:
    """Refuse an invited friend, who is no more than a link that someone else can hand on."""
    if ctx.speaker.user.startswith(GUEST):
        raise Refusal("account.guest")


def _require_private(ctx: Context) -> None:
    if not ctx.table.origin.chat.is_private:
        raise Refusal(
            "account.in_private" if platform_for(ctx.speaker.user).has_groups else "account.no_chat"
        )


def _privately(ctx: Context, text: Text, news: Mapping[UserId, Text] | None = None) -> Result:
    """Return a result for the speaker alone. `news` is what other accounts are told after it."""
    job = partial(_spread, news) if news else None
    return confided(Result(text, off_record=True, job=job), ctx.table.origin)


async def _spread(news: Mapping[UserId, Text], draft: Draft) -> Result:
    """Write to the other accounts. One that can't be reached sees the same with `/account`."""
    await asyncio.gather(*(tell(draft.engine, user, text) for user, text in news.items()))
    return Result()


def _named(id: UserId, name: str) -> Text:
    """Describe an account with its id first, so that no name can pass for another id."""
    return say("account.named", id=id, name=name)


# Offers


def _give_code(ctx: Context) -> Result:
    for key, old in Offer.all(_offers(ctx)).items():
        if old.expires < ctx.now:
            Offer.delete(_offers(ctx), key)
    code = "-".join(secrets.token_hex(2) for _ in range(3))
    names = {ctx.speaker.user: ctx.speaker.name}
    offer = Offer(expires=ctx.now + 60 * CODE_MINUTES, secret=secrets.token_hex(16), names=names)
    _make_own(ctx, offer, _digest(code))
    return _privately(ctx, say("account.code", code=code, minutes=CODE_MINUTES))


def _make_own(ctx: Context, offer: Offer, key: str) -> None:
    """Store an offer as the speaker's only one."""
    with Joining.edit(Owner(ctx.table.transaction, ctx.speaker.user)) as joining:
        if joining.offer:
            Offer.delete(_offers(ctx), joining.offer)
        joining.offer = key
    offer.save(_offers(ctx), key)


def _offers(ctx: Context) -> Owner:
    return Owner(ctx.table.transaction, _OFFERS)


def _joining(ctx: Context) -> Joining:
    return Joining.load(Owner(ctx.table.transaction, ctx.speaker.user))


def _own_offer(ctx: Context) -> Offer | None:
    key = _joining(ctx).offer
    return _open_offer(ctx, key) if key else None


def _open_offer(ctx: Context, key: str) -> Offer | None:
    offer = Offer.find(_offers(ctx), key)
    return offer if offer and ctx.now <= offer.expires else None


def _plain(typed: str) -> str:
    return "".join(filter(str.isalnum, fold(typed)))


def _digest(code: str) -> str:
    return hashlib.sha256(_plain(code).encode()).hexdigest()


def _everyone(ctx: Context, offer: Offer) -> dict[UserId, str]:
    """Return the names of an offer's two accounts, and of those that are joined to either already."""
    joined = (account_names(ctx.table.transaction, user) for user in offer.names)
    return {id: name for names in joined for id, name in names.items()} | offer.names


def _check_number(ctx: Context, offer: Offer, user: UserId) -> str:
    """Return the number with which one side confirms. It changes if either side gains or loses an account."""
    return str(100_000 + int(derived_id(offer.secret, user, *sorted(_everyone(ctx, offer))), 16) % 900_000)


def _question(ctx: Context, offer: Offer, user: UserId) -> Text:
    own = {user, *account_names(ctx.table.transaction, user)}
    rows = [_named(id, name) for id, name in _everyone(ctx, offer).items() if id not in own]
    return lines(say("account.is_yours"), *rows, say("account.how", number=_check_number(ctx, offer, user)))


# Guessing


def _recent_wrong_tries(ctx: Context) -> list[float]:
    return [at for at in _joining(ctx).wrong_at if ctx.now - at < 60 * CODE_MINUTES]


def _require_tries_left(ctx: Context) -> None:
    if len(_recent_wrong_tries(ctx)) >= MAX_WRONG_TRIES:
        raise Refusal("account.too_many_tries", minutes=CODE_MINUTES)


def _wrong_try(ctx: Context, text: Text) -> Result:
    """Count a wrong try, and say why it was wrong. A refusal would take the count back."""
    wrong_at = [*_recent_wrong_tries(ctx), ctx.now]
    with Joining.edit(Owner(ctx.table.transaction, ctx.speaker.user)) as joining:
        joining.wrong_at = wrong_at
    return _privately(ctx, text)
