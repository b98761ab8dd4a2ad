"""The stored state of a story. It is all in the campaign, so snapshots hold it and a restore rewinds it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ConfigDict, Field

from tabard.actions import Context, Refusal, say
from tabard.engine import StepOutcome
from tabard.game import (
    KEEPERS,
    NARRATOR,
    Collection,
    Document,
    DocumentPart,
    Origin,
    SavedDice,
    SavedStepDice,
    Speaker,
    StepDice,
    Table,
    UserId,
    counted_as_one,
    register_collection,
)
from tabard.game.collections import anyone, keepers

T = TypeVar("T")

MAX_WAITING_LINES = 12

TURNS = register_collection(
    Collection("story_turns", anyone, describe=lambda change: say("story.turn_in_history"))
)
"""The count of turns. It gives every turn a ledger entry, so `/undo` can undo one that changed nothing."""

HIDDEN = register_collection(Collection("story_hidden", keepers, KEEPERS))
"""It has a value while an assisted story has sections, so that they count as the campaign's secrets."""


class Sheet(DocumentPart):
    """A ready character or an NPC, as the commands that make it."""

    name: str
    about: str = ""
    commands: list[str] = []


class Story(Document):
    """A story's settings and players. It is stored from the story's start until its end."""

    OWNER, COLLECTION = "campaign", "stories"
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    id: str = ""
    title: str = ""
    opening: str = ""
    is_assisted: bool = False
    is_operators: bool = False
    """Whether its scenario is a file of the operator's."""
    is_paused: bool = False
    session_id: str = Field(default="", validation_alias="sitting", serialization_alias="sitting")
    """New at each start, pause, resumption and restore. A turn is cancelled when it changes."""
    players: list[UserId] = []
    in_play: dict[UserId, str] = {}
    """Each player's character, by id."""
    ready: list[Sheet] = []
    """The ready characters that nobody has taken."""
    limits: dict[str, int] = {}
    spoiled_by: list[str] = []
    is_ending: bool = False
    """Whether its end has been approved, and waits only for the epilogue."""
    ending: str | None = None
    """The ending that the model has led it to, as `EndArgs` gives it."""
    earlier: list[str] = []
    """The secrets and NPCs that were there before the story, and stay after it."""

    @classmethod
    def required(cls, table: Table) -> "Story":
        """Return the table's story, or refuse if there is none."""
        if (story := cls.find(table)) is None:
            raise Refusal("story.none")
        return story

    @classmethod
    def running(cls, table: Table) -> "Story":
        """Return the table's story, or refuse if there is none or it is paused."""
        if (story := cls.required(table)).is_paused:
            raise Refusal("story.is_paused")
        return story


class PlayerLine(DocumentPart):
    """What a player said, or what a command that they typed did."""

    id: str
    user: UserId
    name: str
    text: str
    place: str = ""
    """Where it was said, and so where it must be answered. Empty for anywhere."""
    is_typed: bool = False
    """Whether the text is a command's receipt, which code wrote."""
    is_settled: bool = False
    """Whether it leaves the model nothing to decide, so that it is only narrated."""
    is_hint: bool = False
    """Whether the player asks for a hint."""
    is_keeper: bool = False
    is_hidden: bool = False
    turn: int = 0
    """For a line that went unanswered, how many turns there had been by then."""


def people(table: Table, users: Iterable[UserId]) -> set[UserId]:
    """Return these players with all their other accounts, none of which is another player to them."""
    return {each for user in users for each in counted_as_one(table.transaction, user, table.mark.at)}


def lines_except(player_lines: list[PlayerLine], taken: list[PlayerLine]) -> list[PlayerLine]:
    """Return the lines that are not among those `taken`."""
    return [line for line in player_lines if line.id not in {each.id for each in taken}]


class Stakes(DocumentPart):
    """What a check's failure costs, and what its success finds."""

    damage: str = ""
    half: bool = False
    """Whether a success still costs half the damage."""
    condition: str = ""
    clue: str = ""


class PlannedCall(DocumentPart):
    """What a player has said that their character will do when their turn in a fight comes."""

    action: str
    arguments: dict[str, Any]
    entry: str
    """The id of the call or the turn in which it was announced."""


class AskedCheck(DocumentPart):
    """A check that a player has been asked to roll."""

    user: UserId
    wording: str
    """The check as the model put it, difficulty included."""
    skill: str
    turn: int
    stakes: Stakes = Stakes()

    @property
    def shown(self) -> str:
        """The wording for players. It leaves out English words that follow a Chinese skill."""
        return (
            self.wording
            if self.skill.isascii()
            else re.sub(r" ?[A-Za-z]{3,}", "", self.wording) or self.skill
        )


