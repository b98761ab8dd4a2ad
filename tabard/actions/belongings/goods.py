"""Things and money that change hands together."""

from dataclasses import dataclass, field

from tabard.actions.belongings.names import MAX_THING_CHARS, ThingNames, describe_things
from tabard.actions.belongings.rules import Money, as_number, belongings
from tabard.actions.context import Context
from tabard.game import Bag, Character, Stack, thing_key
from tabard.text import one_line
from tabard.wording import Text

_MAX_SHOWN = 200


@dataclass(frozen=True)
class Goods:
    """Some things and some money. It is false if there is nothing in it."""

    things: list[Stack] = field(default_factory=list)
    money: Money = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.things or self.money)

    @classmethod
    def owned_by(cls, ctx: Context, sheet: Character) -> "Goods":
        """Return all that a sheet has."""
        return cls(Bag(sheet).stacks(), belongings(ctx.table).money(sheet))

    def as_held_by(self, ctx: Context, sheet: Character) -> "Goods":
        """Return the goods with each thing named as in a sheet's bag, or refuse if one is not there."""
        things, names = [], ThingNames(ctx, sheet)
        for typed, number in self.things:
            held = names.pick(typed)
            is_one_of_many = number == 1 and len(typed) < len(held) and thing_key(typed) == thing_key(held)
            things.append(Stack(typed if is_one_of_many else held, number))  # One `candle` of `candles`.
        return Goods(things, self.money)

    def put_on(self, ctx: Context, sheet: Character) -> None:
        """Add the goods to a sheet. A thing joins those that it has, under whichever name."""
        held = ThingNames(ctx, sheet)
        Bag(sheet).add_all([Stack(held.get(name) or name, number) for name, number in self.things])
        belongings(ctx.table).receive(sheet, self.money)

    def take_from(self, ctx: Context, sheet: Character) -> None:
        """Take the goods off a sheet, or refuse if it has too little."""
        Bag(sheet).take_all(self.things)
        belongings(ctx.table).pay(sheet, self.money)

    def after_loss(self, ctx: Context, sheet: Character) -> Text:
        """Let the rules put in order a sheet that the goods have left, and return what they say."""
        return belongings(ctx.table).after_loss(ctx, sheet, [stack.name for stack in self.things])

    def split(self, ctx: Context, ways: int) -> tuple["Goods", "Goods"]:
        """Return one of some equal shares, and what is left over."""
        share, left = belongings(ctx.table).split(self.money, ways)
        shared = [Stack(name, number // ways) for name, number in self.things if number >= ways]
        spare = [Stack(name, number % ways) for name, number in self.things if number % ways]
        return Goods(shared, share), Goods(spare, left)

    def describe(self, ctx: Context, sheet: Character, shows_ones: bool = False) -> Text:
        """Return the goods in words, with `×1` if it `shows_ones`. Money is named as on a sheet."""
        shown = (Stack(one_line(name, MAX_THING_CHARS), number) for name, number in self.things[:_MAX_SHOWN])
        things = [f"{each.name} ×{each.number}" if shows_ones else str(each) for each in shown]
        money = belongings(ctx.table).describe_money(sheet, self.money) if self.money else ""
        return describe_things([*things, "…" if self.things[_MAX_SHOWN:] else "", money])

    def as_data(self) -> dict[str, dict[str, float]]:
        """Return the goods for programs."""
        return {"things": dict(self.things), "money": {name: as_number(n) for name, n in self.money.items()}}
