"""Sending a reply's parts by an interaction, in a channel, or by DM."""

import logging
import secrets
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from tabard.actions import Part, Reply, say
from tabard.doors import ChatDoor, Delivery, button_ids
from tabard.engine import Queues, describe_chat
from tabard.game import TABLE, Origin, UserId
from tabard.wording import Lang, Span, Style
from tabard_discord.events import Interaction
from tabard_discord.layout import MAX_MESSAGE_CHARS, MAX_MESSAGES, OutgoingMessage, messages_for, notice
from tabard_discord.markup import pages, quotation
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

_MESSAGE, _DEFERRAL, _SUGGESTIONS = 4, 5, 8
_EPHEMERAL = 1 << 6
_ALREADY_ANSWERED = 40060

Answer = list[tuple[OutgoingMessage, bool]]
"""The messages that answer an interaction, and whether each is for the speaker alone."""

_MAX_REMEMBERED_DMS = 5_000


class Response:
    """The messages that answer one interaction, whether at once, after a deferral, or as follow-ups.

    The answer must start within three seconds, and never be shown to the wrong people.
    """

    def __init__(self, rest: Rest, interaction: Interaction) -> None:
        self.interaction = interaction
        self.channel_id = interaction.channel_id
        self.reply_id = ""
        """The id of the reply that answers the interaction. A sequel has another."""
        self._rest = rest
        self._callback = f"interactions/{interaction.id}/{interaction.token}/callback"
        self._webhook = f"webhooks/{interaction.application_id}/{interaction.token}"
        self._original = f"{self._webhook}/messages/@original"
        self._has_begun = False
        self._deferred_privately: bool | None = None
        """None unless a deferral is waiting to be filled."""
        self._is_lost = False
        self.message_ids: list[str] = []
        """The ids of the public messages that have been sent."""

    async def suggest(self, choices: list[dict[str, Any]]) -> None:
        """Answer a request for suggestions."""
        answer = {"type": _SUGGESTIONS, "data": {"choices": choices}}
        with suppress(RestError):  # The next keystroke asks again.
            await self._rest.call("POST", self._callback, answer)

    async def defer(self, privately: bool) -> None:
        """Tell Discord that the answer will come later."""
        try:
            await self._begin({"type": _DEFERRAL, "data": _flags(privately)})
        except RestError as error:
            await self._lose(error)
        else:
            self._deferred_privately = privately

    async def send(self, message: OutgoingMessage, privately: bool) -> bool:
        """Send a message, and return False if the interaction takes no more, as when it has expired."""
        if message.files and not self._has_begun:  # An upload may not fit in the first three seconds.
            await self.defer(privately)
        if not self._is_lost:
            try:
                await self._send(message, privately)
            except RestError as error:
                if message.instead and error.refuses_content:
                    return all([await self.send(each, privately) for each in message.instead])
                await self._lose(error)
        return not self._is_lost

    async def _send(self, message: OutgoingMessage, privately: bool) -> None:
        rest, body = self._rest, {**message.body, **_flags(privately)}
        if not self._has_begun:
            receipt = await self._begin({"type": _MESSAGE, "data": body})
            sent = (receipt.get("resource") or {}).get("message") or {}
        elif self._deferred_privately is None:
            sent = await self._follow_up(body, message)
        elif self._deferred_privately == privately:
            sent = await rest.call_with_retries("PATCH", self._original, message.body, message.files)
            self._deferred_privately = None
        else:
            # A follow-up to an unfilled deferral would take its place, and be seen by whoever sees that.
            await rest.call_with_retries("PATCH", self._original, OutgoingMessage("…").body)
            sent = await self._follow_up(body, message)
            await self._remove_deferral()
        if "id" in sent and not privately:
            self.message_ids.append(sent["id"])

    async def _follow_up(self, body: dict[str, Any], message: OutgoingMessage) -> Any:
        """Send a further message. A retry may double it, but a hidden channel can get it no other way."""
        return await self._rest.call_with_retries("POST", self._webhook, body, message.files)

    async def _begin(self, answer: dict[str, Any]) -> Any:
        self._has_begun = True
        try:
            return await self._rest.call_with_retries("POST", f"{self._callback}?with_response=true", answer)
        except RestError as error:
            if error.code != _ALREADY_ANSWERED:  # By a try that only seemed to fail.
                raise
        return {}

    async def _remove_deferral(self) -> None:
        if self._deferred_privately is not None:
            self._deferred_privately = None
            with suppress(RestError):
                await self._rest.call_with_retries("DELETE", self._original)

    async def _lose(self, error: RestError) -> None:
        self._is_lost = True
        log.warning("A Discord interaction couldn't be answered, so its reply goes as a message: %s", error)
        await self._remove_deferral()


def _flags(privately: bool) -> dict[str, int]:
    return {"flags": _EPHEMERAL} if privately else {}


