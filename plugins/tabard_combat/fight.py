"""A campaign's fight: who is in it, and whose turn it is."""

from bisect import insort
from collections.abc import Iterable, Iterator
from functools import cached_property
from types import GenericAlias
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tabard.actions import Refusal, Text, TypedOnly, say
from tabard.fights import fight_rules
from tabard.game import (
    MISSING,
    Change,
    Character,
    Collection,
    Json,
    Table,
    UserId,
    derived_id,
    register_collection,
)
from tabard.game.collections import anyone, register_shape
from tabard.game.rules.effects import EFFECTS, Effects
from tabard.game.targets import ONESELF, Target, find_target, pick, reach, scenes
from tabard.text import fold, one_line
from tabard.work import spend

MAX_FIGHTERS = 200

Id = Annotated[str, Field(max_length=64), TypedOnly]
"""The id of what a button was drawn for, so that a late press can't act on something else."""


class Fighter(NamedTuple):
    """One entry in the order of a fight. It is stored as a list, so its fields keep their order."""

    id: str
    name: str
    """The name that they joined under. A player's follows their character: see `Fight.name_of`."""
    place: int
    arrival: int
    """A count that breaks ties: whoever came first stays first."""
    by: UserId
    """The user who plays them."""
    is_player: bool = False
    npc: str | None = None
    is_temporary: bool = False
    """Whether the NPC was made for this fight, and is deleted with it."""
    is_place_secret: bool = False
    """Whether the place is a number from a secret sheet."""
    note: str = ""

    @property
    def rank(self) -> tuple[int, int]:
        """The key that sorts fighters into the order."""
        return -self.place, self.arrival

    @property
    def shown_place(self) -> str:
        """The place as the table sees it."""
        return "?" if self.is_place_secret else str(self.place)


class _Turn(BaseModel):
    """The stored shape of the current turn. Before the first turn it has only a round, of 0."""

    model_config = ConfigDict(defer_build=True)

    round: int
    id: str = ""
    name: str = ""
    rank: tuple[int, int] = (0, 0)
    is_played: bool = False
    pause: dict[str, Any] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.round or self.id) and not self.model_fields_set >= {"round", "id", "name", "rank"}:
            raise ValueError("a turn needs an id, a name and a rank")
        return self


def _describe_fighter(change: Change) -> Text:
    stored: Any = change.before if change.after is MISSING else change.after
    fighter = Fighter(*stored)
    wording = "fight.out" if change.after is MISSING else "fight.in"
    return say(wording, name=fighter.name, place=fighter.shown_place)


def _describe_turn(change: Change) -> Text:
    turn = change.after
    if not isinstance(turn, dict) or not turn["round"]:
        return say("fight.no_turn")
    return say("fight.turn_was", round=turn["round"], name=turn["name"])


def _describe_option(change: Change) -> Text:
    return (
        say("auto.earned")
        if change.key == "experience"
        else say("auto.is_on" if change.after is True else "auto.is_off")
    )


# The actions decide who may do what. The turn is a document of its own, so that passing it writes little.
FIGHTERS = register_collection(Collection("fighters", anyone, describe=_describe_fighter))
TURN = register_collection(Collection("turn", anyone, describe=_describe_turn))
EXTRAS = register_collection(Collection("fight_extras", anyone, describe=_describe_option))
"""Whether monsters take their own turns, and the experience for those that have left the fight defeated."""
register_shape(EXTRAS.name, bool | int)
register_shape(FIGHTERS.name, GenericAlias(tuple, (*Fighter.__annotations__.values(),)), key_at=0)
register_shape(TURN.name, _Turn)


