"""Hiding listed words in all that the bot sends, while there is a list and the filter is on."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tabard.actions import Happening, Knock, fallback_for, gate, on
from tabard.engine import Engine
from tabard.game import Owner
from tabard.settings import Settings
from tabard.store import StoreError, Transaction
from tabard.wording import text_filters
from tabard_filter.lists import lists_in
from tabard_filter.matching import Matcher
from tabard_filter.policy import Checks, Policy

MASK = "■"

_DEFAULT = Policy()


@dataclass(eq=False, slots=True)
class Filter:
    """The filter that is in force. Calling it returns a text with each listed word's letters as `MASK`."""

    matcher: Matcher
    checks: Checks
    settings: Settings

    def __call__(self, text: str) -> str:
        if not (matches := self.matcher.find(text)):
            return text
        hidden = {position for match in matches for position in match.positions}
        for own in _own_codes(self.settings.public_url, self.settings.port).finditer(text):
            hidden.difference_update(range(*own.span()))
        return "".join(MASK if position in hidden else each for position, each in enumerate(text))


def in_force() -> Filter | None:
    """Return the filter, as the latest message found it, or None if it is off or has no words."""
    for each in text_filters:
        if isinstance(each, Filter):
            return each
    return None


@gate
def keep_current(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Put the present lists and policy in force, before anything can be said."""
    matcher = lists_in(engine.settings.data).matcher
    if matcher or text_filters:
        _enforce(engine, matcher, Policy.find(Owner(transaction)))
    return False


@fallback_for(keep_current)
def keep_masking(engine: Engine, transaction: Transaction, knock: Knock) -> bool:
    """Put the lists in force with the default policy, when the stored one can't be read."""
    _enforce(engine, lists_in(engine.settings.data).matcher, None)
    return False


@on("reported")
async def keep_current_for_notices(engine: Engine, happening: Happening) -> None:
    """Do what the gate does for an event that passes no gate, such as a friend request."""
    knock = Knock(happening.origin)
    try:
        await engine.store.transact(lambda transaction: keep_current(engine, transaction, knock))
    except StoreError:
        await engine.store.transact(lambda transaction: keep_masking(engine, transaction, knock))


def _enforce(engine: Engine, matcher: Matcher | None, policy: Policy | None) -> None:
    policy, others = policy or _DEFAULT, [each for each in text_filters if not isinstance(each, Filter)]
    own = [Filter(matcher, policy.checks, engine.settings)] if matcher and policy.is_on else []
    text_filters[:] = [*others, *own]  # In one step, since a thread may be filtering a log.


@lru_cache(maxsize=1)
def _own_codes(public_url: str | None, port: int) -> re.Pattern[str]:
    """Return the pattern of the bot's own links, tokens and codes, which one hidden letter would break."""
    addresses = [rf"http://(?:[0-9.]+|\[[0-9a-f:]+\]):{port}", *map(re.escape, filter(None, [public_url]))]
    link, token, code = rf"(?:{'|'.join(addresses)})/[!-~]*", "[0-9a-z]{32,}", "(?=[0-9]*[a-f])[0-9a-f]{8,12}"
    return re.compile(rf"{link}|{token}|\b{code}\b", re.ASCII)
