"""One keyword reply: the conditions on a line, and what is said when they all hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from tabard_replies.patterns import Pattern
from tabard_replies.similarity import is_similar
from tabard_replies.template import Template

MAX_LINE_CHARS = 1_000
"""A longer line gets no reply."""

MatchType: TypeAlias = Literal[
    "matchExact",
    "matchMulti",
    "matchPrefix",
    "matchSuffix",
    "matchContains",
    "matchNotContains",
    "matchRegex",
    "matchFuzzy",
]
Place: TypeAlias = Literal["replyToSender", "replyPrivate", "replyGroup"]

LINE_VARIABLES = ("$t0", "$t文本长度")


class Talk(NamedTuple):
    """A line, with what every condition needs to know of it."""

    text: str
    lowered: str
    patterns: Collection[str]
    """The regular expressions that it matches."""


class Condition(NamedTuple):
    """A test of a line's text."""

    type: MatchType
    value: str
    """In lower case, unless the test heeds case."""

    def holds(self, talk: Talk) -> bool:
        """Whether a line passes the test."""
        match self.type:
            case "matchExact":
                return talk.lowered == self.value
            case "matchMulti":
                return talk.text in self.value.split("|")
            case "matchPrefix":
                return talk.lowered.startswith(self.value)
            case "matchSuffix":
                return talk.lowered.endswith(self.value)
            case "matchContains":
                return self.value in talk.lowered
            case "matchNotContains":
                return self.value not in talk.lowered
            case "matchRegex":
                return self.value in talk.patterns
            case "matchFuzzy":
                return is_similar(self.value, talk.lowered)


class Answer(NamedTuple):
    """One of an item's results: where it goes, how long it waits, and its variants with their weights."""

    place: Place
    delay: float
    templates: Sequence[Template]
    weights: Sequence[int]


@dataclass(frozen=True, slots=True)
class Item:
    """A keyword reply, with its file's own conditions among its own."""

    file: str
    number: int
    """Its place in the file, from 1."""
    interval: float
    """The seconds that must have passed since the chat's last keyword reply."""
    lengths: range
    conditions: Sequence[Condition]
    patterns: Sequence[Pattern]
    answers: Sequence[Answer]

    def fits(self, talk: Talk) -> bool:
        """Whether it answers a line."""
        return len(talk.text) in self.lengths and all(each.holds(talk) for each in self.conditions)

    def groups_in(self, text: str) -> dict[str, str]:
        """Return the variables that a line which it answers gives."""
        # SealDice counts this length in bytes.
        groups = dict(zip(LINE_VARIABLES, (text, str(len(text.encode()))), strict=True))
        for pattern in self.patterns:
            groups |= pattern.groups_in(text)
        return groups
