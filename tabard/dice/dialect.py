"""How one game reads dice: its own notations, and its choice where bots disagree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from tabard.dice.judging import Judge, Resolver
from tabard.dice.syntax import Expression, Judged

_TOKEN = re.compile(r"\{(\w+)(?::([^{}]+))?\}|([\[\]])|((?:\\.|[^\[\]{}\\])+)|.")
_SYMBOL = re.compile(r"[<>]=|.")
_SPELLINGS = {">=": "(?:>=|≥)", "<=": "(?:<=|≤)"}


class Word(NamedTuple):
    """Text to be typed: one spelling, or one of several that the rule is told as `name`."""

    spellings: dict[str, re.Pattern[str]]
    name: str = ""


class Slot(NamedTuple):
    """A number to be typed, and how much arithmetic it may be."""

    name: str
    kind: str


Steps: TypeAlias = tuple["Word | Slot | Option", ...]


class Option(NamedTuple):
    """Steps that may be left out together."""

    steps: Steps


class Notation(NamedTuple):
    r"""A game's own way to write a roll, and the rule that rolls it.

    In the template, `[...]` is optional, `\[` is a bracket itself, and `{name}` is a number, a value's name
    or arithmetic in brackets. `{name:sum}` is any arithmetic, `{name:signed}` is any that starts with a sign,
    and `{name:A|B}` is one of those texts.

    Example:
        `Notation("{count}DX[{bonus:signed}][@{critical}][>={target:sum}]", roll_double_cross)`
    """

    template: str
    resolve: Resolver


@dataclass(frozen=True, eq=False)
class Dialect:
    """How one game reads dice. Parsed text is cached by dialect, so make each one once."""

    notations: tuple[Notation, ...] = ()
    """They are tried in order, before the ordinary notation."""
    is_bcdice: bool = False
    """Whether `/` and `/2F` round down and `D66` is two dice, as in BCDice."""
    sides: int | None = None
    """The sides of dice that have a count and no sides, as in `2D`. None is the default die."""
    d66: Literal["n", "a", "d"] = "n"
    """The order of a bare `D66`: as the dice fell, ascending or descending."""
    judged: tuple[int, int] | None = None
    """The count and the sides of the dice that make a plain roll one for `judge`."""
    judge: Judge | None = None
    options: re.Pattern[str] | None = None
    """Finds an option of the game's checks, such as `dc 20`, which is no reason for a roll that it judges."""

    def __post_init__(self) -> None:
        for notation in self.notations:
            steps_of(notation.template)

    def judging(self, expression: Expression) -> Expression:
        """Return an expression as one that the game judges, as it does a check and does not damage."""
        return Judged(expression, *self.judged, self.judge) if self.judged and self.judge else expression


PLAIN = Dialect()


@cache
def steps_of(template: str) -> Steps:
    """Return the steps of a template.

    Raises:
        ValueError: If its brackets or braces don't pair up.
    """
    levels: list[list[Word | Slot | Option]] = [[]]
    for name, kind, bracket, text in _TOKEN.findall(template):
        if bracket == "[":
            levels.append([])
        elif bracket and len(levels) > 1:
            levels[-2].append(Option(tuple(levels[-1])))
            levels.pop()
        elif name and kind in ("", "sum", "signed"):
            levels[-1].append(Slot(name, kind))
        elif name or text:
            spellings = kind.split("|") if name else [re.sub(r"\\(.)", r"\1", text)]
            levels[-1].append(Word({each: re.compile("".join(_pattern(each))) for each in spellings}, name))
        else:
            levels.append([])
            break
    if len(levels) > 1:
        raise ValueError(f"The brackets or braces of the notation {template} don't pair up")
    return tuple(levels[0])


def form_of(template: str) -> str:
    """Return a template as a player is shown it, such as `CC[B][<=n]`."""

    def shown(token: re.Match[str]) -> str:
        name, kind = token[1], token[2] or ""
        return {"": "n", "sum": "n", "signed": "±n"}.get(kind, kind) if name else token[0].replace("\\", "")

    return _TOKEN.sub(shown, template)


def _pattern(text: str) -> Iterator[str]:
    """Yield the pattern of a template's text, which allows spaces around operators and inside brackets."""
    for symbol in _SYMBOL.findall(text.lower()):
        yield r"\s*" * (symbol[0] in "<>=+,)")
        yield _SPELLINGS.get(symbol) or re.escape(symbol)
        yield r"\s*" * (symbol[0] in "<>=+,(")
