"""How `/init`, `.i` and `.ri` are typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from tabard import dice
from tabard.actions import Action, Call, Context, Line, Refusal, Result, fill, registry, syntax
from tabard.actions.flags import COUNT, EDGES, is_talk, read_count, read_flags
from tabard.game.effects import as_term, split_term
from tabard.text import flatten, narrow, one_line
from tabard.work import spend
from tabard_combat.conditions import add_effect, annotate, change_points
from tabard_combat.fight import Fight
from tabard_combat.joining import MAX_COPIES, add, join
from tabard_combat.turns import move, remove, show

_LONGEST_NAME = 6
"""In words."""
_PLACING = {"-p": "place", "-b": "bonus"}
_NUMBERS = {"-n": "count", "-hp": "hp", "-ac": "ac", "hp": "hp", "ac": "ac"}
_TIMING = {"end": ("at_end", True), "conc": ("concentration", True), "专注": ("concentration", True)}
_BONUS_KINDS = {"-d": "damage", "-sb": "save", "-cb": "check"}
_ROUNDS_IN = {
    **dict.fromkeys(["r", "rd", "rnd", "round", "turn", "轮", "輪", "回合"], 1),
    **dict.fromkeys(["m", "min", "minute", "分", "分钟", "分鐘"], 10),
    **dict.fromkeys(["h", "hr", "hour", "小时", "小時"], 600),
    **dict.fromkeys(["day", "天"], 14_400),
}
_DURATION = re.compile(
    rf"(?:(?<!\S)(?:-dur|for)\s+|持续\s*|(?<![0-9a-z.+\-百]))({COUNT})\s*个?({'|'.join(_ROUNDS_IN)})s?(?!\S)"
)
_SIGNED = re.compile(r"[-+].+")
_WHOLE = re.compile(r"[0-9]+")
_PLACE = re.compile(r"[0-9]+(?:[-+].+)?|[0-9]*d[0-9].*")
_NAME_AND_BONUS = re.compile(r"([^-+].*?)((?:\+|(?<![a-zA-Z])-)d?[0-9].*)")  # `Unit-7` is a name.
_TIMES = re.compile(
    r"(?:(?<!\S)[xX]|[×*＊]\s?|(?<=[一-鿿])[xX])(\d{1,9})(?!\S)|(?<!\S)(\d{1,9})[xX×只个](?!\S)"
)
_BARE_PLACE_FLAG = re.compile(r"(?<!\S)-p(?=\s*$|\s+-[a-z]+(?!\S))")
_LATE_EDGE = re.compile(r"(?<=[\s0-9])(?:优势|優勢|劣势|劣勢|adv|dis|advantage|disadvantage)(?![^\s+\-])")
_GLUED_NUMBER = re.compile(r"(?<!\S)(hp|ac)[:=：]?(?=[0-9])", re.IGNORECASE)
_EDGE = re.compile(r"优势|優勢|劣势|劣勢|(?:adv|dis)(?:antage|advantage)?(?![a-z])")
_ENTRY_GAP = re.compile(r"[,，](?![^(]{0,100}\))")
_AMOUNT = re.compile(r"[-+=]|d?[0-9]")
_COPIES = re.compile(r"(?<![\dd])\d{1,9}\s*[#＃]")


def _read_subcommand(line: Line) -> Call:
    if line.keyword("madd"):
        raise Refusal("fight.no_bestiary")
    if line.keyword("status"):
        return show.call(name=line.mention() or line.phrase())
    if line.keyword("thp"):
        return _AboutFighter.of(change_points, line, _read_shield)
    chosen = registry.command("init").choose(line)
    if chosen is join:
        user = line.last_mention()
        words, given = read_flags(line, _PLACING, EDGES)
        _take(words, given, "bonus", _SIGNED)
        _take(words, given, "place", _WHOLE)
        return fill(join, Line(" ".join(words)), user_id=user, **given)
    if chosen is add:
        return _read_monsters(line)
    if not line or "name" not in chosen.options:
        return fill(chosen, line)
    if chosen is move:
        return fill(move, line, name=line.mention() or line.phrase())
    if chosen is remove:
        name, *more = list(iter(lambda: line.mention() or line.word(), "")) or [""]
        return remove.call(name=name, more=more)
    return _AboutFighter.of(chosen, line, _read_effect if chosen is add_effect else partial(_fill, chosen))


@dataclass(frozen=True)
class _AboutFighter(Call):
    """`Goblin Boss prone`. Only the fight can tell where a name of several words ends."""

    line: Line
    read: Callable[[str, Line], Call]

    @classmethod
    def of(cls, action: Action, line: Line, read: Callable[[str, Line], Call]) -> Call:
        """Until it runs, its arguments are those of a one-word name."""
        ahead = line.copy()
        with suppress(Refusal):
            return cls(action, read(ahead.mention() or ahead.word(), ahead).arguments, line, read)
        return cls(action, {}, line, read)

    def __call__(self, ctx: Context) -> Result:
        fight, ahead = Fight(ctx.table), self.line.copy()
        words = [ahead.mention() or ahead.word()]
        name, rest = words[0], ahead.copy()
        while ahead and len(words) < _LONGEST_NAME:
            words.append(ahead.word())
            if fight.named(whole := " ".join(words)):
                name, rest = whole, ahead.copy()
        return self.read(name, rest)(ctx)


def _fill(action: Action, name: str, line: Line) -> Call:
    return fill(action, line, name=name)


def _read_shield(name: str, line: Line) -> Call:
    return change_points.call(name=name, amount=f"temp {line.rest()}")


def _is_subcommand(rest: str) -> bool:
    """True for `.i next` and `.i add 2 Orc`, false for `.i think so` and `.i stop here`."""
    line = Line(rest)
    chosen = registry.command("init").subcommand(line)
    if is_talk(line.peek()) and chosen not in (annotate, add_effect):
        return False
    return bool(chosen.options or not line) if chosen else bool(line.keyword("madd", "status", "thp"))


class _InFightOnly(Call):
    def __call__(self, ctx: Context) -> Result:
        return super().__call__(ctx) if Fight(ctx.table).is_open else Result()


syntax("init", "init", "initiative", "先攻", glued=_is_subcommand)(_read_subcommand)


@syntax("init", "i", only_if=lambda rest: not rest.strip() or _is_subcommand(rest))
def read_short(line: Line) -> Call:
    return _read_subcommand(line) if line else _InFightOnly(show, {})


@syntax("init", "ri")
def read_entries(line: Line) -> Call:
    user = line.last_mention()
    entries = [each for each in _ENTRY_GAP.split(line.rest()) if each.strip()] or [""]
    if len(entries) > MAX_COPIES:
        raise Refusal("fight.copies", limit=MAX_COPIES)
    first, *more = map(_read_entry, entries)
    if not more and first.keys() <= {"bonus", "place", "edge", "is_bare"}:
        return join.call(**first, user_id=user)
    if user:
        raise Refusal("fight.unreadable", entry=f"@{user}")
    return add.call(**{"name": "", **first}, more=[{"name": "", **each} for each in more])


def _read_entry(text: str) -> dict[str, Any]:
    """`优势+2 3#地精 hp7`, `17 地精` or `=1d10+3`."""
    spend(10 * len(text))
    entry: dict[str, Any] = {"is_bare": True}
    text = text.strip()
    if edge := _EDGE.match(flatten(text)) or _LATE_EDGE.search(flatten(text)):
        entry["edge"], text = EDGES[edge[0]][1], f"{text[: edge.start()]} {text[edge.end() :]}".strip()
    start = narrow(text[:1])
    if _AMOUNT.match(flatten(text)) and not _COPIES.match(text):
        end = copies.start() if (copies := _COPIES.search(text)) else len(text)
        amount, rest = split_term(text[:end]) if start in "+-" else dice.split(text[start == "=" : end])
        entry["bonus" if start in "+-" else "place"], text = str(amount), f"{rest} {text[end:]}"
    given = _read_monster(text)
    if given.keys() & entry.keys():
        raise Refusal("fight.unreadable", entry=one_line(text, 30))
    return entry | given


def _read_monsters(line: Line) -> Call:
    """Avrae's number before the name is a bonus; with a bare `-p` a place; and beside `-p 9` unused."""
    ahead = line.copy()
    first = narrow(ahead.word())
    if not (_WHOLE.fullmatch(first.lstrip("+-")) and ahead and ahead.peek()[0] not in "#＃"):
        return add.call(**_read_monster(line.rest()))
    text, is_place = _BARE_PLACE_FLAG.subn("", ahead.rest())
    if is_place or "-p" not in flatten(text).split():
        text = f"{'-p' if is_place else '-b'} {first} {text}"
    return add.call(**_read_monster(text))


