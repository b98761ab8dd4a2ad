"""What Shinobigami and inSANe share: 2d6 against 5 plus the way to the nearest learned skill on a grid.

The grid's names are the publisher's, so a sheet says where its own skills lie: `Taijutsu:Swords 11`.
"""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

from tabard.actions import Refusal, say
from tabard.dice import Judgement, PlainRoll
from tabard.game import Record
from tabard.sheet_checks import Asked, CheckedSystem, Plan, signed
from tabard.text import narrow, one_line

TARGET = r"(?:target|tn|目标值?|>=|≥)\s*(N)"
"""The pattern of a target number that is typed outright."""
ROWS = range(2, 13)
_LEARNED_TARGET = 5


class Cell(NamedTuple):
    """A place on the grid."""

    field: str
    row: int


class SkillGrid(CheckedSystem):
    """A game whose skills lie in six columns, the fields, and eleven rows."""

    OPTIONS: ClassVar[Mapping[str, str]] = {"target": TARGET}
    BARE_NUMBER = "row"
    NUMBERS_NAMES = True
    FAVOURITE: ClassVar[str]
    """The value that names the field whose gaps are filled, so that crossing them costs nothing."""

    def dice_for(self, asked: Asked, target: int) -> str:
        """Return the roll for a target number."""
        return f"2d6{signed(asked.modifier)}>={target}"

    def plan(self, asked: Asked) -> Plan:
        """Find the target: the typed one, or the one that the nearest usable skill gives."""
        if not asked.names or "target" in asked.options:
            numbers = [each for each in (asked.given, *map(asked.options.get, ("row", "target"))) if each]
            if numbers[1:]:
                raise Refusal("sheet_check.twice", part=numbers[1])
            return Plan(
                self.dice_for(asked, numbers[0] if numbers else _LEARNED_TARGET), asked.label(*asked.names)
            )
        learned = self.learned(asked.sheet)
        title, cells = self._wanted(asked, learned)
        usable = {key: cell for key, cell in learned.items() if asked.sheet.calculator.number(cell.field)}
        if not usable:
            raise asked.sheet.refusal("grid.no_skills", field=asked.label(self.skills()[0]))
        ways = ((self._steps(asked.sheet, usable[key], cell), key) for key in usable for cell in cells)
        steps, nearest = min(ways)
        note = say("grid.instead", skill=_name(asked, nearest), steps=steps) if steps else ""
        return Plan(self.dice_for(asked, _LEARNED_TARGET + steps), title, note)

    def learned(self, sheet: Record) -> dict[str, Cell]:
        """Return the places of a sheet's skills, by key."""
        fields, keys = self.skills(), (key.partition(":") for key in self.by_name(sheet.peek_all()))
        rows = {(field, name): sheet.calculator.number(f"{field}:{name}") for field, _, name in keys if name}
        return {
            f"{field}:{name}": Cell(field, row)
            for (field, name), row in rows.items()
            if field in fields and row is not None and row in ROWS
        }

    def judge(self, roll: PlainRoll) -> Judgement | None:
        """Judge `2D6>=5`."""
        return judged(roll.natural, roll.total, roll.target) if roll.comparison == ">=" else None

    def _wanted(self, asked: Asked, learned: dict[str, Cell]) -> tuple[str, list[Cell]]:
        """Return the name of what is checked, and its place. A field alone stands for each of its rows."""
        field, row = asked.first.partition(":")[0], asked.options.get("row", asked.given)
        if asked.given is not None and row != asked.given:
            raise Refusal("sheet_check.twice", part=str(row))
        own = next((key for key in learned if asked.first in (key, key.partition(":")[2])), None)
        if own and row is None:
            return _name(asked, own), [learned[own]]
        if field not in self.skills() or (row is None and field != asked.first) or row not in (None, *ROWS):
            typed = one_line(f"{asked.label(asked.first)}{'' if row is None else row}", 30)
            example, stored = asked.label(self.skills()[1]), asked.sheet.calculator.number(asked.first)
            if stored in ROWS and not self.knows(asked.first):
                raise Refusal("grid.no_field", name=asked.label(asked.first), field=example, row=str(stored))
            raise Refusal("grid.where", typed=typed, field=example)
        return f"{asked.label(asked.first)} {row or ''}".strip(), [
            Cell(field, each) for each in ([row] if row else ROWS)
        ]

    def _steps(self, sheet: Record, start: Cell, end: Cell) -> int:
        fields, favourite = self.skills(), self.canonical(str(sheet.read(self.FAVOURITE)))
        left, right = sorted((fields.index(start.field), fields.index(end.field)))
        across = sum(1 if favourite in fields[gap : gap + 2] else 2 for gap in range(left, right))
        return across + abs(start.row - end.row)


def _name(asked: Asked, key: str) -> str:
    """Return a learned skill's name as the sheet spells it, without its field."""
    return narrow(spelling := asked.label(key)).partition(":")[2] or spelling


def judged(natural: int, total: int, target: int | None, special: int = 12, fumble: int = 2) -> Judgement:
    """Return how 2d6 came out. The dice alone decide a special or a fumble."""
    if natural <= fumble:
        return Judgement(total, False, fumble=True)
    if natural >= special:
        return Judgement(total, True, critical=True, verdict="grid_special")
    return Judgement(total, None if target is None else total >= target)
