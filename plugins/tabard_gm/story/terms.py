"""The table's own terms, and what its earlier stories have left to remember. Both outlast a story."""

from typing import Literal

from tabard.game import Document, DocumentPart, Table, UserId
from tabard_gm.model.tokens import as_json, cut_to

MAX_REMEMBERED_STORIES = 10

SENTENCES = {"short": "one or two", "medium": "three to five", "long": "six to ten"}
"""How many sentences a narration of each length has."""

_MAX_PAST_TOKENS = 450


class Terms(Document):
    """How a table wants its stories told."""

    OWNER, COLLECTION = "campaign", "story_terms"

    tone: str = ""
    length: Literal["short", "medium", "long"] = "medium"
    minutes: int = 0
    """How long the players have for a story, or 0 if they have not said."""
    avoid: list[str] = []
    """Nobody's name is kept with these, since they may be given in private."""

    def for_model(self) -> dict[str, object]:
        """Return the fields that every prompt has."""
        return {"tone": self.tone, "never_include": self.avoid}


class PastStory(DocumentPart):
    """A story that is over, as its players know it."""

    title: str
    characters: list[str]
    summary: str


class PastStories(Document):
    """The stories that a campaign has played, oldest first."""

    OWNER, COLLECTION = "campaign", "past_stories"

    stories: list[PastStory] = []
    party: dict[UserId, str] = {}
    """The id of each player's character in the last of them."""
    ended: float = 0
    """When that one ended, in seconds since 1970."""


def past_for_model(table: Table) -> list[dict[str, object]]:
    """Return the last three stories for a prompt. The latest has most of the room."""
    stories = PastStories.load(table).stories[-3:]
    rooms = [_MAX_PAST_TOKENS // 6] * (len(stories) - 1) + [_MAX_PAST_TOKENS * 2 // 3]
    return [
        {"title": each.title, "characters": each.characters, "what_they_did": cut_to(room, each.summary)}
        for each, room in zip(stories, rooms, strict=False)
    ]


def standing_rows(table: Table) -> list[str]:
    """Return the table's terms and its earlier stories, as lines of a prompt for a new story."""
    rows = [as_json(**Terms.load(table).for_model()), as_json(earlier_stories=past_for_model(table))]
    return [row for row in rows if row != "{}"]
