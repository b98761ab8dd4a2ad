"""`/bag` and `/use`: what one character carries."""

from tabard.actions import Context, Player, Refusal, Result, Text, Trait, Whose, action, lines, report, say
from tabard.actions.belongings import (
    Goods,
    HeldGoods,
    ThingNames,
    TypedGoods,
    belongings,
    in_play,
    read_goods,
)
from tabard.game import Character, Stack
from tabard_bag.giving import find_receiver


class NewGoods(Whose):
    """Things and money to put in a character's bag."""

    what: TypedGoods


class OwnGoods(Whose):
    """Things and money that a character has."""

    what: HeldGoods


class UseArgs(OwnGoods):
    """A thing to use up, and on whom."""

    target: Player = None


@action("bag show", aliases=["list", "ls", "查看"], default=True, only_reads=True, rank=36)
def show(ctx: Context, args: Whose) -> Result:
    """Show a character's things and money."""
    sheet = ctx.table.character(args.user_id)
    owned = Goods.owned_by(ctx, sheet)
    things, money = (each.describe(ctx, sheet) for each in (Goods(owned.things), Goods(money=owned.money)))
    text = lines(
        sheet.phrase("bag.holds", goods=things) if owned.things else sheet.phrase("bag.empty"),
        money if owned.money else "",
        belongings(ctx.table).summary(sheet),
    )
    return Result(text, owned.as_data())


@action("bag add", aliases=["添加", "放入"], traits=Trait.EDITS_SHEET | Trait.BOOKKEEPING)
def add(ctx: Context, args: NewGoods) -> Result:
    """Put things or money in a character's bag."""
    sheet = ctx.table.character(args.user_id)
    goods = read_goods(ctx, sheet, args.what)
    goods.put_on(ctx, sheet)
    return _report(ctx, sheet, "bag.added", goods)


@action(
    "bag drop",
    aliases=["remove", "rm", "del", "丢弃", "删除"],
    traits=Trait.BOOKKEEPING | Trait.FOLLOWS_RULES,
)
def drop(ctx: Context, args: OwnGoods) -> Result:
    """Take things or money out of a character's bag."""
    sheet = ctx.table.character(args.user_id)
    goods = read_goods(ctx, sheet, args.what).as_held_by(ctx, sheet)
    goods.take_from(ctx, sheet)
    return _report(ctx, sheet, "bag.dropped", goods, goods.after_loss(ctx, sheet))


@action("bag unpack", aliases=["open", "打开"], traits=Trait.FOLLOWS_RULES)
def unpack(ctx: Context, args: OwnGoods) -> Result:
    """Put what a pack holds in its place."""
    sheet = ctx.table.character(args.user_id)
    with in_play(ctx.table, sheet):
        pack = _one_thing(ctx, sheet, args.what)
        if not (contents := belongings(ctx.table).contents(ctx, pack.name)):
            raise Refusal("bag.no_pack", name=pack.name)
        goods = Goods([Stack(name, number * pack.number) for name, number in contents])
        Goods([pack]).take_from(ctx, sheet)
        goods.put_on(ctx, sheet)
    headline = sheet.phrase("bag.unpacked", pack=str(pack), goods=goods.describe(ctx, sheet))
    return report(ctx, goods.as_data(), headline)


@action("use", rank=38, traits=Trait.FOLLOWS_RULES | Trait.ACT | Trait.TAKES_TURN)
def use(ctx: Context, args: UseArgs) -> Result:
    """Use up a thing from a character's bag, on themselves or on someone else."""
    sheet, rules = ctx.table.character(args.user_id), belongings(ctx.table)
    target = find_receiver(ctx, args.target) if args.target else sheet
    with in_play(ctx.table, sheet):
        if result := rules.use_feature(ctx, sheet, args.what, target):
            return result
        goods = read_goods(ctx, sheet, args.what).as_held_by(ctx, sheet)
        if len(goods.things) + len(goods.money) > 1:
            raise Refusal("bag.one_kind")
        if goods.things and rules.contents(ctx, goods.things[0].name):
            return unpack.handler(ctx, OwnGoods(what=args.what, user_id=args.user_id))
        goods.take_from(ctx, sheet)
        if goods.things and (result := rules.use(ctx, sheet, goods.things[0], target)):
            return result
        note = goods.after_loss(ctx, sheet)
    return _report(ctx, sheet, "bag.used" if target is sheet else "bag.used_on", goods, note, target.owner)


def _one_thing(ctx: Context, sheet: Character, text: str) -> Stack:
    goods = read_goods(ctx, sheet, text).as_held_by(ctx, sheet)
    if len(goods.things) != 1 or goods.money:
        raise Refusal("bag.one_kind")
    return goods.things[0]


def _report(
    ctx: Context, sheet: Character, wording: str, goods: Goods, note: Text = "", target: str = ""
) -> Result:
    """Say what happened to some goods, and how much of them the sheet now has, if that is not plain."""
    owned, held = Goods.owned_by(ctx, sheet), ThingNames(ctx, sheet)
    names = {held.get(stack.name) for stack in goods.things}
    now = Goods([stack for stack in owned.things if stack.name in names], owned.money if goods.money else {})
    is_plain = not now or (wording == "bag.added" and _numbers(now) == _numbers(goods))
    total = "" if is_plain else say("bag.now", goods=now.describe(ctx, sheet, shows_ones=True))
    headline = sheet.phrase(wording, goods=goods.describe(ctx, sheet), target=target)
    return report(ctx, owned.as_data(), lines([headline, total], note))


def _numbers(goods: Goods) -> object:
    return sorted(stack.number for stack in goods.things), goods.money
