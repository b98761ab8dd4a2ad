"""The little that the door reads of Discord's events.

The stock models describe everything, with closed enums, so one new guild feature or channel type loses
the whole event. Here a kind is a plain number, and what is not named is never looked at.
"""

import time
from enum import IntEnum, IntFlag
from typing import Any, Literal

from nonebot.adapters.discord.event import NoticeEvent
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field

from tabard.game import without_numbers


class Permission(IntFlag):
    """The bits of Discord's permissions that the bot looks at or asks for."""

    ADMINISTRATOR = 1 << 3
    MANAGE_GUILD = 1 << 5
    VIEW_CHANNEL = 1 << 10
    SEND_MESSAGES = 1 << 11
    EMBED_LINKS = 1 << 14
    ATTACH_FILES = 1 << 15
    MANAGE_THREADS = 1 << 34
    SEND_MESSAGES_IN_THREADS = 1 << 38


ADMIN = int(Permission.ADMINISTRATOR | Permission.MANAGE_GUILD)
"""The permissions of which either makes a user a table's admin."""


class InteractionKind(IntEnum):
    """The types of interaction that the bot answers."""

    COMMAND = 2
    BUTTON = 3
    AUTOCOMPLETE = 4


class Member(BaseModel):
    """A user's nickname, roles and rights in one server."""

    user: "User | None" = None
    nick: str | None = None
    roles: list[str] = []
    permissions: int = 0
    """The member's permissions in the channel at hand. Only an interaction carries them."""


class User(BaseModel):
    """A Discord account."""

    id: str
    username: str = ""
    global_name: str | None = None
    bot: bool = False
    member: Member | None = None

    def name(self, member: Member | None) -> str:
        """Return what the user is called: their nickname in the server, or else their own name."""
        return without_numbers((member and member.nick) or "") or self.global_name or self.username


class Overwrite(BaseModel):
    """What a channel allows and denies one role or user."""

    id: str
    """The id of the role or the user."""
    allow: int
    deny: int


class Channel(BaseModel):
    """A channel, a thread or a DM."""

    id: str
    type: int = 0
    guild_id: str | None = None
    parent_id: str | None = None
    flags: int = 0
    permission_overwrites: tuple[Overwrite, ...] = ()

    @property
    def is_obfuscated(self) -> bool:
        """Whether the bot can't see it. Discord then gives made-up overwrites that shut everyone out."""
        return bool(self.flags & 1 << 17)

    @property
    def is_thread(self) -> bool:
        """Whether it is a thread of any kind."""
        return self.type in (10, 11, 12)

    @property
    def is_private_thread(self) -> bool:
        """Whether only invited members and moderators can see it."""
        return self.type == 12

    @property
    def home(self) -> str:
        """The channel whose table it plays at. Any other channel's parent is a mere category."""
        return self.parent_id if self.is_thread and self.parent_id else self.id


class Option(BaseModel):
    """An option of a slash command as it was filled in, or a subcommand with its options."""

    name: str
    type: int
    value: Any = None
    focused: bool = False
    options: list["Option"] = []


class SentFile(BaseModel):
    """A file that is attached to a message or a slash command."""

    filename: str = ""
    size: int = 0
    url: str = ""


class Resolved(BaseModel):
    """The users and files that a slash command's options name, by id."""

    users: dict[str, User] = {}
    members: dict[str, Member] = {}
    attachments: dict[str, SentFile] = {}


class Input(BaseModel):
    """A command's name and options, or a button's id."""

    name: str = ""
    options: list[Option] = []
    resolved: Resolved | None = None
    custom_id: str = ""


class Quoted(BaseModel):
    """The message that another replies to."""

    author: User | None = None
    content: str = ""
    attachments: tuple[SentFile, ...] = ()


class GatewayEvent(NoticeEvent):
    """Any event that is passed to the door. NoneBot sees it as a notice."""

    model_config = ConfigDict(extra="ignore")

    id: str
    channel_id: str = Field(validation_alias=AliasChoices("channel_id", AliasPath("channel", "id")))
    guild_id: str | None = None
    member: Member | None = None

    def get_event_description(self) -> str:
        """Return the id. The stock text would log what people type, and the interaction's token."""
        return self.id


class Interaction(GatewayEvent):
    """A slash command, a pressed button, or a request for suggestions."""

    type: int
    application_id: str
    token: str
    data: Input
    channel: Channel | None = None
    user: User | None = None
    locale: str = ""
    guild_locale: str = ""
    received: float = Field(default_factory=time.monotonic)

    @property
    def author(self) -> User:
        """The user, whom Discord gives inside a member in a server."""
        user = self.member.user if self.member else self.user
        assert user is not None
        return user


class Post(GatewayEvent):
    """A message that somebody typed."""

    type: int = 0
    author: User
    content: str = ""
    attachments: tuple[SentFile, ...] = ()
    mentions: tuple[User, ...] = ()
    message_reference: dict[str, Any] | None = None
    referenced_message: Quoted | None = None
    mention_roles: list[str] = []
    webhook_id: str | None = None
    application_id: str | None = None
    self_id: str

    @property
    def is_relayed(self) -> bool:
        """Whether a webhook posted it for somebody, as PluralKit does, and not as an app's own answer."""
        return self.webhook_id not in (None, self.application_id)

    @property
    def is_speech(self) -> bool:
        """Whether a person said it. Kinds 1 to 18 are Discord's own notices, such as a thread's name."""
        return (self.is_relayed or not self.author.bot) and not 1 <= self.type <= 18

    @property
    def is_arrival(self) -> bool:
        """Whether it is Discord's notice that a person has joined. It needs no privileged intent."""
        return self.type == 7 and not self.author.bot


class Edit(Post):
    """A message as it stands after its author has changed it."""

    message_id: str


class Deletion(GatewayEvent):
    """The deletion of one or more messages."""

    ids: list[str]


class JoinOrKick(GatewayEvent):
    """The bot's joining of a server, or its removal from one. Its `channel_id` is the server's id.

    A channel that the bot has `lost`, with its server or by being deleted, has an event of its own.
    """

    kind: Literal["joined", "kicked", "lost"]
