"""What a rule system may decide about things and money: their names, their uses, and how one pays."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import TypeAlias

from tabard.actions.calls import Button, Result
from tabard.actions.context import Context
from tabard.game import Character, Stack, Table
from tabard.game.collections import owner_or_keepers
from tabard.game.records.values import is_number
from tabard.text import fold
from tabard.wording import Text, listed

Money: TypeAlias = dict[str, Decimal]
"""An amount of each currency, by the name that `Belongings.currency` gives it."""

# In most games nothing tells money from a skill or a wound, so only these names may change hands.
# Each row has one value's names, of which the first two are for a new key in English and in Chinese.
_CURRENCIES = (
    ("cash", "现金", "money", "dollars", "dollar", "钱", "金钱", "元", "块", "块钱", "美元", "英镑", *"$£¥€"),
    ("gold", "金币", "gp"),
    ("silver", "银币"),
    ("copper", "铜币"),
    ("coins", "硬币", "coin"),
    ("credits", "信用点"),
)
_SUPPLIES = (
    ("ammo", "弹药"),
    ("bullets", "子弹", "bullet"),
    ("arrows", "箭", "arrow"),
    ("rations", "口粮", "ration"),
)


class Belongings:
    """The rules for things and money. These suit any game. A rule system may register a subclass."""

    # Things

    def known_name(self, ctx: Context, name: str) -> str | None:
        """Return the rules' own name for a thing, which all of its names share, or None if it has none."""
        return None

    def known_names(self, ctx: Context) -> list[str]:
        """Return the names of the things that the rules know, for a form to suggest."""
        return []

    def usual_use(self, ctx: Context, sheet: Character, name: str) -> tuple[Text, Button | None]:
        """Return a note on a thing in a bag, such as that it is worn, and the button to show beside it."""
        return "", None

    def contents(self, ctx: Context, name: str) -> list[Stack]:
        """Return what one such thing holds, if it is a pack."""
        return []

    def use_feature(self, ctx: Context, sheet: Character, typed: str, target: Character) -> Result | None:
        """Spend a use of something that a character can do, if `/use` names that and not a thing."""
        return None

    def use(self, ctx: Context, sheet: Character, used: Stack, target: Character) -> Result | None:
        """Apply or refuse the use of things that have just left a bag. None means that nothing follows."""
        return None

    def after_loss(self, ctx: Context, sheet: Character, names: Sequence[str]) -> Text:
        """Put a sheet in order after things have left its bag, and return what its player should know."""
        return ""

    def summary(self, sheet: Character) -> Text:
        """Return the lines that `/bag` shows below the things and the money."""
        return ""

    def price(self, ctx: Context, name: str) -> float | None:
        """Return what one such thing costs in the usual money, or None if the rules give it no price."""
        return None

    def is_magic(self, ctx: Context, name: str) -> bool:
        """Whether a thing is a magic item that no shop sells."""
        return False

    # Money

    def rate(self, sheet: Character, key: str) -> float:
        """Return what 1 of a stored value is worth in the usual money. It is 0 unless the value is money."""
        names = {fold(key), sheet.system.canonical(key)}
        return float(any(map(names.intersection, self._currencies(sheet))))

    def currency(self, sheet: Character, unit: str) -> str | None:
        """Return the currency that a typed unit means, or None. An empty unit is the usual money."""
        if not unit:
            return next(iter(self._held(sheet, self._currencies(sheet))), _CURRENCIES[0][0])
        wanted = {fold(unit), sheet.system.canonical(unit)}
        usable = [*self._currencies(sheet), *(names for names in _SUPPLIES if any(map(sheet.has, names)))]
        return next((names[0] for names in usable if wanted.intersection(names)), None)

    def money(self, sheet: Character) -> Money:
        """Return all the money on a sheet, with any supplies that it counts as numbers."""
        return self._held(sheet, [*self._currencies(sheet), *_SUPPLIES])

    def describe_money(self, sheet: Character, money: Money) -> Text:
        """Return amounts in words."""
        return listed(f"{self._key(sheet, name)} {amount.normalize():f}" for name, amount in money.items())

    def pay(self, sheet: Character, money: Money) -> None:
        """Take money from a sheet, or refuse if it has too little."""
        for name, amount in money.items():
            if (held := self.money(sheet).get(name, Decimal(0))) < amount:
                raise sheet.refusal("bag.too_poor", money=self.describe_money(sheet, {name: held}))
            sheet.add(self._key(sheet, name), -as_number(amount))

    def receive(self, sheet: Character, money: Money) -> None:
        """Put money on a sheet."""
        for name, amount in money.items():
            sheet.add(self._key(sheet, name), as_number(amount))

    def split(self, money: Money, ways: int) -> tuple[Money, Money]:
        """Return one of some equal shares of money, and what is left over."""
        shares = {name: amount // ways for name, amount in money.items()}
        left = {name: amount % ways for name, amount in money.items()}
        return without_zeros(shares), without_zeros(left)

    def _currencies(self, sheet: Character) -> list[tuple[str, ...]]:
        """Return each currency's names: the system's own, and the common ones that it uses for nothing."""
        rows = {names[0]: names for names in _CURRENCIES}
        own = [rows.get(key, (key,)) for key, each in sheet.system.rules.values.items() if each.is_money]
        return [*own, *(names for names in _CURRENCIES if not any(map(sheet.system.knows, names)))]

    def _held(self, sheet: Character, currencies: Iterable[tuple[str, ...]]) -> Money:
        keys = {names[0]: self._key(sheet, names[0]) for names in currencies}
        values = {name: sheet.read(key) for name, key in keys.items() if self._may_move(sheet, key)}
        return {
            name: Decimal(repr(value)) for name, value in values.items() if is_number(value) and value > 0
        }

    def _may_move(self, sheet: Character, key: str) -> bool:
        return (attribute := sheet.system.attribute(key)) is None or attribute.is_money

    def _key(self, sheet: Character, name: str) -> str:
        """Return the key of a currency: whichever of its names the sheet has, or else a new one."""
        names = next((each for each in (*_CURRENCIES, *_SUPPLIES) if each[0] == name), None)
        if names is None:
            return sheet.label(name)
        new = sheet.label(name) if sheet.system.knows(name) else names[sheet.lang == "zh"]
        return next((sheet.spelling(key) for key in names if sheet.has(key)), new)


_GENERIC = Belongings()
_by_system: dict[str, Belongings] = {}


def register_belongings(system: str, rules: Belongings) -> None:
    """Declare a rule system's own rules for things and money."""
    _by_system[system] = rules


def belongings(table: Table) -> Belongings:
    """Return the rules for things and money that hold at a table."""
    return _by_system.get(table.system.name, _GENERIC)


def in_play(table: Table, sheet: Character) -> AbstractContextManager[None]:
    """Let its player or a keeper use what a sheet already has in a `with` block, even while it is locked."""
    owner_or_keepers(table, sheet)
    return table.ruling() if sheet.is_secret else table.ruling(sheet)


def as_number(amount: Decimal) -> float:
    """Return an amount as a sheet stores it: an integer, unless it has a fraction."""
    return float(amount) if amount % 1 else int(amount)


def without_zeros(money: Money) -> Money:
    """Return those amounts that are not 0."""
    return {name: amount for name, amount in money.items() if amount}
