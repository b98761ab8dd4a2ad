"""The servers' roles, channels and locales, which a typed message doesn't carry, and members' rights."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from tabard.game import Membership
from tabard_discord.events import ADMIN, Channel, Member, Permission, Post
from tabard_discord.rest import Rest, RestError

_UNKNOWN_MEMBER, _UNKNOWN_USER = 10007, 10013


@dataclass(slots=True)
class Guild:
    """What the gateway has said of one server."""

    name: str = ""
    owner: str = ""
    locale: str = ""
    is_community: bool = False
    own_role: str = ""
    """The role that was made for the bot when it was invited. It has the bot's name."""
    roles: dict[str, int] = field(default_factory=dict)
    """Each role's permissions. The role that everyone has shares the server's id."""
    homes: dict[str, str] = field(default_factory=dict)
    """For each channel or thread, the channel whose table it plays at."""
    channels: dict[str, Channel] = field(default_factory=dict)
    """The channels that the gateway has described, and so keeps current."""
    names: dict[str, str] = field(default_factory=dict)
    """The names of its channels and roles, by id."""

    def note_names(self, things: Iterable[Any]) -> None:
        """Remember the names of some channels or roles."""
        self.names.update({thing["id"]: thing["name"] for thing in things if thing.get("name")})

    def note_channel(self, channel: Channel) -> None:
        """Remember a channel, and which channel's table it plays at."""
        self.channels[channel.id], self.homes[channel.id] = channel, channel.home


