"""Taking a place in the order: players, and monsters in numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from tabard.actions import (
    Args,
    Context,
    Named,
    Player,
    Refusal,
    Result,
    Role,
    Text,
    TypedOnly,
    action,
    describe_roll,
    lines,
    report,
    say,
    undo_button,
)
from tabard.actions.health import TargetName
from tabard.game import KEEPERS, TABLE, Character
from tabard.game.effects import as_term
from tabard.game.ids import derived_id
from tabard.game.targets import reach, some_of
from tabard.text import fold, is_one_line
from tabard.work import spend
from tabard_combat.fight import Fight, Fighter
from tabard_combat.tracker import for_keepers

MAX_COPIES = 50
_MOST_WORKINGS = 6
_COPIES = re.compile(r"(\d{1,9})\s*[#＃]\s*(.+)")

Formula = Annotated[str, Field(max_length=200)]


class Placing(Args):
    bonus: Annotated[Formula, Named] = ""
    edge: Annotated[Literal["advantage", "disadvantage"] | None, Named] = None
    place: Annotated[Formula, Named] = ""
    is_bare: Annotated[bool, TypedOnly] = False
    """`.ri` adds only what is typed to the die, and nothing from the sheet."""


class Joining(Placing):
    user_id: Player = None


class Monsters(Placing):
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]
    count: Annotated[int, Named] = Field(1, ge=1, le=MAX_COPIES)
    hp: Annotated[Formula, Named] = ""
    ac: Annotated[int | None, Named] = Field(None, ge=0, le=1000)


class Adding(Monsters):
    more: Annotated[Sequence[Monsters], TypedOnly] = ()
    """The rest of a list. An entry with no name is the speaker."""


class Placed(Args):
    name: TargetName
    place: Formula


class _Arrivals:
    """Those whom one command places, and its reply."""

    def __init__(self, ctx: Context) -> None:
        self.ctx = ctx
        self.table = ctx.table
        self.fight = Fight(ctx.table)
        self.placed: list[Fighter] = []

    @cached_property
    def players(self) -> dict[str, Character]:
        """Their active characters, by folded name."""
        sheets = map(self.table.cast.active, reversed(self.table.roster.players))
        return {fold(sheet.owner): sheet for sheet in sheets}

    def character(self, sheet: Character, args: Placing) -> None:
        if sheet.user:
            self.place(Fighter(derived_id(sheet.user), sheet.owner, 0, 0, sheet.user, True), args)
        else:
            self.monster(sheet.owner, Monsters(name=sheet.owner, **args.model_dump(exclude={"user_id"})))

    def monsters(self, args: Monsters) -> None:
        name, copies = args.name, args.count
        if typed := _COPIES.fullmatch(name):
            name, copies = typed[2], int(typed[1])
        if not 1 <= copies <= MAX_COPIES or args.count not in (1, copies):
            raise Refusal("fight.copies", limit=MAX_COPIES)
        stem = name.rstrip("#＃ ")
        if not stem or not is_one_line(stem) or stem.startswith("@"):
            raise add.invalid("name")
        if args.hp or args.ac is not None:
            self.ctx.require(Role.KEEPER)
        cast = self.table.cast
        if copies == 1 and stem == name and not typed:
            player = self.players.get(fold(name))
            if player and not args.hp and args.ac is None:
                self.character(self.ctx.actor(player.user), args)
            else:
                self.monster(name, args)
            return
        taken = {fold(self.fight.name_of(each)) for each in self.fight.order}
        if self.table.is_keeper:
            taken |= {fold(str(each)) for each in cast.npcs.peek_all().values()}
        free = (f"{stem}{number}" for number in count(1) if fold(f"{stem}{number}") not in taken)
        model = cast.npc_named(stem)
        for each in islice(free, copies):
            self.monster(each, args, model)

    def monster(self, name: str, args: Monsters, model: Character | None = None) -> None:
        """A keeper's gets a secret sheet: the NPC of that name, or a new one, copied from any `model`."""
        table, cast = self.table, self.table.cast
        fighter = self.fight.named(name) or Fighter(table.new_id(name), name, 0, 0, self.ctx.speaker.user)
        self.fight.require_control(fighter)
        sheet = self.fight.sheet_of(fighter)
        if table.is_keeper and not sheet:
            spend(len(cast.npcs.peek_all()))
            known = cast.npc_named(name)
            sheet = known or cast.npc(fighter.id)
            fighter = fighter._replace(npc=sheet.id, is_passing=not known)
            if not known:
                with table.ruling(cast.npcs, sheet, *filter(None, [model])):
                    cast.npcs.set(sheet.id, name)
                    sheet.replace(model.read_all() if model else {})
        if sheet and (args.hp or args.ac is not None):
            with reach(table, sheet):
                if args.hp:
                    sheet.set("hpmax", most := max(1, table.total(args.hp, sheet, KEEPERS)))
                    sheet.set("hp", most)
                if args.ac is not None:
                    sheet.set("ac", args.ac)
        self.place(fighter, args)

    def place(self, fighter: Fighter, args: Placing) -> None:
        """A second entry replaces the first."""
        spend(100)
        fight, sheet = self.fight, self.fight.sheet_of(fighter)
        if any(each.id == fighter.id for each in self.placed):
            raise Refusal("fight.named_twice", name=fighter.name)
        roller = sheet or self.table.character()
        if roller.is_secret:
            self.ctx.require(Role.KEEPER)
        with reach(self.table, roller):
            formula, is_from_sheet = self._formula(fighter, sheet, args)
            is_secret = roller.is_secret and (is_from_sheet or not args.is_bare)
            place = self.table.total(formula, roller, KEEPERS if is_secret else TABLE)
        earlier = fight.get(fighter.id)
        fighter = fighter._replace(
            place=place,
            arrival=earlier.arrival if earlier else max((f.arrival for f in fight.order), default=0) + 1,
            is_veiled=is_secret and is_from_sheet and not self.table.system.rules.initiative.die,
            note=earlier.note if earlier else "",
        )
        fight.put(fighter)
        self.placed.append(fighter)

    def _formula(self, fighter: Fighter, sheet: Character | None, args: Placing) -> tuple[str, bool]:
        """What gives the place, and whether a number from the sheet is in it."""
        if args.place:
            if args.bonus or args.edge:
                raise Refusal("fight.place_and_bonus")
            return args.place, False
        rule, bonus = self.table.system.rules.initiative, as_term(args.bonus)
        own = sheet.calculator.evaluate(rule.value) if sheet and rule.value else None
        if rule.die is None and own is not None:
            if args.edge:
                raise Refusal("fight.no_die")
            return f"{own}{bonus}", True
        if rule.die is None and not (args.is_bare and (bonus or args.edge)):
            label = self.table.system.label(rule.value or "", self.table.lang)
            raise Refusal("fight.no_value", name=fighter.name, value=label)
        sides = rule.die or 20
        die = {None: f"1d{sides}", "advantage": f"2d{sides}kh1", "disadvantage": f"2d{sides}kl1"}[args.edge]
        return (f"{die}{own:+}{bonus}", True) if own and not args.is_bare else (die + bonus, False)

    def result(self) -> Result:
        fight = self.fight
        places = [say("fight.placed", name=fight.name_of(f), place=f.shown_place) for f in self.placed]
        rolls = [roll for roll, audience in self.table.rolls if audience == TABLE]
        workings: list[Text] = [describe_roll(roll) for roll in rolls] if len(rolls) <= _MOST_WORKINGS else []
        return Result(
            lines(say("fight.joined", places=some_of(places)), *workings),
            {fight.name_of(each): None if each.is_veiled else each.place for each in self.placed},
            buttons=undo_button(self.table),
            receipt=say("fight.joined", places=some_of(places)),
            also=for_keepers(fight, self.placed),
            discloses=True,
        )


