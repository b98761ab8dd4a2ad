"""Showing on QQ that the bot is working, by actions that not every client has."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from cachetools import TTLCache

from tabard_qq.account.client import NoSuchAction

log = logging.getLogger(__name__)

THINKING_FACE = "212"  # 托腮
MAX_FAILURES = 3
_PAUSE_SECONDS = 3600


class Signs:
    """One client's signs.

    An action that its client lacks is never tried again. One that keeps failing is left alone for an hour.
    """

    def __init__(self, call: Callable[..., Awaitable[object]]) -> None:
        self._call = call
        self._lacking: set[str] = set()
        self._failures: TTLCache[str, int] = TTLCache(10, _PAUSE_SECONDS)

    async def hold(self, done: asyncio.Event, action: str, switch: str, **params: Any) -> bool:
        """Keep a sign up until the event is set. Return False if the client lacks the action.

        Args:
            switch: The name of the action's parameter that puts the sign up or takes it down.
        """
        if await self.show(action, **params, **{switch: True}):
            await done.wait()
            await self.show(action, **params, **{switch: False})
        return action not in self._lacking

    async def show(self, action: str, **params: Any) -> bool:
        """Try an action, and return whether the client carried it out."""
        if action in self._lacking or self._failures.get(action, 0) >= MAX_FAILURES:
            return False
        try:
            await self._call(action, **params)
        except Exception as error:
            log.debug("The QQ client didn't do %s: %r", action, error)
            self._failures[action] = self._failures.get(action, 0) + 1
            if isinstance(error, NoSuchAction):
                self._lacking.add(action)
            return False
        self._failures.pop(action, None)
        return True
