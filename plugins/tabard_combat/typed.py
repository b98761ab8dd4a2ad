"""How `/init`, `.i` and `.ri` are typed."""

import re
from typing import Any

from tabard import dice
from tabard.actions import Call, Line, Refusal, fill, registry, syntax
from tabard.actions.flags import EDGES, read_flags
from tabard.game.effects import split_term
from tabard.text import flatten, narrow, one_line
from tabard_combat.conditions import add_effect
from tabard_combat.joining import MAX_COPIES, add, join, set_place
from tabard_combat.turns import move, remove

_PLACING = {"-p": "place", "-b": "bonus"}
_NUMBERS = {"-n": "count", "-hp": "hp", "-ac": "ac", "hp": "hp", "ac": "ac"}
_TIMING = {"end": ("at_end", True), "conc": ("concentration", True), "专注": ("concentration", True)}
_BONUS_KINDS = {"-d": "damage", "-sb": "save", "-cb": "check"}
_SIGNED = re.compile(r"[-+].+")
_WHOLE = re.compile(r"[0-9]+")
_GLUED_NUMBER = re.compile(r"(?<!\S)(hp|ac)[:=：]?(?=[0-9])", re.IGNORECASE)
_EDGE = re.compile(r"优势|優勢|劣势|劣勢|(?:adv|dis)(?:antage|advantage)?(?![a-z])")
_ENTRY_GAP = re.compile(r"[,，](?![^(]{0,100}\))")
_AMOUNT = re.compile(r"[-+=]|d?[0-9]")
_COPIES = re.compile(r"(?<![\dd])\d{1,9}\s*[#＃]")


def _read_subcommand(line: Line) -> Call:
    if line.keyword("madd"):
        raise Refusal("fight.no_bestiary")
    chosen = registry.command("init").choose(line)
    if chosen is join:
        user = line.last_mention()
        words, given = read_flags(line, _PLACING, EDGES)
        _take(words, given, "bonus", _SIGNED)
        _take(words, given, "place", _WHOLE)
        return fill(join, Line(" ".join(words)), user_id=user, **given)
    if chosen is add:
        words, given = _monster_flags(line.rest())
        if words[1:] and _WHOLE.fullmatch(narrow(words[0])):
            given.setdefault("bonus", words.pop(0))
        _take(words, given, "bonus", _SIGNED)
        return add.call(name=" ".join(words), **given) if words else add.call()
    if not line or "name" not in chosen.options:
        return fill(chosen, line)
    name = line.mention() or (line.phrase() if chosen is move else line.word())
    if chosen is remove:
        return remove.call(name=name, more=list(iter(lambda: line.mention() or line.word(), "")))
    if chosen is set_place and len(words := line.peek().split()) > 1 and words[-1].isdecimal():
        return set_place.call(name=" ".join([name, *words[:-1]]), place=words[-1])
    return _read_effect(name, line) if chosen is add_effect else fill(chosen, line, name=name)


def _is_subcommand(rest: str) -> bool:
    """True for `.i next` and `.i add 2 Orc`, false for `.i think so` and `.i stop here`."""
    line = Line(rest)
    chosen = registry.command("init").subcommand(line)
    return bool(chosen.options or not line) if chosen else bool(line.keyword("madd"))


syntax("init", "init", "initiative", "先攻", glued=_is_subcommand)(_read_subcommand)
syntax("init", "i", only_if=_is_subcommand)(_read_subcommand)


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
    entry: dict[str, Any] = {"is_bare": True}
    text = text.strip()
    if edge := _EDGE.match(flatten(text)):
        entry["edge"], text = EDGES[edge[0]][1], text[edge.end() :].lstrip()
    start = narrow(text[:1])
    if _AMOUNT.match(flatten(text)) and not _COPIES.match(text):
        end = copies.start() if (copies := _COPIES.search(text)) else len(text)
        amount, rest = split_term(text[:end]) if start in "+-" else dice.split(text[start == "=" : end])
        entry["bonus" if start in "+-" else "place"], text = str(amount), f"{rest} {text[end:]}"
    words, given = _monster_flags(text)
    _take(words, given, "bonus", _SIGNED)
    if given.keys() & entry.keys():
        raise Refusal("fight.unreadable", entry=one_line(text, 30))
    return {**entry, **given, **({"name": " ".join(words)} if words else {})}


def _monster_flags(text: str) -> tuple[list[str], dict[str, Any]]:
    line = Line(_GLUED_NUMBER.sub(r"\1 ", text))
    words, given = read_flags(line, _PLACING | _NUMBERS, {**EDGES, "-h": ("hidden", True)})
    given.pop("hidden", None)  # A monster's numbers always are.
    return words, given


def _read_effect(name: str, line: Line) -> Call:
    valued = {"-dur": "rounds", "-b": "bonus", "-ac": "ac", "-on": "rolls", **_BONUS_KINDS}
    words, given = read_flags(line, valued, {**EDGES, **_TIMING})
    for flag, kind in _BONUS_KINDS.items():
        if kind in given:
            if "bonus" in given:
                raise Refusal("flags.twice", flag=flag)
            given |= {"bonus": given.pop(kind), "rolls": kind}
    _take(words, given, "bonus", _SIGNED)
    _take(words, given, "rounds", _WHOLE)
    return add_effect.call(name=name, effect=" ".join(words), **given)


def _take(words: list[str], given: dict[str, Any], name: str, pattern: re.Pattern[str]) -> None:
    """Move a word that needs no flag to the argument that it is."""
    if name not in given and (word := next((w for w in words if pattern.fullmatch(narrow(w))), None)):
        words.remove(word)
        given[name] = narrow(word)
