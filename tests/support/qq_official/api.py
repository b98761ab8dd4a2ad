"""The HTTP API, with QQ's limits on tokens, replies, proactive messages and content."""

import asyncio
import hashlib
import re
import secrets
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

APP_ID, SECRET = "102000001", "stand-in-secret"
TOKEN_SECONDS = 7200
_URL = re.compile(r"[a-z]+://[!-~]+|[\w-]+\.(?:com|cn|net|org|io|zip|world)\b|(?:\d+\.){3}\d+", re.I | re.A)
_TAG = re.compile(r'<qqbot-at-user id="(\w+)" />|<@!?(\w+)>|<qqbot-at-(everyone) />|@(everyone)')


class Refusal(Exception):
    """QQ's code for a refusal. `is_bug` marks one that a correct bot could have foreseen."""

    def __init__(self, code, is_bug=False):
        self.code, self.is_bug = code, is_bug


@dataclass
class Window:
    chat: str
    closes_at: float
    left: int
    numbers: set = field(default_factory=set)


@dataclass
class Sent:
    """One message of the bot's."""

    body: dict
    text: str
    """As a reader sees it."""
    pings: frozenset
    buttons: dict
    file: tuple[str, bytes] | None

    @property
    def answers(self):
        """The id of the message or the event that it replies to. None for a proactive one."""
        return self.body.get("msg_id") or self.body.get("event_id")


