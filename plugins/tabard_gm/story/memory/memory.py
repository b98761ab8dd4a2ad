"""A story's past: a summary, notes and the latest turns. All of it is public, so the narrator may read it."""

from tabard.actions import listed, say
from tabard.game import Document, DocumentPart, SavedDice, Table, UserId
from tabard.text import clip
from tabard_gm.model.tokens import as_json, cut_to, within
from tabard_gm.story.memory.search import by_relevance
from tabard_gm.story.state import PlannedCall, PlayerLine, Story, TurnState, turn_number

HISTORY = "story"
"""The stream that keeps every turn for good."""

MAX_TURNS = 40
MAX_NOTES = 5_000
SUMMARY_SHARE, NOTES_SHARE, TURNS_SHARE = 0.25, 0.15, 0.6

_NOTES_PER_PAGE = 100
_MAX_LINE_CHARS = 500


class Turn(DocumentPart):
    """A committed turn, as the story remembers it."""

    number: int
    entry: str
    lines: list[PlayerLine]
    receipts: list[str]
    perceived: str
    """The closing words of the resolving step: what the characters see, hear and learn."""
    narration: str = ""
    """Empty until the turn has been narrated."""
    is_deferred: bool = False
    """Whether it is a part of a fight's round, which is narrated as a whole once it is over."""
    gained: dict[str, float] = {}
    """What it added to the scene's use of each allowance. Where it renewed one, that is negative."""
    planned: dict[UserId, list[PlannedCall]] = {}
    """What players had announced for their turns in a fight before it."""
    vetoes: int = 0

    @property
    def is_untold(self) -> bool:
        """Whether its narration has failed."""
        return not (self.narration or self.is_deferred)

    def for_model(self) -> str:
        """Return the turn as one line of a prompt."""
        untyped = (line for line in self.lines if not line.is_typed)
        spoken = [{"speaker": line.name, "says": clip(line.text, _MAX_LINE_CHARS)} for line in untyped]
        happened = [
            *(line.text for line in self.lines if line.is_typed and not line.is_settled),
            *self.receipts,
        ]
        return as_json(players=spoken, receipts=happened, narration=self.narration or self.perceived)


class Memory(Document):
    """A story's summary, and the turns that the summary or the notes don't cover yet."""

    OWNER, COLLECTION = "campaign", "story_memories"

    summary: str = ""
    summarised: int = 0
    """The last turn that the summary covers."""
    noted: int = 0
    """The last turn that the notes cover."""
    turns: list[Turn] = []
    dice: SavedDice = []
    """The last turn's dice, for a retry."""
    recap: tuple[int, str] = (0, "")
    """The latest recap, with the number of the turn at which it was written."""

    @property
    def last(self) -> Turn | None:
        """The latest turn, if there is one."""
        return self.turns[-1] if self.turns else None

    def after(self, number: int) -> list[Turn]:
        """Return the turns that came after the one with this number."""
        return [turn for turn in self.turns if turn.number > number]

    def add(self, turn: Turn) -> None:
        """Add a turn, and drop those that both the summary and the notes cover."""
        self.turns = [*self.after(min(self.summarised, self.noted)), turn][-MAX_TURNS:]


def history_lines(table: Table, budget: int, before: int | None = None) -> list[str]:
    """Return the opening or the summary, and as many of the latest turns as fit in a budget of tokens.

    From turn to turn the lines mostly change only at their end, which suits a provider's cache.

    Args:
        before: The number of the first turn to leave out.
    """
    story, memory = Story.load(table), Memory.load(table)
    turns = [turn for turn in memory.after(memory.summarised) if before is None or turn.number < before]
    room = int(budget * TURNS_SHARE)
    latest = list(within(room, (cut_to(room - 2, turn.for_model()) for turn in reversed(turns))))
    summary = cut_to(int(budget * SUMMARY_SHARE), memory.summary)
    opening = "" if summary else cut_to(int(budget * SUMMARY_SHARE), story.opening)
    return [as_json(story=story.title, opening=opening, summary=summary), *reversed(latest)]


def forget_undone(table: Table) -> None:
    """Drop the memories, asked checks and requests of the turns that have been undone."""
    number = turn_number(table)
    with Memory.edit(table) as memory, TurnState.edit(table) as state:
        if undone := memory.after(number):
            memory.dice, memory.recap = [], (0, "")
            state.planned = undone[0].planned
        for turn in undone:  # What players have typed since stands, and so still counts.
            state.gained |= {id: state.gained.get(id, 0) - used for id, used in turn.gained.items()}
        memory.turns = [turn for turn in memory.turns if turn.number <= number]
        memory.summarised, memory.noted = min(memory.summarised, number), min(memory.noted, number)
        state.asked = [each for each in state.asked if each.turn <= number]
        # What a player asked for since may rest on the turn, as when it spends that turn's gold.
        if typed := [each.name for each in state.requests if each.turn > number and not each.as_narrator]:
            table.announce(say("approval.dropped", names=listed(list(dict.fromkeys(typed)))))
        state.requests = [each for each in state.requests if each.turn <= number]
    with Story.edit(table) as story:  # A character that was made in such a turn can be made again.
        sheets = {user: table.characters.character(user, id) for user, id in story.in_play.items()}
        story.in_play = {user: sheet.id for user, sheet in sheets.items() if sheet.peek_all()}


class NotePage(Document):
    """Some of a story's notes. Its key is its number."""

    OWNER, COLLECTION = "campaign", "story_notes"

    notes: list[str] = []


class Notes:
    """The facts noted from a story's past. They are kept in pages, so adding rewrites only the last."""

    def __init__(self, table: Table) -> None:
        self._table = table
        own = f"{table.campaign_id}/"
        addresses = table.transaction.addresses(table.partition, NotePage.COLLECTION)
        keys = (each.key.removeprefix(own) for each in addresses if each.key.startswith(own))
        self._pages = sorted(map(int, keys))

    def __bool__(self) -> bool:
        return bool(self._pages)

    def all(self) -> list[str]:
        """Return every note, oldest first."""
        return [note for page in self._pages for note in self._read(page)]

    def add(self, notes: list[str]) -> None:
        """Add the notes that are new, and drop the oldest pages if there are too many."""
        known = set(self.all())
        for note in (each for each in dict.fromkeys(notes) if each not in known):
            if not self._pages or len(self._read(self._pages[-1])) >= _NOTES_PER_PAGE:
                self._pages.append(max(self._pages, default=0) + 1)
            with NotePage.edit(self._table, str(self._pages[-1])) as page:
                page.notes.append(note)
        while len(self._pages) > MAX_NOTES // _NOTES_PER_PAGE:
            NotePage.delete(self._table, str(self._pages.pop(0)))

    def clear(self) -> None:
        """Delete every note."""
        while self._pages:
            NotePage.delete(self._table, str(self._pages.pop()))

    def search(self, query: str, budget: int) -> list[str]:
        """Return the notes that best match a query, and then the newest, within a budget of tokens."""
        return list(within(budget, by_relevance(self.all(), query)))

    def _read(self, page: int) -> list[str]:
        return NotePage.load(self._table, str(page)).notes
