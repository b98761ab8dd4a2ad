"""Styled text that no platform has interpreted yet."""

from enum import StrEnum
from typing import NamedTuple


class Style(StrEnum):
    PLAIN = "plain"
    STRONG = "strong"
    STRUCK = "struck"
    CODE = "code"


class Span(NamedTuple):
    """A run of text in one style. The text is always literal: a door escapes it, never parses it."""

    text: str
    style: Style = Style.PLAIN


Spans = tuple[Span, ...]


def plain(spans: Spans) -> str:
    """Spans for a place without formatting. Only striking out carries meaning, so only it is marked."""
    return "".join(f"~{text}~" if style is Style.STRUCK else text for text, style in spans)
