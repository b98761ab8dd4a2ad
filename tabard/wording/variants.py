"""The operator's own wording, laid over the catalog.

It is a source that `render` has to be handed, so tool schemas, slash commands, stored values and what a
model is told keep the catalog's words.
"""

import random
from collections.abc import Mapping
from typing import NamedTuple

from tabard.wording.spans import PictureSource
from tabard.wording.templates import Lang, Template, catalog


class Variants(NamedTuple):
    """The operator's templates for one phrase, and how often each is chosen."""

    templates: tuple[Template, ...]
    weights: tuple[int, ...]


class Voice:
    """A source of templates that prefers the operator's to the catalog's. Use the one instance, `voice`."""

    def __init__(self) -> None:
        self.variants: Mapping[tuple[str, Lang], Variants] = {}
        self.pictures: Mapping[str, PictureSource] = {}
        """What each piece of those templates that has the style `PICTURE` stands for."""
        self._chance = random.Random()  # Not the table's dice: wording is no part of the game.

    def template(self, key: str, lang: Lang) -> Template:
        """Return one of the operator's templates for a phrase, or else the catalog's."""
        if own := self.variants.get((key, lang)):
            return self._chance.choices(own.templates, own.weights)[0]
        return catalog.template(key, lang)


voice = Voice()
