"""Gritty: roll 2d6 plus a stat, and 7 or more gets it done. Armour soaks up harm."""

from tabard.actions import Check, Context, Result, check_for, describe_roll, lines, load_wording, say
from tabard.game import Kind, RuleSystem, Table, Write, register_system


class Gritty(RuleSystem):
    def on_write(self, table: Table, write: Write) -> None:
        before, after = write.before, write.after
        if (
            write.key == "grit"
            and write.kind is Kind.ADD
            and isinstance(before, int)
            and isinstance(after, int)
        ):
            soaked = min(max(0, before - after), write.record.calculator.number("armour") or 0)
            if soaked:
                write.after = after + soaked
                table.announce(say("gritty.soaked", harm=soaked), write.record.collection.audience)


@check_for("gritty")
def check(ctx: Context, args: Check) -> Result:
    character = ctx.actor(args.user_id)
    roll = ctx.table.roll(f"2d6+{args.skill}", character)
    verdict = say("gritty.hit" if roll.total >= 7 else "gritty.miss", name=character.owner)
    return Result(lines(verdict, describe_roll(roll)), {"total": roll.total}, discloses=True)


load_wording(__file__)
register_system(Gritty.beside(__file__))
