"""Sending within QQ's limits. What can't go now waits, and goes with the chat's next chance."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from cachetools import LRUCache

from tabard.actions import say
from tabard.doors import ChatDoor, Delivery, Outcome
from tabard.game import user_of_chat
from tabard.store import StoreError
from tabard_qq.official import QQBOT, waiting
from tabard_qq.official.allowance import Allowance, Quota, Window
from tabard_qq.official.api import Bot
from tabard_qq.official.faults import ABOUT_CONTENT, Fault
from tabard_qq.official.layout import MAX_MESSAGE_BYTES, Form, compose, with_ages, worded
from tabard_qq.official.waiting import Piece

log = logging.getLogger(__name__)

RETRY_SECONDS = 3
_MAX_REMEMBERED_CHATS = 5_000
_PROACTIVE_A_MINUTE = 30  # A verified bot may send more, but nothing tells a bot whether it is one.


class _Haste(Enum):
    """Which of a chat's chances to use now. The next retry uses the rest, for all that has come by then."""

    ALL = auto()
    BUT_LAST = auto()
    WHEN_FULL = auto()
    """As `BUT_LAST`, but only while there is enough to fill a message."""


class _Way(NamedTuple):
    """A chance to send one message."""

    window: Window | None
    """None for a proactive message."""
    start: int = 0
    """The position of the first piece that it is for."""
    is_last: bool = False


@dataclass
class _Queue:
    """One chat's pieces while they are being sent."""

    chat: str
    allowance: Allowance
    pieces: list[Piece]
    haste: _Haste
    refused: set[str] = field(default_factory=set)
    """The ids of the pieces that will never arrive."""

    def next_way(self) -> _Way | None:
        """Return how to send the next message, or None if the rest must wait.

        The oldest piece goes first, but not at the cost of an answer that somebody is waiting for. A chat's
        last reply is used last, so that it carries as much as it can and says if more is left.
        """
        if (
            self.haste is _Haste.WHEN_FULL
            and sum(len(p.text.encode()) for p in self.pieces) < MAX_MESSAGE_BYTES
        ):
            return None
        windows = self.allowance.windows
        own = {each.key: each for each in windows if each.is_being_answered and each.left > 1}
        spare = [each for each in windows if each.spare]
        if window := own.get(self.pieces[0].answers):
            return _Way(window)
        if spare and sum(each.left for each in windows) > 1:
            return _Way(spare[0])
        if self.allowance.may_send_proactive:
            return _Way(None)
        for position, piece in enumerate(self.pieces):
            if window := own.get(piece.answers):
                return _Way(window, position)
        return _Way(spare[0], is_last=True) if spare and self.haste is _Haste.ALL else None


