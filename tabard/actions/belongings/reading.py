"""Reading typed goods, such as `torch 3, rope, 10gp 5sp`."""

import re
from decimal import Decimal
from typing import Annotated

from pydantic import StringConstraints

from tabard.actions.arguments import Verbatim
from tabard.actions.belongings.goods import Goods
from tabard.actions.belongings.names import IN_BAG, MAX_THING_CHARS, ThingNames
from tabard.actions.belongings.rules import Money, belongings
from tabard.actions.context import Context
from tabard.game import Bag, Character, Stack
from tabard.text import flatten, is_one_line, narrow, one_line
from tabard.wording import Refusal

MAX_KINDS = 30
MAX_COUNT = 1_000_000

TypedGoods = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000), Verbatim
]
"""An argument that `read_goods` reads."""
HeldGoods = Annotated[TypedGoods, IN_BAG]

# A comma in quotation marks, in brackets or within a number separates nothing.
_PART = re.compile(r"""(?:"[^"]*"|“[^”]*”|[(（][^()（）]*[)）]|(?<=[0-9]),(?=[0-9]{3})|[^,，、;；\n])+""")
_QUOTED = re.compile(r"""(.*?)["“](.+)["”](.*)""")
_NUMBER = r"[0-9]{1,3}(?:,[0-9]{3}){1,2}|[0-9]{1,9}(?:\.[0-9]{1,2})?"
_AMOUNT = re.compile(rf"\+?([$£¥€]?)({_NUMBER})(?![0-9.]) ?[个枚]?([^\W0-9]*|[$£¥€])(?: pieces?| coins?)?\s*")
_DICE = re.compile(r"[0-9]{1,3}d[0-9]{1,3}(?:[+*][0-9]{1,4})*(?![0-9])")
_UNIT_FIRST = re.compile(rf"([^\W0-9]+?) ?[x×*]? ?({_NUMBER})")
_LAST_NUMBER = re.compile(r"(.*\S) +([0-9]{1,9})|(.*[^\x00-\x7f])([0-9]{1,9})")
_NO_COUNT = re.compile(r"(?:^|[\s×*]|(?<![a-z])x)(?:-[0-9]|0(?![\w.])|[0-9]+\.[0-9]+$|[0-9]{10})")


def read_goods(ctx: Context, sheet: Character, text: str) -> Goods:
    """Return the things and money in a typed list. The sheet's bag decides what could be read in two ways.

    Raises:
        Refusal: For a count or a name that is out of bounds.
    """
    goods, held = Goods(), ThingNames(ctx, sheet)
    parts = [part.strip() for part in _PART.findall(text) if part.strip()]
    if not 0 < len(parts) <= MAX_KINDS:
        raise Refusal("bag.kinds", limit=MAX_KINDS)
    while parts:
        part = parts.pop(0)
        part = part if held.get(part) else _with_dice_rolled(ctx, sheet, part)
        money = _read_money(ctx, sheet, part)
        if money and not Bag(sheet).count(_read_stack(part).name):
            goods.money.update({name: goods.money.get(name, 0) + amount for name, amount in money.items()})
            continue
        if parts and _is_name(ctx, held, _read_stack(f"{part}, {parts[0]}").name):  # `Crossbow, light`
            part = f"{part}, {parts.pop(0)}"
        stack = _read_stack(part)
        is_whole_name = stack.name != part and part in held.all  # `key 3`
        goods.things.append(Stack(part) if is_whole_name else _checked(stack, part))
    return goods


def _with_dice_rolled(ctx: Context, sheet: Character, part: str) -> str:
    """Return `7gp` for `2d6gp`, having rolled the dice."""
    if not (typed := _DICE.match(flatten(part))):
        return part
    return f"{ctx.table.total(typed[0], sheet)}{part[typed.end() :]}"


def _is_name(ctx: Context, held: ThingNames, name: str) -> bool:
    return bool(held.get(name) or belongings(ctx.table).known_name(ctx, name))


def _read_money(ctx: Context, sheet: Character, part: str) -> Money | None:
    """Return the amounts in `10gp 5sp`, `$10` or `cash 10`, or None unless the part is all money."""
    text, amounts = flatten(part), []
    if named := _UNIT_FIRST.fullmatch(text):
        text, amounts = "", [(named[1], named[2])]
    while text:
        # A number with no unit stands alone, or `1 000` would be two amounts.
        if not (typed := _AMOUNT.match(text)) or not (typed[1] or typed[3] or typed[0] == flatten(part)):
            return None
        amounts.append((typed[3] or typed[1], typed[2]))
        text = text[typed.end() :]
    money: Money = {}
    for unit, number in amounts:
        if not (name := belongings(ctx.table).currency(sheet, unit)):
            return None
        if not (amount := Decimal(number.replace(",", ""))):
            raise Refusal("bag.bad_count", typed=one_line(part, 40), limit=MAX_COUNT)
        money[name] = money.get(name, 0) + amount
    return money


def _read_stack(part: str) -> Stack:
    """Return what `Stack.read` does, but read `torch 3` too, and take a quoted name as it is."""
    if (quoted := _QUOTED.fullmatch(part)) and (bare := _read_stack(f"{quoted[1]}_{quoted[3]}")).name == "_":
        return Stack(quoted[2].strip(), bare.number)
    if (stack := Stack.read(part)).name != part or not (last := _LAST_NUMBER.fullmatch(narrow(part))):
        return stack
    return Stack(part[: len(last[1] or last[3])], int(last[2] or last[4]))


def _checked(stack: Stack, part: str) -> Stack:
    if not 0 < stack.number <= MAX_COUNT or _NO_COUNT.search(flatten(_QUOTED.sub(r"\1_\3", part))):
        raise Refusal("bag.bad_count", typed=one_line(part, 40), limit=MAX_COUNT)
    if not 0 < len(stack.name) <= MAX_THING_CHARS or not is_one_line(stack.name):
        raise Refusal("bag.bad_name", limit=MAX_THING_CHARS)
    return stack
