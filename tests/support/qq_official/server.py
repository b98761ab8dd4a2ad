"""The stand-in as a test uses it: groups, and people who type and press."""

import asyncio
import secrets
import time
from collections import Counter
from typing import NamedTuple

from aiohttp import web

from tests.support.discord import until
from tests.support.files import FileHost
from tests.support.qq_official.api import APP_ID, SECRET, Api
from tests.support.qq_official.gateway import Gateway

_TIME = "2027-01-02T10:00:00+08:00"
_ANSWERABLE = ("GROUP_ADD_ROBOT", "GROUP_MSG_RECEIVE", "GROUP_MEMBER_ADD", "FRIEND_ADD", "C2C_MSG_RECEIVE")


def new_openid():
    return secrets.token_hex(16).upper()


class Person(NamedTuple):
    """In a message, a mention of them. As a chat, their private one."""

    id: str
    name: str
    role: str = "member"

    @classmethod
    def new(cls, name, role="member"):
        return cls(new_openid(), name, role)


ANN, BOB, KIM = Person("A" * 32, "Ann"), Person("B" * 32, "Bob"), Person("C" * 32, "Kim", "owner")
BOT = Person("D" * 32, "Tabard")


class OfficialQQ:
    """A chat is what `group` gives, or a `Person`."""

    def __init__(self, clock=time.time):
        self.api = Api(clock)
        self.gateway = Gateway(self.api)
        self.files = FileHost()
        self.hears_all = set()
        """The groups whose owners let the bot receive every message."""
        self._read = Counter()

    async def start(self):
        app = web.Application(client_max_size=2**25, middlewares=[self.api.guard])
        app.add_routes([*self.api.routes(), web.get("/websocket", self.gateway.serve)])
        app.router.add_get("/ftn_handler/{path:.*}", self.files.serve)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = self.files.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.settings = {
            "TABARD_QQ_APP_ID": APP_ID,
            "TABARD_QQ_SECRET": SECRET,
            "TABARD_QQ_API": f"http://{self.address}",
        }
        return self

    async def close(self):
        await self._runner.cleanup()

    async def ready(self):
        await until(lambda: self.gateway.socket is not None)

    def group(self, hears_all=False, takes_proactive=False):
        id = new_openid()
        self.hears_all.update([id] * hears_all)
        self.api.consenting.update([id] * takes_proactive)
        return id

    def message(self, chat, *parts, by=ANN, mentions_bot=True, **fields):
        """The kind and the data of a message's event. Each part is text, or a `Person` to mention."""
        data = {"id": f"ROBOT1.0_{secrets.token_urlsafe(12)}!", "timestamp": _TIME}
        if isinstance(chat, Person):
            kind, author = (
                "C2C_MESSAGE_CREATE",
                {"id": chat.id, "user_openid": chat.id, "username": chat.name},
            )
        else:
            kind = "GROUP_MESSAGE_CREATE" if chat in self.hears_all else "GROUP_AT_MESSAGE_CREATE"
            assert mentions_bot or chat in self.hears_all
            parts = ((BOT, " ") if chat in self.hears_all else (" ",)) * mentions_bot + parts
            author = {**self._describe(by), "member_role": by.role}
            data |= {"group_id": chat, "group_openid": chat}
            self.api.roles[chat, by.id] = by.role
        people = [each for each in parts if isinstance(each, Person)]
        data |= {
            "author": author,
            "content": "".join(f"<@{each.id}>" if each in people else each for each in parts),
            "mentions": [{"scope": "single", **self._describe(p), "is_you": p == BOT} for p in people],
        }
        self.api.open_window(("msg_id", data["id"]), _id(chat), not isinstance(chat, Person))
        return kind, data | fields

    async def post(self, chat, *parts, **options):
        """Write to the bot, and give the event's kind and data."""
        await self.gateway.dispatch(*(event := self.message(chat, *parts, **options)), f"M:{new_openid()}")
        return event

    async def notify(self, kind, chat, by=ANN):
        """Report something other than a message, and give the event's id."""
        id, is_group = f"{kind}:{new_openid()}", not isinstance(chat, Person)
        who = "member_openid" if "MEMBER" in kind else "op_member_openid"
        if kind in _ANSWERABLE:
            self.api.open_window(("event_id", id), _id(chat), is_group)
        data = {"group_openid": chat, who: by.id} if is_group else {"openid": chat.id}
        await self.gateway.dispatch(kind, {**data, "timestamp": 1_800_000_000}, id)
        return id

    async def press(self, chat, data, by=ANN):
        """Press a button that has this data, and give the id that is to be acknowledged."""
        id, is_group = new_openid(), not isinstance(chat, Person)
        who = {"group_openid": chat, "group_member_openid": by.id} if is_group else {"user_openid": chat.id}
        press = {"id": id, "type": 11, "version": 1, "chat_type": 1 if is_group else 2, **who}
        self.api.open_window(("event_id", key := f"INTERACTION_CREATE:{id}"), _id(chat), is_group)
        await self.gateway.dispatch(
            "INTERACTION_CREATE", {**press, "data": {"resolved": {"button_data": data}}}, key
        )
        return id

    async def hear(self, chat, timeout=30):
        """The next message in a chat."""
        async with asyncio.timeout(timeout):
            while len(self.api.sent[_id(chat)]) <= self._read[_id(chat)]:
                await self.api.arrivals[_id(chat)].get()
        self._read[_id(chat)] += 1
        return self.api.sent[_id(chat)][self._read[_id(chat)] - 1]

    def unread(self, chat):
        """The messages in a chat that no test has looked at yet."""
        sent, start = self.api.sent[_id(chat)], self._read[_id(chat)]
        self._read[_id(chat)] = len(sent)
        return sent[start:]

    def shown_to(self, chat):
        return "\n".join(each.text for each in self.api.sent[_id(chat)])

    def _describe(self, person):
        self.api.names[person.id] = person.name
        return {"id": person.id, "member_openid": person.id, "username": person.name, "bot": person == BOT}


def _id(chat):
    return chat.id if isinstance(chat, Person) else chat
