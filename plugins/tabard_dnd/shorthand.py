"""How the D&D commands are typed, in the spellings that Avrae's and SealDice's players know."""

import re
from collections.abc import Callable
from functools import partial

from tabard.actions import Call, Context, Line, Refusal, Result, fill, registry, syntax
from tabard.actions.flags import EDGES, read_flags
from tabard.game import systems
from tabard.text import flatten, fold, one_line
from tabard_dnd import attacks, counters, hit_points, rests, slots, status
from tabard_dnd.checks import death_save, save
from tabard_dnd.request import SPECIAL_SAVES, names
from tabard_dnd.scores import ABILITIES, SKILLS
from tabard_dnd.wounds import DAMAGE_TYPES

_HOW = {"-t": "target", "-b": "bonus", "-d": "damage", "-ac": "ac"}
_IN_GAME = {
    **dict.fromkeys(["ds", "deathsave"], death_save),
    **dict.fromkeys(["lr", "longrest"], rests.long_rest),
    **dict.fromkeys(["sr", "shortrest"], rests.short_rest),
}
_LEVEL = re.compile(r"(?:lv)?([0-9]+)环?")
_FIRST_WORD = re.compile(r"\s+([^\s+\-]+)")
_FEW_WORDS = re.compile(r"\s+\w+(?:\s+@?\w+)?\s*")
_TARGET_LAST = re.compile(r"-t\s+@[^@]*$")
_ATTACK_SIGNS = re.compile(r"\s(?:-[tbd]|-ac|adv|dis|优势|劣势)(?!\S)")


def _starts_with(keys: list[str]) -> Callable[[str], bool]:
    """True for `.c ste adv`, false for `.c u later`."""

    def test(rest: str) -> bool:
        if not (word := _FIRST_WORD.match(flatten(rest[:80]))):
            return False
        system, typed = systems["dnd"], word[1]
        is_part = len(typed) > 2 and any(name.startswith(typed) for name, _ in names(system, keys))
        return is_part or typed in SPECIAL_SAVES or system.canonical(typed) in keys

    return test


@syntax("check", "c", only_if=_starts_with([*ABILITIES, *SKILLS]))
def read_check(line: Line) -> Call:
    return fill(registry["check"], line)


@syntax("save", "s", only_if=_starts_with([*ABILITIES]))
def read_save(line: Line) -> Call:
    return fill(save, line)


@syntax("attack")
def read_attack(line: Line) -> Call:
    command = registry.command("attack")
    chosen = command.subcommand(line) or (attacks.attack if line else attacks.list_attacks)
    if chosen not in (attacks.attack, attacks.add):
        return fill(chosen, line)
    last = None if _TARGET_LAST.search(line.peek()) else line.last_mention()
    if chosen is attacks.add:
        words, given = read_flags(line, {"-b": "bonus", "-d": "damage", "-type": "type"})
        if given.keys() >= {"bonus", "damage"} and words:
            if words[1:] and flatten(words[-1]) in DAMAGE_TYPES:
                given["type"] = words.pop()
            words = [" ".join(words)]
        return fill(chosen, _quoted(words), user_id=last, **given)
    earlier = line.last_mention() if last and not _TARGET_LAST.search(line.peek()) else None
    words, given = read_flags(line, _HOW, EDGES)
    if "target" in given:
        return fill(chosen, _quoted([" ".join(words)] if words else []), user_id=last, **given)
    if last and (earlier or len(words) < 2):  # One mention is the target. Of two, the first attacks.
        return fill(
            chosen, _quoted([" ".join(words)] if words else []), target=last, user_id=earlier, **given
        )
    name_and_target = [words[0], " ".join(words[1:])] if words[1:] else words
    return fill(chosen, _quoted(name_and_target), user_id=last, **given)


class _Overheard(Call):
    """`.a sword` looks just like `.a lot`. Only the speaker's sheet can tell them apart."""

    def __call__(self, ctx: Context) -> Result:
        saved = attacks.saved_attacks(ctx.table.cast.active()) if self.action.is_offered_at(ctx.table) else {}
        is_meant = any(fold(name).startswith(fold(self.arguments["name"])) for name in saved)
        return super().__call__(ctx) if is_meant else Result()


