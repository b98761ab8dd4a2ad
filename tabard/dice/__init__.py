"""Dice expressions: text → syntax tree → rolled tree → text, and their odds. Imports nothing of the bot."""

from tabard.dice.dialect import Dialect, Notation
from tabard.dice.errors import DiceError
from tabard.dice.judging import Hand, Judgement, PlainRoll
from tabard.dice.limits import MAX_SIDES, Budget
from tabard.dice.lines import RollLine, notation_in, parse, split, split_line
from tabard.dice.modifiers import kept_ranks
from tabard.dice.names import Definitions, define
from tabard.dice.parser import starts_with_dice
from tabard.dice.probability import Odds, odds
from tabard.dice.reasons import stray_part, unmarked
from tabard.dice.results import counted_dice
from tabard.dice.roller import Roll, roll
from tabard.dice.sources import Loaded, Source, system_dice
from tabard.dice.syntax import Expression

__all__ = [
    "MAX_SIDES",
    "Budget",
    "Definitions",
    "Dialect",
    "DiceError",
    "Expression",
    "Hand",
    "Judgement",
    "Loaded",
    "Notation",
    "Odds",
    "PlainRoll",
    "Roll",
    "RollLine",
    "Source",
    "counted_dice",
    "define",
    "kept_ranks",
    "notation_in",
    "odds",
    "parse",
    "roll",
    "split",
    "split_line",
    "starts_with_dice",
    "stray_part",
    "system_dice",
    "unmarked",
]
