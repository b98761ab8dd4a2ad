"""The gateway: one session, whose missed events are replayed when it resumes."""

import secrets
from contextlib import suppress

from aiohttp import web

MEMBERS, CHATS, PRESSES = 1 << 24, 1 << 25, 1 << 26
_INTENT_OF = {"GROUP_MEMBER_ADD": MEMBERS, "GROUP_MEMBER_REMOVE": MEMBERS, "INTERACTION_CREATE": PRESSES}


class Gateway:
    def __init__(self, api):
        self.heartbeat_interval = 45_000
        self.acknowledges = True
        self.allowed_intents = MEMBERS | CHATS | PRESSES
        self.refuses_with = None
        """A close code for every login."""
        self.identifies, self.resumes = [], []
        self.intents = 0
        self.socket = None
        """Set while a session is live."""
        self.events = []
        self._api = api
        self._session = None

    async def dispatch(self, kind, data, id=None):
        if kind not in ("READY", "RESUMED") and not self.intents & _INTENT_OF.get(kind, CHATS):
            return
        self.events.append(event := {"op": 0, "t": kind, "s": len(self.events) + 1, "id": id, "d": data})
        if self.socket is not None:
            with suppress(ConnectionError):
                await self.socket.send_json(event)

    async def drop(self, code=4009):
        socket, self.socket = self.socket, None
        if code not in (4008, 4009):
            self._session = None
        await socket.close(code=code)

    async def ask_to_leave(self, op):
        socket, self.socket = self.socket, None
        await socket.send_json({"op": op, "d": False})

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_interval}})
        while (frame := await socket.receive()).type is web.WSMsgType.TEXT:
            with suppress(ConnectionError):
                await self._hear(socket, **frame.json())
        if self.socket is socket:
            self.socket = None
        return socket

    async def _hear(self, socket, op, d):
        if op == 1:
            if self.acknowledges:
                await socket.send_json({"op": 11})
        elif op not in (2, 6):
            await socket.close(code=4001)
        elif not self._api.accepts(d["token"]):
            await socket.close(code=4004)
        else:
            await (self._identify if op == 2 else self._resume)(socket, d)

    async def _identify(self, socket, data):
        self.identifies.append(data)
        if code := 4014 if data["intents"] & ~self.allowed_intents else self.refuses_with:
            await socket.close(code=code)
            return
        self._session, self.events, self.socket = secrets.token_hex(8), [], socket
        self.intents = data["intents"]
        user = {"id": "6158788878435714165", "username": "Tabard", "bot": True}
        await self.dispatch(
            "READY", {"version": 1, "session_id": self._session, "user": user, "shard": [0, 1]}
        )

    async def _resume(self, socket, data):
        self.resumes.append(data)
        if data["session_id"] != self._session:
            await socket.send_json({"op": 9, "d": False})
            return
        for event in self.events[data["seq"] :]:
            await socket.send_json(event)
        self.socket = socket
        await self.dispatch("RESUMED", "")
