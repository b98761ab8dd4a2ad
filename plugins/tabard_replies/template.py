"""Reading a SealDice template. It is only ever split into pieces, and one that holds script is refused."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

from tabard import dice
from tabard.actions import Refusal
from tabard.content import PICTURE_CODE
from tabard.text import is_whole, one_line
from tabard_replies.variables import OF_CALL, OF_PERSON, OWN_NUMBER

MAX_TEMPLATE_CHARS = 5_000
MAX_MESSAGES = 10
MAX_FILLS = 100

_SPLIT = re.compile(r"#\{SPLIT\}|\{[Ff]orm[Ff]eed\}|###SPLIT###|\f|(?<!\\)\\f")
_BRACES = r"\{(?P<braces>[^{}]*+)\}"
_PART = re.compile(
    "|".join(
        [
            r"\\(?P<escaped>[nrt\\{}'\"])",
            r"#\{DRAW-(?P<deck>(?:[^{}]|\{[^{}]*+\})++)\}",
            f"(?P<picture>{PICTURE_CODE.pattern})",
            r"\[CQ:at,qq=(?P<mention>[^,\[\]]*+)[^\[\]]*+\]",
            r"(?P<other_code>\[(?:CQ|语音|voice|视频|video):[^\[\]]*+\])",
            _BRACES,
            r"(?P<unclosed>\{.{0,40})",
        ]
    ),
    re.DOTALL,
)
_ESCAPES = {"n": "\n", "r": "", "t": "\t"}
_PLAIN_DICE = re.compile(r"(?=.*[0-9dD])[-+*/()0-9dDkKhHlLqQ ]{1,100}")
_VARIABLE = re.compile(r"\$t\w+")
_NUMBER = re.compile("[0-9]{1,20}")


class Variable(NamedTuple):
    """One of SealDice's variables, or a part of the line that is answered."""

    name: str


class Dice(NamedTuple):
    """Dice, which stand for their total."""

    written: str


class Draw(NamedTuple):
    """A card from a deck."""

    deck: tuple["Piece", ...]


class Mention(NamedTuple):
    """A mention of the user with a number, or with none of whoever is answered."""

    number: str = ""


class Image(NamedTuple):
    """A picture. Its code may hold dice, and never anything that a player has typed."""

    code: tuple[str | Dice, ...]
    named_in: Path


Piece: TypeAlias = str | Variable | Dice | Draw | Mention | Image
Template: TypeAlias = tuple[tuple[Piece, ...], ...]
"""The pieces of each message."""


def read_template(written: str, operators_file: Path | None = None, groups: Container[str] = ()) -> Template:
    """Return a template's messages.

    Args:
        written: The template.
        operators_file: The file that holds it. Without one it is a player's text, which can neither show a
            picture nor mention anyone but whoever is answered.
        groups: The variables that the line which is answered will give, such as `$t1`.

    Raises:
        Refusal: If it holds script or what a player may not use, or is past a limit.
    """
    if len(written) > MAX_TEMPLATE_CHARS:
        raise Refusal("template.too_long", limit=MAX_TEMPLATE_CHARS)
    if not is_whole(written):
        raise Refusal("text.broken")
    messages = (tuple(_pieces(text.strip(), operators_file, groups)) for text in _SPLIT.split(written))
    template = tuple(filter(None, messages))
    if len(template) > MAX_MESSAGES:
        raise Refusal("template.too_many_messages", limit=MAX_MESSAGES)
    if sum(not isinstance(piece, str) for message in template for piece in message) > MAX_FILLS:
        raise Refusal("template.too_many_fills", limit=MAX_FILLS)
    return template


def _pieces(text: str, file: Path | None, groups: Container[str]) -> Iterator[Piece]:
    position = 0
    for part in _PART.finditer(text):
        yield from filter(None, [text[position : part.start()], _piece(part, file, groups)])
        position = part.end()
    if text[position:]:
        yield text[position:]


def _piece(part: re.Match[str], file: Path | None, groups: Container[str]) -> Piece:
    """Return what one marked part of a template stands for."""
    match part.lastgroup:
        case "escaped":
            return _ESCAPES.get(part["escaped"], part["escaped"])
        case "deck":
            return Draw(tuple(_pieces(part["deck"].strip(), None, groups)))
        case "picture" if file:
            return Image(tuple(_dice_in_path(part[0])), file)
        case "picture":
            raise Refusal("template.picture")
        case "mention" if part["mention"].strip("{ }") in OWN_NUMBER:
            return Mention()
        case "mention" if file and _NUMBER.fullmatch(part["mention"]):
            return Mention(part["mention"])
        case "mention" if not file:
            raise Refusal("template.mention")
        case "mention" | "other_code":
            return ""
        case "braces" if (name := part["braces"].strip()) in OF_PERSON or name in OF_CALL or name in groups:
            return Variable(name)
        case "braces" if _VARIABLE.fullmatch(part["braces"].strip()):
            raise Refusal("template.variable", part=one_line(part[0], 40))
    return _dice(part[0])


def _dice_in_path(code: str) -> Iterator[str | Dice]:
    for position, text in enumerate(re.split(_BRACES, code)):
        yield _dice(f"{{{text}}}") if position % 2 else text


def _dice(braces: str) -> Dice:
    """Return the dice in braces, or refuse whatever else stands there as script."""
    if braces.endswith("}") and _PLAIN_DICE.fullmatch(written := braces[1:-1].strip()):
        try:
            if not dice.parse(written).has_names:
                return Dice(written)
        except dice.DiceError:
            pass
    raise Refusal("template.script", part=one_line(braces, 40))
