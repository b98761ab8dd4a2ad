"""What a character can do in a fight now, and the attack that they have yet to answer."""

from collections.abc import Iterator

from tabard.actions import load_wording, say
from tabard.fights import Act, ActChoice, ActOption, Question
from tabard.game import Character, Table
from tabard_coc.fighting import attacks, equipment, state, treatment, weapons
from tabard_coc.fighting.exchange import name_of_attack
from tabard_coc.fighting.rolls import MAX_EXTRA_DICE
from tabard_coc.fighting.state import MAX_BULLETS, RoundNotes
from tabard_coc.fighting.weapons import Weapon

_BURSTS = (3, 5, 10, 20, 30, 50, MAX_BULLETS)
_EXTRA_DICE = ActChoice(
    say("coc_acts.dice"),
    [
        ActOption(say("coc_acts.no_dice")),
        *(
            ActOption(say(f"coc_acts.{kind}", count=count), {"bonus_dice": sign * count})
            for kind, sign in (("bonus", 1), ("penalty", -1))
            for count in range(1, MAX_EXTRA_DICE + 1)
        ),
    ],
)


def acts_of(table: Table, sheet: Character) -> list[Act]:
    """Return a character's attacks, treatments and reloads, or nothing if they are down."""
    if sheet.system.is_down(sheet):
        return []
    has_dived = RoundNotes(table, sheet).get("dived")
    return [*(() if has_dived else _attacks(sheet)), *_reloads(sheet), *_treatments(sheet)]


def defence_of(table: Table, sheet: Character) -> Question | None:
    """Return the attack that waits for a character, with the defences that are open to them."""
    if not (waiting := state.waiting_for(table, sheet)):
        return None
    declared, attacker = waiting
    text = attacker.phrase("coc_acts.attacked", target=sheet.owner, weapon=name_of_attack(declared))
    return Question(text, attacks.ask(table, declared, attacker, sheet).buttons)


def _attacks(sheet: Character) -> Iterator[Act]:
    """Yield an attack with each weapon that works, the best first, and then a manoeuvre."""
    unarmed, verb = weapons.weapon_named(sheet, ""), say("coc_acts.attack")
    assert unarmed
    best, held = weapons.best_weapon(sheet)[0], [*weapons.saved_weapons(sheet).items(), ("", unarmed)]
    for name, weapon in sorted(held, key=lambda each: each[0] != best):
        left = weapons.rounds_left(sheet, name, weapon)
        if left != 0 and not weapons.is_jammed(sheet, name):
            yield Act(
                verb,
                name or say("coc_acts.unarmed"),
                attacks.attack.call(name=name or "unarmed"),
                detail=weapons.describe_weapon(weapon, _chance(sheet, weapon.skill), left),
                choices=[_EXTRA_DICE, *_ways_to_use(weapon, left or MAX_BULLETS)],
            )
    call, chance = attacks.maneuver.call(), _chance(sheet, unarmed.skill)
    yield Act(verb, say("coc_acts.maneuver"), call, detail=chance, choices=[_EXTRA_DICE])


def _ways_to_use(weapon: Weapon, rounds: int) -> Iterator[ActChoice]:
    """Yield the choice of range for what is shot or thrown, and of shots for a gun that can fire several."""
    if weapon.kind == "melee":
        return
    is_gun = weapon.kind == "firearm"
    bands = ["base", *(["point-blank"] if is_gun else []), "long", "extreme"]
    ranges = [ActOption(say(f"coc_acts.{band}"), {"distance": band}) for band in bands]
    yield ActChoice(say("coc_acts.range"), ranges)
    shots = [ActOption(str(count), {"shots": count}) for count in range(1, min(weapon.shots, rounds) + 1)]
    bursts = sorted({min(count, rounds) for count in _BURSTS}) if weapon.is_automatic else []
    shots += [ActOption(say("coc_acts.burst", count=count), {"auto": count}) for count in bursts]
    if is_gun and shots[1:]:
        yield ActChoice(say("coc_acts.shots"), shots)


def _reloads(sheet: Character) -> Iterator[Act]:
    for name, weapon in weapons.saved_weapons(sheet).items():
        left, call = weapons.rounds_left(sheet, name, weapon), equipment.reload.call(name=name)
        if weapons.is_jammed(sheet, name):
            yield Act(say("coc_acts.clear"), name, call, None, say("weapon.jammed"))
        elif left not in (None, weapon.capacity):
            rounds = say("weapon.rounds", rounds=f"{left}/{weapon.capacity}")
            yield Act(say("coc_acts.reload"), name, call, None, rounds)


def _treatments(sheet: Character) -> Iterator[Act]:
    calls = {"first aid": treatment.first_aid.call(), "medicine": treatment.medicine.call()}
    for skill, call in calls.items():
        if sheet.user or sheet.has(skill):
            yield Act(
                say("coc_acts.treat"), sheet.label(skill), call, "help", _chance(sheet, skill), [_EXTRA_DICE]
            )


def _chance(sheet: Character, skill: str) -> str:
    return f"{sheet.label(skill)} {sheet.calculator.number(skill) or 0}%"


load_wording(__file__, "acts.toml")