class Api:
    def __init__(self, clock):
        self.clock = clock
        self.sent = defaultdict(list)
        """By the openid of the group or the user."""
        self.arrivals = defaultdict(asyncio.Queue)
        self.rejections = []
        """What was refused as malformed or past a known limit. A correct bot leaves this empty."""
        self.requests, self.acknowledged = [], []
        self.windows, self.tokens, self.names = {}, {}, {}
        self.roles = {}
        """By group and member."""
        self._uploads, self._files = {}, {}
        self._proactive = defaultdict(list)
        self.reset()

    def reset(self):
        """Go back to what a new, unverified bot is allowed."""
        self.consenting = set()
        """The chats that take proactive messages."""
        self.allows_markdown = self.allows_buttons = self.allows_files = True
        self.is_approved = False
        self.registered_urls, self.forbidden_words = [], []
        self.max_bytes = 3_000
        self.logins_left = 1_000
        self.faults = []
        """Pairs of the end of a path and the response that its next call gets."""
        self.lost_answers = 0
        """How many of the next messages are taken, and then have their connection cut."""

    def routes(self):
        chat = "/v2/{kind:groups|users}/{chat}"
        return [
            web.post("/app/getAppAccessToken", self._token),
            web.get("/gateway/bot", self._gateway),
            web.post(f"{chat}/messages", self._message),
            web.post(f"{chat}/upload_prepare", self._prepare),
            web.put("/presigned/{id}", self._store_part),
            web.post(f"{chat}/upload_part_finish", self._finish_part),
            web.post(f"{chat}/files", self._finish_file),
            web.get("/v2/groups/{chat}/members/{member}", self._member),
            web.put("/interactions/{id}", self._acknowledge),
        ]

    @web.middleware
    async def guard(self, request, handler):
        self.requests.append(request.path)
        if fault := next((each for each in self.faults if request.path.endswith(each[0])), None):
            self.faults.remove(fault)
            return fault[1]
        is_open = request.path.startswith(("/app/", "/websocket", "/presigned/", "/ftn_handler/"))
        if not (is_open or self.accepts(request.headers.get("Authorization", ""))):
            return web.json_response({"code": 11244, "message": "token not exist or expire"}, status=401)
        try:
            return await handler(request)
        except Refusal as refusal:
            if refusal.is_bug:
                self.rejections.append((request.path, refusal.code))
            return web.json_response({"code": refusal.code, "message": "refused"}, status=400)

    def accepts(self, header):
        return self.clock() < self.tokens.get(header.removeprefix("QQBot "), 0)

    def open_window(self, key, chat, is_group):
        seconds, replies = (300, 5) if is_group else (3600, 4)
        self.windows.setdefault(key, Window(chat, self.clock() + seconds, replies))

    async def _token(self, request):
        if await request.json() != {"appId": APP_ID, "clientSecret": SECRET}:
            return web.json_response({"code": 100016, "message": "invalid appid or secret"})
        self.tokens[token := f"stand-in-token-{secrets.token_hex(4)}"] = self.clock() + TOKEN_SECONDS
        return web.json_response({"access_token": token, "expires_in": str(TOKEN_SECONDS)})

    async def _gateway(self, request):
        limit = {"total": 1000, "remaining": self.logins_left, "reset_after": 1, "max_concurrency": 1}
        url = f"ws://{request.host}/websocket"
        return web.json_response({"url": url, "shards": 1, "session_start_limit": limit})

    async def _message(self, request):
        body, (kind, chat) = await request.json(), map(request.match_info.get, ("kind", "chat"))
        window = self._window_of(body, chat)
        quotas = [] if window else self._quotas_of(kind, chat)
        self.sent[chat].append(self._read(body, chat))
        self.arrivals[chat].put_nowait(None)
        if window:
            window.left -= 1
            window.numbers.add(body.get("msg_seq", 1))
        for times in quotas:
            times.append(self.clock())
        if self.lost_answers:
            self.lost_answers -= 1
            request.transport.abort()
        return web.json_response({"id": secrets.token_hex(8), "timestamp": "2027-01-02T10:00:00+08:00"})

    def _window_of(self, body, chat):
        if not (key := body.get("msg_id") or body.get("event_id")):
            return None
        window = self.windows.get(("msg_id" if "msg_id" in body else "event_id", key))
        if window is None or window.chat != chat:
            raise Refusal(40034024, is_bug=True)
        if body.get("msg_seq", 1) in window.numbers:
            raise Refusal(40054005)
        if self.clock() >= window.closes_at:
            raise Refusal(40034005, is_bug=True)
        if not window.left:
            raise Refusal(40034128, is_bug=True)
        return window

    def _quotas_of(self, kind, chat):
        if chat not in self.consenting:
            raise Refusal(40034105 if kind == "groups" else 40054004)
        for name, limit, seconds in ((chat, 20, 60), (chat, 1_000, 86_400), (kind, 30, 60)):
            if sum(self.clock() - at < seconds for at in self._proactive[name]) >= limit:
                raise Refusal(40034100, is_bug=True)
        return [self._proactive[chat], self._proactive[kind]]

    def _read(self, body, chat):
        match body:
            case {"msg_type": 7, "media": {"file_info": info}} if (chat, info) in self._files:
                return Sent(body, "", frozenset(), {}, self._files[chat, info])
            case {"msg_type": 2, "markdown": {"content": written}} if not body.get("content"):
                if not self.allows_markdown:
                    raise Refusal(40034012)
                # Whatever is not escaped is markup, which a reader doesn't see.
                shown = re.sub(r"\\(.)|[*_~`]|^[#>]+|\[([^]]*)\]\([^)]*\)", r"\1\2", written, flags=re.M)
            case {"msg_type": 0, "content": written} if written.strip() and "keyboard" not in body:
                shown = written
            case _:
                raise Refusal(40034124, is_bug=True)
        if len(written.encode()) > self.max_bytes:
            raise Refusal(40054007)
        if any(not url.startswith(tuple(self.registered_urls)) for url in _URL.findall(shown)):
            raise Refusal(40054010)
        if any(word in shown for word in self.forbidden_words):
            raise Refusal(40034006)
        pings = frozenset("".join(ids) for ids in _TAG.findall(written))
        shown = _TAG.sub(lambda tag: f"@{self.names.get(tag[1])}", shown).replace("\u200b", "")
        return Sent(body, shown, pings, self._buttons(body["keyboard"]) if "keyboard" in body else {}, None)

    def _buttons(self, keyboard):
        if not self.allows_buttons:
            raise Refusal(304037)
        rows = [row["buttons"] for row in keyboard["content"]["rows"]]
        buttons = [button for row in rows for button in row]
        if len(rows) > 5 or not all(0 < len(row) <= 5 for row in rows):
            raise Refusal(40034029, is_bug=True)
        if any(len(each["render_data"]["label"]) > 10 or each["action"]["type"] != 1 for each in buttons):
            raise Refusal(305007, is_bug=True)
        return {each["render_data"]["label"]: each["action"]["data"] for each in buttons}

    async def _prepare(self, request):
        asked = await request.json()
        if asked["file_type"] == 4 and not self.allows_files:
            raise Refusal(850019)
        self._uploads[id := secrets.token_hex(4)] = asked
        parts = [{"index": 1, "presigned_url": f"http://{request.host}/presigned/{id}"}]
        config = {"concurrency": 1, "retry_timeout": 1, "retry_delay": 1}
        return web.json_response(
            {"upload_id": id, "block_size": 2**24, "parts": parts, "upload_config": config}
        )

    async def _store_part(self, request):
        self._uploads[request.match_info["id"]]["content"] = await request.read()
        return web.Response()

    async def _finish_part(self, request):
        return web.json_response({})

    async def _finish_file(self, request):
        asked = await request.json()
        upload = self._uploads.pop(asked["upload_id"])
        if asked.get("srv_send_msg") or hashlib.md5(upload["content"]).hexdigest() != upload["md5"]:
            raise Refusal(850018, is_bug=True)
        self._files[request.match_info["chat"], asked["upload_id"]] = upload["file_name"], upload["content"]
        return web.json_response({"file_info": asked["upload_id"], "ttl": 0})

    def expire_files(self):
        self._files.clear()

    async def _member(self, request):
        group, member = map(request.match_info.get, ("chat", "member"))
        if not self.is_approved:
            raise Refusal(11253)
        if (group, member) not in self.roles:
            raise Refusal(40011028)
        return web.json_response(
            {"member_openid": member, "member_role": self.roles[group, member], "bot": False}
        )

    async def _acknowledge(self, request):
        self.acknowledged.append(request.match_info["id"])
        return web.json_response({})
