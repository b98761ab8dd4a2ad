"""The REST routes that a dice bot needs, and the messages that they leave behind."""

import asyncio
import json
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.discord import payloads
from tests.support.discord.rules import (
    Rejected,
    check_choices,
    check_commands,
    check_message,
    pinged,
    require,
)

EPHEMERAL = 64
POSTS_AT_ONCE = 5


@dataclass(eq=False)
class Message:
    channel: str
    is_ephemeral: bool = False
    is_loading: bool = True
    content: str = ""
    fields: list = field(default_factory=list)
    buttons: dict = field(default_factory=dict)
    """Ids, by label."""
    files: dict = field(default_factory=dict)
    pings: set = field(default_factory=set)
    id: str = field(default_factory=payloads.snowflake)

    def fill(self, body, files, parsed_by_default=("users",)):
        check_message(body, files)
        self.is_loading, self.content, self.files = False, body.get("content") or "", files
        self.fields = [(f["name"], f["value"]) for e in body.get("embeds") or [] for f in e["fields"]]
        rows = body.get("components") or []
        self.buttons = {button["label"]: button["custom_id"] for row in rows for button in row["components"]}
        self.pings = pinged(body, parsed_by_default)
        return self


@dataclass(eq=False)
class Exchange:
    """One interaction, and what has come of it."""

    event: dict
    expires: float = field(default_factory=lambda: time.monotonic() + 3)
    token_expires: float = field(default_factory=lambda: time.monotonic() + 15 * 60)
    first_answer: dict | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    original: Message | None = None
    messages: list = field(default_factory=list)


