"""The Discord door, by typed commands that mention the bot."""

import re

from tests.doors.harness.base import ANN, Harness, Heard, Person
from tests.support import discord
from tests.support.discord import BOT, Discord, until

_PEOPLE = {int(person.id): person for person in (discord.ANN, discord.BOB, discord.KIM)}


class DiscordHarness(Harness):
    ping_markup = "@everyone<@&5><@102>"
    max_chars = 2_000

    async def start(self):
        self.discord = await Discord().start()
        self.secrets = (self.discord.token,)
        return self.discord.settings

    async def connect(self, bot):
        await self.discord.ready()

    async def close(self):
        await self.discord.close()

    @property
    def rejections(self):
        return self.discord.rejections

    def new_group(self):
        return self.discord.channel()

    async def post(self, chat, *parts, by=ANN):
        text = "".join(str(_PEOPLE[part.number]) if isinstance(part, Person) else part for part in parts)
        typed = text if isinstance(chat, Person) else f"{BOT} {text}", self._channel(chat), _PEOPLE[by.number]
        return typed, await self.discord.type(*typed)

    async def resend(self, event):
        await self.discord.type(*event[0], id=event[1])

    async def post_sparse(self, group, text):
        await self.discord.type(f"{BOT} {text}", group, type=99, member=None, hologram={})

    async def post_garbage(self, words):
        await self.discord.gateway.dispatch("ECLIPSE_CREATE", {"content": words})
        await self.discord.gateway.dispatch("MESSAGE_CREATE", {"content": words})
        await self.discord.gateway.dispatch("INTERACTION_CREATE", None)

    async def hear(self, chat):
        message = await self.discord.hear(self._channel(chat))
        marked = "\n".join([message.content, *map(" ".join, message.fields)])
        return Heard(re.sub(r"\\(.)|[*\u200b]", r"\1", marked), frozenset(message.pings))

    async def hear_file(self, group):
        while not (files := (await self.discord.hear(group)).files):
            pass
        return next(iter(files.values()))

    def shown_to(self, chat):
        return self.discord.shown_in(self._channel(chat))

    async def reconnect(self):
        await self.discord.gateway.drop()
        await until(lambda: self.discord.gateway.socket is not None)

    def _channel(self, chat):
        return self.discord.dm(str(chat.number)) if isinstance(chat, Person) else chat
