"""Declaring an attack or a manoeuvre, and answering one."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from tabard.actions import (
    Button,
    Context,
    Named,
    Refusal,
    Result,
    Suggest,
    Trait,
    TypedOnly,
    Whose,
    action,
    as_reason,
    lines,
    report,
    say,
    undo_button,
)
from tabard.actions.health import TargetName, describe_states, report_health
from tabard.fights import turn_order
from tabard.game import MISSING, Character, Table
from tabard.game.targets import Target, reach, some_of
from tabard.text import fold
from tabard.wording import Span, Style
from tabard_coc.chase.conflict import pay_for_attack
from tabard_coc.fighting import state, weapons, wounds
from tabard_coc.fighting.aiming import find_victim
from tabard_coc.fighting.exchange import MAX_BUILD_GAP, Outcome, build_gap, name_of_attack, resolve
from tabard_coc.fighting.rolls import MAX_EXTRA_DICE
from tabard_coc.fighting.state import MAX_BULLETS, Attack, Defence, RoundNotes
from tabard_coc.fighting.weapons import MAX_SHOTS, Weapon
from tabard_coc.parsing import require_skill

WeaponName = Annotated[
    str, Field(max_length=100), Suggest(lambda ctx, _: weapons.saved_weapons(ctx.record()))
]

_BANDS = ("base", "long", "extreme")
_TACTICS: dict[str, Literal["dodge", "fight", "none"]] = {
    **dict.fromkeys(["dodge", "闪避"], "dodge"),
    **dict.fromkeys(["fight", "fight back", "fightback", "反击"], "fight"),
    **dict.fromkeys(["none", "take", "无", "硬抗"], "none"),
}


class RollArgs(Whose):
    """What a character brings to one roll of a fight."""

    bonus_dice: Annotated[int, Named] = Field(0, ge=-2 * MAX_EXTRA_DICE, le=2 * MAX_EXTRA_DICE)
    luck: Annotated[int, Named] = Field(0, ge=0, le=999)


class AttackArgs(RollArgs):
    """A weapon, its target, and how it is used."""

    name: WeaponName = ""
    target: TargetName = ""
    distance: Annotated[str, Named] = Field("", pattern=r"^(|point-blank|base|long|extreme|[0-9]{1,5})$")
    shots: Annotated[int, Named] = Field(1, ge=1, le=MAX_SHOTS)
    auto: Annotated[int, Named] = Field(0, ge=0, le=MAX_BULLETS)
    surprise: Annotated[bool, Named] = False


class ManeuverArgs(RollArgs):
    """The target of a manoeuvre, and what it is meant to do."""

    target: TargetName
    goal: str = Field("", max_length=60)
    surprise: Annotated[bool, Named] = False


class DefendArgs(RollArgs):
    """How a character answers the attack that is waiting for them."""

    how: Literal["dodge", "fight", "maneuver", "none"]
    weapon: WeaponName = ""
    attack_id: Annotated[str, Field(max_length=64), TypedOnly] = ""
    """Set by a button, so that a late press can't answer another attack."""


@action(
    "attack roll", tool="attack", system="coc", rank=41, traits=Trait.ATTACK | Trait.FOLLOWS_RULES | Trait.ACT
)
def attack(ctx: Context, args: AttackArgs) -> Result:
    """Attack with a saved weapon or "unarmed", and apply the damage. user_id is the attacker. An NPC defends
    itself; an attack on a player waits for their choice. distance is point-blank, long, extreme or yards."""
    sheet = _able(ctx, args.user_id)
    target = find_victim(ctx.table, args.target) if args.target else Target("", None)
    name = _weapon_for(sheet, args.name, target.name)
    weapon = weapons.weapon_named(sheet, name)
    assert weapon
    require_skill(sheet, sheet.label(weapon.skill))
    _require_usable(sheet, name, weapon, args)
    band, is_point_blank = _range(sheet, name, weapon, args.distance)
    details = {"band": band, "is_point_blank": is_point_blank, "shots": args.shots, "bullets": args.auto}
    return _declare(ctx, sheet, target, args, weapon=name, **details)


