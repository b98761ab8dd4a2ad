"""Documents and append-only streams, in partitions, changed by transactions."""

from tabard.store.base import Store
from tabard.store.errors import Damaged, Stale, StoreError, Unavailable
from tabard.store.folder import FolderStore
from tabard.store.migrations import upgraded
from tabard.store.model import BOT, Address, Document, PartitionId, Progress, unreported
from tabard.store.opening import open_store
from tabard.store.transaction import Transaction

__all__ = [
    "BOT",
    "Address",
    "Damaged",
    "Document",
    "FolderStore",
    "PartitionId",
    "Progress",
    "Stale",
    "Store",
    "StoreError",
    "Transaction",
    "Unavailable",
    "open_store",
    "unreported",
    "upgraded",
]
