"""The bag on a sheet: its list, and the forms that add, use, give and drop things and money."""

from collections.abc import Iterator

from tabard.actions import Button, Context, say
from tabard.actions.belongings import MAX_COUNT, MAX_THING_CHARS, belongings
from tabard.controls import THING, Form, Input, Item, Link, Listing, Option, forms, lists, options
from tabard.game import BAG_KEYS, Bag, Character, Stack
from tabard.text import one_line
from tabard.wording import listed
from tabard_bag.bag import add, drop, unpack, use
from tabard_bag.giving import give

_MAX_LISTED = 250


@lists.declare()
def bag_list(ctx: Context, sheet: Character) -> Listing:
    """List the money and the things. A bag that is too long to list keeps its box as well."""
    rules, stacks = belongings(ctx.table), Bag(sheet).stacks()
    money = rules.money(sheet)
    purse = rules.describe_money(sheet, money) if money else ""
    items = [Item(say("bag_controls.money"), purse, forms="money")] if money else []
    items += [_item(ctx, sheet, stack) for stack in stacks[:_MAX_LISTED]]
    controls = [Link(say("bag_controls.add_thing"), "new thing"), Link(say("bag_controls.money"), "money")]
    keys = [] if stacks[_MAX_LISTED:] else [key for key in BAG_KEYS if _is_listed(sheet, key)]
    return Listing("bag", say("bag_controls.bag"), items, controls[: 1 if money else 2], keys)


def _is_listed(sheet: Character, key: str) -> bool:
    return sheet.has(key) and bool(Bag(sheet, key).stacks() or not sheet.read(key))


def _item(ctx: Context, sheet: Character, stack: Stack) -> Item:
    note, button = belongings(ctx.table).usual_use(ctx, sheet, stack.name)
    detail = listed([f"×{stack.number}" if stack.number > 1 else "", note])
    name = one_line(stack.name, MAX_THING_CHARS)
    return Item(name, detail, [button or _use_button(ctx, stack.name)], THING, stack.name)


def _use_button(ctx: Context, name: str) -> Button:
    if belongings(ctx.table).contents(ctx, name):
        return Button(say("bag_controls.unpack"), unpack.call(what=f'"{name}"'))
    return Button(say("bag_controls.use"), use.call(what=f'"{name}"'))


@forms("new thing")
def new_thing(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Put a thing in the bag."""
    name = Input(
        "thing",
        say("bag_controls.thing"),
        options=options(belongings(ctx.table).known_names(ctx)),
        most=MAX_THING_CHARS,
        is_required=True,
        argument="what",
        words='"{}"',
    )
    yield Form("add", say("controls.add"), add.call(), [name, _count(MAX_COUNT)], stays=True)


@forms(THING)
def thing_forms(ctx: Context, sheet: Character, name: str) -> Iterator[Form]:
    """Give, drop or use one kind of thing."""
    if not (held := Bag(sheet).count(name)):
        return
    what, count, others = f'"{name}"', [_count(held)] if held > 1 else [], _others(ctx, sheet)
    if others:
        to = Input("to", say("bag_controls.to"), "one", options=others)
        yield Form("give", say("bag_controls.give"), give.call(what=what), [to, *count])
    yield Form(
        "drop", say("bag_controls.drop"), drop.call(what=what), count, about=say("bag_controls.drop_about")
    )
    if others and not belongings(ctx.table).usual_use(ctx, sheet, name)[1]:
        on = Input("target", say("bag_controls.on"), "one", options=others)
        yield Form("use", say("bag_controls.use"), use.call(what=what), [on])


@forms("money")
def money_forms(ctx: Context, sheet: Character, subject: str) -> Iterator[Form]:
    """Gain, spend or give money."""
    rules, values = belongings(ctx.table), sheet.system.rules.values
    usual, held = rules.currency(sheet, "") or "", rules.money(sheet)
    names = dict.fromkeys([usual, *held, *(key for key, each in values.items() if each.is_money)])
    units = [Option(name, sheet.system.label(name, sheet.lang)) for name in names]
    inputs = [
        Input(
            "amount",
            say("bag_controls.amount"),
            "number",
            least=1,
            most=MAX_COUNT,
            is_required=True,
            argument="what",
        ),
        *(
            [Input("unit", say("bag_controls.unit"), "one", options=units, argument="what")]
            * (len(units) > 1)
        ),
    ]
    gain, verb = say("bag_controls.gain"), say("bag_controls.give")
    if not held:
        yield Form("gain", gain, add.call(), inputs)
        return
    about = say("bag_controls.holds", money=rules.describe_money(sheet, held))
    yield Form("spend", say("bag_controls.spend"), drop.call(), inputs, about=about)
    yield Form("gain", gain, add.call(), inputs, gain, folded=say("bag_controls.gain_about"))
    if others := _others(ctx, sheet):
        to = Input("to", say("bag_controls.to"), "one", options=others)
        yield Form("give", verb, give.call(), [*inputs, to], verb, folded=say("bag_controls.give_about"))


def _count(most: int) -> Input:
    label = say("bag_controls.count")
    return Input("count", label, "number", 1, least=1, most=most, argument="what", words="×{}")


def _others(ctx: Context, sheet: Character) -> list[Option]:
    table = ctx.table
    users = (user for user in table.roster.players if table.members.includes(user))
    others = (user for user in table.characters.one_each(users) if user != sheet.user)
    return [Option(user, table.characters.active(user).owner) for user in others]
