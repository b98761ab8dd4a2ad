"""Calls to QQ's official API, and what its refusals mean."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from nonebot.adapters import qq
from nonebot.adapters.qq.config import BotInfo
from nonebot.adapters.qq.exception import ActionFailed, AuditException, NetworkError, UnauthorizedException
from nonebot.drivers import Request, Response
from nonebot.exception import AdapterException

from tabard.actions import File
from tabard.game import user_of_chat
from tabard_qq.official.faults import BAD_LOGIN_CODES, FAULTS, TOKEN_EXPIRED_CODE, Fault, code_in

log = logging.getLogger(__name__)

NO_ANSWER = (AdapterException, OSError, ValueError)
"""What a call may raise. The adapter's own errors have no common class but the first."""

_RENEWAL_SECONDS = 30  # QQ gives a new token only in the old one's last minute.
_PICTURE, _FILE = 1, 4


class BadLogin(NetworkError):
    """QQ knows no bot with this AppID and secret."""


def code_of(error: Exception) -> int | None:
    """Return QQ's own code for a refusal, or None if it gave none."""
    return code_in(error.body) if isinstance(error, ActionFailed) else None


def describe(error: Exception) -> str:
    """Return a failure's cause for the log. QQ's own words are left out, since they may quote a message."""
    if isinstance(error, ActionFailed):
        return f"code {code}" if (code := code_of(error)) else f"HTTP {error.status_code}"
    return type(error.__cause__ or error).__name__


class Bot(qq.Bot):
    """The stock bot, which here fetches one token at a time and sees an error behind HTTP 200."""

    def __init__(self, adapter: qq.Adapter, account: BotInfo, clock: Callable[[], float]) -> None:
        super().__init__(adapter, account.id, account)
        self._clock = clock
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    async def get_access_token(self) -> str:
        """Return a token that is still good, or raise `BadLogin` or another of `NO_ANSWER`."""
        async with self._renewing:
            if self._access_token is None or self._clock() >= self._renew_at:
                login = {"appId": self.bot_info.id, "clientSecret": self.bot_info.secret}
                try:
                    response = await self.adapter.request(
                        Request("POST", self.adapter.get_auth_base(), json=login)
                    )
                    answer = self._handle_response(response)
                    token, seconds = str(answer["access_token"]), int(answer["expires_in"])
                except ActionFailed as error:
                    raise (BadLogin() if code_of(error) in BAD_LOGIN_CODES else error) from None
                except Exception as error:
                    raise NetworkError("No token came") from error
                self._access_token, self._renew_at = token, self._clock() + seconds - _RENEWAL_SECONDS
            return self._access_token

    def forget_token(self) -> None:
        """Make the next call fetch a token."""
        self._access_token = None

    async def post_message(self, chat: str, body: dict[str, Any]) -> Fault | None:
        """Send a message to a chat, given by its full id. Return why it didn't go, or None if it did."""
        user = user_of_chat(chat)
        path = ("v2", "users" if user else "groups", (user or chat).partition(":")[2], "messages")
        request = Request("POST", self.adapter.get_api_base().joinpath(*path), json=body)
        try:
            await self._post(request, may_repeat="msg_seq" in body)
        except AuditException:
            log.info("QQ holds a message to %s for review.", chat)
        except NO_ANSWER as error:
            fault = _fault_of(error)
            is_usual = fault in (Fault.WINDOW_CLOSED, Fault.NUMBER_USED, Fault.NOT_ASKED, Fault.LINK)
            level = (
                logging.DEBUG
                if is_usual or ("markdown" in body and fault is Fault.OTHER)
                else logging.WARNING
            )
            log.log(level, "QQ didn't take a message to %s (%s).", chat, describe(error))
            return fault
        return None

    async def upload(self, chat: str, file: File, is_picture: bool) -> str | None:
        """Upload a file under its name, and return the `file_info` that sends it, or None if that failed."""
        user = user_of_chat(chat)
        # The adapter's shorter way, through `send_to_group`, loses the name.
        upload = self.post_c2c_upload if user else self.post_group_upload
        try:
            content = await asyncio.to_thread(lambda: file.content)
            id, kind = (user or chat).partition(":")[2], _PICTURE if is_picture else _FILE
            return (await upload(id, kind, file.name, content, srv_send_msg=False)).file_info  # type: ignore[arg-type]
        except NO_ANSWER as error:
            log.warning("A file could not be uploaded to %s (%s).", chat, describe(error))
            return None

    async def _post(self, request: Request, may_repeat: bool) -> None:
        try:
            await self._request(request)
        except NetworkError:
            if not may_repeat:
                raise
            # QQ takes a reply's number once, so this can't show twice, and tells whether the first arrived.
            try:
                await self._request(request)
            except ActionFailed as error:
                if _fault_of(error) is not Fault.NUMBER_USED:
                    raise

    def _handle_response(self, response: Response) -> Any:
        body = None
        with suppress(ValueError):
            body = json.loads(response.content or "null")
        if (code := code_in(body)) == TOKEN_EXPIRED_CODE:
            raise UnauthorizedException(response)
        if code and response.status_code == 200:
            self._handle_audit(response)
            raise ActionFailed(response)
        return super()._handle_response(response)

    def _handle_audit(self, response: Response) -> None:
        with suppress(AttributeError):  # The stock one expects every `data` to be an object.
            super()._handle_audit(response)


def _fault_of(error: Exception) -> Fault:
    code = code_of(error)
    if code in FAULTS:
        return FAULTS[code]
    is_about_message = code and isinstance(error, ActionFailed) and error.status_code not in (401, 429)
    return Fault.OTHER if is_about_message else Fault.BUSY
