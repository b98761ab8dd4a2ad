"""Adding monsters: their names, their sheets and their numbers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from typing import Annotated

from pydantic import Field, StringConstraints

from tabard.actions import (
    NOT_IN_STORIES,
    Context,
    Key,
    Named,
    Refusal,
    Result,
    Role,
    TypedOnly,
    action,
    lines,
    suggest_entries,
)
from tabard.fights import StatBlock, fight_rules
from tabard.game import KEEPERS, Character, Json, RuleSystem
from tabard.game.targets import reach
from tabard.text import fold, is_one_line, narrow, one_line
from tabard.work import spend
from tabard_combat.conditions import read_numbers, require_part
from tabard_combat.fight import Fighter
from tabard_combat.joining import Formula, PlaceArgs, Placements

MAX_COPIES = 50
MAX_VALUES = 20
_MAX_DEFENCE = 1000
_COPIES = re.compile(r"(\d{1,9})\s*[#＃]\s*(.*)")
_LAST_NUMBER = re.compile(r"(.*?)([1-9][0-9]{0,8})?")


class MonsterArgs(PlaceArgs):
    """One kind of monster: its name, how many there are, and its numbers."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=60)]
    count: Annotated[int, Named] = Field(default=1, ge=1, le=MAX_COPIES)
    hp: Annotated[Formula, Named] = ""
    ac: Annotated[int | None, Named] = Field(default=None, ge=0, le=_MAX_DEFENCE)
    values: Annotated[Mapping[Key, Formula] | None, TypedOnly] = Field(default=None, max_length=MAX_VALUES)
    """Values for its sheet, as they were typed. Even an empty mapping marks it as a monster."""

    def numbers(self, system: RuleSystem) -> list[tuple[str, str]]:
        """Return the keys given for the sheet, with their text. `hp` and `ac` take the system's keys."""
        given = [(require_part(system, "health"), self.hp)] if self.hp.strip() else []
        given += [] if self.ac is None else [(require_part(system, "defence"), str(self.ac))]
        return given + [(key, text) for key, text in (self.values or {}).items() if text.strip()]


class AddMonstersArgs(MonsterArgs):
    """A list of monsters, whose first entry is in the inherited fields."""

    more: Annotated[Sequence[MonsterArgs], TypedOnly] = Field((), max_length=MAX_COPIES)
    """The rest of a list. An entry with no name is the speaker."""


class StatBlockArgs(PlaceArgs):
    """A monster in the compendium, how many of it there are, and what differs from its stat block."""

    monster: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=100), suggest_entries("monster")
    ]
    count: Annotated[int, Named] = Field(default=1, ge=1, le=MAX_COPIES)
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=50), Named] = ""
    roll_hp: Annotated[bool, Named] = False
    ally: Annotated[bool, Named] = False
    hp: Annotated[Formula, TypedOnly] = ""
    ac: Annotated[int | None, TypedOnly] = Field(default=None, ge=0, le=_MAX_DEFENCE)


