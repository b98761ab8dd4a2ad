"""Gritty: roll 2d6 plus a stat, and 7 or more gets it done. Armour soaks up harm."""

from pydantic import PositiveInt

from tabard import dice
from tabard.actions import (
    Args,
    Call,
    Check,
    Context,
    Line,
    Player,
    Refusal,
    Result,
    Trait,
    Verdict,
    action,
    check_for,
    describe_reason,
    describe_roll,
    fill,
    lines,
    load_wording,
    say,
    syntax,
)
from tabard.actions.health import TargetName, report_health
from tabard.game import Character, Json, Kind, RuleSystem, Table, Write, register_system
from tabard.game.targets import edit_openly, find_target, reach


class Gritty(RuleSystem):
    def on_write(self, table: Table, write: Write) -> None:
        before, after = write.before, write.after
        is_harm = write.key == "grit" and write.kind is Kind.ADD
        if is_harm and isinstance(before, int) and isinstance(after, int):
            soaked = min(max(0, before - after), write.record.calculator.number("armour") or 0)
            if soaked:
                write.after = after + soaked
                table.announce(say("gritty.soaked", harm=soaked), write.record.collection.audience)


class AttackArgs(Args):
    target: TargetName
    user_id: Player = None


class DamageArgs(Args):
    harm: PositiveInt
    target: TargetName


def succeeds(roll: dice.Roll) -> bool:
    roll.judge(roll.total >= 7)  # Gives the roll its flags in the API.
    return roll.total >= 7


@check_for("gritty")
def check(ctx: Context, args: Check) -> Result:
    character = ctx.actor(args.user_id)
    expression, reason = dice.split(f"2d6+{args.skill}")  # `skill` is the whole line: `brawn+1 to lift it`
    roll = ctx.table.roll(f"{expression}{character.effects.bonus('check')}", character)
    verdict = say("gritty.hit" if succeeds(roll) else "gritty.miss", name=character.owner)
    text = lines([verdict, describe_reason(reason)], describe_roll(roll))
    data: Json = {"skill": args.skill.split()[0], "total": roll.total}
    return Result(text, data, discloses=True, checks=[Verdict.of(character.user, roll)])


@action("attack", tool="attack", system="gritty", traits=Trait.ATTACK)
def attack(ctx: Context, args: AttackArgs) -> Result:
    """Roll Brawn against someone in the fight, who loses 1d6 Grit on a hit. user_id is the attacker."""
    attacker, victim = ctx.actor(args.user_id), sheet_of(ctx, args.target)

    def roll(text: str, kind: str) -> dice.Roll:
        return ctx.table.roll(text + attacker.effects.bonus(kind), attacker, attacker.collection.audience)

    if not succeeds(roll("2d6+brawn", "attack")):
        return report_health(ctx, None, say("gritty.miss", name=attacker.owner))
    harm = max(0, roll("1d6", "harm").total)
    with reach(ctx.table, victim):  # The dice decide, so the speaker needs no right to the sheet.
        victim.add("grit", -harm)
    return report_health(ctx, victim, say("gritty.hit", name=attacker.owner))


@action("damage", tool="damage", system="gritty")
def damage(ctx: Context, args: DamageArgs) -> Result:
    """Take Grit from someone, less their armour."""
    victim = sheet_of(ctx, args.target)
    with edit_openly(ctx.table, victim):  # Only its owner or a keeper may.
        victim.add("grit", -args.harm)
    return report_health(ctx, victim)


@syntax("attack", "attack", "strike", system="gritty")
def read_attack(line: Line) -> Call:
    line.keyword("at")  # `/strike at Orc`
    target = line.mention()
    return fill(attack, line, target=target) if target else fill(attack, line)


def sheet_of(ctx: Context, name: str) -> Character:
    target = find_target(ctx.table, name)
    if target.sheet is None:
        raise Refusal("gritty.no_sheet", name=target.name)
    return target.sheet


load_wording(__file__)
register_system(Gritty.beside(__file__))
