"""Fulfilling requests on QQ: group cards, leaving a group, and answers to invitations."""

import logging
from typing import Any

from tabard.actions import Request
from tabard_qq.account.client import Client

log = logging.getLogger(__name__)

_MAX_CARD_BYTES = 60


async def fulfil(client: Client, request: Request) -> bool:
    """Try a request once. Return False if it failed, names another account, or is nothing that QQ does."""
    details: Any = request.details
    if details.get("account") not in (None, str(client.account)):
        return False
    try:
        match request.kind, details:
            case "set_card", _:
                await _set_card(client, **details)
            case "leave", {"group": group}:
                await client.leave(int(group.removeprefix("qq:")))
            case "answer", {"approve": approve}:
                return await client.answer(details, approve)
            case _:
                return False
    except Exception as error:
        hint = " (is the bot a group admin?)" if request.kind == "set_card" else ""
        log.warning("QQ refused %s%s: %r", request.kind, hint, error)
        return False
    return True


async def _set_card(client: Client, table: str, user: str, name: str, numbers: str) -> None:
    if (group := table.removeprefix("qq:")).isdecimal() and user.startswith("qq:"):
        # The numbers are what the card is for, so it is the name that is cut to fit.
        room = max(0, _MAX_CARD_BYTES - len(f" {numbers}".encode()))
        fitted = f"{name.encode()[:room].decode(errors='ignore')} {numbers}".strip()
        await client.set_card(int(group), int(user.removeprefix("qq:")), fitted)
