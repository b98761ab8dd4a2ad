"""Go's regular expressions, by RE2, whose time is linear in the length of the line."""

from collections.abc import Collection, Sequence
from typing import Any

from tabard.actions import Refusal
from tabard.text import one_line

MAX_PATTERN_SIZE = 20_000
"""In RE2's instructions. A letter is one, a Chinese character three and a dot about ten."""
MAX_TOTAL_SIZE = 100_000

_MAX_PATTERN_BYTES = 1 << 20
_MAX_SET_BYTES = 64 << 20


def _engine(max_bytes: int) -> tuple[Any, Any]:
    """Return the library and its options. It is imported here, so a bot with no pattern never loads it."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.max_mem, options.log_errors = max_bytes, False
    return re2, options


class Pattern:
    """One regular expression. Making it raises `Refusal` if it is wrong or too large."""

    def __init__(self, written: str) -> None:
        re2, options = _engine(_MAX_PATTERN_BYTES)
        try:
            self._compiled = re2.compile(written, options)
        except re2.error as error:
            cause = one_line(error.args[0].decode(errors="replace"), 80)
            raise Refusal("replies.fault.pattern", cause=cause) from None
        self.written = written
        self.size: int = self._compiled.programsize
        if self.size > MAX_PATTERN_SIZE:
            raise Refusal("replies.fault.large_pattern")
        numbered = {f"$t{number}": number for number in range(1, self._compiled.groups + 1)}
        named = {f"$t{name}": number for name, number in self._compiled.groupindex.items()}
        self.variables: dict[str, int] = numbered | named
        """The number of each group, by the variables that stand for it."""

    def groups_in(self, text: str) -> dict[str, str]:
        """Return what each group has matched in a text, by variable."""
        found = self._compiled.search(text)
        return {name: (found and found[number]) or "" for name, number in self.variables.items()}


class PatternSet:
    """Many regular expressions, which are all tried in one pass over a text."""

    def __init__(self, patterns: Sequence[str]) -> None:
        re2, options = _engine(_MAX_SET_BYTES)
        self._patterns = patterns
        self._set = re2.Set.SearchSet(options)
        for pattern in patterns:
            self._set.Add(pattern)
        self._set.Compile()

    def found_in(self, text: str) -> Collection[str]:
        """Return the patterns that match some part of a text."""
        return {self._patterns[number] for number in found} if (found := self._set.Match(text)) else ()
