"""What a story has come to: the place, the time, the players' journal and the treasure that has been paid.

It is a record, so an undo takes it back with its turn. Everyone may read it, so it names the parts of a
module only by their positions.
"""

from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from tabard.actions import Refusal, say
from tabard.game import Collection, Table, derived_id, register_collection
from tabard.game.collections import anyone, register_shape
from tabard.text import fold
from tabard_gm.story.outline import Outline

MAX_JOURNAL_ENTRIES = 1_000
_MAX_NIGHT_TURNS = 5
"""How many turns a party may take to lie down, since each player may say so in one of their own."""

EntryKind: TypeAlias = Literal["quest", "done", "clue", "person", "fact"]

WORLD = register_collection(
    Collection("story_world", anyone, describe=lambda change: say("journal.in_history"), is_listed=False)
)
register_shape(WORLD.name, str | float | tuple[EntryKind, str, str])


class JournalEntry(NamedTuple):
    """One thing that the players know. A quest that is over has the kind `done`."""

    kind: EntryKind
    name: str
    text: str


class World:
    """The present state of a table's story."""

    def __init__(self, table: Table) -> None:
        self._record = table.record(WORLD)

    @property
    def place(self) -> str:
        """Where the characters are, in words that the players may read."""
        return self._text("place")

    @property
    def time(self) -> str:
        """The time of day, in the model's words."""
        return self._text("time")

    @property
    def day(self) -> int:
        """The game day, counted from 1."""
        return int(self._number("day")) or 1

    def move(self, place: str = "", time: str = "") -> None:
        """Store a new place, a new time or both."""
        for key, text in (("place", place), ("time", time)):
            if text and text != self._text(key):
                self._record.set(key, text)

    def sleep(self, who: str, turn: int) -> None:
        """Start the next day, unless others have just done so by sleeping through the same night."""
        is_just_after = self.day > 1 and turn - self._number("night") <= _MAX_NIGHT_TURNS
        is_same_night = is_just_after and self._number(f"woke {who}") != self.day
        if not is_same_night:
            self._record.set("day", self.day + 1)
            self._record.set("night", turn)
            self._record.discard("time")
        self._record.set(f"woke {who}", self.day)

    # The journal

    def journal(self, *kinds: EntryKind) -> list[JournalEntry]:
        """Return the entries of some kinds, or of all, oldest first."""
        stored = (each for each in self._record.peek_all().values() if isinstance(each, list))
        return [entry for entry in map(JournalEntry._make, stored) if not kinds or entry.kind in kinds]

    def knows(self, kind: EntryKind, name: str) -> bool:
        """Whether the journal has an entry of a name."""
        return isinstance(self._record.peek(_key(kind, name)), list)

    def note(self, entry: JournalEntry) -> None:
        """Put an entry in the journal, in place of any of its name. With no text, it keeps that one's."""
        earlier = self._record.peek(key := _key(entry.kind, entry.name))
        if not isinstance(earlier, list) and len(self.journal()) >= MAX_JOURNAL_ENTRIES:
            raise Refusal("journal.full", limit=MAX_JOURNAL_ENTRIES)
        text = entry.text or (earlier[2] if isinstance(earlier, list) else "")
        self._record.set(key, [entry.kind, entry.name, text])

    def note_people(self, outline: Outline, told: str) -> None:
        """Put the module's people whom a public text names in the journal, while it has room."""
        for person in outline.of("person"):
            if person.name in told and not self.knows("person", person.name):
                with suppress(Refusal):
                    self.note(JournalEntry("person", person.name, ""))

    # The way through the module

    def section(self, outline: Outline) -> str:
        """Return the heading of the present scene's section. Play starts in the first scene."""
        headings, position = list(outline.sections), self._record.peek("section")
        if isinstance(position, int) and 0 <= position < len(headings):
            return headings[position]
        return _first_section(outline)

    def visited(self, outline: Outline) -> set[str]:
        """Return the headings of the sections whose scenes have been reached."""
        reached = (name for at, name in enumerate(outline.sections) if self._number(f"visited {at}"))
        return {_first_section(outline), *reached}

    def enter(self, outline: Outline, section: str) -> None:
        """Make a section's scene the present one."""
        position = list(outline.sections).index(section)
        self._record.set("section", position)
        self._record.set(f"visited {position}", 1)

    @property
    def renewed(self) -> int:
        """The number of the turn in which the allowances were last renewed."""
        return int(self._number("renewed"))

    @renewed.setter
    def renewed(self, turn: int) -> None:
        self._record.set("renewed", turn)

    def paid(self, position: int, to: str = "") -> float:
        """Return how much of the treasure at a position among the parts has been paid: in all, or to one."""
        return self._number(f"paid {position} {to}".strip())

    def pay(self, position: int, amount: float, to: str = "") -> None:
        """Add to what `paid` gives."""
        self._record.add(f"paid {position} {to}".strip(), amount)

    def _text(self, key: str) -> str:
        return stored if isinstance(stored := self._record.peek(key), str) else ""

    def _number(self, key: str) -> float:
        return stored if isinstance(stored := self._record.peek(key), int | float) else 0


def _key(kind: EntryKind, name: str) -> str:
    return derived_id("quest" if kind == "done" else kind, fold(name))


def _first_section(outline: Outline) -> str:
    scenes = (each.section for each in outline.of("scene") if each.section in outline.sections)
    return next(scenes, next(iter(outline.sections), ""))
