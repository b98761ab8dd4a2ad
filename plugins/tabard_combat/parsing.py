"""How the fight commands are typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Self

from tabard import dice
from tabard.actions import Action, Call, Context, Line, Refusal, Result, fill, registry, syntax
from tabard.actions.checks import DIS_IN_NAME
from tabard.actions.parsing import COUNT, EDGES, TYPED_MENTION, is_talk, read_count, read_flags
from tabard.dice import stray_part
from tabard.game import system_called, systems
from tabard.game.rules.effects import as_term, split_term
from tabard.text import flatten, fold, narrow, one_line
from tabard.work import spend
from tabard_combat.automatic import react
from tabard_combat.conditions import add_effect, annotate, change_points
from tabard_combat.fight import Fight
from tabard_combat.joining import join
from tabard_combat.monsters import MAX_COPIES, add, add_from_compendium
from tabard_combat.turns import move, remove, show

# A name among options and loose numbers

_SIGNED = re.compile(r"[-+].+")
_WHOLE = re.compile(r"[0-9]+")
_AMOUNT = re.compile(r"[-+=]|d?[0-9]")
_QUOTED = r'"[^"]+"|“[^”]+”'

_QUOTED_NAME = re.compile(rf"(?<![^\s#＃0-9势勢])(?:{_QUOTED})(?![^\s#＃+\-＋－])")
_NO_OPERATOR = re.compile(r"(?<=[a-zA-Z])-|(?<!\S)[#!＃！]")
_PROPER_NOUN = re.compile(r"(?<!\S)[A-Z][a-z]*[0-9]*(?!\S)")
_NEVER_IN_NAME = re.compile("[优劣優][势勢]|^[#!＃！]")
_PLACEHOLDER = "\ufffc"
_NAME_AND_BONUS = re.compile(r"([^-+].*?)((?:\+|(?<![a-zA-Z])-)d?[0-9].*)")  # `Unit-7` is a name.


class _Entry(NamedTuple):
    """A text with its quoted name set aside, so that nothing in the name is read as an option."""

    text: str
    typed: str
    quoted: str = ""
    follows_dice: bool = False
    """Whether dice came before it. The name must then not open like more of them, as `r1` does."""

    @classmethod
    def of(cls, typed: str) -> Self:
        """Return a typed text as an entry, or refuse if it has two quoted names."""
        text = typed.replace(_PLACEHOLDER, "")
        if not (match := _QUOTED_NAME.search(text) or DIS_IN_NAME.search(text)):
            return cls(text, typed)
        if second := _QUOTED_NAME.search(text, match.end()):
            raise Refusal("fight.two_names", name=one_line(second[0], 30))
        masked = f"{text[: match.start()]}{_PLACEHOLDER}{text[match.end() :]}"
        return cls(masked, typed, match[0].strip('"“”'))

    @property
    def unreadable(self) -> Refusal:
        """The refusal for an entry that can't be parsed."""
        return Refusal("fight.unreadable", entry=one_line(self.typed, 30))

    def restored(self, text: str) -> str:
        """Return a part of the text with the quoted name put back."""
        return text.replace(_PLACEHOLDER, self.quoted)

    def name(self, text: str) -> str:
        """Return a text as a name, or refuse if a dice bot would read some of it as part of a command."""
        # Unlike a reason, a name has no comment, and may be `Unit-7`, `B2` or `Sid`.
        prose = ("" if self.follows_dice else "name ") + _NO_OPERATOR.sub("_", text)
        found = TYPED_MENTION.search(text) or _NEVER_IN_NAME.search(text)
        if part := found[0] if found else stray_part(_PROPER_NOUN.sub("name", prose)):
            raise Refusal("fight.part_in_name", part=one_line(self.restored(part), 30))
        return self.restored(text)


