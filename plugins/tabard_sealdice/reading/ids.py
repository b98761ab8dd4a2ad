"""SealDice's ids of users and chats, as Tabard's."""

import re

from tabard.game import UserId, private_chat_of

_USER = re.compile(r"(QQ|DISCORD):([0-9]{1,20})")
_GROUP = re.compile(r"(QQ(?=-Group)|DISCORD(?=-CH-Group))(?:-CH)?-Group:([0-9]{1,20})")
_PLACE = re.compile(r"(.+)-((?:QQ|DISCORD):[0-9]+)")
_PLATFORM = re.compile(r"(?:PG-)?(QQ-CH|[A-Za-z]{1,20})[A-Za-z-]{0,30}:")


class OtherPlatform(Exception):
    """An id is of a platform that Tabard doesn't serve. The message is SealDice's name for that."""


def user_of(id: str) -> UserId | None:
    """Return the user that an id means, or None if it is no user's on QQ or Discord."""
    return f"{match[1].lower()}:{match[2]}" if (match := _USER.fullmatch(id)) else None


def chat_of(id: str) -> str | None:
    """Return the group or private chat that an id means, or None if it is no chat's on QQ or Discord."""
    if id.startswith("PG-") and (user := user_of(id[3:])):
        return private_chat_of(user)
    return f"{match[1].lower()}:{match[2]}" if (match := _GROUP.fullmatch(id)) else None


def place_of(id: str) -> tuple[str, UserId] | None:
    """Return the chat and the user in an id that joins the two, or None for any other."""
    if (match := _PLACE.fullmatch(id)) and (chat := chat_of(match[1])) and (user := user_of(match[2])):
        return chat, user
    return None


def unusable(id: str) -> Exception:
    """Return what to raise for an id that means nothing here."""
    match = _PLATFORM.match(id)
    return OtherPlatform(match[1]) if match and match[1] not in ("QQ", "DISCORD") else ValueError(id)
