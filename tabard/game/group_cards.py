"""The numbers that `.sn` writes after a player's name, which the platform then reports as their name."""

import re
from functools import cache

from tabard.game.systems import RuleSystem, systems


def card_label(system: RuleSystem, key: str) -> str:
    return system.label(key, "en").replace(" ", "")


def without_numbers(name: str) -> str:
    """`Mira SAN55 HP9/12 DEX60` → `Mira`, whichever bot wrote it."""
    return _numbers(*systems.values()).sub("", name)


@cache
def _numbers(*known: RuleSystem) -> re.Pattern[str]:
    labels = {card_label(system, key) for system in known for key in system.rules.card}
    return re.compile(rf"(?: (?:{'|'.join(map(re.escape, labels))})-?[0-9]\S*)+$", re.IGNORECASE)
