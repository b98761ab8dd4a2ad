"""From an event to its reply, each event once, in order and in time."""

import asyncio
import logging
from contextlib import suppress

from tabard.actions import Call, Refusal, registry
from tabard.actions.engine import Engine
from tabard.actions.lanes import Lanes
from tabard.actions.recent import Recent
from tabard.actions.reply import Reply
from tabard.game import Origin
from tabard.text import fold
from tabard_discord.buttons import Buttons
from tabard_discord.events import Arrival, Interaction, InteractionKind, Post
from tabard_discord.guilds import Guilds
from tabard_discord.incoming import is_onlooker, origin_of, read_post, read_slash, spoken
from tabard_discord.options import LONGEST_LABEL, MOST_CHOICES, allowed_values, choice
from tabard_discord.outgoing import Answer, Outbox
from tabard_discord.response import Response
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

PATIENCE = 1.5  # Seconds. The other half of Discord's three is for the way here and back.
_TYPING_SECONDS = 8  # Discord shows the sign for ten.


class Door:
    def __init__(self, engine: Engine, rest: Rest, guilds: Guilds) -> None:
        self._engine = engine
        self._rest = rest
        self._guilds = guilds
        self._buttons = Buttons(engine.store)
        self._outbox = Outbox(rest, self._buttons)
        self._arrivals = Lanes()
        self._events = Recent()

    async def admit(self, event: Arrival) -> None:
        if not self._events.is_repeat(event.id):
            with self._engine.in_hand():
                await self._admit(event)

    async def _admit(self, event: Arrival) -> None:
        try:
            if isinstance(event, Post):
                await self._hear(event)
            elif isinstance(event, Interaction):
                origin = await origin_of(event, self._guilds, self._engine.settings.lang)
                respond = self._suggest if event.type == InteractionKind.AUTOCOMPLETE else self._answer
                await respond(event, origin, Response(self._rest, event))
        except RestError as error:
            log.warning("Discord wouldn't say what kind of channel %s is: %s", event.channel_id, error)

    async def _hear(self, post: Post) -> None:
        # Placing a message may mean asking about its channel; later ones keep their place behind it.
        async with self._arrivals.turn(post.channel_id):
            message = read_post(post, await origin_of(post, self._guilds, self._engine.settings.lang))
        typing = (
            asyncio.create_task(self._show_typing(post.channel_id)) if registry.recognise(message) else None
        )
        try:
            reply = await self._engine.hear(message)
        finally:
            if typing:
                typing.cancel()
        if reply:
            async for each in reply.with_sequels():
                await self._outbox.deliver(post.channel_id, each)

    async def _show_typing(self, channel: str) -> None:
        await asyncio.sleep(PATIENCE)
        with suppress(RestError):
            while True:
                await self._rest.call("POST", f"channels/{channel}/typing")
                await asyncio.sleep(_TYPING_SECONDS)

    async def _answer(self, interaction: Interaction, origin: Origin, response: Response) -> None:
        quote = ""

        async def work() -> tuple[Reply, Answer]:
            nonlocal quote
            try:
                call = await self._read(interaction, origin)
            except Exception as error:
                reply = await self._engine.draft(origin).refuse(error)
            else:
                quote = spoken(call)
                reply = await self._engine.run(origin, call)
            return reply, await self._outbox.lay_out(reply, quote)

        working = asyncio.create_task(work())
        await asyncio.wait([working], timeout=PATIENCE)
        if not working.done():
            # Who may see the answer isn't known yet, so only what was said aloud waits in public.
            await response.defer(privately=not quote)
        reply, answer = await working
        await self._outbox.answer(response, interaction.channel_id, reply, answer)
        if reply.sequel:
            await self._outbox.deliver(interaction.channel_id, await reply.sequel)

    async def _read(self, interaction: Interaction, origin: Origin) -> Call:
        if interaction.type == InteractionKind.COMMAND:
            return read_slash(interaction.data, origin).call
        if is_onlooker(interaction):
            raise Refusal("discord.onlooker")
        return await self._buttons.call(origin.chat.table, interaction.data.custom_id)

    async def _suggest(self, interaction: Interaction, origin: Origin, response: Response) -> None:
        choices = []
        try:
            call, option = read_slash(interaction.data, origin)
            if option and option.name in call.action.options:
                async with asyncio.timeout(PATIENCE):
                    names = await self._engine.suggest(origin, call, option.name)
                typed = fold(str(option.value))
                fixed = [v for v in allowed_values(call.action, option.name) if typed in fold(str(v))]
                choices = [choice(v, option.type) for v in names or fixed if 0 < len(str(v)) <= LONGEST_LABEL]
        except (Refusal, TimeoutError):
            pass
        finally:
            await response.suggest(choices[:MOST_CHOICES])
