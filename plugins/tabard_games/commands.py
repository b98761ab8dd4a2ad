"""The commands that single games add. They are declared at start-up, and import a game only as they run."""

import re
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard.actions import Args, Check, Context, Player, Result, Trait, action, fill, syntax
from tabard.actions.checks import Skill
from tabard.sheet_checks import check_sheet
from tabard.text import flatten

_AGAINST = re.compile(r"(.*?[^\W\d])\s*(?:vs\.?|against|对抗)?\s*([0-9]+(?!\S).*)", re.DOTALL)


class LossArgs(Args):
    """The losses of sanity on success and on failure."""

    loss: Annotated[str, Field(max_length=500)]
    user_id: Player = None


class SkillArgs(Args):
    """A value on the sheet, and whatever follows it."""

    skill: Skill
    user_id: Player = None


class RouseArgs(Args):
    """Why the Blood is roused."""

    reason: Annotated[str, Field(max_length=400)] = ""
    user_id: Player = None


def check(ctx: Context, args: Check) -> Result:
    """A modifier, a difficulty and a reason may follow the skill."""
    return check_sheet(ctx, args)  # An action has the wording of the plugin that its handler is in.


@action("sanity", tool="sanity_check", system="coc6", traits=Trait.FOLLOWS_RULES)
def sanity(ctx: Context, args: LossArgs) -> Result:
    """Roll a sanity check and store the loss. Give the loss on success and on failure, such as 1/1d6."""
    from tabard_games.coc6 import check_sanity

    return check_sanity(ctx, ctx.actor(args.user_id), args.loss)


@action("grow", system="coc6")
def grow(ctx: Context, args: SkillArgs) -> Result:
    """Roll to improve a skill."""
    from tabard_games.coc6 import grow

    return grow(ctx, ctx.actor(args.user_id), args.skill)


@action("resist", aliases=["抵抗"], system="coc6", rank=51, traits=Trait.CHECK | Trait.FOLLOWS_RULES)
def resist_force(ctx: Context, args: SkillArgs) -> Result:
    """Pit a characteristic against an opposing number."""
    if not (typed := _AGAINST.fullmatch(flatten(args.skill))):
        raise resist_force.invalid("skill")
    line = f"{args.skill[: typed.end(1)]} vs {args.skill[typed.start(2) :]}"
    return check_sheet(ctx, Check(skill=line, user_id=args.user_id))


@action("resist", aliases=["抵抗"], system="blades", traits=Trait.CHECK | Trait.FOLLOWS_RULES)
def resist_consequence(ctx: Context, args: SkillArgs) -> Result:
    """Resist a consequence with an attribute, and take the stress."""
    from tabard_games.blades import ATTRIBUTES

    system = ctx.table.system
    if system.canonical(system.known_prefix(flatten(args.skill).strip())) not in ATTRIBUTES:
        raise resist_consequence.invalid("skill")
    return check_sheet(ctx, Check(skill=args.skill, user_id=args.user_id))


@action("rouse", aliases=["唤血"], system="vampire", rank=52, traits=Trait.FOLLOWS_RULES)
def rouse(ctx: Context, args: RouseArgs) -> Result:
    """Roll a Rouse check, and add to Hunger if it fails."""
    return check_sheet(ctx, Check(skill=f"rouse {args.reason}", user_id=args.user_id))


syntax("sanity", "sanity", "sc", system="coc6")(partial(fill, sanity))
syntax("grow", "grow", "en", system="coc6")(partial(fill, grow))
