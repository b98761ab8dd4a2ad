"""Finding a rule system by its name. One that is only offered is imported when a table first needs it."""

import re
import tomllib
from functools import partial
from importlib import import_module
from pathlib import Path

from tabard.content.files import CachedRead
from tabard.game.rules.system import GENERIC, RuleSystem, systems
from tabard.game.rules.vocabulary import DiceRules, Rules, SystemName
from tabard.text import fold, nearest

_MAX_NAME_CHARS = 100
_AFTER_EDITION = re.compile("(?<=[0-9])(?:st|nd|rd|th|e)?(?:ed|edition|版)?$")


class Offer(SystemName):
    """All that is known of a rule system until it is loaded."""

    code: str
    """Its `RuleSystem`, as `package.module:Class`. The rest of its data is in `module.toml` beside that."""
    card: list[str]
    """As in `Rules`. A group card is read before any system is loaded, so each key must be its own label."""
    dice: DiceRules = DiceRules()
    """As in `Rules`. Other tables read it to name the game whose notation they refuse."""

    def load(self) -> RuleSystem:
        """Import the system and read its data. This blocks, so a handler calls `system_called` instead."""
        module_name, _, class_name = self.code.partition(":")
        module = import_module(module_name)
        data = tomllib.loads(Path(str(module.__file__)).with_suffix(".toml").read_text("utf-8-sig"))
        system: RuleSystem = getattr(module, class_name)(Rules(**self.model_dump(exclude={"code"}), **data))
        return system


offers: dict[str, Offer] = {}
_readings: dict[str, CachedRead[None]] = {}
_loaded: dict[str, RuleSystem] = {}


def offer_systems(module_file: str, name: str = "systems.toml") -> list[str]:
    """Make the rule systems in a file beside a module available to `/set`, and import none of them.

    Each is imported in a thread, so its module must declare no action and load no wording.

    Args:
        module_file: The module's `__file__`.
        name: The file, which has a table of `Offer`'s keys under each system's name.

    Returns:
        The systems' names.
    """
    entries = tomllib.loads(Path(module_file).with_name(name).read_text("utf-8-sig"))
    for each, entry in entries.items():
        offers[each] = Offer(name=each, **entry)
        _readings[each] = CachedRead(partial(_load, each))
    return list(entries)


def _load(name: str) -> None:
    _loaded[name] = offers[name].load()


def system_called(name: str) -> RuleSystem:
    """Return the rule system that is stored under a name, or the generic one if no plugin has it.

    If it has to be loaded, the handler is interrupted and run again, so only its table waits.
    """
    if system := systems.get(name) or _loaded.get(name):
        return system
    if name in offers:
        _readings[name].get(lambda _: True)
    return _loaded.get(name, GENERIC)


def loaded_systems() -> list[RuleSystem]:
    """Return the registered systems, and the offered ones that some table has needed so far."""
    return [*systems.values(), *_loaded.copy().values()]


def system_names() -> dict[str, SystemName]:
    """Return what every rule system is called, the registered ones first. It loads none."""
    registered: dict[str, SystemName] = {name: systems[name].rules for name in sorted(systems)}
    return registered | {name: each for name, each in offers.items() if name not in systems}


def name_of_system(word: str) -> str | None:
    """Return the name of the rule system that a name, an alias or a title means, or None. It loads none."""
    typed = _bare(word)
    for name, each in system_names().items():
        if typed in _spellings(each):
            return name
    return None


def name_of_likely_system(word: str) -> str | None:
    """Return what `name_of_system` does, or else the one system that a word starts or nearly spells.

    Another edition's number, as in `Shadowrun 6`, finds none.
    """
    typed = _bare(word[:_MAX_NAME_CHARS])
    if (name := name_of_system(word)) or len(typed) < (3 if typed.isascii() else 2):
        return name
    names = {spelling: name for name, each in system_names().items() for spelling in _spellings(each)}
    if started := {name for spelling, name in names.items() if spelling.startswith(typed)}:
        return started.pop() if len(started) == 1 else None
    typed = _AFTER_EDITION.sub("", typed)
    # A slip adds no letters, so that no other word of the line is passed over.
    alike = [each for each in names if len(typed) <= len(each) and _marks(each) == _marks(typed)]
    return names.get(nearest(typed, alike, 0.85) or "")


def system_named(word: str) -> RuleSystem | None:
    """Return the rule system that `name_of_system` finds, as `system_called` does, or None."""
    return system_called(name) if (name := name_of_system(word)) else None


def is_widely_known(key: str) -> bool:
    """Whether a registered system knows a name, or an offered one has it on its card. It loads none."""
    is_on_a_card = any(fold(key) in each.card for each in offers.values())
    return is_on_a_card or any(system.knows(key) for system in systems.values())


def game_reading(line: str) -> tuple[SystemName, str] | None:
    """Return a game in whose own notation a line has a roll, and that roll. It loads no game."""
    games: list[Rules | Offer] = [*(system.rules for system in systems.values()), *offers.values()]
    return next(((game, written) for game in games if (written := game.dice.written_in(line))), None)


def _spellings(system: SystemName) -> list[str]:
    return [_bare(each) for each in (system.name, system.title, system.title_zh, *system.aliases) if each]


def _marks(spelling: str) -> list[str]:
    """Return a name's numerals and signs, which must be typed right."""
    return re.findall(r"[\W\d一二三四五六七八九]", spelling)


def _bare(word: str) -> str:
    return fold(word).replace(" ", "")
