"""A table's ledger: every change, in the order it landed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from tabard.game.changes import Change, Entry
from tabard.game.collections import Collection, anyone, register_collection
from tabard.game.people import UserId, Viewer
from tabard.game.stream import Stream
from tabard.store import Document
from tabard.wording import Refusal, Text, say


def _describe_milestone(change: Change) -> Text:
    return say(f"milestone.{change.key}", label=str(change.after))


MILESTONES = register_collection(Collection("milestones", anyone, describe=_describe_milestone))
"""The last `import`, `upgrade` and `story`, each with the label of its snapshot. No undo passes one."""


class Ledger:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def append(self, entry: Entry) -> None:
        self._stream.append(entry.to_json())

    def latest(self, viewer: Viewer, count: int, wanted: Callable[[Change], bool]) -> list[Entry]:
        """The newest entries, each cut down to the wanted changes and the rolls that `viewer` may see."""

        def visible(items: Iterator[Document]) -> Iterator[Entry]:
            for entry in map(Entry.from_json, items):
                if changes := tuple(change for change in viewer.filter(entry.changes) if wanted(change)):
                    yield replace(entry, changes=changes, rolls=tuple(viewer.filter(entry.rolls)))

        return self._stream.search(lambda items: list(islice(visible(items), count)))

    def last_standing(self, user: UserId | None = None, id: str | None = None) -> Entry | None:
        """The newest entry that is no undo and has not been undone, by `user` and with `id` if given."""

        def pick(items: Iterator[Document]) -> Entry | None:
            undone: set[str] = set()
            for item in items:
                undone.update(item["undoes"])
                is_standing = not item["undoes"] and item["id"] not in undone
                is_wanted = is_standing and user in (None, item["user"]) and id in (None, item["id"])
                if is_wanted or any(change["record"][1] == MILESTONES.name for change in item["changes"]):
                    return Entry.from_json(item)
                if item["id"] == id:
                    break
            return None

        entry = self._stream.search(pick)
        for change in entry.changes if entry else ():
            if change.record.collection == MILESTONES.name:
                raise Refusal("milestone.bars_undo", label=str(change.after))
        return entry
