"""A neutral reply → each of its audiences, by interaction, channel or DM."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tabard.actions import Text, say
from tabard.actions.lanes import Lanes
from tabard.actions.recent import Recent
from tabard.actions.reply import Part, Reply
from tabard.game import TABLE, UserId
from tabard.wording import Lang, Span, Style
from tabard_discord.buttons import Buttons
from tabard_discord.layout import LONGEST_MESSAGE, Letter, letters, notice
from tabard_discord.markup import pages, quotation
from tabard_discord.response import Response
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

Answer = list[tuple[Letter, bool]]
"""The messages that answer an interaction, and whether each is for the speaker alone."""

_DMS_REMEMBERED = 5_000


class Outbox:
    def __init__(self, rest: Rest, buttons: Buttons) -> None:
        self._buttons = buttons
        self._rest = rest
        self._lanes = Lanes()
        self._dm_channels: dict[UserId, str] = {}
        self._replies = Recent()

    def carried_by(self, message_id: str) -> str:
        """What a log calls a message: the id of the reply that it carried, if it is one of the bot's."""
        return str(self._replies.source(message_id) or message_id)

    async def lay_out(self, reply: Reply, said: str) -> Answer:
        """The speaker's own come first, since whoever sees the first can open the options typed."""
        quote = quotation(said, LONGEST_MESSAGE) if reply.ok else []
        own = reply.private.get(reply.origin.speaker.user, [])
        answer: Answer = []
        for part in (*own, *reply.public):
            is_private = part.audience != TABLE or not reply.ok
            post = await self._letters(reply, part, () if answer else quote)
            answer += [(letter, is_private) for letter in post]
        if quote and not answer:  # It was heard, and is answered together with someone else's.
            return [(Letter(page), False) for page in pages((), LONGEST_MESSAGE, quote)]
        return answer or [(notice(say("discord.done"), reply.lang), True)]

    async def answer(self, response: Response, channel: str, reply: Reply, answer: Answer) -> None:
        speaker = reply.origin.speaker.user
        unsent = [(letter, alone) for letter, alone in answer if not await response.send(letter, alone)]
        for message_id in response.message_ids:
            self._replies.first_source(message_id, reply.id)
        # The dice are rolled and the change is made, so a lost interaction must not lose the result.
        await self._post(channel, [letter for letter, alone in unsent if not alone], reply.id)
        is_told = await self._dm(speaker, [letter for letter, alone in unsent if alone])
        missed = await self._whisper(reply, channel, [user for user in reply.private if user != speaker])
        for user in missed if is_told else [speaker, *missed]:
            if not await response.send(apology := _apology(reply, user), privately=True):
                await self._post(channel, [apology])

    async def deliver(self, channel: str, reply: Reply) -> None:
        """The reply to a typed line."""
        private = reply.private
        own = private.pop(reply.origin.speaker.user, []) if reply.origin.chat.is_private else []
        async with self._lanes.turn(channel):
            for part in (*reply.public, *own):
                await self._post(channel, await self._letters(reply, part), reply.id)
        missed = await self._whisper(reply, channel, list(private))
        await self._post(channel, [_apology(reply, user) for user in missed])

    async def tell(self, user: UserId, text: Text, lang: Lang) -> bool:
        return await self._dm(user, [notice(text, lang)])

    async def _letters(self, reply: Reply, part: Part, heading: Sequence[str] = ()) -> list[Letter]:
        buttons = await self._buttons.ids(reply.origin.chat.table, part.buttons)
        return letters(part, reply.lang, buttons, heading)

    async def _whisper(self, reply: Reply, channel: str, users: list[UserId]) -> list[UserId]:
        """Send users their private parts by DM, and give those whom that didn't reach."""
        source = [] if reply.origin.chat.is_private else [f"-# <#{channel}>"]
        missed = []
        for user in users:
            post = [each for part in reply.private[user] for each in letters(part, reply.lang, (), source)]
            if not await self._dm(user, post):
                missed.append(user)
        return missed

    async def _dm(self, user: UserId, post: list[Letter]) -> bool:
        if not post:
            return True
        async with self._lanes.turn(user):
            channel = await self._dm_channel(user)
            # Pressed in a DM, a button would act at that table instead of the one that it came from.
            bare = [replace(letter, components=[]) for letter in post]
            return channel is not None and await self._post(channel, bare)

    async def _dm_channel(self, user: UserId) -> str | None:
        platform, _, id = user.partition(":")
        if platform == "discord" and user not in self._dm_channels:
            if len(self._dm_channels) >= _DMS_REMEMBERED:
                self._dm_channels.clear()
            with suppress(RestError):
                opened = await self._rest.call("POST", "users/@me/channels", {"recipient_id": id})
                self._dm_channels[user] = opened["id"]
        return self._dm_channels.get(user)

    async def _post(self, channel: str, post: list[Letter], reply: str = "") -> bool:
        """Send once. A send that failed may still have gone out, so it is never repeated."""
        for letter in post:
            try:
                sent = await self._rest.call(
                    "POST", f"channels/{channel}/messages", letter.body, letter.files
                )
            except RestError as error:
                log.warning("A message to Discord channel %s could not be sent: %s", channel, error)
                if not letter.apology or not await self._post(channel, [Letter(letter.apology)]):
                    return False
            else:
                if reply and "id" in sent:
                    self._replies.first_source(sent["id"], reply)
        return True


def _apology(reply: Reply, user: UserId) -> Letter:
    return notice(say("discord.not_delivered", name=Span(user, Style.MENTION, user)), reply.lang)
