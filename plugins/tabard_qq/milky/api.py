"""The two ways to reach a Milky client: its HTTP API, and its WebSocket of events.

NoneBot's driver would open a connection for each call, send a loopback address's token to any proxy that the
environment names, and never notice a dead socket.
"""

from typing import Any

import aiohttp

from tabard_qq.account.client import CallFailed, NoSuchAction, Unconfirmed
from tabard_qq.milky.faults import NoSocket, NotLoggedIn, Refused, Unreachable, WrongToken

MAX_CALL_SECONDS = 30
_MAX_CONNECTING_SECONDS = 10
_PING_SECONDS = 30  # Milky has no heartbeat of its own.
_IDLE_SECONDS = 3  # LLBot hangs up after five, and a call made just then would be lost.
_MAX_EVENT_BYTES = 16 * 2**20
_NOT_LOGGED_IN = -403


class Api:
    """One client's address and token. Make it in a running loop, and close it."""

    def __init__(self, url: str, token: str | None) -> None:
        self._url = url
        self._token = token
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(keepalive_timeout=_IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(_MAX_CONNECTING_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )

    async def aclose(self) -> None:
        """Close every connection."""
        await self._session.close()

    async def account(self) -> int:
        """Return the number of the account that the client has logged in."""
        match await self.call("get_login_info", {}, _MAX_CONNECTING_SECONDS):
            case {"uin": int(account)} if account > 0:
                return account
        raise NotLoggedIn({"retcode": _NOT_LOGGED_IN, "message": "It names no account"})

    async def call(self, action: str, params: dict[str, Any], seconds: float = MAX_CALL_SECONDS) -> Any:
        """Return the data of an action's answer.

        Raises:
            CallFailed: Of the kind that says why. Its message holds neither the token nor the address.
        """
        timeout = aiohttp.ClientTimeout(seconds, sock_connect=_MAX_CONNECTING_SECONDS / 2)
        try:
            async with self._session.post(
                f"{self._url}/api/{action}",
                json=params,
                headers=self._headers,
                timeout=timeout,
                allow_redirects=False,
            ) as response:
                _check_status(response.status)
                answer = await response.json(content_type=None)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL) as error:
            raise Unreachable(type(error).__name__) from None
        except (aiohttp.ClientError, OSError, RecursionError, ValueError) as error:
            raise Unconfirmed(type(error).__name__) from None
        match answer:
            case {"retcode": 0} if answer.get("status") != "failed":
                return answer.get("data")
            case {"retcode": _, "message": str(message)} if "timeout" in message.lower():
                raise Unconfirmed("The client stopped waiting for QQ")
            case {"retcode": code}:
                raise (NotLoggedIn if code == _NOT_LOGGED_IN else Refused)(answer)
        raise Unconfirmed("The answer is not Milky's")

    async def events(self) -> aiohttp.ClientWebSocketResponse:
        """Open the socket of events. The token goes in the address only if it is refused as a header.

        Raises:
            CallFailed: If the socket can't be opened. The library's own errors would quote the address.
        """
        try:
            try:
                return await self._open_socket(headers=self._headers)
            except aiohttp.WSServerHandshakeError:
                if not self._token:
                    raise
                return await self._open_socket(params={"access_token": self._token})
        except aiohttp.WSServerHandshakeError as error:
            raise NoSocket(f"HTTP {error.status}") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(type(error).__name__) from None

    async def _open_socket(self, **proof: Any) -> aiohttp.ClientWebSocketResponse:
        url = f"{self._url}/event"
        socket: aiohttp.ClientWebSocketResponse = await self._session.ws_connect(
            url, heartbeat=_PING_SECONDS, max_msg_size=_MAX_EVENT_BYTES, **proof
        )
        return socket


def _check_status(status: int) -> None:
    if status != 200:
        kind = {401: WrongToken, 404: NoSuchAction}.get(status, CallFailed if status < 500 else Unconfirmed)
        raise kind(f"HTTP {status}")
