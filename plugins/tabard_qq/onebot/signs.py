"""Showing on QQ that the bot is working. OneBot has no action for it, so these are the clients' own."""

import asyncio
import logging
from typing import Any

from cachetools import TTLCache
from nonebot.adapters.onebot.v11 import ActionFailed, Bot

log = logging.getLogger(__name__)

TYPING_SECONDS = 5
MAX_FAILURES = 3
_PAUSE_SECONDS = 3600
_THINKING_FACE = "212"  # 托腮
_TYPING = 1
_NO_SUCH_ACTION = (404, 1404)  # Lagrange's code, and the standard's.


class Signs:
    """One account's signs.

    An action that its client lacks is never tried again. One that keeps failing is left alone for an hour.
    """

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._lacking: set[str] = set()
        self._failures: TTLCache[str, int] = TTLCache(10, _PAUSE_SECONDS)

    async def react_until(self, done: asyncio.Event, group: int, message: int) -> None:
        """Keep a thinking face on a group's message until the event is set."""
        # The first is NapCat's and LLBot's, and the second Lagrange's.
        ways: list[tuple[str, str, dict[str, Any]]] = [
            ("set_msg_emoji_like", "set", {"emoji_id": _THINKING_FACE}),
            ("set_group_reaction", "is_add", {"group_id": group, "code": _THINKING_FACE}),
        ]
        for action, switch, params in ways:
            if await self._try(action, message_id=message, **params, **{switch: True}):
                await done.wait()
                await self._try(action, message_id=message, **params, **{switch: False})
            if action not in self._lacking:
                return

    async def show_typing(self, user: int) -> bool:
        """Show a user for a few seconds that the bot is typing, and return whether the client could."""
        return await self._try("set_input_status", user_id=user, event_type=_TYPING)

    async def _try(self, action: str, **params: Any) -> bool:
        if action in self._lacking or self._failures.get(action, 0) >= MAX_FAILURES:
            return False
        try:
            await self._bot.call_api(action, **params)
        except Exception as error:
            log.debug("The QQ client didn't do %s: %r", action, error)
            self._failures[action] = self._failures.get(action, 0) + 1
            if isinstance(error, ActionFailed) and error.info.get("retcode") in _NO_SUCH_ACTION:
                self._lacking.add(action)
            return False
        self._failures.pop(action, None)
        return True
