"""The answer to one interaction, which must start within three seconds and never show the wrong people."""

import logging
from contextlib import suppress
from typing import Any

from tabard_discord.events import Interaction
from tabard_discord.layout import Letter
from tabard_discord.rest import Rest, RestError

log = logging.getLogger(__name__)

_MESSAGE, _DEFERRAL, _SUGGESTIONS = 4, 5, 8
_EPHEMERAL = 1 << 6


class Response:
    def __init__(self, rest: Rest, interaction: Interaction) -> None:
        self._rest = rest
        self._callback = f"interactions/{interaction.id}/{interaction.token}/callback"
        self._webhook = f"webhooks/{interaction.application_id}/{interaction.token}"
        self._original = f"{self._webhook}/messages/@original"
        self._has_begun = False
        self._deferred_privately: bool | None = None
        """None unless a deferral is waiting to be filled."""
        self._is_lost = False
        self.message_ids: list[str] = []

    async def suggest(self, choices: list[dict[str, Any]]) -> None:
        with suppress(RestError):  # The next keystroke asks again.
            await self._rest.call(
                "POST", self._callback, {"type": _SUGGESTIONS, "data": {"choices": choices}}
            )

    async def defer(self, privately: bool) -> None:
        try:
            await self._rest.call("POST", self._callback, {"type": _DEFERRAL, "data": _flags(privately)})
        except RestError as error:
            self._lose(error)
        self._has_begun, self._deferred_privately = True, privately

    async def send(self, letter: Letter, privately: bool) -> bool:
        """False once the interaction takes no more, as when it has expired."""
        if not self._is_lost:
            try:
                await self._send(letter, privately)
            except RestError as error:
                self._lose(error)
        return not self._is_lost

    async def _send(self, letter: Letter, privately: bool) -> None:
        call, body = self._rest.call, {**letter.body, **_flags(privately)}
        deferred_privately, self._deferred_privately = self._deferred_privately, None
        if not self._has_begun:
            self._has_begun = True
            callback, answer = f"{self._callback}?with_response=true", {"type": _MESSAGE, "data": body}
            receipt = await call("POST", callback, answer, letter.files)
            sent = (receipt.get("resource") or {}).get("message") or {}
        elif deferred_privately is None:
            sent = await call("POST", self._webhook, body, letter.files)
        elif deferred_privately == privately:
            sent = await call("PATCH", self._original, letter.body, letter.files)
        else:
            # A follow-up to an unfilled deferral would take its place, and be seen by whoever sees that.
            await call("PATCH", self._original, Letter("…").body)
            sent = await call("POST", self._webhook, body, letter.files)
            with suppress(RestError):
                await call("DELETE", self._original)
        if "id" in sent and not privately:
            self.message_ids.append(sent["id"])

    def _lose(self, error: RestError) -> None:
        self._is_lost = True
        log.warning("A Discord interaction couldn't be answered, so its reply goes as a message: %s", error)


def _flags(privately: bool) -> dict[str, int]:
    return {"flags": _EPHEMERAL} if privately else {}
