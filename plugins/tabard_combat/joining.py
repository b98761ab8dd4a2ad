"""The actions that give someone a place in the order."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from tabard.actions import (
    NOT_IN_STORIES,
    Args,
    Context,
    Named,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    TypedOnly,
    Verdict,
    action,
    describe_roll,
    lines,
    report,
    say,
    undo_button,
)
from tabard.actions.checks import roll_check
from tabard.actions.health import TargetName
from tabard.game import KEEPERS, TABLE, Character, derived_id
from tabard.game.rules.effects import as_term
from tabard.game.targets import reach, some_of
from tabard.text import narrow, one_line
from tabard.work import spend
from tabard_combat.fight import Fight, Fighter
from tabard_combat.tracker import for_keepers

_MAX_SHOWN_ROLLS = 6

Edge = Annotated[Literal["advantage", "disadvantage"] | None, Named]
Formula = Annotated[str, Field(max_length=200)]


class PlaceArgs(Args):
    """How a place in the order is rolled, or the place itself."""

    bonus: Annotated[Formula, Named] = ""
    edge: Edge = None
    place: Annotated[Formula, Named] = ""
    is_bare: Annotated[bool, TypedOnly] = False
    """Set by `.ri`, which adds no number from the sheet."""


class JoinArgs(PlaceArgs):
    """The character who joins, and how their place is decided."""

    user_id: Player = None
    only_once: Annotated[bool, TypedOnly] = False
    """Set by a button, which must never replace a place."""


class SetPlaceArgs(Args):
    """A fighter, and their new place."""

    name: TargetName
    place: Formula


class Placements:
    """The fighters that one command puts in the order, and its reply."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.table = ctx.table
        self.fight = Fight(ctx.table)
        self.placed: list[Fighter] = []
        self._influences: dict[str, Text] = {}
        self._checks: list[Verdict] = []

    def character(self, sheet: Character, args: PlaceArgs, only_once: bool = False) -> None:
        """Place a player's character, or one of the keeper's NPCs."""
        if sheet.user:
            fighter = Fighter(derived_id(sheet.user), sheet.owner, 0, 0, sheet.user, True)
        else:
            present = next((each for each in self.fight.order if each.npc == sheet.id), None)
            fighter = present or self.monster(sheet.owner)._replace(npc=sheet.id)
        if only_once and self.fight.get(fighter.id):
            raise Refusal("fight.in_already", name=sheet.owner)
        self.place(fighter, args)

    def monster(self, name: str) -> Fighter:
        """Return the fighter of this name who has no sheet yet, or else a new fighter."""
        known = self.fight.named(name)
        if known and not self.fight.sheet_of(known):
            return known
        return Fighter(self.table.new_id(name), name, 0, 0, self.ctx.speaker.user)

    def place(self, fighter: Fighter, args: PlaceArgs) -> None:
        """Work out a fighter's place and put them there, instead of any place that they had."""
        spend(100)
        fight, sheet = self.fight, self.fight.sheet_of(fighter)
        if any(each.id == fighter.id for each in self.placed):
            raise Refusal("fight.named_twice", name=fighter.name)
        if earlier := fight.get(fighter.id):
            _require_may_move(fight, earlier)
        roller = sheet or self.table.character()
        if roller.is_secret:
            self.ctx.require(Role.KEEPER)
        own = fight.own_initiative(sheet)
        self._require_rollable(fighter, own, args)
        with reach(self.table, roller):
            place = self._roll_place(fighter, roller, own, args)
        is_from_sheet = own is not None and not (args.place or self.table.system.rules.initiative.die)
        fighter = fighter._replace(
            place=place,
            arrival=earlier.arrival if earlier else max((f.arrival for f in fight.order), default=0) + 1,
            is_place_secret=roller.is_secret and is_from_sheet,
            note=earlier.note if earlier else "",
        )
        fight.put(fighter)
        self.placed.append(fighter)

    def _require_rollable(self, fighter: Fighter, own: int | None, args: PlaceArgs) -> None:
        system, rule = self.table.system, self.table.system.rules.initiative
        is_adjusted = bool(args.bonus or args.edge)
        if args.place and is_adjusted:
            raise Refusal("fight.place_and_bonus")
        if args.place or rule.die:
            return
        if own is not None and args.edge:
            raise Refusal("fight.no_die")
        if own is None and not (args.is_bare and is_adjusted):
            wording = "fight.no_value" if fighter.is_player else "fight.monster_no_value"
            raise Refusal(wording, name=fighter.name, value=system.label(rule.value or "", self.table.lang))

    def _roll_place(self, fighter: Fighter, roller: Character, own: int | None, args: PlaceArgs) -> int:
        table, die, bonus = self.table, self.table.system.rules.initiative.die, as_term(args.bonus)
        audience = KEEPERS if roller.is_secret and not args.is_bare else TABLE
        if args.place:
            return table.total(args.place, roller, audience)
        if not die and own is not None:
            return table.total(f"{own}{bonus}", roller, roller.collection.audience)
        # `.ri+2` is a d20 at any table. Where the order is not rolled it is no check, so it takes no effects.
        effects = self.fight.effects_on(fighter).on(self.table.system.rules.rolls.tests[0]) if die else []
        terms = f"{own:+}{bonus}" if own and not args.is_bare else bonus
        rolled = roll_check(self.ctx, roller, effects, terms, [args.edge], sides=die or 20, audience=audience)
        self._influences[fighter.id] = rolled.influences
        if die and fighter.is_player:
            self._checks.append(Verdict.of_d20(fighter.by, rolled.roll))
        return rolled.roll.total

    def result(self) -> Result:
        """Return the reply, which lists the places and gives the keepers the monsters' numbers."""
        fight = self.fight
        places: list[Text] = [
            [say("fight.placed", name=fight.name_of(f), place=f.shown_place), self._influences.get(f.id, "")]
            for f in self.placed
        ]
        rolls = [roll for roll, audience in self.table.rolls if audience == TABLE]
        shown_rolls = rolls if len(rolls) <= _MAX_SHOWN_ROLLS else []
        headline = say("fight.joined", places=some_of(places))
        return Result(
            lines(headline, *map(describe_roll, shown_rolls)),
            {fight.name_of(each): None if each.is_place_secret else each.place for each in self.placed},
            buttons=undo_button(self.table),
            receipt=headline,
            also=for_keepers(fight, self.placed),
            discloses=True,
            checks=self._checks,
        )


