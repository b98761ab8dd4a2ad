"""Where a feature meets what no interceptor sees: who is heard, what is said, what a platform reports."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from tabard import background
from tabard.actions.context import Context
from tabard.actions.line import Message
from tabard.actions.reply import Reply
from tabard.actions.result import Request, Result
from tabard.game import Origin, UserId
from tabard.game.people import Membership
from tabard.store import StoreError, Transaction
from tabard.wording import Refusal, Text

if TYPE_CHECKING:
    from tabard.actions.engine import Engine

log = logging.getLogger(__name__)


class Silence(Refusal):
    """A refusal that a chat is not told of."""


class Knock(NamedTuple):
    """Someone who wants to be heard."""

    origin: Origin
    command: str | None = None
    """None for ordinary talk."""
    message: Message | None = None
    """None for a call that was not typed."""


class Happening(NamedTuple):
    """Something that a platform reports, such as a recalled message. Its speaker is whoever did it."""

    kind: str
    origin: Origin
    details: Mapping[str, Any] = {}


class Platform(Protocol):
    """What a door can do unasked, or for a call that came by another door."""

    @property
    def accounts(self) -> list[str]:
        """Those that are connected and logged in."""

    @property
    def logged_out(self) -> list[str]:
        """Accounts whose client is connected, though the platform has ended their login."""

    async def tell(self, user: UserId, text: Text) -> bool:
        """Send a private message, and say whether it went."""

    async def membership(self, chat: str, user: UserId) -> Membership | None:
        """What a user is in a group chat just now. None if the platform can't say, within a few seconds."""

    async def fulfil(self, request: Request) -> bool: ...

    async def post(self, reply: Reply) -> None:
        """Deliver a reply, with its requests, as if its call had been typed in its table's own chat."""


Step: TypeAlias = Callable[[Context], Result]
Gate: TypeAlias = Callable[["Engine", Transaction, Knock], bool]
Scribe: TypeAlias = Callable[["Engine", Sequence[Message | Reply]], Awaitable[None]]
AtWork: TypeAlias = Callable[[Transaction, str], bool]
Reaction: TypeAlias = Callable[["Engine", Happening], Awaitable[None]]

gates: list[Gate] = []
fallbacks: dict[Gate, Gate] = {}
scribes: dict[Scribe, AtWork] = {}
reactions: dict[str, list[Reaction]] = {}


def gate(check: Gate) -> Gate:
    """Declare a check on every line and call. It raises `Refusal`, or with True lifts the rate limit."""
    gates.append(check)
    return check


def fallback_for(check: Gate) -> Callable[[Gate], Gate]:
    """Declare what stands in for a gate that can't read the store. If its file is damaged too, it refuses."""

    def declare(fallback: Gate) -> Gate:
        fallbacks[check] = fallback
        return fallback

    return declare


def scribe(is_at_work: AtWork) -> Callable[[Scribe], Scribe]:
    """Declare a writer of the feed. It gets one table's events at a time, and that table waits for it.

    A table at which no scribe `is_at_work` is spared the wait.
    """

    def declare(write: Scribe) -> Scribe:
        scribes[write] = is_at_work
        return write

    return declare


def is_transcribed(engine: "Engine", table: str) -> bool:
    """When in doubt, yes."""
    return engine.store.glance(lambda view: any(test(view, table) for test in scribes.values())) is not False


def on(kind: str) -> Callable[[Reaction], Reaction]:
    """Declare what is done about a kind of `Happening`. Its table waits meanwhile."""

    def declare(reaction: Reaction) -> Reaction:
        reactions.setdefault(kind, []).append(reaction)
        return reaction

    return declare


async def transcribe(engine: "Engine", events: Sequence[Message | Reply]) -> None:
    for write in scribes:
        await _alone(write(engine, events))


async def react(engine: "Engine", happening: Happening) -> None:
    for reaction in reactions.get(happening.kind, ()):
        await _alone(reaction(engine, happening))


async def _alone(hook: Awaitable[None]) -> None:
    """One that fails stops neither the others nor the table."""
    try:
        await hook
    except StoreError as error:
        log.error("%s", error)
    except Exception as error:
        background.report("plugin-hook", error)
