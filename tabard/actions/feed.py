"""What happens at the tables, for whatever wants to follow it."""

import logging
from collections.abc import Callable
from typing import TypeAlias

from tabard.actions.line import Message
from tabard.actions.reply import Reply

log = logging.getLogger(__name__)

Subscriber: TypeAlias = Callable[[Message | Reply], None]


class Feed:
    """Carries each table's messages and committed replies, in order, but none from a linked private chat.

    A command that was refused or used a secret is left out, though its reply is not.
    A subscriber must not block, and shows a reply's parts, rolls and changes only through a `Viewer`.
    """

    def __init__(self) -> None:
        self._subscribers: list[Subscriber] = []

    def __bool__(self) -> bool:
        return bool(self._subscribers)

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """Gives the function that ends the subscription."""
        self._subscribers.append(subscriber)
        return lambda: self._subscribers.remove(subscriber)

    def publish(self, event: Message | Reply) -> None:
        if event.origin.chat.is_aside:
            return
        for subscriber in tuple(self._subscribers):
            try:
                subscriber(event)
            except Exception:
                log.exception("A subscriber to the feed failed.")
