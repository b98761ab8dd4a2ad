"""What a result can carry besides its text: fields, files, requests to the platform, and verdicts."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from tabard.dice import Roll
from tabard.game import Json, UserId
from tabard.wording import Text, filtered, say

_CHUNK_BYTES = 1 << 16


class Field(NamedTuple):
    """A labelled value, which a door may lay out in a grid."""

    label: Text
    value: Text
    is_wide: bool = False
    """Whether the field takes a row to itself."""


class File(NamedTuple):
    """A file to send with a reply, held in memory."""

    name: str
    content: bytes

    @property
    def size(self) -> int:
        """The length in bytes."""
        return len(self.content)

    def chunks(self) -> Iterator[bytes]:
        """Yield the content piece by piece. A door reads files this way, since one may be large."""
        yield self.content

    def unsent(self, apology: Text) -> Text:
        """Return a door's apology for not sending the file, with the place where it is kept, if any."""
        return apology

    def filtered(self) -> "File":
        """Return the file under a name that may be sent."""
        return File(filtered(self.name), self.content)


class SavedFile(File):
    """A file to send that waits in a folder of the data folder.

    Only `content` and unpacking read it whole.

    Args:
        name: What the file is called when it is sent.
        path: Where it is on disk.
    """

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
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    def unsent(self, apology: Text) -> Text:
        return [apology, "\n", say("file.kept", path="/".join(self.path.parts[-2:]))]

    def filtered(self) -> "SavedFile":
        return SavedFile(filtered(self.name), self.path)


class Request(NamedTuple):
    """Something for the platform to do, such as setting a group card. A door that cannot, ignores it."""

    kind: str
    details: Mapping[str, Json]

    def filtered(self) -> "Request":
        """Return the request with what people will see of it filtered. Only a group card shows text."""
        if self.kind != "set_card":
            return self
        name = str(self.details["name"])
        card = filtered(f"{name} {self.details['numbers']}")
        return Request(
            self.kind, {**self.details, "name": card[: len(name)], "numbers": card[len(name) + 1 :]}
        )


class Verdict(NamedTuple):
    """How one check, saving roll or attack roll came out, in any rule system. `/log stat` counts these."""

    user: UserId | None
    """The player whose character rolled, or None for an NPC."""
    level: str = "plain"
    """`critical`, `fumble`, or any other word of the rule system's."""
    success: bool | None = None
    """Whether the roll succeeded, or None where there was nothing to beat."""

    @classmethod
    def of(cls, user: UserId | None, roll: Roll) -> Self:
        """Return the verdict on a roll that has been judged: by its notation, or with `Roll.judge`."""
        if not (judgement := roll.judgement):
            return cls(user)
        level = "fumble" if judgement.fumble else "critical" if judgement.critical else judgement.verdict
        return cls(user, level or "plain", judgement.success)

    @classmethod
    def of_d20(cls, user: UserId | None, roll: Roll, success: bool | None = None) -> Self:
        """Judge a d20 roll, where a natural 20 is a critical and a natural 1 a fumble. Return the verdict."""
        roll.judge(success, critical=roll.natural == 20, fumble=roll.natural == 1)
        return cls.of(user, roll)