@action(
    "maneuver", system="coc", rank=42, tool="maneuver", traits=Trait.ATTACK | Trait.FOLLOWS_RULES | Trait.ACT
)
def maneuver(ctx: Context, args: ManeuverArgs) -> Result:
    """Try to disarm, trip or hold someone, instead of hurting them. user_id is who tries."""
    sheet, target = _able(ctx, args.user_id), find_victim(ctx.table, args.target)
    _require_build(ctx.table, sheet, target.sheet)
    return _declare(ctx, sheet, target, args, goal=as_reason(args.goal))


@action("defend", system="coc", rank=43, tool="defend", traits=Trait.FOLLOWS_RULES | Trait.ACT)
def defend(ctx: Context, args: DefendArgs) -> Result:
    """Answer the attack that waits for a player, as they choose. Against a gun, dodge dives for cover."""
    table, sheet = ctx.table, ctx.actor(args.user_id)
    if not (waiting := state.waiting_for(table, sheet)):
        others = [each.owner for each in _attacked(table)]
        if others and table.is_keeper:
            raise Refusal("defence.others", names=some_of(others), name=others[0])
        raise sheet.refusal("defence.nothing")
    declared, attacker = waiting
    if args.attack_id not in ("", declared.id):
        raise Refusal("defence.late")
    defence = _chosen_defence(ctx, sheet, declared, attacker, args)
    state.wait(table, sheet, None)
    result = _report(ctx, resolve(ctx, declared, attacker, Target(sheet.owner, sheet), defence))
    if not (rest := turn_order().resume_after(ctx, sheet)):
        return result
    text, receipt = lines(result.text, rest.text), lines(result.text, rest.receipt or "")
    data = (
        {**result.data, **rest.data}
        if isinstance(result.data, dict) and isinstance(rest.data, dict)
        else None
    )
    return replace(result, text=text, receipt=receipt, buttons=rest.buttons, data=data or result.data)


@action("attack cancel", aliases=["取消"], system="coc")
def cancel(ctx: Context, args: Whose) -> Result:
    """Withdraw a character's attack that is waiting for a defence.

    A keeper may also name the defender, and need name nobody if only one attack is waiting.
    """
    table, sheet = ctx.table, ctx.actor(args.user_id)
    if not state.drop_attacks(table, sheet, also_on_them=table.is_keeper):
        if args.user_id or not (table.is_keeper and (attacked := _attacked(table))):
            raise sheet.refusal("defence.none_made")
        if attacked[1:]:
            names = [each.owner for each in attacked]
            raise Refusal("defence.cancel_which", names=some_of(names), name=names[0])
        state.wait(table, attacked[0], None)
    return replace(report(ctx, {"cancelled": True}, say("defence.cancelled")), discloses=True)


def _attacked(table: Table) -> list[Character]:
    """Return the players' characters who have an attack to answer."""
    return [each for each in table.characters.in_play() if state.waiting_for(table, each)]


def begin(ctx: Context, declared: Attack, attacker: Character, target: Target) -> Outcome | None:
    """Resolve an attack at once, or store it and return None if a player must choose a defence."""
    defender, defence = target.sheet, Defence()
    if defender and not declared.is_surprise and not _is_down(ctx.table, defender):
        if not defender.is_secret:
            state.wait(ctx.table, defender, declared)
            return None
        defence = usual_defence(ctx.table, defender, declared, attacker)
    return resolve(ctx, declared, attacker, target, defence)


def new_attack(table: Table, attacker: Character, **details: Any) -> Attack:
    """Return an attack by a character, with an id of its own."""
    return Attack(id=table.new_id(attacker.id), user=attacker.user, sheet=attacker.id, **details)