def _take_bonus(words: list[str], given: dict[str, Any]) -> None:
    """Move a bonus from the words to the arguments. It may stand alone, or be glued to the name."""
    if words and (glued := _NAME_AND_BONUS.fullmatch(narrow(words[-1]))):
        words[-1:] = [words[-1][: glued.end(1)], glued[2]]
    _take(words, given, "bonus", _SIGNED)


def _take(words: list[str], given: dict[str, Any], name: str, pattern: re.Pattern[str]) -> None:
    """Move a word that needs no flag to the argument that it is."""
    if name not in given and (word := next((w for w in words if pattern.fullmatch(narrow(w))), None)):
        words.remove(word)
        given[name] = narrow(word)


# Places and monsters: `/init join`, `/init add` and `.ri`

_PLACING = {"-p": "place", "-b": "bonus"}
_NUMBERS = {"-n": "count", "-hp": "hp", "-ac": "ac"}
_PLACE = re.compile(r"[0-9]+(?:[-+].+)?|[0-9]*d[0-9].*")
_TIMES = re.compile(
    r"(?:(?<!\S)[xX]|[×*＊]\s?|(?<=[一-鿿])[xX])(\d{1,9})(?!\S)|(?<!\S)(\d{1,9})[xX×只个](?!\S)"
)
_BARE_PLACE_FLAG = re.compile(r"(?<!\S)-p(?=\s*$|\s+-[a-z]+(?!\S))")
_LATE_EDGE = re.compile(r"(?<=[\s0-9])(?:优势|優勢|劣势|劣勢|adv|dis|advantage|disadvantage)(?![^\s+\-])")
_EDGE = re.compile(r"优势|優勢|劣势|劣勢|(?:adv|dis)(?:antage|advantage)?(?![a-z])")
_ENTRY_GAP = re.compile(rf"{_QUOTED}|([,，])(?![^(]{{0,100}}\))")
_COPIES = re.compile(r"(?<![\dd])\d{1,9}\s*[#＃]")
_LEADING_COUNT = re.compile(r"^(\d{1,9})\s*[#＃只个]")
_SUM = re.compile(
    r"(?!-[a-z]{1,2}(?!\S))\S+(?:(?:(?<=[-+*/=(])\s+|\s+(?=[-+*/)])(?!-(?:[a-z]|hp|ac)(?![a-z0-9])))\S+)*"
)
_VALUE = re.compile(
    r"(?:(?<!\S)-?|(?<=[一-鿿])(?=[a-z]))(?P<key>[a-z]{1,20}|[一-鿿]{1,8})"
    r"(?:\s*[:=]\s*|\s+|(?=[-+]?[0-9]))(?=[-+]?d?[0-9])"
)


def _read_joining(line: Line) -> Call:
    """Parse what follows `/init join`."""
    user = line.sole_mention()
    words, given = read_flags(line, _PLACING, EDGES)
    _take(words, given, "bonus", _SIGNED)
    _take(words, given, "place", _WHOLE)
    return fill(join, Line(" ".join(words)), user_id=user, **given)


def _read_entries(line: Line) -> Call:
    """Parse what follows `.ri`: the speaker's place, or a list of entries with commas between them."""
    user = line.sole_mention()
    entries = _split_entries(line.rest()) or [""]
    if len(entries) > MAX_COPIES:
        raise Refusal("fight.copies", limit=MAX_COPIES)
    first, *more = (_read_entry(each, line.system) for each in entries)
    if not more and first.keys() <= {"bonus", "place", "edge", "is_bare"}:
        return join.call(**first, user_id=user)
    if user:
        raise Refusal("fight.unreadable", entry=f"@{user}")
    return add.call(**{"name": "", **first}, more=[{"name": "", **each} for each in more])


