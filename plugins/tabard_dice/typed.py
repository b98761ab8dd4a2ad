"""The short forms of `/roll` that other bots have taught people. Each becomes an ordinary expression."""

import re

from tabard import dice
from tabard.actions import Call, Line, Refusal, syntax
from tabard.text import flatten, narrow
from tabard_dice.rolling import roll

_TIMES = re.compile(r"([0-9]+)(?:\s*#\s*|\s+|$)")
_AGAINST = re.compile(r"([0-9]+)\s+(\S+)\s+(-?[0-9]+)(?!\S)")
_POOL_SIZE = r"(?:[0-9]+#)?(?:[0-9]++(?!#)|\(.*?\))"
_NO_MORE = r"(?!\s*d[0-9%]|\s+[0-9]+(?!\S))"  # Neither `.ww 1d6` nor `.ww 5 9` is a pool and a reason.
_DARKNESS = re.compile(rf"({_POOL_SIZE})(?:\s*(a[0-9]+))?+{_NO_MORE}", re.IGNORECASE)
_CROSS = re.compile(rf"({_POOL_SIZE})(?:\s*(?:c|dx)([0-9]+)|dx)?+{_NO_MORE}", re.IGNORECASE)
_LONGEST_POOL = 100


@syntax("roll", "roll", "r", glued=dice.starts_with_dice)
def read_roll(line: Line) -> Call:
    whole = line.peek()
    if user := line.last_mention():
        expression = line.rest()
        return roll.call(expression=expression, user_id=user, mention=whole[len(expression) :].strip())
    return roll.call(expression=line.rest())


@syntax("roll", "rh", glued=dice.starts_with_dice)
def read_hidden_roll(line: Line) -> Call:
    return roll.call(**read_roll(line).arguments, hidden=True)


@syntax("roll", "rs", glued=lambda rest: bool(re.match(r"d[0-9]", flatten(rest[:2]))))
def read_brief_roll(line: Line) -> Call:
    return roll.call(**read_roll(line).arguments, brief=True)


@syntax("roll", "rx")
def read_roll_for_another(line: Line) -> Call:
    if not (player := line.mention() or line.last_mention()):
        raise Refusal("roll.whose_values")
    return roll.call(expression=line.rest(), user_id=player)


@syntax("roll", "rr")
def read_repeat(line: Line) -> Call:
    """`/rr 6 4d6kh3`"""
    if not (times := _TIMES.match(narrow(text := line.rest()))):
        raise Refusal("roll.how_to_repeat")
    return roll.call(expression=f"{times[1]}#{text[times.end() :]}")


@syntax("roll", "rrr")
def read_repeat_against(line: Line) -> Call:
    """`/rrr 5 1d20+3 15`"""
    if not (match := _AGAINST.match(narrow(text := line.rest()))):
        raise Refusal("roll.how_to_repeat")
    return roll.call(expression=f"{match[1]}#{text[slice(*match.span(2))]} >={match[3]}{text[match.end() :]}")


@syntax("roll", "ww")
def read_darkness(line: Line) -> Call:
    """`.ww 5`, `.ww 5a9`"""
    return roll.call(expression=_darkness(line.rest()))


@syntax("roll", "w")
def read_brief_darkness(line: Line) -> Call:
    return roll.call(expression=_darkness(line.rest()), brief=True)


@syntax("roll", "dx")
def read_double_cross(line: Line) -> Call:
    """`.dx 4c8`, `.dx 4dx8`, `.dx 4`"""
    if not (pool := _CROSS.match(narrow(text := line.rest())[:_LONGEST_POOL])):
        raise Refusal("roll.how_to_cross")
    return roll.call(expression=f"{pool[1]}c{pool[2] or 10}{text[pool.end() :]}")


def _darkness(text: str) -> str:
    pool = _DARKNESS.match(narrow(text)[:_LONGEST_POOL])
    # In `.ww 5+2`, the 2 could be dice or successes.
    if not pool or (not pool[2] and narrow(text[pool.end() :]).lstrip().startswith(("+", "-"))):
        raise Refusal("roll.how_to_pool")
    return f"{pool[1]}{pool[2] or 'a10'}{text[pool.end() :]}"
