"""A roll's dice, each with its number of sides and whether it counted, for a page to draw."""

from contextlib import suppress
from typing import NamedTuple

from tabard import dice
from tabard.dice import counted_dice
from tabard.game import RollNote, loaded_systems
from tabard.wording import Refusal

MAX_DRAWN = 100
_PLAIN = dice.Dialect()


class Die(NamedTuple):
    """One die of a roll. Its sides are None where they are not known."""

    face: int
    sides: int | None = None
    is_dropped: bool = False


def drawn(note: RollNote) -> list[Die]:
    """Return a roll's dice.

    A note keeps only the faces, so its expression is rolled again with those faces, by the rules of the
    game whose notation it is in. Where that would need a character's formulas, the dice have no sides.
    """
    dialects = (system.dialect(system.die) for system in loaded_systems())
    own = (each for each in dialects if dice.notation_in(note.expression, each))
    for dialect in (*own, _PLAIN) if len(note.faces) <= MAX_DRAWN else ():
        with suppress(dice.DiceError, Refusal):
            if found := _rolled_again(dice.parse(note.expression, dialect=dialect), note.faces):
                return found
    return [Die(face) for face in note.faces[:MAX_DRAWN]]


def _rolled_again(expression: dice.Expression, faces: tuple[int, ...]) -> list[Die]:
    """Return the dice of an expression, or none unless it throws exactly these faces."""
    loaded, sides = dice.Loaded(faces), []

    def source(count: int, lowest: int, highest: int) -> list[int]:
        sides.extend([highest - lowest + 1] * count)
        return loaded(count, lowest, highest)

    again = dice.roll(expression, lambda name: 1, source)
    return list(map(Die, faces, sides, _dropped(again))) if again.faces == faces else []


def _dropped(roll: dice.Roll) -> list[bool]:
    """Return whether each die was dropped. None is if there are more faces than dice, as after a reroll."""
    dice_shown = [
        (v, at in each.dropped) for each in counted_dice(roll.tree) for at, v in enumerate(each.values)
    ]
    is_one_for_one = tuple(value for value, _ in dice_shown) == roll.faces
    return [is_dropped for _, is_dropped in dice_shown] if is_one_for_one else [False] * len(roll.faces)
