"""Platforms, which are where users and their ids live, and what the engine can ask of their doors."""

import asyncio
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Protocol

from tabard.actions import Reply, Request
from tabard.game import Chat, Membership, Origin, UserId
from tabard.game.people import CONSOLE, GUEST, platform_of, private_chat_of, user_of_chat
from tabard.text import narrow, one_line
from tabard.wording import Lang, Text, catalog, say

MAX_ID_CHARS = 100
SHOWN_ID_CHARS = 4
_MAX_WHOLE_ID_CHARS = 12


@dataclass(frozen=True)
class Platform:
    """A service's ids and the defaults of its tables. All the doors to that service share them.

    Example:
        `register_platform(Platform("irc", has_numeric_ids=False))` describes ids such as `irc:ann`.
    """

    name: str
    """What comes before the colon in the ids of its users, chats and tables."""
    lang: Lang = "en"
    """The language that its tables start with, unless the operator has set one."""
    system: str = "dnd"
    """The rule system that its tables start with."""
    has_groups: bool = True
    """Whether it has group chats, whose members and admins only the platform knows."""
    has_numeric_ids: bool = True
    """Whether a typed id is read as a number. If not, it is taken exactly as it is typed."""
    group_prefix: str | None = None
    """What other bots write before the colon in a group's id, in lower case. It is understood too."""
    lacks: frozenset[str] = frozenset()
    """The kinds of `Request` that no bot can carry out there. A command that needs one is refused."""
    holds_unconfirmed: bool = False
    """Whether its door keeps a private part until its reader is known to be a member, so none is dropped."""
    normal_id: Callable[[str], str] = str
    """Returns an id that is no number as the platform spells it, however it was typed."""
    title: str = ""
    """What people call it, if that is not its name."""

    @property
    def shown_name(self) -> str:
        """What stands beside a speaker's name in a chat on another platform."""
        return self.title or self.name

    def chat(self, id: str, lang: Lang | None = None, is_private: bool = False) -> Chat:
        """Return a chat that is a table of its own.

        Args:
            id: The platform's own id of the group, or for a private chat that of the user.
            lang: The operator's choice of language, if there is one.
            is_private: Whether only that one user can read the chat.
        """
        full = private_chat_of(f"{self.name}:{id}") if is_private else f"{self.name}:{id}"
        return Chat(full, full, lang or self.lang, self.system, is_private)

    def read_id(self, typed: str) -> str | None:
        """Return the full id for what somebody has typed after the colon, or None if that is no id here."""
        if not self.has_numeric_ids:
            return one_line(f"{self.name}:{self.normal_id(typed)}", MAX_ID_CHARS) if typed else None
        return f"{self.name}:{int(digits)}" if re.fullmatch("[0-9]{1,20}", digits := narrow(typed)) else None


class Doors(Protocol):
    """What a platform's doors can do unasked, or for a call that came by another door.

    `Engine.platforms` holds one of these for each platform that has a door.
    """

    @property
    def accounts(self) -> list[str]:
        """The bot's accounts that are connected and logged in."""

    @property
    def logged_out(self) -> list[str]:
        """The accounts whose client is connected, though the platform has ended their login."""

    @property
    def is_failing(self) -> bool:
        """Whether the platform seems to be down, so that what it has just refused may go later."""

    @property
    def invitation(self) -> str | None:
        """The address at which somebody can add the bot to their group, if the platform has one."""

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        """Return the names of the groups that the bot is in, by id, or None if the platform can't say.

        Of a server's many channels, only those among `used` are given. With none, the server itself is.
        """

    async def tell(self, user: UserId, text: Text) -> bool:
        """Send a private message, and return whether it went."""

    async def membership(self, chat: str, user: UserId) -> Membership | None:
        """Return what a user is in a group chat now, or None if the platform can't say in a few seconds."""

    async def fulfil(self, request: Request) -> bool:
        """Carry out a request, and return whether it was done."""

    async def post(self, reply: Reply) -> bool:
        """Deliver a reply, with its requests, as if its call had been typed in its origin's chat.

        Returns:
            False if the platform has refused its public parts.
        """

    async def show_work(self, chat: Chat, done: asyncio.Event) -> None:
        """Show a chat that the bot is working on a reply to post there, until the event is set."""


known_platforms = {
    name: Platform(name, has_groups=False, has_numeric_ids=False)
    for name in ("terminal", CONSOLE, platform_of(GUEST))
}
"""Every described platform, by name. The first three are the terminal's, the console's and friends'."""

door_platforms: dict[str, str] = {}
"""The name of each door's platform, by the name of the door."""


def register_platform(platform: Platform) -> Platform:
    """Describe a platform, and return it. Do this on import, since shell commands need it too."""
    known_platforms[platform.name] = platform
    return platform


def platform_for(id: str) -> Platform:
    """Return the platform of a user, a chat or a table. One that nobody has described has the defaults."""
    return known_platforms.get(name := platform_of(id)) or Platform(name)


def describe_chat(id: str) -> Text:
    """Return a group chat's name for people elsewhere, such as `QQ group 30001`. A long id is cut."""
    platform, own = platform_for(id), id.partition(":")[2]
    key = f"{platform.name}.chat"
    short = f"…{own[-SHOWN_ID_CHARS:]}" if len(own) > _MAX_WHOLE_ID_CHARS else own
    return say(key, id=short) if key in catalog and not user_of_chat(id) else id


def came_by_platform_of(id: str, origin: Origin) -> bool:
    """Whether a call came by a door of the platform that a chat or a table is on, and not by a page, say."""
    return door_platforms.get(origin.door, origin.door) == platform_of(id)


def came_from_group(origin: Origin) -> bool:
    """Whether a call was made in a platform's group chat itself."""
    chat = origin.chat
    return not chat.is_private and came_by_platform_of(chat.id, origin) and platform_for(chat.id).has_groups
