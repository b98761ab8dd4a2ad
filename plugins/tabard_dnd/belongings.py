"""What D&D adds to a bag: the compendium's items, potions that heal, and coins that make change."""

import re
from collections.abc import Sequence
from decimal import Decimal

from tabard.actions import Button, Context, Refusal, Result, Text, listed, say
from tabard.actions.belongings import Belongings, Money, ThingNames, as_number
from tabard.actions.health import report_health
from tabard.game import Character, Stack, coins
from tabard.game.targets import reach
from tabard.text import fold
from tabard_dnd import conditions, features, purse
from tabard_dnd.compendium.items import Item, find_item
from tabard_dnd.equipment import equipped
from tabard_dnd.equipping import describe_equipped, put_away, put_on, take_off
from tabard_dnd.scores import XP_KEYS
from tabard_dnd.training import names_in

MAX_POTIONS = 10
_COMMON_MAGIC_GOLD = 50
_COST = re.compile(r"([0-9]{1,9}) ?([cegps]p)")
_LASTING = ("Ring", "Rod", "Staff", "Wand")
_SHORT_NAMES = {"": "gold", "金": "gold", "银": "silver", "铜": "copper"}


class FifthEditionBelongings(Belongings):
    """D&D's rules for things and money."""

    def known_name(self, ctx: Context, name: str) -> str | None:
        """Return an item's name in the table's language."""
        return item.label(ctx.table.lang) if (item := find_item(ctx.compendium, name)) else None

    def known_names(self, ctx: Context) -> list[str]:
        """Return the compendium's items."""
        return [item.label(ctx.table.lang) for item in ctx.compendium.all(Item)]

    def usual_use(self, ctx: Context, sheet: Character, name: str) -> tuple[Text, Button | None]:
        """Offer to equip a weapon or armour, or to take it off."""
        if not (item := find_item(ctx.compendium, name)) or not item.is_equippable:
            return "", None
        if any(each.name == item.name for each in equipped(ctx, sheet)):
            return say("dnd_controls.equipped"), Button(say("dnd_controls.unequip"), put_away.call(what=name))
        return "", Button(say("dnd_controls.equip"), put_on.call(what=name))

    def contents(self, ctx: Context, name: str) -> list[Stack]:
        """Return what a pack of equipment holds."""
        contents = pack.contents if (pack := find_item(ctx.compendium, name)) else {}
        return [Stack(self.known_name(ctx, each) or each, number) for each, number in contents.items()]

    def use_feature(self, ctx: Context, sheet: Character, typed: str, target: Character) -> Result | None:
        """Spend a use of a feature that has a counter."""
        use = features.feature_named(sheet, typed)
        return features.use_feature(ctx, sheet, use, target) if use else None

    def use(self, ctx: Context, sheet: Character, used: Stack, target: Character) -> Result | None:
        """Heal with a potion, and refuse to use up what lasts."""
        if not (item := find_item(ctx.compendium, used.name)):
            return None
        if item.heals:
            conditions.require_able(sheet)
            return _drink(ctx, item, used.number, target)
        if item.is_equippable or item.attunement or item.category in _LASTING:
            raise Refusal("use.equippable" if item.is_equippable else "use.lasting", name=used.name)
        return None

    def after_loss(self, ctx: Context, sheet: Character, names: Sequence[str]) -> Text:
        """Take off whatever was equipped, once the last of it has gone."""
        if not (names and names_in(sheet, "equipped")):
            return ""
        held = ThingNames(ctx, sheet)
        gone = ThingNames(ctx, sheet, (name for name in names if not held.get(name)))
        lost = [item for item in equipped(ctx, sheet) if gone.get(item.name)]
        return take_off(ctx, sheet, lost) if lost else ""

    def summary(self, sheet: Character) -> Text:
        """List what is equipped."""
        return describe_equipped(sheet)

    def price(self, ctx: Context, name: str) -> float | None:
        """Return an item's listed cost in gold."""
        if not (item := find_item(ctx.compendium, name)):
            return None
        if cost := _COST.fullmatch(fold(item.cost).replace(",", "")):
            return int(cost[1]) * purse.WORTH[coins.COIN_BY_NAME[cost[2]]] / 100 / item.bundle
        return _COMMON_MAGIC_GOLD if fold(item.rarity) == "common" else None

    def is_magic(self, ctx: Context, name: str) -> bool:
        """Count all that is rarer than a potion of healing, and any weapon or armour with a plus."""
        item = find_item(ctx.compendium, name)
        if not item or (item.heals and self.price(ctx, name)):
            return False
        return bool(item.attack_bonus or item.ac_bonus or fold(item.rarity) not in ("", "common"))

    def rate(self, sheet: Character, key: str) -> float:
        """Return a coin's worth in gold."""
        return purse.WORTH.get(sheet.system.canonical(key), 0) / 100

    def currency(self, sheet: Character, unit: str) -> str | None:
        """Return the coin that a unit means. A bare number is gold."""
        if fold(unit) in XP_KEYS:
            raise Refusal("experience.not_carried")
        return coins.COIN_BY_NAME.get(fold(unit)) or _SHORT_NAMES.get(unit)

    def money(self, sheet: Character) -> Money:
        """Return the coins in the purse."""
        return {coin: amount for coin, amount in purse.held(sheet).items() if amount > 0}

    def describe_money(self, sheet: Character, money: Money) -> Text:
        """Return coins as in `3 gp, 5 sp`."""
        return listed(
            f"{as_number(money[coin])} {names[0]}" for coin, names in coins.COINS.items() if coin in money
        )

    def pay(self, sheet: Character, money: Money) -> None:
        """Pay with the coins that are named, or else with others."""
        if money:
            purse.change(sheet, [(coin, -amount) for coin, amount in money.items()])

    def receive(self, sheet: Character, money: Money) -> None:
        """Put coins in the purse."""
        if money:
            purse.change(sheet, list(money.items()))

    def split(self, money: Money, ways: int) -> tuple[Money, Money]:
        """Share each coin out, changing those that are left over into smaller ones."""
        shares: Money = {}
        spare = Decimal(0)
        for coin, worth in purse.WORTH.items():
            spare += money.get(coin, 0) * worth
            is_used = coin in money or coin in purse.CHANGE
            if is_used and (each := spare // (worth * ways)):
                shares[coin] = each
                spare -= each * worth * ways
        return shares, purse.as_change(spare)


def _drink(ctx: Context, potion: Item, count: int, target: Character) -> Result:
    if count > MAX_POTIONS:
        raise Refusal("use.too_many", limit=MAX_POTIONS)
    healed = sum(max(0, ctx.table.total(potion.heals, ctx.table.character())) for _ in range(count))
    with reach(ctx.table, target):
        if (points := target.calculator.number("hp")) is None:
            raise target.refusal("use.no_hp")
        if 0 < (target.calculator.number("hpmax") or 0) <= points:
            raise target.refusal("use.unhurt")
        target.add("hp", healed)
    return report_health(ctx, target)
