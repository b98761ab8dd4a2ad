"""What D&D's rules give a character in a story, and so what needs nobody's approval."""

import re
from collections.abc import Mapping
from typing import Literal

from tabard.actions import Text, say
from tabard.game import Character, TypedCall
from tabard.game.records.formulas import formula_of
from tabard.game.records.values import is_number
from tabard.game.rules.effects import EFFECTS, effects_in
from tabard.text import flatten, one_line
from tabard.wording import joined
from tabard_dnd.attacks import attack
from tabard_dnd.building.levels import level_for_xp
from tabard_dnd.building.levelup import levelup
from tabard_dnd.casting import cast
from tabard_dnd.checks import death_save, save
from tabard_dnd.conditions import details_of
from tabard_dnd.parsing.checks import read_request
from tabard_dnd.resources import long_rest, short_rest
from tabard_dnd.scores import number, xp_key
from tabard_dnd.training import classes_of

_BARE_DIE = re.compile(r"1?d[0-9]+")
_FEW_DICE = re.compile(r"\+?([0-9]{0,2})d([468])")
_MAX_CLAIMED_DICE = 3
_CHOICES_WITH_A_LEVEL = 6


def needs_approval(call: TypedCall) -> Text | Literal[False] | None:
    """Do what `RuleSystem.needs_approval` says."""
    sheet, given = call.sheet, call.arguments
    match call.action:
        case attack.name if given.get("target"):
            names = ("bonus", "damage", "first_damage", "repeats")
            return (
                joined([f"{name} {given[name]}" for name in names if _is_excess(call, name)], " · ") or None
            )
        case cast.name:
            return say("approval.no_slot") if given.get("no_slot") else None if _harms(call) else False
        case short_rest.name | long_rest.name if call.is_in_fight:
            return say("approval.rest", name=sheet.owner)
        case levelup.name if call.changes:
            return not _is_earned(call) and say(
                "approval.level", name=sheet.owner, level=number(sheet, "level")
            )
        case save.name | death_save.name if call.rolls:
            granted = sheet.effects.bonus("save") if isinstance(sheet, Character) else ""
            if not call.changes or all(
                _BARE_DIE.fullmatch(roll.removesuffix(granted)) for roll in call.rolls
            ):
                return False
            return say("approval.boosted", name=sheet.owner, dice=one_line(call.rolls[0], 40))
    return None


def claims(call: TypedCall) -> Mapping[str, int]:
    """Do what `RuleSystem.claims` says."""
    if call.action == long_rest.name:
        return {"long rest": 1}
    if call.action == levelup.name:
        return {"choices": -_CHOICES_WITH_A_LEVEL} if call.changes else {}
    return {"advantage": 1} if _has_advantage(call) else {}


def _is_earned(call: TypedCall) -> bool:
    return number(call.sheet, "level") <= level_for_xp(number(call.sheet, xp_key(call.sheet)))


def _has_advantage(call: TypedCall) -> bool:
    """Whether a roll was given advantage, a bonus, or extra damage that no feature accounts for."""
    given = call.arguments
    if given.get("edge") == "advantage":
        return True
    if call.action == attack.name:
        extras = (name for name in ("damage", "first_damage") if given.get(name))
        return bool(given.get("target")) and not all(_is_sneak_attack(call, name) for name in extras)
    if call.action not in ("check", save.name):
        return False
    asked = read_request(
        str(given.get("skill") or given.get("ability")), call.sheet, call.action == save.name
    )
    return "advantage" in asked.edges or "+" in asked.terms or bool(asked.lowest or given.get("bonus"))


def _is_excess(call: TypedCall, name: str) -> bool:
    """Whether an attack's extra is more than a few dice of damage, such as a smite's."""
    if not (value := call.arguments.get(name)) or (name, value) == ("repeats", 1):
        return False
    dice = _extra_dice(call, name) if name.endswith("damage") else None
    return not (dice and (int(dice[1] or 1) <= _MAX_CLAIMED_DICE or _is_sneak_attack(call, name)))


def _extra_dice(call: TypedCall, name: str) -> re.Match[str] | None:
    """Match the dice that an argument gives, or that the formula it names does, as `sneak` does."""
    typed = flatten(str(call.arguments[name])).strip("+ ")
    stored = formula_of(call.sheet.get(typed)) if typed.isalpha() else None
    return _FEW_DICE.fullmatch(flatten(stored or typed))


def _is_sneak_attack(call: TypedCall, name: str) -> bool:
    dice = _extra_dice(call, name)
    most = (number(call.sheet, "level") + 1) // 2 if "rogue" in classes_of(call.sheet) else 0
    return bool(dice and dice[2] == "6" and int(dice[1] or 1) <= most)


def _harms(call: TypedCall) -> bool:
    """Whether a spell had an attack roll or a save, lowered another's value, or put someone to sleep."""
    others = [each for each in call.changes if each.record != call.sheet.address]
    has_fallen = any(is_number(c.before) and is_number(c.after) and c.after < c.before for c in others)
    held = (each for c in others if c.record.collection == EFFECTS.name for each in effects_in(c.after))
    disables = any(
        each.by == call.sheet.user and "unconscious" in details_of(each).conditions for each in held
    )
    return has_fallen or disables or any("d20" in roll for roll in call.rolls)
