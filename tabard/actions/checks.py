"""What every check shares: `/check`, whose meaning each rule system supplies, and the roll of its die."""

import inspect
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, get_type_hints

from pydantic import Field

from tabard import dice
from tabard.actions.arguments import Args, Named, Player, Suggest
from tabard.actions.calls import Result, Trait, confided
from tabard.actions.commands import action
from tabard.actions.context import Context
from tabard.actions.parsing import Line
from tabard.dice.results import counted_dice
from tabard.game import KEEPERS, Audience, Character, refuse_another_games
from tabard.game.rules.effects import Effect, net_edge
from tabard.game.teams import characters_named, team_meant
from tabard.wording import Refusal, Text, lines, listed, say

DIS_IN_NAME = re.compile(r"(?<!\S)(?:Dis [A-Z][a-z]+(?!\S)|(?<=of )Dis(?!\S))")
"""`Dis Pater` and `Duke of Dis`, which ask for no disadvantage."""


def _skills(ctx: Context, given: Mapping[str, Any]) -> Iterable[str]:
    system = ctx.table.system
    known = (system.label(key, ctx.table.lang) for key in system.rules.values)
    return {system.canonical(name): name for name in (*ctx.record().read_all(), *known)}.values()


Skill = Annotated[str, Field(max_length=500), Suggest(_skills)]
"""A skill or ability, and whatever follows it on the line. The sheet's names are suggested."""


class Check(Args):
    """The arguments of `/check`."""

    skill: Skill
    hidden: Annotated[bool, Named] = False
    user_id: Player = None


Group = Annotated[str, Field(max_length=5_000), Named]
"""Several characters or teams, with commas between them. Pass it to `actors`."""


class GroupCheck(Check):
    """The arguments of `/check` in a rule system whose keeper can roll for several characters at once."""

    group: Group = ""


def whom(line: Line) -> dict[str, str | None]:
    """Take a line's mentions, and return one as the argument `user_id`, or several as `group`."""
    users = line.every_mention()
    return {"group": ",".join(users)} if users[1:] else {"user_id": users[0] if users else None}


def actors(ctx: Context, user_id: str | None, group: str) -> list[Character]:
    """Return the characters to roll as, as `Context.actor` does one. `user_id` may name a team too."""
    if not group and not (user_id and team_meant(ctx.table, user_id)):
        return [ctx.actor(user_id)]
    characters = characters_named(ctx.table, ",".join(filter(None, (user_id, group))))
    for character in characters:
        ctx.require_actor(character)
    return characters


def refuse_team_as_reason(ctx: Context, character: Character, typed: str, reason: str) -> None:
    """Refuse a keeper's own roll whose reason is a team's name, since it was likely meant for that team."""
    is_own = ctx.table.speaks_for(character.user) and ctx.table.is_keeper
    if reason and is_own and dice.unmarked(typed).rstrip().endswith(reason) and team_meant(ctx.table, reason):
        raise Refusal("group.as_reason", name=reason)


def roll_for_each(
    ctx: Context,
    characters: Sequence[Character],
    roll: Callable[[Character, bool], Result],
    lacks: Container[str],
) -> Result:
    """Return one result for several characters' rolls. One who lacks the value is named and passed over.

    Args:
        ctx: The call's context.
        characters: Who rolls.
        roll: Rolls for one character. It is told whether this is the first, whose line bears the reason.
        lacks: The keys of the refusals which say that a character lacks the value.

    Raises:
        Refusal: If nobody has the value.
    """
    results, lacking = dict[Character, Result](), dict[Character, Refusal]()
    for character in characters:
        try:
            results[character] = roll(character, not results)
        except Refusal as refusal:
            if refusal.phrase.key not in lacks:
                raise
            lacking[character] = refusal
    if not results:
        raise lacking[characters[0]]
    # An NPC's target is a secret, so the table is told only how the roll went.
    told = [(each.receipt or "") if who.is_secret else each.text for who, each in results.items()]
    secrets = [each.text for who, each in results.items() if who.is_secret]
    return Result(
        lines(*told, *(who.phrase("group.lacking") for who in lacking)),
        [{"name": who.owner, "result": each.data} for who, each in results.items()],
        # A button acts for whoever presses it, so one serves them all.
        buttons=next((each.buttons for each in reversed(results.values()) if each.buttons), ()),
        also=[Result(lines(*secrets), audience=KEEPERS)] if secrets else [],
        receipt=lines(*(each.receipt or "" for each in results.values())),
        discloses=True,
        checks=[verdict for each in results.values() for verdict in each.checks],
    )


