"""A OneBot v11 client that connects by reverse WebSocket, and refuses what the real ones refuse."""

import asyncio
import base64
import itertools
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import aiohttp

from tests.support.onebot_rules import (
    NAPCAT,
    SIGN_ACTIONS,
    Failed,
    Malformed,
    Unknown,
    check_call,
    image_in,
    require,
)

SELF_ID = 10000
_message_ids, _sent_ids = itertools.count(1), itertools.count(10**9)
_flags = set()


def at(user):
    return {"type": "at", "data": {"qq": str(user)}}


def quote(message_id):
    return {"type": "reply", "data": {"id": str(message_id)}}


def event(*parts, user=1, group=None, role="member", **fields):
    """A message event. Each part is text or a segment."""
    segments = [{"type": "text", "data": {"text": part}} if isinstance(part, str) else part for part in parts]
    where = {"message_type": "group", "sub_type": "normal", "group_id": group}
    return {
        "time": 1_800_000_000,
        "self_id": SELF_ID,
        "post_type": "message",
        "message_id": next(_message_ids),
        "user_id": user,
        "message": segments,
        "raw_message": "",
        "font": 0,
        "sender": {"user_id": user, "nickname": f"user{user}", "card": "", "role": role},
        **(where if group else {"message_type": "private", "sub_type": "friend"}),
        **fields,
    }


def notice(kind, **fields):
    return {"time": 1_800_000_000, "self_id": SELF_ID, "post_type": "notice", "notice_type": kind, **fields}


def request(user, group=None, comment=""):
    """A friend request, or with a `group` an invitation to it."""
    kind = {"request_type": "group", "sub_type": "invite", "group_id": group} if group else {}
    common = {"time": 1_800_000_000, "self_id": SELF_ID, "post_type": "request", "request_type": "friend"}
    _flags.add(flag := f"flag{next(_message_ids)}")
    return {**common, "user_id": user, "comment": comment, "flag": flag, **kind}


