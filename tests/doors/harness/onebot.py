"""The OneBot door, with a client that behaves as NapCat does."""

import re
from pathlib import Path

from tests.doors.harness.account import AccountHarness
from tests.doors.harness.base import ANN, Heard, Person
from tests.support.discord import until
from tests.support.onebot import SELF_ID, OneBotClient, at, event, notice

TOKEN = "onebot-token-5d1c"


class OneBotHarness(AccountHarness):
    secrets = (TOKEN,)

    async def start(self):
        self.client = OneBotClient()
        return {"ONEBOT_ACCESS_TOKEN": TOKEN}

    async def connect(self, bot):
        self._bot = bot
        await self.client.connect(bot.port, TOKEN)

    async def post(self, chat, *parts, by=ANN):
        segments = [at(part.number) if isinstance(part, Person) else part for part in parts]
        sender = {"nickname": by.name, "role": "admin" if by.is_admin else "member"}
        group = None if isinstance(chat, Person) else chat
        await self.client.post(posted := event(*segments, user=by.number, group=group, sender=sender))
        return posted

    async def post_sparse(self, group, text):
        whole = event(text, {"type": "hologram", "data": {}}, user=ANN.number, group=group)
        await self.client.post({k: v for k, v in whole.items() if k not in ("font", "raw_message", "sender")})

    async def post_garbage(self, words):
        await self.client.post(notice("eclipse", comment=words))
        await self.client.post({"time": 1, "self_id": SELF_ID, "post_type": "omen", "comment": words})
        await self.client.post({"self_id": SELF_ID, "post_type": "message", "message": words})
        await self.client.post(event(words, {"data": {}}, group=self.new_group()))

    async def hear(self, chat):
        text = await self.next_text(chat)
        return Heard(text, frozenset(re.findall(r"<at {'qq': '(\w+)'}>", text)))

    async def hear_file(self, group):
        return Path((await self.client.called("upload_group_file", group_id=group))["file"]).read_bytes()

    async def reconnect(self):
        before = self._bot.log.count(connected := f"QQ account {SELF_ID} is connected")
        await self.client.reconnect(self._bot.port, TOKEN)
        await until(lambda: self._bot.log.count(connected) > before)
