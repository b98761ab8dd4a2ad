"""The base of a parser for a terse form."""

import re

from tabard.text import flatten


class Cursor:
    """Patterns are matched in narrow lower case, while names and reasons are taken as they were typed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = flatten(text)
        self.position = 0

    @property
    def rest(self) -> str:
        return self.text[self.position :].strip()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.folded, self.position):
            self.position = match.end()
        return match

    def as_typed(self, match: re.Match[str], group: int = 0) -> str:
        return self.text[match.start(group) : match.end(group)]