def ask(table: Table, declared: Attack, attacker: Character, defender: Character) -> Result:
    """Return the question that a player is asked about an attack, with a button for each answer."""
    kind, user = _kind_of(table, declared, attacker), str(defender.user)
    ways = {"melee": ["dodge", "fight", "none"], "thrown": ["dodge", "none"], "firearm": ["dodge", "none"]}[
        kind
    ]
    buttons = [
        Button(
            say("defence.cover" if (how, kind) == ("dodge", "firearm") else f"defence.{how}"),
            defend.call(how=how, user_id=user, attack_id=declared.id),
        )
        for how in ways
    ]
    player = Span(table.roster.name_of(user), Style.MENTION, user)
    subject = attacker.phrase("blow.at", weapon=name_of_attack(declared), target=defender.owner)
    return Result(lines(subject, say(f"defence.ask_{kind}", player=player)), buttons=buttons)


def usual_defence(table: Table, sheet: Character, declared: Attack, attacker: Character) -> Defence:
    """Return the defence of an NPC, or of a player who is away.

    It is the sheet's `tactic`, or else the better skill of dodging and fighting back. An NPC with no tactic
    doesn't give up its attack to dive for cover.
    """
    kind = _kind_of(table, declared, attacker)
    with reach(table, sheet):
        tactic = _TACTICS.get(fold(str(sheet.get("tactic"))))
        name, weapon = weapons.best_weapon(sheet, only_melee=True)
        dodge, skill = (sheet.calculator.number(each) or 0 for each in ("dodge", weapon.skill))
        if tactic == "none" or sheet.system.is_down(sheet):
            return Defence()
    if kind == "melee" and (tactic == "fight" or not dodge or (not tactic and skill >= dodge)):
        return Defence("fight", name)
    stays_up = kind == "firearm" and tactic != "dodge" and sheet.is_secret
    return Defence("dodge" if dodge and not stays_up else "none")


def _declare(
    ctx: Context, sheet: Character, target: Target, args: AttackArgs | ManeuverArgs, **details: Any
) -> Result:
    table, defender = ctx.table, target.sheet
    if defender is sheet:
        raise sheet.refusal("blow.own_target")
    if defender and (waiting := state.waiting_for(table, defender)):
        raise defender.refusal("defence.first", attacker=waiting[1].owner)
    if args.surprise and defender and not defender.is_secret:  # It takes a player's choice away.
        table.require_keeper()
    typed = {"extra_dice": args.bonus_dice, "luck": args.luck, "is_surprise": args.surprise}
    declared = new_attack(table, sheet, **typed, **details)
    pay_for_attack(ctx, sheet, defender, _kind_of(table, declared, sheet) == "melee")
    if outcome := begin(ctx, declared, sheet, target):
        return _report(ctx, outcome)
    assert defender
    asked = ask(table, declared, sheet, defender)
    buttons = [*asked.buttons, *undo_button(table)]
    return Result(
        asked.text, {"waits_for": defender.owner}, buttons=buttons, receipt=asked.text, discloses=True
    )


def _report(ctx: Context, outcome: Outcome) -> Result:
    text = lines(*outcome.lines, describe_states(ctx.table, outcome.harmed))
    result = report_health(ctx, outcome.harmed, data=outcome.data)
    # A keeper is written to only when an NPC's hit points have changed.
    also = result.also if any(each.is_secret for each in outcome.harmed) else ()
    return replace(result, text=text, receipt=text, also=also, checks=outcome.verdicts)


def _able(ctx: Context, user_id: str | None) -> Character:
    """Return the character who is to attack, or refuse if they can't."""
    sheet = ctx.actor(user_id)
    require_conscious(sheet)
    if RoundNotes(ctx.table, sheet).get("dived"):
        raise sheet.refusal("blow.has_dived")
    return sheet


def require_conscious(sheet: Character) -> None:
    """Refuse to let a character act who is unconscious or dead."""
    if not sheet.system.is_down(sheet):
        return
    # With hit points left, only the mark explains it, and it may have been stored for another purpose.
    if (mark := wounds.worst_mark(sheet)) and (sheet.calculator.number("hp") or 0) > 0:
        raise sheet.refusal("blow.is_marked", mark=sheet.label(mark))
    raise sheet.refusal("blow.is_down")


def _weapon_for(sheet: Character, typed: str, target: str) -> str:
    if typed:
        return weapons.pick_weapon(sheet, typed)
    if sheet.is_secret:
        return weapons.best_weapon(sheet)[0]
    if saved := list(weapons.saved_weapons(sheet)):
        raise Refusal(
            "weapon.which", names=some_of([*saved, say("weapon.unarmed")]), name=saved[0], target=target
        )
    return ""


