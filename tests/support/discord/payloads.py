"""Discord's objects, with every field that its documentation requires."""

import itertools
from typing import NamedTuple

ADMINISTRATOR, MANAGE_GUILD = 1 << 3, 1 << 5
VIEW_CHANNEL, SEND_MESSAGES, EMBED_LINKS, ATTACH_FILES = 1 << 10, 1 << 11, 1 << 14, 1 << 15
MANAGE_NICKNAMES, MANAGE_THREADS, SEND_IN_THREADS = 1 << 27, 1 << 34, 1 << 38
EVERYONE = VIEW_CHANNEL | SEND_MESSAGES | SEND_IN_THREADS | 1 << 31  # The last is to use commands.
BOT_ROLE = str(EMBED_LINKS | ATTACH_FILES | MANAGE_NICKNAMES)
APPLICATION, GUILD, CATEGORY = "900", "700", "701"
WHEN = "2026-01-01T00:00:00+00:00"

_ids = itertools.count(10**18)


def snowflake():
    return str(next(_ids))


class Person(NamedTuple):
    id: str
    name: str
    rights: int = 0
    """Permissions beyond everyone's. They come from a role whose id is this number."""

    @property
    def user(self):
        names = {"username": f"user{self.id}", "global_name": self.name, "discriminator": "0"}
        return {"id": self.id, **names, "avatar": None, "bot": self is BOT}

    @property
    def member(self):
        roles = [str(self.rights)] if self.rights else []
        return {"nick": None, "roles": roles, "joined_at": WHEN, "deaf": False, "mute": False, "flags": 0}

    def __str__(self):
        return f"<@{self.id}>"


BOT, OWNER = Person(APPLICATION, "Tabard", int(BOT_ROLE)), Person("100", "Olga")
ANN, BOB, KIM = Person("101", "Ann"), Person("102", "Bob"), Person("103", "Kim", MANAGE_GUILD)
EVERYBODY = (BOT, OWNER, ANN, BOB, KIM)


def obfuscated(channel):
    """A channel as the gateway gives it to a bot that can't see it."""
    shut = {"id": GUILD, "type": 0, "allow": "0", "deny": str(VIEW_CHANNEL)}
    return {**channel, "name": "___hidden___", "flags": 1 << 17, "permission_overwrites": [shut]}


def permissions(user, member, channel):
    """What a member may do in a channel that is no thread."""
    granted = EVERYONE
    for role in member["roles"]:
        granted |= int(role)
    if user == OWNER.id or granted & ADMINISTRATOR:
        return 2**53 - 1
    overwrites = {each["id"]: each for each in channel.get("permission_overwrites", [])}
    for ids in ([GUILD], member["roles"], [user]):
        allow = deny = 0
        for each in filter(None, map(overwrites.get, ids)):
            allow, deny = allow | int(each["allow"]), deny | int(each["deny"])
        granted = granted & ~deny | allow
    return granted if granted & VIEW_CHANNEL else 0


def guild(channels):
    roles = {GUILD: EVERYONE, **{str(each): each for each in (MANAGE_GUILD, ADMINISTRATOR, MANAGE_THREADS)}}
    return {
        "id": GUILD,
        "owner_id": OWNER.id,
        "preferred_locale": "en-US",
        "features": ["GUILD_TAGS"],
        "roles": [
            *({"id": id, "permissions": str(permissions)} for id, permissions in roles.items()),
            {"id": BOT_ROLE, "name": BOT.name, "permissions": BOT_ROLE, "tags": {"bot_id": BOT.id}},
        ],
        "channels": [channel for channel in channels if channel["type"] == 0],
        "threads": [channel for channel in channels if channel["type"] in (11, 12)],
    }


def interaction(kind, data, person, channel, granted):
    if "guild_id" in channel:
        member = {**person.member, "user": person.user, "permissions": str(granted)}
        where = {"guild_id": GUILD, "guild_locale": "en-US", "member": member, "context": 0}
        where["guild"] = {"id": GUILD, "locale": "en-US", "features": []}
    else:
        where = {"user": person.user, "context": 1}
    id = snowflake()
    return {
        "id": id,
        "token": f"token-{id}",
        "application_id": APPLICATION,
        "type": kind,
        "data": data,
        "channel": channel,
        "channel_id": channel["id"],
        "locale": "en-US",
        "version": 1,
        "app_permissions": str(EVERYONE),
        "entitlements": [],
        "authorizing_integration_owners": {"0": channel.get("guild_id", "0")},
        "attachment_size_limit": 10 * 2**20,
        **where,
    }


def message(content, person, channel, mentions=()):
    where = {"guild_id": GUILD, "member": person.member} if "guild_id" in channel else {}
    return {
        "id": snowflake(),
        "type": 0,
        "channel_id": channel["id"],
        "author": person.user,
        "content": content,
        "timestamp": WHEN,
        "edited_timestamp": None,
        "mentions": [{**each.user, "member": each.member} for each in mentions],
        **dict.fromkeys(("tts", "mention_everyone", "pinned"), False),
        **{name: [] for name in ("mention_roles", "attachments", "embeds")},
        **where,
    }
