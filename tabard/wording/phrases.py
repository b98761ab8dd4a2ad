"""Things to say, kept apart from their wording until the table's language is known."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tabard.wording.catalog import Catalog, Lang, catalog
from tabard.wording.spans import Span, Spans, Style, plain
from tabard.wording.voice import Voice


@dataclass(frozen=True, slots=True)
class Phrase:
    key: str
    values: Mapping[str, "Text"]


Text: TypeAlias = Phrase | Span | str | float | Sequence["Text"]
"""A phrase, a literal, or several of them run together."""


def say(key: str, /, **values: Text) -> Phrase:
    """The catalog's phrase `key`, with values for its placeholders."""
    return Phrase(key, values)


class Refusal(Exception):
    """Raise it anywhere in an action: nothing is changed, and the phrase `key` is the reply."""

    def __init__(self, key: str, /, **values: Text) -> None:
        super().__init__(key)
        self.phrase = Phrase(key, values)

    def __str__(self) -> str:
        return plain(render(self.phrase, "en"))


def joined(parts: Iterable[Text], separator: Text) -> list[Text]:
    """The parts that say something, with a separator between them."""
    return [piece for part in parts if part not in ("", [], ()) for piece in (separator, part)][1:]


def lines(*parts: Text) -> list[Text]:
    return joined(parts, "\n")


def listed(parts: Iterable[Text]) -> list[Text]:
    return joined(parts, say("comma"))


def render(text: Text, lang: Lang, source: Catalog | Voice = catalog) -> Spans:
    """In the catalog's words. Only what is sent to people is rendered with the `voice`."""
    return tuple(_spans(text, lang, Style.PLAIN, source))


def _spans(text: Text, lang: Lang, style: Style, source: Catalog | Voice) -> Iterator[Span]:
    if isinstance(text, str | int | float):
        if text != "":
            yield Span(str(text), style)
    elif isinstance(text, Span):
        yield Span(text.text, style) if text.style is Style.PLAIN else text
    elif isinstance(text, Phrase):
        for piece in source.template(text.key, lang):
            inner = style if piece.style is Style.PLAIN else piece.style
            part = text.values[piece.text] if piece.is_placeholder else piece.text
            yield from _spans(part, lang, inner, source)
    else:
        for part in text:
            yield from _spans(part, lang, style, source)
