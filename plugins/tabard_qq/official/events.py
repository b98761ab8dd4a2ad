"""The official API's events, read as far as they go.

The adapter's own models drop a message that lacks any field, and print it in the log.
"""

import logging
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any

from nonebot.adapters import qq
from pydantic import AliasChoices, AliasPath, BaseModel, Field, OnErrorOmit, ValidationError, WrapValidator
from pydantic_core import PydanticUseDefault

from tabard_qq.official import QQBOT

log = logging.getLogger(__name__)

OPENID = r"^[0-9A-Za-z_-]{1,64}$"
"""An openid becomes part of an address, so nothing else may pass for one."""


def _or_default(value: Any, validate: Any) -> Any:
    with suppress(ValidationError):
        return validate(value)
    raise PydanticUseDefault


_Lenient = WrapValidator(_or_default)
_Text = Annotated[str, _Lenient]
_Flag = Annotated[bool, _Lenient]
_OpenId = Annotated[str, Field(pattern=OPENID)]


def _first_of(*places: str, **options: Any) -> Any:
    """Return a field that is read from the first of some dotted paths that the event has."""
    return Field(validation_alias=AliasChoices(*(AliasPath(*each.split(".")) for each in places)), **options)


class Kind(StrEnum):
    """The kinds of event that the door reads."""

    MENTION = "GROUP_AT_MESSAGE_CREATE"
    GROUP_TALK = "GROUP_MESSAGE_CREATE"
    PRIVATE_TALK = "C2C_MESSAGE_CREATE"
    PRESS = "INTERACTION_CREATE"
    JOINED = "GROUP_ADD_ROBOT"
    KICKED = "GROUP_DEL_ROBOT"
    GROUP_OPENED = "GROUP_MSG_RECEIVE"
    GROUP_CLOSED = "GROUP_MSG_REJECT"
    MEMBER_CAME = "GROUP_MEMBER_ADD"
    MEMBER_LEFT = "GROUP_MEMBER_REMOVE"
    BEFRIENDED = "FRIEND_ADD"
    UNFRIENDED = "FRIEND_DEL"
    FRIEND_OPENED = "C2C_MSG_RECEIVE"
    FRIEND_CLOSED = "C2C_MSG_REJECT"


MESSAGES = (Kind.MENTION, Kind.GROUP_TALK, Kind.PRIVATE_TALK)
_KINDS = frozenset(Kind)


class Person(BaseModel):
    """A message's author, or somebody whom it mentions."""

    id: _Text = ""
    member_openid: _Text = ""
    username: _Text = ""
    member_role: _Text = ""
    bot: _Flag = False
    is_you: _Flag = False


class SentFile(BaseModel):
    """An attachment."""

    url: str
    filename: _Text = ""
    content_type: _Text = ""
    size: Annotated[int, _Lenient] = 0


class Quote(BaseModel):
    """The message that another replies to."""

    content: _Text = ""
    author: Annotated[Person, _Lenient] = Field(default_factory=Person)
    attachments: Annotated[list[OnErrorOmit[SentFile]], _Lenient] = Field(default_factory=list)


class ChatEvent(qq.Event):
    """Anything that has happened in a group or a private chat."""

    kind: Kind
    id: _Text = ""
    """The id of the message, or of the press."""
    group: _OpenId | None
    user: _OpenId = _first_of(
        "author.member_openid",
        "author.user_openid",
        "author.id",
        "group_member_openid",
        "member_openid",
        "op_member_openid",
        "user_openid",
        "openid",
    )
    author: Annotated[Person, _Lenient] = Field(default_factory=Person)
    content: _Text = ""
    mentions: Annotated[list[OnErrorOmit[Person]], _Lenient] = Field(default_factory=list)
    attachments: Annotated[list[OnErrorOmit[SentFile]], _Lenient] = Field(default_factory=list)
    message_type: Annotated[int, _Lenient] = 0
    msg_elements: Annotated[list[OnErrorOmit[Quote]], _Lenient] = Field(default_factory=list)
    button: _Text = _first_of("data.resolved.button_data", default="")

    @cached_property
    def chat(self) -> str:
        """The full id of the chat."""
        return QQBOT.chat(self.group or self.user, is_private=not self.group).id

    @property
    def quote(self) -> Quote | None:
        """The message that this one replies to. Forwarded messages have elements too, and are no reply."""
        return self.msg_elements[0] if self.message_type == 103 and self.msg_elements else None

    @property
    def key(self) -> str:
        """What a reply names the event by. It is the same if QQ sends the event again."""
        return self.id if self.kind in MESSAGES else self.event_id or self.id

    def get_type(self) -> str:
        return "notice"

    def get_event_name(self) -> str:
        return self.kind

    def get_event_description(self) -> str:
        return self.chat


def read_event(frame: dict[str, Any]) -> ChatEvent | None:
    """Return the event in one of the gateway's frames, or None if it is of no use."""
    kind, data = frame.get("t"), frame.get("d")
    if not (isinstance(kind, str) and kind in _KINDS and isinstance(data, dict)):
        return None
    # A group's event must not be taken for a private one, whatever it lacks, nor the other way round.
    is_from_group = kind.startswith("GROUP_") or (
        kind == Kind.PRESS and bool(data.get("group_member_openid"))
    )
    given = {name: value for name, value in data.items() if value not in (None, "")}
    group = data.get("group_openid") or data.get("group_id") or "" if is_from_group else None
    try:
        return ChatEvent.model_validate(
            {**given, "kind": kind, "group": group, "event_id": str(frame.get("id") or "")}
        )
    except ValidationError:
        log.warning("A %s event from QQ couldn't be read.", kind)
        return None
