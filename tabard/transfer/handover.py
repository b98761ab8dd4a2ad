"""How an importer gives another plugin its share of a file, although no plugin may import another."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from tabard.game import Table, UserId

T = TypeVar("T")

_receivers: dict[type, Callable[[Table, Any], None]] = {}


class Welcome(NamedTuple):
    """A group's greeting for new members, as a template of SealDice's."""

    text: str
    is_on: bool


class CardLayout(NamedTuple):
    """How a player's group card is written, as a template of SealDice's."""

    user: UserId
    layout: str


class KeywordReplies(NamedTuple):
    """Whether the bot answers keywords at all."""

    is_on: bool


class FilterPolicy(NamedTuple):
    """How the bot uses its word lists. A level is `notice`, `caution`, `warning` or `danger`."""

    is_on: bool
    checks: Literal["replies", "commands", "all"]
    thresholds: Mapping[str, int]
    """By level, how many hits a user may have before anything is done."""
    measures: Mapping[str, frozenset[str]]
    """By level, some of `warn`, `notify`, `ban_user`, `ban_group`, `ban_inviter` and `add_score`."""


def receives(kind: type[T]) -> Callable[[Callable[[Table, T], None]], Callable[[Table, T], None]]:
    """Declare the function that stores one kind of imported thing.

    It takes a table and the thing, within `Work.at`. What belongs to the whole bot may come at any table. It
    raises `Refusal` with the reason if the thing can't be used. Whether to store it again is the importer's
    to decide.
    """

    def declare(store: Callable[[Table, T], None]) -> Callable[[Table, T], None]:
        _receivers[kind] = store
        return store

    return declare


def hand_over(table: Table, thing: object) -> bool:
    """Have a thing stored by the plugin that `receives` its kind. Return False if no loaded one does."""
    if store := _receivers.get(type(thing)):
        store(table, thing)
    return store is not None
