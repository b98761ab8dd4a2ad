"""The extension point for a game's rules."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tabard.game.changes import Kind
from tabard.game.values import MISSING, Maybe
from tabard.text import fold

if TYPE_CHECKING:
    from tabard.game.record import Record
    from tabard.game.table import Table


@dataclass(slots=True)
class Write:
    """A change to a character that is about to land. Assign `after` to adjust it."""

    record: "Record"
    key: str
    """The system's own name for the value, whichever synonym was typed."""
    kind: Kind
    before: Maybe
    after: Maybe


class RuleSystem:
    """On its own, the generic system: a name means what is stored under it, and no write has effects."""

    def __init__(self, name: str, die: int = 20, synonyms: dict[str, list[str]] | None = None) -> None:
        self.name = name
        self.die = die
        self._names = {
            fold(spelling): fold(key)
            for key, spellings in (synonyms or {}).items()
            for spelling in (key, *spellings)
        }

    @classmethod
    def beside(cls, module_file: str) -> Self:
        """Read the `system.toml` that lies beside a module."""
        return cls(**tomllib.loads(Path(module_file).with_name("system.toml").read_text("utf-8-sig")))

    def canonical(self, key: str) -> str:
        """The one name that all spellings and synonyms of a key share."""
        folded = fold(key)
        return self._names.get(folded, folded)

    def knows(self, key: str) -> bool:
        return fold(key) in self._names

    def base_value(self, record: "Record", key: str) -> Maybe:
        """What the canonical `key` counts as while nothing is stored under it."""
        return MISSING

    def on_write(self, table: "Table", write: Write) -> None:
        """Adjust or refuse a write, roll, change other keys or add notices.

        It is not called for the writes that it makes itself, nor for an undo.
        """


GENERIC = RuleSystem("generic")
systems: dict[str, RuleSystem] = {GENERIC.name: GENERIC}


def register_system(system: RuleSystem) -> None:
    systems[system.name] = system
