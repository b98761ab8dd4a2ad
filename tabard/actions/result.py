"""What a handler returns. Nothing in it belongs to one platform."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from tabard.actions.action import Call
from tabard.game import TABLE, Audience, Json
from tabard.wording import Text

if TYPE_CHECKING:
    from tabard.actions.draft import Draft
    from tabard.actions.reply import Reply

Job: TypeAlias = Callable[["Draft"], Awaitable["Reply"]]
"""Slow work. It starts after the commit, with a draft of its own, and holds nobody up."""


class Field(NamedTuple):
    """A labelled value, which a door may lay out as a grid."""

    label: Text
    value: Text


class File(NamedTuple):
    name: str
    content: bytes


class Button(NamedTuple):
    """A call that whoever presses it makes, with their own rights. Doors without buttons leave it out."""

    label: Text
    call: Call


class Request(NamedTuple):
    """Something for the platform to do, such as setting a group card. A door that cannot, ignores it."""

    kind: str
    details: Mapping[str, Json]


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
    job: Job | None = field(default=None, repr=False)

    def __iter__(self) -> Iterator["Result"]:
        yield self
        for other in self.also:
            yield from other
