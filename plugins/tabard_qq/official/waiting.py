"""What waits to be sent to a chat. It is stored, so that a restart loses none of it."""

import secrets
from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, Field

from tabard.game import Document, Owner, user_of_chat
from tabard.store import Store, Transaction
from tabard.wording import Lang

MAX_PIECES = 200
MAX_CHARS = 30_000
MAX_UNASKED_CHARS = 4_000
"""How much a group may have waiting from other chats. More than a few messages' worth, nobody reads."""


class Piece(BaseModel):
    """One delivery's text, or one file."""

    id: str = Field(default_factory=partial(secrets.token_hex, 8))
    user: str
    """Who caused it, or whom it is for. `/forget me` removes whatever has their id beside a `text`."""
    text: str
    """With `media`, what to say if that can't be sent."""
    lang: Lang
    at: float = 0
    """When it was made, so that a late one can say how late it is."""
    answers: str = ""
    """The key of the chat's own event that it answers, if any."""
    mentions: dict[str, str] = Field(default_factory=dict)
    """The openid for each `@name` in the text that calls on somebody."""
    buttons: list[tuple[str, str]] = Field(default_factory=list)
    """Each button's label and data."""
    media: str = ""
    """The `file_info` of an uploaded file."""


class Waiting(Document):
    """One chat's unsent pieces, the oldest first."""

    OWNER, COLLECTION, KEY = "table", "qqbot", "waiting"

    pieces: list[Piece] = []
    dropped: int = 0
    """How many there was no room for, which the chat has yet to be told."""

    def move_to(self, private_chat: Owner) -> None:
        """Add these pieces to those that wait for a private chat."""
        with Waiting.edit(private_chat) as waiting:
            waiting.pieces, waiting.dropped = [*waiting.pieces, *self.pieces], waiting.dropped + self.dropped
            waiting.trim(is_private=True)

    def trim(self, is_private: bool) -> None:
        """Drop what is past the limits: a user's newest pieces, or a group's oldest, the unasked first."""
        kept: list[Piece] = []
        chars = unasked_chars = 0
        by_worth = self.pieces if is_private else sorted(self.pieces, key=lambda p: bool(p.answers))[::-1]
        for piece in by_worth[:MAX_PIECES]:
            chars += len(piece.text)
            unasked_chars += 0 if is_private or piece.answers else len(piece.text)
            # One long narration from another chat stays, even if it alone is past the limit.
            if chars > MAX_CHARS or (unasked_chars > max(MAX_UNASKED_CHARS, len(piece.text))):
                break
            kept.append(piece)
        self.dropped += len(self.pieces) - len(kept)
        ids = {piece.id for piece in kept}
        self.pieces = [piece for piece in self.pieces if piece.id in ids]


def may_be_waiting(store: Store, chat: str) -> bool:
    """Whether anything waits for a chat. True also if only the disk could tell."""
    return store.glance(lambda view: Waiting.exists(Owner(view, chat))) is not False


async def load(store: Store, chat: str) -> Waiting | None:
    """Return what waits for a chat, if anything does."""
    if not may_be_waiting(store, chat):
        return None
    return await store.transact(lambda transaction: Waiting.find(Owner(transaction, chat)))


async def update(store: Store, chat: str, loaded: set[str], left: Sequence[Piece], told: int) -> set[str]:
    """Store what is left after some sending, and return the ids of all that then waits.

    Args:
        loaded: The ids of the pieces that were waiting before. One that has since been erased stays erased.
        left: What remains of those and of any new ones.
        told: How many dropped pieces the chat has now been told of.
    """

    def write(transaction: Transaction) -> set[str]:
        waiting = Waiting.load(owner := Owner(transaction, chat))
        erased = loaded - {piece.id for piece in waiting.pieces}
        unread = [piece for piece in waiting.pieces if piece.id not in loaded]
        waiting.pieces = [*unread, *(piece for piece in left if piece.id not in erased)]
        waiting.dropped = max(0, waiting.dropped - told)
        waiting.trim(is_private=user_of_chat(chat) is not None)
        if waiting.pieces or waiting.dropped:
            waiting.save(owner)
        else:
            Waiting.delete(owner)
        return {piece.id for piece in waiting.pieces}

    return await store.transact(write)
