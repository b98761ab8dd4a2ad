"""The class that a game's rules extend, and the registered rule systems."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from tabard.game.collections import AnyTable
from tabard.game.history.changes import Change, Kind
from tabard.game.records.record import Record
from tabard.game.records.values import MISSING, Json, Maybe, is_number
from tabard.game.rules.vocabulary import Rules, Vocabulary
from tabard.wording import Text


@dataclass(slots=True)
class Write:
    """A change to a character that is about to be stored. Assign to `after` to adjust it."""

    record: Record
    key: str
    """The system's own name for the value, whichever synonym was typed."""
    kind: Kind
    before: Maybe
    after: Maybe


@dataclass(frozen=True)
class TypedCall:
    """A call for a player's character in a story, whether the player typed it or the model made it.

    It has run, and can still be taken back and held.
    """

    action: str
    """The action's name."""
    arguments: Mapping[str, object]
    sheet: Record
    """The character who acts."""
    rolls: Sequence[str]
    """The expressions that the call rolled."""
    changes: Sequence[Change]
    is_in_fight: bool = False


class RuleSystem(Vocabulary):
    """One game's values and rules. Subclass it for what `system.toml` can't say.

    With no values it is the generic system: a name means what is stored under it, and a write has no effects.

    Raises:
        ValueError: If one name is given to two values, or a part is played by no value.

    Example:
        `register_system(RuleSystem.beside(__file__))`
    """

    @classmethod
    def beside(cls, module_file: str) -> Self:
        """Return the system described by the `system.toml` beside a module, given its `__file__`."""
        text = Path(module_file).with_name("system.toml").read_text("utf-8-sig")
        return cls(Rules(**tomllib.loads(text)))

    def base_value(self, record: Record, key: str) -> Maybe:
        """Return what a canonical key counts as while nothing is stored under it, or `MISSING`."""
        attribute = self.attribute(key)
        base = attribute.base if attribute else None
        number = record.calculator.evaluate(base) if isinstance(base, str) else base
        return MISSING if number is None else number

    def in_rolls(self, record: Record, name: str) -> int | None:
        """Return what a name stands for in rolls and formulas, or None if that is simply its value."""
        return None

    def check_bonus(self, record: Record, name: str) -> int | None:
        """Return what a sheet adds to a check of a value or a formula, or None if it has nothing."""
        return record.calculator.evaluate(name)

    def check_dice(self, record: Record, line: str) -> str | None:
        """Return the dice that `/check` would roll, if a line that `/odds` is given asks for a check."""
        return None

    def lacks_difficulty(self, record: Record, line: str) -> bool:
        """Whether a check that a story's model has asked for is to be given the `usual_difficulty`."""
        return not any(map(str.isdecimal, line))

    def as_asked(self, record: Record, asked: str, typed: str) -> tuple[str, str] | None:
        """Return the line to roll when a player answers a story's check, and what of theirs is left out.

        With None, the check is rolled just as it was asked.
        """
        return None

    def take_marks(self, record: Record, key: str) -> str:
        """Store what the marks on a typed key mean, as in `stealth*`, and return the bare key."""
        return key

    def take_formula(self, table: AnyTable, record: Record, key: str, formula: str) -> bool:
        """Store a typed `&key=formula` in a way of the system's own, and return whether that was done."""
        return False

    def is_down(self, record: Record) -> bool:
        """Whether a character is out of action. By default, one is at 0 health or less."""
        left = record.calculator.number(self.parts.health)
        return left is not None and left <= 0

    def reminder(self, record: Record) -> Text:
        """Return what a player must be told as their turn in a fight begins."""
        return ""

    def needs_approval(self, call: TypedCall) -> Text | Literal[False] | None:
        """Say whether the rules give all that a call has done in a story.

        Returns:
            False if they do. A text to hold the call for approval and say why, which must not tell how its
            dice fell. None to go by the action's traits: the rules give all if it has `FOLLOWS_RULES`, unless
            it is a player's attack on another. What they don't give counts against the scene's allowances.
        """
        return None

    def claims(self, call: TypedCall) -> Mapping[str, int]:
        """Return what a call uses up of the allowances in `gains` that are for no stored value, by name.

        `advantage` is counted only when a player types it. A negative number adds to an allowance.
        """
        return {}

    def on_write(self, table: AnyTable, write: Write) -> None:
        """Adjust or refuse a write, roll, change other keys or announce something.

        It is not called for the writes that it makes itself, nor for an undo or an import. By default, a gain
        or a loss stops at the value's `limits`.
        """
        attribute, before, after = self.attribute(write.key), write.before, write.after
        if (
            attribute
            and attribute.limits
            and write.kind is Kind.ADD
            and is_number(before)
            and is_number(after)
        ):
            low, high = (write.record.calculator.evaluate(str(each)) for each in attribute.limits)
            # A value that was set beyond a limit may move back towards it.
            after = after if low is None else max(after, min(before, low))
            write.after = after if high is None else min(after, max(before, high))

    def end_session(self, table: AnyTable) -> None:
        """Change or announce whatever follows when an evening's play ends, as it does with its log."""

    def end_scene(self, table: AnyTable, sheet: Record) -> None:
        """End whatever lasts only a scene, for a character who moves on to a story's next one."""

    def on_read(self, record: Record, key: str, value: Maybe) -> Maybe:
        """Return what a key, as it was typed, reads as. `value` is the stored or the base value."""
        return value

    def on_load(self, values: Mapping[str, Json]) -> Mapping[str, Json]:
        """Return what to store of a whole sheet that is imported or copied."""
        return values

    def after_edit(self, record: Record, written: Mapping[str, Kind]) -> None:
        """Put a sheet in order once a line's writes, an import or an undo are done.

        `written` has each key's last kind of change.
        """


GENERIC = RuleSystem(Rules(name="generic", title="Generic", aliases=["none", "通用"]))
systems: dict[str, RuleSystem] = {GENERIC.name: GENERIC}
"""The registered rule systems. Those that load on first use are not among them."""


def register_system(system: RuleSystem) -> None:
    """Make a rule system available to `/set`, in place of any that has its name."""
    systems[system.name] = system
