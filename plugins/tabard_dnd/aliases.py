"""Avrae's aliases and variables: a character's, and the whole table's."""

import re
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Named,
    Refusal,
    Result,
    Role,
    action,
    fill,
    lines,
    registry,
    report,
    say,
    syntax,
)
from tabard.actions.parsing import PREFIXES
from tabard.game import MISSING, set_formula
from tabard.game.records.formulas import formula_of
from tabard.game.targets import some_of
from tabard.text import flatten, one_line
from tabard_dnd.arguments import Formula

_SEALDICE_ALIAS = re.compile(rf"--my\s|show$|(?:del|rm)\s+(?:--my\s+)?\S+$|\S+\s+(?:[{PREFIXES}]|--my\s)")


class ServerAliasArgs(Args):
    """The name of a table's macro, and its formula or that it is to be deleted."""

    name: str = Field("", max_length=64)
    formula: Formula = ""
    delete: Annotated[bool, Named] = False


@action("servalias", system="dnd", runs_anywhere=True, rank=50)
def share(ctx: Context, args: ServerAliasArgs) -> Result:
    """List, set or delete the macros that a whole table shares."""
    state = ctx.table.state
    if not (args.formula or args.delete):
        if args.name:
            raise Refusal("alias.only_rolls", command="servalias")
        shared = {name: text for name, value in state.read_all().items() if (text := formula_of(value))}
        rows = some_of([f"{name} = {one_line(text, 60)}" for name, text in shared.items()])
        return Result(lines(say("alias.heading"), rows) if shared else say("alias.none"), shared)
    ctx.require(Role.KEEPER)
    if not args.name or (args.delete and args.formula):
        raise share.invalid("name")
    held = state.get(args.name)
    if ctx.table.system.knows(args.name) if held is MISSING else formula_of(held) is None:
        raise Refusal("alias.taken", name=args.name)
    if args.delete:
        name = state.delete(args.name).key
        return report(ctx, {"deleted": name}, say("alias.deleted", name=name))
    name = set_formula(state, ctx.table.die, args.name, args.formula).key
    return report(ctx, {name: args.formula}, say("alias.shared", name=name, formula=args.formula))


@syntax("servalias", system="dnd")
def read_shared_alias(line: Line) -> Call:
    """Parse Avrae's `!servalias`."""
    if line.keyword("delete", "del", "remove", "rm"):
        return share.call(name=line.phrase(), delete=True)
    if (name := line.word()) in ("", "list") and not line:
        return share.call()
    return share.call(name=name, formula=_read_roll("servalias", line))


@syntax("macro", "alias")
def read_alias(line: Line) -> Call:
    """Parse Avrae's `!alias` as a macro, and SealDice's, whose command has its prefix, as a shortcut."""
    if "shortcut set" in registry and _SEALDICE_ALIAS.match(flatten(line.peek()[:100])):
        return registry.read("shortcut", line)
    name = line.word()
    if not name or name == "list":
        return fill(registry["macro list"], line)
    return registry["macro set"].call(name=name, formula=_read_roll("alias", line))


def _read_roll(command: str, line: Line) -> str:
    if not (line.keyword("r", "roll") and line):
        raise Refusal("alias.only_rolls", command=command)
    return line.rest()


def _read_variable(scope: str, line: Line) -> Call:
    chosen = "kv list" if not line else "kv set" if len(line.peek().split()) > 1 else "kv get"
    return fill(registry[chosen], line, scope=scope)


syntax("kv", "cvar")(partial(_read_variable, "user"))
syntax("kv", "svar")(partial(_read_variable, "group"))


@syntax("kv", "uvar")
def read_user_variable(line: Line) -> Call:
    """Refuse Avrae's `!uvar`, since values belong to a character here."""
    raise Refusal("alias.no_uvar", rest=one_line(line.rest(), 60) or "NAME VALUE")
