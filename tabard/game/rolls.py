"""Rolling at a table: with a record's values and formulas, and with dice that a rerun cannot change."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from tabard import dice
from tabard.dice.limits import MAX_NUMBER
from tabard.dice.names import Values, define
from tabard.dice.notations import starts_with_name
from tabard.dice.probability.exact import Calculator, plain_sum
from tabard.dice.probability.spread import Effort, TooHard
from tabard.dice.syntax import Name
from tabard.game.campaign.character import NPC_SHEETS, Character
from tabard.game.history.changes import Change
from tabard.game.records.formulas import as_formula, formula_of, parse_dice, reads_as_name
from tabard.game.records.record import Record
from tabard.game.records.values import MAX_KEY_CHARS, MISSING, check_key, is_number, show_value
from tabard.game.rules.offers import game_reading
from tabard.text import fold, one_line
from tabard.wording import Refusal
from tabard.work import OutOfWork, spend

SavedDice: TypeAlias = list[tuple[list[Any], list[int]]]
"""`KeptDice` as JSON."""


class KeptDice:
    """The faces that a draft has rolled, kept by character, expression and occurrence.

    Running a call again meets the same faces, so nobody can reroll dice or move them to another roll.
    """

    def __init__(self, source: dice.Source) -> None:
        self._source = source
        self._faces: dict[tuple[object, ...], list[int]] = defaultdict(list)

    @property
    def has_thrown(self) -> bool:
        """Whether any die has fallen, even one that no reply shows, as for a card that is drawn."""
        return bool(self._faces)

    def saved(self) -> SavedDice:
        """Return the faces as JSON, for work that is put off, perhaps past a restart."""
        return [(list(key), list(faces)) for key, faces in self._faces.items()]

    def take_back(self, saved: SavedDice) -> None:
        """Keep again the faces that `saved` returned."""
        self._faces.update({tuple(key): list(faces) for key, faces in saved})

    def dice_for(self, character: str, expression: str, occurrence: int) -> dice.Source:
        """Return the dice of a character's first, second… roll of an expression: the same every time."""
        used: dict[tuple[int, int], int] = defaultdict(int)

        def throw(count: int, lowest: int, highest: int) -> list[int]:
            faces = self._faces[character, expression, occurrence, lowest, highest]
            start = used[lowest, highest]
            end = used[lowest, highest] = start + count
            if end > len(faces):
                faces += self._source(end - len(faces), lowest, highest)
            return faces[start:end]

        return throw


class SavedStepDice(NamedTuple):
    """`StepDice` as JSON."""

    dice: SavedDice
    times_rolled: list[tuple[str, str, int]]


class StepDice:
    """One step's use of the `KeptDice`. All of its rolls share one budget.

    It counts how often each character has rolled each expression. The next step counts on only from a step
    that succeeded, so one that fails uses up no dice.
    """

    def __init__(self, kept_dice: KeptDice, times_rolled: dict[tuple[str, str], int] | None = None) -> None:
        self._kept_dice = kept_dice
        self._times_rolled = times_rolled or {}
        self._budget = dice.Budget()

    def for_next_step(self) -> "StepDice":
        """Return the dice of the step that follows this one."""
        return StepDice(self._kept_dice, self._times_rolled.copy())

    def saved(self) -> SavedStepDice:
        """Return the dice as JSON, for a call that is held and run later."""
        times = [(who, spelling, count) for (who, spelling), count in self._times_rolled.items()]
        return SavedStepDice(self._kept_dice.saved(), times)

    def take_back(self, saved: SavedDice) -> None:
        """Have some rolls meet the faces that they met in an earlier call."""
        self._kept_dice.take_back(saved)

    @classmethod
    def restored(cls, saved: SavedStepDice) -> "StepDice":
        """Return the dice that `saved` was made from."""
        kept_dice = KeptDice(dice.system_dice)
        kept_dice.take_back(saved.dice)
        return cls(kept_dice, {(who, spelling): count for who, spelling, count in saved.times_rolled})

    def roll(self, expression: dice.Expression, character: Record, die: int) -> dice.Roll:
        """Roll an expression with a character's values. `die` is the table's default."""
        # A turn that is played again makes its monsters anew, with other ids but the same names.
        is_npc = character.collection is NPC_SHEETS
        who, spelling = character.owner if is_npc else character.address.key, fold(expression.spelling)
        occurrence = self._times_rolled.get((who, spelling), 0)
        self._times_rolled[who, spelling] = occurrence + 1
        source, characters = self._kept_dice.dice_for(who, spelling, occurrence), self._budget.characters
        roll = dice.roll(expression, values_of(character, die), source, self._budget)
        spend(20 + characters - self._budget.characters + 8 * len(roll.faces))
        return roll


