"""How an importer gives another plugin its share of a file, although no plugin may import another."""

from collections.abc import Callable, Mapping, Sequence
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


class Standing(NamedTuple):
    """A ban on a user or a group, or trust in one."""

    kind: Literal["user", "group"]
    id: str
    standing: Literal["banned", "trusted"]
    reason: str
    at: float


class LastUses(NamedTuple):
    """When groups last used the bot, by their ids. A later use that is known already stays."""

    at: Mapping[str, int]


class HouseRule(NamedTuple):
    """A table's rule for criticals and fumbles in Call of Cthulhu, as `.setcoc` names it."""

    name: str


class InitiativeList(NamedTuple):
    """The order of a fight, in place of any that the table has."""

    places: Sequence[tuple[str, int, UserId | None]]
    """Each fighter's name and place, and the player whose character that is."""


class CommandShortcut(NamedTuple):
    """A name for a command's line. It is a user's own, or with None the table's."""

    user: UserId | None
    name: str
    line: str


class SaidLine(NamedTuple):
    """One line of a log."""

    at: float
    kind: Literal["talk", "ooc", "command", "reply"]
    user: UserId
    """Who said it, or whom the bot was answering."""
    name: str
    text: str
    checks: Sequence[tuple[str, str, bool]] = ()
    """The checks that a reply shows: each one's character, its level, and whether it succeeded."""


class LogLines(NamedTuple):
    """The next lines of a log. Those of a log that has been deleted since its first lines are refused."""

    id: str
    name: str
    started: float
    lines: Sequence[SaidLine]
    are_first: bool


class OpenLog(NamedTuple):
    """Which log is recording or paused, by the id that its lines came with. With None, none is."""

    id: str | None
    is_on: bool = False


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
    """Have a thing stored by the plugin that `receives` its kind. Return False if no loaded plugin does."""
    if store := _receivers.get(type(thing)):
        store(table, thing)
    return store is not None