class OneBotClient:
    def __init__(self, profile=NAPCAT, file_host=None):
        self.profile = profile
        self.file_host = file_host
        """Stands for QQ's. Without one there are no addresses, as when NapCat's packet backend is off."""
        self.downloads = None
        """The folder where `get_file` saves a file."""
        self.sends_file_content = False
        """The client's switch `enableLocalFile2Url`."""
        self._files = {}
        self.rejections = []
        """What was refused as malformed. Closing the client fails the test if there is any."""
        self.is_online = True
        self.left, self.muted, self.closed_to_uploads = set(), set(), set()
        """Groups. The bot is an admin in any other."""
        self.strangers = set()
        """Users to whom the bot can't write."""
        self.calls = []
        """Every API call that the bot has made: its action and its parameters."""
        self.answers = {}
        """By action, an async function from a call's parameters to its data. None or `Failed` fails it."""
        self.members = defaultdict(dict)
        """By group and user, each role. It follows the events that are posted."""
        self.can_look_up = True
        """False makes every question about members fail, in the words used for a stranger."""
        self._listed, self._messages, self._nicknames = {}, {}, {}
        self.group_names = {}
        self._inboxes = defaultdict(asyncio.Queue)
        self._session = aiohttp.ClientSession()
        self._socket = None
        self._tasks = set()

    async def connect(self, port, token=None, **headers):
        headers = {"X-Self-ID": str(SELF_ID), "X-Client-Role": "Universal", **headers}
        self.id = int(headers["X-Self-ID"])
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._socket = await self._session.ws_connect(f"ws://127.0.0.1:{port}/onebot/v11/ws", headers=headers)
        self._start(self._listen())
        return self

    async def reconnect(self, port, token=None, **headers):
        """Hang up, and dial until the bot has noticed that the account's last connection is gone."""
        if self._socket is not None:
            await self._socket.close()
        async with asyncio.timeout(30):
            while True:
                with suppress(aiohttp.WSServerHandshakeError):
                    return await self.connect(port, token, **headers)

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await self._session.close()
        assert not self.rejections

    async def post(self, event):
        self._follow(event)
        if event.get("sub_type") == "group" and (nickname := self.profile.temporary_nickname):
            event = {**event, "sender": {**event["sender"], "nickname": nickname}}
        await self._socket.send_json(event)

    async def send_file(self, name, content, user=1, group=None):
        """A user sends a file, which the client reports in its own way. Gives the id of its message."""
        self._files[id := f"/file-{next(_message_ids)}"] = name, content, group
        known = dict.fromkeys(("file", "file_name", "name"), name) | {"file_id": id, "id": id, "busid": 102}
        known |= {"file_size": str(len(content)), "size": len(content), "path": ""}
        known["url"] = self.file_host.offer(content) if self.file_host else ""
        segment = {"type": "file", "data": {field: known[field] for field in self.profile.file_segment}}
        message = event(segment, user=user, group=group)
        if self.profile.file_segment:
            await self.post(message)
        file = {field: known[field] for field in self.profile.file_notice}
        if group:
            await self.post(notice("group_upload", group_id=group, user_id=user, file=file))
        elif "url" in file:
            await self.post(notice("offline_file", user_id=user, file=file))
        return message["message_id"]

    async def set_online(self, is_online):
        """QQ logs the account out, or it logs in again. The connection stays."""
        self.is_online = is_online
        if not is_online and self.profile.notifies_of_logout:
            await self.post(
                notice("bot_offline", self_id=self.id, user_id=self.id, tag="下线", message="被挤下线")
            )
        if is_online and not self.profile.heartbeat_shows_logout:
            await self.post(notice("bot_online", self_id=self.id, reason="Reconnect"))
        status = {"online": is_online or not self.profile.heartbeat_shows_logout, "good": True}
        status |= {} if self.profile.heartbeat_shows_logout else {"app_initialized": True}
        beat = {
            "post_type": "meta_event",
            "meta_event_type": "heartbeat",
            "status": status,
            "interval": 30_000,
        }
        await self.post({"time": 1_800_000_000, "self_id": self.id, **beat})

    async def kick(self, group, user, notify=True):
        await self._change(notify, "group_decrease", group, user, sub_type="kick", operator_id=9)

    async def set_admin(self, group, user, is_admin, notify=True):
        await self._change(notify, "group_admin", group, user, sub_type="set" if is_admin else "unset")

    async def join(self, group, user, notify=True):
        await self._change(notify, "group_increase", group, user, sub_type="approve", operator_id=9)

    async def poke(self, user, group=None, target=None):
        """A user pokes the account, or a `target`. In private, the account itself may be the user."""
        fields = {"sub_type": "poke", "self_id": self.id, "user_id": user, "target_id": target or self.id}
        if group:
            fields["group_id"] = group
        elif self.profile.names_private_poker:
            fields |= {"sender_id": user, "user_id": target if user == self.id else user}
        await self.post(notice("notify", **fields))

    async def hear(self, group=None, user=None, timeout=30):
        """The text of the next message in a group, or in a user's private chat."""
        async with asyncio.timeout(timeout):
            return await self._inboxes[("group", group) if group else ("private", user)].get()

    async def say(self, *parts, user=1, group=None, timeout=30, **fields):
        await self.post(event(*parts, user=user, group=group, **fields))
        return await self.hear(group, user, timeout)

    async def called(self, action, timeout=30, **wanted):
        """The parameters of the first such call that has not been asked for yet, once it is made."""
        async with asyncio.timeout(timeout):
            while True:
                for call in self.calls:
                    if call[0] == action and wanted.items() <= call[1].items():
                        self.calls.remove(call)
                        return call[1]
                await asyncio.sleep(0.005)

    async def is_silent_after(self, event):
        """Replies keep their order, so a command sent next shows whether this one had any."""
        await self.post(event)
        return "424242" in await self.say(".r 424242", user=999, group=event["group_id"])

    async def _change(self, notify, kind, group, user, **fields):
        self._follow(change := notice(kind, self_id=self.id, group_id=group, user_id=user, **fields))
        if notify:
            await self._socket.send_json(change)

    def _follow(self, event):
        group, user = event.get("group_id"), event.get("user_id")
        roles, is_us = self.members[group], user == self.id
        if event.get("post_type") == "message":
            self._messages[event.get("message_id")] = event
        if nickname := (event.get("sender") or {}).get("nickname"):
            self._nicknames[user] = nickname
        match event.get("notice_type") or event.get("message_type"):
            case "group":
                roles[user] = (event.get("sender") or {}).get("role") or roles.get(user, "member")
                self.left.discard(group)
            case "private":
                self.strangers.discard(user)  # The bot may answer in a temporary session.
            case "group_increase" if is_us:
                self.left.discard(group)
            case "group_increase":
                roles[user] = "member"
            case "group_admin":
                roles[user] = "admin" if event["sub_type"] == "set" else "member"
            case "group_decrease" if is_us:
                self.left.add(group)
            case "group_decrease":
                roles.pop(user, None)
            case "group_ban" if is_us:
                (self.muted.add if event["sub_type"] == "ban" else self.muted.discard)(group)

    def _start(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _listen(self):
        async for frame in self._socket:
            if frame.type is aiohttp.WSMsgType.TEXT:
                self._start(self._answer(**frame.json()))

    async def _answer(self, action, params, echo):
        self.calls.append((action, params))
        try:
            check_call(action, params)
            self._check_allowed(action, params)
            if action in self.answers:
                require((data := await self.answers[action](params)) is not None, "failed")
            else:
                data = self._carry_out(action, params)
        except Failed as error:
            if isinstance(error, Malformed):
                self.rejections.append(f"{action}: {error}")
            answer = {"status": "failed", "retcode": error.retcode, "data": None, "message": str(error)}
            if action == "upload_group_file" and self.profile.puts_upload_error_in_status:
                answer = {"status": str(error), "retcode": -1, "data": None}
        else:
            answer = {"status": "ok", "retcode": 0, "data": data}
            if action.startswith("send_"):
                self._show(params)
        with suppress(ConnectionError):
            await self._socket.send_json({**answer, "echo": echo})

    def _check_allowed(self, action, params):
        """Raises for what QQ refuses, however well it is asked."""
        group = params.get("group_id")
        if action in SIGN_ACTIONS and action not in self.profile.sign_actions:
            raise Unknown(self.profile.unknown_action_code)
        require(self.is_online, "not logged in")
        require(group not in self.left, "not in the group")
        if action.startswith(("send_", "upload_")):
            require(group not in self.muted, "muted")
            require(group or params["user_id"] not in self.strangers, "not a friend")
        if action.startswith("upload_"):
            require(group not in self.closed_to_uploads, "no permission")
            is_inline = params["file"].startswith("base64://")
            require(
                self.profile.takes_base64 if is_inline else Path(params["file"]).is_file(), "no such file"
            )
        if action == "set_group_card":
            require(self.members[group].get(self.id) != "member", "no permission")
        require("flag" not in params or params["flag"] in _flags, "no such request")

    def _carry_out(self, action, params):
        match action:
            case "get_msg":
                require(params["message_id"] in self._messages, "no such message")
                return self._messages[params["message_id"]]
            case "get_group_file_url" | "get_private_file_url" | "get_file":
                return self._tell_of_file(action, params)
            case "get_stranger_info":
                return {"user_id": params["user_id"], "nickname": self._nicknames.get(params["user_id"], "")}
            case "get_group_info":
                require(params["group_id"] in self.group_names, "no such group")
                return {"group_id": params["group_id"], "group_name": self.group_names[params["group_id"]]}
            case "get_group_list":
                return [{"group_id": id, "group_name": name} for id, name in self.group_names.items()]
            case "get_group_member_info":
                require(member := self._listing(params["group_id"]).get(params["user_id"]), "no such member")
                return member
            case "get_group_member_list":
                fresh = list(self._listing(group := params["group_id"]).values())
                stale, self._listed[group] = self._listed.get(group, fresh), fresh
                return stale if self.profile.lists_stale_members else fresh
            case "set_msg_emoji_like" | "set_group_reaction":
                require(self._messages.get(params["message_id"], {}).get("group_id"), "no such group message")
            case "set_group_leave":
                self.left.add(params["group_id"])
            case _ if action.startswith("send_"):
                id = next(_sent_ids)
                self._messages[id] = {"sender": {"user_id": self.id}, "message": params.get("message", [])}
                return {"message_id": id}
        return None

    def _tell_of_file(self, action, params):
        require(action in self.profile.file_actions and params["file_id"] in self._files, "no such file")
        name, content, group = self._files[params["file_id"]]
        if action != "get_file":
            require(self.file_host and group == params.get("group_id"), "no address")
            return {"url": self.file_host.offer(content)}
        require(self.downloads, "the download failed")
        (path := self.downloads / name).write_bytes(content)
        inline = {"base64": base64.b64encode(content).decode()} if self.sends_file_content else {}
        return {"file": str(path), "url": str(path), "file_name": name, **inline}

    def _listing(self, group):
        roles = {self.id: "admin", **self.members[group]} if self.can_look_up else {}
        return {user: {"group_id": group, "user_id": user, "role": role} for user, role in roles.items()}

    def _show(self, params):
        """Forwarded messages are heard as one."""
        chat = ("group", params["group_id"]) if "group_id" in params else ("private", params["user_id"])
        segments = params.get("message") or [
            s for node in params["messages"] for s in node["data"]["content"]
        ]
        if chat[0] == "private" and self.profile.drops_private_mentions:
            segments = [segment for segment in segments if segment["type"] != "at"]
        self._inboxes[chat].put_nowait("".join(map(_shown, segments)))


def _shown(segment):
    if segment["type"] == "image":
        return f"<image of {len(image_in(segment))} bytes>"
    return segment["data"]["text"] if segment["type"] == "text" else f"<{segment['type']} {segment['data']}>"


async def refuse(params):
    """An answer by which the client refuses a call."""
    return
