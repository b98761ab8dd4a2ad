"""The attacks and spells that a character can use in a fight now, and the death save that they owe."""

import re
from collections.abc import Iterator

from tabard.actions import Button, Context, Refusal, Text, load_wording, say
from tabard.fights import Act, ActChoice, ActOption, Question
from tabard.game import Character
from tabard.game.targets import MAX_TARGETS
from tabard.wording import joined
from tabard_dnd import conditions, wounds
from tabard_dnd.attacks import attack, is_ready, saved_moves
from tabard_dnd.casting import cast
from tabard_dnd.checks import death_save
from tabard_dnd.compendium.moves import Move
from tabard_dnd.compendium.names import in_chinese
from tabard_dnd.compendium.spells import Casting, Spell
from tabard_dnd.conditions import details_of
from tabard_dnd.scores import entries, modifier, number
from tabard_dnd.training import class_level, names_in

MAX_LISTED = 100
"""The most attacks, and the most spells, that are offered from one sheet."""

_CANTRIP_LEVELS = (5, 11, 17)
_ADDED_WORD = re.compile(r"([-+])(\w{1,40})(?=[-+]|$)")
_EDGE = ActChoice(
    say("dnd_acts.roll"),
    [
        ActOption(say("dnd_acts.plain")),
        *(ActOption(say(f"dnd_acts.{edge}"), {"edge": edge}) for edge in ("advantage", "disadvantage")),
    ],
)


def acts_of(ctx: Context, sheet: Character) -> list[Act]:
    """Return a character's attacks and then their spells, or nothing if they can't act."""
    try:
        conditions.require_able(sheet)
    except Refusal:
        return []
    return [] if sheet.system.is_down(sheet) else [*_attacks(ctx, sheet), *_spells(ctx, sheet)]


def death_save_of(sheet: Character) -> Question | None:
    """Return the death save that a dying character's turn asks for."""
    if not wounds.is_dying(sheet):
        return None
    roll = Button(say("dnd_acts.death_save"), death_save.call(user_id=sheet.user))
    return Question(wounds.describe_dying(sheet), [roll])


def _attacks(ctx: Context, sheet: Character) -> Iterator[Act]:
    if not (moves := saved_moves(sheet)):
        yield _unarmed_strike(ctx, sheet)
    choices, swings = [_EDGE, *_sneak_attack(sheet)], 1 + max(0, number(sheet, "extra attacks"))
    for name, move in list(moves.items())[:MAX_LISTED]:
        if is_ready(sheet, name, move):
            yield Act(
                say("dnd_acts.attack"),
                name,
                attack.call(name=name),
                detail=_describe_move(sheet, move),
                choices=() if move.save and not move.bonus else choices,
                max_targets=MAX_TARGETS if move.targets > 1 else swings,
            )


def _unarmed_strike(ctx: Context, sheet: Character) -> Act:
    name, strength = say("dnd_acts.unarmed"), modifier(sheet, "str") or 0
    bonus, damage = f"{strength + number(sheet, 'prof'):+}", str(max(0, 1 + strength))
    call = attack.call(name=ctx.worded(name), bonus=bonus, damage=damage)
    detail = _describe_move(sheet, Move(bonus=bonus, damage=damage))
    return Act(say("dnd_acts.attack"), name, call, detail=detail, choices=[_EDGE])


def _sneak_attack(sheet: Character) -> Iterator[ActChoice]:
    if level := class_level(sheet, "rogue"):
        dice = f"{(level + 1) // 2}d6"
        options = [ActOption(say("dnd_acts.no")), ActOption(f"+{dice}", {"first_damage": dice})]
        yield ActChoice(say("dnd_acts.sneak_attack"), options)


def _describe_move(sheet: Character, move: Move) -> Text:
    if move.save and not move.bonus:
        save = f"DC {move.save.dc} {sheet.label(f'{move.save.ability} save')}"
        return joined([save, _describe_damage(sheet, move.save.damage, move.save.type)], " · ")
    to_hit = say("dnd_acts.to_hit", bonus=_summed(sheet, move.bonus)) if move.bonus else ""
    return joined([to_hit, _describe_damage(sheet, move.damage, move.type)], " · ")


