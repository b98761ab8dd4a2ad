"""Deciding whether a message or a call goes ahead: the plugins' gates, the rate limit and membership."""

import logging
from contextlib import suppress

from tabard.actions import Knock, hooks
from tabard.engine.ranks import MembershipCheck
from tabard.engine.services import Services
from tabard.game import Origin, UserId, accounts_of, follow_link
from tabard.game.people import CONSOLE
from tabard.store import Damaged, StoreError, Transaction
from tabard.wording import Refusal

log = logging.getLogger(__name__)

_LOCAL_DOORS = ("terminal", "shell", "mcp", CONSOLE)
"""Whoever comes by these is the operator, and is never limited."""


class NeedsFullCheck(Exception):
    """Raised when a call can't be admitted within its own transaction."""


class Admission:
    """The checks on one call."""

    def __init__(self, engine: Services, knock: Knock) -> None:
        self._engine = engine
        self._knock = knock
        self.has_passed = False
        self._is_counted = False
        self._too_fast: Refusal | None = None

    def check_within(self, transaction: Transaction) -> None:
        """Admit the usual call, a member's in the table's own chat, in the transaction that will run it.

        If this raises anything, the call is left to `check`.

        Raises:
            NeedsFullCheck: For a linked chat, or a rank to ask about. Also after a gate's write, which must
                stand even if the call is refused.
        """
        engine, origin = self._engine, self._knock.origin
        self.has_passed = False
        if not engine.ranks.is_known_member(origin) or follow_link(transaction, origin) is not origin:
            raise NeedsFullCheck
        is_trusted = _run_gates(engine, transaction, self._knock)
        if transaction.has_writes:
            raise NeedsFullCheck
        self._count(origin, is_trusted, _joined(transaction, origin))
        engine.present.note(origin)
        self.has_passed = True

    async def check(self, origin: Origin) -> None:
        """Admit any call, whose origin is at the table that its chat plays at.

        Raises:
            Refusal: If the call is turned away.
            StoreError: If membership can't be read.
        """
        await self._pass_and_count(self._knock._replace(origin=origin))
        await MembershipCheck(self._engine.ranks).admit(origin, self._knock.command)
        self._engine.present.note(origin)

    async def check_rate(self) -> None:
        """Admit an answer that no command asked for, or raise `Refusal`. It asks the platform nothing."""
        await self._pass_and_count(self._knock)

    async def _pass_and_count(self, knock: Knock) -> None:
        engine, origin = self._engine, knock.origin
        try:
            is_trusted, joined = await engine.store.transact(
                lambda transaction: (_run_gates(engine, transaction, knock), _joined(transaction, origin))
            )
        except StoreError:
            is_trusted, joined = await _pass_each_alone(engine, knock), []
        self._count(origin, is_trusted, joined)

    def _count(self, origin: Origin, is_trusted: bool, joined: list[UserId]) -> None:
        """Count the call against the rate limit, once however often it is checked."""
        if not (self._is_counted or is_trusted or origin.door in _LOCAL_DOORS):
            self._is_counted = True
            try:
                self._engine.rate_limiter.count(origin, joined)
            except Refusal as refusal:
                self._too_fast = refusal
        if self._too_fast:
            raise self._too_fast


async def pass_gates(engine: Services, knock: Knock) -> bool:
    """Run every gate, and return whether the speaker is exempt from the rate limit.

    Raises:
        Refusal: If a gate turns the speaker away.
    """
    try:
        return await engine.store.transact(lambda transaction: _run_gates(engine, transaction, knock))
    except StoreError:
        return await _pass_each_alone(engine, knock)


def _joined(transaction: Transaction, origin: Origin) -> list[UserId]:
    return accounts_of(transaction, origin.speaker.user)[1:]


async def _pass_each_alone(engine: Services, knock: Knock) -> bool:
    """Run the gates one by one, since one gate's damaged file must open no other gate."""
    return any([await _pass_alone(engine, gate, knock) for gate in hooks.gates])


def _run_gates(engine: Services, transaction: Transaction, knock: Knock) -> bool:
    return any([gate(engine, transaction, knock) for gate in hooks.gates])  # noqa: C419 - every gate must run


async def _pass_alone(engine: Services, gate: hooks.Gate, knock: Knock) -> bool:
    """Run one gate. If it can't read the store it stays open, or the bot could not even report the fault."""
    with suppress(StoreError):
        return await engine.store.transact(lambda view: gate(engine, view, knock))
    if (fallback := hooks.fallbacks.get(gate)) is None:
        return False
    try:
        return await engine.store.transact(lambda view: fallback(engine, view, knock))
    except Damaged as error:
        log.error("%s", error)
        raise Refusal("failure.damaged") from None
    except StoreError:
        return False
