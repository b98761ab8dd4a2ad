"""What a rule system and the plugin that runs fights ask of each other, since neither imports the other."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from tabard.actions import Button, Call, Context, Refusal, Result, Text, Toolset
from tabard.dice import Roll
from tabard.game import Character, Json, Table, UserId


class StatBlock(NamedTuple):
    """A monster from a compendium, ready to be put on a sheet."""

    name: str
    values: dict[str, Json]
    health_dice: str = ""
    """The dice for its health, where the keeper wants that rolled."""
    note: Text = ""
    """What the keeper must play by hand."""


class MonsterStats(NamedTuple):
    """The few numbers by which a monster is made up, or differs from its stat block."""

    health: int | None = None
    defence: int | None = None
    attack: int | None = None
    """Its bonus to hit, or in a percentile game, its chance."""
    damage: str = ""


class Tactics(NamedTuple):
    """How monsters fight when they take their own turns."""

    aim: str = ""
    """Whom they go for: `weakest`, `strongest` or a character's id. By default they spread their attacks."""
    flees: bool = False
    """Whether each runs away once half its health is gone."""


class FightTurn(NamedTuple):
    """Whom a fight is waiting for."""

    round: int
    user: UserId | None
    """The player, or None if no turn has begun or the turn is no player's."""
    is_reaction: bool
    """Whether the player is asked to answer an attack, in someone else's turn."""
    prompt: Text


class Pause(NamedTuple):
    """A monster's turn that waits for a player, who may react to what it is doing."""

    character: Character
    question: Text
    reaction: Text
    """The name of what they may do."""
    progress: Json
    """What the rule system needs to go on. It is stored, and anyone at the table may read it."""
    answers: Sequence[Button] = ()
    """The rule system's own calls, where there is more to choose than yes or no. Each must end with
    `TurnOrder.resume_after`, and `question` must then say what to type."""
    is_assumed: bool = False
    """Whether a player who is away takes the reaction, when the keeper passes the turn."""


class PlayedTurn(NamedTuple):
    """What a monster did in its turn, or in a part of it."""

    lines: Sequence[Text]
    changed: Sequence[Character] = ()
    """Those who were harmed."""
    has_missed: bool = False
    """Whether it only attacked and missed, which a long report may cut short."""
    left_to_keeper: Text = ""
    pause: Pause | None = None


class ActOption(NamedTuple):
    """One way to do an act, such as with advantage."""

    label: Text
    arguments: Mapping[str, Json] = {}
    """What it adds to the act's call."""
    max_targets: int = 0
    """How many targets the act takes in this way, if that is more than its own number."""


class ActChoice(NamedTuple):
    """Something to choose about an act, such as a spell's level. The first option is the usual one."""

    label: Text
    options: Sequence[ActOption]


class Act(NamedTuple):
    """Something that a character can do in a fight now, for a door that draws a control for it."""

    verb: Text
    """The label of its button, such as Attack. Acts with one verb are listed together."""
    name: Text
    call: Call
    """The door adds the actor as `user_id`, and the targets' names, with commas between them, as `target`."""
    aim: Literal["harm", "help"] | None = "harm"
    """What it does to its targets, or None if it takes none. Nobody is offered harm to themselves."""
    detail: Text = ""
    """Its numbers, in a line. Only those who may play the character see it."""
    choices: Sequence[ActChoice] = ()
    max_targets: int = 1


class Question(NamedTuple):
    """What the rules wait for a character's player to decide or to roll, with a button for each answer."""

    text: Text
    answers: Sequence[Button]


