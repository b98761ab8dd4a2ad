"""The stock Discord adapter, with a connection that knows when to try again and when to stop."""

import asyncio
import itertools
import logging
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import Any

from nonebot.adapters import discord
from nonebot.adapters.discord.config import BotInfo
from nonebot.drivers import URL, Driver, HTTPClientMixin, Request, Timeout, WebSocket

from tabard import background
from tabard.actions import registry
from tabard.app import matchers, runtime
from tabard.doors import EventQueue
from tabard_discord.commands import slash_commands
from tabard_discord.events import Deletion, Edit, GatewayEvent, Interaction, JoinOrKick, Permission, Post
from tabard_discord.gateway import BAD_TOKEN, ConnectionRefused, Gateway
from tabard_discord.guilds import Guilds
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

_INTENTS = 1 << 0 | 1 << 9 | 1 << 12  # Servers, their messages, and DMs. Interactions need none.
_CONTENT_INTENT = 1 << 15
_CONTENT_IS_ON = 1 << 18 | 1 << 19  # The application's flags for the portal's switch.
_PERMISSIONS = (
    Permission.VIEW_CHANNEL
    | Permission.SEND_MESSAGES
    | Permission.SEND_MESSAGES_IN_THREADS
    | Permission.EMBED_LINKS
    | Permission.ATTACH_FILES
)
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 120  # At this pace, a day of failures stays within the 1,000 logins that Discord allows.
_MAX_CLOSING_SECONDS = 3