class Guilds:
    """The servers that the bot is in, by id, kept up to date by the gateway's events."""

    def __init__(self, rest: Rest) -> None:
        self._rest = rest
        self._guilds: dict[str, Guild] = {}
        self._self_id = ""
        self.leaving: set[str] = set()
        """The servers that the bot has asked to leave, so that going is not taken for a kick."""

    def __contains__(self, id: str) -> bool:
        return id in self._guilds

    def __getitem__(self, id: str) -> Guild:
        return self._guilds.setdefault(id, Guild())

    def note(self, kind: str, data: Any) -> None:
        """Update the servers from one of the gateway's events."""
        match kind:
            case "READY":
                self._self_id = data["user"]["id"]
                self._guilds.update({guild["id"]: self[guild["id"]] for guild in data["guilds"]})
            case "GUILD_CREATE" | "GUILD_UPDATE" if not data.get("unavailable"):
                guild = self[data["id"]]
                guild.owner, guild.locale = data["owner_id"], data.get("preferred_locale", "")
                guild.name = data.get("name", "")
                guild.is_community = "COMMUNITY" in data.get("features", ())
                guild.roles = {}
                for role in data["roles"]:
                    self._note_role(guild, role)
                channels = data.get("channels", []) + data.get("threads", [])
                guild.note_names(channels)
                for channel in channels:
                    guild.note_channel(Channel.model_validate({**channel, "guild_id": data["id"]}))
            case "GUILD_DELETE" if not data.get("unavailable"):
                self._guilds.pop(data["id"], None)
                self.leaving.discard(data["id"])
            case "GUILD_ROLE_CREATE" | "GUILD_ROLE_UPDATE":
                self._note_role(self[data["guild_id"]], data["role"])
            case "GUILD_ROLE_DELETE":
                self[data["guild_id"]].names.pop(data["role_id"], None)
                self[data["guild_id"]].roles.pop(data["role_id"], None)
            case "CHANNEL_CREATE" | "CHANNEL_UPDATE" | "THREAD_CREATE" | "THREAD_UPDATE":
                self[data["guild_id"]].note_names([data])
                self[data["guild_id"]].note_channel(Channel.model_validate(data))
            case "CHANNEL_DELETE" | "THREAD_DELETE":
                self[data["guild_id"]].names.pop(data["id"], None)
                self[data["guild_id"]].homes.pop(data["id"], None)
                self[data["guild_id"]].channels.pop(data["id"], None)

    def _note_role(self, guild: Guild, role: Any) -> None:
        guild.roles[role["id"]] = int(role["permissions"])
        guild.note_names([role])
        if (role.get("tags") or {}).get("bot_id") == self._self_id:
            guild.own_role = role["id"]

    def mentions_own_role(self, post: Post) -> bool:
        """Whether a message mentions the bot's role, which Discord offers beside the bot itself."""
        return post.guild_id is not None and self[post.guild_id].own_role in post.mention_roles

    def join_or_kick(self, kind: str, data: Any) -> Literal["joined", "kicked"] | None:
        """Return whether an event means that the bot has joined or been kicked. Call it before `note`.

        The same two events also mark a login and an outage.
        """
        if kind not in ("GUILD_CREATE", "GUILD_DELETE") or data.get("unavailable"):
            return None
        if kind == "GUILD_CREATE":
            return None if data["id"] in self else "joined"
        return None if data["id"] in self.leaving else "kicked"

    def channels_lost(self, kind: str, data: Any) -> list[str]:
        """Return the channels that an event takes from the bot. Call it before `note`."""
        if kind == "GUILD_DELETE" and not data.get("unavailable") and data["id"] in self:
            return sorted(set(self[data["id"]].homes.values()))
        return [data["id"]] if kind == "CHANNEL_DELETE" else []

    def names_in(self, id: str | None) -> dict[str, str]:
        """Return the names of a server's channels and roles, by id."""
        return self[id].names if id else {}

    def chat_names(self, used: Collection[str]) -> dict[str, str]:
        """Return the names of the channels among `used`, and of the servers that have none, by full id."""
        found: dict[str, str] = {}
        for id, guild in self._guilds.items():
            channels = (each for each in guild.homes.values() if f"discord:{each}" in used)
            named = {f"discord:{each}": f"{guild.name} #{guild.names.get(each, each)}" for each in channels}
            found |= named or {f"discord:{id}": guild.name}
        return found

    def guild_of(self, chat: str) -> str | None:
        """Return the id of the server that a chat is in, or is."""
        id = chat.removeprefix("discord:")
        return next((own for own, guild in self._guilds.items() if id == own or id in guild.homes), None)

    def permissions(self, guild_id: str, user: str, member: Member | None) -> int:
        """Return a member's permissions across a server. No channel changes those that make an admin."""
        guild = self[guild_id]
        permissions = int(Permission.ADMINISTRATOR) if user == guild.owner else 0
        for role in (guild_id, *(member.roles if member else ())):
            permissions |= guild.roles.get(role, 0)
        return permissions

    async def channel(self, id: str) -> Channel:
        """Return a channel, asking Discord if the gateway hasn't described it. Raises `RestError`."""
        described = (guild.channels[id] for guild in self._guilds.values() if id in guild.channels)
        return next(described, None) or Channel(**await self._rest.call_with_retries("GET", f"channels/{id}"))

    async def home(self, guild_id: str, channel_id: str, channel: Channel | None = None) -> str:
        """Return the id of the channel whose table a channel or a thread plays at. Raises `RestError`."""
        homes = self[guild_id].homes
        if channel or channel_id not in homes:
            channel = channel or await self.channel(channel_id)
            homes[channel_id] = homes[channel.home] = channel.home
        return homes[channel_id]

    async def membership(self, channel_id: str, user: str) -> Membership | None:
        """Return what a user is in a channel, or None where the bot can't see. It takes no privileged intent.

        Raises:
            RestError: If Discord won't say.
        """
        channel = await self.channel(channel_id)
        home = await self.channel(channel.home)
        if not (guild := home.guild_id) or guild not in self or not self[guild].roles:
            return None
        try:
            member = Member(**await self._rest.call("GET", f"guilds/{guild}/members/{user}"))
            in_server = self.permissions(guild, user, member)
            if in_server & Permission.ADMINISTRATOR:
                return Membership.ADMIN
            if home.is_obfuscated:
                return None
            in_channel = _overwritten(in_server, home, user, member)
            if not in_channel & Permission.VIEW_CHANNEL:
                return Membership.NONE
            if channel.is_private_thread and not in_channel & Permission.MANAGE_THREADS:
                await self._rest.call("GET", f"channels/{channel.id}/thread-members/{user}")
        except RestError as error:
            if error.code in (_UNKNOWN_MEMBER, _UNKNOWN_USER):
                return Membership.NONE
            raise
        return Membership.ADMIN if in_server & ADMIN else Membership.MEMBER


def _overwritten(permissions: int, channel: Channel, user: str, member: Member) -> int:
    """Return permissions after a channel's overwrites: everyone's, then the roles', then the member's."""
    for ids in ([channel.guild_id], member.roles, [user]):
        step = [overwrite for overwrite in channel.permission_overwrites if overwrite.id in ids]
        for overwrite in step:
            permissions &= ~overwrite.deny
        for overwrite in step:
            permissions |= overwrite.allow
    return permissions
