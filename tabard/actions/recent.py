"""Telling an event that is delivered twice."""

from collections.abc import Hashable


class Recent:
    def __init__(self, size: int = 5_000) -> None:
        self._size = size
        self._sources: dict[Hashable, Hashable] = {}

    def is_repeat(self, identity: Hashable) -> bool:
        return self.first_source(identity, source := object()) is not source

    def source(self, identity: Hashable) -> Hashable | None:
        return self._sources.get(identity)

    def first_source(self, identity: Hashable, source: Hashable) -> Hashable:
        """Where this event was first heard from: `source`, unless it is among the latest ones heard."""
        first = self._sources.setdefault(identity, source)
        if len(self._sources) > self._size:
            del self._sources[next(iter(self._sources))]
        return first
