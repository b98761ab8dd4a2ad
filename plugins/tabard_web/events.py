"""What pages are shown of a table's messages and replies, and to whom."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic_core import to_json

from tabard.actions import Message, Part, Reply
from tabard.game import TABLE, Audience, Origin, UserId, Viewer
from tabard.text import clip
from tabard_web.dice_display import drawn
from tabard_web.schemas import shown_part

MAX_EVENTS = 300
MAX_BACKLOG_BYTES = 300_000
_MAX_TALK_CHARS = 4_000
_MAX_ROLLS = 30


class Piece(NamedTuple):
    """One encoded part or roll, and who may see it."""

    audience: Audience
    json: bytes
    is_off_record: bool = False


class Reader(NamedTuple):
    """The rights of whoever is at a page."""

    viewer: Viewer
    may_administer: bool
    chat: str = ""
    """The chat through which they play: the table's own, or one that is bridged to it."""


class Event(NamedTuple):
    """One message or reply. It is encoded once, in pieces, so that a page costs only a filter and a join."""

    number: int
    """Its id, which is higher than that of every earlier event."""
    head: bytes
    """The JSON object of the fields that everyone sees."""
    parts: Sequence[Piece]
    user: UserId = ""
    sources: Sequence[str] = ()
    """The ids by which a recall may name it."""
    rolls: Sequence[Piece] = ()
    keepers: Sequence[UserId] = ()
    """Those for whom its keepers' parts were meant."""
    only_for: str = ""
    """For talk that its chat doesn't pass on, that chat."""

    @property
    def size(self) -> int:
        """The encoded length in bytes."""
        return len(self.head) + sum(len(piece.json) for piece in (*self.parts, *self.rolls))

    def seen_by(self, reader: Reader) -> bytes | None:
        """Return the event's JSON with only what a reader may see, or None if that is nothing."""
        if self.only_for not in ("", reader.chat):
            return None
        viewer = reader.viewer
        # Becoming the keeper must not open what earlier keepers were told.
        if not (reader.may_administer or viewer.user in self.keepers):
            viewer = Viewer(viewer.user)
        if not (parts := viewer.filter(self.parts)):
            return None
        shown, rolls = (b",".join(piece.json for piece in e) for e in (parts, viewer.filter(self.rolls)))
        return b'{"id":"%d",%s,"parts":[%s],"rolls":[%s]}' % (self.number, self.head[1:-1], shown, rolls)


def talk_event(number: int, at: float, message: Message, only_for: str = "") -> Event:
    """Return the event for a typed line."""
    text = clip(message.text, _MAX_TALK_CHARS).encode(errors="replace").decode()
    parts = [Piece(TABLE, to_json({"audience": TABLE, "text": [(text, "plain")]}))] if text.strip() else []
    sources = [message.id] if message.id else []
    head, user = _head("talk", at, message.origin), message.origin.speaker.user
    return Event(number, head, parts, user, sources, only_for=only_for)


def reply_event(number: int, at: float, reply: Reply) -> Event:
    """Return the event for a reply."""
    user, parts = reply.origin.speaker.user, list(map(_piece, reply.parts))
    rolls = [
        Piece(
            r.audience,
            to_json({"expression": r.expression, "total": r.total, "dice": drawn(r), **r.judgement}),
        )
        for r in reply.rolls[:_MAX_ROLLS]
    ]
    keepers = (*reply.keepers, user) if reply.speaker.is_keeper else reply.keepers
    return Event(number, _head("reply", at, reply.origin), parts, user, [reply.id], rolls, keepers)


def recall_event(number: int, withdrawn: Sequence[Event]) -> Event:
    """Return the event that takes others off the pages that have them."""
    ids = [str(event.number) for event in withdrawn]
    return Event(number, to_json({"kind": "recall", "ids": ids}), [Piece(TABLE, b"")])


def _head(kind: str, at: float, origin: Origin) -> bytes:
    speaker = origin.speaker
    return to_json({"kind": kind, "at": at, "user": speaker.user, "name": speaker.name, "door": origin.door})


def _piece(part: Part) -> Piece:
    return Piece(part.audience, to_json(shown_part(part, with_files=False)), part.off_record)
