"""From an event to its reply, each event once and in order."""

from nonebot.adapters.onebot.v11 import Bot, MessageEvent

from tabard.actions.engine import Engine
from tabard.actions.lanes import Lanes
from tabard_qq.incoming import origin_of, read_message
from tabard_qq.outgoing import Outbox

_EVENTS_REMEMBERED = 5_000


class Door:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._arrivals = Lanes()
        self._outbox = Outbox()
        self._seen: dict[tuple[str, str, int], None] = {}

    async def hear(self, bot: Bot, event: MessageEvent) -> None:
        origin = origin_of(event, self._engine)
        if event.user_id == event.self_id or self._is_repeat((bot.self_id, origin.chat.id, event.message_id)):
            return
        # Reading a message may mean asking the client about its quote; later ones keep their place behind it.
        async with self._arrivals.turn(origin.chat.id):
            message = await read_message(bot, event, origin, self._engine)
        if reply := await self._engine.hear(message):
            await self._outbox.deliver(bot, reply)

    def _is_repeat(self, identity: tuple[str, str, int]) -> bool:
        if identity in self._seen:
            return True
        self._seen[identity] = None
        if len(self._seen) > _EVENTS_REMEMBERED:
            del self._seen[next(iter(self._seen))]
        return False
