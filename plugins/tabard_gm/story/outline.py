"""A story's secret material: its text in sections, and the scenes, people, clues and so on that are in it."""

from typing import Literal, TypeAlias

from tabard.game import Document, DocumentPart

PartKind: TypeAlias = Literal["truth", "scene", "person", "clue", "monster", "treasure", "ending"]


class MonsterNumbers(DocumentPart):
    """What a module says of a monster. The rule system fills in whatever is left out."""

    like: str = ""
    """The compendium's monster whose stat block it has."""
    health: int | None = None
    defence: int | None = None
    """Its armour class, or in a game that has none, its armour."""
    attack: int | None = None
    """Its bonus to hit, or in a percentile game, its chance."""
    damage: str = ""
    others: dict[str, int | str] = {}
    """Further values by name, such as `dodge` or `vulnerable`. Only those that the rules know are used."""


class Part(DocumentPart):
    """One thing in a module, which points back at the text about it."""

    kind: PartKind
    name: str
    """A few words. A treasure's is one kind of goods as a player would type it: `30 gp`, `rope`, `100 xp`."""
    about: str = ""
    """A sentence or two. A clue's is what the players learn, and is shown to them once they find it."""
    section: str = ""
    """The heading of the section that tells of it."""
    numbers: MonsterNumbers | None = None


class Outline(Document):
    """All that a story's scenario or module holds for the keeper."""

    OWNER, COLLECTION = "campaign", "story_outlines"

    sections: dict[str, str] = {}
    """The text, by heading and in order."""
    parts: list[Part] = []
    """In the order of the text. No two of one kind have the same name, but for treasures."""
    digest: str = ""
    """What tells its file from others, however that was saved. Empty for a story from a premise."""

    def of(self, kind: PartKind, *sections: str) -> list[Part]:
        """Return the parts of a kind: all of them, or those in some sections."""
        return [
            each for each in self.parts if each.kind == kind and (not sections or each.section in sections)
        ]
