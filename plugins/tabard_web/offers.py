"""Whether a button would work for whoever is at a page, so that one that would only refuse isn't shown."""

import asyncio

from tabard.actions import Call, Refusal, registry
from tabard.actions.engine import Engine
from tabard.dice import DiceError
from tabard.game import Origin
from tabard_web.problems import Problem
from tabard_web.wire import LAPSING, Offer


async def would_run(engine: Engine, origin: Origin, offer: Offer) -> bool:
    """The call itself is tried, on a draft that is never committed, so no rule is stated twice."""
    if offer.action not in LAPSING:
        raise Problem(400, "never_lapses", name=offer.action, names=", ".join(LAPSING))
    try:
        action = registry[offer.action]
    except KeyError:  # Its plugin is not loaded.
        return False
    try:
        await engine.draft(origin).run(Call(action, offer.arguments))
    except (Refusal, DiceError):
        return False
    await asyncio.sleep(0)  # Each has a whole budget of work, so other tables go before the next.
    return True