class Fight:
    """The fight in a table's campaign. With no fight, its `order` is empty."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._fighters = table.record(FIGHTERS)
        self._turn = table.record(TURN)
        stored: dict[str, Any] = self._fighters.peek_all()
        self.order = sorted(map(Fighter._make, stored.values()), key=lambda fighter: fighter.rank)

    @classmethod
    def running(cls, table: Table) -> "Fight":
        """Return the table's fight, or refuse if nobody is in one."""
        if not (fight := cls(table)).order:
            raise Refusal("fight.none")
        return fight

    @property
    def is_open(self) -> bool:
        """Whether a fight has begun, even if nobody has joined it yet."""
        return bool(self.order) or self._turn.peek("turn") is not MISSING

    @property
    def round(self) -> int:
        """The number of the round, which is 0 until the first turn."""
        return int(self._stored_turn.get("round", 0))

    @property
    def _stored_turn(self) -> dict[str, Any]:
        return turn if isinstance(turn := self._turn.peek("turn"), dict) else {}

    @property
    def current(self) -> Fighter | None:
        """The fighter whose turn it is, or None before the first turn."""
        if not ((turn := self._stored_turn).get("round") and self.order):
            return None
        # An undone join can take away whoever is acting. The turn is then with the next in line.
        following = (each for each in self.order if each.rank > tuple(turn["rank"]))
        return self.get(turn["id"]) or next(following, self.order[-1])

    @property
    def turn_id(self) -> str:
        """An id for the current turn, which no other turn has. An undo restores it with the turn."""
        if (current := self.current) is None:
            return "start"
        entry, _ = self._turn.stored_cells()["turn"]["marks"][""]
        return derived_id(entry, f"{self.round} {current.id}")

    @property
    def is_automatic(self) -> bool:
        """Whether monsters take their own turns, as in any story. It holds for later fights too."""
        is_set = self.table.record(EXTRAS).peek("auto") is True and fight_rules(self.table).has_monsters
        return is_set or self.table.is_sealed

    @is_automatic.setter
    def is_automatic(self, is_on: bool) -> None:
        if is_on != (self.table.record(EXTRAS).peek("auto") is True):
            self.table.record(EXTRAS).set("auto", is_on)

    @property
    def is_played(self) -> bool:
        """Whether the bot has played the current turn, so that anyone may pass it."""
        return self._stored_turn.get("is_played") is True

    @property
    def pause(self) -> dict[str, Any]:
        """The `user` and `character` whose reaction the current turn waits for, and its `progress`."""
        turn, current = self._stored_turn, self.current
        return turn.get("pause", {}) if current and current.id == turn["id"] else {}

    @property
    def experience(self) -> int:
        """The experience for the monsters that were defeated and then removed."""
        return points if isinstance(points := self.table.record(EXTRAS).peek("experience"), int) else 0

    def worth_of(self, fighter: Fighter) -> int:
        """Return the experience that a fighter is worth now. Only a defeated enemy is worth any."""
        if fighter.is_player or not (sheet := self.sheet_of(fighter)) or sheet.peek("ally") == 1:
            return 0
        with reach(self.table, sheet):
            points = fight_rules(self.table).worth(sheet)
            return points if points and sheet.system.is_down(sheet) else 0

    def count_as_defeated(self, fighter: Fighter) -> None:
        """Keep the experience for an enemy that is running away."""
        if sheet := self.sheet_of(fighter):
            with reach(self.table, sheet):
                if points := fight_rules(self.table).worth(sheet):
                    self.table.record(EXTRAS).add("experience", points)

    def fighter_of(self, sheet: Character) -> Fighter | None:
        """Return the fighter who has a sheet, or None."""
        likely = (each for each in self.order if each.npc == sheet.id or each.by == sheet.user)
        return next((each for each in likely if self.sheet_of(each) is sheet), None)

    def get(self, id: str) -> Fighter | None:
        """Return the fighter with this id, or None."""
        stored = self._fighters.peek(id)
        return Fighter._make(stored) if isinstance(stored, list) else None

    def named(self, name: str) -> Fighter | None:
        """Return the fighter with exactly this name, or None."""
        return self._by_name.get(fold(name))

    @cached_property
    def _by_name(self) -> dict[str, Fighter]:
        """The fighters by folded name. Of two with one name, it has the earlier in the order."""
        return {fold(self.name_of(each)): each for each in reversed(self.order)}

    def find(self, reference: str, id: str = "") -> Fighter:
        """Return the fighter meant by a name, a part of one or a mention, or refuse.

        With an `id`, only that fighter will do.
        """
        if id:
            if fighter := self.get(id):
                return fighter
            raise Refusal("fight.gone", name=one_line(reference, 64))
        wanted, roster = reference.removeprefix("@"), self.table.roster
        if fighter := self.named(wanted):
            return fighter
        if fold(wanted) in ONESELF:
            wanted = find_target(self.table, wanted).name
        spend(8 * len(self.order))
        user = roster.with_id(wanted)
        for each in self.order:
            if each.is_player and (each.by == user or fold(roster.name_of(each.by)) == fold(wanted)):
                return each
        return pick(wanted, [(self.name_of(each), each) for each in self.order])

    def turn_rank(self, fighter: Fighter) -> tuple[int, ...]:
        """Return a fighter's rank for this round.

        Whoever is acting keeps the rank that their turn began at, so that a new place skips nobody.
        """
        turn = self._stored_turn
        return tuple(turn["rank"]) if turn.get("id") == fighter.id else fighter.rank

    def after(self, fighter: Fighter, steps: int = 1) -> tuple[Fighter, int]:
        """Return who acts that many turns after a fighter, and in which round."""
        return next(self.turns_after(fighter, [steps]))

    def turns_after(self, fighter: Fighter, steps: Iterable[int]) -> Iterator[tuple[Fighter, int]]:
        """Yield what `after` returns for each number of steps."""
        rank = self.turn_rank(fighter)
        this_round = sorted(self.order, key=lambda each: rank if each.id == fighter.id else each.rank)
        start, round = this_round.index(fighter), self.round
        for step in steps:
            laps, position = divmod(start + step, len(self.order))
            yield (self.order if laps else this_round)[position], round + laps

    def sheet_of(self, fighter: Fighter) -> Character | None:
        """Return a fighter's sheet, or None for one who is only a name."""
        characters = self.table.characters
        if fighter.is_player:
            return characters.active(fighter.by)
        if fighter.npc and characters.npcs.peek(fighter.npc) is not MISSING:
            return characters.npc(fighter.npc)
        return None

    def name_of(self, fighter: Fighter) -> str:
        """Return a fighter's present name."""
        return sheet.owner if (sheet := self.sheet_of(fighter)) else fighter.name

    def effects_on(self, fighter: Fighter) -> Effects:
        """Return a fighter's effects, whether or not they have a sheet."""
        if sheet := self.sheet_of(fighter):
            return sheet.effects
        return Effects(self.table, self.table.record(EFFECTS), fighter.id, fighter.name)

    def own_initiative(self, sheet: Character | None) -> int | None:
        """Return a sheet's initiative bonus, or its whole place where the order is not rolled."""
        value = self.table.system.rules.initiative.value
        if not (sheet and value):
            return None
        with reach(self.table, sheet):
            return sheet.system.check_bonus(sheet, value)

    @property
    def may_manage(self) -> bool:
        """Whether the speaker runs the fight: a keeper, or anyone at a table that has none."""
        return self.table.is_keeper or not (self.table.roster.keepers or self.table.is_sealed)

    def may_control(self, fighter: Fighter | None) -> bool:
        """Whether the speaker plays a fighter or manages the fight."""
        return (fighter is not None and self.table.speaks_for(fighter.by)) or self.may_manage

    def require_control(self, fighter: Fighter | None = None) -> None:
        """Refuse unless the speaker may control the fighter, or with None, the whole fight."""
        if self.may_control(fighter):
            return
        if fighter:
            raise Refusal("fight.not_yours", name=self.name_of(fighter))
        self.table.require_keeper()

    def put(self, fighter: Fighter) -> None:
        """Add a fighter to the order, or replace the one with that id."""
        others = [each for each in self.order if each.id != fighter.id]
        if len(others) >= MAX_FIGHTERS:
            raise Refusal("fight.full", limit=MAX_FIGHTERS)
        self._fighters.set(fighter.id, list(fighter))
        insort(others, fighter, key=lambda each: each.rank)
        self.order = others
        self._by_name[fold(self.name_of(fighter))] = fighter

    def drop(self, fighter: Fighter) -> None:
        """Remove a fighter, and any NPC that was made for the fight, unless it is in another scene too.

        Rounds stop counting for them, so their timed effects end.
        """
        sheet, npcs = self.sheet_of(fighter), self.table.characters.npcs
        is_gone = not sheet or (fighter.is_temporary and sheet not in self._elsewhere)
        effects = self.effects_on(fighter)
        effects.end(lambda effect: is_gone or effect.until is not None)
        for others in effects.timed_by_turn():
            others.end(lambda effect: effect.timer == effects.id)
        if is_gone:
            effects.end_kept_up()
        if sheet:
            fight_rules(self.table).leave(self.table, sheet)
        self._fighters.delete(fighter.id)
        self.order.remove(fighter)
        vars(self).pop("_by_name", None)
        if sheet and is_gone:
            with self.table.ruling(sheet, npcs):
                sheet.replace({})
                npcs.delete(sheet.id)

    @cached_property
    def _elsewhere(self) -> set[Character | None]:
        """The sheets of those who are in another scene, as a monster is that has run off in a chase."""
        others = (scene for name, scene in scenes.items() if name != "fight")
        return {target.sheet for scene in others for target in scene.targets(self.table)}

    def open(self) -> None:
        """Begin a fight that has no turn yet."""
        self._turn.set("turn", {"round": 0})

    def give_turn(self, fighter: Fighter, round: int) -> None:
        """Make it a fighter's turn in a round."""
        turn = {"round": round, "id": fighter.id, "name": self.name_of(fighter), "rank": list(fighter.rank)}
        self._turn.set("turn", turn)

    def note_turn(self, **notes: Json) -> None:
        """Store `is_played` or `pause` with the current turn, in place of either."""
        kept = {key: self._stored_turn[key] for key in ("round", "id", "name", "rank")}
        self._turn.set("turn", kept | notes)

    def close(self) -> None:
        """Delete the turn and the experience that was earned, and leave the order as it is."""
        self._turn.discard("turn")
        self.table.record(EXTRAS).discard("experience")

    def end(self) -> None:
        """Close the fight, and take everyone out of it."""
        self.close()
        for fighter in self.order[:]:
            self.drop(fighter)

    def targets(self) -> list[Target]:
        """Return the fighters as targets for an attack."""
        return [Target(self.name_of(each), self.sheet_of(each)) for each in self.order]