class Adapter(discord.Adapter):
    """Connects one bot to Discord, registers its slash commands, and queues its events for the door."""

    def __init__(self, driver: Driver, **kwargs: Any) -> None:
        super().__init__(driver, **kwargs)
        self._settings = settings = runtime.engine().settings
        assert settings.discord_token and isinstance(driver, HTTPClientMixin)
        self._account = BotInfo(token=settings.discord_token)
        self.discord_config.discord_bots = [self._account]
        timeout = Timeout(connect=10, read=self.discord_config.discord_api_timeout)
        session = driver.get_session(timeout=timeout, proxy=settings.discord_proxy)
        self.rest = Rest(session, settings.discord_api, settings.discord_token)
        self.guilds = Guilds(self.rest)
        self._gateway = Gateway(self._connect, settings.discord_token, self._dispatch, settings.discord_shard)
        self.reads_messages = False
        """Whether talk in a server reaches the bot with its text."""
        self.invitation: str | None = None
        """The address that adds the bot to a server, once Discord has said which application it is."""
        self._bot: discord.Bot | None = None
        self._event_queue = EventQueue(runtime.engine())
        self._is_disconnected = False
        self._numbers = itertools.count()
        """Numbers for the events that have no id of their own."""

    @classmethod
    def get_name(cls) -> str:
        """Return a name other than the stock one, so that a project keeps its own Discord bot too."""
        return "Discord for Tabard"

    @property
    def accounts(self) -> list[str]:
        """The bot's full id while the gateway is connected, and otherwise nothing."""
        return [f"discord:{self._bot.self_id}"] if self._bot and not self._is_disconnected else []

    async def startup(self) -> None:
        """Open the HTTP session and start connecting."""
        await self.rest.session.setup()
        self.tasks.add(background.keep_running("discord-gateway", partial(self.run_bot, self._account)))

    async def shutdown(self) -> None:
        """Give the replies under way a few seconds, and then close everything."""
        await super().shutdown()
        if unfinished := self.tasks | self._event_queue.tasks:
            await asyncio.wait(unfinished, timeout=_MAX_CLOSING_SECONDS)
        for answer in self._event_queue.tasks:
            answer.cancel()
        await self.rest.session.close()

    async def run_bot(self, bot_info: BotInfo) -> None:
        """Stay connected, with longer pauses after each failure, until Discord refuses for good."""
        backoff = background.Backoff(_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS)
        while True:
            try:
                if not self._gateway.can_resume:
                    await self._prepare_session()
                await self._gateway.listen()
            except ConnectionRefused as refusal:
                self._is_disconnected = True
                log.error("%s Until then Discord is off; everything else keeps running.", refusal)
                return
            except Exception as error:
                if not self._is_disconnected:
                    cause = error if isinstance(error, RestError) else type(error).__name__
                    log.warning("Discord can't be reached (%s). The bot keeps trying.", cause)
                self._is_disconnected = True
            await asyncio.sleep(backoff.next_pause())

    async def _prepare_session(self) -> None:
        try:
            gateway = await self.rest.call("GET", "gateway/bot")
        except RestError as error:
            if error.status == 401:
                raise ConnectionRefused(BAD_TOKEN) from None
            raise
        if not (logins := gateway["session_start_limit"])["remaining"]:
            seconds = logins["reset_after"] / 1000
            log.warning("Discord allows this bot no more logins for %.0f minutes. It waits.", seconds / 60)
            await asyncio.sleep(seconds)
        self.reads_messages = await self._may_read_messages()
        intents = _INTENTS | (_CONTENT_INTENT if self.reads_messages else 0)
        await self._gateway.prepare(gateway["url"], intents)

    async def _may_read_messages(self) -> bool:
        if (chosen := self._settings.discord_message_content) is not None:
            return chosen
        try:
            return bool((await self.rest.call("GET", "applications/@me")).get("flags", 0) & _CONTENT_IS_ON)
        except RestError as error:
            if error.is_temporary:
                raise
            return False

    def _connect(self, url: URL) -> AbstractAsyncContextManager[WebSocket]:
        timeout = Timeout(read=None, close=_MAX_CLOSING_SECONDS)
        return self.websocket(Request("GET", url, timeout=timeout, proxy=self._settings.discord_proxy))

    def _dispatch(self, kind: str, data: Any) -> None:
        if kind in ("READY", "RESUMED"):
            self.guilds.note(kind, data)
            self._note_connection(data)
        elif kind == "INTERACTION_CREATE":
            self._queue(Interaction.model_validate(data))
        elif kind == "MESSAGE_CREATE" and self._bot:
            post = Post.model_validate({**data, "self_id": self._bot.self_id})
            if post.is_arrival or (post.is_speech and (post.content or self.guilds.mentions_own_role(post))):
                self._queue(post)
        elif kind == "MESSAGE_UPDATE" and self._bot and data.get("edited_timestamp"):  # Not a link's preview.
            own = {
                "id": f"edit {next(self._numbers)}",
                "message_id": data["id"],
                "self_id": self._bot.self_id,
            }
            if (edit := Edit.model_validate({**data, **own})).is_speech and edit.content:
                self._queue(edit)
        elif kind in ("MESSAGE_DELETE", "MESSAGE_DELETE_BULK"):
            ids = data.get("ids") or [data["id"]]
            self._queue(Deletion.model_validate({**data, "id": f"deleted {ids[0]}", "ids": ids}))
        else:
            moves = [(channel, "lost") for channel in self.guilds.channels_lost(kind, data)]
            if move := self.guilds.join_or_kick(kind, data):
                moves.append((data["id"], move))
            for chat, what in moves:
                fields = {"id": f"{what} {next(self._numbers)}", "channel_id": chat, "kind": what}
                self._queue(JoinOrKick.model_validate(fields))
            self.guilds.note(kind, data)

    def _queue(self, event: GatewayEvent) -> None:
        if self._bot:
            self._event_queue.offer(event.channel_id, partial(matchers.dispatch, self._bot, event))

    def _note_connection(self, ready: Any) -> None:
        if self._bot is None:
            self._bot = discord.Bot(self, ready["user"]["id"], self._account)
            self.bot_connect(self._bot)
            application = ready["application"]["id"]
            self.invitation = (
                f"https://discord.com/oauth2/authorize?client_id={application}"
                f"&scope=bot+applications.commands&permissions={_PERMISSIONS:d}"
            )
            name = ready["user"]["username"]
            log.info("Discord bot %s is connected. Add it to a server: %s", name, self.invitation)
            self.tasks.add(background.keep_running("discord-commands", partial(self._register, application)))
        elif self._is_disconnected:
            log.info("Discord is connected again.")
        self._is_disconnected = False

    async def _register(self, application: str) -> None:
        commands = slash_commands(registry.commands)
        backoff = background.Backoff(_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS)
        while True:
            try:
                await self.rest.call("PUT", f"applications/{application}/commands", commands)
            except RestError as error:
                if not error.is_temporary:
                    log.error("Discord refused the slash commands, and keeps any that it had: %s", error)
                    return
                await asyncio.sleep(backoff.next_pause())
            else:
                log.info("Discord has the %d slash commands.", len(commands))
                return