class Outbox:
    """Sends for the official bot."""

    def __init__(self, door: ChatDoor[Any], bot: Bot) -> None:
        self._door = door
        self._engine = door.engine
        self._bot = bot
        self._allowances: LRUCache[str, Allowance] = LRUCache(_MAX_REMEMBERED_CHATS)
        self._shared = {is_private: Quota(_PROACTIVE_A_MINUTE, 60) for is_private in (False, True)}
        self._due: set[str] = set()
        """The chats that have something waiting, and may have a chance before their next event."""
        self._refused_address: str | None = None

    def allowance(self, chat: str) -> Allowance:
        """Return what QQ still lets the bot send to a chat."""
        if (found := self._allowances.get(chat)) is None:
            is_private = user_of_chat(chat) is not None
            found = Allowance(is_private, self._shared[is_private], lambda: self._engine.clock())
            self._allowances[chat] = found
        return found

    async def send(self, delivery: Delivery, piece: Piece) -> Outcome:
        """Send one piece of a delivery, with or after what is waiting, or else store it."""
        async with self._door.turn(delivery):
            if delivery.user:
                return await self._send(delivery.chat, piece, _Haste.ALL)
            is_burst = not piece.answers and self.allowance(delivery.chat).note_unasked()
            return await self._send(delivery.chat, piece, _Haste.WHEN_FULL if is_burst else _Haste.BUT_LAST)

    async def send_waiting(self, chat: str) -> None:
        """Send as much as can go of what waits for a chat."""
        async with self._door.turn(Delivery(chat, [], QQBOT.lang)):
            await self._send(chat, None, _Haste.ALL)

    async def keep_retrying(self) -> None:
        """Call `retry` every few seconds, for ever."""
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            await self.retry()

    async def retry(self) -> None:
        """Send what only time has held back."""
        await asyncio.gather(*(self.send_waiting(chat) for chat in self._due if self._has_chance(chat)))

    def _has_chance(self, chat: str) -> bool:
        allowance = self.allowance(chat)
        return not allowance.is_resting and (
            allowance.may_send_proactive or not allowance.takes_proactive or bool(allowance.windows)
        )

    async def _send(self, chat: str, new: Piece | None, haste: _Haste) -> Outcome:
        store, stored = self._engine.store, None
        with suppress(StoreError):  # The table's own commands report it.
            stored = await waiting.load(store, chat)
        old, dropped = (stored.pieces, stored.dropped) if stored else ([], 0)
        pieces = [*old, new] if new else [*old]
        notice = self._notice_of(dropped, pieces) if dropped else None
        queue = _Queue(chat, self.allowance(chat), [notice, *pieces] if notice else pieces, haste)
        await self._work_off(queue)
        left = [piece for piece in queue.pieces if piece is not notice]
        told, kept = dropped if len(left) == len(queue.pieces) else 0, {piece.id for piece in left}
        if left != old or told:
            try:
                kept = await waiting.update(store, chat, {piece.id for piece in old}, left, told)
            except StoreError as error:
                log.error("What waits for %s could not be stored. %s", chat, error)
                kept = set()
        if kept and (queue.allowance.takes_proactive or queue.allowance.windows):
            self._due.add(chat)
        else:
            self._due.discard(chat)
        if new and new.id in kept:
            return Outcome.WAITING
        is_lost = new and (new.id in queue.refused or any(piece.id == new.id for piece in left))
        return Outcome.REFUSED if is_lost else Outcome.SENT

    def _notice_of(self, dropped: int, pieces: Sequence[Piece]) -> Piece:
        lang = pieces[0].lang if pieces else self._engine.settings.lang or QQBOT.lang
        return Piece(user="", text=worded(say("qqbot.dropped", count=dropped), lang), lang=lang)

    async def _work_off(self, queue: _Queue) -> None:
        """Send messages until no piece or no chance is left."""
        allowance = queue.allowance
        while queue.pieces and not allowance.is_resting and (way := queue.next_way()):
            window = way.window
            match await self._send_one(queue, way):
                case None:
                    allowance.spend(window)
                case Fault.NUMBER_USED if window:  # It was used before a restart.
                    window.left -= 1
                case Fault.WINDOW_CLOSED | Fault.NOT_ASKED if window:
                    window.left = 0
                case Fault.WINDOW_CLOSED | Fault.NOT_ASKED:
                    allowance.takes_proactive = False
                case Fault.NOT_IN_GROUP:
                    allowance.close_windows()
                    queue.refused.update(piece.id for piece in queue.pieces)
                    queue.pieces.clear()
                case _:
                    allowance.rest(window)

    async def _send_one(self, queue: _Queue, way: _Way) -> Fault | None:
        """Send one message in the first form that QQ takes, and remove it from the queue."""
        (window, start, is_last), pieces = way, queue.pieces
        form, blames_markdown = self._first_form(queue.allowance), False
        while True:
            message = compose(
                with_ages(pieces[start:], self._engine.clock()), form, is_last, has_others=start > 0
            )
            fault = await self._bot.post_message(
                queue.chat, message.body | (window.next_reply() if window else {})
            )
            if fault is None:
                break
            if fault not in ABOUT_CONTENT or (plainer := form.plainer(fault, message)) is None:
                return fault
            if plainer.registered != form.registered:
                self._refused_address = form.registered
            blames_markdown = fault is Fault.OTHER and plainer.may_be_markdown != form.may_be_markdown
            form = plainer
        if blames_markdown:
            queue.allowance.refuse_markdown()
        if form.is_withheld:
            queue.refused.add(pieces[start].id)
        pieces[start : start + message.taken] = message.rest
        return None

    def _first_form(self, allowance: Allowance) -> Form:
        address = self._engine.settings.public_url
        return Form(allowance.takes_markdown, None if address == self._refused_address else address)
