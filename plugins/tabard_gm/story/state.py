"""The stored state of a story. It is all in the campaign, so snapshots hold it and a restore rewinds it."""

from dataclasses import replace
from typing import Any

from pydantic import ConfigDict, Field

from tabard.actions import Context, Refusal, say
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
    register_collection,
)
from tabard.game.collections import anyone, keepers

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
    session_id: str = Field("", validation_alias="sitting", serialization_alias="sitting")
    """New at each start, pause, resumption and restore. A turn is cancelled when it changes."""
    players: list[UserId] = []
    in_play: dict[UserId, str] = {}
    """Each player's character, by id."""
    ready: list[Sheet] = []
    """The ready characters that nobody has taken."""
    limits: dict[str, int] = {}
    spoiled_by: list[str] = []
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
    is_keeper: bool = False
    is_hidden: bool = False
    turn: int = 0
    """For a line that went unanswered, how many turns there had been by then."""


def lines_except(player_lines: list[PlayerLine], taken: list[PlayerLine]) -> list[PlayerLine]:
    """Return the lines that are not among those `taken`."""
    return [line for line in player_lines if line.id not in {each.id for each in taken}]


class AskedCheck(DocumentPart):
    """A check that a player has been asked to roll."""

    user: UserId
    wording: str
    """The check as the model put it, difficulty included."""
    skill: str
    turn: int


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
    """How far each number has risen in this turn, by the id of its `Gain`."""
    spoilers: list[str] = []
    """Who has just seen the secrets. The next turn names them, as not every door showed it."""
    attackers: list[UserId] = []
    """The players who have used this turn's free attack."""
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
