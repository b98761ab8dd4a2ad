"""`/damage`, `/heal`, and hit points as Avrae's players change them."""

from tabard import dice
from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    action,
    describe_changes,
    report,
)
from tabard.actions.health import TargetNames, report_health, signed_amount, vitals
from tabard.game import Character
from tabard.game.targets import edit_openly, find_targets
from tabard_dnd import wounds
from tabard_dnd.arguments import DamageType, Formula, Reason
from tabard_dnd.scores import number, put


class HealArgs(Args):
    """An amount of hit points, and whom it is for."""

    amount: Formula
    target: TargetNames | None = None
    reason: Reason = ""


class DamageArgs(HealArgs):
    """An amount of damage, its type, and who takes it."""

    type: DamageType = ""


class HitPointsArgs(Args):
    """A change to a character's hit points."""

    amount: Formula = ""
    user_id: Player = None


@action("damage", aliases=["dmg"], tool="damage", system="dnd", rank=42, toolset=NOT_IN_STORIES)
def damage(ctx: Context, args: DamageArgs) -> Result:
    """Deal damage, a number or dice, to the speaker or a target, after resistance and temporary HP."""
    sheets, roll = _target_sheets(ctx, args), _roll(ctx, args.amount)
    for sheet in sheets:
        with edit_openly(ctx.table, sheet):
            sheet.add("hp", -wounds.defend(ctx.table, sheet, wounds.by_type(roll, args.type)))
    return report_health(ctx, sheets, reason=args.reason)


@action("heal", tool="heal", system="dnd", rank=43, toolset=NOT_IN_STORIES)
def heal(ctx: Context, args: HealArgs) -> Result:
    """Restore hit points, a number or dice, to the speaker or a target, up to their maximum."""
    sheets, roll = _target_sheets(ctx, args), _roll(ctx, args.amount)
    for sheet in sheets:
        with edit_openly(ctx.table, sheet):
            sheet.add("hp", max(0, roll.total))
    return report_health(ctx, sheets, reason=args.reason)


@action("game hp", system="dnd")
def change_points(ctx: Context, args: HitPointsArgs) -> Result:
    """Show, change or set a character's hit points, as Avrae's `!g hp` does."""
    sheet, line = ctx.table.character(args.user_id), Line(args.amount)
    word = line.keyword("set", "max", "mod")
    if word == "max":
        if line:
            raise change_points.invalid("amount")
        sheet.set("hp", sheet.require("hpmax"))
    elif word == "set":
        points, most = ctx.amount(line.rest(), sheet), number(sheet, "hpmax")
        sheet.set("hp", min(max(0, points), most) if most else points)
    elif line:
        sheet.add("hp", signed_amount(ctx, line.rest(), sheet))
    else:
        points_now = sheet.require("hp")
        return Result(f"{sheet.owner} {vitals(ctx.table, sheet)}", {"hp": points_now})
    on_sheets = [change for change in ctx.table.changes if change.owner]  # Effects announce themselves.
    return report(ctx, {"hp": sheet.require("hp")}, describe_changes(on_sheets))


@action("game thp", tool="temporary_hp", system="dnd", toolset=NOT_IN_STORIES)
def temporary_points(ctx: Context, args: HitPointsArgs) -> Result:
    """Give temporary hit points, which replace any that there are. A negative amount takes some away."""
    sheet = ctx.table.character(args.user_id)
    if args.amount:
        amount = signed_amount(ctx, args.amount, sheet)
        put(sheet, "thp", amount if amount >= 0 else max(0, number(sheet, "thp") + amount))
    data, text = {"thp": number(sheet, "thp")}, sheet.phrase("dnd.thp", count=number(sheet, "thp"))
    return report(ctx, data, text)


def _target_sheets(ctx: Context, args: HealArgs) -> list[Character]:
    return wounds.sheets_of(find_targets(ctx.table, args.target)) if args.target else [ctx.table.character()]


def _roll(ctx: Context, amount: str) -> dice.Roll:
    if amount.lstrip().startswith(("-", "－")):
        raise Refusal("dnd.negative")
    if not (roll := ctx.roll(amount)).faces:
        ctx.table.rolls.pop()  # A plain number is no roll.
    return roll