class MonsterPlacements(Placements):
    """The monsters that one command puts in the order."""

    @cached_property
    def players(self) -> dict[str, Character]:
        """The players' active characters, by the folded name of both character and player.

        Either name would otherwise be taken for a monster's.
        """
        roster = self.table.roster
        sheets = {user: self.table.characters.active(user) for user in reversed(roster.players)}
        by_player = {fold(roster.name_of(user)): sheet for user, sheet in sheets.items()}
        return by_player | {fold(sheet.owner): sheet for sheet in sheets.values()}

    def enter(self, args: MonsterArgs) -> None:
        """Place whoever one entry names: new monsters, an NPC, a player or the speaker."""
        name, copies = _name_and_copies(args)
        stem = name.rstrip("#＃ ")
        is_monster = bool(args.numbers(self.table.system)) or args.values is not None
        is_numbered = copies > 1 or stem != args.name
        if args.is_bare and not (stem or is_numbered or is_monster):
            self.character(self.ctx.actor(), args)
            return
        if not stem or not is_one_line(stem) or narrow(stem).startswith("@"):
            raise add.invalid("name") if stem else add.missing("name")
        if is_monster:
            self.ctx.require(Role.KEEPER)
        if is_numbered:
            model = self.table.characters.npc_named(stem)
            for each in islice(self._free_names(stem, 1), copies):
                self._add_new(self.monster(each), args, model)
        elif player := self.players.get(fold(name)):
            if is_monster:
                raise Refusal("fight.players_name", name=name)
            self.character(self.ctx.actor(player.user), args)
        elif namesake := self.fight.named(name):
            self._add_namesake(namesake, args)
        else:
            self._add_new(self.monster(name), args)

    def enter_stat_block(self, block: StatBlock, args: StatBlockArgs) -> None:
        """Place new monsters that have a stat block. Several, or one more of a name, are numbered."""
        table, stem = self.table, (args.name or block.name).rstrip("#＃ ")
        if not stem or not is_one_line(stem) or narrow(stem).startswith("@"):
            raise add_from_compendium.invalid("name")
        taken = self._taken_names()
        has_kin = fold(stem) in taken or fold(f"{stem}1") in taken
        values = {**block.values, "ally": 1} if args.ally else block.values
        for name in islice(self._free_names(stem, 1), args.count) if has_kin or args.count > 1 else [stem]:
            fighter = self.monster(name)
            sheet = table.characters.npc(fighter.id)
            with table.ruling(table.characters.npcs, sheet):
                table.characters.npcs.set(sheet.id, name)
                sheet.replace(values)
            if health := args.hp or (block.health_dice if args.roll_hp else ""):
                self._set_number(sheet, table.system.parts.health, health)
            if args.ac is not None:
                self._set_number(sheet, table.system.parts.defence, str(args.ac))
            self.place(fighter._replace(npc=sheet.id, is_temporary=True), args)

    def _add_namesake(self, namesake: Fighter, args: MonsterArgs) -> None:
        """Add one more of a name that is in the order, unless the entry corrects it.

        Numbers for a fighter with no sheet are a correction, and so is a second `.ri`.
        """
        sheet, numbers = self.fight.sheet_of(namesake), args.numbers(self.table.system)
        if numbers and not sheet:
            fighter = self._with_sheet(namesake, args, None)
            if args.place or args.bonus or args.edge:
                self.place(fighter, args)
            else:
                self.fight.put(fighter)
                self.placed.append(fighter)
        elif args.is_bare and not numbers:
            self.place(namesake, args)
        else:
            parts = _LAST_NUMBER.fullmatch(self.fight.name_of(namesake))
            assert parts  # Every part of it is optional.
            name = next(self._free_names(parts[1], int(parts[2] or 1) + 1))
            self._add_new(self.monster(name), args, sheet)

    def _taken_names(self) -> set[str]:
        taken = {fold(self.fight.name_of(each)) for each in self.fight.order} | self.players.keys()
        if self.table.is_keeper:
            taken |= {fold(str(each)) for each in self.table.characters.npcs.peek_all().values()}
        return taken

    def _free_names(self, stem: str, first: int) -> Iterator[str]:
        taken = self._taken_names()
        return (f"{stem}{number}" for number in count(first) if fold(f"{stem}{number}") not in taken)

    def _add_new(self, fighter: Fighter, args: MonsterArgs, model: Character | None = None) -> None:
        if self.table.is_keeper:
            fighter = self._with_sheet(fighter, args, model)
        # `.ri` leaves out the sheet's numbers, but not one that is typed with it.
        system = self.table.system
        keys = {system.canonical(key) for key, _ in args.numbers(system)}
        counts_sheet = keys - {system.parts.health, system.parts.defence}
        self.place(fighter, args.model_copy(update={"is_bare": False}) if counts_sheet else args)

    def _with_sheet(self, fighter: Fighter, args: MonsterArgs, model: Character | None) -> Fighter:
        """Return the fighter with a secret sheet: that name's NPC, or a new copy of `model`."""
        table, characters, numbers = self.table, self.table.characters, args.numbers(self.table.system)
        spend(len(characters.npcs.peek_all()))
        known = characters.npc_named(fighter.name)
        sheet = known or characters.npc(fighter.id)
        if not known:
            with table.ruling(characters.npcs, sheet, *filter(None, [model])):
                characters.npcs.set(sheet.id, fighter.name)
                sheet.replace(self._copy_of(model) if model else {})
        keys = [table.system.canonical(key) for key, _ in numbers]
        for key, text in numbers:
            if keys.count(table.system.canonical(key)) > 1:
                raise Refusal("flags.twice", flag=key)
            self._set_number(sheet, key, text)
        return fighter._replace(npc=sheet.id, is_temporary=not known)

    def _copy_of(self, model: Character) -> Mapping[str, Json]:
        """Return a sheet's values, without the wounds that it has if it is in this fight."""
        values, system = model.read_all(), model.system
        if not any(each.npc == model.id for each in self.fight.order):
            return values
        spend(5 * len(values))
        unhurt = {key: values[key] for key in values if not getattr(system.attribute(key), "status", None)}
        most = system.parts.health and model.calculator.number(system.parts.maximum)
        return {**unhurt, model.spelling(system.parts.health): most} if most else unhurt

    def _set_number(self, sheet: Character, key: str, text: str) -> None:
        table, name, parts = self.table, sheet.system.canonical(key), sheet.system.parts
        label, is_negative = sheet.system.label(key, table.lang), narrow(text).lstrip().startswith("-")
        rolls = len(table.rolls)
        with reach(table, sheet):
            numbers = read_numbers(table, sheet, key, text, KEEPERS)
        if name == parts.health:
            # Dice such as 1d4-1 may fall short, and the rules then give 1.
            if is_negative or (min(numbers.values()) < 1 and len(table.rolls) == rolls):
                health = sheet.system.short_label(name, table.lang)
                raise Refusal("fight.too_few_points", health=health, typed=one_line(text, 30))
            numbers = {parts.maximum: numbers.get(parts.maximum, numbers[key]), name: numbers[key]}
            numbers = {each: max(1, number) for each, number in numbers.items() if each}
        elif name == parts.defence and not 0 <= numbers[key] <= _MAX_DEFENCE:
            raise add.invalid("ac")
        elif numbers[key] < 0 and not table.system.rules.initiative.die:
            raise Refusal("fight.no_number", key=label, typed=one_line(text, 30))
        with reach(table, sheet):
            for each, number in numbers.items():
                sheet.set(each, number)


