"""The door to Discord: typed messages, slash commands and buttons."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cachetools import FIFOCache

from tabard.actions import (
    Call,
    Happening,
    Knock,
    Message,
    Refusal,
    Reply,
    Request,
    Result,
    say,
    spoken,
)
from tabard.doors import ChatDoor, Delivery, Outcome, read_button
from tabard.engine import Engine
from tabard.game import TABLE, Chat, Membership, Origin, UserId, Viewer
from tabard.text import fold
from tabard.wording import Text, filtered
from tabard_discord import requests
from tabard_discord.adapter import Adapter
from tabard_discord.commands import MAX_CHOICES, choice, fits_label, offered_values
from tabard_discord.events import Deletion, Edit, GatewayEvent, Interaction, InteractionKind, JoinOrKick, Post
from tabard_discord.files import upload_of
from tabard_discord.incoming import anonymous_origin, is_onlooker, origin_of, read_post
from tabard_discord.outgoing import Answer, Outbox, Response
from tabard_discord.rest import RestError
from tabard_discord.slash import read_slash, read_unfinished

log = logging.getLogger(__name__)

MAX_SILENT_SECONDS = 1.5  # The other half of Discord's three is for the way here and back.
_MAX_REMEMBERED_DMS = 5_000
_TYPING_SECONDS = 8  # Discord shows the sign for ten.


class DiscordDoor(ChatDoor[GatewayEvent | Response]):
    """Reads Discord's events and sends the replies. An interaction is received as its `Response`."""

    takes_own_turns = True
    is_ready = True  # Sending needs no gateway.

    def __init__(self, engine: Engine, adapter: Adapter) -> None:
        super().__init__(engine, "discord", platform="discord")
        self._adapter = adapter
        self._rest = adapter.rest
        self._guilds = adapter.guilds
        self._outbox = Outbox(self, adapter.rest)
        self._dm_tables: FIFOCache[str, str] = FIFOCache(_MAX_REMEMBERED_DMS)
        """The table of each DM, by channel, since a deletion there names only the channel."""

    @property
    def accounts(self) -> list[str]:
        return self._adapter.accounts

    @property
    def invitation(self) -> str | None:
        return self._adapter.invitation

    async def groups(self, used: Collection[str]) -> dict[str, str] | None:
        return self._guilds.chat_names(used)

    async def send(self, delivery: Delivery) -> Outcome:
        return Outcome.SENT if await self._outbox.send(delivery) else Outcome.REFUSED

    async def apologise(self, here: Delivery, user: UserId, phrase: str) -> None:
        await self._outbox.apologise(here, user, phrase)

    async def fulfil(self, request: Request) -> bool:
        return await requests.fulfil(self._rest, self._guilds, request)

    async def membership(self, group: str, user: str) -> Membership | None:
        # Roles and overwrites come by the gateway, so they are current only while it is connected.
        if self.accounts and group.isdecimal() and user.isdecimal():
            with suppress(RestError):
                return await self._guilds.membership(group, user)
        return None

    async def show_work(self, chat: Chat, event: GatewayEvent | Response | None, done: asyncio.Event) -> None:
        channel = event.channel_id if event else chat.id.removeprefix("discord:")

        async def show_typing() -> bool:
            with suppress(RestError):
                await self._rest.call("POST", f"channels/{channel}/typing")
                return True
            return False

        if channel.isdecimal():
            await self.renew_sign(chat, show_typing, _TYPING_SECONDS, done)

    async def admit(self, bot: object, event: GatewayEvent) -> None:
        """Handle any event that the adapter passes on."""
        try:
            if isinstance(event, Interaction):  # It has three seconds, so it waits behind no message.
                await self.receive(Response(self._rest, event), f"interactions {event.channel_id}", event.id)
            else:
                await self.receive(event, f"discord:{event.channel_id}", event.id)
        except RestError as error:
            log.warning("Discord wouldn't say what kind of channel %s is: %s", event.channel_id, error)

    async def read(self, event: GatewayEvent | Response) -> Message | Happening | None:
        event = event.interaction if isinstance(event, Response) else event
        channel, guild = event.channel_id, event.guild_id
        if isinstance(event, JoinOrKick):
            return Happening(event.kind, anonymous_origin(channel))
        if isinstance(event, Deletion):
            home = guild and f"discord:{await self._guilds.home(guild, channel)}"
            table = home or self._dm_tables.get(channel)
            return self.recalled(anonymous_origin(channel, table), event.ids) if table else None
        assert isinstance(event, Interaction | Post)
        origin = await origin_of(event, self._guilds, self.engine.settings.lang)
        # The engine knows only chats, so it is asked about a ban on the server as if that were one.
        server = replace(origin.chat, id=f"discord:{guild}", table=f"discord:{guild}")
        if guild and not await self.engine.admits(Knock(replace(origin, chat=server))):
            return None
        if isinstance(event, Interaction):
            return Message(origin, "")
        if event.is_arrival:
            return Happening("arrived", origin)
        message = read_post(event, origin, self._guilds)
        if isinstance(event, Edit):
            return Happening("edited", origin, {"message": replace(message, id=event.message_id)})
        if event.is_relayed:  # It is never a command: whoever typed one has had it run.
            return Happening("relayed", origin, {"message": message})
        if not guild:
            self._dm_tables[channel] = origin.chat.table
        upload = upload_of(event, self.engine.settings)
        return replace(message, upload=upload) if upload else message

    async def answer(self, message: Message, event: GatewayEvent | Response) -> Reply | None:
        origin = message.origin
        if isinstance(event, Response):
            if event.interaction.type == InteractionKind.AUTOCOMPLETE:
                await self._suggest(origin, event)
                return None
            return await self._respond(origin, event)
        if isinstance(event, Post) and not event.content:
            # Unlike a mention of the bot, one of its role brings no text with it.
            if self._adapter.reads_messages or not await self.engine.admits(Knock(origin, None, message)):
                return None
            return await self.engine.run(origin, lambda ctx: Result(say("discord.role"), off_record=True))
        return await super().answer(message, event)

    def missed_talk(self, chat: Chat) -> Text:
        return "" if self._adapter.reads_messages or chat.is_private else say("discord.deaf")

    async def _respond(self, origin: Origin, response: Response) -> Reply:
        """Answer an interaction in time with the public and the speaker's parts, and return the rest."""
        interaction, quote = response.interaction, ""
        answered = asyncio.Event()

        async def sign(done: asyncio.Event) -> None:
            if quote:  # Until then, everyone sees Discord's own sign on the deferral.
                await answered.wait()
            await self.show_work(origin.chat, response, done)

        async def work() -> tuple[Reply, Answer]:
            nonlocal quote
            try:
                call = await self._read_call(interaction, origin)
            except Exception as error:
                reply = await self.engine.draft(origin).refuse(error)
            else:
                quote, upload = spoken(call), upload_of(interaction, self.engine.settings)
                reply = self.with_log_warning(await self.engine.run(origin, call, upload=upload, sign=sign))
                if interaction.type == InteractionKind.COMMAND and not quote:  # The engine notes a quote.
                    typed = Message(origin, "\n".join(map(str, call.arguments.values())))
                    await self.engine.note_answered(typed, reply)
            return reply, await self._outbox.lay_out(reply, filtered(quote))

        working = asyncio.create_task(work())
        await asyncio.wait([working], timeout=interaction.received + MAX_SILENT_SECONDS - time.monotonic())
        if not working.done():
            # Who may see the answer isn't known yet, so only what was said aloud waits in public.
            await response.defer(privately=not quote)
        try:
            reply, answer = await working
            if not reply.is_silent:
                await self._outbox.answer(response, reply, answer)
        finally:
            answered.set()
        return replace(reply, parts=tuple(p for p in reply.parts if p.audience != TABLE), speaker=Viewer())

    async def _read_call(self, interaction: Interaction, origin: Origin) -> Call:
        if interaction.type == InteractionKind.COMMAND:
            return read_slash(interaction.data, origin, self._guilds.names_in(interaction.guild_id))
        if is_onlooker(interaction):
            raise Refusal("discord.onlooker")
        return await read_button(self.engine.store, origin.chat.table, interaction.data.custom_id)

    async def _suggest(self, origin: Origin, response: Response) -> None:
        choices = []
        try:
            with suppress(Refusal, TimeoutError):
                call, option = read_unfinished(response.interaction.data)
                async with asyncio.timeout(MAX_SILENT_SECONDS):
                    names = await self.engine.suggest(origin, call, option.name)
                typed = fold(str(option.value))
                fixed = [v for v in offered_values(call.action, option.name) if typed in fold(str(v))]
                choices = [choice(value, option.type) for value in names or fixed if fits_label(value)]
        finally:
            await response.suggest(choices[:MAX_CHOICES])