CheckHandler: TypeAlias = Callable[[Context, Any], Result]

_ABOUT_TOOL = (
    "Roll a character's skill or ability by the table's rules, using the stored value, and judge the result."
)


def check_for(system: str | None) -> Callable[[CheckHandler], CheckHandler]:
    """Declare what `/check` does at the tables of a rule system.

    This declares the system's own `check` action. It refuses an empty skill and makes a hidden check private,
    so the handler need not. A model reads the handler's docstring, which may say what can follow the skill.
    The handler's arguments are a `Check`, or a `GroupCheck` if it can roll for several.

    Args:
        system: The rule system's name, or None for the check of every system that has none of its own.

    Example:
        @check_for("gritty")
        def check(ctx: Context, args: Check) -> Result: ...
    """

    def declare(handler: CheckHandler) -> CheckHandler:
        def check(ctx: Context, args: Check) -> Result:
            if not args.skill.strip():
                raise declared.missing("skill")
            table = ctx.table
            try:
                result = handler(ctx, args)
            except (dice.DiceError, Refusal):
                refuse_another_games(args.skill, ctx.record(), table.die)
                raise
            if not args.hidden:
                return result
            return confided(result, table.origin, say("check.hidden", name=table.characters.active().owner))

        check.__module__ = handler.__module__  # So that its plugin's `[action.check]` is its wording.
        if GroupCheck in get_type_hints(handler).values():
            check.__annotations__["args"] = GroupCheck
        check.__doc__ = f"{_ABOUT_TOOL}\n\n{inspect.getdoc(handler) or ''}".strip()
        declared = action("check", tool="check", rank=15, system=system, traits=Trait.CHECK)(check)
        return handler

    return declare


class RolledCheck(NamedTuple):
    """A rolled check, and the names of the effects that bore on it."""

    roll: dice.Roll
    effects: list[str]

    @property
    def face(self) -> int:
        """The face of the die that counts."""
        return next(counted_dice(self.roll.tree)).kept[0]

    @property
    def influences(self) -> Text:
        """The words for the effects, such as ` · with bless`, or nothing."""
        return describe_influences(self.effects)


def describe_influences(effects: Sequence[str]) -> Text:
    """Return the words for the effects that bore on a roll, given their names, or nothing."""
    return say("effects.influences", effects=listed(effects)) if effects else ""


def roll_check(
    ctx: Context,
    sheet: Character,
    effects: Sequence[Effect],
    terms: str = "",
    edges: Iterable[str | None] = (),
    *,
    sides: int = 20,
    lowest: int | None = None,
    audience: Audience | None = None,
) -> RolledCheck:
    """Roll one die plus a bonus, with all that a character's effects add. Saves and attacks use it too.

    Args:
        ctx: The call's context.
        sheet: The character who rolls.
        effects: Those that bear on this roll, as `sheet.effects.on("check")` gives them.
        terms: What is added, with its sign: `+3+1d4`.
        edges: Any of `advantage` and `disadvantage` that were typed.
        sides: The die's number of sides.
        lowest: The least that the die counts as.
        audience: Who sees the dice. The default is whoever may see the sheet, since dice show a monster's
            bonus.
    """
    floor = f"mi{lowest}" if lowest else ""
    count, kept = {0: (1, ""), 1: (2, "kh1"), -1: (2, "kl1")}[net_edge(effects, edges)]
    expression = f"{count}d{sides}{floor}{kept}{terms}{''.join(each.bonus for each in effects)}"
    roll = ctx.table.roll(expression, sheet, audience or sheet.collection.audience)
    return RolledCheck(roll, [each.name for each in effects])
