"""The purse: five ordinary values on the sheet, one for each coin."""

import re
from collections.abc import Sequence
from decimal import Decimal
from math import ceil

from tabard.actions import Context, Result, Text, Trait, action, describe_value, lines, listed, report, say
from tabard.actions.belongings import Money, as_number, without_zeros
from tabard.game import MISSING, Json, Record, coins
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import is_number
from tabard.text import flatten
from tabard.work import spend
from tabard_dnd.arguments import ChangesArgs

WORTH = {"platinum": 1000, "gold": 100, "electrum": 50, "silver": 10, "copper": 1}
"""What each coin is worth in copper."""
CHANGE = ("gold", "silver", "copper")
"""The coins in which change is given."""

_COIN = re.compile(
    rf"\s*([-+]?)\s*([0-9]{{1,9}}(?:\.[0-9]{{1,2}})?)\s*({'|'.join(coins.COIN_BY_NAME)}|(?=\s|$))(?:,(?![0-9]))?"
)


@action("game coins", aliases=["coinpurse"], system="dnd", traits=Trait.EDITS_SHEET)
def change_coins(ctx: Context, args: ChangesArgs) -> Result:
    """Show a character's purse, after adding or spending any coins that are named."""
    sheet, text, sign = ctx.table.character(args.user_id), flatten(args.change).strip(), ""
    changes = []
    while text:
        # A later number with neither a sign nor a coin may be the rest of `1 000`.
        if not (typed := _COIN.match(text)) or (sign and not (typed[1] or typed[3])):
            raise change_coins.invalid("change")
        sign, coin, text = typed[1] or sign or "+", coins.COIN_BY_NAME[typed[3] or "gp"], text[typed.end() :]
        changes.append((coin, Decimal(sign + typed[2])))
    notes = change(sheet, changes) if changes else []
    shown = sheet.phrase("dnd.result", subject=sheet.owner, outcome=describe_purse(sheet) or "0 gp")
    return report(ctx, amounts(sheet), lines(shown, *notes))


def change(sheet: Record, changes: Sequence[tuple[str, Decimal]]) -> list[Text]:
    """Add and spend coins, in order, making change where a coin runs short. Return what else was moved.

    Raises:
        Refusal: If the whole purse is too little.
    """
    gather(sheet)
    before, after = held(sheet), held(sheet)
    for coin, amount in changes:
        if after.get(coin, 0) + amount >= 0 or amount >= 0:
            after[coin] = after.get(coin, 0) + amount
        elif sum(count * WORTH[each] for each, count in after.items()) >= -amount * WORTH[coin]:
            after = _paid_with_change(after, coin, -amount)
        else:
            raise sheet.refusal("purse.short", purse=describe_purse(sheet) or "0 gp")
    notes, named = [], dict(changes)
    for coin, amount in after.items():
        if (difference := amount - before.get(coin, 0)) or coin in named:
            notes.append(_move_non_amount(sheet, coin))
            sheet.add(sheet.label(coin).lower(), as_number(difference))
    return notes


def as_change(copper: Decimal) -> Money:
    """Return the fewest gold, silver and copper coins that are worth some copper."""
    gold, copper = divmod(copper, WORTH["gold"])
    return without_zeros(dict(zip(CHANGE, (gold, *divmod(copper, WORTH["silver"])), strict=True)))


def _paid_with_change(purse: Money, coin: str, amount: Decimal) -> Money:
    """Return a purse after paying more of a coin than it has: with smaller ones, or else larger ones."""
    left, owed = dict(purse), amount * WORTH[coin]
    smaller = [each for each in WORTH if WORTH[each] < WORTH[coin]]
    larger = [each for each in reversed(WORTH) if WORTH[each] > WORTH[coin]]
    is_enough = sum(max(0, left.get(each, 0)) * WORTH[each] for each in (coin, *smaller)) >= owed
    for each in (coin, *([] if is_enough else larger), *smaller):
        if owed > 0 and left.get(each, 0) > 0:
            spent = min(left[each], Decimal(ceil(owed / WORTH[each])))
            left[each] -= spent
            owed -= spent * WORTH[each]
    return left | {each: left.get(each, 0) + count for each, count in as_change(-owed).items()}


def held(sheet: Record) -> Money:
    """Return what `amounts` does, by each coin's key and as exact numbers."""
    return {coins.COIN_BY_NAME[kind]: Decimal(repr(count)) for kind, count in amounts(sheet).items()}


def amounts(sheet: Record) -> dict[str, Json]:
    """Return how many of each coin a sheet has, by abbreviation, from the most valuable."""
    held = sums(sheet)
    held |= {coin: sheet.calculator.number(coin) for coin, value in held.items() if formula_of(value)}
    return {names[0]: held[coin] for coin, names in coins.COINS.items() if is_number(held.get(coin))}


def sums(sheet: Record) -> dict[str, Json]:
    """Return what `gather` would store, by canonical key."""
    return {sheet.system.canonical(key): value for key, value in coins.gathered(_coin_values(sheet)).items()}


def describe_purse(sheet: Record) -> Text:
    """Return the coins that a sheet has, such as `3 gp, 5 sp`."""
    return listed(f"{describe_value(count, 40)} {kind}" for kind, count in amounts(sheet).items() if count)


def gather(sheet: Record, replaced: frozenset[str] = frozenset()) -> None:
    """Put each coin under one key. A sheet from another system's table, or an export, may have several."""
    _store(sheet, before := _coin_values(sheet), coins.gathered(before, replaced))


def _store(sheet: Record, before: dict[str, Json], after: dict[str, Json]) -> None:
    with sheet.importing(), sheet.in_bulk():
        merged = {sheet.system.canonical(sheet.delete(key).key) for key in before if key not in after}
        for key, value in after.items():
            if before.get(key, MISSING) != value or sheet.system.canonical(key) in merged:
                sheet.set(key, value)


def _move_non_amount(sheet: Record, coin: str) -> Text:
    """Move into the purse what is stored under a coin's name but is no amount, and say so."""
    if (value := sheet.read(coin)) is MISSING or is_number(value) or formula_of(value):
        return ""
    key, before = sheet.spelling(coin), _coin_values(sheet)
    _store(sheet, before, coins.gathered({**before, f"purse.{coins.COINS[coin][0]}": 0}))
    return say("purse.moved", key=key, value=describe_value(value, 40))


def _coin_values(sheet: Record) -> dict[str, Json]:
    spend(len(values := sheet.read_all()))
    return {key: value for key, value in values.items() if coins.holds_coins(key)}
