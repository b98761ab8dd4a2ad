"""`/ext`: listing the features, and switching one on or off at a table."""

from typing import Annotated, Literal

from pydantic import Field

from tabard.actions import (
    Args,
    Call,
    Context,
    Line,
    Refusal,
    Result,
    Suggest,
    Text,
    Trait,
    action,
    lines,
    registry,
    say,
    syntax,
)
from tabard.doors import Switches, features
from tabard.game import name_of_system
from tabard.text import fold, one_line
from tabard.wording import catalog

_STATES = {"on": "on", "开启": "on", "开": "on", "off": "off", "关闭": "off", "关": "off"}


class FeatureArgs(Args):
    """Some features' names, with spaces between them, and what to switch them to."""

    names: Annotated[str, Field(max_length=200), Suggest(lambda ctx, given: sorted(features))] = ""
    state: Literal["on", "off"] | None = None


@action("ext", rank=913, traits=Trait.ANNOUNCED)
def ext(ctx: Context, args: FeatureArgs) -> Result:
    """Show the named features or all of them, or switch the named ones."""
    names = list(dict.fromkeys(map(_named, args.names.split())))
    if args.state and not names:
        raise ext.missing("names")
    for name in names if args.state else ():
        (_switch_on if args.state == "on" else _switch_off)(ctx, name)
    off = Switches.load(ctx.table).features_off
    states = {
        name: name not in off or features[name].is_in_use(ctx.table) for name in names or sorted(features)
    }
    rows = [
        say("ext.on" if is_on else "ext.off", feature=name, about=_about(name))
        for name, is_on in states.items()
    ]
    systems = [name for name in names if args.state and features[name].system]
    rules = say("ext.rules", system=ctx.table.system_title, die=ctx.table.die) if systems else ""
    return Result(lines(*rows, rules, "" if names else say("ext.how")), dict(states))


@syntax("ext")
def read_ext(line: Line) -> Call:
    """Parse `.ext`, `.ext list`, `.ext deck` and `.ext deck fun off`. The state may come first too."""
    words = [word for word in fold(line.rest()).split() if word != "list"]
    states = {_STATES[word] for word in words if word in _STATES}
    if len(states) > 1:
        raise ext.invalid("state")
    return ext.call(
        names=" ".join(word for word in words if word not in _STATES), state=next(iter(states), None)
    )


def _named(word: str) -> str:
    """Return the feature that has a name, or that is the rule system of that name."""
    system = name_of_system(word)
    for name, feature in features.items():
        if fold(word) == name or (system and feature.system == system):
            return name
    raise Refusal("ext.unknown", word=one_line(word, 20), names=" | ".join(sorted(features)))


def _about(name: str) -> Text:
    return (
        say(f"feature.{name}") if f"feature.{name}" in catalog else " ".join(sorted(features[name].commands))
    )


def _switch_on(ctx: Context, name: str) -> None:
    system = features[name].system
    if not system:
        _require_admin(ctx)
    elif system != ctx.table.system.name:
        registry["set system"].call(system=system)(ctx)
    else:
        ctx.table.require_manager()
    with Switches.edit(ctx.table) as switches:
        switches.switch_feature(name, is_on=True)


def _switch_off(ctx: Context, name: str) -> None:
    _require_admin(ctx)
    if features[name].system == ctx.table.system.name:
        die = ctx.table.die
        registry["set system"].call(system="generic")(ctx)
        registry["set die"].call(sides=die)(ctx)
    if features[name].is_in_use(ctx.table):
        raise Refusal("ext.busy", feature=name)
    with Switches.edit(ctx.table) as switches:
        switches.switch_feature(name, is_on=False)


def _require_admin(ctx: Context) -> None:
    if not ctx.is_operator:
        ctx.table.require_admin()