def _read_monsters(line: Line) -> Call:
    """Parse what follows `/init add`.

    Avrae's number before the name is a bonus, and with a bare `-p` a place. Beside `-p 9` it must be 0.
    """
    ahead = line.copy()
    first = narrow(ahead.word())
    if not (_WHOLE.fullmatch(first.lstrip("+-")) and ahead and ahead.peek()[0] not in "#＃"):
        return add.call(**_read_monster(_Entry.of(line.rest()), line.system))
    entry = _Entry.of(ahead.rest())
    text, is_place = _BARE_PLACE_FLAG.subn("", entry.text, count=1)
    if is_place or first.strip("+-0") or "-p" not in flatten(text).split():
        text = f"{text} {'-p' if is_place else '-b'} {first}"
    return add.call(**_read_monster(entry._replace(text=text, typed=line.rest()), line.system))


def _read_stat_block(line: Line) -> Call:
    """Parse what follows `/init madd`. The count may be `-n 3`, `x3`, `3#goblin`, or a number by itself."""
    text = _TIMES.sub(lambda times: f" -n {times[1] or times[2]}", line.rest())
    text = _LEADING_COUNT.sub(r"-n \1 ", text)
    switches = {**EDGES, "-h": ("-h", True), "-rollhp": ("roll_hp", True)}
    switches |= dict.fromkeys(["-ally", "友方"], ("ally", True))
    words, given = read_flags(Line(text), _PLACING | _NUMBERS | {"-name": "name"}, switches)
    given.pop("-h", None)
    _take(words, given, "count", _WHOLE)
    if not words:
        raise add_from_compendium.missing("monster")
    return add_from_compendium.call(monster=" ".join(words), **given)


def _split_entries(text: str) -> list[str]:
    """Split a text at each comma that is outside brackets and quotation marks."""
    gaps = [match.start() for match in _ENTRY_GAP.finditer(text) if match[1]]
    entries = (text[start + 1 : end] for start, end in zip([-1, *gaps], [*gaps, len(text)], strict=True))
    return [each for each in entries if each.strip()]


def _read_entry(typed: str, system: str | None) -> dict[str, Any]:
    """Parse one entry of `.ri`, such as `优势+2 3#地精 hp7`, `17 地精` or `=1d10+3`."""
    spend(10 * len(typed))
    placing: dict[str, Any] = {"is_bare": True}
    entry = _Entry.of(typed.strip())
    text = entry.text
    if edge := _EDGE.match(flatten(text)) or _LATE_EDGE.search(flatten(text)):
        placing["edge"], text = EDGES[edge[0]][1], f"{text[: edge.start()]} {text[edge.end() :]}".strip()
    start = narrow(text[:1])
    if _AMOUNT.match(flatten(text)) and not _COPIES.match(text) and (head := _SUM.match(flatten(text))):
        # What follows is a name and its options, which the rules for a roll's reason would refuse.
        end = copies.start() if (copies := _COPIES.search(text, 0, head.end())) else head.end()
        amount, rest = split_term(text[:end]) if start in "+-" else dice.split(text[start == "=" : end])
        placing["bonus" if start in "+-" else "place"], text = str(amount), f"{rest} {text[end:]}"
    follows_dice = bool(placing.keys() & {"bonus", "place"})
    entry = entry._replace(text=text, typed=entry.restored(text), follows_dice=follows_dice)
    given = _read_monster(entry, system)
    if given.keys() & placing.keys():
        raise entry.unreadable
    return placing | given


def _read_monster(entry: _Entry, system: str | None) -> dict[str, Any]:
    """Parse a name and its numbers, in any order. Only quotation marks keep a number in the name."""
    text, keys = _flag_values(entry.text, system)
    text = _TIMES.sub(lambda times: f" -n {times[1] or times[2]}", text)
    flags = _PLACING | _NUMBERS | {f"-{key}": key for key in keys}
    # A monster's numbers are always hidden, so `-h` asks for nothing more.
    switches = {**EDGES, "-h": ("-h", True)}
    words, given = read_flags(Line(re.sub(r"(?<=\d)\s[#＃]", "#", text)), flags, switches)
    if "-h" in given and not words:
        raise entry.unreadable
    given = {key: entry.restored(value) for key, value in given.items() if key != "-h"}
    if values := {key: given.pop(key) for key in keys if key in given and key not in _NUMBERS.values()}:
        given["values"] = values
    if "edge" in given and words[-1:] == ["with"]:
        words.pop()
    _take(words, given, "place", _PLACE)
    _take_bonus(words, given)
    if any(_PLACE.fullmatch(word) or _SIGNED.fullmatch(word) for word in map(narrow, words)):
        raise entry.unreadable
    name = " ".join(words)
    end = copies.end() if (copies := _COPIES.match(name)) else 0
    return {**given, "name": name[:end] + entry.name(name[end:])} if name else given


