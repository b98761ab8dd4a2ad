"""Permanent ids."""

import hashlib
from functools import lru_cache


@lru_cache(maxsize=4096)
def derived_id(*parents: str) -> str:
    """Always the same for the same parents, so a thing can have its id before anything is written."""
    return hashlib.blake2b("\n".join(parents).encode(), digest_size=8).hexdigest()