def _require_usable(sheet: Character, name: str, weapon: Weapon, args: AttackArgs) -> None:
    """Refuse what a weapon can't do, or can't do now."""
    label = name or say("weapon.unarmed")
    if weapon.kind != "firearm":
        if args.shots > 1 or args.auto or (args.distance and weapon.kind == "melee"):
            raise Refusal("weapon.no_gun", name=label)
        return
    if args.auto and (args.shots > 1 or not weapon.is_automatic):
        raise Refusal("weapon.shots_and_auto" if weapon.is_automatic else "weapon.not_automatic", name=label)
    if args.shots > weapon.shots:
        raise Refusal("weapon.too_many_shots", name=label, limit=weapon.shots)
    if weapons.is_jammed(sheet, name):
        raise Refusal("blow.jams_own", name=label)
    left = weapons.rounds_left(sheet, name, weapon)
    if left is not None and left < (args.auto or args.shots):
        raise Refusal("weapon.too_few_rounds" if left else "weapon.empty", name=label, rounds=left)


def _range(sheet: Character, name: str, weapon: Weapon, distance: str) -> tuple[int, bool]:
    """Return the range band for a distance, and whether it is point-blank: within a fifth of DEX in feet."""
    if not distance.isdecimal():
        return _BANDS.index(distance) if distance in _BANDS else 0, distance == "point-blank"
    yards, ends = int(distance), list(weapon.range)
    if not ends and weapon.kind == "thrown" and sheet.get("str") is not MISSING:
        ends = [(sheet.calculator.number("str") or 0) // 5]
    if not ends:
        raise Refusal("weapon.no_range", name=name)
    if not (ends[1:] or weapon.damages[1:]):
        ends = [ends[0] * times for times in (1, 2, 4)]
    if yards > ends[-1]:
        raise Refusal("weapon.too_far", name=name, yards=ends[-1])
    is_point_blank = yards * 3 * 5 <= (sheet.calculator.number("dex") or 0)
    return next(band for band, end in enumerate(ends) if yards <= end), is_point_blank


def _chosen_defence(
    ctx: Context, sheet: Character, declared: Attack, attacker: Character, args: DefendArgs
) -> Defence:
    """Return the defence that a player has asked for, or refuse one that isn't open to them."""
    if args.weapon and args.how != "fight":
        raise defend.invalid("weapon")
    if args.how == "none" and (args.bonus_dice or args.luck):
        raise Refusal("defence.no_roll")
    if args.how == "none" or sheet.system.is_down(sheet):
        return Defence()
    name, skill = "", "dodge"
    if args.how != "dodge":
        if (kind := _kind_of(ctx.table, declared, attacker)) != "melee":
            raise Refusal(f"defence.only_{kind}")
        if args.how == "maneuver":
            _require_build(ctx.table, sheet, attacker)
        else:
            name = (
                weapons.pick_weapon(sheet, args.weapon)
                if args.weapon
                else weapons.best_weapon(sheet, True)[0]
            )
        weapon = weapons.weapon_named(sheet, name)
        if not weapon or weapon.kind != "melee":
            raise Refusal("defence.not_melee", name=name)
        skill = weapon.skill
    require_skill(sheet, sheet.label(skill))
    return Defence(args.how, name, args.bonus_dice, args.luck)


def _require_build(table: Table, actor: Character, other: Character | None) -> None:
    with reach(table, other or actor):
        is_possible = build_gap(actor, other) <= MAX_BUILD_GAP
    if other and not is_possible:
        raise actor.refusal("blow.too_large", target=other.owner)


def _kind_of(table: Table, declared: Attack, attacker: Character) -> weapons.WeaponKind:
    with reach(table, attacker):
        weapon = weapons.weapon_named(attacker, declared.weapon)
    return weapon.kind if weapon else "melee"


def _is_down(table: Table, sheet: Character) -> bool:
    with reach(table, sheet):
        return sheet.system.is_down(sheet)