@action("init join", aliases=["加入"], tool="combat_join", toolset=NOT_IN_STORIES)
def join(ctx: Context, args: JoinArgs) -> Result:
    """Put a character in the fight, at the place that the rules and their sheet give. It starts a fight."""
    placements = Placements(ctx)
    placements.character(ctx.actor(args.user_id), args, args.only_once)
    return placements.result()


@action("init set", aliases=["设置"])
def set_place(ctx: Context, args: SetPlaceArgs) -> Result:
    """Move a fighter to a given place in the order."""
    fight = Fight.running(ctx.table)
    _require_may_move(fight, fighter := fight.find(args.name))
    if narrow(args.place).lstrip().startswith("+"):
        raise Refusal("fight.whole_place", typed=one_line(args.place, 30))
    place = ctx.table.total(args.place, ctx.table.character())
    fight.put(fighter._replace(place=place, is_place_secret=False))
    placed = say("fight.placed", name=fight.name_of(fighter), place=place)
    return replace(report(ctx, {"initiative": place}, say("fight.joined", places=placed)), discloses=True)


def _require_may_move(fight: Fight, fighter: Fighter) -> None:
    """Refuse unless the speaker may change a fighter's place.

    In a story only the first roll counts, since no keeper is there to object to a second.
    """
    fight.require_control(fighter)
    if fight.table.is_sealed and not fight.table.is_keeper:
        raise Refusal("fight.first_counts", name=fight.name_of(fighter))