def _name_and_copies(args: MonsterArgs) -> tuple[str, int]:
    if not (typed := _COPIES.fullmatch(args.name)):
        return args.name, args.count
    copies = int(typed[1])
    if not 1 <= copies <= MAX_COPIES or ("count" in args.model_fields_set and args.count != copies):
        raise Refusal("fight.copies", limit=MAX_COPIES)
    return typed[2], copies


@action("init add", aliases=["添加"], tool="combat_add", toolset=NOT_IN_STORIES)
def add(ctx: Context, args: AddMonstersArgs) -> Result:
    """Put new monsters in the fight. Several are numbered: Goblin1, Goblin2. Their HP and AC stay secret."""
    placements = MonsterPlacements(ctx)
    for each in (args, *args.more):
        placements.enter(each)
    return placements.result()


@action("init madd", aliases=["怪物"], role=Role.KEEPER, tool="combat_add_monster", toolset=NOT_IN_STORIES)
def add_from_compendium(ctx: Context, args: StatBlockArgs) -> Result:
    """Put monsters from the compendium in the fight, each with its whole stat block. It starts a fight."""
    block, placements = fight_rules(ctx.table).stat_block(ctx, args.monster), MonsterPlacements(ctx)
    placements.enter_stat_block(block, args)
    result = placements.result()
    return replace(result, also=[replace(each, text=lines(each.text, block.note)) for each in result.also])