def _read_monster(text: str) -> dict[str, Any]:
    """A name and its numbers, in any order. Only quotation marks keep a loose number in the name."""
    flagged = _TIMES.sub(lambda times: f" -n {times[1] or times[2]}", _GLUED_NUMBER.sub(r"\1 ", text))
    line = Line(re.sub(r"(?<=\d)\s[#＃]", "#", flagged))
    words, given = read_flags(line, _PLACING | _NUMBERS, {**EDGES, "-h": ("hidden", True)})
    given.pop("hidden", None)  # A monster's numbers always are.
    _take(words, given, "place", _PLACE)
    _take_bonus(words, given, text)
    if any(_PLACE.fullmatch(word) or _SIGNED.fullmatch(word) for word in map(narrow, words)):
        raise Refusal("fight.unreadable", entry=one_line(text, 30))
    return {**given, "name": " ".join(words)} if words else given


def _read_effect(name: str, line: Line) -> Call:
    text = line.rest()
    if time := _DURATION.search(flatten(text)):
        text = f"{text[: time.start()]} -dur {read_count(time[1]) * _ROUNDS_IN[time[2]]} {text[time.end() :]}"
    valued = {"-dur": "rounds", "-b": "bonus", "-ac": "ac", "-on": "rolls", **_BONUS_KINDS}
    words, given = read_flags(Line(text), valued, {**EDGES, **_TIMING})
    _take_bonus(words, given, text)
    if bonuses := {kind: given.pop(kind) for kind in _BONUS_KINDS.values() if kind in given}:
        if "bonus" in given:  # Beside the others it is Avrae's: a bonus to hit.
            bonuses[given.get("rolls", "attack")] = given["bonus"]
        if len(set(map(as_term, bonuses.values()))) > 1:
            raise Refusal("effect.one_bonus")
        first, *more = bonuses
        given |= {"bonus": bonuses[first], "rolls": first, "more_rolls": more}
    if not any(word.isdecimal() for word in words[1:-1]):  # In `haste 2 weeks` it counts no rounds.
        _take(words, given, "rounds", _WHOLE)
    if stray := next((at for at, word in enumerate(words) if at and _AMOUNT.match(flatten(word))), None):
        raise Refusal("effect.duration", text=one_line(" ".join(words[stray:]), 30))
    return add_effect.call(name=name, effect=" ".join(words), **given)


def _take_bonus(words: list[str], given: dict[str, Any], typed: str) -> None:
    """It may stand alone, or be glued to a name that has no quotation marks."""
    if words and not re.search('["”]', typed) and (glued := _NAME_AND_BONUS.fullmatch(narrow(words[-1]))):
        words[-1:] = [words[-1][: glued.end(1)], glued[2]]
    _take(words, given, "bonus", _SIGNED)


def _take(words: list[str], given: dict[str, Any], name: str, pattern: re.Pattern[str]) -> None:
    """Move a word that needs no flag to the argument that it is."""
    if name not in given and (word := next((w for w in words if pattern.fullmatch(narrow(w))), None)):
        words.remove(word)
        given[name] = narrow(word)
