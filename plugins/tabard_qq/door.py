"""From an event to its reply, each event once and in order."""

from nonebot.adapters.onebot.v11 import Bot, MessageEvent

from tabard.actions import registry
from tabard.actions.engine import Engine
from tabard.actions.lanes import Lanes
from tabard.actions.recent import Recent
from tabard_qq.incoming import origin_of, read_message
from tabard_qq.outgoing import Outbox


class Door:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._arrivals = Lanes()
        self._outbox = Outbox()
        self._events = Recent()
        self._commands = Recent()

    async def hear(self, bot: Bot, event: MessageEvent) -> None:
        origin = origin_of(event, self._engine)
        if event.user_id == event.self_id or self._events.is_repeat(
            (bot.self_id, origin.chat.id, event.message_id)
        ):
            return
        with self._engine.in_hand():
            # Reading a message may mean asking the client about its quote; later ones keep their place.
            async with self._arrivals.turn(origin.chat.id):
                message = await read_message(bot, event, origin, self._engine, self._outbox.sent)
            # Two of the bot's accounts in one group both hear a command, under different message ids.
            said = hash((origin.chat.id, event.user_id, event.time, message.text))
            if registry.recognise(message) and self._commands.first_source(said, bot.self_id) != bot.self_id:
                return
            if reply := await self._engine.hear(message):
                async for each in reply.with_sequels():
                    await self._outbox.deliver(bot, each)
