"""Styled text that no platform has interpreted yet."""

from enum import StrEnum
from typing import NamedTuple, Protocol


class Style(StrEnum):
    """How a span is shown, where the platform can show it."""

    PLAIN = "plain"
    STRONG = "strong"
    STRUCK = "struck"
    CODE = "code"
    MENTION = "mention"
    PICTURE = "picture"


class PictureSource(Protocol):
    """Where a picture comes from. `tabard.content.Picture` is one."""

    def read(self) -> tuple[str, bytes]:
        """Return the picture's name and content, or raise `Refusal`. This blocks."""


class Span(NamedTuple):
    """A run of text in one style. The text is always literal: a door escapes it, never parses it."""

    text: str
    style: Style = Style.PLAIN
    user: str | None = None
    """The user whom a mention calls on. Its text is their name, for a place that cannot mention."""
    picture: PictureSource | None = None
    """The picture to show. Its text is a placeholder, for a place that cannot show it."""


Spans = tuple[Span, ...]

_PLAIN_FORMS = {Style.STRUCK: "~{}~", Style.MENTION: "@{}"}


def plain(spans: Spans) -> str:
    """Return spans as plain text. Only the styles that carry meaning are marked."""
    return "".join(_PLAIN_FORMS.get(span.style, "{}").format(span.text) for span in spans)
