"""What can go wrong with a store. Each message is one line for the operator."""

import errno


class StoreError(Exception):
    """The store cannot do what was asked, and nothing was changed."""


class Damaged(StoreError):
    """A file cannot be trusted, so the partition it belongs to is out of use."""


class Unavailable(StoreError):
    """The disk refused a read or a write."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"The data folder (TABARD_DATA) cannot be used: {cause}")
        self.disk_full = cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Stale(Exception):
    """Something that a transaction read has changed since. Its work must be done again."""
