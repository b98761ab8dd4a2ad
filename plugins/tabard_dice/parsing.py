"""The short forms of `/roll` that other bots have taught people. Each becomes an ordinary expression."""

import re
from collections.abc import Callable

from tabard import dice
from tabard.actions import Call, Line, Refusal, syntax
from tabard.actions.parsing import CRITICAL_VALUE
from tabard.dice import unmarked
from tabard.text import flatten, narrow
from tabard_dice.rolling import roll, roll_for_keeper

_TIMES = re.compile(r"([0-9]+)(?:\s*#\s*|\s+|$)")
_AGAINST = re.compile(r"([0-9]+)\s+(\S+)\s+(-?[0-9]+)(?!\S)")
_POOL_SIZE = r"(?:[0-9]+#)?(?:[0-9]++(?!#)|\(.*?\))"
_NO_MORE = r"(?!\s*d[0-9%]|\s+[0-9]+(?!\S))"  # Neither `.ww 1d6` nor `.ww 5 9` is a pool and a reason.
_DARKNESS = re.compile(rf"({_POOL_SIZE})(?:\s*(a[0-9]+))?+{_NO_MORE}", re.IGNORECASE)
_CROSS = re.compile(rf"({_POOL_SIZE})(?:\s*(?:c|dx)([0-9]+)|dx)?+{_NO_MORE}", re.IGNORECASE)
_NAMED_POOL = re.compile(
    r"((?:[0-9]+#)?)([^\W\d]+?(?:\s*[-+]\s*(?:[^\W\d]+?|[0-9]+))*)(?=a[0-9]|\s*$|\s++(?![-+]))", re.IGNORECASE
)
_MAX_POOL_CHARS = 100


@syntax("roll", "roll", "r", glued=dice.starts_with_dice)
def read_roll(line: Line) -> Call:
    """Parse `/roll` and `.r`."""
    return _read(line)


@syntax("gmroll")
def read_roll_for_keeper(line: Line) -> Call:
    """Parse `/gmroll`."""
    given = read_roll(line).arguments
    return roll_for_keeper.call(**{name: given[name] for name in given if name != "mention"})


@syntax("roll", "rdh", only_if=lambda rest: not narrow(rest[:1]).isdecimal())
@syntax("roll", "rh", glued=dice.starts_with_dice)
def read_hidden_roll(line: Line) -> Call:
    """Parse `.rh`, a roll that only the speaker sees."""
    return _read(line, hidden=True)


@syntax("roll", "rs", glued=lambda rest: bool(re.match(r"d[0-9]", flatten(rest[:2]))))
def read_brief_roll(line: Line) -> Call:
    """Parse `.rs`, a roll without its working."""
    return _read(line, brief=True)


@syntax("roll", "rx")
def read_roll_for_another(line: Line) -> Call:
    """Parse `.rx`, a roll with the values of the player who is mentioned."""
    given = read_roll(line).arguments
    if "user_id" not in given:
        raise Refusal("roll.whose_values")
    return roll.call(expression=given["expression"], user_id=given["user_id"])


@syntax("roll", "rxh", "rhx")
def read_hidden_roll_for_another(line: Line) -> Call:
    """Parse `.rxh`, which is `.rx` in secret."""
    return roll.call(**read_roll_for_another(line).arguments, hidden=True)


@syntax("roll", "rr")
def read_repeat(line: Line) -> Call:
    """Parse a repeated roll: `/rr 6 4d6kh3`."""
    return _read(line, _repeated)


@syntax("roll", "rrr")
def read_repeat_against(line: Line) -> Call:
    """Parse a repeated roll against a target: `/rrr 5 1d20+3 15`."""
    return _read(line, _repeated_against)


@syntax("roll", "ww")
def read_darkness(line: Line) -> Call:
    """Parse a World of Darkness pool: `.ww 5`, `.ww 5a9` or `.ww dex+brawl`."""
    return _read(line, _darkness)


@syntax("roll", "w")
def read_brief_darkness(line: Line) -> Call:
    """Parse `.w`, which is `.ww` without the working."""
    return _read(line, _darkness, brief=True)


@syntax("roll", "dx")
def read_double_cross(line: Line) -> Call:
    """Parse a Double Cross pool: `.dx 4c8`, `.dx 4dx8` or `.dx 4`."""
    return _read(line, _double_cross)


syntax("roll", "wwh")(lambda line: _read(line, _darkness, hidden=True))
syntax("roll", "wh")(lambda line: _read(line, _darkness, brief=True, hidden=True))
syntax("roll", "dxh")(lambda line: _read(line, _double_cross, hidden=True))


def _read(line: Line, spell: Callable[[str], str] = str, **options: bool) -> Call:
    """Return the roll that a line asks for, for the one person it mentions. `spell` rewrites a short form."""
    mentions, text = line.mentions(), line.rest()
    if mentions:
        mentions = [each for each in mentions if not CRITICAL_VALUE.match(text, each.start)]
        comment = len(unmarked(f" {text}")) - 1
        closing = [each for each in mentions if each.end == len(text)]
        mentions = [each for each in mentions if each.start < comment] or closing
    if not mentions:
        return roll.call(expression=spell(text), **options)
    if len(mentions) > 1:
        raise Refusal("roll.two_mentions")
    [(user, start, end)] = mentions
    mention = text[start:end]
    if start == 0 or end == len(text):
        text = text[:start] + text[end:]
    return roll.call(expression=spell(text.strip()), user_id=user, mention=mention, **options)


def _repeated(text: str) -> str:
    if not (times := _TIMES.match(narrow(text))):
        raise Refusal("roll.how_to_repeat")
    return f"{times[1]}#{text[times.end() :]}"


def _repeated_against(text: str) -> str:
    if not (match := _AGAINST.match(narrow(text))):
        raise Refusal("roll.how_to_repeat")
    return f"{match[1]}#{text[slice(*match.span(2))]} >={match[3]}{text[match.end() :]}"


def _double_cross(text: str) -> str:
    if not (pool := _CROSS.match(narrow(text)[:_MAX_POOL_CHARS])):
        raise Refusal("roll.how_to_cross")
    return f"{pool[1]}c{pool[2] or 10}{text[pool.end() :]}"


def _darkness(text: str) -> str:
    if Line(text).keyword("set"):
        raise Refusal("roll.no_pool_defaults")
    if named := _NAMED_POOL.match(narrow(text)[:_MAX_POOL_CHARS]):
        text = f"{named[1]}({named[2]}){text[named.end() :]}"
    pool = _DARKNESS.match(narrow(text)[:_MAX_POOL_CHARS])
    # In `.ww 5+2`, the 2 could be dice or successes.
    if not pool or (not pool[2] and narrow(text[pool.end() :]).lstrip().startswith(("+", "-"))):
        raise Refusal("roll.how_to_pool")
    return f"{pool[1]}{pool[2] or 'a10'}{text[pool.end() :]}"
