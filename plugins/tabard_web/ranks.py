"""Whether a user at a page is an admin of the table's own chat.

The bot learns of a demotion only when that user next speaks there. So an admin's rank is lent to the
page for a day, renewed whenever they speak as an admin, and taken back once they speak as a member.
"""

import logging
from typing import NamedTuple

from tabard.actions.engine import Engine
from tabard.actions.line import Message
from tabard.actions.reply import Reply
from tabard.game import Origin, Speaker, UserId
from tabard.store import StoreError, Transaction
from tabard_web.access import DAY, HOUR, Grant, lock_address, seat_address

log = logging.getLogger(__name__)

_CHAT_DOORS = ("qq", "discord")
_MOST_REMEMBERED = 20_000


class _Heard(NamedTuple):
    name: str
    is_admin: bool
    at: float


def lease(origin: Origin, is_admin: bool, now: float) -> float:
    """Until when a user may count as an admin. In the terminal, nobody is ever demoted."""
    if not is_admin:
        return 0
    return now + (DAY if origin.door in _CHAT_DOORS else 365 * DAY)


class Ranks:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._heard: dict[tuple[str, UserId], _Heard] = {}

    def speaker(self, user: UserId, grant: Grant) -> Speaker:
        heard = self._heard.get((grant.table, user))  # It holds at once, while the seat is being saved.
        is_admin = grant.seat["admin_until"] > self._engine.clock() and (heard is None or heard.is_admin)
        return Speaker(user, grant.seat["name"], is_admin)

    def follow(self, event: Message | Reply) -> None:
        origin, speaker, now = event.origin, event.origin.speaker, self._engine.clock()
        if origin.door not in _CHAT_DOORS or speaker.is_visitor or speaker.is_anonymous:
            return
        last = self._heard.get(who := (origin.chat.table, speaker.user))
        if last and last[:2] == (speaker.name, speaker.is_admin) and now < last.at + HOUR:
            return
        self._heard[who] = _Heard(speaker.name, speaker.is_admin, now)
        if len(self._heard) > _MOST_REMEMBERED:
            del self._heard[next(iter(self._heard))]
        self._engine.in_background(self._save(origin))

    async def _save(self, origin: Origin) -> None:
        table, user = origin.chat.table, origin.speaker.user

        def save(transaction: Transaction) -> None:
            address, heard = seat_address(user, table), self._heard.get((table, user))
            if heard and transaction.get(lock_address(table)) and (seat := transaction.get(address)):
                news = {"name": heard.name, "admin_until": lease(origin, heard.is_admin, heard.at)}
                if {**seat, **news} != seat:
                    transaction.put(address, {**seat, **news})

        try:
            await self._engine.store.transact(save)
        except StoreError as error:
            log.error("%s", error)
