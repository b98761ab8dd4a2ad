"""How many messages QQ still lets the bot send to a chat.

Each event opens a window for a few replies. Any other message is proactive: it needs the chat's consent, and
counts against quotas.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple


class _Limits(NamedTuple):
    replies: int
    seconds: float


_GROUP, _PRIVATE = _Limits(5, 5 * 60), _Limits(4, 60 * 60)
_MARGIN_SECONDS = 5  # The event has been on its way, and so will the reply be.
_KEPT_FOR_ANSWER = 3
"""How many of a window's replies nothing else may use while its own event is being answered."""
_MAX_WINDOWS = 20
_REFUSAL_SECONDS = 3600
_FIRST_REST_SECONDS, _MAX_REST_SECONDS = 3, 300


class Quota:
    """At most so many uses in any so many seconds."""

    def __init__(self, uses: int, seconds: float) -> None:
        self._times: deque[float] = deque(maxlen=uses)
        self._seconds = seconds

    def has_room(self, now: float) -> bool:
        """Whether one more use is allowed."""
        return len(self._times) != self._times.maxlen or now - self._times[0] >= self._seconds

    def use(self, now: float) -> None:
        """Count a use."""
        self._times.append(now)


@dataclass(slots=True)
class Window:
    """The replies that one event still allows."""

    field: str
    """What a reply calls the key: `msg_id` or `event_id`."""
    key: str
    left: int
    closes_at: float
    is_being_answered: bool = True
    _number: int = 0

    @property
    def spare(self) -> int:
        """How many replies may carry something other than the event's own answer."""
        return max(0, self.left - _KEPT_FOR_ANSWER * self.is_being_answered)

    def next_reply(self) -> dict[str, Any]:
        """Return the fields that make a message a reply. No two calls give the same number."""
        self._number += 1
        return {self.field: self.key, "msg_seq": self._number}


class Allowance:
    """One chat's windows and quotas.

    Args:
        is_private: Whether the chat is a user's.
        shared: The quota that all the bot's chats of that kind count against.
        clock: Returns the time in seconds.
    """

    def __init__(self, is_private: bool, shared: Quota, clock: Callable[[], float]) -> None:
        self._limits = _PRIVATE if is_private else _GROUP
        self._clock = clock
        self._windows: deque[Window] = deque(maxlen=_MAX_WINDOWS)
        # QQ allows 20 a minute. Spread out, a busy chat's lines are joined, and none waits long.
        self._quotas = (Quota(5, 15), Quota(1_000, 24 * 3600), shared)
        self._proactive_from = self._markdown_from = self._rests_until = self._proactive_rests_until = 0.0
        self._rest_seconds = _FIRST_REST_SECONDS
        self._unasked = Quota(5, 15)

    def open(self, field: str, key: str) -> Window | None:
        """Return the window that an event opens, or None if the event has come before."""
        if any(window.key == key for window in self._windows):
            return None
        closes_at = self._clock() + self._limits.seconds - _MARGIN_SECONDS
        self._windows.append(window := Window(field, key, self._limits.replies, closes_at))
        self._rests_until = 0
        return window

    @property
    def windows(self) -> list[Window]:
        """The windows that still allow a reply, the first to close first."""
        now = self._clock()
        return [window for window in self._windows if window.left > 0 and now < window.closes_at]

    def close_windows(self) -> None:
        """Give up every window."""
        for window in self._windows:
            window.left = 0

    @property
    def takes_proactive(self) -> bool:
        """Whether the chat may have consented. A refusal is believed for an hour."""
        return self._clock() >= self._proactive_from

    @takes_proactive.setter
    def takes_proactive(self, does: bool) -> None:
        self._proactive_from = 0 if does else self._clock() + _REFUSAL_SECONDS

    @property
    def takes_markdown(self) -> bool:
        """Whether markdown, and so buttons, may be allowed. A refusal is believed for an hour."""
        return self._clock() >= self._markdown_from

    def refuse_markdown(self) -> None:
        """Note that QQ has taken as plain text what it refused as markdown."""
        self._markdown_from = self._clock() + _REFUSAL_SECONDS

    @property
    def may_send_proactive(self) -> bool:
        """Whether a proactive message is worth trying now."""
        now = self._clock()
        is_open = self.takes_proactive and now >= self._proactive_rests_until
        return is_open and all(quota.has_room(now) for quota in self._quotas)

    def note_unasked(self) -> bool:
        """Count a delivery that the chat has not asked for, and return whether it is part of a burst."""
        is_burst = not self._unasked.has_room(now := self._clock())
        self._unasked.use(now)
        return is_burst

    def spend(self, window: Window | None) -> None:
        """Count a message that has gone as a reply in a window, or with None as a proactive one."""
        self._rest_seconds = _FIRST_REST_SECONDS
        if window:
            window.left -= 1
        for quota in () if window else self._quotas:
            quota.use(self._clock())

    @property
    def is_resting(self) -> bool:
        """Whether nothing is to be tried for now."""
        return self._clock() < self._rests_until

    def rest(self, window: Window | None) -> None:
        """Pause after a failure, twice as long for each in a row.

        After a reply, nothing is tried until then or the chat's next event. After a proactive message,
        replies go on.
        """
        if window:
            self._rests_until = self._clock() + self._rest_seconds
        else:
            self._proactive_rests_until = self._clock() + self._rest_seconds
        self._rest_seconds = min(2 * self._rest_seconds, _MAX_REST_SECONDS)
