"""Sending a file to a QQ chat."""

import asyncio
import base64
import logging
from contextlib import suppress

from nonebot.adapters.onebot.v11 import ActionFailed, Bot

from tabard.actions import File, SavedFile

log = logging.getLogger(__name__)

_LARGEST_INLINE_FILE = 10 * 2**20
_UPLOAD_SECONDS = 120


async def upload(bot: Bot, api: str, file: File, **target: int) -> bool:
    """By its path, which a client on this machine reads for itself, and failing that by its content."""

    async def send(source: str) -> bool:
        await bot.call_api(api, **target, file=source, name=file.name, _timeout=_UPLOAD_SECONDS)
        return True

    try:
        if isinstance(file, SavedFile):
            with suppress(ActionFailed):  # Only a refusal: after a timeout it may yet arrive.
                return await send(str(file.path))
        if file.size <= _LARGEST_INLINE_FILE:
            return await send(await asyncio.to_thread(_inline, file))
    except Exception as error:
        log.warning("A file could not be uploaded to QQ: %r", error)
    return False


def _inline(file: File) -> str:
    return "base64://" + base64.b64encode(file.content).decode()
