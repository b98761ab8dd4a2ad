"""Hooks for what is not a call: who is heard, what is said at a table, and what a platform reports.

Every hook is given the `tabard.engine.Engine`. That package is built on this one, so its type is `Any` here.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from tabard.actions.calls import Step
from tabard.actions.parsing import Message
from tabard.actions.reply import Reply
from tabard.game import Origin
from tabard.store import Transaction
from tabard.wording import Refusal


class Silence(Refusal):
    """A refusal that a chat is not told of."""


class Knock(NamedTuple):
    """A message or a call that a gate is asked to let in."""

    origin: Origin
    command: str | None = None
    """The name of the command, or None for ordinary talk."""
    message: Message | None = None
    """What was typed, or None for a call that came another way."""
    while_off: bool = False
    """Whether it is let in even where the bot is switched off."""


class Happening(NamedTuple):
    """An event that a platform reports, such as a recalled message. Its speaker is whoever caused it."""

    kind: str
    origin: Origin
    details: Mapping[str, Any] = {}


class Response(NamedTuple):
    """One message that the bot sends although no command asked for it."""

    step: Step
    """Makes the message, as the happening's speaker. It can have no job."""
    delay: float = 0
    """The seconds to wait after the message before it. Nobody is held up meanwhile."""


Gate: TypeAlias = Callable[[Any, Transaction, Knock], bool]
Scribe: TypeAlias = Callable[[Any, Sequence[Message | Reply]], Awaitable[None]]
AtWork: TypeAlias = Callable[[Transaction, str], bool]
Reaction: TypeAlias = Callable[[Any, Happening], Awaitable[None]]
Responder: TypeAlias = Callable[[Any, Happening], Awaitable[Sequence[Response]]]

gates: list[Gate] = []
fallbacks: dict[Gate, Gate] = {}
scribes: dict[Scribe, AtWork] = {}
reactions: dict[str, list[Reaction]] = {}
responders: dict[str, list[Responder]] = {}
answered_while_off: set[str] = set()


def gate(check: Gate) -> Gate:
    """Declare a check that runs before every message and call, from any door.

    The check takes the engine, a transaction and a `Knock`. It raises `Refusal` or `Silence` to turn the
    speaker away, and returns True to exempt them from the rate limit. It may run more than once.
    """
    gates.append(check)
    return check


def fallback_for(check: Gate) -> Callable[[Gate], Gate]:
    """Declare a gate that stands in for `check` when that can't read the store.

    If the fallback's own data is damaged too, the speaker is refused.
    """

    def declare(fallback: Gate) -> Gate:
        fallbacks[check] = fallback
        return fallback

    return declare


def scribe(is_at_work: AtWork) -> Callable[[Scribe], Scribe]:
    """Declare an async function that records what is said at tables, as a log does.

    The function takes the engine and one table's messages and replies, in order. That table's next
    command waits for it.

    Args:
        is_at_work: Takes a transaction and a table's id, and says whether to record there.
    """

    def declare(write: Scribe) -> Scribe:
        scribes[write] = is_at_work
        return write

    return declare


def on(kind: str) -> Callable[[Reaction], Reaction]:
    """Declare an async function that reacts to one kind of `Happening`.

    The function takes the engine and the happening. The table waits until it returns.
    """

    def declare(reaction: Reaction) -> Reaction:
        reactions.setdefault(kind, []).append(reaction)
        return reaction

    return declare


def responder(kind: str, *, while_off: bool = False) -> Callable[[Responder], Responder]:
    """Declare an async function that may answer ordinary talk, or another kind of `Happening`.

    The function takes the engine and the happening, once the gates have let its speaker in, and returns the
    messages to send. The first responder that has any is the only one heard, and its answer counts against
    the rate limit as one command. The table waits until it returns.

    Args:
        kind: A happening's kind, or `talk` for a line that is no command. That has the detail `message`.
        while_off: Whether such a happening is answered even where the bot is switched off. Talk never is.
    """

    def declare(respond: Responder) -> Responder:
        responders.setdefault(kind, []).append(respond)
        if while_off:
            answered_while_off.add(kind)
        return respond

    return declare