def _flag_values(text: str, system: str | None) -> tuple[str, list[str]]:
    """Return the text with `hp7` and `敏捷 65` written as options, and their keys."""
    spend(5 * len(text))
    keys = []
    for match in reversed(list(_VALUE.finditer(flatten(text)))):
        if _is_fight_value(match["key"], system):
            text = f"{text[: match.start()]} -{match['key']} {text[match.end() :]}"
            keys.append(match["key"])
    return text, keys


def _is_fight_value(word: str, table_system: str | None) -> bool:
    """Whether a word names a value that a fight reads.

    Those are the table's health, defence and `monster_values`, and in any system `hp`, `ac` or a value that
    is a place by itself.
    """
    spend(5 * len(systems))
    for system in (*systems.values(), system_called(table_system or "")):
        rule = system.rules.initiative
        own = [system.parts.health, system.parts.defence, *system.rules.monster_values]
        own = own if system.name == table_system else []
        if system.canonical(word) in ("hp", "ac", *own, None if rule.die else rule.value):
            return True
    return False


# `/init effect`

_ENDING = ("remove", "移除", "删除")
_ENDS_EFFECT = re.compile(rf"^(?:{'|'.join(_ENDING)})\s|^-[^\W\d]{{4,}}$|^\S+ off$")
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


def _read_effect(name: str, line: Line) -> Call:
    """Parse what follows the fighter's name in `/init effect`."""
    if name in _ENDING or _ENDS_EFFECT.search(line.peek()):
        raise Refusal("effect.how_to_end")
    entry = _Entry.of(line.rest())
    text = entry.text
    for time in reversed(list(_DURATION.finditer(flatten(text)))[:2]):  # A second is refused as an option.
        text = f"{text[: time.start()]} -dur {read_count(time[1]) * _ROUNDS_IN[time[2]]} {text[time.end() :]}"
    valued = {"-dur": "rounds", "-b": "bonus", "-ac": "ac", "-on": "rolls", **_BONUS_KINDS}
    words, given = read_flags(Line(text), valued, {**EDGES, **_TIMING})
    given = {key: entry.restored(value) if isinstance(value, str) else value for key, value in given.items()}
    _take_bonus(words, given)
    if bonuses := {kind: given.pop(kind) for kind in _BONUS_KINDS.values() if kind in given}:
        if "rolls" in given and ("bonus" not in given or given["rolls"] in bonuses):
            raise Refusal("effect.on_twice")
        if "bonus" in given:  # Beside the others it is Avrae's: a bonus to hit.
            bonuses[given.get("rolls", "attack")] = given["bonus"]
        if len(set(map(as_term, bonuses.values()))) > 1:
            raise Refusal("effect.one_bonus")
        first, *more = bonuses
        given |= {"bonus": bonuses[first], "rolls": first, "more_rolls": more}
    if not any(word.isdecimal() for word in words[1:-1]):  # In `haste 2 weeks` it counts no rounds.
        _take(words, given, "rounds", _WHOLE)
    if stray := next((at for at, word in enumerate(words) if at and _AMOUNT.match(flatten(word))), None):
        raise Refusal("effect.duration", text=one_line(entry.restored(" ".join(words[stray:])), 30))
    if words and (words[0].isdecimal() or dice.starts_with_dice(words[0])):
        raise add_effect.missing("effect")
    if "at_end" in given and "rounds" not in given:
        raise Refusal("effect.end_alone")
    return add_effect.call(name=name, effect=entry.name(" ".join(words)), **given)


