"""Documents and append-only streams, in partitions, changed by transactions."""

from tabard.store.base import Store
from tabard.store.errors import Busy, Damaged, Stale, StoreError, TableHeld, Unavailable, Uncertain
from tabard.store.folder import FolderStore
from tabard.store.index import Tag, index_stream
from tabard.store.lasting import LastingStore
from tabard.store.migrations import upgraded
from tabard.store.model import BOT, Address, Document, PartitionId, Progress, unreported
from tabard.store.opening import open_store, restore_store
from tabard.store.sizes import size_of
from tabard.store.transaction import Transaction

__all__ = [
    "BOT",
    "Address",
    "Busy",
    "Damaged",
    "Document",
    "FolderStore",
    "LastingStore",
    "PartitionId",
    "Progress",
    "Stale",
    "Store",
    "StoreError",
    "TableHeld",
    "Tag",
    "Transaction",
    "Unavailable",
    "Uncertain",
    "index_stream",
    "open_store",
    "restore_store",
    "size_of",
    "unreported",
    "upgraded",
]
