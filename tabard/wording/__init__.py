"""What the bot says: phrases chosen by code, worded by catalogs, and rendered as neutral spans."""

from tabard.wording.phrases import (
    Phrase,
    Refusal,
    Text,
    about,
    joined,
    lines,
    listed,
    render,
    say,
    spaced,
    worded,
)
from tabard.wording.spans import PictureSource, Span, Spans, Style, plain
from tabard.wording.templates import (
    LANGUAGES,
    OWNER,
    Lang,
    Piece,
    Template,
    catalog,
    load_wording,
    split_template,
)
from tabard.wording.text_filter import filtered, text_filters
from tabard.wording.variants import Variants, voice

__all__ = [
    "LANGUAGES",
    "OWNER",
    "Lang",
    "Phrase",
    "PictureSource",
    "Piece",
    "Refusal",
    "Span",
    "Spans",
    "Style",
    "Template",
    "Text",
    "Variants",
    "about",
    "catalog",
    "filtered",
    "joined",
    "lines",
    "listed",
    "load_wording",
    "plain",
    "render",
    "say",
    "spaced",
    "split_template",
    "text_filters",
    "voice",
    "worded",
]

load_wording(__file__)
