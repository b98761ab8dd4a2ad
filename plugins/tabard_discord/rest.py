"""Discord's REST API, in plain JSON.

The stock calls drop flags, give up on a 429, open a connection each, and can fail on reading the answer
to a request that worked.
"""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aiohttp import ClientError
from nonebot.drivers import HTTPClientSession, Request, Response

from tabard import __version__
from tabard.actions import File

_ATTEMPTS = 5
_LONGEST_WAIT = 120.0
_EVERY_ROUTE = ""


class RestError(Exception):
    """A request failed. The message leaves out its path, which may hold an interaction's token."""

    def __init__(self, cause: str, status: int | None = None, code: int | None = None) -> None:
        super().__init__(cause)
        self.status = status
        self.code = code
        """Discord's own number for the cause."""

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500


class Rest:
    def __init__(self, session: HTTPClientSession, base_url: str, token: str) -> None:
        self.session = session
        self._base_url = base_url
        self._headers = {"Authorization": f"Bot {token}", "User-Agent": f"DiscordBot (tabard, {__version__})"}
        self._holds: dict[str, asyncio.Task[None]] = {}

    async def call(self, method: str, path: str, body: Any = None, files: Sequence[File] = ()) -> Any:
        """Make a request, waiting out rate limits. Raises `RestError`."""
        is_exempt = path.startswith(("interactions/", "webhooks/"))
        for _ in range(_ATTEMPTS):
            while hold := self._holds.get(path) or (None if is_exempt else self._holds.get(_EVERY_ROUTE)):
                await asyncio.shield(hold)
            response = await self._send(method, path, body, files)
            answer, status = _read(response), response.status_code
            if 200 <= status < 300:
                if response.headers.get("X-RateLimit-Remaining") == "0":
                    self._hold(path, float(response.headers.get("X-RateLimit-Reset-After", 0)))
                return answer
            if status != 429:
                break
            wait = float(answer.get("retry_after", response.headers.get("Retry-After", 1)))
            if wait > _LONGEST_WAIT:
                break
            if answer.get("global"):
                self._hold(_EVERY_ROUTE, wait)
            self._hold(path, wait)
        raise RestError(f"HTTP {status} {json.dumps(answer, ensure_ascii=False)}", status, answer.get("code"))

    async def _send(self, method: str, path: str, body: Any, files: Sequence[File]) -> Response:
        request = Request(method, f"{self._base_url}/{path}", headers=self._headers)
        if files:
            request.data = {"payload_json": json.dumps(body)}
            request.files = [
                (f"files[{number}]", (file.name, file.content, None)) for number, file in enumerate(files)
            ]
        else:
            request.json = body
        try:
            return await self.session.request(request)
        except (ClientError, OSError) as error:
            raise RestError(type(error).__name__) from error

    def _hold(self, route: str, seconds: float) -> None:
        async def hold() -> None:
            await asyncio.sleep(seconds)
            if self._holds.get(route) is task:
                del self._holds[route]

        task = self._holds[route] = asyncio.create_task(hold())


def _read(response: Response) -> Any:
    """A proxy's error page, like an empty body, says nothing."""
    with suppress(ValueError):
        return json.loads(response.content or "{}")
    return {}
