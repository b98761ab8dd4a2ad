"""What a character owns: a rule system's say over things and money, and finding a thing by its name."""

from tabard.actions.belongings.goods import Goods
from tabard.actions.belongings.names import IN_BAG, MAX_THING_CHARS, ThingNames, describe_things
from tabard.actions.belongings.reading import MAX_COUNT, HeldGoods, TypedGoods, read_goods
from tabard.actions.belongings.rules import (
    Belongings,
    Money,
    as_number,
    belongings,
    in_play,
    register_belongings,
    without_zeros,
)

__all__ = [
    "IN_BAG",
    "MAX_COUNT",
    "MAX_THING_CHARS",
    "Belongings",
    "Goods",
    "HeldGoods",
    "Money",
    "ThingNames",
    "TypedGoods",
    "as_number",
    "belongings",
    "describe_things",
    "in_play",
    "read_goods",
    "register_belongings",
    "without_zeros",
]