def _describe_damage(sheet: Character, dice: str, type: str) -> Text:
    shown = in_chinese(type) if sheet.lang == "zh" else type
    return (
        say("dnd_acts.damage", dice=f"{_summed(sheet, dice).removeprefix('+')} {shown}".strip())
        if dice
        else ""
    )


def _summed(sheet: Character, formula: str) -> str:
    """Return a formula with its numbers and the sheet's added up: `1d8+str+1` is `+1d8+4`."""
    added: list[int] = []

    def take(term: re.Match[str]) -> str:
        value = int(term[2]) if term[2].isdecimal() else sheet.system.in_rolls(sheet, term[2])
        if value is None:
            return term[0]
        added.append(-value if term[1] == "-" else value)
        return ""

    rest = _ADDED_WORD.sub(take, formula if formula.startswith(("+", "-")) else f"+{formula}")
    return formula if "(" in formula else f"{rest}{sum(added):+}" if sum(added) or not rest else rest


def _spells(ctx: Context, sheet: Character) -> Iterator[Act]:
    """Yield the sheet's spells that are quick enough for a fight and can be paid for, the lowest first."""
    found = (ctx.compendium.get(Spell, name) for name in names_in(sheet, "spells")[:MAX_LISTED])
    for spell in sorted({each.name: each for each in found if each}.values(), key=lambda each: each.level):
        is_slow = "minute" in spell.casting_time or "hour" in spell.casting_time
        if not is_slow and (ways := list(_ways_to_cast(sheet, spell))):
            yield _spell_act(sheet, spell, ways)


def _spell_act(sheet: Character, spell: Spell, ways: list[ActOption]) -> Act:
    casting, name = spell.casting or Casting(targets=0), spell.label(sheet.lang)
    is_mark = casting.effect and casting.effect.mark
    is_harmful = casting.attack or casting.damage or casting.save or casting.pool or is_mark
    facts: list[Text] = [
        say("dnd_acts.level", level=spell.level) if spell.level else say("dnd_acts.cantrip"),
        sheet.label(f"{casting.save} save") if casting.save else "",
        say("dnd_acts.concentration") if spell.concentration else "",
        "" if spell.casting else say("dnd_acts.by_hand"),
    ]
    choices = [ActChoice(say("dnd_acts.slot"), ways)] if spell.level else []
    return Act(
        say("dnd_acts.cast"),
        name,
        cast.call(spell=name),
        aim=None if casting.targets == 0 else "harm" if is_harmful else "help",
        detail=joined(facts, " · "),
        choices=[*choices, _EDGE] if casting.attack else choices,
        max_targets=min(each.max_targets for each in ways),
    )


def _ways_to_cast(sheet: Character, spell: Spell) -> Iterator[ActOption]:
    """Yield each way to pay for a spell: with nothing where that will do, and then with each slot."""
    name, free = spell.label(sheet.lang), say("dnd_acts.no_slot")
    lasting = next((details_of(each).level for each in sheet.effects.all if each.name == name), 0)
    uses = entries(sheet, "innate spells").get(name)
    is_innate = uses == "∞" or (isinstance(uses, int) and uses > 0)
    if lasting or is_innate or not spell.level:
        yield ActOption(free, max_targets=_max_targets(sheet, spell, lasting or spell.level))
    for level in range(spell.level, 10) if spell.level and not is_innate else ():
        left = max(0, number(sheet, f"slot{level}")) if number(sheet, f"slot{level}max") else 0
        left += max(0, number(sheet, "pact")) if number(sheet, "pact level") == level else 0
        if left:
            label = say("dnd_acts.slots_left", level=level, count=left)
            yield ActOption(label, {"level": level}, _max_targets(sheet, spell, level))


def _max_targets(sheet: Character, spell: Spell, level: int) -> int:
    casting = spell.casting or Casting()
    if (most := casting.shots or casting.targets) is None:
        return MAX_TARGETS
    if spell.level:
        steps = (level - spell.level) // casting.every
    else:
        steps = sum(number(sheet, "level") >= each for each in _CANTRIP_LEVELS)
    return most + casting.more_per_level * steps


load_wording(__file__, "fight_acts.toml")