@action("init join", aliases=["加入"], tool="combat_join")
def join(ctx: Context, args: Joining) -> Result:
    """Put a character in the fight, at the place that the rules and their sheet give. It starts a fight."""
    arrivals = _Arrivals(ctx)
    arrivals.character(ctx.actor(args.user_id), args)
    return arrivals.result()


@action("init add", aliases=["添加"], tool="combat_add")
def add(ctx: Context, args: Adding) -> Result:
    """Put monsters in the fight. Several are numbered: Goblin1, Goblin2. Their HP and AC stay secret."""
    arrivals = _Arrivals(ctx)
    for each in (args, *args.more):
        if each.name or not each.is_bare:
            arrivals.monsters(each)
        else:
            arrivals.character(ctx.actor(), each)
    return arrivals.result()


@action("init set", aliases=["设置"])
def set_place(ctx: Context, args: Placed) -> Result:
    fight = Fight.running(ctx.table)
    fight.require_control(fighter := fight.find(args.name))
    place = ctx.table.total(args.place, ctx.table.character())
    fight.put(fighter._replace(place=place, is_veiled=False))
    placed = say("fight.placed", name=fight.name_of(fighter), place=place)
    return replace(report(ctx, {"initiative": place}, say("fight.joined", places=placed)), discloses=True)
