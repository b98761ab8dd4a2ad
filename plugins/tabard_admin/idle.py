"""Leaving groups that have long used no command: by `/admin idle`, or daily with `TABARD_IDLE_DAYS`."""

import asyncio
from functools import partial

from pydantic import Field

from tabard.actions import (
    Args,
    Context,
    Happening,
    Reply,
    Request,
    Result,
    Role,
    action,
    lines,
    on,
    say,
)
from tabard.engine import Draft, Engine, Services
from tabard.game import Document, Owner
from tabard.settings import MAX_IDLE_DAYS, MIN_IDLE_DAYS
from tabard.store import Transaction
from tabard_admin import paced
from tabard_admin.bans import Ban
from tabard_admin.groups import GROUPS_OWNER, is_listening, last_uses, shown_name
from tabard_admin.invitations import fulfil
from tabard_admin.posting import post_in

PAUSE_SECONDS = 60.0
MAX_LEFT_A_DAY = 20
"""By `TABARD_IDLE_DAYS`."""

_DAY = 24 * 3600
_OUTAGE_SECONDS = 3 * _DAY


class IdleClock(Document):
    """The times, besides a group's last use, from which its idle days count. All are seconds since 1970."""

    OWNER, COLLECTION, KEY, OUTLIVES_USERS = "bot", "groups", "idle_clock", True

    known_since: dict[str, int] = {}
    """When the bot joined each group, or first found itself in one that had no use on record."""
    checked_at: int = 0
    resumed_at: int = 0
    """When the bot's last outage ended. No group could use it during that."""


class IdleDays(Args):
    """For how long a group must have used no command."""

    days: int = Field(90, ge=MIN_IDLE_DAYS, le=MAX_IDLE_DAYS)


@action("admin idle", aliases=["闲置", "清群"], role=Role.OPERATOR)
def idle(ctx: Context, args: IdleDays) -> Result:
    """Show the operator which groups are idle, so that they can have the bot leave those."""
    return Result(job=partial(_offer, days=args.days))


@on("joined")
async def start_clock(engine: Engine, happening: Happening) -> None:
    """Count a group's idle days from now, even if the bot was there long ago."""

    def note(transaction: Transaction) -> None:
        with IdleClock.edit(Owner(transaction, GROUPS_OWNER)) as clock:
            clock.known_since[happening.origin.chat.id] = int(engine.clock())

    await engine.store.transact(note)


@on("groups_used")
async def check_daily(engine: Services, happening: Happening) -> None:
    """Once a day, start the clocks of new groups, and leave idle ones if the operator has set that.

    It follows the use of a command, so that a bot which hears nobody leaves no group.
    """
    now, days = int(engine.clock()), engine.settings.idle_days

    def note_check(transaction: Transaction) -> IdleClock | None:
        with IdleClock.edit(Owner(transaction, GROUPS_OWNER)) as clock:
            if 0 <= now - clock.checked_at < _DAY:
                return None
            if now - clock.checked_at > _OUTAGE_SECONDS:
                clock.resumed_at = now
            clock.checked_at = now
        return clock

    if clock := await engine.store.transact(note_check):
        groups = await _idle_groups(engine, days or MAX_IDLE_DAYS)
        if days and groups and now - clock.resumed_at >= days * _DAY:
            await _leave_unasked(engine, [*groups][:MAX_LEFT_A_DAY], days)


async def _leave_unasked(engine: Services, groups: list[str], days: int) -> None:
    if paced.start(engine, _plan(engine, groups, days)):
        await engine.tell_operators(say("idle.automatic", days=days, groups=paced.first_named(groups)))


async def _offer(draft: Draft, days: int) -> Reply:
    groups = await _idle_groups(draft.engine, days)
    named = paced.first_named([f"{id} {name}".strip() for id, name in groups.items()])
    found = lines(say("idle.preview", count=len(groups), days=days), named)
    preview = found if groups else say("idle.none", days=days)
    return await paced.offer(draft, _plan(draft.engine, [*groups], days), preview)


def _plan(engine: Services, groups: list[str], days: int) -> paced.Plan:
    return paced.Plan(say("idle.title"), groups, partial(_leave, engine, days), PAUSE_SECONDS)


async def _leave(engine: Services, days: int, group: str) -> bool | None:
    if group not in await _idle_groups(engine, days):
        return None
    if group in await last_uses(engine) and await is_listening(engine, group):
        await post_in(engine, group, say("idle.farewell", days=days))
    return await fulfil(engine, group, Request("leave", {"group": group}))


async def _idle_groups(engine: Services, days: int) -> dict[str, str]:
    """Return the names of the idle groups by id, the longest idle first.

    On Discord these are servers. A platform lists one only if it is given none of its channels as in use.
    """
    now, uses = int(engine.clock()), await last_uses(engine)

    def read(transaction: Transaction) -> tuple[dict[str, int], set[str]]:
        entries = Ban.all(Owner(transaction)).values()
        trusted = {each.id for each in entries if (each.kind, each.standing) == ("group", "trusted")}
        return IdleClock.load(Owner(transaction, GROUPS_OWNER)).known_since, trusted

    known_since, trusted = await engine.store.transact(read)
    last = {id: max(uses.get(id, 0), known_since.get(id, 0)) for id in (*uses, *known_since)}
    in_use = trusted | {id for id, at in last.items() if now - at < days * _DAY}
    answers = await asyncio.gather(*(doors.groups(in_use) for doors in engine.platforms.values()))
    others = {id: name for names in answers for id, name in (names or {}).items() if id not in in_use}

    def start_clocks(transaction: Transaction) -> None:
        with IdleClock.edit(Owner(transaction, GROUPS_OWNER)) as clock:
            clock.known_since |= dict.fromkeys(others.keys() - last.keys(), now)

    await engine.store.transact(start_clocks)
    return {id: shown_name(others[id]) for id in sorted(others.keys() & last.keys(), key=last.__getitem__)}