class FightRules:
    """A rule system's part in a fight. Subclass it, and pass one to `register_fight_rules`.

    Each default does nothing. A method that is given a monster's sheet may read and change it whoever is
    speaking, and must keep its numbers out of the text that it returns.
    """

    has_monsters = False
    """Whether the system has stat blocks, and monsters that can take their own turns."""

    experience_keys: Sequence[str] = ()
    """The keys under which a sheet may keep the experience that `award` gives."""

    def stat_block(self, ctx: Context, name: str) -> StatBlock:
        """Return the monster that a typed name means, or raise `Refusal`. Its kind of entry is `monster`."""
        raise Refusal("fight.no_bestiary")

    def with_stats(self, ctx: Context, block: StatBlock, stats: MonsterStats) -> StatBlock:
        """Return a stat block with other numbers. One that has no values is made up from them."""
        system, parts = ctx.table.system, ctx.table.system.parts
        given = [(parts.health, stats.health), (parts.maximum, stats.health), (parts.defence, stats.defence)]
        numbers = {} if block.values else dict(system.rules.usual_monster)
        numbers |= {key: each for key, each in given if key and each is not None}
        changed = {system.label(key, ctx.table.lang): each for key, each in numbers.items()}
        return block._replace(values={**block.values, **changed})

    def damage_taken(self, table: Table, sheet: Character, roll: Roll, type: str) -> int:
        """Return how much of some damage, which no attack has dealt, gets past a character's defences."""
        return max(0, roll.total)

    def is_quick(self, ctx: Context, call: Call) -> bool:
        """Whether a call leaves its character's turn open, although its action usually takes it."""
        return False

    def spend_extra_action(self, sheet: Character) -> bool:
        """Use up an action that a character has beyond their turn's own, and return whether they had one."""
        return False

    def check_effect(self, ctx: Context, sheet: Character, name: str) -> Text:
        """Refuse a typed effect that a character can't have, or return what the table should know of it."""
        return ""

    def marks(self, sheet: Character) -> Sequence[str]:
        """Return the keys of the marks that the order shows beside a player's health."""
        dead = sheet.system.parts.dead
        return [dead] if sheet.system.knows(dead) and sheet.calculator.number(dead) else []

    def acts(self, ctx: Context, sheet: Character) -> Sequence[Act]:
        """Return what a character can do now, the likeliest first. This must change and roll nothing."""
        return ()

    def question(self, ctx: Context, sheet: Character, is_up: bool) -> Question | None:
        """Return what a player's character must answer now. This must change and roll nothing.

        A `Pause` with `answers` of its own needs a question here. One without gets its yes and no anyway.
        """
        return None

    def start_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Apply what happens as a character's turn starts, and return what to tell the table."""
        return ()

    def end_turn(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Apply what happens as a character's turn ends, and return what to tell the table."""
        return ()

    def end_round(self, ctx: Context, sheet: Character) -> Sequence[Text]:
        """Apply what happens to each character as a round ends, and return what to tell the table."""
        return ()

    def leave(self, table: Table, sheet: Character) -> None:
        """Forget what was kept about a character for the fight that they are leaving."""

    def has_turn(self, sheet: Character) -> bool:
        """Whether a character has anything to do in their turn. Automatic turns skip one who has not."""
        return not sheet.system.is_down(sheet)

    def play(self, ctx: Context, monster: Character, foes: Sequence[Character]) -> PlayedTurn | None:
        """Play a monster's turn against some of its standing foes, or return None to leave it to the keeper.

        `foes` starts at a different one for each monster, so taking the first spreads the attacks.
        """
        return None

    def resume(
        self, ctx: Context, monster: Character, foes: Sequence[Character], progress: Json, reacts: bool
    ) -> PlayedTurn:
        """Finish a turn that `play` paused. With `reacts`, the player first does what was offered."""
        return PlayedTurn(())

    def worth(self, monster: Character) -> int:
        """Return the experience for defeating a monster."""
        return 0

    def to_next_level(self, sheet: Character) -> int:
        """Return the experience that a character lacks for one more level, which a module may give."""
        return 0

    def award(self, ctx: Context, points: int, party: Sequence[Character]) -> Text:
        """Share experience among the players' characters as a fight ends, and say so."""
        return ""


_NO_RULES = FightRules()
_rules: dict[str, FightRules] = {}


def register_fight_rules(system: str, rules: FightRules) -> None:
    """Declare a rule system's part in fights."""
    _rules[system] = rules


def fight_rules(table: Table) -> FightRules:
    """Return the part that a table's rule system plays in fights."""
    return _rules.get(table.system.name, _NO_RULES)


class TurnOrder:
    """What a rule system may ask about the fight. Get it from `turn_order`. These defaults have no fight."""

    def is_open(self, table: Table) -> bool:
        """Whether a fight has begun."""
        return False

    def round_for(self, table: Table, sheet: Character) -> int:
        """Return the round of the fight that a character is in. It is 0 until turns are being taken."""
        return 0

    def last_round(self, table: Table, sheet: Character, rounds: int, at_end: bool) -> int | None:
        """Return the `until` of an effect that lasts so many of a character's coming turns.

        It is None if the character is in no fight.
        """
        return None

    def resume_after(self, ctx: Context, sheet: Character) -> Result | None:
        """Go on with a turn that waits for a character who has now reacted. If none does, return None."""
        return None

    # What a game master needs to run a fight

    def turn(self, table: Table) -> FightTurn | None:
        """Return whom the fight is waiting for, or None if nobody is in one."""
        return None

    def join(self, ctx: Context, sheet: Character) -> None:
        """Give a player's character a place in the order, unless they have one."""
        raise Refusal("target.no_fights")

    def add_monsters(self, ctx: Context, block: StatBlock, count: int, is_ally: bool = False) -> None:
        """Put monsters in the order. If the block has no values, they are the NPC of its name, or copies."""
        raise Refusal("target.no_fights")

    def set_tactics(self, table: Table, tactics: Tactics) -> None:
        """Have monsters take their own turns, and the enemies who are in the fight follow some tactics."""

    def play_on(self, ctx: Context, ends_turn: bool) -> Result:
        """Play the turns that need no person, and end the fight if it is won.

        With `ends_turn`, first pass the turn or give the usual answer for whoever is being waited for.
        """
        return Result()

    def stop(self, ctx: Context, is_won: bool = False) -> Text:
        """End the fight, and say so. If it `is_won`, the enemies who still stand count as defeated."""
        return ""


_turn_orders = [TurnOrder()]


def register_turn_order(order: TurnOrder) -> None:
    """Declare what answers a rule system's questions about the fight."""
    _turn_orders.append(order)


def turn_order() -> TurnOrder:
    """Return what answers a rule system's questions about the fight."""
    return _turn_orders[-1]


FIGHT_TOOLS = Toolset("fight", lambda table: turn_order().is_open(table), "Call start_fight first.")
"""The toolset of a rule system's tools that are of use only in a fight."""
