"""Where the bot or one of its features is off, and whom it ignores. `/bot`, `/ext` and `/botlist` set it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Self

from tabard.actions import Command, registry
from tabard.game import Document, Owner, Table, UserId
from tabard.store import Transaction


class Switches(Document):
    """When the bot keeps quiet at a table."""

    OWNER, COLLECTION, KEY = "table", "manners", "manners"

    is_off: bool = False
    bots: list[UserId] = []
    """The other bots, whose messages are ignored."""
    joined_to_bots: dict[UserId, UserId] | None = None
    """The accounts that were joined to one of the `bots` when it was listed, each with that one."""
    features_off: list[str] = []
    """What `/ext` has switched off here, by SealDice's names, such as `reply` and `deck`."""
    accounts: dict[str, bool] = {}
    """Whether each of the bot's own accounts answers, with `*` for any other. A linked chat has its own."""

    def ignores(self, user: UserId) -> bool:
        """Whether a user is among the `bots`, or is ignored with one of them."""
        return user in self.bots or (self.joined_to_bots or {}).get(user) in self.bots

    def switch_feature(self, name: str, is_on: bool) -> None:
        """Switch one feature on or off."""
        others = [each for each in self.features_off if each != name]
        self.features_off = others if is_on else sorted([*others, name])

    def forget(self, user: UserId) -> Self:
        """Keep the user among the `bots`, or being forgotten would be a way off that list."""
        return self


def answers_in(transaction: Transaction, chat: str, account: str) -> bool:
    """Whether one of the bot's several accounts is switched on in a chat."""
    switches = Switches.find(Owner(transaction, chat))
    return switches is None or switches.accounts.get(account, switches.accounts.get("*", True))


@dataclass
class Feature:
    """What `/ext` switches as one. Plugins fill it in with `add_to_feature`."""

    commands: set[str] = field(default_factory=set)
    system: str | None = None
    is_busy: Callable[[Table], bool] | None = None

    def covers(self, command: Command) -> bool:
        """Whether a command is a part of it."""
        return command.name in self.commands or bool(self.system and self.system in command.systems)

    def is_in_use(self, table: Table) -> bool:
        """Whether a table can't do without it for now. It is then on, whatever is stored."""
        return self.system == table.system.name or bool(self.is_busy and self.is_busy(table))


features: dict[str, Feature] = defaultdict(Feature)


def add_to_feature(
    name: str, *commands: str, system: str | None = None, is_busy: Callable[[Table], bool] | None = None
) -> None:
    """Declare a plugin's share of a feature that a group can switch off.

    Args:
        name: The feature's name. Several plugins may add to one. The phrase `feature.NAME` describes it.
        commands: The names of the plugin's commands that go silent with it.
        system: A rule system, all of whose commands do. Switching the feature on chooses that system.
        is_busy: Whether a table has something under way that only those commands can stop.
    """
    feature = features[name]
    feature.commands.update(commands)
    feature.system, feature.is_busy = system or feature.system, is_busy or feature.is_busy
    _features_of.cache_clear()


def feature_in_the_way(switches: Switches, command: str, table: Callable[[], Table]) -> str | None:
    """Return the feature that a command is off with, or None. One in several is off once they all are."""
    own = _features_of(command)
    if not own or not set(own).issubset(switches.features_off):
        return None
    here = table()
    is_needed = here.system.name in registry.command(command).systems
    return None if is_needed or any(features[name].is_in_use(here) for name in own) else own[0]


@cache  # A gate asks at every command, wherever any feature is off.
def _features_of(command: str) -> list[str]:
    is_known = command in registry.spellings()
    return [name for name, each in features.items() if is_known and each.covers(registry.command(command))]
