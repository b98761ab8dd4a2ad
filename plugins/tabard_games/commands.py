"""The commands that single games add. They are declared at start-up, and import a game only as they run."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Annotated

from pydantic import Field

from tabard import dice
from tabard.actions import (
    Args,
    Call,
    Check,
    Context,
    Line,
    Named,
    Player,
    Result,
    Suggest,
    Trait,
    action,
    fill,
    registry,
    syntax,
)
from tabard.actions.checks import Group, GroupCheck, Skill, whom
from tabard.actions.parsing import is_talk
from tabard.sheet_checks import check_each, check_sheet
from tabard.text import flatten

_VERSUS = re.compile(r"(?:(?<![a-z])(?:vs\.?|against)|对抗)\s*[0-9]")
# All that stands before the last number in a row, which is the opposing one: `str15 ` of `str15 10`.
_OWN_SIDE = re.compile(r"[^0-9#]*(?:[0-9]+[-+*\s]+)*(?<![-+*0-9])(?=[0-9]+(?!\S))")


def _section(name: str) -> Suggest:
    """Return what suggests the values of one section of the table's sheet."""

    def labels(ctx: Context, given: object) -> Iterable[str]:
        system = ctx.table.system
        return [
            system.label(key, ctx.table.lang)
            for key, each in system.rules.values.items()
            if each.group == name
        ]

    return Suggest(labels)


class LossArgs(Args):
    """The losses of sanity on success and on failure."""

    loss: Annotated[str, Field(max_length=500)]
    user_id: Player = None
    group: Group = ""


class GrowArgs(Args):
    """The skill to improve."""

    skills: Skill
    user_id: Player = None


class CandidateArgs(Args):
    """How many candidates to roll."""

    count: int = Field(1, ge=1, le=10)


class ResistArgs(Args):
    """The value that resists, and whatever follows it."""

    skill: Annotated[str, Field(max_length=490), _section("abilities")]
    user_id: Player = None


class SaveArgs(Args):
    """A saving throw, and whatever follows it."""

    ability: Annotated[str, Field(max_length=490), _section("saves")]
    dc: Annotated[int | None, Named] = Field(None, ge=0, le=9999)
    user_id: Player = None


class DeathSaveArgs(Args):
    """Why a death save is rolled."""

    how: Annotated[str, Field(max_length=400)] = ""
    user_id: Player = None


class RouseArgs(Args):
    """Why the Blood is roused."""

    reason: Annotated[str, Field(max_length=400)] = ""
    user_id: Player = None


def check(ctx: Context, args: GroupCheck) -> Result:
    """A modifier, a difficulty and a reason may follow the skill."""
    return check_sheet(ctx, args)  # An action has the wording of the plugin that its handler is in.


@action("sanity", tool="sanity_check", system="coc6", traits=Trait.FOLLOWS_RULES)
def sanity(ctx: Context, args: LossArgs) -> Result:
    """Roll a sanity check and store the loss. Give the loss on success and on failure, such as 1/1d6."""
    from tabard_games.coc6_rolls import check_sanity

    return check_each(ctx, args.user_id, args.group, partial(check_sanity, ctx, args.loss))


@action("grow", system="coc6")
def grow(ctx: Context, args: GrowArgs) -> Result:
    """Roll to improve a skill."""
    from tabard_games.coc6_rolls import grow

    return grow(ctx, ctx.actor(args.user_id), args.skills)


@action("investigator", aliases=["coc"], system="coc6")
def investigator(ctx: Context, args: CandidateArgs) -> Result:
    """Roll sets of characteristics for a new investigator."""
    from tabard_games.coc6_rolls import roll_candidates

    return roll_candidates(ctx, args.count)


@action("resist", aliases=["抵抗"], system="coc6", rank=51, traits=Trait.CHECK | Trait.FOLLOWS_RULES)
def resist_force(ctx: Context, args: ResistArgs) -> Result:
    """Pit a characteristic against an opposing number."""
    line = args.skill
    if not _VERSUS.search(dice.unmarked(flatten(line))):
        if not ((own := _OWN_SIDE.match(flatten(line))) and own[0].strip()):
            raise resist_force.invalid("skill")
        line = f"{line[: own.end()]} vs {line[own.end() :]}"
    return check_sheet(ctx, Check(skill=line, user_id=args.user_id))


@action("resist", aliases=["抵抗"], system="blades", traits=Trait.CHECK | Trait.FOLLOWS_RULES)
def resist_consequence(ctx: Context, args: ResistArgs) -> Result:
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


@action("save", system="pf2e", traits=Trait.SAVING_ROLL)
def save(ctx: Context, args: SaveArgs) -> Result:
    """Roll a saving throw against a DC."""
    line = args.ability.strip()
    if not (end := len(ctx.table.system.known_prefix(flatten(line)))):
        raise save.invalid("ability")
    if args.dc is not None:
        line = f"{line[:end]} dc {args.dc} {line[end:]}"
    return check_sheet(ctx, Check(skill=line, user_id=args.user_id))


@action(
    "deathsave",
    aliases=["死亡豁免"],
    system="cyberpunk",
    traits=Trait.SAVING_ROLL | Trait.TAKES_TURN | Trait.ACT | Trait.FOLLOWS_RULES,
)
def death_save(ctx: Context, args: DeathSaveArgs) -> Result:
    """Roll a death save against BODY."""
    return check_sheet(ctx, Check(skill=f"death save {args.how}", user_id=args.user_id))


@syntax("investigator", "coc6")
def read_sixth_edition(line: Line) -> Call:
    """Parse `.coc6`, which names the edition at its own tables. At others it is `.coc` and a count."""
    return registry.read(
        "coc", line if line.system == "coc6" else Line(f"6{line.rest()}", system=line.system)
    )


def read_double_cross(line: Line, word: str) -> Call:
    """Parse `.dx` or `.dxh` at a Double Cross table, where a value or the game's own dice may follow."""
    hidden = word.removeprefix("dx")
    if line.table and dice.notation_in(line.peek(), line.table.dialect):
        return registry.read(f"r{hidden}", line)
    if line.peek()[:1].isalpha():
        return registry.read(f"ra{hidden}", line)
    line.system = None  # A bare pool is read as at any table.
    return registry.read(word, line)


for _word in ("dx", "dxh"):
    syntax("roll", _word, system="dx3")(partial(read_double_cross, word=_word))
syntax("sanity", "sanity", "sc", system="coc6")(lambda line: fill(sanity, line, **whom(line)))
syntax("grow", "grow", "en", system="coc6")(partial(fill, grow))
syntax("deathsave", "ds", only_if=lambda rest: not is_talk(rest), system="cyberpunk")(
    partial(fill, death_save)
)
