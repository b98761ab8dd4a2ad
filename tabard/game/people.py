"""Who is speaking, where, and who may see what."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Final, Protocol, TypeAlias, TypeVar

from tabard.text import one_line
from tabard.wording import Lang

MAX_NAME_CHARS = 64

UserId: TypeAlias = str
"""A platform and an id: `qq:123`."""

Audience: TypeAlias = str
"""`TABLE`, `KEEPERS`, or one user's id."""

TABLE: Final[Audience] = "table"
KEEPERS: Final[Audience] = "keepers"

OPERATOR: Final[UserId] = "operator:shell"
"""Whoever runs the `tabard` command. They change tables without playing at them."""
NARRATOR: Final[UserId] = "gm:narrator"
"""The model while it runs a story. It has a keeper's rights over play, and no character."""
FORGOTTEN: Final[UserId] = "forgotten:?"
"""What `/forget me` leaves in the place of a user's id."""
CONSOLE: Final = "console"
"""The door of the operator's console, and the platform of its one user."""
GUEST: Final = "web:"
"""How the id of an invited friend starts."""


def platform_of(id: str) -> str:
    """Return the platform in the id of a user, chat or table: `qq` for `qq:123`."""
    return id.partition(":")[0]


def private_chat_of(user: UserId) -> str:
    """Return the id of a user's private chat, and of the table that it is: `qq:private:123` for `qq:123`."""
    return user.replace(":", ":private:", 1)


def user_of_chat(chat: str) -> UserId | None:
    """Return the user whose private chat or table has this id, or None for a group's."""
    platform, _, id = chat.partition(":")
    return f"{platform}:{id.removeprefix('private:')}" if id.startswith("private:") else None


class Membership(StrEnum):
    """What a platform says that a user is in a group chat."""

    NONE = "none"
    """They are not in the group, or can't see the channel."""
    MEMBER = "member"
    ADMIN = "admin"


class Addressed(Protocol):
    """Anything that has an audience."""

    @property
    def audience(self) -> Audience:
        """Who may see it."""


T = TypeVar("T", bound=Addressed)


@dataclass(frozen=True, slots=True)
class Viewer:
    """Whoever is about to be shown something. `Viewer()` is the whole table at once."""

    user: UserId | None = None
    is_keeper: bool = False

    def sees(self, audience: Audience) -> bool:
        """Whether the viewer is in an audience."""
        return audience in (TABLE, self.user) or (audience == KEEPERS and self.is_keeper)

    def filter(self, items: Iterable[T]) -> list[T]:
        """Return the items that the viewer may see. Every change, roll and result passes through it."""
        return [item for item in items if self.sees(item.audience)]


@dataclass(slots=True)
class Speaker:
    """A user who makes a call, as their platform describes them."""

    user: UserId
    name: str
    is_admin: bool = False
    is_anonymous: bool = False
    is_visitor: bool = False
    """Whether they speak in a linked chat, where their name and rank are not those at the table."""

    def __post_init__(self) -> None:
        self.name = one_line(self.name, MAX_NAME_CHARS) or self.user


@dataclass(frozen=True, slots=True)
class Chat:
    """A place where messages arrive. `lang` and `system` are what its table starts with."""

    id: str
    table: str
    """The id of the table that it plays at. It is the chat's own id unless several chats share a table."""
    lang: Lang
    system: str
    is_private: bool = False
    linked_from: str | None = None
    """The table that the chat would play at but for `/table link`. The engine fills it in."""
    is_lang_guessed: bool = False
    """Whether `lang` may differ between messages. The table then keeps the one that it first stores."""
    hides_calls: bool = False
    """Whether others see a call only by its reply, as on a page."""
    is_bridged: bool = False
    """Whether its link is a `/table bridge`. The engine fills it in."""

    @property
    def is_solo(self) -> bool:
        """Whether it is a private chat that is a table of its own."""
        return self.is_private and self.linked_from is None

    @property
    def is_aside(self) -> bool:
        """Whether it is a private chat that plays at another table. What is said there stays there."""
        return self.is_private and self.linked_from is not None


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a call comes from. A door vouches for it; nothing in a call's arguments can alter it."""

    door: str
    chat: Chat
    speaker: Speaker
    acting_for: UserId | None = None
    """The player whom the narrator is answering."""

    @property
    def player(self) -> UserId:
        """The user whose character a call is about, unless the call names another."""
        return self.acting_for or self.speaker.user

    @property
    def is_overheard(self) -> bool:
        """Whether others saw the call being made."""
        return not (self.chat.is_private or self.chat.hides_calls)


def console_origin(lang: Lang = "en") -> Origin:
    """Return the origin of what the operator does in the console, and of what happens to the whole bot."""
    id = f"{CONSOLE}:operator"
    return Origin(CONSOLE, Chat(id, id, lang, "", is_private=True), Speaker(id, CONSOLE, is_admin=True))
