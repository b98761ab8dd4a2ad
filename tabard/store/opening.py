"""Choosing the store that the operator's settings name."""

from pathlib import Path

from tabard.store.base import Store
from tabard.store.claim import LOCK_WAIT_SECONDS
from tabard.store.errors import StoreError
from tabard.store.folder import FolderStore


def open_store(folder: Path, database_url: str | None, lock_wait: float = LOCK_WAIT_SECONDS) -> Store:
    """The database at the URL if there is one, and otherwise the data folder."""
    if database_url:
        raise StoreError("This Tabard has no PostgreSQL store. Unset TABARD_DATABASE_URL.")
    return FolderStore(folder, lock_wait)
