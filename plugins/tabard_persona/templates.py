"""A template as the operator writes it. It is only ever split into pieces: nothing in it is evaluated."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tabard.content import PICTURE_CODE
from tabard.text import one_line
from tabard.wording import LANGUAGES, OWNER, Piece, Refusal, Style, Template, catalog, split_template

MAX_TEMPLATE_CHARS = 2_000
MAX_REPEATS = 4
"""Of one placeholder. Phrases nest, so repeats multiply."""

# A doubled brace hides behind one of these while the template is split. No text file holds them.
_HIDDEN = {"{{": "\ud800", "}}": "\ud801"}
_SHOWN = {0xD800: "{", 0xD801: "}"}
_BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")
_PICTURES = re.compile(f"({PICTURE_CODE.pattern})")
_MARKS = {Style.STRONG: "**", Style.CODE: "`"}


def placeholders(key: str) -> list[str]:
    """Return the names that a phrase can fill in. In one about a character, `name` is the character's."""
    own = _in_default(key)
    return [*own, "name"] if "name" not in own and catalog.is_about_character(key) else own


def _in_default(key: str) -> list[str]:
    pieces = (piece for lang in LANGUAGES for piece in catalog.template(key, lang))
    return list(dict.fromkeys(piece.text for piece in pieces if piece.is_placeholder))


def read_template(key: str, written: str) -> Template:
    """Return the template that the operator has written for a key, or raise `Refusal` with what is wrong."""
    if len(written) > MAX_TEMPLATE_CHARS:
        raise Refusal("persona.fault.too_long", limit=MAX_TEMPLATE_CHARS)
    allowed = [f"{{{name}}}" for name in placeholders(key)]
    for braces, count in Counter(_BRACES.findall(written)).items():
        if braces not in _HIDDEN and braces not in allowed:
            wording = "persona.fault.placeholder" if allowed else "persona.fault.no_placeholders"
            raise Refusal(wording, typed=one_line(braces, 30), allowed=" ".join(allowed))
        if braces in allowed and count > MAX_REPEATS:
            raise Refusal("persona.fault.repeats", typed=braces, limit=MAX_REPEATS)
    pieces = split_template(_BRACES.sub(lambda match: _HIDDEN.get(match[0], match[0]), written))
    shown = (piece._replace(text=piece.text.translate(_SHOWN)) for piece in pieces)
    template = tuple(each for piece in shown for each in _with_pictures(piece))
    if "name" not in _in_default(key):
        template = tuple(
            each._replace(text=OWNER) if each.is_placeholder and each.text == "name" else each
            for each in template
        )
    if not template or (_is_blank(template) and not _is_blank(catalog.template(key, "en"))):
        raise Refusal("persona.fault.empty")
    return template


def write_template(template: Template) -> str:
    """Return the text that `read_template` reads as this template."""
    written = ""
    for style, run in groupby(template, key=lambda piece: piece.style):
        written += _MARKS.get(style, "")
        for text, _, is_placeholder in run:
            written += f"{{{text}}}" if is_placeholder else text.replace("{", "{{").replace("}", "}}")
        written += _MARKS.get(style, "")
    return written


def _with_pictures(piece: Piece) -> Iterator[Piece]:
    """Yield a piece in parts, of which each picture is one. Within backticks, a picture's code stays text."""
    for position, text in enumerate(
        [piece.text] if piece.style is Style.CODE else _PICTURES.split(piece.text)
    ):
        if text:
            yield piece._replace(text=text, style=Style.PICTURE if position % 2 else piece.style)


def _is_blank(template: Template) -> bool:
    return not any(piece.text.strip() for piece in template)
