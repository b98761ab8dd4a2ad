"""Handing NoneBot's events to the doors, by a shorter way when no other plugin wants them."""

from collections.abc import Awaitable, Callable
from typing import Any

import nonebot.message
from nonebot.adapters import Bot, Event
from nonebot.matcher import matchers

from tabard.doors.event_queue import event_arrived

# NoneBot has no public way to ask for these. Should one be renamed, events take the usual way.
_HOOKS = ("_event_preprocessors", "_event_postprocessors", "_run_preprocessors", "_run_postprocessors")

_listeners: list[Callable[[Bot, Event], Awaitable[None]]] = []


def listen(kind: type[Event], handle: Callable[[Any, Any], Awaitable[None]], event_type: str = "") -> None:
    """Declare a door's one matcher. Each further matcher would cost about a millisecond an event.

    Args:
        kind: The class of the events that the door takes.
        handle: An async function of the bot and the event.
        event_type: NoneBot's type of all those events, such as `notice`, if they have one in common.
    """

    async def listener(bot: Bot, event: Event) -> None:
        if isinstance(event, kind):
            event_arrived()
            await handle(bot, event)

    _listeners.append(listener)
    nonebot.on(event_type, block=False, handlers=[listener])


def has_other_takers() -> bool:
    """Whether any plugin but Tabard's doors has a matcher or a hook that could want an event."""
    has_other_matchers = sum(map(len, matchers.values())) != len(_listeners)
    return has_other_matchers or any(getattr(nonebot.message, name, True) for name in _HOOKS)


async def dispatch(bot: Any, event: Event) -> None:
    """Do what `bot.handle_event` does. That is a quarter of a roll's cost, which only other plugins need."""
    if has_other_takers():
        await bot.handle_event(event)
    else:
        for listener in _listeners:
            await listener(bot, event)
