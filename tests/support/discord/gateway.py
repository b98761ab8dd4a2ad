"""The gateway: one session, whose missed events are replayed when it resumes."""

import time
from contextlib import suppress

from aiohttp import web

from tests.support.discord import payloads

MESSAGE_CONTENT = 1 << 15
_PRIVILEGED = 1 << 1 | 1 << 8 | MESSAGE_CONTENT


class Gateway:
    def __init__(self, discord):
        self.heartbeat_interval = 41_250
        self.acknowledges = True
        self.refuses_with = None
        """A close code for every login."""
        self.queries, self.identifies, self.resumes, self.heartbeats = [], [], [], []
        self.intents = 0
        self.socket = None
        """Set while a session is live."""
        self._discord = discord
        self._session = None
        self._events = []
        self.last_identify = float("-inf")

    async def dispatch(self, kind, data):
        self._events.append(event := {"op": 0, "t": kind, "s": len(self._events) + 1, "d": data})
        if self.socket is not None:
            with suppress(ConnectionError):
                await self.socket.send_json(event)

    async def drop(self, code=4000):
        socket, self.socket = self.socket, None
        if code in (4007, 4009):
            self._session = None
        await socket.close(code=code)

    async def ask_to_leave(self, frame):
        socket, self.socket = self.socket, None
        await socket.send_json(frame)

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.queries.append((request.raw_path.partition("?")[0], dict(request.query)))
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_interval}})
        while (frame := await socket.receive()).type is web.WSMsgType.TEXT:
            await self._hear(socket, **frame.json())
        if frame.type is web.WSMsgType.CLOSE and frame.data in (1000, 1001):
            self._session = None
        if self.socket is socket:
            self.socket = None
        return socket

    async def _hear(self, socket, op, d):
        if op == 1:
            self.heartbeats.append(d)
            if self.acknowledges:
                await socket.send_json({"op": 11})
        elif op == 2:
            await self._identify(socket, d)
        elif op == 6:
            await self._resume(socket, d)
        else:
            await socket.close(code=4001)

    async def _identify(self, socket, data):
        self.identifies.append(data)
        allowed = MESSAGE_CONTENT if self._discord.content_is_on else 0
        is_ours = data["token"].removeprefix("Bot ") == self._discord.token
        code = (
            4004 if not is_ours else 4014 if data["intents"] & _PRIVILEGED & ~allowed else self.refuses_with
        )
        if code:
            await socket.close(code=code)
            return
        if time.monotonic() - self.last_identify < 4.5:
            self._discord.rejections.append("two logins within five seconds")
        self.last_identify = time.monotonic()
        self._session, self._events, self.socket = payloads.snowflake(), [], socket
        self.intents = data["intents"]
        ready = {
            "v": 10,
            "user": payloads.BOT.user,
            "guilds": [{"id": payloads.GUILD, "unavailable": True}],
            "session_id": self._session,
            "resume_gateway_url": f"ws://{self._discord.address}/resume",
            "application": {"id": payloads.APPLICATION, "flags": 0},
        }
        await self.dispatch("READY", ready)
        if self.intents & 1:
            channels = [self._discord.as_the_bot_sees(id) for id in self._discord.channels]
            await self.dispatch("GUILD_CREATE", payloads.guild(channels))

    async def _resume(self, socket, data):
        self.resumes.append(data)
        if data["session_id"] != self._session:
            await socket.send_json({"op": 9, "d": False})
            return
        for event in self._events[data["seq"] :]:
            await socket.send_json(event)
        self.socket = socket
        await self.dispatch("RESUMED", {})