# How `/init`, `.i` and `.ri` choose an action, and where a fighter's name ends

_MAX_NAME_WORDS = 6


def _read_subcommand(line: Line) -> Call:
    if line.keyword("status"):
        return fill(show, line, name=line.mention() or line.phrase())
    if line.keyword("thp"):
        return _about_fighter(change_points, line, _read_temporary)
    chosen = registry.command("init").choose(line)
    if chosen is join:
        return _read_joining(line)
    if chosen is add_from_compendium:
        return _read_stat_block(line)
    if chosen is add:
        return _read_monsters(line)
    if not line or "name" not in chosen.options:
        return fill(chosen, line)
    if chosen is move:
        return fill(move, line, name=line.mention() or line.phrase())
    if chosen is remove:
        names = []
        while line:
            names.append(line.mention() or line.word())
        return remove.call(name=names[0], more=names[1:])
    if chosen is add_effect:
        return _about_fighter(chosen, line, _read_effect)
    return _about_fighter(chosen, line, lambda name, rest: fill(chosen, rest, name=name))


def _about_fighter(action: Action, line: Line, read: Callable[[str, Line], Call]) -> Call:
    """Return a call such as `Goblin Boss prone`, which is parsed when it runs.

    Only the fight can tell where a name of several words ends. Until then, the call has the arguments of a
    one-word name.
    """

    def run(ctx: Context) -> Result:
        fight, ahead = Fight(ctx.table), line.copy()
        words = [ahead.mention() or ahead.word()]
        name, rest = words[0], ahead.copy()
        while ahead and len(words) < _MAX_NAME_WORDS:
            words.append(ahead.word())
            if fight.named(whole := " ".join(words)):
                name, rest = whole, ahead.copy()
        return read(name, rest)(ctx)

    trial = line.copy()
    with suppress(Refusal):
        return read(trial.mention() or trial.word(), trial).redirected(run)
    return action.call().redirected(run)


def _read_temporary(name: str, line: Line) -> Call:
    return change_points.call(name=name, amount=f"temp {line.rest()}")


def _is_subcommand(rest: str) -> bool:
    """Whether text is a subcommand, as in `.i next`, and not talk, as in `.i stop here`."""
    line = Line(rest)
    chosen = registry.command("init").subcommand(line)
    if is_talk(line.peek()) and chosen not in (annotate, add_effect):
        return False
    return bool(chosen.options or not line) if chosen else bool(line.keyword("status", "thp"))


def _show_during_fight(ctx: Context) -> Result:
    return show.call()(ctx) if Fight(ctx.table).is_open else Result()


syntax("init", "init", "initiative", "先攻", glued=_is_subcommand)(_read_subcommand)


@syntax("init", "i", only_if=lambda rest: not rest.strip() or _is_subcommand(rest))
def read_short(line: Line) -> Call:
    """Parse `.i`, which by itself is a command only during a fight."""
    return _read_subcommand(line) if line else show.call().redirected(_show_during_fight)


syntax("init", "ri")(_read_entries)


@syntax("init", "react", "反应")
def read_reaction(line: Line) -> Call:
    """Parse `/react`. The name of the reaction that is on offer means yes."""

    def run(ctx: Context) -> Result:
        typed, offered = line.copy().rest(), str(Fight(ctx.table).pause.get("name", ""))
        return (
            react.call()(ctx)
            if typed and fold(offered).startswith(fold(typed)) and len(typed.encode()) > 2
            else call(ctx)
        )

    call = fill(react, line.copy())
    return call.redirected(run)


syntax("init", "effect", "效果")(
    lambda line: _about_fighter(add_effect, line, _read_effect) if line else add_effect.call()
)
