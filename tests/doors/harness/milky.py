"""The Milky door."""

import re
from itertools import count

from tests.doors.harness.base import ANN, Harness, Heard, Person
from tests.support.milky import TOKEN, MilkyClient, mention, segment


class MilkyHarness(Harness):
    ping_markup = "[CQ:at,qq=all]@全体成员"
    secrets = (TOKEN,)
    max_chars = 1_500

    async def start(self):
        self.client, self._groups = await MilkyClient().start(), count(32_000)
        return self.client.settings

    async def connect(self, bot):
        await self.client.ready()

    async def close(self):
        await self.client.close()

    @property
    def rejections(self):
        return self.client.rejections

    def new_group(self):
        return next(self._groups)

    async def post(self, chat, *parts, by=ANN):
        segments = [mention(part.number) if isinstance(part, Person) else part for part in parts]
        sender = {"user": by.number, "name": by.name, "role": "admin" if by.is_admin else "member"}
        group = None if isinstance(chat, Person) else chat
        return await self.client.post(self.client.message(*segments, group=group, **sender))

    async def resend(self, event):
        await self.client.post(event)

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
        is_private = isinstance(chat, Person)
        text = await (self.client.hear(user=chat.number) if is_private else self.client.hear(chat))
        return Heard(text, frozenset(re.findall(r"<mention (\d+)>", text)))

    async def hear_file(self, group):
        return (await self.client.called("uploaded", group_id=group))["content"]

    def shown_to(self, chat):
        key, id = ("user_id", chat.number) if isinstance(chat, Person) else ("group_id", chat)
        return repr([params for _, params in self.client.calls if params.get(key) == id])

    async def reconnect(self):
        await self.client.drop()
        await self.client.ready()
