"""What an account's door needs of its client, whichever protocol that speaks."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cachetools import FIFOCache

from tabard.doors import Delivery
from tabard_qq.account.events import Piece, Post, Quoted, SentFile

MAX_UPLOAD_SECONDS = 120
FORWARDER = "Tabard"
"""The name over each of the messages that are forwarded together."""
_MAX_REMEMBERED_MESSAGES = 2_000


class CallFailed(Exception):
    """A call that was refused, or never reached the client. The message is fit for the log."""


class NoSuchAction(CallFailed):
    """A call that this client doesn't have."""


class Unconfirmed(CallFailed):
    """A call that had no answer, and may have been carried out."""


NO_ANSWER = (CallFailed, TimeoutError, AttributeError, LookupError, TypeError, ValueError)
"""What a question to a client raises if it fails, takes too long or gets an answer of the wrong shape."""


class Client(ABC):
    """One protocol's connection to an account. It outlasts the sockets. A failed call raises `CallFailed`."""

    def __init__(self, account: int) -> None:
        self.account = account
        self.is_logged_in = True
        self.sent: FIFOCache[str, str] = FIFOCache(_MAX_REMEMBERED_MESSAGES)
        """How each of the latest messages starts, by its id, since a quote may hold only the id."""

    @property
    @abstractmethod
    def is_connected(self) -> bool:
        """Whether events can arrive. A client stays connected when QQ logs its account out."""

    @abstractmethod
    async def send(self, to: Delivery, message: list[Piece]) -> str:
        """Send one message, and return its id, which is empty if the client gives none."""

    @abstractmethod
    async def forward(self, to: Delivery, messages: list[list[Piece]]) -> str:
        """Send several messages folded into one, and return its id."""

    @abstractmethod
    async def upload(self, to: Delivery, name: str, source: Path | str) -> None:
        """Send a file from a path, or from a `base64://` address."""

    @abstractmethod
    async def show_work(self, post: Post, done: asyncio.Event) -> None:
        """Show, if the client can, that the bot is working on a post, until the event is set."""

    @abstractmethod
    async def quoted_by(self, post: Post) -> Quoted:
        """Fetch the message that a post replies to. It has no file unless it is from the same chat."""

    @abstractmethod
    async def address_of(self, file: SentFile) -> str:
        """Return a fresh address from which a file can be downloaded."""

    async def content_of(self, file: SentFile) -> bytes | None:
        """Return a file's content, if the client can send that itself."""
        return None

    @abstractmethod
    async def role_of(self, group: int, user: int) -> str:
        """Return `owner`, `admin` or `member`, from no cache. It fails for a stranger."""

    @abstractmethod
    async def members_of(self, group: int) -> list[Mapping[str, Any]]:
        """Return a group's members, each with a `user_id`."""

    @abstractmethod
    async def nickname_of(self, user: int) -> str:
        """Return anyone's nickname."""

    @abstractmethod
    async def name_of_group(self, group: int) -> str:
        """Return a group's name."""

    @abstractmethod
    async def groups(self) -> list[Mapping[str, Any]]:
        """Return the account's groups, each with a `group_id` and a `group_name`."""

    @abstractmethod
    async def set_card(self, group: int, user: int, card: str) -> None:
        """Set a member's name in a group."""

    @abstractmethod
    async def leave(self, group: int) -> None:
        """Leave a group."""

    @abstractmethod
    async def answer(self, ticket: Mapping[str, Any], approve: bool) -> bool:
        """Answer an invitation. Return False if its ticket is another protocol's."""
