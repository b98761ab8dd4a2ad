"""Things to say, kept apart from their wording until the table's language is known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tabard.wording.spans import Span, Spans, Style, plain
from tabard.wording.templates import OWNER, Catalog, Lang, catalog
from tabard.wording.variants import Voice, voice

_LITERALS = (str, int, float)


@dataclass(frozen=True, slots=True)
class Phrase:
    """A key in the catalog, and the values for its placeholders. Make one with `say`."""

    key: str
    values: Mapping[str, "Text"]


Text: TypeAlias = Phrase | Span | str | float | Sequence["Text"]
"""A phrase, a literal, or several of them run together."""


def say(key: str, /, **values: Text) -> Phrase:
    """Return a phrase, which is worded once the table's language is known.

    Args:
        key: The phrase's key in a `wording.toml`.
        values: The values for its placeholders. They are always shown as literal text.

    Example:
        `say("record.full", limit=2000)`
    """
    return Phrase(key, values)


def about(owner: Text, text: Text) -> Text:
    """Return a text whose phrases are about one character, so that a persona can put the name in them.

    A phrase that has an `owner` of its own, as `record.phrase` gives it, is about that one instead.
    """
    return text if text in ("", [], ()) else say("about", owner=owner, text=text)


class Refusal(Exception):
    """Raised anywhere in an action to refuse the call. Nothing is changed, and the phrase is the reply.

    It takes a key and values, as `say` does.
    """

    def __init__(self, key: str, /, **values: Text) -> None:
        super().__init__(key)
        self.phrase = Phrase(key, values)

    def __str__(self) -> str:
        return plain(render(self.phrase, "en"))


def joined(parts: Iterable[Text], separator: Text) -> list[Text]:
    """Return the parts that are not empty, with a separator between them."""
    return [piece for part in parts if part not in ("", [], ()) for piece in (separator, part)][1:]


def lines(*parts: Text) -> list[Text]:
    """Return the parts that are not empty, each on a line of its own."""
    return joined(parts, "\n")


def spaced(parts: Iterable[Text], lang: Lang) -> list[Text]:
    """Return the parts that are not empty as words of one phrase. Chinese puts no space between them."""
    return joined(parts, "" if lang == "zh" else " ")


def listed(parts: Iterable[Text]) -> list[Text]:
    """Return the parts that are not empty, with the language's comma between them."""
    return joined(parts, say("comma"))


def render(text: Text, lang: Lang, source: Catalog | Voice = catalog) -> Spans:
    """Return text as spans in a language. Only what is sent to people is rendered with the `voice`."""
    spans: list[Span] = []
    _add_spans(spans, text, lang, Style.PLAIN, source, "")
    return tuple(spans)


def worded(text: Text, lang: Lang = "en") -> str:
    """Return text as a plain string in the catalog's words, as for a log or a terminal."""
    return plain(render(text, lang))


def _add_spans(
    spans: list[Span], text: Text, lang: Lang, style: Style, source: Catalog | Voice, owner: Text
) -> None:
    if isinstance(text, _LITERALS):
        if text != "":
            spans.append(Span(str(text), style))
    elif isinstance(text, Span):
        if text.picture:
            text = text._replace(text=worded(say("picture.placeholder"), lang))
        spans.append(Span(text.text, style) if text.style is Style.PLAIN else text)
    elif isinstance(text, Phrase):
        owner = text.values.get(OWNER, owner)
        for words, own_style, is_placeholder in source.template(text.key, lang):
            inner = style if own_style is Style.PLAIN else own_style
            if own_style is Style.PICTURE:
                picture = Span(words, own_style, picture=voice.pictures[words])
                _add_spans(spans, picture, lang, style, source, owner)
            elif not is_placeholder:
                spans.append(Span(words, inner))
            elif words == OWNER:
                _add_spans(spans, owner, lang, inner, source, "")
            else:
                _add_spans(spans, text.values[words], lang, inner, source, owner)
    else:
        for part in text:
            _add_spans(spans, part, lang, style, source, owner)