def _is_surely_attack(rest: str) -> bool:
    """True for `.a list` and `.a sword -t go1`, false for `.a list of things`."""
    line = Line(rest)
    chosen = registry.command("attack").subcommand(line)
    is_upkeep = chosen in (attacks.add, attacks.delete) or (chosen is attacks.list_attacks and not line)
    return is_upkeep or bool(_ATTACK_SIGNS.search(flatten(f" {rest}")))


@syntax("attack", "a", only_if=lambda rest: bool(_FEW_WORDS.fullmatch(rest)) or _is_surely_attack(rest))
def read_short_attack(line: Line) -> Call:
    if _is_surely_attack(line.peek()):
        return read_attack(line)
    return _Overheard(attacks.attack, {"name": line.word(), "target": line.mention() or line.word() or None})


@syntax("damage", "damage", "dmg")
def read_damage(line: Line) -> Call:
    return _read_amount(line, is_damage=True)


@syntax("heal")
def read_heal(line: Line) -> Call:
    return _read_amount(line, is_damage=False)


def _read_amount(line: Line, is_damage: bool) -> Call:
    """`2d6 + 3 fire goblin1`"""
    chosen = hit_points.damage if is_damage else hit_points.heal
    target = line.mention() or line.last_mention()
    words, given = read_flags(Line(line.rest().removesuffix("-t")), {"-t": "target"})
    if not words:
        raise chosen.missing("amount")
    amount = words.pop(0)
    while words and (amount.endswith(("+", "-")) or words[0].startswith(("+", "-"))):
        amount += words.pop(0)
    if is_damage and (type := next((word for word in words if flatten(word) in DAMAGE_TYPES), None)):
        words.remove(type)
        given["type"] = type
    if len(named := [each for each in (target, given.pop("target", ""), " ".join(words)) if each]) > 1:
        raise Refusal("arguments.left_over", rest=one_line(named[-1], 20), examples=chosen.examples)
    return chosen.call(amount=amount, target=named[0] if named else None, **given)


@syntax("cast")
def read_cast(line: Line) -> Call:
    user, focus = line.last_mention(), ("concentration", True)
    words, given = read_flags(line, {"-l": "level"}, {"conc": focus, "专注": focus})
    for word in words:
        if "level" not in given and (level := _LEVEL.fullmatch(flatten(word))):
            given["level"] = level[1]
            words.remove(word)
    return slots.cast.call(spell=" ".join(words), user_id=user, **given)


@syntax("counter", "counter", "cc")
def read_counter(line: Line) -> Call:
    chosen = registry.command("counter").subcommand(line) or (
        counters.change if line else counters.list_counters
    )
    if chosen is not counters.create:
        return fill(chosen, line)
    user = line.last_mention()
    words, given = read_flags(line, {"-max": "max", "-min": "min", "-reset": "reset"})
    return fill(chosen, _quoted(words), user_id=user, **given)


def _is_in_game(rest: str) -> bool:
    line = Line(rest)
    return bool(line.keyword(*_IN_GAME) or registry.command("game").subcommand(line))


@syntax("game")
@syntax("game", "g", only_if=_is_in_game)
def read_game(line: Line) -> Call:
    word = line.keyword(*_IN_GAME)
    return fill(_IN_GAME[word] if word else registry.command("game").choose(line), line)


syntax("game", "ss", "法术位")(partial(fill, slots.slots))
syntax("game", "buff")(partial(fill, status.buff))
syntax("rest", "longrest", "长休")(partial(fill, rests.long_rest))
syntax("rest", "shortrest", "短休")(partial(fill, rests.short_rest))


@syntax("macro", "alias")
def read_alias(line: Line) -> Call:
    name = line.word()
    if not name or name == "list":
        return registry["macro list"].call()
    if not line.keyword("r", "roll"):
        raise Refusal("dnd.only_rolls")
    return registry["macro set"].call(name=name, formula=line.rest())


def _read_variable(scope: str, line: Line) -> Call:
    chosen = "kv list" if not line else "kv set" if len(line.peek().split()) > 1 else "kv get"
    return fill(registry[chosen], line, scope=scope)


syntax("kv", "cvar")(partial(_read_variable, "user"))
syntax("kv", "svar")(partial(_read_variable, "group"))


def _quoted(words: list[str]) -> Line:
    return Line(" ".join(f"“{word}”" for word in words))
