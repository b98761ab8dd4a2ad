"""A Milky client on loopback: an HTTP API and a WebSocket of events. It refuses what real ones refuse."""

import asyncio
import itertools
import time
from collections import defaultdict

from aiohttp import web

from tests.support.discord import until
from tests.support.milky_rules import ACTIONS, check_call, content_at
from tests.support.onebot_rules import Failed, Malformed, require

SELF_ID, TOKEN = 20000, "milky-token-7f3a"
_times = itertools.count(1_800_000_001)


def segment(kind, **data):
    return {"type": kind, "data": data}


def mention(user):
    return segment("mention", user_id=user)


def quote(event):
    """As early clients give it, with nothing but the number."""
    return segment("reply", message_seq=event["data"]["message_seq"])


class MilkyClient:
    def __init__(self, id=SELF_ID, prefix="", file_host=None):
        self.id, self.token, self.prefix, self.file_host = id, TOKEN, prefix, file_host
        self.is_online = True
        self.socket_proof = "either"
        """Where the socket takes the token: `either`, `query` as early clients do, or `nowhere`."""
        self.hangs_up = False
        """Whether each new socket is closed at once."""
        self.socket = None
        self.dials = []
        """For each request for the socket, its time and its address."""
        self.rejections = []
        """What was refused as malformed. Closing the client fails the test if there is any."""
        self.calls = []
        self.answers = {}
        """By action, an async function from a call's parameters to its data or to a whole response."""
        self.lacks = set()
        """Actions that it doesn't have."""
        self.strangers, self.closed_to_uploads = set(), set()
        self.members = defaultdict(dict)
        """By group and user, each role. It follows the messages that are posted."""
        self.group_names = {}
        self.sent = {}
        """By chat, the bot's last message, as an event."""
        self._names, self._messages, self._files, self._invitations = {}, {}, {}, []
        self._sequences = defaultdict(lambda: itertools.count(1))
        self._inboxes = defaultdict(asyncio.Queue)

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_post(self.prefix + "/api/{action}", self._answer)
        app.router.add_get(self.prefix + "/event", self._serve_events)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        url = f"http://127.0.0.1:{self.port}{self.prefix}"
        self.settings = {"TABARD_MILKY_URL": url, "TABARD_MILKY_TOKEN": self.token}
        return self

    async def close(self):
        await self._runner.cleanup()
        assert not self.rejections

    async def ready(self):
        await until(lambda: self.socket is not None)

    async def drop(self):
        socket, self.socket = self.socket, None
        await socket.close()

    def event(self, kind, **data):
        return {"time": next(_times), "self_id": self.id, "event_type": kind, "data": data}

    def message(self, *parts, user=1, group=None, role="member", name=None, **fields):
        """A message event. Each part is text or a segment, and each chat numbers its own messages."""
        person = {"user_id": user, "nickname": name or f"user{user}", "sex": "unknown"}
        if group:
            standing = {
                "role": role,
                "card": "",
                "title": "",
                "level": 1,
                "join_time": 1,
                "last_sent_time": 1,
            }
            about = {"group_id": group, "group_name": "", "member_count": 4, "max_member_count": 200}
            where = {"group": about, "group_member": {**person, "group_id": group, **standing}}
        else:
            where = {
                "friend": {
                    **person,
                    "qid": "",
                    "remark": "",
                    "category": {"category_id": 0, "category_name": ""},
                }
            }
        data = {
            "message_scene": "group" if group else "friend",
            "peer_id": group or user,
            "message_seq": next(self._sequences[_chat(group, user)]),
            "sender_id": user,
            "time": next(_times),
            "segments": [segment("text", text=part) if isinstance(part, str) else part for part in parts],
        }
        self._names[user] = person["nickname"]
        return self.event("message_receive", **data | where | fields)

    async def post(self, event):
        data = event["data"]
        if event["event_type"] == "message_receive":
            self._messages[data.get("message_scene"), data.get("peer_id"), data.get("message_seq")] = data
            if role := (data.get("group_member") or {}).get("role"):
                self.members[data["peer_id"]][data["sender_id"]] = role
        elif event["event_type"] in ("friend_request", "group_invitation"):
            self._invitations.append(data)
        await self.socket.send_json(event)
        return event

    async def tell(self, kind, **data):
        return await self.post(self.event(kind, **data))

    async def send_file(self, name, content, user=1, group=None, in_message=True):
        """A user sends a file. Gives its message, which not every client reports."""
        file = {"file_id": f"/file-{len(self._files)}", "file_name": name, "file_size": len(content)}
        file |= {} if group else {"file_hash": f"hash of {file['file_id']}"}
        self._files[file["file_id"]] = content, {"group_id": group} if group else {"user_id": user, **file}
        message = self.message(segment("file", **file), user=user, group=group)
        if in_message:
            await self.post(message)
        where = {"group_id": group} if group else {"is_self": False}
        await self.tell("group_file_upload" if group else "friend_file_upload", user_id=user, **file, **where)
        return message

    async def hear(self, group=None, user=None, timeout=30):
        """The text of the next message in a group, or in a user's private chat."""
        async with asyncio.timeout(timeout):
            return await self._inboxes[_chat(group, user)].get()

    async def say(self, *parts, user=1, group=None, timeout=30, **fields):
        await self.post(self.message(*parts, user=user, group=group, **fields))
        return await self.hear(group, user, timeout)

    async def is_silent(self, group):
        """Replies keep their order, so a command sent now shows whether any is on its way."""
        return "424242" in await self.say(".r 424242", user=999, group=group)

    async def called(self, action, **wanted):
        """The parameters of the first such call that has not been asked for yet, once it is made."""
        call = await until(
            lambda: next(
                (each for each in self.calls if each[0] == action and wanted.items() <= each[1].items()), None
            )
        )
        self.calls.remove(call)
        return call[1]

    def _has_header(self, request):
        return not self.token or request.headers.get("Authorization") == f"Bearer {self.token}"

    async def _serve_events(self, request):
        self.dials.append((time.monotonic(), request.path_qs))
        in_query = request.query.get("access_token") == self.token
        if not {"either": in_query or self._has_header(request), "query": in_query}.get(self.socket_proof):
            return web.Response(status=401)
        await (socket := web.WebSocketResponse()).prepare(request)
        if not self.hangs_up:
            self.socket = self.socket if self.socket is not None else socket
            async for _ in socket:
                self.rejections.append("a frame on the socket of events")
            self.socket = None if self.socket is socket else self.socket
        return socket

    async def _answer(self, request):
        if request.content_type != "application/json":
            return web.Response(status=415)
        if not self._has_header(request):
            return web.Response(status=401)
        self.calls.append((action := request.match_info["action"], params := await request.json()))
        if action not in ACTIONS.keys() - self.lacks:
            return web.Response(status=404)
        if not self.is_online:
            return web.json_response({"status": "failed", "retcode": -403, "message": "未处于登录状态"})
        try:
            check_call(action, params)
            data = (
                await self.answers[action](params)
                if action in self.answers
                else self._carry_out(action, params)
            )
        except Failed as error:
            if is_malformed := isinstance(error, Malformed):
                self.rejections.append(f"{action}: {error}")
            failure = {"status": "failed", "retcode": -400 if is_malformed else -404, "message": str(error)}
            return web.json_response(failure)
        return (
            data
            if isinstance(data, web.Response)
            else web.json_response({"status": "ok", "retcode": 0, "data": data})
        )

    def _carry_out(self, action, params):
        group, user = params.get("group_id"), params.get("user_id")
        roles = {self.id: "admin", **self.members[group]}
        match action:
            case "get_login_info":
                return {"uin": self.id, "nickname": "Tabard"}
            case "send_group_message" | "send_private_message":
                require(user not in self.strangers, "not a friend")
                self._inboxes[_chat(group, user)].put_nowait(_shown(params["message"]))
                data = {"message_seq": next(self._sequences[_chat(group, user)]), "time": 1}
                kept = {**data, "sender_id": self.id, "segments": params["message"]}
                self._messages[(*_chat(group, user), data["message_seq"])] = kept
                self.sent[group or user] = {"data": kept}
                return data
            case "upload_group_file" | "upload_private_file":
                require(group not in self.closed_to_uploads and user not in self.strangers, "no permission")
                self.calls.append(("uploaded", {**params, "content": content_at(params["file_uri"])}))
                return {"file_id": "/sent"} if group else {}
            case "get_message":
                require(
                    found := self._messages.get(tuple(params[name] for name in ACTIONS[action])),
                    "no such message",
                )
                return {"message": found}
            case "get_group_file_download_url" | "get_private_file_download_url":
                content, known = self._files.get(params["file_id"], (None, {}))
                require(params.items() <= (known | {"file_id": params["file_id"]}).items(), "no such file")
                return {"download_url": self.file_host.offer(content)}
            case "get_user_profile":
                require(user in self._names, "no such user")
                return {"nickname": self._names[user]}
            case "get_group_info":
                require(group in self.group_names, "no such group")
                return {"group": {"group_id": group, "group_name": self.group_names[group]}}
            case "get_group_list":
                return {
                    "groups": [{"group_id": id, "group_name": name} for id, name in self.group_names.items()]
                }
            case "get_group_member_info":
                require(user in roles, "no such member")
                return {"member": {"user_id": user, "role": roles[user]}}
            case "get_group_member_list":
                return {"members": [{"user_id": id, "role": role} for id, role in roles.items()]}
            case "send_group_message_reaction":
                require(("group", group, params["message_seq"]) in self._messages, "no such message")
            case "set_group_member_card":
                require(roles[self.id] != "member" and user in roles, "no permission")
            case _ if action.startswith(("accept_", "reject_")):
                require(any(params.items() <= each.items() for each in self._invitations), "no such request")
        return {}


def _chat(group, user):
    return ("group", group) if group else ("friend", user)


def _shown(segments):
    """Forwarded messages are heard as one."""

    def shown(type, data):
        if type == "forward":
            return "".join(_shown(node["segments"]) for node in data["messages"])
        if type == "image":
            return f"<image of {len(content_at(data['uri']))} bytes>"
        return data["text"] if type == "text" else f"<mention {data['user_id']}>"

    return "".join(shown(**each) for each in segments)
