"""A group card's layout of one's own, such as `{name} SAN{san} HP{hp}/{hpmax}`. Nothing in it is script."""

import re

from tabard import dice
from tabard.actions import Refusal
from tabard.dice.syntax import Brackets, Chain, Function, Name, Number, Signed
from tabard.game import MISSING, Character
from tabard.game.records.formulas import parse_dice
from tabard.game.records.values import is_number
from tabard.text import fold, is_one_line, one_line

MAX_LAYOUT_CHARS = 200
MAX_FIELDS = 10
MAX_CARD_CHARS = 60

_FIELD = re.compile(r"[{｛]([^{}｛｝]*)[}｝]")
_BRACE = re.compile("[{}｛｝]")
_CHARACTER = ("name", "$t玩家_raw", "$t玩家")
_PLAYER = ("player", "$t帐号昵称", "$t账号昵称", "$tqq昵称")
_ARITHMETIC = (Name, Number, Signed, Brackets, Chain, Function)
_MAX_TEXT_CHARS = 20
_UNKNOWN = "?"


def check_layout(layout: str) -> None:
    """Raise `Refusal` unless each pair of braces in a layout holds a name, a value or arithmetic."""
    fields = [fold(field).strip() for field in _FIELD.findall(layout)]
    if not 0 < len(layout) <= MAX_LAYOUT_CHARS or len(fields) > MAX_FIELDS or not is_one_line(layout):
        raise Refusal("card.bad_size", limit=MAX_LAYOUT_CHARS, fields=MAX_FIELDS)
    if stray := _BRACE.search(_FIELD.sub("", layout)):
        raise _unusable(stray[0])
    for field in fields:
        if field not in (*_CHARACTER, *_PLAYER) and not _is_arithmetic(field):
            raise _unusable(f"{{{field}}}")


def fill_layout(layout: str, character: Character, name: str, player: str) -> str:
    """Return a card. Only the character's own sheet is read, and a value that it lacks is a question mark."""
    names = dict.fromkeys(_CHARACTER, name) | dict.fromkeys(_PLAYER, player)
    card = _FIELD.sub(
        lambda field: names.get(fold(field[1]).strip()) or _value(character, field[1].strip()), layout
    )
    return one_line(card, len(name) + MAX_CARD_CHARS)


def _is_arithmetic(field: str) -> bool:
    try:
        nodes = [parse_dice(field)]
    except dice.DiceError:
        return False
    for node in nodes:
        nodes += node.children
    return bool(field) and "$" not in field and all(isinstance(node, _ARITHMETIC) for node in nodes)


def _value(character: Character, field: str) -> str:
    try:
        # In arithmetic, as in a roll, a D&D ability is its modifier. By itself it is the score.
        is_key = isinstance(parse_dice(field), Name)
        value = character.read(field) if is_key else MISSING
    except (dice.DiceError, Refusal):
        return _UNKNOWN
    if isinstance(value, str) or is_number(value):
        return one_line(str(value), _MAX_TEXT_CHARS)
    number = character.calculator.number(field) if is_key else character.calculator.evaluate(field)
    return _UNKNOWN if number is None else str(number)


def _unusable(part: str) -> Refusal:
    return Refusal("card.bad_field", part=one_line(part, 30))