class ApprovalRequest(DocumentPart):
    """A call that waits for approval, with all that it takes to run it as it would have run."""

    number: int
    user: UserId
    name: str
    text: str
    action: str
    arguments: dict[str, Any]
    dice: SavedStepDice
    as_narrator: bool
    is_admin: bool
    gains: dict[str, float]
    askers: list[UserId]
    gainers: list[UserId]
    needs_other: bool
    turn: int
    expires: float
    rolled: list[str] = []
    """The expressions that it has rolled."""


class TurnState(Document):
    """What has happened since the last turn was committed, and what is waiting for the next."""

    OWNER, COLLECTION = "campaign", "story_floors"

    waiting: list[PlayerLine] = []
    """The lines that the next turn answers."""
    typed: list[PlayerLine] = []
    """What typed commands have done, which the next turn is told."""
    asked: list[AskedCheck] = []
    requests: list[ApprovalRequest] = []
    requests_made: int = 0
    gained: dict[str, float] = {}
    """How much of each allowance this scene has used, by the id of its `Gain`."""
    scene_began: float = 0
    """Where there is no story, the time at which the assistant's allowances were last renewed."""
    withdrawn: SavedDice = []
    """The dice of the requests that were dropped in this scene. Asking again meets the same ones."""
    planned: dict[UserId, list[PlannedCall]] = {}
    """What players do in their turns of a fight. With an empty list, the turn only has to be passed."""
    spoilers: list[str] = []
    """Who has just seen the secrets. The next turn names them, as not every door showed it."""
    barred: dict[UserId, str] = {}
    """Players whose characters gained too much at another table, and what they gained."""
    unanswered: list[PlayerLine] = []
    """The lines of turns that failed, which `/story retry` answers."""
    dice: SavedDice = []
    """The dice of a turn that failed. The next turn gets the same ones."""

    def put_back(self, lines: list[PlayerLine]) -> None:
        """Make lines wait for a turn again. They are answered wherever the retry is asked for."""
        self.waiting = [line.model_copy(update={"place": ""}) for line in (*lines, *self.waiting)]
        self.unanswered = lines_except(self.unanswered, lines)

    def set_aside(self, lines: list[PlayerLine], turn: int) -> None:
        """Move lines from those waiting to the end of those that only a retry answers."""
        aside = [line.model_copy(update={"turn": turn}) for line in lines]
        self.unanswered = [*lines_except(self.unanswered, lines), *aside][-MAX_WAITING_LINES:]
        self.waiting = lines_except(self.waiting, lines)


def require_at_table(table: Table) -> None:
    """Refuse a call from a side chat, since it would change things where the others see no receipt."""
    if table.origin.chat.is_aside:
        raise Refusal("story.at_the_table")


def place_of(origin: Origin) -> str:
    """Return the door and the chat where a line was said.

    The door counts because a page plays in its table's own chat, but its replies are not sent there.
    """
    return f"{origin.door} {origin.chat.id}"


def turn_number(table: Table) -> int:
    """Return how many turns the story has had, less those that were undone."""
    number = table.record(TURNS).peek("turn")
    return number if isinstance(number, int) else 0


def narrator_for(origin: Origin, player: UserId | None = None) -> Origin:
    """Return an origin in the same chat whose speaker is the narrator, acting for a player."""
    return replace(origin, door="gm", speaker=Speaker(NARRATOR, "GM"), acting_for=player or origin.player)


def speaking_as(ctx: Context, origin: Origin, step_dice: StepDice | None = None) -> Context:
    """Return a context for another speaker, whose rolls and changes are part of the present call."""
    return Context(ctx.table.for_origin(origin, step_dice or ctx.table.step_dice), ctx.settings)


def as_narrator(ctx: Context) -> Context:
    """Return a context with the narrator's rights, for what the story does during a player's call."""
    return speaking_as(ctx, narrator_for(ctx.table.origin))


def run_as_part(
    ctx: Context, work: Callable[[Context], T], player: UserId | None = None, origin: Origin | None = None
) -> StepOutcome[T]:
    """Run some work within the present call, on a table that lists only the work's own rolls and changes.

    Args:
        player: Whom the narrator acts for.
        origin: Who does the work. The default is the narrator.
    """
    table = ctx.table
    part = table.for_origin(origin or narrator_for(table.origin, player), table.step_dice).apart()
    value = work(Context(part, ctx.settings))
    table.changes += part.changes
    table.rolls += part.rolls
    table.notices += part.notices
    return StepOutcome(value, part)
