"""`/set`: the table's language and default die, and the campaign's rule system."""

import re
from typing import Annotated

from pydantic import BeforeValidator

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Role,
    Suggest,
    action,
    lines,
    listed,
    registry,
    report,
    say,
    syntax,
)
from tabard.dice import MAX_SIDES
from tabard.game import MISSING, name_of_likely_system, name_of_system, system_named, system_names
from tabard.text import fold, nearest, one_line
from tabard.wording import Lang

_SPELLINGS = {"中文": "zh", "cn": "zh", "zh-cn": "zh", "chinese": "zh", "english": "en", "英文": "en"}
_SIDES = re.compile(r"(?:1?d)?(-?[0-9]{1,20})")


def _language(typed: object) -> object:
    return _SPELLINGS.get(fold(typed), fold(typed)) if isinstance(typed, str) else typed


class LanguageArgs(Args):
    """A language, by its code or its name."""

    language: Annotated[Lang, BeforeValidator(_language)]


class DieArgs(Args):
    """A die, as `20`, `d20` or `1d20`."""

    sides: str


class SystemArgs(Args):
    """The name of a rule system."""

    system: Annotated[str, Suggest(lambda ctx, given: system_names())]


@action("set system", aliases=["rules"], role=Role.MANAGER)
def set_system(ctx: Context, args: SystemArgs) -> Result:
    """Set the campaign's rule system, and go back to that system's default die."""
    if not (system := system_named(name_of_likely_system(args.system) or "")):
        raise Refusal("rules.unknown", name=one_line(args.system, 20), names=", ".join(system_names()))
    ctx.table.options.set("system", system.name)
    ctx.table.settings.discard("die")
    title = system.rules.title_in(ctx.table.lang)
    return report(ctx, {"system": system.name}, say("rules.chosen", system=title, die=system.die))


@action("set show", aliases=["info"], default=True, rank=900, only_reads=True)
def show(ctx: Context, args: Args) -> Result:
    """Show the table's settings."""
    table = ctx.table
    data = {"lang": table.lang, "system": table.system.name, "die": table.die}
    # A name tells an English reader the game. A Chinese reader knows its title, which `/set` takes too.
    games = (
        each.title_zh if table.lang == "zh" and each.title_zh else each.name
        for each in system_names().values()
    )
    shown = say("set.shown", system=table.system_title, die=table.die)
    return Result(lines(shown, say("set.games", games=listed(games))), data)


@action("set lang", aliases=["language", "语言"], role=Role.MANAGER)
def set_language(ctx: Context, args: LanguageArgs) -> Result:
    """Set the table's language."""
    ctx.table.settings.set("lang", args.language)
    return report(ctx, {"lang": args.language}, say("set.lang"))


@action("set die", aliases=["dice", "默认骰"], role=Role.MANAGER)
def set_die(ctx: Context, args: DieArgs) -> Result:
    """Set the die that is rolled when no sides are given."""
    typed = _SIDES.fullmatch(fold(args.sides))
    if not typed or not 1 <= int(typed[1]) <= MAX_SIDES:
        raise Refusal("set.bad_die", limit=MAX_SIDES)
    ctx.table.settings.set("die", int(typed[1]))
    return _die_changed(ctx)


@action("set clear", aliases=["clr"], role=Role.MANAGER)
def clear_die(ctx: Context, args: Args) -> Result:
    """Go back to the rule system's own default die."""
    if ctx.table.settings.get("die") is MISSING:
        return Result(say("set.die", die=ctx.table.die), {"die": ctx.table.die})
    ctx.table.settings.delete("die")
    return _die_changed(ctx)


def _die_changed(ctx: Context) -> Result:
    return report(ctx, {"die": ctx.table.die}, say("set.die", die=ctx.table.die))


@syntax("set")
def read_set(line: Line) -> Call:
    """Parse `/set`. `.set 12` is short for `/set die 12`, and `.set coc` for `/set system coc`."""
    if "--my" in fold(line.peek()).split():
        raise Refusal("set.no_own_die")
    if _SIDES.fullmatch(fold(line.peek())):
        return set_die.call(sides=line.rest())
    command = registry.command("set")
    may_be_subcommand = nearest(fold(line.copy().word()), [*command.actions, *command.aliases], 0.7)
    is_subcommand = command.subcommand(line.copy()) or (
        may_be_subcommand and not name_of_likely_system(line.peek())
    )
    if line and (name_of_system(line.peek()) or not is_subcommand):
        return set_system.call(system=line.rest())
    return command.read(line)
