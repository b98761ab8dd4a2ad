"""Bringing documents of an earlier format up to the present one.

A file, a snapshot and an export each state their format, so each is upgraded when it is read.
To change the format, raise `model.FORMAT`, add a step here, and add a store to `tests/fixtures/stores`.
"""

from collections.abc import Callable
from pathlib import Path

from tabard.store import model
from tabard.store.errors import StoreError
from tabard.store.model import Document, Patch

STEPS: dict[int, Callable[[str, Document], Document]] = {}
"""For each earlier format: given a collection's name and one of its documents, the next format's."""


def refuse_newer(source: Path | str, version: int) -> None:
    if version > model.FORMAT:
        raise StoreError(
            f"{source} has format {version}, newer than this Tabard reads ({model.FORMAT}). Upgrade Tabard."
        )


def upgraded(version: int, collection: str, document: Document) -> Document:
    for step in range(version, model.FORMAT):
        document = STEPS[step](collection, document)
    return document


def upgraded_patch(version: int, patch: Patch) -> Patch:
    documents = [
        (collection, key, None if body is None else upgraded(version, collection, body))
        for collection, key, body in patch.documents
    ]
    return patch._replace(documents=documents)