def values_of(record: Record, die: int) -> Callable[[str], int | dice.Expression]:
    """Return the function that says what each name stands for in one roll. `die` is the table's default."""
    named: list[str] = []

    def look_up(name: str) -> int | dice.Expression:
        number = record.in_rolls(name, named)
        named.append(name)
        if number is None and isinstance(record, Character):
            number = _trained_bonus(record, name)
        return (read_formula(record, die, name) or _number(record, name)) if number is None else number

    return look_up


def read_formula(record: Record, die: int, name: str) -> dice.Expression | None:
    """Return a record's formula of that name, or the group's if the record holds nothing there.

    Args:
        record: Whose formula is wanted.
        die: The table's default die.
        name: The key, as it was typed.

    Raises:
        DiceError: If the stored formula can't be read.
    """
    if len(name) > MAX_KEY_CHARS:
        return None
    own = record.read(name)
    if (text := formula_of(record.shared.read(name) if own is MISSING else own)) is None:
        return None
    spend(10 + len(text) / 4)  # For following its names.
    try:
        return parse_dice(text, die, record.system.dialect(die))
    except dice.DiceError:
        # It was stored as a plain value, which nothing checks.
        raise dice.DiceError("bad_formula", name=name, formula=one_line(text, 40)) from None


def set_formula(record: Record, die: int, key: str, text: str, must_be_a_name: bool = True) -> Change:
    """Store a formula under a key. The names that it uses may be set later. `die` is the table's default.

    Raises:
        DiceError: If the text can't be read or leads back to itself, or if the key must be a name and a
            roll would read it as something else.
    """
    check_key(key)
    dialect = record.system.dialect(die)
    if must_be_a_name and not reads_as_name(key, dialect):
        raise dice.DiceError("bad_name", name=key)
    expression, canonical = parse_dice(text, die, dialect), record.system.canonical

    def meaning(name: str) -> int | dice.Expression:
        return expression if canonical(name) == canonical(key) else read_formula(record, die, name) or 0

    spend(40 + len(text) / 4)
    define(Name(key), meaning)
    return record.set(key, as_formula(text.strip()))


def refuse_another_games(line: str, record: Record, die: int) -> None:
    """Name the game whose notation a line is in, if that is why a record's table could not roll it.

    Raises:
        DiceError: If it is.
    """
    dialect = record.system.dialect(die)
    if dice.notation_in(line, dialect) or not (found := game_reading(line)):
        return
    game, written = found
    # Here `2B6` is ordinary dice, and `cp+8` may add copper pieces, so the fault lies elsewhere.
    try:
        expression = parse_dice(written, die, dialect)
        if starts_with_name(expression):
            values_of(record, die)(expression.outline.names[0])
        return
    except dice.DiceError as error:
        # The `2R6` of `2R6[3]` is only the start of dice that every table reads.
        if error.code == "needs_target" and f"{written}[" in line:
            return
    except Refusal:
        pass
    raise dice.DiceError("other_game", dice=written[:40], game=game.title_in(record.lang), name=game.name)


def _trained_bonus(sheet: Character, name: str) -> int | None:
    """Return the whole bonus of a stored value that has a training, since it stores only a part of that."""
    is_part = (attribute := sheet.system.attribute(name)) and attribute.training and sheet.has(name)
    return sheet.system.check_bonus(sheet, name) if is_part else None


def _number(record: Record, name: str) -> int:
    value = record.require(name)
    if not is_number(value) or value != int(value):
        raise record.refusal("value.not_whole", key=record.spelling(name), value=show_value(value, 40))
    return int(value)


class _CommandEffort(Effort):
    """An effort that draws on the command's budget, not the clock, so a rerun gets the same answer."""

    def spend(self, steps: int, bits: int = 0, outcomes: int = 0) -> None:
        spend(steps * (1 + bits // 600))


def require_rollable(expression: dice.Expression, values: Values) -> None:
    """Refuse an expression that can't be rolled, without rolling it.

    Only one side of `1/1d6` is rolled, and whether a mistake is refused must not depend on which.
    """
    tried = dice.roll(expression, values, lambda count, lowest, highest: [lowest] * count)
    spend(20 + 8 * len(tried.faces))


def highest_total(expression: dice.Expression, values: Values) -> int | None:
    """Return the most that an expression can come to, or None if it has no limit.

    Not every die is at its highest then: `1d6-1d4` gives 5.
    """
    definitions = define(expression, values)
    if plain := plain_sum(expression, definitions):
        return plain.highest
    try:
        highest = max(Calculator(definitions, _CommandEffort(0)).spread(expression).weights)
    except TooHard:
        raise OutOfWork from None
    return int(highest) if highest <= MAX_NUMBER else None
