"""A OneBot v11 client that connects by reverse WebSocket, as NapCat and LLBot do."""

import asyncio
import itertools
from collections import defaultdict
from contextlib import suppress

import aiohttp

SELF_ID = 10000
_message_ids = itertools.count(1)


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
    return {**common, "user_id": user, "comment": comment, "flag": f"flag{next(_message_ids)}", **kind}


class OneBotClient:
    def __init__(self):
        self.calls = []
        """Every API call that the bot has made: its action and its parameters."""
        self.answers = {}
        """By action, an async function from a call's parameters to its data. Giving None fails the call."""
        self.members = defaultdict(dict)
        """By group and user, each role. It follows the events that are posted."""
        self.can_look_up = True
        """False makes every question about members fail, in the words used for a stranger."""
        self._listed = {}
        self._inboxes = defaultdict(asyncio.Queue)
        self._session = aiohttp.ClientSession()
        self._tasks = set()

    async def connect(self, port, token=None, **headers):
        headers = {"X-Self-ID": str(SELF_ID), "X-Client-Role": "Universal", **headers}
        self.id = int(headers["X-Self-ID"])
        if token:
            headers["Authorization"] = f"Bearer {token}"
        self._socket = await self._session.ws_connect(f"ws://127.0.0.1:{port}/onebot/v11/ws", headers=headers)
        self._start(self._listen())
        return self

    async def close(self):
        for task in self._tasks:
            task.cancel()
        await self._session.close()

    async def post(self, event):
        self._follow(event)
        await self._socket.send_json(event)

    async def kick(self, group, user, notify=True):
        await self._change(notify, "group_decrease", group, user, sub_type="kick", operator_id=9)

    async def set_admin(self, group, user, is_admin, notify=True):
        await self._change(notify, "group_admin", group, user, sub_type="set" if is_admin else "unset")

    async def join(self, group, user, notify=True):
        await self._change(notify, "group_increase", group, user, sub_type="approve", operator_id=9)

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
        roles, user = self.members[event.get("group_id")], event.get("user_id")
        match event.get("notice_type") or event.get("message_type"):
            case "group":
                roles[user] = (event.get("sender") or {}).get("role") or roles.get(user, "member")
            case "group_increase":
                roles[user] = "member"
            case "group_admin":
                roles[user] = "admin" if event["sub_type"] == "set" else "member"
            case "group_decrease":
                roles.pop(user, None)

    def _carry_out(self, action, params):
        if not action.startswith("get_group_member"):
            return {"message_id": 1}
        group = params["group_id"]
        roles = {self.id: "member", **self.members[group]} if self.can_look_up else {}
        members = [{"group_id": group, "user_id": user, "role": role} for user, role in roles.items()]
        if action == "get_group_member_info":
            return next((member for member in members if member["user_id"] == params["user_id"]), None)
        # NapCat answers with the list that it had, and then fetches a new one.
        stale, self._listed[group] = self._listed.get(group, members), members
        return stale

    def _start(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _listen(self):
        async for frame in self._socket:
            if frame.type is aiohttp.WSMsgType.TEXT:
                self._start(self._answer(**frame.json()))

    async def _answer(self, action, params, echo):
        self.calls.append((action, params))
        data = (
            await self.answers[action](params) if action in self.answers else self._carry_out(action, params)
        )
        if data is not None and action.startswith("send_"):
            chat = ("group", params["group_id"]) if "group_id" in params else ("private", params["user_id"])
            self._inboxes[chat].put_nowait("".join(map(_shown, params["message"])))
        outcome = {"status": "failed", "retcode": 1200} if data is None else {"status": "ok", "retcode": 0}
        with suppress(ConnectionError):
            await self._socket.send_json({**outcome, "data": data, "echo": echo})


def _shown(segment):
    return segment["data"]["text"] if segment["type"] == "text" else f"<{segment['type']} {segment['data']}>"
