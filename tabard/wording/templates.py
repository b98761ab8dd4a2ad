"""The templates behind every phrase, read from each package's `wording.toml`.

A template has `{placeholders}`, `**strong**` and `` `code` ``. It is split before any value is put in,
so nothing a user types can become markup or a placeholder.
"""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from tabard.wording.spans import Style

Lang = Literal["zh", "en"]
LANGUAGES: tuple[Lang, ...] = get_args(Lang)

OWNER = "owner"
"""The placeholder for a character's name. A phrase that is given none has that of the phrase around it."""

_MARKUP = re.compile(r"(\*\*|`|\{[a-z_]+\})")
_STYLES = {"**": Style.STRONG, "`": Style.CODE}


class Piece(NamedTuple):
    """A run of a template's own words, or the name of one of its placeholders."""

    text: str
    style: Style
    is_placeholder: bool


Template = tuple[Piece, ...]


class Catalog:
    """Every phrase's template, by key and language. Use the one instance, `catalog`."""

    def __init__(self) -> None:
        self._texts: dict[str, dict[Lang, str]] = {}
        self._plugins: dict[str, str] = {}
        self._about_characters: set[str] = set()

    def add(self, entries: Mapping[str, Any], prefix: str = "", plugin: str = "") -> None:
        """Add nested tables of phrases. A table with a text for each language is one phrase.

        A phrase replaces any that has its key, but `key_from` still finds the one that it replaced.

        Raises:
            ValueError: If a phrase lacks one of the languages.
        """
        for name, entry in entries.items():
            if isinstance(entry, Mapping):
                self.add(entry, f"{prefix}{name}.", plugin)
        if any(lang in entries and isinstance(entries[lang], str) for lang in LANGUAGES):
            key = prefix.removesuffix(".")
            if missing := [lang for lang in LANGUAGES if lang not in entries]:
                raise ValueError(f"The phrase {key} has no {missing[0]} text")
            texts = {lang: entries[lang] for lang in LANGUAGES}
            # Both get a key of their own, since a persona names keys, and plugins load in no fixed order.
            if (earlier := self._plugins.get(key, plugin)) != plugin:
                self._texts |= {f"{earlier}/{key}": self._texts[key], f"{plugin}/{key}": texts}
            self._plugins[key], self._texts[key] = plugin, texts

    def mark_about_character(self, *keys: str) -> None:
        """Declare phrases, or tables of them, that are said only within `about` or a phrase with an owner."""
        self._about_characters.update(keys)

    def is_about_character(self, key: str) -> bool:
        """Whether a character's name is known wherever a phrase is said."""
        is_marked = not self._about_characters.isdisjoint((key, key.rpartition(".")[0]))
        return is_marked or any(f"{{{OWNER}}}" in text for text in self._texts[key].values())

    def key_from(self, plugin: str, key: str) -> str | None:
        """Return the key that gives one plugin's own text of a phrase, or None if it has none."""
        if (own := f"{plugin}/{key}") in self:
            return own
        return key if self._plugins.get(key) == plugin else None

    def template(self, key: str, lang: Lang) -> Template:
        """Return a phrase's template, or raise `KeyError`."""
        if key not in self._texts:
            raise KeyError(f"No wording.toml has the phrase {key}")
        return _template(self._texts[key][lang])

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)


def split_template(source: str) -> Iterator[Piece]:
    """Yield the pieces of a template's text."""
    style = Style.PLAIN
    for position, part in enumerate(_MARKUP.split(source)):
        if position % 2 == 0:
            if part:
                yield Piece(part, style, False)
        elif part in _STYLES:
            style = Style.PLAIN if style is _STYLES[part] else _STYLES[part]
        else:
            yield Piece(part[1:-1], style, True)


@cache
def _template(source: str) -> Template:
    """Return a text's pieces. They take much more memory than the text, and most phrases are never said."""
    return tuple(split_template(source))


catalog = Catalog()


def load_wording(module_file: str, name: str = "wording.toml") -> None:
    """Add the phrases of a TOML file that lies beside a module.

    Args:
        module_file: The module's `__file__`.
        name: The file's name.

    Raises:
        ValueError: If a phrase lacks its English or its Chinese.
    """
    _load_once(Path(module_file).with_name(name))


@cache
def _load_once(path: Path) -> None:
    catalog.add(tomllib.loads(path.read_text("utf-8-sig")), plugin=path.parent.name)