class Api:
    def __init__(self, discord):
        self.requests = []
        self.exchanges = {}
        self.registrations = []
        self.history = []
        """Every message as it ever stood, even those that were then edited or deleted."""
        self.posts = []
        self.closed_dms = set()
        self.nicknames = {}
        self.left = []
        self.faults = []
        """Pairs of a path's end and the response that the next such request gets."""
        self.late_faults = []
        """The same, for a request that is carried out all the same."""
        self.rate_window = 0.25
        """Seconds in which a channel takes five messages. Discord's is five, which no test could wait for."""
        self._posted_at = defaultdict(lambda: deque(maxlen=POSTS_AT_ONCE))
        self._nonces = {}
        self.logins_left = {"remaining": 1000, "reset_after": 0}
        self._discord = discord

    def routes(self):
        original = "/webhooks/{application}/{token}/messages/@original"
        table = [
            ("GET", "/gateway/bot", self._gateway),
            ("GET", "/users/@me", lambda call: payloads.BOT.user),
            ("GET", "/applications/@me", self._application),
            ("PUT", f"/applications/{payloads.APPLICATION}/commands", self._register),
            ("POST", "/interactions/{id}/{token}/callback", self._callback),
            ("POST", "/webhooks/{application}/{token}", self._follow_up),
            ("PATCH", original, self._edit),
            ("DELETE", original, self._delete),
            ("POST", "/users/@me/channels", self._open_dm),
            ("DELETE", "/users/@me/guilds/{guild}", lambda call: self.left.append(call.where["guild"])),
            ("PATCH", "/guilds/{guild}/members/{user}", self._rename),
            ("GET", "/guilds/{guild}/members/{user}", self._member),
            ("GET", "/channels/{channel}", self._channel),
            ("GET", "/channels/{channel}/thread-members/{user}", self._thread_member),
            ("POST", "/channels/{channel}/typing", lambda call: None),
            ("POST", "/channels/{channel}/messages", self._post),
        ]
        return [web.route(method, f"/api/v10{path}", self._guarded(work)) for method, path, work in table]

    def _guarded(self, work):
        async def handle(request):
            call = await _Call.read(request)
            self.requests.append(call)
            if (fault := _take(self.faults, request.path)) is not None:
                return fault
            if work == self._post and (limited := self._rate_limit(call.where["channel"])) is not None:
                return limited
            try:
                is_ours = request.headers.get("Authorization") == f"Bot {self._discord.token}"
                require(is_ours or "token" in call.where, "401: Unauthorized", 0, 401)
                answer = work(call)
            except Rejected as error:
                if error.status in (400, 413) and error.code != 40060:
                    self._discord.rejections.append(f"{request.method} {request.path}: {error}")
                return web.json_response({"message": str(error), "code": error.code}, status=error.status)
            if (fault := _take(self.late_faults, request.path)) is not None:
                return fault
            return web.Response(status=204) if answer is None else web.json_response(answer)

        return handle

    def _rate_limit(self, channel):
        times, now = self._posted_at[channel], time.monotonic()
        if len(times) == POSTS_AT_ONCE and (wait := times[0] + self.rate_window - now) > 0:
            return web.json_response(
                {"message": "Rate limited", "retry_after": wait, "global": False}, status=429
            )
        times.append(now)
        return None

    def _require_permission(self, channel, *needed):
        granted = self._discord.permissions(channel["id"])
        require(granted, "Missing Access", 50001, 403)
        require(all(granted & each for each in needed), "Missing Permissions", 50013, 403)

    def _gateway(self, call):
        logins = {"total": 1000, "max_concurrency": 1, **self.logins_left}
        return {"url": f"ws://{self._discord.address}/gateway", "shards": 1, "session_start_limit": logins}

    def _application(self, call):
        return {"id": payloads.APPLICATION, "flags": 1 << 19 if self._discord.content_is_on else 0}

    def _register(self, call):
        check_commands(call.body)
        self.registrations.append(call.body)
        return []

    def _callback(self, call):
        exchange, kind, data = (
            self.exchanges[call.where["token"]],
            call.body["type"],
            call.body.get("data", {}),
        )
        if exchange.first_answer not in (None, call.body):  # The same again is a retry.
            self._discord.rejections.append("two first answers")
        require(exchange.first_answer is None, "Interaction has already been acknowledged.", 40060)
        require(time.monotonic() < exchange.expires, "Unknown interaction", 10062, 404)
        require(kind in ((8,) if exchange.event["type"] == 4 else (4, 5)), "the wrong kind of answer")
        if kind == 8:
            check_choices(data["choices"], 3)
        else:
            exchange.original = self._new_message(exchange, data)
            if kind == 4:
                self._fill(exchange.original, data, call.files)
            exchange.messages.append(exchange.original)
        exchange.first_answer = call.body
        exchange.answered.set()
        if call.target.endswith("?with_response=true"):
            message = {"message": {"id": exchange.original.id}} if kind == 4 else {}
            return {"interaction": {"id": call.where["id"]}, "resource": {"type": kind, **message}}
        return None

    def _follow_up(self, call):
        exchange = self._answered(call)
        # The first follow-up to a deferral only fills it, whatever its flags say.
        if exchange.original.is_loading:
            return self._edit(call)
        exchange.messages.append(self._fill(self._new_message(exchange, call.body), call.body, call.files))
        return {"id": exchange.messages[-1].id}

    def _edit(self, call):
        exchange = self._answered(call)
        require(exchange.original in exchange.messages, "Unknown Message", 10008, 404)
        return {"id": self._fill(exchange.original, call.body, call.files).id}

    def _delete(self, call):
        exchange = self._answered(call)
        exchange.messages.remove(exchange.original)

    def _open_dm(self, call):
        return self._discord.channels[self._discord.dm(call.body["recipient_id"])]

    def _rename(self, call):
        require(call.where["guild"] == payloads.GUILD, "Unknown Guild", 10004, 404)
        require(call.where["user"] != payloads.OWNER.id, "Missing Permissions", 50013, 403)
        require(1 <= len(call.body["nick"]) <= 32, "a nickname's length")
        self.nicknames[call.where["user"]] = call.body["nick"]
        return call.body

    def _member(self, call):
        require(self._discord.can_look_up, "Internal Server Error", 0, 500)
        require(call.where["guild"] == payloads.GUILD, "Unknown Guild", 10004, 404)
        require(call.where["user"] in self._discord.members, "Unknown Member", 10007, 404)
        return {**self._discord.members[call.where["user"]], "user": {"id": call.where["user"]}}

    def _thread_member(self, call):
        thread, user = self._channel(call)["id"], call.where["user"]
        require((thread, user) in self._discord.thread_members, "Unknown Member", 10007, 404)
        return {"id": thread, "user_id": user, "join_timestamp": payloads.WHEN, "flags": 0}

    def _channel(self, call):
        require(call.where["channel"] in self._discord.channels, "Unknown Channel", 10003, 404)
        self._require_permission(channel := self._discord.channels[call.where["channel"]])
        return channel

    def _post(self, call):
        channel = self._channel(call)
        require(channel["id"] not in self.closed_dms, "Cannot send messages to this user", 50007, 403)
        require(not channel.get("thread_metadata", {}).get("locked"), "Thread is locked", 160005, 403)
        require(not call.body.get("flags", 0) & EPHEMERAL, "only an interaction's answer can be ephemeral")
        if "guild_id" in channel:
            needed = [payloads.SEND_IN_THREADS if channel["type"] in (11, 12) else payloads.SEND_MESSAGES]
            needed += [payloads.ATTACH_FILES] if call.files else []
            needed += [payloads.EMBED_LINKS] if call.body.get("embeds") else []
            self._require_permission(channel, *needed)
        nonce = call.body.get("enforce_nonce") and call.body["nonce"]
        if not nonce or nonce not in self._nonces:
            everything = ("users", "roles", "everyone")
            self.posts.append(self._fill(Message(channel["id"]), call.body, call.files, everything))
            self._nonces[nonce] = self.posts[-1].id
        return {"id": self._nonces[nonce], "type": 999}

    def _answered(self, call):
        exchange = self.exchanges[call.where["token"]]
        require(exchange.original, "Unknown Webhook", 10015, 404)
        require(time.monotonic() < exchange.token_expires, "Invalid Webhook Token", 50027, 401)
        return exchange

    def _new_message(self, exchange, body):
        return Message(exchange.event["channel_id"], bool((body.get("flags") or 0) & EPHEMERAL))

    def _fill(self, message, *contents):
        self.history.append(Message(**vars(message.fill(*contents))))
        return message


def _take(faults, path):
    """The response of the first fault that is for this path, which is then spent."""
    for number, (ending, _) in enumerate(faults):
        if path.endswith(ending):
            return faults.pop(number)[1]
    return None


@dataclass
class _Call:
    target: str
    """As the request line gave it: a path, or a whole address when it came to a proxy."""
    where: dict
    body: dict | list | None
    files: dict
    at: float = field(default_factory=time.monotonic)

    @classmethod
    async def read(cls, request):
        if request.content_type == "multipart/form-data":
            form = await request.post()
            files = {f.filename: f.file.read() for name, f in form.items() if name.startswith("files[")}
            return cls(request.raw_path, request.match_info, json.loads(form["payload_json"]), files)
        body = await request.json() if request.body_exists else None
        return cls(request.raw_path, request.match_info, body, {})
