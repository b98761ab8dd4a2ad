"""`/give` and `/award`: handing things and money to one character, or sharing them out."""

from collections.abc import Sequence
from typing import Annotated

from tabard.actions import (
    Args,
    Context,
    Named,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    Trait,
    action,
    lines,
    listed,
    report,
)
from tabard.actions.belongings import Goods, HeldGoods, TypedGoods, read_goods
from tabard.game import Character, Table
from tabard.game.collections import owner_or_keepers
from tabard.game.targets import matching, pick, reach, targets
from tabard.text import fold

_EVERYTHING = ("everything", "all", "全部", "所有")


class AwardArgs(Args):
    """Things and money, and who gets them: one character, or with `party` an equal share for each."""

    what: TypedGoods
    to: Player = None
    party: Annotated[bool, Named] = False


class GiveArgs(AwardArgs):
    """Things and money that a character has, and who gets them."""

    what: HeldGoods
    user_id: Player = None


@action("give", rank=37, traits=Trait.FOLLOWS_RULES | Trait.ACT)
def give(ctx: Context, args: GiveArgs) -> Result:
    """Move things or money from one character to another, or share them among the party."""
    table, giver = ctx.table, ctx.table.character(args.user_id)
    owner_or_keepers(table, giver)
    if (receivers := _receivers(ctx, args)) == [giver]:
        raise Refusal("give.alone" if args.party else "give.self")
    with reach(table, giver):
        goods = _offered(ctx, giver, args.what)
        goods.take_from(ctx, giver)
        share, left = _hand_out(ctx, goods, receivers)
        left.put_on(ctx, giver)
        note = goods.after_loss(ctx, giver)
        headline = _describe(ctx, "give", giver, receivers, share, left)
    return report(ctx, share.as_data(), lines(headline, "" if giver.is_secret else note))


@action("award", role=Role.KEEPER, rank=620)
def award(ctx: Context, args: AwardArgs) -> Result:
    """Hand out treasure that comes from nobody's sheet."""
    first, *_ = receivers = _receivers(ctx, args)
    with reach(ctx.table, first):
        share, left = _hand_out(ctx, read_goods(ctx, first, args.what), receivers)
        return report(ctx, share.as_data(), _describe(ctx, "award", first, receivers, share, left))


def find_receiver(ctx: Context, reference: str) -> Character:
    """Return any player's character, or an NPC that is in the scene. A keeper may name any NPC."""
    try:
        return ctx.table.character(reference)
    except Refusal:
        present = [(target.name, target.sheet) for target in targets(ctx.table) if target.sheet]
        if not matching(name := reference.removeprefix("@"), present):
            raise
    return pick(name, present)


def _party(table: Table) -> list[Character]:
    """Return the living characters of those who are at the table, but for the one in the keeper's seat."""
    roster, dead = table.roster, table.system.parts.dead
    users = (user for user in roster.players if user != roster.seated and table.members.includes(user))
    sheets = dict.fromkeys(map(table.characters.active, users))
    return [sheet for sheet in sheets if sheet.peek_all() and not sheet.calculator.number(dead)]


def _receivers(ctx: Context, args: AwardArgs) -> list[Character]:
    if args.party == bool(args.to):
        raise Refusal("give.whom")
    if not (receivers := [find_receiver(ctx, args.to)] if args.to else _party(ctx.table)):
        raise Refusal("give.alone")
    return receivers


def _offered(ctx: Context, giver: Character, text: str) -> Goods:
    """Return what a giver means. Where the bag lacks it, the refusal says what else might be typed."""
    if fold(text) in _EVERYTHING:
        if not (owned := Goods.owned_by(ctx, giver)):
            raise giver.refusal("give.nothing")
        return owned
    goods = read_goods(ctx, giver, text)
    try:
        return goods.as_held_by(ctx, giver)
    except Refusal as refusal:
        if key := next((name for name, _ in goods.things if giver.has(name)), None):
            raise Refusal("give.no_money", key=key) from None
        if ctx.table.is_keeper:
            raise Refusal("give.or_award", cause=refusal.phrase) from None
        raise


def _hand_out(ctx: Context, goods: Goods, receivers: Sequence[Character]) -> tuple[Goods, Goods]:
    """Give each receiver an equal share. Return that share, and what is left over."""
    share, left = goods.split(ctx, len(receivers)) if receivers[1:] else (goods, Goods())
    if not share:
        raise Refusal("give.too_little", count=len(receivers))
    for sheet in receivers:
        with reach(ctx.table, sheet):
            share.put_on(ctx, sheet)
    return share, left


def _describe(
    ctx: Context, command: str, sheet: Character, receivers: Sequence[Character], share: Goods, left: Goods
) -> Text:
    names, goods = listed(each.owner for each in receivers), share.describe(ctx, sheet)
    given = sheet.phrase(f"{command}.shared" if receivers[1:] else f"{command}.done", to=names, goods=goods)
    return lines(given, sheet.phrase(f"{command}.left", goods=left.describe(ctx, sheet)) if left else "")