class Outbox:
    """Lays parts out as messages, and sends them in order."""

    def __init__(self, door: ChatDoor[Any], rest: Rest) -> None:
        self._door = door
        self._rest = rest
        self._order = Queues()
        self._dm_channels: LRUCache[str | None, str] = LRUCache(_MAX_REMEMBERED_DMS)

    async def lay_out(self, reply: Reply, said: str) -> Answer:
        """Return the answer to an interaction, under a quotation of what was said aloud.

        The speaker's own parts come first, since whoever sees the first message can open the options typed.
        """
        quote = quotation(said, MAX_MESSAGE_CHARS) if reply.ok else []
        answer: Answer = []
        for part in (*reply.private.get(reply.origin.speaker.user, []), *reply.public):
            messages = await self._with_buttons(part, reply.origin, reply.lang, () if answer else quote)
            answer += [(message, part.audience != TABLE or not reply.ok) for message in messages]
        if quote and not answer:  # It was heard, and is answered together with someone else's.
            return [(OutgoingMessage(page), False) for page in pages((), MAX_MESSAGE_CHARS, quote)]
        return answer or [(notice(say("discord.done"), reply.lang), True)]

    async def answer(self, response: Response, reply: Reply, answer: Answer) -> None:
        """Send the answer to an interaction."""
        origin, speaker, response.reply_id = reply.origin, reply.origin.speaker.user, reply.id
        here = Delivery(origin.chat.id, [], reply.lang, origin, response, reply.id)
        # The dice are rolled and the change is made, so a lost interaction must not lose the result.
        unsent = await self._show(here, answer)
        if unsent and not await self._dm(Delivery.to_user(speaker, [], reply.lang, origin), unsent):
            await self.apologise(here, speaker, "discord.not_delivered")

    async def send(self, delivery: Delivery) -> bool:
        """Send a delivery, and return whether it went."""
        origin, parts, lang = delivery.origin, delivery.parts, delivery.lang
        if origin and origin.chat.id == delivery.chat and (delivery.event or delivery.group):
            async with self._order.turn(delivery.chat):  # Keeping a button may wait for the store.
                messages = [each for part in parts for each in await self._with_buttons(part, origin, lang)]
            if delivery.event is None:
                return await self._post(delivery, delivery.group, messages)
            await self._show(delivery, [(message, False) for message in messages])
            return True
        source = [_source(origin.chat.id, lang)] if origin and not origin.chat.is_private else []
        messages = [each for part in parts for each in messages_for(part, lang, heading=source)]
        return await self._dm(delivery, messages)

    async def apologise(self, here: Delivery, user: UserId, phrase: str) -> None:
        """Say that a user wasn't reached. In the answer to an interaction, only the speaker sees it."""
        apology = notice(say(phrase, name=Span(user, Style.MENTION, user)), here.lang)
        is_private = isinstance(here.event, Response) and here.event.reply_id == here.reply_id
        here = here._replace(reply_id="")
        if await self._show(here, [(apology, is_private)]):
            await self._show(here, [(apology, False)])

    async def _show(self, here: Delivery, answer: Answer) -> list[OutgoingMessage]:
        """Send messages where the call was made, and return the private ones that no interaction took.

        An interaction reaches channels that the bot can't, so it is tried first.
        """
        if isinstance(response := here.event, Response):
            answer = [(each, alone) for each, alone in answer if not await response.send(each, alone)]
            while response.message_ids:
                self._door.note_sent(response.message_ids.pop(), here)
        channel = here.event.channel_id if here.event else here.group
        await self._post(here, channel, [message for message, alone in answer if not alone])
        return [message for message, alone in answer if alone]

    async def _with_buttons(
        self, part: Part, origin: Origin, lang: Lang, heading: Sequence[str] = ()
    ) -> list[OutgoingMessage]:
        # A press is read before the chat's link is followed.
        table = origin.chat.linked_from or origin.chat.table
        buttons = await button_ids(self._door.engine.store, table, part.buttons)
        return messages_for(part, lang, buttons, heading)

    async def _dm(self, delivery: Delivery, messages: list[OutgoingMessage]) -> bool:
        async with self._order.turn(f"DM {delivery.chat}"):
            if (channel := self._dm_channels.get(delivery.user)) is None:
                recipient = {"recipient_id": delivery.user}
                try:
                    opened = await self._rest.call_with_retries("POST", "users/@me/channels", recipient)
                except RestError:
                    return False
                channel = self._dm_channels[delivery.user] = opened["id"]
            # Pressed in a DM, a button would act at that table instead of the one that it came from.
            return await self._post(delivery, channel, _without_buttons(messages))

    async def _post(self, delivery: Delivery, channel: str | None, messages: list[OutgoingMessage]) -> bool:
        """Post a few messages in each turn, since a long reply whose file is refused becomes many."""
        waiting = deque(messages)
        while count := min(len(waiting), MAX_MESSAGES):
            async with self._door.turn(delivery, count):
                for _ in range(count):
                    message = waiting.popleft()
                    # Discord makes only one message of the tries that share a nonce.
                    body = {**message.body, "nonce": secrets.token_hex(12), "enforce_nonce": True}
                    path = f"channels/{channel}/messages"
                    try:
                        sent = await self._rest.call_with_retries("POST", path, body, message.files)
                    except RestError as error:
                        log.warning("A message to Discord channel %s could not be sent: %s", channel, error)
                        self._door.is_failing = error.is_temporary
                        if not message.instead:
                            return False
                        waiting.extendleft(reversed(message.instead))
                    else:
                        self._door.is_failing = False
                        if "id" in sent:
                            self._door.note_sent(sent["id"], delivery)
        return True


def _source(chat: str, lang: Lang) -> str:
    """Return the row of Markdown that says which chat a DM is from."""
    if (channel := chat.removeprefix("discord:")).isdecimal():
        return f"-# <#{channel}>"
    return "-# " + notice(say("door.from_chat", chat=describe_chat(chat)), lang).content


def _without_buttons(messages: list[OutgoingMessage]) -> list[OutgoingMessage]:
    return [replace(each, components=[], instead=_without_buttons(each.instead)) for each in messages]
