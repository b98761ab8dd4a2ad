"""The Milky door."""

import re

from tests.doors.harness.account import AccountHarness
from tests.doors.harness.base import ANN, Heard, Person
from tests.support.milky import TOKEN, MilkyClient, mention, segment


class MilkyHarness(AccountHarness):
    secrets = (TOKEN,)

    async def start(self):
        self.client = await MilkyClient().start()
        return self.client.settings

    async def connect(self, bot):
        await self.client.ready()

    async def post(self, chat, *parts, by=ANN):
        segments = [mention(part.number) if isinstance(part, Person) else part for part in parts]
        sender = {"user": by.number, "name": by.name, "role": "admin" if by.is_admin else "member"}
        group = None if isinstance(chat, Person) else chat
        return await self.client.post(self.client.message(*segments, group=group, **sender))

    async def post_sparse(self, group, text):
        sparse = {"group_member": {"nickname": ANN.name}, "time": None, "message_seq": None}
        await self.client.post(self.client.message(text, segment("hologram"), {}, group=group, **sparse))

    async def post_garbage(self, words):
        client = self.client
        for frame in (words, "[]", "[" * 100_000, '{"event_type": "message_receive", "data": 1}'):
            await client.socket.send_str(frame)
        await client.socket.send_bytes(b"\xff" + words.encode())
        await client.tell("eclipse", comment=words)
        await client.tell("group_member_increase", comment=words)
        await client.tell("message_receive", segments=words)
        await client.post(client.message(words, message_scene="guild"))

    async def hear(self, chat):
        text = await self.next_text(chat)
        return Heard(text, frozenset(re.findall(r"<mention (\d+)>", text)))

    async def hear_file(self, group):
        return (await self.client.called("uploaded", group_id=group))["content"]

    async def reconnect(self):
        await self.client.drop()
        await self.client.ready()
