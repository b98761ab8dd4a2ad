"""What an account hears, in a form that belongs to neither protocol."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from tabard.engine import platform_for
from tabard.game import Chat
from tabard.wording import Lang

EVERYONE = "all"


class Piece(NamedTuple):
    """A run of a message's text, a mention or a picture."""

    text: str
    """For a mention, the user's name if it is known. For a picture, its placeholder."""
    user: str = ""
    """The number of whoever is mentioned, or `EVERYONE`."""
    picture: str = ""
    """A picture's content, as a `base64://` address."""


class SentFile(NamedTuple):
    """What a client has said of a file. Any path that it gave is left out."""

    name: str
    id: str
    size: int
    """The length in bytes, or 0 if the client didn't say."""
    user: int
    group: int | None
    url: str = ""
    hash: str = ""


class Quoted(NamedTuple):
    """The message that another replies to."""

    author: str
    text: str
    file: SentFile | None = None


class Post(NamedTuple):
    """A message in a group or in private."""

    id: str
    """What the client's quotes and recalls name it by."""
    time: int
    user: int
    group: int | None
    pieces: list[Piece]
    nickname: str | None
    """None if the client must be asked for it."""
    card: str = ""
    role: str = ""
    is_anonymous: bool = False
    quote: str = ""
    """The id of the message that it replies to."""
    quoted: Quoted | None = None
    """That message, if the event held it."""
    file: SentFile | None = None

    @property
    def text(self) -> str:
        """Its text without the mentions."""
        return text_of(self.pieces)

    @property
    def fingerprint(self) -> int:
        """What is the same for every client and account that hears it, though each has its own id for it."""
        words = "".join(self.text.split())
        return hash((self.group, self.user, self.time, words, self.file and self.file.name))


class Notice(NamedTuple):
    """Anything else that has happened. Its kind and details are a `Happening`'s, or tell of a `file`."""

    kind: Literal[
        "recalled",
        "befriended",
        "invited",
        "joined",
        "kicked",
        "muted",
        "membership",
        "poked",
        "arrived",
        "uploaded",
    ]
    user: int
    """Who has done it, or whose membership has changed. It is 0 if the client didn't say."""
    group: int | None
    details: Mapping[str, Any] = {}


def text_of(pieces: list[Piece]) -> str:
    """Return the text of some pieces, without their mentions and pictures."""
    return "".join(piece.text for piece in pieces if not (piece.user or piece.picture))


def chat_of(event: Post | Notice, lang: Lang | None = None) -> Chat:
    """Return an event's group, or without one its user's private chat."""
    return platform_for("qq").chat(str(event.group or event.user), lang, is_private=not event.group)
