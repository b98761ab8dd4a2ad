"""Measuring documents in bytes that stand for the memory they take."""

from pydantic_core import to_json

from tabard.store.model import Document

_PART_BYTES = 24


def size_of(document: Document | None) -> int:
    """A document's bytes as JSON, with 24 more for each `[` and `,` in it and 48 for each `{`.

    In memory each part of a value takes dozens of bytes, however short its JSON is.
    """
    if document is None:
        return 0
    text = to_json(document)
    return len(text) + _PART_BYTES * (text.count(b"[") + text.count(b",") + 2 * text.count(b"{"))


def growth(old: Document | None, new: Document | None) -> int:
    """`size_of(new) - size_of(old)`, without encoding the cells that a record's two versions share."""
    if (
        old
        and new
        and isinstance(before := old.get("cells"), dict)
        and isinstance(after := new.get("cells"), dict)
    ):
        gone = {key: cell for key, cell in before.items() if after.get(key) is not cell}
        if len(gone) < len(before):
            come = {key: cell for key, cell in after.items() if before.get(key) is not cell}
            # One cell stands for the shared ones, so that the commas still add up.
            old, new = {**old, "cells": {"": 0, **gone}}, {**new, "cells": {"": 0, **come}}
    return size_of(new) - size_of(old)
