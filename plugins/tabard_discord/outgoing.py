"""A neutral reply → each of its audiences, by interaction, channel or DM."""

import logging
from contextlib import suppress
from dataclasses import replace

from tabard.actions import Text, say
from tabard.actions.engine import Engine
from tabard.actions.lanes import Lanes
from tabard.actions.reply import Part, Reply
from tabard.game import UserId
from tabard.wording import render
from tabard_discord.buttons import Buttons
from tabard_discord.layout import LONGEST_MESSAGE, Letter, letters
from tabard_discord.markup import pages
from tabard_discord.response import Response
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

_DMS_REMEMBERED = 5_000


class Outbox:
    def __init__(self, engine: Engine, rest: Rest) -> None:
        self.buttons = Buttons(engine.store)
        self._present = engine.present
        self._rest = rest
        self._lanes = Lanes()
        self._dm_channels: dict[UserId, str] = {}

    async def lay_out(self, reply: Reply, quote: str = "") -> list[tuple[Letter, bool]]:
        """The messages that answer an interaction, and whether each is for the speaker alone.

        Theirs come first: anyone who sees the first message can open the options that were typed.
        """
        own = reply.private.get(reply.origin.speaker.user, [])
        parts = [*((part, True) for part in own), *((part, not reply.ok) for part in reply.public)]
        post = [
            (letter, is_private)
            for number, (part, is_private) in enumerate(parts)
            for letter in await self._letters(reply, part, "" if number or not reply.ok else quote)
        ]
        return post or [(_notice(reply, say("discord.done")), True)]

    async def answer(
        self, response: Response, channel: str, reply: Reply, post: list[tuple[Letter, bool]]
    ) -> None:
        speaker = reply.origin.speaker.user
        unsent = [(letter, alone) for letter, alone in post if not await response.send(letter, alone)]
        # The dice are rolled and the change is made, so a lost interaction must not lose the result.
        await self._post(channel, [letter for letter, alone in unsent if not alone])
        missed = (
            [speaker]
            if not await self._dm(reply, channel, speaker, [s for s, alone in unsent if alone])
            else []
        )
        others = [user for user in reply.private if user != speaker]
        for user in missed + await self._whisper(reply, channel, others):
            if not await response.send(notice := self._apology(reply, user), privately=True):
                await self._post(channel, [notice])

    async def deliver(self, channel: str, reply: Reply) -> None:
        """The reply to a typed line."""
        others = dict(reply.private)
        here = reply.public + (
            others.pop(reply.origin.speaker.user, []) if reply.origin.chat.is_private else []
        )
        async with self._lanes.turn(f"reply {channel}"):
            await self._post(channel, [each for part in here for each in await self._letters(reply, part)])
        missed = await self._whisper(reply, channel, list(others))
        await self._post(channel, [self._apology(reply, user) for user in missed])

    async def _letters(self, reply: Reply, part: Part, quote: str = "") -> list[Letter]:
        return letters(part, reply.lang, await self.buttons.ids(reply.origin.chat.table, part.buttons), quote)

    async def _whisper(self, reply: Reply, channel: str, users: list[UserId]) -> list[UserId]:
        """Send users their private parts by DM, and give those whom that didn't reach."""
        missed = []
        for user in users:
            post = [letter for part in reply.private[user] for letter in letters(part, reply.lang)]
            if not await self._dm(reply, channel, user, post):
                missed.append(user)
        return missed

    async def _dm(self, reply: Reply, source: str, user: UserId, post: list[Letter]) -> bool:
        if not post:
            return True
        # Pressed in a DM, a button would act at that table instead of the one that it came from.
        post = [replace(letter, components=[]) for letter in post]
        if not reply.origin.chat.is_private:
            heading = f"-# <#{source}>\n"
            if len(post[0].content) < LONGEST_MESSAGE // 2 - len(heading):
                post[0].content = heading + post[0].content
            else:
                post.insert(0, Letter(heading))
        async with self._lanes.turn(user):
            channel = await self._dm_channel(user)
            return channel is not None and await self._post(channel, post)

    async def _dm_channel(self, user: UserId) -> str | None:
        platform, _, id = user.partition(":")
        if platform == "discord" and user not in self._dm_channels:
            if len(self._dm_channels) >= _DMS_REMEMBERED:
                self._dm_channels.clear()
            with suppress(RestError):
                opened = await self._rest.call("POST", "users/@me/channels", {"recipient_id": id})
                self._dm_channels[user] = opened["id"]
        return self._dm_channels.get(user)

    async def _post(self, channel: str, post: list[Letter]) -> bool:
        """Send once. A send that failed may still have gone out, so it is never repeated."""
        try:
            for letter in post:
                await self._rest.call("POST", f"channels/{channel}/messages", letter.body, letter.files)
        except RestError as error:
            log.warning("A message to Discord channel %s could not be sent: %s", channel, error)
            return False
        return True

    def _apology(self, reply: Reply, user: UserId) -> Letter:
        known = self._present.at(reply.origin.chat.table).get(user)
        return _notice(reply, say("discord.not_delivered", name=known.name if known else user))


def _notice(reply: Reply, text: Text) -> Letter:
    return Letter(pages(render(text, reply.lang), LONGEST_MESSAGE)[0])
