"""The running bot's daily backup."""

import asyncio
import logging
import time
from contextlib import suppress

from tabard.store import Damaged, LastingStore, StoreError, archive, salvage

log = logging.getLogger(__name__)

_DAY_SECONDS = 24 * 3600
_CHECK_SECONDS = 600
_MOST_LISTED = 10


async def back_up_daily(store: LastingStore, kept: int, stopping: asyncio.Event) -> None:
    """Going by the newest backup's age, so that a bot that is often restarted still makes one a day."""
    while not stopping.is_set():
        try:
            await back_up_if_due(store, kept, time.time())
        except (StoreError, OSError) as error:
            log.error("The daily backup failed, and will be tried again. %s", error)
        with suppress(TimeoutError):
            await asyncio.wait_for(stopping.wait(), _CHECK_SECONDS)


async def back_up_if_due(store: LastingStore, kept: int, now: float) -> None:
    earlier = sorted((store.folder / archive.BACKUPS).glob("daily-*.zip"))
    if (earlier and abs(now - earlier[-1].stat().st_mtime) < _DAY_SECONDS) or not await _has_data(store):
        return
    await store.back_up(path := archive.new_path(store.folder, "daily"))
    if damage := store.damage():
        faults = " ".join(listing(damage))
        log.error("Backed up to %s, but part of the store is damaged. Run `tabard doctor`. %s", path, faults)
    else:
        log.info("Backed up to %s.", path)
    last_whole = await asyncio.to_thread(salvage.newest_whole, earlier, damage)
    for old in earlier[: max(0, len(earlier) + 1 - kept)]:
        if old not in last_whole.values():
            old.unlink(missing_ok=True)


def listing(damage: dict[str, str]) -> list[str]:
    faults = sorted(damage.values())
    rest = len(faults) - _MOST_LISTED
    return [*faults[:_MOST_LISTED], *([f"…and {rest:,} more."] if rest > 0 else [])]


async def _has_data(store: LastingStore) -> bool:
    try:
        return bool(await store.owners("tables") or await store.owners("users"))
    except Damaged:
        return True
