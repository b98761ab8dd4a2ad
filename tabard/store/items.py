"""A stream's items, which are kept as lines of JSON."""

import json
import logging
from collections.abc import Iterable, Iterator

from pydantic_core import to_json

from tabard.store.model import Document, Edit

log = logging.getLogger(__name__)


def parsed(lines: Iterable[bytes], source: object) -> Iterator[Document]:
    for line in lines:
        try:
            yield json.loads(line)
        except ValueError:
            log.error("%s has a damaged line, which is skipped.", source)


class Editor:
    """Puts items through an `Edit`, and counts those that it changes or removes."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self.changed = 0

    def lines(self, items: Iterable[Document]) -> Iterator[bytes]:
        for item in items:
            before = to_json(item)
            after = None if (edited := self._edit(item)) is None else to_json(edited)
            self.changed += after != before
            if after is not None:
                yield after
