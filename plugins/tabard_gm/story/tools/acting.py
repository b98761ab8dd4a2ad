"""The tool `act`, by which the model does for a character what their player could have typed."""

from typing import Any, Literal

from pydantic import Field

from tabard.actions import (
    Action,
    Args,
    Call,
    Context,
    Player,
    Refusal,
    Result,
    Role,
    Trait,
    listed,
    registry,
    say,
)
from tabard.actions.health import health
from tabard.fights import turn_order
from tabard.game import Table
from tabard.game.targets import matching, targets
from tabard.text import fold
from tabard_gm.story.fighting import mark_acted
from tabard_gm.story.players import player_of
from tabard_gm.story.tools.declare import STORY_TOOLS, Name, about

OTHER = "other"

_OPTIONS = {"target": "target", "to": "target", "edge": "edge", "level": "level", "damage": "extra_damage"}
"""The arguments of an action that are passed on to it, each with the argument of `act` that gives it."""


class ActArgs(Args):
    """What a character does, with what, and to whom."""

    action: Name
    what: Name = about("The weapon, spell, item or way")
    target: str = Field("", max_length=2_000)
    edge: Literal["advantage", "disadvantage"] | None = None
    level: int | None = about("Of a higher slot", None)
    extra_damage: Name = ""
    user_id: Player = None


def acts(table: Table) -> dict[str, Action]:
    """Return what a character can do at a table, by name. `attack roll` is just `attack`."""
    found = (each for each in registry if Trait.ACT in each.traits and each.is_offered_at(table))
    return {each.command if Trait.ATTACK in each.traits else each.name: each for each in found}


def fitted(table: Table, properties: dict[str, Any]) -> dict[str, Any]:
    """Return the schema of the arguments, with a table's actions and only the options that they take."""
    offered = acts(table)
    taken = {_OPTIONS.get(name) for each in offered.values() for name in each.options}
    kept = {name: each for name, each in properties.items() if name in taken or name not in _OPTIONS.values()}
    return kept | {"action": {"type": "string", "enum": [*offered, *[OTHER] * turn_order().is_open(table)]}}


def act(ctx: Context, args: ActArgs) -> Result:
    """A character acts, and the rules roll, spend and apply it all."""
    table, offered, wanted = ctx.table, acts(ctx.table), fold(args.action).replace("_", " ")
    if wanted == OTHER:
        mark_acted(table, user := player_of(ctx, args.user_id))
        receipt = say("fighting.other", name=table.characters.active(user).owner, what=args.what or "…")
        return Result(data="done", receipt=receipt) if turn_order().is_open(table) else Result(data="done")
    if not (action := offered.get(wanted)):
        raise Refusal("story.no_act", names=listed(offered))
    given = args.model_dump(exclude_defaults=True)
    alike = matching(args.target, [(each.name, each.sheet) for each in targets(table)]) if args.target else []
    if alike[1:]:  # The player has said "a goblin", and asking which one would cost a request.
        standing = (name for name, sheet in alike if sheet and health(table, sheet) != "down")
        given["target"] = next(standing, args.target)
    arguments = {
        name: given[own] for name, own in _OPTIONS.items() if own in given and name in action.options
    }
    if args.what and (first := _first_argument(action)):
        arguments[first] = args.what
    if "user_id" in action.options:
        arguments["user_id"] = args.user_id
    try:
        return Call(action, arguments)(ctx)
    except Refusal as refusal:
        if refusal.phrase.key.startswith("target.") and not targets(table):
            raise Refusal("story.no_target", name=args.target) from None
        raise


# As one of the story's own commands it is not judged itself. The call that it makes is.
STORY_TOOLS["act"] = ACT = Action("story act", act, Role.KEEPER, "act")


def _first_argument(action: Action) -> str | None:
    """Return the argument that `what` stands for: the first that has no argument of its own in `act`."""
    return next((name for name in action.positional if name not in _OPTIONS), None)
