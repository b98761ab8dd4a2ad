"""Checking each write to a value that the rules read. A value that is already stored is left alone."""

import re

from pydantic import ValidationError

from tabard import dice
from tabard.actions import Refusal
from tabard.dice.syntax import D66, Batch, Dice, Percentile, Pool
from tabard.game import MISSING, Json, Kind, Record, Write, coins, paths, read_value, show_value
from tabard.game.records.formulas import as_formula, formula_of, parse_dice
from tabard.game.records.values import Maybe, is_number, same_value
from tabard.game.rules.effects import as_term
from tabard.text import flatten, narrow
from tabard_dnd.resources import CounterRule, counter_rules
from tabard_dnd.scores import ABILITIES, BUFFABLE, TRAINED
from tabard_dnd.wounds import DEFENCES

_OBJECTS = ("attacks", "counters", "buffs")
_FLAGS = ("dead", "stable", "jack of all trades")
_SIGNED = re.compile(r"\s*\+[0-9].*")
_DIE = re.compile(r"1?d[1-9][0-9]{0,2}")


def validated(write: Write) -> Maybe:
    """Return what to store for a write, or refuse it and show what the value takes."""
    sheet, value = write.record, write.after
    key, *path = write.key.split(".")
    known = sheet.system.rules.values.get(key)
    is_free_text = known and known.is_text and key not in (*_OBJECTS, *DEFENCES, "spellcasting")
    if value is MISSING or is_free_text:
        return value
    if key in _OBJECTS:
        _check_entries(sheet, key, tuple(path), value)
    elif coins.is_purse(key):
        return value if path else _purse(sheet, key, value, write.kind)
    elif path:
        if key in sheet.system.rules.values and not sheet.has(key):
            raise _refusal(sheet, "single", key, value)
    elif key in sheet.system.rules.values:
        return _known(sheet, key, value, write.before)
    elif type(value) is not int and key in map(sheet.system.canonical, counter_rules(sheet)):
        return _whole(sheet, key, value)
    return value


def _known(sheet: Record, key: str, value: Json, before: Maybe) -> Json:
    if key in DEFENCES:
        words = value if isinstance(value, list) else [value]
        if not all(isinstance(word, str) and not re.search(r"\d", word) for word in words):
            raise _refusal(sheet, "types", key, value)
        return value
    if key == "spellcasting":
        if not isinstance(value, str) or sheet.system.canonical(value) not in ABILITIES:
            raise _refusal(sheet, "ability", key, value)
        return value
    if key == "hit die":
        return _hit_die(sheet, value)
    if key.endswith(" prof"):
        if not is_number(share := _as_number(value)) or not 0 <= share <= 2:
            raise _refusal(sheet, "share", key, value)
        return share
    if key in _FLAGS and isinstance(value, bool):
        return int(value)
    if (formula := formula_of(value)) is not None:
        if _has_dice(formula):
            raise _refusal(sheet, "no_dice", key, formula)
        return value
    is_signed = isinstance(value, str) and _SIGNED.fullmatch(narrow(value))
    if is_signed and key not in (*TRAINED, "prof", "spell attack"):  # Only a bonus is written with a plus.
        raise _refusal(sheet, "no_plus", key, value)
    if key in coins.COINS:
        if (amount := coins.amount_of(key, value)) is None:
            raise _refusal(sheet, "number", key, value)
        return amount
    if is_number(value) and is_number(before) and before % 1:
        return value  # An old fraction can still be added to.
    if (number := _whole(sheet, key, value)) < 0 and (key.endswith("max") or key == "level"):
        raise _refusal(sheet, "not_negative", key, value)
    return number


def _as_number(value: Json) -> Json:
    """Return `+5` or `"12"`, which are text to `/kv set`, as a number."""
    return read_value(narrow(value).strip().removeprefix("+")) if isinstance(value, str) else value


def _whole(sheet: Record, key: str, value: Json) -> float:
    if not is_number(number := _as_number(value)) or number % 1:
        raise _refusal(sheet, "whole", key, value)
    return number


def _has_dice(formula: str) -> bool:
    nodes = [parse_dice(formula)]
    for node in nodes:
        nodes += node.children
    return any(isinstance(node, Dice | Percentile | Pool | D66 | Batch) for node in nodes)


def _hit_die(sheet: Record, value: Json) -> Json:
    if isinstance(value, str) and _DIE.fullmatch(die := flatten(value).strip()):
        return as_formula(die)
    if (formula := formula_of(value)) is not None:
        parse_dice(formula)
        return value
    if not is_number(sides := _as_number(value)) or sides % 1 or sides < 1:
        raise _refusal(sheet, "die", "hit die", value)
    return sides


def _purse(sheet: Record, key: str, value: Json, kind: Kind) -> Json:
    """Return what to store for a purse. A bare amount is gold. Coins move out once the line is done."""
    if (amount := coins.amount_of("gold", value)) is not None:
        if kind is Kind.SET and (gold := sheet.get("gold")) not in (MISSING, 0):
            shown = {"amount": f"{amount:.15g}", "change": f"{amount:+.15g}", "gold": show_value(gold, 20)}
            raise sheet.refusal("takes.gold", **shown)
        kept = sheet.read(key)
        return {**(kept if isinstance(kept, dict) else {}), "gp": amount}
    contents = value if isinstance(value, dict) else {}
    named = ((coins.coin_in_purse(name), each) for name, each in contents.items())
    is_unread = any(coin and coins.amount_of(coin, each) is None for coin, each in named)
    if is_unread or (isinstance(value, str) and re.search(r"\d", value)):
        raise _refusal(sheet, "purse", key, value)
    return value


def _check_entries(sheet: Record, key: str, path: paths.Path, value: Json) -> None:
    """Check only the entries that change, so that one bad entry never blocks correcting another."""
    old = sheet.read(key)
    try:
        new = paths.replaced(old, path, value)
    except paths.DeadEnd:
        return  # The write itself refuses, and says how to correct it.
    if not isinstance(new, dict) or formula_of(new):
        raise _refusal(sheet, key, key, value)
    for name in path[:1] or new:
        is_kept = same_value(paths.child(old, name), new[name])
        if not is_kept and ("." in name or not _is_entry(sheet, key, name, new[name])):
            raise _refusal(sheet, key, key, value)


def _is_entry(sheet: Record, key: str, name: str, entry: Json) -> bool:
    if key == "buffs":
        return type(entry) is int and sheet.system.canonical(name) in BUFFABLE
    if not isinstance(entry, dict):
        return False
    try:
        if key == "counters":
            rule = CounterRule.model_validate(entry)
            return entry.keys() <= rule.model_dump().keys() and (rule.max is None or rule.max >= rule.min)
        for part in ("bonus", "damage"):
            as_term(str(entry.get(part, "")))
    except (ValidationError, dice.DiceError):
        return False
    return bool(entry.keys() & {"bonus", "damage", "save"})


def _refusal(sheet: Record, wording: str, key: str, value: Json) -> Refusal:
    return sheet.refusal(f"takes.{wording}", key=sheet.label(key), value=show_value(value, 40))
