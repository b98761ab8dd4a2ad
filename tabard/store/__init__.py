"""Documents and append-only streams, in partitions, changed by transactions."""

from tabard.store.base import Store
from tabard.store.errors import Damaged, Stale, StoreError, Unavailable
from tabard.store.folder import FolderStore
from tabard.store.model import Address, Document, PartitionId
from tabard.store.transaction import Transaction

__all__ = [
    "Address",
    "Damaged",
    "Document",
    "FolderStore",
    "PartitionId",
    "Stale",
    "Store",
    "StoreError",
    "Transaction",
    "Unavailable",
]
