"""Dice expressions: text → syntax tree → rolled tree → text. Imports nothing of the bot."""

from tabard.dice.errors import DiceError
from tabard.dice.parser import parse, split, starts_with_dice
from tabard.dice.results import Roll
from tabard.dice.roller import roll
from tabard.dice.sources import Loaded, Source, system_dice
from tabard.dice.syntax import Expression

__all__ = [
    "DiceError",
    "Expression",
    "Loaded",
    "Roll",
    "Source",
    "parse",
    "roll",
    "split",
    "starts_with_dice",
    "system_dice",
]
