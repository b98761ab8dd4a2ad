"""What a handler returns. Nothing in it belongs to one platform."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

from tabard.actions.action import Call
from tabard.dice import Roll
from tabard.game import TABLE, Audience, Json, Origin, UserId
from tabard.wording import Text, say

if TYPE_CHECKING:
    from tabard.actions.draft import Draft
    from tabard.actions.reply import Reply

Job: TypeAlias = Callable[["Draft"], Awaitable["Reply"]]
"""Slow work. It starts after the commit, with a draft of its own, and holds nobody up.

Its reply takes the place of the result's, or follows it if that says anything.
"""

_CHUNK = 1 << 16


class Field(NamedTuple):
    """A labelled value, which a door may lay out as a grid."""

    label: Text
    value: Text
    is_wide: bool = False
    """It takes a row to itself."""


class File(NamedTuple):
    name: str
    content: bytes

    @property
    def size(self) -> int:
        return len(self.content)

    def chunks(self) -> Iterator[bytes]:
        """How a door reads a file of any size."""
        yield self.content

    def unsent(self, apology: Text) -> Text:
        """A door's apology for not sending it, and where it can be found, if anywhere."""
        return apology


class SavedFile(File):
    """A file that waits in a folder of the data folder. Only `content` and unpacking read it whole."""

    path: Path

    def __new__(cls, name: str, path: Path) -> Self:
        file = super().__new__(cls, name, b"")
        file.path = path
        return file

    @property
    def content(self) -> bytes:
        return self.path.read_bytes()

    def __iter__(self) -> Iterator[str | bytes]:
        return iter((self.name, self.content))

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield from iter(lambda: file.read(_CHUNK), b"")

    def unsent(self, apology: Text) -> Text:
        return [apology, "\n", say("file.kept", path="/".join(self.path.parts[-2:]))]


class Button(NamedTuple):
    """A call that whoever presses it makes, with their own rights. Doors without buttons leave it out."""

    label: Text
    call: Call


class Request(NamedTuple):
    """Something for the platform to do, such as setting a group card. A door that cannot, ignores it."""

    kind: str
    details: Mapping[str, Json]


class Verdict(NamedTuple):
    """How one check came out. A log counts them."""

    user: UserId | None
    """Whose character rolled. None for an NPC."""
    level: str = "plain"
    """`critical`, `fumble`, or any other word of the rule system's."""
    success: bool | None = None
    """None where there was nothing to beat."""

    @classmethod
    def of_d20(cls, user: UserId | None, roll: Roll, success: bool | None = None) -> Self:
        return cls(user, {20: "critical", 1: "fumble"}.get(roll.natural or 0, "plain"), success)


@dataclass(frozen=True, slots=True)
class Result:
    text: Text = ""
    data: Json = None
    """The result for programs and models."""
    audience: Audience = TABLE
    fields: Sequence[Field] = ()
    files: Sequence[File] = ()
    buttons: Sequence[Button] = ()
    requests: Sequence[Request] = ()
    also: Sequence["Result"] = ()
    """What other audiences are told."""
    receipt: Text | None = None
    """Stands for the call's rolls among a model's receipts, where the dice alone don't tell the outcome."""
    discloses: bool = False
    """It is fit for its audience although secrets went into it. Otherwise only the speaker gets it."""
    job: Job | None = field(default=None, repr=False)
    off_record: bool = False
    """Neither it nor the line that asked for it belongs in a log."""
    checks: Sequence[Verdict] = ()
    """The checks, saves and attack rolls that the call made."""

    def __iter__(self) -> Iterator["Result"]:
        yield self
        for other in self.also:
            yield from other


def confided(result: Result, origin: Origin, cover: Text | None = None) -> Result:
    """A result for the speaker alone. The table gets the `cover`, or word of an answer if it saw the call."""
    if result.audience != TABLE:
        return result
    if not cover and origin.is_overheard:
        cover = say("reply.privately", name=origin.speaker.name)
    onlookers = [Result(cover)] if cover and not origin.chat.is_private else []
    return replace(result, audience=origin.speaker.user, also=[*onlookers, *result.also])
