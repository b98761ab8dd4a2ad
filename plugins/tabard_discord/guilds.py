"""What a typed message doesn't say about itself: its author's rights, its server's locale, its thread."""

from dataclasses import dataclass, field
from typing import Any

from tabard_discord.events import Channel, Permission, Post
from tabard_discord.rest import Rest


@dataclass(slots=True)
class Guild:
    owner: str = ""
    locale: str = ""
    roles: dict[str, int] = field(default_factory=dict)
    """Each role's permissions. The role that everyone has shares the server's id."""
    homes: dict[str, str] = field(default_factory=dict)
    """For each channel or thread, the channel whose table it plays at."""


class Guilds:
    """Kept up to date by the gateway's events."""

    def __init__(self, rest: Rest) -> None:
        self._rest = rest
        self._guilds: dict[str, Guild] = {}

    def __getitem__(self, id: str) -> Guild:
        return self._guilds.setdefault(id, Guild())

    def note(self, kind: str, data: Any) -> None:
        match kind:
            case "GUILD_CREATE" | "GUILD_UPDATE" if not data.get("unavailable"):
                guild = self[data["id"]]
                guild.owner, guild.locale = data["owner_id"], data.get("preferred_locale", "")
                guild.roles = {role["id"]: int(role["permissions"]) for role in data["roles"]}
                for channel in map(
                    Channel.model_validate, data.get("channels", []) + data.get("threads", [])
                ):
                    guild.homes[channel.id] = channel.home
            case "GUILD_DELETE":
                self._guilds.pop(data["id"], None)
            case "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE":
                self[data["guild_id"]].roles[data["role"]["id"]] = int(data["role"]["permissions"])
            case "GUILD_ROLE_DELETE":
                self[data["guild_id"]].roles.pop(data["role_id"], None)
            case "CHANNEL_CREATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self[data["guild_id"]].homes[data["id"]] = Channel.model_validate(data).home
            case "CHANNEL_DELETE" | "THREAD_DELETE":
                self[data["guild_id"]].homes.pop(data["id"], None)

    def permissions(self, guild_id: str, post: Post) -> int:
        """The author's, across the server. No channel can grant or deny the two that make an admin."""
        guild = self[guild_id]
        permissions = int(Permission.ADMINISTRATOR) if post.author.id == guild.owner else 0
        for role in (guild_id, *(post.member.roles if post.member else ())):
            permissions |= guild.roles.get(role, 0)
        return permissions

    async def home(self, guild_id: str, channel_id: str) -> str:
        homes = self[guild_id].homes
        if channel_id not in homes:
            homes[channel_id] = Channel(**await self._rest.call("GET", f"channels/{channel_id}")).home
        return homes[channel_id]
