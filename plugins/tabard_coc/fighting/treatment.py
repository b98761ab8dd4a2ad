"""First Aid, Medicine, and the CON rolls of the dying."""

from dataclasses import replace
from typing import Annotated

from tabard.actions import Context, Named, Refusal, Result, Text, Trait, Whose, action, lines
from tabard.actions.health import TargetName, describe_states, health, report_health
from tabard.game import Character, Json
from tabard.game.targets import reach
from tabard_coc.attempt import Attempt
from tabard_coc.fighting import wounds
from tabard_coc.fighting.aiming import find_patients
from tabard_coc.fighting.attacks import RollArgs, require_conscious
from tabard_coc.fighting.rolls import Roller
from tabard_coc.fighting.state import RoundNotes
from tabard_coc.parsing import require_skill


class TreatArgs(RollArgs):
    """Who is treated, by default the healer, and whether the keeper allows a second try."""

    target: TargetName = ""
    again: Annotated[bool, Named] = False


class MedicineArgs(TreatArgs):
    """A treatment that is hard if the wound is not from today."""

    hard: Annotated[bool, Named] = False


@action(
    "firstaid",
    system="coc",
    rank=45,
    tool="first_aid",
    traits=Trait.FOLLOWS_RULES | Trait.ACT | Trait.TAKES_TURN,
)
def first_aid(ctx: Context, args: TreatArgs) -> Result:
    """Roll First Aid to restore 1 HP, wake someone or stabilize the dying. user_id is the healer."""
    return _treat(ctx, args, "first aid")


@action("medicine", system="coc", rank=46, traits=Trait.FOLLOWS_RULES | Trait.ACT)
def medicine(ctx: Context, args: MedicineArgs) -> Result:
    """Roll Medicine to restore 1d3 HP, and to save one whom First Aid has stabilized."""
    return _treat(ctx, args, "medicine", args.hard)


@action("dying", system="coc", rank=47, traits=Trait.FOLLOWS_RULES)
def dying(ctx: Context, args: Whose) -> Result:
    """Roll CON for a round of dying, or for an hour of being stabilized."""
    sheet = ctx.actor(args.user_id)
    if not (wounds.is_marked(sheet, "dying") or wounds.is_marked(sheet, "stabilized")):
        raise sheet.refusal("aid.not_dying")
    require_skill(sheet, sheet.label("con"))
    with reach(ctx.table, sheet):
        rolled, told = roll_to_live(ctx, sheet)
    result = report_health(ctx, sheet, data={"success": rolled.level.is_success})
    return replace(result, text=told, receipt=told, checks=[rolled.verdict])


def roll_to_live(ctx: Context, sheet: Character) -> tuple[Attempt, Text]:
    """Roll CON for one who is dying or stabilized. On a failure the first dies, and the second is dying."""
    rolled, outcome = Roller(ctx, sheet).roll("con"), "holds_on"
    if not rolled.level.is_success and wounds.is_marked(sheet, "stabilized"):
        outcome = "relapses"
        wounds.unmark(sheet, "stabilized", *wounds.TREATMENTS.values())
        sheet.set(sheet.label("hp"), 0)
        wounds.mark(sheet, "dying")
    elif not rolled.level.is_success:
        outcome = "dies"
        wounds.die(sheet)
    shown = rolled.level.phrase if sheet.is_secret else rolled.outcome
    return rolled, sheet.phrase(f"aid.{outcome}", roll=shown)


def _treat(ctx: Context, args: TreatArgs, skill: str, is_hard: bool = False) -> Result:
    table, healer = ctx.table, ctx.actor(args.user_id)
    patient = _patient(ctx, args.target, skill) if args.target else healer
    require_conscious(healer)
    if args.again and (table.roster.keepers or table.is_sealed):
        table.require_keeper()
    with reach(table, patient):
        obstacle = _obstacle(ctx, patient, skill, args.again)
    if obstacle:
        raise patient.refusal(f"aid.{obstacle}", skill=table.system.label(skill, table.lang))
    with reach(table, healer), reach(table, patient):
        roller = Roller(ctx, healer, args.luck)
        rolled = roller.mend(roller.roll(skill, args.bonus_dice, "hard" if is_hard else None))
        roller.note(rolled, rolled.level.is_success)
        told = _apply(ctx, healer, patient, skill, rolled.level.is_success)
    text = lines(told, rolled.receipt, roller.spending, describe_states(table, [patient]))
    data: dict[str, Json] = {"success": rolled.level.is_success}
    return replace(report_health(ctx, patient, data=data), text=text, receipt=text, checks=[rolled.verdict])


def _patient(ctx: Context, name: str, skill: str) -> Character:
    table = ctx.table
    if name.isdecimal() and not table.roster.with_id(name):
        raise Refusal("aid.bare_number", number=name, skill=table.system.label(skill, table.lang))
    found = find_patients(table, name)
    if found[1:] or not found[0].sheet:
        raise first_aid.invalid("target")
    return found[0].sheet


def _obstacle(ctx: Context, patient: Character, skill: str, is_again: bool) -> str:
    """Return why a treatment can't be given, as the name of a phrase under `aid`, or nothing."""
    if wounds.is_marked(patient, "dead"):
        return "is_dead"
    if wounds.is_marked(patient, "dying"):
        return "" if skill == "first aid" else "stabilize_first"
    if wounds.is_marked(patient, "stabilized") and skill == "first aid":
        return "needs_medicine"
    if (looks := health(ctx.table, patient)) in (None, "healthy"):
        return "unhurt" if looks else "no_hp"
    return "had_it" if wounds.is_marked(patient, wounds.TREATMENTS[skill]) and not is_again else ""


def _apply(ctx: Context, healer: Character, patient: Character, skill: str, has_worked: bool) -> Text:
    """Change a patient's sheet for a treatment, and return the line that tells of it."""
    is_dying, was_out = wounds.is_marked(patient, "dying"), patient.system.is_down(patient)
    # For one whose life hangs on it, a failure may be tried again.
    if has_worked or not (is_dying or wounds.is_marked(patient, "stabilized")):
        wounds.mark(patient, wounds.TREATMENTS[skill])
    if not has_worked:
        return patient.phrase("aid.still_dying" if is_dying else "aid.no_help")
    points = 1 if skill == "first aid" else ctx.table.total("1d3", healer)
    patient.add(patient.label("hp"), points)
    wounds.unmark(patient, "dying", "stabilized", "unconscious")
    if is_dying:
        wounds.mark(patient, "stabilized")
        RoundNotes(ctx.table, patient).put(were_dying=0)
        return patient.phrase("aid.stabilized")
    return patient.phrase("aid.wakes" if was_out else "aid.healed", points=points)
